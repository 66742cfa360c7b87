//! Operations that the hash tables need.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use bytemuck::cast;

use super::{Lane, Simd, Vector};

impl<S: Simd> Vector<S, u8> {
    /// Starts to load the cache line of `values[index]`. An index out of range is harmless, but may be slow.
    #[inline(always)]
    pub fn prefetch<T>(values: &[T], index: usize) {
        let address = values.as_ptr().wrapping_add(index);
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        // SAFETY: every x86-64 CPU has the instruction, and it never faults.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(address.cast());
        }
        #[cfg(all(target_arch = "aarch64", not(miri)))]
        // SAFETY: every aarch64 CPU has the instruction, and it never faults.
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
        }
        let _ = address;
    }
}

impl<S: Simd, T: Lane> Vector<S, T> {
    /// Register number `register` of the 64 bytes that two windows hold.
    #[inline(always)]
    pub fn from_windows(simd: S, windows: [&[u8; 32]; 2], register: usize) -> Self {
        match S::LEVEL {
            #[cfg(target_arch = "x86_64")]
            crate::Level::Avx512 => {
                // SAFETY: `simd` proves that the CPU has AVX-512, and neither intrinsic touches memory.
                let both = unsafe { _mm512_inserti64x4::<1>(_mm512_castsi256_si512(cast(*windows[0])), cast(*windows[1])) };
                Self::load(simd, &[both])
            }
            _ => Self::load(simd, &windows[register * S::BYTES / 32][register * S::BYTES % 32..]),
        }
    }
}

impl<S: Simd> Vector<S, u32> {
    /// Bit `i` is whether `line[i]` is `value`, for `i` below 8. The higher bits may be anything.
    #[inline(always)]
    pub fn positions(simd: S, line: &[u32; 16], value: u32) -> u32 {
        let (value, mut bits) = (Self::splat(simd, value), 0);
        for register in 0..8usize.div_ceil(Self::LANES) {
            bits |= Self::load(simd, &line[register * Self::LANES..]).eq(value).sign_bits() << (register * Self::LANES);
        }
        bits as u32
    }

    /// A bit for each of up to 64 values, which is set if it is below `bound`.
    #[inline(always)]
    pub fn below(simd: S, values: &[u32], bound: u32) -> u64 {
        let mut bits = 0;
        if let Some(values) = values.first_chunk::<64>() {
            for register in 0..64 / Self::LANES {
                let first = register * Self::LANES;
                bits |= Self::load(simd, &values[first..]).lt(Self::splat(simd, bound)).sign_bits() << first;
            }
        } else {
            for &value in values.iter().rev() {
                bits = bits * 2 + u64::from(value < bound);
            }
        }
        bits
    }
}

impl<S: Simd> Vector<S, u64> {
    /// Rotates each lane by 32 bits.
    #[inline(always)]
    pub fn swap_halves(self) -> Self {
        match S::LEVEL {
            // AVX2 has no rotation, and one shuffle does the work of two shifts and an `or`.
            #[cfg(target_arch = "x86_64")]
            crate::Level::Avx2 => {
                // SAFETY: `self.simd` proves that the CPU has AVX2, and the intrinsic touches no memory.
                Self::load(self.simd, &[unsafe { _mm256_shuffle_epi32::<0b10_11_00_01>(cast(self.register)) }])
            }
            _ => self.rotate_left(32),
        }
    }
}
