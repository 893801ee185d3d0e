//! Loading gates as they are needed, and confining a query to the cone that it is about.

use everyrun_circuit::Lit;

use super::analyze::Mark;
use super::{FALSE, OUTSIDE, Origin, Solver, TRUE, UNSET};
use crate::cnf::Gates;

/// What is known of a variable as a node of the graph.
#[derive(Clone, Copy, Default)]
pub struct Node {
    /// Its operands in [`Solver::operands`].
    first: u32,
    end: u32,
    is_in_domain: bool,
}

impl Solver {
    /// The solver's own name for a literal that has been loaded.
    #[inline]
    pub(super) fn local(&self, lit: Lit) -> Option<Lit> {
        let variable = *self.variables.get(lit.node())?;
        (variable > 0 || lit.node() == 0).then(|| Lit::of(variable as usize) ^ lit.is_negated())
    }

    /// Makes the variables and clauses of the cone of `root`.
    #[inline]
    pub(super) fn load(&mut self, gates: &impl Gates, root: Lit) -> Lit {
        self.local(root).unwrap_or_else(|| self.load_cone(gates, root))
    }

    fn load_cone(&mut self, gates: &impl Gates, root: Lit) -> Lit {
        self.variables.resize(gates.size(), 0);
        let mut stack = vec![root];
        while let Some(&lit) = stack.last() {
            if self.local(lit).is_some() {
                stack.pop();
                continue;
            }
            let (mut gate, waiting) = (gates.gate(lit.node()), stack.len());
            if let Some((gate, _)) = &mut gate {
                gate.rename(|input| self.local(input).unwrap_or_else(|| *stack.push_mut(input)));
            }
            if stack.len() == waiting {
                let output = self.new_variable(lit.node(), gate.as_ref().map(|it| it.0.inputs()));
                if let Some((gate, cubes)) = gate {
                    gate.clauses(output, cubes, |clause| self.add_clause(clause));
                }
            }
        }
        self.local(root).expect("the root was the last to be loaded")
    }

    pub(super) fn new_variable(&mut self, node: usize, operands: Option<&[Lit]>) -> Lit {
        let (variable, first) = (self.nodes.len(), self.operands.len() as u32);
        self.operands.extend(operands.into_iter().flatten().map(|it| it.node() as u32));
        self.nodes.push(Node { first, end: self.operands.len() as u32, is_in_domain: false });
        self.variables[node] = variable as u32;
        self.names.push(Lit::of(node));
        // A leaf outside the domain is never decided, but a lemma may still imply its value.
        self.values.extend([if operands.is_some() { OUTSIDE } else { UNSET }; 2]);
        self.watches.extend([Vec::new(), Vec::new()]);
        self.origins.push(Origin::default());
        self.phases.push(false);
        self.marks.push(Mark::None);
        self.heap.grow();
        Lit::of(variable)
    }

    /// Confines the queries that follow to the cones of `roots` and of what is [required](Self::require).
    pub fn focus(&mut self, gates: &impl Gates, roots: impl IntoIterator<Item = Lit>) {
        self.retract();
        for at in self.required..self.domain.len() {
            let variable = self.domain[at] as usize;
            let node = &mut self.nodes[variable];
            node.is_in_domain = false;
            if node.first < node.end {
                self.open(variable, OUTSIDE);
            }
        }
        self.domain.truncate(self.required);
        for root in roots {
            let root = self.load(gates, root);
            self.enter(root.node() as u32);
        }
        let mut at = self.required;
        while let Some(node) = self.domain.get(at).map(|&it| self.nodes[it as usize]) {
            (node.first..node.end).for_each(|operand| self.enter(self.operands[operand as usize]));
            at += 1;
        }
    }

    /// Adds a clause, and makes its cone a part of every domain.
    pub fn require(&mut self, gates: &impl Gates, clause: &[Lit]) {
        self.add(gates, clause.iter().copied());
        self.focus(gates, clause.iter().copied());
        self.required = self.domain.len();
    }

    #[inline]
    fn enter(&mut self, variable: u32) {
        if !std::mem::replace(&mut self.nodes[variable as usize].is_in_domain, true) {
            self.domain.push(variable);
            self.open(variable as usize, UNSET);
        }
    }

    #[inline]
    pub(super) fn is_in_domain(&self, variable: usize) -> bool {
        self.nodes[variable].is_in_domain
    }

    #[inline]
    fn open(&mut self, variable: usize, value: u8) {
        let values = &mut self.values[2 * variable..2 * variable + 2];
        if !matches!(values[0], TRUE | FALSE) {
            values.fill(value);
        }
    }

    /// Whether `lit` is in the domain.
    pub fn covers(&self, lit: Lit) -> bool {
        self.local(lit).is_some_and(|it| self.is_in_domain(it.node()))
    }

    pub fn domain_size(&self) -> usize {
        self.domain.len()
    }

    /// The leaves of the domain, as the model that was just found has them.
    pub fn model(&self) -> impl Iterator<Item = Lit> {
        let is_leaf = |&it: &usize| it > 0 && self.nodes[it].first == self.nodes[it].end;
        let leaves = self.domain.iter().map(|&it| it as usize).filter(is_leaf);
        leaves.map(|it| self.names[it] ^ (self.values[2 * it] == FALSE))
    }
}
