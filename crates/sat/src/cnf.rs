//! Formulas, and what can be said of them.

use serde::{Deserialize, Serialize};

/// A variable, counted from 1, or its negation.
pub type Lit = i32;

/// A place for each variable, counted from 0.
pub fn variable(lit: Lit) -> usize {
    lit.unsigned_abs() as usize - 1
}

/// A place for each literal, next to that of its negation.
pub fn slot(lit: Lit) -> usize {
    2 * variable(lit) + usize::from(lit < 0)
}

/// Clauses end to end, each closed by a zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clauses(pub Vec<Lit>);

impl Clauses {
    pub fn push(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.0.extend(clause.into_iter().chain([0]));
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Lit]> {
        self.0.split_inclusive(|&lit| lit == 0).map(|clause| &clause[..clause.len() - 1])
    }
}

/// A formula in conjunctive normal form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cnf {
    variables: usize,
    pub(crate) clauses: Clauses,
}

impl Cnf {
    pub(crate) fn new(clauses: Clauses) -> Self {
        let variables = clauses.0.iter().map(|lit| lit.unsigned_abs() as usize).max().unwrap_or(0);
        Self { variables, clauses }
    }

    /// The greatest variable that occurs.
    pub fn variables(&self) -> usize {
        self.variables
    }

    /// The clauses, in the order given.
    pub fn clauses(&self) -> impl Iterator<Item = &[i32]> {
        self.clauses.iter()
    }

    /// Whether `model` has a value for each variable, and makes each clause true.
    pub fn is_satisfied_by(&self, model: &[bool]) -> bool {
        let is_true = |&lit: &Lit| model[variable(lit)] == (lit > 0);
        model.len() == self.variables && self.clauses().all(|clause| clause.iter().any(is_true))
    }

    /// The clauses without repeated literals, and without those that are always true.
    pub(crate) fn normalised(&self) -> Clauses {
        let (mut clauses, mut lits) = (Clauses::default(), Vec::new());
        for clause in self.clauses() {
            clause.clone_into(&mut lits);
            lits.sort_unstable_by_key(|&lit| slot(lit));
            lits.dedup();
            if lits.windows(2).all(|pair| pair[0] != -pair[1]) {
                clauses.push(lits.iter().copied());
            }
        }
        clauses
    }
}

/// Whether a formula has a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// The value of each variable, in order. It has been checked against the formula.
    Satisfiable(Vec<bool>),
    /// There is none.
    Unsatisfiable,
}

/// A list for each literal, all in one allocation.
pub struct Occurrences<T> {
    /// By slot, and one more.
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy + Default> Occurrences<T> {
    /// A counting sort, which goes through `entries` twice.
    pub fn new<I: Iterator<Item = (Lit, T)>>(variables: usize, entries: impl Fn() -> I) -> Self {
        let mut starts = vec![0; 2 * variables + 1];
        entries().for_each(|(lit, _)| starts[slot(lit)] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut items = vec![T::default(); starts[2 * variables]];
        for (lit, item) in entries() {
            starts[slot(lit)] -= 1;
            items[starts[slot(lit)]] = item;
        }
        Self { starts, items }
    }

    #[inline]
    pub fn of(&self, lit: Lit) -> &[T] {
        &self.items[self.starts[slot(lit)]..self.starts[slot(lit) + 1]]
    }
}
