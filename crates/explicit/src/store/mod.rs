//! The exact set of the states seen, shared by all threads.
//!
//! Memory latency limits a search, so states are inserted a batch at a time, in three passes that
//! each prefetch for the next: hash, look at the table, compare or write.

mod arena;
mod bits;
mod codec;
mod pages;
mod parcel;
mod table;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arena::Arena;
pub use arena::Writer;
use bits::Bits;
use crossbeam_utils::CachePadded;
use everyrun_core::{Budget, Cause, StateList};
use pages::Intent;
pub use pages::Pages;
pub use parcel::{Copier, Packed, Packer};
use rayon::prelude::*;
use table::{Table, Vacancy};

/// The number of a stored state. Numbers are nearly dense, and none is zero.
pub type Id = u32;

/// The most states in a batch.
const BATCH: usize = 256;

pub struct Store {
    arena: Arena,
    table: Table,
    len: CachePadded<AtomicUsize>,
}

/// One thread's working memory for [`Store::insert_batch`].
#[derive(Default)]
pub struct Batch {
    hashes: VecDeque<u64>,
    /// The id of each state inserted since this was last cleared.
    pub ids: Vec<Id>,
    /// How many in the last batch were new.
    pub new: usize,
}

/// Folded multiplication, as in wyhash, on whole words. It need not resist an adversary, since a
/// collision only costs a comparison.
#[inline(always)]
pub fn hash(state: &[u64]) -> u64 {
    // The first digits of pi.
    const KEYS: [u64; 3] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344, 0xa409_3822_299f_31d0];
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let (pairs, odd) = state.as_chunks();
    let hash = pairs.iter().fold(KEYS[0], |hash, [a, b]| fold(a ^ KEYS[1], b ^ hash));
    fold(odd.first().unwrap_or(&0) ^ KEYS[2], hash)
}

impl Store {
    /// An empty store for so many threads.
    pub fn new(threads: usize, budget: &Budget) -> Result<Self, Cause> {
        // A crowded table must still have room for a batch from each thread.
        let table = Table::new(threads.next_power_of_two() * BATCH, budget)?;
        Ok(Self { arena: Arena::new(budget)?, table, len: CachePadded::default() })
    }

    pub fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    /// A number above every id.
    pub fn id_limit(&self) -> usize {
        self.arena.id_limit()
    }

