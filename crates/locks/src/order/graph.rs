//! The lock graph, with an edge from each held lock to the one that is wanted.
//!
//! Locks have *levels* that never fall along an edge, so a cycle lies within one level. An edge
//! that climbs, as nearly all do once a program has shown its order, needs no search at all.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dependency::{Dependency, Occurrence, Pattern};
use super::reclaim::Dropped;
use super::request::{Acquisition, LockId, Mode, Request};
use super::search;
use super::task::Task;

/// The requests of a run so far. `S` is the type of a site.
#[derive(Debug)]
pub struct Graph<S> {
    pub(super) locks: FxHashMap<LockId, Lock>,
    pub(super) dependencies: FxHashMap<u64, Dependency<S>>,
    pub(super) dropped: Dropped<S>,
    numbers: FxHashMap<Arc<Pattern>, u64>,
    next_number: u64,
}

#[derive(Debug, Default)]
pub(super) struct Lock {
    pub level: u64,
    /// Whether it has been seen on a ring of edges, so that raising it again is futile.
    tangled: bool,
    /// The dependencies that hold it, and those that want it.
    pub holders: BTreeSet<u64>,
    pub seekers: BTreeSet<u64>,
}

/// What a request adds to the graph.
#[derive(Debug, PartialEq, Eq)]
pub enum Judgement<S> {
    /// Nothing: it was judged before, or nothing can wait for it.
    Known,
    /// No cycle.
    Safe,
    /// A short cycle that it closes. It comes first, and each request waits for the next. A cycle
    /// of one is a task that asks for a lock which it holds.
    Cycle(Vec<Request<S>>),
}

impl<S> Default for Graph<S> {
    fn default() -> Self {
        Self {
            locks: FxHashMap::default(),
            dependencies: FxHashMap::default(),
            dropped: Dropped::default(),
            numbers: FxHashMap::default(),
            next_number: 0,
        }
    }
}

impl<S: Copy + Eq + Hash> Graph<S> {
    /// Judges a request that may block. One that cannot, such as a `try_lock`, is not a request,
    /// though the lock counts as held afterwards.
    ///
    /// The search can take exponential time, and calls `step` as it goes. If that fails, the
    /// request is kept and its error returned: whether it closes a cycle is then unknown.
    pub fn request<E>(
        &mut self,
        task: &Task,
        wanted: Acquisition<S>,
        held: &[Acquisition<S>],
        step: impl FnMut() -> Result<(), E>,
    ) -> Result<Judgement<S>, E> {
        let pattern = Pattern::of(&wanted, held);
        let request = || Request { task: task.name().clone(), wanted, held: held.to_vec() };
        if pattern.holds_against(pattern.wanted) {
            return Ok(Judgement::Cycle(vec![request()]));
        }
        let known = self.numbers.get(&pattern).map(|number| &self.dependencies[number]);
        if !pattern.can_block()
            || known.is_some_and(|it| it.occurrences.contains_key(&task.epoch()))
        {
            return Ok(Judgement::Known);
        }
        let occurrence = Occurrence { stamp: task.stamp(), request: request() };
        let found = match self.raise(&pattern) {
            true => search::cycle(self, &pattern, &occurrence, step),
            false => Ok(None),
        };
        self.dependency(pattern).add(occurrence);
        Ok(found?.map_or(Judgement::Safe, Judgement::Cycle))
    }

    /// How many locks and requests it remembers, as a measure of its memory.
    pub fn size(&self) -> usize {
        let occurrences = self.dependencies.values().map(|it| it.occurrences.len());
        self.locks.len() + occurrences.sum::<usize>()
    }

    /// Restores the levels for the edges of `pattern`. Says whether it may lie on a cycle.
    pub(super) fn raise(&mut self, pattern: &Pattern) -> bool {
        let (wanted, mode) = pattern.wanted;
        let levels =
            pattern.held.iter().map(|&(lock, _)| self.locks.entry(lock).or_default().level);
        let ceiling = levels.max();
        let start = self.locks.entry(wanted).or_default();
        // A writer can join any ring through its lock, by keeping a reader out.
        let queues = mode == Mode::Write && !start.holders.is_empty();
        let Some(ceiling) = ceiling.filter(|&ceiling| ceiling >= start.level) else {
            return queues;
        };
        if start.tangled && start.level == ceiling {
            return true;
        }
        let (mut region, mut stack) = (FxHashSet::from_iter([wanted]), vec![wanted]);
        while let Some(lock) = stack.pop() {
            for number in &self.locks[&lock].holders {
                let (next, _) = self.dependencies[number].pattern.wanted;
                if self.locks[&next].level <= ceiling && region.insert(next) {
                    stack.push(next);
                }
            }
        }
        let ring = pattern.held.iter().any(|(lock, _)| region.contains(lock));
        for id in region {
            let lock = self.locks.entry(id).or_default();
            lock.level = ceiling + u64::from(!ring);
            lock.tangled = ring && (lock.tangled || id == wanted);
        }
        ring || queues
    }

    /// The dependency with this pattern, whose edges must have been [raised](Self::raise).
    pub(super) fn dependency(&mut self, pattern: Pattern) -> &mut Dependency<S> {
        let pattern = Arc::new(pattern);
        let number = *self.numbers.entry(pattern.clone()).or_insert(self.next_number);
        self.dependencies.entry(number).or_insert_with(|| {
            self.next_number += 1;
            self.locks.entry(pattern.wanted.0).or_default().seekers.insert(number);
            for &(lock, _) in &pattern.held {
                self.locks.entry(lock).or_default().holders.insert(number);
            }
            Dependency::new(pattern)
        })
    }

    /// Takes a dependency out of the graph, if it is there.
    pub(super) fn remove(&mut self, number: u64) -> Option<Dependency<S>> {
        let dependency = self.dependencies.remove(&number)?;
        let pattern = &dependency.pattern;
        self.numbers.remove(pattern);
        for (lock, _) in pattern.held.iter().chain([&pattern.wanted]) {
            if let Some(lock) = self.locks.get_mut(lock) {
                lock.holders.remove(&number);
                lock.seekers.remove(&number);
            }
        }
        Some(dependency)
    }
}
