//! The JSON documents. `docs/json.md` describes them.

use everyrun_core::stream::{Monitored, Violation};
use everyrun_core::{
    Action, CircuitStats, Computed, Diagnostic, Outcome, Recorded, Stats, Streamed, Summary,
    Verdict, Witness, WorkerStats,
};
use serde::Serialize;
use serde_json::value::RawValue;

#[derive(Serialize)]
struct Document<T> {
    schema: u32,
    #[serde(flatten)]
    body: T,
}

/// Any result, under the version of the schema.
pub fn document(body: impl Serialize) -> String {
    serde_json::to_string(&Document { schema: 1, body }).expect("every key is a string") + "\n"
}

#[derive(Serialize)]
struct AllStats<'a> {
    #[serde(flatten)]
    searched: Option<Stats>,
    #[serde(flatten)]
    streamed: Option<Streamed>,
    #[serde(flatten)]
    circuit: Option<CircuitFields>,
    #[serde(flatten)]
    recorded: Option<RecordedStats>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    workers: &'a [WorkerStats],
}

#[derive(Serialize)]
struct CircuitFields {
    inputs: usize,
    latches: usize,
    gates: usize,
    frames: usize,
    /// An integer of any size.
    #[serde(skip_serializing_if = "Option::is_none")]
    states: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    depth: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<usize>,
}

impl CircuitFields {
    fn new(
        &CircuitStats { inputs, latches, gates, frames, ref states, depth, nodes }: &CircuitStats,
    ) -> Self {
        let states = states.clone().and_then(|it| RawValue::from_string(it).ok());
        Self { inputs, latches, gates, frames, states, depth, nodes }
    }
}

#[derive(Serialize)]
struct RecordedStats {
    processes: u64,
    events: u64,
    messages: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    visible_events: Option<u64>,
    /// An integer of any size.
    #[serde(skip_serializing_if = "Option::is_none")]
    cuts: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    classes: Option<u64>,
}

impl RecordedStats {
    fn new(
        &Recorded { processes, events, messages, visible_events, ref cuts, runs, .. }: &Recorded,
    ) -> Self {
        let (cuts, (runs, classes)) =
            (cuts.clone().and_then(|it| RawValue::from_string(it).ok()), runs.unzip());
        Self { processes, events, messages, visible_events, cuts, runs, classes }
    }
}

/// The result of a check.
pub fn outcome(outcome: &Outcome) -> String {
    #[derive(Serialize)]
    struct Property<'a> {
        name: &'a str,
        #[serde(flatten)]
        verdict: Verdict,
        reason: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        witness: Option<&'a Witness>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        other_witnesses: &'a [Witness],
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        failing_runs: &'a [String],
        #[serde(flatten)]
        monitored: Option<&'a Monitored>,
    }
    #[derive(Serialize)]
    struct Body<'a> {
        #[serde(flatten)]
        verdict: Verdict,
        properties: Vec<Property<'a>>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        computed: &'a [Computed],
        warnings: &'a [Diagnostic],
        unreached: &'a [Action],
        stats: AllStats<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        summary: Option<&'a Summary>,
    }
    let properties = outcome.properties.iter().map(|property| Property {
        name: &property.name,
        verdict: property.verdict,
        reason: &property.reason,
        witness: property.witnesses.first(),
        failing_runs: &property.failing_runs,
        monitored: property.monitored.as_ref(),
        other_witnesses: property.witnesses.get(1..).unwrap_or_default(),
    });
    let Outcome { warnings, unreached, stats, recorded, streamed, .. } = outcome;
    document(Body {
        verdict: outcome.verdict(),
        properties: properties.collect(),
        computed: &outcome.computed,
        warnings,
        unreached,
        stats: AllStats {
            searched: (streamed.is_none() && outcome.circuit.is_none()).then_some(*stats),
            circuit: outcome.circuit.as_ref().map(CircuitFields::new),
            streamed: *streamed,
            recorded: recorded.as_ref().map(RecordedStats::new),
            workers: &outcome.workers,
        },
        summary: recorded.as_ref().and_then(|it| it.summary.as_ref()),
    })
}

/// A line of `monitor --json-lines`.
pub fn violation(property: &str, violation: &Violation) -> String {
    #[derive(Serialize)]
    struct Body<'a> {
        property: &'a str,
        #[serde(flatten)]
        violation: &'a Violation,
    }
    document(Body { property, violation })
}

/// One run, with the property that it breaks, if any.
pub fn run(property: Option<&str>, witness: &Witness, warnings: &[Diagnostic]) -> String {
    #[derive(Serialize)]
    struct Body<'a> {
        violated: Option<&'a str>,
        witness: &'a Witness,
        warnings: &'a [Diagnostic],
    }
    document(Body { violated: property, witness, warnings })
}

/// The file that `trace --witness` saves.
pub fn recorded_witness(property: &str, witness: &Witness) -> String {
    let file = serde_json::json!({"format": "everyrun-trace-witness", "version": 1, "property": property, "witness": witness});
    format!("{file}\n")
}

/// Bad usage or bad input.
pub fn errors(errors: &[Diagnostic]) -> String {
    #[derive(Serialize)]
    struct Body<'a> {
        error: Option<&'a Diagnostic>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        other_errors: &'a [Diagnostic],
    }
    document(Body { error: errors.first(), other_errors: errors.get(1..).unwrap_or_default() })
}
