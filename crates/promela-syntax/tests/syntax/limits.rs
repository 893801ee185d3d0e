//! Large input works up to the limits, and beyond them is refused.

use std::{fs, thread};

use everyrun_promela_syntax::limits::*;

use crate::{parse, print, refused};

/// The first error in `text`, if any, using only the stack that is promised to be enough.
fn first_error(text: String) -> Option<String> {
    let work = move || parse(text).err().map(|errors| errors[0].message.clone());
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap()
}

#[track_caller]
fn check_refused(text: String, reason: &str) {
    let error = first_error(text).expect("an error");
    assert!(error.contains(reason), "{error}");
}

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn expression_depth() {
    for (start, open, close) in [
        ("", "(", ")"),
        ("", "!", ""),
        ("", "a[", "]"),
        ("", "", " || a"),
        ("", "(a -> a : ", ")"),
        ("", "c?[eval(", ")]"),
        ("", "run P(", ")"),
        ("", "run P() priority ", ""),
        ("c?", "a(", ")"),
    ] {
        let model = |depth| {
            let statement = format!("{start}{}", nest(open, "a", close, depth));
            format!("init {}", nest("{", &statement, "}", STATEMENT_DEPTH))
        };
        assert_eq!(first_error(model(EXPRESSION_DEPTH - 5)), None, "{open}{close}");
        check_refused(model(EXPRESSION_DEPTH + 1), "expression nests");
    }
}

#[test]
fn chains_within_chains_add_up() {
    let chain = " + a".repeat(EXPRESSION_DEPTH / 3);
    check_refused(format!("int x = {}", nest("(", "a", &format!("{chain})"), 4)), "nests");
    assert_eq!(
        first_error(format!("int x = (a{chain}){}", format!(" * (a{chain})").repeat(4))),
        None
    );
}

#[test]
fn statement_depth() {
    for (open, close) in [("atomic {", "}"), ("if ::", " fi"), ("a unless {", "}")] {
        let model = |depth| format!("init {{ {} }}", nest(open, "a", close, depth));
        assert_eq!(first_error(model(STATEMENT_DEPTH - 1)), None);
        check_refused(model(STATEMENT_DEPTH), "statements nest");
    }
}

#[test]
fn preprocessor_depth() {
    let depth = PREPROCESSOR_DEPTH + 1;
    check_refused(format!("#define F(x) x\n{}", nest("F(", "1", ")", depth)), "calls nest");
    for (open, close) in [("(", ")"), ("!", ""), ("1 ? 1 : ", "")] {
        check_refused(format!("#if {}\n#endif", nest(open, "1", close, depth)), "condition nests");
    }
}

/// Forty definitions, each made from its number and the one before.
fn tower(level: impl Fn(usize, usize) -> String) -> String {
    (1..=40).map(|n| level(n, n - 1)).collect()
}

#[test]
fn macro_bombs() {
    let doubling = tower(|n, m| format!("#define M{n} M{m} M{m}\n"));
    check_refused(format!("#define M0\n{doubling}M40"), "expand to more");
    let pasting = tower(|n, m| format!("#define M{n}(x) M{m}(x ## x)\n"));
    check_refused(format!("{pasting}M40(a)"), "expand to more");
}

#[test]
fn inline_bomb() {
    let doubling = tower(|n, m| format!("inline f{n}() {{ f{m}(); f{m}() }}\n"));
    check_refused(format!("inline f0() {{ a }}\n{doubling}init {{ f40() }}"), "expand to more");
}

#[test]
fn include_bomb() {
    let root = tempfile::tempdir().unwrap();
    for n in 0..=40 {
        let text = if n == 0 { String::new() } else { format!("#include \"{}\"\n", n - 1) };
        fs::write(root.path().join(n.to_string()), text.repeat(2)).unwrap();
    }
    check_refused(format!("#include \"{}\"", root.path().join("40").display()), "included more");
}

#[test]
fn sizes() {
    check_refused(" ".repeat(SOURCE_BYTES + 1), "larger than");
    check_refused(format!("int {}", "a".repeat(NAME_BYTES + 1)), "longer than");
    assert_eq!(refused(&"int 1;".repeat(100)).len(), DIAGNOSTICS);
    let syntax = parse(format!("init {{ c!a{} }}", ",a".repeat(QUOTED_TOKENS))).unwrap();
    assert!(syntax.sources.text(print::last_body(&syntax)[0].span).ends_with('…'));
}
