//! From the edges that an engine followed to source steps.
//!
//! The interpreter must reach each state that compiled code made, so this also checks the compiler.

use everyrun_core::{Fault, StateList};
use rustc_hash::FxHashSet;

use super::Decision;
use super::stepper::{Move, Position, Stepper};
use crate::model::DEADLOCK;
use crate::protocol::{Event, EventKind};

/// The steps along `path` and then to `fault`, or `None` if the interpreter cannot follow.
pub fn explain(
    stepper: &mut Stepper,
    path: &StateList,
    fault: Option<Fault>,
) -> Option<Vec<Decision>> {
    let mut here = match stepper.start() {
        Ok(start) => start,
        Err(error) => return (error.fault() == fault).then(Vec::new),
    };
    let mut states = path.iter();
    (states.next()? == here.state).then_some(())?;
    let mut decisions = Vec::new();
    for state in states {
        let arrives = |stepper: &mut Stepper, step: &Move, _| {
            step.next.state == state && !step.is_fatal() && !stepper.keeps_control(&step.next)
        };
        decisions.extend(through_sequence(stepper, &here, arrives)?);
        here = Position { state: state.to_vec(), exclusive: None };
    }
    match fault {
        None => {}
        Some(DEADLOCK) => stepper.is_deadlock(&here).then_some(())?,
        Some(_) => {
            let endless = fault == Event::error(EventKind::EndlessSequence, 0).fault();
            decisions.extend(through_sequence(stepper, &here, |stepper, step, repeats| {
                step.failures.iter().any(|(event, _)| event.fault() == fault)
                    || (endless && (repeats || stepper.is_trapped(&step.next)))
            })?);
        }
    }
    Some(decisions)
}

/// Searches the steps from `start`, and the `atomic` sequences that they begin, for one that is
/// `wanted`. That is also told whether the step leads back to a position on its own path.
fn through_sequence(
    stepper: &mut Stepper,
    start: &Position,
    mut wanted: impl FnMut(&mut Stepper, &Move, bool) -> bool,
) -> Option<Vec<Decision>> {
    let (mut seen, mut on_path) = (FxHashSet::default(), FxHashSet::default());
    let mut stack = vec![(start.clone(), stepper.moves(start, |_| true).into_iter())];
    let mut decisions = Vec::new();
    while let Some((position, moves)) = stack.last_mut() {
        let Some(step) = moves.next() else {
            on_path.remove(position);
            stack.pop();
            decisions.pop();
            continue;
        };
        decisions.push(step.decision);
        if wanted(stepper, &step, on_path.contains(&step.next)) {
            return Some(decisions);
        }
        if !stepper.is_trapped(&step.next)
            && stepper.keeps_control(&step.next)
            && seen.insert(step.next.clone())
        {
            on_path.insert(step.next.clone());
            let moves = stepper.moves(&step.next, |_| true).into_iter();
            stack.push((step.next, moves));
        } else {
            decisions.pop();
        }
    }
    None
}
