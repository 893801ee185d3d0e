//! Formulas, claims, and `accept` and `progress` labels.

use everyrun_core::{Cause, Failure, Property, Witness};
use everyrun_explicit::{Endings, Finding, Judgement, Means, Plan, Scope};
use everyrun_promela::{
    self as promela, Explainer, Promela, PromelaModel, Purpose, Reduction, Run, SavedRun,
};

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
        &self,
        property: &promela::Property,
        plan: &Plan,
        reduction: Reduction,
        means: Means,
    ) -> (PromelaModel, Judgement) {
        let model = self.promela.model(Purpose {
            property: Some(property),
            fair: plan.needs_labels(),
            reduction,
            ..Purpose::default()
        });
        let endings = if property.repeats_endings { Endings::Repeat } else { Endings::Ignore };
        // One search costs less than two, but a first try should see only what it must.
        let every_state = self.owes_errors && means.effort == u64::MAX;
        let judgement = plan.check(&model, Scope { endings, every_state }, means);
        (model, judgement)
    }

    pub(super) fn temporal(
        &mut self,
        property: &promela::Property,
        plan: &Plan,
        means: Means,
    ) -> bool {
        let name = property.name.clone();
        if let Some(obstacle) = &property.unsupported {
            let reason = format!("it cannot be checked: {obstacle}");
            self.outcome
                .properties
                .push(Property { reason, ..Property::unknown(name, Cause::Unsupported) });
            return true;
        }
        let (mut model, mut judgement) = self.judge(property, plan, self.reduction(), means);
        let Judgement { holds, stats, coverage, complete, .. } = judgement;
        if holds == Err(Cause::Bound) {
            return false;
        }
        if model.reorders() && judgement.finding.is_some() {
            let means = Means {
                effort: effort_to_shorten(stats.transitions, complete),
                ..Means::exact(means.budget)
            };
            let plain = self.judge(property, plan, Reduction::Values, means);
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
                    violated.reason = format!("{} fails: there is no such run", quoted(property));
                }
                violated
            }
            Err(cause) => {
                self.errors.extend(witness.filter(|_| self.errors.is_empty()));
                unknown(name, cause, coverage)
            }
        });
        if holds == Ok(true) {
            self.warn_of_vacuity(
                property,
                Means { effort: 1_000_000 + 4 * stats.transitions, ..means },
            );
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

    fn warn_of_vacuity(&mut self, property: &promela::Property, means: Means) {
        for (stronger, warning) in &property.vacuity {
            let plan = Plan::new(&stronger.formula, self.args.fair);
            if plan.is_ok_and(|plan| {
                self.judge(stronger, &plan, self.reduction(), means).1.holds == Ok(true)
            }) {
                // The implications inside this one are then idle too.
                return self.outcome.warnings.push(warning.clone());
            }
        }
    }
}
