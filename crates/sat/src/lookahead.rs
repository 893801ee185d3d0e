//! Picks the variable to split a path on, by trying both values of each candidate.
//!
//! The measure is that of Heule's march: the clauses that an assignment shortens without satisfying,
//! each weighted by how likely its other literals are to become false. The best variable has the
//! greatest product over its two values, which keeps the tree balanced.

use crate::cnf::{Clauses, Cnf, Lit, Occurrences, slot, variable};

/// The clauses that may be visited for one split, after which the best so far is taken.
const EFFORT: usize = 2_000_000;
/// The most active variables are weighed, and the best of those are tried.
const WEIGHED: usize = 1000;
const TRIED: usize = 50;

// What counts how much, where a ternary clause that becomes binary counts 1.
/// A variable that gets a value.
const ASSIGNMENT: f32 = 0.5;
/// A clause counts so many times less for each further literal that it has.
const PER_LITERAL: f32 = 3.0;
/// A long clause that becomes binary. Such clauses are few, and are mostly the choices in a problem.
const LONG: f32 = 100.0;
/// A clause with more free literals counts for nothing.
const MOST_FREE: usize = 5;
/// Lets the variables that no lemma has had be told apart.
const IDLE: f32 = 1e-3;

/// For each literal, the rest of the clauses that it is in. All threads share it.
pub struct Index {
    variables: usize,
    clauses: Clauses,
    binary: Occurrences<Lit>,
    ternary: Occurrences<[Lit; 2]>,
    /// Where they start in `clauses`.
    long: Occurrences<usize>,
}

impl Index {
    pub fn new(cnf: &Cnf) -> Self {
        let (variables, clauses) = (cnf.variables(), cnf.normalised());
        let binary = Occurrences::new(variables, || {
            let pairs = clauses.iter().filter_map(<[Lit]>::as_array);
            pairs.flat_map(|&[a, b]| [(a, b), (b, a)])
        });
        let ternary = Occurrences::new(variables, || {
            let triples = clauses.iter().filter_map(<[Lit]>::as_array);
            triples.flat_map(|&[a, b, c]| [(a, [b, c]), (b, [a, c]), (c, [a, b])])
        });
        let long = Occurrences::new(variables, || {
            let placed = clauses.iter().scan(0, |next, clause| {
                Some((std::mem::replace(next, *next + clause.len() + 1), clause))
            });
            placed
                .filter(|it| it.1.len() > 3)
                .flat_map(|(at, clause)| clause.iter().map(move |&lit| (lit, at)))
        });
        Self { variables, clauses, binary, ternary, long }
    }

    fn long_clause(&self, at: usize) -> impl Iterator<Item = Lit> {
        self.clauses.0[at..].iter().copied().take_while(|&lit| lit != 0)
    }
}

/// What looking ahead says of a path.
#[derive(Debug, PartialEq)]
pub enum Advice {
    /// No model extends it.
    Refuted,
    /// It leaves nothing to split on.
    Solve,
    /// Split on `lit`, which is the value that leaves more freedom.
    Split {
        lit: Lit,
        /// How many variables the path decides.
        assigned: usize,
    },
}

pub struct Lookahead<'a> {
    index: &'a Index,
    /// By slot: 1 for true, -1 for false.
    values: Vec<i8>,
    trail: Vec<Lit>,
    /// By slot: how hard the open clauses push this literal to be false.
    weights: Vec<f32>,
    /// The length of the trail at the root, or `None` if the units contradict each other.
    root: Option<usize>,
    effort: usize,
}

impl<'a> Lookahead<'a> {
    pub fn new(index: &'a Index) -> Self {
        let slots = 2 * index.variables;
        let mut this = Self {
            index,
            values: vec![0; slots],
            trail: Vec::new(),
            weights: vec![1.0; slots],
            root: None,
            effort: 0,
        };
        let mut units = index.clauses.iter().filter(|it| it.len() == 1);
        this.root = units.all(|unit| this.assign(unit[0]).is_some()).then_some(this.trail.len());
        this
    }

    /// The candidates are the variables with the greatest `activity`.
    pub fn advise(&mut self, path: &[Lit], activity: &[f32]) -> Advice {
        self.try_advise(path, activity).unwrap_or(Advice::Refuted)
    }

    fn try_advise(&mut self, path: &[Lit], activity: &[f32]) -> Option<Advice> {
        self.undo(self.root?);
        path.iter().try_for_each(|&lit| self.assign(lit).map(drop))?;
        self.effort = 0;
        let mut scored = Vec::new();
        for candidate in self.candidates(activity) {
            if self.effort > EFFORT && !scored.is_empty() {
                break;
            } else if self.value(candidate) != 0 {
                continue;
            }
            match [candidate, -candidate].map(|lit| self.probe(lit)) {
                [Some(yes), Some(no)] => {
                    let lit = if yes <= no { candidate } else { -candidate };
                    scored.push(((1.0 + yes) * (1.0 + no) * (activity[variable(lit)] + IDLE), lit));
                }
                // A failed literal: the path implies its negation.
                [None, _] => _ = self.assign(-candidate)?,
                [_, None] => _ = self.assign(candidate)?,
            }
        }
        let best =
            scored.iter().filter(|it| self.value(it.1) == 0).max_by(|a, b| a.0.total_cmp(&b.0));
        Some(best.map_or(Advice::Solve, |&(_, lit)| Advice::Split {
            lit,
            assigned: self.trail.len() - self.root.unwrap_or(0),
        }))
    }

