//! Judges first-order temporal formulas on a stream, one event at a time. It does no I/O, and reads
//! no clock.
//!
//! A formula is compiled to a `graph` of few operators. Only `since` is stored, as a `table` with a
//! row for each binding; all else is evaluated on demand (`eval`). What depends on the future is a
//! `term`, which each event rewrites until it is true or false (`clause`). A `trigger` finds the
//! rows that an event concerns, so that the others cost nothing.

mod admit;
mod atom;
mod clause;
mod compile;
mod describe;
mod engine;
mod eval;
mod graph;
mod history;
mod index;
mod judge;
mod mentions;
mod pattern;
mod prefix;
mod progress;
mod rule;
mod scan;
mod sightings;
mod since;
mod step;
mod syntax;
mod table;
mod term;
mod test;
mod trigger;

pub use atom::{Arithmetic, Atom, Operand, Relation};
pub use engine::{Engine, News, Notice, Settings, Timing};
pub use rule::Rule;
pub use step::{Event, Step, TICK, Time};
