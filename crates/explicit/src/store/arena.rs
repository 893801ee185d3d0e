//! Packed states, numbered, in the order in which each thread wrote them.
//!
//! A thread writes a *block* of consecutive ids with one codec. Words are written before the table
//! publishes their id and never again, which is why every access here can be relaxed.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use everyrun_core::{Budget, Cause, Lease};
use rayon::prelude::*;

use super::Id;
use super::bits::Bits;
use super::codec::{Decoder, Encoder};
use super::pages::{Intent, Pages};

const BLOCK: usize = 1 << 9;
/// The last id is left out, so that a range of ids has an end.
const BLOCKS: usize = Id::MAX as usize / BLOCK;
/// The most words that a thread takes at a time, unless one state needs more.
const CHUNK: usize = 1 << 16;

pub struct Arena {
    words: Pages<AtomicU64>,
    /// For each block: where it starts, the words in each state, where its codec starts and ends,
    /// and how many states it had when it was last sealed.
    directory: Pages<[AtomicU64; 5]>,
    words_used: CachePadded<AtomicUsize>,
    blocks_used: CachePadded<AtomicUsize>,
    lease: Lease,
}

/// One thread's place in an [`Arena`].
#[derive(Default)]
pub struct Writer {
    encoder: Encoder,
    /// Where the arena has that codec.
    codec: Range<usize>,
    /// What is left of this thread's words, and of its block.
    room: Range<usize>,
    ids: Range<Id>,
    block: usize,
    /// The first id in this block that `written` lacks.
    unlisted: Id,
    written: Vec<Range<Id>>,
}

impl Writer {
    /// Keeps the state that was last staged.
    #[inline(always)]
    pub fn commit(&mut self) {
        self.room.start += self.encoder.packed.len();
        self.ids.start += 1;
    }

    /// The ids that were committed since the last call.
    pub fn take_written(&mut self) -> impl Iterator<Item = Range<Id>> {
        self.list();
        self.written.drain(..)
    }

    fn list(&mut self) {
        if self.unlisted < self.ids.start {
            self.written.push(self.unlisted..self.ids.start);
        }
        self.unlisted = self.ids.start;
    }
}

impl Arena {
    pub fn new(budget: &Budget) -> Result<Self, Cause> {
        Ok(Self {
            words: Pages::reserve(budget.memory())?,
            directory: Pages::reserve(budget.memory().min(40 * BLOCKS as u64))?,
            words_used: CachePadded::default(),
            // Id 0 stands for no state.
            blocks_used: AtomicUsize::new(1).into(),
            lease: budget.lease(),
        })
    }

    /// Where a state's words are, and its codec.
    #[inline(always)]
    fn locate(&self, id: Id) -> (Range<usize>, Range<usize>) {
        let entry = &self.directory[id as usize / BLOCK];
        let [start, width, codec, codec_end] =
            [0, 1, 2, 3].map(|it| entry[it].load(Relaxed) as usize);
        let start = start + id as usize % BLOCK * width;
        (start..start + width, codec..codec_end)
    }

    #[inline(always)]
    pub fn get(&self, id: Id) -> (Decoder<'_>, &[AtomicU64]) {
        let (state, codec) = self.locate(id);
        (Decoder(self.words[codec].as_chunks().0), &self.words[state])
    }

    /// For some ids in one block: their codec, the words of one state, and the words of them all.
    pub fn run(&self, ids: Range<Id>) -> (&[AtomicU64], usize, &[AtomicU64]) {
        let (first, codec) = self.locate(ids.start);
        (&self.words[codec], first.len(), &self.words[first.start..][..first.len() * ids.len()])
    }

    #[inline(always)]
    pub fn holds(&self, bits: Bits, id: Id, state: &[u64]) -> bool {
        let (decoder, packed) = self.get(id);
        decoder.holds(bits, packed, state)
    }

    #[inline(always)]
    pub fn prefetch(&self, id: Id) {
        let (state, _) = self.locate(id);
        self.words.prefetch(state.start, Intent::Read);
        self.words.prefetch(state.end - 1, Intent::Read);
    }

    /// Records how far a writer has come, for [`Self::blocks`].
    #[inline]
    pub fn seal(&self, writer: &Writer) {
        let len = writer.ids.start as usize - writer.block * BLOCK;
        self.directory[writer.block][4].store(len as u64, Relaxed);
    }

    pub fn id_limit(&self) -> usize {
        self.blocks_used.load(Relaxed) * BLOCK
    }

    /// Every id that has been sealed.
    pub fn blocks(&self) -> impl IndexedParallelIterator<Item = Range<Id>> {
        let blocks = self.directory[..self.blocks_used.load(Relaxed)].par_iter().enumerate();
        blocks.map(|(block, entry)| {
            let start = (block * BLOCK) as Id;
            start..start + entry[4].load(Relaxed) as Id
        })
    }

    /// Writes `state` under the writer's next id. Unless it is committed, the next overwrites it.
    #[inline(always)]
    pub fn stage(&self, bits: Bits, writer: &mut Writer, state: &[u64]) -> Result<Id, Cause> {
        if !writer.encoder.pack(bits, state) {
            self.widen(bits, writer, state)?;
        }
        if writer.ids.is_empty() || writer.room.len() < writer.encoder.packed.len() {
            self.open_block(writer)?;
        }
        let packed = writer.encoder.packed.iter_mut().map(std::mem::take);
        self.write(writer.room.start, packed);
        // Claiming a slot waits for these stores, so they must not miss the cache.
        self.words.prefetch(writer.room.start + 32, Intent::Write);
        Ok(writer.ids.start)
    }

    #[inline(always)]
    fn write(&self, start: usize, words: impl Iterator<Item = u64>) {
        self.words[start..].iter().zip(words).for_each(|(to, word)| to.store(word, Relaxed));
    }

    #[cold]
    fn widen(&self, bits: Bits, writer: &mut Writer, state: &[u64]) -> Result<(), Cause> {
        writer.encoder.widen(state);
        writer.encoder.pack(bits, state);
        writer.ids.end = writer.ids.start;
        let codec = writer.encoder.fields.as_flattened();
        writer.codec = self.allocate(codec.len())?;
        self.write(writer.codec.start, codec.iter().copied());
        Ok(())
    }

    #[cold]
    fn open_block(&self, writer: &mut Writer) -> Result<(), Cause> {
        let width = writer.encoder.packed.len();
        if writer.room.len() < width {
            writer.room = self.allocate(width * (CHUNK / width).clamp(1, BLOCK))?;
        }
        let block = self.blocks_used.fetch_add(1, Relaxed);
        let entry = self.directory.get(block).filter(|_| block < BLOCKS).ok_or(Cause::Memory)?;
        self.lease.extend(size_of_val(entry))?;
        let values = [writer.room.start, width, writer.codec.start, writer.codec.end];
        entry.iter().zip(values).for_each(|(to, value)| to.store(value as u64, Relaxed));
        self.seal(writer);
        writer.list();
        writer.block = block;
        writer.unlisted = (block * BLOCK) as Id;
        writer.ids = writer.unlisted..writer.unlisted + BLOCK as Id;
        Ok(())
    }

    fn allocate(&self, words: usize) -> Result<Range<usize>, Cause> {
        self.lease.extend(8 * words)?;
        let start = self.words_used.fetch_add(words, Relaxed);
        (start + words <= self.words.len()).then_some(start..start + words).ok_or(Cause::Memory)
    }
}
