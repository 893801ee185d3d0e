//! Puts the questions in turn, and shares the time among them.

use std::time::Duration;

use everyrun_circuit::{Circuit, Lit, Tableau, Trace};
use everyrun_core::{Cause, Diagnostic, Witness};
use everyrun_prove::{self as prove, Answer, Certificate, Engine, Prover, Runs};
use everyrun_report as report;

use super::saved::Saved;
use super::subject::Subject;
use super::tasks::{Question, Task};
use super::verdicts::{Finding, Run};
use crate::args::Check;
use crate::watch::Watch;

/// A question on the side gets as long as the main ones have had, and at least this.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Checker<'a> {
    pub args: &'a Check,
    pub subject: &'a dyn Subject,
    pub circuit: &'a Circuit,
    pub tasks: &'a [Task],
    pub watch: &'a Watch,
    pub prover: Prover<'a>,
    pub saved: Saved,
    /// By task.
    pub findings: Vec<Option<Finding>>,
    /// For the bad states that are never reached.
    pub certificate: Option<Box<Certificate>>,
    /// The states in decimal digits and their depth, or why the count ended and in which frame.
    pub count: Option<Result<(String, usize), (Cause, usize)>>,
    pub fair_runs: Option<Runs>,
    /// The best order of variables that is known.
    pub order: Vec<Lit>,
    /// The most that any search has looked at.
    pub frames: usize,
    pub warnings: Vec<Diagnostic>,
}

