//! Vectors of 128-bit integers, as one register of low halves and one of high halves.

use std::ops::{Add, Mul, Sub};

use super::{Divisor, Longs, Reals, Simd, Vector};
use crate::writer::Writer;

/// Arithmetic wraps.
#[derive(Clone, Copy)]
pub(crate) struct Halves<S: Simd> {
    pub low: Longs<S>,
    pub high: Longs<S>,
}

impl<S: Simd> Halves<S> {
    #[inline(always)]
    fn registers(simd: S, values: &[i128]) -> (Longs<S>, Longs<S>) {
        (Vector::load(simd, values), Vector::load(simd, &values[S::BYTES / 16..]))
    }

    #[inline(always)]
    pub fn load(simd: S, values: &[i128]) -> Self {
        let (first, second) = Self::registers(simd, values);
        let (low, high) = first.deinterleave(second);
        Self { low, high }
    }

    #[inline(always)]
    pub fn push(self, out: &mut Writer<'_, i128>) {
        let (first, second) = self.low.interleave(self.high);
        out.push_all([first.register, second.register]);
    }

    /// A cheaper load whose lanes are out of order, which [`Self::push_shuffled`] undoes.
    #[inline(always)]
    pub fn load_shuffled(simd: S, values: &[i128]) -> Self {
        let (first, second) = Self::registers(simd, values);
        let (low, high) = first.zip_blocks(second);
        Self { low, high }
    }

    #[inline(always)]
    pub fn push_shuffled(self, out: &mut Writer<'_, i128>) {
        let (first, second) = self.low.zip_blocks(self.high);
        out.push_all([first.register, second.register]);
    }

    #[inline(always)]
    pub fn splat(simd: S, value: i128) -> Self {
        Self { low: Vector::splat(simd, value as i64), high: Vector::splat(simd, (value >> 64) as i64) }
    }

    #[inline(always)]
    pub fn widen(low: Longs<S>) -> Self {
        Self { low, high: low.is_negative() }
    }

    /// Not zero in the lanes whose value does not fit 64 bits.
    #[inline(always)]
    pub fn excess(self) -> Longs<S> {
        self.high ^ self.low.is_negative()
    }

    /// The mask of lanes whose value does not fit 64 bits.
    #[inline(always)]
    pub fn is_wide(self) -> Longs<S> {
        !self.high.eq(self.low.is_negative())
    }

    /// Negates the lanes that the mask `negative` sets.
    #[inline(always)]
    pub fn with_sign(self, negative: Longs<S>) -> Self {
        let low = self.low.with_sign(negative);
        Self { low, high: (self.high ^ negative) - (negative & low.eq(Vector::zero(low.simd))) }
    }

    /// The full products of unsigned 64-bit lanes.
    #[inline(always)]
    pub fn unsigned_product(a: Longs<S>, b: Longs<S>) -> Self {
        let (a, b) = (a.cast::<u64>(), b.cast::<u64>());
        let (a_high, b_high, half) = (a >> 32, b >> 32, a.constant(0xFFFF_FFFF));
        // The optimizer would see a 128-bit product here, and compute it lane by lane.
        let lowest = a.mul_low_halves(b).opaque();
        let first = a_high.mul_low_halves(b) + (lowest >> 32);
        let second = a.mul_low_halves(b_high) + (first & half);
        let high = a_high.mul_low_halves(b_high) + (first >> 32) + (second >> 32);
        Self { low: ((second << 32) | (lowest & half)).cast(), high: high.cast() }
    }

    /// The full products of signed 64-bit lanes.
    #[inline(always)]
    pub fn product(a: Longs<S>, b: Longs<S>) -> Self {
        let Self { low, high } = Self::unsigned_product(a, b);
        Self { low, high: high - (a.is_negative() & b) - (b.is_negative() & a) }
    }

    /// The products with factors that are not negative.
    #[inline(always)]
    pub fn times(self, factor: Longs<S>) -> Self {
        let Self { low, high } = Self::unsigned_product(self.low, factor);
        Self { low, high: high + self.high * factor }
    }

