//! The property language: one grammar for every subject, and its automata. It does not know what an
//! atom means.

mod automaton;
mod bdd;
mod class;
mod display;
mod english;
mod error;
mod formula;
mod hoa;
mod lasso;
mod syntax;
mod translate;

pub use automaton::{Automaton, Cube, Edge};
pub use class::Logic;
pub use error::{Error, place};
pub use formula::{Binary, Bound, Fixpoint, Formula, Kind, Paths, Quantifier, Span, Unary, Unit};
pub use lasso::holds_on_lasso;
pub use syntax::{Atom, Dialect, Vocabulary, parse, parse_spec};
pub use translate::{Class, Language, translate};
