//! Outcomes as text and JSON. It knows no engine and no input format.
//!
//! Text carries ANSI styles, which the caller's stream strips where they are not wanted.

mod dot;
mod frames;
pub mod json;
mod recorded;
mod snippet;
mod story;
mod streamed;
mod text;
mod workers;

pub use dot::dot;
pub use frames::frames;
pub use snippet::{errors, warnings};
pub use story::Story;
pub use streamed::violation;
pub use text::{counted, failure, outcome, progress};
