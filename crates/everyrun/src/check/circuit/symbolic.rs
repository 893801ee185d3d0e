//! The questions that one search with BDDs answers together.

use everyrun_bdd::{self as bdd, Answer};
use everyrun_circuit::Trace;
use everyrun_core::{Cause, Diagnostic, Step};
use everyrun_prove::{Engine, Prover, Runs};

use super::checker::Checker;
use super::tasks::Question;
use super::verdicts::{Finding, Run};

/// Of the path to a dead end, a warning has only the last so many frames.
const SHOWN_FRAMES: usize = 20;

/// What a question is asked for.
#[derive(Clone, Copy)]
enum Purpose {
    Count,
    Task(usize),
    DeadEnd,
    FairRun,
}

impl Checker<'_> {
    /// Where other engines can decide everything, BDDs get only a short try, and only for a reactive model.
    pub(super) fn symbolic(&mut self) {
        let (engine, is_reactive) = (self.prover.engine, self.subject.is_reactive());
        let mut questions =
            Vec::from_iter(self.args.count.then_some((Purpose::Count, bdd::Question::Count)));
        let may_decide = matches!(engine, Engine::Auto | Engine::Bdd) && !self.prover.certifies;
        let is_plain = self.subject.compassion().is_empty();
        for index in self.open() {
            let task = &self.tasks[index];
            let question = match &task.question {
                _ if !may_decide => None,
                Question::Bad(lit) | Question::Errors { any: lit, .. } => {
                    Some(bdd::Question::Bad(*lit))
                }
                _ if !is_plain => None,
                Question::Formula { formula, is_branching: true, .. }
                    if is_reactive || task.needs_bdds() =>
                {
                    Some(bdd::Question::Branching(formula.clone()))
                }
                Question::Delay { ends, is_greatest } => {
                    Some(bdd::Question::Delay { ends: ends.clone(), is_greatest: *is_greatest })
                }
                _ => None,
            };
            self.findings[index] = (question.is_none() && task.needs_bdds())
                .then_some(Finding::Unknown(Cause::Unsupported, 0));
            questions.extend(question.map(|it| (Purpose::Task(index), it)));
        }
        // A shallow bug need not wait for the whole search.
        questions.sort_by_key(|it| !matches!(it.1, bdd::Question::Count | bdd::Question::Bad(_)));
        let branches = self.open().iter().any(|&it| self.tasks[it].needs_bdds());
        let is_needed =
            branches || !questions.is_empty() && (self.args.count || engine == Engine::Bdd);
        if !is_needed && !is_reactive {
            return;
        }
        let can_end = !self.circuit.transition.is_empty() || !self.circuit.constraints.is_empty();
        // Fairness can add latches, which a count must not see.
        if (is_reactive || branches) && (!self.args.count || self.circuit.fairness.is_empty()) {
            questions.extend(
                (is_plain && (can_end || !self.circuit.fairness.is_empty()))
                    .then_some((Purpose::FairRun, bdd::Question::HasFairRun)),
            );
            questions.extend(
                (is_reactive && can_end).then_some((Purpose::DeadEnd, bdd::Question::DeadEnd)),
            );
        }
        if questions.is_empty() {
            return;
        }
        let (purposes, questions): (Vec<_>, Vec<_>) = questions.into_iter().unzip();
        let asked = purposes.iter().filter(|it| matches!(it, Purpose::Task(_))).count();
        self.begin("with BDDs", usize::from(self.open().len() > asked));
        let report = match is_needed {
            true => self.saved.journal("reachable", |journal| {
                Prover { journal, ..self.prover }.search(self.circuit, questions)
            }),
            false => Prover { bound: self.prover.bound, ..self.prover.within(self.patience()) }
                .search(self.circuit, questions),
        };
        self.frames = self.frames.max(report.frames);
        if report.answers.iter().all(Result::is_ok) {
            self.order = report.order;
        }
        for (purpose, answer) in purposes.into_iter().zip(report.answers) {
            self.take(purpose, answer, report.frames);
        }
    }

    fn take(&mut self, purpose: Purpose, answer: Result<Answer, Cause>, frames: usize) {
        match (purpose, answer) {
            (Purpose::Count, Ok(Answer::Count(states, depth))) => {
                self.count = Some(Ok((states.to_string(), depth)))
            }
            (Purpose::Count, Err(cause)) => self.count = Some(Err((cause, frames))),
            (Purpose::FairRun, Ok(Answer::Holds(exists))) => {
                self.fair_runs = Some(if exists { Runs::Exist } else { Runs::Unfair })
            }
            (Purpose::DeadEnd, Ok(Answer::Run(Some(trace)))) => {
                self.warnings.push(self.dead_end(&trace))
            }
            (Purpose::Task(index), Ok(Answer::Run(Some(trace)))) => {
                let (bad, mut is_bad) = (self.tasks[index].bad(), false);
                let played =
                    trace.play(self.circuit, |_, now| is_bad = bad.is_none_or(|it| now.value(it)));
                let is_fair = trace.loop_start.is_none() || self.circuit.has_lasso(&trace, &[]);
                assert!(played.is_ok() && is_bad && is_fair, "a counterexample is a run");
                self.found(index, Run { trace, is_shortest: bad.is_some() });
            }
            (Purpose::Task(index), Ok(Answer::Run(None))) => {
                self.findings[index] = Some(Finding::Never)
            }
            (Purpose::Task(index), Ok(Answer::Delay(delay))) => {
                self.findings[index] = Some(Finding::Delay(delay))
            }
            (Purpose::Task(index), Err(cause))
                if self.prover.engine == Engine::Bdd || self.tasks[index].needs_bdds() =>
            {
                self.findings[index] = Some(Finding::Unknown(cause, frames));
            }
            _ => {}
        }
    }

    fn dead_end(&self, trace: &Trace) -> Diagnostic {
        let steps = self.subject.story(trace, &[]).steps;
        let line = |step: &Step| {
            let changes: Vec<_> =
                step.changes.iter().map(|it| format!("{} = {}", it.name, it.to)).collect();
            format!("\n{}: {}", step.action.statement, changes.join("; "))
        };
        let path: String =
            steps[steps.len().saturating_sub(SHOWN_FRAMES)..].iter().map(line).collect();
        Diagnostic::new(format!("a dead end is reached in frame {}, and temporal properties say nothing of runs that end", trace.inputs.len() - 1))
            .with_help(format!("no step leads on from the end of this path:{path}"))
    }
}
