//! Safety in the sense of Alpern and Schneider, and the subset construction that it allows.
//!
//! A trimmed automaton has a run on a finite word exactly if that word can be continued into its
//! language. So, with acceptance ignored, it accepts the language's safety closure.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::graph::{Arc, Graph};
use crate::bdd::{Bdd, Bdds, TooLarge};

/// Whether every word outside the language of `graph` has a bad prefix. Both must be trimmed.
pub fn is_safety(graph: &Graph, complement: &Graph, bdds: &mut Bdds) -> Result<bool, TooLarge> {
    let (product, _) = explore((0, 0), bdds, |&(p, q), bdds| {
        let mut arcs = Vec::new();
        bdds.spend(graph.0[p].len() * complement.0[q].len())?;
        for a in &graph.0[p] {
            for b in &complement.0[q] {
                let letters = bdds.and(a.letters, b.letters)?;
                arcs.extend((letters != Bdd::FALSE).then_some((
                    (a.target, b.target),
                    b.missing,
                    letters,
                )));
            }
        }
        Ok(arcs)
    })?;
    Ok(product.trimmed().is_empty())
}

/// A deterministic automaton for the words with no bad prefix for `graph`, or else for those with one.
pub fn by_prefixes(graph: &Graph, wants_bad: bool, bdds: &mut Bdds) -> Result<Graph, TooLarge> {
    let initial = if graph.is_empty() { Vec::new() } else { vec![0] };
    let (mut subsets, states) = explore(initial, bdds, |subset: &Vec<usize>, bdds| {
        let mut arcs: Vec<_> = subset.iter().flat_map(|&state| &graph.0[state]).collect();
        arcs.sort_unstable();
        let mut parts = vec![(Vec::new(), 0, Bdd::TRUE)];
        for alike in arcs.chunk_by(|a, b| a.target == b.target) {
            let letters =
                alike.iter().try_fold(Bdd::FALSE, |all, arc| bdds.or(all, arc.letters))?;
            for (targets, _, part) in std::mem::take(&mut parts) {
                bdds.spend(20 + targets.len())?;
                let (inside, outside) = (bdds.and(part, letters)?, bdds.and(part, !letters)?);
                if inside != Bdd::FALSE {
                    parts.push(([&targets[..], &[alike[0].target]].concat(), 0, inside));
                }
                parts.extend((outside != Bdd::FALSE).then_some((targets, 0, outside)));
            }
        }
        Ok(parts)
    })?;
    for (arcs, subset) in subsets.0.iter_mut().zip(states) {
        let missing = if subset.is_empty() == wants_bad { 0 } else { u64::MAX };
        arcs.iter_mut().for_each(|arc| arc.missing = missing);
    }
    Ok(subsets.trimmed())
}

/// The graph that is reachable by `moves`, each a target, its missing sets and its letters; and
/// what each of its states stands for.
fn explore<S: Clone + Eq + Hash>(
    initial: S,
    bdds: &mut Bdds,
    moves: impl Fn(&S, &mut Bdds) -> Result<Vec<(S, u64, Bdd)>, TooLarge>,
) -> Result<(Graph, Vec<S>), TooLarge> {
    let mut numbers = FxHashMap::from_iter([(initial.clone(), 0)]);
    let (mut graph, mut states) = (Graph(Vec::new()), vec![initial]);
    while let Some(state) = states.get(graph.0.len()) {
        let moves = moves(state, bdds)?;
        bdds.spend(50 + 20 * moves.len())?;
        let arc = |(target, missing, letters)| {
            let target = *numbers.entry(target).or_insert_with_key(|target: &S| {
                states.push(target.clone());
                states.len() - 1
            });
            Arc { target, missing, letters }
        };
        graph.0.push(moves.into_iter().map(arc).collect());
    }
    Ok((graph, states))
}
