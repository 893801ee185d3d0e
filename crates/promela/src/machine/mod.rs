//! Runs routines: which process may move, rendezvous, `timeout`, and sequences that pause.

mod compile;
mod interpret;
mod native;
mod observe;
mod routines;
mod schedule;
mod sequence;

pub use routines::{Routines, Tiering};
pub use sequence::Sequences;

use everyrun_core::StateList;

use crate::lower::{Grain, Task, lower};
use crate::program::{CommandId, LocationId, ProctypeId, Program, Storage, layout};
use crate::protocol::{self, Event, slot, status};
use routines::RoutineId;

/// The arguments of a routine.
pub struct Call<'a> {
    /// Describes `source`, and has room for the routine's events.
    context: &'a mut [i32],
    source: &'a [u64],
    /// Has room for the routine's successors, each grown as far as it can be.
    out: &'a mut [u64],
    frame: u32,
    pid: u32,
}

/// A living process.
#[derive(Clone, Copy, Debug)]
pub struct Process {
    pub proctype: ProctypeId,
    pub frame: usize,
    /// Where its proctype's locations start in [`Routines::spots`].
    first_spot: usize,
}

impl Process {
    #[inline]
    pub fn location(self, state: &[u64]) -> LocationId {
        let pc = self.frame + layout::PC as usize;
        let &[low, high] = &bytes(state)[pc..pc + 2] else {
            unreachable!("the range has two bytes")
        };
        u16::from_le_bytes([low, high]).into()
    }

    #[inline]
    pub fn spot(self, state: &[u64]) -> usize {
        self.first_spot + self.location(state)
    }
}

#[inline]
pub fn bytes(state: &[u64]) -> &[u8] {
    bytemuck::cast_slice(state)
}

/// A step that a routine left for the scheduler to finish.
#[derive(Clone, Copy, Debug)]
pub struct Pending {
    pub pid: usize,
    pub event: Event,
    /// In a rendezvous, the sender and its command.
    pub sender: Option<(usize, CommandId)>,
    /// Whether `timeout` was true for the step.
    pub timeout: bool,
    /// Where its state is in [`Machine::paused`], unless the event is an error.
    pub position: usize,
    /// How many pauses came before it in its sequence.
    depth: u64,
}

/// One thread's means of running routines.
pub struct Machine {
    context: Vec<i32>,
    events_start: usize,
    /// The processes of the state that the context describes, and where their frames end.
    processes: Vec<Process>,
    end: usize,
    pub pending: Vec<Pending>,
    pub paused: StateList,
    /// The depth that new pending steps get.
    depth: u64,
    registers: Vec<i32>,
    /// By routine: the operations interpreted. `warm` lists those that have any.
    heat: Vec<usize>,
    warm: Vec<RoutineId>,
}

impl Machine {
    pub fn new(routines: &Routines) -> Self {
        let events_start = protocol::events_start(&routines.program);
        let events = routines.entries.iter().map(|entry| entry.options).max().unwrap_or(1);
        let mut machine = Self {
            context: vec![0; events_start + events * Event::WORDS],
            events_start,
            processes: Vec::new(),
            end: 0,
            pending: Vec::new(),
            paused: StateList::default(),
            depth: 0,
            registers: Vec::new(),
            heat: vec![0; routines.entries.len()],
            warm: Vec::new(),
        };
        machine.describe(routines, &blank_state(&routines.program));
        machine
    }

    /// The processes of the state last given to [`Self::enter`].
    pub fn processes(&self) -> &[Process] {
        &self.processes
    }

    /// The offset and type of a channel in that state.
    pub fn channel(&self, id: i32) -> Option<(usize, usize)> {
        let entry = |table| self.context[table + id as usize] as usize;
        (1..=self.context[slot::CHANNELS])
            .contains(&id)
            .then(|| (entry(slot::CHANNEL_OFFSETS), entry(slot::CHANNEL_TYPES)))
    }

    /// What routines have noted: see [`protocol::notes_start`].
    pub fn notes(&self, program: &Program) -> &[i32] {
        &self.context[protocol::notes_start(program)..self.events_start]
    }

    /// Makes the context describe `state`. Most states have the same processes as the one before.
    #[inline]
    pub fn enter(&mut self, routines: &Routines, state: &[u64]) {
        let tag = |frame: usize| {
            bytes(state).get(frame + layout::PROCTYPE as usize).map(|&tag| usize::from(tag))
        };
        let same = self.processes.iter().all(|it| tag(it.frame) == Some(it.proctype + 1));
        if !same || tag(self.end) != Some(0) {
            self.describe(routines, state);
        }
    }

    #[inline(never)]
    fn describe(&mut self, routines: &Routines, state: &[u64]) {
        let program = &routines.program;
        self.processes.clear();
        self.context[slot::OLDEST..][..program.proctypes.len()].fill(0);
        self.context[slot::CHANNELS] = 0;
        self.end = 0;
        self.add_storage(&program.globals);
        while let Some(proctype) =
            usize::from(bytes(state)[self.end + layout::PROCTYPE as usize]).checked_sub(1)
        {
            self.context[slot::FRAMES + self.processes.len()] = self.end as i32;
            if self.context[slot::OLDEST + proctype] == 0 {
                self.context[slot::OLDEST + proctype] = self.end as i32;
            }
            self.processes.push(Process {
                proctype,
                frame: self.end,
                first_spot: routines.first_spot[proctype],
            });
            self.add_storage(&program.proctypes[proctype].frame);
        }
        self.context[slot::PROCESSES] = self.processes.len() as i32;
        self.context[slot::END] = self.end as i32;
    }

