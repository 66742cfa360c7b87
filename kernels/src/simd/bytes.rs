//! Operations on bytes that the string kernels need.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use super::{Simd, Vector};
#[cfg(target_arch = "x86_64")]
use crate::Level;

/// The bytes in the widest register.
const WIDEST: usize = 64;

#[cold]
#[inline(never)]
fn padded(rest: &[u8]) -> [u8; WIDEST] {
    let mut bytes = [0; WIDEST];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}

impl<S: Simd> Vector<S, u8> {
    /// The bytes from `at` on, with zeros past their end.
    #[inline(always)]
    pub fn bytes_at(simd: S, bytes: &[u8], at: usize) -> Self {
        if let Some(whole) = bytes.get(at..at.wrapping_add(S::BYTES)) {
            return Self::load(simd, whole);
        }
        std::hint::cold_path();
        let rest = bytes.get(at..).unwrap_or_default();
        match S::LEVEL {
            #[cfg(target_arch = "x86_64")]
            // A masked load from an unmapped address, such as an empty slice's, takes hundreds of cycles.
            Level::Avx512 if !rest.is_empty() => {
                // SAFETY: `simd` proves that the CPU has the instruction, and it reads only the bytes of `rest`.
                let loaded = unsafe { _mm512_maskz_loadu_epi8((1 << rest.len()) - 1, rest.as_ptr().cast()) };
                Self::load(simd, &[loaded])
            }
            _ if rest.is_empty() => Self::zero(simd),
            _ => Self::load(simd, &padded(rest)),
        }
    }

    /// The mask of the bytes that are among the `count` from `first` on.
    #[inline(always)]
    pub fn among(self, first: u8, count: u8) -> Self {
        let moved = (self + self.constant(0x80_u8.wrapping_sub(first))).cast::<i8>();
        moved.lt(moved.constant((count ^ 0x80) as i8)).cast()
    }

    /// A bit for each byte that is not a continuation byte of UTF-8.
    #[inline(always)]
    pub fn character_starts(self) -> u64 {
        let signed = self.cast::<i8>();
        signed.gt(signed.constant(-65)).sign_bits()
    }

    /// The entry of `table` that the low six bits of each byte name.
    #[inline(always)]
    pub fn looked_up_in(self, table: &[u8; 64]) -> Self {
        #[cfg(target_arch = "x86_64")]
        if S::LEVEL == Level::Avx512 {
            // SAFETY: the vector's `simd` proves that the CPU has the instruction.
            let entries = unsafe { _mm512_permutexvar_epi8(bytemuck::cast(self.register), bytemuck::cast(*table)) };
            return Self::load(self.simd, &[entries]);
        }
        let (places, mut quarters) = (self & self.constant(15), [self; 4]);
        for (quarter, entries) in quarters.iter_mut().zip(table.as_chunks().0) {
            let entries = Self::from_blocks(
                self.simd,
                #[inline(always)]
                |_| *entries,
            );
            *quarter = entries.lookup(places);
        }
        let (is_odd, is_high) =
            ((self & self.constant(16)).eq(self.constant(16)), (self & self.constant(32)).eq(self.constant(32)));
        is_high.select(is_odd.select(quarters[3], quarters[2]), is_odd.select(quarters[1], quarters[0]))
    }

    /// The entry of `table` that each byte names.
    #[inline(always)]
    pub fn looked_up_in_all(self, table: &[u8; 256]) -> Self {
        let quarters = table.as_chunks().0;
        let is_odd = (self & self.constant(64)).eq(self.constant(64));
        let low = is_odd.select(self.looked_up_in(&quarters[1]), self.looked_up_in(&quarters[0]));
        let high = is_odd.select(self.looked_up_in(&quarters[3]), self.looked_up_in(&quarters[2]));
        self.cast::<i8>().is_negative().cast::<u8>().select(high, low)
    }

    /// Bit `i` is whether the two arrays have the same byte `i`.
    #[inline(always)]
    pub fn equal_bytes(simd: S, a: &[u8; 32], b: &[u8; 32]) -> u32 {
        match S::LEVEL {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `simd` proves that the CPU has AVX2, and neither intrinsic touches memory.
            Level::Avx2 | Level::Avx512 => unsafe {
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytemuck::cast(*a), bytemuck::cast(*b))) as u32
            },
            _ => {
                let low = Self::load(simd, a).eq(Self::load(simd, b)).sign_bits();
                (low | Self::load(simd, &a[16..]).eq(Self::load(simd, &b[16..])).sign_bits() << 16) as u32
            }
        }
    }

    /// The position of the set bit that has `rank` others below it. There must be one.
    #[inline(always)]
    pub fn select_bit(_: S, bits: u64, rank: u32) -> u32 {
        match S::LEVEL {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the value of `S` proves that the CPU has BMI2, which both levels include.
            Level::Avx2 | Level::Avx512 => unsafe { _pdep_u64(1 << rank, bits) },
            _ => (0..rank).fold(bits, |bits, _| bits & bits.wrapping_sub(1)),
        }
        .trailing_zeros()
    }
}

impl<S: Simd> Vector<S, u64> {
    /// Moves the eight bytes of each lane up by its own count of bytes. A count outside 0 to 7 gives 0.
    #[inline(always)]
    pub fn bytes_moved_up(self, counts: Self) -> Self {
        self.bits_moved_up(counts << 3)
    }

    /// Shifts each lane left by its own count. A count outside 0 to 63 gives 0.
    #[inline(always)]
    pub fn bits_moved_up(self, bits: Self) -> Self {
        match S::LEVEL {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => {
                // SAFETY: the vector's `simd` proves that the CPU has the instruction.
                let moved = unsafe { _mm512_sllv_epi64(bytemuck::cast(self.register), bytemuck::cast(bits.register)) };
                Self::load(self.simd, &[moved])
            }
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => {
                // SAFETY: the vector's `simd` proves that the CPU has the instruction.
                let moved = unsafe { _mm256_sllv_epi64(bytemuck::cast(self.register), bytemuck::cast(bits.register)) };
                Self::load(self.simd, &[moved])
            }
            _ => Self::from_fn(
                self.simd,
                #[inline(always)]
                |lane| if bits.lane(lane) < 64 { self.lane(lane) << bits.lane(lane) } else { 0 },
            ),
        }
    }

    /// The sum of each lane's bytes, which must be below 256.
    #[inline(always)]
    pub fn sum_of_bytes(self) -> Self {
        let halves = self + (self >> 32);
        let quarters = halves + (halves >> 16);
        (quarters + (quarters >> 8)) & self.constant(0xFF)
    }
}
