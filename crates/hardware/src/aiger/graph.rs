//! From the file's variables to the circuit's nodes. A text file may number its variables as it likes,
//! and define its gates in any order.

use everyrun_circuit::{Aig, Lit};
use rustc_hash::FxHashMap;

use crate::reader::{Reader, Result};

/// A literal of the file, and where it stands.
#[derive(Clone, Copy)]
pub struct Literal {
    pub code: u32,
    pub mark: u32,
}

impl Literal {
    fn variable(self) -> u32 {
        self.code / 2
    }
}

#[derive(Clone, Copy, Debug, Default)]
enum Definition {
    #[default]
    Missing,
    /// A gate that is yet to be built, by its index.
    Gate(u32),
    /// One that waits for its operands.
    Open(u32),
    Built(Lit),
}

/// The definition of each variable.
#[derive(Clone, Debug)]
pub struct Variables {
    dense: Vec<Definition>,
    /// Those with numbers too high for a table in proportion to the file.
    sparse: FxHashMap<u32, Definition>,
}

impl Variables {
    fn get(&self, variable: u32) -> Definition {
        let definition = self.dense.get(variable as usize).or_else(|| self.sparse.get(&variable));
        definition.copied().unwrap_or_default()
    }

    fn set(&mut self, variable: u32, definition: Definition) {
        match self.dense.get_mut(variable as usize) {
            Some(entry) => *entry = definition,
            None => _ = self.sparse.insert(variable, definition),
        }
    }

    /// What the literal with this code has become.
    pub fn lit(&self, code: u32) -> Option<Lit> {
        match self.get(code / 2) {
            Definition::Built(lit) => Some(lit ^ (code % 2 == 1)),
            _ => None,
        }
    }

    /// The same for a literal that must be defined.
    pub fn resolve(&self, reader: &Reader, literal: Literal) -> Result<Lit> {
        self.lit(literal.code).ok_or_else(|| {
            let message = format!("no input, latch or gate defines literal {}", literal.code & !1);
            reader.error_at(literal.mark as usize, message)
        })
    }
}

/// The definitions that have been read.
pub struct Graph {
    variables: Variables,
    /// The output and the operands of each.
    gates: Vec<[Literal; 3]>,
}

impl Graph {
    /// With a table for this many variables besides the constant.
    pub fn new(variables: usize) -> Self {
        let mut dense = vec![Definition::Missing; variables + 1];
        dense[0] = Definition::Built(Lit::FALSE);
        Self { variables: Variables { dense, sparse: FxHashMap::default() }, gates: Vec::new() }
    }

    fn define(&mut self, reader: &Reader, literal: Literal, definition: Definition) -> Result<()> {
        let fault = match (literal.code, self.variables.get(literal.variable())) {
            (0 | 1, _) => "is a constant, and cannot be defined",
            (code, _) if code % 2 == 1 => "is odd, and only even ones can be defined",
            (_, Definition::Missing) => {
                self.variables.set(literal.variable(), definition);
                return Ok(());
            }
            _ => "is defined twice",
        };
        Err(reader.error_at(literal.mark as usize, format!("literal {} {fault}", literal.code)))
    }

    pub fn leaf(&mut self, reader: &Reader, literal: Literal, leaf: Lit) -> Result<()> {
        self.define(reader, literal, Definition::Built(leaf))
    }

    pub fn gate(&mut self, reader: &Reader, gate: [Literal; 3]) -> Result<()> {
        self.define(reader, gate[0], Definition::Gate(self.gates.len() as u32))?;
        self.gates.push(gate);
        Ok(())
    }

    /// Builds each gate after its operands. The stack is explicit, since a chain can be as long as
    /// the file.
    pub fn build(self, reader: &Reader, aig: &mut Aig) -> Result<Variables> {
        let Self { mut variables, gates } = self;
        let mut stack = Vec::new();
        for &[root, ..] in &gates {
            stack.push(root);
            while let Some(&top) = stack.last() {
                let (Definition::Gate(index) | Definition::Open(index)) =
                    variables.get(top.variable())
                else {
                    variables.resolve(reader, top)?;
                    stack.pop();
                    continue;
                };
                let [_, a, b] = gates[index as usize];
                let operand = match (variables.lit(a.code), variables.lit(b.code)) {
                    (Some(a), Some(b)) => {
                        variables.set(top.variable(), Definition::Built(aig.and(a, b)));
                        continue;
                    }
                    (None, _) => a,
                    (_, None) => b,
                };
                variables.set(top.variable(), Definition::Open(index));
                if let Definition::Open(_) = variables.get(operand.variable()) {
                    let message = format!("gate {} depends on itself", operand.code & !1);
                    return Err(reader
                        .error_at(operand.mark as usize, message)
                        .with_help("every cycle must pass through a latch"));
                }
                stack.push(operand);
            }
        }
        Ok(variables)
    }
}
