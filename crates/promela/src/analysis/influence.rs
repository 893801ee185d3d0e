//! Hides variables outside the cone of influence: those whose values decide no guard, assertion,
//! message, error or atom, even by way of other variables. They stay zero.

use everyrun_promela_syntax::ast::BinaryOp;
use fixedbitset::FixedBitSet;

use super::liveness::Units;
use crate::program::{Action, Command, Expr, Pattern, Place, Program, ScalarKind};

struct Cone<'a> {
    units: &'a Units,
    /// Units that matter, and whose sources have yet to be added.
    found: Vec<usize>,
    /// By unit: the values that are assigned to it.
    sources: Vec<Vec<&'a Expr>>,
}

impl<'a> Cone<'a> {
    /// The value of `expr` matters.
    fn value(&mut self, expr: &Expr) {
        expr.walk(&mut |it| self.found.extend(it.place().and_then(|place| self.units.of(place))));
    }

    fn indices(&mut self, place: &Place) {
        place.indices.iter().for_each(|index| self.value(&index.value));
    }

    /// Only whether `expr` is an error matters.
    fn errors(&mut self, expr: &Expr) {
        match expr {
            _ if !expr.mentions(Expr::is_risky) => {}
            Expr::Load(place) => self.indices(place),
            Expr::Unary(_, operand) => self.errors(operand),
            Expr::Binary(operator, left, right)
                if !expr.is_risky() && !matches!(operator, BinaryOp::And | BinaryOp::Or) =>
            {
                self.errors(left);
                self.errors(right);
            }
            _ => self.value(expr),
        }
    }

    fn command(&mut self, command: &'a Command) {
        command
            .spawn
            .iter()
            .flat_map(|spawn| &spawn.arguments)
            .for_each(|argument| self.value(argument));
        match &command.action {
            Action::Print { arguments, .. } => {
                arguments.iter().for_each(|(argument, _)| self.errors(argument))
            }
            Action::Assign(assignments) => {
                for (place, value) in assignments {
                    self.errors(value);
                    let Some((place, unit)) =
                        place.as_ref().and_then(|it| Some((it, self.units.of(it)?)))
                    else {
                        continue;
                    };
                    self.indices(place);
                    self.sources[unit].push(value);
                    // A channel's name is trusted to be there, and `xr` and `xs` read it.
                    self.found.extend((place.scalar.kind == ScalarKind::Channel).then_some(unit));
                }
            }
            _ => self
                .found
                .extend(command.access().reads.iter().filter_map(|place| self.units.of(place))),
        }
    }
}

pub fn hide_unread(program: &mut Program) {
    let units = Units::new(program, |_| true);
    let processes = program.processes().flat_map(|(_, it)| it.commands());
    let mut running: Vec<_> = processes
        .chain(program.observers())
        .chain(program.globals.initializers.iter().copied())
        .collect();
    running.sort_unstable();
    running.dedup();
    let mut cone =
        Cone { units: &units, found: Vec::new(), sources: vec![Vec::new(); units.extents.len()] };
    running.iter().for_each(|&id| cone.command(&program.commands[id]));
    program.promises.iter().for_each(|promise| cone.value(&Expr::Load(promise.channel.clone())));
    let mut matters = units.empty_set();
    while let Some(unit) = cone.found.pop() {
        matters.insert(unit);
        std::mem::take(&mut cone.sources[unit]).into_iter().for_each(|value| cone.value(value));
    }
    for id in running {
        hide(&mut program.commands[id], &units, &matters);
    }
}

/// What could be an error is still evaluated.
fn hide(command: &mut Command, units: &Units, matters: &FixedBitSet) {
    let hidden_unit = |place: &Place| units.of(place).filter(|&unit| !matters.contains(unit));
    match &mut command.action {
        Action::Print { arguments, .. } => {
            arguments.retain(|(argument, _)| argument.mentions(Expr::is_risky))
        }
        Action::Assign(assignments) => {
            for (place, value) in std::mem::take(assignments) {
                if place.as_ref().is_some_and(|place| hidden_unit(place).is_none()) {
                    assignments.push((place, value));
                    continue;
                }
                assignments.extend(value.mentions(Expr::is_risky).then_some((None, value)));
                assignments.extend(
                    place
                        .filter(|it| !it.indices.is_empty())
                        .map(|it| (Some(it), Expr::Constant(0))),
                );
            }
        }
        Action::Receive { poll, .. } => {
            for pattern in &mut poll.patterns {
                match pattern {
                    Pattern::Store(place) if !place.indices.is_empty() => {
                        command.resets.extend(hidden_unit(place).map(|unit| units.extents[unit]))
                    }
                    Pattern::Store(place) if hidden_unit(place).is_some() => {
                        *pattern = Pattern::Ignore
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
