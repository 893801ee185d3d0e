//! Small logs, good and bad.

use everyrun_core::Diagnostic;
use everyrun_events::{Options, Reading, Run, Source, read};

const GOVECTOR: &str = "a {\"a\":1}\nask\nb {\"a\":1, \"b\":1}\nasked\n";
const IDS: &str = r#"{"process":"a","event":"ask","send":7}
{"host":"b","event":"asked","receive":"7"}
"#;
const BOTH: &str = "a: ask | b: asked | [(0, 1)]";

fn try_read(files: &[impl AsRef<[u8]>], options: &Options) -> Result<Reading, Diagnostic> {
    let sources = ["one", "two"].into_iter().zip(files);
    let sources: Vec<_> = sources.map(|(name, it)| Source { name, bytes: it.as_ref() }).collect();
    read(&sources, options)
}

fn plain(file: impl AsRef<[u8]>) -> Reading {
    try_read(&[file], &Options::default()).unwrap()
}

fn regex(pattern: &str) -> Options {
    Options { regex: Some(pattern.into()), ..Options::default() }
}

fn sketch(run: &Run) -> String {
    let chain = |(chain, name)| {
        let texts: Vec<_> = run.order.chain(chain).map(|it| run.events.get(it).unwrap()).collect();
        format!("{name}: {} | ", texts.join(", "))
    };
    let chains: String = run.processes.iter().enumerate().map(chain).collect();
    format!("{chains}{:?}", run.messages)
}

fn warnings(reading: &Reading) -> Vec<String> {
    reading.warnings.iter().map(Diagnostic::to_string).collect()
}

#[test]
fn line_ends_marks_and_blank_lines_change_nothing() {
    let array = format!("[\n{}\n]", IDS.trim().replace('\n', ",\n"));
    for log in [GOVECTOR, IDS, &array] {
        for file in [log.replace('\n', "\r\n"), format!("\u{FEFF}{log}"), format!("\n \n{log}\n\n")]
        {
            let reading = plain(&file);
            assert_eq!(sketch(&reading.runs[0]), BOTH, "{file}");
            assert_eq!(reading.warnings, []);
        }
    }
    assert_eq!(sketch(&plain(GOVECTOR.replace("}\n", "} \t\n")).runs[0]), BOTH);
    assert_eq!(sketch(&plain(b"a {\"a\":1}\nx\xFF").runs[0]), "a: x\u{FFFD} | []");
}

#[test]
fn a_last_line_cut_short_is_a_warning() {
    for (file, options, line) in [
        (format!("{IDS}{{\"process\":\"a\",\"ev"), Options::default(), 3),
        (format!("{GOVECTOR}a {{\"a\":"), Options::default(), 5),
        (
            "ask a {\"a\":1}\nasked b {\"a\":1,\"b\":1}\nx a {\"a".into(),
            regex(r"(?<event>\w+) (?<host>\w) (?<clock>.*)"),
            3,
        ),
    ] {
        let reading = try_read(&[file], &options).unwrap();
        assert_eq!(sketch(&reading.runs[0]), BOTH);
        assert_eq!(reading.warnings.len(), 1);
        assert_eq!(reading.warnings[0].place.as_ref().unwrap().line, line);
    }
}

#[test]
fn skipped_lines_give_one_warning() {
    assert_eq!(
        warnings(&plain(format!("{GOVECTOR}more\n\nand more\n"))),
        ["one:5:1: skipped 2 lines with text that is part of no event; this is the first"]
    );
    assert_eq!(
        warnings(&plain(format!("{IDS}{{}}"))),
        ["one:3:1: skipped 1 line with no `process`"]
    );
}

