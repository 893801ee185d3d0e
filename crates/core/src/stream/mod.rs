//! The values in an event stream, and what a monitor finds there.

mod evidence;
mod value;

pub use evidence::{Binding, Breach, Monitored, Owed, Sighting, Violation};
pub use value::{Number, Value};
