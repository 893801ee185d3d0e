//! Chooses the algorithm for a formula.

use everyrun_core::{Cause, FaultKind, Model, Share, Stats};
use everyrun_logic::{Automaton, Error, Formula, Kind, Paths, Unary, translate};

use serde::{Deserialize, Serialize};

use crate::branching::{self, Terms};
use crate::partition::Partition;
use crate::product::{self, Endings, Product};
use crate::search::{Extent, Finding, Goal, Means, Search, Storage};

/// A formula, made ready to be checked on models with one initial state.
pub struct Plan {
    method: Method,
    fair: bool,
}

enum Method {
    /// It is about every run, or some run, from the start. One run that the automaton accepts
    /// settles it, so the product is built only as far as needed.
    Linear(Paths, Automaton),
    Branching(Terms),
}

/// Which of a model's runs a check is about.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    /// What becomes of those that end.
    pub endings: Endings,
    /// Whether to look for run-time errors even on those that can no longer affect the formula.
    pub every_state: bool,
}

/// What became of a formula.
#[derive(Debug, Serialize, Deserialize)]
pub struct Judgement {
    /// Whether it holds, or why that is not known.
    pub holds: Result<bool, Cause>,
    /// The run that shows this, or a run-time error if the cause is [`Cause::Stopped`].
    pub finding: Option<Finding>,
    /// Why that run was not found, if there should be one.
    pub unshown: Option<Cause>,
    /// How much was searched.
    pub stats: Stats,
    /// As [`Search::shares`].
    #[serde(skip)]
    pub shares: Vec<Share>,
    /// As [`Search::coverage`].
    pub coverage: Option<f64>,
    /// Whether every state of the model was expanded, so that it has no run-time error.
    pub complete: bool,
}

impl Judgement {
    /// With nothing searched.
    pub fn unknown(cause: Cause) -> Self {
        Self {
            holds: Err(cause),
            finding: None,
            unshown: None,
            stats: Stats::default(),
            shares: Vec::new(),
            coverage: None,
            complete: false,
        }
    }
}

/// An automaton whose edges a [`Product`] can tell apart.
pub(crate) fn automaton(formula: &Formula<usize>) -> Result<Automaton, Error> {
    let automaton = translate(formula)?;
    let classes: rustc_hash::FxHashSet<_> =
        automaton.states.iter().flatten().map(|edge| edge.marks).collect();
    if classes.len() < usize::from(u16::MAX) {
        return Ok(automaton);
    }
    let message = format!(
        "this formula's automaton has over {} combinations of acceptance sets",
        u16::MAX - 1
    );
    Err(Error {
        span: formula.span.clone(),
        message,
        help: Some("split it into several properties".to_owned()),
    })
}

impl Plan {
    /// With `fair`, only weakly fair runs count.
    pub fn new(formula: &Formula<usize>, fair: bool) -> Result<Self, Error> {
        let method = match Self::linear_part(formula) {
            Some((Paths::All, body)) => {
                Method::Linear(Paths::All, automaton(&body.unary(Unary::Not))?)
            }
            Some((Paths::Some, body)) => Method::Linear(Paths::Some, automaton(&body)?),
            None => Method::Branching(Terms::new(formula, fair)?),
        };
        Ok(Self { method, fair })
    }

    /// Whether the model must label its edges. Any finite run can go on fairly, so fairness is
    /// beside the point for a formula that finite runs settle.
    pub fn needs_labels(&self) -> bool {
        self.fair
            && match &self.method {
                Method::Linear(_, automaton) => {
                    let cyclic = automaton.accepting_components().into_iter().enumerate();
                    cyclic
                        .filter(|it| it.1.is_some())
                        .any(|(state, _)| !automaton.is_accepting_sink(state))
                }
                Method::Branching(_) => true,
            }
    }

    /// The formula as one quantifier over runs and what it says of them, if that is all it is.
    pub fn linear_part(formula: &Formula<usize>) -> Option<(Paths, Formula<usize>)> {
        let is_linear = |it: &Formula<usize>| {
            it.find(&|it| matches!(it.kind, Kind::Paths(..) | Kind::Fixpoint(..))).is_none()
        };
        match &formula.kind {
            Kind::Paths(paths, body) => is_linear(body).then(|| (*paths, (**body).clone())),
            _ => is_linear(formula).then(|| (Paths::All, formula.clone())),
        }
    }

    /// Whether it can find that the formula holds without visiting every state.
    pub fn may_skip_states(&self) -> bool {
        matches!(&self.method, Method::Linear(_, automaton) if !automaton.never_blocks())
    }

    /// Checks the formula on `model`, whose letters give its atoms.
    pub fn check<M: Model>(&self, model: &M, scope: Scope, means: Means) -> Judgement {
        let (paths, automaton) = match &self.method {
            Method::Linear(paths, automaton) => (*paths, automaton),
            Method::Branching(_) if means.storage == Storage::Bitstate => {
                return Judgement::unknown(Cause::Unsupported);
            }
            Method::Branching(terms) => return branching::check(model, terms, means),
        };
        let search = accepted_run(model, automaton, scope, means, None);
        let is_error =
            |it: &Finding| it.fault.is_some_and(|fault| fault.kind == FaultKind::RuntimeError);
        let finding = search.findings().min_by_key(is_error);
        let holds = match (&finding, search.cut) {
            (Some(finding), _) if is_error(finding) => Err(Cause::Stopped),
            (Some(_), _) => Ok(paths == Paths::Some),
            (None, Some(cause)) => Err(cause),
            (None, None) => Ok(paths == Paths::All),
        };
        Judgement {
            holds,
            finding: finding
                .filter(|_| means.team.leads())
                .map(|it| Finding { path: product::project(&it.path), ..it }),
            unshown: None,
            stats: search.stats,
            shares: search.shares,
            coverage: search.coverage,
            complete: search.cut.is_none() && (scope.every_state || !self.may_skip_states()),
        }
    }
}

/// Searches the product for a run that `automaton` accepts.
pub(crate) fn accepted_run<M: Model>(
    model: &M,
    automaton: &Automaton,
    scope: Scope,
    means: Means,
    partition: Option<Partition>,
) -> Search {
    let mut product = Product::new(model, automaton, scope.endings, true);
    product.follows_all = scope.every_state && !automaton.never_blocks();
    let goal = Goal {
        cycles: product.has_cycles().then(|| product.acceptance.clone()),
        ..Goal::faults(&[FaultKind::Claim, FaultKind::RuntimeError], Extent::First)
    };
    Search::run_with(&product, &goal, means, partition)
}
