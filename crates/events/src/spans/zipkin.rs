//! Zipkin's JSON, version 2.

use std::borrow::Cow;

use everyrun_core::Diagnostic;
use serde::Deserialize;

use super::json::{File, Members, Raw, Time};
use super::store::{Draft, Kind, Store, tagged_status};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Span<'a> {
    trace_id: Raw<'a>,
    id: Raw<'a>,
    parent_id: Option<Raw<'a>>,
    name: Option<Raw<'a>>,
    kind: Option<Raw<'a>>,
    timestamp: Option<Time>,
    duration: Option<Time>,
    shared: Option<bool>,
    local_endpoint: Option<Endpoint<'a>>,
    tags: Option<Members<'a>>,
    /// Only version 1 has these.
    binary_annotations: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Endpoint<'a> {
    service_name: Option<Raw<'a>>,
    ipv4: Option<Raw<'a>>,
    ipv6: Option<Raw<'a>>,
}

fn decode(value: Raw<'_>) -> Cow<'_, str> {
    value.text()
}

pub fn read<'a>(file: &mut File<'a>, store: &mut Store) -> Result<(), Diagnostic> {
    file.each("Zipkin v2 JSON", |file, span: Span<'a>| {
        if let Some(annotations) = span.binary_annotations {
            return Err(file
                .error(annotations, "this is version 1 of Zipkin's format")
                .with_help("export the trace from `/api/v2/trace`"));
        }
        let endpoint = span.local_endpoint.unwrap_or_default();
        let service = Raw::or_empty(endpoint.service_name);
        let address = Raw::or_empty(endpoint.ipv4.or(endpoint.ipv6));
        let tags = span.tags.map(|it| it.0).unwrap_or_default();
        // Exporters put the attributes of a resource among the tags.
        let resource = store.resource(&service, &address, &tags, decode);
        let start = span.timestamp.map(Time::micros);
        let draft = Draft {
            trace: span.trace_id,
            id: span.id,
            parent: store.reference(span.trace_id, span.parent_id),
            name: span.name,
            kind: Kind::parse(span.kind),
            status: tagged_status(&tags),
            is_shared: span.shared == Some(true),
            start,
            end: start.zip(span.duration).map(|(start, duration)| start + duration.micros()),
            resource: &resource,
            attributes: &[],
            decode,
        };
        store.add(file, draft)
    })
}
