//! Frames of a circuit in CaDiCaL. Only what a query depends on is made, with constants folded and equal
//! gates shared, and only what is left of that becomes clauses.

use everyrun_circuit::{Lit, Trace};
use everyrun_core::{Cause, Lease};
use rustc_hash::FxHashMap;

use super::truth::{self, Covers};
use super::{Gate, Gates};
use crate::cadical::Cadical;
use crate::race::{Problem, Seat};

/// Roughly what a gate takes here and in the solver.
const GATE_BYTES: usize = 1200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Reset,
    Anywhere,
}

pub struct Unrolling<'a> {
    problem: &'a Problem,
    start: Start,
    /// For each frame, the images of the nodes that have been asked for.
    frames: Vec<FxHashMap<u32, Lit>>,
    /// The gate of each variable, until its clauses are made.
    pending: Vec<Option<Gate>>,
    shared: FxHashMap<Gate, Lit>,
    covers: Covers,
    solver: Cadical,
    seat: &'a Seat,
    lease: Lease,
    /// How many of the shared lemmas hold in every frame.
    lemmas: usize,
}

impl<'a> Unrolling<'a> {
    pub fn new(problem: &'a Problem, start: Start, seat: &'a Seat) -> Self {
        let pace = seat.clone();
        Self {
            problem,
            start,
            frames: Vec::new(),
            pending: vec![None],
            shared: FxHashMap::default(),
            covers: Covers::default(),
            solver: Cadical::new(move || pace.check()),
            seat,
            lease: seat.lease(),
            lemmas: 0,
        }
    }

    /// Adds a frame in which the constraints hold, and gives the bad signal there.
    pub fn extend(&mut self) -> Result<Lit, Cause> {
        let (problem, frame) = (self.problem, self.frames.len());
        self.frames.push(FxHashMap::default());
        self.lease.extend(GATE_BYTES)?;
        for &constraint in &problem.circuit.constraints {
            self.require(&[constraint], frame)?;
        }
        // From the reset they follow anyway, and cost more than they help.
        if self.start == Start::Anywhere {
            let lemmas = self.seat.board().lemmas(0);
            for (index, lemma) in lemmas.iter().enumerate() {
                let first = if index < self.lemmas { frame } else { 0 };
                (first..=frame).try_for_each(|frame| self.require(lemma, frame))?;
            }
            self.lemmas = lemmas.len();
        }
        self.image(problem.bad, frame)
    }

    fn require(&mut self, clause: &[Lit], frame: usize) -> Result<(), Cause> {
        let clause: Result<Vec<_>, _> = clause.iter().map(|&it| self.image(it, frame)).collect();
        self.add(&clause?);
        Ok(())
    }

    pub fn add(&mut self, clause: &[Lit]) {
        clause.iter().for_each(|&lit| self.define(lit));
        self.solver.add(clause);
    }

    pub fn can_be(&mut self, lit: Lit) -> Result<bool, Cause> {
        self.seat.check()?;
        if lit == Lit::FALSE {
            return Ok(false);
        }
        self.define(lit);
        self.solver.solve(&[lit])
    }

    /// The run that the last query found.
    pub fn trace(&mut self) -> Trace {
        let circuit = &self.problem.circuit;
        let mut value = |frame: usize, leaf: Lit| {
            self.frames[frame].get(&(leaf.node() as u32)).is_some_and(|&it| self.solver.value(it))
        };
        let start =
            circuit.latches.iter().map(|it| it.reset.unwrap_or_else(|| value(0, it.lit))).collect();
        let inputs = (0..self.frames.len())
            .map(|at| circuit.inputs.iter().map(|&it| value(at, it)).collect());
        Trace { start, inputs: inputs.collect(), loop_start: None }
    }

    fn image(&mut self, root: Lit, frame: usize) -> Result<Lit, Cause> {
        let mut stack = vec![(root.node(), frame)];
        while let Some(&(node, frame)) = stack.last() {
            if self.known(Lit::of(node), frame).is_some() {
                stack.pop();
                continue;
            }
            let waiting = stack.len();
            let mut need = |lit: Lit, frame: usize| {
                self.known(lit, frame).unwrap_or_else(|| {
                    stack.push((lit.node(), frame));
                    Lit::FALSE
                })
            };
            let mut gate = self.problem.netlist().gate(node).map(|it| it.0);
            gate.iter_mut().for_each(|gate| gate.rename(|input| need(input, frame)));
            let fixed = self.problem.latch(node).and_then(|latch| match frame {
                0 => latch.reset.filter(|_| self.start == Start::Reset).map(Lit::from),
                _ => Some(need(latch.next, frame - 1)),
            });
            if stack.len() == waiting {
                let image = match (gate, fixed) {
                    (Some(gate), _) => self.share(gate.simplified())?,
                    (_, Some(lit)) => lit,
                    _ => self.variable(None)?,
                };
                self.lease.extend(16)?;
                self.frames[frame].insert(node as u32, image);
            }
        }
        Ok(self.known(root, frame).expect("the root was the last to be made"))
    }

    fn known(&self, lit: Lit, frame: usize) -> Option<Lit> {
        let image = || Some(*self.frames[frame].get(&(lit.node() as u32))? ^ lit.is_negated());
        lit.constant().map(Lit::from).or_else(image)
    }

    fn share(&mut self, mut gate: Gate) -> Result<Lit, Cause> {
        let negate = gate.truth & 1 == 1;
        gate.truth = truth::negated_if(gate.truth, negate);
        let lit = match (gate.inputs(), self.shared.get(&gate)) {
            ([], _) => Lit::FALSE,
            ([lit], _) | (_, Some(lit)) => *lit,
            _ => {
                let lit = self.variable(Some(gate))?;
                *self.shared.entry(gate).or_insert(lit)
            }
        };
        Ok(lit ^ negate)
    }

    fn variable(&mut self, gate: Option<Gate>) -> Result<Lit, Cause> {
        self.lease.extend(GATE_BYTES)?;
        self.seat.check()?;
        self.pending.push(gate);
        Ok(Lit::of(self.pending.len() - 1))
    }

    fn define(&mut self, root: Lit) {
        let mut stack = vec![root];
        while let Some(node) = stack.pop().map(Lit::node) {
            if let Some(gate) = self.pending[node].take() {
                gate.clauses(Lit::of(node), self.covers.of(gate.truth), |it| self.solver.add(it));
                stack.extend(gate.inputs());
            }
        }
    }
}
