//! Whole models, from text to counts and counterexamples.

mod errors;
mod generated;
mod meaning;
mod reduced;

use std::path::Path;

use everyrun_core::{Budget, Diagnostic, FaultKind, Witness};
use everyrun_explicit::{Extent, Finding, Goal, Means, Search};
use everyrun_promela::{Explainer, Options, Promela, PromelaModel, Purpose, Reduction, Tiering};

fn try_load(text: &str) -> Result<Promela, Vec<Diagnostic>> {
    Promela::load(Path::new("model.pml"), text.as_bytes(), &Options::default())
}

fn load(text: &str) -> Promela {
    try_load(text).unwrap_or_else(|errors| panic!("{}\n{text}", errors[0]))
}

fn unreduced(promela: &Promela, tiering: Tiering) -> PromelaModel {
    promela.model(Purpose { reduction: Reduction::None, tiering, ..Purpose::default() })
}

/// Visits every state.
fn search(model: &PromelaModel, budget: &Budget) -> Search {
    Search::run(model, &Goal::faults(&FaultKind::SAFETY, Extent::EachFault), Means::exact(budget))
}

fn explain(promela: &Promela, model: &PromelaModel, finding: &Finding) -> Option<Witness> {
    Some(Explainer::new(promela, model, None).explain(&finding.path, finding.fault)?.1)
}

/// Runs `work` in a pool of so many threads.
fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
