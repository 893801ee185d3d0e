//! What a monitor reports.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::Value;

/// The values of a property's outer variables. `None` stands for all the values that the events in
/// question do not mention. A variable that does not matter is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Binding(pub Vec<(Arc<str>, Option<Value>)>);

/// One instance of a property that is false.
#[derive(Clone, Debug, Serialize)]
pub struct Violation {
    /// Where the body of the outer `always` is false, counted from 1: for a missed deadline, the
    /// request. With no outer `always`, the event that decided it.
    pub event: u64,
    /// For which values.
    pub binding: Binding,
    /// How many events had come when that was known.
    pub found_at: u64,
    /// How it came to be known.
    pub breach: Breach,
    /// The last few events that concern the binding, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Sighting>,
}

/// How a [`Violation`] came to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Breach {
    /// An event showed it.
    Event,
    /// A deadline passed while no event came.
    Deadline,
    /// The run ended with it owed.
    End,
    /// What is owed can no longer all be met, though no single instance is false yet.
    Contradiction,
}

/// An event, for showing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Sighting {
    /// Its number, counted from 1.
    pub event: u64,
    /// Its line in the input, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// As it was written; or, if it was long ago, the part of the formula that it matched.
    pub text: String,
}

/// An instance of a property that is not yet decided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Owed {
    /// The first event from which it is owed.
    pub event: u64,
    /// For which values.
    pub binding: Binding,
    /// What the events to come must satisfy.
    pub formula: String,
    /// Whether it would be false if the run ended now.
    #[serde(skip)]
    pub is_due: bool,
}

/// What became of a property on a stream.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Monitored {
    /// The number of events after which no continuation could change the verdict.
    pub decided_at: Option<u64>,
    /// How many instances are false.
    pub violation_count: u64,
    /// Those of them that were kept, by event.
    pub violations: Vec<Violation>,
    /// How many instances would be false if the run ended here.
    pub owed_count: u64,
    /// The oldest of those.
    pub owed: Vec<Owed>,
}

impl Binding {
    /// The value of the variable with this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|it| &*it.0 == name)?.1.as_ref()
    }

    /// Such as ` for id = 7`, or nothing if it is empty.
    fn phrase(&self) -> String {
        if self.0.is_empty() { String::new() } else { format!(" for {self}") }
    }
}

impl Serialize for Binding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (&**name, value)))
    }
}

impl Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (name, value)) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            match value {
                Some(value) => write!(f, "{name} = {value:?}")?,
                None => write!(f, "any other {name}")?,
            }
        }
        Ok(())
    }
}

/// One sentence, without the related events.
impl Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { event, found_at, .. }, binding) = (self, self.binding.phrase());
        if self.breach == Breach::Contradiction {
            return write!(f, "after event {event}, no continuation can satisfy it");
        }
        write!(f, "fails at event {event}{binding}")?;
        match self.breach {
            Breach::Deadline => f.write_str(": the deadline passed"),
            Breach::End => f.write_str(": the run ended with it owed"),
            _ if found_at > event => write!(f, ", as event {found_at} shows"),
            _ => Ok(()),
        }
    }
}

impl Display for Owed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`, since event {}{}", self.formula, self.event, self.binding.phrase())
    }
}
