//! Splits attempts into eras, each of which is over before the next begins in every reordering.
//!
//! A deadlock lies within one era. Programs that work in phases, or start a thread for each job,
//! thus give many small graphs in place of one in which every pair of threads must be compared.

use everyrun_core::{Budget, Cause};
use rustc_hash::FxHashMap;

use crate::clocks::Clocks;
use crate::event::Event;

struct Era {
    /// The position of its first attempt.
    start: usize,
    /// The last attempt of each of its threads.
    last: FxHashMap<u32, u32>,
}

/// The eras of `attempts`, which are in order, except those that have only one thread.
pub(crate) fn split<'a>(
    attempts: &'a [u32],
    run: &[Event],
    clocks: &Clocks,
    budget: &Budget,
) -> Result<Vec<&'a [u32]>, Cause> {
    let mut eras: Vec<Era> = Vec::new();
    for (start, &attempt) in attempts.iter().enumerate() {
        budget.check()?;
        let thread = run[attempt as usize].thread;
        let mut era = Era { start, last: FxHashMap::default() };
        // What follows all of one era follows the earlier ones too, and so does a thread that has
        // an attempt in a later one.
        while !era.last.contains_key(&thread)
            && let Some(earlier) =
                eras.pop_if(|era| !era.last.values().all(|&last| clocks.orders(last, attempt)))
        {
            let Era { start, mut last } = earlier;
            if last.len() < era.last.len() {
                std::mem::swap(&mut last, &mut era.last);
            }
            for (thread, at) in era.last {
                last.entry(thread).and_modify(|known| *known = at.max(*known)).or_insert(at);
            }
            era = Era { start, last };
        }
        era.last.insert(thread, attempt);
        eras.push(era);
    }
    let ends = eras.iter().skip(1).map(|era| era.start).chain([attempts.len()]);
    let shared = eras.iter().zip(ends).filter(|(era, _)| era.last.len() > 1);
    Ok(shared.map(|(era, end)| &attempts[era.start..end]).collect())
}
