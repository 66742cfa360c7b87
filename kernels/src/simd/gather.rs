//! Operations that the hash tables need.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use bytemuck::cast;

use super::{Lane, Simd, Vector};

impl<S: Simd, T: Lane> Vector<S, T> {
    /// Register number `register` of the 64 bytes that two windows hold.
    #[inline(always)]
    pub fn from_windows(simd: S, windows: [&[u8; 32]; 2], register: usize) -> Self {
        match S::LEVEL {
            #[cfg(target_arch = "x86_64")]
            crate::Level::Avx512 => {
                // SAFETY: `simd` proves that the CPU has AVX-512, and neither intrinsic touches memory.
                let both =
                    unsafe { _mm512_inserti64x4::<1>(_mm512_castsi256_si512(cast(*windows[0])), cast(*windows[1])) };
                Self::load(simd, &[both])
            }
            _ => Self::load(simd, &windows[register * S::BYTES / 32][register * S::BYTES % 32..]),
        }
    }
}

impl<S: Simd> Vector<S, u32> {
    /// Bit `i` is whether `values[i]` is `value`.
    #[inline(always)]
    pub fn positions(simd: S, values: &[u32; 8], value: u32) -> u32 {
        match S::LEVEL {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `simd` proves that the CPU has AVX2, and no intrinsic touches memory.
            crate::Level::Avx2 | crate::Level::Avx512 => unsafe {
                _mm256_movemask_ps(cast(_mm256_cmpeq_epi32(cast(*values), _mm256_set1_epi32(value as i32)))) as u32
            },
            _ => {
                let value = Self::splat(simd, value);
                (Self::load(simd, values).eq(value).sign_bits()
                    | Self::load(simd, &values[4..]).eq(value).sign_bits() << 4) as u32
            }
        }
    }

    /// Searches for eight keys, each in the line of `table` that its bits from `shift` up give. A line is eight keys
    /// and then their values. The result is the line's last value or that of a key that matches: the latter, if the
    /// first that matches has a value less than the last.
    ///
    /// The results are reduced together, so none has to pass through a general register, which is twice as fast. For
    /// the same reason the keys are read twice, from arrays that the compiler should not know to be the same.
    #[inline(always)]
    pub fn search_lines(simd: S, table: &[[[u32; 8]; 2]], shift: u32, [places, keys]: [&[u32; 8]; 2]) -> [u32; 8] {
        assert!(((u32::MAX >> shift) as usize) < table.len());
        // SAFETY: no index is greater than the one that was checked.
        let line = |key: usize| unsafe { table.get_unchecked((places[key] >> shift) as usize) };
        match S::LEVEL {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `simd` proves that the CPU has AVX2, and no intrinsic touches memory.
            crate::Level::Avx2 | crate::Level::Avx512 => unsafe {
                macro_rules! kept {
                    ($line:literal) => {{
                        let matches = _mm256_cmpeq_epi32(cast(line($line)[0]), _mm256_set1_epi32(keys[$line] as i32));
                        let dropped = _mm256_andnot_si256(matches, cast([-1, -1, -1, -1, -1, -1, -1, 0]));
                        _mm256_or_si256(cast(line($line)[1]), dropped)
                    }};
                }
                macro_rules! least {
                    ($low:expr, $high:expr, $a:expr, $b:expr) => {{
                        let (a, b) = ($a, $b);
                        _mm256_min_epu32($low(a, b), $high(a, b))
                    }};
                }
                let a = least!(_mm256_unpacklo_epi32, _mm256_unpackhi_epi32, kept!(0), kept!(1));
                let b = least!(_mm256_unpacklo_epi32, _mm256_unpackhi_epi32, kept!(2), kept!(3));
                let c = least!(_mm256_unpacklo_epi32, _mm256_unpackhi_epi32, kept!(4), kept!(5));
                let d = least!(_mm256_unpacklo_epi32, _mm256_unpackhi_epi32, kept!(6), kept!(7));
                let first = least!(_mm256_unpacklo_epi64, _mm256_unpackhi_epi64, a, b);
                let second = least!(_mm256_unpacklo_epi64, _mm256_unpackhi_epi64, c, d);
                cast(least!(_mm256_permute2x128_si256::<0x20>, _mm256_permute2x128_si256::<0x31>, first, second))
            },
            _ => {
                let mut found = [0; 8];
                for (at, found) in found.iter_mut().enumerate() {
                    let [tags, values] = line(at);
                    *found = values[(Self::positions(simd, tags, keys[at]) | 0x80).trailing_zeros() as usize % 8];
                }
                found
            }
        }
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
