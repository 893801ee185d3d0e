//! IC3 (Bradley, 2011), in the form of property directed reachability (Eén, Mishchenko and Brayton, 2011).

mod frames;
mod generalize;
mod queries;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use everyrun_circuit::{Lit, Trace};
use everyrun_core::{Cause, Lease};

use self::frames::{Cube, Frames};
use self::generalize::Effort;
use self::queries::Focus;
use crate::cdcl::Solver;
use crate::race::{Finding, Problem, Seat};

/// The share of its visits that an obligation keeps when it moves up a level.
const FADING: f32 = 0.6;

/// The time between copies of the lemmas, for a checkpoint.
const HINTS_EVERY: Duration = Duration::from_millis(250);

/// By variant, the effort for every lemma, unless it is chosen for each. Variants also break ties otherwise.
const EFFORTS: [Option<Effort>; 3] =
    [None, Some(Effort::LEAST), Some(Effort { obstacles: 3, queries: 1 })];

/// States that lead to a bad one, and so must be shown to be out of reach.
struct Obligation {
    cube: Cube,
    inputs: Vec<Lit>,
    /// Where those inputs lead, unless the states are bad themselves.
    successor: Option<usize>,
    distance: usize,
    visits: f32,
}

struct Ic3<'a> {
    problem: &'a Problem,
    seat: &'a Seat,
    effort: Option<Effort>,
    frames: Frames<'a>,
    /// It has the gates, and nothing else.
    lifter: Solver,
    /// By node, how much recent lemmas have used it.
    activities: Vec<f32>,
    bump: f32,
    obligations: Vec<Obligation>,
    /// By level, then furthest from a bad state, smallest and newest.
    queue: BinaryHeap<(Reverse<usize>, usize, Reverse<usize>, usize)>,
    /// How many of the shared lemmas it has.
    shared: usize,
    /// When to leave hints next, if this instance does.
    hints_due: Option<Instant>,
    lease: Lease,
}

pub fn ic3(problem: &Problem, variant: usize, seat: &Seat) -> Result<Finding, Cause> {
    let mut random = fastrand::Rng::with_seed(variant as u64);
    let mut ic3 = Ic3 {
        problem,
        seat,
        effort: EFFORTS[variant % EFFORTS.len()],
        frames: Frames::new(problem),
        lifter: Solver::new(),
        activities: (0..problem.circuit.aig.size())
            .map(|_| random.f32() * variant.min(1) as f32 * 1e-3)
            .collect(),
        bump: 1.0,
        obligations: Vec::new(),
        queue: BinaryHeap::new(),
        shared: 0,
        hints_due: None,
        lease: seat.board().budget.lease(),
    };
    while ic3.frames.top() < problem.frames {
        if let Some(trace) = ic3.clear_top()? {
            return Ok(Finding::Run(trace));
        }
        seat.board().clear(ic3.frames.top() + 1);
        ic3.frames.extend();
        if let Some(hints) =
            seat.board().old_hints.as_ref().filter(|_| variant == 0 && ic3.frames.top() == 1)
        {
            ic3.follow(hints)?;
        }
        if let Some(level) = ic3.propagate()? {
            return Ok(Finding::Proof { lemmas: ic3.frames.clauses_from(level), k: 0 });
        }
    }
    Err(Cause::Bound)
}

