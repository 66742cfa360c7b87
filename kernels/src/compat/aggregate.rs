//! `arrow_arith::aggregate`. [`min`], [`max`] and the [`sum`] of integers are vectorized; the other functions are arrow-rs's own.

use std::any::Any;

pub use arrow_arith::aggregate::*;
use arrow_array::{Array, ArrowNumericType, PrimitiveArray};
use arrow_buffer::ScalarBuffer;

use super::crossover::{arrow_wins_extreme, arrow_wins_sum};
use crate::slice::{Bitmap, aggregate};

/// Returns `$result` for an array of one of the `$native` types, and otherwise does nothing.
///
/// These signatures have no room for an error, so a bad `FARRO_SIMD` also leaves the work to arrow-rs.
macro_rules! return_for {
    ($array:ident: $($native:ty)*, |$values:ident, $valid:ident| $result:expr) => {$(
        if let Some($values) = ($array.values() as &dyn Any).downcast_ref::<ScalarBuffer<$native>>() {
            let $valid = $array.nulls().filter(|nulls| nulls.null_count() > 0).map(Bitmap::from);
            if let Ok(result) = $result {
                let result: Option<$native> = result;
                return *(&result as &dyn Any).downcast_ref().expect("the array has this native type");
            }
        }
    )*};
}

/// The sum of the values that are not null, or `None` if there are none. Integers wrap.
///
/// Floats are added by arrow-rs, whose rounding follows its own order of addition.
///
/// ```
/// use farro_kernels::{arrow::array::Int8Array, compat::aggregate::sum};
///
/// assert_eq!(sum(&Int8Array::from(vec![Some(127), None, Some(1)])), Some(-128));
/// ```
pub fn sum<T: ArrowNumericType>(array: &PrimitiveArray<T>) -> Option<T::Native> {
    if arrow_wins_sum(array) {
        return arrow_arith::aggregate::sum(array);
    }
    return_for!(array: i8 i16 i32 i64 u8 u16 u32 u64, |values, valid| aggregate::wrapping_sum(values, valid));
    return_for!(array: i128, |values, valid| aggregate::sum(values, valid).map(|sum| sum.map(|sum| sum.as_i128())));
    arrow_arith::aggregate::sum(array)
}

/// The least value that is not null, with floats in their total order.
///
/// ```
/// use farro_kernels::{arrow::array::Int32Array, compat::aggregate::min};
///
/// assert_eq!(min(&Int32Array::from(vec![Some(3), None, Some(2)])), Some(2));
/// ```
pub fn min<T: ArrowNumericType>(array: &PrimitiveArray<T>) -> Option<T::Native> {
    if arrow_wins_extreme(array) {
        return arrow_arith::aggregate::min(array);
    }
    return_for!(array: i8 i16 i32 i64 i128 u8 u16 u32 u64 f32 f64, |values, valid| aggregate::min(values, valid));
    arrow_arith::aggregate::min(array)
}

/// The greatest value that is not null, with floats in their total order.
///
/// ```
/// use farro_kernels::{arrow::array::Int32Array, compat::aggregate::max};
///
/// assert_eq!(max(&Int32Array::from(vec![Some(3), None, Some(2)])), Some(3));
/// ```
pub fn max<T: ArrowNumericType>(array: &PrimitiveArray<T>) -> Option<T::Native> {
    if arrow_wins_extreme(array) {
        return arrow_arith::aggregate::max(array);
    }
    return_for!(array: i8 i16 i32 i64 i128 u8 u16 u32 u64 f32 f64, |values, valid| aggregate::max(values, valid));
    arrow_arith::aggregate::max(array)
}
