//! Circuits: formats, maps, `simulate` and `replay`.

use crate::Folder;

/// Counts to 3 while the first input is set, which is bad. The inputs are never both set.
const COUNTER: &str = "aag 12 2 2 0 8 1 1\n2\n4\n6 14\n8 20\n22\n25\n\
    10 6 2\n12 7 3\n14 11 13\n16 10 8\n18 11 9\n20 17 19\n22 6 8\n24 2 4\nb0 full\n";
const MAP: &str = "input 0 0 go\ninput 1 0 stop\nlatch 0 0 core.n\nlatch 1 1 core.n\n";
/// It is bad that the sum of the inputs is 9.
const SUM: &str = "1 sort bitvec 1\n2 sort bitvec 4\n3 input 2 step\n4 state 2 sum\n5 zero 2\n\
    6 init 2 4 5\n7 add 2 4 3\n8 next 2 4 7\n9 constd 2 9\n10 eq 1 4 9\n11 bad 10 nine\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("counter.aag", COUNTER);
    folder.write("counter.map", MAP);
    folder.write("sum.btor2", SUM);
    folder
}

#[test]
fn a_replay_shows_what_changes_and_what_fails() {
    let folder = folder();
    folder.write("run.aiw", "1\nb0\n00\n00\n00\n10\n10\n10\n01\n.\n");
    let finished = folder.run("replay counter.aag run.aiw --map counter.map --vcd run.vcd");
    let expected = "    0  go = 0; stop = 0; core.n = 0\n    1  no change\n    2  go = 1\n    \
        3  core.n = 1\n    4  core.n = 2\n    5  go = 0; stop = 1; core.n = 3\n\n\
        violated: b0: full: the bad state is reached in frame 5";
    assert_eq!((finished.code, finished.stdout.trim_end()), (1, expected));
    assert!(folder.read("run.vcd").contains("$scope module core $end"));
}

#[test]
fn a_witness_that_shows_nothing_says_so_and_one_that_cheats_is_refused() {
    let folder = folder();
    folder.write("short.aiw", "1\nb0\n00\n10\n.\n");
    let finished = folder.run("replay counter.aag short.aiw");
    assert_eq!(finished.code, 0);
    assert!(finished.stdout.contains("b0 does not fail as it claims"), "{}", finished.stdout);
    for (frames, expected) in [("11\n00", "frame 0 breaks"), ("00\n10\n11", "frame 1 breaks")] {
        folder.write("cheat.aiw", format!("1\nb0\n{frames}\n.\n"));
        let error = &folder.json("replay counter.aag cheat.aiw", 2)["error"];
        assert!(error["message"].as_str().unwrap().contains(expected), "{error}");
    }
}

#[test]
fn a_simulation_is_repeatable_and_replays() {
    let folder = folder();
    for model in ["counter.aag", "sum.btor2"] {
        let line = format!("simulate {model} --seed 3 --steps 500");
        let run = folder.json(&format!("{line} --witness run"), 1);
        assert_eq!((&run["violated"], &run["witness"]["kind"]), (&"b0".into(), &"frames".into()));
        assert_eq!(folder.json(&format!("{line} --witness run.vcd"), 1), run);
        assert_eq!(folder.json(&format!("replay {model} run"), 1), run);
        assert!(folder.read("run.vcd").starts_with("$timescale"));
    }
    let short = folder.json("simulate counter.aag --steps 3", 0);
    assert_eq!(short["witness"]["steps"].as_array().unwrap().len(), 3);
}

#[test]
fn a_counterexample_of_check_replays() {
    let folder = folder();
    for model in ["counter.aag", "sum.btor2"] {
        folder.json(&format!("check {model} --witness run"), 1);
        assert_eq!(folder.json(&format!("replay {model} run"), 1)["violated"], "b0");
    }
}

#[test]
fn many_signals_are_wrapped_and_then_cut() {
    let folder = folder();
    folder.write("wide.aig", "aig 500 500 0 0 0\n");
    let shown = folder.run("simulate wide.aig --seed 1 --steps 1").stdout;
    assert!(shown.lines().all(|it| it.len() <= 100) && shown.lines().count() < 15, "{shown}");
    assert!(shown.contains(" more\n"), "{shown}");
}

#[test]
fn the_format_flag_overrides_the_extension() {
    let folder = folder();
    folder.write("counter.pml", COUNTER);
    folder.write("SUM.BTOR", SUM);
    folder.json("simulate counter.pml --format aag --steps 1", 0);
    folder.json("simulate SUM.BTOR --steps 1", 0);
    let error = &folder.json("simulate counter.aag --format btor2", 2)["error"];
    assert_eq!((&error["file"], &error["line"]), (&"counter.aag".into(), &1.into()));
}

#[test]
fn flags_of_the_other_kind_of_model_are_refused() {
    let folder = folder();
    let cases = [
        ("simulate counter.aag -D N=1", "-D and -I are for Promela"),
        ("simulate counter.aag --interactive", "--interactive is for Promela"),
        ("simulate peterson.pml --map counter.map", "--map is for circuits"),
        ("simulate sum.btor2 --map counter.map", "AIGER"),
        ("simulate counter.aag --map counter.map --witness counter.map", "it is an input"),
        ("replay peterson.pml run.json --vcd run.vcd", "only a circuit"),
    ];
    for (line, expected) in cases {
        let finished = folder.run(line);
        assert!(
            finished.code == 2 && finished.stderr.contains(expected),
            "{line}: {}",
            finished.stderr
        );
    }
}
