//! `--witness`, `--witness-dir` and `--certificate`.

use std::path::Path;

use everyrun_circuit::Trace;
use everyrun_core::Diagnostic;
use everyrun_hardware::{Design, write_aiger};
use everyrun_prove::Certificate;

use super::tasks::Task;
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

/// Saves what it can, and fails with the first thing that it cannot.
pub fn save_runs(
    args: &Check,
    design: &Design,
    runs: &[(&Task, &Trace)],
) -> Result<(), Diagnostic> {
    let first = args.witness.clone().zip(runs.first());
    let each = args.witness_dir.iter().flat_map(|folder| {
        let files = move |run: &'_ (&Task, _)| {
            ["wit", "vcd"].map(|it| folder.join(format!("{}.{it}", run.0.name)))
        };
        runs.iter().flat_map(move |run| files(run).map(|file| (file, run)))
    });
    let save = |(path, (task, trace)): (std::path::PathBuf, &(&Task, &Trace))| {
        witnesses::save_trace(&path, design, trace, &[&task.name])
    };
    first.into_iter().chain(each).map(save).fold(Ok(()), Result::and)
}

pub fn save_certificate(path: &Path, certificate: &Certificate) -> Result<(), Diagnostic> {
    let (circuit, bad) = certificate.witness_circuit();
    witnesses::write(
        path,
        write_aiger(&circuit, &[bad], input::extension(path).as_deref() != Some("aag")),
    )
}
