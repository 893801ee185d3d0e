//! Spellings, fields, places and damaged files.

use everyrun_events::SpanOrder::Causal;
use everyrun_events::{Source, SpanOptions, is_spans, read_spans};

use crate::export::{Span, jaeger, otlp, span, zipkin};
use crate::{event, is_before, read, try_read};

fn call() -> [Span; 2] {
    [span(1, 0, 0, "client", 10, 20), span(2, 1, 1, "server", 12, 18)]
}

fn source(text: &str) -> Source<'_> {
    Source { name: "t.json", bytes: text.as_bytes() }
}

#[test]
fn exports_are_told_from_logs() {
    for write in [otlp, jaeger, zipkin] {
        assert!(is_spans(&source(&format!("\u{feff}{}", write(&call())))));
    }
    for log in [
        "",
        r#"{"traceId":"1","id":"2","timestamp":3,"name":"x"}"#,
        r#"{"message":"\"resourceSpans\":","batches":3,"spans":[{"name":"x"}]}"#,
        r#"[{"traceId":"1","id":"2","process":"a","event":"x"}]"#,
        r#"[INFO] a {"a":1} started"#,
    ] {
        assert!(!is_spans(&source(log)), "{log}");
    }
}

#[test]
fn fields_come_from_the_span_then_its_resource_then_its_own_parts() {
    let text = r#"{"batches":[{"resource":{"attributes":[
        {"key":"zone","value":{"stringValue":"eu"}},{"key":"n","value":{"intValue":1}}]},
      "scopeSpans":[{"spans":[
        {"name":"a \"{\\","attributes":[{"key":"n","value":{"intValue":"7"}},
           {"key":"all","value":{"arrayValue":{"values":[{"stringValue":"x"},{"intValue":"2"}]}}}],
         "traceId":"AAAAAAAAAAAAAAAAAAAB/w==","spanId":"AAAAAAAAAKs=","kind":3,
         "status":{"code":2},"startTimeUnixNano":1,"endTimeUnixNano":"2"}]}]}]}"#;
    let expected = [
        ("zone", "eu"),
        ("n", "7"),
        ("all", r#"["x",2]"#),
        ("name", r#"a "{\"#),
        ("kind", "client"),
        ("status", "error"),
        ("trace_id", "000000000000000000000000000001ff"),
        ("span_id", "00000000000000ab"),
    ];
    let fields: Vec<_> = expected.iter().map(|it| it.0).chain(["typo"]).map(String::from).collect();
    let (runs, _) = try_read(text, SpanOptions { fields: &fields, ..Default::default() }).unwrap();
    for (field, value) in expected {
        assert_eq!([0, 1].map(|it| runs[0].fields[field].get(it)), [Some(value); 2]);
        assert!(runs[0].field_names.iter().any(|it| it == field));
    }
    assert!(!runs[0].fields.contains_key("typo"));
    assert_eq!(runs[0].positions[1].line, 4);
}

#[test]
fn copies_and_pieces_make_one_span() {
    let whole = r#"{"traceId":"1","id":"2","name":"a","timestamp":1,"duration":1}"#;
    let text = format!(r#"[{{"traceId":"1","id":"2","tags":{{"error":""}}}},{whole},{whole}]"#);
    let fields = ["status".into(), "name".into()];
    let (runs, warnings) =
        try_read(&text, SpanOptions { fields: &fields, ..Default::default() }).unwrap();
    assert!(runs[0].order.len() == 2 && warnings.is_empty());
    assert_eq!(fields.map(|it| runs[0].fields[&it].get(0)), [Some("error"), Some("a")]);
}

#[test]
fn files_of_different_formats_join() {
    let (client, server) = (otlp(&call()[..1]), zipkin(&call()[1..]));
    let (runs, _) = read_spans(&[source(&client), source(&server)], &Default::default()).unwrap();
    assert!(is_before(&runs[0], "end s2", "end s1"));
    assert_eq!(runs[0].positions[event(&runs[0], "end s2") as usize].source, 1);
}

#[test]
fn each_trace_can_be_a_run() {
    let spans =
        [(9, 1), (3, 2), (9, 3)].map(|(trace, id)| Span { trace, ..span(id, 0, id, "", 1, 2) });
    let (runs, _) =
        try_read(&jaeger(&spans), SpanOptions { each: true, ..Default::default() }).unwrap();
    let runs: Vec<_> = runs.iter().map(|it| (&*it.name, it.processes.join(" "))).collect();
    assert_eq!(runs, [("0000000000000009", "p1 p3".into()), ("0000000000000003", "p2".into())]);
}

#[test]
fn a_collector_file_may_be_cut_anywhere_in_its_last_line() {
    let whole = format!("\u{feff}{{\"resourceLogs\":[]}}\n{}", otlp(&call())).replace('\n', "\r\n");
    let last = otlp(&[span(3, 0, 0, "server", 1, 2)]);
    for length in 1..last.len() - 1 {
        let (run, warnings) = read(&format!("{whole}{}\r\n", &last[..length]), Causal);
        assert_eq!(run.positions.iter().map(|it| it.line).collect::<Vec<_>>(), [2, 2, 3, 3]);
        assert_eq!(warnings, ["skipped the last line: it is cut short"]);
    }
}

#[test]
fn bad_input_is_an_error_with_its_place() {
    let deep = "[".repeat(100_000);
    for (text, message, place) in [
        ("[{\"traceId\":\"1\",\n\"é\": ?}]", "malformed JSON", Some((2, 6))),
        ("[{\"traceId\":\"1\",\n\"id\":\"2\"}", "cut short", Some((2, 9))),
        (r#"[{"traceId":"1"}]"#, "missing field `id`", Some((1, 16))),
        (r#"[{"traceId":"","id":"2"}]"#, "lacks its id", Some((1, 21))),
        (r#"{"spans":[{"spanID":"2"}]}"#, "service of this span", Some((1, 21))),
        (&deep, "malformed JSON", Some((1, 128))),
        (r#"{"resourceSpans":[]}"#, "no spans", None),
    ] {
        let error = try_read(text, SpanOptions::default()).unwrap_err();
        assert!(error.message.contains(message), "{error}");
        assert_eq!(error.place.map(|it| (it.line, it.column)), place, "{message}");
    }
}

#[test]
fn a_damaged_byte_gives_whole_spans_or_a_diagnostic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for text in [otlp, jaeger, zipkin].map(|write| write(&call())) {
        for _ in 0..2000 {
            let mut bytes = text.clone().into_bytes();
            bytes[rng.usize(..text.len())] = rng.choice(*b"{}[]\"\\,:0-e\n\xff").unwrap();
            match read_spans(&[Source { name: "t.json", bytes: &bytes }], &Default::default()) {
                Ok((runs, _)) => assert!(matches!(runs[0].order.len(), 2 | 4)),
                Err(error) => assert!(error.place.is_some() || error.message.contains("no spans")),
            }
        }
    }
}
