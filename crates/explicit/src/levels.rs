//! The ids at each distance from the start.

use std::ops::Range;

use everyrun_core::{Budget, Cause, Lease};

use crate::store::Id;

/// The states that a thread takes from a level at a time.
const PIECE: Id = 64;
/// A level with fewer states is quicker on one thread.
pub const WIDE: usize = 256;

/// One owner's part of each level.
pub struct Levels {
    ranges: Vec<Range<Id>>,
    /// Where each level's ranges end.
    ends: Vec<u32>,
    lease: Lease,
}

impl Levels {
    pub fn new(budget: &Budget) -> Self {
        Self { ranges: Vec::new(), ends: Vec::new(), lease: budget.lease() }
    }

    pub fn push(&mut self, mut ranges: impl Iterator<Item = Range<Id>>) -> Result<(), Cause> {
        ranges.try_for_each(|range| self.lease.push(&mut self.ranges, range))?;
        self.lease.push(&mut self.ends, self.ranges.len() as u32)
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// None of them spans two blocks of the arena.
    pub fn ranges(&self, level: usize) -> &[Range<Id>] {
        let start = level.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.ranges[start as usize..self.ends[level] as usize]
    }

    /// The ids in a level.
    pub fn ids(&self, level: usize) -> impl Iterator<Item = Id> {
        self.ranges(level).iter().cloned().flatten()
    }

    /// The number of states in a level.
    pub fn width(&self, level: usize) -> usize {
        self.ranges(level).iter().map(Range::len).sum()
    }

    /// A level, in parts that suit one thread.
    pub fn pieces(&self, level: usize) -> impl Iterator<Item = Range<Id>> {
        self.ranges(level).iter().flat_map(|range| {
            range
                .clone()
                .step_by(PIECE as usize)
                .map(|start| start..start + PIECE.min(range.end - start))
        })
    }
}
