//! Reachable states and run-time errors.

use everyrun_circuit::Trace;
use everyrun_circuit_gen::Graph;

use crate::{first_error, model, reachable, values};

/// Each reachable state as its values, with those of the first `inputs` variables left out.
#[track_caller]
fn check(body: &str, inputs: usize, expected: &str) {
    let model = model(body);
    let states = reachable(&model).into_iter().map(|start| {
        let frames = vec![vec![false; model.circuit.inputs.len()]];
        let values = values(&model, &Trace { start, inputs: frames, loop_start: None });
        values[inputs..].join(",").replace("TRUE", "t").replace("FALSE", "f")
    });
    assert_eq!(states.collect::<Vec<_>>().join(" "), expected, "{body}");
    assert_eq!(first_error(&model), None, "{body}");
}

#[test]
fn a_state_has_one_code() {
    check(
        "VAR x : -1..1; y : {a, 7, b}; z : {only};  INVAR x = 0 | y = 7",
        0,
        "-1,7,only 0,a,only 0,7,only 0,b,only 1,7,only",
    );
    check("VAR w : signed word[2]; ASSIGN init(w) := 0sd2_1; next(w) := -w;", 0, "0sd2_1 -0sd2_1");
    check("IVAR i : 1..3; VAR x : 0..7; ASSIGN init(x) := 0; next(x) := 2 * i;", 1, "0 2 4 6");
    check(
        "FROZENVAR k : 2..4; VAR x : 0..4; INIT k != 3 & x = 0 TRANS next(x) = k",
        0,
        "2,0 2,2 4,0 4,4",
    );
}

#[test]
fn assignments_may_choose_and_may_read_next_values() {
    check(
        "VAR x : 0..9; ASSIGN init(x) := {0, 1}; next(x) := x = 1 ? 4..5 union 8 : x;",
        0,
        "0 1 4 5 8",
    );
    check("VAR x : 0..2; y : 0..4; ASSIGN y := 2 * x;", 0, "0,0 1,2 2,4");
    check("VAR x : 0..1; y : 0..4; ASSIGN y := {x, x + 3};", 0, "0,0 0,3 1,1 1,4");
    check(
        "VAR y : 0..3; x : 0..2; DEFINE d := x + 1;
         ASSIGN init(x) := 0; init(y) := x; next(y) := next(d); next(x) := {1, 2};",
        0,
        "0,0 2,1 3,2",
    );
}

#[test]
fn a_dead_end_is_a_state() {
    check("VAR x : 0..2; INIT x = 0 TRANS next(x) = x + 1", 0, "0 1 2");
}

#[test]
fn parameters_are_references() {
    check(
        "VAR x : 0..3; m : pass(self, x); ASSIGN init(x) := 0;
         MODULE pass(up, v) VAR n : step(v, up.by); DEFINE up.by := 2;
         MODULE step(v, by) ISA empty ASSIGN next(v) := (v + by) mod 4;
         MODULE empty",
        0,
        "0 2",
    );
    check(
        "VAR m : array 1..n of cell(n - 1); DEFINE n := 2; INVAR m[1].v < m[2].v
         MODULE cell(top) VAR v : 0..top;",
        0,
        "0,1",
    );
}

#[test]
fn arrays_take_variable_indices() {
    check(
        "VAR i : 0..1; j : -1..0; x : 0..4; a : array 0..1 of array -1..0 of 1..1;
         DEFINE t := [[1, 2], [3, 0]]; ASSIGN x := t[i][j + 1] + a[i][j];",
        0,
        "0,-1,2,1,1,1,1 0,0,3,1,1,1,1 1,-1,4,1,1,1,1 1,0,1,1,1,1,1",
    );
    check(
        "VAR a : array 0..1 of boolean; b : array 0..1 of boolean; ASSIGN a[1] := !a[0]; b := a;",
        0,
        "f,t,f,t t,f,t,f",
    );
}

#[test]
fn one_process_moves_at_a_time() {
    let body = "VAR a : boolean; b : boolean; p : process set(a, b); q : process set(b, a);
        ASSIGN init(a) := FALSE; init(b) := FALSE;
        MODULE set(mine, other) ASSIGN next(mine) := !next(other);";
    check(body, 1, "f,f f,t t,f");
    // `main` is a process too, and `free` is nobody's.
    let body = "VAR n : 0..2; free : boolean; p : process watch(n);
        ASSIGN init(n) := 0; init(free) := FALSE; next(n) := 1;
        MODULE watch(n) ASSIGN next(n) := 2; TRANS running -> n = 1";
    check(body, 1, "0,f 1,f 1,t 2,f 2,t");
}

