//! Bit-vectors, and arrays of them.

use std::fmt;

/// The type of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    /// The width of an index. A bit-vector is an array with no index, and so with one element.
    pub index: usize,
    /// The width of an element.
    pub width: usize,
}

impl Sort {
    pub const BIT: Self = Self::vector(1);

    pub const fn vector(width: usize) -> Self {
        Self { index: 0, width }
    }

    pub fn is_array(self) -> bool {
        self.index > 0
    }

    pub fn element(self) -> Self {
        Self::vector(self.width)
    }

    /// How many bits a value has, or `usize::MAX` if that is more.
    pub fn bits(self) -> usize {
        2_usize.saturating_pow(self.index as u32).saturating_mul(self.width)
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_array() {
            true => write!(f, "an array from `bitvec {}` to `bitvec {}`", self.index, self.width),
            false => write!(f, "`bitvec {}`", self.width),
        }
    }
}
