//! Explicit-state search of a [`Model`](everyrun_core::Model). It knows no modelling language.
//!
//! Searches use every thread of the current Rayon pool. What an exact search finds does not depend
//! on how many threads that is.

mod bfs;
mod bitstate;
mod branching;
mod components;
mod dfs;
mod edges;
mod exhaustive;
mod lasso;
mod path;
mod probe;
mod product;
mod search;
mod store;
mod temporal;

pub use product::Endings;
pub use search::{Extent, Finding, Goal, Means, Search, Storage};
pub use temporal::{Judgement, Plan, Scope};
