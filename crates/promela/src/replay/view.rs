//! States, as users would write them.

use std::collections::BTreeSet;

use everyrun_core::{Change, Message, Value};

use super::stepper::{Moment, Stepper};
use crate::lower::Task;
use crate::machine::{Process, bytes};
use crate::program::{
    Action, Command, Expr, Field, Pattern, Place, Program, Scalar, ScalarKind, Storage, Variable,
};

/// Looks into one state.
pub struct View<'a> {
    stepper: &'a mut Stepper,
    program: &'a Program,
    state: &'a [u64],
}

fn read(state: &[u64], offset: usize, scalar: Scalar) -> i32 {
    scalar.read(&bytes(state)[offset..])
}

impl<'a> View<'a> {
    pub fn new(stepper: &'a mut Stepper, program: &'a Program, state: &'a [u64]) -> Self {
        stepper.machine.enter(&stepper.routines, state);
        Self { stepper, program, state }
    }

    pub fn processes(&self) -> &[Process] {
        self.stepper.machine.processes()
    }

    /// Such as `worker[2]`, as in a remote reference.
    pub fn process_name(&self, pid: usize) -> String {
        format!("{}[{pid}]", self.program.proctypes[self.processes()[pid].proctype].name)
    }

    /// The globals and then each frame: its pid, its offset and what it holds.
    fn storages(&self) -> Vec<(Option<usize>, usize, &'a Storage)> {
        let frames = self.processes().iter().enumerate();
        let frames = frames
            .map(|(pid, it)| (Some(pid), it.frame, &self.program.proctypes[it.proctype].frame));
        std::iter::once((None, 0, &self.program.globals)).chain(frames).collect()
    }

    /// A local's name has its process before it, unless that is the `viewer`.
    fn qualified(&self, name: String, owner: Option<usize>, viewer: Option<usize>) -> String {
        match owner {
            Some(pid) if owner != viewer => format!("{}:{name}", self.process_name(pid)),
            _ => name,
        }
    }

    fn channel_name(&self, id: i32, viewer: Option<usize>) -> Option<String> {
        let storages = self.storages().into_iter();
        let mut channels = storages
            .flat_map(|(owner, _, storage)| storage.channels.iter().map(move |it| (owner, it)));
        let (owner, channel) = channels.nth(usize::try_from(id - 1).ok()?)?;
        let field = &self.program.variables[channel.declared_in.0].field;
        Some(self.qualified(
            self.program.cell_at(field, field.offset + channel.declared_in.1).name,
            owner,
            viewer,
        ))
    }

    pub fn show(&self, value: i32, scalar: Scalar) -> String {
        let name = match (scalar.kind, value) {
            (ScalarKind::Bool, 0 | 1) => Some((value == 1).to_string()),
            (ScalarKind::Mtype(subtype), 1..) => {
                self.program.mtypes[subtype].get(value as usize - 1).cloned()
            }
            (ScalarKind::Channel, 0) => Some("(no channel)".to_owned()),
            (ScalarKind::Channel, _) => self.channel_name(value, None),
            _ => None,
        };
        name.unwrap_or_else(|| value.to_string())
    }

    fn messages(&self, id: i32) -> Option<Vec<Vec<String>>> {
        let (offset, ty) = self.stepper.machine.channel(id)?;
        let ty = &self.program.channel_types[ty];
        let length = (!ty.is_rendezvous()).then(|| ty.held(&bytes(self.state)[offset..]))? as usize;
        let message = |index| {
            let start = offset + ty.length().size() as usize + index * ty.message_size as usize;
            let field =
                |&(at, scalar)| self.show(read(self.state, start + at as usize, scalar), scalar);
            ty.fields.iter().map(field).collect()
        };
        Some((0..length).map(message).collect())
    }

    /// Such as `[(ack, 1), (nak, 0)]`. A rendezvous has none.
    fn contents(&self, id: i32) -> Option<String> {
        let message = |fields: Vec<String>| match &fields[..] {
            [only] => only.clone(),
            _ => format!("({})", fields.join(", ")),
        };
        Some(format!(
            "[{}]",
            self.messages(id)?.into_iter().map(message).collect::<Vec<_>>().join(", ")
        ))
    }

    /// `None` if it is an error.
    pub fn evaluate(&mut self, expr: &Expr, pid: usize) -> Option<i32> {
        self.stepper.machine.evaluate(
            self.program,
            &Task::Evaluate(expr.clone(), 0),
            self.state,
            pid,
        )
    }

    fn value_of(&mut self, place: &Place, pid: usize) -> Option<Value> {
        let offset = self.stepper.machine.evaluate(
            self.program,
            &Task::Locate(place.clone()),
            self.state,
            pid,
        )?;
        let field = &self.program.variables[place.variable].field;
        let name = self.program.cell_at(field, field.offset + offset as u32).name;
        let value = self.evaluate(&Expr::Load(place.clone()), pid)?;
        let contents =
            (place.scalar.kind == ScalarKind::Channel).then(|| self.contents(value)).flatten();
        let value = contents.unwrap_or_else(|| self.show(value, place.scalar));
        (value != name).then_some(Value { name, value })
    }

