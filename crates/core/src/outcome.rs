//! What every engine returns.

use serde::{Deserialize, Serialize};

use crate::stream::Monitored;
use crate::{Action, Diagnostic, Witness};

/// The answer for one property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "verdict", content = "cause", rename_all = "lowercase")]
pub enum Verdict {
    /// Proved by a complete search.
    Holds,
    /// Refuted.
    Violated,
    /// Not decided.
    Unknown(Cause),
}

impl Verdict {
    /// The word for it in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Violated => "violated",
            Self::Unknown(_) => "unknown",
        }
    }
}

/// Why a property was not decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the manual's table of causes describes each")]
pub enum Cause {
    Time,
    Memory,
    Interrupt,
    Worker,
    Bound,
    Lossy,
    Stopped,
    Pending,
    Absent,
    NoRun,
    Unsupported,
}

impl Cause {
    /// Every cause, with the word for it in reports and in `--allow`.
    pub const NAMES: [(Self, &'static str); 11] = [
        (Self::Time, "time"),
        (Self::Memory, "memory"),
        (Self::Interrupt, "interrupt"),
        (Self::Worker, "worker"),
        (Self::Bound, "bound"),
        (Self::Lossy, "lossy"),
        (Self::Stopped, "stopped"),
        (Self::Pending, "pending"),
        (Self::Absent, "absent"),
        (Self::NoRun, "no-run"),
        (Self::Unsupported, "unsupported"),
    ];

    /// The word for it.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }
}

/// One property and what became of it.
#[derive(Clone, Debug)]
pub struct Property {
    /// The name by which users select it.
    pub name: String,
    /// The answer.
    pub verdict: Verdict,
    /// The answer in one sentence.
    pub reason: String,
    /// One for each way in which it was seen to fail.
    pub witnesses: Vec<Witness>,
    /// Of several recorded runs, those on which it fails.
    pub failing_runs: Vec<String>,
    /// Present if the subject is a stream.
    pub monitored: Option<Monitored>,
}

impl Property {
    /// One that is proved, for this reason.
    pub fn holds(name: String, reason: impl Into<String>) -> Self {
        Self {
            name,
            verdict: Verdict::Holds,
            reason: reason.into(),
            witnesses: Vec::new(),
            failing_runs: Vec::new(),
            monitored: None,
        }
    }

    /// One that fails as its witnesses show.
    pub fn violated(name: String, witnesses: Vec<Witness>) -> Self {
        let failure = witnesses.first().and_then(|witness| witness.failure.as_ref());
        let mut reason = failure.map(|failure| failure.message.clone()).unwrap_or_default();
        if witnesses.len() > 1 {
            reason += &format!("; {} statements fail in all", witnesses.len());
        }
        Self { verdict: Verdict::Violated, witnesses, ..Self::holds(name, reason) }
    }

    /// One that is not decided.
    pub fn unknown(name: String, cause: Cause) -> Self {
        let reason = match cause {
            Cause::Time => "time ran out; nothing had failed so far",
            Cause::Memory => "memory ran out; nothing had failed so far",
            Cause::Interrupt => "the search was interrupted; nothing had failed so far",
            Cause::Worker => "a worker was lost; nothing had failed so far",
            Cause::Bound => "nothing fails within the bound",
            Cause::Lossy => "nothing failed, but the search may have missed states",
            Cause::Stopped => "the search ended at another violation",
            Cause::Pending => "the stream ended with something owed",
            Cause::Absent => "it names something that the input never has",
            Cause::NoRun => "there is no run to check it on",
            Cause::Unsupported => "this kind of property is not supported",
        };
        Self { verdict: Verdict::Unknown(cause), ..Self::holds(name, reason) }
    }
}

/// How much was searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stats {
    /// States stored.
    pub states: u64,
    /// Edges followed.
    pub transitions: u64,
    /// The greatest distance from an initial state of a state that was stored.
    pub depth: u64,
}

/// The work of two searches together.
impl std::ops::Add for Stats {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (states, transitions) =
            (self.states + other.states, self.transitions + other.transitions);
        Self { states, transitions, depth: self.depth.max(other.depth) }
    }
}

/// One worker's part in a search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// The states that it owns.
    pub states: u64,
    /// The edges that it followed.
    pub transitions: u64,
    /// Those of them that lead to another worker's states.
    pub crossings: u64,
}

