//! Zeroed words, straight from the system, that cost nothing until they are touched.
//!
//! The mapping is private, and is only ever seen as atomic words, so any thread may use any word.

#![expect(unsafe_code, reason = "huge pages and prefetching each make probes several times faster")]

use std::ops::{Deref, Range};
use std::sync::atomic::AtomicU64;

use everyrun_core::Cause;
use memmap2::{MmapOptions, MmapRaw};

/// The words in a huge page.
pub const HUGE_PAGE: usize = 1 << 18;

pub struct Pages {
    map: MmapRaw,
    words: usize,
}

impl Pages {
    pub fn new(words: usize) -> Result<Self, Cause> {
        // Linux aligns a mapping for huge pages only if its length is a whole number of them.
        let mapped = if words < HUGE_PAGE { words } else { words.next_multiple_of(HUGE_PAGE) };
        let map = MmapOptions::new().len(8 * mapped).no_reserve_swap().map_anon();
        Ok(Self { map: map.map_err(|_| Cause::Memory)?.into(), words })
    }

    /// Asks for huge pages from word `start` on, which must be at the start of one.
    pub fn prefer_huge(self, start: usize) -> Self {
        #[cfg(target_os = "linux")]
        if start < self.words {
            let bytes = self.map.len() - 8 * start;
            _ = self.map.advise_range(memmap2::Advice::HugePage, 8 * start, bytes);
        }
        self
    }

    /// Gives back the memory of words that nobody will look at again.
    pub fn release(&self, words: Range<usize>) {
        assert!(words.end <= self.words);
        #[cfg(unix)]
        // SAFETY: the range is in the mapping, and atomic words may change under a reference.
        unsafe {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            _ = self.map.unchecked_advise_range(advice, 8 * words.start, 8 * words.len());
        }
    }

    /// Starts to fetch a word into the cache.
    #[inline(always)]
    pub fn prefetch(&self, word: usize) {
        let address = self.map.as_ptr().wrapping_add(8 * word);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch has no effect on the program, whatever its address.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a prefetch has no effect on the program, whatever its address.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
        }
    }
}

impl Deref for Pages {
    type Target = [AtomicU64];

    #[inline(always)]
    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is aligned to a page, zeroed, this long, and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().cast(), self.words) }
    }
}
