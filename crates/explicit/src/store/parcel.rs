//! States packed for another machine, or for a checkpoint.
//!
//! A parcel is a list of segments, and needs nothing else to be read. A segment is three numbers (the
//! fields of its codec, the words of a packed state, and its states), the codec, and the states.

use everyrun_core::StateList;

use super::bits::Bits;
use super::codec::{Decoder, Encoder, Field, Word};

/// One thread's parcels, for several receivers.
#[derive(Default)]
pub struct Packer {
    encoder: Encoder,
    parcels: Vec<Parcel>,
    longest: usize,
}

#[derive(Default)]
struct Parcel {
    words: Vec<u64>,
    /// Where the last segment counts its states, unless its codec is out of date.
    counter: Option<usize>,
}

/// Some of the states of one segment.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    codec: &'a [Field],
    width: usize,
    words: &'a [u64],
}

/// A parcel of states that are packed already.
#[derive(Default)]
pub struct Copier {
    parcel: Parcel,
    /// The address of the codec that was last used.
    codec: usize,
    pub unpacked_words: usize,
}

impl Parcel {
    /// Counts so many more states, and gives where their words go.
    #[inline(always)]
    fn extend(&mut self, codec: &[impl Word], width: usize, count: usize) -> &mut Vec<u64> {
        let Self { words, counter } = self;
        let counter = *counter.get_or_insert_with(|| {
            let counter = words.len() + 2;
            words.extend([codec.len() as u64 / 3, width as u64, 0]);
            words.extend(codec.iter().map(Word::get));
            counter
        });
        words[counter] += count as u64;
        words
    }
}

impl Copier {
    pub(super) fn add(&mut self, codec: &[impl Word], width: usize, packed: &[impl Word]) {
        if std::mem::replace(&mut self.codec, codec.as_ptr().addr()) != self.codec {
            self.parcel.counter = None;
        }
        let count = packed.len() / width;
        self.parcel.extend(codec, width, count).extend(packed.iter().map(Word::get));
        self.unpacked_words += count * codec.len() / 3;
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.parcel.words)
    }
}

impl Packer {
    pub fn new(receivers: usize) -> Self {
        Self { parcels: (0..receivers).map(|_| Parcel::default()).collect(), ..Self::default() }
    }

    /// The words in the longest parcel.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Packs each state from `start` on that `receiver` names one for, and takes it out of `states`.
    #[inline]
    pub fn extract(
        &mut self,
        states: &mut StateList,
        start: usize,
        mut receiver: impl FnMut(&[u64]) -> Option<usize>,
    ) {
        Bits::with(
            #[inline(always)]
            |bits| {
                let (mut position, mut kept) = (start, start);
                while position < states.end() {
                    let state = states.at(position);
                    let end = position + state.len();
                    match receiver(state) {
                        Some(receiver) => self.pack(bits, receiver, state),
                        None => {
                            if kept < position {
                                states.words_mut().copy_within(position..end, kept);
                            }
                            kept += end - position;
                        }
                    }
                    position = end;
                }
                states.truncate(kept);
            },
        );
    }

    #[inline(always)]
    fn pack(&mut self, bits: Bits, receiver: usize, state: &[u64]) {
        let Self { encoder, parcels, longest } = self;
        if !encoder.pack(bits, state) {
            encoder.widen(state);
            encoder.pack(bits, state);
            parcels.iter_mut().for_each(|it| it.counter = None);
        }
        let words =
            parcels[receiver].extend(encoder.fields.as_flattened(), encoder.packed.len(), 1);
        words.extend(encoder.packed.iter_mut().map(std::mem::take));
        *longest = words.len().max(*longest);
    }

    /// Empties each parcel onto the end of that receiver's bytes.
    pub fn drain_into(&mut self, bytes: &mut [Vec<u8>]) {
        for (parcel, bytes) in self.parcels.iter_mut().zip(bytes) {
            bytes.extend_from_slice(bytemuck::cast_slice(&parcel.words));
            parcel.words.clear();
            parcel.counter = None;
        }
        self.longest = 0;
    }
}

impl<'a> Packed<'a> {
    /// The states of a parcel, in order, in parts of about so many unpacked words.
    pub fn parts(mut parcel: &'a [u64], unpacked_words: usize) -> impl Iterator<Item = Self> {
        let segment = move || {
            let (&header, rest) = parcel.split_first_chunk::<3>()?;
            let [fields, width, count] = header.map(|it| it as usize);
            let (codec, rest) = rest.split_at(3 * fields);
            let (words, rest) = rest.split_at(width * count);
            parcel = rest;
            let part = move |words| Self { codec: codec.as_chunks().0, width, words };
            Some(words.chunks(width * unpacked_words.div_ceil(fields)).map(part))
        };
        std::iter::from_fn(segment).flatten()
    }

    pub fn len(self) -> usize {
        self.words.len() / self.width
    }

    /// Appends the states to `out`.
    pub fn unpack(self, out: &mut StateList, buffer: &mut Vec<u64>) {
        Bits::with(
            #[inline(always)]
            |bits| {
                for packed in self.words.chunks_exact(self.width) {
                    out.push(Decoder(self.codec).unpack(bits, packed, buffer));
                }
            },
        );
    }
}
