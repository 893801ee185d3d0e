//! Spec files.

use everyrun_logic::{Kind, parse_spec};

use crate::rows;

fn shown(text: &str) -> String {
    match parse_spec(text, &()) {
        Ok(all) => {
            all.iter().map(|(name, it)| format!("{name}: {it}")).collect::<Vec<_>>().join("; ")
        }
        Err(error) => error.diagnostic("spec", text).to_string(),
    }
}

#[test]
fn substitutes_whole_terms() {
    let table = "
        let f = a or b property p: f and c                       => p: (a or b) and c
        property no-loss.2: f(1) let f(i) = P[i]@cs              => no-loss.2: P[1]@cs
        let at(p, cs) = p@cs; property p: at(P[1], x);           => p: P[1]@cs
        let n = 1 + 2 let d(x) = 2*x property p: d(n) > d(d(y))  => p: (2*(1 + 2)) > (2*(2*y))
        let r(a, b) = G (a -> F b) property p: r(x -> y, not z)  => p: always ((x implies y) implies (eventually (not z)))
        let o(file) = open(file: file) property p: o(g(1, 2))    => p: open(file: g(1, 2))
        let a = 1 let f(a) = a > x.a property p: f(2) or a       => p: (2 > x.a) or 1
        let f(a) = exists x:a property p: f(forall y, z: q)      => p: exists x: (forall y: (forall z: q))
        property a: let and property property b: true            => a: let and property; b: true
    ";
    rows(table).for_each(|(text, wanted)| assert_eq!(shown(text), wanted));
}

#[test]
fn explains_errors() {
    let table = "
        always p                                           => spec:1:1: expected `property` or `let`, found `always`
        let f = p                                          => spec:1:1: the file has no property
        property p always q                                => spec:1:10: a property needs a name and a colon
        property p: property q: a                          => spec:1:10: the formula is empty
        property p: a property p: b                        => spec:1:24: there is already a property `p`
        let f(1) = a                                       => spec:1:7: this `let` is malformed
        let G = a                                          => spec:1:5: `G` cannot name a `let`
        let f = a let f = b                                => spec:1:15: `f` is defined twice
        let f(x) = forall x: p(x)                          => spec:1:5: `f` binds `x` twice
        let f(x) = x property p: f(a, b)                   => spec:1:26: `f` takes 1 argument, not 2
        let f = g let g = f property p: f                  => spec:1:19: `f` is defined in terms of itself
        let f(y) = exists x: q(x, y) property p: f(x)      => spec:1:42: `f` binds `x`, which its argument also uses
    ";
    rows(table).for_each(|(text, wanted)| assert_eq!(shown(text), wanted));
}

#[test]
fn line_endings_comments_and_a_byte_order_mark_change_nothing() {
    let good = "# limits\nlet ok = x + # first\n  y < 3\n\nproperty a:\n  always ok # so\n";
    let bad = "property a: é\nproperty b: é untl q\n";
    for (mark, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let vary = |text: &str| format!("{mark}{}", text.replace('\n', ending));
        assert_eq!(shown(&vary(good)), "a: always (x + y < 3)");
        assert_eq!(shown(&vary("x")), "spec:1:1: expected `property` or `let`, found `x`");
        let text = vary(bad);
        let place = parse_spec(&text, &()).unwrap_err().diagnostic("spec", &text).place.unwrap();
        assert_eq!((place.line, place.column, place.width), (2, 15, 4));
        assert_eq!(place.source_line, "property b: é untl q");
    }
}

#[test]
fn an_atom_is_placed_where_it_was_written_or_else_where_it_was_assembled() {
    let text = "let f(i) = x > 0 and y[i] property p: f(2)";
    let (_, formula) = &parse_spec(text, &()).unwrap()[0];
    let Kind::Binary(_, whole, assembled) = &formula.kind else { panic!("{formula}") };
    assert_eq!([whole, assembled].map(|it| &text[it.span.clone()]), ["x > 0", "f(2)"]);
}

#[test]
fn limits_expansion() {
    let tower = |body: &str, height: usize| {
        let storey =
            |it: usize| format!("let f{} = {}\n", it + 1, body.replace('f', &format!("f{it}")));
        shown(&format!("{}property p: f{height}", (0..height).map(storey).collect::<String>()))
    };
    assert_eq!(tower("f", 60), "p: f0");
    assert!(tower("f", 5_000).ends_with("is more than 64 definitions deep"));
    assert!(tower("f and f", 60).ends_with("expand to more than a million tokens"));
    let long = format!("let a = {}\nproperty p: {}a", "x".repeat(500_000), "a + ".repeat(99_000));
    assert!(shown(&long).ends_with("expand to more than a million tokens"));
}
