use crate::{Folder, verdicts};

/// The verdicts on `model`, which must be the same with and without reductions.
#[track_caller]
fn check(model: &str, flags: &str) -> String {
    let folder = Folder::with_model(model);
    let [reduced, full] = ["", "--no-reduce"].map(|more| {
        let finished = folder.run(&format!("check model.pml --json {flags} {more}"));
        assert!(matches!(finished.code, 0 | 1 | 3), "{}{}", finished.stdout, finished.stderr);
        verdicts(&serde_json::from_str(&finished.stdout).unwrap())
    });
    assert_eq!(reduced, full);
    reduced
}

const STARVING: &str = "bit done, spin;\nactive proctype Busy() { do :: spin = !spin; spin || true od }\nactive proctype Lazy() { done = 1 }\nltl ends { <> done }";

#[test]
fn a_loop_that_starves_a_process_says_so_and_fairness_rules_it_out() {
    let folder = Folder::with_model(STARVING);
    let witness = &folder.json("check model.pml --only ends --witness run.json", 1)["properties"]
        [0]["witness"];
    assert_eq!((&witness["loop_start"], &witness["starved"][0]), (&0.into(), &"Lazy[1]".into()));
    let text = folder.run("check model.pml --only ends").stdout;
    assert!(text.contains("--fair") && text.contains("repeat for ever"), "{text}");
    assert_eq!(folder.json("replay model.pml run.json", 1)["witness"]["steps"], witness["steps"]);
    assert_eq!(check(STARVING, "--only ends --fair"), "ends holds");
    assert_eq!(
        check(STARVING, "-f 'AF done' -f 'EG !done' -f 'AG (AF done)' --fair"),
        "f0 holds, f1 violated, f2 holds"
    );
}

#[test]
fn a_run_that_ends_stays_in_its_last_state_fairly_too() {
    let model = "byte n; active [2] proctype P() { n++ }";
    for fair in ["", "--fair"] {
        assert_eq!(
            check(model, &format!("-f '<>[] (n == 2)' -f '[]<> (n == 1)' {fair}")),
            "f0 holds, f1 violated"
        );
    }
    let witness = &Folder::with_model(model).json("check model.pml -f '<> (n == 3)'", 1)["properties"]
        [0]["witness"];
    assert_eq!(witness["loop_start"], witness["steps"].as_array().unwrap().len() - 1);
}

#[test]
fn a_receiver_is_not_owed_a_turn() {
    let model = "chan c = [0] of { bit }; bit got;
        active proctype S() { do :: c!0 od } active proctype A() { do :: c?_ od } active proctype B() { c?_; got = 1 }";
    assert_eq!(check(model, "-f '<> got' --fair"), "f0 violated");
}

#[test]
fn a_safety_formula_has_a_finite_shortest_counterexample() {
    let folder = Folder::with_model("byte n; init { do :: n = (n + 1) % 9 od }");
    let witness = &folder.json("check model.pml -f 'always (n == 4 -> previous n == 2)'", 1)["properties"]
        [0]["witness"];
    assert_eq!(
        (witness["steps"].as_array().unwrap().len(), witness["loop_start"].is_null()),
        (4, true)
    );
    assert_eq!(witness["shortest"], true);
}

#[test]
fn every_property_of_a_model_gets_its_own_verdict() {
    let model = "byte n; init { assert(false); n = 1; false }\nltl { <> (n == 1) }\nltl stays { [] (n == 0) }";
    assert_eq!(
        check(model, ""),
        "assertions violated, deadlock stopped, runtime-errors stopped, ltl_0 holds, stays violated"
    );
    let endless =
        "int a, b; active proctype P() { do :: a++ :: b++ :: a == b od }\nltl small { [] (a < 3) }";
    assert!(check(endless, "--timeout 300ms").ends_with("runtime-errors time, small violated"));
}

