//! Which locations are worth a closer look during the search.

use everyrun_core::tarjan;

use super::Freedom;
use super::footprint::{Footprint, Knowledge, Map};
use super::outlook::{commands, footprints, spread};
use super::removal::join;
use crate::program::{Action, Command, Expr, LocationId, Place, Proctype, Program};

/// Knows only what is written out in the text.
struct Literal<'a> {
    program: &'a Program,
    is_cautious: bool,
}

impl Knowledge for Literal<'_> {
    fn is_cautious(&self) -> bool {
        self.is_cautious
    }

    fn is_one(&mut self, _: &Expr) -> bool {
        !self.is_cautious
    }

    fn offset(&mut self, place: &Place) -> Option<u32> {
        place.indices.is_empty().then_some(place.offset)
    }

    fn channel(&mut self, place: &Place) -> Option<u32> {
        self.program.known_channel(place).id
    }
}

/// What is known of a location before the search.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Prospect {
    /// Whether its step may be reordered at all, and is worth a closer look in each state.
    pub is_candidate: bool,
    /// Whether it waits for the younger processes to be removed.
    pub waits_for_younger: bool,
    /// Whether its step touches nothing that is shared, and so is safe in every state.
    pub is_private: bool,
    /// Whether it might lie on a cycle of candidates.
    pub may_cycle: bool,
}

/// For each location, whether it shares a cycle among the `members` with a command that `counts`.
pub fn on_cycles(
    program: &Program,
    proctype: &Proctype,
    members: impl Fn(LocationId) -> bool,
    counts: impl Fn(&Command) -> bool,
) -> Vec<bool> {
    let edges = |from| {
        commands(program, proctype, from)
            .filter(|it| members(from) && !matches!(it.action, Action::Exit))
            .collect()
    };
    let edges: Vec<Vec<_>> = (0..proctype.locations.len()).map(edges).collect();
    let components = tarjan::components(&edges, |command| command.target);
    let mut cyclic = vec![false; edges.len()];
    for (commands, &component) in edges.iter().zip(&components) {
        cyclic[component] |=
            commands.iter().any(|it| components[it.target] == component && counts(it));
    }
    components.into_iter().map(|component| cyclic[component]).collect()
}

/// For the locations of all proctypes, end to end.
pub fn prospects(program: &Program, map: &Map, freedom: Freedom) -> Vec<Prospect> {
    let literal = &mut Literal { program, is_cautious: false };
    let own: Vec<_> = (0..program.proctypes.len())
        .map(|id| {
            if program.proctypes[id].claim.is_none() {
                footprints(program, map, id, literal)
            } else {
                Vec::new()
            }
        })
        .collect();
    // What a process touches in or after a loop, it may touch for as long as it loops.
    let mut lasting = vec![Footprint::default(); own.len()];
    let mut instances: Vec<_> = program.proctypes.iter().map(|it| it.active).collect();
    for (id, proctype) in program.processes() {
        // A loop inside a sequence is over within one step.
        let futures = spread(program, proctype, own[id].clone(), |_| true);
        for (location, repeats) in
            on_cycles(program, proctype, |_| true, |it| !it.continues).into_iter().enumerate()
        {
            lasting[id] |= if repeats { futures[location] } else { Footprint::default() };
            let spawns = commands(program, proctype, location).filter_map(|it| it.spawn.as_ref());
            spawns.for_each(|spawn| instances[spawn.proctype] += 1 + u32::from(repeats));
        }
    }
    let mut prospects = Vec::new();
    for (id, proctype) in program.proctypes.iter().enumerate() {
        let locations = 0..proctype.locations.len();
        if proctype.claim.is_some() {
            prospects.extend(locations.map(|_| Prospect::default()));
            continue;
        }
        let mut others = map.observed(literal);
        (0..own.len())
            .filter(|&it| instances[it] > u32::from(it == id))
            .for_each(|it| others |= lasting[it]);
        let is_barred = |location: LocationId| {
            own[id][location].conflicts_with(&others)
                || commands(program, proctype, location)
                    .any(|it| is_pinned(program, proctype, it, freedom))
        };
        let barred = spread(program, proctype, locations.clone().map(is_barred).collect(), |it| {
            it.continues
        });
        let can_move = |location| {
            commands(program, proctype, location)
                .any(|it| !matches!(it.action, Action::Condition(Expr::Constant(0))))
        };
        let candidates: Vec<_> =
            locations.map(|location| !barred[location] && can_move(location)).collect();
        let cyclic = on_cycles(program, proctype, |it| candidates[it], |_| true);
        let steps = footprints(program, map, id, &mut Literal { program, is_cautious: true });
        let steps = spread(program, proctype, steps, |it| it.continues);
        prospects.extend(steps.iter().enumerate().map(|(location, step)| {
            Prospect {
                is_candidate: candidates[location],
                waits_for_younger: join(program, proctype, location).is_some()
                    || commands(program, proctype, location)
                        .all(|it| matches!(it.action, Action::Exit)),
                is_private: *step == Footprint::default(),
                may_cycle: cyclic[location],
            }
        }));
    }
    prospects
}

/// Whether a command must keep its place among other processes' steps, whatever those touch.
fn is_pinned(program: &Program, proctype: &Proctype, command: &Command, freedom: Freedom) -> bool {
    // These can enable a step of another process, and fairness depends on when that is enabled.
    let enables_others = || {
        command.action.channel().is_some()
            || matches!(command.action, Action::Exit)
            || commands(program, proctype, command.target).any(|it| program.may_accept(it))
    };
    command.spawn.is_some()
        || program.may_rendezvous(command)
        || (freedom == Freedom::Local && enables_others())
}
