//! Symbolic model checking with BDDs, sliced across workers. It knows no file format.

mod branching;
mod diagram;
mod encoding;
mod job;
mod order;
mod paths;
mod relation;
mod session;
mod space;

pub use branching::admits;
pub use job::{Answer, Delay, Job, Means, Question, Report};
