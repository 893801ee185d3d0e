//! How large a model may be. The manual states each of these.

/// The size of the largest file that is read.
pub const SOURCE_BYTES: usize = 64 << 20;
/// Of one expression, or one type. A run of one operator is one level.
pub const NESTING: usize = 4_000;
/// Of expressions, with the definitions and assignments that they lead through.
pub const EXPANSION: usize = 40_000;
/// Of temporal operators and the connectives around them, which every engine recurses over.
pub const FORMULA_NESTING: usize = 250;
/// Of instances in instances.
pub const MODULE_NESTING: usize = 200;
/// Variables, array elements, instances and definitions.
pub const NAMES: usize = 2_000_000;
/// Bytes in the full name of one of those.
pub const NAME_BYTES: usize = 1_024;
/// Gates, and also subexpressions in all instances together.
pub const GATES: usize = 20_000_000;
/// The bits of a word.
pub const WIDTH: usize = 1_024;
/// The magnitude of an integer.
pub const MAGNITUDE: i128 = 1 << 64;
/// Enough for [`EXPANSION`] levels in a build without optimisation.
const STACK_BYTES: usize = 512 << 20;

/// Runs `work` on a stack on which these limits are safe.
pub fn with_room<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let outcome = thread.expect("a thread can be started").join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
