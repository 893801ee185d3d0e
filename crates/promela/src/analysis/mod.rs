//! What can be known of a program before it runs.

mod dead;
mod hidden;
mod influence;
mod liveness;

pub use dead::reset_dead_locals;
pub use hidden::reset_hidden;
pub use influence::hide_unread;

use crate::program::{LocationId, Proctype, Program};

/// For each location, the locations that have a command into it.
pub fn predecessors(program: &Program, proctype: &Proctype) -> Vec<Vec<LocationId>> {
    let mut predecessors = vec![Vec::new(); proctype.locations.len()];
    for (id, location) in proctype.locations.iter().enumerate() {
        location
            .commands()
            .for_each(|command| predecessors[program.commands[command].target].push(id));
    }
    predecessors
}

/// For each location, whether a process that has control there keeps it for ever: it can neither
/// block, fail nor leave its sequence. A loop over an `int` takes too long to be seen to repeat.
pub fn traps(program: &Program, proctype: &Proctype) -> Vec<bool> {
    let holds_on = |location: &crate::program::Location| {
        (location.in_d_step || !program.can_be_preempted(proctype))
            && program.never_blocks(location)
            && location
                .commands()
                .map(|id| &program.commands[id])
                .all(|it| it.continues && !it.may_fault())
    };
    let mut trapped: Vec<_> = proctype.locations.iter().map(holds_on).collect();
    let predecessors = predecessors(program, proctype);
    let mut free: Vec<_> = (0..trapped.len()).filter(|&id| !trapped[id]).collect();
    while let Some(location) = free.pop() {
        free.extend(
            predecessors[location].iter().filter(|&&before| std::mem::take(&mut trapped[before])),
        );
    }
    trapped
}
