//! 128-bit vectors from `wide`: SSE2, NEON, or plain arrays elsewhere.

use bytemuck::{Pod, bytes_of, cast, cast_slice, pod_read_unaligned};
use wide::{f32x4, f64x2, i8x16, i16x8, i32x4, i64x2, u8x16, u16x8, u32x4, u64x2};

use super::lane::kind::*;
use super::{Kernel, Lane, Pair, Simd, tables};
use crate::bitmap::{BLOCK, SetBits};
use crate::writer::Writer;

#[derive(Clone, Copy)]
struct Portable;

#[inline(never)]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.vector(Portable)
}

/// Evaluates `$body` with the named registers cast to the `wide` type that the first matching kind lists.
macro_rules! typed {
    ($($kind:pat => $wide:ty),+; $registers:tt $body:expr) => {
        match T::KIND {
            $($kind => typed!(@as $wide, $registers $body),)+
            _ => unreachable!("no such operation for this lane type"),
        }
    };
    (@as $wide:ty, ($($register:ident),+) $body:expr) => {{
        $(let $register: $wide = cast($register);)+
        cast($body)
    }};
    (integers $($rest:tt)+) => {
        typed!(I8 => i8x16, I16 => i16x8, I32 => i32x4, I64 => i64x2,
               U8 => u8x16, U16 => u16x8, U32 => u32x4, U64 => u64x2; $($rest)+)
    };
    (shiftable $($rest:tt)+) => {
        typed!(I16 => i16x8, I32 => i32x4, I64 => i64x2, U16 => u16x8, U32 => u32x4, U64 => u64x2; $($rest)+)
    };
    (numbers $($rest:tt)+) => {
        typed!(I8 => i8x16, I16 => i16x8, I32 => i32x4, I64 => i64x2, F32 => f32x4, F64 => f64x2,
               U8 => u8x16, U16 => u16x8, U32 => u32x4, U64 => u64x2; $($rest)+)
    };
}

/// The lanes of `a` then `b` at the positions that `source` gives, which compiles to a fixed shuffle.
#[inline(always)]
fn shuffle<T: Lane>(a: u8x16, b: u8x16, source: impl Fn(usize) -> usize) -> u8x16 {
    let (both, mut out) = ([a, b], [u8x16::ZERO]);
    let lanes: &[T] = cast_slice(&both);
    for (index, lane) in bytemuck::cast_slice_mut::<_, T>(&mut out).iter_mut().enumerate() {
        *lane = lanes[source(index)];
    }
    out[0]
}

impl Simd for Portable {
    type Register = u8x16;

    const LEVEL: crate::Level = crate::Level::Portable;

    #[inline(always)]
    fn splat<T: Lane>(self, value: T) -> u8x16 {
        match T::WIDTH {
            1 => u8x16::splat(cast(value)),
            2 => cast(u16x8::splat(cast(value))),
            4 => cast(u32x4::splat(cast(value))),
            _ => cast(u64x2::splat(cast(value))),
        }
    }

    #[inline(always)]
    fn join_blocks(self, mut block: impl FnMut(usize) -> [u8; 16]) -> u8x16 {
        cast(block(0))
    }

    #[inline(always)]
    fn and(self, a: u8x16, b: u8x16) -> u8x16 {
        a & b
    }

    #[inline(always)]
    fn or(self, a: u8x16, b: u8x16) -> u8x16 {
        a | b
    }

    #[inline(always)]
    fn xor(self, a: u8x16, b: u8x16) -> u8x16 {
        a ^ b
    }

    #[inline(always)]
    fn any(self, a: u8x16) -> bool {
        a != u8x16::ZERO
    }

    #[inline(always)]
    fn add<T: Lane>(self, a: u8x16, b: u8x16) -> u8x16 {
        typed!(numbers(a, b) a + b)
    }

