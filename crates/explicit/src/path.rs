//! Shortest paths, without a parent for each state.
//!
//! A state's predecessor is found by expanding the level before it again. Of several, the least is
//! taken, so a path does not depend on which thread came first.

use everyrun_core::{Budget, Model, Successors};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::bfs::{Levels, WIDE};
use crate::store::{Id, Store};

/// A predecessor for each state on the paths to some targets.
#[derive(Default)]
pub struct Parents(FxHashMap<Id, Id>);

/// One thread's part in the search of one level.
struct Sweep<S> {
    scratch: S,
    buffer: Vec<u64>,
    out: Successors,
    /// For each child, its least predecessor so far.
    least: FxHashMap<Id, (Vec<u64>, Id)>,
}

impl Parents {
    /// Traces `targets`, each with its level, back to initial states.
    pub fn find<M: Model>(
        model: &M,
        store: &Store,
        levels: &Levels,
        budget: &Budget,
        mut targets: Vec<(usize, Id)>,
    ) -> Self {
        // What was found must be shown, even though time has run out.
        let budget = Budget::new(budget.memory());
        let sweep = |_| Sweep {
            scratch: model.scratch(&budget),
            buffer: Vec::new(),
            out: Successors::default(),
            least: FxHashMap::default(),
        };
        let mut sweeps: Vec<_> = (0..rayon::current_num_threads()).map(sweep).collect();
        let (mut parents, mut children) = (FxHashMap::default(), Vec::new());
        targets.sort_unstable();
        for level in (0..targets.last().map_or(0, |target| target.0)).rev() {
            children.extend(std::iter::from_fn(|| Some(targets.pop_if(|it| it.0 == level + 1)?.1)));
            let wanted: FxHashMap<_, _> = children
                .drain(..)
                .map(|id| (store.get(id, &mut Vec::new()).to_vec(), id))
                .collect();
            let pieces: Vec<_> = levels.pieces(level).collect();
            let threads = if levels.width(level) < WIDE { 1 } else { sweeps.len() };
            sweeps[..threads].par_iter_mut().enumerate().for_each(|(thread, sweep)| {
                let ids = pieces.iter().skip(thread).step_by(threads).cloned().flatten();
                ids.for_each(|id| sweep.visit(model, store, id, &wanted));
            });
            let mut found: Vec<_> =
                sweeps[..threads].iter_mut().flat_map(|it| it.least.drain()).collect();
            found.sort_unstable();
            found.dedup_by_key(|(child, _)| *child);
            for (child, (_, parent)) in found {
                parents.insert(child, parent);
                children.push(parent);
            }
        }
        Self(parents)
    }

    /// From an initial state to `target`.
    pub fn ids(&self, target: Id) -> impl Iterator<Item = Id> + use<> {
        let ids: Vec<_> =
            std::iter::successors(Some(target), |id| self.0.get(id).copied()).collect();
        ids.into_iter().rev()
    }
}

impl<S> Sweep<S> {
    fn visit<M: Model<Scratch = S>>(
        &mut self,
        model: &M,
        store: &Store,
        id: Id,
        wanted: &FxHashMap<Vec<u64>, Id>,
    ) {
        let state = store.get(id, &mut self.buffer);
        self.out.clear();
        model.expand(state, &mut self.scratch, &mut self.out);
        for &child in self.out.states.iter().filter_map(|successor| wanted.get(successor)) {
            if self.least.get(&child).is_none_or(|(least, _)| state < &least[..]) {
                self.least.insert(child, (state.to_vec(), id));
            }
        }
    }
}
