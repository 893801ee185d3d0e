//! SMV models, in the dialect of NuSMV, as circuits. It knows no engine.

mod domain;
mod export;
mod fault;
mod integer;
mod limits;
mod lower;
mod model;
mod operators;
mod order;
mod play;
mod syntax;
mod tell;
mod value;
mod witness;

pub use limits::SOURCE_BYTES;
pub use model::{Model, RuntimeError, Spec, SpecKind};

/// The name of the property that no [`RuntimeError`] is reachable. No [`Spec`] has it.
pub const RUNTIME_ERRORS: &str = "runtime-errors";

type Result<T, E = everyrun_logic::Error> = std::result::Result<T, E>;
