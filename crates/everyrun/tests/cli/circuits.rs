//! `check` on circuits.

use serde_json::Value;

use crate::{Folder, verdicts};

/// `n` counts to 40 while `go` is set, and then starts again. It can be 3 and 40, but not 50.
const COUNTER: &str = include_str!("../circuit-checkpoint-1/counter.btor2");

/// Otherwise it can wait at 49 for ever, and no k-induction proves that it is never 50.
const ALWAYS_GO: &str = "30 constraint 3\n";

fn folder(more: &str) -> Folder {
    let folder = Folder::new();
    folder.write("c.btor2", format!("{COUNTER}{more}"));
    folder
}

/// With that fixture as `saved`.
fn with_checkpoint(fixture: &str) -> Folder {
    let folder = folder("");
    std::fs::create_dir(folder.path("saved")).unwrap();
    for entry in
        std::fs::read_dir(format!("{}/tests/{fixture}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    {
        let entry = entry.unwrap();
        std::fs::copy(entry.path(), folder.path("saved").join(entry.file_name())).unwrap();
    }
    folder
}

fn frames(document: &Value, property: usize) -> usize {
    document["properties"][property]["witness"]["steps"].as_array().unwrap().len()
}

#[test]
fn every_engine_and_a_cluster_give_each_bad_state_its_verdict() {
    for flags in [
        "",
        "--engine ic3",
        "--engine kind --threads 1",
        "--no-reduce --timeout 1h",
        "--local-workers 2",
    ] {
        let document = folder(ALWAYS_GO).json(&format!("check c.btor2 {flags}"), 1);
        assert_eq!(verdicts(&document), "b0 violated, b1 violated, b2 holds", "{flags}");
        assert!(frames(&document, 0) >= 4 && frames(&document, 1) >= 41);
    }
}

#[test]
fn a_bound_is_unknown_and_includes_its_frame() {
    let folder = folder("");
    let document = folder.json("check c.btor2 --engine bmc --bound 40", 1);
    assert_eq!(verdicts(&document), "b0 violated, b1 violated, b2 bound");
    assert_eq!(
        (frames(&document, 1), &document["properties"][1]["witness"]["shortest"]),
        (41, &true.into())
    );
    let line = "check c.btor2 --engine bmc --bound 39 --skip three";
    assert_eq!(verdicts(&folder.json(line, 3)), "b1 bound, b2 bound");
    assert_eq!(folder.json(&format!("{line} --allow bound"), 0)["verdict"], "unknown");
}

#[test]
fn covers_hold_with_witnesses_that_replay() {
    let folder = folder("");
    let document = folder.json("check c.btor2 --cover --witness-dir runs --witness first.vcd", 1);
    assert_eq!(verdicts(&document), "b0 holds, b1 holds, b2 violated");
    assert_eq!(folder.read("first.vcd"), folder.read("runs/b0.vcd"));
    assert_eq!(folder.run("replay c.btor2 runs/b1.wit").code, 1);
    assert!(!folder.path("runs/b2.wit").exists());
}

#[test]
fn a_certificate_is_a_circuit_that_one_step_of_induction_proves() {
    let folder = folder(ALWAYS_GO);
    for (engine, file) in [("ic3", "proof.aag"), ("kind", "proof.aig")] {
        folder
            .json(&format!("check c.btor2 --only fifty --engine {engine} --certificate {file}"), 0);
        folder.json(&format!("check {file} --engine kind --bound 0 --no-reduce"), 0);
    }
    let document = folder.json("check c.btor2 --only three --certificate none.aig", 1);
    assert!(!folder.path("none.aig").exists() && document["warnings"][0]["message"].is_string());
}

#[test]
fn formulas_and_justice_are_about_fair_runs() {
    let formulas = "-f 'always eventually n == 0' -f 'always (n == 5 -> previous n >= 4)' \
        -f 'always (go -> next n != 7)' -f '(always eventually go) -> eventually n == 40'";
    let document = folder("").json(&format!("check c.btor2 {formulas}"), 1);
    assert_eq!(verdicts(&document), "f0 violated, f1 holds, f2 violated, f3 holds");
    let loops = [0, 2].map(|it| document["properties"][it]["witness"]["loop_start"].is_number());
    assert_eq!(loops, [true, false]);
    let fair = folder("30 fair 3\n31 justice 1 14\n32 justice 1 20\n");
    assert_eq!(verdicts(&fair.json("check c.btor2 -f 'always eventually n == 0'", 0)), "f0 holds");
    assert_eq!(
        verdicts(&fair.json("check c.btor2 --skip safety --witness run", 1)),
        "j0 violated, j1 holds"
    );
    assert_eq!(fair.run("replay c.btor2 run").code, 1);
}

#[test]
fn nothing_passes_for_want_of_runs() {
    for (more, line) in [
        ("30 constraint 3\n31 constraint -3\n", "--only fifty"),
        // Every run comes to 3, which is forbidden.
        ("30 constraint 3\n31 constraint -14\n", "--only fifty"),
        (
            "30 constraint 3\n31 constraint -14\n",
            "--only fifty --engine bmc --bound 9 --allow bound",
        ),
        ("30 fair 20\n", "-f 'eventually n == 9'"),
    ] {
        assert_eq!(
            folder(more).json(&format!("check c.btor2 {line}"), 3)["cause"],
            "no-run",
            "{more}"
        );
    }
    let folder = folder("");
    for (text, code) in [
        ("aag 0 0 0 0 0 1\n0\n", 2),
        ("aag 1 1 0 0 0\n2\n", 2),
        ("aag 2 1 0 0 1 1\n2\n4\n4 2 3\n", 0),
    ] {
        folder.write("empty.aag", text);
        folder.json("check empty.aag", code);
    }
}

#[test]
fn what_does_not_fit_a_circuit_is_refused() {
    let folder = folder("");
    for (line, wanted) in [
        ("check c.btor2 --only fivty", "no property `fivty`"),
        ("check c.btor2 --fair", "--fair is for Promela"),
        ("check c.btor2 -f 'eventually within 5s go'", "no clock"),
        ("check c.btor2 -f 'always go' --certificate proof", "about bad states"),
        ("check c.btor2 --certificate c.btor2", "it is an input"),
        ("check peterson.pml --engine ic3", "is for circuits"),
    ] {
        let error = &folder.json(line, 2)["error"];
        assert!(error["message"].as_str().unwrap().contains(wanted), "{error}");
    }
}

#[test]
fn a_checkpoint_of_format_1_is_resumed() {
    let folder = with_checkpoint("circuit-checkpoint-1");
    // It has seen frames 0 to 20, so even this bound knows of them.
    let document = folder.json("check c.btor2 --checkpoint saved --engine bmc --bound 1", 1);
    assert_eq!(
        (&*verdicts(&document), &document["stats"]["frames"]),
        ("b0 violated, b1 bound, b2 bound", &21.into())
    );
    assert_eq!(
        verdicts(&folder.json("check c.btor2 --checkpoint saved", 1)),
        "b0 violated, b1 violated, b2 holds"
    );
    folder.write("c.btor2", format!("{COUNTER}30 constraint 3\n"));
    folder.json("check c.btor2 --checkpoint saved", 2);
}

#[test]
fn bdds_count_and_check_branching_time_alone_and_sliced() {
    let formulas = "-f 'AG EF n == 0' -f 'AG (n == 2 -> AF n == 3)' -f 'nu Y: mu Z: EX (n == 7 and Y or Z)' \
        -f 'E (eventually[0,5] n == 6)' -f 'always eventually n == 0'";
    for flags in ["", "--engine bdd --local-workers 3 --slice-at 2"] {
        let folder = folder("");
        let document = folder.json(&format!("check c.btor2 --count {flags}"), 1);
        assert_eq!(
            (&document["stats"]["states"], &document["stats"]["depth"]),
            (&41.into(), &40.into())
        );
        assert_eq!(
            (&*verdicts(&document), frames(&document, 1)),
            ("b0 violated, b1 violated, b2 holds", 41)
        );
        let document = folder.json(&format!("check c.btor2 {formulas} {flags}"), 1);
        assert_eq!(
            verdicts(&document),
            "f0 holds, f1 violated, f2 holds, f3 violated, f4 violated"
        );
        assert_eq!(
            (frames(&document, 1), &document["properties"][1]["witness"]["loop_start"]),
            (3, &2.into())
        );
    }
}

#[test]
fn a_count_goes_on_from_its_checkpoint_on_other_workers() {
    let folder = folder("");
    let line = "check c.btor2 --count --engine bdd --only fifty --checkpoint saved";
    assert_eq!(
        verdicts(&folder.json(&format!("{line} --bound 20 --local-workers 3 --slice-at 2"), 3)),
        "b2 bound, count bound"
    );
    assert_eq!(folder.json(&format!("{line} --bound 1"), 3)["stats"]["frames"], 21);
    assert_eq!(folder.json(&format!("{line} --local-workers 2"), 0)["stats"]["states"], 41);
}

#[test]
fn a_count_of_format_1_is_resumed() {
    let folder = with_checkpoint("bdd-checkpoint-1");
    let line = "check c.btor2 --count --engine bdd --only fifty --checkpoint saved";
    assert_eq!(folder.json(&format!("{line} --bound 1"), 3)["stats"]["frames"], 21);
    assert_eq!(folder.json(line, 0)["stats"]["states"], 41);
}

#[test]
fn nothing_holds_of_a_model_whose_only_run_ends_far_away() {
    let folder = Folder::new();
    folder.write(
        "end.smv",
        "MODULE main VAR x : unsigned word[32]; ASSIGN init(x) := 0ud32_0; next(x) := x + 0ud32_1;
        TRANS x != 0ud32_4000000000 INVARSPEC TRUE",
    );
    folder.json("check end.smv --timeout 6", 3);
}
