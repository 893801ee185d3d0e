//! Patterns that events match, binding variables.

use everyrun_core::stream::Value;
use smallvec::SmallVec;

use crate::Event;

/// The number of a variable. One that is bound further out has a lower number.
pub type Slot = usize;
/// A bit for each of some slots.
pub type Slots = u64;

/// The value of a variable. `None` is *fresh*: it stands for every value that has not been singled
/// out, and so equals nothing.
pub type Cell = Option<Value>;
/// The values of some variables, in the order of their slots.
pub type Tuple = SmallVec<[Cell; 3]>;

/// The members of a set, in order.
#[inline]
pub fn members(set: Slots) -> impl Iterator<Item = Slot> + Clone {
    let mut rest = set;
    std::iter::from_fn(move || {
        let slot = (rest != 0).then(|| rest.trailing_zeros() as Slot);
        rest &= rest.wrapping_sub(1);
        slot
    })
}

/// Where `slot` is in a tuple over `set`, if it is there.
#[inline]
pub fn column(set: Slots, slot: Slot) -> Option<usize> {
    (set >> slot & 1 == 1).then(|| (set & ((1 << slot) - 1)).count_ones() as usize)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// If there is none, any event will do.
    pub name: Option<Value>,
    /// How many arguments the event has, if that matters.
    pub arity: Option<usize>,
    pub parts: Vec<(Source, Expected)>,
}

/// Where in an event a value is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Argument(usize),
    Field(Value),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expected {
    Any,
    Value(Value),
    Variable(Slot),
}

impl Source {
    #[inline]
    pub fn of<'a>(&self, event: &'a Event) -> Option<&'a Value> {
        match self {
            Self::Argument(index) => event.args.get(*index),
            Self::Field(name) => event.field_or_name(name),
        }
    }
}

impl Pattern {
    pub fn slots(&self) -> Slots {
        let bit = |part: &(_, _)| if let Expected::Variable(slot) = part.1 { 1 << slot } else { 0 };
        self.parts.iter().fold(0, |all, part| all | bit(part))
    }

    /// With `_` in place of a variable, if that occurs only once.
    pub fn without(mut self, slot: Slot) -> Option<Self> {
        let mut uses = self.parts.iter_mut().filter(|it| it.1 == Expected::Variable(slot));
        uses.next().filter(|_| uses.next().is_none())?.1 = Expected::Any;
        Some(self)
    }

    /// Whether `event` has the right name and number of arguments.
    #[inline]
    pub fn is_about(&self, event: &Event) -> bool {
        (self.name.is_none() || self.name == event.name)
            && self.arity.is_none_or(|it| it == event.args.len())
    }

    /// Whether `event` matches, given that `accept` says which values a variable may have.
    #[inline]
    pub fn matches<'a>(
        &self,
        event: &'a Event,
        mut accept: impl FnMut(Slot, &'a Value) -> bool,
    ) -> bool {
        self.is_about(event)
            && self.parts.iter().all(|(source, expected)| {
                source.of(event).is_some_and(|found| match expected {
                    Expected::Any => true,
                    Expected::Value(value) => value == found,
                    Expected::Variable(slot) => accept(*slot, found),
                })
            })
    }

    /// Whether `event` can match. If so, `cells` gets the values that it gives the variables in `set`.
    #[inline]
    pub fn bind(&self, event: &Event, set: Slots, cells: &mut [Cell]) -> bool {
        self.matches(event, |slot, found| {
            column(set, slot).is_none_or(|at| match &cells[at] {
                Some(value) => value == found,
                None => cells[at].replace(found.clone()).is_none(),
            })
        })
    }
}
