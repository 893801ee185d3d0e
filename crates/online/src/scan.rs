//! Finds, at each step, the bindings for which a formula is not false.

use std::ops::ControlFlow::Continue;

use indexmap::IndexMap;

use crate::eval::Eval;
use crate::graph::{Graph, Lit};
use crate::pattern::{Cell, Slots, members};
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
    /// Where to look. Between steps, where to look again. Each is a run of cells, as is each binding.
    patterns: Vec<Cell>,
    /// What the last scan found. An empty cell is a fresh value.
    bindings: Vec<Cell>,
    terms: Vec<Term>,
    width: usize,
}

impl Scanner {
    pub fn new(graph: &Graph, formula: Lit, slots: Slots, repeats: bool) -> Self {
        let is_guarded = graph.guard(formula) == Some(false);
        let (triggers, width) =
            (Triggers::new(graph, slots, [formula]), slots.count_ones() as usize);
        let patterns = vec![None; if is_guarded { 0 } else { width }];
        Self {
            formula,
            slots,
            triggers,
            is_guarded,
            repeats,
            patterns,
            bindings: Vec::new(),
            terms: Vec::new(),
            width,
        }
    }

    /// Gives each binding once, with what the formula is for it.
    #[inline]
    pub fn scan<'a>(
        &'a mut self,
        eval: &mut Eval,
    ) -> impl Iterator<Item = (&'a [Cell], &'a Term)> + use<'a> {
        self.bindings.clear();
        self.terms.clear();
        if self.slots == 0 {
            self.evaluate(eval);
        } else {
            let carried = self.patterns.len();
            self.triggers.fire(eval, |pattern| self.patterns.extend_from_slice(pattern));
            if !self.patterns.is_empty() {
                self.search_patterns(eval, carried);
            }
        }
        self.found()
    }

    #[inline]
    fn found(&self) -> impl Iterator<Item = (&[Cell], &Term)> {
        self.terms
            .iter()
            .enumerate()
            .map(|(at, term)| (&self.bindings[at * self.width..][..self.width], term))
    }

    fn search_patterns(&mut self, eval: &mut Eval, carried: usize) {
        let mut patterns = std::mem::take(&mut self.patterns);
        if patterns.len() == self.width {
            self.search_pattern(eval, &patterns);
        } else {
            let mut distinct: Vec<_> = patterns.chunks(self.width).collect();
            distinct.sort_unstable();
            distinct.dedup();
            if distinct[0].iter().all(Option::is_none) {
                distinct.truncate(1);
            }
            distinct.into_iter().for_each(|pattern| self.search_pattern(eval, pattern));
            self.drop_repeats();
        }
        if self.is_guarded {
            patterns.clear();
        } else {
            patterns.drain(..carried);
            let lasting = self.found().filter(|it| self.repeats || !it.1.is(true));
            lasting.for_each(|it| patterns.extend_from_slice(it.0));
        }
        self.patterns = patterns;
    }

    fn drop_repeats(&mut self) {
        if self.terms.len() > 1 {
            let distinct: IndexMap<_, _> = self.found().collect();
            (self.bindings, self.terms) = (
                distinct.keys().copied().flatten().cloned().collect(),
                distinct.into_values().cloned().collect(),
            );
        }
    }

    #[inline]
    fn search_pattern(&mut self, eval: &mut Eval, pattern: &[Cell]) {
        eval.assign_all(self.slots, pattern);
        let open = members(self.slots).zip(pattern).filter(|it| it.1.is_none());
        self.search(eval, open.fold(0, |all, it| all | 1 << it.0));
    }

    #[inline]
    fn evaluate(&mut self, eval: &mut Eval) {
        let term = eval.eval(self.formula);
        if !term.is(false) {
            self.bindings.extend(members(self.slots).map(|it| eval.scratch.env[it].clone()));
            self.terms.push(term);
        }
    }

    /// Tries a fresh value, and then each candidate, for each of the `open` variables.
    fn search(&mut self, eval: &mut Eval, open: Slots) {
        let Some(slot) = members(open).next() else { return self.evaluate(eval) };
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
