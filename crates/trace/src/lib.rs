//! Checks every ordering of a recorded run. It does not know file formats, or how results are drawn.
//!
//! A *cut* is a set of events that is closed under happened-before, kept as the number of events
//! of each chain. A query is *bound* to a run as conditions on cuts. Where its shape allows, a
//! detection algorithm decides it without listing cuts. Anything else is checked on the lattice of
//! the run's *projection* onto the events that the query can see.

mod bind;
mod check;
mod condition;
mod cut;
mod detect;
mod expr;
mod lattice;
mod projection;
mod query;
mod shiviz;
mod summary;
mod terms;
mod uses;
mod witness;

pub use check::{Checked, Settings, check};
pub use query::Query;
pub use shiviz::reduced_log;
pub use summary::summary;
