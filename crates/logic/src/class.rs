//! The smallest logic that a formula is written in.

use std::fmt;

use crate::{Binary, Fixpoint, Formula, Kind, Unary};

/// A fragment of the property language, by syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    /// No temporal operator.
    Propositional,
    /// Future operators only.
    Ltl,
    /// Past operators, and perhaps future ones.
    PastLtl,
    /// Each temporal operator is a future one, with its own quantifier over runs.
    Ctl,
    /// Any other use of quantifiers over runs.
    CtlStar,
    /// Fixpoints, whose variables never occur within a fixpoint of the other kind.
    AlternationFreeMu,
    /// Any other use of fixpoints.
    Mu,
    /// Quantifiers over values, whatever else it has.
    FirstOrder,
}

impl fmt::Display for Logic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Propositional => "propositional",
            Self::Ltl => "LTL",
            Self::PastLtl => "LTL with past",
            Self::Ctl => "CTL",
            Self::CtlStar => "CTL*",
            Self::AlternationFreeMu => "alternation-free μ-calculus",
            Self::Mu => "μ-calculus",
            Self::FirstOrder => "first-order",
        })
    }
}

impl<A> Formula<A> {
    /// The smallest logic that has it, given that a formula is about every run unless it says not.
    pub fn logic(&self) -> Logic {
        let has = |test: fn(&Self) -> bool| self.find(&test).is_some();
        if has(|it| matches!(it.kind, Kind::Data(..))) {
            Logic::FirstOrder
        } else if has(|it| matches!(it.kind, Kind::Fixpoint(..))) {
            if self.alternates(true, &mut Vec::new()) {
                Logic::Mu
            } else {
                Logic::AlternationFreeMu
            }
        } else if has(|it| matches!(it.kind, Kind::Paths(..))) {
            if self.is_ctl(true) { Logic::Ctl } else { Logic::CtlStar }
        } else if has(Self::is_past) {
            Logic::PastLtl
        } else if has(Self::is_temporal) {
            Logic::Ltl
        } else {
            Logic::Propositional
        }
    }

    /// Whether its outermost operator looks at other positions.
    pub fn is_temporal(&self) -> bool {
        match self.kind {
            Kind::Unary(operator, _) => operator != Unary::Not,
            Kind::Binary(operator, ..) => operator.is_temporal(),
            _ => false,
        }
    }

    /// Whether its outermost operator looks back.
    pub fn is_past(&self) -> bool {
        matches!(
            self.kind,
            Kind::Unary(Unary::Previous | Unary::Historically(_) | Unary::Once(_), _)
                | Kind::Binary(Binary::Since(_), ..)
        )
    }

    fn is_ctl(&self, is_quantified: bool) -> bool {
        (!self.is_temporal() || is_quantified && !self.is_past())
            && self.operands().all(|it| it.is_ctl(matches!(self.kind, Kind::Paths(..))))
    }

    /// `enclosing` has the name of each fixpoint around it, and whether that is a least one once
    /// negations are pushed in. An operator such as `until` is a fixpoint with no name.
    fn alternates<'a>(&'a self, sign: bool, enclosing: &mut Vec<(&'a str, bool)>) -> bool {
        let is_endless = self.bound().is_none_or(|bound| bound.high.is_none());
        let fixpoint = match &self.kind {
            Kind::Variable(name) => {
                let own = enclosing.iter().rposition(|(it, _)| it == name).unwrap_or(0);
                return enclosing[own..].windows(2).any(|pair| pair[0].1 != pair[1].1);
            }
            Kind::Fixpoint(fixpoint, name, _) => Some((&name[..], *fixpoint == Fixpoint::Least)),
            Kind::Unary(Unary::Eventually(_), _) | Kind::Binary(Binary::Until(_), ..) => {
                is_endless.then_some(("", true))
            }
            Kind::Unary(Unary::Always(_), _)
            | Kind::Binary(Binary::WeakUntil | Binary::Release, ..) => {
                is_endless.then_some(("", false))
            }
            _ => None,
        };
        let outer = enclosing.len();
        enclosing.extend(fixpoint.map(|(name, is_least)| (name, is_least == sign)));
        let negates_first =
            matches!(self.kind, Kind::Unary(Unary::Not, _) | Kind::Binary(Binary::Implies, ..));
        let mut operands = self.operands().zip([sign != negates_first, sign]);
        let alternates = operands.any(|(it, sign)| it.alternates(sign, enclosing));
        enclosing.truncate(outer);
        alternates
    }
}
