//! Bitstate search (Holzmann, 1987): a Bloom filter stands for the states seen, so some are missed.
//!
//! The threads share the filter and search depth first, each in its own order. Only their stacks
//! hold states, and a violation is then looked for exactly among those.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use everyrun_core::{Budget, Cause, Model, StateList, Stats};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::bfs::merged_notes;
use crate::dfs::{Dfs, Order, Visited};
use crate::exhaustive::exhaust;
use crate::probe::search_among;
use crate::search::{Extent, Finding, Goal, Means, Search};
use crate::store::{Id, Pages, hash};

/// The bits set for each state. All are in one word, so one atomic operation sets them.
const BITS: u32 = 3;

/// The edges that an exact search follows first.
const NEAR: u64 = 100_000;

struct Filter {
    words: Pages<AtomicU64>,
    len: usize,
}

/// One thread's view of the filter, and the states on its stack.
struct Lossy<'a> {
    filter: &'a Filter,
    stack: StateList,
    /// The words that the stack may take, and whether a state was dropped for want of more.
    room: usize,
    overflowed: bool,
    /// The sum, over the new states, of the chance that each had of being taken for an old one.
    risk: f64,
}

impl Visited for Lossy<'_> {
    fn enter(&mut self, state: &[u64]) -> Result<Option<Id>, Cause> {
        if self.stack.end() + state.len() > self.room {
            self.overflowed = true;
            return Ok(None);
        }
        let hash = hash(state);
        let word =
            &self.filter.words[((u128::from(hash) * self.filter.len as u128) >> 64) as usize];
        let bits = (0..BITS).fold(0, |bits, index| bits | 1 << (hash >> (6 * index) & 63));
        let old = word.fetch_or(bits, Relaxed);
        if old & bits == bits {
            return Ok(None);
        }
        let chance = (f64::from(old.count_ones()) / 64.0).powi(BITS as i32);
        self.risk += chance / (1.0 - chance);
        let id = self.stack.end() as Id + 1;
        self.stack.push(state);
        Ok(Some(id))
    }

    fn get(&mut self, id: Id) -> &[u64] {
        self.stack.at(id as usize - 1)
    }

    fn leave(&mut self, id: Id) {
        self.stack.truncate((id as usize).saturating_sub(1));
    }
}

struct Swarm<'a, M> {
    model: &'a M,
    goal: &'a Goal,
    effort: u64,
    budget: &'a Budget,
    found: Mutex<Vec<Finding>>,
    stopping: AtomicBool,
}

impl<M: Model> Swarm<'_, M> {
    fn work(&self, search: &mut Dfs<M, Lossy>, depth: &mut usize) -> Result<(), Cause> {
        let (mut known, mut cycles_due, mut reported) = (FxHashSet::default(), 16, (0, 0));
        for step in 0u64.. {
            if !search.expand() {
                break;
            }
            self.budget.check()?;
            if self.stopping.load(Relaxed) || search.transitions > self.effort {
                return Err(if search.transitions > self.effort {
                    Cause::Bound
                } else {
                    Cause::Stopped
                });
            }
            *depth = search.depth().max(*depth);
            let mut faults =
                search.out.faults.iter().filter(|fault| self.goal.kinds.contains(&fault.kind));
            let faulty = faults.any(|&fault| known.insert(fault));
            if faulty || (self.goal.cycles.is_some() && step >= cycles_due) {
                // Searching the stack costs about as much as building it did.
                cycles_due = step + 16 + 4 * search.depth() as u64 + step / 16;
                self.search_stack(&search.visited.stack);
            }
            search.descend()?;
            if step % 1024 == 0 {
                let (states, transitions) =
                    (search.states - reported.0, search.transitions - reported.1);
                self.budget.report(Stats { states, transitions, depth: search.depth() as u64 });
                reported = (search.states, search.transitions);
            }
        }
        Ok(())
    }

    fn search_stack(&self, stack: &StateList) {
        let hashes: FxHashSet<_> = stack.iter().map(hash).collect();
        let new = search_among(self.model, self.goal, self.budget, &|state| {
            hashes.contains(&hash(state))
        });
        let mut found = self.found.lock().expect("no thread panics with the lock");
        for finding in new {
            self.stopping.fetch_or(self.goal.extent == Extent::First, Relaxed);
            if found.iter().all(|known| known.fault != finding.fault) {
                found.push(finding);
            }
        }
    }
}

pub fn search<M: Model>(
    model: &M,
    goal: &Goal,
    effort: u64,
    budget: &Budget,
) -> Result<Search, Cause> {
    // What is near the start is found exactly, and by a shortest run.
    let mut near = exhaust(
        model,
        goal,
        Means { effort: NEAR.min(effort), ..Means::exact(budget) },
        None,
        None,
    );
    near.shrink();
    if goal.extent == Extent::First && !near.others.is_empty() {
        return Ok(near);
    }
    let threads = rayon::current_num_threads();
    // A bounded search needs no more than a word for each state.
    let bytes = (budget.memory() / 2).min(effort.saturating_mul(8)) as usize;
    let room = (budget.memory() as usize / 8 / 8 / threads).min(Id::MAX as usize / 2);
    let lease = budget.lease();
    lease.extend(bytes + 10 * room * threads)?;
    let words = Pages::reserve(bytes as u64)?;
    let filter = Filter { len: words.len().min(bytes / 8).max(1), words };
    let swarm = Swarm {
        model,
        goal,
        effort,
        budget,
        found: Mutex::new(near.others),
        stopping: AtomicBool::new(false),
    };
    let results: Vec<_> = (0..threads)
        .into_par_iter()
        .with_max_len(1)
        .map(|thread| {
            let visited = Lossy {
                filter: &filter,
                stack: StateList::default(),
                room,
                overflowed: false,
                risk: 0.0,
            };
            let (mut search, mut depth) = (Dfs::new(model, visited, Order::nth(thread), budget), 0);
            let cut = swarm.work(&mut search, &mut depth).err();
            (
                cut,
                Stats {
                    states: search.states,
                    transitions: search.transitions,
                    depth: depth as u64,
                },
                search.visited.risk,
                search.visited.overflowed,
                model.notes(&search.scratch),
            )
        })
        .collect();
    let stats = results.iter().map(|it| it.1).fold(Stats::default(), |all, one| all + one);
    let risk: f64 = results.iter().map(|it| it.2).sum();
    let mut search = Search::cut_short(results.iter().find_map(|it| it.0).unwrap_or(Cause::Lossy));
    search.coverage = results
        .iter()
        .all(|it| !it.3)
        .then(|| stats.states as f64 / (stats.states as f64 + risk).max(1.0));
    search.stats = stats;
    search.notes = results.into_iter().map(|it| it.4).fold(near.notes, merged_notes);
    search.others = swarm.found.into_inner().expect("no thread panics with the lock");
    Ok(search)
}
