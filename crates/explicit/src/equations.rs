//! Least solutions of Boolean equations over a graph, in linear time and on all threads.
//!
//! Each equation has, for each state, a count of the operands that must yet become true there
//! (Cleaveland and Steffen, 1993). Whoever brings a count to zero passes that on.

use std::sync::atomic::{AtomicI32, AtomicU16, AtomicU32, AtomicUsize, Ordering::Relaxed};

use everyrun_core::{Budget, Cause, Lease};
use rayon::prelude::*;

use crate::edges::{Edges, all_ids};
use crate::flood::{Fact, Flood, batches};
use crate::store::Id;
use crate::team::{Node, Team};

/// A set of states.
pub struct Set {
    pub members: Vec<bool>,
    _lease: Lease,
}

impl Set {
    pub fn new(
        limit: usize,
        budget: &Budget,
        has: impl Fn(Id) -> bool + Sync + Send,
    ) -> Result<Self, Cause> {
        let lease = budget.lease();
        lease.extend(limit)?;
        Ok(Self { members: all_ids(limit).map(has).collect(), _lease: lease })
    }

    #[inline]
    pub fn has(&self, id: Id) -> bool {
        self.members[id as usize]
    }
}

/// The edges of a graph, by their targets.
pub struct Predecessors {
    /// By id: where its sources start.
    starts: Vec<AtomicUsize>,
    sources: Vec<AtomicU32>,
    /// Beside the sources, in a team.
    owners: Vec<AtomicU16>,
    _lease: Lease,
}

impl Predecessors {
    pub fn new(edges: &Edges, limit: usize, team: &Team, budget: &Budget) -> Result<Self, Cause> {
        let (lease, mut total) = (budget.lease(), 0);
        lease.extend(8 * limit)?;
        let end = |degree: AtomicU32| {
            total += degree.into_inner() as usize;
            AtomicUsize::new(total)
        };
        let degrees = edges.in_degrees(limit, 0, team, &budget.lease())?;
        let starts: Vec<_> = degrees.into_iter().chain([AtomicU32::new(0)]).map(end).collect();
        let foreign = if team.is_alone() { 0 } else { total };
        lease.extend(4 * total + 2 * foreign)?;
        let (sources, owners): (Vec<AtomicU32>, Vec<AtomicU16>) =
            (bytemuck::zeroed_vec(total), bytemuck::zeroed_vec(foreign));
        edges.at_targets(limit, team, |Node { owner, id }, to| {
            let at = starts[to as usize].fetch_sub(1, Relaxed) - 1;
            sources[at].store(id, Relaxed);
            owners.get(at).inspect(|it| it.store(owner, Relaxed));
        })?;
        Ok(Self { starts, sources, owners, _lease: lease })
    }

    #[inline]
    pub fn of(&self, id: Id) -> impl Iterator<Item = Node> {
        let [start, end] = [0, 1].map(|next| self.starts[id as usize + next].load(Relaxed));
        (start..end).map(|at| Node {
            owner: self.owners.get(at).map_or(0, |it| it.load(Relaxed)),
            id: self.sources[at].load(Relaxed),
        })
    }
}

/// Operands are indices of equations.
pub enum Equation<'a> {
    /// True where membership of the set is this.
    Known(&'a Set, bool),
    Any(Vec<usize>),
    All(Vec<usize>),
    InSomeSuccessor(usize),
    InEverySuccessor(usize),
}

/// The least solution.
pub struct Solution {
    counts: Vec<Vec<AtomicI32>>,
    _lease: Lease,
}

impl Solution {
    /// For an equation that is not [`Equation::Known`].
    #[inline]
    pub fn holds(&self, equation: usize, id: Id) -> bool {
        self.counts[equation][id as usize].load(Relaxed) <= 0
    }
}

/// A fact is that an equation holds in a state.
struct Solver<'a> {
    /// By equation: those that use it, and whether they do so a step earlier.
    users: Vec<Vec<(u32, bool)>>,
    counts: Vec<Vec<AtomicI32>>,
    predecessors: &'a Predecessors,
    here: Node,
}

impl Flood for Solver<'_> {
    type Tag = u32;

    #[inline]
    fn spread(&self, (equation, id): Fact<u32>, mut tell: impl FnMut(u32, Node)) {
        for &(user, earlier) in &self.users[equation as usize] {
            match earlier {
                true => self.predecessors.of(id).for_each(|node| tell(user, node)),
                false => tell(user, Node { id, ..self.here }),
            }
        }
    }

    #[inline]
    fn hear(&self, (equation, id): Fact<u32>) -> bool {
        let count = &self.counts[equation as usize][id as usize];
        count.load(Relaxed) > 0 && count.fetch_sub(1, Relaxed) == 1
    }
}

pub fn solve(
    equations: &[Equation],
    edges: &Edges,
    predecessors: &Predecessors,
    team: &Team,
    budget: &Budget,
) -> Result<Solution, Cause> {
    let (limit, lease) = (predecessors.starts.len() - 1, budget.lease());
    let mut users = vec![Vec::new(); equations.len()];
    let mut counts = Vec::new();
    for (index, equation) in equations.iter().enumerate() {
        let (operands, earlier) = match equation {
            Equation::Known(..) => (&[][..], false),
            Equation::Any(operands) | Equation::All(operands) => (&operands[..], false),
            Equation::InSomeSuccessor(only) | Equation::InEverySuccessor(only) => {
                (std::slice::from_ref(only), true)
            }
        };
        operands.iter().for_each(|&operand| users[operand].push((index as u32, earlier)));
        let needed = |id| match equation {
            Equation::All(operands) => operands.len(),
            // Only an id with no state has no successor.
            Equation::InEverySuccessor(_) => edges.from(id).len().max(1),
            _ => 1,
        };
        let states = if operands.is_empty() { 0 } else { limit };
        lease.extend(4 * states)?;
        counts
            .push(all_ids(states).map(|id| AtomicI32::new(needed(id) as i32)).collect::<Vec<_>>());
    }
    let known = |(index, equation): (usize, _)| {
        if let &Equation::Known(set, value) = equation {
            Some((index as u32, set, value))
        } else {
            None
        }
    };
    let seeds = equations.iter().enumerate().filter_map(known).flat_map(|(index, set, value)| {
        batches(limit, move |id| (set.has(id) == value).then_some(index))
    });
    let solver = Solver { users, counts, predecessors, here: team.node(0) };
    solver.run(seeds, team, budget)?;
    Ok(Solution { counts: solver.counts, _lease: lease })
}
