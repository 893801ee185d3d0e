//! The order of variables to start with.

use everyrun_circuit::{Circuit, Lit};

const FORCE_ROUNDS: usize = 200;
/// Nodes times rounds.
const FORCE_WORK: usize = 500_000;

/// The leaves, top first: those that are `given`, in their order, with each other one beside those that it
/// is used with.
pub fn initial(circuit: &Circuit, given: &[Lit]) -> Vec<Lit> {
    let mut order = depth_first(circuit);
    force(circuit, &mut order, (FORCE_WORK / circuit.aig.size()).min(FORCE_ROUNDS));
    let mut ranks = vec![None; circuit.aig.size()];
    given.iter().enumerate().rev().for_each(|(rank, leaf)| ranks[leaf.node()] = Some(rank));
    let mut last = 0;
    let mut ranked: Vec<_> = order
        .into_iter()
        .filter(|&node| circuit.aig.operands(node).is_none())
        .map(|node| {
            last = ranks[node].unwrap_or(last);
            (last, ranks[node].is_none(), Lit::of(node))
        })
        .collect();
    ranked.sort_by_key(|it| (it.0, it.1));
    ranked.into_iter().map(|it| it.2).collect()
}

/// All nodes. Each latch follows the cone of its next state, with deep operands first (Malik and others, 1988).
fn depth_first(circuit: &Circuit) -> Vec<usize> {
    let aig = &circuit.aig;
    let mut depths = vec![0_u32; aig.size()];
    aig.gates()
        .for_each(|(node, [a, b])| depths[node] = 1 + depths[a.node()].max(depths[b.node()]));
    let latches = circuit.latches.iter().flat_map(|it| [it.next, it.lit]);
    let roots = circuit.assumptions().chain(latches).chain((1..aig.size()).map(Lit::of));
    let (mut order, mut is_seen) = (Vec::new(), vec![false; aig.size()]);
    is_seen[0] = true;
    for root in roots {
        let mut stack = vec![(root.node(), false)];
        while let Some((node, is_done)) = stack.pop() {
            if is_done {
                order.push(node);
            } else if !std::mem::replace(&mut is_seen[node], true) {
                stack.push((node, true));
                if let Some(mut operands) = aig.operands(node) {
                    operands.sort_by_key(|it| depths[it.node()]);
                    stack.extend(operands.map(|it| (it.node(), false)));
                }
            }
        }
    }
    order
}

/// Moves each node to the middle of its neighbours, again and again (Aloul, Markov and Sakallah, 2003).
fn force(circuit: &Circuit, order: &mut [usize], rounds: usize) {
    let gates =
        circuit.aig.gates().flat_map(|(node, operands)| operands.map(|it| [node, it.node()]));
    let latches = circuit.latches.iter().map(|it| [it.lit.node(), it.next.node()]);
    let wires: Vec<_> = gates.chain(latches).filter(|it| it[1] != 0).collect();
    let mut places = vec![0.0; circuit.aig.size()];
    for _ in 0..rounds {
        order.iter().enumerate().for_each(|(place, &node)| places[node] = place as f64);
        let mut pulls: Vec<_> = places.iter().map(|&place| (place, 1.0)).collect();
        for (one, other) in wires.iter().flat_map(|&[a, b]| [(a, b), (b, a)]) {
            pulls[one] = (pulls[one].0 + places[other], pulls[one].1 + 1.0);
        }
        order.sort_by(|&a, &b| (pulls[a].0 / pulls[a].1).total_cmp(&(pulls[b].0 / pulls[b].1)));
    }
}
