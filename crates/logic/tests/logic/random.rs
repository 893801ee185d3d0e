//! Random formulas and words.

use everyrun_logic::{Binary, Bound, Formula, Kind, Unary, Unit};
use fastrand::Rng;

const ATOMS: usize = 3;

/// The seeds of a test: `usual` many, times `EVERYRUN_TEST_SCALE` for a longer run.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("EVERYRUN_TEST_SCALE").map_or(1, |it| it.parse().unwrap())
}

/// Which operators a formula may have.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Any,
    /// Unbounded future operators, often stacked, which is where the rewriting rules apply.
    Future,
    Past,
    /// Nothing under a negation looks ahead, and nothing lasts for ever.
    CoSafe,
}

pub fn formula(rng: &mut Rng, size: usize, shape: Shape) -> Formula<usize> {
    if size <= 1 {
        let kind = if rng.u8(..16) == 0 {
            Kind::Constant(rng.bool())
        } else {
            Kind::Atom(rng.usize(..ATOMS))
        };
        let leaf = Formula { kind, span: 0..0 };
        return if rng.bool() { leaf.unary(Unary::Not) } else { leaf };
    }
    if shape == Shape::CoSafe && size < 6 && rng.bool() {
        return formula(rng, size, Shape::Past);
    }
    let low = rng.u64(..3);
    let finite = Bound { low, high: Some(low + rng.u64(..3)), unit: Unit::Ticks };
    let bound =
        [None, None, None, Some(finite), Some(finite), Some(Bound { high: None, ..finite })];
    let bound = bound[rng.usize(..if shape == Shape::Future { 1 } else { bound.len() })];
    let (mut unary, mut binary) = (Vec::new(), vec![Binary::And, Binary::Or]);
    if shape != Shape::Future {
        unary.extend([Unary::Previous, Unary::Once(bound), Unary::Historically(bound)]);
        binary.push(Binary::Since(bound));
    }
    if shape != Shape::Past {
        unary.extend([Unary::Next, Unary::Eventually(bound)]);
        binary.extend([Binary::Until(bound), Binary::And, Binary::Or]);
    }
    if shape == Shape::CoSafe {
        unary.push(Unary::Always(Some(finite)));
    } else {
        unary.push(Unary::Not);
        binary.extend([Binary::Implies, Binary::Iff]);
    }
    if matches!(shape, Shape::Any | Shape::Future) {
        unary.extend([Unary::WeakNext, Unary::Always(bound), Unary::Always(None)]);
        binary.extend([Binary::WeakUntil, Binary::Release]);
    }
    if shape == Shape::Future && rng.u8(..5) == 0 {
        let mut pair = [Unary::Always(None), Unary::Eventually(None)];
        rng.shuffle(&mut pair);
        formula(rng, size - 1, shape).unary(pair[0]).unary(pair[1])
    } else if size == 2 || rng.u8(..5) < 2 {
        formula(rng, size - 1, shape).unary(rng.choice(unary).unwrap())
    } else {
        let left = rng.usize(1..size - 1);
        let right = formula(rng, size - 1 - left, shape);
        formula(rng, left, shape).binary(rng.choice(binary).unwrap(), right)
    }
}

/// Letters, and where their loop starts.
pub fn lasso(rng: &mut Rng) -> (Vec<u64>, usize) {
    let letters: Vec<_> = (0..rng.usize(1..9)).map(|_| rng.u64(..1 << ATOMS)).collect();
    let loop_start = rng.usize(..letters.len());
    (letters, loop_start)
}
