//! A hash table from sets of bits to big counters, both stored flat.

use everyrun_core::{Budget, Cause, Lease};
use num_bigint::BigUint;

pub struct Table {
    /// The words of a set, and of a counter, least significant first.
    words: usize,
    limbs: usize,
    /// Each set, followed by its counter.
    rows: Vec<u64>,
    len: usize,
    /// Open addressing: zero, or one more than the number of a row.
    index: Vec<u32>,
    lease: Lease,
}

impl Table {
    /// A table that counts the empty set once.
    pub fn new(words: usize, budget: &Budget) -> Result<Self, Cause> {
        let lease = budget.lease();
        let mut rows = lease.filled(0, words + 1)?;
        rows[words] = 1;
        Ok(Self { words, limbs: 1, rows, len: 1, index: Vec::new(), lease })
    }

    /// Empties the table, to receive at most two sets for each of `source`, with its counter
    /// times at most `factor + 1` between them.
    pub fn prepare(&mut self, source: &Self, factor: u32) -> Result<(), Cause> {
        // Rows are numbered in 32 bits.
        if source.len >= 1 << 30 {
            return Err(Cause::Memory);
        }
        // No counter can exceed the sum of them all, so adding never overflows.
        let top: u128 = source.rows().map(|it| u128::from(it.1[source.limbs - 1]) + 1).sum();
        self.limbs = source.limbs + usize::from((top * (u128::from(factor) + 1)) >> 64 != 0);
        self.len = 0;
        self.rows.clear();
        self.index.clear();
        let slots = (4 * source.len).next_power_of_two();
        self.lease.reserve(&mut self.index, slots)?;
        self.index.resize(slots, 0);
        Ok(())
    }

    /// Each set with its counter.
    pub fn rows(&self) -> impl Iterator<Item = (&[u64], &[u64])> {
        self.rows.chunks_exact(self.words + self.limbs).map(|row| row.split_at(self.words))
    }

    /// The words in all rows.
    pub fn size(&self) -> usize {
        self.rows.len()
    }

    /// Adds `count` times `factor` to the counter of `set`.
    #[inline]
    pub fn add(&mut self, set: &[u64], count: &[u64], factor: u32) -> Result<(), Cause> {
        let start = self.find(set)? + self.words;
        let mut carry = 0;
        for (at, limb) in self.rows[start..][..self.limbs].iter_mut().enumerate() {
            let term = u128::from(count.get(at).copied().unwrap_or(0)) * u128::from(factor);
            let sum = u128::from(*limb) + term + carry;
            (*limb, carry) = (sum as u64, sum >> 64);
        }
        debug_assert_eq!(carry, 0);
        Ok(())
    }

    /// Where the row of `set` starts. A new row counts zero.
    #[inline]
    fn find(&mut self, set: &[u64]) -> Result<usize, Cause> {
        // Fibonacci hashing, whose high bits are the good ones.
        let mix = |hash: u64, word: &u64| {
            (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let mut slot = (set.iter().fold(0, mix) >> (64 - self.index.len().ilog2())) as usize;
        let stride = self.words + self.limbs;
        while let Some(row) = self.index[slot].checked_sub(1) {
            let start = row as usize * stride;
            if self.rows[start..][..self.words].iter().eq(set) {
                return Ok(start);
            }
            slot = (slot + 1) & (self.index.len() - 1);
        }
        let start = self.rows.len();
        self.lease.reserve(&mut self.rows, stride)?;
        self.rows.extend_from_slice(set);
        self.rows.resize(start + stride, 0);
        self.len += 1;
        self.index[slot] = self.len as u32;
        Ok(start)
    }

    /// The sum of the counters.
    pub fn total(&self) -> BigUint {
        let halves = |&limb: &u64| [limb as u32, (limb >> 32) as u32];
        self.rows().map(|(_, count)| BigUint::new(count.iter().flat_map(halves).collect())).sum()
    }
}
