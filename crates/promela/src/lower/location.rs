//! The options of a location, and the `atomic` and `d_step` sequences that they start.
//!
//! Inside a sequence a routine works on the successor in place for as long as there is one way to
//! go. At anything harder it pauses, and the scheduler goes on with the routine of that location.

use std::ops::Range;

use everyrun_promela_syntax::ast::ProcessQuery;
use rustc_hash::FxHashMap;

use super::command::Ready;
use super::{Environment, Grain, Lower};
use crate::code::{Label, Memory, Op, Operator, Register};
use crate::program::{
    Action, Choice, CommandId, Expr, Location, LocationId, Proctype, ProctypeId, layout,
};
use crate::protocol::{EventKind, slot, status};

/// The most commands that one option's code runs on through, which keeps code size linear.
const FUSED_COMMANDS: usize = 160;
/// Rounds of a loop between pauses, in which the scheduler looks for a loop with no end.
const FUEL: i32 = 512;

/// The part of a sequence that one option's code covers.
struct Sequence<'p> {
    proctype: &'p Proctype,
    /// Where the option's code ends.
    done: Label,
    fuel: Register,
    /// The code for each location, with and without `timeout`. On entry, the event's register
    /// holds the command that led there.
    entries: FxHashMap<(LocationId, bool), Label>,
    unwritten: Vec<(LocationId, bool)>,
    commands: usize,
}

impl<'p> Lower<'p> {
    pub(super) fn step(&mut self, proctype: ProctypeId, location: LocationId, range: Range<usize>) {
        let proctype = &self.program.proctypes[proctype];
        self.env.in_claim = proctype.claim.is_some();
        let options = &proctype.locations[location].options;
        let more = if range.end < options.len() { status::MORE } else { 0 };
        if range.start > 0 {
            let fired = self.slot(slot::FIRED);
            self.code.set(self.status, fired);
        }
        for option in &options[range] {
            self.option(proctype, option, |lower, id, otherwise| {
                Some(lower.guard(id, more, otherwise))
            });
        }
        self.raise_status(more);
        self.code.leave(self.status);
    }

    pub(super) fn accept(&mut self, proctype: ProctypeId, location: LocationId) {
        let proctype = &self.program.proctypes[proctype];
        self.env.first_step = false;
        for option in &proctype.locations[location].options {
            self.option(proctype, option, |lower, id, otherwise| {
                let command = &lower.program.commands[id];
                lower.command = id;
                match &command.action {
                    Action::Receive { poll, keep: false } if lower.program.may_accept(command) => {
                        Some(Ready::Rendezvous(lower.require_offer(poll, otherwise)))
                    }
                    _ => None,
                }
            });
        }
        self.code.leave(self.status);
    }

    /// Makes the successor of one option, if `guard` passes one of its commands.
    fn option(
        &mut self,
        proctype: &'p Proctype,
        option: &Choice,
        guard: impl Fn(&mut Self, CommandId, Label) -> Option<Ready>,
    ) {
        if option.below_escape {
            let (fired, escaped, status) = (self.fired(), self.code.label(), self.status);
            self.code.aside(escaped, |code| code.leave(status));
            self.code.jump_if(fired, escaped);
        }
        let source = self.env;
        self.catching_events(|lower, done| {
            let fuel = lower.code.variable(FUEL);
            let mut sequence = Sequence {
                proctype,
                done,
                fuel,
                entries: FxHashMap::default(),
                unwritten: Vec::new(),
                commands: 0,
            };
            for &id in &option.commands {
                let otherwise = lower.code.label();
                lower.env = source;
                if let Some(ready) = guard(lower, id, otherwise) {
                    lower.fork(proctype, &ready);
                    lower.effect(id, &ready);
                    lower.go_on(id, None, &mut sequence);
                }
                lower.code.place(otherwise);
            }
            lower.code.jump(done);
            while let Some((location, first_step)) = sequence.unwritten.pop() {
                lower.code.place(sequence.entries[&(location, first_step)]);
                lower.env = Environment { memory: Memory::Next, first_step, ..source };
                lower.run_in_place(location, &mut sequence);
            }
        });
        self.env = source;
    }

    /// Starts a successor.
    fn fork(&mut self, proctype: &Proctype, ready: &Ready) {
        if proctype.deterministic {
            let (fired, error) = (self.fired(), self.error(EventKind::NotDeterministic, 0, 0));
            self.code.jump_if(fired, error);
        }
        self.raise_status(status::FIRED);
        self.code.push(Op::Fork);
        self.env.memory = Memory::Next;
        self.record_movers(matches!(ready, Ready::Rendezvous(_)));
        if let Ready::Rendezvous(_) = ready {
            let (sender, target) = (self.slot(slot::OFFER_FRAME), self.slot(slot::OFFER_TARGET));
            self.code.store(self.at(sender, layout::PC), 2, target);
        }
    }

