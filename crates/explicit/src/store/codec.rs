//! Packs states to the bits that have been seen to vary.
//!
//! Most bits of a state are the same in every state: a `byte` that counts to 5 has five of them.
//! Nothing is declared or analysed. A codec is widened when a state does not fit it, and states
//! that were packed with the old one keep it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use everyrun_core::state_words;

use super::bits::Bits;

/// How one word of a state is packed: which bits vary, what the others are, and the position in
/// the packed state, in bits, of the varying ones. They never straddle two packed words.
pub type Field = [u64; 3];

/// A word of the arena, which every thread reads, or of a parcel.
pub trait Word {
    fn get(&self) -> u64;
}

impl Word for AtomicU64 {
    #[inline(always)]
    fn get(&self) -> u64 {
        self.load(Relaxed)
    }
}

impl Word for u64 {
    #[inline(always)]
    fn get(&self) -> u64 {
        *self
    }
}

/// A codec as it is stored.
pub struct Decoder<'a, W = AtomicU64>(pub &'a [[W; 3]]);

#[inline(always)]
fn decode<W: Word>(bits: Bits, [mask, fixed, position]: &[W; 3], packed: &[W]) -> u64 {
    let position = position.get();
    let field = packed[position as usize / 64].get() >> (position % 64);
    bits.deposit(field, mask.get()) | fixed.get()
}

// These are plain loops, since a closure would not inherit the processor's features.
impl<W: Word> Decoder<'_, W> {
    /// Whether `packed` holds `state`. Their first words settle whether they are equally long.
    #[inline(always)]
    pub fn holds(self, bits: Bits, packed: &[W], state: &[u64]) -> bool {
        let mut differences = 0;
        for (field, word) in self.0.iter().zip(state) {
            differences |= decode(bits, field, packed) ^ word;
        }
        differences == 0
    }

    /// Unpacks into the start of `buffer`.
    #[inline(always)]
    pub fn unpack<'b>(self, bits: Bits, packed: &[W], buffer: &'b mut Vec<u64>) -> &'b [u64] {
        if buffer.len() < self.0.len() {
            buffer.resize(self.0.len(), 0);
        }
        for (field, word) in self.0.iter().zip(buffer.iter_mut()) {
            *word = decode(bits, field, packed);
        }
        &buffer[..state_words(buffer[0])]
    }
}

/// One thread's current codec.
#[derive(Default)]
pub struct Encoder {
    pub fields: Vec<Field>,
    /// As long as a packed state. Whoever reads it clears it: a `memset` just before packing would
    /// stall the loads that follow.
    pub packed: Vec<u64>,
}

impl Encoder {
    /// Packs `state` and returns whether it fits.
    #[inline(always)]
    pub fn pack(&mut self, bits: Bits, state: &[u64]) -> bool {
        let mut strays = 0;
        for (&[mask, fixed, position], word) in self.fields.iter().zip(state) {
            strays |= (word & !mask) ^ fixed;
            self.packed[position as usize / 64] |= bits.extract(*word, mask) << (position % 64);
        }
        strays == 0 && state.len() <= self.fields.len()
    }

    /// Makes `state` fit, and lays the fields out by best-fit decreasing.
    pub fn widen(&mut self, state: &[u64]) {
        let known = self.fields.len().min(state.len());
        self.fields.extend(state[known..].iter().map(|&word| [0, word, 0]));
        for ([mask, fixed, _], word) in self.fields.iter_mut().zip(state) {
            *mask |= word ^ *fixed;
            *fixed &= !*mask;
        }
        let mut varying: Vec<_> = self.fields.iter_mut().filter(|[mask, ..]| *mask != 0).collect();
        varying.sort_by_key(|[mask, ..]| mask.count_zeros());
        // By the number of bits that they have left: the packed words.
        let mut open = [const { Vec::new() }; 65];
        let mut words = 0;
        for [mask, _, position] in varying {
            let size = mask.count_ones() as usize;
            let fit = (size..64).find_map(|room| Some((room, open[room].pop()?)));
            let (room, word) = fit.unwrap_or((64, words));
            words = words.max(word + 1);
            *position = (64 * word + 64 - room) as u64;
            open[room - size].push(word);
        }
        self.packed = vec![0; words.max(1)];
    }
}
