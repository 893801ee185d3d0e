//! Learning from conflicts, and finding the assumptions to blame.

use everyrun_circuit::Lit;

use super::Solver;
use super::clauses::{NO_REASON, Reference};

/// How far to follow reasons, to show that a literal of a learnt clause is not needed.
const MINIMIZE_DEPTH: u32 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    None,
    Seen,
    Needed,
}

impl Solver {
    fn mark(&mut self, variable: usize, mark: Mark) {
        self.marks[variable] = mark;
        self.marked.push(variable as u32);
    }

    pub(super) fn clear_marks(&mut self) {
        self.marked.drain(..).for_each(|it| self.marks[it as usize] = Mark::None);
    }

    /// Learns the clause of the first unique implication point, jumps back, and asserts it.
    pub(super) fn learn(&mut self, mut conflict: Reference) {
        self.conflicts += 1;
        let (mut clause, level) = (std::mem::take(&mut self.learnt), self.levels.len() as u32);
        clause.clear();
        clause.push(Lit::FALSE);
        let (mut open, mut at) = (0, self.trail.len());
        clause[0] = loop {
            self.arena.touch(conflict, self.conflicts);
            for &lit in self.arena.get(conflict) {
                let (variable, its_level) = (lit.node(), self.origins[lit.node()].level);
                if self.marks[variable] == Mark::None && its_level > 0 {
                    self.marks[variable] = Mark::Seen;
                    self.marked.push(variable as u32);
                    self.heap.bump(variable);
                    if its_level == level { open += 1 } else { clause.push(lit) }
                }
            }
            at = self.trail[..at]
                .iter()
                .rposition(|it| self.marks[it.node()] == Mark::Seen)
                .expect("one is open");
            open -= 1;
            if open == 0 {
                break !self.trail[at];
            }
            conflict = self.origins[self.trail[at].node()].reason;
        };
        let asserted = clause[0];
        clause.retain(|&lit| lit == asserted || !self.follows(lit.node(), 0));
        self.clear_marks();
        self.heap.decay();
        match (1..clause.len()).max_by_key(|&it| self.origins[clause[it].node()].level) {
            Some(deepest) => {
                clause.swap(1, deepest);
                self.backtrack(self.origins[clause[1].node()].level as usize);
                let reason = self.attach(&clause, self.conflicts | 1);
                self.assign(asserted, reason);
            }
            None => {
                self.backtrack(0);
                self.fix(asserted);
            }
        }
        self.learnt = clause;
    }

    /// Whether the value of `variable` follows from those that have been seen.
    fn follows(&mut self, variable: usize, depth: u32) -> bool {
        let reason = self.origins[variable].reason;
        if reason == NO_REASON || depth > MINIMIZE_DEPTH {
            return false;
        }
        (0..self.arena.get(reason).len()).all(|index| {
            let other = self.arena.get(reason)[index].node();
            if other != variable && self.marks[other] == Mark::None && self.origins[other].level > 0
            {
                let mark = if self.follows(other, depth + 1) { Mark::Seen } else { Mark::Needed };
                self.mark(other, mark);
            }
            self.marks[other] != Mark::Needed
        })
    }

    /// Marks as needed the assumptions that make all of `lits` false.
    pub(super) fn blame(&mut self, lits: &[Lit]) {
        for lit in lits {
            if self.origins[lit.node()].level > 0 {
                self.mark(lit.node(), Mark::Seen);
            }
        }
        let mut at = 0;
        while let Some(variable) = self.marked.get(at).map(|&it| it as usize) {
            at += 1;
            let reason = self.origins[variable].reason;
            if reason == NO_REASON {
                self.marks[variable] = Mark::Needed;
                continue;
            }
            for other in self.arena.get(reason).iter().map(|it| it.node()) {
                if self.marks[other] == Mark::None && self.origins[other].level > 0 {
                    self.marks[other] = Mark::Seen;
                    self.marked.push(other as u32);
                }
            }
        }
    }
}
