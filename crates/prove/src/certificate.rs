//! Inductive invariants of the user's own circuit, and their check. That trusts no engine, and shares
//! neither their clauses nor their solver.

use everyrun_circuit::{Aig, Circuit, Equality, Lit, Reduced, representatives};
use everyrun_core::{Budget, Cause};

use crate::cadical::Cadical;

/// Why a signal is never true: these equalities and clauses hold in the first frame, each step keeps them,
/// and one of them says so.
pub struct Certificate {
    /// The user's circuit, perhaps with more inputs and latches after its own.
    circuit: Circuit,
    equalities: Vec<Equality>,
    clauses: Vec<Vec<Lit>>,
}

impl Certificate {
    /// `reduced` is `circuit` under the `equalities`. There the `lemmas` are inductive, and with them it is
    /// `k`-inductive that its root is false.
    pub(crate) fn new(
        circuit: Circuit,
        bad: Lit,
        equalities: Vec<Equality>,
        reduced: &Reduced,
        lemmas: &[Vec<Lit>],
        k: usize,
    ) -> Self {
        let restore =
            |lemma: &Vec<Lit>| lemma.iter().map(|it| it.under(&reduced.origins)).collect();
        let mut certificate =
            Self { circuit, equalities, clauses: lemmas.iter().map(restore).collect() };
        certificate.remember(reduced, lemmas, k);
        certificate.clauses.push(vec![!bad]);
        certificate
    }

    /// Makes `k`-induction plain induction, with latches that hold the frames before (Yu, Biere and Heljanko,
    /// 2021). Those form a good path, which is either long enough or starts at the reset.
    fn remember(&mut self, reduced: &Reduced, lemmas: &[Vec<Lit>], k: usize) {
        let (small, circuit) = (&reduced.circuit, &mut self.circuit);
        let (mut later, mut has_later) = (reduced.origins.clone(), Lit::TRUE);
        for _ in 1..k {
            let exists = circuit.delay(has_later, false);
            let mut leaves = later.clone();
            for leaf in small.inputs.iter().chain(small.latches.iter().map(|it| &it.lit)) {
                leaves[leaf.node()] = circuit.delay(later[leaf.node()], false);
            }
            let (images, _) = circuit.aig.speculate(&small.aig, &leaves, &[]);
            let facts =
                small.constraints.iter().map(|&it| vec![it]).chain([vec![!reduced.roots[0]]]);
            for fact in facts.chain(lemmas.iter().cloned()) {
                self.clauses
                    .push(fact.iter().map(|it| it.under(&images)).chain([!exists]).collect());
            }
            self.clauses.push(vec![!exists, has_later]);
            for latch in &small.latches {
                let (next, then) = (latch.next.under(&images), latch.lit.under(&later));
                self.clauses.extend([vec![!exists, !next, then], vec![!exists, next, !then]]);
                self.clauses
                    .extend(latch.reset.map(|reset| vec![exists, !has_later, then ^ !reset]));
            }
            (later, has_later) = (images, exists);
        }
    }

    /// Whether it is what it claims to be.
    pub(crate) fn check(&self, budget: &Budget) -> Result<bool, Cause> {
        Ok(self.holds(false, budget)? && self.holds(true, budget)?)
    }

    /// Whether the invariant holds in the first frame, or else `after` one in which it does.
    fn holds(&self, after: bool, budget: &Budget) -> Result<bool, Cause> {
        let (circuit, budget) = (&self.circuit, budget.clone());
        let table = representatives(circuit.aig.size(), &self.equalities);
        let mut check = Check {
            aig: Aig::default(),
            is_defined: Vec::new(),
            solver: Cadical::new(move || budget.check()),
        };
        let mut leaves = check.aig.leaves_for(&circuit.aig);
        let before = after.then(|| {
            let leaves = check.aig.leaves_for(&circuit.aig);
            let (images, invariant) = self.frame(&mut check, &leaves, &table);
            invariant.iter().for_each(|clause| check.assume(clause));
            circuit.constraints.iter().for_each(|it| check.assume(&[it.under(&images)]));
            images
        });
        for latch in &circuit.latches {
            let value =
                before.as_ref().map(|it| latch.next.under(it)).or(latch.reset.map(Lit::from));
            leaves[latch.lit.node()] = value.unwrap_or(leaves[latch.lit.node()]);
        }
        let (images, invariant) = self.frame(&mut check, &leaves, &table);
        // The images are right only once the equalities are proved, so the constraints must wait for that.
        let (equalities, clauses) = invariant.split_at(invariant.len() - self.clauses.len());
        if !check.proves(equalities)? {
            return Ok(false);
        }
        circuit.constraints.iter().for_each(|it| check.assume(&[it.under(&images)]));
        check.proves(clauses)
    }

