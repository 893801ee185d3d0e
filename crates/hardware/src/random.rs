//! Random runs of a design.

use everyrun_circuit::Trace;
use everyrun_runs::{Ending, Walk};

use crate::design::Layout;
use crate::{Design, Goal, btor2};

impl Design {
    /// The run for this `seed`. `goes_on` is asked before each frame, with its number.
    pub fn random_run(&self, seed: u64, goes_on: impl Fn(usize) -> bool) -> (Trace, Ending) {
        let bad = self.properties.iter().filter(|it| matches!(it.goal, Goal::Bad(_)));
        let initialise = |inputs: &mut _, state: &mut _| {
            if let Layout::Btor2(layout) = &self.layout {
                btor2::initialise(&self.circuit, &layout.derived, inputs, state);
            }
        };
        let bad = bad.flat_map(|it| it.goal.lits()).copied().collect();
        Walk { bad, initialise: &initialise, ..Walk::new(&self.circuit) }.run(seed, goes_on)
    }
}
