//! What is remembered of formulas that are no longer judged, in bounded space.

use crate::{Cause, Property, Verdict};

/// How many formulas had each verdict, and the first few that did not hold.
///
/// A template's formula is about a few steps, which often lack something that it names. So that is
/// taken for a typo only if it is true of them all.
#[derive(Clone, Default)]
pub struct Ledger {
    /// Of each verdict, and at least one.
    most_kept: u64,
    held: u64,
    absent: u64,
    violated: u64,
    unknown: u64,
    first_absence: Option<String>,
    pub kept: Vec<Property>,
}

impl Ledger {
    pub fn new(most_kept: usize) -> Self {
        Self { most_kept: most_kept as u64, ..Self::default() }
    }

    pub fn enter(&mut self, property: Property) {
        let count = match property.verdict {
            Verdict::Holds => return self.held += 1,
            Verdict::Unknown(Cause::Absent) => {
                self.first_absence.get_or_insert(property.reason);
                return self.absent += 1;
            }
            Verdict::Violated => &mut self.violated,
            Verdict::Unknown(_) => &mut self.unknown,
        };
        *count += 1;
        if *count <= self.most_kept {
            self.kept.push(property);
        }
    }

    /// One property that is as bad as the worst of these.
    pub fn summary(&self, name: &str) -> Property {
        let (Self { violated, unknown, .. }, held) = (self, self.held + self.absent);
        let verdict = match (self.kept.first(), &self.first_absence) {
            _ if *violated > 0 => Verdict::Violated,
            (Some(first), _) => first.verdict,
            (None, Some(reason)) if self.held == 0 => {
                return Doubt::new(Cause::Absent, reason).about(name);
            }
            (None, _) => Verdict::Holds,
        };
        let reason =
            format!("of its formulas, {violated} violated, {unknown} unknown, {held} held");
        Property { verdict, ..Property::holds(name.to_owned(), reason) }
    }
}

/// Why a verdict cannot be trusted.
#[derive(Clone)]
pub struct Doubt {
    pub cause: Cause,
    pub reason: String,
}

impl Doubt {
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause, reason: reason.into() }
    }

    /// Makes the property unknown, unless it is violated.
    pub fn cast_on(&self, property: &mut Property) {
        if property.verdict != Verdict::Violated {
            (property.verdict, property.reason) =
                (Verdict::Unknown(self.cause), self.reason.clone());
        }
    }

    pub fn about(&self, name: &str) -> Property {
        Property { reason: self.reason.clone(), ..Property::unknown(name.to_owned(), self.cause) }
    }
}