    /// The magnitudes, and the mask of the lanes that are negative. The least value stays negative.
    #[inline(always)]
    pub fn abs(self) -> (Self, Longs<S>) {
        let sign = self.high.is_negative();
        (self.with_sign(sign), sign)
    }

    /// Doubles within a few units in their last place, for values that are not negative.
    #[inline(always)]
    pub fn to_real(self) -> Reals<S> {
        // The low half counts as signed, so a set top bit carries into the high one.
        let high = (self.high - self.low.is_negative()).to_real();
        high * high.constant(2f64.powi(64)) + self.low.to_real()
    }

    #[inline(always)]
    pub fn eq(self, other: Self) -> Longs<S> {
        self.low.eq(other.low) & self.high.eq(other.high)
    }

    #[inline(always)]
    pub fn lt(self, other: Self) -> Longs<S> {
        self.high.lt(other.high) | (self.high.eq(other.high) & below(self.low, other.low))
    }
}

/// Unsigned less-than.
#[inline(always)]
fn below<S: Simd>(a: Longs<S>, b: Longs<S>) -> Longs<S> {
    a.cast::<u64>().lt(b.cast()).cast()
}

impl<S: Simd> Add for Halves<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { low, high: self.high + other.high - below(low, self.low) }
    }
}

impl<S: Simd> Sub for Halves<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { low: self.low - other.low, high: self.high - other.high + below(self.low, other.low) }
    }
}

impl<S: Simd> Mul for Halves<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let Self { low, high } = self.times(other.low);
        Self { low, high: high + self.low * other.high }
    }
}

impl<S: Simd> Divisor<S> {
    /// The quotient and remainder of dividends that are not negative: long division, by digits of 43 bits.
    #[inline(always)]
    pub fn divide_wide(self, dividend: Halves<S>) -> (Halves<S>, Longs<S>) {
        const BITS: u32 = 43;
        let (low, high) = (dividend.low.cast::<u64>(), dividend.high.cast::<u64>());
        let (mask, base) = (low.constant((1 << BITS) - 1), self.reciprocal.constant((1u64 << BITS) as f64));
        let digits = [high >> (2 * BITS - 64), (high << (64 - BITS) | low >> BITS) & mask, low & mask];
        let (first, mut remainder) = self.step(digits[0].cast(), digits[0].cast::<i64>().small_to_real());
        let mut parts = [first.cast::<u64>(); 3];
        for (part, digit) in parts.iter_mut().zip(digits).skip(1) {
            let digit = digit.cast::<i64>();
            let real = remainder.to_real() * base + digit.small_to_real();
            let (next, rest) = self.step((remainder << BITS) + digit, real);
            (*part, remainder) = (next.cast(), rest);
        }
        let high = parts[0] << (2 * BITS - 64) | parts[1] >> (64 - BITS);
        (Halves { low: (parts[1] << BITS | parts[2]).cast(), high: high.cast() }, remainder)
    }
}

/// A bound on the magnitude of many values, from the union of their bits. One test covers a whole block.
pub(crate) struct Magnitude<S: Simd>(Halves<S>);

impl<S: Simd> Magnitude<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self(Halves::splat(simd, 0))
    }

    #[inline(always)]
    pub fn include(&mut self, values: Halves<S>) {
        let sign = values.high.is_negative();
        self.0.low.include(values.low ^ sign);
        self.0.high.include(values.high ^ sign);
    }

    /// No magnitude is above two to this power.
    #[inline(always)]
    pub fn bits(&self) -> u32 {
        let (low, high) = (self.0.low.fold(0, |all, lane| all | lane), self.0.high.fold(0, |all, lane| all | lane));
        128 - (u128::from(high as u64) << 64 | u128::from(low as u64)).leading_zeros()
    }

    /// Whether some value may exceed the positive `limit` in magnitude. Those below half of it never do.
    #[inline(always)]
    pub fn may_exceed(&self, limit: i128) -> bool {
        let beyond = Halves::splat(self.0.low.simd, -1 << (127 - (limit | 1).leading_zeros()));
        ((self.0.low & beyond.low) | (self.0.high & beyond.high)).any()
    }
}
