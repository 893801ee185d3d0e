//! A program as a transition system.

use std::sync::Arc;

use everyrun_core::{Budget, Fault, FaultKind, Model, Successors};

use crate::lower::Grain;
use crate::machine::{Machine, Routines, Sequences, Tiering};
use crate::program::Program;

pub(crate) const DEADLOCK: Fault = Fault { kind: FaultKind::Deadlock, site: 0 };

/// The states and steps of a Promela model. An `atomic` or `d_step` sequence is one edge.
pub struct PromelaModel {
    pub(crate) routines: Routines,
}

/// One thread's working memory.
pub struct Scratch {
    machine: Machine,
    sequences: Sequences,
}

impl PromelaModel {
    pub(crate) fn new(program: Arc<Program>, tiering: Tiering) -> Self {
        Self { routines: Routines::new(program, Grain::Sequence, tiering) }
    }
}

impl Model for PromelaModel {
    type Scratch = Scratch;

    fn scratch(&self, budget: &Budget) -> Scratch {
        Scratch { machine: Machine::new(&self.routines), sequences: Sequences::new(budget) }
    }

    fn initial(&self, scratch: &mut Scratch, out: &mut Successors) {
        match scratch.machine.initial_state(&self.routines) {
            Ok(state) => out.states.push(&state),
            Err(error) => out.faults.extend(error.fault()),
        }
    }

    #[inline]
    fn expand(
        &self,
        state: &[u64],
        Scratch { machine, sequences }: &mut Scratch,
        out: &mut Successors,
    ) {
        if !machine.step_any(&self.routines, state, &mut out.states)
            && !machine.at_valid_end(&self.routines, state)
        {
            out.faults.push(DEADLOCK);
        }
        if !machine.pending.is_empty() {
            sequences.finish(machine, &self.routines, out);
        }
    }
}
