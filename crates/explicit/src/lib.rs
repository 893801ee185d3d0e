//! Explicit-state search of a [`Model`](everyrun_core::Model). It knows no modelling language.
//!
//! Searches use every thread of the current Rayon pool. What they find does not depend on how many
//! threads that is.

mod bfs;
mod path;
mod probe;
mod safety;
mod store;

pub use safety::{Extent, Finding, Safety, SafetyGoal};
