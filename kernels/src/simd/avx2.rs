//! 256-bit vectors.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use bytemuck::{Pod, bytes_of, cast, pod_read_unaligned};

use super::lane::kind::*;
use super::{Kernel, Lane, Pair, Simd, tables};
use crate::bitmap::BLOCK;
use crate::writer::Writer;

/// Made only by [`run`], once the CPU is known to have the features.
#[derive(Clone, Copy)]
struct Avx2(());

pub(super) static SUPPORTED: LazyLock<bool> = LazyLock::new(|| {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
});

/// Runs the kernel, unless the CPU lacks the features.
#[inline]
pub(super) fn run<K: Kernel>(kernel: K) -> Option<K::Output> {
    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    #[inline(never)]
    fn enter<K: Kernel>(kernel: K) -> K::Output {
        kernel.vector(Avx2(()))
    }
    // SAFETY: `SUPPORTED` detected every feature that `enter` enables.
    SUPPORTED.then(|| unsafe { enter(kernel) })
}

/// Calls intrinsics that work on registers alone, inside a method of the token.
macro_rules! intrinsics {
    ($($body:tt)*) => {
        // SAFETY: the token proves that the CPU has the instructions, and none of them touches memory.
        unsafe { $($body)* }
    };
}

impl Avx2 {
    /// Flips each lane's top bit, which turns unsigned order into the signed order that AVX2 can compare.
    #[inline(always)]
    fn flip_signs<T: Lane>(self, a: __m256i) -> __m256i {
        let top_bits: u64 = match T::WIDTH {
            1 => 0x8080_8080_8080_8080,
            2 => 0x8000_8000_8000_8000,
            4 => 0x8000_0000_8000_0000,
            _ => 0x8000_0000_0000_0000,
        };
        self.xor(a, self.splat(top_bits))
    }
}

impl Simd for Avx2 {
    type Register = __m256i;

    const LEVEL: crate::Level = crate::Level::Avx2;

    #[inline(always)]
    fn splat<T: Lane>(self, value: T) -> __m256i {
        intrinsics!(match T::WIDTH {
            1 => _mm256_set1_epi8(cast(value)),
            2 => _mm256_set1_epi16(cast(value)),
            4 => _mm256_set1_epi32(cast(value)),
            _ => _mm256_set1_epi64x(cast(value)),
        })
    }

    #[inline(always)]
    fn join_blocks(self, mut block: impl FnMut(usize) -> [u8; 16]) -> __m256i {
        let (low, high) = (cast(block(0)), cast(block(1)));
        intrinsics!(_mm256_set_m128i(high, low))
    }

    #[inline(always)]
    fn and(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(_mm256_and_si256(a, b))
    }

    #[inline(always)]
    fn or(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(_mm256_or_si256(a, b))
    }

    #[inline(always)]
    fn xor(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(_mm256_xor_si256(a, b))
    }

    #[inline(always)]
    fn any(self, a: __m256i) -> bool {
        intrinsics!(_mm256_testz_si256(a, a) == 0)
    }

    #[cfg(not(miri))]
    #[inline(always)]
    fn pin(self, a: __m256i) -> __m256i {
        #[target_feature(enable = "avx")]
        #[inline]
        fn pin(mut a: __m256i) -> __m256i {
            // SAFETY: the assembly is empty.
            unsafe { std::arch::asm!("/* {} */", inout(ymm_reg) a, options(nomem, nostack, preserves_flags)) };
            a
        }
        intrinsics!(pin(a))
    }

