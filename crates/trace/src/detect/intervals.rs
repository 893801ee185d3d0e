//! Whether every ordering has local conditions true at once, from the intervals in which they are.
//!
//! One interval *meets* another if its start happened before the other's end. Each algorithm tries
//! to schedule the intervals apart, and gives the events at whose turn that ends each.

use everyrun_core::{Budget, Cause};
use everyrun_events::{EventId, Order};

use crate::condition::Condition;
use crate::projection::{Projection, visible};

/// A chain, and its visible events that are done at the start of an interval.
type Interval = (usize, u32);

/// An interval that can end before its *guard* starts, and the pass that ended the interval before
/// the guard.
type Pass = (Interval, Interval, Option<usize>);

struct Intervals {
    projection: Projection,
    /// By chain: the visible events done at the start of its current interval. Those events
    /// alternate between starts and ends.
    heads: Vec<u32>,
}

impl Intervals {
    /// The conditions must be local, each to another chain, and in the order of their chains.
    fn new(order: &Order, locals: &[Condition], budget: &Budget) -> Result<Self, Cause> {
        let start = crate::cut::empty(order);
        let heads = locals.iter().map(|local| u32::from(!local.holds(&start))).collect();
        Ok(Self {
            projection: Projection::new(order, &visible(order, locals), |chain| chain, budget)?,
            heads,
        })
    }

    fn is_exhausted(&self, chain: usize) -> bool {
        self.heads[chain] as usize > self.projection.chains[chain].1.len()
    }

    /// Whether the interval that starts at `head` in `chain` meets the one at `other`.
    fn meets(&self, (chain, head): (usize, u32), other: (usize, u32)) -> bool {
        self.projection.clock(other.0, other.1).is_none_or(|end| end[chain] >= head)
    }

    fn head(&self, chain: usize) -> (usize, u32) {
        (chain, self.heads[chain])
    }

    fn end(&self, (chain, head): (usize, u32)) -> Option<EventId> {
        self.projection.chains[chain].1.get(head as usize).copied()
    }

    /// The goals for a relay in which each pass frees the process that guards the next. Going as far
    /// as each guard allows keeps the next from being overrun.
    fn hand_over(&self, relay: &[Pass]) -> Vec<EventId> {
        let mut by_chain = vec![Vec::new(); self.heads.len()];
        relay.iter().enumerate().for_each(|(index, pass)| by_chain[pass.0.0].push(index));
        let (mut goals, mut next) = (Vec::new(), 0);
        while let Some(&(_, guard, _)) = relay.get(next) {
            let allowed = |indices: &Vec<usize>| {
                indices[..indices.partition_point(|&it| !self.meets(guard, relay[it].0))]
                    .last()
                    .copied()
            };
            let furthest = by_chain.iter().filter_map(allowed).fold(next, usize::max);
            goals.extend(self.end(relay[furthest].0));
            next = furthest + 1;
        }
        goals
    }
}

/// A schedule on which the conditions are never all true. There is none exactly if some intervals,
/// one of each, all meet each other (Garg and Waldecker, 1996).
pub fn avoid_all(
    order: &Order,
    locals: &[Condition],
    budget: &Budget,
) -> Result<Option<Vec<EventId>>, Cause> {
    let mut intervals = Intervals::new(order, locals, budget)?;
    let mut passed: Vec<Pass> = Vec::new();
    let (mut latest, mut changed) = (vec![None; locals.len()], Vec::from_iter(0..locals.len()));
    while let Some(chain) = changed.pop() {
        budget.check()?;
        if intervals.is_exhausted(chain) {
            let mut relay: Vec<_> =
                std::iter::successors(latest[chain], |&it: &usize| passed[it].2)
                    .map(|it| passed[it])
                    .collect();
            relay.reverse();
            return Ok(Some(intervals.hand_over(&relay)));
        }
        let others =
            (0..locals.len()).filter(|&other| other != chain && !intervals.is_exhausted(other));
        let mut pairs = others.flat_map(|other| [(chain, other), (other, chain)]);
        if let Some((guard, done)) = pairs
            .find(|&(guard, done)| !intervals.meets(intervals.head(guard), intervals.head(done)))
        {
            passed.push((intervals.head(done), intervals.head(guard), latest[guard]));
            latest[done] = Some(passed.len() - 1);
            intervals.heads[done] += 2;
            changed.extend([chain, done].into_iter().skip(usize::from(chain == done)));
        }
    }
    Ok(None)
}

/// A schedule on which no two of the conditions are true at once. There is none exactly if *meets*
/// has a cycle (Tarafdar and Garg, 1999).
pub fn keep_apart(
    order: &Order,
    locals: &[Condition],
    budget: &Budget,
) -> Result<Option<Vec<EventId>>, Cause> {
    let (mut intervals, mut goals) = (Intervals::new(order, locals, budget)?, Vec::new());
    let mut open = Vec::from_iter(0..locals.len());
    let mut chain = 0;
    while open.len() > 1 {
        budget.check()?;
        // Goes back along `meets` to an interval that no other meets, unless that leads round.
        let mut steps = 0;
        while let Some(&earlier) = open.iter().find(|&&other| {
            other != chain && intervals.meets(intervals.head(other), intervals.head(chain))
        }) {
            (chain, steps) = (earlier, steps + 1);
            if steps > open.len() {
                return Ok(None);
            }
        }
        goals.extend(intervals.end(intervals.head(chain)));
        intervals.heads[chain] += 2;
        if intervals.is_exhausted(chain) {
            open.retain(|&other| other != chain);
            chain = open[0];
        }
    }
    Ok(Some(goals))
}
