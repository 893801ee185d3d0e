//! What the engines found, in the user's terms.

use everyrun_bdd::Delay;
use everyrun_circuit::Trace;
use everyrun_core::{
    Cause, CircuitStats, Computed, Failure, Outcome, Place, Property, Verdict, Witness,
};
use everyrun_prove::Runs;
use everyrun_report::counted;
use serde::{Deserialize, Serialize};

use super::checker::Checker;
use super::tasks::{Question, Task};

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub trace: Trace,
    pub is_shortest: bool,
}

#[derive(Clone)]
pub enum Finding {
    Run(Run),
    Never,
    Delay(Delay),
    /// With how many frames have no such run.
    Unknown(Cause, usize),
    /// There is no such run, as far as was looked, but nor is there any other.
    Vacuous(Runs),
}

impl Checker<'_> {
    pub fn results(&self) -> impl Iterator<Item = (&Task, &Finding)> {
        self.tasks
            .iter()
            .zip(&self.findings)
            .map(|it| (it.0, it.1.as_ref().expect("each task was tried")))
    }

    pub fn outcome(&self) -> Outcome {
        let mut outcome = Outcome { warnings: self.warnings.clone(), ..Outcome::default() };
        // Beyond a run-time error a model means nothing, so nothing holds unless those are ruled out.
        let doubt = self.results().find_map(|(task, finding)| match (&task.question, finding) {
            (Question::Errors { .. }, Finding::Run(_)) => Some(Finding::Unknown(Cause::Stopped, 0)),
            (Question::Errors { .. }, Finding::Unknown(..)) => Some(finding.clone()),
            _ => None,
        });
        for (task, finding) in self.results() {
            match (
                &task.question,
                doubt
                    .as_ref()
                    .filter(|_| matches!(finding, Finding::Never | Finding::Delay(_)))
                    .unwrap_or(finding),
            ) {
                (Question::Errors { is_chosen: false, .. }, finding)
                    if !matches!(finding, Finding::Run(_)) => {}
                (_, Finding::Delay(delay)) => outcome.computed.push(computed(task, *delay)),
                (_, finding) => outcome.properties.push(self.property(task, finding)),
            }
        }
        if let Some(Err((cause, frames))) = self.count {
            let why = cut_short(cause);
            let reason = format!("{why}, at depth {}", frames.saturating_sub(1));
            outcome
                .properties
                .push(Property { reason, ..Property::unknown("count".to_owned(), cause) });
        }
        let (circuit, (states, depth)) =
            (self.subject.circuit(), self.count.clone().and_then(Result::ok).unzip());
        let nodes = self.prover.nodes.and_then(|it| it.by_rank().into_iter().max());
        let (inputs, latches, gates) =
            (circuit.inputs.len(), circuit.latches.len(), circuit.aig.gates().count());
        Outcome {
            circuit: Some(CircuitStats {
                inputs,
                latches,
                gates,
                frames: self.frames,
                states,
                depth,
                nodes,
            }),
            ..outcome
        }
    }

    fn property(&self, task: &Task, finding: &Finding) -> Property {
        let (name, cover) =
            (task.name.clone(), self.args.cover && matches!(task.question, Question::Bad(_)));
        let mut property = match finding {
            Finding::Run(Run { trace, is_shortest }) => {
                let roots = [task.roots(), self.circuit.fairness.clone()].concat();
                let mut witness =
                    Witness { shortest: *is_shortest, ..self.subject.story(trace, &roots) };
                let (message, place) = self.failure(task, trace, cover);
                witness.failure = (!cover).then(|| Failure {
                    message: aliased(task, &message),
                    place,
                    values: Vec::new(),
                    waiting: Vec::new(),
                });
                let verdict = if cover { Verdict::Holds } else { Verdict::Violated };
                Property { verdict, witnesses: vec![witness], ..Property::holds(name, message) }
            }
            Finding::Never if cover => Property {
                verdict: Verdict::Violated,
                ..Property::holds(name, "no run reaches it")
            },
            Finding::Never | Finding::Delay(_) => Property::holds(
                name,
                match task.question {
                    Question::Bad(_) if self.subject.is_reactive() => {
                        "it holds in every reachable state"
                    }
                    Question::Bad(_) => "no run reaches a bad state",
                    Question::Errors { .. } => "every reachable step has a meaning",
                    Question::Justice(_) => "no fair run meets its conditions for ever",
                    _ if task.needs_bdds() => "it holds in every initial state",
                    _ if self.circuit.fairness.is_empty()
                        && self.subject.compassion().is_empty() =>
                    {
                        "it holds on every run"
                    }
                    _ => "it holds on every fair run",
                },
            ),
            Finding::Unknown(cause, frames) => {
                let (why, frames) = (cut_short(*cause), counted(*frames as u64, "frame"));
                let reason = match cause {
                    Cause::Stopped => "a run-time error can be reached".to_owned(),
                    Cause::Unsupported if task.needs_bdds() => {
                        "it needs BDDs, on a model without compassion".to_owned()
                    }
                    _ if task.bad().is_none() => format!("{why}, after {frames}"),
                    _ => format!(
                        "{why}; no run of up to {frames} {}",
                        if cover { "reaches it" } else { "fails" }
                    ),
                };
                Property { reason, ..Property::unknown(name, *cause) }
            }
            Finding::Vacuous(runs) => Property {
                reason: match runs {
                    Runs::EndBefore(1) if self.subject.is_reactive() => {
                        "there is no initial state".to_owned()
                    }
                    Runs::EndBefore(_) if self.subject.is_reactive() => {
                        "every run comes to a dead end".to_owned()
                    }
                    Runs::EndBefore(1) => {
                        "the constraints contradict each other, or the initial state".to_owned()
                    }
                    Runs::EndBefore(frames) => {
                        format!("the constraints allow no run of {frames} frames")
                    }
                    _ => "there is no fair run that goes on for ever".to_owned(),
                },
                ..Property::unknown(name, Cause::NoRun)
            },
        };
        property.reason = aliased(task, &property.reason);
        property
    }

    fn failure(&self, task: &Task, trace: &Trace, cover: bool) -> (String, Option<Place>) {
        let last = trace.inputs.len() - 1;
        let message = match (&task.question, trace.loop_start) {
            (Question::Errors { .. }, _) => {
                let (errors, mut met) = (self.subject.runtime_errors(), None);
                _ = trace.play(self.circuit, |frame, now| {
                    met =
                        errors.iter().find(|it| (frame == 0 || !it.is_initial) && now.value(it.lit))
                });
                let error = met.expect("the run ends in an error");
                return (format!("{}, in frame {last}", error.message), error.place.cloned());
            }
            _ if cover => format!("it is reached in frame {last}"),
            (Question::Bad(_), _) if self.subject.is_reactive() => {
                format!("it fails in frame {last}")
            }
            (Question::Bad(_), _) => format!("a bad state is reached in frame {last}"),
            (Question::Justice(_), _) => "a fair run meets its conditions for ever".to_owned(),
            _ if task.needs_bdds() => "it fails in an initial state".to_owned(),
            (_, None) => format!("the formula fails by frame {last}"),
            _ => "the formula fails on a run that repeats for ever".to_owned(),
        };
        (message, task.place.clone())
    }
}

fn cut_short(cause: Cause) -> &'static str {
    match cause {
        Cause::Time => "time ran out",
        Cause::Memory => "memory ran out",
        Cause::Bound => "the bound is reached",
        Cause::Unsupported => "BDDs cannot take this circuit",
        Cause::Worker => "a worker was lost",
        _ => "the search was interrupted",
    }
}

fn computed(task: &Task, delay: Delay) -> Computed {
    let (value, text) = match delay {
        Delay::Steps(steps) => (Some(steps), steps.to_string()),
        Delay::Infinite => (None, "infinity".to_owned()),
        Delay::Undefined => (None, "undefined".to_owned()),
    };
    Computed {
        name: task.name.clone(),
        value,
        text,
        formula: task.alias.clone().unwrap_or_default(),
    }
}

fn aliased(task: &Task, text: &str) -> String {
    task.alias.as_ref().map_or_else(|| text.to_owned(), |alias| format!("{text} ({alias})"))
}
