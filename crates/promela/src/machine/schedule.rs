//! Which processes may take the next step.

use everyrun_core::StateList;

use super::{Machine, Process, Routines, bytes};
use crate::program::layout;
use crate::protocol::{EventKind, slot, status};

impl Machine {
    /// Lets each process that may move from `state` make its successors. Returns whether any did.
    #[inline]
    pub fn step_any(&mut self, routines: &Routines, state: &[u64], out: &mut StateList) -> bool {
        self.enter(routines, state);
        self.depth = 0;
        // `timeout` is true only where nothing can move without it.
        self.step_all(routines, state, false, out)
            || (routines.program.uses.timeout && self.step_all(routines, state, true, out))
    }

    #[inline(always)]
    pub fn step_all(
        &mut self,
        routines: &Routines,
        state: &[u64],
        timeout: bool,
        out: &mut StateList,
    ) -> bool {
        self.prepare(routines, state, timeout, out);
        if routines.program.uses.priorities {
            return self.step_by_priority(routines, state, out);
        }
        let mut moved = false;
        for pid in 0..self.processes.len() {
            moved |= self.step_process(routines, state, pid, out);
        }
        moved
    }

    #[inline(never)]
    fn step_by_priority(
        &mut self,
        routines: &Routines,
        state: &[u64],
        out: &mut StateList,
    ) -> bool {
        let mut ceiling = u32::MAX;
        while let Some(level) =
            self.processes.iter().map(|&it| priority(it, state)).filter(|&it| it < ceiling).max()
        {
            let mut moved = false;
            for pid in 0..self.processes.len() {
                moved |= priority(self.processes[pid], state) == level
                    && self.step_process(routines, state, pid, out);
            }
            if moved {
                return true;
            }
            ceiling = level;
        }
        false
    }

    /// Lets the process that is inside a sequence go on. Returns whether it could. `timeout` is
    /// what it was for the step before, which lasts only through a `d_step`.
    pub fn step_exclusive(
        &mut self,
        routines: &Routines,
        state: &[u64],
        pid: usize,
        timeout: bool,
        out: &mut StateList,
    ) -> bool {
        self.enter(routines, state);
        let in_d_step = self.in_d_step(routines, state, pid);
        self.prepare(routines, state, timeout && in_d_step, out);
        if in_d_step {
            return self.fire(routines, state, pid, out);
        }
        let outranked = routines.program.uses.priorities && {
            let own = priority(self.processes[pid], state);
            (0..self.processes.len()).any(|other| {
                priority(self.processes[other], state) > own
                    && self.try_out(out, |machine, out| {
                        machine.step_process(routines, state, other, out)
                    })
            })
        };
        !outranked && self.step_process(routines, state, pid, out)
    }

    /// Lets one process of the entered state make its successors, with `timeout` false.
    pub fn step_alone(
        &mut self,
        routines: &Routines,
        state: &[u64],
        pid: usize,
        out: &mut StateList,
    ) {
        self.depth = 0;
        self.prepare(routines, state, false, out);
        self.step_process(routines, state, pid, out);
    }

    /// Whether a process of the entered state is gone in `next`, which is a successor by its step.
    pub fn is_removed(&self, next: &[u64], pid: usize) -> bool {
        bytes(next)[self.processes[pid].frame + layout::PROCTYPE as usize] == 0
    }

    /// Whether a process of the entered state is inside a `d_step`.
    pub fn in_d_step(&self, routines: &Routines, state: &[u64], pid: usize) -> bool {
        routines.spots[self.processes[pid].spot(state)].in_d_step
    }

    /// Whether a process of the entered state is inside a sequence that has no way out.
    pub fn is_trapped(&self, routines: &Routines, state: &[u64], pid: usize) -> bool {
        routines.spots[self.processes[pid].spot(state)].trapped
    }

    /// Whether every process of the entered state may stay where it is for ever.
    pub fn at_valid_end(&self, routines: &Routines, state: &[u64]) -> bool {
        self.processes.iter().all(|process| routines.spots[process.spot(state)].labels.end)
    }

    #[inline(always)]
    pub fn prepare(
        &mut self,
        routines: &Routines,
        state: &[u64],
        timeout: bool,
        out: &mut StateList,
    ) {
        self.context[slot::TIMEOUT] = timeout.into();
        if routines.program.uses.process_queries {
            self.answer_queries(routines, state, out);
        }
    }

    /// Fills in `pc_value` and `enabled`. One process's answer can need another's, so this goes
    /// round until no more can be given.
    #[inline(never)]
    fn answer_queries(&mut self, routines: &Routines, state: &[u64], out: &mut StateList) {
        for (pid, process) in self.processes.iter().enumerate() {
            let location =
                &routines.program.proctypes[process.proctype].locations[process.location(state)];
            self.context[slot::PC_VALUES + pid] = location.number as i32;
            self.context[slot::ENABLED + pid] = -1;
        }
        let mut progress = true;
        while std::mem::take(&mut progress) {
            for pid in 0..self.processes.len() {
                if self.context[slot::ENABLED + pid] >= 0 {
                    continue;
                }
                let answer = self.try_out(out, |machine, out| {
                    let before = machine.pending.len();
                    let fired = machine.fire(routines, state, pid, out);
                    machine.pending[before..]
                        .iter()
                        .all(|it| it.event.kind != EventKind::CircularEnabled)
                        .then_some(fired)
                });
                if let Some(enabled) = answer {
                    self.context[slot::ENABLED + pid] = enabled.into();
                    progress = true;
                }
            }
        }
    }

