//! What subjects, engines and reports share. It knows no input format and no engine.

mod diagnostic;

pub use diagnostic::{Diagnostic, Note, Place};
