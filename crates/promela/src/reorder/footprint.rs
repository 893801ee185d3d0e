//! What commands touch that other processes could touch too.
//!
//! Two steps are independent if neither writes a *resource* that the other reads or writes. A
//! channel is two resources, so that one process can send while another receives. Resources that
//! share a bit only make steps look more dependent than they are.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::removal::{join, join_variables, pids_are_anonymous};
use crate::program::{Action, Command, Expr, LocationId, Place, ProctypeId, Program, VariableId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources([u64; 4]);

impl Resources {
    fn one(index: usize) -> Self {
        let mut set = Self::default();
        set.0[index / 64 % 4] = 1 << (index % 64);
        set
    }
}

impl BitOr for Resources {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for Resources {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Resources {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Not for Resources {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(Not::not))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    pub reads: Resources,
    pub writes: Resources,
}

impl Footprint {
    #[inline]
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.writes & (other.reads | other.writes) | self.reads & other.writes
            != Resources::default()
    }
}

impl BitOrAssign for Footprint {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}

/// Which processes exist. Removals only read it, since the youngest's is the only one enabled.
const PROCESSES: usize = 0;
/// Whether any process is at a `progress` label, and at an `accept` label.
const PROGRESS: usize = 1;
const ACCEPT: usize = 2;
/// The most resources that one variable is divided into.
const PARTS: usize = 32;

/// The two ends of some channels.
#[derive(Clone, Copy, Default)]
pub struct Ends {
    pub head: Resources,
    pub tail: Resources,
}

/// What is known, without running it, of the process whose commands are being looked at.
pub trait Knowledge {
    /// Whether to assume the worst of what is not known but may be in a given state. Otherwise
    /// that is left out.
    fn is_cautious(&self) -> bool;

    /// Whether the number that a [`join`] waits for is 1 now.
    fn is_one(&mut self, bound: &Expr) -> bool;

    /// The offset in its variable that `place` always means.
    fn offset(&mut self, place: &Place) -> Option<u32>;

    /// The id of the channel that `place` always names.
    fn channel(&mut self, place: &Place) -> Option<u32>;
}

/// The numbering of a program's resources.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Map {
    program: Arc<Program>,
    /// The variables that some statement writes.
    pub written: FxHashSet<VariableId>,
    /// For each of those that processes share: its first resource, and how many it has.
    shared: FxHashMap<VariableId, (usize, usize)>,
    /// The resource for whether a process is at a location that is asked about.
    places: FxHashMap<(ProctypeId, LocationId), usize>,
    first_channel: usize,
    /// What joins wait for.
    pub join_variables: FxHashSet<VariableId>,
    pids_are_anonymous: bool,
}

impl Map {
    pub fn new(program: &Arc<Program>) -> Self {
        let statements =
            || program.processes().flat_map(|(_, it)| &it.locations).flat_map(|it| it.commands());
        let written: FxHashSet<_> = statements()
            .flat_map(|id| program.commands[id].access().writes)
            .map(|it| it.variable)
            .collect();
        let (mut places, mut remote, mut next) =
            (FxHashMap::default(), FxHashSet::default(), ACCEPT + 1);
        for id in program.processes().flat_map(|(_, it)| it.commands()).chain(program.observers()) {
            program.commands[id].walk(&mut |expr| match expr {
                Expr::Remote { place, .. } => _ = remote.insert(place.variable),
                Expr::At { proctype, label, .. } => {
                    if let Some(location) = program.labels[*label] {
                        places.entry((*proctype, location)).or_insert_with(|| (next, next += 1).0);
                    }
                }
                _ => {}
            });
        }
        let mut shared = FxHashMap::default();
        for (id, variable) in program.variables.iter().enumerate() {
            if remote.contains(&id) || (variable.owner.is_none() && written.contains(&id)) {
                let parts = (program.scalars(variable.field.ty).len()
                    * variable.field.length.unwrap_or(1) as usize)
                    .min(PARTS);
                shared.insert(id, (next, parts));
                next += parts;
            }
        }
        Self {
            program: Arc::clone(program),
            written,
            shared,
            places,
            first_channel: next,
            join_variables: program
                .processes()
                .flat_map(|(_, it)| join_variables(program, it))
                .map(|it| it.variable)
                .collect(),
            pids_are_anonymous: pids_are_anonymous(program),
        }
    }

    pub fn ends(&self, id: u32) -> Ends {
        let head = self.first_channel + 2 * (id as usize % 256).saturating_sub(1);
        Ends { head: Resources::one(head), tail: Resources::one(head + 1) }
    }

    fn ends_of(&self, place: &Place, knowledge: &mut impl Knowledge) -> Ends {
        let program = &self.program;
        let ids: Vec<u32> = match (knowledge.channel(place), program.declared_channels(place)) {
            (Some(id), _) => vec![id],
            _ if !knowledge.is_cautious()
                && !self.written.contains(&place.variable)
                && !self.wanders(place) =>
            {
                Vec::new()
            }
            (None, Some(declared)) if program.variables[place.variable].owner.is_none() => {
                declared.iter().map(|&it| it as u32 + 1).collect()
            }
            _ if program.processes().all(|(_, it)| it.frame.channels.is_empty()) => {
                (1..=program.globals.channels.len() as u32).collect()
            }
            _ => (1..=128).collect(),
        };
        ids.into_iter().map(|id| self.ends(id)).fold(Ends::default(), |all, it| Ends {
            head: all.head | it.head,
            tail: all.tail | it.tail,
        })
    }

    /// Whether an index in `place` can change.
    fn wanders(&self, place: &Place) -> bool {
        let is_written =
            |it: &Expr| it.place().is_some_and(|it| self.written.contains(&it.variable));
        place.indices.iter().any(|index| index.value.mentions(is_written))
    }

    fn whole(&self, variable: VariableId) -> Resources {
        let (first, parts) = self.shared.get(&variable).copied().unwrap_or_default();
        (first..first + parts).map(Resources::one).fold(Resources::default(), BitOr::bitor)
    }

    fn cell(&self, place: &Place, knowledge: &mut impl Knowledge) -> Resources {
        let Some(&(first, parts)) = self.shared.get(&place.variable) else {
            return Resources::default();
        };
        match knowledge.offset(place) {
            Some(offset) => {
                let field = &self.program.variables[place.variable].field;
                let (scalars, size) =
                    (self.program.scalars(field.ty), self.program.type_size(field.ty));
                let ordinal = (offset / size) as usize * scalars.len()
                    + scalars.partition_point(|it| it.0 < offset % size);
                Resources::one(first + ordinal % parts)
            }
            None if knowledge.is_cautious() || self.wanders(place) => self.whole(place.variable),
            None => Resources::default(),
        }
    }

    /// What evaluating a command's expressions touches.
    pub fn evaluation(&self, command: &Command, knowledge: &mut impl Knowledge) -> Footprint {
        let mut footprint = Footprint::default();
        footprint.reads |=
            command.action.channel().map(|it| self.cell(it, knowledge)).unwrap_or_default();
        command.walk(&mut |expr| {
            let Footprint { reads, writes } = &mut footprint;
            match expr {
                Expr::Load(place) => *reads |= self.cell(place, knowledge),
                Expr::Channel(..) | Expr::Poll(_) => {
                    let place = expr.place().expect("these have a channel");
                    let ends = self.ends_of(place, knowledge);
                    *reads |= ends.head | ends.tail | self.cell(place, knowledge);
                }
                Expr::Remote { place, .. } => {
                    *reads |= self.whole(place.variable) | Resources::one(PROCESSES)
                }
                Expr::At { proctype, label, .. } => {
                    let place = self.program.labels[*label]
                        .map(|location| self.places[&(*proctype, location)]);
                    *reads |=
                        place.map(Resources::one).unwrap_or_default() | Resources::one(PROCESSES);
                }
                Expr::ProcessCount => *writes |= Resources::one(PROCESSES),
                Expr::NonProgress => *reads |= Resources::one(PROGRESS),
                Expr::Accepting => *reads |= Resources::one(ACCEPT),
                _ => {}
            }
        });
        footprint
    }

    /// What the atoms and the watched block look at.
    pub fn observed(&self, knowledge: &mut impl Knowledge) -> Footprint {
        let mut footprint = Footprint::default();
        for command in self.program.observers().map(|id| &self.program.commands[id]) {
            footprint |= self.evaluation(command, knowledge);
            let ends =
                command.action.channel().map(|it| self.ends_of(it, knowledge)).unwrap_or_default();
            footprint.reads |= ends.head | ends.tail;
        }
        footprint
    }

    /// What a command touches, leaving aside a process that it starts. `is_tested` says that it
    /// matters whether the command is disabled, as it does beside an `else` or inside an `atomic`.
    pub fn command(
        &self,
        (proctype, from): (ProctypeId, LocationId),
        command: &Command,
        is_tested: bool,
        knowledge: &mut impl Knowledge,
    ) -> Footprint {
        let (program, source) = (&self.program, &self.program.proctypes[proctype]);
        // Waiting to be alone: a removal can only bring that nearer, and is then never in its way.
        let waits_to_be_alone = self.pids_are_anonymous
            && !is_tested
            && join(program, source, from).is_some_and(|it| knowledge.is_one(it));
        let mut footprint = if waits_to_be_alone {
            Footprint::default()
        } else {
            self.evaluation(command, knowledge)
        };
        if command.access().writes.iter().any(|it| self.join_variables.contains(&it.variable)) {
            footprint.writes |= Resources::one(PROCESSES);
        }
        source
            .provided
            .iter()
            .for_each(|&id| footprint |= self.evaluation(&program.commands[id], knowledge));
        let Footprint { reads, writes } = &mut footprint;
        command.access().writes.iter().for_each(|place| *writes |= self.cell(place, knowledge));
        if let Some(channel) = command.action.channel() {
            let Ends { head, tail } = self.ends_of(channel, knowledge);
            match command.action {
                Action::Send { sorted: false, .. } => *writes |= tail,
                Action::Receive { ref poll, keep: false } if !poll.random => *writes |= head,
                _ => *writes |= head | tail,
            }
            if is_tested || knowledge.channel(channel).is_none() {
                *reads |= head | tail;
                // This conflicts with a receiver's arrival, below.
                *writes |= if program.may_offer(command) { head } else { Resources::default() };
            }
        }
        let exits = matches!(command.action, Action::Exit);
        if exits || command.spawn.is_some() {
            *(if exits || self.pids_are_anonymous { &mut *reads } else { &mut *writes }) |=
                Resources::one(PROCESSES);
        }
        if exits {
            source.frame.variables.iter().for_each(|&variable| *writes |= self.whole(variable));
            for channel in &source.frame.channels {
                let (variable, offset) = channel.declared_in;
                let scalar = crate::program::Scalar::BYTE;
                let ends = self
                    .ends_of(&Place { variable, offset, indices: Vec::new(), scalar }, knowledge);
                *writes |= ends.head | ends.tail;
            }
        }
        let to = (!exits).then_some(command.target);
        for arrival in to
            .iter()
            .flat_map(|&to| source.locations[to].commands())
            .map(|id| &program.commands[id])
        {
            *reads |= arrival
                .action
                .channel()
                .filter(|_| program.may_accept(arrival))
                .map(|it| self.ends_of(it, knowledge).head)
                .unwrap_or_default();
        }
        for location in [Some(from), to].into_iter().flatten().filter(|_| to != Some(from)) {
            *writes |= self
                .places
                .get(&(proctype, location))
                .map(|&it| Resources::one(it))
                .unwrap_or_default();
        }
        let labels = |location: Option<LocationId>| {
            location.map(|it| source.locations[it].labels).unwrap_or_default()
        };
        let (before, after) = (labels(Some(from)), labels(to));
        for (changes, resource) in
            [(before.progress != after.progress, PROGRESS), (before.accept != after.accept, ACCEPT)]
        {
            if changes
                && program.observes(|it| {
                    matches!(
                        (it, resource),
                        (Expr::NonProgress, PROGRESS) | (Expr::Accepting, ACCEPT)
                    )
                })
            {
                *writes |= Resources::one(resource);
            }
        }
        footprint
    }
}
