//! Running a circuit on given values.

use serde::{Deserialize, Serialize};

use crate::{Aig, Circuit, Lit};

/// A run, by the choices that make it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    /// The value of each latch in the first frame.
    pub start: Vec<bool>,
    /// For each frame, the value of each input.
    pub inputs: Vec<Vec<bool>>,
    /// The frame that follows the last, if the run is infinite.
    pub loop_start: Option<usize>,
}

/// Follows 64 runs at once, one in each bit of a word.
#[derive(Clone)]
pub struct Simulator<'a> {
    circuit: &'a Circuit,
    values: Vec<u64>,
    state: Vec<u64>,
}

/// A word for runs that all agree.
pub(crate) fn word(value: bool) -> u64 {
    u64::from(value).wrapping_neg()
}

impl Lit {
    /// Its values, given those of each node.
    #[inline]
    pub fn word(self, words: &[u64]) -> u64 {
        words[self.node()] ^ word(self.is_negated())
    }
}

impl Aig {
    /// Sets the word of each gate, from those of the leaves.
    pub fn evaluate(&self, words: &mut [u64]) {
        self.gates().for_each(|(node, [a, b])| words[node] = a.word(words) & b.word(words));
    }
}

impl<'a> Simulator<'a> {
    /// Before the first frame, with a word for each latch.
    pub fn new(circuit: &'a Circuit, state: Vec<u64>) -> Self {
        assert_eq!(state.len(), circuit.latches.len(), "each latch has a value");
        Self { circuit, values: vec![0; circuit.aig.size()], state }
    }

    /// The same for one run.
    pub fn starting(circuit: &'a Circuit, state: &[bool]) -> Self {
        Self::new(circuit, state.iter().copied().map(word).collect())
    }

    /// Goes to the next frame, with a word for each input.
    pub fn step_all(&mut self, inputs: impl IntoIterator<Item = u64>) {
        let circuit = self.circuit;
        let latches = circuit.latches.iter().map(|it| &it.lit).zip(self.state.iter().copied());
        for (leaf, value) in circuit.inputs.iter().zip(inputs).chain(latches) {
            self.values[leaf.node()] = value;
        }
        circuit.aig.evaluate(&mut self.values);
        for (index, latch) in circuit.latches.iter().enumerate() {
            self.state[index] = self.word(latch.next);
        }
    }

    /// The same for one run.
    pub fn step(&mut self, inputs: &[bool]) {
        self.step_all(inputs.iter().copied().map(word));
    }

    /// The values of `lit` in the current frame.
    #[inline]
    pub fn word(&self, lit: Lit) -> u64 {
        lit.word(&self.values)
    }

    /// Its value in the first of the runs.
    #[inline]
    pub fn value(&self, lit: Lit) -> bool {
        self.word(lit) & 1 == 1
    }

    /// The values that the latches will have in the next frame.
    pub fn next_state(&self) -> &[u64] {
        &self.state
    }

    /// The same, to change them.
    pub fn next_state_mut(&mut self) -> &mut [u64] {
        &mut self.state
    }
}

impl Trace {
    /// Shows each frame to `visit`. Fails with the first frame that breaks a reset or a constraint.
    pub fn play(
        &self,
        circuit: &Circuit,
        mut visit: impl FnMut(usize, &Simulator),
    ) -> Result<(), usize> {
        let mut resets = circuit.latches.iter().zip(&self.start);
        if resets.any(|(latch, &value)| latch.reset == Some(!value)) {
            return Err(0);
        }
        let mut simulator = Simulator::starting(circuit, &self.start);
        for (frame, inputs) in self.inputs.iter().enumerate() {
            simulator.step(inputs);
            let initial = circuit.initial.iter().filter(|_| frame == 0);
            let goes_on = frame + 1 < self.inputs.len() || self.loop_start.is_some();
            let step = circuit.transition.iter().filter(|_| goes_on);
            if !initial.chain(step).chain(&circuit.constraints).all(|&lit| simulator.value(lit)) {
                return Err(frame);
            }
            visit(frame, &simulator);
        }
        Ok(())
    }
}