    /// The values of what a command reads.
    pub fn values(&mut self, command: &Command, pid: usize) -> Vec<Value> {
        let mut values =
            Vec::from_iter(command.action.channel().and_then(|it| self.value_of(it, pid)));
        let owner = self.processes().get(pid).map(|process| process.proctype);
        command.walk(&mut |expr| {
            let mut named = |name: String, scalar| {
                self.evaluate(expr, pid).map(|it| Value { name, value: self.show(it, scalar) })
            };
            let value = match expr {
                Expr::Pid => named("_pid".to_owned(), Scalar::BYTE),
                Expr::ProcessCount => named("_nr_pr".to_owned(), Scalar::BYTE),
                Expr::Last => named("_last".to_owned(), Scalar::BYTE),
                Expr::Remote { .. } => self.remote_value(expr, pid),
                // The variables of a process that failed to start are in no state.
                _ => expr
                    .place()
                    .filter(|it| {
                        self.program.variables[it.variable].owner.is_none_or(|it| Some(it) == owner)
                    })
                    .and_then(|place| self.value_of(place, pid)),
            };
            if let Some(value) = value.filter(|value| !values.contains(value)) {
                values.push(value);
            }
        });
        values
    }

    fn remote_value(&mut self, expr: &Expr, viewer: usize) -> Option<Value> {
        let Expr::Remote { proctype, pid, place } = expr else { return None };
        let owner = match pid {
            Some(pid) => self.evaluate(pid, viewer)? as usize,
            None => self.processes().iter().position(|it| it.proctype == *proctype)?,
        };
        self.processes().get(owner).filter(|it| it.proctype == *proctype)?;
        let offset = self.stepper.machine.evaluate(
            self.program,
            &Task::Locate(place.clone()),
            self.state,
            viewer,
        )?;
        let field = &self.program.variables[place.variable].field;
        let name = self.qualified(
            self.program.cell_at(field, field.offset + offset as u32).name,
            Some(owner),
            None,
        );
        let value = self.evaluate(expr, viewer)?;
        Some(Value { name, value: self.show(value, place.scalar) })
    }

    /// The message that a send or a buffered receive is about to pass.
    pub fn message(&mut self, Moment { pid, command, .. }: &Moment) -> Option<Message> {
        let action = &self.program.commands[*command].action;
        let id = self.evaluate(&Expr::Load(action.channel()?.clone()), *pid)?;
        let types = &self.program.channel_types[self.stepper.machine.channel(id)?.1].fields;
        let mut field = |value: &Expr, scalar: Scalar| {
            let (value, unused) = (self.evaluate(value, *pid)?, 32 - scalar.bits);
            let signed = scalar.kind == ScalarKind::Signed;
            let stored = if signed {
                value << unused >> unused
            } else {
                ((value as u32) << unused >> unused) as i32
            };
            Some(self.show(stored, scalar))
        };
        let fields = match action {
            Action::Send { values, .. } => values
                .iter()
                .zip(types)
                .map(|(value, ty)| field(value, ty.1))
                .collect::<Option<_>>()?,
            Action::Receive { poll, .. } => {
                let wanted = |(pattern, ty): (&Pattern, &(u32, Scalar))| match pattern {
                    Pattern::Match(value) => field(value, ty.1),
                    _ => None,
                };
                let wanted: Vec<_> = poll.patterns.iter().zip(types).map(wanted).collect();
                let matches = |fields: &Vec<String>| {
                    wanted
                        .iter()
                        .zip(fields)
                        .all(|(it, field)| it.as_ref().is_none_or(|it| it == field))
                };
                self.messages(id)?.into_iter().find(matches)?
            }
            _ => return None,
        };
        Some(Message {
            channel: self.channel_name(id, Some(*pid))?,
            sent: matches!(action, Action::Send { .. }),
            fields,
        })
    }

    /// What differs from the state that `viewer` moved from, which comes with its number of
    /// processes. Without one, whatever is not zero.
    pub fn changes_since(
        &mut self,
        earlier: Option<(&[u64], usize)>,
        viewer: Option<usize>,
    ) -> Vec<Change> {
        let (before, known) = earlier.unwrap_or_default();
        let (mut changes, mut id) = (Vec::new(), 0);
        for (owner, start, storage) in self.storages() {
            let is_new = earlier.is_none() || owner.is_some_and(|pid| pid >= known);
            let old = |offset: u32| if is_new { 0 } else { bytes(before)[start + offset as usize] };
            let differs = |&offset: &u32| old(offset) != bytes(self.state)[start + offset as usize];
            for Variable { field, hidden, .. } in
                storage.variables.iter().map(|&id| &self.program.variables[id])
            {
                let Field { offset, .. } = *field;
                let changed = (offset..offset + self.program.field_size(field)).filter(differs);
                let cells: BTreeSet<_> = changed
                    .filter(|_| !hidden)
                    .map(|at| self.program.cell_at(field, at).offset)
                    .collect();
                for cell in cells.into_iter().map(|at| self.program.cell_at(field, at)) {
                    let show = |state| {
                        self.show(
                            read(state, start + cell.offset as usize, cell.scalar),
                            cell.scalar,
                        )
                    };
                    let (from, to) = ((!is_new).then(|| show(before)), show(self.state));
                    let name = self.qualified(cell.name.clone(), owner, viewer);
                    if name != to {
                        changes.push(Change { name, from, to });
                    }
                }
            }
            for channel in &storage.channels {
                id += 1;
                let size = self.program.channel_types[channel.ty].size() as u32;
                if (channel.offset..channel.offset + size).any(|at| differs(&at)) {
                    let from = earlier.filter(|_| !is_new).and_then(|_| {
                        View { stepper: self.stepper, program: self.program, state: before }
                            .contents(id)
                    });
                    let names = self.channel_name(id, viewer).zip(self.contents(id));
                    changes.extend(names.map(|(name, to)| Change { name, from, to }));
                }
            }
        }
        changes
    }
}