    #[inline(always)]
    fn sub<T: Lane>(self, a: u8x16, b: u8x16) -> u8x16 {
        typed!(numbers(a, b) a - b)
    }

    #[inline(always)]
    fn mul<T: Lane>(self, a: u8x16, b: u8x16) -> u8x16 {
        typed!(I16 | U16 => u16x8, I32 | U32 => u32x4, I64 | U64 => u64x2, F32 => f32x4, F64 => f64x2; (a, b) a * b)
    }

    #[inline(always)]
    fn div<T: Lane>(self, a: u8x16, b: u8x16) -> u8x16 {
        typed!(F32 => f32x4, F64 => f64x2; (a, b) a / b)
    }

    #[inline(always)]
    fn mul_low_halves<T: Lane>(self, a: u8x16, b: u8x16) -> u8x16 {
        if T::SIGNED {
            let (a, b): ([i32; 4], [i32; 4]) = (cast(a), cast(b));
            cast([i64::from(a[0]) * i64::from(b[0]), i64::from(a[2]) * i64::from(b[2])])
        } else {
            let (a, b): ([u32; 4], [u32; 4]) = (cast(a), cast(b));
            cast([u64::from(a[0]) * u64::from(b[0]), u64::from(a[2]) * u64::from(b[2])])
        }
    }

    #[inline(always)]
    fn min<T: Lane>(self, a: u8x16, b: u8x16) -> u8x16 {
        typed!(integers(a, b) a.min(b))
    }

    #[inline(always)]
    fn max<T: Lane>(self, a: u8x16, b: u8x16) -> u8x16 {
        typed!(integers(a, b) a.max(b))
    }

    #[inline(always)]
    fn shl<T: Lane>(self, a: u8x16, count: u32) -> u8x16 {
        typed!(shiftable(a) a << count)
    }

    #[inline(always)]
    fn shr<T: Lane>(self, a: u8x16, count: u32) -> u8x16 {
        typed!(shiftable(a) a >> count)
    }

    #[inline(always)]
    fn eq<T: Lane>(self, a: u8x16, b: u8x16) -> u8x16 {
        typed!(numbers(a, b) a.simd_eq(b))
    }

    #[inline(always)]
    fn gt<T: Lane>(self, a: u8x16, b: u8x16) -> u8x16 {
        typed!(numbers(a, b) a.simd_gt(b))
    }

    #[inline(always)]
    fn select<T: Lane>(self, mask: u8x16, yes: u8x16, no: u8x16) -> u8x16 {
        mask.bitselect(yes, no)
    }

    #[inline(always)]
    fn sign_bits<T: Lane>(self, a: u8x16) -> u64 {
        u64::from(match T::WIDTH {
            1 => cast::<_, i8x16>(a).to_bitmask(),
            2 => cast::<_, i16x8>(a).to_bitmask(),
            4 => cast::<_, i32x4>(a).to_bitmask(),
            _ => cast::<_, i64x2>(a).to_bitmask(),
        })
    }

    #[inline(always)]
    fn mask_from_bits<T: Lane>(self, bits: u64) -> u8x16 {
        let (spread, own_bit): (u8x16, u8x16) = match T::WIDTH {
            1 => {
                let bytes = [bits & 0xFF, bits >> 8 & 0xFF].map(|byte| byte * 0x0101_0101_0101_0101);
                (cast(bytes), self.splat(0x8040_2010_0804_0201u64))
            }
            2 => (self.splat(bits as u8), cast([0x0101u16, 0x0202, 0x0404, 0x0808, 0x1010, 0x2020, 0x4040, 0x8080])),
            4 => (self.splat(bits as u32), cast([1u32, 2, 4, 8])),
            _ => (self.splat(bits as u32), cast([1u32, 1, 2, 2])),
        };
        match T::WIDTH {
            1 | 2 => self.eq::<u8>(spread & own_bit, own_bit),
            _ => self.eq::<u32>(spread & own_bit, own_bit),
        }
    }

