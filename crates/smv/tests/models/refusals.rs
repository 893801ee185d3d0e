//! Bad input gets a place and help, however bad it is.

use everyrun_smv::Model;
use fastrand::Rng;

use crate::{EXAMPLE, model};

/// `^` marks the place.
#[track_caller]
fn check(body: &str, message: &str) {
    let text = format!("MODULE main VAR x : 0..3; p : boolean; {body}");
    let Err(error) = Model::read("m.smv", &text.replace('^', "")) else { panic!("{body} is read") };
    assert!(error.message.contains(message) && error.help.is_some(), "{error}");
    let column = error.place.unwrap().column;
    assert!(text.find('^').is_none_or(|it| it + 1 == column), "{body} at {column}");
}

#[test]
fn what_is_not_supported_is_named() {
    check("^PSLSPEC always p", "PSL");
    check("y : ^integer;", "unbounded");
    check("y : ^real;", "real");
    check("INIT x = ^1.5", "real");
    check("^#define N 3", "preprocessor");
}

#[test]
fn cycles_are_bad_input() {
    for cycle in [
        "DEFINE a := !b; b := !^a;",
        "DEFINE a := b; b := ^a;",
        "ASSIGN p := !^p;",
        "DEFINE d := p; ASSIGN p := x = 0; x := toint(^d);",
        "ASSIGN init(x) := toint(p); init(p) := ^x = 0;",
        "ASSIGN next(x) := toint(next(p)); next(p) := next(^x) = 0;",
        "ASSIGN p := ^x = 0; next(x) := toint(next(p));",
        "m : m(m.v); MODULE m(v) INIT v",
    ] {
        check(cycle, "in terms of itself");
    }
    check("m : m; MODULE m VAR n : ^m;", "contains itself");
    check("ISA m MODULE m ISA ^m", "contains itself");
}

#[test]
fn mistakes_have_their_places() {
    check("ASSIGN next(x) := ^x-1;", "`x-1` is not declared");
    check("^x : boolean;", "declared twice");
    check("y : {p, q}; INIT ^p", "both a constant");
    check("ASSIGN init(x) := 0; ^x := 1;", "assigned twice");
    check("ASSIGN x := 0; next(^x) := 1;", "assigned twice");
    check("FROZENVAR k : boolean; ASSIGN next(^k) := p;", "frozen");
    check("IVAR i : boolean; TRANS next(^i)", "no next value");
    check("IVAR i : boolean; SPEC AG ^i", "cannot depend on an input");
    check("DEFINE d := next(p); INVAR ^d", "cannot depend on `next`");
    check("TRANS next(^next(p))", "inside another");
    check("INIT ^x", "expected a boolean");
    check("INIT ^x = {1, 2}", "does not go with a set");
    check("w : word[2]; ASSIGN next(w) := ^1;", "of type unsigned word[2]");
    check("INIT ^0ud2_4 = 0ud2_0", "does not fit");
    check("a : array 0..1 of boolean; INIT ^a[2]", "outside `a`");
    check("a : array 0..3 of boolean; ASSIGN ^a[x] := p;", "must be a constant");
    check("y : ^0..x;", "not a constant");
    check("SPEC ^G p", "LTL");
    check("LTLSPEC G ^EF p", "CTL");
    check("INVARSPEC ^AG p", "temporal");
    check("m : ^m(1); MODULE m", "parameters");
}

#[test]
fn limits_are_met_before_the_stack_ends() {
    let many = |text: &str| text.repeat(50_000);
    check(&format!("INIT {}p", many("(")), "nested");
    check(&format!("INIT {}p", many("!")), "nested");
    check(&format!("INIT {}p", many("p -> ")), "nested");
    check(&format!("INIT x{}", many(" + 1 - 1")), "nested");
    check(&format!("INIT x{}", many(".y")), "nested");
    check(&format!("y : {} boolean;", many("array 0..0 of ")), "nested");
    check(&format!("LTLSPEC {}p", "X ".repeat(300)), "nested");
    check("y : word[^5000];", "bits");
    check("y : 0..4294967296; INIT ^y * y * y > 0", "2^64");
    let chain = |form: fn(usize) -> String| (0..50_000).map(form).collect::<String>();
    check(
        &format!("DEFINE {} d50000 := p;", chain(|it| format!("d{it} := !d{};", it + 1))),
        "nested",
    );
    check(
        &format!("DEFINE {} d50000 := p;", chain(|it| format!("d{it} := d{};", it + 1))),
        "nested",
    );
    check(&chain(|it| format!("v{it} : boolean; ASSIGN v{it} := v{}; VAR ", it + 1)), "nested");
    // What is long and not deep is fine.
    model(&format!("VAR p : boolean; INIT p{}", many(" & p")));
    model(&format!("VAR d0 : boolean; DEFINE {}", chain(|it| format!("d{} := !d{it};", it + 1))));
    model(&format!("VAR d0 : boolean; DEFINE {}", chain(|it| format!("d{} := d{it};", it + 1))));
}

#[test]
fn mutants_never_panic() {
    let extra = "MODULE m(a) IVAR i : {u, 1}; FROZENVAR w : signed word [ 3 ] ; \
        VAR v : array -1 .. 1 of 0 .. 2 ; TRANS running -> next ( v [ a ] ) in 0 .. 1 union { a / 2 } \
        INIT resize ( w :: w , 2 ) [ 1 : 0 ] << a = 0ud2_1 SPEC E [ a = 1 BU 1 .. 2 self . w < - w ]";
    let text = EXAMPLE.replace("DEFINE", "m : process m ( level ) ; DEFINE") + extra;
    let lines = text.lines().filter(|it| !it.starts_with("--"));
    let words: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    let (mut random, mut read) = (Rng::with_seed(1), 0);
    for _ in 0..4000 {
        let mut mutant = words.clone();
        for _ in 0..random.usize(1..3) {
            let (at, word) = (random.usize(..mutant.len()), words[random.usize(..words.len())]);
            match random.u8(..4) {
                0 => _ = mutant.remove(at),
                1 => mutant.insert(at, word),
                2 => {
                    mutant[at] =
                        ["é", "18446744073709551616", "0sb1_1", "\"", "-1"][random.usize(..5)]
                }
                _ => mutant[at] = word,
            }
        }
        match Model::read("m.smv", &mutant.join(" ")) {
            Ok(_) => read += 1,
            Err(error) => assert!(error.place.is_some() && error.help.is_some(), "{error}"),
        }
    }
    assert!(read > 20, "only {read} mutants get to the end");
}
