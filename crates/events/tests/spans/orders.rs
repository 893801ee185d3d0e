//! What each order makes of particular traces.

use everyrun_events::SpanOptions;
use everyrun_events::SpanOrder::{Causal, Service};

use crate::export::{Span, jaeger, otlp, span, zipkin};
use crate::{event, is_before, read, try_read};

#[test]
fn requests_race_unless_a_link_or_the_service_order_joins_them() {
    let first = span(1, 0, 0, "server", 10, 20);
    let second = Span { trace: 2, ..span(2, 0, 0, "server", 30, 40) };
    let text = otlp(&[first.clone(), second.clone()]);
    assert!(!is_before(&read(&text, Causal).0, "start s1", "end s2"));
    assert!(is_before(&read(&text, Service).0, "end s1", "start s2"));

    let (run, _) = read(&otlp(&[first, Span { links: vec![(1, 1)], ..second }]), Causal);
    assert!(is_before(&run, "start s1", "start s2") && !is_before(&run, "end s1", "end s2"));
}

#[test]
fn only_a_server_that_was_awaited_ends_first() {
    for (start, end, is_awaited) in [(12, 18, true), (2, 8, true), (18, 22, false), (1, 19, false)]
    {
        let spans = [span(1, 0, 0, "client", 10, 20), span(2, 1, 1, "server", start, end)];
        let (run, _) = read(&jaeger(&spans), Causal);
        let mut messages = vec![(event(&run, "start s1"), event(&run, "start s2"))];
        messages.extend(is_awaited.then(|| (event(&run, "end s2"), event(&run, "end s1"))));
        assert_eq!(run.messages, messages);
        assert_eq!(is_before(&run, "end s2", "end s1"), is_awaited);
    }
}

#[test]
fn replicas_that_cannot_share_a_clock_get_no_order() {
    let spans = [
        span(1, 0, 0, "server", 100, 200),
        span(2, 1, 0, "client", 110, 120),
        span(3, 2, 1, "server", 112, 118),
        span(4, 3, 0, "server", 10, 12),
        span(5, 3, 0, "server", 50, 52),
    ];
    let (run, warnings) = read(&zipkin(&spans), Causal);
    assert!(is_before(&run, "start s3", "start s4") && is_before(&run, "end s2", "end s1"));
    assert!(!is_before(&run, "start s4", "end s5") && !is_before(&run, "start s4", "end s1"));
    assert!(matches!(&warnings[..], [it] if it.starts_with("1 service instance taken")));
}

#[test]
fn a_local_child_starts_after_its_parent_whatever_the_rounding() {
    let spans = [span(1, 0, 0, "server", 11, 20), span(2, 1, 0, "internal", 10, 10)];
    let (run, warnings) = read(&otlp(&spans), Causal);
    assert!(is_before(&run, "start s1", "start s2") && is_before(&run, "end s2", "end s1"));
    assert!(warnings.is_empty());
}

#[test]
fn a_cycle_of_parents_is_named_and_one_of_links_ignored() {
    let text = otlp(&[span(1, 2, 0, "server", 1, 2), span(2, 1, 0, "server", 1, 2)]);
    for order in [Causal, Service] {
        let error = try_read(&text, SpanOptions { order, ..Default::default() }).unwrap_err();
        assert!(error.message.contains("`s1` (0000000000000001) at t.json:1"), "{error}");
        assert!(error.message.contains("`s2` (0000000000000002) at t.json:2"), "{error}");
    }
    let parent = Span { links: vec![(1, 2)], ..span(1, 0, 0, "producer", 1, 2) };
    let (run, warnings) = read(&otlp(&[parent, span(2, 1, 1, "consumer", 1, 2)]), Causal);
    assert!(is_before(&run, "start s1", "start s2"));
    assert_eq!(warnings, ["1 link ignored for being part of a cycle"]);
}

#[test]
fn receivers_that_share_an_id_are_all_kept_by_the_causal_order() {
    let text = r#"[
      {"traceId":"1","id":"2","name":"a","shared":true,"timestamp":3,"duration":1,
       "localEndpoint":{"serviceName":"x"}},
      {"traceId":"1","id":"2","name":"b","shared":true,"timestamp":3,"duration":1,
       "localEndpoint":{"serviceName":"y"}},
      {"traceId":"1","id":"2","name":"send","kind":"CLIENT","timestamp":1,"duration":1},
      {"traceId":"1","id":"3","parentId":"2","name":"c","timestamp":5,"duration":1,
       "localEndpoint":{"serviceName":"z"}}]"#;
    let (run, _) = read(text, Causal);
    for later in ["start a", "start b", "start c"] {
        assert!(is_before(&run, "start send", later));
    }
    assert!(!is_before(&run, "start a", "start c") && !is_before(&run, "start b", "start c"));
    let (run, warnings) = read(text, Service);
    assert!(run.order.len() == 6 && is_before(&run, "start a", "start c"));
    assert!(warnings[0].starts_with("1 span left out"));
}

#[test]
fn a_server_half_without_its_client_is_an_orphan() {
    let text = r#"[{"traceId":"1","id":"1","name":"a","timestamp":1,"duration":9},
      {"traceId":"1","id":"2","parentId":"1","name":"b","shared":true,"timestamp":3,"duration":1,
       "localEndpoint":{"serviceName":"y"}}]"#;
    for order in [Causal, Service] {
        let (run, warnings) = read(text, order);
        assert_eq!(is_before(&run, "start a", "start b"), order == Causal);
        assert_eq!(warnings, ["1 span with a parent that is missing from the input"]);
    }
}

#[test]
fn missing_times_hide_no_overlap() {
    let text = r#"[{"traceId":"1","id":"1","name":"open","timestamp":1},
      {"traceId":"1","id":"2","timestamp":5,"duration":1},
      {"traceId":"1","id":"3","name":"untimed"}]"#;
    let (run, warnings) = read(text, Causal);
    assert!(is_before(&run, "end ", "end open"));
    assert!(!is_before(&run, "start untimed", "end open"));
    assert!(!is_before(&run, "start open", "end untimed"));
    assert_eq!(warnings.len(), 2);
    assert!(is_before(&read(text, Service).0, "end open", "start "));
}

#[test]
fn a_long_line_of_descendants_needs_no_stack() {
    let depth = 30_000;
    let span = |id| {
        let (parent, time) = (id - 1, depth - id);
        format!(
            r#"{{"traceId":"1","id":"{id}","parentId":"{parent}","timestamp":{time},"duration":1}}"#
        )
    };
    let text = format!("[{}]", (1..=depth).map(span).collect::<Vec<_>>().join(",\n"));
    let (run, _) = read(&text, Causal);
    let lines = run.positions[..depth].iter().map(|it| it.line as usize);
    assert!(lines.eq(1..=depth));
}
