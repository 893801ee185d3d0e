//! A run in the model's variables and values.

use everyrun_circuit::Trace;
use everyrun_core::Witness;
use everyrun_runs::{self as runs, Signal};

use crate::Model;
use crate::domain::Domain;
use crate::export::Stored;
use crate::lower::SELECTOR;

/// What a run calls the process that moves.
const MOVER: &str = "running";

impl Stored {
    fn signal(&self) -> Signal<'_> {
        let name = if self.name == SELECTOR { MOVER } else { &self.name };
        let spell = Box::new(|code: &[bool]| self.domain.spell(code));
        Signal { name, range: None, bits: self.code.clone(), spell: Some(spell) }
    }
}

impl Model {
    /// A step for each frame, with the variables that changed. The inputs of a frame, and its process, are
    /// those of the step that leaves it. How the run fails is left to the caller.
    pub fn tell(&self, trace: &Trace) -> Witness {
        let signals: Vec<_> = self.variables.iter().map(Stored::signal).collect();
        let mut witness = runs::tell(&self.circuit, trace, &signals);
        let mut process = String::new();
        for step in witness.steps.iter_mut().filter(|_| self.lowering.has_processes()) {
            if let Some(change) = step.changes.first().filter(|it| it.name == MOVER) {
                process.clone_from(&change.to);
            }
            step.action.process.clone_from(&process);
        }
        witness
    }

    /// A waveform of `trace`, with the variables and whether each invariant is broken.
    pub fn vcd(&self, trace: &Trace) -> Vec<u8> {
        let signals = self.variables.iter().map(|it| match it.domain {
            Domain::Boolean | Domain::Word(..) | Domain::Range(0, 1..) => {
                Signal { spell: None, ..it.signal() }
            }
            _ => it.signal(),
        });
        runs::vcd(&self.circuit, trace, signals.collect(), &self.invariants().collect::<Vec<_>>())
    }
}
