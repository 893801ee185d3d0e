//! Runs SPIN: translates a model to C, compiles the verifier `pan`, runs it and reads its report.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::answer::{ASSERTIONS, Answer, DEADLOCK, RUNTIME_ERRORS};
use crate::child::{self, Cost, Finished};
use crate::model::Model;

/// Flags for `spin` that turn off its own optimisations, each of which changes the counts.
pub const UNOPTIMISED: &[&str] = &["-o1", "-o2", "-o3"];

/// Flags for the C compiler that select a safety search of every state.
pub const UNREDUCED_SAFETY: &[&str] = &["-DSAFETY", "-DNOREDUCE", "-DNOCLAIM"];

/// How `pan` ends when a model divides by zero, on processors that trap it.
const SIGFPE: i32 = 8;

/// What `pan` prints for each kind of error. The first match counts.
const ERRORS: &[(&str, &str)] = &[
    ("invalid array index", RUNTIME_ERRORS),
    ("block in d_step", RUNTIME_ERRORS),
    ("uninitialized chan", RUNTIME_ERRORS),
    ("too many processes", RUNTIME_ERRORS),
    ("too many queues", RUNTIME_ERRORS),
    ("assertion violated", ASSERTIONS),
    ("invalid end state", DEADLOCK),
    ("acceptance cycle", "acceptance"),
];

/// What `pan` prints when it leaves states out. It may still end with `errors: 0`.
const CUT_OFFS: &[(&str, Outcome)] = &[
    ("VECTORSZ", Outcome::StateTooWide),
    ("max search depth too small", Outcome::TooDeep),
    ("-DMEMLIM bound", Outcome::OutOfMemory),
    ("out of memory", Outcome::OutOfMemory),
];

/// How a run of `pan` ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Complete {
        answer: Answer,
        depth: u64,
    },
    /// After one of these `pan` stops, or goes on with a corrupt state, so its counts mean nothing.
    RuntimeError,
    StateTooWide,
    TooDeep,
    OutOfMemory,
    /// SPIN, the C compiler or `pan` refused the model, or `pan` crashed.
    Failed(String),
}

/// The first line that `program` prints for `flag`.
pub fn version(program: &str, flag: &str) -> Result<String> {
    let finished = child::run(Command::new(program).arg(flag), None)?;
    ensure!(finished.status.success(), "{program} {flag}: {}", finished.describe());
    Ok(finished.stdout.lines().next().unwrap_or_default().to_owned())
}

/// Runs `spin` on `model` in `directory`, where it leaves its files.
pub fn spin(model: &Model, flags: &[&str], directory: &Path) -> Result<Finished> {
    let mut command = Command::new("spin");
    // Macros go first, since anything after `-run` is meant for the compiler or for `pan`.
    let mut arguments = model.arguments();
    let file = arguments.pop();
    child::run(command.args(arguments).args(flags).args(file).current_dir(directory), None)
}

/// How to get from a model to a verifier.
#[derive(Hash)]
pub struct Recipe<'a> {
    pub spin_flags: &'a [&'a str],
    pub compiler: &'a str,
    pub compiler_flags: Vec<&'a str>,
}

/// A compiled verifier.
pub struct Pan {
    directory: PathBuf,
}

impl Pan {
    /// The verifier that was built in `directory`.
    pub fn in_directory(directory: &Path) -> Self {
        Self { directory: directory.to_owned() }
    }

    /// Builds the verifier and runs it. The outcome is `Failed` if the model is refused.
    pub fn build_and_run(
        &self,
        model: &Model,
        recipe: &Recipe,
        flags: &[String],
        limit: Option<Duration>,
    ) -> Result<Outcome> {
        let translated = spin(model, &[recipe.spin_flags, &["-a"]].concat(), &self.directory)?;
        if !translated.status.success() {
            return Ok(Outcome::Failed(translated.describe()));
        }
        self.keep_whole_frames()?;
        let mut compile = Command::new(recipe.compiler);
        compile.args(&recipe.compiler_flags).args(["-w", "-o", "pan", "pan.c"]);
        let compiled = child::run(compile.current_dir(&self.directory), None)?;
        if !compiled.status.success() {
            return Ok(Outcome::Failed(compiled.describe()));
        }
        Ok(self.run(flags, limit)?.0)
    }

