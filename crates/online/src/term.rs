//! Truth values that may still depend on the future: the residual formulas of progression (Bacchus
//! and Kabanza, 1998).
//!
//! A term names variables and holds no values for them, so the same term serves any binding.

use std::sync::Arc;

use everyrun_core::stream::Value;

use crate::Time;
use crate::graph::NodeId;
use crate::pattern::Slot;
use crate::test::Test;

/// The origin of a wait whose bounds no longer matter. Such waits are all equal.
pub const TIMELESS: Time = Time::MIN / 2;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    #[default]
    False,
    True,
    Open(Arc<Open>),
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Open {
    pub form: Form,
    pub has_waits: bool,
    pub has_tests: bool,
    pub depth: u16,
    pub size: u32,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Wait(Wait),
    /// A comparison that needs the value of a fresh variable.
    Test {
        negated: bool,
        test: Test,
    },
    /// All of the parts, or else any. They are sorted, and none is of the same kind.
    Junction {
        all: bool,
        parts: Vec<Term>,
    },
    /// A quantifier: `other` is for the values that have no case.
    Each {
        all: bool,
        slot: Slot,
        cases: Vec<(Value, Term)>,
        other: Term,
    },
}

/// A `next` or an `until`, to be taken up at the next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wait {
    pub node: NodeId,
    pub negated: bool,
    /// Whether its interval starts at 0, so that a later origin asks for less.
    pub is_deadline: bool,
    /// The time from which its interval counts.
    pub origin: Time,
}

