//! The transition system.

use serde::{Deserialize, Serialize};

use crate::{Aig, Lit};

/// One bit of state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Latch {
    /// The leaf that has its value.
    pub lit: Lit,
    /// Its value in the next frame.
    pub next: Lit,
    /// Its value in the first frame, unless that is free.
    pub reset: Option<bool>,
}

/// A run is a sequence of frames, each of which gives every leaf a value. Each leaf of the graph is an
/// input or a latch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Circuit {
    /// The logic.
    pub aig: Aig,
    /// Leaves that are free in each frame.
    pub inputs: Vec<Lit>,
    /// The state.
    pub latches: Vec<Latch>,
    /// What holds in the first frame, besides the resets.
    pub initial: Vec<Lit>,
    /// What holds in every frame, the last included.
    pub constraints: Vec<Lit>,
    /// What holds in every frame that another follows. So a state can be a dead end.
    pub transition: Vec<Lit>,
    /// What holds infinitely often in a fair run.
    pub fairness: Vec<Lit>,
}

impl Circuit {
    /// Adds an input.
    pub fn input(&mut self) -> Lit {
        *self.inputs.push_mut(self.aig.leaf())
    }

    /// Adds a latch that keeps its value, until the caller sets its next one.
    pub fn latch(&mut self, reset: Option<bool>) -> (usize, Lit) {
        let lit = self.aig.leaf();
        self.latches.push(Latch { lit, next: lit, reset });
        (self.latches.len() - 1, lit)
    }

    /// Adds a latch that is `reset` at first, and then what `next` was a frame before.
    pub fn delay(&mut self, next: Lit, reset: bool) -> Lit {
        let (index, lit) = self.latch(Some(reset));
        self.latches[index].next = next;
        lit
    }

    /// For each node, whether it is in the cone of influence of `roots`.
    pub fn cone(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<bool> {
        let mut nexts = vec![Lit::FALSE; self.aig.size()];
        self.latches.iter().for_each(|latch| nexts[latch.lit.node()] = latch.next);
        let mut is_in = vec![false; self.aig.size()];
        let mut stack: Vec<_> = roots.into_iter().collect();
        while let Some(node) = stack.pop().map(Lit::node) {
            if !std::mem::replace(&mut is_in[node], true) {
                stack.extend(self.aig.operands(node).unwrap_or([nexts[node]; 2]));
            }
        }
        is_in
    }

    /// Whether an input reaches one of `roots` within a frame.
    pub fn depends_on_inputs(&self, roots: impl IntoIterator<Item = Lit>) -> bool {
        let mut depends = vec![false; self.aig.size()];
        self.inputs.iter().for_each(|it| depends[it.node()] = true);
        self.aig
            .gates()
            .for_each(|(node, [a, b])| depends[node] = depends[a.node()] || depends[b.node()]);
        roots.into_iter().any(|it| depends[it.node()])
    }

    /// Makes fair only those runs that have `then` infinitely often if they have `when` so. The others must come
    /// to a frame from which `when` never holds, and a new latch says that they have.
    pub fn add_compassion(&mut self, [when, then]: [Lit; 2]) {
        let (stops, (index, has_stopped)) = (self.input(), self.latch(Some(false)));
        self.latches[index].next = self.aig.or(has_stopped, stops);
        self.transition.push(self.aig.or(!has_stopped, !when));
        self.fairness.push(self.aig.or(has_stopped, then));
    }

    /// Everything that restricts its finite runs.
    pub fn assumptions(&self) -> impl Iterator<Item = Lit> {
        self.initial.iter().chain(&self.constraints).chain(&self.transition).copied()
    }
}
