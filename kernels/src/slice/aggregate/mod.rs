//! The sum, least, greatest and number of the rows that a mask selects.
//!
//! Without a mask, every row is selected. Pass a column's validity to skip its nulls. The sum, least and greatest of no
//! rows are `None`.

mod extreme;
pub mod grouped;
pub mod hyperloglog;
pub mod moments;
mod sum;

use arrow_buffer::i256;
use bytemuck::Pod;

use self::extreme::{End, Order};
pub(crate) use self::sum::wrapping_sum;
use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, check_mask, mask_word, selected_rows};
use crate::simd::{Kernel, Simd, dispatch};

/// The number of set bits.
///
/// ```
/// use farro_kernels::slice::{Bitmap, aggregate::count};
///
/// assert_eq!(count(Bitmap::new(&[0b1011], 0, 4)?)?, 3);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[inline]
pub fn count(mask: Bitmap<'_>) -> Result<usize> {
    dispatch(Count(mask))
}

/// The sum, in a type that is too wide to overflow.
///
/// Floats are added as `f64`s in a fixed order, so every level gives the same bits: row `i` goes to running sum
/// `i % 16`, and the sixteen are then added first to last. That rounds differently from adding row by row.
///
/// ```
/// use farro_kernels::slice::aggregate::sum;
///
/// assert_eq!(sum(&[i64::MAX, 1], None)?, Some(1 << 63));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn sum<T: Summable>(values: &[T], mask: Option<Bitmap<'_>>) -> Result<Option<T::Sum>> {
    any_selected(values.len(), mask)?.then(|| T::sum(values, mask)).transpose()
}

/// The least value. Floats are in IEEE 754's total order, as in arrow-rs: -NaN, -inf, -0, 0, inf, NaN.
///
/// ```
/// use farro_kernels::slice::{Bitmap, aggregate::min};
///
/// assert_eq!(min(&[3, 1, 2], Some(Bitmap::new(&[0b101], 0, 3)?))?, Some(2));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn min<T: Summable>(values: &[T], mask: Option<Bitmap<'_>>) -> Result<Option<T>> {
    end_of(values, mask, End::Least, Order::Total)
}

/// The greatest value, in the order of [`min`].
///
/// ```
/// use farro_kernels::slice::aggregate::max;
///
/// assert_eq!(max(&[1.0, -f64::NAN], None)?, Some(1.0));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn max<T: Summable>(values: &[T], mask: Option<Bitmap<'_>>) -> Result<Option<T>> {
    end_of(values, mask, End::Greatest, Order::Total)
}

/// The least value as Spark finds it: every NaN is above infinity, -0 equals 0, and the first of equals wins.
///
/// ```
/// use farro_kernels::slice::aggregate::spark_min;
///
/// assert!(spark_min(&[0.0, -0.0, -f64::NAN], None)?.is_some_and(f64::is_sign_positive));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn spark_min<T: Summable>(values: &[T], mask: Option<Bitmap<'_>>) -> Result<Option<T>> {
    end_of(values, mask, End::Least, Order::Spark)
}

/// The greatest value, in the order of [`spark_min`].
///
/// ```
/// use farro_kernels::slice::aggregate::spark_max;
///
/// assert!(spark_max(&[1.0, -f64::NAN], None)?.is_some_and(f64::is_nan));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn spark_max<T: Summable>(values: &[T], mask: Option<Bitmap<'_>>) -> Result<Option<T>> {
    end_of(values, mask, End::Greatest, Order::Spark)
}

fn end_of<T: Summable>(values: &[T], mask: Option<Bitmap<'_>>, end: End, order: Order) -> Result<Option<T>> {
    any_selected(values.len(), mask)?.then(|| T::extreme(values, mask, end, order)).transpose()
}

/// Whether any row is selected. Fails if the mask has another length.
fn any_selected(rows: usize, mask: Option<Bitmap<'_>>) -> Result<bool> {
    check_mask(mask, rows)?;
    Ok((0..rows.div_ceil(BLOCK)).any(|block| mask_word(mask, block, rows) != 0))
}

/// A type that can be aggregated: an integer of 8 to 64 bits, an `i128` (a decimal's digits), or a float.
pub trait Summable: sealed::Aggregate<Self::Sum> {
    /// The type of a sum: `i128` for integers, `i256` for `i128`, and `f64` for floats.
    type Sum;
}

mod sealed {
    use super::*;

    /// The mask has the length of the values, and selects at least one of them.
    pub trait Aggregate<Sum>: Pod {
        fn sum(values: &[Self], mask: Option<Bitmap<'_>>) -> Result<Sum>;
        fn extreme(values: &[Self], mask: Option<Bitmap<'_>>, end: End, order: Order) -> Result<Self>;
    }
}

macro_rules! numbers {
    ($($($number:ty)+ => $total:ty, $sum:expr, $extreme:expr;)*) => {$($(
        impl Summable for $number {
            type Sum = $total;
        }

        impl sealed::Aggregate<$total> for $number {
            fn sum(values: &[Self], mask: Option<Bitmap<'_>>) -> Result<$total> {
                $sum(values, mask)
            }

            fn extreme(values: &[Self], mask: Option<Bitmap<'_>>, end: End, order: Order) -> Result<Self> {
                $extreme(values, mask, end, order)
            }
        }
    )+)*};
}

numbers! {
    i8 u8 => i128, sum::integers::<_, 1>, extreme::integers::<_, i8>;
    i16 u16 => i128, sum::integers::<_, 2>, extreme::integers::<_, i16>;
    i32 u32 => i128, sum::integers::<_, 4>, extreme::integers::<_, i32>;
    i64 u64 => i128, sum::integers::<_, 8>, extreme::integers::<_, i64>;
    i128 => i256, sum::decimals, extreme::decimals;
    f32 => f64, sum::floats, extreme::floats::<_, i32>;
    f64 => f64, sum::floats, extreme::floats::<_, i64>;
}

/// Calls `visit` with each block of values, and with its word unless the whole block is selected by having no mask.
/// The last block is padded with zeros that its word does not select.
#[inline(always)]
fn for_each_block<T: Pod>(values: &[T], mask: Option<Bitmap<'_>>, mut visit: impl FnMut(&[T; BLOCK], Option<u64>)) {
    let (blocks, rest) = values.as_chunks::<BLOCK>();
    if let Some(mask) = mask {
        let words = mask.whole_words();
        for (index, block) in blocks.iter().enumerate() {
            visit(block, Some(words.get(index)));
        }
    } else {
        for block in blocks {
            visit(block, None);
        }
    }
    if !rest.is_empty() {
        let mut padded = [T::zeroed(); BLOCK];
        padded[..rest.len()].copy_from_slice(rest);
        visit(&padded, Some(mask_word(mask, blocks.len(), values.len())));
    }
}

/// The selected values, for the scalar twins.
fn selected<T: Copy>(values: &[T], mask: Option<Bitmap<'_>>) -> impl Iterator<Item = T> {
    selected_rows(mask, values.len()).map(|row| values[row])
}

struct Count<'a>(Bitmap<'a>);

impl Kernel for Count<'_> {
    type Output = usize;

    fn scalar(self) -> usize {
        (0..self.0.len()).filter(|&row| self.0.get(row)).count()
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> usize {
        self.0.count_ones()
    }
}
