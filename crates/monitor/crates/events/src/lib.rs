//! Logs and spans, read as partially ordered events. It knows nothing of formulas.

mod column;
mod order;
mod run;

pub use column::Column;
pub use order::{ChainId, Cycle, EventId, Order};
pub use run::{Position, Run, Source, SpanOrder, Spans};
