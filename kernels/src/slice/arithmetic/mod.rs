//! Arithmetic with Spark's rules, on integers, floats and decimals.
//!
//! Each kernel fills `out`, whose length is the number of rows, and returns how many rows it made null.
//!
//! ```
//! use farro_kernels::slice::{Bitmap, Checks, Operand, arithmetic};
//! use farro_kernels::{Error, Failure};
//!
//! let (values, one, mut out) = (Operand::Array(&[1, i32::MAX, 3]), Operand::Scalar(1), [0; 3]);
//! let failed = arithmetic::add(values, one, &mut out, Checks::ansi());
//! assert!(matches!(failed, Err(Error::Row { kind: Failure::Overflow, row: 1, .. })));
//!
//! // A null row never fails.
//! arithmetic::add(values, one, &mut out, Checks::ansi().on(Bitmap::new(&[0b101], 0, 3)?))?;
//! assert_eq!((out[0], out[2]), (2, 4));
//! # Ok::<(), Error>(())
//! ```

mod by_constant;
mod decimal;
mod decimal_lanes;
mod decimal_quotient;
mod decimal_wide;
mod division;
mod power;
mod rescaled;
mod ring;
mod sign;
pub(crate) mod time;

use std::num::NonZeroU8;

pub(crate) use by_constant::ByConstant;
pub use decimal::Decimal;
pub(crate) use decimal_wide::Signed;
pub(crate) use division::{Division, Modulus, Part, Ratio};
pub(crate) use rescaled::Rescaled;
pub(crate) use ring::{ADD, Checked, DIVIDE, MULTIPLY, Plain, SUBTRACT, ring};
pub(crate) use sign::{DecimalSign, Sign};

use super::{Checks, DecimalType, Integer, Number, Operand};
use crate::Result;
use crate::formula::{Call, Mode};
use crate::writer::Writer;

/// An operation on two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// `a + b`
    Add,
    /// `a - b`
    Subtract,
    /// `a * b`
    Multiply,
    /// `a / b`: a double, unless both are decimals.
    Divide,
    /// `a div b`: the quotient rounded towards zero, as a 64-bit integer.
    IntegralDivide,
    /// `a % b`, which has the sign of `a`.
    Remainder,
    /// `pmod(a, b)`: the remainder `r`, or `(r + b) % b` where that is negative.
    Pmod,
}

/// `left + right`.
///
/// ```
/// # use farro_kernels::slice::{Checks, Operand, arithmetic::add};
/// let mut out = [0; 2];
/// add(Operand::Array(&[1, 2]), Operand::Scalar(10), &mut out, Checks::ansi())?;
/// assert_eq!(out, [11, 12]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn add<T: Number>(left: Operand<T>, right: Operand<T>, out: &mut [T], checks: Checks) -> Result<usize> {
    ring::<T, ADD>(Call { left, right, out: &mut Writer::over(out), checks })
}

/// `left - right`.
///
/// ```
/// # use farro_kernels::slice::{Checks, Operand, arithmetic::subtract};
/// let mut out = [0; 2];
/// subtract(Operand::Array(&[1, 2]), Operand::Scalar(10), &mut out, Checks::ansi())?;
/// assert_eq!(out, [-9, -8]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn subtract<T: Number>(left: Operand<T>, right: Operand<T>, out: &mut [T], checks: Checks) -> Result<usize> {
    ring::<T, SUBTRACT>(Call { left, right, out: &mut Writer::over(out), checks })
}

/// `left * right`.
///
/// ```
/// # use farro_kernels::slice::{Checks, Operand, arithmetic::multiply};
/// let mut out = [0.0; 2];
/// multiply(Operand::Array(&[1.5, 2.0]), Operand::Scalar(4.0), &mut out, Checks::ansi())?;
/// assert_eq!(out, [6.0, 8.0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn multiply<T: Number>(left: Operand<T>, right: Operand<T>, out: &mut [T], checks: Checks) -> Result<usize> {
    ring::<T, MULTIPLY>(Call { left, right, out: &mut Writer::over(out), checks })
}

/// `left / right` in double precision. A row whose divisor is zero has no result.
///
/// ```
/// # use farro_kernels::slice::{Checks, Operand, arithmetic::divide};
/// let mut out = [0.0; 2];
/// divide(Operand::Array(&[1, 6]), Operand::Scalar(4), &mut out, Checks::ansi())?;
/// assert_eq!(out, [0.25, 1.5]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn divide<T: Number>(left: Operand<T>, right: Operand<T>, out: &mut [f64], checks: Checks) -> Result<usize> {
    Call { left, right, out: &mut Writer::over(out), checks }.run(Ratio::new())
}

/// `left / right`, rounded towards zero.
///
/// ```
/// # use farro_kernels::slice::{Checks, Operand, arithmetic::integral_divide};
/// let mut out = [0; 2];
/// integral_divide(Operand::Array(&[7, -7]), Operand::Scalar(2), &mut out, Checks::ansi())?;
/// assert_eq!(out, [3, -3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn integral_divide<T: Integer>(
    left: Operand<T>,
    right: Operand<T>,
    out: &mut [i64],
    checks: Checks,
) -> Result<usize> {
    quotient(Call { left, right, out: &mut Writer::over(out), checks })
}

