//! Decides, in a state, whether a process's next step is *safe*: invisible, and independent of
//! everything that the other processes can ever do from there.
//!
//! Channels and array elements are told apart by evaluating what can no longer change, such as
//! `_pid` and parameters. So exclusive use of a channel is found out, and never taken on trust.

use rustc_hash::FxHashMap;

use super::footprint::{Footprint, Knowledge, Map};
use super::outlook::{Outlook, unborn};
use crate::lower::Task;
use crate::machine::{Machine, bytes};
use crate::program::{Expr, Place, ProctypeId, Program, ScalarKind};

/// The most processes, told apart by their constants, whose outlooks one thread remembers.
const MOST_OUTLOOKS: usize = 1 << 12;

/// Evaluates in one state what is the same in all later ones.
struct Constants<'a> {
    machine: &'a mut Machine,
    program: &'a Program,
    map: &'a Map,
    state: &'a [u64],
    /// `None` where only globals are known.
    pid: Option<usize>,
}

impl Constants<'_> {
    fn evaluate(&mut self, expr: &Expr, task: &Task) -> Option<u32> {
        let varies = expr.mentions(|it| match it {
            Expr::Constant(_) | Expr::Unary(..) | Expr::Binary(..) | Expr::Conditional(_) => false,
            Expr::Pid => self.pid.is_none(),
            Expr::Load(Place { variable, .. }) => {
                self.map.written.contains(variable)
                    || (self.pid.is_none() && self.program.variables[*variable].owner.is_some())
            }
            _ => true,
        });
        let value = (!varies).then(|| {
            self.machine.evaluate(self.program, task, self.state, self.pid.unwrap_or(0))
        })??;
        Some(value as u32)
    }
}

impl Knowledge for Constants<'_> {
    fn is_cautious(&self) -> bool {
        true
    }

    fn is_one(&mut self, bound: &Expr) -> bool {
        let task = Task::Evaluate(bound.clone(), 0);
        *bound == Expr::Constant(1)
            || self.pid.is_some_and(|pid| {
                self.machine.evaluate(self.program, &task, self.state, pid) == Some(1)
            })
    }

    fn offset(&mut self, place: &Place) -> Option<u32> {
        place.indices.iter().try_fold(place.offset, |offset, index| {
            let value = self.evaluate(&index.value, &Task::Evaluate(index.value.clone(), 0))?;
            (value < index.length).then(|| offset + value * index.stride)
        })
    }

    fn channel(&mut self, place: &Place) -> Option<u32> {
        let name = Expr::Load(place.clone());
        self.evaluate(&name, &Task::Evaluate(name.clone(), 0)).filter(|&id| id != 0)
    }
}

/// By proctype: the bytes of a frame that never change and can pick an element or a channel, and
/// those that joins wait for.
pub fn constant_bytes(program: &Program, map: &Map) -> Vec<Vec<usize>> {
    let of_proctype = |(id, proctype): (ProctypeId, &crate::program::Proctype)| {
        let mut variables = Vec::new();
        for command in proctype.commands().map(|it| &program.commands[it]) {
            let access = command.access();
            for place in access.reads.into_iter().chain(access.writes) {
                variables
                    .extend((place.scalar.kind == ScalarKind::Channel).then_some(place.variable));
                place.walk(&mut |expr| variables.extend(expr.place().map(|it| it.variable)));
            }
        }
        variables.extend(proctype.frame.channels.iter().map(|channel| channel.declared_in.0));
        variables.retain(|it| !map.written.contains(it));
        variables.extend(&map.join_variables);
        variables.retain(|it| program.variables[*it].owner == Some(id));
        variables.sort_unstable();
        variables.dedup();
        let fields = variables.into_iter().map(|it| &program.variables[it].field);
        fields
            .flat_map(|field| {
                field.offset as usize..(field.offset + program.field_size(field)) as usize
            })
            .collect()
    };
    program.proctypes.iter().enumerate().map(of_proctype).collect()
}

/// One thread's memory of what processes can touch.
#[derive(Default)]
pub struct Judge {
    /// What is observed, and what processes that have yet to start can touch.
    general: Option<(Footprint, Vec<Footprint>)>,
    outlooks: Vec<Outlook>,
    /// By key, which is a pid, a proctype and the values of its constant bytes.
    known: FxHashMap<Vec<u8>, usize>,
    /// By pid, for the state last surveyed.
    processes: Vec<Seen>,
    /// What at least one, and at least two, of those processes and the observers can touch.
    once: Footprint,
    twice: Footprint,
    /// Processes that wait for all younger ones to end are left out of those, since they cannot
    /// move before any of these does. This is what they can touch, and one more than the youngest.
    joining: (Footprint, usize),
}

