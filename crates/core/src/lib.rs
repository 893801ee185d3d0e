//! What subjects, engines and reports share. It knows no input format and no engine.

mod budget;
mod diagnostic;
mod journal;
mod model;
mod outcome;
mod peers;
mod state;
pub mod stream;
pub mod tarjan;
mod witness;

pub use budget::{Budget, Lease};
pub use diagnostic::{Diagnostic, Note, Place, nearest};
pub use journal::Journal;
pub use model::{Fault, FaultKind, Label, Model, Path, Successors};
pub use outcome::{
    Cause, CircuitStats, Computed, Outcome, Property, Recorded, Share, Stats, Streamed, Summary,
    Verdict, WorkerStats,
};
pub use peers::{Lost, Peers};
pub use state::{StateList, state_words};
pub use witness::{
    Action, Change, Failure, Message, StateGraph, Step, Value, Witness, WitnessKind,
};
