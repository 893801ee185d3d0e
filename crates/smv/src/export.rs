//! From the draft to the circuit. Only now is it known which variables need inputs for their next values,
//! and which gates are used.

use std::convert::Infallible;

use everyrun_circuit::{Aig, Circuit, Lit};
use everyrun_logic::{Formula, Kind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::SpecKind;
use crate::domain::Domain;
use crate::lower::{Lowering, System};
use crate::syntax::Role;

/// A variable in the circuit. Its lists have the low bit first.
pub struct Stored {
    pub name: String,
    pub domain: Domain,
    pub leaves: Vec<Lit>,
    pub code: Vec<Lit>,
    /// The inputs that are its next code, if there are any.
    pub choice: Vec<Lit>,
}

/// For each node of the draft that has been copied, its copy.
pub struct Images(FxHashMap<usize, Lit>);

pub struct Exporter<'a> {
    pub draft: &'a Aig,
    pub images: &'a mut Images,
    pub aig: &'a mut Aig,
}

impl Exporter<'_> {
    pub fn lit(&mut self, root: Lit) -> Lit {
        let images = &mut self.images.0;
        let mut stack = vec![root.node()];
        while let Some(&node) = stack.last() {
            if images.contains_key(&node) {
                stack.pop();
                continue;
            }
            let operands = self.draft.operands(node).expect("each leaf in use has its image");
            match operands.map(|it| images.get(&it.node()).map(|&image| image ^ it.is_negated())) {
                [Some(a), Some(b)] => _ = images.insert(node, self.aig.and(a, b)),
                _ => stack.extend(operands.map(Lit::node)),
            }
        }
        images[&root.node()] ^ root.is_negated()
    }

    pub fn word(&mut self, lits: &[Lit]) -> Vec<Lit> {
        lits.iter().map(|&it| self.lit(it)).collect()
    }

    /// Without those that are plainly true or repeated.
    pub fn conditions(&mut self, lits: &[Lit]) -> Vec<Lit> {
        let mut seen = FxHashSet::from_iter([Lit::TRUE]);
        self.word(lits).into_iter().filter(|&it| seen.insert(it)).collect()
    }

    fn formula(&mut self, formula: &Formula<Lit>) -> Formula<Lit> {
        let Ok(formula) = formula.rewrite(&mut |part| match part.kind {
            Kind::Atom(lit) => Ok::<_, Infallible>(Some(Kind::Atom(self.lit(lit)))),
            _ => Ok(None),
        });
        formula
    }

    pub fn spec(&mut self, kind: &SpecKind) -> SpecKind {
        match kind {
            SpecKind::Invariant(lit) => SpecKind::Invariant(self.lit(*lit)),
            SpecKind::Temporal(formula) => SpecKind::Temporal(self.formula(formula)),
            SpecKind::Min(ends) => SpecKind::Min(ends.each_ref().map(|it| self.formula(it))),
            SpecKind::Max(ends) => SpecKind::Max(ends.each_ref().map(|it| self.formula(it))),
        }
    }
}

/// The leaves are made in the order of the declarations, high bit first, and each latch is followed by the
/// input for its next value if it has one. That is a fair order for BDDs.
pub fn circuit(lowering: &Lowering, system: &System) -> (Circuit, Vec<Stored>, Images) {
    let (mut circuit, mut images) = (Circuit::default(), FxHashMap::from_iter([(0, Lit::FALSE)]));
    let mut nexts = Vec::new();
    for ((variable, reset), next) in
        lowering.variables.iter().zip(&system.resets).zip(&system.nexts)
    {
        for (bit, leaf) in variable.leaves.iter().enumerate().rev() {
            if variable.role == Role::Input {
                images.insert(leaf.node(), circuit.input());
                continue;
            }
            images.insert(leaf.node(), circuit.latch(reset.as_ref().map(|it| it[bit])).1);
            nexts.push(next.as_ref().unwrap_or(&variable.choice)[bit]);
            if next.is_none() {
                images.insert(variable.choice[bit].node(), circuit.input());
            }
        }
    }
    let mut images = Images(images);
    let mut exporter =
        Exporter { draft: &lowering.aig, images: &mut images, aig: &mut circuit.aig };
    circuit.latches.iter_mut().zip(nexts).for_each(|(latch, next)| latch.next = exporter.lit(next));
    circuit.initial = exporter.conditions(&system.initial);
    circuit.constraints = exporter.conditions(&system.constraints);
    circuit.transition = exporter.conditions(&system.transition);
    circuit.fairness = exporter.conditions(&system.fairness);
    let variables = lowering.variables.iter().zip(&system.nexts).map(|(variable, next)| {
        let is_input = variable.role == Role::Input;
        Stored {
            name: variable.name.clone(),
            domain: variable.domain.clone(),
            leaves: exporter.word(&variable.leaves),
            code: exporter.word(&variable.code),
            choice: exporter.word(if is_input || next.is_some() { &[] } else { &variable.choice }),
        }
    });
    let variables = variables.collect();
    (circuit, variables, images)
}
