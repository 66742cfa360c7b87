//! Integers that all end in zeros, as decimals of a generous scale and timestamps of whole seconds do.

use super::Integer;
use crate::error::check_room;
use crate::simd::autovectorize;
use crate::{Error, Result};

/// The greatest exponent whose power of ten fits an `i64`.
pub const MAX_ZEROS: u32 = 18;

fn power(zeros: u32) -> Result<i64> {
    10i64.checked_pow(zeros).ok_or(Error::InvalidArgument {
        name: "the exponent",
        value: zeros.into(),
        allowed: "at most 18",
    })
}

/// Writes each value divided by 10 to the power of `zeros`. Returns false, with `out` in any state, unless every
/// quotient is whole and fits an `i64`.
///
/// ```
/// # use farro_kernels::slice::pack::{append_zeros, strip_zeros};
/// let (mut quotients, mut back) = ([0; 2], [0i64; 2]);
/// assert!(strip_zeros(&[12_000i64, -5000], 3, &mut quotients)?);
/// append_zeros(&quotients, 3, &mut back)?;
/// assert_eq!((quotients, back), ([12, -5], [12_000, -5000]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[inline]
pub fn strip_zeros<T: Integer>(values: &[T], zeros: u32, out: &mut [i64]) -> Result<bool> {
    check_room("the output", out.len(), values.len())?;
    let (power, odd) = (power(zeros)?, 5i64.pow(zeros));
    // An exact quotient is a product with the inverse modulo 2⁶⁴, whose right bits each of Newton's steps doubles.
    let inverse = (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(inverse))));
    let (least, greatest) = (i64::MIN / power, i64::MAX / power);
    Ok(autovectorize(
        #[inline(always)]
        || {
            let mut are_exact = true;
            for (&value, out) in values.iter().zip(out) {
                let value: i128 = value.into();
                if size_of::<T>() > size_of::<i64>() {
                    *out = ((value >> (zeros % 64)) as i64).wrapping_mul(inverse);
                    are_exact &= i128::from(*out) * i128::from(power) == value;
                } else {
                    *out = (value as i64 >> zeros).wrapping_mul(inverse);
                    are_exact &= (least <= *out) & (*out <= greatest) & (value as i64 & ((1 << zeros) - 1) == 0);
                }
            }
            are_exact
        },
    ))
}

/// Writes each quotient times 10 to the power of `zeros`, truncated to the type.
#[inline]
pub fn append_zeros<T: Integer>(quotients: &[i64], zeros: u32, out: &mut [T]) -> Result<()> {
    check_room("the output", out.len(), quotients.len())?;
    let power = power(zeros)?;
    autovectorize(
        #[inline(always)]
        || {
            for (&quotient, out) in quotients.iter().zip(out) {
                let product = i128::from(quotient) * i128::from(power);
                *out = bytemuck::try_cast(product).unwrap_or_else(|_| T::wrap(product as i64));
            }
        },
    );
    Ok(())
}
