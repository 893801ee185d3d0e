//! What the engines found, in the user's terms.

use everyrun_circuit::Trace;
use everyrun_core::{Cause, Failure, Property, Verdict, Witness};
use everyrun_hardware::{Design, Goal};
use everyrun_prove::Runs;
use everyrun_report::counted;
use serde::{Deserialize, Serialize};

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
    /// With how many frames have no such run.
    Unknown(Cause, usize),
    /// There is no such run, as far as was looked, but nor is there any other.
    Vacuous(Runs),
}

pub fn property(design: &Design, task: &Task, finding: &Finding, cover: bool) -> Property {
    let name = task.name.clone();
    let mut property = match finding {
        Finding::Run(Run { trace, is_shortest }) => {
            let roots: Vec<_> =
                task.roots().into_iter().chain(design.circuit.fairness.iter().copied()).collect();
            let (last, mut witness) = (
                trace.inputs.len() - 1,
                Witness { shortest: *is_shortest, ..design.tell(trace, &roots) },
            );
            let message = match (&task.question, trace.loop_start) {
                _ if cover => format!("it is reached in frame {last}"),
                (Question::Own(Goal::Bad(_)), _) => {
                    format!("a bad state is reached in frame {last}")
                }
                (Question::Own(_), _) => "a fair run meets its conditions for ever".to_owned(),
                (_, None) => format!("the formula fails by frame {last}"),
                _ => "the formula fails on a run that repeats for ever".to_owned(),
            };
            let failure = Failure {
                message: aliased(task, &message),
                place: task.place.clone(),
                values: Vec::new(),
                waiting: Vec::new(),
            };
            witness.failure = (!cover).then_some(failure);
            let verdict = if cover { Verdict::Holds } else { Verdict::Violated };
            Property { verdict, witnesses: vec![witness], ..Property::holds(name, message) }
        }
        Finding::Never if cover => {
            Property { verdict: Verdict::Violated, ..Property::holds(name, "no run reaches it") }
        }
        Finding::Never => Property::holds(
            name,
            match task.question {
                Question::Own(Goal::Bad(_)) => "no run reaches a bad state",
                Question::Own(_) => "no fair run meets its conditions for ever",
                Question::Formula(_) if design.circuit.fairness.is_empty() => {
                    "it holds on every run"
                }
                Question::Formula(_) => "it holds on every fair run",
            },
        ),
        Finding::Unknown(cause, frames) => {
            let mut property = Property::unknown(name, *cause);
            let (frames, verb) =
                (counted(*frames as u64, "frame"), if cover { "reaches it" } else { "fails" });
            let why = property.reason.split_once(';').map_or("the bound is reached", |it| it.0);
            property.reason = format!("{why}; no run of up to {frames} {verb}");
            property
        }
        Finding::Vacuous(runs) => Property {
            reason: match runs {
                Runs::EndBefore(1) => {
                    "the constraints contradict each other, or the initial state".to_owned()
                }
                Runs::EndBefore(frames) => {
                    format!("the constraints allow no run of {frames} frames")
                }
                _ => "no run is fair".to_owned(),
            },
            ..Property::unknown(name, Cause::NoRun)
        },
    };
    property.reason = aliased(task, &property.reason);
    property
}

fn aliased(task: &Task, text: &str) -> String {
    task.alias.as_ref().map_or_else(|| text.to_owned(), |alias| format!("{text} ({alias})"))
}
