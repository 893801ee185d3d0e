//! The result, as the SAT competition has it and as JSON.

use std::fmt::Write;
use std::time::Duration;

use everyrun_core::{Cause, Diagnostic};
use everyrun_report::{self as report, counted};
use everyrun_sat::{Answer, Contribution, Dimacs, Progress};
use serde::Serialize;

use crate::watch::Watch;
use crate::{Exit, Result, output};

/// The literals on one `v` line.
const LINE: usize = 10;

pub struct Outcome<'a> {
    pub answer: Result<Answer, Cause>,
    pub progress: Progress,
    /// `None` if a limit was reached while it was read.
    dimacs: Option<&'a Dimacs>,
    warnings: Vec<Diagnostic>,
    workers: Vec<Worker>,
}

#[derive(Serialize)]
struct Worker {
    name: String,
    #[serde(flatten)]
    part: Contribution,
}

impl<'a> Outcome<'a> {
    pub fn new(answer: Result<Answer, Cause>, dimacs: Option<&'a Dimacs>) -> Self {
        Self {
            answer,
            progress: Progress::default(),
            dimacs,
            warnings: Vec::new(),
            workers: Vec::new(),
        }
    }

    /// As text it is shown at once, since the search may take days.
    pub fn warn(&mut self, warning: Diagnostic, json: bool) {
        if !self.warnings.contains(&warning) {
            if !json {
                output::notify(&report::warnings(std::slice::from_ref(&warning)));
            }
            self.warnings.push(warning);
        }
    }

    /// Adds to what the worker of this name has done.
    pub fn credit(&mut self, name: String, part: Contribution) {
        match self.workers.iter_mut().find(|it| it.name == name) {
            Some(worker) => worker.part += part,
            None => self.workers.push(Worker { name, part }),
        }
    }

    pub fn print(&self, json: bool, watch: &Watch) -> Result<Exit> {
        output::print_raw(&if json { self.json() } else { self.text(watch.elapsed()) })?;
        Ok(match self.answer {
            Ok(Answer::Satisfiable(_)) => Exit::Satisfiable,
            Ok(Answer::Unsatisfiable) => Exit::Unsatisfiable,
            Err(_) => Exit::Success,
        })
    }

    fn verdict(&self) -> &'static str {
        match self.answer {
            Ok(Answer::Satisfiable(_)) => "satisfiable",
            Ok(Answer::Unsatisfiable) => "unsatisfiable",
            Err(_) => "unknown",
        }
    }

    fn model(&self) -> Option<Vec<i32>> {
        let Ok(Answer::Satisfiable(model)) = &self.answer else { return None };
        Some(self.dimacs?.names.literals(model))
    }

    fn text(&self, elapsed: Duration) -> String {
        let mut text = match self.answer {
            Ok(_) => format!(
                "c {}, {:.2} s\n",
                counted(self.progress.conflicts, "conflict"),
                elapsed.as_secs_f64()
            ),
            Err(cause) => {
                format!("c cut short ({}): {}\n", cause.name(), progress(self.progress, elapsed))
            }
        };
        for Worker { name, part } in &self.workers {
            let (conflicts, paths) =
                (counted(part.conflicts, "conflict"), counted(part.refuted_paths, "path"));
            let lemmas = counted(part.imported_lemmas, "lemma");
            _ = writeln!(
                text,
                "c {}: {conflicts}, {paths} refuted, {lemmas} imported",
                name.escape_debug()
            );
        }
        _ = writeln!(text, "s {}", self.verdict().to_uppercase());
        if let Some(mut model) = self.model() {
            model.push(0);
            for line in model.chunks(LINE) {
                text.push('v');
                line.iter().for_each(|lit| _ = write!(text, " {lit}"));
                text.push('\n');
            }
        }
        text
    }

    fn json(&self) -> String {
        #[derive(Serialize)]
        struct Stats<'a> {
            #[serde(flatten)]
            progress: Progress,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            workers: &'a [Worker],
        }
        #[derive(Serialize)]
        struct Body<'a> {
            verdict: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            cause: Option<&'a Cause>,
            #[serde(skip_serializing_if = "Option::is_none")]
            model: Option<Vec<i32>>,
            warnings: &'a [Diagnostic],
            stats: Stats<'a>,
        }
        report::json::document(Body {
            verdict: self.verdict(),
            cause: self.answer.as_ref().err(),
            model: self.model(),
            warnings: &self.warnings,
            stats: Stats { progress: self.progress, workers: &self.workers },
        })
    }
}

/// One line on a search that has taken `elapsed`.
pub fn progress(Progress { conflicts, open_paths, closed }: Progress, elapsed: Duration) -> String {
    let (conflicts, paths) =
        (counted(conflicts, "conflict"), counted(open_paths as u64, "open path"));
    // Rounded down, so that it never says that all is done.
    let percent = ((closed * 1e3).floor() / 10.0).min(99.9);
    format!(
        "{conflicts}, {paths}, {percent:.1}% of assignments ruled out, {:.2} s",
        elapsed.as_secs_f64()
    )
}