impl Ic3<'_> {
    /// Rids the top frame of bad states, or finds a run to one.
    fn clear_top(&mut self) -> Result<Option<Trace>, Cause> {
        loop {
            while let Some(&(Reverse(level), .., index)) =
                self.queue.peek().filter(|it| it.0.0 <= self.frames.top())
            {
                self.queue.pop();
                if self.problem.meets_reset(&self.obligations[index].cube.lits) {
                    return Ok(Some(self.trace(index)));
                }
                self.import();
                self.leave_hints();
                self.discharge(level, index)?;
            }
            if !self.has_bad_state()? {
                return Ok(None);
            }
            self.oblige(self.frames.top(), None)?;
        }
    }

    /// Blocks an obligation at `level` and moves it up, or finds one that must be blocked first.
    fn discharge(&mut self, level: usize, index: usize) -> Result<(), Cause> {
        let cube = self.obligations[index].cube.clone();
        let mut reached = self.frames.excludes(level, &cube);
        if reached.is_none() {
            self.obligations[index].visits += 1.0;
            match self.blocked(level - 1, &cube.lits, Focus::Anew)? {
                Some(core) => reached = Some(self.learn(level, core, self.effort(index))?),
                None => self.oblige(level - 1, Some(index))?,
            }
        }
        if reached != Some(self.frames.forever()) {
            let next = reached.map_or(level, |it| it + 1);
            self.obligations[index].visits *= FADING.powi((next - level) as i32);
            self.enqueue(next, index);
        }
        Ok(())
    }

    fn effort(&self, index: usize) -> Effort {
        let visits = self.chain(index).skip(1).take(3).map(|it| it.visits).fold(0.0, f32::max);
        self.effort.unwrap_or(Effort::for_visits(visits))
    }

    /// Makes an obligation of the state that the solver of `level` has found.
    fn oblige(&mut self, level: usize, successor: Option<usize>) -> Result<(), Cause> {
        let after = successor.map(|it| &self.obligations[it]);
        let (target, distance) =
            (after.map(|it| it.cube.lits.clone()), after.map_or(0, |it| it.distance + 1));
        let (cube, inputs) = self.lift(level, target.as_deref())?;
        self.lease.extend(
            size_of::<Obligation>() + size_of::<Lit>() * (cube.lits.len() + inputs.len()),
        )?;
        self.obligations.push(Obligation { cube, inputs, successor, distance, visits: 0.0 });
        self.enqueue(level, self.obligations.len() - 1);
        Ok(())
    }

    fn enqueue(&mut self, level: usize, index: usize) {
        let Obligation { distance, cube, .. } = &self.obligations[index];
        self.queue.push((Reverse(level), *distance, Reverse(cube.lits.len()), index));
    }

    /// An obligation, and its successors up to the bad states.
    fn chain(&self, index: usize) -> impl Iterator<Item = &Obligation> {
        std::iter::successors(Some(&self.obligations[index]), |it| {
            Some(&self.obligations[it.successor?])
        })
    }

    fn trace(&self, index: usize) -> Trace {
        let (circuit, cube) = (&self.problem.circuit, &self.obligations[index].cube);
        let has = |sorted: &[Lit], lit: Lit| sorted.binary_search(&lit).is_ok();
        let frame = |obligation: &Obligation| {
            let inputs = Cube::new(obligation.inputs.clone());
            circuit.inputs.iter().map(|&it| has(&inputs.lits, it)).collect()
        };
        Trace {
            start: circuit
                .latches
                .iter()
                .map(|it| it.reset.unwrap_or(has(&cube.lits, it.lit)))
                .collect(),
            inputs: self.chain(index).map(frame).collect(),
            loop_start: None,
        }
    }

    /// Pushes lemmas to later frames. Gives a level whose frame is closed under steps, if there is one.
    fn propagate(&mut self) -> Result<Option<usize>, Cause> {
        let top = self.frames.top();
        for level in self.frames.changed.min(top - 1).max(1)..top {
            let mut lemmas = self.frames.lemmas(level).to_vec();
            lemmas.sort_by_key(|it| it.lits.len());
            for lemma in lemmas {
                if self.frames.lemmas(level).iter().any(|it| Rc::ptr_eq(&it.lits, &lemma.lits))
                    && let Some(core) = self.blocked(level, &lemma.lits, Focus::Anew)?
                {
                    self.frames.add(level + 1, Cube::new(core));
                }
            }
        }
        if let Some(level) = (1..top).find(|&it| self.frames.lemmas(it).is_empty()) {
            return Ok(Some(level));
        }
        self.frames.changed = top;
        self.export().map(|()| None)
    }

    /// Shares those lemmas of the top frame that need no others but shared ones, to hold for ever.
    fn export(&mut self) -> Result<(), Cause> {
        for lemma in self.frames.lemmas(self.frames.top()).to_vec() {
            self.import();
            if let Some(core) = self.blocked(self.frames.forever(), &lemma.lits, Focus::Anew)? {
                self.seat.board().publish([core.iter().map(|&it| !it).collect()]);
            }
        }
        self.import();
        Ok(())
    }

    /// Starts from the lemmas of an earlier search, as far as they hold.
    fn follow(&mut self, hints: &[Vec<Lit>]) -> Result<(), Cause> {
        for cube in hints.iter().map(|hint| Cube::excluded_by(hint)) {
            if !self.problem.meets_reset(&cube.lits)
                && self.blocked(0, &cube.lits, Focus::Anew)?.is_some()
            {
                self.frames.add(1, cube);
            }
        }
        self.hints_due = Some(Instant::now());
        Ok(())
    }

    fn leave_hints(&mut self) {
        if let Some(due) = self.hints_due.as_mut().filter(|it| **it < Instant::now()) {
            self.seat.board().leave_hints(self.frames.clauses_from(1));
            *due = Instant::now() + HINTS_EVERY;
        }
    }

    fn import(&mut self) {
        for lemma in self.seat.board().lemmas(self.shared) {
            self.shared += 1;
            let (cube, forever) = (Cube::excluded_by(&lemma), self.frames.forever());
            if self.frames.excludes(forever, &cube).is_none() {
                self.frames.add(forever, cube);
            }
        }
    }
}
