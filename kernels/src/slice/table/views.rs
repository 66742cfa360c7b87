//! Views of strings that have offsets. A long one has buffer 0.

use crate::Result;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::INLINE;

/// The offsets ascend, and lie inside `bytes`.
pub(super) fn make_views<'a>(offsets: &[i32], bytes: &[u8], views: &'a mut Vec<u128>) -> Result<&'a [u128]> {
    views.resize(offsets.len() - 1, 0);
    dispatch(MakeViews { offsets, bytes, views })?;
    Ok(views)
}

struct MakeViews<'a> {
    offsets: &'a [i32],
    bytes: &'a [u8],
    views: &'a mut [u128],
}

impl Kernel for MakeViews<'_> {
    type Output = ();

    #[inline(never)]
    fn scalar(self) {
        for (ends, view) in self.offsets.windows(2).zip(self.views) {
            *view = arrow_array::builder::make_view(&self.bytes[ends[0] as usize..ends[1] as usize], 0, ends[0] as u32);
        }
    }

    /// A view is loaded from four bytes before its string, and then masked.
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { offsets, bytes, views }, lanes) = (self, Vector::<S, u32>::LANES);
        let own_row = Vector::<S, u32>::from_fn(simd, |lane| lane as u32 / 4);
        let bits_before = Vector::<S, i32>::from_fn(simd, |lane| [128, 0, 32, 64][lane % 4]);
        let length_lanes = Vector::<S, u32>::from_fn(simd, |lane| if lane % 4 == 0 { u32::MAX } else { 0 });
        let offset_lanes = Vector::<S, u32>::from_fn(simd, |lane| if lane % 4 == 3 { u32::MAX } else { 0 });
        for (group, views) in views.chunks_mut(lanes).enumerate() {
            let offsets = &offsets[group * lanes..][..views.len() + 1];
            if views.len() < lanes || offsets[0] < 4 || offsets[lanes - 1] as usize + INLINE > bytes.len() {
                MakeViews { offsets, bytes, views }.scalar();
                continue;
            }
            let starts = Vector::<S, u32>::load(simd, offsets);
            let lens = Vector::load(simd, &offsets[1..]) - starts;
            let is_long = lens.gt(lens.constant(INLINE as u32));
            let (kept_bits, places) = (is_long.select(lens.constant(4), lens) << 3, starts & is_long);
            let last = bytes.len() - 16;
            for register in 0..4 {
                let (first, ones) = (register * lanes / 4, lens.constant(u32::MAX));
                let rows = own_row + own_row.constant(first as u32);
                let loaded = Vector::from_blocks(
                    simd,
                    #[inline(always)]
                    |row| {
                        let start = (offsets[first + row] as u32 as usize).wrapping_sub(4).min(last);
                        bytes[start..start + 16].try_into().expect("the lengths are equal")
                    },
                );
                let kept = (kept_bits.permute(rows).cast() - bits_before).max(Vector::zero(simd)).cast();
                let place = lens.permute(rows) & length_lanes | places.permute(rows) & offset_lanes;
                (loaded & !ones.shl_each(kept) | place).store(&mut views[first..]);
            }
        }
    }
}
