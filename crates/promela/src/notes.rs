//! What a search noted on its way: statements that never ran, and promises that were broken.

use std::collections::{BTreeMap, BTreeSet};

use everyrun_core::{self as core, Diagnostic, Note};

use crate::Promela;
use crate::program::{Action, Command, Expr};

impl Promela {
    pub(crate) fn text(&self, command: &Command) -> String {
        command.text.clone().unwrap_or_else(|| self.syntax.sources.text(command.span))
    }

    /// The statements that never ran, by what a search `noted`. One in an inline must be so in every call.
    pub fn unreached(&self, noted: &[i32]) -> Vec<core::Action> {
        // These are meant never to run, or are not the user's.
        let is_exempt = |command: &Command| {
            command.silent
                || matches!(
                    command.action,
                    Action::Exit
                        | Action::Assert(Expr::Constant(0))
                        | Action::Condition(Expr::Constant(0))
                )
        };
        let mut statements = BTreeSet::new();
        for (id, proctype) in self.program.processes() {
            let commands = proctype.locations.iter().flat_map(|location| location.commands());
            statements.extend(
                commands
                    .chain(proctype.stranded.iter().copied())
                    .map(|command| (noted.get(command) != Some(&0), id, command)),
            );
        }
        let mut unreached = BTreeMap::new();
        for (ran, proctype, command) in
            statements.into_iter().filter(|it| !is_exempt(&self.program.commands[it.2]))
        {
            if ran && unreached.is_empty() {
                break;
            }
            let command = &self.program.commands[command];
            let place = self.syntax.sources.place(command.span);
            let key = (place.file.clone(), place.line, place.column);
            let process = self.program.proctypes[proctype].name.clone();
            match ran {
                true => _ = unreached.remove(&key),
                false => {
                    _ = unreached.entry(key).or_insert_with(|| core::Action {
                        process,
                        statement: self.text(command),
                        place: Some(place),
                        values: Vec::new(),
                    })
                }
            }
        }
        unreached.into_values().collect()
    }

    /// A warning for each `xr` or `xs` that a search has `noted` to be false.
    pub fn broken_promises(&self, noted: &[i32]) -> Vec<Diagnostic> {
        let sources = &self.syntax.sources;
        let culprits = noted.get(self.program.commands.len()..).unwrap_or_default();
        let broken =
            self.program.promises.iter().zip(culprits).filter(|&(_, &culprit)| culprit > 0);
        let warnings = broken.map(|(promise, &culprit)| {
            let (word, deed) =
                if promise.sends { ("xs", "sends on") } else { ("xr", "receives from") };
            let message = format!(
                "`{word} {}` is false: another process {deed} this channel",
                sources.text(promise.span)
            );
            let mut warning = sources
                .diagnostic(promise.span, message)
                .with_help("everyrun does not rely on it, but SPIN does; remove it");
            let place = sources.place(self.program.commands[culprit as usize - 1].span);
            warning.notes.push(Note { message: format!("this {deed} it"), place });
            warning
        });
        warnings.collect()
    }
}
