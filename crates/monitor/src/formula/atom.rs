//! What a formula says of one step.

use std::ops;

use everyrun_logic::Kind;
use everyrun_online::{Arithmetic, Atom, Operand, Relation};

use super::{Formula, all};
use crate::{Event, Value};

/// The step has an event with this name, or a true field.
pub fn flag(name: impl Into<Value>) -> Formula {
    Formula::of(Kind::Atom(Atom::Flag(name.into())))
}

/// The step has an event with this name, and with the data that are then added.
pub fn event(name: impl Into<Value>) -> Pattern {
    Pattern { name: name.into(), args: Vec::new(), fields: Vec::new() }
}

/// The variable of the nearest [`forall`](super::forall) or [`exists`](super::exists) with this
/// name.
pub fn var(name: &str) -> Term {
    Term(Operand::Name(name.to_owned()))
}

/// In a comparison, a field of some event of the step. As in text, a variable of this name hides
/// it.
pub fn field(name: &str) -> Term {
    var(name)
}

/// In a [`Pattern`], any value: the `_` of text.
pub fn wildcard() -> Term {
    Term(Operand::Any)
}

/// Matches events that have at least its fields and, if it has any arguments, just those.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pattern {
    name: Value,
    args: Vec<Operand>,
    fields: Vec<(Value, Operand)>,
}

impl Pattern {
    /// Adds a positional argument.
    pub fn arg(mut self, term: impl Into<Term>) -> Self {
        self.args.push(term.into().0);
        self
    }

    /// Adds a field.
    pub fn field(mut self, name: impl Into<Value>, term: impl Into<Term>) -> Self {
        self.fields.push((name.into(), term.into().0));
        self
    }
}

impl From<Pattern> for Formula {
    fn from(Pattern { name, args, fields }: Pattern) -> Self {
        Self::of(Kind::Atom(Atom::Event { name, args, fields }))
    }
}

/// The pattern with the event's data as constants. If the event has no name, its fields are
/// compared.
impl From<&Event> for Formula {
    fn from(Event { name, args, fields }: &Event) -> Self {
        let Some(name) = name else {
            return all(fields.iter().map(|(name, value)| field(&name.to_string()).equals(value)));
        };
        let pattern = args.iter().fold(event(name), Pattern::arg);
        fields.iter().fold(pattern, |pattern, (name, value)| pattern.field(name, value)).into()
    }
}

impl From<Event> for Formula {
    fn from(event: Event) -> Self {
        Self::from(&event)
    }
}

/// A constant, a variable or a field; or in a comparison, `+ - * / %` of those.
#[derive(Clone, Debug)]
pub struct Term(Operand);

impl<T: Into<Value>> From<T> for Term {
    fn from(constant: T) -> Self {
        Self(Operand::Value(constant.into()))
    }
}

macro_rules! comparisons {
    ($($name:ident: $relation:ident $symbol:literal),*) => {
        impl Term {$(
            #[doc = concat!("`self ", $symbol, " other`.")]
            pub fn $name(self, other: impl Into<Self>) -> Formula {
                Formula::of(Kind::Atom(Atom::Compare(self.0, Relation::$relation, other.into().0)))
            }
        )*}
    };
}
comparisons!(
    equals: Equal "==", differs_from: Unequal "!=", at_most: AtMost "<=", at_least: AtLeast ">=",
    less_than: Less "<", greater_than: Greater ">"
);

macro_rules! arithmetic {
    ($($kind:ident $name:ident: $operator:ident),*) => {$(
        impl<T: Into<Self>> ops::$kind<T> for Term {
            type Output = Self;

            fn $name(self, other: T) -> Self {
                Self(Operand::Apply(self.0.into(), Arithmetic::$operator, other.into().0.into()))
            }
        }
    )*};
}
arithmetic!(
    Add add: Add, Sub sub: Subtract, Mul mul: Multiply, Div div: Divide, Rem rem: Remainder
);
