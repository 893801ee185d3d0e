//! Bounded model checking, k-induction, IC3 and BDDs, as a portfolio. It knows no file format.

mod bmc;
mod cadical;
mod cdcl;
mod certificate;
mod cnf;
mod ic3;
mod progress;
mod questions;
mod race;
mod reach;
mod sweep;
mod symbolic;

pub use certificate::Certificate;
pub use questions::{Runs, breaks};
pub use race::{Engine, Means};
pub use reach::{Answer, Prover};
pub use symbolic::PeakNodes;
