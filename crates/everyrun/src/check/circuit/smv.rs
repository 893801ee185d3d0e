//! An SMV model as a subject.

use std::path::Path;

use everyrun_circuit::{Circuit, Lit, Trace};
use everyrun_core::{Diagnostic, Witness};
use everyrun_logic::{Atom, Error};
use everyrun_smv::{Model, SOURCE_BYTES, Spec, SpecKind};

use super::subject::{RuntimeError, Subject};
use super::tasks::{Question, Task};
use crate::args::Check;
use crate::{input, witnesses};

impl Subject for Model {
    fn circuit(&self) -> &Circuit {
        &self.circuit
    }

    fn is_reactive(&self) -> bool {
        true
    }

    fn own_tasks(&self, _: &Check) -> Result<Vec<Task>, Diagnostic> {
        let task = |Spec { name, text, place, kind }: &Spec| {
            let question = match kind {
                SpecKind::Invariant(lit) => Ok(Question::Bad(!*lit)),
                SpecKind::Temporal(formula) => Question::about(&self.circuit, formula.clone()),
                SpecKind::Min(ends) => Question::delay(&self.circuit, ends, false),
                SpecKind::Max(ends) => Question::delay(&self.circuit, ends, true),
            };
            let refusal = |Error { message, help, .. }| Diagnostic {
                place: place.clone(),
                help,
                ..Diagnostic::new(message)
            };
            Ok(Task {
                name: name.clone(),
                alias: Some(text.clone()),
                place: place.clone(),
                question: question.map_err(refusal)?,
            })
        };
        self.specs.iter().map(task).collect()
    }

    fn bind(&mut self, atom: &Atom) -> Result<Lit, Error> {
        self.atom(atom)
    }

    fn story(&self, trace: &Trace, _: &[Lit]) -> Witness {
        self.tell(trace)
    }

    fn save(&self, path: &Path, trace: &Trace, property: &str) -> Result<(), Diagnostic> {
        witnesses::save_trace(path, self, trace, &[property])
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// People declare what belongs together side by side.
    fn variable_order(
        &self,
        file: Option<&Path>,
    ) -> Result<(Vec<Lit>, Vec<Diagnostic>), Diagnostic> {
        let Some(file) = file else {
            let aig = &self.circuit.aig;
            return Ok((
                (1..aig.size()).filter(|&it| aig.operands(it).is_none()).map(Lit::of).collect(),
                Vec::new(),
            ));
        };
        self.order(
            &file.display().to_string(),
            &String::from_utf8_lossy(&input::read(file, SOURCE_BYTES)?),
        )
    }

    fn compassion(&self) -> &[[Lit; 2]] {
        &self.compassion
    }

    fn runtime_errors(&self) -> Vec<RuntimeError<'_>> {
        let errors = self.errors.iter();
        errors
            .map(|it| RuntimeError {
                lit: it.lit,
                is_initial: it.is_initial,
                message: &it.message,
                place: it.place.as_ref(),
            })
            .collect()
    }
}
