//! From graphs to clauses.

mod mapping;
mod truth;
mod unroll;

use everyrun_circuit::{Aig, Lit};

pub use self::mapping::Netlist;
use self::truth::{ARITY, Cube, Truth, VARIABLES};
pub use self::unroll::{Start, Unrolling};

/// A function of a few other nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Gate {
    inputs: [Lit; ARITY],
    arity: u8,
    truth: Truth,
}

impl Gate {
    pub fn inputs(&self) -> &[Lit] {
        &self.inputs[..self.arity.into()]
    }

    fn push(&mut self, input: Lit) {
        self.inputs[usize::from(self.arity)] = input;
        self.arity += 1;
    }

    pub fn rename(&mut self, mut name: impl FnMut(Lit) -> Lit) {
        self.inputs[..self.arity.into()].iter_mut().for_each(|input| *input = name(*input));
    }

    /// The same function, over distinct nodes that it depends on.
    fn simplified(&self) -> Self {
        let mut truth = self.truth;
        for (index, input) in self.inputs().iter().enumerate() {
            let earlier = self.inputs[..index].iter().position(|it| it.node() == input.node());
            let by = if input.node() == 0 { 0 } else { VARIABLES[earlier.unwrap_or(index)] };
            if input.is_negated() || by != VARIABLES[index] {
                truth = truth::compose(truth, index, truth::negated_if(by, input.is_negated()));
            }
        }
        let mut gate = Self::default();
        for (index, input) in self.inputs().iter().enumerate() {
            if truth::depends_on(truth, index) {
                truth = truth::compose(truth, index, VARIABLES[usize::from(gate.arity)]);
                gate.push(Lit::of(input.node()));
            }
        }
        Self { truth, ..gate }
    }

    /// Gives `add` the clauses that make `output` this function, whose cover is `cubes`.
    pub fn clauses(&self, output: Lit, cubes: &[Cube], mut add: impl FnMut(&[Lit])) {
        for cube in cubes {
            let (mut clause, mut length) = ([output ^ !cube.output; ARITY + 1], 1);
            for (index, &input) in self.inputs().iter().enumerate() {
                if cube.mask >> index & 1 == 1 {
                    clause[length] = input ^ (cube.values >> index & 1 == 1);
                    length += 1;
                }
            }
            add(&clause[..length]);
        }
    }
}

/// A graph whose nodes are leaves or gates.
pub trait Gates {
    fn size(&self) -> usize;

    /// The gate at `node` and its cover, unless that is a leaf.
    fn gate(&self, node: usize) -> Option<(Gate, &[Cube])>;
}

impl Gates for Aig {
    fn size(&self) -> usize {
        self.size()
    }

    fn gate(&self, node: usize) -> Option<(Gate, &[Cube])> {
        const AND: [Cube; 3] = [
            Cube { mask: 1, values: 0, output: false },
            Cube { mask: 2, values: 0, output: false },
            Cube { mask: 3, values: 3, output: true },
        ];
        let mut gate = Gate { truth: VARIABLES[0] & VARIABLES[1], ..Gate::default() };
        self.operands(node)?.into_iter().for_each(|it| gate.push(it));
        Some((gate, &AND))
    }
}
