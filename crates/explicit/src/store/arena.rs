//! Packed states, numbered, in the order in which each thread wrote them.
//!
//! A thread writes a *block* of consecutive ids with one codec. Words are written before the table
//! publishes their id and never again, which is why every access here can be relaxed.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use everyrun_core::{Budget, Cause, Lease};

use super::Id;
use super::bits::Bits;
use super::codec::{Decoder, Encoder};
use super::pages::{HUGE_PAGE, Pages};

const BLOCK: usize = 1 << 9;
/// The last id is left out, so that a range of ids has an end.
const BLOCKS: usize = Id::MAX as usize / BLOCK;
/// The most words that a thread takes at a time, unless one state needs more.
const CHUNK: usize = 1 << 16;

pub struct Arena {
    words: Pages,
    /// For each block: where it starts, the words in each state, and where its codec starts and ends.
    directory: Pages,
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
        // A limit on address space may be lower than the budget.
        let sizes = (0..8).map(|halvings| (budget.memory() as usize / 8).min(1 << 40) >> halvings);
        let words = sizes.map(Pages::new).find_map(Result::ok).ok_or(Cause::Memory)?;
        Ok(Self {
            directory: Pages::new(4 * BLOCKS.min(words.len()))?,
            // A small search should not have to wait for a huge page to be cleared.
            words: words.prefer_huge(HUGE_PAGE),
            words_used: CachePadded::default(),
            // Id 0 stands for no state.
            blocks_used: AtomicUsize::new(1).into(),
            lease: budget.lease(),
        })
    }

    /// Where a state's words are, and its codec.
    #[inline(always)]
    fn locate(&self, id: Id) -> (Range<usize>, Range<usize>) {
        let entry = &self.directory.as_chunks::<4>().0[id as usize / BLOCK];
        let [start, width, codec, codec_end] = entry.each_ref().map(|it| it.load(Relaxed) as usize);
        let start = start + id as usize % BLOCK * width;
        (start..start + width, codec..codec_end)
    }

    #[inline(always)]
    pub fn get(&self, id: Id) -> (Decoder<'_>, &[AtomicU64]) {
        let (state, codec) = self.locate(id);
        (Decoder(self.words[codec].as_chunks().0), &self.words[state])
    }

    #[inline(always)]
    pub fn prefetch(&self, id: Id) {
        let (state, _) = self.locate(id);
        self.words.prefetch(state.start);
        self.words.prefetch(state.end - 1);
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
        self.write(writer.room.start, &writer.encoder.packed);
        Ok(writer.ids.start)
    }

    #[inline(always)]
    fn write(&self, start: usize, words: &[u64]) {
        self.words[start..].iter().zip(words).for_each(|(to, &word)| to.store(word, Relaxed));
    }

    #[cold]
    fn widen(&self, bits: Bits, writer: &mut Writer, state: &[u64]) -> Result<(), Cause> {
        writer.encoder.widen(state);
        writer.encoder.pack(bits, state);
        writer.ids.end = writer.ids.start;
        let codec = writer.encoder.fields.as_flattened();
        writer.codec = self.allocate(codec.len())?;
        self.write(writer.codec.start, codec);
        Ok(())
    }

    #[cold]
    fn open_block(&self, writer: &mut Writer) -> Result<(), Cause> {
        let width = writer.encoder.packed.len();
        if writer.room.len() < width {
            writer.room = self.allocate(width * (CHUNK / width).clamp(1, BLOCK))?;
        }
        let block = self.blocks_used.fetch_add(1, Relaxed);
        let entry = self.directory.as_chunks::<4>().0.get(block).ok_or(Cause::Memory)?;
        self.lease.extend(size_of_val(entry))?;
        let values = [writer.room.start, width, writer.codec.start, writer.codec.end];
        entry.iter().zip(values).for_each(|(to, value)| to.store(value as u64, Relaxed));
        writer.list();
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
