//! Assertions, deadlocks and run-time errors.

use std::collections::HashSet;

use everyrun_core::{Cause, Diagnostic, FaultKind, Property, Witness};
use everyrun_explicit::{Extent, Finding, Storage};
use everyrun_promela::{Explainer, PromelaModel, Reduction};

use super::order::Question;
use super::{Checker, unknown};

/// What [`Checker::safety`] has told so far.
#[derive(Default)]
struct Told {
    /// By kind: a witness for each failing statement.
    witnesses: [Vec<Witness>; 3],
    places: HashSet<(FaultKind, Option<String>)>,
    states: HashSet<Option<Vec<u64>>>,
}

/// The edges to spend on a shorter run in every order of steps, after `transitions` found one in few.
pub fn effort_to_shorten(transitions: u64, saw_everything: bool) -> u64 {
    if saw_everything { 100_000 + transitions / 32 } else { 1_000_000 + transitions }
}

impl Checker<'_> {
    pub(super) fn safety(&mut self, chosen: &[FaultKind], effort: u64) -> bool {
        let (extent, reduction) =
            match (&self.args.witness_dir, self.args.count || self.args.keep_going) {
                (Some(_), _) => (Extent::EachState, Reduction::None),
                (None, true) => (Extent::EachFault, self.reduction()),
                (None, false) => (Extent::First, self.reduction()),
            };
        let question = |notes| Question::Faults {
            kinds: [chosen, &[FaultKind::RuntimeError]].concat(),
            extent,
            notes,
        };
        let (model, mut search) = self.searcher.faults(
            question(!self.args.count),
            reduction,
            effort,
            self.searcher.storage(),
        );
        if search.cut == Some(Cause::Bound) {
            return false;
        }
        let mut told = Told::default();
        if model.reorders() && search.findings().next().is_some() {
            search.shrink();
            let effort = effort_to_shorten(search.stats.transitions, search.cut.is_none());
            let (plain, shorter) =
                self.searcher.faults(question(false), Reduction::Values, effort, Storage::Exact);
            self.tell(&plain, shorter.findings(), &mut told);
        }
        if extent != Extent::First || told.places.is_empty() {
            self.tell(&model, search.findings(), &mut told);
        }
        let [assertions, deadlocks, errors] = told.witnesses;
        // Nothing was searched beyond a run-time error.
        let cut = search.cut.or((!errors.is_empty()).then_some(Cause::Stopped));
        for (kind, witnesses) in FaultKind::SAFETY
            .into_iter()
            .zip([assertions, deadlocks, Vec::new()])
            .filter(|it| chosen.contains(&it.0))
        {
            let name = kind.property().to_owned();
            self.outcome.properties.push(match cut {
                _ if !witnesses.is_empty() => self.violated(kind, witnesses),
                Some(cause) => unknown(name, cause, search.coverage),
                None => Property::holds(name, kind.absence()),
            });
        }
        if !errors.is_empty() {
            self.errors = errors;
        } else if let Some(cause) = cut.filter(|_| chosen.is_empty()) {
            // A model may simply be too large for this. A search that is to be run again is not over.
            if matches!(cause, Cause::Worker | Cause::Interrupt) || self.args.checkpoint.is_some() {
                self.outcome.properties.push(unknown(
                    FaultKind::RuntimeError.property().to_owned(),
                    cause,
                    None,
                ));
            } else {
                let message =
                    format!("not every state was searched for run-time errors ({})", cause.name());
                self.outcome.warnings.push(Diagnostic::new(message));
            }
        }
        if cut.is_none() && !chosen.is_empty() {
            self.outcome.unreached = self.promela.unreached(&search.notes);
        }
        self.outcome.warnings.extend(self.promela.broken_promises(&search.notes));
        self.outcome.stats = self.outcome.stats + search.stats;
        self.searcher.count(&search.shares);
        self.owes_errors = false;
        true
    }

    fn violated(&self, kind: FaultKind, witnesses: Vec<Witness>) -> Property {
        let mut property = Property::violated(kind.property().to_owned(), witnesses);
        if kind == FaultKind::Deadlock && self.promela.has_claim() {
            property.reason += "; SPIN skips this check in a model with a claim, so if the run is meant to \
                                stop there, add `end` labels or use `--skip deadlock`";
        }
        property
    }

    /// Replays and saves what was found.
    fn tell(
        &mut self,
        model: &PromelaModel,
        findings: impl Iterator<Item = Finding>,
        told: &mut Told,
    ) {
        let mut explainer = None;
        for Finding { fault, path, shortest } in findings {
            let explainer =
                explainer.get_or_insert_with(|| Explainer::new(self.promela, model, None));
            let (saved, witness) =
                explainer.explain(&path, fault).expect("a counterexample replays");
            let kind = fault.expect("this search is for faults").kind;
            let place =
                witness.failure.as_ref().and_then(|it| Some(it.place.as_ref()?.to_string()));
            let is_new_place = told.places.insert((kind, place));
            if told.states.insert(path.states.iter().last().map(<[u64]>::to_vec)) || is_new_place {
                self.evidence.save(&saved);
            }
            if is_new_place {
                told.witnesses[kind as usize]
                    .push(Witness { shortest: shortest && !model.reorders(), ..witness });
            }
        }
    }
}
