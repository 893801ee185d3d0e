//! The exact search for faults and accepting cycles.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use everyrun_core::{Budget, Cause, Fault, Lease, Model, Path, Stats, Successors};

use crate::bfs::{Bfs, Observer};
use crate::components::Components;
use crate::edges::{Edges, Keep};
use crate::lasso;
use crate::path::Parents;
use crate::probe::Probing;
use crate::search::{Extent, Finding, Goal, Search};
use crate::store::Id;

/// After a probe has found something, the transitions that are always spent on a shorter way.
const PATIENCE: u64 = 2_000_000;
/// What has been built is searched for cycles each time that it has grown so many times larger.
const CYCLE_GROWTH: u64 = 8;

/// One thread's record of the faults in the current level.
struct Collector<'a> {
    goal: &'a Goal,
    stopping: &'a AtomicBool,
    lease: &'a Lease,
    /// The least state with each fault, or with [`Extent::EachState`] all of them.
    least: BTreeMap<Fault, (Vec<u64>, Id)>,
    all: Vec<(Fault, (Vec<u64>, Id))>,
}

impl Observer for Collector<'_> {
    #[inline(always)]
    fn expanded(
        &mut self,
        id: Id,
        state: &[u64],
        out: &mut Successors,
        start: usize,
    ) -> Result<(), Cause> {
        for &fault in out.faults.iter().filter(|fault| self.goal.kinds.contains(&fault.kind)) {
            if self.goal.extent == Extent::EachState {
                self.lease.extend(size_of_val(state))?;
                self.lease.push(&mut self.all, (fault, (state.to_vec(), id)))?;
            } else if self.least.get(&fault).is_none_or(|(least, _)| state < &least[..]) {
                self.least.insert(fault, (state.to_vec(), id));
                self.stopping.fetch_or(self.goal.extent == Extent::First, Relaxed);
            }
        }
        // The rest of the level is still expanded, so that every run reports the same fault.
        if self.stopping.load(Relaxed) {
            out.states.truncate(start);
        }
        Ok(())
    }
}

struct Exhaustive<'a, M: Model> {
    bfs: Bfs<'a, M, Collector<'a>>,
    goal: &'a Goal,
    budget: &'a Budget,
    /// Each with its level.
    found: Vec<(Fault, (usize, Id))>,
    /// The level and id at which an accepting cycle is entered, and its edges.
    lasso: Option<((usize, Id), Vec<usize>)>,
    probed: Option<Finding>,
}

impl<M: Model> Exhaustive<'_, M> {
    fn run(&mut self, mut effort: u64, mut probes: Option<&mut dyn Probing>) -> Result<(), Cause> {
        let started = self.bfs.start();
        self.collect(0);
        started?;
        let mut cycles_due = 1 << 10;
        while !self.is_satisfied() {
            let (level, frontier) = (self.bfs.levels.len() - 1, self.bfs.frontier());
            let Stats { states, transitions, .. } = self.bfs.stats();
            let is_spent = self.bfs.would_exceed(effort);
            if frontier == 0 || is_spent || states >= cycles_due {
                cycles_due = CYCLE_GROWTH * states;
                self.look_for_cycle()?;
            }
            match self.lasso {
                Some(_) => break,
                None if frontier == 0 => return Ok(()),
                None if is_spent && self.probed.is_some() => break,
                None if is_spent => return Err(Cause::Bound),
                None => {}
            }
            let (advanced, probed) = match probes
                .as_mut()
                .and_then(|it| Some((it.due(states)?, it)))
            {
                Some((steps, probes)) => rayon::join(|| self.bfs.advance(), || probes.run(steps)),
                None => (self.bfs.advance(), None),
            };
            if probed.is_some() {
                (self.probed, probes, effort) =
                    (probed, None, effort.min(2 * transitions + PATIENCE));
            }
            self.collect(level);
            advanced?;
        }
        Err(Cause::Stopped)
    }

    /// Takes the cycle that is nearest to the start. States that have not been expanded have no
    /// edges yet, so they are on none.
    fn look_for_cycle(&mut self) -> Result<(), Cause> {
        let Bfs { store, levels, edges, .. } = &self.bfs;
        let Some((edges, acceptance)) = edges.as_ref().zip(self.goal.cycles.as_ref()) else {
            return Ok(());
        };
        let components = Components::find(edges, store.id_limit(), acceptance, self.budget)?;
        let entry = (0..levels.len()).take_while(|_| components.count > 0).find_map(|level| {
            let entries = levels.ids(level).filter(|&id| components.numbers[id as usize] != 0);
            Some((level, entries.min_by_key(|&id| store.get(id, &mut Vec::new()).to_vec())?))
        });
        self.lasso =
            entry.map(|entry| (entry, lasso::cycle(edges, &components, acceptance, entry.1)));
        Ok(())
    }

    fn is_satisfied(&self) -> bool {
        self.goal.extent == Extent::First && !self.found.is_empty()
    }

    /// Takes over what the threads have found in a level, in an order that they had no part in.
    fn collect(&mut self, level: usize) {
        let mut new = Vec::new();
        for collector in self.bfs.observers() {
            new.extend(std::mem::take(&mut collector.least));
            new.append(&mut collector.all);
        }
        new.sort_unstable();
        for (fault, (_, id)) in new {
            let is_new = match self.goal.extent {
                Extent::First => self.found.iter().all(|(known, _)| known.kind != fault.kind),
                Extent::EachFault => self.found.iter().all(|(known, _)| *known != fault),
                Extent::EachState => true,
            };
            self.found.extend(is_new.then_some((fault, (level, id))));
        }
    }
}

/// Gives up with [`Cause::Bound`] rather than follow more than `effort` edges.
pub fn exhaust<M: Model>(
    model: &M,
    goal: &Goal,
    effort: u64,
    budget: &Budget,
    probes: Option<&mut dyn Probing>,
) -> Search {
    let (stopping, lease) = (&AtomicBool::new(false), &budget.lease());
    let collector = || Collector { goal, stopping, lease, least: BTreeMap::new(), all: Vec::new() };
    let edges = goal.cycles.as_ref().map(|_| Edges::new(Keep::Classified, budget)).transpose();
    let mut search = match edges.and_then(|edges| Bfs::new(model, budget, edges, collector)) {
        Ok(bfs) => Exhaustive { bfs, goal, budget, found: Vec::new(), lasso: None, probed: None },
        Err(cause) => return Search::cut_short(cause),
    };
    let cut = search.run(effort, probes).err();
    let Exhaustive { bfs, found, lasso, probed, .. } = search;
    let targets = found.iter().map(|it| it.1).chain(lasso.iter().map(|it| it.0)).collect();
    let parents = Parents::find(model, &bfs.store, &bfs.levels, budget, targets);
    let lasso = lasso.zip(bfs.edges.as_ref()).map(|(((_, entry), cycle), edges)| {
        let ids = parents.ids(entry).chain(cycle.iter().map(|&edge| edges.target(edge)));
        let cycle = cycle.iter().map(|&edge| edges.label(edge)).collect();
        Finding { fault: None, path: Path { states: bfs.store.list(ids), cycle }, shortest: false }
    });
    Search {
        cut,
        stats: bfs.stats(),
        coverage: None,
        others: Vec::from_iter(lasso.or(probed).filter(|_| found.is_empty())),
        faults: found.into_iter().map(|(fault, (_, id))| (fault, id)).collect(),
        paths: Some((bfs.store, parents)),
    }
}
