//! Comparisons, which can be evaluated in stages as their variables get values.

use std::cmp::Ordering;

use everyrun_core::stream::{Number, Value};

use crate::pattern::{Cell, Slot, Slots};
use crate::{Arithmetic, Event, Relation};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Test {
    pub relation: Relation,
    pub left: Expr,
    pub right: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Expr {
    Value(Value),
    Variable(Slot),
    Field(Value),
    Apply(Arithmetic, Box<[Expr; 2]>),
}

/// What is known of a test.
pub enum Answer {
    Known(bool),
    /// It needs a number, and has this, which [may have meant one](Value::is_unreadable).
    Unreadable(Value),
    /// It has this truth unless the fresh variable has this value.
    Unless(bool, Slot, Value),
    /// It depends on fresh variables, and on nothing else.
    Deferred(Test),
}

impl Expr {
    /// Calls `visit` on its constants, variables and fields.
    pub fn leaves<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        match self {
            Self::Apply(_, sides) => sides.iter().for_each(|side| side.leaves(visit)),
            leaf => visit(leaf),
        }
    }

    pub fn slots(&self) -> Slots {
        let mut slots = 0;
        self.leaves(&mut |leaf| {
            slots |= if let Self::Variable(slot) = leaf { 1 << slot } else { 0 }
        });
        slots
    }

    /// With all that is known put in; or the answer to the whole test, if this part settles it.
    #[inline]
    fn reduce(&self, env: &[Cell], event: Option<&Event>) -> Result<Self, Answer> {
        Ok(match self {
            Self::Value(_) => self.clone(),
            Self::Variable(slot) => env[*slot].clone().map_or(Self::Variable(*slot), Self::Value),
            Self::Field(name) => Self::Value(
                event.and_then(|it| it.field_or_name(name)).ok_or(Answer::Known(false))?.clone(),
            ),
            Self::Apply(operator, sides) => {
                match [sides[0].reduce(env, event)?, sides[1].reduce(env, event)?] {
                    [Self::Value(a), Self::Value(b)] => {
                        Self::Value(operator.apply(&a, &b).ok_or_else(|| Answer::failure([a, b]))?)
                    }
                    sides => Self::Apply(*operator, sides.into()),
                }
            }
        })
    }
}

impl Answer {
    /// For values that cannot be compared or combined.
    fn failure(values: [Value; 2]) -> Self {
        values.into_iter().find(Value::is_unreadable).map_or(Self::Known(false), Self::Unreadable)
    }
}

impl Test {
    pub fn slots(&self) -> Slots {
        self.left.slots() | self.right.slots()
    }

    pub fn fields(&self) -> Vec<Value> {
        let mut fields = Vec::new();
        for side in [&self.left, &self.right] {
            side.leaves(&mut |leaf| {
                fields.extend(if let Expr::Field(it) = leaf { Some(it.clone()) } else { None })
            });
        }
        fields
    }

    /// Evaluates it as far as `env` allows, taking fields from `event`.
    pub fn answer(&self, env: &[Cell], event: Option<&Event>) -> Answer {
        let (left, right) = match (self.left.reduce(env, event), self.right.reduce(env, event)) {
            (Ok(left), Ok(right)) => (left, right),
            (Err(answer), _) | (_, Err(answer)) => return answer,
        };
        let (left, relation, right) = match left {
            Expr::Value(_) => (right, self.relation.converse(), left),
            _ => (left, self.relation, right),
        };
        match (left, relation, right) {
            (Expr::Value(a), _, Expr::Value(b)) => {
                relation.holds(&a, &b).map_or_else(|| Answer::failure([a, b]), Answer::Known)
            }
            (Expr::Variable(slot), Relation::Equal | Relation::Unequal, Expr::Value(value)) => {
                Answer::Unless(relation == Relation::Unequal, slot, value)
            }
            (left, _, right) => Answer::Deferred(Self { relation, left, right }),
        }
    }

    /// Whether it is `other` with a tighter numeric limit, as `x < 3` is to `x < 5`.
    pub fn tightens(&self, other: &Self) -> bool {
        let (Expr::Value(a), Expr::Value(b)) = (&self.right, &other.right) else { return false };
        (self.relation, &self.left) == (other.relation, &other.left)
            && match self.relation {
                Relation::Equal | Relation::Unequal => false,
                Relation::AtMost | Relation::Less => Relation::Less.holds(a, b) == Some(true),
                Relation::AtLeast | Relation::Greater => {
                    Relation::Greater.holds(a, b) == Some(true)
                }
            }
    }
}

impl Relation {
    fn holds(self, a: &Value, b: &Value) -> Option<bool> {
        let is = |test: fn(Ordering) -> bool| a.compare(b).map(test);
        match self {
            Self::Equal => Some(a == b),
            Self::Unequal => Some(a != b),
            Self::AtMost => is(Ordering::is_le),
            Self::AtLeast => is(Ordering::is_ge),
            Self::Less => is(Ordering::is_lt),
            Self::Greater => is(Ordering::is_gt),
        }
    }
}

impl Arithmetic {
    /// Exact on decimals, as far as an `f64` has digits: 0.1 + 0.2 is 0.3.
    fn apply(self, a: &Value, b: &Value) -> Option<Value> {
        let (a, b) = (a.as_number()?, b.as_number()?);
        if let (Number::Int(a), Number::Int(b)) = (a, b)
            && let Some(exact) = match self {
                Self::Add => a.checked_add(b),
                Self::Subtract => a.checked_sub(b),
                Self::Multiply => a.checked_mul(b),
                Self::Divide => a.checked_div(b).filter(|it| it * b == a),
                Self::Remainder => a.checked_rem(b),
            }
        {
            return Some(exact.into());
        }
        let (a, b) = (a.rounded(), b.rounded());
        let rounded = match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => a % b,
        };
        let decimals = |number: f64| number.to_string().split_once('.').map_or(0, |it| it.1.len());
        let places = match self {
            Self::Divide => return rounded.is_finite().then(|| rounded.into()),
            Self::Multiply => decimals(a) + decimals(b),
            _ => decimals(a).max(decimals(b)),
        };
        format!("{rounded:.places$}")
            .parse()
            .ok()
            .filter(|it: &f64| it.is_finite())
            .map(Value::from)
    }
}