    /// The most promising of the free variables, best first. It also brings the weights up to date.
    fn candidates(&mut self, activity: &[f32]) -> Vec<Lit> {
        let rank = |free: &mut Vec<(f32, Lit)>, most: usize| {
            if free.len() > most {
                free.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0));
                free.truncate(most);
            }
            free.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        };
        let free = (1..).zip(activity).filter(|it| self.value(it.0) == 0);
        let mut free: Vec<_> = free.map(|(lit, &activity)| (activity, lit)).collect();
        rank(&mut free, WEIGHED);
        let pushes: Vec<_> =
            free.iter().map(|it| [it.1, -it.1].map(|lit| self.push(lit))).collect();
        let mean = pushes.iter().flatten().sum::<f32>() / (2 * pushes.len()) as f32;
        for ((score, lit), [yes, no]) in free.iter_mut().zip(pushes) {
            (self.weights[slot(-*lit)], self.weights[slot(*lit)]) = (yes / mean, no / mean);
            *score = (*score + IDLE).sqrt() * yes * no;
        }
        rank(&mut free, TRIED);
        free.into_iter().map(|it| it.1).collect()
    }

    /// How much the open clauses want `lit` to be true. It is never zero.
    fn push(&self, lit: Lit) -> f32 {
        let index = self.index;
        let binary = index.binary.of(lit).iter().map(|&other| self.tightness([lit, other]));
        let ternary = index.ternary.of(lit).iter().map(|&[a, b]| self.tightness([lit, a, b]));
        let long =
            index.long.of(lit).iter().map(|&at| LONG * self.tightness(index.long_clause(at)));
        0.1 + binary.chain(ternary).chain(long).sum::<f32>()
    }

    /// 1 for a clause with three free literals, more for fewer, and 0 if it is true.
    fn tightness(&self, clause: impl IntoIterator<Item = Lit>) -> f32 {
        let mut values = clause.into_iter().map(|lit| self.value(lit)).filter(|&it| it >= 0);
        let free =
            values.try_fold(0, |free, value| (value == 0 && free < MOST_FREE).then_some(free + 1));
        free.map_or(0.0, |free| PER_LITERAL.powi(3 - free as i32))
    }

    #[inline]
    fn value(&self, lit: Lit) -> i8 {
        self.values[slot(lit)]
    }

    fn probe(&mut self, lit: Lit) -> Option<f32> {
        let length = self.trail.len();
        let score = self.assign(lit);
        self.undo(length);
        score
    }

    fn undo(&mut self, length: usize) {
        for lit in self.trail.drain(length..) {
            (self.values[slot(lit)], self.values[slot(-lit)]) = (0, 0);
        }
    }

    /// `None` if it is false.
    #[inline]
    fn enqueue(&mut self, lit: Lit) -> Option<()> {
        if self.value(lit) == 0 {
            (self.values[slot(lit)], self.values[slot(-lit)]) = (1, -1);
            self.trail.push(lit);
        }
        (self.value(lit) > 0).then_some(())
    }

    /// Propagates `lit`, and measures how much that constrains the rest. `None` at a conflict.
    fn assign(&mut self, lit: Lit) -> Option<f32> {
        let (index, mut next, mut score) = (self.index, self.trail.len(), 0.0);
        self.enqueue(lit)?;
        while let Some(falsified) = self.trail.get(next).map(|lit| -lit) {
            let (binary, ternary) = (index.binary.of(falsified), index.ternary.of(falsified));
            (next, score) = (next + 1, score + ASSIGNMENT);
            self.effort += binary.len() + ternary.len();
            binary.iter().try_for_each(|&other| self.enqueue(other))?;
            for &[a, b] in ternary {
                match (self.value(a), self.value(b)) {
                    (1, _) | (_, 1) => {}
                    (0, 0) => score += self.weights[slot(a)] * self.weights[slot(b)],
                    (0, _) => self.enqueue(a)?,
                    _ => self.enqueue(b)?,
                }
            }
            for &at in index.long.of(falsified) {
                score += self.shorten(at)?;
            }
        }
        Some(score)
    }

    /// The part of `assign` for a long clause that has lost a literal.
    fn shorten(&mut self, at: usize) -> Option<f32> {
        let (mut free, mut last, mut score) = (0, 0, LONG * PER_LITERAL * PER_LITERAL);
        for lit in self.index.long_clause(at) {
            self.effort += 1;
            match self.value(lit) {
                1 => return Some(0.0),
                0 if free == MOST_FREE => return Some(0.0),
                0 => {
                    (free, last, score) =
                        (free + 1, lit, score * self.weights[slot(lit)] / PER_LITERAL)
                }
                _ => {}
            }
        }
        match free {
            0 => None,
            1 => self.enqueue(last).map(|()| 0.0),
            _ => Some(score),
        }
    }
}
