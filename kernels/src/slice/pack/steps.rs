//! Between offsets and lengths, which is also between sorted values and their steps.

use super::{Words, lane_numbers, steps};
use crate::Result;
use crate::error::check_room;
use crate::simd::{Kernel, Simd, autovectorize, dispatch};

/// Writes the `len` wrapping differences between the first `len + 1` values.
#[inline]
pub fn differences(values: &[u32], len: usize, out: &mut [u32]) -> Result<()> {
    check_room("the slice of values", values.len(), len.saturating_add(1))?;
    check_room("the output", out.len(), len)?;
    dispatch(Differences { values, len, out })
}

/// For each of the first `len` values, writes the wrapping sum of `start`, that value and those before it.
#[inline]
pub fn prefix_sum(values: &[u32], len: usize, start: u32, out: &mut [u32]) -> Result<()> {
    check_room("the slice of values", values.len(), len)?;
    check_room("the output", out.len(), len)?;
    dispatch(PrefixSum { values, len, start, out })
}

struct Differences<'a> {
    values: &'a [u32],
    len: usize,
    out: &'a mut [u32],
}

impl Differences<'_> {
    #[inline(always)]
    fn tail(self, start: usize) {
        for row in start..self.len {
            self.out[row] = self.values[row + 1].wrapping_sub(self.values[row]);
        }
    }
}

impl Kernel for Differences<'_> {
    type Output = ();

    fn scalar(self) {
        self.tail(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let lanes = Words::<S>::LANES;
        let done = lanes * steps(self.len, (self.values.len() - 1).min(self.out.len()), lanes);
        let pairs = self.values[..done].chunks_exact(lanes).zip(self.values[1..].chunks_exact(lanes));
        for ((before, next), out) in pairs.zip(self.out.chunks_exact_mut(lanes)) {
            (Words::load(simd, next) - Words::load(simd, before)).store(out);
        }
        self.tail(done);
    }
}

struct PrefixSum<'a> {
    values: &'a [u32],
    len: usize,
    start: u32,
    out: &'a mut [u32],
}

impl PrefixSum<'_> {
    #[inline(always)]
    fn tail(self, from: usize, mut sum: u32) {
        for row in from..self.len {
            sum = sum.wrapping_add(self.values[row]);
            self.out[row] = sum;
        }
    }
}

impl Kernel for PrefixSum<'_> {
    type Output = ();

    fn scalar(self) {
        let start = self.start;
        self.tail(0, start);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (lanes, numbers) = (Words::<S>::LANES, lane_numbers(simd));
        let done = lanes * steps(self.len, self.values.len().min(self.out.len()), lanes);
        let mut carry = Words::splat(simd, self.start);
        for (values, out) in self.values[..done].chunks_exact(lanes).zip(self.out.chunks_exact_mut(lanes)) {
            let mut sums = Words::load(simd, values);
            for round in 0..lanes.ilog2() {
                let distance = sums.constant(1 << round);
                sums = sums + (sums.permute(numbers - distance) & !numbers.lt(distance));
            }
            (sums + carry).store(out);
            // Only this addition waits for the step before.
            carry = carry + sums.permute(sums.constant(lanes as u32 - 1));
        }
        self.tail(done, carry.lane(0));
    }
}

/// Writes the step to each of `values` but the first from the one before, in its low 32 bits. Returns the
/// least and the greatest step, which wrap at 64 bits, or two zeros if there are none.
#[inline]
pub fn wide_differences(values: &[i64], out: &mut [u32]) -> Result<(i64, i64)> {
    let Some((_, later)) = values.split_first().filter(|(_, later)| !later.is_empty()) else { return Ok((0, 0)) };
    check_room("the output", out.len(), later.len())?;
    Ok(autovectorize(
        #[inline(always)]
        || {
            let mut extent = (i64::MAX, i64::MIN);
            for ((value, before), out) in later.iter().zip(values).zip(out) {
                let step = value.wrapping_sub(*before);
                (*out, extent) = (step as u32, (extent.0.min(step), extent.1.max(step)));
            }
            extent
        },
    ))
}

/// Writes the running sum from `start` on of `least + code` for each of `codes`, wrapping at 64 bits.
#[inline]
pub fn wide_prefix_sum(codes: &[u32], least: i64, start: i64, out: &mut [i64]) -> Result<()> {
    check_room("the output", out.len(), codes.len())?;
    // With only 2 to 8 lanes, the shuffles of a vector sum take longer than a chain of additions.
    let mut sum = start;
    for (&code, out) in codes.iter().zip(out) {
        sum = sum.wrapping_add(least.wrapping_add(code.into()));
        *out = sum;
    }
    Ok(())
}
