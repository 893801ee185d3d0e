//! Signals from the names of single bits, which a symbol table or a map gives.
//!
//! `write_aiger -zinit` in Yosys starts every latch at 0. It inverts a register that starts at 1. For
//! one with no initial value it adds an input, which stands in for the latch in the first frame.

use everyrun_circuit::{Circuit, Lit};
use rustc_hash::FxHashMap;

use crate::signals::{Signals, split_index};

/// A name for a bit.
pub struct Binding<'a> {
    pub name: &'a str,
    /// Which bit of a word it is, if it is one.
    pub index: Option<i32>,
    pub lit: Lit,
    /// Whether `lit` is its value in the first frame only.
    pub is_initial: bool,
}

impl<'a> Binding<'a> {
    /// From a symbol such as `x`, `x[3]`, `!x[3]` or `init:x[3]`.
    pub fn of_symbol(symbol: &'a str, lit: Lit) -> Self {
        let without = |name: &'a str, prefix| {
            name.strip_prefix(prefix).map_or((name, false), |it| (it, true))
        };
        let (name, is_inverted) = without(symbol, "!");
        let (name, is_initial) = without(name, "init:");
        let (name, index) = split_index(name).map_or((name, None), |(name, it)| (name, Some(it)));
        Self { name, index, lit: lit ^ is_inverted, is_initial }
    }
}

/// What holds in every frame but the first, if a latch does.
pub fn has_started(circuit: &Circuit) -> Option<Lit> {
    let mut latches = circuit.latches.iter();
    latches.rfind(|it| it.reset == Some(false) && it.next == Lit::TRUE).map(|it| it.lit)
}

/// The signals, and the first of the `bindings` that contradicts an earlier one.
pub fn signals(
    circuit: &mut Circuit,
    outputs: &[Lit],
    bindings: &[Binding],
) -> (Signals, Option<usize>) {
    let (mut signals, mut conflict) = (Signals::default(), None);
    let started = has_started(circuit);
    let initial = bindings.iter().filter(|it| it.is_initial);
    let initial: FxHashMap<_, _> = initial.map(|it| ((it.name, it.index), it.lit)).collect();
    for (position, binding) in bindings.iter().enumerate().filter(|it| !it.1.is_initial) {
        let &Binding { name, index, mut lit, .. } = binding;
        // An output or a wire is a gate, which has made this choice already.
        if let (Some(started), Some(&first)) = (started, initial.get(&(name, index)))
            && circuit.aig.operands(lit.node()).is_none()
        {
            [started, first, lit].into_iter().for_each(|it| signals.explain(it));
            lit = circuit.aig.ite(started, lit, first);
        }
        match index {
            Some(index) if signals.name_bit(name, index, lit) => {}
            Some(_) => conflict = conflict.or(Some(position)),
            None => signals.name_word(name, &[lit]),
        }
    }
    let latches: Vec<_> = circuit.latches.iter().map(|it| it.lit).collect();
    for (letter, lits) in [('i', &circuit.inputs[..]), ('l', &latches), ('o', outputs)] {
        for (index, &lit) in lits.iter().enumerate() {
            signals.number(format!("{letter}{index}"), &[lit]);
        }
    }
    (signals, conflict)
}
