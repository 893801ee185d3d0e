//! The seam between engines and what carries their rounds between machines.

/// Processes that work in lock step. The command has rank 0.
pub trait Peers: Sync {
    /// This process's number.
    fn rank(&self) -> usize;

    /// How many there are.
    fn size(&self) -> usize;

    /// Sends one parcel to each rank, this one included, and waits for one from each. Every process
    /// calls it equally often, and from one thread at a time. Once it has failed, it always does.
    fn exchange(&self, parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Lost>;
}

/// Some process is dead, frozen or cut off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lost;
