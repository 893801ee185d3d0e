//! `everyrun check` on a circuit, or on a model that lowers to one.

mod checker;
mod evidence;
mod saved;
mod smv;
mod subject;
mod symbolic;
mod tasks;
mod verdicts;

use everyrun_core::Peers;
use everyrun_prove::{self as prove, Means, PeakNodes, Prover};

use self::checker::Checker;
use self::saved::Saved;
pub use self::subject::Subject;
use self::verdicts::Finding;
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
    subject: &mut dyn Subject,
    args: &Check,
    limits: &Limits,
    json: bool,
    watch: &Watch,
) -> Result<Exit> {
    let (tasks, circuit) = tasks::choose(subject, args)?;
    let (order, unknown_names) = subject.variable_order(args.order_file.as_deref())?;
    evidence::prepare(args, &tasks)?;
    let mut saved = Saved::open(args, &tasks)?;
    let (crew, absent) = Crew::gather(&args.cluster, limits, Work::Circuit, watch)?;
    let (means, nodes) = (means(watch, crew.as_ref().map(Crew::peers)), PeakNodes::default());
    let engine = match args.engine {
        Engine::Bmc => prove::Engine::Bmc,
        Engine::Kind => prove::Engine::Induction,
        Engine::Ic3 => prove::Engine::Ic3,
        Engine::Bdd => prove::Engine::Bdd,
        Engine::Auto | Engine::Explicit => prove::Engine::Auto,
    };
    let prover = Prover {
        bound: args.bound,
        sweeps: !args.no_reduce,
        certifies: args.certificate.is_some(),
        order: &order,
        slice_at: args.slice_at,
        nodes: Some(&nodes),
        ..Prover::new(means, engine)
    };
    let mut checker = Checker {
        args,
        subject,
        circuit: &circuit,
        tasks: &tasks,
        watch,
        prover,
        findings: (0..tasks.len()).map(|index| saved.run(index).map(Finding::Run)).collect(),
        saved,
        certificate: None,
        count: None,
        fair_runs: None,
        order: order.clone(),
        frames: 0,
        warnings: [subject.warnings(), &unknown_names, &absent].concat(),
    };
    watch.catch_interrupts();
    watch.showing_progress(|| checker.run(limits.timeout.is_some()));
    means.dismiss();
    let unsaved = checker.save_evidence().err();
    let mut outcome = checker.outcome();
    if let Some(crew) = &crew {
        outcome.workers = crew.workers();
        let (usage, nodes) = (means.share((0, 0)).unwrap_or_default(), nodes.by_rank());
        for (worker, rank) in outcome.workers.iter_mut().zip(1..) {
            (worker.peak_bytes, worker.sent_bytes) = usage.get(rank).copied().unwrap_or_default();
            worker.nodes = nodes.get(rank).copied();
        }
        crew.loss().into_iter().for_each(|loss| super::report_loss(&mut outcome, loss, args));
    }
    let unsaved =
        unsaved.or(checker.saved.error.map(|error| super::cannot_keep_checkpoint(args, &error)));
    output::conclude(&outcome, &args.model.file(), unsaved, &args.selection.allow, json, watch)
}
