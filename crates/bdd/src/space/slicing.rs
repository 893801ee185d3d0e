//! Window functions, and how they are cut and cut again (Heyman, Geist, Grumberg and Schuster, 2000).

use super::{Set, Space};
use crate::diagram::{Bdd, Dag, Result, Variable};

/// The weights of balance against duplication. Each is tried until the slices are even enough.
const WEIGHTS: [f64; 4] = [0.4, 0.6, 0.8, 1.0];
const EVEN: f64 = 0.7;
/// A cut that leaves more of the largest share is not made.
const WORTHWHILE: f64 = 0.9;
/// The largest share is cut again once it is so many times the least.
const DRIFT: f64 = 1.3;

impl Space<'_> {
    fn window_of(&self, rank: usize) -> Bdd {
        self.windows.borrow()[rank].clone()
    }

    pub(super) fn window(&self) -> Bdd {
        self.window_of(self.team.rank())
    }

    /// In terms that are the same for all, whatever their orders.
    pub fn pack(&self, slices: &[Bdd]) -> Dag {
        self.diagrams()
            .export(slices)
            .renamed(|it| self.encoding.latch(it).expect("a set is of states"))
    }

    pub fn unpack(&self, dag: Dag) -> Result<Vec<Bdd>> {
        self.diagrams().import(&dag.renamed(|it| self.latch_variable(it)))
    }

    fn latch_variable(&self, latch: u32) -> Variable {
        self.encoding.variable(self.encoding.circuit.latches[latch as usize].lit)
    }

    /// Sends what is outside this member's window straight to its owners, and joins in what they send.
    pub(super) fn distribute(&self, sets: Vec<Bdd>) -> Result<Vec<Bdd>> {
        if self.team.size() == 1 {
            return Ok(sets);
        }
        let slices = |rank| {
            sets.iter()
                .map(|it| self.diagrams().and(it, &self.window_of(rank)))
                .collect::<Result<Vec<_>>>()
        };
        let parcel = |rank| {
            if rank == self.team.rank() {
                Ok(Dag::default())
            } else {
                slices(rank).map(|it| self.pack(&it))
            }
        };
        let (parcels, mut own) =
            ((0..self.team.size()).map(parcel).collect::<Result<_>>()?, slices(self.team.rank())?);
        drop(sets);
        for dag in self.team.exchange(parcels)? {
            for (own, more) in own.iter_mut().zip(self.unpack(dag)?) {
                *own = self.diagrams().or(own, &more)?;
            }
        }
        Ok(own)
    }

    /// Moves a part of the largest share to the least, for as long as that helps.
    pub(super) fn rebalance(&self) -> Result<()> {
        for _ in self.team.owners().skip(1) {
            let sets = self.live_sets();
            let own = self.pack(&sets.iter().map(Set::slice).collect::<Vec<_>>());
            let loads = self.team.share((own.nodes.len(), self.slice_at))?;
            let owners = || self.team.owners().map(|rank| (loads[rank].0, rank));
            let ((most, giver), (least, taker)) =
                (owners().max().unwrap_or_default(), owners().min().unwrap_or_default());
            if most <= loads[giver].1.max(self.rest_until.get())
                || (most as f64) < least as f64 * DRIFT
            {
                break;
            }
            let cut =
                Some(own).filter(|_| self.team.rank() == giver).and_then(|it| best_cut(&it, least));
            let Some((latch, value)) = self.team.first(cut)? else {
                self.rest_until.set(most + most / 4);
                break;
            };
            let given = self.diagrams().and(
                &self.window_of(giver),
                &self.diagrams().variable(self.latch_variable(latch)).negated_if(!value),
            )?;
            let mut windows = self.windows.borrow().clone();
            windows[giver] = self.diagrams().and(&windows[giver], &!&given)?;
            windows[taker] = self.diagrams().or(&windows[taker], &given)?;
            self.windows.replace(windows);
            // Nobody lets go of a state before its new owner has it, since the sets are saved after a failure.
            let slices = self.team.agree(self.distribute(sets.iter().map(Set::slice).collect()))?;
            sets.iter().zip(slices).for_each(|(set, slice)| _ = set.0.replace(slice));
        }
        Ok(())
    }
}

/// The latch and its value for the part to give to a member that has `load` nodes already.
fn best_cut(dag: &Dag, load: usize) -> Option<(u32, bool)> {
    let whole = dag.nodes.len() as f64;
    let cuts = dag.support().into_iter().flat_map(|latch| {
        let sizes = [false, true].map(|value| dag.cofactor_size(latch, value));
        let duplication = (sizes[0] + sizes[1]) as f64 / whole - 1.0;
        [0, 1].map(|given| {
            (
                (latch, given == 1),
                (sizes[given] + load).max(sizes[1 - given]) as f64 / whole,
                duplication,
            )
        })
    });
    let cuts: Vec<_> = cuts.collect();
    let cheapest = |weight: f64| {
        let cost = |&(_, largest, duplication): &(_, f64, f64)| {
            weight * largest + (1.0 - weight) * duplication
        };
        cuts.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))
    };
    let best = WEIGHTS.into_iter().filter_map(cheapest).find(|it| it.1 < EVEN).or(cheapest(1.0))?;
    (best.1 < WORTHWHILE).then_some(best.0)
}
