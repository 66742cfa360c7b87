//! Division of integers by a constant, as a multiplication by its reciprocal (Granlund and Montgomery, 1994).

use super::Part;
use crate::Failure;
use crate::bitmap::BLOCK;
use crate::formula::{Formula, vectors};
use crate::number::Number;
use crate::simd::{Halves, Simd, Vector};
use crate::writer::Writer;

/// For integers of 32 or 64 bits. The divisor is at least 2, so no row fails, and `pmod` is the remainder of a floor.
#[derive(Clone, Copy)]
pub(crate) struct ByConstant<T> {
    divisor: T,
    /// The reciprocal, less its leading bit, and the bits that the divisor has beyond one.
    reciprocal: u64,
    shift: u32,
    /// Whether the quotient rounds down, and not towards zero.
    floor: bool,
    remainder: bool,
}

impl<T: Number> ByConstant<T> {
    pub fn new(part: Part, divisor: T) -> Option<Self> {
        let value = u64::try_from(divisor.to_i128()).ok().filter(|&value| value >= 2)?;
        let shift = (value - 1).ilog2();
        let excess = (2u128 << shift) - u128::from(value);
        let reciprocal = ((excess << (8 * T::WIDTH)) / u128::from(value) + 1) as u64;
        Some(Self { divisor, reciprocal, shift, floor: part == Part::Pmod, remainder: part != Part::Quotient })
    }

    /// The quotient, rounded down.
    pub fn floor(divisor: T) -> Option<Self> {
        Self::new(Part::Quotient, divisor).map(|formula| Self { floor: true, ..formula })
    }

    /// The quotients of unsigned lanes `U`, which are as wide as `T`.
    #[inline(always)]
    pub(super) fn quotients<S: Simd, U: Number>(&self, dividends: Vector<S, U>) -> Vector<S, U> {
        let (longs, reciprocal) = (dividends.cast::<u64>(), Vector::splat(dividends.simd, self.reciprocal));
        let high = if T::WIDTH == 8 {
            Halves::unsigned_product(longs.cast(), reciprocal.cast()).high.cast()
        } else {
            let odd = (longs >> 32).mul_low_halves(reciprocal) & longs.constant(u64::MAX << 32);
            (longs.mul_low_halves(reciprocal) >> 32 | odd).cast()
        };
        (((dividends - high) >> 1) + high) >> self.shift
    }
}

impl<T: Number> Formula for ByConstant<T> {
    type Left = T;
    type Right = ();
    type Out = T;

    fn row(&self, value: T, (): ()) -> Result<T, Failure> {
        let (value, divisor) = (value.to_i128(), self.divisor.to_i128());
        let quotient = if self.floor { value.div_euclid(divisor) } else { value / divisor };
        Ok(T::from_i64(if self.remainder { value - quotient * divisor } else { quotient } as i64))
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, values: &[T; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, T>) -> u64 {
        // The floor of a negative number is the complement of its complement's quotient.
        let negates = Vector::<S, T>::splat(simd, T::from_i64(-i64::from(!self.floor)));
        for row in vectors::<S, T>() {
            let values = Vector::<S, T>::load(simd, &values[row..]);
            let sign = if T::SIGNED { values.is_negative() } else { Vector::zero(simd) };
            let magnitudes = (values ^ sign) - (sign & negates);
            let quotients = match T::WIDTH {
                8 => self.quotients::<S, u64>(magnitudes.cast()).cast::<T>(),
                _ => self.quotients::<S, u32>(magnitudes.cast()).cast(),
            };
            let quotients = (quotients ^ sign) - (sign & negates);
            out.push_all(
                if self.remainder { values - quotients * values.constant(self.divisor) } else { quotients }.register,
            );
        }
        0
    }
}