/// `left % right`, which has the sign of `left`. A row whose divisor is zero has no result, even for floats.
///
/// ```
/// # use farro_kernels::slice::{Checks, Operand, arithmetic::remainder};
/// let mut out = [0; 2];
/// remainder(Operand::Array(&[7, -7]), Operand::Scalar(3), &mut out, Checks::ansi())?;
/// assert_eq!(out, [1, -1]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn remainder<T: Number>(left: Operand<T>, right: Operand<T>, out: &mut [T], checks: Checks) -> Result<usize> {
    modulus(Part::Remainder, Call { left, right, out: &mut Writer::over(out), checks })
}

/// Spark's `pmod`: see [`Op::Pmod`]. The sum inside it wraps for 32- and 64-bit integers, in every mode.
///
/// ```
/// # use farro_kernels::slice::{Checks, Operand, arithmetic::pmod};
/// let mut out = [0; 2];
/// pmod(Operand::Array(&[7, -7]), Operand::Scalar(3), &mut out, Checks::ansi())?;
/// assert_eq!(out, [1, 2]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn pmod<T: Number>(left: Operand<T>, right: Operand<T>, out: &mut [T], checks: Checks) -> Result<usize> {
    modulus(Part::Pmod, Call { left, right, out: &mut Writer::over(out), checks })
}

/// Each value to a whole power, with the bits of [`f64::powf`].
///
/// ```
/// # use farro_kernels::slice::arithmetic::power;
/// let mut out = [0.0; 2];
/// power(&[1.5, -2.0], 3.try_into().unwrap(), &mut out)?;
/// assert_eq!(out, [3.375, -8.0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn power(values: &[f64], exponent: NonZeroU8, out: &mut [f64]) -> Result<()> {
    Call::unary(values, &mut Writer::over(out), Checks::ansi()).run(power::Power::new(exponent)).map(drop)
}

/// `-value`.
///
/// ```
/// # use farro_kernels::slice::{Checks, Mode, arithmetic::negate};
/// let mut out = [0; 2];
/// negate(&[5, i8::MIN], &mut out, Checks::new(Mode::Legacy, &mut [0]))?;
/// assert_eq!(out, [-5, i8::MIN]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn negate<T: Number>(values: &[T], out: &mut [T], checks: Checks) -> Result<usize> {
    let formula = Sign::new(false, checks.mode);
    Call::unary(values, &mut Writer::over(out), checks).run(formula)
}

/// The magnitude of each value.
///
/// ```
/// # use farro_kernels::slice::{Checks, Mode, arithmetic::abs};
/// let (mut out, mut nulled) = ([0; 2], [0]);
/// abs(&[-5, i8::MIN], &mut out, Checks::new(Mode::Try, &mut nulled))?;
/// assert_eq!((out[0], nulled), (5, [0b10]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn abs<T: Number>(values: &[T], out: &mut [T], checks: Checks) -> Result<usize> {
    let formula = Sign::new(true, checks.mode);
    Call::unary(values, &mut Writer::over(out), checks).run(formula)
}

/// `-value`, rounded to 34 digits as Spark does. A carry out of the type is an error in legacy mode too.
///
/// ```
/// # use farro_kernels::slice::{Checks, DecimalType, arithmetic::negate_decimal};
/// let mut out = [0; 2];
/// negate_decimal(&[150, -25], DecimalType::new(9, 2)?, &mut out, Checks::ansi())?;
/// assert_eq!(out, [-150, 25]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn negate_decimal(values: &[i128], of: DecimalType, out: &mut [i128], checks: Checks) -> Result<usize> {
    Call::unary(values, &mut Writer::over(out), checks).run(DecimalSign::spark(false, of))
}

/// The magnitude of each value. A negative one goes through [`negate_decimal`].
///
/// ```
/// # use farro_kernels::slice::{Checks, DecimalType, arithmetic::abs_decimal};
/// let mut out = [0; 2];
/// abs_decimal(&[150, -25], DecimalType::new(9, 2)?, &mut out, Checks::ansi())?;
/// assert_eq!(out, [150, 25]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn abs_decimal(values: &[i128], of: DecimalType, out: &mut [i128], checks: Checks) -> Result<usize> {
    Call::unary(values, &mut Writer::over(out), checks).run(DecimalSign::spark(true, of))
}

pub(crate) fn quotient<T: Number, O: Number>(call: Call<T, T, O>) -> Result<usize> {
    let formula = Division::new(Part::Quotient, call.checks.mode == Mode::Legacy);
    call.run(formula)
}

pub(crate) fn modulus<T: Number>(part: Part, call: Call<T, T, T>) -> Result<usize> {
    if T::FLOAT { call.run(Modulus::spark(part)) } else { divide_integers(part, true, call) }
}

/// A part of a division whose result has its operands' type. `wraps` is for the least value divided by -1.
pub(crate) fn divide_integers<T: Number>(part: Part, wraps: bool, call: Call<T, T, T>) -> Result<usize> {
    if const { T::WIDTH >= 4 && !T::FLOAT }
        && let Call { left, right: Operand::Scalar(divisor), .. } = call
        && let Some(formula) = ByConstant::new(part, divisor)
    {
        return Call { left, right: Operand::Scalar(()), out: call.out, checks: call.checks }.run(formula);
    }
    call.run(Division::new(part, wraps))
}
