//! Gathering and scattering the bits under a mask.
//!
//! A [`Bits`] that uses the processor's instructions is only made where they were detected.

#![expect(unsafe_code, reason = "one instruction replaces a loop over each word of each state")]

#[derive(Clone, Copy)]
pub struct Bits {
    #[cfg(target_arch = "x86_64")]
    native: bool,
}

impl Bits {
    const PORTABLE: Self = Self {
        #[cfg(target_arch = "x86_64")]
        native: false,
    };

    /// Runs `work` with the fastest means that this processor has.
    #[inline(always)]
    pub fn with<T>(work: impl FnOnce(Self) -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("bmi2") {
            #[target_feature(enable = "bmi2")]
            fn native<T>(work: impl FnOnce(Bits) -> T) -> T {
                work(Bits { native: true })
            }
            // SAFETY: the feature was just detected.
            return unsafe { native(work) };
        }
        work(Self::PORTABLE)
    }

    /// The bits of `word` under `mask`, moved to the low end.
    #[inline(always)]
    pub fn extract(self, word: u64, mask: u64) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.native {
            // SAFETY: see the module's comment.
            return unsafe { std::arch::x86_64::_pext_u64(word, mask) };
        }
        runs(mask).fold(0, |packed, (run, gap)| packed | (word & run) >> gap)
    }

    /// The low bits of `packed`, moved to the places that `mask` has.
    #[inline(always)]
    pub fn deposit(self, packed: u64, mask: u64) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.native {
            // SAFETY: see the module's comment.
            return unsafe { std::arch::x86_64::_pdep_u64(packed, mask) };
        }
        runs(mask).fold(0, |word, (run, gap)| word | packed << gap & run)
    }
}

/// Each run of ones in `mask`, with the number of zeros below it.
#[inline(always)]
fn runs(mut mask: u64) -> impl Iterator<Item = (u64, u32)> {
    let mut ones = 0;
    std::iter::from_fn(move || {
        let run = mask & !mask.wrapping_add(mask & mask.wrapping_neg());
        let gap = (mask != 0).then(|| run.trailing_zeros() - ones)?;
        (mask, ones) = (mask ^ run, ones + run.count_ones());
        Some((run, gap))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_means_agree_with_moving_one_bit_at_a_time() {
        let mut random = fastrand::Rng::with_seed(1);
        for mask in [0, !0, 1 << 63].into_iter().chain((0..500).map(|_| random.u64(..))) {
            let word = mask.rotate_left(17) ^ 0x5a5a_1234_f00f_9876;
            let places = (0..64).filter(|place| mask >> place & 1 == 1).enumerate();
            let packed = places.map(|(index, place)| (word >> place & 1) << index).sum();
            let check = |bits: Bits| {
                assert_eq!(bits.extract(word, mask), packed);
                assert_eq!(bits.deposit(packed, mask), word & mask);
            };
            check(Bits::PORTABLE);
            Bits::with(check);
        }
    }
}