    /// SPIN trims the padding from each process's frame, and forgets the byte that a priority takes.
    /// The last local then falls out of the state, so states are missed. This keeps the padding.
    fn keep_whole_frames(&self) -> Result<()> {
        let path = self.directory.join("pan.h");
        let header = std::fs::read_to_string(&path)?;
        if header.contains("#define HAS_PRIORITY") {
            let untrimmed = |line: &str| match line.strip_prefix("#define Air") {
                Some(rest) => format!("#define Air{} 0\n", rest.split('\t').next().unwrap_or(rest)),
                None => format!("{line}\n"),
            };
            std::fs::write(path, header.lines().map(untrimmed).collect::<String>())?;
        }
        Ok(())
    }

    pub fn run(&self, flags: &[String], limit: Option<Duration>) -> Result<(Outcome, Cost)> {
        let mut command = Command::new(self.directory.join("pan"));
        let finished = child::run(command.args(flags).current_dir(&self.directory), limit)?;
        let outcome = match finished.status.signal() {
            Some(SIGFPE) => Some(Outcome::RuntimeError),
            _ => parse(&finished.stdout),
        };
        Ok((outcome.unwrap_or_else(|| Outcome::Failed(finished.describe())), finished.cost))
    }
}

/// Flags for `pan` to search past errors with `2^table_bits` slots and a stack of `depth` steps.
pub fn exhaustive(table_bits: u32, depth: u64) -> Vec<String> {
    vec!["-c0".into(), "-n".into(), format!("-w{table_bits}"), format!("-m{depth}")]
}

/// Reads the output of `pan`. Gives `None` if it has no counts, or an error that we do not know.
fn parse(output: &str) -> Option<Outcome> {
    // Errors are numbered, as in `pan:3: invalid end state (at depth 7)`.
    let errors: Vec<_> = output
        .lines()
        .filter(|line| line.strip_prefix("pan:").is_some_and(|l| l.starts_with(char::is_numeric)))
        .map(|line| ERRORS.iter().find(|(text, _)| line.contains(text)).map(|&(_, name)| name))
        .collect();
    if errors.contains(&Some(RUNTIME_ERRORS)) {
        return Some(Outcome::RuntimeError);
    }
    if let Some((_, outcome)) = CUT_OFFS.iter().find(|(text, _)| output.contains(text)) {
        return Some(outcome.clone());
    }
    if output.contains("Search not completed") {
        return None;
    }
    let violated: Option<BTreeSet<_>> = errors.into_iter().map(|e| e.map(str::to_owned)).collect();
    let answer = Answer {
        states: number_before(output, " states, stored")?,
        // `pan` counts the arrival at the initial state too.
        transitions: number_before(output, " transitions (=")?.checked_sub(1)?,
        violated: violated?,
    };
    Some(Outcome::Complete { answer, depth: number_before(output, ", errors:")? })
}

/// From 10^8 on, `pan` prints rounded numbers, so a comparison of those with ours fails.
fn number_before(output: &str, marker: &str) -> Option<u64> {
    Some(output.split_once(marker)?.0.split_whitespace().next_back()?.parse::<f64>().ok()? as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNTS: &str = "State-vector 12 byte, depth reached 2, errors: 4
        5 states, stored
        1 states, matched
        6 transitions (= stored+matched)";

    fn after(lines: &str) -> Option<Outcome> {
        parse(&format!("{lines}\n{COUNTS}"))
    }

    #[test]
    fn reads_counts_and_errors() {
        let violated = [ASSERTIONS.to_owned(), DEADLOCK.to_owned()].into();
        let answer = Answer { states: 5, transitions: 5, violated };
        assert_eq!(
            after(
                "pan:1: assertion violated x (at depth 0)\npan:3: invalid end state (at depth 0)"
            ),
            Some(Outcome::Complete { answer, depth: 2 })
        );
    }

    #[test]
    fn a_bad_index_is_not_a_failed_assertion() {
        let outcome = after("pan:1: assertion violated - invalid array index (at depth 1)");
        assert_eq!(outcome, Some(Outcome::RuntimeError));
    }

    #[test]
    fn doubtful_counts_are_not_complete() {
        assert_eq!(after("error: max search depth too small"), Some(Outcome::TooDeep));
        assert_eq!(after("Warning: Search not completed"), None);
        assert_eq!(after("pan:1: error to poll rendezvous channel (at depth 0)"), None);
    }
}
