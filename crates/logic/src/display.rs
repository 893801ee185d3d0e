//! Formulas as text: in words, fully bracketed, and fit to parse again.

use std::fmt::{self, Display};

use crate::syntax::{UNITS, is_reserved};
use crate::{Binary, Bound, Fixpoint, Formula, Kind, Paths, Quantifier, Unary, Unit};

impl<A: Display> Display for Formula<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Constant(value) => value.fmt(f),
            Kind::Atom(atom) => atom.fmt(f),
            Kind::Variable(name) => name.fmt(f),
            Kind::Unary(operator, only) => write!(f, "{operator} {}", Operand(only)),
            Kind::Binary(operator, left, right) => {
                write!(f, "{} {operator} {}", Operand(left), Operand(right))
            }
            Kind::Paths(Paths::All, only) => write!(f, "A {}", Operand(only)),
            Kind::Paths(Paths::Some, only) => write!(f, "E {}", Operand(only)),
            Kind::Fixpoint(fixpoint, name, body) => {
                let word = if *fixpoint == Fixpoint::Least { "mu" } else { "nu" };
                write!(f, "{word} {name}: {}", Operand(body))
            }
            Kind::Data(quantifier, name, body) => {
                let word = if *quantifier == Quantifier::Forall { "forall" } else { "exists" };
                write!(f, "{word} {name}: {}", Operand(body))
            }
        }
    }
}

/// In brackets, unless it is one word that cannot be taken for an operator.
struct Operand<'a, A>(&'a Formula<A>);

impl<A: Display> Display for Operand<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |text: &str| {
            text.chars().all(|it| it.is_alphanumeric() || it == '_') && !is_reserved(text)
        };
        let is_bare = match &self.0.kind {
            Kind::Constant(_) => true,
            Kind::Atom(atom) => is_plain(&atom.to_string()),
            Kind::Variable(name) => is_plain(name),
            _ => false,
        };
        if is_bare { self.0.fmt(f) } else { write!(f, "({})", self.0) }
    }
}

impl Display for Unary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Not => "not",
            Self::Next => "next",
            Self::WeakNext => "weak_next",
            Self::Previous => "previous",
            Self::Always(_) => "always",
            Self::Eventually(_) => "eventually",
            Self::Historically(_) => "historically",
            Self::Once(_) => "once",
        })?;
        self.bound().map_or(Ok(()), |bound| bound.fmt(f))
    }
}

impl Display for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::And => "and",
            Self::Or => "or",
            Self::Implies => "implies",
            Self::Iff => "iff",
            Self::Until(_) => "until",
            Self::WeakUntil => "weak_until",
            Self::Release => "release",
            Self::Since(_) => "since",
        })?;
        self.bound().map_or(Ok(()), |bound| bound.fmt(f))
    }
}

impl Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let high = self.high.map_or_else(|| "inf".to_owned(), |high| self.unit.spell(high));
        write!(f, "[{},{high}]", self.unit.spell(self.low))
    }
}

impl Unit {
    /// `distance` in the largest unit that divides it.
    pub(crate) fn spell(self, distance: u64) -> String {
        let unit = UNITS.iter().find(|(_, scale)| distance.is_multiple_of(*scale));
        match (self, unit) {
            (Self::Nanoseconds, _) if distance == 0 => "0s".to_owned(),
            (Self::Nanoseconds, Some((names, scale))) => {
                format!("{}{}", distance / scale, names[0])
            }
            _ => distance.to_string(),
        }
    }
}
