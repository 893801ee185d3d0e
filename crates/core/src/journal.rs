//! The seam between engines and where their progress is saved.

/// The checkpoint of one search: a list of blocks that only grows, and a summary of them. It reports
/// its own failures, and a search goes on without it.
pub trait Journal: Sync {
    /// The summary that was last committed, if there is one.
    fn resume(&self) -> Option<Vec<u8>>;

    /// The next of the committed blocks. `None` if there is none, or if it cannot be read.
    fn read(&self) -> Option<Vec<u8>>;

    /// Whether it is time to commit again.
    fn is_due(&self) -> bool;

    /// Makes the blocks to come replace the earlier ones, once they are committed.
    fn start_afresh(&self);

    /// Adds a block.
    fn append(&self, block: Vec<u8>);

    /// Says that the blocks so far and this summary belong together. They are saved all at once, at the
    /// latest when the search ends.
    fn commit(&self, summary: Vec<u8>);
}
