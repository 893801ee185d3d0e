//! Runs of a circuit: random ones, and any as a story or a waveform. It knows no model's format.

mod podem;
mod random;
mod signal;
mod tell;
mod waveform;

pub use random::{Ending, Walk};
pub use signal::{Signal, frames};
pub use tell::tell;
pub use waveform::vcd;
