//! The states that may lie on a fair, accepting cycle, in a graph that a team holds.
//!
//! A depth-first search cannot be shared out. So a team drops the states that have no way on, and those
//! that cannot reach each thing that a cycle must do, until none is dropped (Emerson and Lei, 1986; as
//! OWCTY, Černá and Pelánek, 2003). That alone takes a pass for each link in a chain of unfair cycles,
//! and any counter makes such a chain. So between passes each state is *coloured* by the greatest random
//! number that it can reach (Orzan, 2004). No cycle has two colours, so the chain falls into pieces, and
//! each pass splits those again.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use everyrun_core::{Cause, Lease};
use rayon::prelude::*;

use crate::components::Debt;
use crate::cycles::Cycles;
use crate::edges::{Inward, all_ids};
use crate::equations::{Predecessors, Set};
use crate::flood::{Along, Flood, batches};
use crate::store::{Id, hash};

const DROPPED: u32 = 0;

struct Survivors<'a> {
    cycles: &'a Cycles<'a>,
    predecessors: &'a Predecessors,
    /// By id.
    colours: Vec<u32>,
}

/// They include every accepting component, and each can reach one without leaving them.
pub fn find(cycles: &Cycles, predecessors: &Predecessors) -> Result<Set, Cause> {
    let (&Cycles { edges, team, budget, .. }, limit) = (cycles, cycles.store.id_limit());
    let lease = budget.lease();
    lease.extend(4 * limit)?;
    let colours = all_ids(limit).map(|id| u32::from(!edges.from(id).is_empty())).collect();
    let mut this = Survivors { cycles, predecessors, colours };
    let mut count = this.count()?;
    for pass in 0.. {
        // This gets out of date within the pass, which only puts some drops off until the next.
        let colour = |id| Some(this.colour(id)).filter(|&it| it != DROPPED);
        let inward =
            Inward::ask(edges, limit, team, budget, colour, |own, id| own == this.colour(id))?;
        this.trim(&inward)?;
        let unpaid = cycles
            .fold(|id| this.is_live(id).then(|| cycles.debt_after(id, &inward))?, Debt::union)?;
        for item in unpaid.unwrap_or(Debt::NONE).items() {
            this.keep_reaching(|id| {
                cycles.debt_after(id, &inward).is_some_and(|it| it.intersection(item).is_paid())
            })?;
        }
        let before = std::mem::replace(&mut count, this.count()?);
        if count == 0 || count == before {
            break;
        }
        drop(inward);
        this.recolour(pass)?;
    }
    cycles.set(|id| this.is_live(id))
}

impl Survivors<'_> {
    fn colour(&self, id: Id) -> u32 {
        self.colours[id as usize]
    }

    fn is_live(&self, id: Id) -> bool {
        self.colour(id) != DROPPED
    }

    fn count(&self) -> Result<u64, Cause> {
        let own = self.colours.iter().filter(|&&it| it != DROPPED).count() as u64;
        Ok(self.cycles.team.share(own)?.into_iter().sum())
    }

    /// A number for each state.
    fn numbers(
        &self,
        number: impl Fn(Id) -> u32 + Sync + Send,
    ) -> Result<(Vec<AtomicU32>, Lease), Cause> {
        let lease = self.cycles.budget.lease();
        lease.extend(4 * self.colours.len())?;
        Ok((all_ids(self.colours.len()).map(|id| AtomicU32::new(number(id))).collect(), lease))
    }

    /// Passes numbers back along the edges within each colour, from the live states that `seed` gives
    /// one. `hear` says whether a state passes on the number that it is told.
    fn spread(
        &self,
        seed: impl Fn(Id) -> Option<u32>,
        hear: impl Fn(u32, Id) -> bool + Sync,
    ) -> Result<(), Cause> {
        let flood = Along::new(
            |id| self.predecessors.of(id),
            |(colour, number), id| colour == self.colour(id) && hear(number, id),
        );
        let seeds = batches(self.colours.len(), |id| {
            Some((self.colour(id), self.is_live(id).then(|| seed(id))??))
        });
        flood.run(seeds, self.cycles.team, self.cycles.budget)
    }

    /// Drops the states whose number is 0.
    fn keep(&mut self, numbers: &[AtomicU32]) {
        self.colours
            .iter_mut()
            .zip(numbers)
            .filter(|it| it.1.load(Relaxed) == 0)
            .for_each(|it| *it.0 = DROPPED);
    }

    /// Drops the states that have no way on.
    fn trim(&mut self, inward: &Inward) -> Result<(), Cause> {
        let ways = |id| self.cycles.edges.from(id).filter(|&it| inward.has(it)).count() as u32;
        let (left, _lease) = self.numbers(ways)?;
        self.spread(
            |id| (ways(id) == 0).then_some(0),
            |_, id| left[id as usize].fetch_sub(1, Relaxed) == 1,
        )?;
        self.keep(&left);
        Ok(())
    }

    /// Drops the states that cannot reach a goal.
    fn keep_reaching(&mut self, is_goal: impl Fn(Id) -> bool + Sync + Send) -> Result<(), Cause> {
        const GOAL: u32 = 2;
        let (reached, _lease) =
            self.numbers(|id| GOAL * u32::from(self.is_live(id) && is_goal(id)))?;
        let number = |id: Id| reached[id as usize].load(Relaxed);
        self.spread(
            |id| (number(id) == GOAL).then_some(0),
            |_, id| number(id) == 0 && reached[id as usize].swap(1, Relaxed) == 0,
        )?;
        self.keep(&reached);
        Ok(())
    }

    /// The greatest numbers go first, since few states then have to pass on a second.
    fn recolour(&mut self, pass: u64) -> Result<(), Cause> {
        let (greatest, _lease) = self.numbers(|_| 0)?;
        let raises = |number, id: Id| {
            greatest[id as usize].load(Relaxed) < number
                && greatest[id as usize].fetch_max(number, Relaxed) < number
        };
        let own = |id| hash(&[pass, self.cycles.team.rank().into(), u64::from(id)]) as u32 | 1;
        for ones in (0..=24).rev().step_by(3) {
            self.spread(
                |id| Some(own(id)).filter(|&it| it.leading_ones() >= ones && raises(it, id)),
                raises,
            )?;
        }
        self.colours = greatest.into_iter().map(AtomicU32::into_inner).collect();
        Ok(())
    }
}
