//! One thread's work on guiding paths: cube-and-conquer (Heule and others, 2011), with the cubes made as
//! they are needed.

use std::sync::OnceLock;

use crate::board::Board;
use crate::cdcl::Cdcl;
use crate::cnf::{Cnf, Lit};
use crate::lookahead::{Advice, Index, Lookahead};
use crate::paths::{Claim, Path};

/// The conflicts that a path gets before it is split.
const PATIENCE: i32 = 600;
/// How far the cutoff moves after one path.
const STEP: f32 = 0.1;
/// What is left of a variable's activity after one path.
const DECAY: f32 = 0.9;

pub struct Conqueror<'a> {
    cnf: &'a Cnf,
    board: &'a Board,
    thread: usize,
    cdcl: Cdcl<'a>,
    patience: i32,
    /// The first thread to need it makes it, so an easy formula has none.
    index: &'a OnceLock<Index>,
    lookahead: Option<Lookahead<'a>>,
    activity: Vec<f32>,
    last: Path,
    /// A path is split without a try if its decisions times the variables that they fix are fewer.
    cutoff: f32,
}

impl<'a> Conqueror<'a> {
    pub fn new(
        cnf: &'a Cnf,
        board: &'a Board,
        index: &'a OnceLock<Index>,
        thread: usize,
        mut cdcl: Cdcl<'a>,
    ) -> Self {
        let mut activity = vec![0.0; cnf.variables()];
        cdcl.drain_activity(&mut activity);
        Self {
            cnf,
            board,
            thread,
            cdcl,
            patience: PATIENCE,
            index,
            lookahead: None,
            activity,
            last: Path::new(),
            cutoff: 0.0,
        }
    }

    /// Refutes or splits one path. Returns whether this process has any.
    pub fn advance(&mut self) -> bool {
        let Some(claim) = self.board.lock().frontier.claim(self.thread, &self.last) else {
            return false;
        };
        let (Claim::Free(path) | Claim::Taken(path)) = &claim;
        path.clone_into(&mut self.last);
        // The lookahead needs to know which variables are active.
        if self.lookahead.is_none() && (self.conquer(path) || self.board.is_over()) {
            return true;
        }
        let index = self.index.get_or_init(|| Index::new(self.cnf));
        let lookahead = self.lookahead.get_or_insert_with(|| Lookahead::new(index));
        match lookahead.advise(path, &self.activity) {
            Advice::Refuted => self.board.refute(path),
            Advice::Solve => _ = self.conquer(path),
            Advice::Split { lit, assigned } => {
                let depth = ((path.len() + 1) * (assigned + 1)) as f32;
                let is_ripe = matches!(claim, Claim::Free(_)) && depth >= self.cutoff;
                if !(is_ripe && self.try_at(depth, path)) {
                    self.board.lock().frontier.split(path, lit);
                }
            }
        }
        true
    }

    /// Tries a path, and moves the cutoff towards the paths that take half the patience.
    fn try_at(&mut self, depth: f32, path: &[Lit]) -> bool {
        let before = self.cdcl.conflicts();
        let is_decided = self.conquer(path);
        let used = (self.cdcl.conflicts() - before) as f32 / self.patience as f32;
        self.cutoff = match is_decided {
            true => self.cutoff * (1.0 + STEP * (used - 0.5)),
            false => depth.min(2.0 * self.cutoff + 1.0).max(self.cutoff * (1.0 + STEP)),
        };
        is_decided
    }

    fn conquer(&mut self, path: &[Lit]) -> bool {
        let is_decided = self.cdcl.solve(path, Some(self.patience));
        self.activity.iter_mut().for_each(|it| *it *= DECAY);
        self.cdcl.drain_activity(&mut self.activity);
        is_decided
    }
}

#[cfg(test)]
mod tests {
    use everyrun_core::Budget;
    use fastrand::Rng;

    use super::*;
    use crate::board::State;
    use crate::cdcl::Trade;
    use crate::cnf::{Answer, Clauses, variable};
    use crate::lemmas::{LONGEST, Ration};

    const ALL: Ration = Ration { longest: LONGEST, literals: usize::MAX };

    /// Random clauses that `model` satisfies. As many would be satisfied by its opposite, which hides it.
    fn hide(model: &[bool], random: &mut Rng) -> Cnf {
        let mut clauses = Clauses::default();
        for _ in 0..model.len() * 9 / 2 {
            let length = *random.choice(&[3, 3, 3, 3, 3, 3, 3, 4, 6]).expect("there are lengths");
            let agreeing = random.usize(1..length);
            let variables: Vec<_> = (0..length).map(|_| random.usize(..model.len())).collect();
            let lit = |(at, it): (usize, usize)| {
                (it as Lit + 1) * if model[it] == (at < agreeing) { 1 } else { -1 }
            };
            clauses.push(variables.into_iter().enumerate().map(lit));
        }
        Cnf::new(clauses)
    }

    /// The crate's two invariants, with solvers that split and simplify at every turn.
    #[test]
    fn a_model_satisfies_every_lemma_and_stays_on_one_path() {
        let cases = std::env::var("EVERYRUN_CASES").map_or(400, |it| it.parse().unwrap()) / 4;
        let (mut refuted, mut imported) = (0, 0);
        for seed in 0..cases {
            let mut random = Rng::with_seed(seed);
            let model: Vec<_> = (0..random.usize(10..250)).map(|_| random.bool()).collect();
            let is_true = |&lit: &Lit| model[variable(lit)] == (lit > 0);
            let (cnf, index) = (hide(&model, &mut random), OnceLock::new());
            let board = Board::new(State::default(), &Budget::default(), true);
            board.lock().frontier.extend([Path::new()]);
            let conqueror = |id| {
                let options =
                    [("lucky", 0), ("elimint", 5), ("inprobeint", 1), ("elimboundmin", 8)];
                let cdcl = Cdcl::new(
                    &cnf,
                    &board,
                    id,
                    &options,
                    Trade { exports: LONGEST, imports: 10, dowry: ALL },
                );
                Conqueror {
                    patience: 1 << random.u8(..7),
                    ..Conqueror::new(&cnf, &board, &index, id as usize, cdcl)
                }
            };
            let mut threads = [0, 1, 2].map(conqueror);
            while !board.is_over() {
                assert!(threads[random.usize(..3)].advance());
                let homes =
                    board.lock().frontier.paths().filter(|it| it.iter().all(is_true)).count();
                assert_eq!(homes, 1, "seed {seed}");
            }
            let state = board.lock();
            assert!(state.pool.best(ALL).iter().all(|it| it.iter().any(is_true)), "seed {seed}");
            assert!(
                matches!(&state.answer, Some(Answer::Satisfiable(it)) if cnf.is_satisfied_by(it))
            );
            (refuted, imported) = (refuted + state.refuted, imported + state.imported);
        }
        assert!(
            refuted > cases && imported > cases,
            "{refuted} paths and {imported} lemmas test too little"
        );
    }
}
