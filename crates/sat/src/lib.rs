//! Parallel SAT solving by guiding paths and lemma exchange. It knows no circuits and no network.
//!
//! CaDiCaL is the sequential core. Each thread either works on the whole formula, with options of
//! its own, or refutes *guiding paths*: disjoint partial assignments that together cover every model
//! (Zhang, Bonacina and Hsiang's PSATO). All of them exchange short lemmas (as in Blochinger, Sinz and
//! Küchlin's PaSAT).
//!
//! Two invariants make `Unsatisfiable` sound, whatever the threads and machines do:
//!
//! - A path is only ever *assumed*, and never added as clauses. So every lemma follows from the
//!   formula alone, and may be given to any solver or saved.
//! - Every model extends some open path. A path is only replaced by its two halves, dropped because
//!   it is refuted, or handed to another process.
//!
//! ```
//! use everyrun_core::Budget;
//! use everyrun_sat::{Answer, Dimacs, Search};
//!
//! let dimacs = Dimacs::read("p cnf 2 2\n1 2 0\n-1 0\n".as_bytes(), "example.cnf")?;
//! let answer = Search::new(&dimacs.cnf).on_threads(2, &Budget::default());
//! assert_eq!(answer, Ok(Answer::Satisfiable(vec![false, true])));
//! # Ok::<(), everyrun_core::Diagnostic>(())
//! ```

mod board;
mod cdcl;
mod cnf;
mod conquer;
mod dimacs;
mod inlet;
mod lemmas;
mod lookahead;
mod paths;
mod probsat;
mod proof;
mod saved;
mod search;
mod solver;
mod strategy;
mod team;

pub use board::{Gauge, Progress};
pub use cnf::{Answer, Cnf};
pub use dimacs::{Dimacs, Names};
pub use saved::Unreadable;
pub use search::Search;
pub use team::{Contribution, serve};
