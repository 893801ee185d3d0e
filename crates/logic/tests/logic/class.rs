//! Logics, classes and plain words.

use everyrun_logic::Language;

use crate::{parsed, rows};

#[test]
fn names_the_smallest_logic() {
    let table = "
        p and x > 1                          => propositional
        always (p -> eventually within 2s q) => LTL
        always (p -> once q)                 => LTL with past
        AG (p -> E[q U r])                   => CTL
        always possibly p                    => CTL
        G p or EF q                          => CTL*
        E GF p                               => CTL*
        nu Z: (mu Y: p or EX Y) and AX Z     => alternation-free μ-calculus
        nu Z: not (mu Y: not Z or EX Y)      => alternation-free μ-calculus
        nu Z: mu Y: (p and EX Z) or EX Y     => μ-calculus
        nu Z: p and EX EF Z                  => μ-calculus
        always exists x: p(x)                => first-order
    ";
    for (text, wanted) in rows(table) {
        assert_eq!(parsed(text).logic().to_string(), wanted, "{text}");
    }
}

#[test]
fn classifies_by_meaning_and_not_by_syntax() {
    let table = "
        G p                  => satisfiable safety
        F p -> (!q U p)      => satisfiable safety
        F p                  => satisfiable guarantee liveness
        p U q                => satisfiable guarantee
        X p                  => satisfiable safety guarantee
        G (p -> F q)         => satisfiable liveness
        p && GF q            => satisfiable
        G p || F !p          => satisfiable valid safety guarantee liveness
        previous true        => safety guarantee
    ";
    for (text, wanted) in rows(table) {
        let it = Language::of(&parsed(text).numbered().0).unwrap();
        let facts = [it.is_satisfiable, it.is_valid, it.is_safety, it.is_guarantee, it.is_liveness];
        let names = ["satisfiable", "valid", "safety", "guarantee", "liveness"].into_iter();
        let found: Vec<_> = names.zip(facts).filter(|it| it.1.unwrap()).map(|it| it.0).collect();
        assert_eq!(found.join(" "), wanted, "{text}");
    }
    assert_eq!(Language::of(&parsed("EF p").numbered().0), None);
    let large = Language::of(&parsed("G (p -> F[40,40] q)").numbered().0).unwrap();
    assert_eq!((large.is_valid, large.is_safety), (Some(false), None));
}

#[test]
fn says_it_in_plain_words() {
    let table = "
        G p -> !q            => On every run, if (at every point from then on, `p` holds) then `q` does not hold.
        EX (p or q)          => At the start, on some run from there, at the next step, (`p` holds or `q` holds).
        once[1s,1.5s] x > 1  => On every run, at some point 1s to 1500ms earlier, `x > 1` holds.
    ";
    rows(table).for_each(|(text, wanted)| assert_eq!(parsed(text).in_english(), wanted));
}
