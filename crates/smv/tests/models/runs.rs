//! Random runs, witnesses, waveforms and variable orders.

use everyrun_circuit::Trace;
use everyrun_runs::Ending;

use crate::model;

const MIXED: &str =
    "IVAR i : {x, y, z}; VAR w : signed word[70]; p : process m(i); ASSIGN next(w) := -w;
    MODULE m(i) VAR e : {x, y, z, 4}; n : -2..2; ASSIGN next(e) := {i, 4};";

#[test]
fn a_witness_gives_back_its_run() {
    let model = model(MIXED);
    for seed in 0..20 {
        let (trace, _) = model.random_run(seed, |frame| frame < 12);
        let saved = model.witness(&trace, &["spec_0"]);
        let (again, claims) = model.read_witness("w.json", &saved).unwrap();
        assert_eq!((again.inputs.len(), &claims[..]), (12, &["spec_0".to_owned()][..]));
        assert_eq!(model.witness(&again, &["spec_0"]), saved);
    }
}

#[test]
fn a_witness_that_is_no_run_is_refused() {
    let model =
        model("VAR a : 0..2; b : 0..2; ASSIGN init(a) := 0; next(a) := b; TRANS next(b) != 0");
    let cases = [
        (r#"[{"a": "0"}]"#, "no value for `b`"),
        (r#"[{"a": "0", "b": "3"}]"#, "`b` cannot be `3`"),
        (r#"[{"a": "1", "b": "1"}]"#, "frame 0"),
        (r#"[{"a": "0", "b": "1"}, {"a": "2"}]"#, "lead elsewhere from frame 0"),
        (r#"[{"a": "0", "b": "1"}, {"a": "1"}, {"b": "0"}]"#, "frame 1"),
        (r#"[{"a": "0", "b": "1"}, {"a": "1"}], "loop_start": 0"#, "lead elsewhere from frame 1"),
        (r#"[{"a": "0", "b": "1"}], "loop_start": 1"#, "after its end"),
    ];
    for (frames, message) in cases {
        let head = r#""format": "everyrun-smv-witness", "version": 1, "properties": []"#;
        let error = model.read_witness("w.json", &format!(r#"{{{head}, "frames": {frames}}}"#));
        assert!(error.is_err_and(|it| it.message.contains(message)), "{frames}");
    }
}

#[test]
fn a_random_run_finds_the_only_step_and_stops_at_a_dead_end() {
    let model = model(
        "VAR w : word[48]; n : 0..9; INIT w = 0h_123456789abc & n = 0
         TRANS n < 0 | next(w) = w * w & next(n) = n + 1 | w = 0ud48_1",
    );
    let (trace, ending) = model.random_run(1, |_| true);
    assert_eq!((trace.inputs.len(), ending), (10, Ending::DeadEnd));
    assert_eq!(trace.play(&model.circuit, |_, _| {}), Ok(()));
}

#[test]
fn a_story_has_what_changed_and_who_moves() {
    let model = model(
        "VAR s : {idle, busy}; k : 1..1; p : process m(s); MODULE m(s) ASSIGN next(s) := busy;",
    );
    let inputs = [false, true, true].map(|it| vec![it]).into();
    let trace = Trace { start: vec![false], inputs, loop_start: Some(2) };
    let steps = model.tell(&trace).steps.into_iter().map(|step| {
        step.changes
            .iter()
            .fold(step.action.process, |line, it| format!("{line} {}={}", it.name, it.to))
    });
    let expected = ["main running=main s=idle k=1", "p running=p", "p s=busy"];
    assert_eq!(steps.collect::<Vec<_>>(), expected);
    assert!(String::from_utf8(model.vcd(&trace)).unwrap().contains("\nsbusy "));
}

#[test]
fn an_order_names_variables_or_bits() {
    let model = model("FROZENVAR a : array 0..1 of 0..3; w : word[2]; VAR p : process m; MODULE m");
    let text = "-- top\r\nw.0\r\n a[1].1 -- low\n_process_selector_\na[1]\n\nv\n";
    let (leaves, warnings) = model.order("m.ord", text).unwrap();
    assert_eq!(leaves.iter().map(|it| it.node()).collect::<Vec<_>>(), [7, 5, 1, 4]);
    assert_eq!(warnings[0].to_string(), "m.ord:7:1: the model has no variable `v`");
    assert!(model.order("m.ord", "a[0] w").is_err());
}
