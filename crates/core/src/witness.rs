//! Runs in the user's terms, whatever language they came from.

use serde::Serialize;

use crate::Place;

/// A run, usually one that breaks a property.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Witness {
    /// What its steps are.
    pub kind: WitnessKind,
    /// What goes wrong at its end.
    pub failure: Option<Failure>,
    /// Its steps, or the last [`Self::MOST_STEPS`] of them.
    pub steps: Vec<Step>,
    /// How many steps come before those.
    pub steps_omitted: usize,
    /// The index of the step from which it repeats for ever.
    pub loop_start: Option<usize>,
    /// Whether no shorter run fails in this way.
    pub shortest: bool,
    /// The processes that could move all through the loop, and never do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub starved: Vec<String>,
}

/// What the steps of a [`Witness`] are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WitnessKind {
    /// The steps of a model.
    #[default]
    Run,
    /// Recorded events, in an order in which they could have happened.
    Ordering,
    /// The last event of each process at a moment that some such order has.
    Cut,
    /// The frames of a circuit, which are numbered from 0.
    Frames,
}

impl Witness {
    /// Telling a step takes far more memory than finding it. A saved witness has no such limit.
    pub const MOST_STEPS: usize = 100_000;
}

/// What goes wrong at the end of a [`Witness`].
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    /// One sentence.
    pub message: String,
    /// The statement at fault.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// The values of the variables that it mentions.
    pub values: Vec<Value>,
    /// In a deadlock, each statement that a process is stuck at.
    pub waiting: Vec<Action>,
}

/// One indivisible step.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// Who takes it, and with which statement.
    #[serde(flatten)]
    pub action: Action,
    /// The receiver in a rendezvous.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partner: Option<Action>,
    /// Only what changed.
    pub changes: Vec<Change>,
    /// What was sent or received.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Message>,
    /// What the model printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

/// A process at a statement.
#[derive(Clone, Debug, Serialize)]
pub struct Action {
    /// The process.
    pub process: String,
    /// The statement, as the user wrote it.
    pub statement: String,
    /// Where. The step by which a run that has ended stays as it is has no place.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// For a process that waits, the values of what it waits on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Value>,
}

/// A variable and its value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Value {
    /// The variable.
    pub name: String,
    /// Its value, as the language would write it.
    pub value: String,
}

/// A variable that a step changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// The variable.
    pub name: String,
    /// Its old value, if it existed.
    pub from: Option<String>,
    /// Its new value.
    pub to: String,
}

/// A message on its way into or out of a channel.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    /// The channel.
    pub channel: String,
    /// Whether the step sends it, as opposed to receiving it.
    pub sent: bool,
    /// Its fields.
    pub fields: Vec<String>,
}

/// A small state graph, for drawing. It starts at its first state.
#[derive(Clone, Debug, Default)]
pub struct StateGraph {
    /// For each state: lines that describe it, and whether something goes wrong there.
    pub states: Vec<(Vec<String>, bool)>,
    /// For each edge: its source, its target, and lines that describe it.
    pub edges: Vec<(usize, usize, Vec<String>)>,
}
