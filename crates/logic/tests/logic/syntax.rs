//! Grouping, the extent of atoms, and errors.

use everyrun_logic::{Dialect, Kind, Vocabulary, parse, translate};
use fastrand::Rng;

use crate::random::{self, Shape};
use crate::{parsed, rows};

struct Model(&'static [&'static str]);

impl Vocabulary for Model {
    fn declares(&self, name: &str) -> bool {
        self.0.contains(&name)
    }

    fn is_conditional(&self, group: &str) -> bool {
        group.contains(" : ")
    }
}

/// Each row is a text and its bracketed form, or `error at WORD: MESSAGE`.
#[track_caller]
fn check(dialect: Dialect, names: &'static [&'static str], table: &str) {
    let shown = |text| match parse(text, dialect, &Model(names)) {
        Ok(formula) => formula.to_string(),
        Err(error) => format!("error at {}: {error}", &text[error.span.clone()]),
    };
    let results = rows(table).map(|(text, wanted)| (text, shown(text), wanted));
    let wrong: Vec<_> = results.filter(|(_, found, wanted)| found != wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn groups_by_the_standard_table() {
    let table = r#"
        !a U b && c || d -> e <-> f      => (((((not a) until b) and c) or d) implies e) iff f
        a iff b implies c or d and e     => a iff (b implies (c or (d and e)))
        a <-> b <-> c                    => (a iff b) iff c
        a and b and c                    => (a and b) and c
        [] x > 0 U !y == 1               => (always (x > 0)) until (not (y == 1))
        (a W b) V (c R d)                => (a weak_until b) release (c release d)
        []<>p && GF(p) && XX p           => ((always (eventually p)) and (always (eventually p))) and (next (next p))
        AG EF idle                       => A (always (E (eventually idle)))
        A[p U q] or E [p W q]            => (A (p until q)) or (E (p weak_until q))
        possibly p and definitely q      => (E (eventually p)) and (A (eventually q))
        p and mu Z: q or EX Z            => p and (mu Z: (q or (E (next Z))))
        nu Z: not not Z and (p -> Z)     => nu Z: ((not (not Z)) and (p implies Z))
        forall x, y: p(x) -> q(y)        => forall x: (forall y: ((p(x)) implies (q(y))))
        eventually within 1.5s p         => eventually[0s,1500ms] p
        once[2,10] p since[0,3] q        => (once[2,10] p) since[0,3] q
        [][0,2h] <>[3,inf] p             => always[0s,2h] (eventually[3,inf] p)
        p until within 90min q # why     => p until[0s,90min] q
        G (acquire -> F release)         => always (acquire implies (eventually (release)))
        F release(l) and next > 3        => (eventually (release(l))) and (next > 3)
        A U B                            => (A) until B
        G AGE                            => always AGE
    "#;
    check(Dialect::Standard, &[], table);
    for (_, bracketed) in rows(table) {
        assert_eq!(parsed(bracketed).to_string(), bracketed);
    }
}

#[test]
fn finds_where_an_atom_ends() {
    let atoms = r#"x[i+1] != 2; -x < 3; a & 1; a | b; P@label; P@U; P[2]:x > 0; q?[ack, 1]; q??[1];
        len(q) > 0; x == !y; x == true; true == x; 'a'; c == ')'; open(f, "r) U \" #"); open(file: f);
        (sum p: between(p, "a", "b")) <= 1; sum p: count(p, "a") > 1; x < -1; a<-1; (a + b) * c > 1.5;
        (p && q) == 1; (a -> b : c); (a -> b : c) + 1 > F; s.next.X; ~x; x  <<  2; p(_, R)"#;
    for atom in atoms.split(';').map(str::trim) {
        for text in [format!("G {atom} U {atom}"), format!("(X({atom})->{atom})")] {
            let formula = parse(&text, Dialect::Standard, &Model(&[])).expect(&text);
            assert_eq!(formula.numbered().1, [atom], "{text}");
            let found = formula.find(&|it| matches!(it.kind, Kind::Atom(_))).unwrap();
            assert_eq!(&text[found.span.clone()], atom);
        }
    }
}

#[test]
fn declared_names_win() {
    let table = "
        <>R -> (!P U R)          => (eventually (R)) implies ((not P) until (R))
        A[1] > 0 and X - 1 > 0   => (A[1] > 0) and (X - 1 > 0)
        GF U next                => (GF) until (next)
        next[0] or next - 1      => (next[0]) or (next - 1)
        next next                => next (next)
        once until release       => (once) until (release)
        once (p) release q       => (once p) release q
        X p                      => error at p: expected an operator, found `p`
        (p -> P:x > 0)           => p implies (P:x > 0)
    ";
    check(Dialect::Standard, &["A", "R", "X", "GF", "next", "once", "release"], table);
}

#[test]
fn groups_as_spin_does() {
    let table = "
        p U q U r                       => (p until q) until r
        p stronguntil q weakuntil r     => (p until q) weak_until r
        p -> q -> r                     => (p implies q) implies r
        p equivalent q implies r        => (p iff q) implies r
        p -> q <-> r || s && t V u      => (p implies q) iff (r or (s and (t release u)))
        [] p U q;                       => (always p) until q
        !p U !x == 1                    => (not p) until (!x == 1)
        [] (!(x) + 1) && !P[1]@cs       => (always (!(x) + 1)) and (not (P[1]@cs))
        ![] (x == 0) || !(x == 0)       => (not (always (x == 0))) or (not (x == 0))
        [] x > 0                        => always (x > 0)
        G U F && once && X(A)           => (((G) until (F)) and (once)) and (next (A))
        G p                             => error at p: expected an operator, found `p`
    ";
    check(Dialect::Promela, &[], table);
}

#[test]
fn explains_errors() {
    let table = r#"
        alwys p                    => error at alwys: `alwys` is not an operator
        alwys (p -> q)             => error at alwys: `alwys` is not an operator
        p untl q                   => error at untl: expected an operator, found `untl`
        (p) (q)                    => error at (: expected an operator, found `(`
        always                     => error at always: expected a formula after `always`
        p and or q                 => error at or: expected a formula, found `or`
        G ()                       => error at ): expected a formula, found `)`
        x > && y                   => error at &&: expected a value, found `&&`
        == 1                       => error at ==: expected a formula, found `==`
        p & F(q)                   => error at F: `F` cannot be inside an expression
        (p U q) | r                => error at U: `U` cannot be inside an expression
        a -> b -> c                => error at ->: `->` after `->` needs brackets
        a U b since c              => error at since: `since` after `U` needs brackets
        G (p                       => error at (: this `(` is never closed
        p)                         => error at ): this `)` closes nothing
        (p]                        => error at ]: `(` is closed by `]`
        p("a)                      => error at ": this quote is never closed
        p ∧ q                      => error at ∧: unexpected character '∧'
        F[3,2] p                   => error at [3,2]: this bound is empty
        F[1,5s] p                  => error at [1,5s]: only one end of this bound has a unit
        F[0,n] p                   => error at n: `n` is not a number
        F within 5y p              => error at 5y: `5y` has an unknown unit
        F within 1.5 p             => error at 1.5: `1.5` is not a whole number
        F within 999999999d p      => error at 999999999d: `999999999d` has too many digits for a bound
        next[1,2] p                => error at next: `next` takes no bound
        p W[1,2] q                 => error at W: `W` takes no bound
        forall x p(x)              => error at forall: `forall` is incomplete
        mu Z: p or not EX Z        => error at Z: `Z` is under an odd number of negations
        mu Z: Z -> p               => error at Z: `Z` is under an odd number of negations
        nu Z: p iff Z              => error at Z: `Z` is under `iff`
    "#;
    check(Dialect::Standard, &[], table);
    let help = |text| parse(text, Dialect::Standard, &()).unwrap_err().help.unwrap();
    assert_eq!(help("alwys p"), "did you mean `always`?");
    assert_eq!(help("p untl q"), "did you mean `until`?");
}

#[test]
fn reads_back_what_it_prints() {
    for seed in random::seeds(2_000) {
        let formula = random::formula(&mut Rng::with_seed(seed), 20, Shape::Any);
        let again = parsed(&formula.to_string()).rewrite(&mut |it| match &it.kind {
            Kind::Atom(atom) => atom.text.parse::<usize>().map(|it| Some(Kind::Atom(it))),
            _ => Ok(None),
        });
        assert_eq!(again.unwrap().to_string(), formula.to_string());
    }
}

#[test]
fn takes_long_chains_and_refuses_deep_nests() {
    let chain: Vec<_> = (0..5_000).map(|it| format!("always p{}", it % 10)).collect();
    let (formula, atoms) = parsed(&chain.join(" and ")).numbered();
    assert_eq!((atoms.len(), translate(&formula).unwrap().states.len()), (10, 1));

    let deepest = parsed(&format!("{}p", "next ".repeat(249)));
    assert_eq!(translate(&parsed(&deepest.to_string()).numbered().0).unwrap().states.len(), 251);
    for (before, after) in [("(", ")"), ("!", ""), ("", " <-> p"), ("forall x: ", ""), ("X", "")] {
        let text = format!("{} p{}", before.repeat(50_000), after.repeat(50_000));
        let error = parse(&text, Dialect::Standard, &()).unwrap_err();
        assert_eq!(error.message, "the formula is nested more than 250 deep");
    }
    let error = parse(&"p ".repeat(1 << 20), Dialect::Standard, &()).unwrap_err();
    assert_eq!(error.message, "the text is over the limit of 1 MiB");
}

#[test]
fn any_tokens_give_a_formula_or_a_placed_error() {
    let words = "( ) [ ] ( ) , : ; ! - == & -> && [] <> p é 1 5s \"a\" U X A EF G once within mu \
                 forall sum true and @ let property = \n # inf";
    let words: Vec<_> = words.split(' ').collect();
    for seed in random::seeds(50_000) {
        let rng = &mut Rng::with_seed(seed);
        let text: String = (0..rng.usize(..9))
            .flat_map(|_| {
                [words[rng.usize(..words.len())], if rng.u8(..4) == 0 { "" } else { " " }]
            })
            .collect();
        let spec = format!("let f(p) = {text}\nproperty a: f({text}) {text}");
        for (text, error) in [
            (&text, parse(&text, Dialect::Standard, &Model(&["X", "once"])).err()),
            (&text, parse(&text, Dialect::Promela, &()).err()),
            (&spec, everyrun_logic::parse_spec(&spec, &()).err()),
        ] {
            assert!(error.is_none_or(|error| text.get(error.span).is_some()), "{text}");
        }
    }
}
