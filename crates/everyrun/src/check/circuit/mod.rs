//! `everyrun check` on a circuit.

mod checker;
mod evidence;
mod saved;
mod tasks;
mod verdicts;

use everyrun_core::Peers;
use everyrun_hardware::Design;
use everyrun_prove::{self as prove, Means, Prover};

use self::checker::Checker;
use self::saved::Saved;
use crate::args::{Check, Engine, Limits};
use crate::cluster::{Crew, Work};
use crate::watch::Watch;
use crate::{Exit, Result, output};

/// A worker's side.
pub fn obey(peers: &dyn Peers, watch: &Watch, usage: &dyn Fn() -> (u64, u64)) -> Option<()> {
    let means = means(watch, Some(peers));
    means.serve().and_then(|()| means.share(usage())).ok().map(drop)
}

fn means<'a>(watch: &'a Watch, peers: Option<&'a dyn Peers>) -> Means<'a> {
    Means { budget: &watch.budget, threads: rayon::current_num_threads(), peers }
}

pub fn check(
    mut design: Design,
    args: &Check,
    limits: &Limits,
    json: bool,
    watch: &Watch,
) -> Result<Exit> {
    let tasks = tasks::choose(&mut design, args)?;
    evidence::prepare(args, &tasks)?;
    let saved = Saved::open(args, &tasks)?;
    let (crew, absent) = Crew::gather(&args.cluster, limits, Work::Circuit, watch)?;
    let means = means(watch, crew.as_ref().map(Crew::peers));
    let engine = match args.engine {
        Engine::Bmc => prove::Engine::Bmc,
        Engine::Kind => prove::Engine::Induction,
        Engine::Ic3 => prove::Engine::Ic3,
        Engine::Auto | Engine::Explicit => prove::Engine::Auto,
    };
    let prover =
        Prover { bound: args.bound, sweeps: !args.no_reduce, ..Prover::new(means, engine) };
    let mut checker = Checker::new(args, &design, &tasks, watch, prover, saved);
    watch.catch_interrupts();
    watch.showing_progress(|| checker.run(limits.timeout.is_some()));
    means.dismiss();
    let (mut outcome, unsaved) = checker.finish();
    outcome.warnings.splice(..0, design.warnings.into_iter().chain(absent));
    if let Some(crew) = &crew {
        outcome.workers = crew.workers();
        let usage = means.share((0, 0)).unwrap_or_default();
        outcome
            .workers
            .iter_mut()
            .zip(usage.into_iter().skip(1))
            .for_each(|(it, usage)| (it.peak_bytes, it.sent_bytes) = usage);
        crew.loss().into_iter().for_each(|loss| super::report_loss(&mut outcome, loss, args));
    }
    output::conclude(&outcome, &args.model.file(), unsaved, &args.selection.allow, json, watch)
}
