//! Looking at a state from outside: atoms, and the steps of a never claim.

use everyrun_core::StateList;

use super::{Machine, Process, Routines};
use crate::program::{Action, ProctypeId};
use crate::protocol::{Event, EventKind, slot, status};

/// The pauses that one step of a claim may make. Claims are tiny, so one that needs more is looping.
const MOST_PAUSES: usize = 1 << 12;

impl Machine {
    /// Enters a state, and works out what only observers ask about it.
    #[inline]
    fn look_at(&mut self, routines: &Routines, state: &[u64]) {
        self.enter(routines, state);
        if routines.observes_labels {
            let labels =
                || self.processes.iter().map(|process| routines.spots[process.spot(state)].labels);
            self.context[slot::NON_PROGRESS] = labels().all(|it| !it.progress).into();
            self.context[slot::ACCEPTING] = labels().any(|it| it.accept).into();
        }
        if routines.observes_halts || routines.program.uses.process_queries {
            let out = &mut StateList::default();
            let mut is_stuck = |timeout| {
                !self.try_out(out, |machine, out| machine.step_all(routines, state, timeout, out))
            };
            let timeout = is_stuck(false);
            self.context[slot::HALTED] = (timeout && is_stuck(true)).into();
            self.prepare(routines, state, timeout, out);
        }
    }

    /// The values of the atoms, or the error that one meets.
    #[inline]
    pub fn letter(&mut self, routines: &Routines, state: &[u64]) -> Result<u64, Event> {
        self.look_at(routines, state);
        // The routine makes no successor, so any list will do.
        let mut unused = std::mem::take(&mut self.paused);
        let result = self.call(routines, routines.observe, state, (0, 0), &mut unused);
        self.paused = unused;
        match self.pending.pop_if(|_| result & status::EVENTS != 0) {
            Some(failed) => Err(failed.event),
            None => Ok(u64::from(self.context[slot::LETTER] as u32)
                | u64::from(self.context[slot::LETTER + 1] as u32) << 32),
        }
    }

    /// Appends the states after each step of a never claim. A failed assertion in it, its end and
    /// errors go to `events` instead.
    pub fn step_claim(
        &mut self,
        routines: &Routines,
        (proctype, frame): (ProctypeId, u32),
        state: &[u64],
        out: &mut StateList,
        events: &mut Vec<Event>,
    ) {
        let claim =
            Process { proctype, frame: frame as usize, first_spot: routines.first_spot[proctype] };
        let (program, start) = (&routines.program, out.end());
        self.look_at(routines, state);
        self.call(routines, claim.spot(state), state, (0, claim.frame), out);
        let mut pauses = 0;
        while let Some(pending) = self.pending.pop() {
            pauses += 1;
            match pending.event.kind {
                EventKind::Paused if pauses > MOST_PAUSES => {
                    events.push(Event::error(EventKind::EndlessSequence, pending.event.command))
                }
                EventKind::Paused => {
                    let state = self.paused.at(pending.position).to_vec();
                    let continues = program.commands[pending.event.command].continues;
                    if !continues
                        || self.call(routines, claim.spot(&state), &state, (0, claim.frame), out)
                            & status::FIRED
                            == 0
                    {
                        out.push(&state);
                    }
                }
                _ => events.push(pending.event),
            }
        }
        self.paused.clear();
        for (_, after) in out.positions_from(start) {
            let first =
                program.proctypes[proctype].locations[claim.location(after)].options[0].commands[0];
            if let Action::Exit = program.commands[first].action {
                events.push(Event::error(EventKind::AssertionFailed, first));
            }
        }
    }
}
