//! Comparisons of numbers, unscaled decimals and byte strings, to a bitmap.
//!
//! Each kernel writes a word of `out` for every 64 rows. Nulls are the caller's: combine the operands' validity with
//! [`logic`](super::logic). The [`FloatOrder`] matters for floats alone.
//!
//! ```
//! use farro_kernels::slice::Operand;
//! use farro_kernels::slice::compare::{Comparison, FloatOrder, compare};
//!
//! let (values, mut out) = (Operand::Array(&[1.0, f64::NAN, 9.0]), [0]);
//! compare(Comparison::Gt, values, Operand::Scalar(5.0), FloatOrder::Spark, 3, &mut out)?;
//! assert_eq!(out, [0b110]);
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod heads;
mod order;
mod pairs;
mod search;
mod text;
mod values;
mod views;

use std::cmp::Ordering;

pub use order::Comparable;
pub(crate) use text::{TextTest, test_text};
pub(crate) use values::{ValueTest, test_values};

use super::{Operand, Strings};
use crate::Result;
use crate::writer::Writer;

/// One of the six comparisons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::exhaustive_enums, reason = "an order has just these six")]
pub enum Comparison {
    /// `=`
    Eq,
    /// `<>`
    NotEq,
    /// `<`
    Lt,
    /// `<=`
    LtEq,
    /// `>`
    Gt,
    /// `>=`
    GtEq,
}

impl Comparison {
    /// The comparison that holds with the operands swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::LtEq => Self::GtEq,
            Self::Gt => Self::Lt,
            Self::GtEq => Self::LtEq,
            symmetric => symmetric,
        }
    }

    /// Whether the comparison holds for operands in this order.
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            Self::Eq => ordering.is_eq(),
            Self::NotEq => ordering.is_ne(),
            Self::Lt => ordering.is_lt(),
            Self::LtEq => ordering.is_le(),
            Self::Gt => ordering.is_gt(),
            Self::GtEq => ordering.is_ge(),
        }
    }
}

/// Where NaN and -0.0 stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatOrder {
    /// Every NaN is equal to every other and above infinity, and -0.0 equals 0.0.
    Spark,
    /// IEEE 754's total order, as in arrow-rs: by sign and bits, so -0.0 is below 0.0 and NaNs stand at both ends.
    Total,
    /// IEEE 754's comparisons: of the six, only `<>` holds for a NaN, and -0.0 equals 0.0.
    Ieee,
}

/// One side of a test on strings.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::exhaustive_enums, reason = "it has the cases of `Operand`")]
pub enum Text<'a> {
    /// A string for each row.
    Array(Strings<'a>),
    /// The same string in every row.
    Scalar(&'a [u8]),
}

/// Compares `rows` pairs of values.
///
/// ```
/// # use farro_kernels::slice::Operand;
/// # use farro_kernels::slice::compare::{Comparison, FloatOrder, compare};
/// let mut out = [0];
/// compare(Comparison::Lt, Operand::Array(&[1, 5]), Operand::Array(&[2, 5]), FloatOrder::Spark, 2, &mut out)?;
/// assert_eq!(out, [0b01]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn compare<T: Comparable>(
    comparison: Comparison,
    left: Operand<T>,
    right: Operand<T>,
    order: FloatOrder,
    rows: usize,
    out: &mut [u64],
) -> Result<()> {
    test_values(left, ValueTest::Compare(comparison, right), order, rows, &mut Writer::over(out))
}

/// `low <= value AND value <= high`, in one pass.
///
/// ```
/// # use farro_kernels::slice::compare::{FloatOrder, between};
/// let mut out = [0];
/// between(&[1, 5, 9], 5, 9, FloatOrder::Spark, &mut out)?;
/// assert_eq!(out, [0b110]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn between<T: Comparable>(values: &[T], low: T, high: T, order: FloatOrder, out: &mut [u64]) -> Result<()> {
    test_values(Operand::Array(values), ValueTest::Between(low, high), order, values.len(), &mut Writer::over(out))
}