    /// Runs `attempt` and drops the successors that it makes.
    pub fn try_out<T>(
        &mut self,
        out: &mut StateList,
        attempt: impl FnOnce(&mut Self, &mut StateList) -> T,
    ) -> T {
        let (finished, pending, paused) = (out.end(), self.pending.len(), self.paused.end());
        let result = attempt(self, out);
        out.truncate(finished);
        self.pending.truncate(pending);
        self.paused.truncate(paused);
        result
    }

    #[inline(always)]
    pub fn step_process(
        &mut self,
        routines: &Routines,
        state: &[u64],
        pid: usize,
        out: &mut StateList,
    ) -> bool {
        match self.is_provided(routines, state, pid, out) {
            Some(provided) => provided && self.fire(routines, state, pid, out),
            None => true,
        }
    }

    /// The value of a process's `provided` clause, or `None` if that is an error.
    #[inline(always)]
    fn is_provided(
        &mut self,
        routines: &Routines,
        state: &[u64],
        pid: usize,
        out: &mut StateList,
    ) -> Option<bool> {
        if !routines.program.uses.provided {
            return Some(true);
        }
        self.evaluate_provided(routines, state, pid, out)
    }

    #[inline(never)]
    fn evaluate_provided(
        &mut self,
        routines: &Routines,
        state: &[u64],
        pid: usize,
        out: &mut StateList,
    ) -> Option<bool> {
        let Process { proctype, frame, .. } = self.processes[pid];
        let Some(routine) = routines.provided[proctype] else { return Some(true) };
        let result = self.call(routines, routine, state, (pid, frame), out);
        (result & status::EVENTS == 0).then(|| self.context[slot::RESULT] != 0)
    }

    /// Runs the options of a process's location.
    #[inline(always)]
    fn fire(
        &mut self,
        routines: &Routines,
        state: &[u64],
        pid: usize,
        out: &mut StateList,
    ) -> bool {
        let process = self.processes[pid];
        let routine = process.spot(state);
        let result = self.call(routines, routine, state, (pid, process.frame), out);
        if result & (status::OFFER | status::MORE) != 0 {
            return self.fire_rest(routines, state, pid, (routine, result), out);
        }
        result & status::FIRED != 0
    }

    #[inline(never)]
    fn fire_rest(
        &mut self,
        routines: &Routines,
        state: &[u64],
        pid: usize,
        (mut routine, mut result): (usize, u32),
        out: &mut StateList,
    ) -> bool {
        loop {
            let accepted = result & status::OFFER != 0 && self.offer(routines, state, pid, out);
            let fired = accepted || result & status::FIRED != 0;
            if result & status::MORE == 0 {
                return fired;
            }
            self.context[slot::FIRED] = fired.into();
            routine = routines.rest(routine);
            result = self.call(routines, routine, state, (pid, self.processes[pid].frame), out);
        }
    }

    /// Offers the rendezvous in the context to every other process. Returns whether any accepted.
    #[inline(always)]
    fn offer(
        &mut self,
        routines: &Routines,
        state: &[u64],
        sender: usize,
        out: &mut StateList,
    ) -> bool {
        let channel = 1 << (self.context[slot::OFFER_CHANNEL] % 64);
        let (first, mut accepted) = (self.pending.len(), false);
        let (finished, paused) = (out.end(), self.paused.end());
        for pid in 0..self.processes.len() {
            let process = self.processes[pid];
            let spot = &routines.spots[process.spot(state)];
            if spot.listens & channel != 0
                && pid != sender
                && self.is_provided(routines, state, pid, out) == Some(true)
            {
                accepted |= self.call(routines, spot.accept, state, (pid, process.frame), out)
                    & status::FIRED
                    != 0;
            }
        }
        for pending in &mut self.pending[first..] {
            pending.sender = Some((sender, self.context[slot::OFFER_COMMAND] as usize));
            pending.timeout = false;
        }
        if accepted {
            // The receiver's routine cannot know what the sender has to reset.
            let (program, frame) = (&routines.program, self.processes[sender].frame);
            let resets = &program.commands[self.context[slot::OFFER_COMMAND] as usize].resets;
            for extent in resets {
                let start = frame
                    + (program.variables[extent.variable].field.offset + extent.offset) as usize;
                for (states, from) in [(&mut *out, finished), (&mut self.paused, paused)] {
                    states.each_mut(from, |state| {
                        bytemuck::cast_slice_mut(state)[start..][..extent.size as usize].fill(0u8)
                    });
                }
            }
        }
        accepted
    }
}

fn priority(process: Process, state: &[u64]) -> u32 {
    bytes(state)[process.frame + layout::PRIORITY as usize].into()
}
