//! Whole models, from text to counts and counterexamples.

mod errors;
mod generated;
mod meaning;

use std::path::Path;

use everyrun_core::{Budget, Diagnostic, FaultKind};
use everyrun_explicit::{Extent, Safety, SafetyGoal};
use everyrun_promela::{Options, Promela, Tiering};

fn try_load(text: &str) -> Result<Promela, Vec<Diagnostic>> {
    Promela::load(Path::new("model.pml"), text.as_bytes(), &Options::default())
}

fn load(text: &str) -> Promela {
    try_load(text).unwrap_or_else(|errors| panic!("{}\n{text}", errors[0]))
}

/// Visits every state.
fn search(promela: &Promela, tiering: Tiering, budget: &Budget) -> Safety {
    let goal = SafetyGoal { kinds: FaultKind::ALL.to_vec(), extent: Extent::EachFault };
    Safety::search(&promela.model(tiering), &goal, budget)
}

/// Runs `work` in a pool of so many threads.
fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
