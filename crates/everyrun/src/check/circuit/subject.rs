//! What `check` needs of anything that lowers to a circuit.

use std::path::Path;

use everyrun_circuit::{Circuit, Lit, Trace};
use everyrun_core::{Diagnostic, Place, Witness};
use everyrun_hardware::{Design, Goal};
use everyrun_logic::{Atom, Error, Vocabulary};

use super::tasks::{Question, Task};
use crate::args::Check;
use crate::witnesses;

/// A frame that has no meaning.
pub struct RuntimeError<'a> {
    pub lit: Lit,
    /// Whether it counts in the first frame only.
    pub is_initial: bool,
    pub message: &'a str,
    pub place: Option<&'a Place>,
}

pub trait Subject: Vocabulary {
    fn circuit(&self) -> &Circuit;

    /// Whether every property is about a system that goes on for ever, so that a dead end is a mistake.
    fn is_reactive(&self) -> bool;

    fn own_tasks(&self, args: &Check) -> Result<Vec<Task>, Diagnostic>;

    fn bind(&mut self, atom: &Atom) -> Result<Lit, Error>;

    /// A run, with at least the signals that `roots` depend on.
    fn story(&self, trace: &Trace, roots: &[Lit]) -> Witness;

    fn save(&self, path: &Path, trace: &Trace, property: &str) -> Result<(), Diagnostic>;

    fn warnings(&self) -> &[Diagnostic];

    /// The leaves in the order that BDDs start with, as far as the subject or the `file` has a view.
    fn variable_order(
        &self,
        file: Option<&Path>,
    ) -> Result<(Vec<Lit>, Vec<Diagnostic>), Diagnostic>;

    fn compassion(&self) -> &[[Lit; 2]] {
        &[]
    }

    fn runtime_errors(&self) -> Vec<RuntimeError<'_>> {
        Vec::new()
    }
}

impl Subject for Design {
    fn circuit(&self) -> &Circuit {
        &self.circuit
    }

    fn is_reactive(&self) -> bool {
        false
    }

    fn own_tasks(&self, args: &Check) -> Result<Vec<Task>, Diagnostic> {
        let task = |it: &everyrun_hardware::Property| {
            let question = match &it.goal {
                Goal::Bad(lit) => Question::Bad(*lit),
                Goal::Justice(lits) => Question::Justice(lits.clone()),
            };
            Task { name: it.name.clone(), alias: it.alias.clone(), place: None, question }
        };
        match self.is_hollow {
            false => Ok(self.properties.iter().map(task).collect()),
            true if args.count => Ok(Vec::new()),
            true => Err(Diagnostic::new(format!(
                "{} has no property but the constant false",
                args.model.file()
            ))
            .with_help(
                "Yosys writes that when no assertion is left: read the source with -formal, \
                 and see that the assertions are in the top module or below it",
            )),
        }
    }

    fn bind(&mut self, atom: &Atom) -> Result<Lit, Error> {
        self.atom(atom)
    }

    fn story(&self, trace: &Trace, roots: &[Lit]) -> Witness {
        self.tell(trace, roots)
    }

    fn save(&self, path: &Path, trace: &Trace, property: &str) -> Result<(), Diagnostic> {
        witnesses::save_trace(path, self, trace, &[property])
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    fn variable_order(
        &self,
        file: Option<&Path>,
    ) -> Result<(Vec<Lit>, Vec<Diagnostic>), Diagnostic> {
        match file {
            None => Ok(Default::default()),
            Some(_) => {
                Err(Diagnostic::new("--order-file is for SMV models").with_help("leave it out"))
            }
        }
    }
}