#[test]
fn never_claims() {
    let counter = "byte n; init { do :: n < 3 -> n++ :: else -> break od }\n";
    for (claim, verdict) in [
        ("do :: n == 2 -> break :: else od", "violated"),
        ("do :: n == 4 -> break :: else od", "holds"),
        ("do :: atomic { n == 3 -> assert(n != 3) } :: true od", "violated"),
        ("do :: true :: n == 3 -> break od; accept: do :: n == 3 od", "violated"),
        ("accept: do :: n < 3 od", "holds"),
        ("byte steps; do :: steps < 9 -> atomic { steps++; assert(n <= steps) } od", "holds"),
        ("do :: timeout -> break :: else od", "violated"),
        ("do :: n = 0 od", "unsupported"),
    ] {
        assert_eq!(
            check(&format!("{counter}never {{ {claim} }}"), "--only never_0"),
            format!("never_0 {verdict}"),
            "{claim}"
        );
    }
}

#[test]
fn a_formula_is_quoted_with_all_its_brackets() {
    let folder = Folder::with_model("bit x; init { x = 1 }");
    let formula = "(always x < 2) and (eventually x == 1)";
    let document = folder.json(&format!("check model.pml --only f0 -f '{formula}'"), 0);
    assert!(document["properties"][0]["reason"].as_str().unwrap().contains(formula));
}

#[test]
fn accept_and_progress_labels() {
    assert_eq!(
        check("bit x; init { do :: atomic { x = 1; accept: x = 0 } od }", "--only acceptance"),
        "acceptance unsupported"
    );
    let looping =
        |option: &str| format!("bit b; init {{ do :: b = 0; progress: b = 1 {option} od }}");
    assert_eq!(check(&looping(""), "--only progress"), "progress holds");
    assert_eq!(check(&looping(":: skip"), "--only progress"), "progress violated");
    assert_eq!(check(&looping(":: break"), "--only progress"), "progress holds");
    assert_eq!(check(&looping(":: skip"), "-f '[]<> !np_'"), "f0 violated");
    assert_eq!(
        check("init { skip; accept: skip; do :: skip od }", "--only acceptance"),
        "acceptance holds"
    );
    assert_eq!(
        check("init { do :: skip; accept: skip od }", "--only acceptance"),
        "acceptance violated"
    );
}

