//! Depth-first probes, for the deep violation in a space too wide to reach it level by level.
//!
//! One order of search can be very unlucky, so three share the steps (swarm verification:
//! Holzmann, Joshi and Groce, 2008). They prove nothing, and only ever find violations sooner. A
//! probe only picks out states, and the exhaustive search then finds the best run among those.

use everyrun_core::{Budget, Cause, Model, Successors};

use crate::dfs::{Dfs, Order, Visited};
use crate::exhaustive::exhaust;
use crate::search::{Finding, Goal, Means};
use crate::store::{Id, Store, Writer};

struct Exact {
    store: Store,
    writer: Writer,
    buffer: Vec<u64>,
}

impl Visited for Exact {
    fn enter(&mut self, state: &[u64]) -> Result<Option<Id>, Cause> {
        self.store.insert(&mut self.writer, state)
    }

    fn get(&mut self, id: Id) -> &[u64] {
        self.store.get(id, &mut self.buffer)
    }
}

pub struct Probes<'a, M: Model> {
    model: &'a M,
    goal: &'a Goal,
    budget: &'a Budget,
    searches: Vec<Dfs<'a, M, Exact>>,
    steps: u64,
    /// The steps after which they were last searched for cycles.
    searched: u64,
}

/// What the exhaustive search needs of its probes.
pub trait Probing: Send {
    /// The steps that are owed when the main search has `states`, if they are worth taking.
    fn due(&self, states: u64) -> Option<u64>;

    /// Takes so many steps, or fewer if that finds something.
    fn run(&mut self, steps: u64) -> Option<Finding>;
}

impl<M: Model> Probing for Probes<'_, M> {
    fn due(&self, states: u64) -> Option<u64> {
        // The share starts large, while it costs no time that anyone would notice.
        let share =
            (states / 2).min(60_000) + states / if self.goal.cycles.is_some() { 64 } else { 20 };
        Some(share.saturating_sub(self.steps)).filter(|&steps| steps >= 2000)
    }

    /// Probes that run out of memory give it back and end for good.
    fn run(&mut self, steps: u64) -> Option<Finding> {
        let found = self.try_run(steps);
        self.steps += steps;
        if !matches!(found, Ok(None)) {
            self.searches.clear();
        }
        found.ok()?
    }
}

impl<'a, M: Model> Probes<'a, M> {
    pub fn new(model: &'a M, goal: &'a Goal, budget: &'a Budget) -> Self {
        Self { model, goal, budget, searches: Vec::new(), steps: 0, searched: 0 }
    }

    fn try_run(&mut self, steps: u64) -> Result<Option<Finding>, Cause> {
        const PROBES: usize = 3;
        let Self { model, goal, budget, .. } = *self;
        for index in (0..PROBES).filter(|_| self.steps == 0) {
            let visited = Exact {
                store: Store::new(1, budget)?,
                writer: Writer::default(),
                buffer: Vec::new(),
            };
            self.searches.push(Dfs::new(model, visited, Order::nth(index), budget));
        }
        let cycles_are_due = goal.cycles.is_some() && self.steps + steps >= 3 * self.searched;
        if cycles_are_due {
            self.searched = self.steps + steps;
        }
        for search in &mut self.searches {
            let (mut faulty, mut left) = (false, steps / PROBES as u64);
            while left > 0 && !faulty && search.expand() {
                budget.check()?;
                faulty = search.out.faults.iter().any(|fault| goal.kinds.contains(&fault.kind));
                search.descend()?;
                left -= 1;
            }
            let store = &search.visited.store;
            if (faulty || cycles_are_due)
                && let Some(found) =
                    search_among(model, goal, budget, &|state| store.find(state).is_some()).pop()
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

/// What can be found without leaving the states that are `inside`.
pub fn search_among<M: Model>(
    model: &M,
    goal: &Goal,
    budget: &Budget,
    inside: Inside,
) -> Vec<Finding> {
    let search = exhaust(&Part { model, inside }, goal, Means::exact(budget), None, None);
    search.findings().map(|found| Finding { shortest: false, ..found }).collect()
}

type Inside<'a> = &'a (dyn Fn(&[u64]) -> bool + Sync);

/// Edges that leave the part lead to [`OUTSIDE`] instead, so a process still counts as enabled.
struct Part<'a, M> {
    model: &'a M,
    inside: Inside<'a>,
}

/// A dead end.
const OUTSIDE: &[u64] = &[!0 << 32 | 1];

impl<M> Part<'_, M> {
    fn confine(&self, found: &mut Successors, out: &mut Successors) {
        found
            .states
            .iter()
            .for_each(|state| out.states.push(if (self.inside)(state) { state } else { OUTSIDE }));
        out.labels.extend(&found.labels);
        out.faults.extend(&found.faults);
        found.clear();
    }
}

impl<M: Model> Model for Part<'_, M> {
    type Scratch = (M::Scratch, Successors);

    fn scratch(&self, budget: &Budget) -> Self::Scratch {
        (self.model.scratch(budget), Successors::default())
    }

    fn initial(&self, (scratch, found): &mut Self::Scratch, out: &mut Successors) {
        self.model.initial(scratch, found);
        self.confine(found, out);
    }

    fn expand(&self, state: &[u64], (scratch, found): &mut Self::Scratch, out: &mut Successors) {
        if state != OUTSIDE {
            self.model.expand(state, scratch, found);
            self.confine(found, out);
        }
    }
}
