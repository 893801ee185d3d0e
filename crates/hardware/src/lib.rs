//! AIGER and BTOR2 designs, their signals and their witnesses. It knows no solver.

mod aiger;
mod atom;
mod btor2;
mod design;
mod random;
mod reader;
mod replay;
mod signals;
mod tell;

pub use aiger::write_aiger;
pub use design::{Design, Format, Goal, Property};
pub use everyrun_runs::Ending;

/// The size of the largest file that is read.
pub const SOURCE_BYTES: usize = 1 << 30;
