//! Casts to and from decimals.

use std::io::Write;
use std::marker::PhantomData;

use arrow_buffer::i256;
use bytemuck::Pod;

use super::Digits;
use super::number::checked_integer;
use crate::Failure;
use crate::bitmap::BLOCK;
use crate::decimal::{DecimalType, Exact, REAL_TENS, TENS, small_power, within};
use crate::formula::{Formula, Staged, vectors};
use crate::number::Number;
use crate::simd::{Divisor, Halves, Longs, Reals, Simd, Vector};
use crate::slice::arithmetic::Signed;
use crate::writer::Writer;

/// The greatest power of ten that a double holds exactly.
const EXACT_POWER: u8 = 22;

/// An unscaled value: a decimal's, or an integer as a decimal of scale 0.
pub(super) trait Unscaled: Pod {
    fn value(self) -> i128;

    /// The low 64 bits, and a top bit in the lanes where those are not the value.
    fn lanes<S: Simd>(simd: S, values: &[Self]) -> (Longs<S>, Longs<S>);

    /// The block, if any of its values is a decimal beyond 64 bits.
    #[inline(always)]
    fn wide<S: Simd>(_: S, _: &[Self; BLOCK]) -> Option<&[i128; BLOCK]> {
        None
    }
}

impl Unscaled for i128 {
    fn value(self) -> i128 {
        self
    }

    #[inline(always)]
    fn lanes<S: Simd>(simd: S, values: &[Self]) -> (Longs<S>, Longs<S>) {
        let values = Halves::load(simd, values);
        (values.low, values.is_wide())
    }

    #[inline(always)]
    fn wide<S: Simd>(simd: S, values: &[Self; BLOCK]) -> Option<&[i128; BLOCK]> {
        let mut excess = Longs::zero(simd);
        for row in vectors::<S, i64>() {
            excess |= Halves::load_shuffled(simd, &values[row..]).excess();
        }
        excess.any().then_some(values)
    }
}

impl<T: Number> Unscaled for T {
    fn value(self) -> i128 {
        self.to_i128()
    }

    #[inline(always)]
    fn lanes<S: Simd>(simd: S, values: &[Self]) -> (Longs<S>, Longs<S>) {
        let values = Longs::convert(simd, values);
        (values, if T::SIGNED { Longs::zero(simd) } else { values })
    }
}

/// The cast of an integer or a decimal to a decimal.
#[derive(Clone, Copy)]
pub(super) struct Rescale<F> {
    shift: i32,
    limit: i128,
    /// Ten to the magnitude of `shift`, and the greatest input that is sure to fit, which is 0 if that power is not.
    power: i64,
    greatest: i64,
    from: PhantomData<F>,
}

impl<F> Rescale<F> {
    pub fn new(scale: u8, to: DecimalType) -> Self {
        let (shift, limit) = (i32::from(to.scale) - i32::from(scale), to.limit());
        let power = small_power(shift.unsigned_abs());
        let digits = (i32::from(to.precision) - shift.max(0)).max(0) as usize;
        let greatest =
            power.map_or(0, |by| if shift < 0 { limit.min(1 << 63) * i128::from(by) } else { TENS[digits] - 1 });
        Self {
            shift,
            limit,
            power: power.unwrap_or(1),
            greatest: greatest.min(i64::MAX.into()) as i64,
            from: PhantomData,
        }
    }
}

impl<F> Rescale<F> {
    /// Divides by the power through its reciprocal. Four lanes of 32-bit products are slower than one of 64-bit ones.
    #[inline(always)]
    fn divide_singly(&self, values: &[i128; BLOCK], out: &mut Writer<'_, i128>) -> u64 {
        let (power, mut doubtful) = (self.power as u64, 0);
        let halves = |value: u128| (value as u64 as u128, value >> 64);
        let (r0, r1) = halves(u128::MAX / u128::from(power));
        for (row, &value) in values.iter().enumerate() {
            let dividend = value.unsigned_abs() + u128::from(power / 2);
            let (d0, d1) = halves(dividend);
            let (middle, other) = (d1 * r0 + ((d0 * r0) >> 64), d0 * r1);
            // The upper half of the product, which is the quotient or one less.
            let estimate = d1 * r1 + (middle >> 64) + ((halves(middle).0 + other) >> 64);
            let remainder = (dividend as u64).wrapping_sub((estimate as u64).wrapping_mul(power));
            let (quotient, sign) = ((estimate + u128::from(remainder >= power)) as i128, value >> 127);
            doubtful |= u64::from(quotient > self.limit) << row;
            out.push((quotient ^ sign) - sign);
        }
        doubtful
    }
}