/// Whether each value equals an item of `list`. The time grows with the list:
/// [`InList`](crate::spark::compare::InList) prepares a set for a long one.
///
/// ```
/// # use farro_kernels::slice::compare::{FloatOrder, in_list};
/// let mut out = [0];
/// in_list(&[1, 5, 9], &[9, 1], FloatOrder::Spark, &mut out)?;
/// assert_eq!(out, [0b101]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn in_list<T: Comparable>(values: &[T], list: &[T], order: FloatOrder, out: &mut [u64]) -> Result<()> {
    test_values(Operand::Array(values), ValueTest::In(list), order, values.len(), &mut Writer::over(out))
}

/// Compares `rows` pairs of strings by their bytes.
///
/// ```
/// # use farro_kernels::slice::Strings;
/// # use farro_kernels::slice::compare::{Comparison, Text, compare_strings};
/// let (grains, mut out) = (Text::Array(Strings::new(&[0, 3, 8], b"oatspelt")?), [0]);
/// compare_strings(Comparison::Gt, grains, Text::Scalar(b"rye"), 2, &mut out)?;
/// assert_eq!(out, [0b10]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn compare_strings(comparison: Comparison, left: Text, right: Text, rows: usize, out: &mut [u64]) -> Result<()> {
    test_text(TextTest::Compare(comparison), left, right, rows, &mut Writer::over(out))
}

/// Whether each of `rows` strings starts with its `prefix`.
///
/// ```
/// # use farro_kernels::slice::Strings;
/// # use farro_kernels::slice::compare::{Text, starts_with};
/// let (grains, mut out) = (Text::Array(Strings::new(&[0, 3, 8], b"oatspelt")?), [0]);
/// starts_with(grains, Text::Scalar(b"oa"), 2, &mut out)?;
/// assert_eq!(out, [0b01]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn starts_with(text: Text, prefix: Text, rows: usize, out: &mut [u64]) -> Result<()> {
    test_text(TextTest::StartsWith, text, prefix, rows, &mut Writer::over(out))
}

/// Whether each of `rows` strings ends with its `suffix`.
///
/// ```
/// # use farro_kernels::slice::Strings;
/// # use farro_kernels::slice::compare::{Text, ends_with};
/// let (grains, mut out) = (Text::Array(Strings::new(&[0, 3, 8], b"oatspelt")?), [0]);
/// ends_with(grains, Text::Scalar(b"t"), 2, &mut out)?;
/// assert_eq!(out, [0b11]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn ends_with(text: Text, suffix: Text, rows: usize, out: &mut [u64]) -> Result<()> {
    test_text(TextTest::EndsWith, text, suffix, rows, &mut Writer::over(out))
}

/// Whether each of `rows` strings contains its `part`.
///
/// ```
/// # use farro_kernels::slice::Strings;
/// # use farro_kernels::slice::compare::{Text, contains};
/// let (grains, mut out) = (Text::Array(Strings::new(&[0, 3, 8], b"oatspelt")?), [0]);
/// contains(grains, Text::Scalar(b"el"), 2, &mut out)?;
/// assert_eq!(out, [0b10]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn contains(text: Text, part: Text, rows: usize, out: &mut [u64]) -> Result<()> {
    test_text(TextTest::Contains, text, part, rows, &mut Writer::over(out))
}

/// Appends the bits of the rows that `out` does not cover yet, a row at a time.
#[inline(always)]
pub(crate) fn row_by_row(rows: usize, out: &mut Writer<'_, u64>, mut holds: impl FnMut(usize) -> bool) {
    for start in (out.len() * 64..rows).step_by(64) {
        out.push((start..rows.min(start + 64)).fold(0, |word, row| word | u64::from(holds(row)) << (row - start)));
    }
}
