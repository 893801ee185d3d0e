//! Automata while they are being simplified, and what their components allow.

use everyrun_core::tarjan;

use rustc_hash::FxHashMap;

use crate::bdd::{Bdd, Bdds, TooLarge};
use crate::{Automaton, Cube, Edge};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arc {
    pub target: usize,
    /// The acceptance sets, of 64, that it is not in.
    pub missing: u64,
    /// Never empty.
    pub letters: Bdd,
}

/// The arcs out of each state. The first state is the initial one.
#[derive(Clone)]
pub struct Graph(pub Vec<Vec<Arc>>);

/// Sorts arcs, and joins those that differ only in their letters.
pub fn merge(arcs: &mut Vec<Arc>, bdds: &mut Bdds) -> Result<(), TooLarge> {
    bdds.spend(10 + 4 * arcs.len())?;
    arcs.sort_unstable();
    let mut merged = Vec::<Arc>::with_capacity(arcs.len());
    for arc in arcs.iter().filter(|arc| arc.letters != Bdd::FALSE) {
        match merged.last_mut() {
            Some(last) if (last.target, last.missing) == (arc.target, arc.missing) => {
                last.letters = bdds.or(last.letters, arc.letters)?;
            }
            _ => merged.push(*arc),
        }
    }
    *arcs = merged;
    Ok(())
}

impl Graph {
    /// States, then arcs.
    pub fn size(&self) -> (usize, usize) {
        (self.0.len(), self.0.iter().map(Vec::len).sum())
    }

    /// The component of each state, and whether each component has an accepting cycle.
    fn components(&self) -> (Vec<usize>, Vec<bool>) {
        let components = tarjan::components(&self.0, |arc| arc.target);
        let mut missing = vec![u64::MAX; self.0.len()];
        for (arcs, &component) in self.0.iter().zip(&components) {
            for arc in arcs.iter().filter(|arc| components[arc.target] == component) {
                missing[component] &= arc.missing;
            }
        }
        (components, missing.into_iter().map(|missing| missing == 0).collect())
    }

    /// Whether a trimmed automaton accepts nothing.
    pub fn is_empty(&self) -> bool {
        self.0[0].is_empty()
    }

    /// Whether it accepts only by reaching a state that plainly accepts everything.
    pub fn is_terminal(&self) -> bool {
        let (components, accepts) = self.components();
        self.0.iter().enumerate().all(|(target, arcs)| {
            !accepts[components[target]]
                || arcs.contains(&Arc { target, missing: 0, letters: Bdd::TRUE })
        })
    }

    pub fn is_deterministic(&self, bdds: &mut Bdds) -> Result<bool, TooLarge> {
        for arcs in &self.0 {
            let mut seen = Bdd::FALSE;
            for arc in arcs {
                if bdds.and(seen, arc.letters)? != Bdd::FALSE {
                    return Ok(false);
                }
                seen = bdds.or(seen, arc.letters)?;
            }
        }
        Ok(true)
    }

    /// Keeps the states that are on the way to an accepting cycle, in breadth-first order.
    pub fn trimmed(&self) -> Self {
        let (components, mut is_live) = self.components();
        let mut upwards: Vec<_> = (0..self.0.len()).collect();
        upwards.sort_unstable_by_key(|&state| components[state]);
        for state in upwards {
            is_live[components[state]] |=
                self.0[state].iter().any(|arc| is_live[components[arc.target]]);
        }
        let (mut order, mut numbers, mut states) = (vec![0], vec![None; self.0.len()], Vec::new());
        numbers[0] = Some(0);
        while let Some(&state) = order.get(states.len()) {
            let live = self.0[state].iter().filter(|arc| is_live[components[arc.target]]);
            let renumbered = live.map(|&arc| {
                let target = *numbers[arc.target].get_or_insert_with(|| {
                    order.push(arc.target);
                    order.len() - 1
                });
                Arc { target, ..arc }
            });
            states.push(renumbered.collect());
        }
        Self(states)
    }

    /// Resets the marks that do not affect the language: an arc on no cycle misses the sets
    /// `between`, and one in a component that cannot accept misses all.
    pub fn reset_idle_marks(&mut self, between: u64) {
        let (components, accepts) = self.components();
        for (arcs, &component) in self.0.iter_mut().zip(&components) {
            for arc in arcs {
                if components[arc.target] != component {
                    arc.missing = between;
                } else if !accepts[component] {
                    arc.missing = u64::MAX;
                }
            }
        }
    }

    /// Renumbers the sets of each accepting component from 0, without those that every arc is in
    /// or that contain another. Gives the greatest number that any component needs.
    pub fn compact_sets(&mut self) -> u32 {
        let (components, accepts) = self.components();
        // For each set of a component, the sets that have all of its arcs; and the sets in use.
        let mut usage = FxHashMap::<usize, ([u64; 64], u64)>::default();
        let counts = |state: usize, arc: &Arc| {
            accepts[components[state]] && components[arc.target] == components[state]
        };
        for (state, arcs) in self.0.iter().enumerate() {
            for arc in arcs.iter().filter(|arc| counts(state, arc)) {
                let (supersets, used) =
                    usage.entry(components[state]).or_insert(([u64::MAX; 64], 0));
                *used |= arc.missing;
                bits(!arc.missing).for_each(|set| supersets[set] &= !arc.missing);
            }
        }
        for (supersets, used) in usage.values_mut() {
            for (set, others) in supersets.iter().enumerate() {
                if *used >> set & 1 == 1 {
                    *used &= !others | 1 << set;
                }
            }
        }
        let mut sets = usage.values().map(|(_, used)| used.count_ones()).max().unwrap_or(0);
        for (state, arcs) in self.0.iter_mut().enumerate() {
            for arc in arcs {
                if counts(state, arc) {
                    let kept = bits(usage[&components[state]].1).enumerate();
                    arc.missing = kept.map(|(new, old)| (arc.missing >> old & 1) << new).sum();
                } else {
                    arc.missing = u64::MAX;
                    sets = sets.max(u32::from(components[arc.target] == components[state]));
                }
            }
        }
        sets
    }

    pub fn finish(mut self, bdds: &mut Bdds) -> Result<Automaton, TooLarge> {
        let mut automaton = Automaton { states: Vec::new(), sets: self.compact_sets() };
        let all = automaton.all_marks();
        let mut guards = FxHashMap::<Bdd, Vec<Cube>>::default();
        for mut arcs in self.0 {
            arcs.iter_mut().for_each(|arc| arc.missing &= all);
            merge(&mut arcs, bdds)?;
            let mut edges = Vec::new();
            for Arc { target, missing, letters } in arcs {
                let guard = match guards.get(&letters) {
                    Some(known) => known.clone(),
                    None => guards.entry(letters).or_insert(bdds.cubes(letters)?).clone(),
                };
                bdds.spend(4 * guard.len())?;
                edges.push(Edge { guard, target, marks: all & !missing });
            }
            automaton.states.push(edges);
        }
        Ok(automaton)
    }
}

fn bits(set: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}
