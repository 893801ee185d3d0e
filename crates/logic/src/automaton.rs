//! Transition-based generalised Büchi automata.

use crate::bdd::{Bdd, Bdds, TooLarge};
use everyrun_core::tarjan;

/// An automaton over letters in which bit `i` is the value of atom `i`. It starts in state 0, and
/// accepts a run that takes an edge of each acceptance set infinitely often.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automaton {
    /// The edges out of each state. There is at least one state.
    pub states: Vec<Vec<Edge>>,
    /// The number of acceptance sets, at most 64.
    pub sets: u32,
}

/// An edge of an [`Automaton`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// It can be taken on a letter that fits any of these.
    pub guard: Vec<Cube>,
    /// Where it leads.
    pub target: usize,
    /// A bit for each acceptance set that it is in.
    pub marks: u64,
}

/// A conjunction of atoms and negated atoms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cube {
    /// The atoms that it mentions.
    pub mask: u64,
    /// Those of them that are true.
    pub values: u64,
}

impl Edge {
    /// Whether it can be taken on `letter`.
    #[inline]
    pub fn admits(&self, letter: u64) -> bool {
        self.guard.iter().any(|cube| letter & cube.mask == cube.values)
    }
}

impl Automaton {
    /// The marks of an edge that is in every set.
    pub fn all_marks(&self) -> u64 {
        u64::MAX.unbounded_shr(64 - self.sets)
    }

    /// Whether `state` plainly accepts every word, by a loop that is always open and in every set.
    pub fn is_accepting_sink(&self, state: usize) -> bool {
        let is_open = |edge: &Edge| edge.guard.contains(&Cube::default());
        self.states[state]
            .iter()
            .any(|it| it.target == state && it.marks == self.all_marks() && is_open(it))
    }

    /// For each state, the number of its strongly connected component if an accepting cycle lies in
    /// that component.
    pub fn accepting_components(&self) -> Vec<Option<usize>> {
        let components = tarjan::components(&self.states, |edge| edge.target);
        let mut marks = vec![None; self.states.len()];
        for (edges, &component) in self.states.iter().zip(&components) {
            for edge in edges.iter().filter(|edge| components[edge.target] == component) {
                *marks[component].get_or_insert(0) |= edge.marks;
            }
        }
        let is_accepting = |&component: &usize| marks[component] == Some(self.all_marks());
        components.into_iter().map(|component| Some(component).filter(is_accepting)).collect()
    }

    /// Whether it has some infinite run, accepting or not, on every word. The test is cheap, and
    /// says yes only if such a run can be chosen letter by letter.
    pub fn never_blocks(&self) -> bool {
        self.can_always_move(&mut Bdds::new(5_000_000)).unwrap_or(false)
    }

    /// The greatest set of states that can stay in the set on every letter must hold the first.
    fn can_always_move(&self, bdds: &mut Bdds) -> Result<bool, TooLarge> {
        let mut is_safe = vec![true; self.states.len()];
        let mut has_changed = true;
        while has_changed && is_safe[0] {
            has_changed = false;
            for (state, edges) in self.states.iter().enumerate().rev() {
                let mut letters = Bdd::FALSE;
                for &cube in edges.iter().filter(|it| is_safe[it.target]).flat_map(|it| &it.guard) {
                    let cube = bdds.cube(cube)?;
                    letters = bdds.or(letters, cube)?;
                }
                if letters != Bdd::TRUE {
                    has_changed |= std::mem::take(&mut is_safe[state]);
                }
            }
        }
        Ok(is_safe[0])
    }
}
