//! A lock-free table from hashes to ids, with linear probing (Laarman, van de Pol and Weber, 2010).
//!
//! A slot holds 32 bits of the hash above an id, or zero. Slots are in the order of their hashes,
//! but for collisions, so growing the table is one pass through memory that reads no state.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use everyrun_core::{Cause, Lease};
use rayon::prelude::*;

use super::Id;
use super::pages::{HUGE_PAGE, Pages};

/// Beyond this, a hash would not reach every slot.
const MOST_SLOTS: usize = 1 << 32;

pub struct Table {
    slots: Pages,
    lease: Lease,
}

impl Table {
    pub fn new(slots: usize, lease: Lease) -> Result<Self, Cause> {
        lease.extend(8 * slots)?;
        Ok(Self { slots: Pages::new(slots)?, lease })
    }

    /// How many entries it takes before probes get long.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.slots.len() / 4 * 3
    }

    /// The slot at which a probe for `hash` starts.
    #[inline(always)]
    pub fn home(&self, hash: u32) -> usize {
        (hash as usize * self.slots.len()) >> 32
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: usize) {
        self.slots.prefetch(slot);
        self.slots.prefetch(slot + 5);
    }

    #[inline(always)]
    pub fn after(&self, slot: usize) -> usize {
        if slot + 1 == self.slots.len() { 0 } else { slot + 1 }
    }

    /// From `slot` on, the first that has `hash`, with its id, or that is free.
    #[inline(always)]
    pub fn scan(&self, mut slot: usize, hash: u32) -> (usize, Option<Id>) {
        loop {
            let entry = self.slots[slot].load(Acquire);
            if entry == 0 || (entry >> 32) as u32 == hash {
                return (slot, (entry != 0).then_some(entry as Id));
            }
            slot = self.after(slot);
        }
    }

    /// Fills a free slot, unless another thread is first.
    #[inline(always)]
    pub fn claim(&self, slot: usize, hash: u32, id: Id) -> bool {
        let entry = u64::from(hash) << 32 | u64::from(id);
        self.slots[slot].compare_exchange(0, entry, AcqRel, Relaxed).is_ok()
    }

    /// Grows by a half, or by less if memory is short. The old slots are given back as the new ones
    /// fill, so only the difference is needed.
    pub fn grow(&mut self) -> Result<(), Cause> {
        let old = self.slots.len();
        let steps = if old < HUGE_PAGE { [3 * old, old] } else { [old / 2, old / 8] };
        let affordable = |&more: &usize| more > 0 && self.lease.extend(8 * more).is_ok();
        let more = steps.map(|more| more.min(MOST_SLOTS - old)).into_iter().find(affordable);
        let new = Pages::new(old + more.ok_or(Cause::Memory)?)?.prefer_huge(0);
        let old = std::mem::replace(&mut self.slots, new);
        old.par_chunks(HUGE_PAGE).enumerate().for_each(|(index, chunk)| {
            for entry in chunk.iter().map(|slot| slot.load(Relaxed)).filter(|&entry| entry != 0) {
                let hash = (entry >> 32) as u32;
                let mut slot = self.home(hash);
                while self.slots[slot].load(Relaxed) != 0 || !self.claim(slot, hash, entry as Id) {
                    slot = self.after(slot);
                }
            }
            old.release(index * HUGE_PAGE..index * HUGE_PAGE + chunk.len());
        });
        Ok(())
    }
}
