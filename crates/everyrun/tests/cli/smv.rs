//! SMV models.

use crate::{Folder, verdicts};

fn with_main(body: &str) -> Folder {
    let folder = Folder::new();
    folder.write("m.smv", format!("MODULE main\n{body}\n"));
    folder
}

#[test]
fn the_lift_starves_its_top_floor_and_the_witness_replays() {
    let folder = Folder::new();
    let result = folder.json("check elevator.smv --witness w.json", 1);
    let verdicts = verdicts(&result);
    for expected in
        ["safe holds", "can_return holds", "top_is_served violated", "runtime-errors holds"]
    {
        assert!(verdicts.contains(expected), "{verdicts}");
    }
    assert_eq!(result["computed"][0]["value"], 3);
    let replayed = folder.run("replay elevator.smv w.json --vcd w.vcd");
    assert_eq!(replayed.code, 1, "{}", replayed.stderr);
    assert!(replayed.stdout.contains("motion = still") && replayed.stdout.contains("fair loop"));
    assert!(folder.read("w.vcd").contains("$scope module b3 $end"));
}

#[test]
fn a_value_out_of_range_is_found_with_its_place() {
    let folder =
        with_main("VAR n : 1..3;\nASSIGN init(n) := 1;\nnext(n) := n + 1;\nINVARSPEC n < 4");
    let result = folder.json("check m.smv --witness w.json", 1);
    assert!(verdicts(&result).contains("runtime-errors violated"), "{result}");
    for line in ["replay m.smv w.json", "simulate m.smv --seed 1"] {
        let finished = folder.run(line);
        assert_eq!(finished.code, 1, "{line}");
        assert!(
            finished.stdout.contains("`n` is given a value outside 1..3, in frame 2"),
            "{line}"
        );
        assert!(finished.stdout.contains("m.smv:4:12"), "{line}");
    }
}

#[test]
fn formulas_have_smv_atoms() {
    let folder =
        with_main("VAR a : boolean; n : 0..5; ASSIGN init(n) := 0; next(n) := (n + 2) mod 6;");
    let result = folder.json("check m.smv -f 'always n mod 2 == 0' -f 'always !a & n in 0..4'", 1);
    assert!(verdicts(&result).contains("f0 holds, f1 violated"), "{result}");
    // Were the `!` to reach over the `&`, this would hold.
    folder.json("check m.smv -f 'always !a & n = 1'", 1);
}

#[test]
fn replay_confirms_only_what_a_fair_run_shows() {
    let witness = |claim: &str| {
        format!(
            r#"{{"format": "everyrun-smv-witness", "version": 1, "properties": ["{claim}"],
                "loop_start": 0, "frames": [{{"p": "FALSE"}}]}}"#
        )
    };
    let cases = [
        ("SPEC AG AF p", 1),
        ("SPEC !EG !p", 1),
        ("SPEC AG EF p", 0),
        ("SPEC AG AF p FAIRNESS p", 0),
        ("LTLSPEC F p COMPASSION (!p, p)", 0),
        ("LTLSPEC G !p", 0),
    ];
    for (spec, code) in cases {
        let folder = with_main(&format!("VAR p : boolean; {spec}"));
        folder.write("w.json", witness("spec_0"));
        assert_eq!(folder.run("replay m.smv w.json").code, code, "{spec}");
    }
}

#[test]
fn a_seed_gives_one_run_which_can_be_saved() {
    let folder = Folder::new();
    let simulated = folder.json("simulate elevator.smv --seed 3 --witness w.json", 0);
    assert_eq!(simulated, folder.json("simulate elevator.smv --seed 3", 0));
    assert_eq!(simulated, folder.json("replay elevator.smv w.json", 0));
}

#[test]
fn bad_input_exits_with_2() {
    let folder = with_main("VAR ready : boolean;\nINIT redy");
    let error = &folder.json("check m.smv", 2)["error"];
    assert_eq!((&error["line"], &error["column"]), (&3.into(), &6.into()));
    assert_eq!(error["help"], "did you mean `ready`?");
    folder.json("check elevator.smv -D N=1", 2);
    folder.json("replay elevator.smv m.smv", 2);
}
