//! The vector body of decimal `/`.

use super::decimal_lanes::{Block, Upscale, on_decimals, to_real};
use super::decimal_wide::ROOMY;
use super::{ByConstant, Decimal, Part};
use crate::Failure;
use crate::decimal::{REAL_TENS, TENS, small_power};
use crate::formula::{Formula, Operand, vectors};
use crate::simd::{Divisor, Halves, Longs, Reals, Simd};
use crate::writer::Writer;

/// A result can have so many more digits than its operands that it needs long division.
#[derive(Clone, Copy)]
pub(super) struct Quotient {
    decimal: Decimal,
    right: Upscale,
    /// Ten to the left shift.
    factor: f64,
    /// A scaled dividend below the first fits, and a quotient below the second is in range.
    bounds: [f64; 2],
    /// A constant divisor that is positive, and the greatest dividend that has a 64-bit result by it.
    constant: Option<(ByConstant<i64>, i64)>,
}

/// The decimal digits that one step of a [`Divisor`] yields.
const DIGITS_PER_STEP: u32 = 14;

impl Quotient {
    pub fn new(decimal: Decimal, divisor: Operand<i128>) -> Self {
        let factor = REAL_TENS
            .get(decimal.left_shift as usize)
            .copied()
            .unwrap_or_else(|| 10f64.powi(decimal.left_shift as i32));
        let bounds = [if decimal.wide { f64::INFINITY } else { ROOMY }, 0.9 * to_real(decimal.limit)];
        let constant = match (divisor, decimal.right_shift, small_power(decimal.left_shift)) {
            (Operand::Scalar(divisor @ 2..0x4000_0000_0000_0000), 0, Some(factor)) => {
                ByConstant::new(Part::Quotient, divisor as i64).zip(Some(decimal.limit.min(1 << 62) as i64 / factor))
            }
            _ => None,
        };
        Self { decimal, right: Upscale::new(decimal.right_shift), factor, bounds, constant }
    }

    /// Appends the quotients by a constant `divisor`, and gives whether they all hold.
    #[inline(always)]
    fn by_constant<S: Simd>(&self, simd: S, a: &Block, divisor: i64, out: &mut Writer<'_, i128>) -> bool {
        let Some((reciprocal, greatest)) =
            self.constant.filter(|&(_, greatest)| a[0].unsigned_abs() <= greatest as u128)
        else {
            return false;
        };
        let factor = Longs::splat(simd, TENS[self.decimal.left_shift as usize] as i64);
        let (half, mut unfit) = (factor.constant(if self.decimal.wide { divisor / 2 } else { 0 }), Longs::zero(simd));
        for row in vectors::<S, i64>() {
            let a = Halves::load_shuffled(simd, &a[row..]);
            unfit.include(a.excess() | a.low.outside(-greatest, greatest));
            let quotient = reciprocal.quotients::<S, u64>((a.low.with_sign(a.high) * factor + half).cast());
            Halves::widen(quotient.cast::<i64>().with_sign(a.high)).push_shuffled(out);
        }
        !unfit.any()
    }

    /// The quotient of a dividend with all the digits that the shift appends, and the remainder.
    #[inline(always)]
    fn long_division<S: Simd>(&self, dividend: Halves<S>, divisor: Divisor<S>) -> (Halves<S>, Longs<S>) {
        let zero = dividend.low.constant(0);
        let (mut quotient, mut remainder) =
            if dividend.is_wide().any() { divisor.divide_wide(dividend) } else { narrow(divisor.divide(dividend.low)) };
        let mut digits = self.decimal.left_shift;
        while digits > 0 {
            let step = digits.min(DIGITS_PER_STEP);
            let (factor, low);
            factor = zero.constant(TENS[step as usize] as i64);
            (low, remainder) = divisor.step(remainder * factor, remainder.to_real() * factor.small_to_real());
            (quotient, digits) = (quotient.times(factor) + Halves { low, high: zero }, digits - step);
        }
        (quotient, remainder)
    }
}

/// A quotient that is not negative, in 128 bits, and its remainder.
#[inline(always)]
fn narrow<S: Simd>((low, remainder): (Longs<S>, Longs<S>)) -> (Halves<S>, Longs<S>) {
    (Halves { low, high: low.constant(0) }, remainder)
}

impl Formula for Quotient {
    on_decimals!(decimal);

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &Block, b: &Block, out: &mut Writer<'_, i128>) -> u64 {
        if self.by_constant(simd, a, b[0] as i64, out) {
            return 0;
        }
        out.truncate(0);
        let (factor, mut doubtful_rows) = (Reals::splat(simd, self.factor), 0);
        let low_factor = Longs::splat(simd, 10i64.wrapping_pow(self.decimal.left_shift));
        for row in vectors::<S, i64>() {
            let ((a, a_sign), (b, b_doubtful)) =
                (Halves::load(simd, &a[row..]).abs(), self.right.load(simd, &b[row..]));
            let b_sign = b.is_negative();
            let (divisor, real) = (Divisor::new(b.with_sign(b_sign)), a.to_real() * factor);
            // A divisor of zero makes the estimate infinite or NaN.
            let estimate = real * divisor.reciprocal;
            let safe =
                real.abs().lt(factor.constant(self.bounds[0])) & estimate.abs().lt(factor.constant(self.bounds[1]));
            doubtful_rows |= (a.high | b_doubtful | !safe.cast()).sign_bits() << row;
            let (mut quotient, remainder) = if estimate.gt(factor.constant((1u64 << 46) as f64)).any() {
                if real.gt(factor.constant((1u64 << 62) as f64)).any() {
                    self.long_division(a, divisor)
                } else {
                    narrow(divisor.divide(a.low * low_factor))
                }
            } else {
                narrow(divisor.step(a.low * low_factor, real))
            };
            if self.decimal.wide {
                quotient = quotient - Halves::widen(divisor.rounds_up(remainder));
            }
            quotient.with_sign(a_sign ^ b_sign).push(out);
        }
        doubtful_rows
    }
}
