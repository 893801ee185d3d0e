//! Covers a graph with gates that take few clauses (Eén, Mishchenko and Sörensson, 2007), by priority cuts
//! and area flow.

use everyrun_circuit::{Aig, Circuit, Lit};

use super::truth::{self, ARITY, Covers, Cube, Truth, VARIABLES};
use super::{Gate, Gates};

/// The cuts that are kept for a node, besides the node itself.
const CUTS: usize = 4;
/// What a variable costs, in clauses.
const VARIABLE_COST: f32 = 2.0;
/// A larger graph gets one pass, and not two.
const LARGE: usize = 20_000;

/// The logic of a circuit in fewer, wider gates. Nodes keep their numbers.
pub struct Netlist {
    gates: Vec<Option<Gate>>,
    covers: Covers,
}

#[derive(Clone, Copy)]
struct Cut {
    /// Its inputs are in ascending order.
    gate: Gate,
    /// A Bloom filter of those.
    signature: u64,
    flow: f32,
}

impl Netlist {
    /// Covers the next states, the constraints and `bad`.
    pub fn new(circuit: &Circuit, bad: Lit) -> Self {
        let aig = &circuit.aig;
        let roots =
            || circuit.latches.iter().map(|it| it.next).chain(circuit.assumptions()).chain([bad]);
        let mut fanouts = vec![0_u32; aig.size()];
        aig.gates().flat_map(|it| it.1).for_each(|it| fanouts[it.node()] += 1);
        let mut shares: Vec<_> = fanouts.iter().map(|&it| it as f32).collect();
        roots().for_each(|it| shares[it.node()] += 1.0);
        let mut netlist = Self { gates: vec![None; aig.size()], covers: Covers::default() };
        netlist.choose(aig, fanouts.clone(), &shares);
        if aig.size() < LARGE {
            let uses = netlist.uses(roots());
            shares
                .iter_mut()
                .zip(uses)
                .for_each(|(share, uses)| *share = (*share + 3.0 * uses as f32) / 4.0);
            netlist.choose(aig, fanouts, &shares);
        }
        netlist
    }

    /// Gives each node the cut of least flow, where the cost of a node is split into so many `shares`.
    fn choose(&mut self, aig: &Aig, mut fanouts: Vec<u32>, shares: &[f32]) {
        let (mut cuts, mut flows) = (vec![Vec::<Cut>::new(); aig.size()], vec![0.0; aig.size()]);
        for (node, [a, b]) in aig.gates() {
            let mut best = Vec::<Cut>::with_capacity(CUTS + 1);
            let [own_a, own_b] = [a, b].map(|it| Cut::trivial(it.node()));
            for left in cuts[a.node()].iter().chain([&own_a]) {
                for right in cuts[b.node()].iter().chain([&own_b]) {
                    let Some(mut cut) = left.merge(right) else { continue };
                    let below: f32 = cut.gate.inputs().iter().map(|it| flows[it.node()]).sum();
                    let is_outdone = |it: &Cut| {
                        it.signature == cut.signature && it.gate.inputs == cut.gate.inputs
                    };
                    if best.get(CUTS - 1).is_some_and(|it| it.flow <= below + VARIABLE_COST)
                        || best.iter().any(is_outdone)
                    {
                        continue;
                    }
                    cut.gate.truth = truth::negated_if(left.truth_in(&cut), a.is_negated())
                        & truth::negated_if(right.truth_in(&cut), b.is_negated());
                    cut.flow = below + VARIABLE_COST + self.covers.of(cut.gate.truth).len() as f32;
                    let rank = |it: &Cut| (it.flow, it.gate.arity);
                    best.insert(best.partition_point(|it| rank(it) <= rank(&cut)), cut);
                    best.truncate(CUTS);
                }
            }
            let gate = best[0].gate.simplified();
            self.covers.of(gate.truth);
            (self.gates[node], flows[node]) = (Some(gate), best[0].flow / shares[node].max(1.0));
            cuts[node] = best;
            for operand in [a.node(), b.node()] {
                fanouts[operand] -= 1;
                if fanouts[operand] == 0 {
                    cuts[operand] = Vec::new();
                }
            }
        }
    }

    /// How often the cover of `roots` refers to each node.
    fn uses(&self, roots: impl Iterator<Item = Lit>) -> Vec<u32> {
        let mut uses = vec![0; self.gates.len()];
        roots.for_each(|it| uses[it.node()] += 1);
        for (node, gate) in self.gates.iter().enumerate().rev() {
            if let Some(gate) = gate.filter(|_| uses[node] > 0) {
                gate.inputs().iter().for_each(|it| uses[it.node()] += 1);
            }
        }
        uses
    }
}

impl Gates for Netlist {
    fn size(&self) -> usize {
        self.gates.len()
    }

    fn gate(&self, node: usize) -> Option<(Gate, &[Cube])> {
        self.gates[node].map(|gate| (gate, self.covers.known(gate.truth)))
    }
}

impl Cut {
    fn trivial(node: usize) -> Self {
        let mut gate = Gate { truth: VARIABLES[0], ..Gate::default() };
        gate.push(Lit::of(node));
        Self { gate, signature: 1 << (node % 64), flow: 0.0 }
    }

    /// A cut with the inputs of both, if they are few enough. Its function is yet to be set.
    fn merge(&self, other: &Self) -> Option<Self> {
        let signature = self.signature | other.signature;
        if signature.count_ones() as usize > ARITY {
            return None;
        }
        let (mut gate, mut left, mut right) =
            (Gate::default(), self.gate.inputs(), other.gate.inputs());
        while let Some(&least) = left.first().into_iter().chain(right.first()).min() {
            if usize::from(gate.arity) == ARITY {
                return None;
            }
            gate.push(least);
            left = left.strip_prefix(&[least]).unwrap_or(left);
            right = right.strip_prefix(&[least]).unwrap_or(right);
        }
        Some(Self { gate, signature, flow: 0.0 })
    }

    /// Its function, over the inputs of a cut that has all of its own.
    fn truth_in(&self, wider: &Self) -> Truth {
        let (mut truth, mut place) = (self.gate.truth, usize::from(wider.gate.arity));
        for (index, input) in self.gate.inputs().iter().enumerate().rev() {
            place -= 1;
            while wider.gate.inputs[place] != *input {
                place -= 1;
            }
            if place != index {
                truth = truth::compose(truth, index, VARIABLES[place]);
            }
        }
        truth
    }
}
