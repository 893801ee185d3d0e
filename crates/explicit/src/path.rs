//! Shortest paths, without a parent for each state.
//!
//! A state's predecessor is found by expanding the level before it again. Of several, the least is
//! taken, so a path does not depend on which thread came first.

use everyrun_core::{Budget, Cause, Model, Successors};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::bfs::Bfs;
use crate::levels::WIDE;
use crate::store::Store;
use crate::team::Node;

/// A predecessor for each state on the paths to some targets.
#[derive(Default)]
pub struct Parents(FxHashMap<Node, Node>);

/// One thread's part in the search of one level.
struct Sweep<S> {
    scratch: S,
    buffer: Vec<u64>,
    out: Successors,
    /// For each child, its least predecessor so far.
    least: FxHashMap<Node, (Vec<u64>, Node)>,
}

impl Parents {
    /// Traces `targets`, each a level, a state and its number, back to initial states.
    pub fn find<M: Model, O>(
        bfs: &Bfs<M, O>,
        mut targets: Vec<(usize, Vec<u64>, Node)>,
    ) -> Result<Self, Cause> {
        let (Bfs { model, store, levels, means, .. }, team) = (bfs, bfs.means.team);
        // What was found must be shown, even though time has run out.
        let budget = Budget::new(means.budget.memory());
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
            children.extend(
                std::iter::from_fn(|| targets.pop_if(|it| it.0 == level + 1))
                    .map(|it| (it.1, it.2)),
            );
            let wanted: FxHashMap<_, _> = children.drain(..).collect();
            let pieces: Vec<_> = levels.pieces(level).collect();
            let threads = if levels.width(level) < WIDE { 1 } else { sweeps.len() };
            sweeps[..threads].par_iter_mut().enumerate().for_each(|(thread, sweep)| {
                let ids = pieces.iter().skip(thread).step_by(threads).cloned().flatten();
                ids.for_each(|id| sweep.visit(*model, store, team.node(id), &wanted));
            });
            let own: Vec<_> =
                sweeps[..threads].iter_mut().flat_map(|it| it.least.drain()).collect();
            let mut found = team.share(own)?.concat();
            found.sort_unstable();
            found.dedup_by_key(|(child, _)| *child);
            for (child, parent) in found {
                parents.insert(child, parent.1);
                children.push(parent);
            }
        }
        Ok(Self(parents))
    }

    /// From an initial state to `target`. It is empty for id 0, which stands for no state.
    pub fn nodes(&self, target: Node) -> impl Iterator<Item = Node> + use<> {
        let last = Some(target).filter(|it| it.id != 0);
        Vec::from_iter(std::iter::successors(last, |node| self.0.get(node).copied()))
            .into_iter()
            .rev()
    }
}

impl<S> Sweep<S> {
    fn visit<M: Model<Scratch = S>>(
        &mut self,
        model: &M,
        store: &Store,
        node: Node,
        wanted: &FxHashMap<Vec<u64>, Node>,
    ) {
        let state = store.get(node.id, &mut self.buffer);
        self.out.clear();
        model.expand(state, &mut self.scratch, &mut self.out);
        for &child in self.out.states.iter().filter_map(|successor| wanted.get(successor)) {
            if self.least.get(&child).is_none_or(|(least, _)| state < &least[..]) {
                self.least.insert(child, (state.to_vec(), node));
            }
        }
    }
}
