//! Specifications, and the atoms of formulas from elsewhere.

use std::convert::Infallible;

use everyrun_circuit::Lit;
use everyrun_circuit_gen::Graph;
use everyrun_logic::{Atom, Dialect, Formula, Kind, parse};
use everyrun_smv::{Model, SpecKind};

use crate::{first_error, model};

const VARIABLES: &str = "VAR p : boolean; q : boolean; x : 0..3; data-in : boolean;";

fn shape(formula: &Formula<Lit>) -> String {
    let Ok(named) = formula.rewrite(&mut |part| match part.kind {
        Kind::Atom(lit) => Ok::<_, Infallible>(Some(Kind::Atom(format!("a{}", lit.code())))),
        _ => Ok(None),
    });
    named.to_string()
}

fn bind(model: &mut Model, text: &str) -> Formula<Lit> {
    let formula = parse(text, Dialect::Standard, model).unwrap();
    let bound = formula.rewrite(&mut |part| match &part.kind {
        Kind::Atom(atom) => model.atom(atom).map(|it| Some(Kind::Atom(it))),
        _ => Ok(None),
    });
    bound.unwrap()
}

#[test]
fn formulas_group_as_in_nusmv() {
    let cases = [
        ("SPEC AG x = 1 & p", "(AG (x = 1)) and p"),
        ("SPEC !EF p -> q -> AX p", "(not EF p) implies (q implies AX p)"),
        ("SPEC A[p & q U p | q]", "A ((p & q) until (p | q))"),
        ("SPEC E[p BU 1..2 EX q]", "E (p until[1,2] EX q)"),
        ("SPEC ABF 2..3 EBG 0..1 p", "A eventually[2,3] E always[0,1] p"),
        ("SPEC EF p xor q", "not ((EF p) iff q)"),
        ("SPEC AG (!p & q)", "AG !p & q"),
        ("SPEC AG x mod 2 in {1}", "AG x mod 2 in {1}"),
        ("SPEC AG (p -> q ? p : x = 2)", "AG (p -> q ? p : x == 2)"),
        ("LTLSPEC p & q U p", "p and (q until p)"),
        ("LTLSPEC G p U data-in V q", "((always p) until data-in) release q"),
        ("LTLSPEC Z p S Y q", "(not previous not p) since previous q"),
        ("LTLSPEC p T H O q", "not ((not p) since not historically once q)"),
        ("LTLSPEC F[1,4] X p", "eventually[1,4] next p"),
    ];
    for (spec, expected) in cases {
        let mut model = model(&format!("{VARIABLES} {spec}"));
        let expected = shape(&bind(&mut model, expected));
        let SpecKind::Temporal(formula) = &model.specs[0].kind else { panic!("{spec}") };
        assert_eq!(shape(formula), expected, "{spec}");
    }
}

#[test]
fn each_instance_has_its_specs_under_names_of_their_own() {
    let model = model(
        "VAR a : m; b : m; SPEC a.v -- why\n  | b.v SPEC NAME spec_1 := TRUE
         MODULE m VAR v : boolean; LTLSPEC NAME on := F v; COMPUTE MIN[v, !v]",
    );
    let specs: Vec<_> = model.specs.iter().map(|it| format!("{}: {}", it.name, it.text)).collect();
    let expected = [
        "spec_0: a.v | b.v",
        "spec_1: TRUE",
        "a.on: F v IN a",
        "spec_2: MIN[v, !v] IN a",
        "b.on: F v IN b",
        "spec_3: MIN[v, !v] IN b",
    ];
    assert_eq!(specs, expected);
    assert!(model.warnings.is_empty());
}

#[test]
fn a_spec_that_no_instance_has_gets_a_warning() {
    let warnings = model("MODULE idle MODULE lost SPEC FALSE").warnings;
    let warnings: Vec<_> = warnings.iter().map(|it| it.to_string()).collect();
    assert_eq!(
        warnings,
        ["m.smv:1:32: `lost` has no instance, so its specifications are not checked"]
    );
}

#[test]
fn an_invariant_of_steps_is_about_those_that_can_be_taken() {
    for (invariant, frames) in [("next(x) > x & i", None), ("next(x) < 2", Some(2))] {
        let model = model(&format!(
            "IVAR i : boolean; VAR x : 0..2; INIT x = 0 TRANS i & next(x) = x + 1 INVARSPEC {invariant}"
        ));
        let SpecKind::Invariant(lit) = model.specs[0].kind else { panic!("{invariant}") };
        assert_eq!(Graph::new(&model.circuit).distance(!lit), frames, "{invariant}");
    }
}

#[test]
fn an_atom_can_fail_or_be_refused() {
    let mut model = model(VARIABLES);
    let error = model.atom(&Atom { text: "p & y".into(), span: 10..15 }).unwrap_err();
    assert_eq!((error.span, error.message.as_str()), (14..15, "`y` is not declared"));
    bind(&mut model, "always 3 / x > 0");
    assert_eq!(first_error(&model).unwrap(), "0: division by zero, in `3 / x > 0`");
}
