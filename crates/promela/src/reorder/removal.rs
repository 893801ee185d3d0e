//! When the moment at which a finished process is removed cannot be told.

use everyrun_promela_syntax::ast::BinaryOp;

use super::outlook::commands;
use super::prospect::on_cycles;
use crate::limits;
use crate::program::{Action, Expr, LocationId, Place, Proctype, Program};

/// A *join* is a location whose one option is `_nr_pr == n` or `_nr_pr <= n`, for a constant or a
/// local `n`. This gives that `n`.
pub fn join<'a>(
    program: &'a Program,
    proctype: &'a Proctype,
    location: LocationId,
) -> Option<&'a Expr> {
    let mut commands = commands(program, proctype, location);
    let (Action::Condition(Expr::Binary(operator, left, right)), None) =
        (&commands.next()?.action, commands.next())
    else {
        return None;
    };
    let ((BinaryOp::Equal | BinaryOp::LessOrEqual, Expr::ProcessCount, bound)
    | (BinaryOp::Equal, bound, Expr::ProcessCount)) = (operator, &**left, &**right)
    else {
        return None;
    };
    let is_own =
        |it: &Place| it.indices.is_empty() && program.variables[it.variable].owner.is_some();
    (matches!(bound, Expr::Constant(_)) || matches!(bound, Expr::Load(place) if is_own(place)))
        .then_some(bound)
}

/// The locals that a proctype's joins wait for.
pub fn join_variables<'a>(
    program: &'a Program,
    proctype: &'a Proctype,
) -> impl Iterator<Item = &'a Place> {
    (0..proctype.locations.len()).filter_map(|location| join(program, proctype, location)?.place())
}

/// Whether nothing depends on the pids that `run` gives out. Removing a process before a `run`
/// instead of after it then changes only those, so the two can be taken as independent.
pub fn pids_are_anonymous(program: &Program) -> bool {
    let running = || {
        program
            .processes()
            .flat_map(|(_, it)| it.commands())
            .chain(program.observers())
            .map(|id| &program.commands[id])
    };
    let is_spawned =
        |id| running().any(|it| it.spawn.as_ref().is_some_and(|spawn| spawn.proctype == id));
    let mut processes = 0;
    for (id, proctype) in program.processes() {
        let locations = 0..proctype.locations.len();
        let spawns = |location| {
            commands(program, proctype, location).filter(|it| it.spawn.is_some()).count()
        };
        let runs: usize = locations.map(spawns).sum();
        let knows_itself = || {
            !proctype.frame.channels.is_empty()
                || proctype
                    .commands()
                    .any(|it| program.commands[it].mentions(|it| *it == Expr::Pid))
        };
        // With no bound on the processes, a late removal can mean that there are too many.
        if on_cycles(program, proctype, |_| true, |it| it.spawn.is_some()).contains(&true)
            || (is_spawned(id) && (runs > 0 || knows_itself()))
        {
            return false;
        }
        processes += proctype.active as usize * (1 + runs);
    }
    let names_a_process =
        |it: &Expr| matches!(it, Expr::NewPid | Expr::At { .. } | Expr::Remote { .. });
    processes <= limits::PROCESSES as usize
        && running().all(|it| match it.action {
            Action::Condition(Expr::NewPid) => {
                it.spawn.iter().flat_map(|it| &it.arguments).all(|it| !it.mentions(names_a_process))
            }
            _ => !it.mentions(names_a_process),
        })
}
