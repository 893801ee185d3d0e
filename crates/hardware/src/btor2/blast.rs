//! Bit-blasting: from nodes to gates. An array is all its elements, one after another.

use everyrun_circuit::{Circuit, Lit, words};

use super::parse::{self, Kind, Node, Operand};
use super::sort::Sort;
use super::{Layout, Leaf, Variable};
use crate::reader::{Reader, Result};
use crate::signals::Signals;
use crate::{Design, Goal, Property, design};

/// The most gates in a design. Each bit that is held for later counts as one too.
const MOST_GATES: usize = 1 << 25;
/// What the name of one bit takes, in gates.
const NAME_COST: usize = 4;

#[derive(Default)]
struct Blaster {
    circuit: Circuit,
    layout: Layout,
    signals: Signals,
    /// For each node, its bits until their last use.
    values: Vec<Vec<Lit>>,
    /// For each node, how many uses are to come.
    uses: Vec<usize>,
    /// The bits in `values` and in `signals`.
    held: usize,
    /// For each state's node, its index in the layout.
    states: rustc_hash::FxHashMap<usize, usize>,
    outputs: Vec<(Sort, Vec<Lit>)>,
    bad: Vec<(Goal, Option<String>)>,
    /// Whether one of those is other than the constant false.
    has_real_bad: bool,
    justice: Vec<(Goal, Option<String>)>,
}

pub fn blast(nodes: &[Node], reader: &Reader) -> Result<Design> {
    let is_kept = |node: &Node| {
        !node.kind.has_value()
            || node.symbol.is_some()
            || matches!(node.kind, Kind::Input | Kind::State { .. })
    };
    let mut uses = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        if is_kept(node) || uses[index] > 0 {
            node.operands.iter().for_each(|it| uses[it.node] += 1);
        }
    }
    let mut blaster = Blaster { values: vec![Vec::new(); nodes.len()], uses, ..Blaster::default() };
    for (index, node) in nodes.iter().enumerate() {
        if !is_kept(node) && blaster.uses[index] == 0 {
            continue;
        }
        let cost = if let Kind::Operator(_, cost) = node.kind { cost } else { 0 };
        if blaster.circuit.aig.size() + blaster.held + cost > MOST_GATES {
            return Err(reader
                .error_at(
                    node.mark,
                    format!("here the design passes the limit of {MOST_GATES} gates"),
                )
                .with_help("check it with smaller memories, or narrower products and quotients"));
        }
        let operands: Vec<_> = node.operands.iter().map(|&it| blaster.take(it)).collect();
        if node.kind.has_value() {
            let value = blaster.value(index, node, operands);
            blaster.name(node.symbol.as_deref(), node.sort, &value);
            blaster.held += value.len();
            blaster.values[index] = value;
        } else {
            blaster.statement(node, nodes, operands);
        }
    }
    Ok(blaster.finish())
}

/// The name and the bits of each element. A bit-vector is its only one.
fn elements<'a>(
    name: &str,
    sort: Sort,
    bits: &'a [Lit],
) -> impl Iterator<Item = (String, &'a [Lit])> {
    bits.chunks(sort.width).enumerate().map(move |(index, element)| {
        (if sort.is_array() { format!("{name}[{index}]") } else { name.to_owned() }, element)
    })
}

impl Blaster {
    /// The last use moves the bits, so that a long chain of writes does not copy its array.
    fn take(&mut self, Operand { node, is_negated }: Operand) -> Vec<Lit> {
        self.uses[node] -= 1;
        let bits = if self.uses[node] == 0 {
            self.held -= self.values[node].len();
            std::mem::take(&mut self.values[node])
        } else {
            self.values[node].clone()
        };
        if is_negated { words::not(&bits) } else { bits }
    }

    fn name(&mut self, symbol: Option<&str>, sort: Sort, bits: &[Lit]) {
        let Some(symbol) = symbol else { return };
        self.held += NAME_COST * bits.len();
        elements(symbol, sort, bits).for_each(|(name, bits)| self.signals.name_word(&name, bits));
    }

