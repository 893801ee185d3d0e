//! Gives lemmas to CaDiCaL as learnt clauses, which it may forget.
//!
//! Clauses that are simply added stay for ever, and keep their variables from being eliminated. Only an
//! external propagator can add the other kind, and it freezes the variables that it uses. So one is
//! connected just for as long as it takes.

use cadical_sys::{CaDiCal, ExternalPropagator, WitnessIterator};

use crate::cnf::{Clauses, Lit, variable};

/// What CaDiCaL has taken out of its formula.
pub struct Removed {
    /// By variable: whether it is fixed, eliminated or substituted.
    is_gone: Vec<bool>,
    /// Pairs of binary clauses. They come from sweeping and probing, and no learner hears of them.
    pub equivalences: Clauses,
    previous: [Lit; 2],
}

impl Removed {
    pub fn by(cadical: &CaDiCal, variables: usize) -> Self {
        let mut removed = Self {
            is_gone: vec![false; variables],
            equivalences: Clauses::default(),
            previous: [0; 2],
        };
        cadical.traverse_witnesses_backward(&mut removed);
        removed
    }
}

impl WitnessIterator for Removed {
    fn witness(&mut self, clause: &[Lit], witness: &[Lit], _id: i64) -> bool {
        witness.iter().for_each(|&lit| self.is_gone[variable(lit)] = true);
        if let &[a, b] = clause {
            if self.previous.contains(&-a) && self.previous.contains(&-b) {
                self.equivalences.0.extend([a, b, 0, -a, -b, 0]);
            }
            self.previous = [a, b];
        }
        true
    }
}

/// Adds the `lemmas`, and says how many were of use. One with a variable that is gone would undo more
/// than it is worth, unless it is a unit.
pub fn add(cadical: &mut CaDiCal, lemmas: &Clauses, removed: &Removed) -> u64 {
    let (mut units, mut longer, mut count) = (Vec::new(), Clauses::default(), 0);
    for lemma in lemmas.iter() {
        let open = lemma.iter().copied().filter(|&lit| cadical.fixed(lit) >= 0);
        match open.collect::<Vec<_>>()[..] {
            ref open if open.iter().any(|&lit| cadical.fixed(lit) > 0) => continue,
            [] => units.extend(lemma.iter().chain(&[0])),
            [unit] => units.extend([unit, 0]),
            ref open if open.iter().any(|&lit| removed.is_gone[variable(lit)]) => continue,
            ref open => longer.push(open.iter().copied()),
        }
        count += 1;
    }
    // A solver that has refuted the formula does not say which variables are gone.
    if !longer.0.is_empty() && !cadical.inconsistent() {
        cadical.connect_external_propagator(Inlet(longer.0.clone().into_iter()));
        longer.iter().flatten().for_each(|lit| cadical.add_observed_var(lit.abs()));
        cadical.propagate();
        cadical.disconnect_external_propagator();
    }
    units.into_iter().for_each(|lit| cadical.add(lit));
    count
}

struct Inlet(std::vec::IntoIter<Lit>);

impl ExternalPropagator for Inlet {
    fn cb_has_external_clause(&mut self, is_forgettable: &mut bool) -> bool {
        *is_forgettable = true;
        self.0.len() > 0
    }

    fn cb_add_external_clause_lit(&mut self) -> Lit {
        self.0.next().unwrap_or(0)
    }

    fn cb_check_found_model(&mut self, _model: &[Lit]) -> bool {
        true
    }

    fn notify_assignment(&mut self, _lits: &[Lit]) {}
    fn notify_new_decision_level(&mut self) {}
    fn notify_backtrack(&mut self, _level: usize) {}
}