    /// Whether it must [`Self::grow`] before anything more is inserted.
    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.len() >= self.table.capacity()
    }

    pub fn grow(&mut self) -> Result<(), Cause> {
        self.table.clear_and_grow()?;
        let blocks = self.arena.blocks().with_min_len(32);
        blocks.for_each_init(<(Vec<_>, Vec<_>)>::default, |(buffer, hashes), ids| {
            hashes.clear();
            Bits::with(
                #[inline(always)]
                |bits| {
                    for id in ids.clone() {
                        let (decoder, packed) = self.arena.get(id);
                        let hash = hash(decoder.unpack(bits, packed, buffer));
                        self.table.prefetch(hash, Intent::Write);
                        hashes.push(hash);
                    }
                },
            );
            for (id, &mut hash) in ids.zip(hashes) {
                self.table.add(hash, id);
            }
        });
        Ok(())
    }

    /// Unpacks a state into the start of `buffer`.
    #[inline]
    pub fn get<'b>(&self, id: Id, buffer: &'b mut Vec<u64>) -> &'b [u64] {
        let (decoder, packed) = self.arena.get(id);
        Bits::with(
            #[inline(always)]
            |bits| decoder.unpack(bits, packed, buffer),
        )
    }

    /// Copies some states as they are packed. They must lie in one block.
    pub fn copy(&self, ids: std::ops::Range<Id>, copier: &mut Copier) {
        let (codec, width, words) = self.arena.run(ids);
        copier.add(codec, width, words);
    }

    /// The states with these ids.
    pub fn list(&self, ids: impl IntoIterator<Item = Id>) -> StateList {
        let (mut list, mut buffer) = (StateList::default(), Vec::new());
        ids.into_iter().for_each(|id| list.push(self.get(id, &mut buffer)));
        list
    }

    #[inline(always)]
    fn seek(&self, bits: Bits, state: &[u64], hash: u64) -> Result<Id, Vacancy> {
        self.table.find(
            hash,
            #[inline(always)]
            |id| self.arena.holds(bits, id, state),
        )
    }

    pub fn find(&self, state: &[u64]) -> Option<Id> {
        Bits::with(|bits| self.seek(bits, state, hash(state)).ok())
    }

    /// The id of `state`, and whether it is new.
    #[inline(always)]
    fn find_or_put(
        &self,
        bits: Bits,
        writer: &mut Writer,
        state: &[u64],
        hash: u64,
    ) -> Result<(Id, bool), Cause> {
        loop {
            let vacancy = match self.seek(bits, state, hash) {
                Ok(id) => return Ok((id, false)),
                Err(vacancy) => vacancy,
            };
            let id = self.arena.stage(bits, writer, state)?;
            if self.table.claim(vacancy, hash, id) {
                writer.commit();
                return Ok((id, true));
            }
        }
    }

    /// Inserts one state into a store that one thread has to itself. Gives its id if it is new.
    pub fn insert(&mut self, writer: &mut Writer, state: &[u64]) -> Result<Option<Id>, Cause> {
        if self.is_crowded() {
            self.grow()?;
        }
        let (id, new) = Bits::with(
            #[inline(always)]
            |bits| self.find_or_put(bits, writer, state, hash(state)),
        )?;
        self.arena.seal(writer);
        *self.len.get_mut() += usize::from(new);
        Ok(new.then_some(id))
    }

    /// Tells the batch the hash of a state that will be inserted, so that its bucket can be on its way.
    #[inline(always)]
    pub fn announce(&self, batch: &mut Batch, hash: u64) {
        self.table.prefetch(hash, Intent::Read);
        batch.hashes.push_back(hash);
    }

    /// Inserts some of the announced states, which lie in `states` from `position` on, and returns
    /// the position after them. The store must not be crowded.
    pub fn insert_batch(
        &self,
        writer: &mut Writer,
        batch: &mut Batch,
        states: &StateList,
        mut position: usize,
    ) -> Result<usize, Cause> {
        let Batch { hashes, ids, new } = batch;
        let count = hashes.len().min(BATCH);
        let first = ids.len();
        for &hash in hashes.range(..count) {
            let guess = self.table.guess(hash);
            if guess != 0 {
                self.arena.prefetch(guess);
            }
            ids.push(guess);
        }
        *new = 0;
        let done = Bits::with(
            #[inline(always)]
            |bits| {
                for (id, &hash) in ids[first..].iter_mut().zip(hashes.iter()) {
                    let state = states.at(position);
                    position += state.len();
                    if *id == 0 || !self.arena.holds(bits, *id, state) {
                        let (found, is_new) = self.find_or_put(bits, writer, state, hash)?;
                        *id = found;
                        *new += usize::from(is_new);
                    }
                }
                hashes.drain(..count);
                Ok(position)
            },
        );
        self.arena.seal(writer);
        self.len.fetch_add(*new, Relaxed);
        done
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// Lengths and varying bits both keep growing, so that codecs are widened all along.
    fn random_state(random: &mut fastrand::Rng, age: u32) -> Vec<u64> {
        let words = random.usize(1..2 + age as usize / 2000);
        let mut state: Vec<_> =
            (0..words).map(|_| random.u64(..3) << random.u32(..=age / 400)).collect();
        state[0] = state[0] << 32 | words as u64;
        state
    }

    #[test]
    fn behaves_like_a_map() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut store = Store::new(1, &Budget::default()).unwrap();
        let (mut writers, mut naive) = (<[Writer; 2]>::default(), HashMap::new());
        for age in 0..25_000 {
            let state = random_state(&mut random, age);
            assert_eq!(store.find(&state), naive.get(&state).copied());
            let id = store.insert(&mut writers[random.usize(..2)], &state).unwrap();
            assert_eq!(id.is_none(), naive.contains_key(&state));
            naive.extend(id.map(|id| (state, id)));
        }
        assert_eq!(store.len(), naive.len());
        for (state, &id) in &naive {
            assert_eq!(store.get(id, &mut Vec::new()), state);
        }
        let mut written: Vec<_> =
            writers.iter_mut().flat_map(Writer::take_written).flatten().collect();
        let mut ids: Vec<_> = naive.into_values().collect();
        written.sort_unstable();
        ids.sort_unstable();
        assert_eq!(written, ids);
    }
}
