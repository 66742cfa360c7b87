//! How the results of a function of one row become an array.

use std::sync::Arc;

use farro_kernels::arrow::array::types::*;
use farro_kernels::arrow::array::{BooleanArray, PrimitiveArray};
use farro_kernels::arrow::buffer::NullBuffer;
use farro_kernels::map;

use crate::error::BoxError;
use crate::expr::Outcome;
use crate::signature::Type;

/// A type in which a function of one row gives a value that is not a string.
pub trait Output: Sized {
    const TYPE: Type;

    fn collect(rows: usize, nulls: Option<NullBuffer>, compute: impl FnMut(usize) -> Outcome<Option<Self>>) -> Outcome;
}

/// A length or a position.
pub struct Count(pub usize);

/// A date that is known to fit its 32 bits.
pub struct Date(pub i32);

macro_rules! primitive_outputs {
    ($($item:ty: $type:ident, $arrow:ty, $convert:expr;)*) => {$(
        impl Output for $item {
            const TYPE: Type = Type::$type;

            fn collect(rows: usize, nulls: Option<NullBuffer>, mut compute: impl FnMut(usize) -> Outcome<Option<Self>>) -> Outcome {
                let (values, nulls) = map::values::<_, BoxError>(rows, nulls, #[inline(always)] move |row| Ok(compute(row)?.map($convert)))?;
                Ok(Arc::new(PrimitiveArray::<$arrow>::new(values.into(), nulls)))
            }
        }
    )*};
}

primitive_outputs! {
    i32: Int32, Int32Type, Self::from;
    i64: Int64, Int64Type, Self::from;
    f64: Float64, Float64Type, Self::from;
    Count: Count, Int64Type, |count| count.0 as i64;
    Date: Date, Date32Type, |date| date.0;
    IntervalDayTime: Interval, IntervalDayTimeType, Self::from;
    IntervalMonthDayNano: Interval, IntervalMonthDayNanoType, Self::from;
}

impl Output for bool {
    const TYPE: Type = Type::Boolean;

    fn collect(rows: usize, nulls: Option<NullBuffer>, compute: impl FnMut(usize) -> Outcome<Option<Self>>) -> Outcome {
        let (values, nulls) = map::bits(rows, nulls, compute)?;
        Ok(Arc::new(BooleanArray::new(values, nulls)))
    }
}