#[test]
fn a_variable_may_be_called_running() {
    check(
        "VAR p : process e; m : m; MODULE e MODULE m VAR running : boolean; INVAR running",
        1,
        "t",
    );
}

#[test]
fn running_is_about_the_step_that_is_taken() {
    for (stop, is_fair) in [("FALSE", true), ("running", false)] {
        let model = model(&format!("VAR p : process m; MODULE m FAIRNESS running TRANS !{stop}"));
        assert_eq!(Graph::new(&model.circuit).has_fair_run(&[]), is_fair);
    }
}

#[test]
fn errors_are_reached_where_they_are_evaluated() {
    let count = "VAR x : 0..2; ASSIGN init(x) := 0; next(x) := x < 2 ? x + 1 : x;";
    let range = "`y` is given a value outside 0..2";
    let (case, zero) = ("no condition of this `case` holds", "division by zero");
    let cases = [
        ("VAR y : 0..2; ASSIGN next(y) := x + 1;", Some((2, range))),
        ("VAR y : 0..2; ASSIGN next(y) := {0, x + 2};", Some((1, range))),
        ("VAR y : 0..2; ASSIGN next(y) := x + 1; INVAR y > 0 TRANS next(y) > x", Some((2, range))),
        ("VAR y : 0..2; ASSIGN y := x + 1; INVAR y > x", Some((2, range))),
        ("VAR y : 0..2; ASSIGN y := {x + 1};", Some((2, range))),
        ("VAR y : 0..2; ASSIGN init(y) := 3; INIT y > 2", Some((0, range))),
        ("VAR y : 0..2; ASSIGN init(y) := x + 2;", None),
        ("VAR y : 0..2; ASSIGN next(y) := x + 1; TRANS x < 2", None),
        ("VAR y : 0..2; z : 0..3; ASSIGN next(y) := next(z); INVAR z < 3", None),
        ("VAR y : 0..2; z : 0..3; ASSIGN next(y) := next(z); next(z) := {0, 1};", None),
        ("VAR y : 0..2; IVAR i : 0..2; ASSIGN next(y) := i;", None),
        (
            "VAR y : {a, b}; z : {a, c}; ASSIGN next(y) := z;",
            Some((0, "`y` is given a value outside {a, b}")),
        ),
        ("TRANS case x = 0 : TRUE; x = 2 : FALSE; esac", Some((1, case))),
        ("INVAR case x < 2 : TRUE; esac", Some((2, case))),
        ("INIT case x > 0 : TRUE; esac", Some((0, case))),
        ("SPEC AG 4 / (x - 1) > 0", Some((1, zero))),
        ("FAIRNESS 4 mod (2 - x) = 0", Some((2, zero))),
        ("DEFINE d := 4 / x; INVARSPEC (x != 0 -> d > 0) & (d > 0 | x = 0)", None),
        (
            "VAR a : array 0..1 of boolean; INVARSPEC a[x]",
            Some((2, "an index of `a` is outside 0..1")),
        ),
        ("VAR a : array 0..1 of boolean; INVARSPEC x < 2 & a[x]", None),
        (
            "VAR p : process m(x); MODULE m(x) VAR y : 0..2; ASSIGN next(y) := x + 1; TRANS running -> x < 2",
            None,
        ),
    ];
    for (rest, expected) in cases {
        let expected = expected.map(|(frame, message)| format!("{frame}: {message}"));
        assert_eq!(first_error(&model(&format!("{count} {rest}"))), expected, "{rest}");
    }
}

#[test]
fn only_choices_take_inputs_and_each_follows_its_latch() {
    let model = model("VAR x : 0..3; y : 0..3; ASSIGN init(x) := 2; next(x) := y;");
    let (latches, inputs) = (&model.circuit.latches, &model.circuit.inputs);
    let leaves = latches.iter().map(|it| (it.lit.node(), it.next.node(), it.reset));
    let expected = [(1, 3, Some(true)), (2, 5, Some(false)), (3, 4, None), (5, 6, None)];
    assert_eq!(leaves.collect::<Vec<_>>(), expected);
    assert_eq!(inputs, &[latches[2].next, latches[3].next]);
    assert_eq!(model.circuit.assumptions().count(), 0);
}
