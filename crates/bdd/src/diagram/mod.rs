//! Binary decision diagrams with complement edges, and when to collect and to sift them.

mod apply;
mod dag;
mod sift;

use std::ops::Not;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use everyrun_core::Cause;
use oxidd::bcdd::{BCDDFunction, BCDDManagerRef};
use oxidd::{BooleanFunction, Function, HasWorkers, Manager, ManagerRef, WorkerPool};

use self::apply::{Apply, Halt, STRIDE};
pub use self::dag::Dag;

pub type Variable = u32;
pub type Result<T> = std::result::Result<T, Cause>;
pub type Pace<'a> = &'a (dyn Fn() -> Result<()> + Sync);

type Store<'id> = <BCDDFunction as Function>::Manager<'id>;
type Poll<'a> = &'a (dyn Fn() -> std::result::Result<(), Halt> + Sync);

/// A node with its place in a table, and its share of what is copied while sets travel or are counted.
const NODE_BYTES: u64 = 48;
const CACHE_ENTRY_BYTES: u64 = 20;
const SMALL: usize = 50_000;
const FIRST_COLLECTION: usize = 8000;
/// The nodes that sifting may move: for each step of an operation, for each node that it saves, and in any case.
const SIFTING_SHARE: usize = 2;
const SIFTING_BONUS: usize = 120;
const FREE_SIFTING: usize = 400_000;
const TRIAL_POLLS: usize = 4000;
const TRIAL_NODES: u64 = 1_500_000;
/// OxiDD hands each thread so many nodes at a time.
const CHUNK: usize = 1 << 16;
/// An operation that takes more polls starts again on all threads. The cache has what it had done.
const SEQUENTIAL_POLLS: usize = 64;

/// How much a manager may take. OxiDD's cache cannot grow, and a large one slows a small problem down.
#[derive(Clone, Copy)]
pub struct Room {
    pub memory: u64,
    pub threads: usize,
    /// Whether to have a small cache, and to fail as if out of memory as soon as that no longer fits the problem.
    pub is_trial: bool,
    /// How many share the states. The cache is divided among them.
    pub owners: usize,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Bdd(BCDDFunction);

impl Not for &Bdd {
    type Output = Bdd;

    fn not(self) -> Bdd {
        Bdd(self.0.not().expect("a complement edge takes no node"))
    }
}

impl Bdd {
    pub fn is_false(&self) -> bool {
        !self.0.satisfiable()
    }

    pub fn size(&self) -> usize {
        self.0.node_count()
    }

    pub fn negated_if(&self, negate: bool) -> Self {
        if negate { !self } else { self.clone() }
    }

    /// By variable, values that make it true. As many as may be are false.
    pub fn pick(&self) -> Option<Vec<bool>> {
        let cube = self.0.pick_cube(|_, _, _| false)?;
        Some(cube.into_iter().map(|it| it == oxidd::util::OptBool::True).collect())
    }
}

pub struct Diagrams<'a> {
    manager: BCDDManagerRef,
    pub yes: Bdd,
    pub no: Bdd,
    variables: Vec<Bdd>,
    /// By variable, the number in the block that it starts, or else 0.
    widths: Vec<u32>,
    pace: Pace<'a>,
    threads: usize,
    most_nodes: usize,
    /// The most that OxiDD has addresses for.
    capacity: usize,
    /// In the long run, fewer are not worth clearing the cache for.
    few_nodes: usize,
    /// In percent of the live nodes, how many there are when garbage is next collected.
    slack: usize,
    pub is_trial: bool,
    /// Of the most nodes, after a collection.
    most_live: usize,
    /// The number of nodes, garbage included, at which the next operation first collects.
    collect_at: AtomicUsize,
    is_due: AtomicBool,
    /// The number of live nodes at which a collection is followed by sifting.
    sift_at: AtomicUsize,
    polls: AtomicUsize,
    /// The steps of all operations, at the last sifting.
    sifted: AtomicUsize,
    /// How many in a row have gained little. Each halves the time for the next.
    idle_sifts: AtomicUsize,
    peak: AtomicUsize,
}

