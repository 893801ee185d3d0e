//! `everyrun check` on a Promela model.

mod evidence;
mod order;
mod safety;
mod searcher;
mod temporal;

use everyrun_core::{Cause, Diagnostic, FaultKind, Outcome, Property, Verdict, Witness};
use everyrun_explicit::{Plan, Team};
use everyrun_promela::{Given, Options, Promela, Reduction};
use everyrun_report as report;

use self::evidence::Evidence;
pub use self::order::obey;
use self::searcher::Searcher;
pub use self::temporal::failure;
use crate::args::{Check, Limits, Selection};
use crate::cluster::{Crew, Work};
use crate::watch::Watch;
use crate::{Exit, Result, output, witnesses};

/// More than this cannot be read in a drawing.
const GRAPH_STATES: usize = 2000;
/// The edges that each of several searches gets before any gets more, so that an easy one does not
/// wait for a hard one.
const FIRST_EFFORT: u64 = 500_000;

pub fn check(args: &Check, limits: &Limits, json: bool, watch: &Watch) -> Result<Exit> {
    let promela =
        args.model.load(Options { given: given(&args.selection)?, ..Options::default() })?;
    let has_own = args.selection.formulas.is_empty() && args.selection.spec.is_empty();
    let safety =
        FaultKind::SAFETY.iter().filter(|_| has_own).map(|kind| kind.property().to_owned());
    let temporal = promela.properties().iter().enumerate().filter(|_| !args.count);
    let chosen = args
        .selection
        .choose(&safety.chain(temporal.clone().map(|it| it.1.name.clone())).collect::<Vec<_>>())?;
    let kinds: Vec<_> = FaultKind::SAFETY
        .into_iter()
        .filter(|kind| chosen.iter().any(|it| it == kind.property()))
        .collect();
    let mut tasks = Vec::from_iter((!kinds.is_empty()).then_some(Task::Safety(kinds)));
    for (index, property) in temporal.filter(|it| chosen.contains(&it.1.name)) {
        let plan = Plan::new(&property.formula, args.fair)
            .map_err(|error| promela.diagnostic(property, &error))?;
        tasks.push(Task::Temporal(index, plan));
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
        witnesses::write(path, report::dot(&graph))?;
    }

    let (evidence, checkpoint) =
        (Evidence::new(args)?, searcher::checkpoint(args, &promela, &chosen)?);
    let (crew, absent) =
        Crew::gather(&args.cluster, limits, Work::Promela(promela.source()), watch)?;
    let team = crew.as_ref().map(Crew::team);
    let searcher = Searcher {
        args,
        promela: &promela,
        watch,
        team: team.as_ref().unwrap_or(Team::alone()),
        checkpoint,
        workers: crew.as_ref().map(Crew::workers).unwrap_or_default(),
        unsaved: None,
    };
    let outcome =
        Outcome { warnings: [promela.warnings(), &absent].concat(), ..Outcome::default() };
    let mut checker = Checker {
        args,
        promela: &promela,
        watch,
        searcher,
        evidence,
        errors: Vec::new(),
        owes_errors: true,
        outcome,
    };
    watch.catch_interrupts();
    watch.showing_progress(|| checker.run(tasks));
    let (outcome, unsaved) = checker.finish(&chosen, crew.as_ref().and_then(Crew::loss));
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
enum Task {
    Safety(Vec<FaultKind>),
    /// With the index of its property.
    Temporal(usize, Plan),
}

struct Checker<'a> {
    args: &'a Check,
    promela: &'a Promela,
    watch: &'a Watch,
    searcher: Searcher<'a>,
    evidence: Evidence<'a>,
    /// The run-time errors that any search has met.
    errors: Vec<Witness>,
    /// Whether no search has yet looked everywhere for those.
    owes_errors: bool,
    outcome: Outcome,
}

impl Checker<'_> {
    fn run(&mut self, mut tasks: Vec<Task>) {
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
    fn attempt(&mut self, task: &Task, effort: u64, others: usize) -> bool {
        match task {
            Task::Safety(kinds) => {
                self.watch.begin("safety", others);
                self.safety(kinds, effort)
            }
            Task::Temporal(index, plan) => {
                self.watch.begin(&self.promela.properties()[*index].name, others);
                self.temporal(*index, plan, effort)
            }
        }
    }

    fn reduction(&self) -> Reduction {
        if self.args.no_reduce || self.args.count { Reduction::None } else { Reduction::All }
    }

    /// Gives the outcome, and why a witness or the checkpoint could not be saved if that is so.
    fn finish(self, chosen: &[String], loss: Option<String>) -> (Outcome, Option<Diagnostic>) {
        self.searcher.dismiss();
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
        if let Some(loss) = loss {
            super::report_loss(&mut outcome, loss, self.args);
        }
        outcome.workers = self.searcher.workers;
        (outcome, unsaved.or(self.searcher.unsaved))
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
