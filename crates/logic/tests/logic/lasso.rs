//! The evaluator on lassos, against a direct reading of the definitions.

use std::collections::HashMap;

use everyrun_logic::{Binary, Formula, Kind, Unary, holds_on_lasso};
use fastrand::Rng;

use crate::parsed;
use crate::random::{self, Shape};

/// Further than any of the small formulas below must look on a short lasso.
const HORIZON: usize = 50;

struct Definitions<'a> {
    letters: &'a [u64],
    loop_start: usize,
    known: HashMap<(*const Formula<usize>, usize), bool>,
}

impl Definitions<'_> {
    fn holds(&mut self, formula: &Formula<usize>, at: usize) -> bool {
        if let Some(&known) = self.known.get(&(formula, at)) {
            return known;
        }
        let low = formula.bound().map_or(0, |it| it.low as usize);
        let high = formula.bound().and_then(|it| it.high).map(|it| it as usize);
        let mut ahead = at + low..=at + high.unwrap_or(HORIZON);
        let mut behind = (0..=at).filter(|j| (low..=high.unwrap_or(at)).contains(&(at - j)));
        let value = match &formula.kind {
            Kind::Constant(value) => *value,
            Kind::Atom(atom) => {
                let (stem, cycle) = self.letters.split_at(self.loop_start);
                stem.iter().chain(cycle.iter().cycle()).nth(at).unwrap() >> atom & 1 == 1
            }
            Kind::Unary(operator, a) => match operator {
                Unary::Not => !self.holds(a, at),
                Unary::Next | Unary::WeakNext => self.holds(a, at + 1),
                Unary::Previous => at > 0 && self.holds(a, at - 1),
                Unary::Always(_) => ahead.all(|j| self.holds(a, j)),
                Unary::Eventually(_) => ahead.any(|j| self.holds(a, j)),
                Unary::Historically(_) => behind.all(|j| self.holds(a, j)),
                Unary::Once(_) => behind.any(|j| self.holds(a, j)),
            },
            Kind::Binary(operator, a, b) => match operator {
                Binary::And => self.holds(a, at) && self.holds(b, at),
                Binary::Or => self.holds(a, at) || self.holds(b, at),
                Binary::Implies => !self.holds(a, at) || self.holds(b, at),
                Binary::Iff => self.holds(a, at) == self.holds(b, at),
                Binary::Until(_) => {
                    ahead.any(|j| self.holds(b, j) && (at..j).all(|k| self.holds(a, k)))
                }
                Binary::WeakUntil => {
                    ahead.all(|j| self.holds(a, j) || (at..=j).any(|k| self.holds(b, k)))
                }
                Binary::Release => {
                    ahead.all(|j| self.holds(b, j) || (at..j).any(|k| self.holds(a, k)))
                }
                Binary::Since(_) => {
                    behind.any(|j| self.holds(b, j) && (j + 1..=at).all(|k| self.holds(a, k)))
                }
            },
            _ => unreachable!(),
        };
        self.known.insert((formula, at), value);
        value
    }
}

#[test]
fn agrees_with_the_definitions() {
    for seed in random::seeds(5_000) {
        let rng = &mut Rng::with_seed(seed);
        let size = rng.usize(1..10);
        let mut formula = random::formula(rng, size, Shape::Any);
        // The past is empty at the start, so also look from later on.
        for _ in 0..rng.usize(..20) * rng.usize(..2) {
            formula = formula.unary(Unary::Next);
        }
        let (letters, loop_start) = random::lasso(rng);
        let mut definitions = Definitions { letters: &letters, loop_start, known: HashMap::new() };
        assert_eq!(
            holds_on_lasso(&formula, &letters, loop_start),
            definitions.holds(&formula, 0),
            "seed {seed}: {formula} on {letters:?} from {loop_start}"
        );
    }
}

#[test]
fn copes_with_long_words_and_far_deadlines() {
    let mut letters = vec![0; 300_000];
    (letters[10], letters[299_999]) = (1, 2);
    let holds = |text| holds_on_lasso(&parsed(text).numbered().0, &letters, 5);
    assert!(holds("always (p -> eventually (q and (not p since p)))"));
    assert!(holds("always (p -> eventually within 299989 q)"));
    assert!(!holds("always (p -> eventually within 299988 q)"));
    assert!(holds("eventually[18446744073709551615,inf] p"));
}
