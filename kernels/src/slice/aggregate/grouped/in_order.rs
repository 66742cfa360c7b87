//! A sum of floats with the bits of one that adds them row by row.
//!
//! Whole numbers add without rounding while their sum stays below 2^53, so their order does not matter. Averages of
//! integers are such sums, and run on vectors. From the first other value on, each addition waits for the last.

use crate::bitmap::{BLOCK, Bitmap, selected_rows};
use crate::simd::{Kernel, Simd};

/// Adding this and taking it off again rounds a small number to a whole one.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The bounds on a value, and on the sum before a piece of them, that keep every sum within that piece exact.
const MOST_VALUE: f64 = (1u64 << 40) as f64;
const MOST_SUM: f64 = (1u64 << 50) as f64;
const PIECE: usize = 8 * BLOCK;

const LANES: usize = 16;

pub(super) struct InOrder<'a, T> {
    pub start: f64,
    pub values: &'a [T],
    pub mask: Option<Bitmap<'a>>,
}

#[inline(always)]
fn is_whole_within(value: f64, most: f64) -> bool {
    (value.abs() <= most) & (value + ROUNDER - ROUNDER == value)
}

impl<T: Copy + Into<f64>> Kernel for InOrder<'_, T> {
    type Output = f64;

    #[inline(always)]
    fn scalar(self) -> f64 {
        match self.mask {
            None => self.values.iter().fold(self.start, |sum, &value| sum + value.into()),
            mask => selected_rows(mask, self.values.len()).fold(self.start, |sum, row| sum + self.values[row].into()),
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> f64 {
        let (Self { start: mut sum, values, mask }, mut done) = (self, 0);
        for piece in values.as_chunks::<PIECE>().0 {
            // Adding -0.0 changes no number, not even a zero.
            let (mut sums, mut misfits) = ([-0.0; LANES], [0u64; LANES]);
            for (block, values) in piece.as_chunks::<BLOCK>().0.iter().enumerate() {
                let word = mask.map_or(u64::MAX, |mask| mask.word(done / BLOCK + block));
                for (part, values) in values.as_chunks::<LANES>().0.iter().enumerate() {
                    let bits = word >> (part * LANES);
                    for lane in 0..LANES {
                        let value = if bits & 1 << lane != 0 { values[lane].into() } else { -0.0 };
                        sums[lane] += value;
                        misfits[lane] |= u64::from(!is_whole_within(value, MOST_VALUE));
                    }
                }
            }
            if misfits != [0; LANES] || !is_whole_within(sum, MOST_SUM) {
                break;
            }
            for width in [8, 4, 2, 1] {
                for lane in 0..width {
                    sums[lane] += sums[lane + width];
                }
            }
            (sum, done) = (sum + sums[0], done + PIECE);
        }
        let mask = mask.map(|mask| mask.slice(done, values.len() - done));
        InOrder { start: sum, values: &values[done..], mask }.scalar()
    }
}
