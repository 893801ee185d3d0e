//! OpenTelemetry's OTLP, in JSON.

use std::borrow::Cow;

use everyrun_core::Diagnostic;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json::{Attribute, File, Many, Members, Raw, Time, find};
use super::store::{Draft, Kind, Store, status};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Document<'a> {
    #[serde(alias = "resource_spans", alias = "batches")]
    resource_spans: Option<Many<Batch<'a>>>,
    /// The query services of Jaeger and Tempo wrap the document.
    #[serde(alias = "trace")]
    result: Option<Box<Document<'a>>>,
    resource_logs: Option<IgnoredAny>,
    resource_metrics: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Batch<'a> {
    resource: Option<Resource<'a>>,
    #[serde(default, alias = "scope_spans")]
    scope_spans: Many<Scope<'a>>,
    /// The name of `scopeSpans` in early versions.
    #[serde(default, alias = "instrumentation_library_spans")]
    instrumentation_library_spans: Many<Scope<'a>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    #[serde(default, borrow)]
    attributes: Many<Attribute<'a>>,
}

#[derive(Deserialize)]
struct Scope<'a> {
    #[serde(default, borrow)]
    spans: Many<Span<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Span<'a> {
    #[serde(alias = "trace_id")]
    trace_id: Raw<'a>,
    #[serde(alias = "span_id")]
    span_id: Raw<'a>,
    #[serde(alias = "parent_span_id")]
    parent_span_id: Option<Raw<'a>>,
    name: Option<Raw<'a>>,
    kind: Option<Raw<'a>>,
    #[serde(alias = "start_time_unix_nano")]
    start_time_unix_nano: Option<Time>,
    #[serde(alias = "end_time_unix_nano")]
    end_time_unix_nano: Option<Time>,
    #[serde(default)]
    attributes: Many<Attribute<'a>>,
    #[serde(default)]
    links: Many<Link<'a>>,
    status: Option<Status<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Link<'a> {
    #[serde(alias = "trace_id")]
    trace_id: Option<Raw<'a>>,
    #[serde(alias = "span_id")]
    span_id: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Status<'a> {
    #[serde(borrow)]
    code: Option<Raw<'a>>,
}

pub fn read<'a>(file: &mut File<'a>, store: &mut Store) -> Result<(), Diagnostic> {
    file.each("OTLP JSON", |file, document: Document<'a>| {
        let is_other_signal = document.resource_logs.or(document.resource_metrics).is_some();
        let batches = document.resource_spans.or(document.result.and_then(|it| it.resource_spans));
        file.strangers += usize::from(batches.is_none() && !is_other_signal);
        batches.unwrap_or_default().0.into_iter().try_for_each(|it| add(it, file, store))
    })
}

fn add(batch: Batch, file: &mut File, store: &mut Store) -> Result<(), Diagnostic> {
    let attributes = batch.resource.map(|it| it.attributes.0).unwrap_or_default();
    let service = find(&attributes, "service.name").map(decode).unwrap_or_default();
    let resource = store.resource(&service, "", &attributes, decode);
    let scopes = batch.scope_spans.0.into_iter().chain(batch.instrumentation_library_spans.0);
    for span in scopes.flat_map(|it| it.spans.0) {
        for link in span.links.0 {
            let target = store.reference(link.trace_id.unwrap_or(span.trace_id), link.span_id);
            store.links.extend(target);
        }
        let start = span.start_time_unix_nano.map(Time::nanos);
        let draft = Draft {
            trace: span.trace_id,
            id: span.span_id,
            parent: store.reference(span.trace_id, span.parent_span_id),
            name: span.name,
            kind: Kind::parse(span.kind),
            status: status(span.status.and_then(|it| it.code)),
            is_shared: false,
            start,
            // Protobuf writes zero for a time that was never set.
            end: span.end_time_unix_nano.map(Time::nanos).filter(|&it| it != 0 || start == Some(0)),
            resource: &resource,
            attributes: &span.attributes.0,
            decode,
        };
        store.add(file, draft)?;
    }
    Ok(())
}

/// The text of an `AnyValue`. An array is written as the other formats write it.
fn decode(value: Raw<'_>) -> Cow<'_, str> {
    #[derive(Deserialize)]
    struct Array<'a> {
        #[serde(default, borrow)]
        values: Vec<Raw<'a>>,
    }

    let Some((kind, inner)) = unwrap(value) else {
        return if value.0.get().starts_with('{') { "".into() } else { value.text() };
    };
    if kind.starts_with("array")
        && let Ok(array) = serde_json::from_str::<Array>(inner.0.get())
    {
        let items = array.values.into_iter().map(|item| match unwrap(item) {
            Some((kind, number)) if kind.starts_with("int") => number.text(),
            Some((_, other)) => other.0.get().into(),
            None => "null".into(),
        });
        return format!("[{}]", items.collect::<Vec<_>>().join(",")).into();
    }
    inner.text()
}

/// The one member of an `AnyValue`, whose key gives its type.
fn unwrap(value: Raw<'_>) -> Option<(Cow<'_, str>, Raw<'_>)> {
    let members: Members = serde_json::from_str(value.0.get()).ok()?;
    members.0.into_iter().find_map(|it| Some((it.key, it.value?)))
}
