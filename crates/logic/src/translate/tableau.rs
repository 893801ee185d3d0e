//! Couvreur's tableau (FM 1999), with a memory for past operators.
//!
//! A state is a set of formulas that must hold, and the set of their past subformulas for which the
//! previous position did its part. In negation normal form it never helps that a formula is false,
//! so a step either shows that part or forgets the subformula. Where the part has no future
//! operator, the letter decides which, and the memory is deterministic.

use std::rc::Rc;

use everyrun_core::tarjan;
use rustc_hash::{FxHashMap, FxHashSet};

use super::MAX_STATES;
use super::choices::{Choice, Choices, Debt};
use super::graph::{Arc, Graph};
use super::nnf::{FALSE, Id, Nnf, Node, TRUE, Temporal};
use crate::bdd::{Bdd, TooLarge};

/// Fairness premises are met in groups of this many, one group at a step, which an infinite run has
/// time for. Meeting all at once takes an edge for each subset of them.
const PREMISES_PER_STEP: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    formulas: Vec<Id>,
    memory: Vec<Id>,
}

struct Step {
    letters: Bdd,
    target: usize,
    promises: Vec<Id>,
}

struct Tableau<'a> {
    nnf: &'a mut Nnf,
    /// Those of formulas with past operators are good for the current state only.
    expansions: [FxHashMap<Id, Rc<Choices>>; 2],
    numbers: FxHashMap<State, usize>,
    /// States with the same choices are one state.
    by_choices: FxHashMap<Rc<Choices>, usize>,
    choices: Vec<Rc<Choices>>,
}

pub fn build(nnf: &mut Nnf, formula: Id) -> Result<Graph, TooLarge> {
    let (expansions, numbers, by_choices, choices) = Default::default();
    let mut tableau = Tableau { nnf, expansions, numbers, by_choices, choices };
    // Before the first position, everything holds for all and nothing for some.
    let past = tableau.past_subformulas(&[formula])?;
    let memory = past.iter().filter(|(_, it)| !it.is_existential).map(|&(id, _)| id).collect();
    tableau.number(State { formulas: vec![formula], memory })?;
    let mut states = Vec::new();
    while let Some(choices) = tableau.choices.get(states.len()).cloned() {
        states.push(choices.0.iter().map(|it| tableau.step(it)).collect::<Result<_, _>>()?);
    }
    acceptance(nnf, &states)
}