    #[inline(always)]
    fn zip_blocks<T: Lane>(self, a: u8x16, b: u8x16) -> Pair<Self> {
        let lanes = 16 / T::WIDTH;
        (shuffle::<T>(a, b, |i| i / 2 + i % 2 * lanes), shuffle::<T>(a, b, |i| (i + lanes) / 2 + i % 2 * lanes))
    }

    #[inline(always)]
    fn interleave<T: Lane>(self, a: u8x16, b: u8x16) -> Pair<Self> {
        self.zip_blocks::<T>(a, b)
    }

    #[inline(always)]
    fn deinterleave<T: Lane>(self, a: u8x16, b: u8x16) -> Pair<Self> {
        (shuffle::<T>(a, b, |i| 2 * i), shuffle::<T>(a, b, |i| 2 * i + 1))
    }

    #[inline(always)]
    fn permute_words(self, a: u8x16, indices: u8x16) -> u8x16 {
        let (a, [i, j, k, l]): ([u32; 4], [u32; 4]) = (cast(a), cast(indices));
        cast([a[i as usize % 4], a[j as usize % 4], a[k as usize % 4], a[l as usize % 4]])
    }

    #[inline(always)]
    fn shl_words(self, a: u8x16, counts: u8x16) -> u8x16 {
        let (a, counts): (u32x4, u32x4) = (cast(a), cast(counts));
        cast((a << (counts & u32x4::splat(31))) & u32x4::splat(32).simd_gt(counts))
    }

    #[inline(always)]
    fn shr_words(self, a: u8x16, counts: u8x16) -> u8x16 {
        let (a, counts): (u32x4, u32x4) = (cast(a), cast(counts));
        cast((a >> (counts & u32x4::splat(31))) & u32x4::splat(32).simd_gt(counts))
    }

    #[inline(always)]
    fn lookup_bytes(self, table: u8x16, indices: u8x16) -> u8x16 {
        table.shuffle(indices)
    }

    #[inline(always)]
    fn compress<T: Pod>(self, values: &[T; BLOCK], bits: u64, out: &mut Writer<'_, T>) {
        // SSE2 has no byte shuffle, and two lanes are not worth one: store every value, and advance past kept ones.
        if size_of::<T>() == 8 || !cfg!(any(target_feature = "neon", target_feature = "ssse3")) {
            for (row, &value) in values.iter().enumerate() {
                out.push_prefix(value, (bits >> row & 1) as usize);
            }
            return;
        }
        let lanes = if size_of::<T>() == 4 { 4 } else { 8 };
        for start in (0..BLOCK).step_by(lanes) {
            let mask = (bits >> start) as usize & ((1 << lanes) - 1);
            let (bytes, keep) = (&bytes_of(values)[start * size_of::<T>()..], mask.count_ones() as usize);
            if size_of::<T>() == 1 {
                let control: u8x16 = cast([tables::BYTES_OF_8X1.0[mask], [0; 8]]);
                let kept = cast::<_, u8x16>([pod_read_unaligned::<u64>(&bytes[..8]), 0]).shuffle(control);
                out.push_prefix(cast::<_, [u64; 2]>(kept)[0], keep);
            } else {
                let control = if lanes == 4 { tables::BYTES_OF_4X4.0[mask] } else { tables::BYTES_OF_8X2.0[mask] };
                out.push_prefix(pod_read_unaligned::<u8x16>(&bytes[..16]).shuffle(u8x16::from(control)), keep);
            }
        }
    }

    #[inline(always)]
    fn extract_bits(self, word: u64, mask: u64) -> u64 {
        // Validity bits are mostly set, so start from all ones and visit only the selected zeros.
        let mut packed = crate::bitmap::low_bits(mask.count_ones() as usize);
        for bit in SetBits(mask & !word) {
            packed ^= 1 << (mask & ((1 << bit) - 1)).count_ones();
        }
        packed
    }
}
