//! Tells the formats from each other, and from ordinary logs, by the keys of the first document.

use super::SpanFormat;
use super::json::without_bom;

/// The input may be cut off anywhere.
pub fn format(bytes: &[u8]) -> Option<SpanFormat> {
    let bytes = without_bom(bytes).trim_ascii_start();
    let is_list = match bytes.first()? {
        b'[' => true,
        b'{' => false,
        _ => return None,
    };
    // The latest key of each open object.
    let mut path: Vec<&[u8]> = Vec::new();
    let mut string: &[u8] = b"";
    let (mut has_trace, mut has_id) = (false, false);
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'"' => {
                let start = at;
                while bytes.get(at).is_some_and(|&it| it != b'"') {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                string = bytes.get(start..at).unwrap_or_default();
                at += 1;
            }
            b'{' => path.push(b""),
            b'}' if path.len() <= 1 => break,
            b'}' => path.truncate(path.len() - 1),
            b':' => {
                *path.last_mut()? = string;
                match path[..] {
                    [b"process" | b"host" | b"event" | b"clock"] => return None,
                    [b"traceId"] => has_trace = true,
                    [b"id"] => has_id = true,
                    [b"spans", b"spanID"] | [b"data", b"spans", b"spanID"] => {
                        return Some(SpanFormat::Jaeger);
                    }
                    [
                        b"resourceSpans" | b"resource_spans" | b"resourceLogs" | b"resourceMetrics",
                    ]
                    | [b"result" | b"trace", b"resourceSpans" | b"resource_spans"]
                    | [b"batches", b"scopeSpans" | b"instrumentationLibrarySpans"] => {
                        return Some(SpanFormat::Otlp);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    (is_list && has_trace && has_id).then_some(SpanFormat::Zipkin)
}
