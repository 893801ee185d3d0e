//! Boolean transition systems as and-inverter graphs. It knows no file format, no solver and no BDD.

mod aig;
mod circuit;
mod lasso;
mod reduce;
mod simulate;
mod tableau;
pub mod words;

pub use aig::{Aig, Lit};
pub use circuit::{Circuit, Latch};
pub use lasso::LassoDetector;
pub use reduce::{Equality, Reduced, representatives};
pub use simulate::{Simulator, Trace};
pub use tableau::Tableau;
