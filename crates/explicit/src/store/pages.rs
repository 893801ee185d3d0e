//! Zeroed memory, straight from the system, that costs nothing until it is touched.
//!
//! The mapping is private, and is only ever seen as a shared slice of a type that may be all zeros.

#![expect(unsafe_code, reason = "huge pages and prefetching each make probes several times faster")]

use std::marker::PhantomData;
use std::ops::Deref;

use bytemuck::Zeroable;
use everyrun_core::Cause;
use memmap2::{MmapOptions, MmapRaw};

const HUGE_PAGE: usize = 2 << 20;

pub struct Pages<T> {
    map: MmapRaw,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Zeroable> Pages<T> {
    /// Addresses for so many bytes, or for fewer if the system limits those.
    pub fn reserve(bytes: u64) -> Result<Self, Cause> {
        let map = |halvings: u32| {
            // Linux aligns a mapping for huge pages only if its length is a whole number of them.
            let bytes = (bytes.min(1 << 41) as usize >> halvings).next_multiple_of(HUGE_PAGE);
            MmapOptions::new().len(bytes).no_reserve_swap().map_anon().ok()
        };
        let map = MmapRaw::from((0..12).find_map(map).ok_or(Cause::Memory)?);
        // A small search should not have to wait for a huge page to be cleared.
        #[cfg(target_os = "linux")]
        if map.len() > HUGE_PAGE {
            _ = map.advise_range(memmap2::Advice::HugePage, HUGE_PAGE, map.len() - HUGE_PAGE);
        }
        Ok(Self { len: map.len() / size_of::<T>(), map, items: PhantomData })
    }

    /// Starts to fetch an item into the cache. There need be no such item.
    #[inline(always)]
    pub fn prefetch(&self, item: usize, intent: Intent) {
        let address = self.map.as_ptr().wrapping_add(item * size_of::<T>());
        macro_rules! hint {
            ($instruction:literal) => {
                // SAFETY: a prefetch has no effect on the program, whatever its address.
                unsafe { std::arch::asm!($instruction, in(reg) address, options(nostack, readonly, preserves_flags)) }
            };
        }
        #[cfg(target_arch = "x86_64")]
        match intent {
            Intent::Read => hint!("prefetcht0 [{}]"),
            Intent::Write => hint!("prefetchw [{}]"),
        }
        #[cfg(target_arch = "aarch64")]
        match intent {
            Intent::Read => hint!("prfm pldl1keep, [{}]"),
            Intent::Write => hint!("prfm pstl1keep, [{}]"),
        }
    }
}

/// What a prefetch is for. To write, a core must take the line from the others.
#[derive(Clone, Copy)]
pub enum Intent {
    Read,
    Write,
}

impl<T: Zeroable> Deref for Pages<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping is aligned to a page, zeroed, this long, and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().cast(), self.len) }
    }
}
