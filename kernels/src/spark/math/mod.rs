//! Spark's mathematics. Its real functions are those of Java's `StrictMath`, which is fdlibm, to the last bit.
//!
//! Most take one value, and [`map`] applies them to a column.
//!
//! ```
//! use farro_kernels::{map, spark::math};
//!
//! assert_eq!(map::unary(&[1000.0, 0.0], math::log10), [3.0, f64::NEG_INFINITY]);
//! assert_eq!(math::width_bucket(5.3, 0.2, 10.6, 5), Some(3));
//! ```

mod exponential;
mod geometric;
mod numerals;
mod pattern;
mod round;

use arrow_array::{Array, Float64Array};
use arrow_buffer::NullBuffer;

pub use self::exponential::{exp, expm1, ln, log1p, log2, log10, pow};
pub use self::geometric::{
    acos, acosh, acosh_precise, asin, asinh, asinh_precise, atan, atan2, atanh, cbrt, cosh, hypot, sinh, tanh,
};
pub use self::numerals::{NumberFormat, bin, conv};
pub use self::pattern::NumberPattern;
pub use self::round::{round, rounded_type};
use crate::map;
use crate::simd::autovectorize;

/// A logarithm of each value, which is null at `pole` and below, as all of Spark's are.
pub fn logarithms(values: &Float64Array, pole: f64, logarithm: impl Fn(f64) -> f64 + Copy) -> Float64Array {
    let all = &values.values()[..];
    let any_outside = autovectorize(
        #[inline(always)]
        || all.iter().fold(false, |any, &x| any | (x <= pole)),
    );
    let outside = any_outside.then(|| arrow_buffer::BooleanBuffer::collect_bool(all.len(), |row| all[row] <= pole));
    let nulls = NullBuffer::union(values.nulls(), outside.map(|outside| NullBuffer::new(!&outside)).as_ref());
    Float64Array::new(map::unary(all, logarithm).into(), nulls)
}

/// The logarithm to any base, unless either is zero or less.
#[inline]
pub fn log(base: f64, x: f64) -> Option<f64> {
    if base <= 0.0 || x <= 0.0 { None } else { Some(ln(x) / ln(base)) }
}

/// 1 or -1, or the value itself if it is a zero or NaN.
#[inline(always)]
pub fn sign(x: f64) -> f64 {
    if x.abs() > 0.0 { 1_f64.copysign(x) } else { x }
}

/// A whole number as an integer, unless it does not fit. NaN is 0.
#[inline(always)]
pub fn to_long(whole: f64) -> Option<i64> {
    const END: f64 = -(i64::MIN as f64);
    (whole.is_nan() || (-END..END).contains(&whole)).then_some(whole as i64)
}

/// The factorial of 0 to 20.
#[inline]
pub fn factorial(n: i32) -> Option<i64> {
    (0..=20).contains(&n).then(|| (1..=i64::from(n)).product())
}

/// Which of `count` equal parts of the way from `start` to `end` has the value, from 1. It is 0 before the way, and
/// `count + 1` from its end on.
#[inline]
pub fn width_bucket(value: f64, start: f64, end: f64, count: i64) -> Option<i64> {
    if !(1..i64::MAX).contains(&count) || value.is_nan() || start == end || !start.is_finite() || !end.is_finite() {
        return None;
    }
    let [value, start, end] = [value, start, end].map(|point| if start < end { point } else { -point });
    Some(match value {
        _ if value < start => 0,
        _ if value >= end => count + 1,
        _ => ((count as f64 * (value - start) / (end - start)) as i64).wrapping_add(1),
    })
}

/// The bits in one of Spark's bitmaps.
const BITMAP_BITS: i64 = 1 << 15;

/// Which of a series of bitmaps has a value's bit. Positive values start at the first.
#[inline]
pub fn bitmap_bucket_number(value: i64) -> i64 {
    if value > 0 { 1 + (value - 1) / BITMAP_BITS } else { value / BITMAP_BITS }
}

/// Where that bitmap has it.
#[inline]
pub fn bitmap_bit_position(value: i64) -> i64 {
    (if value > 0 { value - 1 } else { value.wrapping_neg() }) % BITMAP_BITS
}

/// The number of bits that are set.
#[inline(always)]
pub fn bitmap_count(bitmap: &[u8]) -> i64 {
    let (words, rest) = bitmap.as_chunks();
    let counts = words.iter().map(|&word| u64::from_ne_bytes(word).count_ones());
    counts.chain(rest.iter().map(|byte| byte.count_ones())).map(i64::from).sum()
}