    fn value(&mut self, index: usize, node: &Node, mut operands: Vec<Vec<Lit>>) -> Vec<Lit> {
        let (aig, width) = (&mut self.circuit.aig, node.sort.width);
        match (&node.kind, &mut operands[..]) {
            (Kind::Constant(value), _) => parse::constant(value, width),
            (Kind::Operator(operator, _), operands) => operator.apply(aig, operands),
            (&Kind::Extend(sign), [a]) => words::resize(a, width, sign),
            (&Kind::Slice(low), [a]) => a[low..low + width].to_vec(),
            (Kind::Concat, [high, low]) => [&low[..], high].concat(),
            (Kind::Ite, [condition, then, otherwise]) => {
                words::ite(aig, condition[0], then, otherwise)
            }
            (Kind::Read, [cells, index]) => words::read(aig, cells, index),
            (Kind::Write, [cells, index, element]) => {
                words::write(aig, cells, index, element, Lit::TRUE);
                std::mem::take(cells)
            }
            _ => self.variable(index, node),
        }
    }

    fn variable(&mut self, index: usize, node: &Node) -> Vec<Lit> {
        let (circuit, bits) = (&mut self.circuit, 0..node.sort.bits());
        let (first, bits): (_, Vec<_>) = match node.kind {
            Kind::State { has_next: true, .. } => {
                (Leaf::Latch(circuit.latches.len()), bits.map(|_| circuit.latch(None).1).collect())
            }
            _ => (Leaf::Input(circuit.inputs.len()), bits.map(|_| circuit.input()).collect()),
        };
        // It gets a number, besides any name.
        self.held += NAME_COST * bits.len();
        let symbol = node.symbol.clone();
        let variable = Variable { symbol, sort: node.sort, first, is_reset: false };
        if let Kind::Input = node.kind {
            self.layout.inputs.push(variable);
        } else {
            self.states.insert(index, self.layout.states.len());
            self.layout.states.push(variable);
        }
        bits
    }

    fn statement(&mut self, node: &Node, nodes: &[Node], operands: Vec<Vec<Lit>>) {
        let alias = node.symbol.clone();
        match node.kind {
            Kind::Init => self.init(self.states[&node.operands[0].node], &operands[1]),
            Kind::Next => {
                let state = &self.layout.states[self.states[&node.operands[0].node]];
                let Leaf::Latch(first) = state.first else { unreachable!("it has a `next`") };
                let latches = self.circuit.latches[first..].iter_mut();
                latches.zip(&operands[1]).for_each(|(latch, &next)| latch.next = next);
            }
            Kind::Output => {
                let (sort, bits) = (nodes[node.operands[0].node].sort, operands.concat());
                self.name(alias.as_deref(), sort, &bits);
                self.held += NAME_COST * bits.len();
                self.outputs.push((sort, bits));
            }
            Kind::Bad => {
                self.has_real_bad |= operands[0][0] != Lit::FALSE
                    || !matches!(nodes[node.operands[0].node].kind, Kind::Constant(_));
                self.bad.push((Goal::Bad(operands[0][0]), alias));
            }
            Kind::Justice => self.justice.push((Goal::Justice(operands.concat()), alias)),
            Kind::Constraint => self.circuit.constraints.push(operands[0][0]),
            _ => self.circuit.fairness.push(operands[0][0]),
        }
    }

    fn init(&mut self, state: usize, value: &[Lit]) {
        let (state, circuit) = (&mut self.layout.states[state], &mut self.circuit);
        state.is_reset = value.iter().all(|it| it.constant().is_some());
        for (bit, &value) in value.iter().cycle().take(state.sort.bits()).enumerate() {
            match (state.first.after(bit), value.constant()) {
                (Leaf::Latch(index), reset @ Some(_)) => circuit.latches[index].reset = reset,
                (leaf, _) => {
                    let differs = circuit.aig.xor(leaf.lit(circuit), value);
                    circuit.initial.push(!differs);
                    self.layout.derived.push((leaf, value));
                }
            }
        }
    }

    fn finish(self) -> Design {
        let Self { circuit, layout, mut signals, outputs, bad, justice, has_real_bad, .. } = self;
        let is_hollow = bad.len() == 1 && justice.is_empty() && !has_real_bad;
        let words = |variables: &[Variable]| -> Vec<_> {
            variables.iter().map(|it| (it.sort, it.lits(&circuit))).collect()
        };
        for (letter, words) in
            [('i', words(&layout.inputs)), ('l', words(&layout.states)), ('o', outputs)]
        {
            for (index, (sort, bits)) in words.iter().enumerate() {
                let name = format!("{letter}{index}");
                elements(&name, *sort, bits).for_each(|(name, bits)| signals.number(name, bits));
            }
        }
        let properties =
            Property::numbered('b', bad).chain(Property::numbered('j', justice)).collect();
        let layout = design::Layout::Btor2(layout);
        Design { circuit, properties, is_hollow, warnings: Vec::new(), signals, layout }
    }
}
