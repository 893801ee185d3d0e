//! Signals that no frame has told apart so far.

use everyrun_circuit::{Equality, Lit};
use rustc_hash::FxHashMap;

pub struct Classes {
    /// Each node that is not the first of its class, in ascending order, with that first one.
    pub equalities: Vec<Equality>,
}

impl Classes {
    /// One class, of the constant and these nodes, each with a value that it can have.
    pub fn new(nodes: impl Iterator<Item = (usize, bool)>) -> Self {
        Self { equalities: nodes.map(|(node, value)| (node, value.into())).collect() }
    }

    /// Splits classes by a frame of 64 runs. Tells whether any was split.
    pub fn refine(&mut self, word: impl Fn(Lit) -> u64) -> bool {
        let mut firsts = FxHashMap::default();
        self.equalities.retain_mut(|(node, first)| {
            let difference = word(Lit::of(*node)) ^ word(*first);
            if difference != 0 {
                let own = Lit::of(*node) ^ first.is_negated();
                *first =
                    *firsts.entry((first.node(), difference)).or_insert(own) ^ first.is_negated();
            }
            first.node() != *node
        });
        !firsts.is_empty()
    }

    pub fn has(&self, equality: Equality) -> bool {
        self.equalities.binary_search(&equality).is_ok()
    }
}
