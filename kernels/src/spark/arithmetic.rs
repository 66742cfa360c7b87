//! Spark's arithmetic on integers, floats and decimals.
//!
//! Operands are of one type, as they are after Spark's coercion, or are two `Decimal128`s of any types. Unsigned
//! integers, which Spark lacks, follow the rules of the signed ones.
//!
//! ```
//! use farro_kernels::arrow::array::Int32Array;
//! use farro_kernels::spark::Mode;
//! use farro_kernels::spark::arithmetic::{Op, binary};
//!
//! let (values, one) = (Int32Array::from(vec![1, i32::MAX]), Int32Array::new_scalar(1));
//! assert_eq!(binary(Op::Add, &values, &one, Mode::Try)?.as_ref(), &Int32Array::from(vec![Some(2), None]));
//! assert_eq!(binary(Op::Add, &values, &one, Mode::Ansi).unwrap_err().to_string(), "integer overflow in row 1");
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, Datum};
use arrow_schema::DataType;

use super::Mode;
use crate::datum::{Native, Pair, compute, with_number};
use crate::decimal::DecimalType;
use crate::number::{Convert, Number};
pub use crate::slice::arithmetic::Op;
use crate::slice::arithmetic::{
    ADD, Decimal, DecimalSign, MULTIPLY, Part, Ratio, SUBTRACT, Sign, modulus, quotient, ring,
};
use crate::{Error, Result};

impl Op {
    fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Subtract => "subtract",
            Self::Multiply => "multiply",
            Self::Divide => "divide",
            Self::IntegralDivide => "integral divide",
            Self::Remainder => "remainder",
            Self::Pmod => "pmod",
        }
    }
}

/// The type of [`binary`]'s result. Decimals follow Spark's default, `spark.sql.decimalOperations.allowPrecisionLoss`.
///
/// ```
/// # use farro_kernels::arrow::schema::DataType::Decimal128;
/// # use farro_kernels::spark::arithmetic::{Op, result_type};
/// assert_eq!(result_type(Op::Multiply, &Decimal128(15, 2), &Decimal128(5, 1))?, Decimal128(21, 3));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn result_type(op: Op, left: &DataType, right: &DataType) -> Result<DataType> {
    let decimals = DecimalType::of(left)?.zip(DecimalType::of(right)?);
    let numbers = left == right && with_number!(left, _T => true, _ => false);
    match (op, decimals) {
        (Op::IntegralDivide, Some(_)) => Ok(DataType::Int64),
        (_, Some((left, right))) => Ok(Decimal::spark(op, left, right).result_type().data_type()),
        (Op::IntegralDivide, _) if numbers && left.is_integer() => Ok(DataType::Int64),
        (Op::Divide, _) if numbers => Ok(DataType::Float64),
        _ if numbers && op != Op::IntegralDivide => Ok(left.clone()),
        _ => Err(Error::mismatch(op.name(), left, right)),
    }
}

/// Applies `op` to each pair of rows. A row is null, and never fails, where either operand is null.
///
/// ```
/// # use farro_kernels::arrow::array::{Float64Array, Int32Array};
/// # use farro_kernels::spark::{Mode, arithmetic::{Op, binary}};
/// let shares = binary(Op::Divide, &Int32Array::new_scalar(1), &Int32Array::from(vec![4, 0]), Mode::Legacy)?;
/// assert_eq!(shares.as_ref(), &Float64Array::from(vec![Some(0.25), None]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn binary(op: Op, left: &dyn Datum, right: &dyn Datum, mode: Mode) -> Result<ArrayRef> {
    let pair = Pair::new(left, right)?;
    let (left, right) = (pair.left.data_type(), pair.right.data_type());
    let mismatch = || pair.mismatch(op.name());
    if !left.is_decimal() {
        return with_number!(left, T => {
            let is_defined = *right == T::DATA_TYPE && !(op == Op::IntegralDivide && Native::<T>::FLOAT);
            if is_defined { numbers::<T>(op, pair, mode) } else { Err(mismatch()) }
        }, _ => Err(mismatch()));
    }
    let (left, right) = DecimalType::of(left)?.zip(DecimalType::of(right)?).ok_or_else(mismatch)?;
    let result = decimals(pair, Decimal::spark(op, left, right), mode)?;
    if op != Op::IntegralDivide {
        return Ok(result);
    }
    // Spark keeps the quotient's low 64 bits, in every mode.
    Ok(Arc::new(result.as_primitive::<Decimal128Type>().unary::<_, Int64Type>(|quotient| quotient as i64)))
}