#[test]
fn doubtful_orders_are_pointed_out() {
    let (a, b) = (r#"{"process":"a","event":"x"}"#, r#"{"process":"b","event":"x"}"#);
    let warned = |files: &[&str]| warnings(&try_read(files, &Options::default()).unwrap()).concat();
    assert!(warned(&[a, b]).starts_with("nothing orders the processes"));
    assert!(warned(&[a, a]).starts_with("two:1:1: `a` is in several files"));
    assert!(warned(&[r#"{"process":"a","msg":"x"}"#]).ends_with("no text, such as this: 1 of 1"));
    assert_eq!(warned(&[a, ""]), "two has no events");
}

#[test]
fn files_make_one_run_or_one_each() {
    let files = ["a {\"a\":1}\nask", "b {\"a\":1,\"b\":1}\nasked"];
    let joined = try_read(&files, &Options::default()).unwrap();
    assert_eq!(sketch(&joined.runs[0]), BOTH);
    assert_eq!(joined.runs[0].positions[1].source, 1);
    let each = try_read(&files, &Options { each: true, ..Options::default() }).unwrap();
    let runs: Vec<_> = each.runs.iter().map(|it| format!("{} {}", it.name, sketch(it))).collect();
    assert_eq!(runs, ["one a: ask | []", "two b: asked | []"]);
}

#[test]
fn a_header_gives_the_expression_and_perhaps_the_delimiter() {
    let header = r"(?<host>\w) (?<clock>{.*})\n(?<event>.*)";
    assert_eq!(sketch(&plain(format!("{header}\n{GOVECTOR}")).runs[0]), BOTH);
    assert_eq!(plain(format!("{header}\n-+\n{GOVECTOR}---\n{GOVECTOR}")).runs.len(), 2);
    let file = format!("{header}\n== (?<trace>.*)\n== good\n{GOVECTOR}== bad\n{GOVECTOR}");
    let names: Vec<_> = plain(&file).runs.into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["good", "bad"]);
    let pick = |it| try_read(&[&file], &Options { execution: Some(it), ..Options::default() });
    assert_eq!(pick(2).unwrap().runs[0].positions[0].line, 9);
    assert_eq!(pick(3).unwrap_err().message, "there is no execution 3: the input has 2");
    assert_eq!(pick(0).unwrap_err().message, "there is no execution 0");
}

#[test]
fn groups_give_ids_and_fields() {
    let mut options = regex(r"(?<process>\w) (?<event>\w+)( >(?<send>\d))?( <(?<receive>\d))?");
    options.fields = vec!["send".into(), "other".into()];
    let run = &try_read(&["a ask >1\nb asked <1\n"], &options).unwrap().runs[0];
    assert_eq!(sketch(run), BOTH);
    assert_eq!(run.fields.keys().collect::<Vec<_>>(), ["send"]);
    assert_eq!([0, 1].map(|it| run.fields["send"].get(it)), [Some("1"), None]);
}

#[test]
fn paths_lead_into_objects_and_values_stay_as_written() {
    let file = r#"{"host":{"name":"a}"},"msg":"\u0061sk","clock":{"a}":1.0},"x":{"y":1.50},"ok":true}
{"host.name":"b","msg":"asked","clock":{"a}":1,"b":1},"x.y":"\n","ok":null}"#;
    let paths = vec![("process".into(), "host.name".into()), ("event".into(), "msg".into())];
    let options = Options { paths, fields: vec!["x.y".into(), "ok".into()], ..Options::default() };
    let run = &try_read(&[file], &options).unwrap().runs[0];
    assert_eq!(sketch(run), "a}: ask | b: asked | [(0, 1)]");
    assert_eq!([0, 1].map(|it| run.fields["x.y"].get(it)), [Some("1.50"), Some("\n")]);
    assert_eq!([0, 1].map(|it| run.fields["ok"].get(it)), [Some("true"), None]);
    assert!(run.field_names.contains(&"x.y".into()));
    let options = Options { paths: vec![("proces".into(), "p".into())], ..Options::default() };
    assert_eq!(try_read(&[file], &options).unwrap_err().help.unwrap(), "did you mean `process`?");
}

#[test]
fn bad_logs_are_refused_with_their_places() {
    for (file, expected) in [
        ("", "one has no events"),
        ("hello\n", "one:1:1: one has no events"),
        (
            "a {\"a\":1,\"b\":1}\nx\nb {\"a\":1,\"b\":1}\ny",
            "cycle: `x` of `a` (one:1) comes before `y` of `b` (one:3), which comes before the first",
        ),
        (r#"{"process":"a","event":"x","send":1,"receive":1}"#, "(one:1) comes before itself"),
        (
            "a {\"a\":1,\"b\":2}\nx\na {\"a\":2,\"b\":1}\ny\nb {\"b\":1}\nz",
            "backwards: its entry for `b` is 2 at `x` of `a` (one:1), and then 1 at `y` of `a` (one:3)",
        ),
        ("a {\"a\":1}\nx\na {\"a\":1}\ny", "value 1: `x` of `a` (one:1) and `y` of `a` (one:3)"),
        ("a {\"b\":1}\nx", "one:1:3: this clock has no entry for its process, `a`"),
        ("a {\"a\":-1}\nx", "one:1:3: `{\"a\":-1}` is not a vector clock"),
        ("x\na {\"a\":1}\ny\na {\"a\":2}\n", "seems to come before its clock"),
        (
            r#"{"process":"a","event":"x","receive":1}"#,
            "(one:1) receives the message `1`, which no",
        ),
        (&format!("{IDS}{IDS}"), "sent twice: by `ask` of `a` (one:1) and by `ask` of `a` (one:3)"),
        (&format!("{IDS}{{\"a\":1,}}\n{IDS}"), "one:3:8: malformed JSON"),
        (&format!("{IDS}{{\"a\":1\n{IDS}"), "one:3:6: malformed JSON"),
        (r#"{"process":"a","clock":{?},"clock":{"a":1}}"#, "one:1:25: malformed JSON"),
        (&format!("{IDS}{{\"send\":1}}"), "one:3:1: this event names no process"),
        (&format!("{IDS}{{\"host\":1,\"clock\":{{\"1\":1}}}}"), "one:1:1: this event has no clock"),
        (r#"{"process":"a","send":{"id":1}}"#, "one:1:23: `{\"id\":1}` is not a message id"),
        (r#"{"process":"a","clock":[1,0]}"#, "not clear which place"),
        (r#"{"process":"p1","clock":[1,1,0]}"#, "not clear which place"),
    ] {
        let error = try_read(&[file], &Options::default()).unwrap_err();
        assert!(error.to_string().contains(expected), "{file}: {error}");
        assert!(error.help.is_some(), "{error}");
    }
    let error = try_read(&[GOVECTOR], &regex("(?<event>.*)")).unwrap_err();
    assert_eq!(error.message, "the expression has no group named `host`");
}
