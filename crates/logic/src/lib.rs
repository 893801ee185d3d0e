//! The property language: one grammar for every subject, and its automata. It does not know what an
//! atom means.

mod automaton;
mod formula;

pub use automaton::{Automaton, Cube, Edge};
pub use formula::{Binary, Bound, Fixpoint, Formula, Kind, Paths, Quantifier, Span, Unary, Unit};
