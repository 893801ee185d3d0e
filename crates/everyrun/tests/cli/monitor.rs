//! `everyrun monitor`.

use std::fs::OpenOptions;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Folder, verdicts};

const LATE: &str = "forall id: always (request(id: id) -> eventually within 200ms reply(id: id))";

/// The event and the binding of each violation of the first property.
fn violations(document: &Value) -> Value {
    let all = document["properties"][0]["violations"].as_array().unwrap();
    all.iter().map(|it| json!([it["event"], it["binding"]])).collect()
}

#[test]
fn a_violation_has_its_event_its_binding_and_the_events_that_concern_it() {
    let folder = Folder::new();
    let document = folder.json("monitor files.jsonl --spec files.spec", 1);
    assert_eq!(
        verdicts(&document),
        "writes-need-open violated, closed-in-time holds, small-writes holds"
    );
    assert_eq!(violations(&document), json!([[6, {"f": "notes.txt"}]]));
    assert_eq!(document["properties"][0]["decided_at"], 6);
    assert_eq!(document["stats"], json!({"events": 7, "skipped_lines": 0}));
    let text = folder.run("monitor files.jsonl --spec files.spec").stdout;
    let shown: Vec<_> = text.lines().skip(1).take(4).map(|it| &it[2..5]).collect();
    assert_eq!(shown, ["  1", "  3", "  4", "> 6"]);
    let lines = folder.run("monitor files.jsonl --spec files.spec --json-lines").stdout;
    assert_eq!(serde_json::from_str::<Value>(&lines).unwrap()["property"], "writes-need-open");
}

