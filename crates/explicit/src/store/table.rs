//! A table from hashes to ids that all threads insert into at once.
//!
//! A bucket is one cache line: twelve ids and a byte of each one's hash, so that a few instructions
//! with no branch find the candidates. A full bucket overflows into the next. The table keeps too
//! little of a hash to move an entry, so it grows by being cleared and filled again.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use everyrun_core::{Budget, Cause, Lease};
use rayon::prelude::*;

use super::Id;
use super::pages::{Intent, Pages};

/// Tags fill from the low byte of the first word, and none is zero.
type Bucket = ([AtomicU64; 2], [AtomicU32; SLOTS]);

const SLOTS: usize = 12;

const LOW_BITS: u64 = u64::from_ne_bytes([0x01; 8]);
const HIGH_BITS: u64 = LOW_BITS << 7;

/// The high bit of each byte that is zero.
#[inline(always)]
fn zero_bytes(word: u64) -> u64 {
    !(((word & !HIGH_BITS) + !HIGH_BITS) | word) & HIGH_BITS
}

#[inline(always)]
fn tag(hash: u64) -> u64 {
    (hash & 0xff).max(1)
}

/// A bit for each tag that fits `hash`, which [`slot`] turns into an index.
#[inline(always)]
fn matches([first, second]: [u64; 2], hash: u64) -> u64 {
    let pattern = tag(hash) * LOW_BITS;
    zero_bytes(first ^ pattern) >> 7 | zero_bytes(second ^ pattern) >> 4
}

/// The slot of the lowest of the `matches`, and 0 if there is none.
#[inline(always)]
fn slot(matches: u64) -> usize {
    let bit = matches.trailing_zeros() as usize % 64;
    bit / 8 + bit % 2 * 8
}

/// The words are read one after the other, so the first may be out of date.
#[inline(always)]
fn is_full([first, second]: [u64; 2]) -> bool {
    (first >> 56 != 0) & (second >> 24 != 0)
}

pub struct Table {
    buckets: Pages<Bucket>,
    /// How many are in use.
    len: usize,
    lease: Lease,
}

/// Where an entry that is not in the table would go.
#[derive(Clone, Copy)]
pub struct Vacancy {
    bucket: usize,
    tags: [u64; 2],
}

impl Table {
    pub fn new(len: usize, budget: &Budget) -> Result<Self, Cause> {
        let mut table =
            Self { buckets: Pages::reserve(budget.memory())?, len: 0, lease: budget.lease() };
        table.extend(len)?;
        Ok(table)
    }

    fn extend(&mut self, more: usize) -> Result<(), Cause> {
        self.buckets.get(self.len + more).ok_or(Cause::Memory)?;
        self.lease.extend(more * size_of::<Bucket>())?;
        self.len += more;
        Ok(())
    }

    /// How many entries it takes before probes get long.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.len * (SLOTS - 2)
    }

    /// Empties the table and makes it larger: by the fourth root of ten, so that memory keeps in
    /// proportion to the states from one decade to the next, or by less if memory is short.
    pub fn clear_and_grow(&mut self) -> Result<(), Cause> {
        let old = self.len;
        let more = if old < 1 << 14 { 3 * old } else { old * 778 / 1000 };
        self.extend(more).or_else(|_| self.extend(old / 4))?;
        self.buckets[..old].par_iter().with_min_len(1 << 14).for_each(|(tags, ids)| {
            tags.iter().for_each(|tags| tags.store(0, Relaxed));
            ids.iter().for_each(|id| id.store(0, Relaxed));
        });
        Ok(())
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.len as u128) >> 64) as usize
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64, intent: Intent) {
        self.buckets.prefetch(self.home(hash), intent);
    }

    #[inline(always)]
    fn read(&self, bucket: usize) -> ([u64; 2], &[AtomicU32; SLOTS]) {
        let ([first, second], ids) = &self.buckets[bucket];
        ([first.load(Acquire), second.load(Acquire)], ids)
    }

    /// The id that [`Self::find`] would ask about first, or zero. In that case it prefetches the
    /// bucket that the new entry would go to.
    #[inline(always)]
    pub fn guess(&self, hash: u64) -> Id {
        let home = self.home(hash);
        let (tags, ids) = self.read(home);
        let matches = matches(tags, hash);
        if matches == 0 {
            self.buckets.prefetch(home + usize::from(is_full(tags)), Intent::Write);
            return 0;
        }
        ids[slot(matches)].load(Acquire)
    }

    /// The id under `hash` that `is_wanted`.
    #[inline(always)]
    pub fn find(&self, hash: u64, mut is_wanted: impl FnMut(Id) -> bool) -> Result<Id, Vacancy> {
        let mut bucket = self.home(hash);
        loop {
            let (tags, ids) = self.read(bucket);
            let mut matches = matches(tags, hash);
            while matches != 0 {
                match ids[slot(matches)].load(Acquire) {
                    // Another thread has set the tag, and is about to set the id.
                    0 => std::hint::spin_loop(),
                    id if is_wanted(id) => return Ok(id),
                    _ => matches &= matches - 1,
                }
            }
            if !is_full(tags) {
                return Err(Vacancy { bucket, tags });
            }
            bucket = if bucket + 1 == self.len { 0 } else { bucket + 1 };
        }
    }

    /// Fills a vacancy, unless another thread has changed its bucket.
    #[inline(always)]
    pub fn claim(&self, Vacancy { bucket, tags: seen }: Vacancy, hash: u64, id: Id) -> bool {
        let (tags, ids) = &self.buckets[bucket];
        let word = usize::from(seen[0] >> 56 != 0);
        let byte = (64 - seen[word].leading_zeros()).div_ceil(8) as usize;
        let filled = seen[word] | tag(hash) << (8 * byte);
        let won = tags[word].compare_exchange(seen[word], filled, AcqRel, Relaxed).is_ok();
        if won {
            ids[8 * word + byte].store(id, Release);
        }
        won
    }

    /// Adds an entry that is known to be new.
    #[inline(always)]
    pub fn add(&self, hash: u64, id: Id) {
        while self.find(hash, |_| false).is_err_and(|vacancy| !self.claim(vacancy, hash, id)) {}
    }
}
