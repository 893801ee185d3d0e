use serde_json::json;

use crate::{Folder, verdicts};

#[test]
fn the_examples_have_their_counts() {
    let folder = Folder::new();
    for (model, code, states) in
        [("peterson", 0, 38), ("alternating-bit", 0, 723), ("leader-election", 0, 579)]
    {
        assert_eq!(
            folder.json(&format!("check {model}.pml --count"), code)["stats"]["states"],
            states
        );
    }
    folder.json("check philosophers.pml", 1);
    folder.json("check philosophers.pml -D ORDERED -DN=3", 0);
}

#[test]
fn a_counterexample_has_the_values_the_steps_and_what_changed() {
    let folder = Folder::with_model(
        "byte n;\ninit {\n  n = 2;\n  printf(\"n is %d\\n\", n);\n  assert(n < 2)\n}\n",
    );
    let text = folder.run("check model.pml").stdout;
    let expected = "\
violated: assertions: `assert(n < 2)` fails
 --> model.pml:5:3
  |
5 |   assert(n < 2)
  |   ^^^^^^^^^^^^^ n = 2

A shortest run that shows it, in 3 steps:
    1  init[0]  line 3  n = 2                   n = 2
    2  init[0]  line 4  printf(\"n is %d\\n\", n)
      | n is 2
    3  init[0]  line 5  assert(n < 2)
";
    assert!(text.starts_with(expected), "{text}");
    let document = folder.json("check model.pml", 1);
    assert_eq!(
        verdicts(&document),
        "assertions violated, deadlock stopped, runtime-errors stopped"
    );
    let steps = &document["properties"][0]["witness"]["steps"];
    assert_eq!(steps[0]["changes"], json!([{"name": "n", "from": "0", "to": "2"}]));
    assert_eq!(steps[1]["output"], "n is 2\n");
}

#[test]
fn a_deadlock_says_what_each_process_waits_for() {
    let text = Folder::new().run("check philosophers.pml -D N=2").stdout;
    assert!(text.contains("Philosopher[1]  line 18  !taken[second]  taken[0] = true"), "{text}");
}

#[test]
fn properties_are_chosen_by_name() {
    let folder = Folder::with_model("init { assert(false); false }");
    assert_eq!(verdicts(&folder.json("check model.pml --only deadlock", 1)), "deadlock violated");
    assert_eq!(
        verdicts(&folder.json("check model.pml --skip assertions,deadlock", 0)),
        "runtime-errors holds"
    );
    assert_eq!(
        folder.json("check model.pml --only deadlocks", 2)["error"]["help"],
        "did you mean `deadlock`?"
    );
    folder.json("check model.pml --skip safety", 2);
}

#[test]
fn a_run_time_error_is_always_reported_and_leaves_the_rest_open() {
    let folder = Folder::with_model("byte zero; init { zero = 1 / zero; assert(false) }");
    let document = folder.json("check model.pml --only assertions --keep-going", 1);
    assert_eq!(verdicts(&document), "assertions stopped, runtime-errors violated");
}

#[test]
fn keep_going_lists_each_failing_statement_once() {
    let folder = Folder::with_model(
        "inline bad() { assert(false) }\nactive [2] proctype P() { bad(); bad();\nassert(0) }",
    );
    let document = folder.json("check model.pml --keep-going", 1);
    assert_eq!(verdicts(&document), "assertions violated, deadlock holds, runtime-errors holds");
    assert_eq!(document["properties"][0]["other_witnesses"].as_array().unwrap().len(), 1);
}

#[test]
fn what_a_model_prints_cannot_steer_the_terminal() {
    let folder = Folder::with_model("init { printf(\"%c[2J\", 27); assert(false) }");
    assert!(folder.run("check model.pml").stdout.contains("\\u{1b}[2J"));
}