impl Checker<'_> {
    pub fn run(&mut self, has_timeout: bool) {
        self.begin("the start", 0);
        self.initial_errors();
        self.symbolic();
        let (mut bad, temporal): (Vec<_>, Vec<_>) =
            self.open().into_iter().partition(|&it| self.tasks[it].bad().is_some());
        // One search serves all bad states. Where time is short, it leaves some for each on its own.
        let may_split = has_timeout && bad.len() > 1 && !self.prover.certifies;
        self.begin("the bad states", usize::from(may_split || !temporal.is_empty()));
        self.bad_states(&mut bad, "bad-states", 0);
        if let Some(Finding::Unknown(Cause::Time, frames)) =
            bad.first().and_then(|&it| self.findings[it].clone()).filter(|_| may_split)
        {
            for (at, &index) in bad.iter().enumerate() {
                self.begin(&self.tasks[index].name, bad.len() + temporal.len() - at - 1);
                self.bad_states(&mut vec![index], &format!("property-{index}"), frames);
            }
        }
        let mut fair = self.circuit.clone();
        self.subject.compassion().iter().for_each(|&it| fair.add_compassion(it));
        for (at, &index) in temporal.iter().enumerate() {
            self.begin(&self.tasks[index].name, temporal.len() - at - 1);
            self.temporal(&fair, index);
        }
        self.begin("the constraints", 0);
        self.vacuity(&fair);
    }

    pub fn open(&self) -> Vec<usize> {
        (0..self.tasks.len()).filter(|&it| self.findings[it].is_none()).collect()
    }

    pub fn begin(&self, subject: &str, others: usize) {
        self.watch.begin(subject, others);
        self.show_progress(subject);
    }

    fn show_progress(&self, subject: &str) {
        let found =
            self.findings.iter().zip(self.tasks).filter(|it| matches!(it.0, Some(Finding::Run(_))));
        let found = found.map(|it| it.1.name.as_str()).take(5).collect::<Vec<_>>().join(", ");
        let found = if found.is_empty() || self.args.cover {
            String::new()
        } else {
            format!("; violated so far: {found}")
        };
        let (subject, budget) = (subject.to_owned(), self.watch.budget.clone());
        self.watch.describe_progress(move |elapsed| {
            format!(
                "checking {subject}: {}, {:.2} s{found}",
                report::counted(budget.progress().depth, "frame"),
                elapsed.as_secs_f64()
            )
        });
    }

    pub fn patience(&self) -> Duration {
        self.watch.elapsed().max(PATIENCE)
    }

    fn initial_errors(&mut self) {
        let Some(index) = self
            .open()
            .into_iter()
            .find(|&it| matches!(self.tasks[it].question, Question::Errors { .. }))
        else {
            return;
        };
        let mut circuit = self.circuit.clone();
        let any = circuit
            .aig
            .any(self.subject.runtime_errors().iter().filter(|it| it.is_initial).map(|it| it.lit));
        match (Prover { engine: Engine::Bmc, bound: Some(0), ..self.prover })
            .reach(&circuit, any, &mut 0)
        {
            Answer::Run(trace) => self.found(index, Run { trace, is_shortest: true }),
            Answer::Unknown(cause) if cause != Cause::Bound => {
                self.findings[index] = Some(Finding::Unknown(cause, 0))
            }
            _ => {}
        }
    }

    /// Takes those that are reached out of `open`. None is reached in the first so many `frames`.
    fn bad_states(&mut self, open: &mut Vec<usize>, journal: &str, mut frames: usize) {
        let (tasks, mut circuit) = (self.tasks, self.circuit.clone());
        let lit = |index: usize| tasks[index].bad().unwrap_or(Lit::FALSE);
        while !open.is_empty() {
            let any = circuit.aig.any(open.iter().map(|&it| lit(it)));
            let prover = Prover { order: &self.order, ..self.prover };
            let answer = self.saved.journal(journal, |journal| {
                Prover { journal, ..prover }.reach(&circuit, any, &mut frames)
            });
            self.frames = self.frames.max(frames);
            let finding = match answer {
                Answer::Run(trace) => {
                    let mut reached = Vec::new();
                    _ = trace.play(&circuit, |_, now| {
                        reached = open.iter().copied().filter(|&it| now.value(lit(it))).collect()
                    });
                    let run = Run { is_shortest: trace.inputs.len() <= frames + 1, trace };
                    reached.iter().for_each(|&index| self.found(index, run.clone()));
                    open.retain(|it| !reached.contains(it));
                    self.show_progress("the other bad states");
                    continue;
                }
                Answer::Never(certificate) => {
                    self.certificate = certificate;
                    Finding::Never
                }
                Answer::Unknown(cause) => Finding::Unknown(cause, frames),
            };
            return open.iter().for_each(|&index| self.findings[index] = Some(finding.clone()));
        }
    }

    /// `circuit` has the subject's compassion too.
    fn temporal(&mut self, circuit: &Circuit, index: usize) {
        let (task, patience, mut frames) = (&self.tasks[index], self.patience(), 0);
        let prover = Prover { order: &self.order, ..self.prover };
        let journal = format!(
            "{}-{index}",
            if prover.engine == Engine::Bdd { "reachable" } else { "property" }
        );
        let answer = self.saved.journal(&journal, |journal| {
            let prover = Prover { journal, ..prover };
            let Question::Formula { formula, .. } = &task.question else {
                return prover.lasso(circuit, &task.roots(), &mut frames);
            };
            let mut tableau = Tableau::new(circuit, formula);
            tableau.prefix_suffices &=
                !self.subject.is_reactive() || circuit.constraints.is_empty();
            let answer = prover.refute(circuit, &tableau, patience, &mut frames);
            if let Answer::Run(trace) = &answer {
                assert_ne!(
                    prove::breaks(circuit, trace, formula),
                    Some(false),
                    "a counterexample breaks its formula"
                );
                let doubt = format!(
                    "whether the run that breaks {} can go on for ever is not decided",
                    task.name
                );
                self.warnings.extend(
                    (trace.loop_start.is_none() && !tableau.prefix_suffices)
                        .then(|| Diagnostic::new(doubt)),
                );
            }
            answer
        });
        self.frames = self.frames.max(frames);
        match answer {
            Answer::Never(_) => self.findings[index] = Some(Finding::Never),
            Answer::Unknown(cause) => self.findings[index] = Some(Finding::Unknown(cause, frames)),
            Answer::Run(trace) => {
                let is_shortest =
                    trace.inputs.len() <= frames + usize::from(trace.loop_start.is_none());
                self.found(index, Run { trace: trace.restricted_to(self.circuit), is_shortest });
            }
        }
    }

    /// Keeps a run, with its loop repeated until the whole state is.
    pub fn found(&mut self, index: usize, mut run: Run) {
        let (frames, most) = (
            run.trace.inputs.len(),
            ((1 << 28) / self.circuit.aig.size()).min(Witness::MOST_STEPS / 100),
        );
        if !run.trace.close_loop(self.circuit, most) {
            let message = format!(
                "in the loop of {}, only the latches that it depends on repeat",
                self.tasks[index].name
            );
            self.warnings
                .push(Diagnostic::new(message).with_help("other tools may not accept its witness"));
        }
        run.is_shortest &= run.trace.inputs.len() == frames;
        self.saved.keep_run(index, &run);
        self.frames = self.frames.max(frames);
        self.findings[index] = Some(Finding::Run(run));
    }

    /// Nothing passes for want of runs.
    fn vacuity(&mut self, circuit: &Circuit) {
        let passes = |it: &Option<Finding>| {
            matches!(it, Some(Finding::Never | Finding::Unknown(Cause::Bound, _)))
        };
        let has_lasso = |it: &Finding| {
            matches!(it, Finding::Run(Run { trace: Trace { loop_start: Some(_), .. }, .. }))
        };
        if self.fair_runs == Some(Runs::Exist) || self.findings.iter().flatten().any(has_lasso) {
            return;
        }
        // A reactive model with no fair run never holds, so that question is not given up.
        let insists = self.subject.is_reactive();
        let patience = if insists { Duration::from_secs(u32::MAX.into()) } else { self.patience() };
        for needs_fair in [false, true] {
            let is_fair = |it: usize| self.tasks[it].bad().is_none() || self.subject.is_reactive();
            let concerned: Vec<_> = (0..self.tasks.len())
                .filter(|&it| passes(&self.findings[it]) && is_fair(it) == needs_fair)
                .collect();
            let is_proof = |&it: &usize| matches!(self.findings[it], Some(Finding::Never));
            if concerned.is_empty() || self.args.cover && concerned.iter().all(is_proof) {
                continue;
            }
            let prover = Prover { order: &self.order, ..self.prover };
            let runs = self
                .fair_runs
                .filter(|_| needs_fair)
                .map_or_else(|| prover.runs(circuit, needs_fair, patience), Ok);
            let finding = match runs {
                Ok(Runs::Exist) => continue,
                Ok(Runs::PerhapsUnfair) => {
                    let warning =
                        Diagnostic::new("no fair run has been found, nor has one been ruled out");
                    self.warnings.push(
                        warning.with_help("check -f false, which is violated if there is one"),
                    );
                    continue;
                }
                Ok(runs) => Finding::Vacuous(runs),
                Err(cause) => Finding::Unknown(cause, self.frames),
            };
            concerned.into_iter().for_each(|index| self.findings[index] = Some(finding.clone()));
        }
    }
}
