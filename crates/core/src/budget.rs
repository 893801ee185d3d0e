//! What a search may spend, and how far it has come.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU64};

use crate::{Cause, Stats};

/// A handle that an engine shares with whoever watches it. Clones refer to the same budget.
#[derive(Clone, Debug)]
pub struct Budget(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    memory: u64,
    leased: AtomicU64,
    /// Zero, or one more than the index of the cause.
    stop: AtomicU8,
    states: AtomicU64,
    transitions: AtomicU64,
    depth: AtomicU64,
}

impl Budget {
    /// A budget of `memory` bytes, with no end in time until [`Self::stop`] is called.
    pub fn new(memory: u64) -> Self {
        Self(Arc::new(Shared { memory, ..Shared::default() }))
    }

    /// The bytes that the search may use.
    pub fn memory(&self) -> u64 {
        self.0.memory
    }

    /// An empty share of the memory.
    pub fn lease(&self) -> Lease {
        Lease { budget: self.clone(), bytes: AtomicU64::new(0) }
    }

    /// Asks the search to end. The first cause stands.
    pub fn stop(&self, cause: Cause) {
        _ = self.0.stop.compare_exchange(0, cause as u8 + 1, SeqCst, SeqCst);
    }

    /// Takes back a request to end, and counts progress from zero. No search may be running.
    pub fn resume(&self) {
        [&self.0.states, &self.0.transitions].into_iter().for_each(|count| count.store(0, Relaxed));
        self.0.stop.store(0, SeqCst);
    }

    /// Fails with the reason why the search must end, if it must.
    #[inline]
    pub fn check(&self) -> Result<(), Cause> {
        match self.0.stop.load(SeqCst) {
            0 => Ok(()),
            code => Err(Cause::NAMES[usize::from(code) - 1].0),
        }
    }

    /// Adds to the counts of the progress, and sets its depth.
    pub fn report(&self, more: Stats) {
        self.0.states.fetch_add(more.states, Relaxed);
        self.0.transitions.fetch_add(more.transitions, Relaxed);
        self.0.depth.store(more.depth, Relaxed);
    }

    /// Replaces the progress, with that of a whole team.
    pub fn set_progress(&self, all: Stats) {
        self.0.states.store(all.states, Relaxed);
        self.0.transitions.store(all.transitions, Relaxed);
        self.0.depth.store(all.depth, Relaxed);
    }

    /// The work reported so far.
    pub fn progress(&self) -> Stats {
        Stats {
            states: self.0.states.load(Relaxed),
            transitions: self.0.transitions.load(Relaxed),
            depth: self.0.depth.load(Relaxed),
        }
    }
}

impl Default for Budget {
    /// One gibibyte, which suits tests and replays.
    fn default() -> Self {
        Self::new(1 << 30)
    }
}

/// Memory that is counted against a [`Budget`] until this is dropped. Engines extend a lease before
/// they allocate, so they run out of budget before the machine runs out of memory.
#[derive(Debug)]
pub struct Lease {
    budget: Budget,
    bytes: AtomicU64,
}

impl Lease {
    /// Takes `bytes` more, if the budget has them.
    pub fn extend(&self, bytes: usize) -> Result<(), Cause> {
        let (shared, bytes) = (&self.budget.0, bytes as u64);
        let add = |leased: u64| leased.checked_add(bytes).filter(|&total| total <= shared.memory);
        shared.leased.fetch_update(Relaxed, Relaxed, add).map_err(|_| Cause::Memory)?;
        self.bytes.fetch_add(bytes, Relaxed);
        Ok(())
    }

    /// A list of so many items, at the expense of this lease.
    pub fn filled<T: Clone>(&self, item: T, len: usize) -> Result<Vec<T>, Cause> {
        self.extend(len * size_of::<T>())?;
        Ok(vec![item; len])
    }

    /// Makes room in `list` for `more` items, at the expense of this lease.
    #[inline]
    pub fn reserve<T>(&self, list: &mut Vec<T>, more: usize) -> Result<(), Cause> {
        if list.capacity() - list.len() < more {
            let more = more.max(list.len() / 4).max(16);
            self.extend((list.len() + more - list.capacity()) * size_of::<T>())?;
            list.try_reserve_exact(more).map_err(|_| Cause::Memory)?;
        }
        Ok(())
    }

    /// Appends to `list`, at the expense of this lease.
    #[inline]
    pub fn push<T>(&self, list: &mut Vec<T>, item: T) -> Result<(), Cause> {
        self.reserve(list, 1)?;
        list.push(item);
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.budget.0.leased.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leases_share_the_memory_and_give_it_back() {
        let budget = Budget::new(100);
        let (first, second) = (budget.lease(), budget.lease());
        assert_eq!(first.extend(60), Ok(()));
        assert_eq!(second.extend(60), Err(Cause::Memory));
        drop(first);
        assert_eq!(second.extend(100), Ok(()));
    }
}
