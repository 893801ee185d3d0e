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
        (args.certificate.is_some(), "--certificate"),
    ];
    let for_promela = [
        (args.engine == Engine::Explicit, "--engine explicit"),
        (args.fair, "--fair"),
        (args.count, "--count"),
        (args.graph.is_some(), "--graph"),
        (args.store != Store::Exact, "--store"),
        (args.partition != Partition::Hash, "--partition"),
    ];
    match args.model.design()? {
        Some(design) => {
            refuse(&for_promela, "Promela models, and this is a circuit")?;
            circuit::check(design, args, limits, json, watch)
        }
        None => {
            refuse(&for_circuits, "circuits, and this is read as Promela")?;
            promela::check(args, limits, json, watch)
        }
    }
}

fn refuse(flags: &[(bool, &str)], purpose: &str) -> Result<(), Diagnostic> {
    flags.iter().find(|it| it.0).map_or(Ok(()), |(_, flag)| {
        Err(Diagnostic::new(format!("{flag} is for {purpose}"))
            .with_help("leave it out, or name the model's language with --format"))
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
