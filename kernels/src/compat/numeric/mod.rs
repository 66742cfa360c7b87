//! `arrow_arith::numeric`. Integers, floats, decimals to 128 bits, dates, timestamps and intervals run on vectors.
//!
//! ```
//! use farro_kernels::arrow::array::Int32Array;
//! use farro_kernels::compat::numeric::add;
//!
//! let sums = add(&Int32Array::from(vec![Some(1), None]), &Int32Array::new_scalar(10))?;
//! assert_eq!(sums.as_ref(), &Int32Array::from(vec![Some(11), None]));
//! # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
//! ```

mod decimal;
mod time;

use std::mem::discriminant;

use arrow_arith::numeric as arrow;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, Datum};
use arrow_schema::{ArrowError, DataType};

use super::crossover::arrow_wins_arithmetic;
use super::or_arrow;
use crate::Error;
use crate::datum::{Native, Pair, compute, with_number, with_signed};
use crate::formula::Mode;
use crate::number::{Convert, Number};
use crate::slice::arithmetic::{
    ADD, DIVIDE, DecimalSign, MULTIPLY, Modulus, Op, Part, Plain, SUBTRACT, Sign, divide_integers, ring,
};

type Outcome = Result<ArrayRef, ArrowError>;

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident: $op:ident, $mode:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(lhs: &dyn Datum, rhs: &dyn Datum) -> Result<ArrayRef, ArrowError> {
            or_arrow(binary(Op::$op, Mode::$mode, lhs, rhs), || arrow::$name(lhs, rhs))
        }
    )*};
}

binary! {
    /// `lhs + rhs`, or an error on overflow.
    add: Add, Ansi;
    /// `lhs + rhs`, where integers wrap.
    add_wrapping: Add, Legacy;
    /// `lhs - rhs`, or an error on overflow.
    sub: Subtract, Ansi;
    /// `lhs - rhs`, where integers wrap.
    sub_wrapping: Subtract, Legacy;
    /// `lhs * rhs`, or an error on overflow.
    mul: Multiply, Ansi;
    /// `lhs * rhs`, where integers wrap.
    mul_wrapping: Multiply, Legacy;
    /// `lhs / rhs`. Overflow and a divisor of zero are errors, except for floats.
    div: Divide, Ansi;
    /// `lhs % rhs`. A divisor of zero is an error, except for floats.
    rem: Remainder, Ansi;
}

/// `-array`, or an error on overflow.
pub fn neg(array: &dyn Array) -> Outcome {
    or_arrow(negate(array, Mode::Ansi), || arrow::neg(array))
}

/// `-array`, where integers wrap.
pub fn neg_wrapping(array: &dyn Array) -> Outcome {
    or_arrow(negate(array, Mode::Legacy), || arrow::neg_wrapping(array))
}

fn negate(array: &dyn Array, mode: Mode) -> Result<Option<ArrayRef>, Error> {
    let data_type = array.data_type();
    if let DataType::Decimal128(..) = data_type {
        let formula = DecimalSign::EXACT_NEGATION;
        return compute::<_, Decimal128Type>(array, data_type.clone(), Mode::Ansi, |call| call.run(formula)).map(Some);
    }
    with_signed!(data_type, T => {
        compute::<Native<T>, T>(array, data_type.clone(), mode, |call| call.run(Sign::new(false, mode))).map(Some)
    }, _ => Ok(None))
}

#[inline]
fn binary(op: Op, mode: Mode, lhs: &dyn Datum, rhs: &dyn Datum) -> Result<Option<ArrayRef>, Error> {
    if arrow_wins_arithmetic(op, mode, lhs, rhs) {
        return Ok(None);
    }
    let pair = Pair::new(lhs, rhs)?;
    let (left, right) = (pair.left.data_type(), pair.right.data_type());
    with_number!(left, T => {
        (discriminant(left) == discriminant(right)).then(|| numbers::<T>(op, mode, pair)).transpose()
    }, _ => if left.is_decimal() { decimal::binary(op, pair) } else { time::binary(op, pair) })
}

fn numbers<T: ArrowPrimitiveType<Native: Number>>(op: Op, mode: Mode, pair: Pair) -> Result<ArrayRef, Error> {
    pair.compute::<T::Native, T>(T::DATA_TYPE, mode, |call| match op {
        Op::Add => ring::<_, ADD>(call),
        Op::Subtract => ring::<_, SUBTRACT>(call),
        Op::Multiply => ring::<_, MULTIPLY>(call),
        _ if T::Native::FLOAT && op == Op::Divide => call.run(Plain::<_, DIVIDE>::new()),
        _ if T::Native::FLOAT => call.run(Modulus::ieee()),
        _ => divide_integers(part(op), false, call),
    })
}

fn part(op: Op) -> Part {
    if op == Op::Divide { Part::Quotient } else { Part::Remainder }
}
