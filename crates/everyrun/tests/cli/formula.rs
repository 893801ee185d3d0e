//! `everyrun formula`.

use serde_json::json;

use crate::Folder;

#[test]
fn explains_a_formula() {
    let finished = Folder::new().run("formula '[] (request -> <> n > 0)'");
    let wanted = "\
formula  always (request implies (eventually (n > 0)))
logic    LTL
atoms    `request`, `n > 0`
class    liveness: no finite run can violate it
meaning  On every run, at every point from then on, if `request` holds then at some point then or \
later, `n > 0` holds.
";
    assert_eq!((finished.code, &finished.stdout[..]), (0, wanted));
}

#[test]
fn says_only_what_it_has_decided() {
    let folder = Folder::new();
    for (formula, logic, classes, undecided) in [
        ("always (p -> once q)", "LTL with past", json!(["safety"]), json!([])),
        ("p and GF q", "LTL", json!([]), json!([])),
        ("AG EF idle", "CTL", json!([]), json!([])),
        ("G p and F !p", "LTL", json!(["unsatisfiable", "safety", "guarantee"]), json!([])),
        (
            "G (p -> F[40,40] q)",
            "LTL",
            json!([]),
            json!(["unsatisfiable", "safety", "guarantee", "liveness"]),
        ),
    ] {
        let document = folder.json(&format!("formula '{formula}'"), 0);
        let found = [&document["logic"], &document["classes"], &document["undecided"]];
        assert_eq!(found, [&json!(logic), &classes, &undecided], "{formula}");
    }
}

#[test]
fn prints_an_automaton_with_one_proposition_for_each_text() {
    let line = r#"formula 'p("\\") U (q and not p("\\"))' --hoa"#;
    let wanted = r#"HOA: v1
name: "(p(\"\\\\\")) until (q and (not (p(\"\\\\\"))))"
States: 2
Start: 0
AP: 2 "p(\"\\\\\")" "q"
acc-name: Buchi
Acceptance: 1 Inf(0)
properties: trans-labels explicit-labels trans-acc
--BODY--
State: 0
[0] 0
[!0&1] 1
State: 1
[t] 1 {0}
--END--
"#;
    let folder = Folder::new();
    assert_eq!(folder.run(line).stdout, wanted);
    assert_eq!(folder.json(line, 0)["hoa"], wanted);
}

#[test]
fn refuses_with_a_place_and_a_remedy() {
    let folder = Folder::new();
    let error = &folder.json("formula 'p and alwys q'", 2)["error"];
    assert_eq!((&error["column"], &error["help"]), (&json!(7), &json!("did you mean `always`?")));
    let finished = folder.run("formula 'always possibly p' --hoa");
    assert_eq!((finished.code, &finished.stdout[..]), (2, ""));
    assert!(finished.stderr.contains("a quantifier over runs has no automaton"));
}
