//! Logs and spans, read as partially ordered events. It knows nothing of formulas.

mod assemble;
mod batch;
mod clock;
mod clock_edges;
mod column;
mod id_edges;
mod intern;
mod js_regex;
mod json;
mod json_paths;
mod layout;
mod options;
mod order;
mod plain;
mod read;
mod run;
mod scan;
mod shiviz;
mod spans;
mod text;

/// Parts of the line formats, for a reader that takes one line at a time.
pub mod line {
    pub use crate::js_regex::compile as compile_regex;
    pub use crate::json_paths::{as_text, complaint, elements, pick_any};
    pub use crate::text::quoted;
}

pub use column::Column;
pub use options::{Format, Options};
pub use order::{ChainId, Cycle, EventId, Order};
pub use read::{Reading, read};
pub use run::{Position, Run, Source, SpanOrder, Spans};
pub use spans::{SpanFormat, SpanOptions, is_spans, read as read_spans};