impl Tableau<'_> {
    fn step(&mut self, choice: &Choice) -> Result<Step, TooLarge> {
        self.nnf.bdds.spend(100 + choice.debts.len())?;
        let (mut formulas, mut promises) = (Vec::new(), Vec::new());
        for &debt in &choice.debts {
            match debt {
                Debt::Next(id) => formulas.push(id),
                Debt::Promise(id) => promises.push(id),
                Debt::Forget(_) => {}
            }
        }
        let past = self.past_subformulas(&formulas)?.into_iter().map(|(id, _)| id);
        let memory =
            past.filter(|&id| choice.debts.binary_search(&Debt::Forget(id)).is_err()).collect();
        Ok(Step {
            letters: choice.letters,
            target: self.number(State { formulas, memory })?,
            promises,
        })
    }

    fn number(&mut self, state: State) -> Result<usize, TooLarge> {
        if let Some(&number) = self.numbers.get(&state) {
            return Ok(number);
        }
        self.expansions[1].clear();
        let mut choices = self.all(&state.formulas, &state.memory)?;
        // Most subformulas are plainly forgotten or plainly kept, and need no product.
        let (mut forgotten, mut open) = (Vec::new(), Vec::new());
        for (id, temporal) in self.past_subformulas(&state.formulas)? {
            let part = self.nnf.shifted(temporal)?;
            let shown = self.expand(part, &state.memory)?;
            match &shown.0[..] {
                [] => forgotten.push(Debt::Forget(id)),
                [Choice { debts, letters: Bdd::TRUE }] if debts.is_empty() => {}
                _ => open.push((id, shown)),
            }
        }
        for (id, shown) in open {
            let forget = Choices::owing(vec![Debt::Forget(id)]);
            choices =
                choices.and(&Choices::clone(&shown).or(forget, &mut self.nnf.bdds)?, self.nnf)?;
        }
        if !forgotten.is_empty() {
            choices = choices.and(&Choices::owing(forgotten), self.nnf)?;
        }
        let number = *self.by_choices.entry(Rc::new(choices)).or_insert_with_key(|choices| {
            self.choices.push(choices.clone());
            self.choices.len() - 1
        });
        self.numbers.insert(state, number);
        if number < MAX_STATES { Ok(number) } else { Err(TooLarge) }
    }

    /// In order, with those that bounds unroll to.
    fn past_subformulas(&mut self, formulas: &[Id]) -> Result<Vec<(Id, Temporal)>, TooLarge> {
        let (mut found, mut seen, mut pending) =
            (Vec::new(), FxHashSet::default(), formulas.to_vec());
        while let Some(id) = pending.pop() {
            self.nnf.bdds.spend(2)?;
            if !self.nnf.traits(id).has_past || !seen.insert(id) {
                continue;
            }
            match *self.nnf.node(id) {
                Node::Letters(_) => {}
                Node::And(ref parts) | Node::Or(ref parts) => pending.extend(parts),
                Node::Next(inner) => pending.push(inner),
                Node::Temporal(it) => {
                    pending.extend([it.left, it.right]);
                    if it.is_past {
                        found.push((id, it));
                        pending.push(self.nnf.shifted(it)?);
                    }
                }
            }
        }
        found.sort_unstable_by_key(|&(id, _)| id);
        Ok(found)
    }

    fn all(&mut self, formulas: &[Id], memory: &[Id]) -> Result<Choices, TooLarge> {
        let mut factors: Vec<_> =
            formulas.iter().map(|&id| self.expand(id, memory)).collect::<Result<_, _>>()?;
        factors.sort_by_key(|factor| factor.0.len());
        factors.iter().try_fold(Choices::letters(Bdd::TRUE), |all, it| all.and(it, self.nnf))
    }

    fn expand(&mut self, id: Id, memory: &[Id]) -> Result<Rc<Choices>, TooLarge> {
        let cache = usize::from(self.nnf.traits(id).has_past);
        if let Some(known) = self.expansions[cache].get(&id) {
            return Ok(known.clone());
        }
        let choices = Rc::new(match self.nnf.node(id).clone() {
            Node::Letters(letters) => Choices::letters(letters),
            Node::And(parts) => self.all(&parts, memory)?,
            Node::Or(parts) => {
                let mut any = Vec::new();
                for part in parts {
                    let choices = self.expand(part, memory)?;
                    self.nnf.bdds.spend(choices.size())?;
                    any.extend_from_slice(&choices.0);
                }
                Choices(any).or(Choices::letters(Bdd::FALSE), &mut self.nnf.bdds)?
            }
            Node::Next(inner) => self.later(inner),
            // `acceptance` lets the letters keep the promise, once it is known where that matters.
            Node::Temporal(_) if self.nnf.recurring_letters(id).is_some() => {
                Choices::owing(vec![Debt::Next(id), Debt::Promise(id)])
            }
            Node::Temporal(temporal) => self.unroll(id, temporal, memory)?,
        });
        self.expansions[cache].insert(id, choices.clone());
        Ok(choices)
    }

    /// `a U b` is `b or (a and next (a U b))`, and likewise for its kin.
    fn unroll(&mut self, id: Id, it: Temporal, memory: &[Id]) -> Result<Choices, TooLarge> {
        let neighbour = if it.is_past {
            Choices::letters(if memory.binary_search(&id).is_ok() { Bdd::TRUE } else { Bdd::FALSE })
        } else if it.is_existential && it.is_unbounded() {
            Choices::owing(vec![Debt::Next(id), Debt::Promise(id)])
        } else {
            let shifted = self.nnf.shifted(it)?;
            self.later(shifted)
        };
        let out_of_range = if it.is_existential { FALSE } else { TRUE };
        let right = self.expand(if it.low == 0 { it.right } else { out_of_range }, memory)?;
        let left = self.expand(it.left, memory)?;
        if it.is_existential {
            left.and(&neighbour, self.nnf)?.or(Choices::clone(&right), &mut self.nnf.bdds)
        } else {
            neighbour.or(Choices::clone(&left), &mut self.nnf.bdds)?.and(&right, self.nnf)
        }
    }

    fn later(&self, id: Id) -> Choices {
        match self.nnf.node(id) {
            Node::Letters(it @ (Bdd::FALSE | Bdd::TRUE)) => Choices::letters(*it),
            Node::And(parts) => Choices::owing(parts.iter().map(|&it| Debt::Next(it)).collect()),
            _ => Choices::owing(vec![Debt::Next(id)]),
        }
    }
}

