//! Explicit-state search of a [`Model`](everyrun_core::Model). It knows no modelling language.
//!
//! Searches use every thread of the current Rayon pool, in every process of a [`Team`]. What an exact
//! search finds does not depend on how many threads that is.

mod bfs;
mod bitstate;
mod branching;
mod checkpoint;
mod components;
mod cycles;
mod dfs;
mod edges;
mod equations;
mod exhaustive;
mod flood;
mod lasso;
mod levels;
mod partition;
mod path;
mod probe;
mod product;
mod search;
mod store;
mod survivors;
mod team;
mod temporal;
mod walk;
mod worker;

pub use partition::Partitioning;
pub use product::Endings;
pub use search::{Extent, Finding, Goal, Means, Search, Storage};
pub use team::Team;
pub use temporal::{Judgement, Plan, Scope};
