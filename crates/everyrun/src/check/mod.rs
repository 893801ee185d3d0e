//! `everyrun check`.

mod evidence;
mod safety;
mod temporal;

use everyrun_core::{Cause, Diagnostic, FaultKind, Outcome, Property, Verdict, Witness};
use everyrun_explicit::{Means, Plan, Storage};
use everyrun_promela::{self as promela, Given, Options, Promela, Reduction};
use everyrun_report as report;

use self::evidence::Evidence;
pub use self::temporal::failure;
use crate::args::{Check, Selection, Store};
use crate::watch::Watch;
use crate::{Exit, Result, output, witnesses};

/// More than this cannot be read in a drawing.
const GRAPH_STATES: usize = 2000;
/// The edges that each of several searches gets before any gets more, so that an easy one does not
/// wait for a hard one.
const FIRST_EFFORT: u64 = 500_000;

pub fn check(args: &Check, json: bool, watch: &Watch) -> Result<Exit> {
    let promela =
        args.model.load(Options { given: given(&args.selection)?, ..Options::default() })?;
    let has_own = args.selection.formulas.is_empty() && args.selection.spec.is_empty();
    let safety =
        FaultKind::SAFETY.iter().filter(|_| has_own).map(|kind| kind.property().to_owned());
    let temporal = promela.properties().iter().filter(|_| !args.count);
    let chosen = args
        .selection
        .choose(&safety.chain(temporal.clone().map(|it| it.name.clone())).collect::<Vec<_>>())?;
    let kinds: Vec<_> = FaultKind::SAFETY
        .into_iter()
        .filter(|kind| chosen.iter().any(|it| it == kind.property()))
        .collect();
    let mut tasks = Vec::from_iter((!kinds.is_empty()).then_some(Task::Safety(kinds)));
    for property in temporal.filter(|it| chosen.contains(&it.name)) {
        let plan = Plan::new(&property.formula, args.fair)
            .map_err(|error| promela.diagnostic(property, &error))?;
        tasks.push(Task::Temporal(property, plan));
    }
    args.witness
        .iter()
        .chain(&args.graph)
        .try_for_each(|path| witnesses::check_destination(path, &args.model.path))?;
    if let Some(path) = &args.graph {
        let graph = promela.graph(GRAPH_STATES, &watch.budget).ok_or_else(|| {
            Diagnostic::new(format!(
                "this model is too large to draw: the limit is {GRAPH_STATES} states"
            ))
            .with_help("make it smaller, perhaps with -D, or leave out --graph")
        })?;
        witnesses::write(path, &report::dot(&graph))?;
    }

    let outcome = Outcome { warnings: promela.warnings().to_vec(), ..Outcome::default() };
    let mut checker = Checker {
        args,
        promela: &promela,
        watch,
        evidence: Evidence::new(args)?,
        errors: Vec::new(),
        owes_errors: true,
        outcome,
    };
    watch.catch_interrupts();
    watch.showing_progress(|| checker.run(tasks));
    let (outcome, unsaved) = checker.finish(&chosen);
    output::conclude(&outcome, &args.model.file(), unsaved, &args.selection.allow, json, watch)
}

fn given(selection: &Selection) -> Result<Vec<Given>> {
    let formulas = selection
        .named_formulas()
        .map(|(name, text)| Given::Formula { name, text: text.to_owned() });
    Ok(formulas
        .chain(selection.read_specs()?.into_iter().map(|(file, text)| Given::Spec { file, text }))
        .collect())
}

/// One search.
enum Task<'a> {
    Safety(Vec<FaultKind>),
    Temporal(&'a promela::Property, Plan),
}

struct Checker<'a> {
    args: &'a Check,
    promela: &'a Promela,
    watch: &'a Watch,
    evidence: Evidence<'a>,
    /// The run-time errors that any search has met.
    errors: Vec<Witness>,
    /// Whether no search has yet looked everywhere for those.
    owes_errors: bool,
    outcome: Outcome,
}

impl<'a> Checker<'a> {
    fn run(&mut self, mut tasks: Vec<Task<'a>>) {
        if tasks.len() > 1
            || matches!(&tasks[..], [Task::Temporal(_, plan)] if plan.may_skip_states())
        {
            tasks.retain(|task| !self.attempt(task, FIRST_EFFORT, 0));
        }
        for (index, task) in tasks.iter().enumerate() {
            self.attempt(task, u64::MAX, tasks.len() - index - 1);
        }
        // A formula can be settled without visiting every state, and an error anywhere is reported.
        if self.owes_errors && self.errors.is_empty() && self.outcome.verdict() == Verdict::Holds {
            self.attempt(&Task::Safety(Vec::new()), u64::MAX, 0);
        }
    }

    /// Returns false, and records nothing, if `effort` was not enough.
    fn attempt(&mut self, task: &Task<'a>, effort: u64, others: usize) -> bool {
        let storage =
            if self.args.store == Store::Bitstate { Storage::Bitstate } else { Storage::Exact };
        let means = Means { budget: &self.watch.budget, storage, effort };
        match task {
            Task::Safety(kinds) => {
                self.watch.begin("safety", others);
                self.safety(kinds, means)
            }
            Task::Temporal(property, plan) => {
                self.watch.begin(&property.name, others);
                self.temporal(property, plan, means)
            }
        }
    }

    fn reduction(&self) -> Reduction {
        if self.args.no_reduce || self.args.count { Reduction::None } else { Reduction::All }
    }

    /// Gives the outcome, and why a witness could not be saved if that is so.
    fn finish(self, chosen: &[String]) -> (Outcome, Option<Diagnostic>) {
        let (mut outcome, name) = (self.outcome, FaultKind::RuntimeError.property());
        if !self.errors.is_empty() {
            outcome.properties.retain(|it| it.name != name);
            outcome.properties.push(Property::violated(name.to_owned(), self.errors));
        }
        outcome.properties.sort_by_key(|property| {
            chosen.iter().position(|it| *it == property.name).unwrap_or(usize::MAX)
        });
        let (leftovers, unsaved) = self.evidence.finish();
        outcome.warnings.extend(leftovers);
        (outcome, unsaved)
    }
}

/// A property that a search has left open.
fn unknown(name: String, cause: Cause, coverage: Option<f64>) -> Property {
    let mut property = Property::unknown(name, cause);
    match coverage {
        Some(share) => {
            property.reason += &format!(
                "; estimated coverage is at most {:.3}%",
                (share * 1e5).floor().min(99_999.0) / 1e3
            )
        }
        None if cause == Cause::Lossy => {
            property.reason += "; some runs were too long for memory, so coverage is not known"
        }
        None if cause == Cause::Unsupported => {
            property.reason += ": branching time needs every state, which --store bitstate loses"
        }
        None => {}
    }
    property
}
