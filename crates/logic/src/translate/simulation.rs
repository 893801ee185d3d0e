//! Reduction by bisimulation, and by direct simulation as in Somenzi and Bloem (CAV 2000).

use rustc_hash::FxHashMap;

use super::graph::{Arc, Graph, merge};
use crate::bdd::{Bdd, Bdds, TooLarge};

/// The relation is a square table.
const MAX_STATES: usize = 2_000;

/// Shrinks a trimmed automaton as far as the budget allows.
pub fn reduce(mut graph: Graph, bdds: &mut Bdds) -> Graph {
    // Each pass is whole or has no effect, so running out is harmless.
    _ = passes(&mut graph, bdds);
    graph
}

fn passes(graph: &mut Graph, bdds: &mut Bdds) -> Result<(), TooLarge> {
    *graph = bisimulation(graph, bdds)?;
    loop {
        let before = graph.size();
        // Marks between components are free, and either extreme lets some states match.
        for between in [u64::MAX, 0] {
            graph.reset_idle_marks(between);
            *graph = simulation(graph, bdds)?;
        }
        graph.compact_sets();
        if graph.size() >= before {
            return Ok(());
        }
    }
}

/// Splits classes until the states of each have the same arcs.
fn bisimulation(graph: &Graph, bdds: &mut Bdds) -> Result<Graph, TooLarge> {
    let (mut classes, mut count) = (vec![0; graph.0.len()], 1);
    loop {
        let mut numbers = FxHashMap::default();
        let mut refined = Vec::new();
        for (arcs, &class) in graph.0.iter().zip(&classes) {
            bdds.spend(20)?;
            let fresh = numbers.len();
            refined
                .push(*numbers.entry((class, redirected(arcs, &classes, bdds)?)).or_insert(fresh));
        }
        if numbers.len() == count {
            let mut states = vec![Vec::new(); count];
            numbers.into_keys().for_each(|(class, arcs)| states[class] = arcs);
            return Ok(Graph(states));
        }
        (classes, count) = (refined, numbers.len());
    }
}

fn redirected(arcs: &[Arc], classes: &[usize], bdds: &mut Bdds) -> Result<Vec<Arc>, TooLarge> {
    let mut arcs = arcs.iter().map(|&arc| Arc { target: classes[arc.target], ..arc }).collect();
    merge(&mut arcs, bdds)?;
    Ok(arcs)
}

/// Merges states that simulate each other, and takes from each arc the letters of better ones.
fn simulation(graph: &Graph, bdds: &mut Bdds) -> Result<Graph, TooLarge> {
    let count = graph.0.len();
    if count > MAX_STATES {
        return Err(TooLarge);
    }
    let below = preorder(graph, bdds)?;
    let first_equal = |p: usize| (0..p).find(|&q| below[p][q] && below[q][p]).unwrap_or(p);
    let classes: Vec<_> = (0..count).map(first_equal).collect();
    let mut states = vec![Vec::new(); count];
    for state in (0..count).filter(|&state| classes[state] == state) {
        let arcs = redirected(&graph.0[state], &classes, bdds)?;
        bdds.spend(arcs.len() * arcs.len() / 2)?;
        for arc in &arcs {
            let others = arcs.iter().filter(|&other| other != arc);
            let letters = unmatched(arc, others, &below, bdds)?;
            states[state].extend((letters != Bdd::FALSE).then_some(Arc { letters, ..*arc }));
        }
    }
    Ok(Graph(states).trimmed())
}

/// `[p][q]` says whether `q` can match every move of `p`, for ever, with at least its marks.
fn preorder(graph: &Graph, bdds: &mut Bdds) -> Result<Vec<Vec<bool>>, TooLarge> {
    let count = graph.0.len();
    let mut below = vec![vec![true; count]; count];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        bdds.spend(count * count / 4)?;
        // Later states tend to be successors, whose results this pass can then use.
        for p in (0..count).rev() {
            for q in (0..count).rev() {
                if p == q || !below[p][q] {
                    continue;
                }
                for arc in &graph.0[p] {
                    bdds.spend(1 + graph.0[q].len() / 2)?;
                    if unmatched(arc, graph.0[q].iter(), &below, bdds)? != Bdd::FALSE {
                        (below[p][q], has_changed) = (false, true);
                        break;
                    }
                }
            }
        }
    }
    Ok(below)
}

/// The letters of `arc` on which none of `others` is as good.
fn unmatched<'a>(
    arc: &Arc,
    others: impl Iterator<Item = &'a Arc>,
    below: &[Vec<bool>],
    bdds: &mut Bdds,
) -> Result<Bdd, TooLarge> {
    let above = &below[arc.target];
    others
        .filter(|other| above[other.target] && other.missing & !arc.missing == 0)
        .try_fold(arc.letters, |left, other| bdds.and(left, !other.letters))
}
