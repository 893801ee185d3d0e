//! Outcomes for people.

use std::fmt::Write;
use std::time::Duration;

use annotate_snippets::Level;
use anstyle::{AnsiColor, Style};
use everyrun_core::{
    CircuitStats, Computed, Diagnostic, Failure, Outcome, Stats, Value, Verdict, Witness,
    WitnessKind,
};
use thousands::Separable;

use crate::{Story, frames, recorded, snippet, streamed, workers};

pub const FAINT: Style = Style::new().dimmed();
/// Of a longer run, only the end is shown.
const MOST_STEPS: usize = 1000;
const MOST_UNREACHED: usize = 20;

/// Text from the input, made unable to steer a terminal.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() && character != '\t' {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}

/// Such as `1 state` or `1,024 states`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = if noun.ends_with('s') || noun.ends_with("ch") { "es" } else { "s" };
    format!("{} {noun}{}", count.separate_with_commas(), if count == 1 { "" } else { ending })
}

/// One line on a search that has taken `elapsed`.
pub fn progress(Stats { states, transitions, depth }: Stats, elapsed: Duration) -> String {
    let (states, transitions) = (counted(states, "state"), counted(transitions, "transition"));
    format!(
        "{states}, {transitions}, depth {}, {:.2} s",
        depth.separate_with_commas(),
        elapsed.as_secs_f64()
    )
}

/// The counterexamples and then the verdicts, for the model in `file`.
pub fn outcome(outcome: &Outcome, file: &str, elapsed: Duration) -> String {
    let mut text = String::new();
    for property in &outcome.properties {
        text.extend(property.witnesses.iter().map(|it| witness(&property.name, it, file)));
        text.extend(property.monitored.iter().map(|it| streamed::owed(&property.name, it)));
    }
    if !outcome.unreached.is_empty() {
        let (shown, more) = outcome.unreached.split_at(outcome.unreached.len().min(MOST_UNREACHED));
        let count = counted(outcome.unreached.len() as u64, "statement");
        _ = write!(text, "{count} never ran:\n{}", Story::table(file, shown));
        text += if more.is_empty() { "\n" } else { "  ...  --json lists them all\n\n" };
    }
    let width = outcome.properties.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
    for property in &outcome.properties {
        let colour = match property.verdict {
            Verdict::Holds => AnsiColor::Green,
            Verdict::Violated => AnsiColor::Red,
            Verdict::Unknown(_) => AnsiColor::Yellow,
        };
        let (style, verdict) = (colour.on_default().bold(), property.verdict.name());
        let (name, reason) = (inert(&property.name), inert(&property.reason));
        _ = write!(text, "{style}{verdict:8}{style:#}  {name:width$}  {reason}");
        if let Verdict::Unknown(cause) = property.verdict {
            _ = write!(text, " {FAINT}[{}]{FAINT:#}", cause.name());
        }
        text.push('\n');
    }
    for Computed { name, formula, text: value, .. } in &outcome.computed {
        _ = writeln!(text, "computed  {:width$}  {} is {value}", inert(name), inert(formula));
    }
    if let Some(CircuitStats { inputs, latches, gates, frames, ref states, depth, nodes }) =
        outcome.circuit
    {
        if let Some((states, depth)) = states.as_ref().zip(depth) {
            _ = writeln!(
                text,
                "reachable states: {}, to depth {depth}",
                states.separate_with_commas()
            );
        }
        let parts = [(inputs, "input"), (latches, "latch"), (gates, "gate"), (frames, "frame")]
            .into_iter()
            .chain(nodes.map(|it| (it, "node")));
        let parts =
            parts.map(|(count, noun)| counted(count as u64, noun)).collect::<Vec<_>>().join(", ");
        return format!(
            "{text}{FAINT}{parts}, {:.2} s{FAINT:#}\n{}",
            elapsed.as_secs_f64(),
            workers::describe(&outcome.workers)
        );
    }
    match (&outcome.recorded, outcome.streamed) {
        (Some(recorded), _) => text + &recorded::describe(recorded, elapsed),
        (_, Some(streamed)) => text + &streamed::describe(streamed, elapsed),
        _ => {
            text + &format!("{FAINT}{}{FAINT:#}\n", progress(outcome.stats, elapsed))
                + &workers::describe(&outcome.workers)
        }
    }
}

pub fn values(values: &[Value]) -> String {
    values
        .iter()
        .map(|Value { name, value }| format!("{name} = {value}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// How `property` fails at the end of a run of the model in `file`.
pub fn failure(property: &str, failure: &Failure, file: &str) -> String {
    let message = format!("{property}: {}", failure.message);
    let diagnostic = Diagnostic { place: failure.place.clone(), ..Diagnostic::new(message) };
    let mut text =
        snippet::render(Level::ERROR.with_name("violated"), &diagnostic, &values(&failure.values));
    if !failure.waiting.is_empty() {
        _ = writeln!(
            text,
            "What each process waits for:\n{}",
            Story::table(file, &failure.waiting)
        );
    }
    text
}

fn witness(property: &str, witness: &Witness, file: &str) -> String {
    let mut text: String = witness.failure.iter().map(|it| failure(property, it, file)).collect();
    let total = witness.steps_omitted + witness.steps.len();
    let is_circuit = witness.kind == WitnessKind::Frames;
    let length = counted(total as u64, if is_circuit { "frame" } else { "step" });
    let purpose = if witness.failure.is_some() {
        String::new()
    } else {
        format!(", which shows that {} holds", inert(property))
    };
    text += &match (total, witness.shortest) {
        (0, _) if witness.kind != WitnessKind::Run => {
            format!("No event that the formula can see is needed{purpose}.\n")
        }
        _ if witness.kind == WitnessKind::Cut => {
            format!("The last event of each process, at one possible moment{purpose}:\n")
        }
        _ if witness.kind == WitnessKind::Ordering => {
            format!("One possible order of the events that matter{purpose}:\n")
        }
        _ if witness.failure.is_none() => {
            format!("A run that shows that {} holds, in {length}:\n", inert(property))
        }
        (0, _) => "This is so before any step.\n".to_owned(),
        (_, true) => format!("A shortest run that shows it, in {length}:\n"),
        (_, false) => format!("A run that shows it, in {length}; it may not be the shortest:\n"),
    };
    if is_circuit {
        return text + &frames(witness, MOST_STEPS) + "\n";
    }
    let shown = &witness.steps[witness.steps.len().saturating_sub(MOST_STEPS)..];
    if shown.len() < total {
        let hidden = counted((total - shown.len()) as u64, "step");
        _ = writeln!(text, "  ...  {hidden}, which --witness saves");
    }
    let mut story = Story::new(file);
    let actions = shown.iter().flat_map(|step| std::iter::once(&step.action).chain(&step.partner));
    actions.for_each(|action| story.measure(action));
    let loop_start = witness.loop_start.map(|index| witness.steps_omitted + index + 1);
    for (step, number) in shown.iter().zip(total - shown.len() + 1..) {
        text.extend((loop_start == Some(number)).then(|| story.loop_marker()));
        text += &story.step(number, step);
    }
    text + "\n"
}