    /// Copies a frame with equal signals merged. Gives the image of each node, and the invariant as clauses.
    fn frame(
        &self,
        check: &mut Check,
        leaves: &[Lit],
        table: &[Option<Lit>],
    ) -> (Vec<Lit>, Vec<Vec<Lit>>) {
        let (images, claims) = check.aig.speculate(&self.circuit.aig, leaves, table);
        let equalities = claims.into_iter().flat_map(|(_, [a, b])| [vec![a, !b], vec![!a, b]]);
        let clauses =
            self.clauses.iter().map(|clause| clause.iter().map(|it| it.under(&images)).collect());
        let invariant = equalities.chain(clauses).collect();
        (images, invariant)
    }

    /// The witness circuit of the hardware model checking competition, and its bad signal.
    pub fn witness_circuit(&self) -> (Circuit, Lit) {
        let mut circuit = Circuit { fairness: Vec::new(), ..self.circuit.clone() };
        let aig = &mut circuit.aig;
        let mut failures: Vec<_> =
            self.equalities.iter().map(|&(node, lit)| aig.xor(Lit::of(node), lit)).collect();
        failures.extend(self.clauses.iter().map(|clause| !aig.any(clause.iter().copied())));
        let bad = aig.any(failures);
        (circuit, bad)
    }
}

/// A graph, with Tseitin's clauses for what has been used of it.
struct Check {
    aig: Aig,
    is_defined: Vec<bool>,
    solver: Cadical,
}

impl Check {
    fn define(&mut self, lits: &[Lit]) {
        self.is_defined.resize(self.aig.size(), false);
        let mut stack = lits.to_vec();
        while let Some(node) = stack.pop().map(Lit::node) {
            if !std::mem::replace(&mut self.is_defined[node], true)
                && let Some([a, b]) = self.aig.operands(node)
            {
                let gate = Lit::of(node);
                [&[!gate, a][..], &[!gate, b], &[gate, !a, !b]]
                    .iter()
                    .for_each(|it| self.solver.add(it));
                stack.extend([a, b]);
            }
        }
    }

    fn assume(&mut self, clause: &[Lit]) {
        self.define(clause);
        self.solver.add(clause);
    }

    fn proves(&mut self, clauses: &[Vec<Lit>]) -> Result<bool, Cause> {
        clauses.iter().for_each(|clause| self.define(clause));
        for clause in clauses {
            if self.solver.solve(&clause.iter().map(|&it| !it).collect::<Vec<_>>())? {
                return Ok(false);
            }
            self.solver.add(clause);
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use everyrun_circuit_gen::{Graph, Sample, seeds};

    use super::*;

    #[test]
    fn only_what_is_inductive_passes() {
        let mut passed = 0;
        for seed in seeds(1000) {
            let mut sample = Sample::new(seed);
            sample.circuit.absorb_conditions();
            let (clause, [a, b]) =
                (vec![sample.signal(), sample.signal()], [(); 2].map(|()| sample.signal()));
            let (first, last) = (a.min(b), a.max(b));
            let equalities = Vec::from_iter(
                (seed % 2 == 0 && first.node() != last.node()).then_some((last.node(), first)),
            );
            let certificate =
                Certificate { circuit: sample.circuit, equalities, clauses: vec![clause] };
            if certificate.check(&Budget::default()).unwrap() {
                let (circuit, bad) = certificate.witness_circuit();
                assert_eq!(Graph::new(&circuit).distance(bad), None, "seed {seed}");
                passed += 1;
            }
        }
        assert!(passed > 0);
    }
}
