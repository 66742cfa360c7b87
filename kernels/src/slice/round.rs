//! Rounding integers, decimals and floats to some decimal places, by each of Substrait's rules.
//!
//! ```
//! use farro_kernels::slice::round::Rounding;
//!
//! assert_eq!(Rounding::TieToEven.divide(25, 10), 2);
//! assert_eq!(Rounding::TieAwayFromZero.as_printed(2.675, 2), 2.68);
//! ```

use crate::decimal::TENS;
use crate::map;
use crate::simd::autovectorize;

/// The quotient, rounded down, and the remainder. Most operands fit 64 bits, where dividing is one instruction.
#[inline(always)]
pub fn floor_divide(value: i128, unit: i128) -> (i128, i128) {
    match (i64::try_from(value), i64::try_from(unit)) {
        (Ok(value), Ok(unit @ 1..)) => (value.div_euclid(unit).into(), value.rem_euclid(unit).into()),
        _ => (value.div_euclid(unit), value.rem_euclid(unit)),
    }
}

/// Which of its two neighbours a value goes to. The rules for ties take the nearer one otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum Rounding {
    TieAwayFromZero,
    TieToEven,
    TieToOdd,
    TieUp,
    TieDown,
    TieTowardsZero,
    Truncate,
    Ceiling,
    Floor,
    AwayFromZero,
}

impl Rounding {
    /// `value / unit`, for a positive unit.
    #[inline(always)]
    pub fn divide(self, value: i128, unit: i128) -> i128 {
        let (down, rest) = floor_divide(value, unit);
        // Which way a value goes is as good as random, so nothing branches on it.
        let nearest = |tie_goes_up: bool| (rest > unit - rest) | ((rest == unit - rest) & tie_goes_up);
        let up = match self {
            Self::Floor => false,
            Self::Ceiling => rest != 0,
            Self::Truncate => (rest != 0) & (value < 0),
            Self::AwayFromZero => (rest != 0) & (value > 0),
            Self::TieDown => nearest(false),
            Self::TieUp => nearest(true),
            Self::TieTowardsZero => nearest(value < 0),
            Self::TieAwayFromZero => nearest(value > 0),
            Self::TieToEven => nearest(down & 1 != 0),
            Self::TieToOdd => nearest(down & 1 == 0),
        };
        down + i128::from(up)
    }

    /// `value` without its last `digits` digits.
    #[inline(always)]
    pub fn drop_digits(self, value: i128, digits: u32) -> i128 {
        match TENS.get(digits as usize) {
            Some(&unit) => self.divide(value, unit),
            // All that counts of a value so far below the unit is its sign.
            None => self.divide(value.signum(), 10),
        }
    }

    /// `value` with zeros for its last `digits` digits, or the nearest `i128` to that.
    #[inline(always)]
    pub fn to_power_of_ten(self, value: i128, digits: u32) -> i128 {
        self.drop_digits(value, digits).saturating_mul(TENS.get(digits as usize).copied().unwrap_or(i128::MAX))
    }

    /// Rounds the shortest decimal that reads as `value`, which is the number that a user sees.
    #[inline]
    pub fn as_printed(self, value: f64, places: i64) -> f64 {
        let quick = self.by_instruction(value, places).or_else(|| self.without_digits(value, places));
        quick.unwrap_or_else(|| self.by_digits(value, &format!("{value:e}"), places))
    }

    /// The same for the shortest decimal that reads as an `f32`.
    pub fn as_printed_f32(self, value: f32, places: i64) -> f32 {
        let quick = self.by_instruction(value.into(), places);
        quick.unwrap_or_else(|| self.by_digits(value.into(), &format!("{value:e}"), places)) as f32
    }

    /// Scales the binary value, as DataFusion does, so that 0.29 truncates to 0.28.
    #[inline]
    pub fn scaled(self, value: f64, places: i64) -> f64 {
        let unit = power_of_ten(places);
        Some(self.as_printed(value * unit, 0) / unit)
            .filter(|x| x.is_finite())
            .unwrap_or_else(|| self.as_printed(value, places))
    }

    /// The same in the width of an `f32`.
    pub fn scaled_f32(self, value: f32, places: i64) -> f32 {
        let unit = power_of_ten(places) as f32;
        let rounded = f64::from(self.as_printed_f32(value * unit, 0)) / f64::from(unit);
        if rounded.is_finite() { rounded as f32 } else { self.as_printed_f32(value, places) }
    }

    /// [`Self::scaled`] of each value, on vectors for the rules that the CPU has.
    pub fn scaled_all(self, values: &[f64], places: i64) -> Vec<f64> {
        fn each(values: &[f64], places: i64, whole: impl Fn(f64) -> f64 + Copy) -> Option<Vec<f64>> {
            if places == 0 {
                return Some(map::unary(values, whole));
            }
            let unit = power_of_ten(places);
            let rounded = map::unary(values, move |value| whole(value * unit) / unit);
            let overflowed = autovectorize(
                #[inline(always)]
                || rounded.iter().zip(values).fold(false, |any, (to, from)| any | (to.is_finite() != from.is_finite())),
            );
            (!overflowed && unit.is_normal()).then_some(rounded)
        }
        let quick = match self {
            Self::Floor => each(values, places, f64::floor),
            Self::Ceiling => each(values, places, f64::ceil),
            Self::Truncate => each(values, places, f64::trunc),
            Self::TieAwayFromZero => each(values, places, f64::round),
            _ => None,
        };
        quick.unwrap_or_else(|| values.iter().map(|&value| self.scaled(value, places)).collect())
    }

    #[inline(always)]
    fn by_instruction(self, value: f64, places: i64) -> Option<f64> {
        match (self, places) {
            _ if !value.is_finite() => Some(value),
            (Self::Floor, 0) => Some(value.floor()),
            (Self::Ceiling, 0) => Some(value.ceil()),
            (Self::Truncate, 0) => Some(value.trunc()),
            (Self::TieAwayFromZero, 0) => Some(value.round()),
            _ => None,
        }
    }

    /// What the digits would give, where the scaled value is too far from a whole or a half for its error to matter.
    #[inline(always)]
    fn without_digits(self, value: f64, places: i64) -> Option<f64> {
        // Such a power of ten is exact, so dividing by it rounds as parsing does.
        let unit = 10_i64.checked_pow(places.try_into().ok()?)? as f64;
        let halves = Some(2.0 * value * unit).filter(|halves| halves.abs() < 1e12)?;
        if (halves / 2.0).round() / unit == value {
            return Some(value);
        }
        let quarters = ((halves - halves.round()).abs() > 1e-3).then(|| 2 * halves.floor() as i64 + 1)?;
        Some((self.divide(quarters.into(), 4) as i64 as f64 / unit).copysign(value))
    }

    /// `printed` is the value in scientific notation.
    fn by_digits(self, value: f64, printed: &str, places: i64) -> f64 {
        let (mantissa, exponent) = printed.split_once('e').expect("scientific notation has an exponent");
        let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let scale = fraction as i64 - exponent.parse::<i64>().expect("an exponent is an integer");
        let places = places.clamp(-400, 400);
        if scale <= places {
            return value;
        }
        let digits = mantissa.replace('.', "").parse().expect("a float has at most 17 digits");
        let rounded = format!("{}e{}", self.drop_digits(digits, (scale - places) as u32), -places);
        rounded.parse::<f64>().expect("it is a number").copysign(value)
    }
}

fn power_of_ten(exponent: i64) -> f64 {
    10_f64.powi(exponent.clamp(-400, 400) as i32)
}
