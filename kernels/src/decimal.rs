//! Exact scalar arithmetic on unscaled decimals, in 128 bits where that is enough and in 256 where it is not.

use std::ops::{Add, Div, Neg, Rem, Sub};

use arrow_buffer::i256;
use arrow_schema::DataType;

use crate::{Error, Failure, Result};

/// The most digits that a decimal has.
pub(crate) const MAX_DIGITS: u8 = 38;

/// Powers of ten.
pub(crate) const TENS: [i128; MAX_DIGITS as usize + 1] = {
    let (mut powers, mut exponent) = ([1; MAX_DIGITS as usize + 1], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The nearest doubles.
pub(crate) const REAL_TENS: [f64; TENS.len()] = {
    let (mut powers, mut exponent) = ([0.0; TENS.len()], 0);
    while exponent < powers.len() {
        powers[exponent] = TENS[exponent] as f64;
        exponent += 1;
    }
    powers
};

/// The type of a decimal: how many digits it has, and how many of them follow the point. Its values are unscaled
/// `i128`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DecimalType {
    pub(crate) precision: u8,
    pub(crate) scale: u8,
}

impl DecimalType {
    /// Fails unless the precision is from 1 to 38, and the scale from 0 to the precision.
    #[inline]
    pub fn new(precision: u8, scale: i8) -> Result<Self> {
        if !(1..=MAX_DIGITS).contains(&precision) {
            return Err(Error::InvalidArgument { name: "the precision", value: precision.into(), allowed: "1 to 38" });
        }
        if !(0..=precision as i8).contains(&scale) {
            return Err(Error::InvalidArgument {
                name: "the scale",
                value: scale.into(),
                allowed: "0 to the precision",
            });
        }
        Ok(Self { precision, scale: scale as u8 })
    }

    /// The number of digits.
    pub fn precision(self) -> u8 {
        self.precision
    }

    /// The number of digits after the point.
    pub fn scale(self) -> i8 {
        self.scale as i8
    }

    /// The type of a `Decimal128`, or `None` for any other Arrow type.
    pub(crate) fn of(data_type: &DataType) -> Result<Option<Self>> {
        match *data_type {
            DataType::Decimal128(precision, scale) => Self::new(precision, scale).map(Some),
            _ => Ok(None),
        }
    }

    pub(crate) fn data_type(self) -> DataType {
        DataType::Decimal128(self.precision, self.scale())
    }

    /// The greatest unscaled value.
    pub(crate) fn limit(self) -> i128 {
        TENS[usize::from(self.precision)] - 1
    }

    /// The digits before the point.
    pub(crate) fn whole(self) -> u8 {
        self.precision - self.scale
    }
}

/// A value, if it was computed and is within `limit` in magnitude.
#[inline]
pub(crate) fn within(value: Option<i128>, limit: i128) -> Result<i128, Failure> {
    value.filter(|value| value.unsigned_abs() <= limit as u128).ok_or(Failure::DecimalOverflow)
}

/// Ten to the power, if that fits 64 bits.
pub(crate) fn small_power(exponent: u32) -> Option<i64> {
    TENS[..=18].get(exponent as usize).map(|&power| power as i64)
}

/// `i128` or `i256`. An operation gives `None` where its result does not fit.
pub(crate) trait Exact:
    Copy + Ord + Add<Output = Self> + Sub<Output = Self> + Div<Output = Self> + Rem<Output = Self> + Neg<Output = Self>
{
    fn of(value: i128) -> Self;
    fn narrow(self) -> Option<i128>;
    fn plus(self, other: Self) -> Option<Self>;
    fn minus(self, other: Self) -> Option<Self>;
    fn times(self, other: Self) -> Option<Self>;
    fn quotient(self, other: Self) -> Option<Self>;

    /// The quotient, rounded towards zero, and the remainder.
    #[inline]
    fn divided(self, divisor: Self) -> Option<(Self, Self)> {
        let quotient = self.quotient(divisor)?;
        Some((quotient, self - quotient.times(divisor)?))
    }

    /// The quotient, with halves rounded away from zero.
    #[inline]
    fn rounded_quotient(self, divisor: Self) -> Option<Self> {
        let zero = Self::of(0);
        // Negative magnitudes, since the least value has no positive one.
        let low = |value: Self| if value > zero { -value } else { value };
        let (quotient, remainder) = self.divided(divisor)?;
        let away = if (self < zero) == (divisor < zero) { 1 } else { -1 };
        quotient.plus(Self::of(if low(remainder) <= low(divisor) - low(remainder) { away } else { 0 }))
    }

    /// This times ten to the power.
    #[inline]
    fn scaled_up(mut self, mut exponent: u32) -> Option<Self> {
        while exponent > 0 {
            let step = exponent.min(MAX_DIGITS.into());
            (self, exponent) = (self.times(Self::of(TENS[step as usize]))?, exponent - step);
        }
        Some(self)
    }

    /// This times ten to the power, rounded half up where that is negative.
    #[inline]
    fn rescaled(self, exponent: i32) -> Option<Self> {
        match u32::try_from(exponent) {
            Ok(exponent) => self.scaled_up(exponent),
            Err(_) => self.rounded_quotient(Self::of(1).scaled_up(exponent.unsigned_abs())?),
        }
    }
}

macro_rules! exact {
    ($($integer:ty, $of:expr, $narrow:expr;)*) => {$(
        impl Exact for $integer {
            #[inline]
            fn of(value: i128) -> Self {
                $of(value)
            }

            #[inline]
            fn narrow(self) -> Option<i128> {
                $narrow(self)
            }

            #[inline]
            fn plus(self, other: Self) -> Option<Self> {
                self.checked_add(other)
            }

            #[inline]
            fn minus(self, other: Self) -> Option<Self> {
                self.checked_sub(other)
            }

            #[inline]
            fn times(self, other: Self) -> Option<Self> {
                self.checked_mul(other)
            }

            #[inline]
            fn quotient(self, other: Self) -> Option<Self> {
                self.checked_div(other)
            }
        }
    )*};
}

exact! {
    i128, std::convert::identity, Some;
    i256, i256::from_i128, i256::to_i128;
}