impl<'a> Diagrams<'a> {
    /// Has blocks of these `widths`, in this order at first. The variables of a block stay together.
    pub fn new(
        widths: impl Iterator<Item = u32>,
        Room { memory, threads, is_trial, owners }: Room,
        pace: Pace<'a>,
    ) -> Self {
        let widths: Vec<_> = widths
            .flat_map(|width| (0..width).map(move |it| if it == 0 { width } else { 0 }))
            .collect();
        let wanted = if is_trial {
            1 << (widths.len() / 4 + 10).min(17)
        } else {
            (1 << 21) / owners.min(4) as u64
        };
        let entries = 1 << wanted.min(memory / 8 / CACHE_ENTRY_BYTES).max(1).ilog2();
        let most_nodes = ((memory - entries * CACHE_ENTRY_BYTES) / NODE_BYTES).min(if is_trial {
            TRIAL_NODES
        } else {
            1 << 30
        }) as usize;
        // With this much to spare, OxiDD never fails to allocate and never collects by itself.
        let capacity = (most_nodes + most_nodes / 8).max((16 * most_nodes).min(1 << 26))
            + widths.len()
            + 2 * CHUNK * (threads + 2);
        let manager = oxidd::bcdd::new_manager(capacity, entries as usize, threads as u32);
        let (yes, variables) = manager.with_manager_exclusive(|manager| {
            let variables = manager
                .add_vars(widths.len() as u32)
                .map(|it| BCDDFunction::var(manager, it).map(Bdd));
            (
                Bdd(BCDDFunction::t(manager)),
                variables.map(|it| it.expect("there is room")).collect(),
            )
        });
        let first = FIRST_COLLECTION.min(most_nodes);
        Self {
            manager,
            no: !&yes,
            yes,
            variables,
            widths,
            pace,
            threads,
            most_nodes,
            // Workers are there for their memory, so they spend more time to save it.
            slack: if owners > 1 { 140 } else { 300 },
            few_nodes: entries as usize / if is_trial { 1 } else { 4 },
            is_trial,
            most_live: most_nodes / 10 * if is_trial { 2 } else { 9 },
            collect_at: first.into(),
            is_due: false.into(),
            sift_at: (first / 4).into(),
            polls: 0.into(),
            sifted: 0.into(),
            idle_sifts: 0.into(),
            capacity,
            peak: 0.into(),
        }
    }

    pub fn variable(&self, variable: Variable) -> &Bdd {
        &self.variables[variable as usize]
    }

    pub fn pace(&self) -> Result<()> {
        (self.pace)()
    }

    pub fn most_nodes(&self) -> usize {
        self.most_nodes
    }

    /// The most nodes that there have been at once, garbage included.
    pub fn peak_nodes(&self) -> usize {
        self.peak.load(Relaxed).max(self.manager.with_manager_shared(|it| it.num_inner_nodes()))
    }

    /// From the top.
    pub fn order(&self) -> Vec<Variable> {
        self.manager.with_manager_shared(|it| {
            (0..it.num_levels()).map(|level| it.level_to_var(level)).collect()
        })
    }

    /// So many nodes are about to come, and say nothing against the order.
    fn expect(&self, nodes: usize) {
        self.collect_at.fetch_max((2 * nodes).min(self.most_nodes / 2), Relaxed);
        self.sift_at.fetch_max(nodes * 3 / 2, Relaxed);
    }

