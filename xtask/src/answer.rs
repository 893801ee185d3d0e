//! What a complete safety search found, in terms that both tools share.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

pub const ASSERTIONS: &str = "assertions";
pub const DEADLOCK: &str = "deadlock";
pub const RUNTIME_ERRORS: &str = "runtime-errors";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub states: u64,
    /// Edges followed.
    pub transitions: u64,
    /// The names of the safety properties that fail.
    pub violated: BTreeSet<String>,
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { states, transitions, violated } = self;
        write!(f, "{states} states, {transitions} transitions, violated: {violated:?}")
    }
}
