use serde_json::json;

use crate::{Folder, verdicts};

const EXCLUSION: &str = r#"'always ((sum p: between(p, "acquire", "release")) <= 1)'"#;

#[test]
fn a_race_that_the_log_does_not_show_is_found_with_its_lines() {
    let folder = Folder::new();
    let document = folder.json(&format!("trace leases.jsonl -f {EXCLUSION} --witness cut.json"), 1);
    let steps = document["properties"][0]["witness"]["steps"].as_array().unwrap();
    let places: Vec<_> =
        steps.iter().map(|it| format!("{} {}", it["process"], it["line"])).collect();
    assert_eq!(places, [r#""server" 6"#, r#""alice" 2"#, r#""bob" 7"#]);
    assert_eq!(document["stats"]["visible_events"], 4);
    assert!(folder.read("cut.json").contains(r#""version":1"#));
}

#[test]
fn with_no_formula_there_is_a_summary_whose_query_runs() {
    let folder = Folder::new();
    let document = folder.json("trace leases.jsonl --count", 0);
    assert_eq!(
        [&document["stats"]["processes"], &document["stats"]["events"], &document["stats"]["cuts"]],
        [3, 10, 29]
    );
    folder.json(
        &format!("trace leases.jsonl -f '{}'", document["summary"]["query"].as_str().unwrap()),
        1,
    );
}

#[test]
fn a_count_is_exact_past_128_bits() {
    let folder = Folder::new();
    folder.write(
        "wide.jsonl",
        (0..130)
            .map(|it| format!("{{\"process\": \"p{it}\", \"event\": \"e\"}}\n"))
            .collect::<String>(),
    );
    assert!(
        folder
            .run("trace wide.jsonl --count --json")
            .stdout
            .contains("\"cuts\":1361129467683753853853498429727072845824")
    );
}

#[test]
fn a_typo_cannot_pass_as_holds() {
    let folder = Folder::new();
    let check =
        |formula: &str, code| folder.json(&format!("trace leases.jsonl -f '{formula}'"), code);
    assert_eq!(
        check(r#"always not seen("alise", "write")"#, 2)["error"]["help"],
        "did you mean `alice`?"
    );
    assert_eq!(
        verdicts(&check(r#"always ((sum p: between(p, "aquire", "release")) <= 1)"#, 3)),
        "f0 absent"
    );
    assert_eq!(verdicts(&check(r#"always (value("bob", term) < 3)"#, 3)), "f0 absent");
    assert_eq!(
        check(r#"forall p: always not seen(p, "panic")"#, 0)["warnings"][0]["message"],
        "no event matches `panic`"
    );
    for bad in [
        r#"always sen("bob", "x")"#,
        r#"always seen("bob")"#,
        r#"always seen("bob", "(")"#,
        "always ready",
        r#"forall k: seen("bob", "x")"#,
    ] {
        assert!(check(bad, 2)["error"]["column"].is_u64(), "{bad}");
    }
}

#[test]
fn quantifiers_range_over_values() {
    let folder = Folder::new();
    let event = |process, event, key, role| {
        format!("{}\n", json!({"process": process, "event": event, "key": key, "role": role}))
    };
    let log = [
        event("a", "lock", 1, "leader"),
        event("a", "unlock", 1, "follower"),
        event("b", "lock", 2, "leader"),
        event("b", "unlock", 2, "gone"),
    ];
    folder.write("run.jsonl", log.concat());
    let formulas = [
        r#"forall k: always ((sum p: between(p, "^lock", "unlock", key: k)) <= 1)"#,
        r#"always (forall p, q: p == q or not (value(p, role) == "leader" and value(q, role) == "leader"))"#,
        r#"exists r: definitely (value("a", role) == r and r != 0 and value("b", role) == "gone")"#,
    ];
    let document = folder.json(&format!("trace run.jsonl -f '{}'", formulas.join("' -f '")), 1);
    assert_eq!(verdicts(&document), "f0 holds, f1 violated, f2 holds");
}

#[test]
fn variables_reach_unseen_values_and_hide_no_mistake() {
    let folder = Folder::new();
    let event =
        |process, k| json!({"process": process, "event": "w", "v": 5, "role": "leader", "k": k});
    folder.write("run.jsonl", format!("{}\n{}\n", event("a", json!(1)), event("b", json!(1.0))));
    for (formula, code) in [
        (r#"always ((sum k: count("a", "w", kee: k)) <= 1)"#, 3),
        (r#"always ((sum k: bogus("a", kee: k)) <= 1)"#, 2),
        (r#"always ((sum p: (value(p, role) == "leadr")) <= 1)"#, 3),
        (r#"always ((sum p: (value(p, role) == "leader")) <= 1)"#, 1),
        (r#"always (value("a", role) != "crashed")"#, 0),
        (r#"forall p: always (p == "aa" -> not seen(p, "w"))"#, 2),
        (r#"always (seen("a", "w", role) -> seen("a", "w"))"#, 3),
        (r#"forall x: always (value("a", v) + 1 == x -> value("b", v) == x)"#, 2),
        (r#"forall x: always (x == 6 -> value("b", v) == x)"#, 1),
        (
            r#"forall x, y: x == y or x == 0 or y == 0 or eventually (seen("a", "w", v: x) or seen("a", "w", v: y))"#,
            1,
        ),
        (r#"forall x: always not (seen("a", "w", v: x) and (exists x: seen(x, "w")))"#, 1),
        (r#"forall x: always not (seen("a", "w", k: x) and seen("b", "w", k: x))"#, 2),
    ] {
        folder.json(&format!("trace run.jsonl -f '{formula}'"), code);
    }
    let document = folder.json("trace run.jsonl --field send=snd", 2);
    assert_eq!(document["error"]["message"], "no event has `snd`, which --field names for `send`");
}

#[test]
fn a_repeated_operator_keeps_the_witness() {
    let folder = Folder::new();
    let formula = r#"always not eventually seen("bob", "acquire")"#;
    let document = folder.json(&format!("trace leases.jsonl -f '{formula}'"), 1);
    let steps = document["properties"][0]["witness"]["steps"].as_array().unwrap();
    assert_eq!(steps.last().unwrap()["line"], 7);
}

#[test]
fn the_reduced_log_keeps_the_fields_that_are_read() {
    let folder = Folder::new();
    let log = [
        json!({"process": "a", "event": "w", "row": {"v": "x=5"}}),
        json!({"process": "a", "event": "done"}),
    ];
    folder.write("run.jsonl", format!("{}\n{}\n", log[0], log[1]));
    let formula = r#"-f 'possibly (seen("a", "done") and value("a", row.v) == "x=5")'"#;
    folder.json(&format!("trace run.jsonl {formula} --slice-out small.log"), 0);
    folder.json(&format!("trace small.log {formula}"), 0);
}

#[test]
fn ids_that_look_like_one_number_are_not_taken_as_equal() {
    let folder = Folder::new();
    for (ids, code) in [(["12e3", "12000"], 2), (["007", "7"], 2), (["12e3", "12e3"], 0)] {
        let event = |process, id| json!({"process": process, "event": "w", "id": id});
        folder.write("run.jsonl", format!("{}\n{}\n", event("a", ids[0]), event("b", ids[1])));
        let formula = r#"definitely (seen("a", "w") and value("a", id) == value("b", id))"#;
        folder.json(&format!("trace run.jsonl -f '{formula}'"), code);
    }
}

#[test]
fn the_reduced_log_gives_the_same_verdict() {
    let folder = Folder::new();
    folder.json(&format!("trace leases.jsonl -f {EXCLUSION} --slice-out small.log"), 1);
    let document = folder.json(&format!("trace small.log -f {EXCLUSION} --count"), 1);
    assert_eq!([&document["stats"]["events"], &document["stats"]["cuts"]], [4, 9]);
}

#[test]
fn runs_that_a_formula_cannot_tell_apart_are_one_class() {
    let folder = Folder::new();
    let log = folder.read("leases.jsonl");
    folder.write("noisy.jsonl", format!("{{\"process\": \"bob\", \"event\": \"boot\"}}\n{log}"));
    folder.write(
        "fixed.jsonl",
        log.replace(r#""release"}"#, r#""release", "send": "back"}"#)
            .replace(r#"out"}"#, r#"out", "receive": "back"}"#),
    );
    let document = folder
        .json(&format!("trace leases.jsonl fixed.jsonl noisy.jsonl --each -f {EXCLUSION}"), 1);
    assert_eq!([&document["stats"]["runs"], &document["stats"]["classes"]], [3, 2]);
    assert_eq!(document["properties"][0]["failing_runs"], json!(["leases.jsonl", "noisy.jsonl"]));
}

#[test]
fn spans_of_different_traces_race_unless_a_service_is_taken_as_serial() {
    let folder = Folder::new();
    let span = |trace: &str, start, product| json!({"traceId": trace, "id": trace, "name": "Write", "timestamp": start, "duration": 5, "localEndpoint": {"serviceName": "cart"}, "tags": {"product": product}});
    folder.write(
        "spans.json",
        json!([span("a1", 10, "7"), span("b2", 20, "7"), span("c3", 21, "8")]).to_string(),
    );
    let formula = r#"-f 'forall k: always (active("cart", "Write", product: k) <= 1)'"#;
    folder.json(&format!("trace spans.json {formula}"), 1);
    folder.json(&format!("trace spans.json {formula} --order service"), 0);
    folder.json(r#"trace spans.json -f 'possibly last("cart", "start")'"#, 2);
}

#[test]
fn a_deadlock_is_predicted_from_a_run_that_had_none() {
    let folder = Folder::new();
    let nested = |thread, outer, inner| {
        format!(
            "{thread}|acq({outer})|1\n{thread}|acq({inner})|2\n{thread}|rel({inner})|3\n{thread}|rel({outer})|4\n"
        )
    };
    folder.write("reversed.std", nested("T1", "L1", "L2") + &nested("T2", "L2", "L1"));
    folder.write("ordered.std", nested("T1", "L1", "L2") + &nested("T2", "L1", "L2"));
    assert_eq!(verdicts(&folder.json("trace reversed.std", 1)), "deadlock violated");
    assert_eq!(verdicts(&folder.json("trace ordered.std", 0)), "deadlock holds");
}
