//! Finds signals that are constant or equal in every reachable frame (van Eijk, 2000), with speculative
//! reduction (Mony and others, 2005).
//!
//! Constraints are assumed in earlier frames only. Otherwise a constraint would be found to be true, and lost.

mod classes;

use everyrun_circuit::{Aig, Circuit, Equality, Lit, Simulator, representatives};
use everyrun_core::Cause;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use self::classes::Classes;
use crate::cdcl::Solver;
use crate::race::{Finding, Problem, Seat};

/// An equality that takes more is given up.
const MOST_CONFLICTS: usize = 1000;
/// A larger circuit is not swept [thoroughly](Sweeper::is_thorough), which takes quadratic time.
const THOROUGH_NODES: usize = 20_000;
/// Simulation goes on until so many frames in a row have split no class.
const FIRST_PATIENCE: usize = 32;
const PATIENCE: usize = 2;

/// What may be merged. The first is much cheaper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Signals {
    Latches,
    All,
}

/// Fails with [`Cause::Stopped`] if it finds too little for the other engines to start again.
pub fn sweep(problem: &Problem, signals: Signals, seat: &Seat) -> Result<Finding, Cause> {
    let circuit = &problem.circuit;
    let equalities = equalities(circuit, signals, seat)?;
    let reduced = circuit.reduce(&[problem.bad], &equalities);
    let has_shrunk = |size: fn(&Circuit) -> usize, percent| {
        size(&reduced.circuit) * 100 < size(circuit) * percent
    };
    if reduced.roots[0] == Lit::FALSE
        || has_shrunk(|it| it.latches.len(), 97)
        || has_shrunk(|it| it.aig.size(), 85)
    {
        Ok(Finding::Equalities(equalities, signals))
    } else if signals == Signals::Latches {
        sweep(problem, Signals::All, seat)
    } else {
        Err(Cause::Stopped)
    }
}

fn equalities(circuit: &Circuit, signals: Signals, seat: &Seat) -> Result<Vec<Equality>, Cause> {
    let mut random = fastrand::Rng::with_seed(0);
    let resets = circuit
        .latches
        .iter()
        .map(|it| it.reset.map_or_else(|| random.u64(..), |it| u64::from(it).wrapping_neg()));
    let start = Simulator::new(circuit, resets.collect());
    let mut first = start.clone();
    first.step_all(std::iter::repeat(0));
    let mut nodes: Vec<_> = match signals {
        Signals::Latches => circuit.latches.iter().map(|it| it.lit.node()).collect(),
        Signals::All => (1..circuit.aig.size()).collect(),
    };
    nodes.sort_unstable();
    let classes = Classes::new(nodes.into_iter().map(|node| (node, first.value(Lit::of(node)))));
    let mut sweeper = Sweeper {
        circuit,
        seat,
        classes,
        random,
        copies: Copies::new(circuit),
        is_thorough: signals == Signals::All && circuit.aig.size() < THOROUGH_NODES,
    };
    sweeper.simulate(start, None, FIRST_PATIENCE)?;
    for case in [Case::Base, Case::Step] {
        sweeper.copies = Copies::new(circuit);
        while !sweeper.round(case)? {}
    }
    Ok(sweeper.classes.equalities)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Base,
    Step,
}

/// The frames of all rounds, in one graph. What a round leaves as it was is not proved again.
struct Copies {
    aig: Aig,
    /// By node of the circuit, the leaves for it in two frames.
    leaves: [Vec<Lit>; 2],
    constraints: Vec<Lit>,
    /// Pairs that are equal under those.
    proved: FxHashSet<[Lit; 2]>,
}

impl Copies {
    fn new(circuit: &Circuit) -> Self {
        let mut aig = Aig::default();
        let leaves = [(); 2].map(|()| aig.leaves_for(&circuit.aig));
        Self { aig, leaves, constraints: Vec::new(), proved: FxHashSet::default() }
    }
}

struct Sweeper<'a> {
    circuit: &'a Circuit,
    seat: &'a Seat,
    classes: Classes,
    random: fastrand::Rng,
    copies: Copies,
    /// Whether the first frame is held to its equalities, besides being built from them. That proves more,
    /// and makes each query one about the whole circuit.
    is_thorough: bool,
}

