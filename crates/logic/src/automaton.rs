//! Transition-based generalised Büchi automata.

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
}
