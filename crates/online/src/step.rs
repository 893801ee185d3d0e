//! Events, and the steps in which they happen.

use std::fmt::{self, Display};

use everyrun_core::stream::Value;
use smallvec::SmallVec;

/// An instant, in billionths of the unit of the input's clock. Dates and real clocks count seconds.
pub type Time = i128;

/// One unit of the input's clock.
pub const TICK: Time = 1_000_000_000;

/// Something that happened, such as `open("a.txt", mode: "r")`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Event {
    /// What a formula calls it.
    pub name: Option<Value>,
    /// Its positional arguments.
    pub args: SmallVec<[Value; 3]>,
    /// Its fields, each a name and a value. No name occurs twice.
    pub fields: SmallVec<[(Value, Value); 4]>,
}

impl Event {
    /// An event with this name, and no data yet.
    pub fn new(name: impl Into<Value>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    /// Adds a positional argument.
    #[must_use]
    pub fn arg(mut self, value: impl Into<Value>) -> Self {
        self.args.push(value.into());
        self
    }

    /// Adds a field, or replaces it.
    #[must_use]
    pub fn field(mut self, name: impl Into<Value>, value: impl Into<Value>) -> Self {
        self.set(name.into(), value.into());
        self
    }

    /// Adds a field, or replaces it.
    pub fn set(&mut self, name: Value, value: Value) {
        match self.fields.iter_mut().find(|it| it.0 == name) {
            Some(field) => field.1 = value,
            None => self.fields.push((name, value)),
        }
    }

    /// The value of a field, where `event` is also its name.
    #[inline]
    pub(crate) fn field_or_name(&self, name: &Value) -> Option<&Value> {
        self.get(name).or_else(|| self.name.as_ref().filter(|_| *name == "event".into()))
    }

    /// The value of a field.
    #[inline(always)]
    pub fn get(&self, name: &Value) -> Option<&Value> {
        self.fields.iter().find(|it| it.0 == *name).map(|it| &it.1)
    }
}

impl From<&str> for Event {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.iter().try_for_each(|name| name.fmt(f))?;
        let args = self.args.iter().map(|value| format!("{value:?}"));
        let fields = self.fields.iter().map(|(name, value)| format!("{name}: {value:?}"));
        let data: Vec<_> = args.chain(fields).collect();
        if data.is_empty() { Ok(()) } else { write!(f, "({})", data.join(", ")) }
    }
}

/// The events that happen at one position of a run. Mostly there is one.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Its position, counted from 1. The engine sets it.
    pub number: u64,
    /// When it happens. It must not be before the time of the step before.
    pub time: Time,
    /// What happens.
    pub events: SmallVec<[Event; 1]>,
    /// Where it was read, if it was.
    pub line: Option<u64>,
    /// What was read there, for showing.
    pub text: String,
}

impl Step {
    /// Empties it, and keeps its buffers.
    #[inline]
    pub fn clear(&mut self) {
        (self.number, self.line) = (0, None);
        self.events.clear();
        self.text.clear();
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.events[..] {
            _ if !self.text.is_empty() => f.write_str(&self.text),
            [only] => only.fmt(f),
            all => {
                write!(f, "[{}]", all.iter().map(Event::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
