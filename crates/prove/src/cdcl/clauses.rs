//! The clauses, their watches and unit propagation.

use everyrun_circuit::Lit;

use super::{FALSE, OUTSIDE, Solver, TRUE};

/// The offset of a clause in the arena, where its length and its age come before its literals.
pub type Reference = u32;

pub const NO_REASON: Reference = u32::MAX;
const HEADER: usize = 2;
/// The age of a clause that was given, and so must stay.
const GIVEN: usize = 0;
/// Marks a watch whose blocker is the rest of its clause.
const BINARY: u32 = 1 << 31;

#[derive(Clone, Copy)]
pub struct Watch {
    clause: Reference,
    blocker: Lit,
}

#[derive(Default)]
pub struct Arena {
    words: Vec<Lit>,
    /// How many clauses are learnt ones.
    pub learnt: usize,
}

impl Arena {
    #[inline]
    pub fn get(&self, clause: Reference) -> &[Lit] {
        let start = clause as usize + HEADER;
        &self.words[start..start + self.words[clause as usize].code()]
    }

    #[inline]
    fn get_mut(&mut self, clause: Reference) -> &mut [Lit] {
        let (start, length) = (clause as usize + HEADER, self.words[clause as usize].code());
        &mut self.words[start..start + length]
    }

    fn age(&self, clause: Reference) -> usize {
        self.words[clause as usize + 1].code()
    }

    /// Notes that a clause has been of use at this time.
    #[inline]
    pub fn touch(&mut self, clause: Reference, time: usize) {
        if self.age(clause) != GIVEN {
            self.words[clause as usize + 1] = Lit::from_code(time | 1);
        }
    }

    fn references(&self) -> impl Iterator<Item = Reference> {
        let next = |&at: &usize| Some(at + HEADER + self.words.get(at)?.code());
        std::iter::successors(Some(0), next).filter(|&at| at < self.words.len()).map(|at| at as u32)
    }
}

impl Solver {
    /// Adds a clause for good. No query may be in hand.
    pub(super) fn add_clause(&mut self, clause: &[Lit]) {
        self.add_at_root(clause, GIVEN);
    }

    fn add_at_root(&mut self, clause: &[Lit], age: usize) {
        if clause.iter().any(|it| self.values[it.code()] == TRUE) {
            return;
        }
        let mut open = std::mem::take(&mut self.learnt);
        open.clear();
        open.extend(clause.iter().filter(|it| self.values[it.code()] != FALSE));
        match open[..] {
            [] => self.is_inconsistent = true,
            [unit] => self.fix(unit),
            _ => _ = self.attach(&open, age),
        }
        self.learnt = open;
    }

    pub(super) fn fix(&mut self, unit: Lit) {
        self.assign(unit, NO_REASON);
        self.is_inconsistent |= self.propagate::<true>().is_some();
    }

    pub(super) fn attach(&mut self, clause: &[Lit], age: usize) -> Reference {
        let reference = self.arena.words.len() as u32;
        assert!(reference < BINARY, "a solver has at most 8 GiB of clauses");
        self.arena.words.extend([clause.len(), age].map(Lit::from_code));
        self.arena.words.extend(clause);
        self.arena.learnt += usize::from(age != GIVEN);
        let tagged = reference | if clause.len() == 2 { BINARY } else { 0 };
        self.watches[clause[0].code()].push(Watch { clause: tagged, blocker: clause[1] });
        self.watches[clause[1].code()].push(Watch { clause: tagged, blocker: clause[0] });
        reference
    }

    /// Drops the half of the learnt clauses that has been idle for longest, but for the very short ones.
    pub(super) fn forget(&mut self) {
        let old = std::mem::take(&mut self.arena);
        let mut ages: Vec<_> =
            old.references().map(|it| old.age(it)).filter(|&it| it != GIVEN).collect();
        let median = *ages.select_nth_unstable(old.learnt / 2).1;
        self.watches.iter_mut().for_each(Vec::clear);
        for (clause, age) in old.references().map(|it| (old.get(it), old.age(it))) {
            if age == GIVEN || age > median || clause.len() <= 3 {
                self.add_at_root(clause, age);
            }
        }
    }

    /// Gives a clause that is false, if one turns up. A clause with a variable outside the domain counts as
    /// satisfied, except at the `ROOT`, whose assignments outlive the domain.
    pub(super) fn propagate<const ROOT: bool>(&mut self) -> Option<Reference> {
        let is_satisfied = |value: u8| value == TRUE || !ROOT && value == OUTSIDE;
        while let Some(falsified) = self.trail.get(self.propagated).map(|&it| !it) {
            self.propagated += 1;
            let mut watches = std::mem::take(&mut self.watches[falsified.code()]);
            let (mut at, mut conflict) = (0, None);
            while let Some(watch) = watches.get_mut(at) {
                let mut value = self.values[watch.blocker.code()];
                if is_satisfied(value) {
                    at += 1;
                    continue;
                }
                if watch.clause & BINARY == 0 {
                    let [first, second, rest @ ..] = self.arena.get_mut(watch.clause) else {
                        unreachable!("a watched clause has two literals");
                    };
                    watch.blocker = Lit::from_code(first.code() ^ second.code() ^ falsified.code());
                    value = self.values[watch.blocker.code()];
                    if is_satisfied(value) {
                        at += 1;
                        continue;
                    }
                    if let Some(open) = rest.iter_mut().find(|it| self.values[it.code()] != FALSE) {
                        (*first, *second, *open) = (watch.blocker, *open, falsified);
                        self.watches[second.code()].push(watches.swap_remove(at));
                        continue;
                    }
                }
                if value == FALSE {
                    conflict = Some(watch.clause & !BINARY);
                    break;
                }
                self.assign(watch.blocker, watch.clause & !BINARY);
                at += 1;
            }
            self.watches[falsified.code()] = watches;
            if conflict.is_some() {
                return conflict;
            }
        }
        None
    }
}