#[derive(Default)]
struct Seen {
    proctype: Option<ProctypeId>,
    key: Vec<u8>,
    outlook: usize,
    future: Footprint,
}

impl Judge {
    /// Takes in the state that the machine has entered. Most differ little from the one before.
    pub fn survey(
        &mut self,
        machine: &mut Machine,
        program: &Program,
        map: &Map,
        constants: &[Vec<usize>],
        state: &[u64],
    ) {
        if self.outlooks.len() > MOST_OUTLOOKS {
            *self = Self::default();
        }
        let (observed, unborn) = self.general.get_or_insert_with(|| {
            let knowledge = &mut Constants { machine, program, map, state, pid: None };
            (map.observed(knowledge), unborn(program, map, knowledge))
        });
        let mut changed = self.processes.len() != machine.processes().len();
        self.processes.resize_with(machine.processes().len(), Seen::default);
        self.joining = Default::default();
        for (pid, seen) in self.processes.iter_mut().enumerate() {
            let process = machine.processes()[pid];
            let values = constants[process.proctype]
                .iter()
                .map(|offset| bytes(state)[process.frame + offset]);
            if seen.proctype != Some(process.proctype)
                || !values.clone().zip(&seen.key[2..]).all(|(now, known)| now == *known)
            {
                seen.proctype = Some(process.proctype);
                seen.key.clear();
                seen.key.extend([pid as u8, process.proctype as u8].into_iter().chain(values));
                seen.outlook = self.known.get(&seen.key).copied().unwrap_or_else(|| {
                    let knowledge = &mut Constants { machine, program, map, state, pid: Some(pid) };
                    self.outlooks.push(Outlook::new(
                        program,
                        map,
                        process.proctype,
                        unborn,
                        knowledge,
                    ));
                    self.known.insert(seen.key.clone(), self.outlooks.len() - 1);
                    self.outlooks.len() - 1
                });
            }
            let (outlook, location) = (&self.outlooks[seen.outlook], process.location(state));
            let mut future = outlook.future[location];
            let bound = outlook.joins[location].as_ref().map(|bound| match bound {
                Expr::Load(place) => place.scalar.read(
                    &bytes(state)[process.frame
                        + (program.variables[place.variable].field.offset + place.offset)
                            as usize..],
                ),
                Expr::Constant(bound) => *bound,
                _ => i32::MAX,
            });
            if bound.is_some_and(|bound| bound <= pid as i32 + 1) {
                self.joining.0 |= std::mem::take(&mut future);
                self.joining.1 = pid + 1;
            }
            if seen.future != future {
                (seen.future, changed) = (future, true);
            }
        }
        if changed {
            (self.once, self.twice) = (*observed, *observed);
            for Seen { future, .. } in &self.processes {
                self.twice |= Footprint {
                    reads: self.once.reads & future.reads,
                    writes: self.once.writes & future.writes,
                };
                self.once |= *future;
            }
        }
    }

    /// For a process of the state last surveyed.
    pub fn is_safe(
        &self,
        machine: &Machine,
        program: &Program,
        map: &Map,
        state: &[u64],
        pid: usize,
    ) -> bool {
        let (Seen { outlook, future, .. }, location) =
            (&self.processes[pid], machine.processes()[pid].location(state));
        let mut others = Footprint {
            reads: self.twice.reads | self.once.reads & !future.reads,
            writes: self.twice.writes | self.once.writes & !future.writes,
        };
        if pid < self.joining.1 {
            others |= self.joining.0;
        }
        let mut step = self.outlooks[*outlook].step[location];
        for &(id, sends) in &self.outlooks[*outlook].waits[location] {
            let Some((offset, ty)) = machine.channel(id as i32) else { return false };
            let ty = &program.channel_types[ty];
            // An option that waits for the other end is enabled by whoever uses that.
            match (sends, ty.held(&bytes(state)[offset..])) {
                (true, held) if held == ty.capacity => step.reads |= map.ends(id).head,
                (false, 0) => step.reads |= map.ends(id).tail,
                _ => {}
            }
        }
        !step.conflicts_with(&others)
    }
}