/// One worker's part in a command.
#[derive(Clone, Debug, Default, Serialize)]
pub struct WorkerStats {
    /// Its address.
    pub name: String,
    /// Over all searches.
    #[serde(flatten)]
    pub share: Share,
    /// The most BDD nodes that it had at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<usize>,
    /// The most memory that its process had.
    pub peak_bytes: u64,
    /// What it sent, before encryption.
    pub sent_bytes: u64,
}

/// The size of what was recorded.
#[derive(Clone, Debug, Default)]
pub struct Recorded {
    /// Distinct names.
    pub processes: u64,
    /// Over all runs.
    pub events: u64,
    /// Those that were received.
    pub messages: u64,
    /// The events that some property can see, if there is a property.
    pub visible_events: Option<u64>,
    /// The consistent cuts in decimal digits, if they were counted.
    pub cuts: Option<String>,
    /// If there are several: the runs, and how many differ in what the properties can see.
    pub runs: Option<(u64, u64)>,
    /// Where no property is given.
    pub summary: Option<Summary>,
}

/// The size of a circuit, and how far it was unrolled.
#[derive(Clone, Debug)]
pub struct CircuitStats {
    /// In bits.
    pub inputs: usize,
    /// In bits.
    pub latches: usize,
    /// Of two inputs each.
    pub gates: usize,
    /// The most that any search looked at.
    pub frames: usize,
    /// The reachable states in decimal digits, if they were counted.
    pub states: Option<String>,
    /// The greatest distance of one of those from an initial state.
    pub depth: Option<usize>,
    /// The most BDD nodes that one process had at once, outside a race.
    pub nodes: Option<usize>,
}

/// A least or greatest number of steps that a model asks for.
#[derive(Clone, Debug, Serialize)]
pub struct Computed {
    /// The name by which users select it.
    pub name: String,
    /// The question, as it was written.
    pub formula: String,
    /// The answer, if it is a number.
    pub value: Option<usize>,
    /// That number, `infinity` or `undefined`.
    pub text: String,
}

/// How much of a stream was read.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Streamed {
    /// Its steps.
    pub events: u64,
    /// The lines that were malformed, or that no expression matched.
    pub skipped_lines: u64,
}

/// An overview of recorded runs.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The busiest, each with its number of events.
    pub processes: Vec<(String, u64)>,
    /// The commonest texts, each with how often it occurs.
    pub events: Vec<(String, u64)>,
    /// A formula that fits them.
    pub query: String,
}

/// The result of a command.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Each property that was selected, or that had to be reported.
    pub properties: Vec<Property>,
    /// The results of SMV's `COMPUTE`.
    pub computed: Vec<Computed>,
    /// What the user should know besides.
    pub warnings: Vec<Diagnostic>,
    /// The statements that a complete search never ran.
    pub unreached: Vec<Action>,
    /// How much was searched.
    pub stats: Stats,
    /// Present if the subject was recorded.
    pub recorded: Option<Recorded>,
    /// Present if the subject was a stream.
    pub streamed: Option<Streamed>,
    /// Present if the subject was a circuit.
    pub circuit: Option<CircuitStats>,
    /// Empty unless it ran on a cluster.
    pub workers: Vec<WorkerStats>,
}

impl Outcome {
    /// The worst of the properties' verdicts.
    pub fn verdict(&self) -> Verdict {
        let verdicts = || self.properties.iter().map(|property| property.verdict);
        verdicts()
            .find(|&verdict| verdict == Verdict::Violated)
            .or_else(|| verdicts().find(|&verdict| verdict != Verdict::Holds))
            .unwrap_or(Verdict::Holds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cause_finds_its_own_name() {
        for (cause, name) in Cause::NAMES {
            assert_eq!(cause.name(), name);
        }
    }

    #[test]
    fn a_violation_outweighs_a_doubt_and_a_doubt_a_proof() {
        let overall = |verdicts: &[Verdict]| {
            let property = |&verdict| Property { verdict, ..Property::holds(String::new(), "") };
            Outcome { properties: verdicts.iter().map(property).collect(), ..Outcome::default() }
                .verdict()
        };
        let unknown = Verdict::Unknown(Cause::Time);
        assert_eq!(overall(&[Verdict::Holds, unknown, Verdict::Violated]), Verdict::Violated);
        assert_eq!(overall(&[Verdict::Holds, unknown]), unknown);
        assert_eq!(overall(&[Verdict::Holds]), Verdict::Holds);
    }
}
