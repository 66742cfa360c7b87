//! Operations that the sorts need, on signed lanes of 32 or 64 bits.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use bytemuck::cast;

use super::{Lane, Simd, Vector};
use crate::Level;

const WORD_NUMBERS: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// For each mask, the indices of the selected lanes' parts and then of the others'. A lane has `parts` parts.
const fn partitions<const MASKS: usize>(parts: usize) -> [[u8; 8]; MASKS] {
    let (mut table, mut mask) = ([[0; 8]; MASKS], 0);
    while mask < MASKS {
        let (mut part, mut front, mut back) = (0, 0, mask.count_ones() as usize * parts);
        while part < 8 {
            let next = if mask >> (part / parts) & 1 != 0 { &mut front } else { &mut back };
            table[mask][*next] = part as u8;
            *next += 1;
            part += 1;
        }
        mask += 1;
    }
    table
}

static PARTITIONS_OF_8: [[u8; 8]; 256] = partitions(1);
#[cfg(target_arch = "x86_64")]
static PARTITIONS_OF_4_PAIRS: [[u8; 8]; 16] = partitions(2);

impl<S: Simd, T: Lane> Vector<S, T> {
    /// Lane `i` is lane `i ^ flip`, for a constant `flip`.
    #[inline(always)]
    pub fn swap_lanes(self, flip: usize) -> Self {
        let flip = flip * T::WIDTH / 4;
        // These have a fraction of a general permute's latency.
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `self.simd` proves that the CPU has the level's instructions, and none of these touches memory.
        unsafe {
            let (simd, lanes) = (self.simd, self.register);
            match (S::LEVEL, flip) {
                (Level::Avx512, 1) => return Self::load(simd, &[_mm512_shuffle_epi32::<0xB1>(cast(lanes))]),
                (Level::Avx512, 2) => return Self::load(simd, &[_mm512_shuffle_epi32::<0x4E>(cast(lanes))]),
                (Level::Avx512, 3) => return Self::load(simd, &[_mm512_shuffle_epi32::<0x1B>(cast(lanes))]),
                (Level::Avx2, 1) => return Self::load(simd, &[_mm256_shuffle_epi32::<0xB1>(cast(lanes))]),
                (Level::Avx2, 2) => return Self::load(simd, &[_mm256_shuffle_epi32::<0x4E>(cast(lanes))]),
                (Level::Avx2, 3) => return Self::load(simd, &[_mm256_shuffle_epi32::<0x1B>(cast(lanes))]),
                (Level::Avx2, 4) => return Self::load(simd, &[_mm256_permute4x64_epi64::<0x4E>(cast(lanes))]),
                (Level::Avx2, 6) => return Self::load(simd, &[_mm256_permute4x64_epi64::<0x1B>(cast(lanes))]),
                _ => {}
            }
        }
        let words = Vector::<S, u32>::load(self.simd, &WORD_NUMBERS);
        self.cast::<u32>().permute(words ^ words.constant(flip as u32)).cast()
    }

    /// The lesser and the greater of each pair of lanes, but the other way round in the lanes that `reversed` sets.
    #[inline(always)]
    pub fn exchange(self, other: Self, reversed: u64) -> (Self, Self) {
        let reversed = Self::from_bits(self.simd, reversed);
        if T::WIDTH == 8 && !matches!(S::LEVEL, Level::Avx512) {
            // Without an instruction for the minimum, one comparison serves both results.
            let swapped = self.gt(other) ^ reversed;
            return (swapped.select(other, self), swapped.select(self, other));
        }
        let (least, greatest) = (self.min(other), self.max(other));
        (reversed.select(greatest, least), reversed.select(least, greatest))
    }

    /// The lanes whose bit is set, and then the others, each in any order.
    #[inline(always)]
    pub fn partition(self, bits: u64) -> Self {
        match S::LEVEL {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => {
                let lanes: __m512i = cast(self.register);
                // SAFETY: `self.simd` proves that the CPU has AVX-512, and none of these touches memory.
                let moved = unsafe {
                    if T::WIDTH == 8 {
                        let indices = _mm_cvtsi64_si128(cast(PARTITIONS_OF_8[bits as u8 as usize]));
                        _mm512_permutexvar_epi64(_mm512_cvtepu8_epi64(indices), lanes)
                    } else {
                        let others = _mm512_maskz_compress_epi32(!bits as u16, lanes);
                        let backward = _mm512_xor_si512(cast(WORD_NUMBERS), _mm512_set1_epi32(15));
                        _mm512_mask_compress_epi32(_mm512_permutexvar_epi32(backward, others), bits as u16, lanes)
                    }
                };
                Self::load(self.simd, &[moved])
            }
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => {
                let indices = match T::WIDTH {
                    8 => PARTITIONS_OF_4_PAIRS[bits as usize % 16],
                    _ => PARTITIONS_OF_8[bits as u8 as usize],
                };
                // SAFETY: `self.simd` proves that the CPU has AVX2, and none of these touches memory.
                let moved = unsafe {
                    let indices = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(cast(indices)));
                    _mm256_permutevar8x32_epi32(cast(self.register), indices)
                };
                Self::load(self.simd, &[moved])
            }
            _ => {
                let indices = PARTITIONS_OF_8[bits as usize % (1 << Self::LANES)];
                Self::from_fn(self.simd, |lane| self.lane(usize::from(indices[lane]) % Self::LANES))
            }
        }
    }
}
