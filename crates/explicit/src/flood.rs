//! Spreads facts through the stored graph until nothing changes, on all threads of all owners.

use std::marker::PhantomData;

use everyrun_core::{Budget, Cause};
use rayon::prelude::*;

use crate::store::Id;
use crate::team::{Message, Node, Rank, Team};

/// What one thread does before it shares out what it has left.
const STINT: usize = 1 << 14;
/// The facts that an owner in a team starts a round with, which bounds what it sends.
const ROUND: usize = 1 << 15;

/// A tag that means something to the caller, and one of this owner's states.
pub type Fact<T> = (T, Id);

pub trait Flood: Sync {
    type Tag: Message + Copy + Send + Sync;

    /// Tells whom a new fact concerns.
    fn spread(&self, fact: Fact<Self::Tag>, tell: impl FnMut(Self::Tag, Node));

    /// Is told something about one of this owner's states. Gives whether that makes it a new fact.
    fn hear(&self, fact: Fact<Self::Tag>) -> bool;

    /// Runs from the `seeds`, which are new facts, to the end.
    fn run(
        &self,
        mut seeds: impl Iterator<Item = Vec<Fact<Self::Tag>>>,
        team: &Team,
        budget: &Budget,
    ) -> Result<(), Cause>
    where
        Self: Sized,
    {
        let (mut work, rank) = (Vec::new(), team.rank());
        loop {
            budget.check()?;
            if work.is_empty() {
                work = seeds.find(|it| !it.is_empty()).unwrap_or_default();
            }
            let (is_busy, mut mail) = (!work.is_empty(), team.lists());
            let round =
                work.split_off(if team.is_alone() { 0 } else { work.len().saturating_sub(ROUND) });
            let stints: Vec<_> = round
                .par_chunks(STINT / 8)
                .map(|chunk| stint(self, rank, chunk.to_vec()))
                .collect();
            for (left, sent) in stints {
                work.extend(left);
                sent.into_iter()
                    .for_each(|(tag, Node { owner, id })| mail[usize::from(owner)].push((tag, id)));
            }
            let mail = team.scatter(mail.into_iter().map(|it| (is_busy, it)).collect())?;
            if mail.iter().all(|it| !it.0) {
                return Ok(());
            }
            work.par_extend(
                mail.par_iter()
                    .flat_map(|it| it.1.par_iter().with_min_len(STINT))
                    .filter(|&&it| self.hear(it)),
            );
        }
    }
}

/// A flood in which a state tells its neighbours just what it has heard.
pub struct Along<T, N, H> {
    neighbours: N,
    hear: H,
    tag: PhantomData<T>,
}

impl<T, I, N: Fn(Id) -> I, H: Fn(T, Id) -> bool> Along<T, N, H> {
    pub fn new(neighbours: N, hear: H) -> Self {
        Self { neighbours, hear, tag: PhantomData }
    }
}

impl<T, I, N, H> Flood for Along<T, N, H>
where
    T: Message + Copy + Send + Sync,
    I: Iterator<Item = Node>,
    N: Fn(Id) -> I + Sync,
    H: Fn(T, Id) -> bool + Sync,
{
    type Tag = T;

    #[inline]
    fn spread(&self, (tag, id): Fact<T>, mut tell: impl FnMut(T, Node)) {
        (self.neighbours)(id).for_each(|node| tell(tag, node));
    }

    #[inline]
    fn hear(&self, (tag, id): Fact<T>) -> bool {
        (self.hear)(tag, id)
    }
}

/// The ids below `limit` that have a tag, as seeds. Edges mostly lead to later ids, so starting from the
/// last finds most states already told.
pub fn batches<T>(
    limit: usize,
    tag: impl Fn(Id) -> Option<T>,
) -> impl Iterator<Item = Vec<Fact<T>>> {
    const BATCH: usize = 1 << 18;
    (0..limit).step_by(BATCH).rev().map(move |start| {
        let ids = start as Id..limit.min(start + BATCH) as Id;
        ids.rev().filter_map(|id| Some((tag(id)?, id))).collect()
    })
}

type Leftovers<T> = (Vec<Fact<T>>, Vec<(T, Node)>);

/// Gives the facts that are left, and what is for other owners. First in, first out, so that states
/// near each other in memory are taken together.
fn stint<F: Flood>(flood: &F, rank: Rank, mut work: Vec<Fact<F::Tag>>) -> Leftovers<F::Tag> {
    let (mut done, mut sent) = (0, Vec::new());
    while done < work.len().min(STINT) {
        flood.spread(work[done], |tag, node| match node.owner == rank {
            true => work.extend(flood.hear((tag, node.id)).then_some((tag, node.id))),
            false => sent.push((tag, node)),
        });
        done += 1;
    }
    (work.split_off(done), sent)
}
