//! `everyrun simulate` and `everyrun replay` on a circuit or an SMV model.

use std::path::Path;

use everyrun_circuit::Trace;
use everyrun_core::{Diagnostic, Witness};
use everyrun_hardware::Ending;
use everyrun_report as report;

use crate::args::{Model, Replay, Simulate};
use crate::playable::{Playable, Violation};
use crate::watch::Watch;
use crate::{Exit, Result, input, output, play, witnesses};

const DEFAULT_FRAMES: usize = 20;

pub fn simulate(
    subject: &impl Playable,
    args: &Simulate,
    json: bool,
    watch: &Watch,
) -> Result<Exit> {
    refuse(args.interactive, "--interactive")?;
    refuse(args.output_only, "--output-only")?;
    args.witness.iter().try_for_each(|path| check_destination(path, &args.model))?;
    let limit = args.steps.unwrap_or(DEFAULT_FRAMES);
    let goes_on = |frame| frame < limit && watch.budget.check().is_ok();
    let (trace, ending) = subject.random_run(play::seed(args), &goes_on);
    let otherwise = match ending {
        Ending::Stuck => "no random choice meets the assumptions, though another may",
        Ending::DeadEnd => "no step is found from the last state",
        _ if trace.inputs.len() < limit => "time or memory has run out",
        _ => "the run is cut off; --steps allows more",
    };
    let violations = subject.violations(&trace, &[]);
    let names: Vec<_> = violations.iter().map(|it| it.0).collect();
    args.witness
        .iter()
        .try_for_each(|path| witnesses::save_trace(path, subject, &trace, &names))?;
    show(subject, &trace, &violations, otherwise, json)
}

pub fn replay(subject: &impl Playable, args: &Replay, json: bool) -> Result<Exit> {
    refuse(args.output_only, "--output-only")?;
    let (file, bytes) = (args.witness.display(), input::read(&args.witness, play::WITNESS_BYTES)?);
    let (trace, claims) =
        subject.read_witness(&file.to_string(), &String::from_utf8_lossy(&bytes))?;
    if let Some(path) = &args.vcd {
        check_destination(path, &args.model)?;
        witnesses::check_destination(path, &args.witness)?;
        witnesses::write(path, subject.vcd(&trace))?;
    }
    let otherwise = match &claims[..] {
        [] => "the saved run ends, and none of the design's own properties fails".to_owned(),
        _ => format!("the saved run ends, and {}", subject.unconfirmed(&claims.join(" or "))),
    };
    show(subject, &trace, &subject.violations(&trace, &claims), &otherwise, json)
}

fn refuse(is_given: bool, flag: &str) -> Result<(), Diagnostic> {
    match is_given {
        true => Err(Diagnostic::new(format!("{flag} is for Promela, and not for circuits"))
            .with_help("leave it out")),
        false => Ok(()),
    }
}

fn check_destination(path: &Path, model: &Model) -> Result<(), Diagnostic> {
    model.files().try_for_each(|input| witnesses::check_destination(path, input))
}

/// Shows a run and how it ends: with its `violations`, or else as `otherwise` has it.
fn show(
    subject: &impl Playable,
    trace: &Trace,
    violations: &[Violation],
    otherwise: &str,
    json: bool,
) -> Result<Exit> {
    let witness =
        Witness { failure: violations.first().map(|it| it.1.clone()), ..subject.story(trace) };
    if json {
        let property = violations.first().map(|it| it.0);
        output::print_raw(&report::json::run(property, &witness, subject.warnings()))?;
    } else {
        output::notify(&report::warnings(subject.warnings()));
        let mut text = report::frames(&witness, usize::MAX) + "\n";
        text.extend(violations.iter().map(|it| report::failure(it.0, &it.1, "")));
        if violations.is_empty() {
            let length = report::counted(trace.inputs.len() as u64, "frame");
            text += &format!("After {length}, {otherwise}.\n");
        }
        output::print(&text)?;
    }
    Ok(if violations.is_empty() { Exit::Success } else { Exit::Violated })
}
