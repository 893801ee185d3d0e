//! A run that shows why a branching-time formula has its value, as far as one run can.
//!
//! It is a play of the model-checking game, for as long as all the choices are the winner's. For
//! `AG EF p` that is the way to a state from which `p` is lost.

use everyrun_core::{Cause, Label, Path};
use everyrun_logic::{Automaton, Fixpoint, Paths};
use rustc_hash::FxHashSet;

use super::Solver;
use super::graph::Relabelled;
use super::terms::{Term, TermId};
use crate::partition::Partition;
use crate::product;
use crate::search::Finding;
use crate::team::Node;
use crate::temporal::{Scope, accepted_run};
use crate::walk::{self, Position, Step, Walk};

/// Everyone plays alike. A position is a term, and a state in which it has the value being shown.
struct Play<'a> {
    solver: &'a Solver<'a>,
    value: bool,
    states: Vec<Node>,
    cycle: Vec<Label>,
}

pub fn find(solver: &Solver, start: Node, value: bool) -> Result<Option<Finding>, Cause> {
    let mut play = Play { solver, value, states: vec![start], cycle: Vec::new() };
    play.show(solver.terms.root, start)?;
    // That a formula holds is worth showing only by a run that goes somewhere.
    if play.states.len() == 1 && value {
        return Ok(None);
    }
    let states = walk::fetch(solver.means.team, &solver.graph.store, play.states)?;
    Ok(Some(Finding { fault: None, path: Path { states, cycle: play.cycle }, shortest: false }))
}

impl Play<'_> {
    fn term(&self, term: TermId) -> &Term {
        &self.solver.terms.terms[term]
    }

    fn is_open(&self, term: TermId) -> bool {
        !self.solver.terms.free[term].is_empty()
    }

    /// Only the owner of the state knows.
    fn agrees(&self, (term, state): Position) -> bool {
        self.solver.set(term as TermId).has(state.id) == self.value
    }

    /// Extends the run, which ends in `state`, to show a term that has no free variable.
    fn show(&mut self, term: TermId, state: Node) -> Result<(), Cause> {
        let (start, team) = ((term as u32, state), self.solver.means.team);
        match self.solver.terms.terms[term] {
            Term::And(both) | Term::Or(both) => {
                let known = self.states.len();
                for operand in both {
                    if self.states.len() == known
                        && team.ask(state.owner, || self.agrees((operand as u32, state)))?
                    {
                        self.show(operand, state)?;
                    }
                }
                Ok(())
            }
            Term::Runs { exists, ref automaton, ref operands } if exists == self.value => {
                self.show_run(automaton, operands, state)
            }
            _ => match self
                .shortest(start, |(to, _)| to != start.0 && !self.is_open(to as TermId))?
            {
                Some(positions) => {
                    self.follow(&positions);
                    let (term, state) = positions[positions.len() - 1];
                    self.show(term as TermId, state)
                }
                None => self.go_round(start),
            },
        }
    }

    fn show_run(
        &mut self,
        automaton: &Automaton,
        operands: &[TermId],
        state: Node,
    ) -> Result<(), Cause> {
        let Solver { graph, means, .. } = *self.solver;
        let atoms = operands.iter().map(|&operand| self.solver.set(operand)).collect();
        let model = Relabelled { graph, atoms, start: Some(state), rank: means.team.rank() };
        // The search settles its own failures, and would take an earlier one for its own.
        means.team.any(false)?;
        let search =
            accepted_run(&model, automaton, Scope::default(), means, Some(Partition::Addressed));
        let run = || {
            search
                .findings()
                .next()
                .map(|it| product::project(&it.path))
                .ok_or(search.cut.unwrap_or(Cause::Stopped))
        };
        let Path { states, cycle } = means.team.ask(0, run)??;
        self.states.extend(states.iter().skip(1).map(Relabelled::node));
        self.cycle = cycle;
        Ok(())
    }

    /// Where the winner might go from a position. There is nowhere if the choice is the loser's.
    fn moves(&self, (term, state): Position, steps: &mut Vec<Step>) {
        let mut offer = |term: TermId, state| steps.push(((term as u32, state), Label::IDLE));
        match *self.term(term as TermId) {
            Term::Fixpoint(_, next) | Term::Variable(next) => offer(next, state),
            Term::Next(paths, next) if (paths == Paths::Some) == self.value => {
                let edges = &self.solver.graph.edges;
                edges.from(state.id).for_each(|edge| offer(next, edges.node(edge)));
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

    fn walk(&self) -> Walk<'_, impl Fn(Position, &mut Vec<Step>), impl Fn(Position) -> bool> {
        Walk {
            team: self.solver.means.team,
            moves: |from, steps: &mut _| self.moves(from, steps),
            admits: |it| self.agrees(it),
        }
    }

    /// The positions from `start` to the nearest later one that `is_goal`.
    fn shortest(
        &self,
        start: Position,
        is_goal: impl Fn(Position) -> bool,
    ) -> Result<Option<Vec<Position>>, Cause> {
        let steps = self.walk().shortest(
            start,
            |it| is_goal(it.0),
            Some(&self.solver.means.budget.lease()),
        )?;
        Ok(steps.map(|steps| [start].into_iter().chain(steps.into_iter().map(|it| it.0)).collect()))
    }

    fn follow(&mut self, positions: &[Position]) {
        for pair in positions.windows(2) {
            if let Term::Next(..) = self.term(pair[0].0 as TermId) {
                self.states.push(pair[1].1);
            }
        }
    }

    /// Shows a fixpoint by a cycle, if it is of the kind that may be unfolded for ever.
    fn go_round(&mut self, start: Position) -> Result<(), Cause> {
        let (mut seen, mut here) = (FxHashSet::default(), start);
        while seen.insert(here) {
            let options = self.walk().options(here)?;
            let Some(&next) = options.iter().rfind(|it| seen.contains(it)).or(options.first())
            else {
                return Ok(());
            };
            here = next;
        }
        let must_end = |&(term, _): &Position| matches!(*self.term(term as TermId), Term::Fixpoint(sign, _) if (sign == Fixpoint::Least) == self.value);
        let Some(cycle) =
            self.shortest(here, |it| it == here)?.filter(|it| !it.iter().any(must_end))
        else {
            return Ok(());
        };
        if here != start {
            self.follow(&self.shortest(start, |it| it == here)?.unwrap_or_default());
        }
        let before = self.states.len();
        self.follow(&cycle);
        self.cycle = vec![Label::IDLE; self.states.len() - before];
        Ok(())
    }
}
