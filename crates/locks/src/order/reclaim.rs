//! Forgets dropped locks without losing a cycle.
//!
//! A dropped lock can still link two requests: if one task took `x` inside `a` and another took `b`
//! inside `x`, then `a` inside `b` could have met them both, whenever it comes. So a lock that
//! several tasks shared is kept a while, and then merged into a *ghost* that stands for all such
//! locks taken at one site, as in the lock classes of Linux's lockdep. That only adds cycles.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::dependency::{FIRST_GHOST, Pattern};
use super::graph::Graph;
use super::request::LockId;
use super::task::Stamp;

/// How many dropped locks are kept as themselves.
const MOST_KEPT: usize = 1024;

#[derive(Debug)]
pub(super) struct Dropped<S> {
    /// Oldest first.
    kept: VecDeque<LockId>,
    ghosts: FxHashMap<S, LockId>,
}

impl<S> Default for Dropped<S> {
    fn default() -> Self {
        Self { kept: VecDeque::new(), ghosts: FxHashMap::default() }
    }
}

impl<S: Copy + Eq + Hash> Graph<S> {
    /// Notes that no later request holds or wants `lock`.
    pub fn forget(&mut self, lock: LockId) {
        if self.shared_at(lock).is_none() {
            return self.replace(lock, None);
        }
        self.dropped.kept.push_back(lock);
        if self.dropped.kept.len() > MOST_KEPT
            && let Some(oldest) = self.dropped.kept.pop_front()
        {
            let ghost = self.shared_at(oldest).map(|site| {
                let next = FIRST_GHOST + self.dropped.ghosts.len() as LockId;
                *self.dropped.ghosts.entry(site).or_insert(next)
            });
            self.replace(oldest, ghost);
        }
    }

    /// A site at which `id` was taken, if it can matter: as a link or as a gate, it must be held
    /// by one request and be wanted or held by a request of another chain.
    fn shared_at(&self, id: LockId) -> Option<S> {
        let lock = self.locks.get(&id)?;
        let occurrences = |number| self.dependencies[number].occurrences.values();
        let holder = lock.holders.iter().flat_map(occurrences).next()?;
        let chain = holder.stamp.epoch.chain;
        let mut all = lock.holders.iter().chain(&lock.seekers).flat_map(occurrences);
        let shared = chain == Stamp::NOBODY || all.any(|it| it.stamp.epoch.chain != chain);
        // Where requests have merged, the one that is kept may name another lock in its place.
        let taken = holder.request.held.iter().find(|held| held.lock == id);
        shared.then(|| taken.unwrap_or(&holder.request.wanted).site)
    }

    /// Puts `ghost` in the place of `id` in every dependency, or else leaves `id` out.
    fn replace(&mut self, id: LockId, ghost: Option<LockId>) {
        let Some(lock) = self.locks.remove(&id) else { return };
        // All must be out of the graph before it is walked again.
        let numbers = lock.holders.union(&lock.seekers);
        let removed: Vec<_> = numbers.filter_map(|&number| self.remove(number)).collect();
        let rename = |&(lock, mode): &_| Some((if lock == id { ghost? } else { lock }, mode));
        for old in removed {
            let Some(wanted) = rename(&old.pattern.wanted) else { continue };
            let pattern = Pattern::new(wanted, old.pattern.held.iter().filter_map(rename));
            if pattern.can_block() {
                self.raise(&pattern);
                let new = self.dependency(pattern);
                old.occurrences.into_values().for_each(|occurrence| new.add(occurrence));
            }
        }
    }
}