    #[inline(always)]
    fn add<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(match T::KIND {
            I8 | U8 => _mm256_add_epi8(a, b),
            I16 | U16 => _mm256_add_epi16(a, b),
            I32 | U32 => _mm256_add_epi32(a, b),
            I64 | U64 => _mm256_add_epi64(a, b),
            F32 => cast(_mm256_add_ps(cast(a), cast(b))),
            _ => cast(_mm256_add_pd(cast(a), cast(b))),
        })
    }

    #[inline(always)]
    fn sub<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(match T::KIND {
            I8 | U8 => _mm256_sub_epi8(a, b),
            I16 | U16 => _mm256_sub_epi16(a, b),
            I32 | U32 => _mm256_sub_epi32(a, b),
            I64 | U64 => _mm256_sub_epi64(a, b),
            F32 => cast(_mm256_sub_ps(cast(a), cast(b))),
            _ => cast(_mm256_sub_pd(cast(a), cast(b))),
        })
    }

    #[inline(always)]
    fn mul<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(match T::KIND {
            I16 | U16 => _mm256_mullo_epi16(a, b),
            I32 | U32 => _mm256_mullo_epi32(a, b),
            I64 | U64 => {
                // One 32-bit multiply gives both cross products; their sum lands in the upper half.
                let cross = _mm256_mullo_epi32(a, _mm256_shuffle_epi32::<0b10_11_00_01>(b));
                let partial = _mm256_add_epi32(_mm256_mul_epu32(a, b), _mm256_slli_epi64::<32>(cross));
                _mm256_add_epi32(partial, self.and(cross, self.splat(u64::MAX << 32)))
            }
            F32 => cast(_mm256_mul_ps(cast(a), cast(b))),
            F64 => cast(_mm256_mul_pd(cast(a), cast(b))),
            _ => unreachable!("no vector multiply for bytes"),
        })
    }

    #[inline(always)]
    fn div<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(match T::KIND {
            F32 => cast(_mm256_div_ps(cast(a), cast(b))),
            F64 => cast(_mm256_div_pd(cast(a), cast(b))),
            _ => unreachable!("no vector divide for integers"),
        })
    }

    #[inline(always)]
    fn mul_low_halves<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(if T::SIGNED { _mm256_mul_epi32(a, b) } else { _mm256_mul_epu32(a, b) })
    }

    #[inline(always)]
    fn min<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(match T::KIND {
            I8 => _mm256_min_epi8(a, b),
            I16 => _mm256_min_epi16(a, b),
            I32 => _mm256_min_epi32(a, b),
            U8 => _mm256_min_epu8(a, b),
            U16 => _mm256_min_epu16(a, b),
            U32 => _mm256_min_epu32(a, b),
            _ => self.select::<T>(self.gt::<T>(a, b), b, a),
        })
    }

    #[inline(always)]
    fn max<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(match T::KIND {
            I8 => _mm256_max_epi8(a, b),
            I16 => _mm256_max_epi16(a, b),
            I32 => _mm256_max_epi32(a, b),
            U8 => _mm256_max_epu8(a, b),
            U16 => _mm256_max_epu16(a, b),
            U32 => _mm256_max_epu32(a, b),
            _ => self.select::<T>(self.gt::<T>(a, b), a, b),
        })
    }

    #[inline(always)]
    fn shl<T: Lane>(self, a: __m256i, count: u32) -> __m256i {
        intrinsics! {
            let count = _mm_cvtsi32_si128(count as i32);
            match T::WIDTH {
                2 => _mm256_sll_epi16(a, count),
                4 => _mm256_sll_epi32(a, count),
                8 => _mm256_sll_epi64(a, count),
                _ => unreachable!("no vector shift for bytes"),
            }
        }
    }

    #[inline(always)]
    fn shr<T: Lane>(self, a: __m256i, count: u32) -> __m256i {
        intrinsics! {
            let count = _mm_cvtsi32_si128(count as i32);
            match T::KIND {
                U16 => _mm256_srl_epi16(a, count),
                U32 => _mm256_srl_epi32(a, count),
                U64 => _mm256_srl_epi64(a, count),
                I16 => _mm256_sra_epi16(a, count),
                I32 => _mm256_sra_epi32(a, count),
                I64 => {
                    let signs = _mm256_cmpgt_epi64(_mm256_setzero_si256(), a);
                    self.xor(_mm256_srl_epi64(self.xor(a, signs), count), signs)
                }
                _ => unreachable!("no vector shift for bytes or floats"),
            }
        }
    }

    #[inline(always)]
    fn eq<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        intrinsics!(match T::KIND {
            I8 | U8 => _mm256_cmpeq_epi8(a, b),
            I16 | U16 => _mm256_cmpeq_epi16(a, b),
            I32 | U32 => _mm256_cmpeq_epi32(a, b),
            I64 | U64 => _mm256_cmpeq_epi64(a, b),
            F32 => cast(_mm256_cmp_ps::<_CMP_EQ_OQ>(cast(a), cast(b))),
            _ => cast(_mm256_cmp_pd::<_CMP_EQ_OQ>(cast(a), cast(b))),
        })
    }

    #[inline(always)]
    fn gt<T: Lane>(self, a: __m256i, b: __m256i) -> __m256i {
        let (a, b) = match T::KIND {
            U8 | U16 | U32 | U64 => (self.flip_signs::<T>(a), self.flip_signs::<T>(b)),
            _ => (a, b),
        };
        intrinsics!(match T::KIND {
            I8 | U8 => _mm256_cmpgt_epi8(a, b),
            I16 | U16 => _mm256_cmpgt_epi16(a, b),
            I32 | U32 => _mm256_cmpgt_epi32(a, b),
            I64 | U64 => _mm256_cmpgt_epi64(a, b),
            F32 => cast(_mm256_cmp_ps::<_CMP_GT_OQ>(cast(a), cast(b))),
            _ => cast(_mm256_cmp_pd::<_CMP_GT_OQ>(cast(a), cast(b))),
        })
    }

    #[inline(always)]
    fn select<T: Lane>(self, mask: __m256i, yes: __m256i, no: __m256i) -> __m256i {
        intrinsics!(_mm256_blendv_epi8(no, yes, mask))
    }

    #[inline(always)]
    fn sign_bits<T: Lane>(self, a: __m256i) -> u64 {
        let bits = intrinsics!(match T::WIDTH {
            1 => _mm256_movemask_epi8(a),
            2 => _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(a), _mm256_extracti128_si256::<1>(a))),
            4 => _mm256_movemask_ps(cast(a)),
            _ => _mm256_movemask_pd(cast(a)),
        });
        u64::from(bits as u32)
    }

    #[inline(always)]
    fn mask_from_bits<T: Lane>(self, bits: u64) -> __m256i {
        let (spread, own_bit) = match T::WIDTH {
            1 => {
                let byte_of_lane = cast([0u64, 1, 2, 3].map(|byte| byte * 0x0101_0101_0101_0101));
                let spread = intrinsics!(_mm256_shuffle_epi8(self.splat(bits as u32), byte_of_lane));
                (spread, self.splat(0x8040_2010_0804_0201u64))
            }
            2 => (self.splat(bits as u16), cast::<[u16; 16], _>(std::array::from_fn(|lane| 1 << lane))),
            4 => (self.splat(bits as u32), cast([1u32, 2, 4, 8, 16, 32, 64, 128])),
            _ => (self.splat(bits), cast([1u64, 2, 4, 8])),
        };
        let own = self.and(spread, own_bit);
        match T::WIDTH {
            1 => self.eq::<u8>(own, own_bit),
            2 => self.eq::<u16>(own, own_bit),
            4 => self.eq::<u32>(own, own_bit),
            _ => self.eq::<u64>(own, own_bit),
        }
    }

    #[inline(always)]
    fn zip_blocks<T: Lane>(self, a: __m256i, b: __m256i) -> Pair<Self> {
        intrinsics!(match T::WIDTH {
            4 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
            8 => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
            _ => unreachable!("no interleave for narrow lanes"),
        })
    }

    #[inline(always)]
    fn interleave<T: Lane>(self, a: __m256i, b: __m256i) -> Pair<Self> {
        let (low, high) = self.zip_blocks::<T>(a, b);
        intrinsics!((_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)))
    }

    #[inline(always)]
    fn deinterleave<T: Lane>(self, a: __m256i, b: __m256i) -> Pair<Self> {
        intrinsics! {
            // Each step works within 128 bits, which leaves the quarters in the order a, b, a, b.
            let (even, odd) = match T::WIDTH {
                1 => {
                    let low = self.splat(0xFFu16);
                    let odd = _mm256_packus_epi16(_mm256_srli_epi16::<8>(a), _mm256_srli_epi16::<8>(b));
                    (_mm256_packus_epi16(self.and(a, low), self.and(b, low)), odd)
                }
                2 => {
                    let low = self.splat(0xFFFFu32);
                    let odd = _mm256_packus_epi32(_mm256_srli_epi32::<16>(a), _mm256_srli_epi32::<16>(b));
                    (_mm256_packus_epi32(self.and(a, low), self.and(b, low)), odd)
                }
                4 => (
                    cast(_mm256_shuffle_ps::<0b10_00_10_00>(cast(a), cast(b))),
                    cast(_mm256_shuffle_ps::<0b11_01_11_01>(cast(a), cast(b))),
                ),
                _ => self.zip_blocks::<T>(a, b),
            };
            (_mm256_permute4x64_epi64::<0b11_01_10_00>(even), _mm256_permute4x64_epi64::<0b11_01_10_00>(odd))
        }
    }

    #[inline(always)]
    fn permute_words(self, a: __m256i, indices: __m256i) -> __m256i {
        intrinsics!(_mm256_permutevar8x32_epi32(a, indices))
    }

    #[inline(always)]
    fn shl_words(self, a: __m256i, counts: __m256i) -> __m256i {
        intrinsics!(_mm256_sllv_epi32(a, counts))
    }

    #[inline(always)]
    fn shr_words(self, a: __m256i, counts: __m256i) -> __m256i {
        intrinsics!(_mm256_srlv_epi32(a, counts))
    }

    #[inline(always)]
    fn lookup_bytes(self, table: __m256i, indices: __m256i) -> __m256i {
        intrinsics!(_mm256_shuffle_epi8(table, indices))
    }

    #[inline(always)]
    fn compress<T: Pod>(self, values: &[T; BLOCK], bits: u64, out: &mut Writer<'_, T>) {
        let lanes = if size_of::<T>() == 8 { 4 } else { 8 };
        for group in 0..BLOCK / lanes {
            let mask = (bits >> (group * lanes)) as usize & ((1 << lanes) - 1);
            let (bytes, keep) = (&bytes_of(values)[group * lanes * size_of::<T>()..], mask.count_ones() as usize);
            match const { size_of::<T>() } {
                1 => {
                    let (all, control) = (pod_read_unaligned(&bytes[..8]), cast(tables::BYTES_OF_8X1.0[mask]));
                    let kept = intrinsics!(_mm_shuffle_epi8(_mm_cvtsi64_si128(all), _mm_cvtsi64_si128(control)));
                    out.push_prefix(cast::<_, [u64; 2]>(kept)[0], keep);
                }
                2 => {
                    let (all, control) = (pod_read_unaligned(&bytes[..16]), cast(tables::BYTES_OF_8X2.0[mask]));
                    out.push_prefix(intrinsics!(_mm_shuffle_epi8(all, control)), keep);
                }
                _ => {
                    let control = if lanes == 8 { tables::WORDS_OF_8X4.0[mask] } else { tables::WORDS_OF_4X8.0[mask] };
                    let all = pod_read_unaligned(&bytes[..32]);
                    out.push_prefix(intrinsics!(_mm256_permutevar8x32_epi32(all, cast(control))), keep);
                }
            }
        }
    }

    #[inline(always)]
    fn extract_bits(self, word: u64, mask: u64) -> u64 {
        intrinsics!(_pext_u64(word, mask))
    }
}
