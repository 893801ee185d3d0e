//! Models against values that are worked out by hand, or by a naive evaluator.

mod expressions;
mod refusals;
mod runs;
mod specs;
mod systems;

use std::collections::BTreeSet;

use everyrun_circuit::{Lit, Simulator, Trace};
use everyrun_circuit_gen::Graph;
use everyrun_smv::Model;

const EXAMPLE: &str = include_str!("../../../../examples/elevator.smv");

/// `body` is that of `main`, and other modules may follow it.
#[track_caller]
fn model(body: &str) -> Model {
    let model = Model::read("m.smv", &format!("MODULE main {body}"));
    model.unwrap_or_else(|error| panic!("{error}, in {body}"))
}

fn valuations(width: usize) -> impl Iterator<Item = Vec<bool>> {
    (0..1 << width).map(move |it: usize| (0..width).map(|bit| it >> bit & 1 == 1).collect())
}

/// The value of each variable in the first frame of `trace`.
fn values(model: &Model, trace: &Trace) -> Vec<String> {
    model.tell(trace).steps[0].changes.iter().map(|it| it.to.clone()).collect()
}

/// The codes of the reachable states.
fn reachable(model: &Model) -> BTreeSet<Vec<bool>> {
    let circuit = &model.circuit;
    let frame = |start: &Vec<bool>, inputs: &[bool]| {
        let mut frame = Simulator::starting(circuit, start);
        frame.step(inputs);
        frame
    };
    let meets = |frame: &Simulator, all: &[Lit]| all.iter().all(|&it| frame.value(it));
    let zeros = vec![false; circuit.inputs.len()];
    let is_initial = |start: &Vec<bool>| {
        let trace = Trace { start: start.clone(), inputs: vec![zeros.clone()], loop_start: None };
        trace.play(circuit, |_, _| {}).is_ok()
    };
    let mut stack: Vec<_> = valuations(circuit.latches.len()).filter(is_initial).collect();
    let mut states = BTreeSet::new();
    while let Some(state) = stack.pop() {
        if meets(&frame(&state, &zeros), &circuit.constraints) && states.insert(state.clone()) {
            let frames = valuations(zeros.len()).map(|inputs| frame(&state, &inputs));
            let steps = frames.filter(|it| meets(it, &circuit.transition));
            stack.extend(steps.map(|it| it.next_state().iter().map(|&it| it != 0).collect()));
        }
    }
    states
}

/// The first run-time error that can happen, after the number of its frame.
fn first_error(model: &Model) -> Option<String> {
    let graph = Graph::new(&model.circuit);
    let found = model.errors.iter().filter_map(|error| {
        let frames = graph.distance(error.lit).filter(|&it| it == 1 || !error.is_initial)?;
        Some((frames - 1, &error.message))
    });
    found.min_by_key(|it| it.0).map(|(frame, message)| format!("{frame}: {message}"))
}
