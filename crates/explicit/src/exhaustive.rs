//! The exact search for faults and accepting cycles.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use everyrun_core::{Cause, Fault, Label, Lease, Model, Path, Stats, Successors};

use crate::bfs::Bfs;
use crate::checkpoint::Faulty;
use crate::cycles::{Cycles, Entry};
use crate::edges::{Edges, Keep};
use crate::partition::Partition;
use crate::path::Parents;
use crate::probe::Probing;
use crate::search::{Extent, Finding, Goal, Means, Search};
use crate::store::Id;
use crate::team::Node;
use crate::worker::Observer;
use crate::{lasso, walk};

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
    effort: u64,
    found: Vec<Faulty>,
    /// Where an accepting cycle is entered, and its edges.
    lasso: Option<(Entry, Vec<(Node, Label)>)>,
    probed: Option<Finding>,
}

impl<M: Model> Exhaustive<'_, M> {
    fn run(&mut self, mut probes: Option<&mut dyn Probing>) -> Result<(), Cause> {
        let begun = self.bfs.begin().map(|earlier| self.found = earlier);
        self.end_level(begun, 0)?;
        let (mut cycles_due, owners) = (1 << 10, self.bfs.means.team.owners().count() as u64);
        while !self.is_satisfied() {
            let (level, frontier) = (self.bfs.finished - 1, self.bfs.frontier());
            let Stats { states, transitions, .. } = self.bfs.stats();
            let is_spent = self.bfs.would_exceed(self.effort);
            if frontier == 0 || is_spent || states >= cycles_due {
                cycles_due = CYCLE_GROWTH * states;
                let looked = self.look_for_cycle();
                self.bfs.save(self.bfs.means.team.settle(looked), &self.found)?;
            }
            match self.lasso {
                Some(_) => break,
                None if frontier == 0 => return Ok(()),
                None if is_spent && self.probed.is_some() => break,
                None if is_spent => return Err(Cause::Bound),
                None => {}
            }
            // The probes have one machine, so they keep pace with one owner.
            let (advanced, probed) = match probes
                .as_mut()
                .and_then(|it| Some((it.due(states / owners)?, it)))
            {
                Some((steps, probes)) => rayon::join(|| self.bfs.advance(), || probes.run(steps)),
                None => (self.bfs.advance(), None),
            };
            if probed.is_some() {
                (self.probed, probes, self.effort) =
                    (probed, None, self.effort.min(2 * transitions + PATIENCE));
            }
            self.end_level(advanced, level)?;
        }
        Err(Cause::Stopped)
    }

    fn look_for_cycle(&mut self) -> Result<(), Cause> {
        let Bfs { store, levels, edges, means, .. } = &self.bfs;
        let Some((edges, acceptance)) = edges.as_ref().zip(self.goal.cycles.as_ref()) else {
            return Ok(());
        };
        let cycles = Cycles { store, edges, acceptance, team: means.team, budget: means.budget };
        if let Some((component, entry)) = cycles.nearest(levels)? {
            let cycle = lasso::cycle(&cycles, &component, entry.node)?;
            self.lasso = Some((entry, cycle));
        }
        Ok(())
    }

    fn is_satisfied(&self) -> bool {
        self.goal.extent == Extent::First && !self.found.is_empty()
    }

    /// Takes over what all threads have found in a level, in an order that they had no part in.
    fn end_level(&mut self, made: Result<(), Cause>, level: usize) -> Result<(), Cause> {
        let (team, mut own) = (self.bfs.means.team, Vec::new());
        for collector in self.bfs.observers() {
            let all =
                std::mem::take(&mut collector.least).into_iter().chain(collector.all.drain(..));
            own.extend(all.map(|(fault, (state, id))| Faulty {
                fault,
                state,
                level,
                node: team.node(id),
            }));
        }
        let (made, news) = self.bfs.census(made, (self.effort, own));
        self.effort = news.iter().map(|it| it.0).fold(self.effort, u64::min);
        let mut new: Vec<_> = news.into_iter().flat_map(|it| it.1).collect();
        new.sort_unstable();
        for faulty in new {
            let is_new = match self.goal.extent {
                Extent::First => self.found.iter().all(|it| it.fault.kind != faulty.fault.kind),
                Extent::EachFault => self.found.iter().all(|it| it.fault != faulty.fault),
                Extent::EachState => true,
            };
            self.found.extend(is_new.then_some(faulty));
        }
        if self.is_satisfied() { made } else { self.bfs.save(made, &self.found) }
    }

    /// Works out the paths to what was found.
    fn conclude(self, search: &mut Search) -> Result<(), Cause> {
        let Self { bfs, found, lasso, probed, .. } = self;
        let team = bfs.means.team;
        search.notes = bfs.notes()?;
        let entries = lasso.iter().map(|(it, _)| (it.level, it.state.clone(), it.node));
        let faults: Vec<_> = found.iter().map(|it| (it.fault, it.node)).collect();
        let parents = Parents::find(
            &bfs,
            found.into_iter().map(|it| (it.level, it.state, it.node)).chain(entries).collect(),
        )?;
        if let Some((entry, cycle)) = lasso.filter(|_| faults.is_empty()) {
            let (nodes, cycle): (Vec<_>, _) = cycle.into_iter().unzip();
            let states = walk::fetch(team, &bfs.store, parents.nodes(entry.node).chain(nodes))?;
            search.others.push(Finding {
                fault: None,
                path: Path { states, cycle },
                shortest: false,
            });
        } else if faults.is_empty() {
            search.others.extend(probed);
        } else if team.is_alone() {
            (search.faults, search.paths) = (faults, Some((bfs.store, parents)));
        } else {
            for (fault, node) in faults {
                let path = Path {
                    states: walk::fetch(team, &bfs.store, parents.nodes(node))?,
                    cycle: Vec::new(),
                };
                search.others.push(Finding { fault: Some(fault), path, shortest: true });
            }
        }
        Ok(())
    }
}

/// Gives up with [`Cause::Bound`] rather than follow more edges than `means` allows.
pub fn exhaust<M: Model>(
    model: &M,
    goal: &Goal,
    means: Means,
    partition: Option<Partition>,
    probes: Option<&mut dyn Probing>,
) -> Search {
    let Means { budget, team, effort, .. } = means;
    let (stopping, lease) = (&AtomicBool::new(false), &budget.lease());
    let collector = || Collector { goal, stopping, lease, least: BTreeMap::new(), all: Vec::new() };
    let edges =
        goal.cycles.as_ref().map(|_| Edges::new(Keep::Classified, team, budget)).transpose();
    let mut exhaustive = match Bfs::new(model, means, partition, edges, collector) {
        Ok(bfs) => Exhaustive { bfs, goal, effort, found: Vec::new(), lasso: None, probed: None },
        Err(cause) => return Search::cut_short(cause),
    };
    let cut = exhaustive.run(probes).err();
    let mut search = Search {
        cut,
        stats: exhaustive.bfs.stats(),
        shares: exhaustive.bfs.shares(),
        ..Search::cut_short(Cause::Stopped)
    };
    // A violation that cannot be shown is not claimed, and nor is anything proved.
    if let Err(cause) = team.settle(exhaustive.conclude(&mut search)) {
        search.cut = Some(cause);
    }
    search
}