impl Sweeper<'_> {
    /// Refines the classes by 64 runs. Inputs are random, unless given for the first frame.
    fn simulate(
        &mut self,
        mut runs: Simulator,
        mut given: Option<Vec<u64>>,
        patience: usize,
    ) -> Result<(), Cause> {
        let mut idle = 0;
        while idle < patience {
            self.seat.check()?;
            let before = runs.next_state().to_vec();
            runs.step_all(
                given
                    .take()
                    .into_iter()
                    .flatten()
                    .chain(std::iter::repeat_with(|| self.random.u64(..))),
            );
            idle = if self.classes.refine(|lit| runs.word(lit)) { 0 } else { idle + 1 };
            // A run whose frame breaks a constraint tries again.
            let valid = self.circuit.constraints.iter().fold(!0, |all, &it| all & runs.word(it));
            runs.next_state_mut()
                .iter_mut()
                .zip(before)
                .for_each(|(next, old)| *next = *next & valid | old & !valid);
        }
        Ok(())
    }

    /// Tries each equality, and tells whether all of them held.
    fn round(&mut self, case: Case) -> Result<bool, Cause> {
        let circuit = self.circuit;
        if self.copies.aig.size() > 16 * circuit.aig.size() {
            self.copies = Copies::new(circuit);
        }
        let table = representatives(circuit.aig.size(), &self.classes.equalities);
        let Copies { aig, leaves: [first, second], constraints, proved } = &mut self.copies;
        let mut leaves = second.clone();
        let mut states: Vec<_> = circuit
            .latches
            .iter()
            .map(|it| it.reset.map_or(second[it.lit.node()], Lit::from))
            .collect();
        if case == Case::Step {
            let (images, claims) = aig.speculate(&circuit.aig, first, &table);
            states = circuit.latches.iter().map(|it| it.next.under(&images)).collect();
            let mut now: Vec<_> = circuit.constraints.iter().map(|it| it.under(&images)).collect();
            if self.is_thorough {
                now.extend(claims.iter().map(|(_, [own, other])| !aig.xor(*own, *other)));
            }
            if std::mem::replace(constraints, now) != *constraints {
                proved.clear();
            }
        }
        circuit
            .latches
            .iter()
            .zip(&states)
            .for_each(|(latch, &state)| leaves[latch.lit.node()] = state);
        let (_, mut claims) = aig.speculate(&circuit.aig, &leaves, &table);
        claims.retain(|it| !proved.contains(&it.1));
        let mut solver = Solver::new();
        constraints.iter().for_each(|&lit| solver.require(aig, &[lit]));

        let (mut models, mut work, mut is_stable, mut given_up) = (Vec::new(), 0, true, Vec::new());
        for (node, [own, other]) in claims {
            if !self.classes.has((node, table[node].expect("a claim is of a merged node"))) {
                continue;
            }
            solver.focus(&self.copies.aig, [own, other]);
            let pace = |conflicts| {
                if conflicts < MOST_CONFLICTS { self.seat.check() } else { Err(Cause::Bound) }
            };
            let differ = solver
                .solve([own, !other], [], pace)
                .and_then(|it| Ok(it || solver.solve([!own, other], [], pace)?));
            is_stable &= differ == Ok(false);
            match differ {
                Ok(false) => _ = self.copies.proved.insert([own, other]),
                Ok(true) => {
                    models.push(solver.model().collect());
                    work += solver.domain_size();
                }
                Err(Cause::Bound) => given_up.push(node),
                Err(cause) => return Err(cause),
            }
            // By now the queries have cost about as much as a simulation does.
            if models.len() == 64 || work > circuit.aig.size() {
                self.refute(&std::mem::take(&mut models), &states)?;
                work = 0;
            }
        }
        self.refute(&models, &states)?;
        self.classes.equalities.retain(|it| given_up.binary_search(&it.0).is_err());
        Ok(is_stable)
    }

    /// Simulates from the `states` that the `models` lead to, with random values where they have none.
    fn refute(&mut self, models: &[Vec<Lit>], states: &[Lit]) -> Result<(), Cause> {
        if models.is_empty() {
            return Ok(());
        }
        let Copies { aig, leaves, .. } = &self.copies;
        let mut words: Vec<_> =
            (0..aig.size()).map(|node| if node > 0 { self.random.u64(..) } else { 0 }).collect();
        for (index, model) in models.iter().enumerate() {
            let runs = (index..64).step_by(models.len()).fold(0_u64, |all, run| all | 1 << run);
            for lit in model {
                words[lit.node()] =
                    words[lit.node()] & !runs | if lit.is_negated() { 0 } else { runs };
            }
        }
        aig.evaluate(&mut words);
        let runs = Simulator::new(self.circuit, states.iter().map(|it| it.word(&words)).collect());
        let inputs =
            self.circuit.inputs.iter().map(|it| leaves[1][it.node()].word(&words)).collect();
        self.simulate(runs, Some(inputs), PATIENCE)
    }
}

#[cfg(test)]
mod tests {
    use everyrun_circuit_gen::{Graph, Sample, seeds};

    use super::*;

    #[test]
    fn merged_signals_agree_in_every_reachable_frame() {
        let mut found = 0;
        for (seed, signals) in
            seeds(300).flat_map(|it| [(it, Signals::Latches), (it, Signals::All)])
        {
            let mut circuit = Sample::new(seed).circuit;
            circuit.absorb_conditions();
            let equalities = equalities(&circuit, signals, &Seat::alone()).unwrap();
            let differences: Vec<_> =
                equalities.iter().map(|&(node, lit)| circuit.aig.xor(Lit::of(node), lit)).collect();
            let any = circuit.aig.any(differences);
            assert_eq!(Graph::new(&circuit).distance(any), None, "seed {seed}");
            found += equalities.len();
        }
        assert!(found > 1000);
    }
}
