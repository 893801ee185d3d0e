//! A circuit's signals as diagrams.

use everyrun_circuit::{Aig, Circuit, Lit};

use crate::diagram::{Bdd, Diagrams, Pace, Result, Room, Variable};

/// A latch has two variables: its value, and then its next one.
pub struct Encoding<'a> {
    pub circuit: &'a Circuit,
    pub diagrams: Diagrams<'a>,
    /// By node. An input that is the next value of a latch has that latch's second variable.
    variables: Vec<Variable>,
    /// By variable, the index of the latch that it is the value of.
    latches: Vec<Option<u32>>,
    leaves: Vec<Lit>,
}

impl<'a> Encoding<'a> {
    pub fn new(circuit: &'a Circuit, order: &[Lit], room: Room, pace: Pace<'a>) -> Self {
        let (mut indices, mut feeds) =
            (vec![None; circuit.aig.size()], vec![None; circuit.aig.size()]);
        circuit
            .latches
            .iter()
            .zip(0..)
            .for_each(|(latch, index)| indices[latch.lit.node()] = Some(index));
        for latch in circuit.latches.iter().filter(|it| !it.next.is_negated() && it.next.node() > 0)
        {
            if circuit.aig.operands(latch.next.node()).is_none()
                && indices[latch.next.node()].is_none()
            {
                feeds[latch.next.node()] = Some(latch.lit);
            }
        }
        // A latch whose place is not given stands where the input that feeds it does, if that is sooner.
        let given: rustc_hash::FxHashSet<_> = order.iter().collect();
        let (mut variables, mut latches, mut leaves, mut widths) =
            (vec![Variable::MAX; indices.len()], Vec::new(), Vec::new(), Vec::new());
        for leaf in crate::order::initial(circuit, order) {
            let owner = feeds[leaf.node()].filter(|it| !given.contains(it)).unwrap_or(leaf);
            if feeds[owner.node()].is_none() && variables[owner.node()] == Variable::MAX {
                variables[owner.node()] = latches.len() as Variable;
                let width =
                    *widths.push_mut(1 + u32::from(indices[owner.node()].is_some())) as usize;
                latches.extend([indices[owner.node()], None].into_iter().take(width));
                leaves.resize(latches.len(), owner);
            }
        }
        for (input, latch) in
            feeds.iter().enumerate().filter_map(|(input, latch)| Some((input, (*latch)?)))
        {
            variables[input] = variables[latch.node()] + 1;
        }
        Self {
            circuit,
            diagrams: Diagrams::new(widths.into_iter(), room, pace),
            variables,
            latches,
            leaves,
        }
    }

    pub fn variable(&self, leaf: Lit) -> Variable {
        self.variables[leaf.node()]
    }

    pub fn variables(&self) -> std::ops::Range<Variable> {
        0..self.latches.len() as Variable
    }

    /// The index of the latch that `variable` is the value of.
    pub fn latch(&self, variable: Variable) -> Option<u32> {
        self.latches[variable as usize]
    }

    pub fn is_next(&self, variable: Variable) -> bool {
        variable > 0 && self.latch(variable - 1).is_some()
    }

    /// The leaves as sifting has left them, top first.
    pub fn order(&self) -> Vec<Lit> {
        let mut order: Vec<_> =
            self.diagrams.order().iter().map(|&it| self.leaves[it as usize]).collect();
        order.dedup();
        order
    }

    /// The functions of these signals of `aig`, whose leaves are those of the circuit.
    pub fn functions(&self, aig: &Aig, roots: &[Lit]) -> Result<Vec<Bdd>> {
        let mut uses = vec![0_u32; aig.size()];
        roots.iter().for_each(|it| uses[it.node()] += 1);
        for (node, operands) in aig.gates().rev() {
            if uses[node] > 0 {
                operands.iter().for_each(|it| uses[it.node()] += 1);
            }
        }
        let mut functions = vec![None; aig.size()];
        let take = |lit: Lit, functions: &mut [Option<Bdd>], uses: &mut [u32]| {
            let function = functions[lit.node()]
                .as_ref()
                .expect("it is still used")
                .negated_if(lit.is_negated());
            uses[lit.node()] -= 1;
            functions[lit.node()].take_if(|_| uses[lit.node()] == 0);
            function
        };
        for node in 0..aig.size() {
            if uses[node] > 0 {
                functions[node] = Some(match aig.operands(node) {
                    Some([a, b]) => self.diagrams.and(
                        &take(a, &mut functions, &mut uses),
                        &take(b, &mut functions, &mut uses),
                    )?,
                    None if node == 0 => self.diagrams.no.clone(),
                    None => self.diagrams.variable(self.variables[node]).clone(),
                });
            }
        }
        Ok(roots.iter().map(|&it| take(it, &mut functions, &mut uses)).collect())
    }

    /// Functions whose conjunction is that of `conditions`, each as small as the gates allow.
    pub fn conjuncts(
        &self,
        aig: &Aig,
        conditions: impl IntoIterator<Item = Lit>,
    ) -> Result<Vec<Bdd>> {
        let (mut stack, mut parts, mut seen) =
            (Vec::from_iter(conditions), Vec::new(), rustc_hash::FxHashSet::default());
        while let Some(lit) = stack.pop() {
            match aig.operands(lit.node()).filter(|_| !lit.is_negated()) {
                _ if lit == Lit::TRUE || !seen.insert(lit) => {}
                Some(operands) => stack.extend(operands),
                None => parts.push(lit),
            }
        }
        parts.reverse();
        self.functions(aig, &parts)
    }

    /// A state, by latch.
    pub fn state(&self, values: impl IntoIterator<Item = Option<bool>>) -> Result<Bdd> {
        let latches = self.circuit.latches.iter().zip(values);
        self.diagrams
            .cube(latches.filter_map(|(latch, value)| Some((self.variable(latch.lit), value?))))
    }

    /// Inputs with which `state` meets the constraints and the `conditions`, and leads to `next` if there is one.
    pub fn inputs(
        &self,
        state: &[bool],
        next: Option<&[bool]>,
        conditions: &[Lit],
    ) -> Result<Vec<bool>> {
        let (circuit, mut aig) = (self.circuit, Aig::default());
        let mut leaves: Vec<_> = (0..circuit.aig.size())
            .map(|node| if node > 0 { aig.leaf() } else { Lit::FALSE })
            .collect();
        circuit
            .latches
            .iter()
            .zip(state)
            .for_each(|(latch, &value)| leaves[latch.lit.node()] = value.into());
        let (images, _) = aig.speculate(&circuit.aig, &leaves, &[]);
        let arrives = circuit
            .latches
            .iter()
            .zip(next.into_iter().flatten())
            .map(|(latch, &value)| latch.next ^ !value);
        let step = circuit.transition.iter().filter(|_| next.is_some());
        let all = circuit.constraints.iter().chain(conditions).chain(step).copied().chain(arrives);
        let mut parts = self.conjuncts(&aig, all.map(|it| it.under(&images)))?;
        parts.sort_by_cached_key(Bdd::size);
        let all = parts
            .iter()
            .try_fold(self.diagrams.yes.clone(), |all, part| self.diagrams.and(&all, part))?;
        let values = all.pick().expect("the search has taken this step");
        Ok(circuit.inputs.iter().map(|&it| values[self.variable(it) as usize]).collect())
    }
}