    /// Ends the successor after the command, which left from `from`, or goes on to its target.
    fn go_on(&mut self, id: CommandId, from: Option<LocationId>, sequence: &mut Sequence) {
        let command = &self.program.commands[id];
        if !command.continues && self.grain == Grain::Sequence {
            return self.finish(sequence);
        }
        let target = &sequence.proctype.locations[command.target];
        let key = (
            command.target,
            self.env.first_step
                && (target.in_d_step || self.env.in_claim)
                && self.program.uses.timeout,
        );
        let affordable = sequence.entries.contains_key(&key)
            || sequence.commands + target.commands().count() <= FUSED_COMMANDS;
        if self.grain == Grain::Statement
            || command.spawn.is_some()
            || !affordable
            || !self.can_run_in_place(sequence.proctype, target)
        {
            let pause = self.pause(EventKind::Paused, id);
            return self.code.jump(pause);
        }
        // Every loop has a step that does not go up.
        if from.is_some_and(|from| target.number <= sequence.proctype.locations[from].number) {
            self.code.advance(sequence.fuel, -1);
            let pause = self.pause(EventKind::Paused, id);
            self.code.require(sequence.fuel, pause);
        }
        let entry = *sequence.entries.entry(key).or_insert_with(|| {
            sequence.unwritten.push(key);
            sequence.commands += target.commands().count();
            self.code.label()
        });
        self.code.set(self.event.command, id);
        self.code.jump(entry);
    }

    fn finish(&mut self, sequence: &Sequence) {
        self.code.push(Op::Emit);
        self.code.jump(sequence.done);
    }

    /// Whether the guards alone decide what happens at `location`, with no word from the scheduler.
    fn can_run_in_place(&self, proctype: &Proctype, location: &Location) -> bool {
        let asks_scheduler = |expr: &Expr| {
            matches!(expr, Expr::Process(ProcessQuery::Enabled | ProcessQuery::PcValue, _))
        };
        (location.in_d_step || !self.program.can_be_preempted(proctype))
            && location.options.iter().all(|option| !option.below_escape)
            && location.options.iter().rev().skip(1).all(|option| !self.is_else(option))
            && location.commands().map(|id| &self.program.commands[id]).all(|command| {
                !self.program.may_offer(command) && !command.mentions(asks_scheduler)
            })
    }

    fn is_else(&self, option: &Choice) -> bool {
        matches!(self.program.commands[option.commands[0]].action, Action::Else)
    }

    /// Runs the one enabled option of `location` on the successor itself.
    fn run_in_place(&mut self, location: LocationId, sequence: &mut Sequence) {
        let here = &sequence.proctype.locations[location];
        let (options, otherwise) = match here.options.split_last() {
            Some((last, rest)) if self.is_else(last) => (rest, Some(last.commands[0])),
            _ => (&here.options[..], None),
        };
        // The location's own routine will meet the same guards, and see to errors and choices.
        let (doubt, event, record) = (self.code.cold_label(), self.event, self.on_event);
        self.code.aside(doubt, |code| super::pause(code, EventKind::Paused, event, record));
        self.on_doubt = Some(doubt);
        let chosen = self.code.variable(0);
        let mut enabled = Vec::new();
        for option in options {
            let next_option = self.code.label();
            for &id in &option.commands {
                let (run, next_command) = (self.code.label(), self.code.label());
                enabled.push((id, self.guard(id, 0, next_command), run));
                if options.len() == 1 {
                    self.code.jump(run);
                } else {
                    self.code.jump_if(chosen, doubt);
                    self.code.set(chosen, enabled.len());
                    self.code.jump(next_option);
                }
                self.code.place(next_command);
            }
            self.code.place(next_option);
        }
        self.on_doubt = None;
        for (index, (_, _, run)) in enabled.iter().enumerate().filter(|_| options.len() > 1) {
            let this = self.code.binary(Operator::Equal, chosen, index + 1);
            self.code.jump_if(this, *run);
        }
        match otherwise {
            Some(id) => {
                self.effect(id, &Ready::Plain);
                self.go_on(id, Some(location), sequence);
            }
            None if here.in_d_step => self.code.jump(doubt),
            // A blocked `atomic` gives up control, and the state counts.
            None => self.finish(sequence),
        }
        for (id, ready, run) in enabled {
            self.code.place(run);
            self.effect(id, &ready);
            self.go_on(id, Some(location), sequence);
        }
    }
}
