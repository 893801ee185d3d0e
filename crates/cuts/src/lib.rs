//! Counts the consistent cuts of a partial order without listing them.
//!
//! Parts of the order that no edge connects are counted apart, and their counts multiplied. Within
//! a part, a sweep decides event by event what a cut contains, and keeps one counter for all the
//! decisions that forbid the same later events. Counting is #P-complete in general, so some orders
//! need more counters than any budget holds.

mod graph;
mod parts;
mod schedule;
mod sweep;
mod table;

use everyrun_core::{Budget, Cause};
use everyrun_events::Order;
use num_bigint::BigUint;

use crate::graph::Graph;
use crate::parts::Parts;
use crate::schedule::SCHEDULES;
use crate::sweep::Sweep;

/// A sweep that spends no more than this on the average block is cheap enough to run alone.
const CHEAP_STEP: i64 = 64;

/// The number of sets of events that hold the causes of all their members, the empty and the full
/// one included. Fails when the budget runs out.
pub fn count(order: &Order, budget: &Budget) -> Result<BigUint, Cause> {
    budget.check()?;
    let parts = Parts::new(order, budget)?;
    let counts = parts.graphs(budget).map(|graph| race(&graph?, budget));
    product(counts.collect::<Result<_, _>>()?, budget)
}

/// No schedule suits every shape of run, and a bad one is exponentially worse. So they take turns,
/// and the race costs a small multiple of the best.
fn race(graph: &Graph, budget: &Budget) -> Result<BigUint, Cause> {
    let debt = |sweep: &Sweep| sweep.work() as i64 - CHEAP_STEP * sweep.steps() as i64;
    let mut waiting = SCHEDULES.iter();
    let mut sweeps: Vec<Sweep> = Vec::new();
    loop {
        budget.check()?;
        let best = (0..sweeps.len()).min_by_key(|&it| debt(&sweeps[it]));
        if best.is_none_or(|it| debt(&sweeps[it]) > 0)
            && let Some(&schedule) = waiting.next()
        {
            sweeps.extend(Sweep::new(graph, schedule, budget).ok());
            continue;
        }
        let best = best.ok_or(Cause::Memory)?;
        match sweeps[best].step() {
            Ok(Some(count)) => return Ok(count),
            Ok(None) => {}
            // The others may do with less, and now have its memory.
            Err(Cause::Memory) => drop(sweeps.remove(best)),
            Err(cause) => return Err(cause),
        }
    }
}

/// Multiplies in pairs, since a running product takes quadratic time.
fn product(mut factors: Vec<BigUint>, budget: &Budget) -> Result<BigUint, Cause> {
    while factors.len() > 1 {
        budget.check()?;
        factors = factors.chunks(2).map(|pair| pair.iter().product()).collect();
    }
    Ok(factors.pop().unwrap_or_else(|| BigUint::from(1u8)))
}

#[cfg(test)]
mod tests;
