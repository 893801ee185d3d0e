//! Least solutions of Boolean equations over a graph, in linear time and on all threads.
//!
//! Each equation has, for each state, a count of the operands that must yet become true there
//! (Cleaveland and Steffen, 1993). Whoever brings a count to zero passes that on.

use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize, Ordering::Relaxed};

use everyrun_core::{Budget, Cause, Lease};
use rayon::prelude::*;

use crate::edges::{Edges, all_ids};
use crate::store::Id;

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
    _lease: Lease,
}

impl Predecessors {
    pub fn new(edges: &Edges, limit: usize, budget: &Budget) -> Result<Self, Cause> {
        let (lease, mut total) = (budget.lease(), 0);
        lease.extend(8 * limit)?;
        let end = |degree: AtomicU32| {
            total += degree.into_inner() as usize;
            AtomicUsize::new(total)
        };
        let degrees = edges.in_degrees(limit, 0, &budget.lease())?;
        let starts: Vec<_> = degrees.into_iter().chain([AtomicU32::new(0)]).map(end).collect();
        lease.extend(4 * total)?;
        let sources: Vec<AtomicU32> = bytemuck::zeroed_vec(total);
        all_ids(limit).for_each(|id| {
            edges.successors(id).for_each(|to| {
                sources[starts[to as usize].fetch_sub(1, Relaxed) - 1].store(id, Relaxed)
            });
        });
        Ok(Self { starts, sources, _lease: lease })
    }

    #[inline]
    fn of(&self, id: Id) -> impl Iterator<Item = Id> {
        let [start, end] = [0, 1].map(|next| self.starts[id as usize + next].load(Relaxed));
        self.sources[start..end].iter().map(|source| source.load(Relaxed))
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

/// What one thread does before it shares out what it has left.
const STINT: usize = 1 << 14;

pub fn solve(
    equations: &[Equation],
    edges: &Edges,
    predecessors: &Predecessors,
    budget: &Budget,
) -> Result<Solution, Cause> {
    let (limit, lease) = (predecessors.starts.len() - 1, budget.lease());
    // By equation: those that use it, and whether they do so a step earlier.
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
        operands.iter().for_each(|&operand| users[operand].push((index, earlier)));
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
    let pass_on = |(equation, id): (u32, Id), work: &mut Vec<(u32, Id)>| {
        for &(user, earlier) in &users[equation as usize] {
            let mut signal = |id: Id| {
                let count = &counts[user][id as usize];
                if count.load(Relaxed) > 0 && count.fetch_sub(1, Relaxed) == 1 {
                    work.push((user as u32, id));
                }
            };
            if earlier { predecessors.of(id).for_each(signal) } else { signal(id) }
        }
    };
    // First in, first out, so that states near each other in memory are taken together.
    let stint = |mut work: Vec<(u32, Id)>| {
        let mut done = 0;
        while done < work.len().min(STINT) {
            pass_on(work[done], &mut work);
            done += 1;
        }
        work.split_off(done)
    };
    let known = |(index, equation): (usize, _)| {
        if let &Equation::Known(set, value) = equation {
            Some((index as u32, set, value))
        } else {
            None
        }
    };
    for (index, set, value) in equations.iter().enumerate().filter_map(known) {
        // Edges mostly lead to later ids, so going backwards finds most counts already at zero.
        for start in (0..limit).step_by(1 << 18).rev() {
            let ids = start as Id..limit.min(start + (1 << 18)) as Id;
            let mut work: Vec<_> =
                ids.rev().filter(|&id| set.has(id) == value).map(|id| (index, id)).collect();
            while !work.is_empty() {
                budget.check()?;
                work = work
                    .par_chunks(STINT / 8)
                    .map(|chunk| stint(chunk.to_vec()))
                    .collect::<Vec<_>>()
                    .concat();
            }
        }
    }
    Ok(Solution { counts, _lease: lease })
}
