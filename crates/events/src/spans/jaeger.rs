//! The JSON of Jaeger's query service and of its user interface.

use std::borrow::Cow;
use std::collections::BTreeMap;

use everyrun_core::Diagnostic;
use serde::Deserialize;

use super::json::{Attribute, File, Many, Raw, Time, find};
use super::store::{Draft, Kind, Resource, Store, tagged_status};
use crate::SpanOrder;

/// A trace, or a response that holds traces.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Trace<'a> {
    data: Option<Many<Trace<'a>>>,
    #[serde(rename = "traceID")]
    id: Option<Raw<'a>>,
    spans: Option<Many<Span<'a>>>,
    processes: Option<BTreeMap<String, Process<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Process<'a> {
    service_name: Option<Raw<'a>>,
    #[serde(default)]
    tags: Many<Attribute<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Span<'a> {
    #[serde(rename = "traceID")]
    trace: Option<Raw<'a>>,
    #[serde(rename = "spanID")]
    id: Raw<'a>,
    /// Older than references.
    #[serde(rename = "parentSpanID")]
    parent: Option<Raw<'a>>,
    operation_name: Option<Raw<'a>>,
    #[serde(default)]
    references: Many<Reference<'a>>,
    start_time: Option<Time>,
    duration: Option<Time>,
    #[serde(default)]
    tags: Many<Attribute<'a>>,
    #[serde(rename = "processID")]
    process_id: Option<Raw<'a>>,
    process: Option<Process<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Reference<'a> {
    #[serde(rename = "refType")]
    kind: Option<Raw<'a>>,
    #[serde(rename = "traceID")]
    trace: Option<Raw<'a>>,
    #[serde(rename = "spanID")]
    id: Option<Raw<'a>>,
}

pub fn read<'a>(file: &mut File<'a>, store: &mut Store) -> Result<(), Diagnostic> {
    file.each("Jaeger JSON", |file, mut document: Trace<'a>| match document.data.take() {
        Some(traces) => traces.0.into_iter().try_for_each(|it| add(it, file, store)),
        None => add(document, file, store),
    })
}

fn decode(value: Raw<'_>) -> Cow<'_, str> {
    value.text()
}

fn resource(process: &Process, store: &mut Store) -> Resource {
    store.resource(&Raw::or_empty(process.service_name), "", &process.tags.0, decode)
}

fn add(trace: Trace, file: &mut File, store: &mut Store) -> Result<(), Diagnostic> {
    file.strangers += usize::from(trace.spans.is_none());
    let resources: BTreeMap<_, _> = (trace.processes.into_iter().flatten())
        .map(|(id, process)| (id, resource(&process, store)))
        .collect();
    for span in trace.spans.unwrap_or_default().0 {
        let inline = span.process.map(|it| resource(&it, store));
        let listed = resources.get(&*Raw::or_empty(span.process_id));
        let Some(resource) = listed.or(inline.as_ref()) else {
            return Err(file
                .error(span.id, "the service of this span is unknown")
                .with_help("its `processID` must be a key of its trace's `processes`"));
        };
        let Some(trace) = span.trace.or(trace.id) else {
            return Err(file.error(span.id, "this span has no trace").with_help("add `traceID`"));
        };
        let mut parent = store.reference(trace, span.parent);
        for reference in span.references.0 {
            let target = store.reference(reference.trace.unwrap_or(trace), reference.id);
            let is_link = Raw::or_empty(reference.kind) == "FOLLOWS_FROM"
                && store.options.order == SpanOrder::Causal;
            if parent.is_none() && !is_link {
                parent = target;
            } else {
                store.links.extend(target);
            }
        }
        let start = span.start_time.map(Time::micros);
        let draft = Draft {
            trace,
            id: span.id,
            parent,
            name: span.operation_name,
            kind: Kind::parse(find(&span.tags.0, "span.kind")),
            status: tagged_status(&span.tags.0),
            is_shared: false,
            start,
            end: start.zip(span.duration).map(|(start, duration)| start + duration.micros()),
            resource,
            attributes: &span.tags.0,
            decode,
        };
        store.add(file, draft)?;
    }
    Ok(())
}