    /// Tries an operation until it has had the room and the threads that it needs.
    fn run<T: Send>(
        &self,
        operation: impl for<'id> Fn(&Store<'id>, Poll, u32) -> std::result::Result<T, Halt> + Sync,
    ) -> Result<T> {
        if self.is_due.load(Relaxed) {
            self.tidy(0)?;
        }
        let (mut forks, mut room, mut was_full) = (0, 0, false);
        loop {
            let (first_poll, most) = (
                self.polls.load(Relaxed),
                room.max(4 * self.collect_at.load(Relaxed)).min(self.most_nodes),
            );
            let outcome = self.manager.with_manager_shared(|manager| {
                let poll = || {
                    (self.pace)().map_err(Halt::Stopped)?;
                    if self.is_trial && self.polls.load(Relaxed) > TRIAL_POLLS {
                        return Err(Halt::Stopped(Cause::Memory));
                    }
                    let (nodes, polls) =
                        (manager.num_inner_nodes(), self.polls.fetch_add(1, Relaxed) - first_poll);
                    self.is_due.store(nodes > self.collect_at.load(Relaxed), Relaxed);
                    if nodes > most {
                        return Err(Halt::Crowded);
                    }
                    if forks == 0 && self.threads > 1 && polls > SEQUENTIAL_POLLS {
                        Err(Halt::Long)
                    } else {
                        Ok(())
                    }
                };
                match forks {
                    0 => operation(manager, &poll, 0),
                    _ => manager.workers().install(|| operation(manager, &poll, forks)),
                }
            });
            match outcome {
                Ok(result) => return Ok(result),
                Err(Halt::Stopped(cause)) => return Err(cause),
                Err(Halt::Long) => forks = self.threads.ilog2() + 8,
                Err(Halt::Crowded) if was_full => return Err(Cause::Memory),
                Err(Halt::Crowded) => {
                    self.tidy(most)?;
                    (room, was_full) = (4 * most, most == self.most_nodes);
                }
            }
        }
    }

    /// Collects garbage, and sifts if the diagrams have grown or an operation has just `needed` many nodes.
    fn tidy(&self, needed: usize) -> Result<()> {
        self.manager.with_manager_exclusive(|manager| {
            self.peak.fetch_max(manager.num_inner_nodes(), Relaxed);
            manager.gc();
            let before = manager.num_inner_nodes();
            if before.max(needed / 4) > self.sift_at.load(Relaxed) {
                let steps = self.polls.load(Relaxed) * STRIDE as usize;
                let earned = ((steps - self.sifted.swap(steps, Relaxed)) * SIFTING_SHARE)
                    >> self.idle_sifts.load(Relaxed);
                let allowed = earned.max(FREE_SIFTING >> (2 * self.idle_sifts.load(Relaxed)));
                let goes_on = |work, size: usize| {
                    work < allowed + SIFTING_BONUS * before.saturating_sub(size)
                        && (self.pace)().is_ok()
                };
                sift::sift(manager, &self.widths, [self.most_nodes, self.capacity], goes_on);
                let after = manager.num_inner_nodes();
                // Large diagrams take long to sift, even where that pays.
                let least = if after < SMALL { 0 } else { 2 };
                let idle =
                    if after < before / 10 * 9 { least } else { self.idle_sifts.load(Relaxed) + 1 };
                self.idle_sifts.store(idle.min(5), Relaxed);
                self.sift_at.store(after * 3 / 2, Relaxed);
            }
            let (live, grown) = (manager.num_inner_nodes(), self.collect_at.load(Relaxed) / 2 * 3);
            let least = grown.min(self.few_nodes);
            self.collect_at.store(
                (live * self.slack / 100).max(least).min(live.midpoint(self.most_nodes)),
                Relaxed,
            );
            self.is_due.store(false, Relaxed);
            if live > self.most_live { Err(Cause::Memory) } else { Ok(()) }
        })
    }

    /// `f and g`, for some values of the variables of `cube`.
    pub fn and_exists(&self, f: &Bdd, g: &Bdd, cube: &Bdd) -> Result<Bdd> {
        self.run(|manager, poll, forks| {
            let [f, g, cube] = [f, g, cube].map(|it| it.0.as_edge(manager));
            let apply = Apply { manager, poll };
            Ok(Bdd(BCDDFunction::from_edge(
                manager,
                apply.and_exists(f, g, cube, forks)?.into_edge(),
            )))
        })
    }

    /// Puts the second variable of each block in place of the first if `down`, and else the reverse.
    pub fn shift(&self, f: &Bdd, down: bool) -> Result<Bdd> {
        self.run(|manager, poll, forks| {
            let moved = Apply { manager, poll }.shift(f.0.as_edge(manager), down, forks)?;
            Ok(Bdd(BCDDFunction::from_edge(manager, moved.into_edge())))
        })
    }

    pub fn and(&self, f: &Bdd, g: &Bdd) -> Result<Bdd> {
        self.and_exists(f, g, &self.yes)
    }

    pub fn or(&self, f: &Bdd, g: &Bdd) -> Result<Bdd> {
        Ok(!&self.and(&!f, &!g)?)
    }

    pub fn iff(&self, f: &Bdd, g: &Bdd) -> Result<Bdd> {
        self.or(&self.and(f, g)?, &self.and(&!f, &!g)?)
    }

    /// The conjunction of variables with these values.
    pub fn cube(&self, values: impl IntoIterator<Item = (Variable, bool)>) -> Result<Bdd> {
        let mut values: Vec<_> = values.into_iter().collect();
        self.manager.with_manager_shared(|manager| {
            values.sort_unstable_by_key(|it| manager.var_to_level(it.0))
        });
        values.iter().rev().try_fold(self.yes.clone(), |below, &(it, value)| {
            self.and(&self.variable(it).negated_if(!value), &below)
        })
    }
}
