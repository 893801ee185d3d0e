//! Fair, accepting cycles: by their components on one machine, and by their survivors in a team.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use everyrun_core::{Budget, Cause};
use rayon::prelude::*;

use crate::components::{Acceptance, Components, Debt};
use crate::edges::{Edges, Inward, all_ids};
use crate::equations::{Predecessors, Set};
use crate::flood::{Along, Flood, batches};
use crate::levels::Levels;
use crate::store::{Id, Store};
use crate::survivors;
use crate::team::{Node, Team};

pub struct Cycles<'a> {
    pub store: &'a Store,
    pub edges: &'a Edges,
    pub acceptance: &'a Acceptance,
    pub team: &'a Team<'a>,
    pub budget: &'a Budget,
}

/// Where a lasso's cycle starts.
pub struct Entry {
    pub state: Vec<u64>,
    pub level: usize,
    pub node: Node,
}

impl Cycles<'_> {
    pub fn set(&self, has: impl Fn(Id) -> bool + Sync + Send) -> Result<Set, Cause> {
        Set::new(self.store.id_limit(), self.budget, has)
    }

    fn components(&self) -> Result<Components, Cause> {
        Components::find(self.edges, self.store.id_limit(), self.acceptance, self.budget)
    }

    /// The states from which a run is fair and accepted.
    pub fn reaching(&self) -> Result<Set, Cause> {
        let predecessors =
            Predecessors::new(self.edges, self.store.id_limit(), self.team, self.budget)?;
        let goal = match self.team.is_alone() {
            true => self.components().and_then(|it| self.set(|id| it.numbers[id as usize] != 0))?,
            false => survivors::find(self, &predecessors)?,
        };
        self.reach_within(&self.set(|_| true)?, &goal, &predecessors)
    }

    /// An accepting component near the start, and its state that is nearest. States that have not been
    /// expanded have no edges yet, so they are in none.
    pub fn nearest(&self, levels: &Levels) -> Result<Option<(Set, Entry)>, Cause> {
        let forwards = || 0..levels.len();
        if self.team.is_alone() {
            let components = self.components()?;
            let number = |id: Id| components.numbers[id as usize];
            let entry =
                self.first(levels, forwards().take_while(|_| components.count > 0), |id| {
                    number(id) != 0
                })?;
            return entry
                .map(|it| Ok((self.set(|id| number(id) == number(it.node.id))?, it)))
                .transpose();
        }
        let predecessors =
            Predecessors::new(self.edges, self.store.id_limit(), self.team, self.budget)?;
        let mut live = survivors::find(self, &predecessors)?;
        let Some(mut pivot) = self.first(levels, forwards(), |id| live.has(id))? else {
            return Ok(None);
        };
        // A component with no way out to another live state must be accepting, so this goes down.
        loop {
            let below = self.descendants(pivot.node, &live)?;
            let component = self.reach_within(
                &below,
                &self.set(|id| self.team.node(id) == pivot.node)?,
                &predecessors,
            )?;
            if self.pays(&component)? {
                return Ok(self
                    .first(levels, forwards(), |id| component.has(id))?
                    .map(|it| (component, it)));
            }
            live = self.set(|id| below.has(id) && !component.has(id))?;
            pivot = self
                .first(levels, forwards().rev(), |id| live.has(id))?
                .expect("a live state reaches an accepting cycle");
        }
    }

    /// The least state that `is_wanted`, in the first of these levels that has one.
    fn first(
        &self,
        levels: &Levels,
        order: impl Iterator<Item = usize>,
        is_wanted: impl Fn(Id) -> bool,
    ) -> Result<Option<Entry>, Cause> {
        let own = order.enumerate().find_map(|(place, level)| {
            let wanted = levels.ids(level).filter(|&id| is_wanted(id));
            wanted
                .map(|id| {
                    (place, self.store.get(id, &mut Vec::new()).to_vec(), level, self.team.node(id))
                })
                .min()
        });
        Ok(self.team.share(own)?.into_iter().flatten().min().map(|(_, state, level, node)| Entry {
            state,
            level,
            node,
        }))
    }

    /// What a cycle would still owe after this state and all its `inward` edges. `None` if no accepting
    /// cycle can use any of those.
    pub fn debt_after(&self, id: Id, inward: &Inward) -> Option<Debt> {
        let labels =
            self.edges.from(id).filter(|&it| inward.has(it)).map(|it| self.edges.label(it));
        let mut labels = labels.filter(|it| it.class != 0).peekable();
        let mut debt = labels.peek().map(|_| Debt::new(self.acceptance))?;
        labels.for_each(|label| debt.take(self.acceptance, label));
        debt.visit(self.edges, id);
        Some(debt)
    }

    /// Combines the debts of all the states that have one.
    pub fn fold(
        &self,
        debt: impl Fn(Id) -> Option<Debt> + Sync + Send,
        combine: fn(Debt, Debt) -> Debt,
    ) -> Result<Option<Debt>, Cause> {
        let own = all_ids(self.store.id_limit()).filter_map(debt).reduce_with(combine);
        Ok(self.team.share(own)?.into_iter().flatten().reduce(combine))
    }

    /// Whether a cycle through all of a component counts.
    fn pays(&self, component: &Set) -> Result<bool, Cause> {
        let inward = Inward::new(self.edges, component, self.team, self.budget)?;
        let debt = self.fold(
            |id| component.has(id).then(|| self.debt_after(id, &inward))?,
            Debt::intersection,
        )?;
        Ok(debt.is_some_and(|it| it.is_paid()))
    }

    /// The states that reach `goal` without leaving `inside`.
    fn reach_within(
        &self,
        inside: &Set,
        goal: &Set,
        predecessors: &Predecessors,
    ) -> Result<Set, Cause> {
        self.closure(inside, |id| goal.has(id), |id| predecessors.of(id))
    }

    fn descendants(&self, start: Node, inside: &Set) -> Result<Set, Cause> {
        self.closure(
            inside,
            |id| self.team.node(id) == start,
            |id| self.edges.from(id).map(|it| self.edges.node(it)),
        )
    }

    fn closure<I: Iterator<Item = Node>>(
        &self,
        inside: &Set,
        is_seed: impl Fn(Id) -> bool,
        neighbours: impl Fn(Id) -> I + Sync,
    ) -> Result<Set, Cause> {
        let (limit, lease) = (self.store.id_limit(), self.budget.lease());
        lease.extend(limit)?;
        let reached: Vec<AtomicBool> = bytemuck::zeroed_vec(limit);
        let is_new = |(), id: Id| {
            inside.has(id)
                && !reached[id as usize].load(Relaxed)
                && !reached[id as usize].swap(true, Relaxed)
        };
        let seeds = batches(limit, |id| (is_seed(id) && is_new((), id)).then_some(()));
        Along::new(neighbours, is_new).run(seeds, self.team, self.budget)?;
        self.set(|id| reached[id as usize].load(Relaxed))
    }
}
