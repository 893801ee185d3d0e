//! Lock dependencies: requests that differ only in who made them, when and where.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::request::{Acquisition, LockId, Mode, Request};
use super::task::{Epoch, Stamp};

/// How many occurrences of one dependency are told apart exactly.
const MOST_EXACT: usize = 64;

/// Ids from here on each stand for many dropped locks, so holding one excludes nobody.
pub(super) const FIRST_GHOST: LockId = 1 << 63;

pub(super) type Claim = (LockId, Mode);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    pub wanted: Claim,
    /// Sorted and distinct.
    pub held: Vec<Claim>,
}

impl Pattern {
    pub fn new(wanted: Claim, held: impl Iterator<Item = Claim>) -> Self {
        let mut held: Vec<_> = held.collect();
        held.sort_unstable();
        held.dedup();
        Self { wanted, held }
    }

    pub fn of<S>(wanted: &Acquisition<S>, held: &[Acquisition<S>]) -> Self {
        let claim = |it: &Acquisition<S>| (it.lock, it.mode);
        Self::new(claim(wanted), held.iter().map(claim))
    }

    /// Whether any request could ever wait for it.
    pub fn can_block(&self) -> bool {
        !self.held.is_empty() || self.wanted.1 == Mode::Write
    }

    /// Whether a request for `claim` waits for it.
    pub fn blocks(&self, claim: Claim) -> bool {
        self.holds_against(claim) || claim.1 == Mode::Read && self.wanted == (claim.0, Mode::Write)
    }

    pub fn holds_against(&self, (lock, mode): Claim) -> bool {
        let rest = &self.held[self.held.partition_point(|held| held.0 < lock)..];
        rest.iter().take_while(|held| held.0 == lock).any(|held| held.1.conflicts(mode))
    }

    /// Whether a gate lock keeps the two from being pending at once.
    pub fn excludes(&self, other: &Self) -> bool {
        self.held.iter().any(|&claim| claim.0 < FIRST_GHOST && other.holds_against(claim))
    }
}

#[derive(Debug)]
pub(super) struct Occurrence<S> {
    pub stamp: Stamp,
    pub request: Request<S>,
}

#[derive(Debug)]
pub(super) struct Dependency<S> {
    pub pattern: Arc<Pattern>,
    pub occurrences: BTreeMap<Epoch, Occurrence<S>>,
    /// The number of occurrences beyond which they are widened.
    limit: usize,
}

impl<S> Dependency<S> {
    pub fn new(pattern: Arc<Pattern>) -> Self {
        Self { pattern, occurrences: BTreeMap::new(), limit: MOST_EXACT }
    }

    pub fn add(&mut self, occurrence: Occurrence<S>) {
        self.insert(occurrence);
        if self.occurrences.len() > self.limit {
            self.widen();
            self.limit = MOST_EXACT.max(2 * self.occurrences.len());
        }
    }

    fn insert(&mut self, occurrence: Occurrence<S>) {
        match self.occurrences.get_mut(&occurrence.stamp.epoch) {
            Some(known) => known.stamp.cover(occurrence.stamp),
            None => _ = self.occurrences.insert(occurrence.stamp.epoch, occurrence),
        }
    }

    /// Keeps one occurrence for each chain that is still in use, and one for all the rest. Each is
    /// concurrent with all that those it replaces were, so no cycle is lost.
    fn widen(&mut self) {
        let mut all = std::mem::take(&mut self.occurrences).into_values().peekable();
        while let Some(mut occurrence) = all.next() {
            let chain = occurrence.stamp.epoch.chain;
            match all.peek_mut().filter(|later| later.stamp.epoch.chain == chain) {
                Some(later) => later.stamp.cover(occurrence.stamp),
                None => {
                    if occurrence.stamp.is_orphan() {
                        occurrence.stamp = Stamp::anytime();
                    }
                    self.insert(occurrence);
                }
            }
        }
    }
}
