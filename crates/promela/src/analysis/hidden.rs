//! `hidden` variables.
//!
//! SPIN leaves them out of the state, which is right only for scratch space that is written before
//! it is read within one indivisible step. Such a variable is zero here in every stored state. Any
//! other is stored like the rest.

use super::liveness::Units;
use crate::program::{CommandId, Expr, Proctype, Program, ScalarKind};

/// `atoms` are the conditions that formulas put on states.
pub fn reset_hidden(program: &mut Program, atoms: impl Iterator<Item = CommandId>) {
    let units = Units::new(program, |variable| program.variables[variable].hidden);
    if units.extents.is_empty() {
        return;
    }
    let live: Vec<_> = program.proctypes.iter().map(|it| units.live(program, it)).collect();
    let mut kept = units.empty_set();
    for (proctype, live) in program.proctypes.iter().zip(&live) {
        for (rests, live) in resting(program, proctype).into_iter().zip(live) {
            if rests {
                kept.union_with(live);
            }
        }
    }
    // These read a variable at a time that its liveness says nothing about.
    let storages =
        program.proctypes.iter().map(|proctype| &proctype.frame).chain([&program.globals]);
    let initializers = storages.flat_map(|storage| storage.initializers.iter().copied());
    for id in initializers
        .chain(atoms)
        .chain(program.proctypes.iter().filter_map(|proctype| proctype.provided))
    {
        kept.extend(program.commands[id].access().reads.iter().filter_map(|place| units.of(place)));
    }
    for command in &program.commands {
        command.walk(&mut |expr| {
            if let Expr::Remote { place, .. } = expr {
                kept.extend(units.of(place));
            }
        });
        let channels =
            command.access().reads.into_iter().filter(|it| it.scalar.kind == ScalarKind::Channel);
        kept.extend(channels.filter_map(|place| units.of(place)));
    }
    let mut scratch = kept;
    scratch.toggle_range(..);
    for (proctype, live) in live.iter().enumerate() {
        units.reset_dead(program, proctype, live, &scratch);
    }
    units.drop_initial_values(program, &scratch);
}

/// For each location, whether a process can be there while others move.
fn resting(program: &Program, proctype: &Proctype) -> Vec<bool> {
    let stoppable = proctype.claim.is_some() || program.can_be_preempted(proctype);
    let locations = proctype.locations.iter();
    let mut rests: Vec<_> =
        locations.map(|it| !it.in_d_step && (stoppable || !program.never_blocks(it))).collect();
    rests[0] = true;
    for id in proctype.locations.iter().flat_map(|location| location.commands()) {
        let command = &program.commands[id];
        rests[command.target] |= !command.continues || program.may_offer(command);
    }
    // A sender's resets would be the receiver's to make, so it must need none.
    for (id, location) in proctype.locations.iter().enumerate() {
        rests[id] |= location.commands().any(|id| program.may_offer(&program.commands[id]));
    }
    rests
}
