//! The way back from the tree to the user's text.

use everyrun_promela_syntax::ast::{ExprKind, Statement, StatementKind};
use everyrun_promela_syntax::{Span, Syntax};

use crate::{accepted, print, refused};

/// The spans of the statements in `body`, and in its blocks in place of the blocks.
pub fn spans(body: &[Statement]) -> Vec<Span> {
    let of = |statement: &Statement| match &statement.kind {
        StatementKind::Block { body, .. } => spans(body),
        _ => vec![statement.span],
    };
    body.iter().flat_map(of).collect()
}

/// Checks the line, column and text of each statement in the last body.
#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let syntax = accepted(text);
    let describe = |span| {
        let place = syntax.sources.place(span);
        format!("{}:{} {}", place.line, place.column, syntax.sources.text(span))
    };
    let found: Vec<_> = spans(print::last_body(&syntax)).into_iter().map(describe).collect();
    assert_eq!(found, expected);
}

#[test]
fn text_is_on_one_line_without_comments_or_directives() {
    check("init { /* é */ L: x  =\t(a /* b */ +\n  c); y++ }", &["1:19 x = (a + c)", "2:7 y++"]);
    check("init { x =\n#if 0\n1\n#else\n2\n#endif\n+ 3 }", &["1:8 x = 2 + 3"]);
}

#[test]
fn a_macro_that_is_covered_keeps_its_name() {
    let macros = "#define N (1 + 2)\n#define INC(v) v = v + N\n#define STEP INC(a)\n";
    check(
        &format!("{macros}init {{ N < x; INC( b[N] ); STEP }}"),
        &["4:8 N < x", "4:15 INC( b[N] )", "4:28 STEP"],
    );
}

#[test]
fn statements_within_a_macro_have_their_own_text() {
    let macros = "#define N 3\n#define INC(v) v++\n#define TWO(v, s) v ## 1 = N; INC(v); s\n";
    check(
        &format!("{macros}init {{ TWO(a, b = N) }}"),
        &["4:8 a1 = N", "4:8 INC(a)", "4:15 b = N"],
    );
}

#[test]
fn statements_within_an_inline_are_in_its_body() {
    let text = "#define INC(v) v++\ninline f(p) { INC(p); p }\ninline g(q) { f(q[1]); q = 0 }\n\
                init { g(a) }";
    check(text, &["2:15 INC(a[1])", "2:23 a[1]", "3:24 a = 0"]);
}

#[test]
fn an_expression_has_no_outer_parentheses() {
    let syntax: Syntax = accepted("inline f(p) { assert((p) * 2) } init { f(a + b) }");
    let StatementKind::Block { body, .. } = &print::last_body(&syntax)[0].kind else { panic!() };
    let StatementKind::Assert(product) = &body[0].kind else { panic!() };
    let ExprKind::Binary(_, sum, _) = &product.kind else { panic!() };
    let ExprKind::Binary(_, _, b) = &sum.kind else { panic!() };
    let texts = [product.span, sum.span, b.span].map(|span| syntax.sources.text(span));
    assert_eq!(texts, ["(a + b) * 2", "a + b", "b"]);
}

#[test]
fn notes_lead_through_macros_and_inlines() {
    let text = "#define BAD 1 + * 2\n#define SET x = BAD\ninline f() { SET }\ninline g() { f() }\n\
                init { g(); g() }";
    let [error] = &refused(text)[..] else { panic!("one error") };
    let place = error.place.as_ref().unwrap();
    assert_eq!((place.line, place.column, place.width), (3, 14, 3));
    assert_eq!(place.source_line, "inline f() { SET }");
    let notes: Vec<_> = error.notes.iter().map(|n| format!("{} {}", n.place, n.message)).collect();
    assert_eq!(
        notes,
        [
            "m.pml:1:17 in the macro `BAD`",
            "m.pml:2:17 in the macro `SET`",
            "m.pml:4:14 in the inline `f`, called here",
            "m.pml:5:8 in the inline `g`, called here",
        ]
    );
}

#[test]
fn the_default_span_is_the_start_of_the_file() {
    assert_eq!(accepted("").sources.place(Span::default()).to_string(), "m.pml:1:1");
}

#[test]
fn syntax_can_be_shared_between_threads() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Syntax>();
}
