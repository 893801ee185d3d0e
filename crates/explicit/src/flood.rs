//! Spreads facts through the stored graph until nothing changes, on all threads of all owners.

use everyrun_core::{Budget, Cause};
use rayon::prelude::*;

use crate::store::Id;
use crate::team::{Node, Rank, Team};

/// What one thread does before it shares out what it has left.
const STINT: usize = 1 << 14;
/// The facts that an owner in a team starts a round with, which bounds what it sends.
const ROUND: usize = 1 << 15;

/// A number that means something to the caller, and one of this owner's states.
pub type Fact = (u32, Id);

pub trait Flood: Sync {
    /// Tells whom a new fact concerns.
    fn spread(&self, fact: Fact, tell: impl FnMut(u32, Node));

    /// Is told something about one of this owner's states. Gives whether that makes it a new fact.
    fn hear(&self, fact: Fact) -> bool;

    /// Runs from the `seeds`, which are new facts, to the end.
    fn run(
        &self,
        mut seeds: impl Iterator<Item = Vec<Fact>>,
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

/// Gives the facts that are left, and what is for other owners. First in, first out, so that states
/// near each other in memory are taken together.
fn stint(flood: &impl Flood, rank: Rank, mut work: Vec<Fact>) -> (Vec<Fact>, Vec<(u32, Node)>) {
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
