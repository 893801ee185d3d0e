//! Notices an obligation that stays the same, which is what a program that is stuck looks like.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use everyrun_online::Engine;

use crate::reaction::{Finding, Report};
use crate::{Binding, Warning};

pub struct Recurrence {
    period: u64,
    /// What was due at the last look, and at how many looks in a row.
    looks: BTreeMap<(Arc<str>, u64, Binding, String), u64>,
}

impl Recurrence {
    pub fn every(steps: u64) -> Self {
        Self { period: steps.max(1), looks: BTreeMap::new() }
    }

    pub fn after_step(&mut self, engine: &mut Engine, reports: &mut Vec<Report>) {
        if !engine.steps().is_multiple_of(self.period) {
            return;
        }
        let earlier = mem::take(&mut self.looks);
        // What is not due, such as `always p`, is meant to stay.
        for (name, owed) in engine.owed().into_iter().filter(|it| it.1.is_due) {
            let key = (name.clone(), owed.event, owed.binding.clone(), owed.formula.clone());
            let looks = earlier.get(&key).map_or(1, |it| it + 1);
            if self.looks.insert(key, looks).is_none() && looks == 2 {
                reports.push(Report(name, Finding::Warning(Warning::Unchanged(owed))));
            }
        }
    }
}
