//! A program as a transition system.

use std::sync::Arc;

use everyrun_core::{Budget, Fault, FaultKind, Label, Model, StateList, Successors};

use crate::lower::Grain;
use crate::machine::{Machine, Routines, Sequences, Tiering, bytes};
use crate::program::Program;
use crate::protocol::{Event, EventKind};
use crate::reorder::{self, Engine, Freedom, Reorder};

pub(crate) const DEADLOCK: Fault = Fault { kind: FaultKind::Deadlock, site: 0 };

/// The states and steps of a Promela model. An `atomic` or `d_step` sequence is one edge.
pub struct PromelaModel {
    pub(crate) routines: Routines,
    reorder: Option<Arc<Reorder>>,
    /// Whether an edge is just a step of the program.
    is_plain: bool,
}

/// One thread's working memory.
pub struct Scratch {
    machine: Machine,
    sequences: Sequences,
    reorder: reorder::Scratch,
    /// The states after the claim's step, and then those after the program's.
    claimed: StateList,
    steps: Successors,
    state: Vec<u64>,
}

/// One step of the program within an edge.
pub(crate) struct Leg {
    pub from: Vec<u64>,
    pub to: Vec<u64>,
    pub label: Label,
}

/// The fault for something that happened in a never claim.
fn claim_fault(event: Event) -> Option<Fault> {
    let fault = event.fault()?;
    Some(if event.kind == EventKind::AssertionFailed {
        Fault { kind: FaultKind::Claim, ..fault }
    } else {
        fault
    })
}

impl PromelaModel {
    pub(crate) fn new(program: Arc<Program>, freedom: Option<Freedom>, tiering: Tiering) -> Self {
        let reorder = freedom.and_then(|freedom| Reorder::new(&program, freedom));
        Self::assemble(program, reorder.map(Arc::new), tiering)
    }

    /// The same model, with no machine code.
    pub(crate) fn interpreted(&self) -> Self {
        Self::assemble(Arc::clone(&self.routines.program), self.reorder.clone(), Tiering::Never)
    }

    /// Its guarded commands, with every reduction that was chosen for them. Checkpoints hold these
    /// bytes, so a change to what they are made of needs a new version of that format.
    pub fn lowered(&self) -> Vec<u8> {
        postcard::to_stdvec(&(&self.routines.program, &self.reorder))
            .expect("every list has a length")
    }

    /// The model that gave these [bytes](Self::lowered). It is interpreted, since only commands that
    /// were made from source here are sure to stay inside their state.
    pub fn from_lowered(bytes: &[u8]) -> Option<Self> {
        let (program, reorder) = postcard::from_bytes(bytes).ok()?;
        Some(Self::assemble(program, reorder, Tiering::Never))
    }

    fn assemble(program: Arc<Program>, reorder: Option<Arc<Reorder>>, tiering: Tiering) -> Self {
        let is_plain = reorder.is_none()
            && program.instruments.movers.is_none()
            && program.watched(true).is_none();
        Self { routines: Routines::new(program, Grain::Sequence, tiering), reorder, is_plain }
    }

    /// Whether it leaves out orders of steps, so that its shortest runs need not be the program's.
    pub fn reorders(&self) -> bool {
        self.reorder.is_some()
    }

    #[inline]
    fn step(
        &self,
        state: &[u64],
        machine: &mut Machine,
        sequences: &mut Sequences,
        out: &mut Successors,
    ) {
        if !machine.step_any(&self.routines, state, &mut out.states)
            && !machine.at_valid_end(&self.routines, state)
        {
            out.faults.push(DEADLOCK);
        }
        if !machine.pending.is_empty() {
            sequences.finish(machine, &self.routines, out);
        }
    }

    /// The labels of the step that made `state`: one for each partner, or one with none.
    fn labels(&self, state: &[u64]) -> impl Iterator<Item = Label> {
        let movers = self.routines.program.instruments.movers.clone().unwrap_or_default();
        let (actor, partners) = bytes(state)[movers.start as usize..movers.end as usize]
            .split_first()
            .unwrap_or((&0, &[]));
        let is_partner = |&pid: &u8| partners[usize::from(pid / 8)] >> (pid % 8) & 1 == 1;
        let alone = partners.iter().all(|&bits| bits == 0);
        let pids =
            (0..if alone { 0 } else { (8 * partners.len()).min(255) as u8 }).filter(is_partner);
        pids.chain(alone.then_some(Label::NOBODY)).map(|partner| Label {
            actor: actor.wrapping_sub(1),
            partner,
            class: 0,
        })
    }