    fn add_storage(&mut self, storage: &Storage) {
        for channel in &storage.channels {
            self.context[slot::CHANNELS] += 1;
            let id = self.context[slot::CHANNELS] as usize;
            self.context[slot::CHANNEL_OFFSETS + id] = self.end as i32 + channel.offset as i32;
            self.context[slot::CHANNEL_TYPES + id] = channel.ty as i32;
        }
        self.end += storage.size as usize;
    }

    /// Runs a routine for a process of the entered state. Finished successors go to `out`, and
    /// the rest to `pending`.
    #[inline(always)]
    fn call(
        &mut self,
        routines: &Routines,
        id: RoutineId,
        state: &[u64],
        (pid, frame): (usize, usize),
        out: &mut StateList,
    ) -> u32 {
        let entry = &routines.entries[id];
        let start = out.end();
        let room = out.spare(entry.options * (state.len() + routines.growth));
        let (frame, actor) = (frame as u32, pid as u32);
        let (result, emitted) = match entry.native.get() {
            Some(native) => native.call(Call {
                context: &mut self.context,
                source: state,
                out: room,
                frame,
                pid: actor,
            }),
            None => self.interpret(routines, id, state, room, frame, actor),
        };
        out.advance(emitted);
        if result & status::EVENTS != 0 {
            self.collect_events(pid, start, out);
        }
        result
    }

    #[inline(never)]
    fn interpret(
        &mut self,
        routines: &Routines,
        id: RoutineId,
        source: &[u64],
        out: &mut [u64],
        frame: u32,
        pid: u32,
    ) -> (u32, usize) {
        let call = Call { context: &mut self.context, source, out, frame, pid };
        let (result, emitted, work) =
            interpret::interpret(routines.code(id), call, &mut self.registers);
        if self.heat[id] == 0 {
            self.warm.push(id);
        }
        self.heat[id] += work;
        if self.heat[id] >= routines.break_even(id) {
            // Each batch costs a page of memory, so those that are nearly due go with it.
            let due: Vec<_> = self
                .warm
                .extract_if(.., |&mut id| self.heat[id] >= routines.break_even(id) / 4)
                .collect();
            due.iter().for_each(|&id| self.heat[id] = 0);
            routines.compile(due);
        }
        (result, emitted)
    }

    /// Moves the unfinished successors among those from `start` on out of `out`.
    #[inline(never)]
    fn collect_events(&mut self, pid: usize, start: usize, out: &mut StateList) {
        let count = std::mem::take(&mut self.context[slot::EVENT_COUNT]) as usize;
        let (timeout, depth) = (self.context[slot::TIMEOUT] != 0, self.depth);
        // Words before `kept` stay; those from `read` on have yet to be looked at.
        let (mut kept, mut read) = (start, start);
        for words in self.context[self.events_start..].chunks_exact(Event::WORDS).take(count) {
            let event = Event::decode(words);
            self.pending.push(Pending {
                pid,
                event,
                sender: None,
                timeout,
                position: self.paused.end(),
                depth,
            });
            if !event.kind.is_error() {
                let position = start + event.value as usize;
                let state = out.at(position);
                self.paused.push(state);
                let after = position + state.len();
                if kept < read {
                    out.words_mut().copy_within(read..position, kept);
                }
                kept += position - read;
                read = after;
            }
        }
        let end = out.end();
        out.words_mut().copy_within(read..end, kept);
        out.truncate(kept + end - read);
    }

    /// Interprets a one-off task for a process of the entered state, and gives its result.
    pub fn evaluate(
        &mut self,
        program: &Program,
        task: &Task,
        source: &[u64],
        pid: usize,
    ) -> Option<i32> {
        let frame = self.processes.get(pid).map_or(0, |process| process.frame as u32);
        let call =
            Call { context: &mut self.context, source, out: &mut [], frame, pid: pid as u32 };
        let (result, ..) = interpret::interpret(
            &lower(program, task, Grain::Statement),
            call,
            &mut self.registers,
        );
        self.context[slot::EVENT_COUNT] = 0;
        (result & status::EVENTS == 0).then(|| self.context[slot::RESULT])
    }

    /// The initial state, or the error that an initializer meets.
    pub fn initial_state(&mut self, routines: &Routines) -> Result<Vec<u64>, Event> {
        let active = routines.program.proctypes.iter().zip(&routines.activate);
        let starts =
            active.flat_map(|(proctype, &id)| std::iter::repeat_n(id, proctype.active as usize));
        let (mut state, mut out) = (blank_state(&routines.program), StateList::default());
        for id in std::iter::once(routines.initialize).chain(starts) {
            out.clear();
            self.enter(routines, &state);
            self.call(routines, id, &state, (0, 0), &mut out);
            if let Some(failed) = self.pending.pop() {
                return Err(failed.event);
            }
            out.words().clone_into(&mut state);
        }
        Ok(state)
    }
}

/// The state with no process, and with every global zero.
fn blank_state(program: &Program) -> Vec<u64> {
    let mut state = vec![0; layout::words(program.globals.size)];
    state[0] = state.len() as u64;
    state
}
