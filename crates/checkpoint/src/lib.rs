//! The files in which searches are saved. It knows nothing of what is in a block.
//!
//! A folder has `checkpoint.json`, which says what it is for, and for each search a manifest and a
//! file of blocks. Blocks are only appended, and count once a new manifest has been renamed into
//! place. So a crash at any moment leaves the last commit whole.

mod files;
mod folder;
mod frame;
mod scribe;
mod search;

pub use folder::Folder;
pub use search::SavedSearch;
