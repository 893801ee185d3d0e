//! One search, described so that the command and each of its workers can all run it.

use std::time::Duration;

use everyrun_core::{Cause, FaultKind};
use everyrun_explicit::{Extent, Goal, Judgement, Means, Partitioning, Plan, Scope, Search, Team};
use everyrun_promela::{Promela, PromelaModel, Property, Purpose, Reduction};
use serde::{Deserialize, Serialize};

use crate::watch::Watch;

/// A property of the model: its index, and perhaps that of one of its tests for vacuity.
pub type PropertyPath = (usize, Option<usize>);

#[derive(Clone, Serialize, Deserialize)]
pub enum Question {
    Faults { kinds: Vec<FaultKind>, extent: Extent, notes: bool },
    Formula { property: PropertyPath, fair: bool, scope: Scope },
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Faults(Box<Search>),
    Formula(Judgement),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub question: Question,
    pub reduction: Reduction,
    /// The model of a checkpoint, if that is not the one that this release makes.
    pub lowered: Option<Vec<u8>>,
    pub effort: u64,
    pub partitioning: Partitioning,
    pub time_left: Duration,
}

/// What a worker has used so far: its peak memory, and the bytes that it has sent.
pub type Usage = (u64, u64);

pub fn property(promela: &Promela, (index, vacuity): PropertyPath) -> &Property {
    let property = &promela.properties()[index];
    vacuity.map_or(property, |it| &property.vacuity[it].0)
}

impl Order {
    /// Takes the plan for its formula, if it has one.
    pub fn model(&self, promela: &Promela, plan: Option<&Plan>) -> PromelaModel {
        if let Some(lowered) = &self.lowered {
            return PromelaModel::from_lowered(lowered)
                .expect("a checkpoint's model has its checksum");
        }
        let purpose = Purpose {
            reduction: self.reduction,
            fair: plan.is_some_and(Plan::needs_labels),
            ..Purpose::default()
        };
        promela.model(match self.question {
            Question::Faults { notes, .. } => Purpose { notes, ..purpose },
            Question::Formula { property: path, .. } => {
                Purpose { property: Some(property(promela, path)), ..purpose }
            }
        })
    }

    pub fn perform(&self, model: &PromelaModel, plan: Option<&Plan>, means: Means) -> Answer {
        let means = Means { effort: self.effort, partitioning: self.partitioning, ..means };
        match (&self.question, plan) {
            (Question::Faults { kinds, extent, .. }, _) => {
                Answer::Faults(Search::run(model, &Goal::faults(kinds, *extent), means).into())
            }
            (Question::Formula { scope, .. }, plan) => {
                Answer::Formula(plan.expect("a formula has a plan").check(model, *scope, means))
            }
        }
    }
}

impl Answer {
    /// Whether searching on could not change it.
    pub fn is_final(&self) -> bool {
        match self {
            Self::Faults(search) => {
                search.cut.is_none()
                    || search.cut == Some(Cause::Stopped) && search.findings().next().is_some()
            }
            Self::Formula(judgement) => {
                judgement.holds.is_ok() && judgement.unshown.is_none()
                    || judgement.finding.is_some()
            }
        }
    }
}

/// A worker's side: it carries out orders until there are no more.
pub fn obey(
    promela: &Promela,
    team: &Team,
    watch: &Watch,
    sent_bytes: &dyn Fn() -> u64,
) -> Result<(), Cause> {
    while let Some(order) = team.ask::<Option<Order>>(0, || None)? {
        watch.begin_with(order.time_left);
        let plan = match order.question {
            Question::Formula { property: path, fair, .. } => {
                Plan::new(&property(promela, path).formula, fair).ok()
            }
            Question::Faults { .. } => None,
        };
        order.perform(
            &order.model(promela, plan.as_ref()),
            plan.as_ref(),
            Means { team, ..Means::exact(&watch.budget) },
        );
        team.share::<Usage>((watch.peak_bytes(), sent_bytes()))?;
    }
    Ok(())
}
