//! JSON lines, CSV and text logs, read as steps while they are written. It knows nothing of formulas
//! but the names of the fields that they read.

mod clock;
mod csv;
mod follow;
mod json;
mod lines;
mod options;
mod reader;
mod record;
mod text;

pub use follow::Follow;
pub use options::{Format, Options};
pub use reader::{Batch, Reader};
