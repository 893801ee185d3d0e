//! The buffers that timely reads and writes frames in.
//!
//! Timely would keep, for each connection, all the 1 MiB buffers that its largest round needed. It
//! works with smaller ones but never reuses them, so a job's connections share a few spares here.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use memmap2::MmapMut;
use parking_lot::Mutex;
use timely::communication::allocator::zero_copy::bytes_slab::BytesRefill;

use crate::piece;

/// Timely needs room for two frames, whose size is bounded.
const BYTES: usize = 4 * piece::MAX_BYTES;
/// Enough for a usual round to touch no new page.
const SPARES: usize = 8;

struct Buffer {
    /// Mapped, since the allocator would keep dropped buffers. `None` only while dropping.
    map: Option<MmapMut>,
    spares: Arc<Mutex<Vec<MmapMut>>>,
}

/// The supply of buffers for one job.
pub(crate) fn supply() -> BytesRefill {
    let spares = Arc::new(Mutex::new(Vec::new()));
    BytesRefill {
        logic: Arc::new(move |_| {
            let spare = spares.lock().pop();
            let map = spare.or_else(|| Some(MmapMut::map_anon(BYTES).expect("no memory to map")));
            Box::new(Buffer { map, spares: spares.clone() })
        }),
        limit: Some(0),
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let mut spares = self.spares.lock();
        if spares.len() < SPARES {
            spares.extend(self.map.take());
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.map.as_deref().unwrap_or_default()
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.map.as_deref_mut().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_few_dropped_buffers_are_kept() {
        let supply = supply();
        let take = || -> Vec<_> { (0..2 * SPARES).map(|_| (supply.logic)(1 << 20)).collect() };
        take().iter_mut().for_each(|buffer| buffer[0] = 1);
        assert_eq!(take().iter().filter(|buffer| buffer[0] == 1).count(), SPARES);
    }
}