/// Multiplies by a factor of 32 bits, wrapping, for types that have room for the product.
#[derive(Clone, Copy)]
pub(crate) struct Scaled(pub u32);

impl Formula for Scaled {
    type Left = i128;
    type Right = ();
    type Out = i128;

    fn row(&self, value: i128, (): ()) -> Result<i128, Failure> {
        Ok(value.wrapping_mul(self.0.into()))
    }

    /// Each 64-bit half is multiplied where it stands, and the lower one's carry moves up a lane.
    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, values: &[i128; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, i128>) -> u64 {
        let factor = Vector::<S, u64>::splat(simd, self.0.into());
        for row in (0..BLOCK).step_by(S::BYTES / 16) {
            let halves = Vector::<S, u64>::load(simd, &values[row..]);
            let low = halves.mul_low_halves(factor);
            let high = (halves >> 32).mul_low_halves(factor) + (low >> 32);
            let carries = Vector::zero(simd).zip_blocks(high >> 32).0;
            out.push_all(((high << 32 | low & factor.constant(u32::MAX.into())) + carries).register);
        }
        0
    }
}

impl<F: Unscaled> Formula for Rescale<F> {
    type Left = F;
    type Right = ();
    type Out = i128;

    fn row(&self, value: F, (): ()) -> Result<i128, Failure> {
        within(value.value().rescaled(self.shift), self.limit)
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, values: &[F; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, i128>) -> u64 {
        let (power, mut doubtful) = (Divisor::new(Longs::splat(simd, self.power)), 0);
        if self.shift.abs() <= 18
            && let Some(values) = F::wide(simd, values)
        {
            if self.shift < 0 && S::BYTES < 64 {
                return self.divide_singly(values, out);
            }
            for row in vectors::<S, i64>() {
                doubtful |=
                    Signed::new(Halves::load(simd, &values[row..])).rescaled(self.shift).push(self.limit, out) << row;
            }
            return doubtful;
        }
        for row in vectors::<S, i64>() {
            let (value, wide) = F::lanes(simd, &values[row..]);
            doubtful |= (wide | value.outside(-self.greatest, self.greatest)).sign_bits() << row;
            let result = if self.shift == 0 {
                Halves::widen(value)
            } else if self.shift > 0 {
                Halves::product(value, power.value)
            } else {
                let sign = value.is_negative();
                let (quotient, remainder) = power.divide(value.with_sign(sign));
                Halves::widen((quotient - power.rounds_up(remainder)).with_sign(sign))
            };
            result.push(out);
        }
        doubtful
    }
}

/// The cast of a float to a decimal.
#[derive(Clone, Copy)]
pub(crate) struct Printed<F> {
    to: DecimalType,
    digits: Digits,
    /// Ten to the scale, and the greatest unscaled value.
    factor: f64,
    limit: f64,
    from: PhantomData<F>,
}

impl<F> Printed<F> {
    pub fn new(to: DecimalType) -> Self {
        Self {
            to,
            digits: Digits::Java17,
            factor: REAL_TENS[usize::from(to.scale)],
            limit: REAL_TENS[usize::from(to.precision)] - 1.0,
            from: PhantomData,
        }
    }

    pub fn by(self, digits: Digits) -> Self {
        Self { digits, ..self }
    }
}

impl<F: Number> Formula for Printed<F> {
    type Left = F;
    type Right = ();
    type Out = i128;

    const NULL_IN_EVERY_MODE: Option<fn(F) -> bool> = Some(|value| !value.to::<f64>().is_finite());

