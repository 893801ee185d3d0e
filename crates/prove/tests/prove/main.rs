//! Each engine against exhaustive search, on random circuits.

mod formulas;
mod safety;
mod team;

use std::sync::LazyLock;

use everyrun_circuit::Trace;
use everyrun_core::Budget;
use everyrun_prove::{Answer, Engine, Means, Prover};

fn prover(engine: Engine, threads: usize) -> Prover<'static> {
    static BUDGET: LazyLock<Budget> = LazyLock::new(Budget::default);
    Prover::new(Means { budget: &BUDGET, threads, peers: None }, engine)
}

#[track_caller]
fn decided(answer: Answer) -> Option<Trace> {
    match answer {
        Answer::Run(trace) => Some(trace),
        Answer::Never(_) => None,
        Answer::Unknown(cause) => panic!("undecided: {cause:?}"),
    }
}
