//! The edges between stored states.

use std::ops::Range;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use everyrun_core::{Budget, Cause, Label, Lease};
use rayon::prelude::*;

use crate::equations::Set;
use crate::store::{Id, Pages};
use crate::team::{Message, Node, Team};

/// The bits of an index entry that count a state's edges. The others say where they start.
const DEGREE_BITS: u32 = 24;

/// The states whose edges an owner in a team takes up in one round.
const ROUND: usize = 1 << 14;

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
    /// Beside the targets, in a team.
    owners: Option<Pages<AtomicU16>>,
    used: CachePadded<AtomicUsize>,
    lease: Lease,
}

impl Edges {
    pub fn new(keep: Keep, team: &Team, budget: &Budget) -> Result<Self, Cause> {
        let bytes = budget.memory();
        Ok(Self {
            keep,
            index: Pages::reserve(bytes)?,
            targets: Pages::reserve(bytes)?,
            labels: Pages::reserve(bytes)?,
            owners: (!team.is_alone()).then(|| Pages::reserve(bytes)).transpose()?,
            used: CachePadded::default(),
            lease: budget.lease(),
        })
    }

    /// Records the edges of `sources`, each of which comes with the number of edges up to its last.
    /// `target` is asked about each edge in turn, and told its number if it is kept.
    #[inline]
    pub fn record(
        &self,
        sources: &[(Id, usize)],
        labels: &[Label],
        mut target: impl FnMut(usize, Option<usize>) -> Node,
    ) -> Result<(), Cause> {
        let Some(&(_, total)) = sources.last() else { return Ok(()) };
        let is_kept = |&edge: &usize| self.keep == Keep::All || labels[edge].class != 0;
        let count = (0..total).filter(is_kept).count();
        let size =
            4 + if labels.is_empty() { 0 } else { 4 } + if self.owners.is_none() { 0 } else { 2 };
        self.lease.extend(8 * sources.len() + size * count)?;
        let (mut at, mut from) = (self.used.fetch_add(count, Relaxed), 0);
        if count >> DEGREE_BITS != 0 || at + count > self.targets.len().min(self.labels.len()) {
            return Err(Cause::Memory);
        }
        for &(source, end) in sources {
            let start = at;
            for edge in from..end {
                let Node { owner, id } = target(edge, is_kept(&edge).then_some(at));
                if !is_kept(&edge) {
                    continue;
                }
                self.targets[at].store(id, Relaxed);
                self.owners.iter().for_each(|it| it[at].store(owner, Relaxed));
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

    /// Fills in the id of a target that another owner has numbered.
    #[inline]
    pub fn complete(&self, edge: usize, id: Id) {
        self.targets[edge].store(id, Relaxed);
    }

    /// The numbers of the edges out of a state.
    #[inline]
    pub fn from(&self, id: Id) -> Range<usize> {
        let entry = self.index.get(id as usize).map_or(0, |entry| entry.load(Relaxed)) as usize;
        let start = entry >> DEGREE_BITS;
        start..start + entry % (1 << DEGREE_BITS)
    }

    #[inline]
    pub fn node(&self, edge: usize) -> Node {
        Node {
            owner: self.owners.as_ref().map_or(0, |it| it[edge].load(Relaxed)),
            id: self.target(edge),
        }
    }

    /// The id that its owner gives it.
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

    /// Calls `visit` with the source and the target of each edge, at the owner of the target.
    pub fn at_targets(
        &self,
        limit: usize,
        team: &Team,
        visit: impl Fn(Node, Id) + Sync,
    ) -> Result<(), Cause> {
        if team.is_alone() {
            all_ids(limit)
                .for_each(|id| self.successors(id).for_each(|to| visit(Node { owner: 0, id }, to)));
            return Ok(());
        }
        for ids in rounds(limit, team)? {
            let mut mail = team.lists();
            for (id, to) in ids.flat_map(|id| self.from(id).map(move |edge| (id, self.node(edge))))
            {
                mail[usize::from(to.owner)].push((id, to.id));
            }
            team.scatter(mail)?.par_iter().enumerate().for_each(|(owner, edges)| {
                edges.iter().for_each(|&(id, to)| visit(Node { owner: owner as _, id }, to));
            });
        }
        Ok(())
    }

    /// For each id below `limit`, `extra` more than the number of edges into it.
    pub fn in_degrees(
        &self,
        limit: usize,
        extra: u32,
        team: &Team,
        lease: &Lease,
    ) -> Result<Vec<AtomicU32>, Cause> {
        lease.extend(4 * limit)?;
        let degrees: Vec<_> = all_ids(limit).map(|_| AtomicU32::new(extra)).collect();
        self.at_targets(limit, team, |_, to| _ = degrees[to as usize].fetch_add(1, Relaxed))?;
        Ok(degrees)
    }
}

/// The edges that lead into a set.
pub enum Inward<'a> {
    /// On one machine, the set itself says.
    Direct(&'a Edges, &'a Set),
    /// By edge: what the owner of its target said.
    Asked(Vec<bool>, #[expect(dead_code, reason = "it is held for its memory")] Lease),
}

impl<'a> Inward<'a> {
    pub fn new(
        edges: &'a Edges,
        set: &'a Set,
        team: &Team,
        budget: &Budget,
    ) -> Result<Self, Cause> {
        if team.is_alone() {
            return Ok(Self::Direct(edges, set));
        }
        Self::ask(edges, set.members.len(), team, budget, |_| Some(()), |(), id| set.has(id))
    }

    /// The edges whose target gives a true `answer` to their source's `question`, if that has one.
    pub fn ask<Q: Message + Copy>(
        edges: &Edges,
        limit: usize,
        team: &Team,
        budget: &Budget,
        question: impl Fn(Id) -> Option<Q>,
        answer: impl Fn(Q, Id) -> bool,
    ) -> Result<Self, Cause> {
        let lease = budget.lease();
        let mut answers = lease.filled(false, edges.used.load(Relaxed))?;
        for ids in rounds(limit, team)? {
            budget.check()?;
            let asked = ids
                .filter_map(|id| Some((id, question(id)?)))
                .flat_map(|(id, it)| edges.from(id).map(move |edge| (edge, it)));
            let questions =
                asked.clone().map(|(edge, it)| (edges.node(edge).owner, (it, edges.target(edge))));
            asked
                .zip(team.enquire(questions, |(it, id)| answer(it, id))?)
                .for_each(|((edge, _), it)| answers[edge] = it);
        }
        Ok(Self::Asked(answers, lease))
    }

    #[inline]
    pub fn has(&self, edge: usize) -> bool {
        match self {
            Self::Direct(edges, set) => set.has(edges.target(edge)),
            Self::Asked(answers, _) => answers[edge],
        }
    }
}

/// The ids below `limit`, in as many parts as every other owner has.
fn rounds(limit: usize, team: &Team) -> Result<impl Iterator<Item = Range<Id>>, Cause> {
    let greatest = team.share(limit)?.into_iter().max().unwrap_or(0);
    Ok((0..greatest).step_by(ROUND).map(move |it| it.min(limit) as Id..limit.min(it + ROUND) as Id))
}

/// Each id below `limit`, whether or not a state has it. One that none has has no edges.
pub fn all_ids(limit: usize) -> impl IndexedParallelIterator<Item = Id> {
    (0..limit as Id).into_par_iter().with_min_len(1 << 12)
}