    /// Puts in `scratch.state` what is stored for `step`.
    #[inline]
    fn settle(&self, step: &[u64], scratch: &mut Scratch, passed: impl FnMut(&[u64])) {
        let Scratch { machine, sequences, state, .. } = scratch;
        step.clone_into(state);
        self.routines.program.clear_movers(state);
        let engine = &mut Engine { routines: &self.routines, machine, sequences };
        if let Some(reorder) = self.reorder.as_ref().filter(|it| it.has_candidate(engine, step)) {
            reorder.settle(engine, &mut scratch.reorder, state, passed);
        }
    }

    /// Appends the edges for the `steps`.
    fn finish(&self, steps: &StateList, scratch: &mut Scratch, out: &mut Successors) {
        for step in steps.iter() {
            self.settle(step, scratch, |_| {});
            if self.routines.program.instruments.movers.is_none() {
                out.states.push(&scratch.state);
                continue;
            }
            for label in self.labels(step) {
                out.states.push(&scratch.state);
                out.labels.push(label);
            }
        }
    }

    /// Appends the edges of an ample set, if there is one.
    fn expand_ample(
        &self,
        reorder: &Reorder,
        state: &[u64],
        scratch: &mut Scratch,
        steps: &mut Successors,
        out: &mut Successors,
    ) -> bool {
        let (start, mut next) = (out.states.end(), 0);
        loop {
            let engine = &mut Engine {
                routines: &self.routines,
                machine: &mut scratch.machine,
                sequences: &mut scratch.sequences,
            };
            let Some((pid, may_cycle)) = reorder.ample(engine, &mut scratch.reorder, state, next)
            else {
                return false;
            };
            std::mem::swap(steps, &mut scratch.reorder.trial);
            self.finish(&steps.states, scratch, out);
            // The cycle proviso: every cycle has an edge that does not lead to a greater state.
            if !may_cycle
                || out.states.positions_from(start).all(|(_, successor)| successor > state)
            {
                return true;
            }
            out.states.truncate(start);
            next = pid + 1;
        }
    }

    /// Appends the edges by which the processes leave `state`.
    fn expand_processes(&self, state: &[u64], scratch: &mut Scratch, out: &mut Successors) {
        let mut steps = std::mem::take(&mut scratch.steps);
        if !self
            .reorder
            .as_ref()
            .is_some_and(|it| self.expand_ample(it, state, scratch, &mut steps, out))
        {
            let Scratch { machine, sequences, .. } = scratch;
            let start = out.states.end();
            self.step(state, machine, sequences, out);
            // Most steps are edges as they stand.
            let engine = &mut Engine { routines: &self.routines, machine, sequences };
            let is_labelled = self.routines.program.instruments.movers.is_some();
            let needs_more = |(_, step): &(usize, &[u64])| {
                is_labelled
                    || self.reorder.as_ref().is_some_and(|it| it.has_candidate(engine, step))
            };
            let first =
                out.states.positions_from(start).find(needs_more).map(|(position, _)| position);
            if let Some(first) = first {
                steps.clear();
                out.states.positions_from(first).for_each(|(_, step)| steps.states.push(step));
                out.states.truncate(first);
                self.finish(&steps.states, scratch, out);
            }
        }
        scratch.steps = steps;
    }

    /// The states after each step of the never claim, or just `state` if there is no such claim.
    fn step_claim(
        &self,
        state: &[u64],
        scratch: &mut Scratch,
        events: &mut Vec<Event>,
    ) -> StateList {
        let mut claimed = std::mem::take(&mut scratch.claimed);
        claimed.clear();
        match self.routines.program.watched(true) {
            Some(claim) => {
                scratch.machine.step_claim(&self.routines, claim, state, &mut claimed, events)
            }
            None => claimed.push(state),
        }
        claimed
    }

