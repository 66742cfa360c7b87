//! 512-bit vectors. Masks are widened to registers as on the other levels; the optimizer folds them back into mask
//! registers wherever a comparison feeds a select or a bitmap.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use bytemuck::{Pod, bytes_of, cast, pod_read_unaligned};

use super::lane::kind::*;
use super::{Kernel, Lane, Pair, Simd};
use crate::bitmap::{BLOCK, low_bits};
use crate::writer::Writer;

/// Made only by [`run`], once the CPU is known to have the features.
#[derive(Clone, Copy)]
struct Avx512(());

pub(super) static SUPPORTED: LazyLock<bool> = LazyLock::new(|| {
    *super::avx2::SUPPORTED
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("avx512vbmi2")
});

/// Runs the kernel, unless the CPU lacks the features.
#[inline]
pub(super) fn run<K: Kernel>(kernel: K) -> Option<K::Output> {
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,lzcnt,popcnt")]
    #[inline(never)]
    fn enter<K: Kernel>(kernel: K) -> K::Output {
        kernel.vector(Avx512(()))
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

/// Lane indices for a two-source permute of `width`-byte lanes: `first`, then alternately `even_step` and
/// `odd_step` further on.
const fn indices(width: usize, first: usize, even_step: isize, odd_step: isize) -> [u8; 64] {
    let (mut bytes, mut lane, mut index) = ([0; 64], 0, first as isize);
    while lane < 64 / width {
        bytes[lane * width] = index as u8;
        index += if lane % 2 == 0 { even_step } else { odd_step };
        lane += 1;
    }
    bytes
}

impl Avx512 {
    #[inline(always)]
    fn permute<T: Lane>(self, a: __m512i, b: __m512i, indices: [u8; 64]) -> __m512i {
        intrinsics!(match T::WIDTH {
            1 => _mm512_permutex2var_epi8(a, cast(indices), b),
            2 => _mm512_permutex2var_epi16(a, cast(indices), b),
            4 => _mm512_permutex2var_epi32(a, cast(indices), b),
            _ => _mm512_permutex2var_epi64(a, cast(indices), b),
        })
    }
}

impl Simd for Avx512 {
    type Register = __m512i;

    const LEVEL: crate::Level = crate::Level::Avx512;

    #[inline(always)]
    fn splat<T: Lane>(self, value: T) -> __m512i {
        intrinsics!(match T::WIDTH {
            1 => _mm512_set1_epi8(cast(value)),
            2 => _mm512_set1_epi16(cast(value)),
            4 => _mm512_set1_epi32(cast(value)),
            _ => _mm512_set1_epi64(cast(value)),
        })
    }

    #[inline(always)]
    fn join_blocks(self, mut block: impl FnMut(usize) -> [u8; 16]) -> __m512i {
        let [a, b, c, d]: [__m128i; 4] = [cast(block(0)), cast(block(1)), cast(block(2)), cast(block(3))];
        intrinsics!(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(_mm256_set_m128i(b, a)), _mm256_set_m128i(d, c)))
    }

    #[inline(always)]
    fn and(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(_mm512_and_si512(a, b))
    }

    #[inline(always)]
    fn or(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(_mm512_or_si512(a, b))
    }

    #[inline(always)]
    fn xor(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(_mm512_xor_si512(a, b))
    }

    #[inline(always)]
    fn any(self, a: __m512i) -> bool {
        intrinsics!(_mm512_test_epi32_mask(a, a) != 0)
    }

    #[inline(always)]
    fn pin(self, a: __m512i) -> __m512i {
        #[target_feature(enable = "avx512f")]
        #[inline]
        fn pin(mut a: __m512i) -> __m512i {
            // SAFETY: the assembly is empty.
            unsafe { std::arch::asm!("/* {} */", inout(zmm_reg) a, options(nomem, nostack, preserves_flags)) };
            a
        }
        intrinsics!(pin(a))
    }

    #[inline(always)]
    fn add<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(match T::KIND {
            I8 | U8 => _mm512_add_epi8(a, b),
            I16 | U16 => _mm512_add_epi16(a, b),
            I32 | U32 => _mm512_add_epi32(a, b),
            I64 | U64 => _mm512_add_epi64(a, b),
            F32 => cast(_mm512_add_ps(cast(a), cast(b))),
            _ => cast(_mm512_add_pd(cast(a), cast(b))),
        })
    }

    #[inline(always)]
    fn sub<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(match T::KIND {
            I8 | U8 => _mm512_sub_epi8(a, b),
            I16 | U16 => _mm512_sub_epi16(a, b),
            I32 | U32 => _mm512_sub_epi32(a, b),
            I64 | U64 => _mm512_sub_epi64(a, b),
            F32 => cast(_mm512_sub_ps(cast(a), cast(b))),
            _ => cast(_mm512_sub_pd(cast(a), cast(b))),
        })
    }

    #[inline(always)]
    fn mul<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(match T::KIND {
            I16 | U16 => _mm512_mullo_epi16(a, b),
            I32 | U32 => _mm512_mullo_epi32(a, b),
            I64 | U64 => _mm512_mullo_epi64(a, b),
            F32 => cast(_mm512_mul_ps(cast(a), cast(b))),
            F64 => cast(_mm512_mul_pd(cast(a), cast(b))),
            _ => unreachable!("no vector multiply for bytes"),
        })
    }

    #[inline(always)]
    fn div<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(match T::KIND {
            F32 => cast(_mm512_div_ps(cast(a), cast(b))),
            F64 => cast(_mm512_div_pd(cast(a), cast(b))),
            _ => unreachable!("no vector divide for integers"),
        })
    }

    #[inline(always)]
    fn mul_low_halves<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(if T::SIGNED { _mm512_mul_epi32(a, b) } else { _mm512_mul_epu32(a, b) })
    }

    #[inline(always)]
    fn min<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(match T::KIND {
            I8 => _mm512_min_epi8(a, b),
            I16 => _mm512_min_epi16(a, b),
            I32 => _mm512_min_epi32(a, b),
            I64 => _mm512_min_epi64(a, b),
            U8 => _mm512_min_epu8(a, b),
            U16 => _mm512_min_epu16(a, b),
            U32 => _mm512_min_epu32(a, b),
            U64 => _mm512_min_epu64(a, b),
            _ => unreachable!("floats have no single minimum"),
        })
    }

    #[inline(always)]
    fn max<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        intrinsics!(match T::KIND {
            I8 => _mm512_max_epi8(a, b),
            I16 => _mm512_max_epi16(a, b),
            I32 => _mm512_max_epi32(a, b),
            I64 => _mm512_max_epi64(a, b),
            U8 => _mm512_max_epu8(a, b),
            U16 => _mm512_max_epu16(a, b),
            U32 => _mm512_max_epu32(a, b),
            U64 => _mm512_max_epu64(a, b),
            _ => unreachable!("floats have no single maximum"),
        })
    }

    #[inline(always)]
    fn shl<T: Lane>(self, a: __m512i, count: u32) -> __m512i {
        intrinsics! {
            let count = _mm_cvtsi32_si128(count as i32);
            match T::WIDTH {
                2 => _mm512_sll_epi16(a, count),
                4 => _mm512_sll_epi32(a, count),
                8 => _mm512_sll_epi64(a, count),
                _ => unreachable!("no vector shift for bytes"),
            }
        }
    }

    #[inline(always)]
    fn shr<T: Lane>(self, a: __m512i, count: u32) -> __m512i {
        intrinsics! {
            let count = _mm_cvtsi32_si128(count as i32);
            match T::KIND {
                U16 => _mm512_srl_epi16(a, count),
                U32 => _mm512_srl_epi32(a, count),
                U64 => _mm512_srl_epi64(a, count),
                I16 => _mm512_sra_epi16(a, count),
                I32 => _mm512_sra_epi32(a, count),
                I64 => _mm512_sra_epi64(a, count),
                _ => unreachable!("no vector shift for bytes or floats"),
            }
        }
    }

    #[inline(always)]
    fn eq<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        self.mask_from_bits::<T>(intrinsics!(match T::KIND {
            I8 | U8 => _mm512_cmpeq_epi8_mask(a, b),
            I16 | U16 => _mm512_cmpeq_epi16_mask(a, b).into(),
            I32 | U32 => _mm512_cmpeq_epi32_mask(a, b).into(),
            I64 | U64 => _mm512_cmpeq_epi64_mask(a, b).into(),
            F32 => _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(cast(a), cast(b)).into(),
            _ => _mm512_cmp_pd_mask::<_CMP_EQ_OQ>(cast(a), cast(b)).into(),
        }))
    }

    #[inline(always)]
    fn gt<T: Lane>(self, a: __m512i, b: __m512i) -> __m512i {
        self.mask_from_bits::<T>(intrinsics!(match T::KIND {
            I8 => _mm512_cmpgt_epi8_mask(a, b),
            I16 => _mm512_cmpgt_epi16_mask(a, b).into(),
            I32 => _mm512_cmpgt_epi32_mask(a, b).into(),
            I64 => _mm512_cmpgt_epi64_mask(a, b).into(),
            U8 => _mm512_cmpgt_epu8_mask(a, b),
            U16 => _mm512_cmpgt_epu16_mask(a, b).into(),
            U32 => _mm512_cmpgt_epu32_mask(a, b).into(),
            U64 => _mm512_cmpgt_epu64_mask(a, b).into(),
            F32 => _mm512_cmp_ps_mask::<_CMP_GT_OQ>(cast(a), cast(b)).into(),
            _ => _mm512_cmp_pd_mask::<_CMP_GT_OQ>(cast(a), cast(b)).into(),
        }))
    }

    #[inline(always)]
    fn select<T: Lane>(self, mask: __m512i, yes: __m512i, no: __m512i) -> __m512i {
        let bits = self.sign_bits::<T>(mask);
        intrinsics!(match T::WIDTH {
            1 => _mm512_mask_blend_epi8(bits, no, yes),
            2 => _mm512_mask_blend_epi16(bits as u32, no, yes),
            4 => _mm512_mask_blend_epi32(bits as u16, no, yes),
            _ => _mm512_mask_blend_epi64(bits as u8, no, yes),
        })
    }

    #[inline(always)]
    fn sign_bits<T: Lane>(self, a: __m512i) -> u64 {
        intrinsics!(match T::WIDTH {
            1 => _mm512_movepi8_mask(a),
            2 => _mm512_movepi16_mask(a).into(),
            4 => _mm512_movepi32_mask(a).into(),
            _ => _mm512_movepi64_mask(a).into(),
        })
    }

    /// Joins the masks in their own registers, so that only one has to move to a general register.
    #[inline(always)]
    fn block_sign_bits<T: Lane>(self, mut from: impl FnMut(usize) -> __m512i) -> u64 {
        let mut bits = [0; 8];
        for (register, bits) in bits[..T::WIDTH].iter_mut().enumerate() {
            *bits = self.sign_bits::<T>(from(register * BLOCK / T::WIDTH));
        }
        if T::WIDTH == 8 {
            for pair in 0..4 {
                bits[pair] = intrinsics!(_mm512_kunpackb(bits[2 * pair + 1] as u16, bits[2 * pair] as u16)).into();
            }
        }
        if T::WIDTH >= 4 {
            for pair in 0..2 {
                bits[pair] = intrinsics!(_mm512_kunpackw(bits[2 * pair + 1] as u32, bits[2 * pair] as u32)).into();
            }
        }
        if T::WIDTH >= 2 { intrinsics!(_mm512_kunpackd(bits[1], bits[0])) } else { bits[0] }
    }

    #[inline(always)]
    fn mask_from_bits<T: Lane>(self, bits: u64) -> __m512i {
        intrinsics!(match T::WIDTH {
            1 => _mm512_movm_epi8(bits),
            2 => _mm512_movm_epi16(bits as u32),
            4 => _mm512_movm_epi32(bits as u16),
            _ => _mm512_movm_epi64(bits as u8),
        })
    }

    #[inline(always)]
    fn zip_blocks<T: Lane>(self, a: __m512i, b: __m512i) -> Pair<Self> {
        intrinsics!(match T::WIDTH {
            4 => (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b)),
            8 => (_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b)),
            _ => unreachable!("no interleave for narrow lanes"),
        })
    }

    #[inline(always)]
    fn interleave<T: Lane>(self, a: __m512i, b: __m512i) -> Pair<Self> {
        let (low, high) = const {
            let lanes = 64 / T::WIDTH as isize;
            (indices(T::WIDTH, 0, lanes, 1 - lanes), indices(T::WIDTH, 32 / T::WIDTH, lanes, 1 - lanes))
        };
        (self.permute::<T>(a, b, low), self.permute::<T>(a, b, high))
    }

    #[inline(always)]
    fn deinterleave<T: Lane>(self, a: __m512i, b: __m512i) -> Pair<Self> {
        let (even, odd) = const { (indices(T::WIDTH, 0, 2, 2), indices(T::WIDTH, 1, 2, 2)) };
        (self.permute::<T>(a, b, even), self.permute::<T>(a, b, odd))
    }

    #[inline(always)]
    fn permute_words(self, a: __m512i, indices: __m512i) -> __m512i {
        intrinsics!(_mm512_permutexvar_epi32(indices, a))
    }

    #[inline(always)]
    fn shl_words(self, a: __m512i, counts: __m512i) -> __m512i {
        intrinsics!(_mm512_sllv_epi32(a, counts))
    }

    #[inline(always)]
    fn shr_words(self, a: __m512i, counts: __m512i) -> __m512i {
        intrinsics!(_mm512_srlv_epi32(a, counts))
    }

    #[inline(always)]
    fn lookup_bytes(self, table: __m512i, indices: __m512i) -> __m512i {
        intrinsics!(_mm512_shuffle_epi8(table, indices))
    }

    #[inline(always)]
    fn compress<T: Pod>(self, values: &[T; BLOCK], bits: u64, out: &mut Writer<'_, T>) {
        let lanes = 64 / size_of::<T>();
        for group in 0..BLOCK / lanes {
            let mask = bits >> (group * lanes) & low_bits(lanes);
            let all = pod_read_unaligned(&bytes_of(values)[group * 64..][..64]);
            // In a register and merged into `all`: Zen 4 is slow at compressing to memory, and stalls on zeroing.
            let kept = intrinsics!(match const { size_of::<T>() } {
                1 => _mm512_mask_compress_epi8(all, mask, all),
                2 => _mm512_mask_compress_epi16(all, mask as u32, all),
                4 => _mm512_mask_compress_epi32(all, mask as u16, all),
                _ => _mm512_mask_compress_epi64(all, mask as u8, all),
            });
            out.push_prefix(kept, mask.count_ones() as usize);
        }
    }

    #[inline(always)]
    fn extract_bits(self, word: u64, mask: u64) -> u64 {
        intrinsics!(_pext_u64(word, mask))
    }
}
