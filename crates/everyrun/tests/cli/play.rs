use crate::Folder;

#[test]
fn a_witness_replays_with_the_macros_that_it_was_found_with() {
    let folder = Folder::new();
    let found = folder.json("check philosophers.pml -D N=3 --witness run.json", 1);
    let replayed = folder.json("replay philosophers.pml run.json", 1);
    assert_eq!(replayed["witness"]["steps"], found["properties"][1]["witness"]["steps"]);
    assert_eq!(replayed["violated"], "deadlock");
    folder.json("replay peterson.pml run.json", 2);
}

#[test]
fn a_witness_of_version_1_opens() {
    let folder = Folder::with_model(
        "chan c = [0] of { byte }; active proctype A() { if :: c!1 :: c!N fi } active proctype B() { byte x; c?x; assert(x == 1) }",
    );
    let saved = r#"{"format":"everyrun-promela-witness","version":1,"property":"assertions","line":1,
        "defines":["N=2"],"include_dirs":[],
        "steps":[{"pid":0,"option":1,"receiver":{"pid":1,"option":0}},{"pid":1,"option":0}]}"#;
    folder.write("old.json", saved);
    assert_eq!(
        folder.json("replay model.pml old.json", 1)["witness"]["failure"]["values"][0]["value"],
        "2"
    );
    folder.write("new.json", saved.replace("\"version\":1", "\"version\":99"));
    assert!(folder.run("replay model.pml new.json").stderr.contains("version 99"));
}

#[test]
fn a_folder_of_witnesses_is_a_test_suite() {
    let folder = Folder::with_model(
        "byte n; init { select(n : 1 .. 3); printf(\"case %d\", n); assert(false) }",
    );
    folder.json("check model.pml --witness-dir cases", 1);
    assert_eq!(folder.path("cases").read_dir().unwrap().count(), 3);
    for n in 1..=3 {
        let replayed =
            folder.run(&format!("replay model.pml cases/witness-00000{n}.json --output-only"));
        assert_eq!(replayed.stdout, format!("case {n}"));
    }
}

#[test]
fn a_seed_fixes_a_simulation() {
    let folder = Folder::new();
    let run = |seed| {
        folder
            .run(&format!(
                "simulate alternating-bit.pml --steps 60 --seed {seed} --witness run.json"
            ))
            .stdout
    };
    let (other, first) = (run(2), run(1));
    assert_eq!(first, run(1));
    assert_ne!(first, other);
    let replayed = folder.run("replay alternating-bit.pml run.json").stdout;
    assert!(replayed.lines().take(60).eq(first.lines().take(60)));
}

#[test]
fn a_run_can_be_picked_by_hand() {
    let folder = Folder::with_model("init { if :: printf(\"left\") :: printf(\"right\") fi }");
    folder.write("answers", "nonsense\n2\n");
    let answers = std::fs::File::open(folder.path("answers")).unwrap();
    let output =
        folder.command("simulate model.pml -i --output-only").stdin(answers).output().unwrap();
    assert_eq!(output.stdout, b"right");
}
