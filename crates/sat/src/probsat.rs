//! Local search: Balint and Schöning's probSAT. It finds models of random formulas that are far
//! beyond systematic search, and can refute nothing.

use crate::cnf::{Clauses, Cnf, Lit, Occurrences, variable};

/// The clauses that one call visits, in about a millisecond.
const EFFORT: usize = 1 << 18;

pub struct ProbSat {
    clauses: Clauses,
    /// Where each clause starts, and one more.
    starts: Vec<usize>,
    occurrences: Occurrences<u32>,
    model: Vec<bool>,
    /// By clause: how many of its literals are true.
    support: Vec<u32>,
    /// Every false clause, and some that have become true since they were listed.
    listed: Vec<u32>,
    is_listed: Vec<bool>,
    /// The odds of a flip, by how many clauses it makes false.
    odds: [f32; 32],
    random: fastrand::Rng,
}

impl ProbSat {
    /// `None` if the formula has too many clauses to number, or an empty one.
    pub fn new(cnf: &Cnf) -> Option<Self> {
        // With a fixed seed, each resumed run would repeat the same walk.
        let (clauses, mut random) = (cnf.normalised(), fastrand::Rng::new());
        let ends = clauses.0.iter().zip(1..).filter(|it| *it.0 == 0).map(|it| it.1);
        let starts: Vec<_> = std::iter::once(0).chain(ends).collect();
        let count = u32::try_from(starts.len() - 1)
            .ok()
            .filter(|_| clauses.iter().all(|it| !it.is_empty()))?;
        let occurrences = Occurrences::new(cnf.variables(), || {
            clauses
                .iter()
                .zip(0..)
                .flat_map(|(clause, id)| clause.iter().map(move |&lit| (lit, id)))
        });
        let model: Vec<_> = (0..cnf.variables()).map(|_| random.bool()).collect();
        let is_true = |lit: &&Lit| model[variable(**lit)] == (**lit > 0);
        let support = clauses.iter().map(|it| it.iter().filter(is_true).count() as u32).collect();
        // The paper's functions: a polynomial for 3-SAT, and exponentials for longer clauses.
        let length = clauses.0.len() as f32 / count as f32 - 1.0;
        let odds = std::array::from_fn(|breaks| match length < 3.5 {
            true => (1.0 + breaks as f32).powf(-2.38),
            false => (0.85 * length.min(7.0) - 0.55).powi(-(breaks as i32)),
        });
        let (listed, is_listed) = ((0..count).collect(), vec![true; count as usize]);
        Some(Self { clauses, starts, occurrences, model, support, listed, is_listed, odds, random })
    }

    /// Goes on until it has a model, or has made its effort.
    pub fn walk(&mut self) -> Option<&[bool]> {
        let (mut sums, mut visits) = (Vec::new(), 0);
        while visits < EFFORT {
            let Some(clause) = self.false_clause() else { return Some(&self.model) };
            let lits = &self.clauses.0[self.starts[clause]..self.starts[clause + 1] - 1];
            sums.clear();
            let mut sum = 0.0;
            for &lit in lits {
                let at_risk = self.occurrences.of(-lit);
                let breaks = at_risk.iter().filter(|&&it| self.support[it as usize] == 1).count();
                sum += self.odds[breaks.min(self.odds.len() - 1)];
                sums.push(sum);
                visits += 1 + at_risk.len();
            }
            let point = self.random.f32() * sum;
            self.make_true(lits[sums.partition_point(|&it| it < point).min(lits.len() - 1)]);
        }
        None
    }

    fn false_clause(&mut self) -> Option<usize> {
        loop {
            let at = self.random.choice(0..self.listed.len())?;
            let clause = self.listed[at] as usize;
            if self.support[clause] == 0 {
                return Some(clause);
            }
            self.listed.swap_remove(at);
            self.is_listed[clause] = false;
        }
    }

    fn make_true(&mut self, lit: Lit) {
        self.model[variable(lit)] = lit > 0;
        self.occurrences.of(lit).iter().for_each(|&it| self.support[it as usize] += 1);
        for &clause in self.occurrences.of(-lit) {
            let at = clause as usize;
            self.support[at] -= 1;
            if self.support[at] == 0 && !std::mem::replace(&mut self.is_listed[at], true) {
                self.listed.push(clause);
            }
        }
    }
}
