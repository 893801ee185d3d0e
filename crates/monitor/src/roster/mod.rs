//! What is installed: properties, and templates with all that they have installed.

mod family;
mod verdicts;

use std::mem;
use std::sync::Arc;

use everyrun_online::{Engine, Rule, Settings};
use indexmap::IndexMap;

use self::family::{Family, Watcher};
use crate::formula::Tree;
use crate::ledger::{Doubt, Ledger};
use crate::reaction::{Finding, Report};
use crate::trace::Trace;
use crate::{Diagnostic, News, Notice, Start, Warning};

pub struct Roster {
    pub engine: Engine,
    /// Each name in use: the engine's properties, and the templates that have not stopped.
    members: IndexMap<Arc<str>, Member>,
    /// By the name of a template that the program itself installed, which stays in use.
    families: IndexMap<Arc<str>, Family>,
    watchers: Vec<Watcher>,
    /// What was removed and still counts against the run.
    removed: Ledger,
    /// Present once a step may have been missed or misjudged.
    doubt: Option<Doubt>,
    most_kept: usize,
    most_spawned: usize,
    pub reports: Vec<Report>,
}

pub struct Member {
    /// A template has none.
    pub formula: Option<Tree>,
    /// Present unless it is a property that the program itself installed.
    pub family: Option<Arc<str>>,
    /// The number of the first step that it sees.
    pub first: u64,
}

impl Roster {
    pub fn new(settings: Settings, most_spawned: usize) -> Self {
        Self {
            engine: Engine::new(settings),
            members: IndexMap::new(),
            families: IndexMap::new(),
            watchers: Vec::new(),
            removed: Ledger::new(settings.most_kept),
            doubt: None,
            most_kept: settings.most_kept,
            most_spawned,
            reports: Vec::new(),
        }
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Member)> {
        self.members.iter().map(|(name, member)| (&**name, member))
    }

    pub fn take_reports(&mut self) -> Vec<Report> {
        mem::take(&mut self.reports)
    }

    /// Installs all of these properties, or none.
    pub fn install(
        &mut self,
        rules: Vec<Rule>,
        start: Start,
        trace: &Trace,
    ) -> Result<(), Diagnostic> {
        let (first, before) = (trace.locate(start, self.engine.steps() + 1)?, self.members.len());
        let result = rules.into_iter().try_for_each(|rule| self.enrol(rule, None, first, trace));
        if result.is_err() {
            self.members.drain(before..).for_each(|(name, _)| _ = self.engine.remove(&name));
            self.engine.notices().clear();
        }
        self.settle();
        result
    }

    fn is_taken(&self, name: &str) -> bool {
        self.members.contains_key(name) || self.families.contains_key(name)
    }

    fn check_name(&self, name: &str) -> Result<(), Diagnostic> {
        let refusal = || Diagnostic::new(format!("`{name}` is already installed"));
        if self.is_taken(name) { Err(refusal()) } else { Ok(()) }
    }

    fn enrol(
        &mut self,
        rule: Rule,
        family: Option<Arc<str>>,
        first: u64,
        trace: &Trace,
    ) -> Result<(), Diagnostic> {
        self.check_name(&rule.name)?;
        // Without `next`, `previous` and bounds, a formula cannot tell that repeats are missing.
        if trace.since(first).any(|it| it.last > it.step.number) && rule.formula.counts_steps() {
            let message =
                format!("`{}` counts steps or time, and the history skips repeats", rule.name);
            return Err(Diagnostic::new(message)
                .with_help("install it from now, or do without `Builder::skip_repeats`"));
        }
        let (name, formula) = (rule.name.as_str().into(), Some(rule.formula.clone()));
        self.engine.install(rule, trace.since(first).map(|it| &it.step))?;
        self.members.insert(name, Member { formula, family, first });
        Ok(())
    }

    /// Turns the engine's news into reports, and drops the templates' formulas that it decides.
    #[inline]
    pub fn settle(&mut self) {
        if !self.engine.notices().is_empty() {
            self.report_notices().iter().for_each(|name| self.close(name));
        }
    }

    /// Gives the names that the news was about. It runs none of the program's code.
    fn report_notices(&mut self) -> Vec<Arc<str>> {
        let report = |Notice { property, news }| {
            let finding = match news {
                News::Violated(violation) => Finding::Violated(violation),
                News::Satisfied(steps) => Finding::Satisfied(steps),
                News::GivenUp(cause, reason) => {
                    Finding::Warning(Warning::GivenUp { cause, reason })
                }
            };
            self.reports.push(Report(property.clone(), finding));
            property
        };
        self.engine.notices().drain(..).map(report).collect()
    }
}
