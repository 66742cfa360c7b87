//! Spark's casts between integers, floats and decimals.
//!
//! Each kernel fills `out`, which is as long as `values`, and returns how many rows it made null.
//!
//! ```
//! use farro_kernels::slice::{Checks, Mode, cast};
//!
//! let (mut out, mut nulled) = ([0i8; 3], [0]);
//! cast::number(&[1.9, 300.0, -2.5], &mut out, Checks::new(Mode::Try, &mut nulled))?;
//! assert_eq!((out[0], out[2], nulled), (1, -2, [0b010]));
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod decimal;
pub(crate) mod java;
mod number;
mod rounded;

use decimal::Rescale;
pub(crate) use decimal::{FromDecimal, Printed, Scaled};
pub use java::Digits;
use number::Converted;
pub(crate) use number::Truncated;
pub(crate) use rounded::Rounded;

use super::{Checks, DecimalType, Number};
use crate::Result;
use crate::formula::{Call, Mode};
use crate::writer::Writer;

/// Casts between integers and floats.
///
/// A float is cut towards zero on its way to an integer. In legacy mode an integer that does not fit wraps, and a float
/// saturates at 32 or 64 bits and then wraps, with NaN as zero.
///
/// ```
/// # use farro_kernels::slice::{Checks, Mode, cast::number};
/// let mut out = [0i8; 2];
/// number(&[7, 300], &mut out, Checks::new(Mode::Legacy, &mut [0]))?;
/// assert_eq!(out, [7, 44]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn number<F: Number, T: Number>(values: &[F], out: &mut [T], checks: Checks) -> Result<usize> {
    between_numbers(Call::unary(values, &mut Writer::over(out), checks))
}

/// Casts to unscaled decimals, rounding half up.
///
/// A float counts as the digits that Java 17 prints for it as a double. NaN and infinity are null in every mode, so
/// `checks` needs its bitmap for floats in ANSI mode too.
///
/// ```
/// # use farro_kernels::slice::{Checks, DecimalType, Mode, cast::to_decimal};
/// let mut out = [0; 2];
/// to_decimal(&[1.005, -2.0], DecimalType::new(9, 2)?, &mut out, Checks::new(Mode::Ansi, &mut [0]))?;
/// assert_eq!(out, [101, -200]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn to_decimal<F: Number>(values: &[F], to: DecimalType, out: &mut [i128], checks: Checks) -> Result<usize> {
    number_to_decimal(to, Call::unary(values, &mut Writer::over(out), checks))
}

/// Casts unscaled decimals to the nearest floats, or to integers by cutting off the fraction.
///
/// Outside legacy mode, Spark takes a decimal type of more than 18 digits to an integer of 32 bits or fewer by way of
/// the nearest double, and so does this.
///
/// ```
/// # use farro_kernels::slice::{Checks, DecimalType, cast::from_decimal};
/// let mut out = [0i32; 2];
/// from_decimal(&[199, -250], DecimalType::new(9, 2)?, &mut out, Checks::ansi())?;
/// assert_eq!(out, [1, -2]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn from_decimal<T: Number>(values: &[i128], from: DecimalType, out: &mut [T], checks: Checks) -> Result<usize> {
    decimal_to_number(from, Call::unary(values, &mut Writer::over(out), checks))
}

/// Casts unscaled decimals to another type, rounding half up.
///
/// ```
/// # use farro_kernels::slice::{Checks, DecimalType, cast::rescale};
/// let mut out = [0; 2];
/// rescale(&[125, -124], DecimalType::new(9, 2)?, DecimalType::new(9, 1)?, &mut out, Checks::ansi())?;
/// assert_eq!(out, [13, -12]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn rescale(values: &[i128], from: DecimalType, to: DecimalType, out: &mut [i128], checks: Checks) -> Result<usize> {
    between_decimals(from, to, Call::unary(values, &mut Writer::over(out), checks))
}

pub(crate) fn between_numbers<F: Number, T: Number>(call: Call<F, (), T>) -> Result<usize> {
    let wraps = call.checks.mode == Mode::Legacy;
    if const { F::FLOAT && !T::FLOAT } { call.run(Truncated::new(wraps)) } else { call.run(Converted::new(wraps)) }
}

pub(crate) fn number_to_decimal<F: Number>(to: DecimalType, call: Call<F, (), i128>) -> Result<usize> {
    if F::FLOAT { call.run(Printed::new(to)) } else { call.run(Rescale::<F>::new(0, to)) }
}

pub(crate) fn decimal_to_number<T: Number>(from: DecimalType, call: Call<i128, (), T>) -> Result<usize> {
    let formula = FromDecimal::new(from, call.checks.mode == Mode::Legacy);
    call.run(formula)
}

pub(crate) fn between_decimals(from: DecimalType, to: DecimalType, call: Call<i128, (), i128>) -> Result<usize> {
    call.run(Rescale::<i128>::new(from.scale, to))
}
