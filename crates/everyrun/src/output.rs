//! Standard output and standard error.

use std::io::{self, ErrorKind, Write};

use everyrun_core::{Cause, Diagnostic, Outcome, Property, Verdict};
use everyrun_report as report;

use crate::Exit;
use crate::watch::Watch;

/// Prints the outcome for the input in `file`, and gives the exit code. `unsaved` says why a file
/// could not be written: the verdict took too long to be lost to a full disk.
pub fn conclude(
    outcome: &Outcome,
    file: &str,
    unsaved: Option<Diagnostic>,
    allowed: &[Cause],
    json: bool,
    watch: &Watch,
) -> crate::Result<Exit> {
    if json {
        print_raw(&report::json::outcome(outcome))?;
    } else {
        notify(&report::warnings(&outcome.warnings));
        print(&report::outcome(outcome, file, watch.elapsed()))?;
    }
    notify(&report::errors(unsaved.as_slice()));
    Ok(if unsaved.is_some() { Exit::BadInput } else { exit(outcome, allowed) })
}

/// The exit code, where `unknown` is fine for the `allowed` causes.
pub fn exit(outcome: &Outcome, allowed: &[Cause]) -> Exit {
    let is_doubtful =
        |it: &Property| matches!(it.verdict, Verdict::Unknown(cause) if !allowed.contains(&cause));
    match outcome.verdict() {
        Verdict::Violated => Exit::Violated,
        _ if outcome.properties.iter().any(is_doubtful) => Exit::Unknown,
        _ => Exit::Success,
    }
}

/// Prints styled text as a result. Returns whether anyone still reads it.
pub fn print(text: &str) -> Result<bool, Diagnostic> {
    write(anstream::stdout(), text)
}

/// Prints a result exactly as it is. Returns whether anyone still reads it.
pub fn print_raw(text: &str) -> Result<bool, Diagnostic> {
    write(io::stdout(), text)
}

/// Prints styled text that is not a result.
pub fn notify(text: &str) {
    _ = write(anstream::stderr(), text);
}

fn write(mut stream: impl Write, text: &str) -> Result<bool, Diagnostic> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Diagnostic::new(format!("cannot write the result: {error}"))),
    }
}