/// Like [`binary`] on two decimals, with a decimal result of the caller's choice: for a plan that states the type, or
/// for a Spark that does not allow a loss of precision. No division is impossible here.
///
/// ```
/// # use farro_kernels::arrow::array::Decimal128Array;
/// # use farro_kernels::spark::{Mode, arithmetic::{Op, decimal}};
/// let cents = |value| Decimal128Array::from(vec![value]).with_precision_and_scale(9, 2);
/// let quotient = decimal(Op::Divide, &cents(200)?, &cents(300)?, 9, 2, Mode::Ansi)?;
/// assert_eq!(quotient.as_ref(), &cents(67)?);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn decimal(op: Op, left: &dyn Datum, right: &dyn Datum, precision: u8, scale: i8, mode: Mode) -> Result<ArrayRef> {
    let (pair, result) = (Pair::new(left, right)?, DecimalType::new(precision, scale)?);
    let types = DecimalType::of(pair.left.data_type())?.zip(DecimalType::of(pair.right.data_type())?);
    let (left, right) = types.ok_or_else(|| pair.mismatch(op.name()))?;
    decimals(pair, Decimal::new(op, left, right, result), mode)
}

fn decimals(pair: Pair, operation: Decimal, mode: Mode) -> Result<ArrayRef> {
    pair.compute::<_, Decimal128Type>(operation.result_type().data_type(), mode, |call| operation.run(call))
}

fn numbers<T: ArrowPrimitiveType<Native: Number>>(op: Op, pair: Pair, mode: Mode) -> Result<ArrayRef> {
    match op {
        Op::Divide => pair.compute::<T::Native, Float64Type>(DataType::Float64, mode, |call| call.run(Ratio::new())),
        Op::IntegralDivide if !T::Native::FLOAT => {
            pair.compute::<T::Native, Int64Type>(DataType::Int64, mode, quotient)
        }
        _ => pair.compute::<T::Native, T>(T::DATA_TYPE, mode, |call| match op {
            Op::Add => ring::<_, ADD>(call),
            Op::Subtract => ring::<_, SUBTRACT>(call),
            Op::Multiply => ring::<_, MULTIPLY>(call),
            _ => modulus(if op == Op::Pmod { Part::Pmod } else { Part::Remainder }, call),
        }),
    }
}

/// `-value`. A decimal is rounded to 34 digits, and a carry out of its type is an error in legacy mode too.
///
/// ```
/// # use farro_kernels::arrow::array::Int32Array;
/// # use farro_kernels::spark::{Mode, arithmetic::negate};
/// let values = Int32Array::from(vec![3, i32::MIN]);
/// assert_eq!(negate(&values, Mode::Try)?.as_ref(), &Int32Array::from(vec![Some(-3), None]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn negate(values: &dyn Array, mode: Mode) -> Result<ArrayRef> {
    sign(false, values, mode)
}

/// The magnitude of each value. A negative one goes through [`negate`].
///
/// ```
/// # use farro_kernels::arrow::array::Int32Array;
/// # use farro_kernels::spark::{Mode, arithmetic::abs};
/// let values = Int32Array::from(vec![3, i32::MIN]);
/// assert_eq!(abs(&values, Mode::Try)?.as_ref(), &Int32Array::from(vec![Some(3), None]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn abs(values: &dyn Array, mode: Mode) -> Result<ArrayRef> {
    sign(true, values, mode)
}

fn sign(abs: bool, values: &dyn Array, mode: Mode) -> Result<ArrayRef> {
    let data_type = values.data_type();
    if let Some(of) = DecimalType::of(data_type)? {
        return compute::<_, Decimal128Type>(values, of.data_type(), mode, |call| {
            call.run(DecimalSign::spark(abs, of))
        });
    }
    with_number!(
        data_type,
        T => compute::<Native<T>, T>(values, T::DATA_TYPE, mode, |call| call.run(Sign::new(abs, mode))),
        _ => Err(Error::unsupported(if abs { "abs" } else { "negate" }, data_type))
    )
}
