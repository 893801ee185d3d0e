//! The terms about a process, such as `count`, as values along its chains.

use std::collections::BTreeMap;
use std::rc::Rc;

use everyrun_events::{ChainId, Column, EventId, Run};
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::condition::{Number, ONE, Steps, Sum};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Last,
    Seen,
    Count,
    Between,
    Active,
    Value,
    InTransit,
}

impl Term {
    /// Each with how it is written.
    pub const ALL: [(Self, &'static str, &'static str); 7] = [
        (Self::Last, "last", "PROCESS, PATTERN"),
        (Self::Seen, "seen", "PROCESS, PATTERN"),
        (Self::Count, "count", "PROCESS, PATTERN"),
        (Self::Between, "between", "PROCESS, ON, OFF"),
        (Self::Active, "active", "SERVICE, PATTERN"),
        (Self::Value, "value", "PROCESS, FIELD"),
        (Self::InTransit, "in_transit", "SENDER, RECEIVER"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|it| it.1 == name).map(|it| it.0)
    }

    /// How many processes come first among its arguments, and how many patterns after those.
    pub fn shape(self) -> (usize, usize) {
        match self {
            Self::Value => (1, 0),
            Self::InTransit => (2, 0),
            Self::Between => (1, 2),
            _ => (1, 1),
        }
    }

    /// The position of the argument that names a field, which only `value` must have.
    pub fn field_argument(self) -> Option<usize> {
        (self != Self::InTransit).then(|| self.shape().0 + self.shape().1)
    }
}

/// Texts that are no numbers are numbered from here, so that they can be compared for equality.
const FIRST_TEXT: Number = 1 << 110;
/// No number may be larger, which keeps sums of them from overflowing.
pub const LARGEST: Number = 1 << 108;

/// `None` unless `text` is a number, `true` or `false`.
pub fn number(text: &str) -> Option<Number> {
    if let Ok(truth) = text.parse::<bool>() {
        return Some(ONE * Number::from(truth));
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let exact = (!whole.is_empty() && fraction.len() <= 12)
        .then(|| format!("{whole}{fraction:0<12}").parse::<Number>().ok())
        .flatten();
    let rounded = || {
        text.parse::<f64>()
            .ok()
            .filter(|it| it.is_finite())
            .map(|it| (it * ONE as f64).round() as Number)
    };
    exact
        .filter(|_| text.contains(|it: char| it.is_ascii_digit()))
        .or_else(rounded)
        .filter(|it| it.unsigned_abs() < LARGEST as u128)
}

/// Two texts of a column that are equal as numbers, but may be distinct ids, as `12e3` and `12000`.
pub fn lookalikes(column: &Column) -> Option<(&str, &str)> {
    let is_odd = |text: &&str| {
        (text.contains(['e', 'E']) || text.len() > 1 && text.starts_with('0'))
            && text.bytes().all(|it| it.is_ascii_hexdigit())
    };
    let odd: FxHashMap<_, _> =
        column.texts().filter(is_odd).filter_map(|text| Some((number(text)?, text))).collect();
    let mut texts = column.texts().take_while(|_| !odd.is_empty());
    texts.find_map(|text| Some((*odd.get(&number(text)?).filter(|it| **it != text)?, text)))
}

/// Finds a run's events by what they say, remembering what it has looked up.
pub struct Index<'a> {
    pub run: &'a Run,
    /// By process.
    chains: Vec<Vec<ChainId>>,
    /// By column and pattern: which of the column's texts match.
    matches: FxHashMap<(*const Column, String), Rc<[bool]>>,
    /// By field and value: the events that have it, in order.
    holders: FxHashMap<&'a str, BTreeMap<&'a str, Vec<EventId>>>,
    texts: FxHashMap<String, Number>,
}

/// Which events match a pattern.
pub struct Matcher<'a> {
    codes: &'a [u32],
    matches: Rc<[bool]>,
}

impl Matcher<'_> {
    pub fn is_absent(&self) -> bool {
        !self.matches.contains(&true)
    }

    #[inline]
    pub fn accepts(&self, event: EventId) -> bool {
        self.codes.get(event as usize).and_then(|&code| self.matches.get(code as usize))
            == Some(&true)
    }
}

