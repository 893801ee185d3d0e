//! A run in the design's own names.

use everyrun_circuit::{Lit, Trace};
use everyrun_core::Witness;
use everyrun_runs as runs;
use rustc_hash::FxHashSet;

use crate::{Design, Goal};

impl Design {
    /// A step for each frame, with what changed among the signals that `roots` depend on. How the run
    /// fails is left to the caller.
    pub fn tell(&self, trace: &Trace, roots: &[Lit]) -> Witness {
        let matters = self.circuit.cone(roots.iter().copied());
        self.tell_of(trace, |it| it.bits.iter().any(|bit| bit.node() > 0 && matters[bit.node()]))
    }

    /// The same with all signals.
    pub fn tell_all(&self, trace: &Trace) -> Witness {
        self.tell_of(trace, |_| true)
    }

    fn tell_of(&self, trace: &Trace, is_wanted: impl Fn(&runs::Signal) -> bool) -> Witness {
        // A wire has a name in each module that it passes through. The outermost is enough.
        let mut slices: Vec<_> = self.signals.slices().filter(is_wanted).collect();
        slices.sort_by_key(|it| it.name.matches('.').count());
        let mut seen = FxHashSet::default();
        slices.retain(|it| seen.insert(it.bits.clone()));
        runs::tell(&self.circuit, trace, &slices)
    }

    /// A waveform of `trace`, with the signals and the bad states.
    pub fn vcd(&self, trace: &Trace) -> Vec<u8> {
        let flags = self.properties.iter().filter_map(|it| match it.goal {
            Goal::Bad(bad) => Some((it.name.as_str(), bad)),
            Goal::Justice(_) => None,
        });
        runs::vcd(&self.circuit, trace, self.signals.slices().collect(), &flags.collect::<Vec<_>>())
    }
}