impl From<bool> for Term {
    #[inline]
    fn from(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

impl From<Form> for Term {
    fn from(form: Form) -> Self {
        let (mut has_waits, mut has_tests) =
            (matches!(form, Form::Wait(_)), matches!(form, Form::Test { .. }));
        let (mut depth, mut size) = (0, 1u32);
        for part in form.parts().filter_map(Term::open) {
            (has_waits, has_tests) = (has_waits || part.has_waits, has_tests || part.has_tests);
            (depth, size) =
                (depth.max(part.depth.saturating_add(1)), size.saturating_add(part.size));
        }
        Self::Open(Arc::new(Open { form, has_waits, has_tests, depth, size }))
    }
}

impl Form {
    pub fn parts(&self) -> impl Iterator<Item = &Term> {
        let (parts, cases): (&[_], &[_]) = match self {
            Self::Wait(_) | Self::Test { .. } => (&[], &[]),
            Self::Junction { parts, .. } => (parts, &[]),
            Self::Each { cases, other, .. } => (std::slice::from_ref(other), cases),
        };
        parts.iter().chain(cases.iter().map(|it| &it.1))
    }
}

impl Term {
    #[inline]
    pub fn open(&self) -> Option<&Open> {
        if let Self::Open(open) = self { Some(open) } else { None }
    }

    #[inline]
    pub fn is(&self, value: bool) -> bool {
        matches!((self, value), (Self::True, true) | (Self::False, false))
    }

    #[inline]
    pub fn has_waits(&self) -> bool {
        self.open().is_some_and(|it| it.has_waits)
    }

    fn form(&self) -> Option<&Form> {
        self.open().map(|it| &it.form)
    }

    #[inline]
    pub fn negated_if(self, negate: bool) -> Self {
        match self {
            Self::Open(open) if negate => open.form.negation(),
            Self::Open(_) => self,
            _ => Self::from(self.is(true) != negate),
        }
    }

    /// Both terms if `all`, or else either.
    #[inline]
    pub fn join(self, all: bool, other: Self) -> Self {
        if self.is(all) || other.is(!all) {
            other
        } else if other.is(all) || self.is(!all) {
            self
        } else {
            Self::junction(all, vec![self, other])
        }
    }

    /// All of the terms, or else any. It is kept simple, or rewriting would grow it for ever.
    pub fn junction(all: bool, given: Vec<Self>) -> Self {
        let mut parts = Vec::with_capacity(given.len());
        for term in given {
            match term.form() {
                Some(Form::Junction { all: same, parts: inner }) if *same == all => {
                    parts.extend_from_slice(inner)
                }
                Some(_) => parts.push(term),
                None if term.is(all) => {}
                None => return term,
            }
        }
        parts.sort_unstable();
        parts.dedup_by(|later, kept| {
            let is_needless = |a: &Self, b: &Self| if all { b.implies(a) } else { a.implies(b) };
            if is_needless(kept, later) {
                std::mem::swap(kept, later);
            }
            is_needless(later, kept)
        });
        if parts.len() < 2 {
            return parts.pop().unwrap_or(all.into());
        }
        // Inside one part, each other part can be taken to be true, or for `any`, false.
        match rewritten(&parts, |part| part.assuming(&parts, all)) {
            Some(simpler) => Self::junction(all, simpler),
            None => Form::Junction { all, parts }.into(),
        }
    }

    /// With `value` in place of the `known` terms inside it, if there are any.
    fn assuming(&self, known: &[Self], value: bool) -> Option<Self> {
        let Some(Form::Junction { all, parts }) = self.form() else { return None };
        let simplify = |part: &Self| match known.binary_search(part) {
            Ok(at) if known[at] == *part => Some(value.into()),
            _ => part.assuming(known, value),
        };
        rewritten(parts, simplify).map(|parts| Self::junction(*all, parts))
    }

    /// A cheap test, which may miss.
    fn implies(&self, other: &Self) -> bool {
        match (self.form(), other.form()) {
            (Some(Form::Wait(a)), Some(Form::Wait(b)))
                if a.is_deadline && (a.node, a.negated) == (b.node, b.negated) =>
            {
                if a.negated {
                    a.origin >= b.origin
                } else {
                    a.origin <= b.origin
                }
            }
            (
                Some(Form::Test { negated, test: a }),
                Some(Form::Test { negated: same, test: b }),
            ) if negated == same => a == b || if *negated { b.tightens(a) } else { a.tightens(b) },
            _ => self == other,
        }
    }

    /// For all values of a variable, or else for some. No case may decide that alone.
    pub fn each(all: bool, slot: Slot, mut cases: Vec<(Value, Self)>, other: Self) -> Self {
        cases.retain(|it| it.1 != other);
        // A case with no wait no longer depends on the variable. Nor has it to be kept apart from
        // `other`, if that is settled.
        let is_free = |it: &mut (Value, Self)| other.is(all) && !it.1.has_waits();
        let mut parts: Vec<_> = cases.extract_if(.., is_free).map(|it| it.1).collect();
        if !cases.is_empty() || other.open().is_some() {
            cases.sort_unstable();
            parts.push(Form::Each { all, slot, cases, other }.into());
        }
        Self::junction(all, parts)
    }
}

impl Form {
    fn negation(&self) -> Term {
        let not = |term: &Term| term.clone().negated_if(true);
        match self {
            Self::Wait(wait) => Self::Wait(Wait { negated: !wait.negated, ..*wait }).into(),
            Self::Test { negated, test } => {
                Self::Test { negated: !negated, test: test.clone() }.into()
            }
            Self::Junction { all, parts } => Term::junction(!all, parts.iter().map(not).collect()),
            Self::Each { all, slot, cases, other } => {
                let cases = cases.iter().map(|(value, term)| (value.clone(), not(term))).collect();
                Self::Each { all: !all, slot: *slot, cases, other: not(other) }.into()
            }
        }
    }
}

/// `parts` with what `change` gives for some of them, unless it gives nothing at all.
pub fn rewritten(
    parts: &[Term],
    mut change: impl FnMut(&Term) -> Option<Term>,
) -> Option<Vec<Term>> {
    let (at, first) = parts.iter().enumerate().find_map(|(at, part)| Some((at, change(part)?)))?;
    let rest = parts[at + 1..].iter().map(|part| change(part).unwrap_or_else(|| part.clone()));
    Some(parts[..at].iter().cloned().chain([first]).chain(rest).collect())
}
