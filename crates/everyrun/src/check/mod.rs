//! `everyrun check`.

pub mod circuit;
pub mod promela;

use everyrun_core::{Cause, Diagnostic, Outcome, Verdict};

use crate::args::{Check, Engine, Limits, Partition, Store};
use crate::watch::Watch;
use crate::{Exit, Result};

pub fn check(args: &Check, limits: &Limits, json: bool, watch: &Watch) -> Result<Exit> {
    let is_symbolic = !matches!(args.engine, Engine::Auto | Engine::Explicit);
    let for_circuits = [
        (is_symbolic, "this --engine"),
        (args.bound.is_some(), "--bound"),
        (args.cover, "--cover"),
        (args.order_file.is_some(), "--order-file"),
        (args.slice_at.is_some(), "--slice-at"),
        (args.certificate.is_some(), "--certificate"),
    ];
    let for_promela = [
        (args.engine == Engine::Explicit, "--engine explicit"),
        (args.fair, "--fair"),
        (args.graph.is_some(), "--graph"),
        (args.store != Store::Exact, "--store"),
        (args.partition != Partition::Hash, "--partition"),
    ];
    let subject: Option<Box<dyn circuit::Subject>> = match args.model.smv()? {
        Some(model) => Some(Box::new(model)),
        None => args.model.design()?.map(|it| Box::new(it) as _),
    };
    let Some(mut subject) = subject else {
        refuse(&for_circuits, "is for circuits and SMV models, and this is read as Promela")?;
        return promela::check(args, limits, json, watch);
    };
    refuse(&for_promela, "is for Promela models only")?;
    let by_bdds = matches!(args.engine, Engine::Auto | Engine::Bdd);
    refuse(&[(args.count && !by_bdds, "--count")], "needs --engine bdd or auto")?;
    refuse(
        &[(args.engine == Engine::Bdd && args.certificate.is_some(), "--certificate")],
        "needs an engine other than bdd",
    )?;
    circuit::check(&mut *subject, args, limits, json, watch)
}

fn refuse(flags: &[(bool, &str)], purpose: &str) -> Result<(), Diagnostic> {
    flags.iter().find(|it| it.0).map_or(Ok(()), |(_, flag)| {
        Err(Diagnostic::new(format!("{flag} {purpose}")).with_help("leave it out"))
    })
}

/// Says which worker was lost, wherever that left a property open.
fn report_loss(outcome: &mut Outcome, loss: String, args: &Check) {
    let lost =
        outcome.properties.iter_mut().filter(|it| it.verdict == Verdict::Unknown(Cause::Worker));
    lost.for_each(|it| it.reason.clone_from(&loss));
    let help = match args.checkpoint {
        Some(_) => {
            "the same command resumes from the last checkpoint, on the workers that are left"
        }
        None => "with --checkpoint DIR, the search could have been resumed",
    };
    outcome.warnings.push(Diagnostic::new(loss).with_help(help));
}

fn cannot_keep_checkpoint(args: &Check, error: &std::io::Error) -> Diagnostic {
    let folder = args.checkpoint.clone().unwrap_or_default();
    Diagnostic::new(format!("cannot keep the checkpoint {}: {error}", folder.display()))
}
