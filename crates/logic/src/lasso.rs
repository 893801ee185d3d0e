//! The value of a formula on one ultimately periodic word. It checks counterexamples, so it shares
//! nothing with the translation to automata.

use crate::{Binary, Bound, Formula, Kind, Unary};

/// The value at position 0 of `letters[..loop_start]` followed by `letters[loop_start..]` for ever.
/// Bounds count steps. Each operator takes time linear in the word's length, plus the bounds of
/// the past operators.
///
/// # Panics
///
/// If the loop is empty, or the formula has path quantifiers, fixpoints or data quantifiers.
pub fn holds_on_lasso(formula: &Formula<usize>, letters: &[u64], loop_start: usize) -> bool {
    assert!(loop_start < letters.len(), "the loop of a lasso is not empty");
    Word { letters, loop_start, period: letters.len() - loop_start }.values(formula).at(0)
}

struct Word<'a> {
    letters: &'a [u64],
    loop_start: usize,
    period: usize,
}

/// An infinite sequence in which the items from `start` on repeat.
struct Lasso<T> {
    items: Vec<T>,
    start: usize,
}

impl<T: Copy> Lasso<T> {
    fn at(&self, position: u128) -> T {
        let (start, length) = (self.start as u128, self.items.len() as u128);
        let folded = if position < length {
            position
        } else {
            start + (position - start) % (length - start)
        };
        self.items[folded as usize]
    }
}

impl Lasso<bool> {
    fn not(mut self) -> Self {
        self.items.iter_mut().for_each(|item| *item = !*item);
        self
    }

    /// How far ahead of each position the next `wanted` is.
    fn distances(&self, wanted: bool) -> Lasso<Option<u128>> {
        let mut items = vec![None; self.items.len()];
        let mut distance = None;
        // The first turn of the loop finds what follows its end.
        for at in (self.start..items.len()).rev().chain((0..items.len()).rev()) {
            distance = if self.items[at] == wanted { Some(0) } else { distance.map(|it| it + 1) };
            items[at] = distance;
        }
        Lasso { items, start: self.start }
    }
}

impl Word<'_> {
    fn values(&self, formula: &Formula<usize>) -> Lasso<bool> {
        match &formula.kind {
            Kind::Constant(value) => self.tabulate(0, |_| *value),
            Kind::Atom(atom) => {
                self.tabulate(self.loop_start, |at| self.letters[at as usize] >> atom & 1 == 1)
            }
            Kind::Unary(operator, only) => self.unary(*operator, self.values(only)),
            Kind::Binary(operator, a, b) => self.binary(*operator, self.values(a), self.values(b)),
            Kind::Paths(..) | Kind::Fixpoint(..) | Kind::Variable(_) | Kind::Data(..) => {
                panic!("only a linear-time formula has a value on a word")
            }
        }
    }

    fn unary(&self, operator: Unary, a: Lasso<bool>) -> Lasso<bool> {
        let truth = || self.tabulate(0, |_| true);
        match operator {
            Unary::Not => a.not(),
            Unary::Next | Unary::WeakNext => self.tabulate(a.start, |at| a.at(at + 1)),
            Unary::Previous => self.tabulate(a.start + 1, |at| at > 0 && a.at(at - 1)),
            Unary::Eventually(bound) => self.until(&truth(), &a, bound),
            Unary::Always(bound) => self.until(&truth(), &a.not(), bound).not(),
            Unary::Once(bound) => self.since(&truth(), &a, bound),
            Unary::Historically(bound) => self.since(&truth(), &a.not(), bound).not(),
        }
    }

    fn binary(&self, operator: Binary, a: Lasso<bool>, b: Lasso<bool>) -> Lasso<bool> {
        let pointwise = |combine: fn(bool, bool) -> bool| {
            self.tabulate(a.start.max(b.start), |at| combine(a.at(at), b.at(at)))
        };
        match operator {
            Binary::And => pointwise(|a, b| a && b),
            Binary::Or => pointwise(|a, b| a || b),
            Binary::Implies => pointwise(|a, b| !a || b),
            Binary::Iff => pointwise(|a, b| a == b),
            Binary::Until(bound) => self.until(&a, &b, bound),
            Binary::Since(bound) => self.since(&a, &b, bound),
            Binary::Release => self.until(&a.not(), &b.not(), None).not(),
            Binary::WeakUntil => {
                let neither = pointwise(|a, b| !a && !b);
                self.until(&b.not(), &neither, None).not()
            }
        }
    }

    /// The first `b` that is late enough must be early enough, and `a` must last until then.
    fn until(&self, a: &Lasso<bool>, b: &Lasso<bool>, bound: Option<Bound>) -> Lasso<bool> {
        let (low, high) = ends(bound);
        let (failure, success) = (a.distances(false), b.distances(true));
        self.tabulate(a.start.max(b.start), |at| {
            success.at(at + low).map(|it| it + low).is_some_and(|distance| {
                high.is_none_or(|high| distance <= high)
                    && failure.at(at).is_none_or(|failure| distance <= failure)
            })
        })
    }

    /// The mirror image. It repeats once the positions that it looks at all lie in the loop; with
    /// no upper bound, a whole turn of the loop has settled what the earlier ones contribute.
    fn since(&self, a: &Lasso<bool>, b: &Lasso<bool>, bound: Option<Bound>) -> Lasso<bool> {
        let (low, high) = ends(bound);
        let reach = high.unwrap_or(low + self.period as u128);
        let (mut failure, mut success) = (None, None);
        self.tabulate(a.start.max(b.start) + reach as usize, |at| {
            if !a.at(at) {
                failure = Some(at);
            }
            if at >= low && b.at(at - low) {
                success = Some(at - low);
            }
            success.is_some_and(|it| high.is_none_or(|high| at - it <= high) && failure <= success)
        })
    }

    /// Asks for the values in order, given that they repeat from `start` on.
    fn tabulate(&self, mut start: usize, value: impl FnMut(u128) -> bool) -> Lasso<bool> {
        let mut items: Vec<_> = (0..(start + self.period) as u128).map(value).collect();
        // Otherwise every past operator would add a turn of the loop.
        while start > 0 && items[start - 1] == items[start - 1 + self.period] {
            start -= 1;
        }
        items.truncate(start + self.period);
        Lasso { items, start }
    }
}

/// Wide enough to add to a position.
fn ends(bound: Option<Bound>) -> (u128, Option<u128>) {
    bound.map_or((0, None), |bound| (bound.low.into(), bound.high.map(u128::from)))
}
