//! Classes of linear-time properties, decided on the automata of a formula and its negation.

use super::graph::Graph;
use super::nnf::Nnf;
use super::{BUDGET, automaton, require_linear, safety};
use crate::Formula;

/// What is known of the set of words on which a formula holds. `None` is too costly to decide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Language {
    /// Some word satisfies it.
    pub is_satisfiable: Option<bool>,
    /// Every word satisfies it.
    pub is_valid: Option<bool>,
    /// Every word that violates it has a prefix that settles so.
    pub is_safety: Option<bool>,
    /// Every word that satisfies it has a prefix that settles so.
    pub is_guarantee: Option<bool>,
    /// No prefix settles that it is violated.
    pub is_liveness: Option<bool>,
}

/// A class of properties, and whether one formula is in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    /// One word.
    pub name: &'static str,
    /// What it says of a formula.
    pub meaning: &'static str,
    /// `None` if that is not decided.
    pub applies: Option<bool>,
}

impl Language {
    /// The same facts, for showing.
    pub fn classes(&self) -> [Class; 5] {
        [
            ("valid", "every run satisfies it", self.is_valid),
            ("unsatisfiable", "no run satisfies it", self.is_satisfiable.map(|it| !it)),
            ("safety", "a run that violates it shows so after finitely many steps", self.is_safety),
            (
                "guarantee",
                "a run that satisfies it shows so after finitely many steps",
                self.is_guarantee,
            ),
            ("liveness", "no finite run can violate it", self.is_liveness),
        ]
        .map(|(name, meaning, applies)| Class { name, meaning, applies })
    }

    /// Decides these exactly, with the atoms taken to be independent. Gives `None` for a formula
    /// that [`translate`](super::translate) refuses whatever its automaton's size.
    pub fn of(formula: &Formula<usize>) -> Option<Self> {
        require_linear(formula).ok()?;
        let mut nnf = Nnf::new(BUDGET / 4);
        let Ok(ids) = nnf.both(formula) else { return Some(Self::default()) };
        let [graph, complement] = ids.map(|id| {
            nnf.bdds.budget = BUDGET / 4;
            automaton(&mut nnf, id).ok()
        });
        let bdds = &mut nnf.bdds;
        let mut is_safety = |graph: &Option<Graph>, complement: &Option<Graph>| {
            bdds.budget = BUDGET / 8;
            safety::is_safety(graph.as_ref()?, complement.as_ref()?, bdds).ok()
        };
        Some(Self {
            is_satisfiable: graph.as_ref().map(|it| !it.is_empty()),
            is_valid: complement.as_ref().map(Graph::is_empty),
            is_safety: is_safety(&graph, &complement),
            is_guarantee: is_safety(&complement, &graph),
            is_liveness: graph.and_then(|graph| {
                bdds.budget = BUDGET / 8;
                Some(safety::by_prefixes(&graph, true, bdds).ok()?.is_empty())
            }),
        })
    }
}
