//! A run that did not hold, in words.

use std::fmt::{self, Debug, Display};

use crate::{Outcome, Property, Verdict, Violation};

/// Of the warnings, and of each property's violations.
const MOST_SHOWN: usize = 5;

/// A finished run on which some property is violated or unknown.
#[derive(Clone)]
pub struct Failure(Box<Outcome>);

impl Failure {
    pub(crate) fn unless_holds(outcome: Outcome) -> Result<Outcome, Self> {
        if outcome.verdict() == Verdict::Holds { Ok(outcome) } else { Err(Self(outcome.into())) }
    }

    /// The verdicts, with their violations.
    pub fn outcome(&self) -> &Outcome {
        &self.0
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("not every property holds")?;
        for property in self.0.properties.iter().filter(|it| it.verdict != Verdict::Holds) {
            describe(property, f)?;
        }
        self.0.warnings.iter().take(MOST_SHOWN).try_for_each(|warning| {
            write!(f, "\nwarning: {warning}")?;
            warning.help.iter().try_for_each(|help| write!(f, "; {help}"))
        })
    }
}

/// The same as `Display`, since this is what `unwrap` and a test's `?` print.
impl Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}

fn describe(property: &Property, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Property { name, verdict, reason, monitored, .. } = property;
    let Some(record) = monitored.as_ref().filter(|it| !it.violations.is_empty()) else {
        return write!(f, "\n`{name}` is {}: {reason}", verdict.name());
    };
    let shown = &record.violations[..record.violations.len().min(MOST_SHOWN)];
    shown.iter().try_for_each(|it| write!(f, "\n`{name}` {}", Explained(it)))?;
    if record.violation_count > shown.len() as u64 {
        write!(f, "\n`{name}` has {} violations in all", record.violation_count)?;
    }
    Ok(())
}

/// A violation, and then a line for each related event.
pub struct Explained<'a>(pub &'a Violation);

impl Display for Explained<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)?;
        self.0.related.iter().try_for_each(|it| write!(f, "\n{:>8}  {}", it.event, it.text))
    }
}
