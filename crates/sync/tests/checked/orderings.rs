//! What `everyrun trace` says of a recording.

use std::path::Path;

use everyrun_core::{Budget, Verdict};
use everyrun_events::{Options, Source};
use everyrun_trace::{Query, Settings};

pub fn all_satisfy(recording: &Path, formula: &str) -> bool {
    let (bytes, name) = (std::fs::read(recording).unwrap(), "run.jsonl");
    let query = Query::parse("f0", formula).unwrap();
    let options = Options { fields: query.fields(), ..Options::default() };
    let reading = everyrun_events::read(&[Source { name, bytes: &bytes }], &options).unwrap();
    assert!(reading.warnings.is_empty(), "{:?}", reading.warnings);
    let settings = Settings { files: &[name.into()], reduce: true, budget: &Budget::default() };
    let property = everyrun_trace::check(&query, &reading.runs, settings).unwrap().property;
    assert!(!matches!(property.verdict, Verdict::Unknown(_)), "{}", property.reason);
    property.verdict == Verdict::Holds
}