/// Gives each promise an acceptance set.
fn acceptance(nnf: &mut Nnf, states: &[Vec<Step>]) -> Result<Graph, TooLarge> {
    let components = tarjan::components(states, |step| step.target);
    // A promise that every step within a component makes is never kept there.
    let mut broken: Vec<Option<Vec<Id>>> = vec![None; states.len()];
    for (steps, &component) in states.iter().zip(&components) {
        for step in steps.iter().filter(|step| components[step.target] == component) {
            let is_binding = |id: &Id| nnf.recurring_letters(*id).is_none();
            broken[component]
                .get_or_insert_with(|| step.promises.iter().copied().filter(is_binding).collect())
                .retain(|id| step.promises.binary_search(id).is_ok());
        }
    }
    let mut bits = FxHashMap::default();
    let mut graph = Graph(Vec::new());
    for (steps, &component) in states.iter().zip(&components) {
        let may_accept = broken[component].as_ref().is_some_and(Vec::is_empty);
        let mut arcs = Vec::new();
        for &Step { letters, target, ref promises } in steps {
            if !may_accept || components[target] != component {
                arcs.push(Arc { target, missing: u64::MAX, letters });
                continue;
            }
            let (mut missing, mut premises) = (0, Vec::new());
            for &id in promises {
                let fresh = 1u64.unbounded_shl(bits.len() as u32);
                let bit = Some(*bits.entry(id).or_insert(fresh))
                    .filter(|&bit| bit != 0)
                    .ok_or(TooLarge)?;
                missing |= bit;
                premises.extend(nnf.recurring_letters(id).map(|letters| (bit, letters)));
            }
            meet_premises(nnf, Arc { target, missing, letters }, &premises, &mut arcs)?;
        }
        graph.0.push(arcs);
    }
    Ok(graph)
}

/// Splits `arc` by which of the premises, each a set's bit and its letters, a letter meets.
fn meet_premises(
    nnf: &mut Nnf,
    arc: Arc,
    premises: &[(u64, Bdd)],
    arcs: &mut Vec<Arc>,
) -> Result<(), TooLarge> {
    let mut idle = arc.letters;
    for group in premises.chunks(PREMISES_PER_STEP) {
        let mut parts = vec![arc];
        for &(bit, met) in group {
            for part in std::mem::take(&mut parts) {
                for (letters, missing) in [(met, part.missing & !bit), (!met, part.missing)] {
                    let letters = nnf.bdds.and(part.letters, letters)?;
                    parts.extend((letters != Bdd::FALSE).then_some(Arc {
                        letters,
                        missing,
                        ..arc
                    }));
                }
            }
            idle = nnf.bdds.and(idle, !met)?;
        }
        nnf.bdds.spend(50 * parts.len())?;
        arcs.extend(parts.into_iter().filter(|part| part.missing != arc.missing));
    }
    arcs.extend((idle != Bdd::FALSE).then_some(Arc { letters: idle, ..arc }));
    Ok(())
}
