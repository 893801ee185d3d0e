//! Writes spans in each format.

use serde_json::{Value, json};

/// Its name is `s` and its id.
#[derive(Clone, Default)]
pub struct Span {
    pub trace: u64,
    pub id: u64,
    pub parent: Option<u64>,
    /// Traces and ids.
    pub links: Vec<(u64, u64)>,
    pub service: u64,
    pub host: u64,
    pub kind: &'static str,
    /// In microseconds.
    pub start: u64,
    pub end: u64,
}

pub fn span(id: u64, parent: u64, service: u64, kind: &'static str, start: u64, end: u64) -> Span {
    let parent = Some(parent).filter(|&it| it != 0);
    Span { trace: 1, id, parent, service, kind, start, end, ..Span::default() }
}

fn hex(id: u64) -> String {
    format!("{id:016x}")
}

pub fn otlp(spans: &[Span]) -> String {
    let text = |key: &str, value: String| json!({"key": key, "value": {"stringValue": value}});
    let line = |it: &Span| {
        let links = it.links.iter().map(|it| json!({"traceId": hex(it.0), "spanId": hex(it.1)}));
        let span = json!({
            "traceId": format!("{:032X}", it.trace), "spanId": hex(it.id),
            "parentSpanId": it.parent.map(hex).unwrap_or_default(),
            "name": format!("s{}", it.id), "kind": format!("SPAN_KIND_{}", it.kind.to_uppercase()),
            "startTimeUnixNano": (it.start * 1000).to_string(), "endTimeUnixNano": it.end * 1000,
            "links": links.collect::<Value>(),
        });
        let attributes = [
            text("service.name", format!("p{}", it.service)),
            text("service.instance.id", it.host.to_string()),
        ];
        let batch =
            json!({"resource": {"attributes": attributes}, "scopeSpans": [{"spans": [span]}]});
        format!("{}\n", json!({"resourceSpans": [batch]}))
    };
    spans.iter().map(line).collect()
}

pub fn jaeger(spans: &[Span]) -> String {
    let trace = |it: &Span| {
        let references = it.parent.map(|id| ("CHILD_OF", it.trace, id)).into_iter();
        let references = references
            .chain(it.links.iter().map(|&(trace, id)| ("FOLLOWS_FROM", trace, id)))
            .map(|it| json!({"refType": it.0, "traceID": hex(it.1), "spanID": hex(it.2)}));
        let span = json!({
            "traceID": hex(it.trace), "spanID": format!("{:x}", it.id), "processID": "p",
            "operationName": format!("s{}", it.id), "references": references.collect::<Value>(),
            "startTime": it.start, "duration": it.end - it.start,
            "tags": [{"key": "span.kind", "value": it.kind}],
        });
        let tags = json!([{"key": "hostname", "value": it.host}]);
        let process = json!({"serviceName": format!("p{}", it.service), "tags": tags});
        json!({"spans": [span], "processes": {"p": process}})
    };
    format!("{:#}", json!({"data": spans.iter().map(trace).collect::<Value>()}))
}

/// The format has no links.
pub fn zipkin(spans: &[Span]) -> String {
    let span = |it: &Span| {
        json!({
            "traceId": hex(it.trace), "id": hex(it.id), "parentId": it.parent.map(hex),
            "name": format!("s{}", it.id), "kind": it.kind.to_uppercase(),
            "timestamp": it.start, "duration": it.end - it.start,
            "localEndpoint": {
                "serviceName": format!("p{}", it.service), "ipv4": format!("10.0.0.{}", it.host),
            },
        })
    };
    json!([spans.iter().map(span).collect::<Value>()]).to_string()
}
