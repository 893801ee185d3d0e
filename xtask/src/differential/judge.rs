//! Asks both tools about one program, and compares their answers.

use std::path::Path;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::Result;

use crate::answer::{Answer, RUNTIME_ERRORS};
use crate::child::TimedOut;
use crate::everyrun::Everyrun;
use crate::model::Model;
use crate::spin::{self, Outcome, Pan, Recipe};
use crate::workspace;

/// Room for some 200,000 states. Unlike a time limit, it skips the same programs on every machine.
const MEMORY_LIMIT: &str = "-DMEMLIM=24";
const TABLE_BITS: u32 = 15;
const DEPTH: u64 = 20_000;

/// Catches a tool that never ends.
const TIME_LIMIT: Option<Duration> = Some(Duration::from_secs(20));

pub enum Verdict {
    Same,
    Different(Difference),
    /// SPIN has no answer, for this reason.
    Skipped(&'static str),
}

pub struct Difference {
    /// `None` where SPIN met a run-time error.
    spin: Option<Answer>,
    everyrun: Result<Answer>,
}

impl Difference {
    /// Whether the two could have one cause. This keeps shrinking from drifting to another.
    pub fn is_like(&self, other: &Self) -> bool {
        let kind = |difference: &Self| {
            let ours = difference.everyrun.as_ref().ok();
            (difference.spin.is_some(), ours.map(has_runtime_error))
        };
        kind(self) == kind(other)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.spin {
            Some(answer) => writeln!(f, "  SPIN:     {answer}")?,
            None => writeln!(f, "  SPIN:     a run-time error")?,
        }
        match &self.everyrun {
            Ok(answer) => write!(f, "  everyrun: {answer}"),
            Err(error) => write!(f, "  everyrun: {}", format!("{error:#}").replace('\n', "\n    ")),
        }
    }
}

pub struct Judge<'a> {
    everyrun: Everyrun,
    compiler: &'a str,
    spin_version: String,
}

impl<'a> Judge<'a> {
    pub fn new(everyrun: Everyrun, compiler: Option<&'a str>) -> Result<Self> {
        let fastest = || if spin::version("tcc", "-v").is_ok() { "tcc" } else { "gcc" };
        let compiler = compiler.unwrap_or_else(fastest);
        Ok(Self { everyrun, compiler, spin_version: spin::version("spin", "-V")? })
    }

    pub fn compare(&self, text: &str) -> Result<Verdict> {
        let scratch = tempfile::tempdir()?;
        let model = Model::new(scratch.path().join("model.pml"));
        fs::write(&model.path, text)?;
        let spin = match self.ask_spin(&model, scratch.path(), &[]) {
            Ok(Outcome::Complete { answer, .. }) => Some(answer),
            Ok(Outcome::RuntimeError) => None,
            Ok(Outcome::Failed(_)) => return Ok(Verdict::Skipped("SPIN refused it or crashed")),
            Ok(Outcome::TooDeep) => return Ok(Verdict::Skipped("too deep")),
            Ok(Outcome::OutOfMemory) => return Ok(Verdict::Skipped("too many states")),
            Ok(Outcome::StateTooWide) => return Ok(Verdict::Skipped("states too wide")),
            Err(error) if error.is::<TimedOut>() => return Ok(Verdict::Skipped("SPIN timed out")),
            Err(error) => return Err(error),
        };
        let everyrun = self.everyrun.count(&model, 1, TIME_LIMIT).map(|(answer, _)| answer);
        match (&spin, &everyrun) {
            (None, Ok(ours)) if has_runtime_error(ours) => return Ok(Verdict::Same),
            (Some(theirs), Ok(ours)) if ours == theirs => return Ok(Verdict::Same),
            (Some(theirs), Ok(_)) if self.spin_contradicts(theirs, &model, scratch.path()) => {
                return Ok(Verdict::Skipped("SPIN's answer depends on its order of search"));
            }
            _ => {}
        }
        Ok(Verdict::Different(Difference { spin, everyrun }))
    }

    /// Whether SPIN answers otherwise when it tries the processes in reverse. That happens when
    /// it fails to undo a step as it backtracks, and then neither answer is a reference.
    fn spin_contradicts(&self, first: &Answer, model: &Model, scratch: &Path) -> bool {
        let second = self.ask_spin(model, scratch, &["-DP_REVERSE"]);
        matches!(second, Ok(Outcome::Complete { answer, .. }) if answer != *first)
    }

    fn ask_spin(&self, model: &Model, scratch: &Path, extra_flags: &[&str]) -> Result<Outcome> {
        let recipe = Recipe {
            spin_flags: spin::UNOPTIMISED,
            compiler: self.compiler,
            compiler_flags: [spin::UNREDUCED_SAFETY, &["-O0", MEMORY_LIMIT], extra_flags].concat(),
        };
        let flags = spin::exhaustive(TABLE_BITS, DEPTH);
        let key = (&self.spin_version, &recipe, &flags, fs::read(&model.path)?);
        let file = workspace::directory("answers")?.join(workspace::fingerprint(key));
        workspace::cached(&file, || {
            Pan::in_directory(scratch).build_and_run(model, &recipe, &flags, TIME_LIMIT)
        })
    }
}

fn has_runtime_error(answer: &Answer) -> bool {
    answer.violated.contains(RUNTIME_ERRORS)
}
