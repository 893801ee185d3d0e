//! What is watched during a run.

use everyrun_circuit::{Circuit, Lit, Simulator, Trace};

/// Writes a value, given its bits.
type Spell<'a> = Box<dyn Fn(&[bool]) -> String + 'a>;

/// A word that the user has a name for.
pub struct Signal<'a> {
    /// With a dot after each scope.
    pub name: &'a str,
    /// The highest and the lowest index, unless it is all of the signal and starts at 0.
    pub range: Option<(i32, i32)>,
    /// Low bit first.
    pub bits: Vec<Lit>,
    /// How its values are written, unless they are plain unsigned numbers.
    pub spell: Option<Spell<'a>>,
}

/// Shows each frame to `visit`, whether or not the assumptions hold. Gives the state after the last.
pub fn frames(
    circuit: &Circuit,
    trace: &Trace,
    mut visit: impl FnMut(usize, &Simulator),
) -> Vec<u64> {
    let mut simulator = Simulator::starting(circuit, &trace.start);
    for (frame, inputs) in trace.inputs.iter().enumerate() {
        simulator.step(inputs);
        visit(frame, &simulator);
    }
    simulator.next_state().to_vec()
}

/// Follows a word from frame to frame.
#[derive(Clone, Default)]
pub struct Probe(Option<Vec<bool>>);

impl Probe {
    /// Takes the value in this frame. If that is new, gives the one before, if there was one, and this.
    pub fn update(
        &mut self,
        bits: &[Lit],
        frame: &Simulator,
    ) -> Option<(Option<Vec<bool>>, &[bool])> {
        let now = bits.iter().map(|&bit| frame.value(bit));
        if self.0.as_ref().is_some_and(|it| now.clone().eq(it.iter().copied())) {
            return None;
        }
        Some((self.0.take(), self.0.insert(now.collect())))
    }
}
