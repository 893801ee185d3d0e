//! A CDCL solver for a great many tiny queries about one circuit.
//!
//! Most of a general solver's time on those goes into assigning variables that the query does not depend on.
//! This one keeps to a domain, the cone of the query (Su and others, 2025). It has no inprocessing, and its
//! temporary clause is a decision, so that nothing is left to clean up (Froleyks and Biere, 2021).
//!
//! "Unsatisfiable" is always right. A model satisfies every gate of the domain and what is required. It may
//! not extend to the [lemmas](Solver::add) that reach outside the domain.

mod analyze;
mod clauses;
mod domain;
mod heap;

use everyrun_circuit::Lit;
use everyrun_core::Cause;

use self::analyze::Mark;
use self::clauses::{Arena, NO_REASON, Reference, Watch};
use self::domain::Node;
use self::heap::Heap;
use crate::cnf::Gates;

const FALSE: u8 = 0;
const UNSET: u8 = 1;
const TRUE: u8 = 2;
/// Both literals of a gate that is outside the domain have this value.
const OUTSIDE: u8 = 3;

/// The unit of Luby's sequence, in conflicts.
const RESTART: usize = 100;
const FIRST_LEARNT: usize = 1000;

#[derive(Clone, Copy, Default)]
struct Origin {
    level: u32,
    reason: Reference,
}

#[derive(Clone, Copy)]
struct Level {
    trail: u32,
    /// The variables of the domain before this one were assigned when the level began.
    cursor: u32,
}

#[derive(Default)]
pub struct Solver {
    /// By node, its variable or 0, and back again.
    variables: Vec<u32>,
    names: Vec<Lit>,
    nodes: Vec<Node>,
    operands: Vec<u32>,
    domain: Vec<u32>,
    /// How many of those stay in it.
    required: usize,

    arena: Arena,
    most_learnt: usize,
    /// By literal, the clauses to visit when it becomes false.
    watches: Vec<Vec<Watch>>,
    is_inconsistent: bool,

    /// By literal.
    values: Vec<u8>,
    origins: Vec<Origin>,
    trail: Vec<Lit>,
    propagated: usize,
    levels: Vec<Level>,

    heap: Heap,
    /// Whether the heap has been filled for this query. Many need no decision.
    has_heap: bool,
    cursor: usize,
    phases: Vec<bool>,

    conflicts: usize,
    marks: Vec<Mark>,
    marked: Vec<u32>,
    learnt: Vec<Lit>,
    all: Vec<Lit>,
    any: Vec<Lit>,
    /// The assumption that the last query found false.
    failed: Option<Lit>,
}

enum Decision {
    Assign(Lit),
    Satisfied,
    Refuted,
}

impl Solver {
    pub fn new() -> Self {
        let mut solver = Self {
            variables: vec![0],
            heap: Heap::new(),
            most_learnt: FIRST_LEARNT,
            ..Self::default()
        };
        let constant = solver.new_variable(0, None);
        solver.fix(!constant);
        solver
    }

    /// Adds a clause, which has no variable twice.
    pub fn add(&mut self, gates: &impl Gates, clause: impl IntoIterator<Item = Lit>) {
        self.retract();
        let mut local = std::mem::take(&mut self.all);
        local.clear();
        local.extend(clause.into_iter().map(|lit| self.load(gates, lit)));
        self.add_clause(&local);
        self.all = local;
    }

    /// Whether `all` can hold together with one of `any`, if there are any. They must be in the
    /// [domain](Self::focus). `pace` is told the number of conflicts now and then, and may end the query.
    pub fn solve(
        &mut self,
        all: impl IntoIterator<Item = Lit>,
        any: impl IntoIterator<Item = Lit>,
        pace: impl Fn(usize) -> Result<(), Cause>,
    ) -> Result<bool, Cause> {
        self.retract();
        let local = |lit: Lit| Lit::of(self.variables[lit.node()] as usize) ^ lit.is_negated();
        self.all.clear();
        self.all.extend(all.into_iter().map(local));
        self.any.clear();
        self.any.extend(any.into_iter().map(local));
        debug_assert!(self.all.iter().chain(&self.any).all(|it| self.is_in_domain(it.node())));
        let (first, mut luby) = (self.conflicts, (1_usize, 1));
        loop {
            pace(self.conflicts - first)?;
            if self.arena.learnt > self.most_learnt {
                self.forget();
                self.most_learnt = (self.most_learnt + 20 * luby.0).max(self.arena.learnt * 3 / 2);
            }
            if let Some(answer) = self.search(self.conflicts + RESTART * luby.1) {
                return Ok(answer);
            }
            self.backtrack(0);
            luby = if luby.0 & luby.0.wrapping_neg() == luby.1 {
                (luby.0 + 1, 1)
            } else {
                (luby.0, 2 * luby.1)
            };
        }
    }

    /// The value of `lit` in the model that was just found, if it has one.
    #[inline]
    pub fn value(&self, lit: Lit) -> Option<bool> {
        let value = self.values[self.local(lit)?.code()];
        matches!(value, TRUE | FALSE).then_some(value == TRUE)
    }

    /// Whether the refutation that was just found needs this assumption.
    #[inline]
    pub fn needs(&self, assumption: Lit) -> bool {
        self.local(assumption).is_some_and(|lit| {
            self.failed == Some(lit)
                || self.marks[lit.node()] == Mark::Needed && self.values[lit.code()] == TRUE
        })
    }

