//! The verdicts of what is installed, and of what no longer is.

use std::sync::Arc;

use super::family::Family;
use super::{Member, Roster};
use crate::ledger::{Doubt, Ledger};
use crate::lock::catch;
use crate::reaction::{Finding, Report};
use crate::{Cause, Outcome, Property, Verdict, Warning};

/// Stands for the monitor itself, where a doubt concerns no one property.
const MONITOR: &str = "the monitor";

impl Roster {
    /// Lists the program's properties, then each template followed by those of its formulas that do
    /// not hold, then what was removed after it had failed.
    pub fn outcome(&mut self) -> Outcome {
        let mut outcome = self.engine.outcome();
        let mut ledgers: Vec<_> = self.families.values().map(|it| it.closed.clone()).collect();
        let mut properties = Vec::new();
        for property in outcome.properties {
            let member = &self.members[&*property.name];
            let property = since(property, member.first);
            match member.family.as_ref().and_then(|it| self.families.get_index_of(it)) {
                Some(family) => ledgers[family].enter(property),
                None => properties.push(property),
            }
        }
        for ((name, family), ledger) in self.families.iter().zip(ledgers) {
            properties.push(self.summary(name, family, &ledger));
            properties.extend(ledger.kept);
        }
        properties.extend(self.removed.kept.iter().cloned());
        if let Some(doubt) = &self.doubt {
            properties.iter_mut().for_each(|it| doubt.cast_on(it));
            properties.extend(properties.is_empty().then(|| doubt.about(MONITOR)));
        }
        outcome.properties = properties;
        outcome
    }

    fn summary(&self, name: &str, family: &Family, ledger: &Ledger) -> Property {
        let mut summary = since(ledger.summary(name), family.first);
        if let Some(doubt) = &family.doubt {
            doubt.cast_on(&mut summary);
        } else if family.first > self.engine.steps() {
            Doubt::new(Cause::NoRun, "it saw no event").cast_on(&mut summary);
        } else if let Some(event) = &family.lacks {
            Doubt::new(Cause::Absent, format!("no event is named `{event}`")).cast_on(&mut summary);
        }
        summary
    }

    /// Stops judging a formula, and gives its verdict so far.
    fn take(&mut self, name: &str) -> Option<(Property, Option<Arc<str>>)> {
        let property = self.engine.remove(name)?.properties.pop()?;
        let member = self.forget(name)?;
        Some((since(property, member.first), member.family))
    }

    /// Moves a template's formula to its family's ledger. Anything else stays.
    pub(super) fn close(&mut self, name: &str) {
        if self.members.get(name).is_some_and(|it| it.family.is_some())
            && let Some((property, Some(family))) = self.take(name)
        {
            self.families[&family].closed.enter(property);
        }
    }

    /// Removes a property, or a template with its family. Only a violation outlives that.
    pub fn remove(&mut self, name: &str) -> Option<Property> {
        let mut removed = if self.families.contains_key(name) {
            let is_kin = |member: &Member| member.family.as_deref() == Some(name);
            let kin: Vec<_> =
                self.members.iter().filter(|it| is_kin(it.1)).map(|it| it.0.clone()).collect();
            kin.iter().for_each(|it| self.close(it));
            self.members.retain(|_, member| !is_kin(member));
            self.watchers.retain(|it| self.members.contains_key(&it.name));
            let family = self.families.shift_remove(name)?;
            [vec![self.summary(name, &family, &family.closed)], family.closed.kept].concat()
        } else if self.members.get(name)?.family.is_none() {
            vec![self.take(name)?.0]
        } else {
            return None;
        };
        let violated = removed.iter().filter(|it| it.verdict == Verdict::Violated);
        violated.for_each(|it| self.removed.enter(it.clone()));
        self.doubt.iter().for_each(|it| it.cast_on(&mut removed[0]));
        removed.into_iter().next()
    }

    /// Ends the run: what is owed is a violation, and templates see no more.
    pub fn complete(&mut self) {
        self.engine.complete();
        self.settle();
        self.watchers.clear();
    }

    /// Says that from now on no verdict can be `holds`.
    pub fn distrust(&mut self, doubt: Doubt) {
        if self.doubt.is_none() {
            self.warn(MONITOR.into(), &doubt);
            self.doubt = Some(doubt);
        }
    }

    /// Gives up all that is installed, since a panic may have left any of it half way through a
    /// step. This does not panic, though a value's `Debug` or `Drop` may do so again.
    pub fn recover(&mut self) {
        let doubt = Doubt::new(Cause::Stopped, "a panic interrupted the monitor");
        self.report_notices();
        let formulas: Vec<_> = self.engine.names().map(str::to_owned).collect();
        for name in formulas {
            let verdict = catch(|| self.engine.remove(&name)?.properties.pop());
            self.removed.enter(
                verdict
                    .ok()
                    .flatten()
                    .filter(|it| it.verdict == Verdict::Violated)
                    .unwrap_or_else(|| doubt.about(&name)),
            );
        }
        _ = catch(|| self.watchers.clear());
        _ = catch(|| self.members.clear());
        self.distrust(doubt);
    }

    pub(super) fn warn(&mut self, name: Arc<str>, doubt: &Doubt) {
        let Doubt { cause, reason } = doubt.clone();
        self.reports.push(Report(name, Finding::Warning(Warning::GivenUp { cause, reason })));
    }
}

/// A verdict on part of the run says which part.
fn since(mut property: Property, first: u64) -> Property {
    if first > 1 {
        property.reason += &format!(" (judged from event {first} on)");
    }
    property
}
