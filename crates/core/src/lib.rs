//! What subjects, engines and reports share. It knows no input format and no engine.

mod budget;
mod diagnostic;
mod model;
mod outcome;
mod state;
pub mod stream;
pub mod tarjan;
mod witness;

pub use budget::{Budget, Lease};
pub use diagnostic::{Diagnostic, Note, Place, nearest};
pub use model::{Fault, FaultKind, Label, Model, Path, Successors};
pub use outcome::{Cause, Outcome, Property, Recorded, Stats, Streamed, Summary, Verdict};
pub use state::{StateList, state_words};
pub use witness::{
    Action, Change, Failure, Message, StateGraph, Step, Value, Witness, WitnessKind,
};