#[test]
fn every_form_of_one_stream_gives_the_same_answer() {
    let folder = Folder::new();
    let rows = [(1000, "request", 7), (1100, "request", 8), (1200, "reply", 7), (1301, "reply", 8)];
    let each =
        |row: &dyn Fn(u32, &str, u32) -> String| rows.map(|it| row(it.0, it.1, it.2)).concat();
    let csv = format!("time,event,id\n{}", each(&|t, e, id| format!("{t},{e},{id}\n")));
    let utf16 = format!("\u{feff}{}", csv.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let forms: [(Vec<u8>, &str); 8] = [
        (each(&|t, e, id| format!("{}\n\n", json!({"time": t, "event": e, "id": id}))).into(), ""),
        (each(&|t, e, id| format!("[{}, {{}}]\r\n", json!({"time": format!("{t}.0"), "event": e, "id": id.to_string()}))).into(), ""),
        (
            each(&|t, e, id| format!("{}\n", json!({"@t": format!("2025-03-01T12:00:0{:.3}+01:00", f64::from(t) / 1e3), "log": {"msg": e}, "id": id}))).into(),
            "--field time=@t --field event=log.msg",
        ),
        (csv.clone().into(), ""),
        (format!("\u{feff}{}", csv.replace(',', " ; ").replace('\n', "\r").replace("time", "Time").replace("id", "ID")).into(), ""),
        (format!("time,event,note,id\n{}", each(&|t, e, id| format!("{t},\"{e}\",\"a,\n\"\"b\",{id}.0\n,,,\n"))).into(), ""),
        (utf16, ""),
        (each(&|t, e, id| format!("[{t}] got {e} #{id}\n  at somewhere\n")).into(), r"--regex '\[(?<time>\d+)\] got (?<event>\w+) #(?<id>\d+)'"),
    ];
    for (bytes, flags) in forms {
        folder.write("log", bytes);
        let document = folder.json(&format!("monitor log --time-unit ms {flags} -f '{LATE}'"), 1);
        assert_eq!(violations(&document), json!([[2, {"id": 8}]]), "{flags}");
    }
    folder.write("log", each(&|t, e, id| format!("{e},{id},{t},,\n")));
    let formula = "forall id: always (reply(id) -> once[0,200] (request(id) and time > 0))";
    let document = folder
        .json(&format!("monitor log --format events-csv --field time=last -f '{formula}'"), 1);
    assert_eq!(violations(&document), json!([[4, {"id": 8}]]));
}

#[test]
fn what_is_owed_is_unknown_unless_the_run_is_complete() {
    let folder = Folder::new();
    folder.write("log.csv", "a,b\n1,0\n0,1\ntrue,\n");
    let command = "monitor log.csv -f 'always (a -> eventually b)'";
    let document = folder.json(command, 3);
    assert_eq!(verdicts(&document), "f0 pending");
    assert_eq!(
        document["properties"][0]["owed"],
        json!([{"event": 3, "binding": {}, "formula": "eventually b"}])
    );
    folder.json(&format!("{command} --allow pending"), 0);
    assert_eq!(violations(&folder.json(&format!("{command} --complete"), 1)), json!([[3, {}]]));
    assert_eq!(
        verdicts(&folder.json("monitor log.csv -f 'always (c -> a)' -f 'always not c'", 3)),
        "f0 absent, f1 holds"
    );
}

#[test]
fn a_bad_line_is_named_or_counted() {
    let folder = Folder::new();
    for (bad, message) in [
        (&br#"{"time": 6, "event": "a""#[..], "this is not an event: EOF while parsing an object"),
        (b"7", "this is not an event: invalid type: integer `7`, expected an object"),
        (br#"{"time": 4}"#, "time runs backwards here"),
        (br#"{"time": "soon"}"#, "`soon` is not a time"),
        (b"{}", "this event has no time, though the first has"),
        (b"{\"event\": \"\xe9\"}", "this line is not UTF-8"),
    ] {
        folder.write("log", [br#"{"time": 5, "event": "a"}"#, &b"\n\n"[..], bad, b"\n"].concat());
        let command = "monitor log -f 'always once within 3 a'";
        let error = &folder.json(command, 2)["error"];
        assert_eq!((&error["line"], &error["message"]), (&json!(3), &json!(message)));
        let document = folder.json(&format!("{command} --skip-bad-lines"), 0);
        assert_eq!(
            (&document["stats"]["skipped_lines"], &document["warnings"][0]["line"]),
            (&json!(1), &json!(3))
        );
    }
    folder.write("log", "time,a\n5,1\n4,1\n");
    assert_eq!(
        folder.json("monitor log -f 'always a'", 0)["warnings"][0]["message"],
        "time runs backwards here"
    );
}

#[test]
fn an_input_that_would_be_misread_is_refused() {
    let folder = Folder::new();
    for (log, flags, message) in [
        ("", "", "log has no events"),
        (
            "12:00 error: disk full\n12:01 fine\n",
            "",
            "no column is named `event`, or as a field that the formulas read",
        ),
        ("error,error\n0,1\n", "", "two columns are named `error`"),
        ("error,b\n0\n", "", "this row has 1 cells, and the header 2"),
        ("b,error\n\"0,0\n0,1\n", "", "a quote on line 2 of log is never closed"),
        (
            "{\"msg\": \"error\"}",
            "--field event=mesg",
            "no event has `mesg`, which --field names for `event`",
        ),
        (
            "{\"time\": 1}",
            "-f 'eventually within 1s a'",
            "this bound has a unit, and the unit of `time` is not known",
        ),
        (
            "{}",
            "--time-unit ms -f 'eventually within 9 a'",
            "--time-unit is given, and this event has no time",
        ),
        ("{}", "-f 'eventually within 1s a'", "this bound has a unit, and the events have no time"),
    ] {
        folder.write("log", log);
        assert_eq!(
            folder.json(&format!("monitor log -f 'always not error' {flags}"), 2)["error"]["message"],
            message
        );
    }
}

#[test]
fn a_violation_on_a_pipe_appears_before_the_pipe_closes() {
    let mut command = Folder::new().command("monitor --json-lines -f 'always not error'");
    let mut child = command
        .current_dir(".")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    writeln!(child.stdin.as_mut().unwrap(), "{{}}\n{}", json!({"event": "error"})).unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["event"], 2);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn following_fires_a_deadline_with_no_event_and_survives_rotation() {
    let folder = Folder::new();
    let request = |id| format!("{}\n", json!({"event": "request", "id": id}));
    folder.write("log", request(1));
    let mut command =
        folder.command(&format!("monitor log --follow --json-lines --timeout 60s -f '{LATE}'"));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut expect_late = |id: u32| {
        let violation: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert_eq!(
            (&violation["binding"], &violation["breach"]),
            (&json!({"id": id}), &json!("deadline"))
        );
    };
    expect_late(1);
    OpenOptions::new()
        .append(true)
        .open(folder.path("log"))
        .unwrap()
        .write_all(request(2).as_bytes())
        .unwrap();
    expect_late(2);
    std::fs::rename(folder.path("log"), folder.path("log.1")).unwrap();
    folder.write("log", request(3));
    expect_late(3);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn following_lets_nothing_off_by_the_wall_clock() {
    let folder = Folder::new();
    folder.write("log.csv", "time,event\n0,deploy\n");
    let formula = "always (deploy -> always within 50ms not crash)";
    let mut command = folder.command(&format!(
        "monitor log.csv --follow --lag 0 --time-unit ms --json-lines --timeout 60s -f '{formula}'"
    ));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(500));
    folder.write("new.csv", "event,note,time\ncrash, \"a, b\",20\n");
    std::fs::rename(folder.path("new.csv"), folder.path("log.csv")).unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["found_at"], 2);
    child.kill().unwrap();
    child.wait().unwrap();

    folder.write("log.csv", "event\nfine\ncrash");
    assert_eq!(
        verdicts(&folder.json("monitor log.csv --follow --timeout 300ms -f 'always not crash'", 3)),
        "f0 time"
    );
}

#[test]
fn a_lock_trace_is_checked_for_its_order() {
    let folder = Folder::new();
    let nested = |thread, a, b| {
        format!(
            "{thread}|acq({a})|1\n{thread}|acq({b})|2\n{thread}|rel({b})|3\n{thread}|rel({a})|4\n"
        )
    };
    folder.write("run.std", nested("T1", "a", "b") + &nested("T2", "b", "a"));
    assert_eq!(verdicts(&folder.json("monitor run.std", 1)), "lock-order violated");
    folder.write("run.std", nested("T1", "a", "b") + &nested("T1", "b", "a"));
    assert_eq!(verdicts(&folder.json("monitor run.std", 0)), "lock-order holds");
}
