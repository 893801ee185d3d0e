//! Automata, against the evaluator on lassos and against what `translate` promises.

use std::collections::HashSet;

use everyrun_logic::{Automaton, Cube, Edge, Formula, Unary, holds_on_lasso, translate};
use fastrand::Rng;

use crate::random::{self, Shape};
use crate::{parsed, rows};

#[track_caller]
fn automaton(text: &str) -> Automaton {
    translate(&parsed(text).numbered().0).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn reachable(automaton: &Automaton, from: usize) -> HashSet<usize> {
    let (mut seen, mut pending) = (HashSet::new(), vec![from]);
    while let Some(state) = pending.pop() {
        if seen.insert(state) {
            pending.extend(automaton.states[state].iter().map(|edge| edge.target));
        }
    }
    seen
}

/// The runs of an automaton on one word. State `s` at position `i` is number `s * length + i`.
fn runs(automaton: &Automaton, letters: &[u64], loop_start: usize) -> Automaton {
    let edges = |number: usize| {
        let (state, at) = (number / letters.len(), number % letters.len());
        let next = if at + 1 == letters.len() { loop_start } else { at + 1 };
        let open = automaton.states[state].iter().filter(|edge| edge.admits(letters[at]));
        open.map(|it| Edge { guard: Vec::new(), target: it.target * letters.len() + next, ..*it })
            .collect()
    };
    let states = (0..automaton.states.len() * letters.len()).map(edges).collect();
    Automaton { states, sets: automaton.sets }
}

fn can_accept(automaton: &Automaton, from: usize) -> bool {
    let components = automaton.accepting_components();
    reachable(automaton, from).into_iter().any(|state| components[state].is_some())
}

/// Calls `check` with random formulas and their automata, of which few may be refused.
fn for_random(count: u64, shape: Shape, check: impl Fn(&mut Rng, &Formula<usize>, &Automaton)) {
    let mut refused = 0;
    for seed in random::seeds(count) {
        let rng = &mut Rng::with_seed(seed);
        let size = rng.usize(1..13);
        let mut formula = random::formula(rng, size, shape);
        if shape == Shape::Past {
            formula = formula.unary(Unary::Always(None)).unary(Unary::Not);
        }
        match translate(&formula) {
            Ok(automaton) => check(rng, &formula, &automaton),
            Err(_) => refused += 1,
        }
    }
    assert!(refused * 100 <= random::seeds(count).end, "{refused} were refused");
}

fn accepts_the_right_words(rng: &mut Rng, formula: &Formula<usize>, automaton: &Automaton) {
    let never_blocks = automaton.never_blocks();
    for _ in 0..20 {
        let (letters, loop_start) = random::lasso(rng);
        let runs = runs(automaton, &letters, loop_start);
        let holds = holds_on_lasso(formula, &letters, loop_start);
        assert_eq!(can_accept(&runs, 0), holds, "{formula} on {letters:?} from {loop_start}");
        if never_blocks {
            let unmarked = runs
                .states
                .iter()
                .map(|edges| edges.iter().map(|edge| Edge { marks: 0, ..edge.clone() }).collect());
            assert!(can_accept(&Automaton { states: unmarked.collect(), sets: 0 }, 0), "{formula}");
        }
    }
}

#[test]
fn future_formulas_agree_with_the_evaluator() {
    for_random(2_000, Shape::Future, accepts_the_right_words);
}

#[test]
fn past_operators_and_bounds_agree_with_the_evaluator() {
    for_random(1_500, Shape::Any, accepts_the_right_words);
}

#[test]
fn every_state_is_useful() {
    for_random(500, Shape::Any, |_, formula, automaton| {
        let count = automaton.states.len();
        assert_eq!(reachable(automaton, 0).len(), count, "{formula}");
        let is_empty = automaton.states == [[]];
        assert!(is_empty || (0..count).all(|state| can_accept(automaton, state)), "{formula}");
    });
    assert_eq!(automaton("always p and eventually not p").states, [[]]);
}

fn accepts_by_a_sink(rng: &mut Rng, formula: &Formula<usize>, automaton: &Automaton) {
    for _ in 0..20 {
        let (letters, loop_start) = random::lasso(rng);
        let reached = reachable(&runs(automaton, &letters, loop_start), 0);
        assert_eq!(
            reached.iter().any(|number| automaton.is_accepting_sink(number / letters.len())),
            holds_on_lasso(formula, &letters, loop_start),
            "{formula} on {letters:?} from {loop_start}"
        );
    }
}

#[test]
fn co_safe_formulas_accept_by_a_sink() {
    for_random(700, Shape::CoSafe, accepts_by_a_sink);
    for_random(700, Shape::Past, accepts_by_a_sink);
    for text in ["G p || F !p", "F p && (GF q || FG !q)", "(p W q) && F q", "F (p && X (q W !q))"] {
        accepts_by_a_sink(&mut Rng::with_seed(0), &parsed(text).numbered().0, &automaton(text));
    }
}

#[test]
fn sizes_stay_small() {
    let table = "
        always (p -> eventually q)                 => 2 states, 1 sets
        not always (p -> eventually q)             => 2 states, 1 sets
        GF p and GF q and GF r                     => 1 states, 3 sets
        FG p -> GF q                               => 1 states, 1 sets
        F p -> (!q U p)                            => 3 states, 0 sets
        always (p -> (not q since r))              => 2 states, 0 sets
        always (p -> eventually within 500 q)      => 501 states, 0 sets
        always (p -> once within 50 q)             => 51 states, 0 sets
    ";
    for (text, wanted) in rows(table) {
        let Automaton { states, sets } = automaton(text);
        assert_eq!(format!("{} states, {sets} sets", states.len()), wanted, "{text}");
    }
}

#[test]
fn many_fairness_premises_stay_cheap_and_all_count() {
    for (premise, count, states) in
        [("GF p#", 30, 2), ("FG e# -> GF p#", 30, 2), ("GF e# -> GF p#", 6, 66)]
    {
        let premises: Vec<_> = (0..count).map(|it| premise.replace('#', &it.to_string())).collect();
        let text = format!("not (({}) -> always (q -> eventually r))", premises.join(") and ("));
        let (formula, atoms) = parsed(&text).numbered();
        let automaton = translate(&formula).unwrap();
        assert_eq!(automaton.states.len(), states, "{premise}");
        assert!(automaton.states.iter().all(|edges| edges.len() < 150), "{premise}");
        let without =
            |name: &str| atoms.iter().position(|it| it == name).map_or(!0, |it| !(1u64 << it));
        for starved in 0..=count {
            let letter = without("r") & without(&format!("p{starved}"));
            assert_eq!(can_accept(&runs(&automaton, &[letter], 0), 0), starved == count);
        }
    }
}

#[test]
fn refuses_what_has_no_automaton_or_too_large_a_one() {
    let table = "
        always possibly p                   => a quantifier over runs has no automaton
        nu Z: p and next Z                  => a fixpoint has no automaton
        forall x: p(x)                      => a quantifier over values has no automaton
        eventually within 5s p              => a bound with a unit needs a clock
        once[0,10001] p                     => this bound is over the limit of 10000 steps
        always (p -> eventually[40,40] q)   => the automaton of this formula is too large
    ";
    let refusal = |text: &str| translate(&parsed(text).numbered().0).unwrap_err().message;
    rows(table).for_each(|(text, wanted)| assert_eq!(refusal(text), wanted));
    let all = |count| (0..count).map(|it| format!("p{it}")).collect::<Vec<_>>().join(" and ");
    assert_eq!(refusal(&all(65)), "the formula has more than 64 different atoms");
    assert_eq!(automaton(&all(64)).states[0][0].guard, [Cube { mask: !0, values: !0 }]);
}

#[test]
fn finds_accepting_components_and_blocking() {
    let edge = |target, marks| Edge { guard: vec![Cube::default()], target, marks };
    let states = vec![
        vec![edge(0, 1), edge(1, 3)],
        vec![edge(2, 1)],
        vec![edge(1, 2), edge(3, 3)],
        vec![edge(4, 3)],
        vec![edge(4, 3)],
    ];
    let found = Automaton { states, sets: 2 }.accepting_components();
    assert!(matches!(found[..], [None, Some(a), Some(b), None, Some(c)] if a == b && b != c));
    assert!(automaton("eventually (p and always not q)").never_blocks());
    assert!(!automaton("p until q").never_blocks());
    assert!(!automaton("next next p").never_blocks());
}
