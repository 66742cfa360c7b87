//! Sets of 64-bit integers that test many values at a time: an exact one for a narrow range, and a Bloom filter.

mod bloom;

use std::ops::RangeInclusive;

pub use self::bloom::BloomFilter;
use crate::bitmap::{BLOCK, Bitmap, SetBits, check_mask, count_ones, mask_word, write_bits};
use crate::error::check_len;
use crate::simd::{Kernel, Simd, autovectorize, dispatch};
use crate::slice::lookup::look_up_bits;
use crate::writer::Writer;
use crate::{Error, Result, map};

/// A bit for each value of a range.
///
/// ```
/// let (mut set, mut out) = (farro_kernels::slice::set::RangeBitmap::new(-5..=500)?, [0]);
/// set.insert(&[-5, 7, 7], None)?;
/// set.test(&[7, 8, -5, 9000], &mut out)?;
/// assert_eq!((out, set.count()), ([0b0101], 2));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RangeBitmap {
    first: i64,
    last: i64,
    /// An empty word follows the range, and stands for all that is outside it.
    words: Vec<u64>,
}

impl RangeBitmap {
    /// An empty set. Fails if the range has no value, or its bits cannot be allocated.
    pub fn new(range: RangeInclusive<i64>) -> Result<Self> {
        let (first, last) = range.into_inner();
        let (len, mut words) = (last.abs_diff(first) as usize / 64 + 2, Vec::new());
        if first > last || words.try_reserve_exact(len).is_err() {
            let value = i128::from(last) - i128::from(first) + 1;
            return Err(Error::InvalidArgument { name: "the range's length", value, allowed: "from 1 to what fits" });
        }
        words.resize(len, 0);
        Ok(Self { first, last, words })
    }

    /// Adds the values that `mask` selects, but for those outside the range.
    pub fn insert(&mut self, values: &[i64], mask: Option<Bitmap<'_>>) -> Result<()> {
        let (first, span, words) = (self.first, self.last.abs_diff(self.first), &mut self.words[..]);
        for_each_selected(
            values,
            mask,
            #[inline(always)]
            move |value| {
                let offset = value.wrapping_sub(first) as u64;
                if offset <= span {
                    words[offset as usize / 64] |= 1 << (offset % 64);
                }
            },
        )
    }

    /// Sets a bit of `out` for each value that it holds. `out` has a word for every 64 values or part of that.
    pub fn test(&self, values: &[i64], out: &mut [u64]) -> Result<()> {
        let (first, words) = (self.first, &self.words[..]);
        test(
            values,
            out,
            #[inline(always)]
            move |value| {
                let offset = value.wrapping_sub(first) as u64;
                words[(offset / 64).min(words.len() as u64 - 1) as usize] >> (offset % 64) & 1 != 0
            },
        )
    }

    /// The same for values of 32 bits, of which a vector has twice as many.
    ///
    /// ```
    /// let (mut set, mut out) = (farro_kernels::slice::set::RangeBitmap::new(-5..=500)?, [0]);
    /// set.insert(&[-5, 7], None)?;
    /// set.test_narrow(&[7, i32::MIN, -5], &mut out)?;
    /// assert_eq!(out, [0b101]);
    /// # Ok::<(), farro_kernels::Error>(())
    /// ```
    pub fn test_narrow(&self, values: &[i32], out: &mut [u64]) -> Result<()> {
        const STEP: usize = 1024;
        let (Ok(first), Ok(last)) = (i32::try_from(self.first), i32::try_from(self.last)) else {
            return self.test(&map::unary(values, i64::from), out);
        };
        check_len("the output", out.len(), values.len().div_ceil(BLOCK))?;
        // A value below the range wraps to an offset past it, where the bit is clear.
        let outside = last.abs_diff(first).saturating_add(1);
        let (table, mut offsets) = (Bitmap::from_words(&self.words, outside as usize + 1)?, [0; STEP]);
        let mut out = Writer::over(out);
        for values in values.chunks(STEP) {
            let offsets = &mut offsets[..values.len()];
            autovectorize(
                #[inline(always)]
                || {
                    for (offset, value) in offsets.iter_mut().zip(values) {
                        *offset = outside.min(value.wrapping_sub(first) as u32);
                    }
                },
            );
            look_up_bits(table, offsets, None, &mut out)?;
        }
        Ok(())
    }

    /// False only if it holds no value of `range`. It looks at whole words, so values up to 63 outside may count.
    pub fn may_overlap(&self, range: RangeInclusive<i64>) -> bool {
        let (low, high) = (self.first.max(*range.start()), self.last.min(*range.end()));
        let word = |value: i64| value.abs_diff(self.first) as usize / 64;
        low <= high && self.words[word(low)..=word(high)].iter().any(|&word| word != 0)
    }

    /// Counts its values.
    pub fn count(&self) -> usize {
        autovectorize(
            #[inline(always)]
            || count_ones(&self.words),
        )
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }
}

fn for_each_selected(values: &[i64], mask: Option<Bitmap<'_>>, visit: impl FnMut(i64)) -> Result<()> {
    check_mask(mask, values.len())?;
    dispatch(Selected { values, mask, visit })
}

struct Selected<'a, F> {
    values: &'a [i64],
    mask: Option<Bitmap<'a>>,
    visit: F,
}

impl<F: FnMut(i64)> Kernel for Selected<'_, F> {
    type Output = ();

    fn scalar(mut self) {
        for (row, &value) in self.values.iter().enumerate() {
            if self.mask.is_none_or(|mask| mask.get(row)) {
                (self.visit)(value);
            }
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        let Self { values, mask, mut visit } = self;
        for (index, block) in values.chunks(BLOCK).enumerate() {
            match mask_word(mask, index, values.len()) {
                u64::MAX => block.iter().for_each(|&value| visit(value)),
                word => SetBits(word).for_each(|row| visit(block[row])),
            }
        }
    }
}

fn test(values: &[i64], out: &mut [u64], holds: impl Fn(i64) -> bool) -> Result<()> {
    check_len("the output", out.len(), values.len().div_ceil(BLOCK))?;
    dispatch(Test { values, out, holds })
}

struct Test<'a, F> {
    values: &'a [i64],
    out: &'a mut [u64],
    holds: F,
}

impl<F: Fn(i64) -> bool> Kernel for Test<'_, F> {
    type Output = ();

    fn scalar(self) {
        self.out.fill(0);
        for (row, &value) in self.values.iter().enumerate() {
            self.out[row / BLOCK] |= u64::from((self.holds)(value)) << (row % BLOCK);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        write_bits(self.values, self.out, self.holds);
    }
}
