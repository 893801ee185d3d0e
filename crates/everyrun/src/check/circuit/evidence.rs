//! `--witness`, `--witness-dir` and `--certificate`.

use std::path::PathBuf;

use everyrun_core::Diagnostic;
use everyrun_hardware::write_aiger;

use super::checker::Checker;
use super::tasks::Task;
use super::verdicts::Finding;
use crate::args::Check;
use crate::{input, witnesses};

/// Refuses, before a long search, what could not be saved after it.
pub fn prepare(args: &Check, tasks: &[Task]) -> Result<(), Diagnostic> {
    for path in args.witness.iter().chain(&args.certificate) {
        let mut inputs = args.files();
        inputs.try_for_each(|input| witnesses::check_destination(path, input))?;
    }
    if let Some(task) = tasks.iter().find(|it| args.certificate.is_some() && it.bad().is_none()) {
        return Err(Diagnostic::new(format!(
            "a certificate is about bad states, and `{}` is not one",
            task.name
        ))
        .with_help("choose those with --only safety"));
    }
    args.witness_dir.iter().try_for_each(|path| witnesses::Folder::create(path).map(drop))
}

impl Checker<'_> {
    /// Saves what it can, and fails with the first thing that it cannot.
    pub fn save_evidence(&mut self) -> Result<(), Diagnostic> {
        let runs = self.results().filter_map(|(task, it)| {
            if let Finding::Run(run) = it { Some((&task.name, &run.trace)) } else { None }
        });
        let mut saved = Ok(());
        for (index, (name, trace)) in runs.enumerate() {
            // A name can have dots and brackets, and must not leave the folder.
            let file = |folder: &PathBuf| {
                ["wit", "vcd"]
                    .map(|it| folder.join(format!("{}.{it}", name.replace(['/', '\\'], "_"))))
            };
            for path in self
                .args
                .witness
                .clone()
                .filter(|_| index == 0)
                .into_iter()
                .chain(self.args.witness_dir.iter().flat_map(file))
            {
                saved = saved.and(self.subject.save(&path, trace, name));
            }
        }
        let Some(path) = &self.args.certificate else { return saved };
        let Some(certificate) = self
            .certificate
            .as_ref()
            .filter(|_| self.results().any(|it| matches!(it.1, Finding::Never)))
        else {
            self.warnings.push(Diagnostic::new(format!(
                "nothing is proved, so {} is not written",
                path.display()
            )));
            return saved;
        };
        let (circuit, bad) = certificate.witness_circuit();
        saved.and(witnesses::write(
            path,
            write_aiger(&circuit, &[bad], input::extension(path).as_deref() != Some("aag")),
        ))
    }
}
