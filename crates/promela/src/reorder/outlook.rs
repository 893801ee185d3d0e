//! What a process can touch in its next step, and ever after.

use rustc_hash::FxHashSet;

use super::Freedom;
use super::footprint::{Footprint, Knowledge, Map};
use super::removal::join;
use crate::analysis::predecessors;
use crate::program::{Action, Command, Expr, LocationId, Place, Proctype, ProctypeId, Program};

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
fn spread<T: Copy + PartialEq + std::ops::BitOrAssign>(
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
fn footprints(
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
#[derive(Clone, Copy, Default)]
pub struct Prospect {
    /// Whether its step may be reordered at all, and is worth a closer look in each state.
    pub is_candidate: bool,
    /// Whether its step touches nothing that is shared, and so is safe in every state.
    pub is_private: bool,
    /// Whether it might lie on a cycle of candidates.
    pub may_cycle: bool,
}

/// Which of the `members` a cycle among them leads to or, `backwards`, is reached from.
fn beyond_cycles(
    program: &Program,
    proctype: &Proctype,
    mut members: Vec<bool>,
    backwards: bool,
    counts: impl Fn(LocationId, &Command) -> bool,
) -> Vec<bool> {
    let mut next = vec![Vec::new(); members.len()];
    let mut degrees = vec![0; members.len()];
    for from in (0..members.len()).filter(|&it| members[it]) {
        for command in commands(program, proctype, from).filter(|it| {
            members[it.target] && !matches!(it.action, Action::Exit) && counts(from, it)
        }) {
            let (from, to) =
                if backwards { (command.target, from) } else { (from, command.target) };
            next[from].push(to);
            degrees[to] += 1;
        }
    }
    let mut free: Vec<_> = (0..members.len()).filter(|&it| degrees[it] == 0).collect();
    while let Some(location) = free.pop() {
        members[location] = false;
        free.extend(next[location].iter().filter(|&&to| (degrees[to] -= 1, degrees[to] == 0).1));
    }
    members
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
        let number = |location: LocationId| proctype.locations[location].number;
        let is_lasting = |from, it: &Command| !it.continues || number(it.target) > number(from);
        for (location, repeats) in
            beyond_cycles(program, proctype, vec![true; own[id].len()], false, is_lasting)
                .into_iter()
                .enumerate()
        {
            lasting[id] |= if repeats { own[id][location] } else { Footprint::default() };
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
        let cyclic = [false, true].into_iter().fold(candidates.clone(), |members, backwards| {
            beyond_cycles(program, proctype, members, backwards, |_, _| true)
        });
        let steps = footprints(program, map, id, &mut Literal { program, is_cautious: true });
        let steps = spread(program, proctype, steps, |it| it.continues);
        prospects.extend(steps.iter().enumerate().map(|(location, step)| Prospect {
            is_candidate: candidates[location],
            is_private: *step == Footprint::default(),
            may_cycle: cyclic[location],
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