    fn row(&self, value: F, (): ()) -> Result<i128, Failure> {
        let value = value.to::<f64>();
        match value.abs() {
            magnitude if magnitude.is_nan() || magnitude >= 1e39 => Err(Failure::DecimalOverflow),
            ..1e-39 => Ok(0),
            magnitude => {
                let (digits, exponent) = self.digits.of(magnitude);
                let (digits, shift) =
                    (i128::from(digits) * value.signum() as i128, exponent + i32::from(self.to.scale));
                within(digits.rescaled(shift).or_else(|| i256::of(digits).rescaled(shift)?.narrow()), self.to.limit())
            }
        }
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, values: &[F; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, i128>) -> u64 {
        let factor = Reals::splat(simd, self.factor);
        let (limit, mut sure) = (factor.constant(self.limit), 0);
        for row in vectors::<S, f64>() {
            let scaled = Reals::convert(simd, &values[row..]) * factor;
            // The printed digits, times the factor, are within this error of `scaled`. Away from a tie, both round alike.
            let error = scaled.abs() * factor.constant(4.0 * f64::EPSILON);
            let clear = ((scaled - scaled.round()).abs() + error).lt(factor.constant(0.5));
            sure |= (clear & scaled.abs().lt(limit)).sign_bits() << row;
            Halves::widen(scaled.round_to_long()).push(out);
        }
        !sure
    }
}

/// The cast of a decimal to an integer or a float.
#[derive(Clone, Copy)]
pub(crate) struct FromDecimal<T> {
    from: DecimalType,
    wraps: bool,
    /// Ten to the scale.
    power: f64,
    to: PhantomData<T>,
}

impl<T: Number> FromDecimal<T> {
    pub fn new(from: DecimalType, wraps: bool) -> Self {
        Self { from, wraps, power: REAL_TENS[usize::from(from.scale)], to: PhantomData }
    }

    /// The nearest float, by way of text, since the standard parser rounds correctly.
    fn nearest<R: std::str::FromStr>(&self, value: i128) -> R {
        let mut buffer = [0; 48];
        let mut rest = &mut buffer[..];
        write!(rest, "{value}e-{}", self.from.scale).expect("40 characters and a short exponent fit");
        let unused = rest.len();
        let text = str::from_utf8(&buffer[..buffer.len() - unused]).ok();
        text.and_then(|text| text.parse().ok()).expect("the text is a number")
    }

    /// The greatest magnitude that the vector body takes. Below 2^52, a double is exact and keeps the whole part.
    #[inline(always)]
    fn greatest(&self) -> i64 {
        match if T::FLOAT { self.from.scale <= EXACT_POWER } else { small_power(self.from.scale.into()).is_some() } {
            false => 0,
            true if T::FLOAT || self.goes_by_double() => (1 << 52) - 1,
            true => i64::MAX,
        }
    }

    #[inline(always)]
    fn goes_by_double(&self) -> bool {
        !self.wraps && T::WIDTH < 8 && self.from.precision > 18
    }
}

impl<T: Number> Formula for FromDecimal<T> {
    type Left = i128;
    type Right = ();
    type Out = T;

    fn row(&self, value: i128, (): ()) -> Result<T, Failure> {
        let whole = || value / TENS[usize::from(self.from.scale)];
        match T::FLOAT {
            true if T::WIDTH == 4 => Ok(T::from_f64(self.nearest::<f32>(value).into())),
            true => Ok(T::from_f64(self.nearest(value))),
            false if self.wraps => Ok(T::from_i64(whole() as i64)),
            false if self.goes_by_double() => checked_integer(self.nearest(value)),
            false => T::exactly(whole()).ok_or(Failure::CastOverflow),
        }
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, values: &[i128; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, T>) -> u64 {
        let (power, greatest, mut doubtful_rows) = (TENS[usize::from(self.from.scale)], self.greatest(), 0);
        let divisor = Divisor::new(Longs::splat(simd, power.min(i64::MAX.into()) as i64));
        let (power, mut reals, mut longs) = (Reals::splat(simd, self.power), Staged::new(), Staged::new());
        for row in vectors::<S, i64>() {
            let (value, wide) = i128::lanes(simd, &values[row..]);
            let mut doubtful = wide | value.outside(-greatest, greatest);
            if T::FLOAT {
                let quotient = value.to_real() / power;
                if const { T::WIDTH == 4 } {
                    // Rounding twice goes wrong only where the double lands halfway between two floats.
                    doubtful |= (quotient.cast::<i64>() << 35).eq(value.constant(i64::MIN));
                }
                reals.set(row, quotient);
            } else {
                let sign = value.is_negative();
                let whole = divisor.divide(value.with_sign(sign)).0.with_sign(sign);
                doubtful |= whole.outside(T::LEAST as i64, T::GREATEST.min(i64::MAX.into()) as i64);
                longs.set(row, whole);
            }
            doubtful_rows |= doubtful.sign_bits() << row;
        }
        if T::FLOAT {
            reals.finish(simd, out);
        } else {
            longs.finish(simd, out);
        }
        doubtful_rows
    }
}
