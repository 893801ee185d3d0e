//! Finds, at each step, the bindings for which a formula is not false.

use std::ops::ControlFlow::Continue;

use crate::eval::Eval;
use crate::graph::{Graph, Lit};
use crate::pattern::{Cell, Slots, Tuple, blank, members};
use crate::table::{State, Status, Table};
use crate::term::Term;
use crate::trigger::Triggers;

#[derive(Clone, Debug)]
pub struct Scanner {
    formula: Lit,
    slots: Slots,
    pub triggers: Triggers,
    /// Whether the formula is false wherever no trigger fires.
    is_guarded: bool,
    /// Whether a binding for which it stays true must be found again at each step.
    repeats: bool,
    /// Where to look. Between steps, where to look again.
    patterns: Vec<Tuple>,
    /// What the last scan found. An empty cell is a fresh value.
    pub found: Vec<(Tuple, Term)>,
}

impl Scanner {
    pub fn new(graph: &Graph, formula: Lit, slots: Slots, repeats: bool) -> Self {
        let is_guarded = graph.guard(formula) == Some(false);
        let triggers = Triggers::new(graph, slots, [formula]);
        let patterns = if is_guarded { Vec::new() } else { vec![blank(slots)] };
        Self { formula, slots, triggers, is_guarded, repeats, patterns, found: Vec::new() }
    }

    #[inline]
    pub fn scan(&mut self, eval: &mut Eval) {
        self.found.clear();
        if self.slots == 0 {
            return self.search(eval, 0);
        }
        let carried = self.patterns.len();
        self.triggers.fire(eval, &mut self.patterns);
        if !self.patterns.is_empty() {
            self.search_patterns(eval, carried);
        }
    }

    fn search_patterns(&mut self, eval: &mut Eval, carried: usize) {
        let mut patterns = std::mem::take(&mut self.patterns);
        let mut again = if self.is_guarded { Vec::new() } else { patterns[carried..].to_vec() };
        if patterns.len() > 1 {
            patterns.sort_unstable();
            patterns.dedup();
            if patterns[0].iter().all(Option::is_none) {
                patterns.truncate(1);
            }
        }
        for pattern in &patterns {
            eval.assign_all(self.slots, pattern);
            let open = members(self.slots).zip(pattern).filter(|it| it.1.is_none());
            self.search(eval, open.fold(0, |all, it| all | 1 << it.0));
        }
        if patterns.len() > 1 {
            self.found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            self.found.dedup_by(|a, b| a.0 == b.0);
        }
        patterns.clear();
        if !self.is_guarded {
            let lasting = self.found.iter().filter(|it| self.repeats || !it.1.is(true));
            patterns.append(&mut again);
            patterns.extend(lasting.map(|it| it.0.clone()));
        }
        self.patterns = patterns;
    }

    /// Tries a fresh value, and then each candidate, for each of the `open` variables.
    fn search(&mut self, eval: &mut Eval, open: Slots) {
        let Some(slot) = members(open).next() else {
            let term = eval.eval(self.formula);
            if !term.is(false) {
                self.found.push((
                    members(self.slots).map(|it| eval.scratch.env[it].clone()).collect(),
                    term,
                ));
            }
            return;
        };
        let rest = open & (open - 1);
        eval.assign(slot, None);
        self.search(eval, rest);
        _ = eval.for_candidates(slot, |eval, value| {
            eval.assign(slot, Some(value.clone()));
            self.search(eval, rest);
            Continue(())
        });
    }
}

/// Gives rows of their own to the values that this step tells from the rest. `rehearse` must
/// evaluate all that the step will for a row, and change nothing.
#[inline]
pub fn split_wild_rows<S: State>(
    table: &mut Table<S>,
    eval: &mut Eval,
    mut rehearse: impl FnMut(&mut Eval, &S, Status),
) {
    let (slots, mut at) = (table.slots, 0);
    while let Some((cells, state, status)) = table.next_wild(&mut at) {
        let fresh: Vec<_> =
            members(slots).enumerate().filter(|it| Cell::is_none(&cells[it.0])).collect();
        eval.assign_all(slots, cells);
        rehearse(eval, state, status);
        for (column, slot) in fresh {
            _ = eval.for_candidates(slot, |_, value| {
                table.add_key(column, value);
                Continue(())
            });
        }
    }
}
