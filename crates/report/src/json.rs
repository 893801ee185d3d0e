//! The JSON documents. `docs/json.md` describes them.

use everyrun_core::{Action, Diagnostic, Outcome, Stats, Verdict, Witness};
use serde::Serialize;

#[derive(Serialize)]
struct Document<T> {
    schema: u32,
    #[serde(flatten)]
    body: T,
}

fn document(body: impl Serialize) -> String {
    serde_json::to_string(&Document { schema: 1, body }).expect("every key is a string") + "\n"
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
    }
    #[derive(Serialize)]
    struct Body<'a> {
        #[serde(flatten)]
        verdict: Verdict,
        properties: Vec<Property<'a>>,
        warnings: &'a [Diagnostic],
        unreached: &'a [Action],
        stats: Stats,
    }
    let properties = outcome.properties.iter().map(|property| Property {
        name: &property.name,
        verdict: property.verdict,
        reason: &property.reason,
        witness: property.witnesses.first(),
        other_witnesses: property.witnesses.get(1..).unwrap_or_default(),
    });
    let Outcome { warnings, unreached, stats, .. } = outcome;
    document(Body {
        verdict: outcome.verdict(),
        properties: properties.collect(),
        warnings,
        unreached,
        stats: *stats,
    })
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
