//! Resets dead variables: states that differ only in values that will never be read become one.

use super::liveness::Units;
use crate::program::{Expr, Program};

pub fn reset_dead_locals(program: &mut Program) {
    for id in 0..program.proctypes.len() {
        let units = Units::new(program, |variable| program.variables[variable].owner == Some(id));
        let proctype = &program.proctypes[id];
        if proctype.claim.is_some() || units.extents.is_empty() {
            continue;
        }
        // These are read at times that the process's own statements say nothing about.
        let mut chosen = units.empty_set();
        let provided = proctype.provided.iter().flat_map(|&it| program.commands[it].access().reads);
        chosen.extend(provided.filter_map(|place| units.of(place)));
        for promise in program.promises.iter().filter(|_| program.instruments.notes) {
            Expr::Load(promise.channel.clone())
                .walk(&mut |expr| chosen.extend(expr.place().and_then(|it| units.of(it))));
        }
        for command in
            program.processes().flat_map(|(_, it)| it.commands()).chain(program.observers())
        {
            program.commands[command].walk(&mut |expr| {
                if let Expr::Remote { place, .. } = expr {
                    chosen.extend(units.of(place));
                }
            });
        }
        chosen.toggle_range(..);
        let live = units.live(program, proctype);
        program.proctypes[id].resets =
            chosen.difference(&live[0]).map(|unit| units.extents[unit]).collect();
        units.reset_dead(program, id, &live, &chosen);
    }
}
