//! Finds the few rows of many that can be among the first, so that a top-k sorts only those.

use super::words;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::{Kernel, Simd, Vector, dispatch};

const MAX_SAMPLE: usize = 1024;

/// Whether so few rows are wanted that to select them first is quicker than to sort all.
pub(super) fn pays(wanted: usize, rows: usize) -> bool {
    rows >= 256 && wanted <= rows / 4
}

/// Moves to the front the rows whose digit is below a bound, and then those that have it, and gives both counts.
/// Each part keeps its order, together they have at least `wanted` rows, and the other rows are lost.
///
/// The bound comes from a sample. If it turns out to keep too few rows or too many, nothing is moved.
pub(super) fn least(rows: &mut [u32], digits: &[i64], wanted: usize) -> Result<Option<(usize, usize)>> {
    let (mut sample, count) = (Vec::new(), (rows.len() / 64).clamp(32, MAX_SAMPLE));
    let (stride, mut seed) = (rows.len() / count, rows.len() as u64);
    sample.extend(digits.chunks_exact(stride).take(count).map(|stratum| {
        seed = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        stratum[((u128::from(seed) * stride as u128) >> 64) as usize]
    }));
    words::sort(&mut sample)?;
    // About three standard deviations above the rank that the last wanted row should have.
    let expected = wanted / stride;
    let bound = sample[(expected + 3 * expected.isqrt() + 3).min(count - 1)];
    let kept = dispatch(AtMost { digits, bound })?;
    let below = kept.iter().filter(|&&at| digits[at as usize] < bound).count();
    if kept.len() < wanted || below > rows.len() * 3 / 4 {
        return Ok(None);
    }
    let (mut equal, mut next) = (Vec::with_capacity(kept.len() - below), 0);
    for at in kept.into_iter().map(|at| at as usize) {
        if digits[at] < bound {
            rows[next] = rows[at];
            next += 1;
        } else {
            equal.push(rows[at]);
        }
    }
    rows[below..][..equal.len()].copy_from_slice(&equal);
    Ok(Some((below, equal.len())))
}

/// The positions of the digits that do not exceed a bound.
struct AtMost<'a> {
    digits: &'a [i64],
    bound: i64,
}

impl Kernel for AtMost<'_> {
    type Output = Vec<u32>;

    fn scalar(self) -> Vec<u32> {
        (0..self.digits.len() as u32).filter(|&at| self.digits[at as usize] <= self.bound).collect()
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Vec<u32> {
        let bound = Vector::splat(simd, self.bound);
        let ((blocks, rest), mut kept) = (self.digits.as_chunks::<BLOCK>(), Vec::with_capacity(BLOCK));
        for (index, block) in blocks.iter().enumerate() {
            let above = Vector::block_sign_bits(
                simd,
                #[inline(always)]
                |at| Vector::load(simd, &block[at..]).gt(bound),
            );
            for bit in SetBits(!above) {
                kept.push((index * BLOCK + bit) as u32);
            }
        }
        let tail = self.digits.len() - rest.len()..self.digits.len();
        kept.extend(tail.filter(|&at| self.digits[at] <= self.bound).map(|at| at as u32));
        kept
    }
}
