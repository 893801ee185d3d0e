//! Formulas, claims, and `accept` and `progress` labels.

use everyrun_core::{Cause, Failure, Property, Witness};
use everyrun_explicit::{Endings, Finding, Judgement, Plan, Scope, Storage};
use everyrun_promela::{
    self as promela, Explainer, Promela, PromelaModel, Reduction, Run, SavedRun,
};

use super::order::{self, PropertyPath, Question};
use super::safety::effort_to_shorten;
use super::{Checker, unknown};

/// A longer formula is called by its name.
const LONGEST_QUOTE: usize = 100;

fn quoted(property: &promela::Property) -> String {
    match property.text.chars().count() {
        ..=LONGEST_QUOTE if property.is_formula() => format!("`{}`", property.text),
        _ if property.is_formula() => format!("`{}`", property.name),
        _ => format!("the demand that {}", property.text),
    }
}

/// How a temporal property fails on `run`, which is at its end.
pub fn failure(
    promela: &Promela,
    property: &promela::Property,
    run: &mut Run,
    loops: bool,
) -> Failure {
    let how = if loops { " on a run that repeats for ever" } else { "" };
    let (mut message, starved) = (format!("{} fails{how}", quoted(property)), run.starved());
    if !starved.is_empty() {
        message += &format!(
            "; the loop starves {}, which could always move, and --fair rules out such runs",
            starved.join(" and ")
        );
    }
    Failure {
        message,
        place: promela.place(property),
        values: run.observed_values(),
        waiting: Vec::new(),
    }
}

impl Checker<'_> {
    fn judge(
        &mut self,
        path: PropertyPath,
        plan: &Plan,
        reduction: Reduction,
        effort: u64,
        storage: Storage,
    ) -> (PromelaModel, Judgement) {
        let endings = if order::property(self.promela, path).repeats_endings {
            Endings::Repeat
        } else {
            Endings::Ignore
        };
        // One search costs less than two, but a first try should see only what it must.
        let scope = Scope { endings, every_state: self.owes_errors && effort == u64::MAX };
        self.searcher.formula(
            Question::Formula { property: path, fair: self.args.fair, scope },
            plan,
            reduction,
            effort,
            storage,
        )
    }

    pub(super) fn temporal(&mut self, index: usize, plan: &Plan, effort: u64) -> bool {
        let (property, path) = (&self.promela.properties()[index], (index, None));
        let name = property.name.clone();
        if let Some(obstacle) = &property.unsupported {
            let reason = format!("it cannot be checked: {obstacle}");
            self.outcome
                .properties
                .push(Property { reason, ..Property::unknown(name, Cause::Unsupported) });
            return true;
        }
        let (mut model, mut judgement) =
            self.judge(path, plan, self.reduction(), effort, self.searcher.storage());
        let Judgement { holds, unshown, stats, coverage, complete, .. } = judgement;
        if holds == Err(Cause::Bound) {
            return false;
        }
        self.searcher.count(&judgement.shares);
        if model.reorders() && judgement.finding.is_some() {
            let effort = effort_to_shorten(stats.transitions, complete);
            let plain = self.judge(path, plan, Reduction::Values, effort, Storage::Exact);
            if plain.1.holds == holds && plain.1.finding.is_some() {
                (model, judgement) = plain;
            }
        }
        let witness =
            judgement.finding.map(|finding| self.explain(property, &model, finding, holds));
        self.outcome.properties.push(match holds {
            Ok(true) => Property {
                witnesses: Vec::from_iter(witness),
                ..Property::holds(name, &property.text)
            },
            Ok(false) => {
                let mut violated = Property::violated(name, Vec::from_iter(witness));
                if violated.witnesses.is_empty() {
                    let why = unshown.map_or("there is no such run".to_owned(), |it| {
                        format!("the search for a run that shows it was cut short ({})", it.name())
                    });
                    violated.reason = format!("{} fails: {why}", quoted(property));
                }
                violated
            }
            Err(cause) => {
                self.errors.extend(witness.filter(|_| self.errors.is_empty()));
                unknown(name, cause, coverage)
            }
        });
        if holds == Ok(true) {
            self.warn_of_vacuity(index, 1_000_000 + 4 * stats.transitions);
        }
        self.outcome.stats = self.outcome.stats + stats;
        self.owes_errors &= !(complete && property.leaves_model_whole());
        true
    }

    /// Replays and saves a run, and holds it against the formula itself.
    fn explain(
        &mut self,
        property: &promela::Property,
        model: &PromelaModel,
        finding: Finding,
        holds: Result<bool, Cause>,
    ) -> Witness {
        let mut explainer = Explainer::new(self.promela, model, Some(property));
        let (saved, mut witness) =
            explainer.explain(&finding.path, finding.fault).expect("a witness replays");
        if let Ok(holds) = holds {
            let value = Plan::linear_part(&property.formula)
                .and_then(|(_, body)| explainer.run().satisfies(&body));
            assert!(value != Some(!holds), "a witness agrees with its verdict");
            assert!(!self.args.fair || witness.starved.is_empty(), "a witness is fair");
            if !holds && witness.failure.is_none() {
                witness.failure = Some(failure(
                    self.promela,
                    property,
                    explainer.run(),
                    witness.loop_start.is_some(),
                ));
            }
        }
        self.evidence.save(&SavedRun { holds: holds == Ok(true), ..saved });
        Witness { shortest: finding.shortest && !model.reorders(), ..witness }
    }

    fn warn_of_vacuity(&mut self, index: usize, effort: u64) {
        for (test, (stronger, warning)) in
            self.promela.properties()[index].vacuity.iter().enumerate()
        {
            let plan = Plan::new(&stronger.formula, self.args.fair);
            if plan.is_ok_and(|plan| {
                self.judge(
                    (index, Some(test)),
                    &plan,
                    self.reduction(),
                    effort,
                    self.searcher.storage(),
                )
                .1
                .holds
                    == Ok(true)
            }) {
                // The implications inside this one are then idle too.
                return self.outcome.warnings.push(warning.clone());
            }
        }
    }
}
