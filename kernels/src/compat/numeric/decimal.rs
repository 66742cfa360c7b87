//! Arithmetic on decimals, with arrow-rs's result types. The precision does not bind, but every step must fit the width.

use std::marker::PhantomData;

use arrow_array::ArrayRef;
use arrow_array::types::{self, Decimal32Type, Decimal64Type, Decimal128Type};
use arrow_schema::DataType;

use super::part;
use crate::Result;
use crate::datum::Pair;
use crate::decimal::{DecimalType, MAX_DIGITS};
use crate::formula::{Call, Formula, Mode};
use crate::number::Number;
use crate::slice::arithmetic::{
    ADD, Checked, Decimal, Division, MULTIPLY, Op, Rescaled, SUBTRACT, divide_integers, ring,
};
use crate::{Error, Failure};

/// The digits that a quotient has beyond its dividend's scale.
const QUOTIENT_DIGITS: u8 = 4;

pub(super) fn binary(op: Op, pair: Pair) -> Result<Option<ArrayRef>> {
    let of = DecimalType::new;
    Ok(Some(match (pair.left.data_type(), pair.right.data_type()) {
        (&DataType::Decimal128(p1, s1), &DataType::Decimal128(p2, s2)) => {
            let (result, decimal) = plan(op, of(p1, s1)?, of(p2, s2)?, MAX_DIGITS)?;
            pair.compute::<_, Decimal128Type>(result.data_type(), Mode::Ansi, |call| decimal.run(call))?
        }
        (&DataType::Decimal64(p1, s1), &DataType::Decimal64(p2, s2)) => {
            narrow::<Decimal64Type>(op, pair, of(p1, s1)?, of(p2, s2)?)?
        }
        (&DataType::Decimal32(p1, s1), &DataType::Decimal32(p2, s2)) => {
            narrow::<Decimal32Type>(op, pair, of(p1, s1)?, of(p2, s2)?)?
        }
        _ => return Ok(None),
    }))
}

/// The result's type, in a width of `most` digits, and the operation.
#[inline]
fn plan(op: Op, left: DecimalType, right: DecimalType, most: u8) -> Result<(DecimalType, Decimal)> {
    let common = left.scale.max(right.scale);
    let (whole, scale) = match op {
        Op::Add | Op::Subtract => (left.whole().max(right.whole()) + 1, common),
        Op::Multiply => (left.whole() + right.whole() + 1, left.scale + right.scale),
        Op::Divide => (left.whole() + right.scale, (left.scale + QUOTIENT_DIGITS).min(most)),
        _ => (left.whole().min(right.whole()), common),
    };
    let result = DecimalType::new((whole + scale).min(most), scale as i8)?;
    let decimal = Decimal::new(op, left, right, result).unbounded();
    // arrow-rs fails on a factor that passes the width, before it looks at any row.
    if decimal.shifts().iter().any(|&shift| shift > most.into()) {
        return Err(Error::Row { kind: Failure::DecimalOverflow, row: 0 });
    }
    Ok((result, decimal))
}

fn narrow<T: types::DecimalType<Native: Number>>(
    op: Op,
    pair: Pair,
    left: DecimalType,
    right: DecimalType,
) -> Result<ArrayRef> {
    let (result, decimal) = plan(op, left, right, T::MAX_PRECISION)?;
    let (data_type, shifts) = (T::TYPE_CONSTRUCTOR(result.precision, result.scale()), decimal.shifts());
    pair.compute::<T::Native, T>(data_type, Mode::Ansi, |call| match (op, shifts) {
        (Op::Add, [0, 0]) => ring::<_, ADD>(call),
        (Op::Subtract, [0, 0]) => ring::<_, SUBTRACT>(call),
        (Op::Multiply, _) => ring::<_, MULTIPLY>(call),
        (_, [0, 0]) => divide_integers(part(op), false, call),
        (Op::Add, _) => rescaled(Checked::<_, ADD>(PhantomData), shifts, call),
        (Op::Subtract, _) => rescaled(Checked::<_, SUBTRACT>(PhantomData), shifts, call),
        _ => rescaled(Division::new(part(op), false), shifts, call),
    })
}

fn rescaled<T: Number>(
    formula: impl Formula<Left = T, Right = T, Out = T>,
    shifts: [u32; 2],
    call: Call<T, T, T>,
) -> Result<usize> {
    call.run(Rescaled::new(formula, shifts).ok_or(Error::Row { kind: Failure::DecimalOverflow, row: 0 })?)
}
