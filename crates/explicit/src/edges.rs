//! The edges between stored states.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use everyrun_core::{Budget, Cause, Label, Lease};
use rayon::prelude::*;

use crate::store::{Id, Pages};

/// The bits of an index entry that count a state's edges. The others say where they start.
const DEGREE_BITS: u32 = 24;

/// Which edges are recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    All,
    /// Those whose class is not zero.
    Classified,
}

pub struct Edges {
    keep: Keep,
    index: Pages<AtomicU64>,
    targets: Pages<AtomicU32>,
    /// Beside the targets. Untouched if the model gives no labels, and so stored that zero is idle.
    labels: Pages<AtomicU32>,
    used: CachePadded<AtomicUsize>,
    lease: Lease,
}

impl Edges {
    pub fn new(keep: Keep, budget: &Budget) -> Result<Self, Cause> {
        let bytes = budget.memory();
        Ok(Self {
            keep,
            index: Pages::reserve(bytes)?,
            targets: Pages::reserve(bytes)?,
            labels: Pages::reserve(bytes)?,
            used: CachePadded::default(),
            lease: budget.lease(),
        })
    }

    /// Records the edges of `sources`, each of which comes with where its own end in `targets`.
    pub fn record(
        &self,
        sources: &[(Id, usize)],
        targets: &[Id],
        labels: &[Label],
    ) -> Result<(), Cause> {
        let Some(&(_, total)) = sources.last() else { return Ok(()) };
        let is_kept = |&edge: &usize| self.keep == Keep::All || labels[edge].class != 0;
        let count = (0..total).filter(is_kept).count();
        self.lease.extend(8 * sources.len() + if labels.is_empty() { 4 } else { 8 } * count)?;
        let (mut at, mut from) = (self.used.fetch_add(count, Relaxed), 0);
        if count >> DEGREE_BITS != 0 || at + count > self.targets.len().min(self.labels.len()) {
            return Err(Cause::Memory);
        }
        for &(source, end) in sources {
            let start = at;
            for edge in (from..end).filter(is_kept) {
                self.targets[at].store(targets[edge], Relaxed);
                if let Some(&Label { actor, partner, class }) = labels.get(edge) {
                    let [low, high] = class.to_le_bytes();
                    self.labels[at]
                        .store(u32::from_le_bytes([!actor, !partner, low, high]), Relaxed);
                }
                at += 1;
            }
            from = end;
            if at > start {
                let entry = self.index.get(source as usize).ok_or(Cause::Memory)?;
                entry.store((start as u64) << DEGREE_BITS | (at - start) as u64, Relaxed);
            }
        }
        Ok(())
    }

    /// The numbers of the edges out of a state.
    #[inline]
    pub fn from(&self, id: Id) -> Range<usize> {
        let entry = self.index.get(id as usize).map_or(0, |entry| entry.load(Relaxed)) as usize;
        let start = entry >> DEGREE_BITS;
        start..start + entry % (1 << DEGREE_BITS)
    }

    #[inline]
    pub fn target(&self, edge: usize) -> Id {
        self.targets[edge].load(Relaxed)
    }

    #[inline]
    pub fn successors(&self, id: Id) -> impl ExactSizeIterator<Item = Id> {
        self.targets[self.from(id)].iter().map(|target| target.load(Relaxed))
    }

    #[inline]
    pub fn label(&self, edge: usize) -> Label {
        let [actor, partner, low, high] = self.labels[edge].load(Relaxed).to_le_bytes();
        Label { actor: !actor, partner: !partner, class: u16::from_le_bytes([low, high]) }
    }

    /// For each id below `limit`, `extra` more than the number of edges into it.
    pub fn in_degrees(
        &self,
        limit: usize,
        extra: u32,
        lease: &Lease,
    ) -> Result<Vec<AtomicU32>, Cause> {
        lease.extend(4 * limit)?;
        let degrees: Vec<_> = all_ids(limit).map(|_| AtomicU32::new(extra)).collect();
        all_ids(limit).for_each(|id| {
            self.successors(id).for_each(|to| _ = degrees[to as usize].fetch_add(1, Relaxed))
        });
        Ok(degrees)
    }
}

/// Each id below `limit`, whether or not a state has it. One that none has has no edges.
pub fn all_ids(limit: usize) -> impl IndexedParallelIterator<Item = Id> {
    (0..limit as Id).into_par_iter().with_min_len(1 << 12)
}
