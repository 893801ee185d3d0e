//! Vector clocks, from their JSON to the entries that are worth keeping.

use std::fmt;

use everyrun_core::Diagnostic;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::intern::Names;
use crate::json_paths::{Key, complaint};
use crate::plain::{self, same};
use crate::text::quoted;

/// What an event's clock says of its own process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tick {
    /// It has no clock.
    Absent,
    Own(u64),
    /// It is an array of this length. Which place is whose is known only once all is read.
    Array(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// An index into the batch's names, or a place in an array.
    pub host: u32,
    pub value: u64,
}

/// The clocks of a batch. Most of a clock repeats the one before it, and is not stored.
#[derive(Default)]
pub(crate) struct Clocks {
    pub entries: Vec<Entry>,
    /// By process: its own entry in its latest clock, and that clock.
    latest: Vec<(u64, Vec<Entry>)>,
    current: Vec<Entry>,
    /// By host; all zero between clocks.
    scratch: Vec<u64>,
}

impl Clocks {
    pub fn push(
        &mut self,
        json: &str,
        process: u32,
        names: &mut Names,
    ) -> Result<Tick, Diagnostic> {
        self.latest.resize_with(names.list.len(), Default::default);
        let (own_before, before) = &mut self.latest[process as usize];
        let is_array = parse(json, names, before, &mut self.current).map_err(|error| {
            let message = format!("{} is not a vector clock: {}", quoted(json), complaint(&error));
            Diagnostic::new(message).with_help(
                "a clock counts events by process, as in {\"a\": 2, \"b\": 1}; \
                 `--field clock=NAME` looks for it elsewhere",
            )
        })?;
        if is_array {
            self.entries.extend(self.current.iter().filter(|it| it.value > 0));
            return Ok(Tick::Array(self.current.len() as u32));
        }
        let Some(own) = self.current.iter().rfind(|it| it.host == process).map(|it| it.value)
        else {
            let name = quoted(&names.list[process as usize]);
            return Err(Diagnostic::new(format!(
                "this clock has no entry for its process, {name}"
            ))
            .with_help("the keys of a clock must be spelt as the processes are"));
        };
        // After a gap, an event logged elsewhere may belong in between, so nothing is left out.
        let known = if own.checked_sub(1) == Some(*own_before) { &before[..] } else { &[] };
        self.scratch.resize(names.list.len(), 0);
        known.iter().for_each(|it| self.scratch[it.host as usize] = it.value);
        self.entries.extend(self.current.iter().filter(|it| {
            it.host != process && it.value > 0 && it.value != self.scratch[it.host as usize]
        }));
        known.iter().for_each(|it| self.scratch[it.host as usize] = 0);
        *own_before = own;
        std::mem::swap(before, &mut self.current);
        Ok(Tick::Own(own))
    }
}

/// Fills `clock`, and tells whether it was an array.
fn parse(
    json: &str,
    names: &mut Names,
    before: &[Entry],
    clock: &mut Vec<Entry>,
) -> serde_json::Result<bool> {
    clock.clear();
    let mut visitor = ClockVisitor { names, before, clock };
    if plain::members(json, |name, it| it.count().map(|value| visitor.add(name, value))).is_some() {
        return Ok(false);
    }
    let mut attempt = |json: &str| {
        clock.clear();
        let mut reader = serde_json::Deserializer::from_str(json);
        let is_array = reader.deserialize_any(ClockVisitor { names, before, clock })?;
        reader.end().map(|()| is_array)
    };
    if json.starts_with('"') {
        attempt(&serde_json::from_str::<String>(json)?)
    } else if json.starts_with("{\\\"") {
        // An expression has taken it from inside a JSON string.
        attempt(&serde_json::from_str::<String>(&format!("\"{json}\""))?)
    } else {
        attempt(json)
    }
}

struct ClockVisitor<'a> {
    names: &'a mut Names,
    /// The process's previous clock, which most likely has the same keys in the same order.
    before: &'a [Entry],
    clock: &'a mut Vec<Entry>,
}

impl ClockVisitor<'_> {
    #[inline]
    fn add(&mut self, name: &str, value: u64) {
        let is_named = |host: u32| same(self.names.list[host as usize].as_bytes(), name.as_bytes());
        let host = match self.before.get(self.clock.len()) {
            Some(guess) if is_named(guess.host) => guess.host,
            _ => self.names.number(name),
        };
        self.clock.push(Entry { host, value });
    }
}

impl<'de> Visitor<'de> for ClockVisitor<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<bool, A::Error> {
        while let Some(name) = map.next_key_seed(Key)? {
            self.add(&name, map.next_value_seed(Count)?);
        }
        Ok(false)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<bool, A::Error> {
        while let Some(value) = array.next_element_seed(Count)? {
            self.clock.push(Entry { host: self.clock.len() as u32, value });
        }
        Ok(true)
    }
}

/// The value of one entry.
struct Count;

impl<'de> DeserializeSeed<'de> for Count {
    type Value = u64;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<u64, D::Error> {
        reader.deserialize_u64(self)
    }
}

impl Visitor<'_> for Count {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a count of events")
    }

    fn visit_u64<E>(self, value: u64) -> Result<u64, E> {
        Ok(value)
    }

    /// Some languages write every number as `2.0`. Past 2^53 such a number may have been rounded.
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<u64, E> {
        if value.fract() == 0.0 && (0.0..(1u64 << 53) as f64).contains(&value) {
            return Ok(value as u64);
        }
        Err(E::invalid_value(de::Unexpected::Float(value), &self))
    }
}
