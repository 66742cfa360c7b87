//! When arrow-rs is quicker than our kernels, as the scoreboard measures it. Both give the same results.
//!
//! A loop that the compiler vectorizes for arrow-rs is done with a few rows before a wider one has made up for its
//! start. In a build for AVX-512 it is as wide as ours, and so wins at every length.

use arrow_array::{Array, ArrowNumericType, Datum, PrimitiveArray};
use arrow_schema::DataType::{self, *};

use super::NEWEST;
use crate::formula::Mode;
use crate::slice::arithmetic::Op;

const WIDEST: bool = cfg!(target_feature = "avx512bw");

/// The rows from which we beat a vectorized loop.
const SHORT: usize = if WIDEST { usize::MAX } else { 384 };

/// The rows from which we beat a loop that takes a cycle or two for each.
const TINY: usize = 128;

/// For one or two bitmaps.
#[inline(always)]
pub(super) fn arrow_wins_logic(rows: usize) -> bool {
    WIDEST || rows < 4096
}

#[inline(always)]
pub(super) fn arrow_wins_comparison(lhs: &dyn Datum, rhs: &dyn Datum) -> bool {
    let (left, is_scalar) = lhs.get();
    let is_wide = |of: &DataType| matches!(of, Utf8View | BinaryView | Decimal128(..));
    (!is_scalar && left.len() < TINY && is_wide(left.data_type()) && is_wide(rhs.get().0.data_type()))
        || (WIDEST && left.data_type().primitive_width() == Some(8) && rhs.get().0.data_type() == left.data_type())
}

#[inline(always)]
pub(super) fn arrow_wins_arithmetic(op: Op, mode: Mode, lhs: &dyn Datum, rhs: &dyn Datum) -> bool {
    let (array, is_scalar) = lhs.get();
    let array = if is_scalar { rhs.get().0 } else { array };
    let (rows, of) = (array.len(), array.data_type());
    let is_short = rows < if op == Op::Multiply || mode == Mode::Legacy { SHORT } else { SHORT / 2 };
    let wins_vectorized = match op {
        // With one array to read, floats move at the cache's speed in any registers.
        Op::Add | Op::Subtract | Op::Multiply if of.is_floating() => is_short || is_scalar || rhs.get().1,
        Op::Add | Op::Subtract => is_short && of.is_integer() && (mode == Mode::Legacy || NEWEST),
        _ => false,
    };
    wins_vectorized
        || (rows < TINY
            && (of.is_integer() || of.is_floating())
            && ((matches!(op, Op::Multiply | Op::Divide) && array.nulls().is_none())
                || (matches!(op, Op::Divide | Op::Remainder) && rhs.get().1)))
}

/// For one date less another.
#[inline(always)]
pub(super) fn arrow_wins_elapsed(rows: usize) -> bool {
    rows < SHORT
}

#[inline(always)]
pub(super) fn arrow_wins_cast(from: &DataType, to: &DataType, rows: usize) -> bool {
    matches!((from, to), (Boolean | Int8 | Int16 | Int32, Int32 | Int64 | Float32 | Float64) | (Int64, Int32 | Float64))
        && rows < SHORT
}

/// Our vectors take a while to reduce to one number.
#[inline(always)]
pub(super) fn arrow_wins_sum<T: ArrowNumericType>(array: &PrimitiveArray<T>) -> bool {
    match (array.nulls(), size_of::<T::Native>()) {
        (None, ..=8) if WIDEST => true,
        // There arrow-rs shifts a word by 64, which panics where overflows are checked.
        (Some(_), 1) if WIDEST => false,
        (Some(_), 8) if !WIDEST => array.len() < 64,
        _ => array.len() < 320,
    }
}

/// For the least and the greatest, which arrow-rs finds slowly among floats, and without AVX-512 among longs.
#[inline(always)]
pub(super) fn arrow_wins_extreme<T: ArrowNumericType>(array: &PrimitiveArray<T>) -> bool {
    arrow_wins_sum(array) && !T::DATA_TYPE.is_floating() && (size_of::<T::Native>() != 8 || WIDEST)
}