#[test]
fn trace_and_notrace_blocks() {
    for capacity in [0, 1] {
        let model = format!("chan c = [{capacity}] of {{ byte }};
            active proctype S() {{ c!1; c!2; c!1; c!2 }} active proctype R() {{ byte x; end: do :: c?x od }}\n");
        for (name, block, verdict) in [
            ("trace", "end: do :: c!1; c!2 od", "holds"),
            ("trace", "end: do :: c!_; c?_ od", "holds"),
            ("trace", "end: do :: c!1; c!1 od", "violated"),
            ("trace", "c?1; c?2; c?1; c?2; c?1", "violated"),
            ("notrace", "c?1; c?2; c?1", "violated"),
            ("notrace", "c?2; c?1", "holds"),
        ] {
            assert_eq!(
                check(&format!("{model}{name} {{ {block} }}"), &format!("--only {name}")),
                format!("{name} {verdict}"),
                "{block}"
            );
        }
    }
}

#[test]
fn branching_time_shows_where_a_goal_is_lost() {
    let model = "byte n; init { do :: n = 1; n = 0 :: n = 2; break od }";
    let document =
        Folder::with_model(model).json("check model.pml -f 'AG EF (n == 0)' -f 'EF (n == 2)'", 1);
    assert_eq!(verdicts(&document), "f0 violated, f1 holds");
    for property in document["properties"].as_array().unwrap() {
        assert_eq!(property["witness"]["steps"][0]["statement"], "n = 2");
    }
    assert_eq!(
        check(model, "-f 'nu Y: mu Z: (n == 1 and EX Y) or EX Z' -f 'mu Z: n == 2 or AX Z'"),
        "f0 holds, f1 violated"
    );
}

#[test]
fn atoms_use_macros_and_remote_references_and_stop_early() {
    let model = "#define BIG (i > 1)\nbyte a[2], i;\nactive proctype P() { byte x; i = 2; x = 7; there: goto done; done: skip }";
    assert_eq!(
        check(model, "-f '[] (!BIG -> a[i] == 0)' -f '<> (P@there && P[0]:x == 7)'"),
        "f0 holds, f1 holds"
    );
    assert_eq!(check(model, "-f '[] (a[i] == 0)'"), "f0 stopped, runtime-errors violated");
}

#[test]
fn a_run_time_error_is_reported_even_where_the_formula_need_not_look() {
    let model = "byte n, unread; init { n = 1; unread = 1 / (n - 1) }";
    assert_eq!(check(model, "-f '<> (n == 1)'"), "f0 holds, runtime-errors violated");
}

#[test]
fn mistakes_in_formulas_have_their_place() {
    let folder = Folder::with_model("byte count; init { count++ }");
    let error = &folder.json("check model.pml -f 'always (1 + cuont < 2)'", 2)["error"];
    assert_eq!((&error["column"], &error["help"]), (&13.into(), &"did you mean `count`?".into()));
    folder.write(
        "bad.spec",
        "let small = count < 2\r\nproperty fine: always small\r\nproperty bad: always cuont\r\n",
    );
    assert_eq!(folder.json("check model.pml --spec bad.spec", 2)["error"]["line"], 3);
    for formula in [
        "'forall x: always count'",
        "'eventually within 2s count'",
        "'mu Z: EX Z' --fair",
        "'AG EF once count'",
    ] {
        folder.json(&format!("check model.pml -f {formula}"), 2);
    }
    folder.write("model.pml", "byte count; init { count++ }\nltl { []\n (cuont > 0) }");
    assert_eq!(folder.json("check model.pml", 2)["error"]["line"], 3);
}

#[test]
fn holds_comes_with_idle_premises_dead_code_and_false_promises() {
    let folder = Folder::with_model(
        "byte n; chan c = [2] of { bit };
        active proctype A() { xs c; xr c; c!0; if :: n > 5 -> n = 0 :: else fi }
        active proctype B() { c!1 }
        ltl idle { [] (n == 9 -> <> (n == 0)) } ltl busy { [] (n == 0 -> len(c) < 3) }",
    );
    let document = folder.json("check model.pml", 0);
    let texts = |list: &str, field: &str| {
        document[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it[field].as_str().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(texts("unreached", "statement"), ["n > 5", "n = 0"]);
    let warnings = texts("warnings", "message");
    assert!(
        matches!(warnings[..], [promise, premise] if promise.starts_with("`xs c` is false") && premise.contains("`idle` holds vacuously")),
        "{warnings:?}"
    );
}

#[test]
fn a_bitstate_search_finds_violations_and_never_says_holds() {
    let folder = Folder::new();
    let document =
        folder.json("check peterson.pml --store bitstate --only assertions --memory 64M", 3);
    assert_eq!(verdicts(&document), "assertions lossy");
    assert!(document["properties"][0]["reason"].as_str().unwrap().contains("coverage"));
    folder.json("check lost-update.pml --store bitstate --memory 64M", 1);
    assert_eq!(check(STARVING, "--only ends --store bitstate --memory 64M"), "ends violated");
}

#[test]
fn a_small_graph_is_drawn_with_its_text_escaped() {
    let folder = Folder::with_model("byte n; init { n = 1; printf(\"a\\n\") }");
    folder.json("check model.pml --graph model.dot", 0);
    let dot = folder.read("model.dot");
    assert_eq!((dot.matches(" -> ").count(), dot.matches("[label").count()), (3, 7));
    assert!(dot.contains(r#"printf(\"a\\n\")"#) && dot.contains(r"n = 1\l"), "{dot}");
    folder.json("check philosophers.pml -D N=8 --graph big.dot", 2);
}
