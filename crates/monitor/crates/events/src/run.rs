//! A recorded run.

use std::collections::BTreeMap;

use crate::{Column, EventId, Order};

/// The contents of one input file.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// Its path, spelt as the user spelt it.
    pub name: &'a str,
    /// Its bytes, decompressed.
    pub bytes: &'a [u8],
}

/// Where an event was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// An index into the sources.
    pub source: u32,
    /// Counted from 1.
    pub line: u32,
}

/// The events of one execution, and what is known of their order.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// What tells it from the input's other runs: a file, an execution's label or a trace id.
    pub name: String,
    /// The hosts, threads or services. Each has an event.
    pub processes: Vec<String>,
    /// By chain: an index into `processes`. Only [`SpanOrder::Causal`] gives a process several.
    pub owners: Vec<usize>,
    /// Happened-before.
    pub order: Order,
    /// Each message that was received: its send and its receive.
    pub messages: Vec<(EventId, EventId)>,
    /// What each event is called. For a span it is `start NAME` or `end NAME`.
    pub events: Column,
    /// Those of the fields that were asked for which some event has. Both events of a span have its
    /// attributes.
    pub fields: BTreeMap<String, Column>,
    /// The names of the input's fields, as far as they were noticed, for suggestions.
    pub field_names: Vec<String>,
    /// By event.
    pub positions: Vec<Position>,
    /// Present if the events are the starts and ends of spans.
    pub spans: Option<Spans>,
}

/// What only a run of spans has.
#[derive(Clone, Debug)]
pub struct Spans {
    /// How they were ordered.
    pub order: SpanOrder,
    /// By event: the name of its span.
    pub names: Column,
    /// By event: whether it starts its span. A span starts and ends in one chain.
    pub starts: Vec<bool>,
}

/// What orders spans, which carry no clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SpanOrder {
    /// Only what the spans prove.
    #[default]
    Causal,
    /// Each service's events are also in the order of their timestamps.
    Service,
}
