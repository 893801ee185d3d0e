//! A run that shows why a branching-time formula has its value, as far as one run can.
//!
//! It is a play of the model-checking game, for as long as all the choices are the winner's. For
//! `AG EF p` that is the way to a state from which `p` is lost.

use std::collections::VecDeque;

use everyrun_core::{Label, Path};
use everyrun_logic::{Fixpoint, Paths};
use rustc_hash::FxHashSet;

use super::Solver;
use super::graph::Relabelled;
use super::terms::{Term, TermId};
use crate::product;
use crate::search::{Finding, Means};
use crate::store::Id;
use crate::temporal::{Scope, accepted_run};

/// A term, and a state in which it has the value that is being shown.
type Position = (u32, Id);

struct Play<'a> {
    solver: &'a Solver<'a>,
    value: bool,
    states: Vec<Id>,
    cycle: Vec<Label>,
}

pub fn find(solver: &Solver, start: Id, value: bool) -> Option<Finding> {
    let mut play = Play { solver, value, states: vec![start], cycle: Vec::new() };
    play.show(solver.terms.root, start);
    // That a formula holds is worth showing only by a run that goes somewhere.
    (play.states.len() > 1 || !value).then(|| Finding {
        fault: None,
        path: Path { states: solver.graph.store.list(play.states), cycle: play.cycle },
        shortest: false,
    })
}

impl Play<'_> {
    fn term(&self, term: TermId) -> &Term {
        &self.solver.terms.terms[term]
    }

    fn is_open(&self, term: TermId) -> bool {
        !self.solver.terms.free[term].is_empty()
    }

    fn agrees(&self, term: TermId, state: Id) -> bool {
        self.solver.set(term).has(state) == self.value
    }

    /// Extends the run, which ends in `state`, to show a term that has no free variable.
    fn show(&mut self, term: TermId, state: Id) {
        let start = (term as u32, state);
        match self.solver.terms.terms[term] {
            Term::And(both) | Term::Or(both) => {
                let known = self.states.len();
                for operand in both {
                    if self.states.len() == known && self.agrees(operand, state) {
                        self.show(operand, state);
                    }
                }
            }
            Term::Runs { exists, ref automaton, ref operands } if exists == self.value => {
                let atoms = operands.iter().map(|&operand| self.solver.set(operand)).collect();
                let model = Relabelled { graph: self.solver.graph, atoms, start: Some(state) };
                let search = accepted_run(
                    &model,
                    automaton,
                    Scope::default(),
                    Means::exact(self.solver.budget),
                );
                if let Some(Path { states, cycle }) =
                    search.findings().next().map(|it| product::project(&it.path))
                {
                    self.states.extend(states.iter().skip(1).map(Relabelled::id));
                    self.cycle = cycle;
                }
            }
            _ => match self.shortest(start, |(to, _)| to != start.0 && !self.is_open(to as TermId))
            {
                Some(positions) => {
                    self.follow(&positions);
                    let (term, state) = positions[positions.len() - 1];
                    self.show(term as TermId, state);
                }
                None => _ = self.go_round(start),
            },
        }
    }

    /// Where the winner can go from a position. There is nowhere if the choice is the loser's.
    fn moves(&self, (term, state): Position, mut visit: impl FnMut(Position)) {
        let mut offer = |term: TermId, state| {
            if self.agrees(term, state) {
                visit((term as u32, state));
            }
        };
        match *self.term(term as TermId) {
            Term::Fixpoint(_, next) | Term::Variable(next) => offer(next, state),
            Term::Next(paths, next) if (paths == Paths::Some) == self.value => {
                self.solver.graph.edges.successors(state).for_each(|to| offer(next, to));
            }
            Term::Or(both) | Term::And(both) => {
                let is_winners = matches!(self.term(term as TermId), Term::Or(_)) == self.value;
                // Of two that must both be shown, one is taken for granted if it does not recur.
                let is_single = !both.iter().all(|&it| self.is_open(it));
                both.into_iter()
                    .filter(|&it| is_winners || (is_single && self.is_open(it)))
                    .for_each(|it| offer(it, state));
            }
            _ => {}
        }
    }

    /// The positions from `start` to the nearest later one that `is_goal`.
    fn shortest(
        &self,
        start: Position,
        is_goal: impl Fn(Position) -> bool,
    ) -> Option<Vec<Position>> {
        const UNSEEN: Position = (0, 0);
        let lease = self.solver.budget.lease();
        // By term and id: the position before.
        let mut parents: Vec<Vec<Position>> = vec![Vec::new(); self.solver.terms.terms.len()];
        let (mut queue, mut moves) = (VecDeque::from([start]), Vec::new());
        while let Some(from) = queue.pop_front() {
            self.moves(from, |to| moves.push(to));
            for to in moves.drain(..) {
                if is_goal(to) {
                    let parent = |&at: &Position| {
                        (at != start).then(|| parents[at.0 as usize][at.1 as usize])
                    };
                    let mut positions: Vec<_> = std::iter::once(to)
                        .chain(std::iter::successors(Some(from), parent))
                        .collect();
                    positions.reverse();
                    return Some(positions);
                }
                let seen = &mut parents[to.0 as usize];
                if seen.is_empty() {
                    *seen = lease.filled(UNSEEN, self.solver.graph.store.id_limit()).ok()?;
                }
                if seen[to.1 as usize] == UNSEEN && to != start {
                    seen[to.1 as usize] = from;
                    queue.push_back(to);
                }
            }
        }
        None
    }

    fn follow(&mut self, positions: &[Position]) {
        for pair in positions.windows(2) {
            if let Term::Next(..) = self.term(pair[0].0 as TermId) {
                self.states.push(pair[1].1);
            }
        }
    }

    /// Shows a fixpoint by a cycle, if it is of the kind that may be unfolded for ever.
    fn go_round(&mut self, start: Position) -> Option<()> {
        let (mut seen, mut here) = (FxHashSet::default(), start);
        while seen.insert(here) {
            let mut next = None;
            self.moves(here, |to| next = next.filter(|_| !seen.contains(&to)).or(Some(to)));
            here = next?;
        }
        let cycle = self.shortest(here, |it| it == here)?;
        let must_end = |&(term, _): &Position| matches!(*self.term(term as TermId), Term::Fixpoint(sign, _) if (sign == Fixpoint::Least) == self.value);
        if cycle.iter().any(must_end) {
            return None;
        }
        if here != start {
            self.follow(&self.shortest(start, |it| it == here)?);
        }
        let before = self.states.len();
        self.follow(&cycle);
        self.cycle = vec![Label::IDLE; self.states.len() - before];
        Some(())
    }
}