    fn search(&mut self, most_conflicts: usize) -> Option<bool> {
        while !self.is_inconsistent {
            if let Some(conflict) = self.propagate::<false>() {
                self.learn(conflict);
                continue;
            } else if self.conflicts >= most_conflicts {
                return None;
            }
            let cursor = self.cursor as u32;
            match self.decide() {
                Decision::Satisfied => return Some(true),
                Decision::Refuted => break,
                Decision::Assign(lit) => {
                    self.levels.push(Level { trail: self.trail.len() as u32, cursor });
                    if self.values[lit.code()] == UNSET {
                        self.assign(lit, NO_REASON);
                    }
                }
            }
        }
        Some(false)
    }

    /// Each assumption has a level, and then the temporary clause has one.
    fn decide(&mut self) -> Decision {
        let (level, value) = (self.levels.len(), |lit: &Lit| self.values[lit.code()]);
        if let Some(&assumption) = self.all.get(level) {
            if value(&assumption) != FALSE {
                return Decision::Assign(assumption);
            }
            self.failed = Some(assumption);
            self.blame(&[assumption]);
            return Decision::Refuted;
        } else if level == self.all.len() && !self.any.is_empty() {
            let rank = |lit: &&Lit| (value(lit), self.phases[lit.node()] != lit.is_negated());
            if let Some(&best) = self.any.iter().max_by_key(rank).filter(|it| value(it) != FALSE) {
                return Decision::Assign(best);
            }
            let any = std::mem::take(&mut self.any);
            self.blame(&any);
            self.any = any;
            return Decision::Refuted;
        }
        self.free_variable()
            .map_or(Decision::Satisfied, |it| Decision::Assign(Lit::of(it) ^ !self.phases[it]))
    }

    fn free_variable(&mut self) -> Option<usize> {
        if !std::mem::replace(&mut self.has_heap, true) {
            for variable in self.domain.iter().map(|&it| it as usize) {
                if self.values[2 * variable] == UNSET {
                    self.heap.offer(variable);
                }
            }
        }
        while let Some(variable) = self.heap.pop() {
            if self.values[2 * variable] == UNSET && self.is_in_domain(variable) {
                return Some(variable);
            }
        }
        self.cursor += self.domain[self.cursor..]
            .iter()
            .position(|&it| self.values[2 * it as usize] == UNSET)?;
        Some(self.domain[self.cursor] as usize)
    }

    #[inline]
    fn assign(&mut self, lit: Lit, reason: Reference) {
        (self.values[lit.code()], self.values[(!lit).code()]) = (TRUE, FALSE);
        self.origins[lit.node()] = Origin { level: self.levels.len() as u32, reason };
        self.trail.push(lit);
    }

    fn backtrack(&mut self, level: usize) {
        let Some(&Level { trail, cursor }) = self.levels.get(level) else { return };
        for lit in self.trail.drain(trail as usize..) {
            self.values[2 * lit.node()..2 * lit.node() + 2].fill(UNSET);
            self.phases[lit.node()] = !lit.is_negated();
            if self.has_heap {
                self.heap.offer(lit.node());
            }
        }
        (self.propagated, self.cursor) = (trail as usize, cursor as usize);
        self.levels.truncate(level);
    }

    /// Ends the last query.
    fn retract(&mut self) {
        self.heap.clear();
        (self.has_heap, self.failed) = (false, None);
        self.backtrack(0);
        self.cursor = 0;
        self.clear_marks();
    }
}

#[cfg(test)]
mod tests {
    use everyrun_circuit::Aig;
    use everyrun_circuit_gen::seeds;

    use super::*;
    use crate::cadical::Cadical;

    /// Hard enough for restarts, and for clauses to be forgotten.
    #[test]
    fn a_series_of_queries_gets_the_answers_of_cadical() {
        for seed in seeds(400).step_by(40) {
            let (mut aig, mut random) = (Aig::default(), fastrand::Rng::with_seed(seed));
            let leaves: Vec<_> = (0..120).map(|_| aig.leaf()).collect();
            let mut some = |count| {
                let chosen = random.choose_multiple(leaves.iter(), count);
                chosen.into_iter().map(|&it| it ^ random.bool()).collect::<Vec<_>>()
            };
            let (mut solver, mut peer, mut clauses) =
                (Solver::new(), Cadical::new(|| Ok(())), Vec::new());
            while clauses.len() < 540 {
                let clause = clauses.push_mut(some(3));
                solver.add(&aig, clause.iter().copied());
                peer.add(clause);
                let (all, any) = (some(2), some(2));
                solver.focus(&aig, leaves.iter().copied());
                let answer = solver.solve(all.clone(), any.clone(), |_| Ok(())).unwrap();
                if answer {
                    let has = |lit: &Lit| solver.value(*lit) == Some(true);
                    assert!(
                        all.iter().all(has)
                            && clauses.iter().chain([&any]).all(|it| it.iter().any(has))
                    );
                } else {
                    let core: Vec<_> = all.into_iter().filter(|&it| solver.needs(it)).collect();
                    assert!(
                        any.iter().all(|&it| peer.solve(&[&core[..], &[it]].concat()) == Ok(false))
                    );
                }
            }
            assert!(solver.conflicts > FIRST_LEARNT);
        }
    }
}
