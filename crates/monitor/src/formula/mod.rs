//! Formulas built in code, whose constants may be any [`Value`](crate::Value).
//!
//! Each function means what the word of the same name means in text. An operand may be a
//! [`Formula`], a [`Pattern`], or an [`Event`](crate::Event), which is a pattern of constants.
//!
//! ```
//! use std::time::Duration;
//! use everyrun_monitor::formula::{always, event, forall, implies, var, within};
//! use everyrun_monitor::{Event, Monitor, Value};
//!
//! #[derive(Debug, PartialEq, Eq, Hash)]
//! enum Priority { High }
//!
//! let request = event("request").arg(var("id")).arg(Value::of(Priority::High));
//! let answered = within(Duration::from_secs(60)).eventually(event("reply").arg(var("id")));
//!
//! let monitor = Monitor::new();
//! monitor.install("urgent", forall("id", always(implies(request, answered))))?;
//! monitor.emit(Event::new("request").arg(7).arg(Value::of(Priority::High)));
//! monitor.emit(Event::new("reply").arg(7));
//! monitor.finish();
//! # Ok::<(), everyrun_monitor::Diagnostic>(())
//! ```

mod atom;
mod source;
mod window;

use std::fmt::{self, Display};

use everyrun_logic::{Binary, Kind, Quantifier, Unary};
use everyrun_online::Atom;

pub use self::atom::{Pattern, Term, event, field, flag, var, wildcard};
pub use self::source::Source;
pub use self::window::{Distance, Window, after, between, within};

pub(crate) type Tree = everyrun_logic::Formula<Atom>;

/// A formula that was built in code.
#[derive(Clone, Debug)]
pub struct Formula {
    /// `And` or `Or`. The parts stay a list for as long as they can, since nesting is limited.
    junction: Binary,
    parts: Vec<Tree>,
}

impl Formula {
    fn of(kind: Kind<Atom>) -> Self {
        Self { junction: Binary::And, parts: vec![Tree { kind, span: 0..0 }] }
    }

    /// With the list as a balanced tree.
    fn into_tree(self) -> Tree {
        let Self { junction, mut parts } = self;
        if parts.len() > 1 {
            let right = Self { junction, parts: parts.split_off(parts.len() / 2) };
            return Self { junction, parts }.into_tree().binary(junction, right.into_tree());
        }
        parts.pop().unwrap_or(Tree { kind: Kind::Constant(junction == Binary::And), span: 0..0 })
    }

    fn join(junction: Binary, operands: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        for mut operand in operands {
            match operand.junction == junction {
                true if parts.is_empty() => parts = operand.parts,
                true => parts.append(&mut operand.parts),
                false => parts.push(operand.into_tree()),
            }
        }
        Self { junction, parts }
    }
}

impl From<bool> for Formula {
    fn from(value: bool) -> Self {
        Self::of(Kind::Constant(value))
    }
}

impl Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.clone().into_tree().fmt(f)
    }
}

fn boxed(operand: impl Into<Formula>) -> Box<Tree> {
    operand.into().into_tree().into()
}

fn unary(operator: Unary, only: impl Into<Formula>) -> Formula {
    Formula::of(Kind::Unary(operator, boxed(only)))
}

fn binary(operator: Binary, left: impl Into<Formula>, right: impl Into<Formula>) -> Formula {
    Formula::of(Kind::Binary(operator, boxed(left), boxed(right)))
}

macro_rules! operators {
    ($($name:ident$operands:tt = $build:ident($operator:expr), $doc:literal;)*) => {
        $(operators!($name$operands, $build, $operator, $doc);)*
    };
    ($name:ident($($operand:ident),*), $build:ident, $operator:expr, $doc:literal) => {
        #[doc = $doc]
        pub fn $name($($operand: impl Into<Formula>),*) -> Formula {
            $build($operator, $($operand),*)
        }
    };
}

operators! {
    not(p) = unary(Unary::Not), "`p` is false.";
    next(p) = unary(Unary::Next), "There is a next step, and `p` holds there.";
    weak_next(p) = unary(Unary::WeakNext), "If there is a next step, `p` holds there.";
    previous(p) = unary(Unary::Previous), "There was a step before, and `p` held there.";
    always(p) = unary(Unary::Always(None)), "`p` holds now and at every later step.";
    eventually(p) = unary(Unary::Eventually(None)), "`p` holds now or at some later step.";
    historically(p) = unary(Unary::Historically(None)), "`p` holds now and always has.";
    once(p) = unary(Unary::Once(None)), "`p` holds now or held at some earlier step.";
    implies(p, q) = binary(Binary::Implies), "If `p` holds, so does `q`.";
    iff(p, q) = binary(Binary::Iff), "Both hold, or neither.";
    until(p, q) = binary(Binary::Until(None)), "`q` comes, and `p` holds at each step before that.";
    weak_until(p, q) = binary(Binary::WeakUntil), "`p` holds until `q` does, or for ever.";
    release(p, q) = binary(Binary::Release), "`q` holds up to and at the first `p`, or for ever.";
    since(p, q) = binary(Binary::Since(None)), "`q` has held, and `p` at each step after that.";
}

/// Both hold. A chain of these may be of any length.
pub fn and(p: impl Into<Formula>, q: impl Into<Formula>) -> Formula {
    all([p.into(), q.into()])
}

/// At least one holds. A chain of these may be of any length.
pub fn or(p: impl Into<Formula>, q: impl Into<Formula>) -> Formula {
    any([p.into(), q.into()])
}

/// Each of them holds, as is so if there are none.
pub fn all(operands: impl IntoIterator<Item: Into<Formula>>) -> Formula {
    Formula::join(Binary::And, operands.into_iter().map(Into::into))
}

/// At least one of them holds.
pub fn any(operands: impl IntoIterator<Item: Into<Formula>>) -> Formula {
    Formula::join(Binary::Or, operands.into_iter().map(Into::into))
}

/// `body` holds for every value of the [variable](var), seen or not.
pub fn forall(variable: &str, body: impl Into<Formula>) -> Formula {
    Formula::of(Kind::Data(Quantifier::Forall, variable.to_owned(), boxed(body)))
}

/// `body` holds for some value of the [variable](var).
pub fn exists(variable: &str, body: impl Into<Formula>) -> Formula {
    Formula::of(Kind::Data(Quantifier::Exists, variable.to_owned(), boxed(body)))
}