    #[inline(never)]
    fn expand_fitted(&self, state: &[u64], scratch: &mut Scratch, out: &mut Successors) {
        if self.routines.program.watched(true).is_none() {
            return self.expand_processes(state, scratch, out);
        }
        let mut events = Vec::new();
        let claimed = self.step_claim(state, scratch, &mut events);
        for state in claimed.iter().filter(|_| events.is_empty()) {
            let start = out.states.end();
            self.expand_processes(state, scratch, out);
            // A run that has ended repeats its last state, for as long as the claim goes on.
            if out.states.end() == start && !out.has_error() {
                out.states.push(state);
                out.labels
                    .extend(self.routines.program.instruments.movers.as_ref().map(|_| Label::IDLE));
            }
        }
        out.faults.extend(events.into_iter().filter_map(claim_fault));
        scratch.claimed = claimed;
    }

    /// The steps of the program that make up an edge with this label, or any if it is idle. Without
    /// `from`, those that lead from the start to an initial state.
    pub(crate) fn legs(
        &self,
        from: Option<&[u64]>,
        to: &[u64],
        label: Label,
        scratch: &mut Scratch,
    ) -> Option<Vec<Leg>> {
        let through = |from: Option<&[u64]>, step: &[u64], scratch: &mut Scratch| {
            let mut states = vec![step.to_vec()];
            self.routines.program.clear_movers(&mut states[0]);
            self.settle(step, scratch, |state| states.push(state.to_vec()));
            let first = from.map(|from| Leg { from: from.to_vec(), to: states[0].clone(), label });
            let rest = states.windows(2).map(|it| Leg {
                from: it[0].clone(),
                to: it[1].clone(),
                label: Label::IDLE,
            });
            (scratch.state == to).then(|| first.into_iter().chain(rest).collect())
        };
        let Some(from) = from else {
            return through(None, &scratch.machine.initial_state(&self.routines).ok()?, scratch);
        };
        self.step_claim(from, scratch, &mut Vec::new()).iter().find_map(|from| {
            let mut steps = Successors::default();
            self.step(from, &mut scratch.machine, &mut scratch.sequences, &mut steps);
            if steps.states.is_empty() {
                return (from == to).then(Vec::new);
            }
            let mut fitting = steps
                .states
                .iter()
                .filter(|step| label == Label::IDLE || self.labels(step).any(|it| it == label));
            fitting.find_map(|step| through(Some(from), step, scratch))
        })
    }

    /// What an atom or the never claim meets in `state`, if it is this fault.
    pub(crate) fn observer_event(
        &self,
        state: &[u64],
        fault: Fault,
        scratch: &mut Scratch,
    ) -> Option<Event> {
        let mut events = Vec::from_iter(scratch.machine.letter(&self.routines, state).err());
        self.step_claim(state, scratch, &mut events);
        events.into_iter().find(|&event| claim_fault(event) == Some(fault))
    }
}

impl Model for PromelaModel {
    type Scratch = Scratch;

    fn scratch(&self, budget: &Budget) -> Scratch {
        Scratch {
            machine: Machine::new(&self.routines),
            sequences: Sequences::new(budget),
            reorder: reorder::Scratch::default(),
            claimed: StateList::default(),
            steps: Successors::default(),
            state: Vec::new(),
        }
    }

    fn notes(&self, scratch: &Scratch) -> Vec<i32> {
        scratch.machine.notes(&self.routines.program).to_vec()
    }

    fn initial(&self, scratch: &mut Scratch, out: &mut Successors) {
        match scratch.machine.initial_state(&self.routines) {
            Ok(state) => {
                self.settle(&state, scratch, |_| {});
                out.states.push(&scratch.state);
            }
            Err(error) => out.faults.extend(error.fault()),
        }
    }

    #[inline]
    fn expand(&self, state: &[u64], scratch: &mut Scratch, out: &mut Successors) {
        match self.is_plain {
            true => self.step(state, &mut scratch.machine, &mut scratch.sequences, out),
            false => self.expand_fitted(state, scratch, out),
        }
    }

    #[inline]
    fn letter(&self, state: &[u64], scratch: &mut Scratch) -> Result<u64, Fault> {
        scratch
            .machine
            .letter(&self.routines, state)
            .map_err(|error| error.fault().expect("an error is a fault"))
    }
}
