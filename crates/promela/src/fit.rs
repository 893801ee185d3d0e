//! Fits a program to one search: adds what that observes, and chooses the reductions that preserve it.

use std::sync::Arc;

use everyrun_logic::{Formula, Kind};

use crate::program::{Expr, Instruments, Program};
use crate::reorder::Freedom;
use crate::{Promela, PromelaModel, Property, Tiering, analysis, limits};

/// How far a model may be reduced. None changes a verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Reduction {
    /// Every state is as written.
    None,
    /// Values that cannot matter are forgotten, and every order of steps is kept.
    Values,
    /// Orders of steps are left out too, where the property allows it.
    #[default]
    All,
}

/// What a model is wanted for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Purpose<'a> {
    /// The temporal property that is checked. Without one, it is faults.
    pub property: Option<&'a Property>,
    /// Whether edges are to say who moves, for weak fairness.
    pub fair: bool,
    /// How far it may be reduced.
    pub reduction: Reduction,
    /// Whether to gather what [`Promela::unreached`] and [`Promela::broken_promises`] need.
    pub notes: bool,
    /// When its code is compiled.
    pub tiering: Tiering,
}

impl Promela {
    /// The model as a transition system.
    pub fn model(
        &self,
        Purpose { property, fair, reduction, notes, tiering }: Purpose,
    ) -> PromelaModel {
        let mut program = Program::clone(&self.program);
        let receivers = receivers(&program);
        let mut allocate = |bytes| (program.globals.size, program.globals.size += bytes).0;
        let watched = property
            .and_then(|it| it.watched)
            .map(|id| (id, allocate(self.program.proctypes[id].frame.size)));
        let movers =
            fair.then(|| 1 + receivers.div_ceil(8)).map(|bytes| allocate(bytes)..allocate(0));
        program.instruments = Instruments {
            atoms: property.map(|it| it.atoms.clone()).unwrap_or_default(),
            watched,
            movers,
            notes,
        };
        if reduction != Reduction::None {
            analysis::hide_unread(&mut program);
            analysis::reset_dead_locals(&mut program);
        }
        let freedom = freedom(&program, property, fair).filter(|_| reduction == Reduction::All);
        PromelaModel::new(Arc::new(program), freedom, tiering)
    }
}

/// A number above the pid of every process that can receive a rendezvous.
fn receivers(program: &Program) -> u32 {
    if !program.commands.iter().any(|command| program.may_accept(command)) {
        0
    } else if program.commands.iter().any(|command| command.spawn.is_some()) {
        limits::PROCESSES
    } else {
        program.proctypes.iter().map(|proctype| proctype.active).sum()
    }
}

fn freedom(program: &Program, property: Option<&Property>, fair: bool) -> Option<Freedom> {
    let Some(property) = property else { return Some(Freedom::Any) };
    // A never claim can count steps, and any step can change `timeout`.
    if property.formula.counts_steps()
        || program.watched(true).is_some()
        || program.observes(|it| *it == Expr::Timeout)
    {
        return None;
    }
    let has_paths =
        |part: &Formula<usize>| part.find(&|it| matches!(it.kind, Kind::Paths(..))).is_some();
    let is_linear = match &property.formula.kind {
        Kind::Paths(_, body) => !has_paths(body),
        _ => !has_paths(&property.formula),
    };
    Some(match (fair, is_linear) {
        (true, _) => Freedom::Local,
        (false, false) => Freedom::Deterministic,
        (false, true) => Freedom::Any,
    })
}
