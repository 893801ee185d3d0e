//! `everyrun simulate` and `everyrun replay` on a circuit.

use std::path::Path;

use everyrun_circuit::Trace;
use everyrun_core::{Diagnostic, Failure, Witness};
use everyrun_hardware::{Design, Ending, Goal, Property};
use everyrun_report as report;

use crate::args::{Model, Replay, Simulate};
use crate::watch::Watch;
use crate::{Exit, Result, input, output, play, witnesses};

const DEFAULT_FRAMES: usize = 20;

/// A property, and the frame in which it fails or its loop starts.
type Violation<'a> = (&'a Property, usize);

pub fn simulate(design: &Design, args: &Simulate, json: bool, watch: &Watch) -> Result<Exit> {
    refuse(args.interactive, "--interactive")?;
    refuse(args.output_only, "--output-only")?;
    args.witness.iter().try_for_each(|path| check_destination(path, &args.model))?;
    let limit = args.steps.unwrap_or(DEFAULT_FRAMES);
    let goes_on = |frame| frame < limit && watch.budget.check().is_ok();
    let (trace, ending) = design.random_run(play::seed(args), goes_on);
    let otherwise = match ending {
        Ending::Stuck => "no random choice meets the assumptions, though another may",
        _ if trace.inputs.len() < limit => "time or memory has run out",
        _ => "the run is cut off; --steps allows more",
    };
    let violations = design.violations(&trace, &[]);
    let names: Vec<_> = violations.iter().map(|it| it.0.name.as_str()).collect();
    args.witness.iter().try_for_each(|path| witnesses::save_trace(path, design, &trace, &names))?;
    show(design, &trace, &violations, otherwise, json)
}

pub fn replay(design: &Design, args: &Replay, json: bool) -> Result<Exit> {
    refuse(args.output_only, "--output-only")?;
    let (file, bytes) = (args.witness.display(), input::read(&args.witness, play::WITNESS_BYTES)?);
    let (trace, claims) =
        design.read_witness(&file.to_string(), &String::from_utf8_lossy(&bytes))?;
    let misfit = |why: String| {
        Diagnostic::new(format!("{file} does not fit this design: {why}"))
            .with_help("if the design has changed, run `everyrun check` again")
    };
    trace.play(&design.circuit, |_, _| {}).map_err(|frame| {
        misfit(format!("frame {frame} breaks an initial value or an assumption"))
    })?;
    if let Some(path) = &args.vcd {
        check_destination(path, &args.model)?;
        witnesses::check_destination(path, &args.witness)?;
        witnesses::write(path, design.vcd(&trace))?;
    }
    let otherwise = match &claims[..] {
        [] => "the saved run ends, and none of the design's own properties fails".to_owned(),
        _ => format!("the saved run ends, and {} does not fail as it claims", claims.join(" or ")),
    };
    show(design, &trace, &design.violations(&trace, &claims), &otherwise, json)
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

fn failure(&(property, frame): &Violation) -> Failure {
    let what = match property.goal {
        Goal::Bad(_) => format!("the bad state is reached in frame {frame}"),
        Goal::Justice(_) => {
            format!("the fair loop from frame {frame} meets each of its conditions")
        }
    };
    let message = property.alias.iter().fold(what, |what, alias| format!("{alias}: {what}"));
    Failure { message, place: None, values: Vec::new(), waiting: Vec::new() }
}

/// Shows a run and how it ends: with its `violations`, or else as `otherwise` has it.
fn show(
    design: &Design,
    trace: &Trace,
    violations: &[Violation],
    otherwise: &str,
    json: bool,
) -> Result<Exit> {
    let witness = Witness { failure: violations.first().map(failure), ..design.tell_all(trace) };
    if json {
        let property = violations.first().map(|it| it.0.name.as_str());
        output::print_raw(&report::json::run(property, &witness, &design.warnings))?;
    } else {
        output::notify(&report::warnings(&design.warnings));
        let mut text = report::frames(&witness, usize::MAX) + "\n";
        text.extend(violations.iter().map(|it| report::failure(&it.0.name, &failure(it), "")));
        if violations.is_empty() {
            let length = report::counted(trace.inputs.len() as u64, "frame");
            text += &format!("After {length}, {otherwise}.\n");
        }
        output::print(&text)?;
    }
    Ok(if violations.is_empty() { Exit::Success } else { Exit::Violated })
}
