//! Partial-order reduction, and the merging of local statements.
//!
//! It is a two-phase search (Nalumasu and Gopalakrishnan, 2002). After each step, every process that
//! has exactly one step, and a safe one, takes it at once, and only the state where that ends is
//! stored. In a stored state, a process with a choice of safe steps is expanded alone, as an ample
//! set (Peled, 1993).
//!
//! All of it is a function of the state, and no automaton has a say. So the result is simply a
//! smaller model, which any thread or engine can search. A step that would fault is never taken
//! early.

mod footprint;
mod outlook;
mod prospect;
mod removal;
mod safe;

use std::hash::BuildHasher;
use std::sync::Arc;

use everyrun_core::Successors;
use rustc_hash::FxBuildHasher;

use self::footprint::Map;
use self::prospect::{Prospect, prospects};
use self::safe::{Judge, constant_bytes};
use crate::machine::{Machine, Routines, Sequences};
use crate::program::Program;

/// Which safe steps may be taken early. Each preserves less than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Freedom {
    /// Only those that enable nothing in another process. This preserves weak fairness.
    Local,
    /// Any that is its process's only step. This preserves CTL* without `next`.
    Deterministic,
    /// Any. This preserves faults, and LTL without `next`.
    Any,
}

/// A run of safe steps stops at about one in this many of the loops that it closes.
const LOOPS_BETWEEN_STOPS: u64 = 32;

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Reorder {
    freedom: Freedom,
    map: Map,
    /// In the order of [`Routines::spots`].
    prospects: Vec<Prospect>,
    constants: Vec<Vec<usize>>,
}

/// One thread's working memory.
#[derive(Default)]
pub struct Scratch {
    judge: Judge,
    /// The successors by one process.
    pub trial: Successors,
    checkpoint: Vec<u64>,
}

/// What takes steps.
pub struct Engine<'a> {
    pub routines: &'a Routines,
    pub machine: &'a mut Machine,
    pub sequences: &'a mut Sequences,
}

impl Reorder {
    /// `None` if no step of `program` could be taken early.
    pub fn new(program: &Arc<Program>, freedom: Freedom) -> Option<Self> {
        // With these, any step can matter to any process.
        let uses = program.uses;
        if uses.last || uses.priorities || uses.process_queries {
            return None;
        }
        let map = Map::new(program);
        let (prospects, constants) =
            (prospects(program, &map, freedom), constant_bytes(program, &map));
        prospects.iter().any(|it| it.is_candidate).then_some(Self {
            freedom,
            map,
            prospects,
            constants,
        })
    }

    #[inline]
    fn prospect(&self, machine: &Machine, state: &[u64], pid: usize) -> Prospect {
        let prospect = self.prospects[machine.processes()[pid].spot(state)];
        let is_blocked = prospect.waits_for_younger & (pid + 1 < machine.processes().len());
        Prospect { is_candidate: prospect.is_candidate & !is_blocked, ..prospect }
    }

    /// Whether any process is worth a closer look.
    #[inline]
    pub fn has_candidate(&self, engine: &mut Engine, state: &[u64]) -> bool {
        engine.machine.enter(engine.routines, state);
        (0..engine.machine.processes().len())
            .any(|pid| self.prospect(engine.machine, state, pid).is_candidate)
    }

    /// Puts the successors by a process of the entered state in `scratch.trial`, and returns how
    /// many there are. That is none unless they are safe and free of faults.
    fn try_process(
        &self,
        engine: &mut Engine,
        scratch: &mut Scratch,
        state: &[u64],
        pid: usize,
        surveyed: &mut bool,
    ) -> usize {
        let Engine { routines, machine, sequences } = engine;
        // Most candidates are blocked, which is quicker to find than whether they are safe.
        scratch.trial.clear();
        machine.step_alone(routines, state, pid, &mut scratch.trial.states);
        if !machine.pending.is_empty() {
            sequences.finish(machine, routines, &mut scratch.trial);
            machine.enter(routines, state);
        }
        if scratch.trial.states.is_empty() || !scratch.trial.faults.is_empty() {
            return 0;
        }
        if !self.prospect(machine, state, pid).is_private {
            if !std::mem::replace(surveyed, true) {
                scratch.judge.survey(machine, &routines.program, &self.map, &self.constants, state);
            }
            if !scratch.judge.is_safe(machine, &routines.program, &self.map, state, pid) {
                return 0;
            }
        }
        scratch.trial.states.iter().count()
    }

    /// Takes deterministic safe steps from `state`, and tells `passed` of each state on the way.
    ///
    /// Such steps can go on for long, or for ever. So that runs which meet also stop together, one
    /// stops where the state's hash says so, or else at the least hash on a cycle (Brent, 1980).
    pub fn settle(
        &self,
        engine: &mut Engine,
        scratch: &mut Scratch,
        state: &mut Vec<u64>,
        mut passed: impl FnMut(&[u64]),
    ) {
        let (mut pid, mut idle, mut surveyed) = (0, 0, false);
        let (mut loops, mut marked, mut least, mut goal) = (0u64, usize::MAX, u64::MAX, None);
        engine.machine.enter(engine.routines, state);
        while idle < engine.machine.processes().len() {
            pid %= engine.machine.processes().len();
            let prospect = self.prospect(engine.machine, state, pid);
            if !prospect.is_candidate
                || self.try_process(engine, scratch, state, pid, &mut surveyed) != 1
            {
                (pid, idle) = (pid + 1, idle + 1);
                continue;
            }
            let process = engine.machine.processes()[pid];
            let number = |state: &[u64]| {
                engine.routines.program.proctypes[process.proctype].locations
                    [process.location(state)]
                .number
            };
            let next = scratch.trial.states.words();
            // Every loop has a step that does not go up.
            let closes_loop = prospect.may_cycle
                && !engine.machine.is_removed(next, pid)
                && number(next) <= number(state);
            next.clone_into(state);
            engine.routines.program.clear_movers(state);
            engine.machine.enter(engine.routines, state);
            (idle, surveyed) = (0, false);
            passed(state);
            if closes_loop {
                let hash = FxBuildHasher.hash_one(&state);
                if goal.is_none() && marked == pid && scratch.checkpoint == *state {
                    goal = Some(least.min(hash));
                }
                if hash.is_multiple_of(LOOPS_BETWEEN_STOPS) || goal == Some(hash) {
                    return;
                }
                (loops, least) = (loops + 1, least.min(hash));
                if loops.is_power_of_two() {
                    (marked, least) = (pid, hash);
                    scratch.checkpoint.clone_from(state);
                }
            }
        }
    }

    /// The next process from `pid` on that has a choice of safe steps, which are then in
    /// `scratch.trial`, and whether a cycle of such steps could leave the others waiting for ever.
    pub fn ample(
        &self,
        engine: &mut Engine,
        scratch: &mut Scratch,
        state: &[u64],
        pid: usize,
    ) -> Option<(usize, bool)> {
        if self.freedom != Freedom::Any {
            return None;
        }
        let mut surveyed = false;
        engine.machine.enter(engine.routines, state);
        (pid..engine.machine.processes().len()).find_map(|pid| {
            let Prospect { is_candidate, may_cycle, .. } =
                self.prospect(engine.machine, state, pid);
            (is_candidate && self.try_process(engine, scratch, state, pid, &mut surveyed) > 0)
                .then_some((pid, may_cycle))
        })
    }
}
