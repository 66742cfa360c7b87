//! Casts between integers, floats, 128-bit decimals and booleans. Most share their vector bodies with Spark's, which
//! differ only in the rows that they leave to the scalar twin.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BooleanArray};
use arrow_schema::DataType;

use crate::compat::NEWEST;
use crate::datum::{Native, compute, primitive, values, with_number, with_signed, with_types};
use crate::decimal::{DecimalType, REAL_TENS, TENS, within};
use crate::formula::{Mode, Operand};
use crate::masks::bits;
use crate::number::{Convert, Number};
use crate::slice::cast::{
    FromDecimal, Printed, Scaled, Truncated, between_decimals, between_numbers, number_to_decimal,
};
use crate::slice::compare::{Comparison, FloatOrder, ValueTest, test_values};
use crate::slice::zip;
use crate::writer::collect;
use crate::{Failure, Result};

pub(super) fn cast(array: &dyn Array, to: &DataType, mode: Mode) -> Result<Option<ArrayRef>> {
    let from = array.data_type();
    match (DecimalType::of(from)?, DecimalType::of(to)?) {
        (Some(old), Some(new)) => rescale(array, old, new, mode),
        (Some(old), None) => with_signed!(to, T => from_decimal::<T>(array, old, mode), _ => Ok(None)),
        (None, Some(new)) => with_signed!(from, F => to_decimal::<Native<F>>(array, new, mode), _ => Ok(None)),
        _ if from == to => Ok(None),
        _ if *from == DataType::Boolean => with_number!(to, T => from_booleans::<T>(array).map(Some), _ => Ok(None)),
        _ if *to == DataType::Boolean => {
            with_number!(from, F => to_booleans::<Native<F>>(array).map(Some), _ => Ok(None))
        }
        // Of the casts with an unsigned side, only those to 64 bits are common enough to be worth their code.
        _ => with_signed!(from, F => with_signed!(to, T => numbers::<Native<F>, T>(array, mode), _ => {
            with_types!(to, T => numbers::<Native<F>, T>(array, mode), Ok(None); UInt64 UInt64Type)
        }), _ => with_types!(from, F => {
            with_types!(to, T => numbers::<Native<F>, T>(array, mode), Ok(None); Int64 Int64Type, Float64 Float64Type)
        }, Ok(None); UInt8 UInt8Type, UInt16 UInt16Type, UInt32 UInt32Type, UInt64 UInt64Type)),
    }
}

fn numbers<F: Number, T: ArrowPrimitiveType<Native: Number>>(
    array: &dyn Array,
    mode: Mode,
) -> Result<Option<ArrayRef>> {
    let truncate = |value: F, ()| {
        let value = value.to::<f64>();
        T::Native::exactly(value as i128).filter(|_| !value.is_nan()).ok_or(Failure::CastOverflow)
    };
    compute::<F, T>(array, T::DATA_TYPE, mode, |call| {
        if const { F::FLOAT && !T::Native::FLOAT } {
            call.run_with(Truncated::new(false), &truncate)
        } else {
            between_numbers(call)
        }
    })
    .map(Some)
}

fn rescale(array: &dyn Array, old: DecimalType, new: DecimalType, mode: Mode) -> Result<Option<ArrayRef>> {
    if old.scale == new.scale && old.precision <= new.precision {
        return Ok(None);
    }
    // Where the types say that every value fits, arrow-rs passes on one that has more digits than its type allows.
    let mode = if old.whole() <= new.whole() { Mode::Ansi } else { mode };
    if NEWEST
        && old.whole() <= new.whole()
        && let Some(factor) = new.scale.checked_sub(old.scale).and_then(|shift| 10u32.checked_pow(shift.into()))
    {
        return compute::<_, Decimal128Type>(array, new.data_type(), mode, |call| call.run(Scaled(factor))).map(Some);
    }
    compute::<_, Decimal128Type>(array, new.data_type(), mode, |call| between_decimals(old, new, call)).map(Some)
}

fn to_decimal<F: Number>(array: &dyn Array, to: DecimalType, mode: Mode) -> Result<Option<ArrayRef>> {
    /// With more, everyday floats have products beyond what the vector body takes.
    const MOST_SCALE: u8 = 10;
    if F::FLOAT && to.scale > MOST_SCALE {
        return Ok(None);
    }
    let round = |value: F, ()| {
        let scaled = (value.to::<f64>() * REAL_TENS[usize::from(to.scale)]).round();
        within((!scaled.is_nan()).then_some(scaled as i128), to.limit())
    };
    compute::<F, Decimal128Type>(array, to.data_type(), mode, |call| {
        if const { F::FLOAT } { call.run_with(Printed::new(to), &round) } else { number_to_decimal(to, call) }
    })
    .map(Some)
}

fn from_decimal<T: ArrowPrimitiveType<Native: Number>>(
    array: &dyn Array,
    from: DecimalType,
    mode: Mode,
) -> Result<Option<ArrayRef>> {
    let formula = FromDecimal::new(from, true);
    let whole =
        |value: i128, ()| T::Native::exactly(value / TENS[usize::from(from.scale)]).ok_or(Failure::CastOverflow);
    compute::<i128, T>(array, T::DATA_TYPE, mode, |call| match T::Native::FLOAT {
        true if NEWEST => call.run(formula),
        true => {
            call.run_with(formula, &|value, ()| Ok(T::Native::from_f64(value as f64 / 10f64.powi(from.scale.into()))))
        }
        false => call.run_with(formula, &whole),
    })
    .map(Some)
}

fn from_booleans<T: ArrowPrimitiveType<Native: Number>>(array: &dyn Array) -> Result<ArrayRef> {
    let (truth, [one, zero]) = (array.as_boolean().values().into(), [1, 0].map(|value| [T::Native::from_i64(value)]));
    let values = collect(array.len(), |out| zip::scalars(truth, [&one, &zero], out))?;
    Ok(primitive(&T::DATA_TYPE, values, array.nulls().cloned()))
}

fn to_booleans<F: Number>(array: &dyn Array) -> Result<ArrayRef> {
    let (values, test) =
        (Operand::Array(values(array)?), ValueTest::Compare(Comparison::NotEq, Operand::Scalar(F::zeroed())));
    let truth = bits(array.len(), |out| test_values(values, test, FloatOrder::Ieee, array.len(), out))?;
    Ok(Arc::new(BooleanArray::new(truth, array.nulls().cloned())))
}
