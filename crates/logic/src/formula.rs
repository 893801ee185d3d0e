//! The syntax tree of a property.

use serde::{Deserialize, Serialize};

/// Bytes of the text that was parsed.
pub type Span = std::ops::Range<usize>;

/// A formula over atoms of type `A`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Formula<A> {
    /// What it is.
    pub kind: Kind<A>,
    /// Where it was written.
    pub span: Span,
}

/// The forms of a [`Formula`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Kind<A> {
    /// `true` or `false`.
    Constant(bool),
    /// What the subject gives a meaning to.
    Atom(A),
    /// An operator before its operand.
    Unary(Unary, Box<Formula<A>>),
    /// An operator between its operands.
    Binary(Binary, Box<Formula<A>>, Box<Formula<A>>),
    /// `A` or `E`.
    Paths(Paths, Box<Formula<A>>),
    /// `mu Z: …` or `nu Z: …`.
    Fixpoint(Fixpoint, String, Box<Formula<A>>),
    /// The variable of the nearest enclosing fixpoint with this name.
    Variable(String),
    /// `forall x: …` or `exists x: …`.
    Data(Quantifier, String, Box<Formula<A>>),
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the manual describes each")]
pub enum Unary {
    Not,
    Next,
    WeakNext,
    Previous,
    Always(Option<Bound>),
    Eventually(Option<Bound>),
    Historically(Option<Bound>),
    Once(Option<Bound>),
}

/// An operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the manual describes each")]
pub enum Binary {
    And,
    Or,
    Implies,
    Iff,
    Until(Option<Bound>),
    WeakUntil,
    Release,
    Since(Option<Bound>),
}

/// A closed range of distances from the current position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bound {
    /// The least.
    pub low: u64,
    /// The greatest, if there is one.
    pub high: Option<u64>,
    /// What they count.
    pub unit: Unit,
}

/// What a [`Bound`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unit {
    /// The input's own clock, or steps if it has none.
    Ticks,
    /// Real time.
    Nanoseconds,
}

/// A quantifier over runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Paths {
    /// `A`.
    All,
    /// `E`.
    Some,
}

/// Which solution of its equation a fixpoint is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fixpoint {
    /// `mu`.
    Least,
    /// `nu`.
    Greatest,
}

/// A quantifier over values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Quantifier {
    /// `forall`.
    Forall,
    /// `exists`.
    Exists,
}

impl Unary {
    /// Its bound, if it has one.
    pub fn bound(self) -> Option<Bound> {
        match self {
            Self::Always(it) | Self::Eventually(it) | Self::Historically(it) | Self::Once(it) => it,
            Self::Not | Self::Next | Self::WeakNext | Self::Previous => None,
        }
    }
}

impl Binary {
    /// Whether it looks at other positions.
    pub fn is_temporal(self) -> bool {
        !matches!(self, Self::And | Self::Or | Self::Implies | Self::Iff)
    }

    /// Its bound, if it has one.
    pub fn bound(self) -> Option<Bound> {
        if let Self::Until(it) | Self::Since(it) = self { it } else { None }
    }
}

impl<A> Formula<A> {
    /// The bound of its outermost operator, if that has one.
    pub fn bound(&self) -> Option<Bound> {
        match self.kind {
            Kind::Unary(operator, _) => operator.bound(),
            Kind::Binary(operator, ..) => operator.bound(),
            _ => None,
        }
    }

    /// `operator` applied to this.
    pub fn unary(self, operator: Unary) -> Self {
        Self { span: self.span.clone(), kind: Kind::Unary(operator, Box::new(self)) }
    }

    /// `operator` applied to this and `right`.
    pub fn binary(self, operator: Binary, right: Self) -> Self {
        let span = self.span.start.min(right.span.start)..self.span.end.max(right.span.end);
        Self { span, kind: Kind::Binary(operator, Box::new(self), Box::new(right)) }
    }

    /// Its direct operands, from left to right.
    pub fn operands(&self) -> impl Iterator<Item = &Self> {
        let (first, second) = match &self.kind {
            Kind::Constant(_) | Kind::Atom(_) | Kind::Variable(_) => (None, None),
            Kind::Unary(_, only)
            | Kind::Paths(_, only)
            | Kind::Fixpoint(_, _, only)
            | Kind::Data(_, _, only) => (Some(&**only), None),
            Kind::Binary(_, left, right) => (Some(&**left), Some(&**right)),
        };
        first.into_iter().chain(second)
    }

    /// Its atoms, from left to right.
    pub fn atoms(&self) -> Vec<&A> {
        match &self.kind {
            Kind::Atom(atom) => vec![atom],
            _ => self.operands().flat_map(Self::atoms).collect(),
        }
    }

    /// Whether it might tell a run from one that repeats some states.
    pub fn counts_steps(&self) -> bool {
        let counts = |part: &Self| {
            matches!(
                part.kind,
                Kind::Unary(Unary::Next | Unary::WeakNext | Unary::Previous, _)
                    | Kind::Fixpoint(..)
            ) || part.bound().is_some()
        };
        self.find(&counts).is_some()
    }

    /// The first subformula, itself included, that satisfies `test`.
    pub fn find(&self, test: &impl Fn(&Self) -> bool) -> Option<&Self> {
        if test(self) { Some(self) } else { self.operands().find_map(|it| it.find(test)) }
    }

    /// Rebuilds it from the top down. Where `replace` gives a form, that stands for the whole
    /// subformula. It must give one for each atom that it is asked about.
    pub fn rewrite<B, E>(
        &self,
        replace: &mut impl FnMut(&Self) -> Result<Option<Kind<B>>, E>,
    ) -> Result<Formula<B>, E> {
        let span = self.span.clone();
        if let Some(kind) = replace(self)? {
            return Ok(Formula { kind, span });
        }
        let mut go = |operand: &Self| operand.rewrite(replace).map(Box::new);
        let kind = match &self.kind {
            Kind::Atom(_) => unreachable!("every atom is replaced"),
            Kind::Constant(value) => Kind::Constant(*value),
            Kind::Variable(name) => Kind::Variable(name.clone()),
            Kind::Unary(operator, only) => Kind::Unary(*operator, go(only)?),
            Kind::Binary(operator, left, right) => Kind::Binary(*operator, go(left)?, go(right)?),
            Kind::Paths(paths, only) => Kind::Paths(*paths, go(only)?),
            Kind::Fixpoint(fixpoint, name, body) => {
                Kind::Fixpoint(*fixpoint, name.clone(), go(body)?)
            }
            Kind::Data(quantifier, name, body) => Kind::Data(*quantifier, name.clone(), go(body)?),
        };
        Ok(Formula { kind, span })
    }
}
