//! Puts the questions in turn, and shares the time among them.

use std::time::Duration;

use everyrun_circuit::{Lit, Tableau, Trace};
use everyrun_core::{Cause, CircuitStats, Diagnostic, Outcome, Witness};
use everyrun_hardware::Design;
use everyrun_prove::{self as prove, Answer, Certificate, Prover, Runs};
use everyrun_report as report;

use super::evidence;
use super::saved::Saved;
use super::tasks::{Question, Task};
use super::verdicts::{self, Finding, Run};
use crate::args::Check;
use crate::watch::Watch;

/// A question on the side gets as long as the main ones have had, and at least this.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Checker<'a> {
    args: &'a Check,
    design: &'a Design,
    tasks: &'a [Task],
    watch: &'a Watch,
    prover: Prover<'a>,
    saved: Saved,
    /// By task.
    findings: Vec<Option<Finding>>,
    /// For the bad states that are never reached.
    certificate: Option<Box<Certificate>>,
    /// The most that any search has looked at.
    frames: usize,
    warnings: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    pub fn new(
        args: &'a Check,
        design: &'a Design,
        tasks: &'a [Task],
        watch: &'a Watch,
        prover: Prover<'a>,
        mut saved: Saved,
    ) -> Self {
        let findings = (0..tasks.len()).map(|index| saved.run(index).map(Finding::Run)).collect();
        Self {
            args,
            design,
            tasks,
            watch,
            prover,
            saved,
            findings,
            certificate: None,
            frames: 0,
            warnings: Vec::new(),
        }
    }

    pub fn run(&mut self, has_timeout: bool) {
        let open = (0..self.tasks.len()).filter(|&it| self.findings[it].is_none());
        let (mut bad, temporal): (Vec<_>, Vec<_>) =
            open.partition(|&it| self.tasks[it].bad().is_some());
        // One search serves all bad states. Where time is short, it leaves some for each on its own.
        let may_split = has_timeout && bad.len() > 1 && self.args.certificate.is_none();
        self.begin("the bad states", (temporal.len() + usize::from(may_split)).min(1));
        self.bad_states(&mut bad, "bad-states", 0);
        let Some(Finding::Unknown(Cause::Time, frames)) =
            bad.first().and_then(|&it| self.findings[it].clone()).filter(|_| may_split)
        else {
            return self.temporal_and_vacuity(&temporal);
        };
        for (at, &index) in bad.iter().enumerate() {
            self.begin(&self.tasks[index].name, bad.len() + temporal.len() - at - 1);
            self.bad_states(&mut vec![index], &format!("property-{index}"), frames);
        }
        self.temporal_and_vacuity(&temporal);
    }

    fn temporal_and_vacuity(&mut self, temporal: &[usize]) {
        for (at, &index) in temporal.iter().enumerate() {
            self.begin(&self.tasks[index].name, temporal.len() - at - 1);
            self.temporal(index);
        }
        self.begin("the constraints", 0);
        self.vacuity();
    }

    fn begin(&self, subject: &str, others: usize) {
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

    fn patience(&self) -> Duration {
        self.watch.elapsed().max(PATIENCE)
    }

    /// Takes those that are reached out of `open`. None is reached in the first so many `frames`.
    fn bad_states(&mut self, open: &mut Vec<usize>, journal: &str, mut frames: usize) {
        let (tasks, mut circuit) = (self.tasks, self.design.circuit.clone());
        let lit = |index: usize| tasks[index].bad().unwrap_or(Lit::FALSE);
        while !open.is_empty() {
            let any = circuit.aig.any(open.iter().map(|&it| lit(it)));
            let answer = self.saved.journal(journal, |journal| {
                Prover { journal, ..self.prover }.reach(&circuit, any, &mut frames)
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
                    self.certificate = Some(certificate);
                    Finding::Never
                }
                Answer::Unknown(cause) => Finding::Unknown(cause, frames),
            };
            return open.iter().for_each(|&index| self.findings[index] = Some(finding.clone()));
        }
    }

    fn temporal(&mut self, index: usize) {
        let (circuit, task, patience, mut frames) =
            (&self.design.circuit, &self.tasks[index], self.patience(), 0);
        let answer = self.saved.journal(&format!("property-{index}"), |journal| {
            let prover = Prover { journal, ..self.prover };
            match &task.question {
                Question::Own(goal) => prover.lasso(circuit, goal.lits(), &mut frames),
                Question::Formula(formula) => {
                    let tableau = Tableau::new(circuit, formula);
                    let answer = prover.refute(circuit, &tableau, patience, &mut frames);
                    if matches!(answer, Answer::Run(Trace { loop_start: None, .. }))
                        && !tableau.prefix_suffices
                    {
                        let message = format!(
                            "whether the run that breaks {} can go on for ever is not decided",
                            task.name
                        );
                        self.warnings.push(Diagnostic::new(message));
                    }
                    answer
                }
            }
        });
        self.frames = self.frames.max(frames);
        match answer {
            Answer::Never(_) => self.findings[index] = Some(Finding::Never),
            Answer::Unknown(cause) => self.findings[index] = Some(Finding::Unknown(cause, frames)),
            Answer::Run(trace) => {
                let is_shortest =
                    trace.inputs.len() <= frames + usize::from(trace.loop_start.is_none());
                let run = self.complete(task, Run { trace, is_shortest });
                self.found(index, run);
            }
        }
    }

    /// Checks a run against its formula, and makes the whole state repeat in its loop.
    fn complete(&mut self, task: &Task, mut run: Run) -> Run {
        let (circuit, frames) = (&self.design.circuit, run.trace.inputs.len());
        if let Question::Formula(formula) = &task.question {
            assert_ne!(
                prove::breaks(circuit, &run.trace, formula),
                Some(false),
                "a counterexample breaks its formula"
            );
        }
        let most = ((1 << 28) / circuit.aig.size()).min(Witness::MOST_STEPS / 100);
        if !run.trace.close_loop(circuit, most) {
            let message =
                format!("in the loop of {}, only the latches that it depends on repeat", task.name);
            self.warnings
                .push(Diagnostic::new(message).with_help("other tools may not accept its witness"));
        }
        run.is_shortest &= run.trace.inputs.len() == frames;
        run
    }

    fn found(&mut self, index: usize, run: Run) {
        self.saved.keep_run(index, &run);
        self.frames = self.frames.max(run.trace.inputs.len());
        self.findings[index] = Some(Finding::Run(run));
    }

    /// Nothing passes for want of runs.
    fn vacuity(&mut self) {
        let passes = |it: &Option<Finding>| {
            matches!(it, Some(Finding::Never | Finding::Unknown(Cause::Bound, _)))
        };
        let has_lasso = |it: &Finding| {
            matches!(it, Finding::Run(Run { trace: Trace { loop_start: Some(_), .. }, .. }))
        };
        if self.findings.iter().flatten().any(has_lasso) {
            return;
        }
        for is_temporal in [false, true] {
            let concerned = |&it: &usize| {
                passes(&self.findings[it]) && self.tasks[it].bad().is_none() == is_temporal
            };
            let concerned: Vec<_> = (0..self.tasks.len()).filter(concerned).collect();
            let is_proof = |&it: &usize| matches!(self.findings[it], Some(Finding::Never));
            if concerned.is_empty() || self.args.cover && concerned.iter().all(is_proof) {
                continue;
            }
            let finding = match self.prover.runs(&self.design.circuit, is_temporal, self.patience())
            {
                Ok(Runs::Exist) => continue,
                Ok(Runs::PerhapsUnfair) => {
                    self.warnings.push(
                        Diagnostic::new("no fair run has been found, nor has one been ruled out")
                            .with_help("check -f false, which is violated if there is one"),
                    );
                    continue;
                }
                Ok(runs) => Finding::Vacuous(runs),
                Err(cause) => Finding::Unknown(cause, self.frames),
            };
            concerned.into_iter().for_each(|index| self.findings[index] = Some(finding.clone()));
        }
    }

    /// Gives the outcome, and why something could not be saved if that is so.
    pub fn finish(mut self) -> (Outcome, Option<Diagnostic>) {
        let (args, circuit) = (self.args, &self.design.circuit);
        let findings = || {
            self.tasks
                .iter()
                .zip(&self.findings)
                .map(|it| (it.0, it.1.as_ref().expect("each task was tried")))
        };
        let runs: Vec<_> = findings()
            .filter_map(
                |it| if let Finding::Run(run) = it.1 { Some((it.0, &run.trace)) } else { None },
            )
            .collect();
        let mut saved = evidence::save_runs(args, self.design, &runs);
        if let Some(path) = &args.certificate {
            match self.certificate.filter(|_| findings().any(|it| matches!(it.1, Finding::Never))) {
                Some(certificate) => {
                    saved = saved.and(evidence::save_certificate(path, &certificate))
                }
                None => self.warnings.push(Diagnostic::new(format!(
                    "nothing is proved, so {} is not written",
                    path.display()
                ))),
            }
        }
        let (inputs, latches) = (circuit.inputs.len(), circuit.latches.len());
        let outcome = Outcome {
            properties: findings()
                .map(|(task, finding)| verdicts::property(self.design, task, finding, args.cover))
                .collect(),
            warnings: self.warnings,
            circuit: Some(CircuitStats {
                inputs,
                latches,
                gates: circuit.aig.gates().count(),
                frames: self.frames,
            }),
            ..Outcome::default()
        };
        (
            outcome,
            saved.err().or(self
                .saved
                .error
                .map(|error| crate::check::cannot_keep_checkpoint(args, &error))),
        )
    }
}
