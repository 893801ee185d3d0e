//! Boolean transition systems as and-inverter graphs. It knows no file format, no solver and no BDD.

mod aig;
mod circuit;
mod simulate;

pub use aig::{Aig, Lit};
pub use circuit::{Circuit, Latch};
pub use simulate::{Simulator, Trace};
