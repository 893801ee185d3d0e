//! What a program can ask its monitor.

use crate::propositions::concerns;
use crate::roster::Member;
use crate::{Event, Monitor, Outcome, Owed, Step};

/// A formula that is being judged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstalledProperty {
    /// Its name.
    pub name: String,
    /// Fully bracketed.
    pub formula: String,
    /// The outermost template that it descends from, if any.
    pub template: Option<String>,
    /// The number of the first step that it sees.
    pub first_step: u64,
}

/// A template that has not stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstalledTemplate {
    /// Its name.
    pub name: String,
    /// The outermost template that it descends from, if any.
    pub template: Option<String>,
    /// The number of the first step that it sees.
    pub first_step: u64,
}

impl Monitor {
    /// The verdicts so far, after letting deadlines pass. What is owed is `unknown`.
    pub fn outcome(&self) -> Outcome {
        self.shared.ask(|state| {
            state.advance();
            state.roster.outcome()
        })
    }

    /// Each instance that is not decided, with the name of its property.
    pub fn owed(&self) -> Vec<(String, Owed)> {
        let owed = self.shared.ask(|state| state.roster.engine.owed());
        owed.into_iter().map(|(name, owed)| (name.to_string(), owed)).collect()
    }

    /// How many bindings and obligations all the properties remember.
    pub fn instances(&self) -> usize {
        self.shared.ask(|state| state.roster.engine.instances())
    }

    /// How many steps there have been.
    pub fn steps(&self) -> u64 {
        self.shared.ask(|state| state.roster.engine.steps())
    }

    /// The history, oldest first. The steps' numbers show what was dropped or skipped, and their
    /// times are in nanoseconds.
    pub fn trace(&self) -> Vec<Step> {
        self.shared.ask(|state| state.trace.steps().cloned().collect())
    }

    /// The propositions that are set, oldest first.
    pub fn propositions(&self) -> Vec<Event> {
        self.shared.ask(|state| state.propositions.iter().cloned().collect())
    }

    /// Those of the [`propositions`](Self::propositions) that an atom of some formula can match.
    pub fn used_propositions(&self) -> Vec<Event> {
        self.shared.ask(|state| {
            let formulas = state.roster.members().filter_map(|it| it.1.formula.as_ref());
            let atoms: Vec<_> = formulas.flat_map(|it| it.atoms()).collect();
            let is_used = |event: &&Event| atoms.iter().any(|atom| concerns(event, atom));
            state.propositions.iter().filter(is_used).cloned().collect()
        })
    }

    /// The program's properties and its templates' undecided formulas, oldest first.
    pub fn properties(&self) -> Vec<InstalledProperty> {
        self.list(|name, template, member| {
            let formula = member.formula.as_ref()?.to_string();
            Some(InstalledProperty { name, formula, template, first_step: member.first })
        })
    }

    /// The templates that have not stopped, oldest first.
    pub fn templates(&self) -> Vec<InstalledTemplate> {
        self.list(|name, template, member| {
            let installed = InstalledTemplate { name, template, first_step: member.first };
            member.formula.is_none().then_some(installed)
        })
    }

    fn list<T>(&self, describe: impl Fn(String, Option<String>, &Member) -> Option<T>) -> Vec<T> {
        let describe = |(name, member): (&str, &Member)| {
            let template = member.family.as_deref().filter(|&it| it != name);
            describe(name.to_owned(), template.map(str::to_owned), member)
        };
        self.shared.ask(|state| state.roster.members().filter_map(describe).collect())
    }
}
