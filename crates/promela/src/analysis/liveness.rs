//! Live variables: whose values can still be read before they are overwritten.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{CommandId, Extent, Place, Proctype, Program, VariableId};

/// The parts of some variables that live and die separately. A variable that is ever given a
/// computed index is one unit; in any other, each scalar is.
pub struct Units {
    pub extents: Vec<Extent>,
    indices: FxHashMap<(VariableId, u32), usize>,
    indexed: FxHashSet<VariableId>,
}

impl Units {
    pub fn new(program: &Program, tracked: impl Fn(VariableId) -> bool) -> Self {
        let accesses = program.commands.iter().map(|command| command.access());
        let mut places: Vec<_> =
            accesses.flat_map(|it| it.reads.into_iter().chain(it.writes)).collect();
        places.extend(program.proctypes.iter().flat_map(|proctype| &proctype.parameters));
        places.retain(|place| tracked(place.variable));
        let indexed =
            places.iter().filter(|it| !it.indices.is_empty()).map(|it| it.variable).collect();
        let mut units = Self { extents: Vec::new(), indices: FxHashMap::default(), indexed };
        for place in places {
            let (variable, offset) = units.key(place);
            let size = match units.indexed.contains(&variable) {
                true => program.field_size(&program.variables[variable].field),
                false => place.scalar.size(),
            };
            units.indices.entry((variable, offset)).or_insert_with(|| {
                units.extents.push(Extent { variable, offset, size });
                units.extents.len() - 1
            });
        }
        units
    }

    fn key(&self, place: &Place) -> (VariableId, u32) {
        (place.variable, if self.indexed.contains(&place.variable) { 0 } else { place.offset })
    }

    /// The unit that `place` lies in, if its variable is tracked.
    pub fn of(&self, place: &Place) -> Option<usize> {
        self.indices.get(&self.key(place)).copied()
    }

    pub fn empty_set(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.extents.len())
    }

    /// The units live before a command, given those live after it.
    fn before(&self, program: &Program, id: CommandId, after: &FixedBitSet) -> FixedBitSet {
        let access = program.commands[id].access();
        let mut live = after.clone();
        let overwritten =
            access.writes.iter().filter(|place| !self.indexed.contains(&place.variable));
        overwritten.filter_map(|place| self.of(place)).for_each(|unit| live.remove(unit));
        live.extend(access.reads.iter().filter_map(|place| self.of(place)));
        live
    }

    /// For each location, the units that this proctype may read before it writes them.
    pub fn live(&self, program: &Program, proctype: &Proctype) -> Vec<FixedBitSet> {
        let predecessors = super::predecessors(program, proctype);
        let mut live = vec![self.empty_set(); proctype.locations.len()];
        let mut queued = vec![true; live.len()];
        let mut queue: Vec<_> = (0..live.len()).collect();
        queue.sort_by_key(|&id| proctype.locations[id].number);
        while let Some(location) = queue.pop() {
            queued[location] = false;
            let mut here = self.empty_set();
            for id in proctype.locations[location].commands() {
                here.union_with(&self.before(program, id, &live[program.commands[id].target]));
            }
            if here != live[location] {
                live[location] = here;
                queue.extend(
                    predecessors[location]
                        .iter()
                        .filter(|&&it| !std::mem::replace(&mut queued[it], true)),
                );
            }
        }
        live
    }

    /// Makes each command of a proctype zero those of the `chosen` units that die in it.
    pub fn reset_dead(
        &self,
        program: &mut Program,
        proctype: usize,
        live: &[FixedBitSet],
        chosen: &FixedBitSet,
    ) {
        for (location, before) in program.proctypes[proctype].locations.iter().zip(live) {
            for id in location.commands() {
                let command = &mut program.commands[id];
                let mut dying = before.clone();
                dying.extend(command.access().writes.iter().filter_map(|place| self.of(place)));
                dying.difference_with(&live[command.target]);
                command.resets.extend(dying.intersection(chosen).map(|unit| self.extents[unit]));
                command.resets.sort_unstable();
                command.resets.dedup();
            }
        }
    }

    /// Drops the first values of the `chosen` units. They are still evaluated, since they may fail.
    pub fn drop_initial_values(&self, program: &mut Program, chosen: &FixedBitSet) {
        let storages =
            program.proctypes.iter().map(|proctype| &proctype.frame).chain([&program.globals]);
        for &id in storages.flat_map(|storage| &storage.initializers) {
            if let crate::program::Action::Assign(assignments) = &mut program.commands[id].action {
                for (place, _) in assignments {
                    place.take_if(|place| self.of(place).is_some_and(|unit| chosen.contains(unit)));
                }
            }
        }
    }
}
