//! Sizes past which a model is refused. The manual lists them.

/// Processes alive at once. A pid is a byte.
pub const PROCESSES: u32 = 255;
/// Channels alive at once. An id is a byte, and zero means none.
pub const CHANNELS: u32 = 255;
/// Proctypes and claims in a model.
pub const PROCTYPES: usize = 255;
/// Constants in one `mtype` subtype.
pub const MTYPES: usize = 255;
/// Places that a process can be at. The program counter has two bytes.
pub const LOCATIONS: usize = (1 << 16) - 1;
/// Options of all the locations in one proctype, with nested selections and escapes multiplied out.
pub const OPTIONS: usize = 1 << 22;
/// Bytes of variables and channels among the globals, or in one process.
pub const STORAGE: u32 = 1 << 20;
/// Bytes in the initial state.
pub const INITIAL_STATE: u64 = 1 << 24;
/// Scalars in one message, or in the parameters of one proctype.
pub const FIELDS: usize = 1 << 12;
/// Levels of `typedef` within `typedef`.
pub const RECORD_DEPTH: usize = 64;
/// Errors reported at once.
pub const ERRORS: usize = 20;
