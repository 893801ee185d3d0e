//! Finds the shortest good or bad prefix of a propositional formula about the future.
//!
//! Progression can miss for a while that what is owed is contradictory, or certain. Automata for the
//! formula and its negation cannot (Bauer, Leucker and Schallhart, 2011): as every state of each can
//! reach acceptance, a prefix is bad just when the first has no run on it, and good when the second
//! has none. Their subsets are built as the stream reaches them.

use std::sync::Arc;

use everyrun_logic::{Automaton, Binary, Formula, Kind, Unary, translate};
use hashbrown::HashMap;
use indexmap::IndexSet;

use crate::eval::Eval;
use crate::graph::Lit;

/// When so many moves are known, they are forgotten.
const MOST_MOVES: usize = 1 << 14;

/// The states that each automaton can be in.
type Subsets = [Vec<usize>; 2];

#[derive(Clone, Debug)]
pub struct Prefixes {
    automata: Arc<[Automaton; 2]>,
    atoms: Vec<Lit>,
    states: IndexSet<Subsets>,
    moves: HashMap<(usize, u64), usize>,
    current: usize,
}

impl Prefixes {
    /// `None` if the formula has a past or bounds, or if its automata are too large.
    pub fn new(formula: &Formula<usize>, atoms: Vec<Lit>) -> Option<Self> {
        let is_foreign = |it: &Formula<usize>| {
            it.bound().is_some()
                || matches!(
                    it.kind,
                    Kind::Unary(Unary::Previous | Unary::Once(_) | Unary::Historically(_), _)
                        | Kind::Binary(Binary::Since(_), ..)
                )
        };
        if formula.find(&is_foreign).is_some() {
            return None;
        }
        let automata =
            [translate(formula).ok()?, translate(&formula.clone().unary(Unary::Not)).ok()?];
        let start = automata
            .each_ref()
            .map(|it| if it.states[0].is_empty() { Vec::new() } else { vec![0] });
        Some(Self {
            automata: automata.into(),
            atoms,
            states: IndexSet::from([start]),
            moves: HashMap::new(),
            current: 0,
        })
    }

    /// The formula's truth on every continuation, if that is the same.
    #[inline]
    pub fn verdict(&self) -> Option<bool> {
        self.states[self.current].iter().position(Vec::is_empty).map(|it| it == 1)
    }

    #[inline]
    pub fn step(&mut self, eval: &mut Eval) {
        let letter =
            self.atoms.iter().rev().fold(0, |all, &it| all << 1 | u64::from(eval.holds(it)));
        self.current =
            self.moves.get(&(self.current, letter)).copied().unwrap_or_else(|| self.learn(letter));
    }

    fn learn(&mut self, letter: u64) -> usize {
        let next = [0, 1].map(|side| {
            let edges = self.states[self.current][side]
                .iter()
                .flat_map(|&it| &self.automata[side].states[it]);
            let mut targets: Vec<_> =
                edges.filter(|it| it.admits(letter)).map(|it| it.target).collect();
            targets.sort_unstable();
            targets.dedup();
            targets
        });
        if self.moves.len() == MOST_MOVES {
            self.moves.clear();
            self.states = IndexSet::from([next]);
            return 0;
        }
        let next = self.states.insert_full(next).0;
        self.moves.insert((self.current, letter), next);
        next
    }
}
