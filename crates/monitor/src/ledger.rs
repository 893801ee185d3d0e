//! What is remembered of formulas that are no longer judged, in bounded space.

use crate::{Cause, Property, Verdict};

/// How many formulas had each verdict, and the first few that did not hold.
#[derive(Clone)]
pub struct Ledger {
    /// Of each verdict, and at least one.
    most_kept: u64,
    held: u64,
    violated: u64,
    unknown: u64,
    pub kept: Vec<Property>,
}

impl Ledger {
    pub fn new(most_kept: usize) -> Self {
        Self { most_kept: most_kept as u64, held: 0, violated: 0, unknown: 0, kept: Vec::new() }
    }

    pub fn enter(&mut self, property: Property) {
        let count = match property.verdict {
            Verdict::Holds => &mut self.held,
            Verdict::Violated => &mut self.violated,
            Verdict::Unknown(_) => &mut self.unknown,
        };
        *count += 1;
        if property.verdict != Verdict::Holds && *count <= self.most_kept {
            self.kept.push(property);
        }
    }

    /// One property that is as bad as the worst of these.
    pub fn summary(&self, name: &str) -> Property {
        let Self { held, violated, unknown, .. } = self;
        let verdict = match self.kept.first() {
            _ if *violated > 0 => Verdict::Violated,
            Some(first) => first.verdict,
            None => Verdict::Holds,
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
