//! What a process can touch in its next step, and ever after.

use rustc_hash::FxHashSet;

use super::footprint::{Footprint, Knowledge, Map};
use super::removal::join;
use crate::analysis::predecessors;
use crate::program::{Action, Command, Expr, LocationId, Proctype, ProctypeId, Program};

/// For each location of one process.
pub struct Outlook {
    /// Its next step, with all of an `atomic` that this begins.
    pub step: Vec<Footprint>,
    /// That and all later steps, those of the processes that it starts included.
    pub future: Vec<Footprint>,
    /// The channels of the plain sends (true) and receives that it can start with.
    pub waits: Vec<Vec<(u32, bool)>>,
    /// At a [`join`], the number that it waits for.
    pub joins: Vec<Option<Expr>>,
}

/// Spreads values backwards over the commands that `pass`, until nothing changes.
pub fn spread<T: Copy + PartialEq + std::ops::BitOrAssign>(
    program: &Program,
    proctype: &Proctype,
    mut values: Vec<T>,
    pass: impl Fn(&Command) -> bool,
) -> Vec<T> {
    let predecessors = predecessors(program, proctype);
    let mut queue: Vec<_> = (0..values.len()).collect();
    while let Some(location) = queue.pop() {
        let mut value = values[location];
        let commands = proctype.locations[location].commands().map(|id| &program.commands[id]);
        commands
            .filter(|it| pass(it) && !matches!(it.action, Action::Exit))
            .for_each(|it| value |= values[it.target]);
        if std::mem::replace(&mut values[location], value) != value {
            queue.extend(&predecessors[location]);
        }
    }
    values
}

pub fn commands<'a>(
    program: &'a Program,
    proctype: &'a Proctype,
    location: LocationId,
) -> impl Iterator<Item = &'a Command> {
    proctype.locations[location].commands().map(|id| &program.commands[id])
}

/// For each location, what its commands touch.
pub fn footprints(
    program: &Program,
    map: &Map,
    id: ProctypeId,
    knowledge: &mut impl Knowledge,
) -> Vec<Footprint> {
    let proctype = &program.proctypes[id];
    let all =
        (0..proctype.locations.len()).flat_map(|location| commands(program, proctype, location));
    let inside_sequences: FxHashSet<_> =
        all.filter(|it| it.continues).map(|it| it.target).collect();
    let of_location = |(location, here): (LocationId, &crate::program::Location)| {
        let is_tested = proctype.deterministic
            || inside_sequences.contains(&location)
            || here.options.iter().any(|option| option.below_escape || option.commands.len() > 1)
            || commands(program, proctype, location).any(|it| matches!(it.action, Action::Else));
        let mut footprint = Footprint::default();
        commands(program, proctype, location)
            .for_each(|it| footprint |= map.command((id, location), it, is_tested, knowledge));
        footprint
    };
    proctype.locations.iter().enumerate().map(of_location).collect()
}

impl Outlook {
    /// `spawned` has, by proctype, all that a process which has yet to start can touch.
    pub fn new(
        program: &Program,
        map: &Map,
        id: ProctypeId,
        spawned: &[Footprint],
        knowledge: &mut impl Knowledge,
    ) -> Self {
        let proctype = &program.proctypes[id];
        let (mut own, mut waits) = (footprints(program, map, id, knowledge), Vec::new());
        for (location, footprint) in own.iter_mut().enumerate() {
            let here = || commands(program, proctype, location);
            here()
                .filter_map(|it| it.spawn.as_ref())
                .for_each(|spawn| *footprint |= spawned[spawn.proctype]);
            let wait = |it: &Command| {
                Some((
                    knowledge.channel(it.action.channel()?)?,
                    matches!(it.action, Action::Send { .. }),
                ))
            };
            waits.push(here().filter_map(wait).collect());
        }
        Self {
            step: spread(program, proctype, own.clone(), |it| it.continues),
            future: spread(program, proctype, own, |_| true),
            waits,
            joins: (0..proctype.locations.len())
                .map(|location| join(program, proctype, location).cloned())
                .collect(),
        }
    }
}

/// By proctype: all that a process which has yet to start, and those that it starts, can touch.
pub fn unborn(program: &Program, map: &Map, knowledge: &mut impl Knowledge) -> Vec<Footprint> {
    let mut all = vec![Footprint::default(); program.proctypes.len()];
    for (id, proctype) in program.processes() {
        footprints(program, map, id, knowledge).into_iter().for_each(|it| all[id] |= it);
        proctype
            .frame
            .initializers
            .iter()
            .for_each(|&it| all[id] |= map.evaluation(&program.commands[it], knowledge));
    }
    let spawns = |(id, proctype): (ProctypeId, &Proctype)| -> Vec<_> {
        proctype
            .commands()
            .filter_map(|it| Some((id, program.commands[it].spawn.as_ref()?.proctype)))
            .collect()
    };
    let spawns: FxHashSet<_> = program.processes().flat_map(spawns).collect();
    for _ in 0..all.len() {
        for &(parent, child) in &spawns {
            let child = all[child];
            all[parent] |= child;
        }
    }
    all
}
