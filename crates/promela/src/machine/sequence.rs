//! Runs paused `atomic` and `d_step` sequences to their ends, along every path.

use everyrun_core::{Budget, Cause, Successors};

use super::{Machine, Pending, Routines};
use crate::protocol::{Event, EventKind};

/// Sequences shallower than this are not searched for loops.
const FIRST_CHECKPOINT: u64 = 16;

/// Working memory for [`Sequences::finish`].
pub struct Sequences {
    budget: Budget,
    current: Vec<u64>,
    /// Entry k is the process and state at depth 2^k on the current path.
    checkpoints: [(usize, Vec<u64>); 64],
}

impl Sequences {
    pub fn new(budget: &Budget) -> Self {
        Self {
            budget: budget.clone(),
            current: Vec::new(),
            checkpoints: std::array::from_fn(|_| (0, Vec::new())),
        }
    }

    /// Turns all that is pending into successors and faults, depth first.
    #[inline(never)]
    pub fn finish(&mut self, machine: &mut Machine, routines: &Routines, out: &mut Successors) {
        let first_fault = out.faults.len();
        let report = |event: Event, out: &mut Successors| {
            let new = event.fault().filter(|fault| !out.faults[first_fault..].contains(fault));
            out.faults.extend(new);
        };
        while let Some(pending) = machine.pending.pop() {
            let Pending { pid, event, position, timeout, depth, .. } = pending;
            report(event, out);
            if event.kind.is_error() {
                continue;
            }
            machine.paused.at(position).clone_into(&mut self.current);
            machine.paused.truncate(position);
            let command = &routines.program.commands[event.command];
            if !command.continues {
                out.states.push(&self.current);
                continue;
            }
            if depth >= FIRST_CHECKPOINT {
                let spent = self.is_spent(machine, out);
                let endless = !spent && self.is_endless(machine, routines, pid, depth);
                if endless {
                    report(Event::error(EventKind::EndlessSequence, event.command), out);
                }
                if spent || endless {
                    // Its side branches could each lead into the loop again.
                    let abandoned = machine.pending.partition_point(|it| it.depth == 0);
                    machine.paused.truncate(
                        machine.pending.get(abandoned).map_or(position, |it| it.position),
                    );
                    machine.pending.truncate(abandoned);
                    continue;
                }
            }
            machine.depth = depth + 1;
            if machine.step_exclusive(routines, &self.current, pid, timeout, &mut out.states) {
                continue;
            }
            if machine.in_d_step(routines, &self.current, pid) {
                report(Event::error(EventKind::BlockedInDStep, event.command), out);
            } else {
                out.states.push(&self.current);
            }
        }
    }

    /// The paths through one sequence can be too many to hold, or take too long.
    fn is_spent(&self, machine: &Machine, out: &Successors) -> bool {
        if 8 * (out.states.end() + machine.paused.end()) as u64 > self.budget.memory() / 8 {
            self.budget.stop(Cause::Memory);
        }
        self.budget.check().is_err()
    }

    /// Brent's cycle detection (1980). The search follows one infinite path if there is any, and
    /// which branch it takes depends on the state alone, so that path comes round.
    fn is_endless(
        &mut self,
        machine: &mut Machine,
        routines: &Routines,
        pid: usize,
        depth: u64,
    ) -> bool {
        let checkpoint = &mut self.checkpoints[depth.ilog2() as usize];
        if !depth.is_power_of_two() {
            return checkpoint.0 == pid && checkpoint.1 == self.current;
        }
        checkpoint.0 = pid;
        checkpoint.1.clone_from(&self.current);
        machine.enter(routines, &self.current);
        machine.is_trapped(routines, &self.current, pid)
    }
}
