//! What a search that is cut short hands on to the next.

use everyrun_circuit::{Circuit, Lit, Reduced};
use everyrun_core::Journal;
use serde::{Deserialize, Serialize};

/// In terms of the circuit in hand.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    /// How many frames have no bad state.
    pub clear_frames: usize,
    /// Clauses over latches that IC3 has found useful. They are proved again before they are used.
    pub hints: Vec<Vec<Lit>>,
}

/// Keeps progress in a journal, where a literal is twice the index of a latch in the original circuit, and
/// one more if it is negated. So a release that reduces a circuit otherwise can still use it.
pub struct Logbook<'a> {
    journal: &'a dyn Journal,
    /// By node of the reduced circuit, the saved form of its latch.
    names: Vec<Option<Lit>>,
}

impl<'a> Logbook<'a> {
    pub fn new(journal: &'a dyn Journal, original: &Circuit, reduced: &Reduced) -> Self {
        let mut indices = vec![None; original.aig.size()];
        original
            .latches
            .iter()
            .enumerate()
            .for_each(|(index, it)| indices[it.lit.node()] = Some(Lit::of(index)));
        Self { journal, names: reduced.origins.iter().map(|it| indices[it.node()]).collect() }
    }

    pub fn read(&self) -> Progress {
        let saved = self.journal.resume().and_then(|it| postcard::from_bytes::<Progress>(&it).ok());
        let names = self
            .names
            .iter()
            .enumerate()
            .filter_map(|(node, name)| Some((name.as_ref()?.node(), Lit::of(node))));
        let nodes: rustc_hash::FxHashMap<_, _> = names.collect();
        saved.unwrap_or_default().renamed(|node| nodes.get(&node).copied())
    }

    pub fn is_due(&self) -> bool {
        self.journal.is_due()
    }

    pub fn write(&self, progress: &Progress) {
        let saved = progress.renamed(|node| self.names[node]);
        self.journal.commit(postcard::to_stdvec(&saved).expect("every list has a length"));
    }
}

impl Progress {
    /// Drops the literals that have no new name.
    fn renamed(&self, name: impl Fn(usize) -> Option<Lit>) -> Self {
        let hint = |hint: &Vec<Lit>| {
            hint.iter().filter_map(|it| Some(name(it.node())? ^ it.is_negated())).collect()
        };
        Self { hints: self.hints.iter().map(hint).collect(), ..*self }
    }
}