impl<'a> Index<'a> {
    pub fn new(run: &'a Run) -> Self {
        let mut chains = vec![Vec::new(); run.processes.len()];
        run.owners.iter().enumerate().for_each(|(chain, &process)| chains[process].push(chain));
        Self {
            run,
            chains,
            matches: FxHashMap::default(),
            holders: FxHashMap::default(),
            texts: FxHashMap::default(),
        }
    }

    pub fn column(&self, field: &str) -> Option<&'a Column> {
        self.run.fields.get(field).or((field == "event").then_some(&self.run.events))
    }

    /// The number for a text, and whether it only stands for that text.
    pub fn value_of(&mut self, text: &str) -> (Number, bool) {
        let next = FIRST_TEXT + self.texts.len() as Number;
        number(text).map_or_else(
            || (*self.texts.entry(text.to_owned()).or_insert(next), true),
            |number| (number, false),
        )
    }

    pub fn matcher(
        &mut self,
        column: Option<&'a Column>,
        pattern: &str,
    ) -> Result<Matcher<'a>, regex::Error> {
        let key = (column.map_or(std::ptr::null(), std::ptr::from_ref), pattern.to_owned());
        if !self.matches.contains_key(&key) {
            let regex = Regex::new(pattern)?;
            self.matches.insert(
                key.clone(),
                column.iter().flat_map(|it| it.texts()).map(|text| regex.is_match(text)).collect(),
            );
        }
        Ok(Matcher {
            codes: column.map_or(&[], |it| &it.codes),
            matches: Rc::clone(&self.matches[&key]),
        })
    }

    /// The events of a field, by its values.
    pub fn holders(&mut self, field: &'a str) -> &BTreeMap<&'a str, Vec<EventId>> {
        let (column, events) = (self.column(field), 0..self.run.order.len() as EventId);
        self.holders.entry(field).or_insert_with(|| {
            let mut holders = BTreeMap::<_, Vec<_>>::new();
            events
                .filter_map(|event| Some((column?.get(event)?, event)))
                .for_each(|(text, event)| holders.entry(text).or_default().push(event));
            holders
        })
    }

    /// The events of a process that have these values, in order.
    pub fn events(
        &mut self,
        process: Option<usize>,
        filters: &[(&'a str, String)],
    ) -> Vec<EventId> {
        let (run, Some(process)) = (self.run, process) else { return Vec::new() };
        let Some((field, value)) = filters.first() else {
            return self.chains[process].iter().flat_map(|&chain| run.order.chain(chain)).collect();
        };
        let mut events = self.holders(field).get(value.as_str()).cloned().unwrap_or_default();
        events.retain(|&event| run.owners[run.order.chain_of(event)] == process);
        for (field, value) in &filters[1..] {
            events.retain(|&event| self.column(field).and_then(|it| it.get(event)) == Some(value));
        }
        events
    }
}

/// The sum over chains of a value that starts at zero, and that `next` carries past each event.
pub fn fold(run: &Run, events: &[EventId], mut next: impl FnMut(Number, EventId) -> Number) -> Sum {
    let mut sum = Sum::default();
    for events in events.chunk_by(|&a, &b| run.order.chain_of(a) == run.order.chain_of(b)) {
        let (chain, mut steps) = (run.order.chain_of(events[0]), Steps::new(0));
        let start = run.order.chain(chain).start;
        events.iter().for_each(|&event| steps.set(event - start + 1, next(steps.last(), event)));
        sum.locals.extend((steps.changes.len() > 1).then_some((chain, steps)));
    }
    sum
}

/// The messages between these events that are sent and not yet received.
pub fn in_transit(run: &Run, senders: &[EventId], receiver: Option<usize>) -> Sum {
    let mut changes = BTreeMap::<_, Number>::new();
    for &(send, receive) in &run.messages {
        if Some(run.owners[run.order.chain_of(receive)]) == receiver
            && senders.binary_search(&send).is_ok()
        {
            *changes.entry(send).or_default() += ONE;
            *changes.entry(receive).or_default() -= ONE;
        }
    }
    fold(run, &changes.keys().copied().collect::<Vec<_>>(), |value, event| value + changes[&event])
}
