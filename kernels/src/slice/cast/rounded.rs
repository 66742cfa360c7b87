//! A float's way through a decimal and back, by which Spark rounds it.

use std::io::Write;
use std::marker::PhantomData;

use super::Digits;
use super::java::Float;
use crate::Failure;
use crate::bitmap::BLOCK;
use crate::decimal::REAL_TENS;
use crate::formula::{Formula, Staged, vectors};
use crate::number::Number;
use crate::simd::{Reals, Simd};
use crate::slice::round::Rounding;
use crate::writer::Writer;

/// The powers of ten that a double holds exactly.
const EXACT_TENS: &[f64] = REAL_TENS.split_at(23).0;

/// Rounds the digits that Java prints for the float as a double. No result is a negative zero.
#[derive(Clone, Copy)]
pub(crate) struct Rounded<F> {
    places: i32,
    rule: Rounding,
    digits: Digits,
    /// Ten to the places, or NaN to leave every row to the twin.
    factor: f64,
    of: PhantomData<F>,
}

impl<F> Rounded<F> {
    pub fn new(places: i32, rule: Rounding, digits: Digits) -> Self {
        let goes_to_nearest = matches!(rule, Rounding::TieAwayFromZero | Rounding::TieToEven);
        let factor = EXACT_TENS.get(places as usize).filter(|_| goes_to_nearest).copied().unwrap_or(f64::NAN);
        Self { places, rule, digits, factor, of: PhantomData }
    }
}

/// The float that is nearest to `digits * 10^exponent`.
fn nearest<F: Float>(digits: i64, exponent: i32) -> F {
    if let Some(power) = EXACT_TENS.get(exponent.unsigned_abs() as usize).filter(|_| digits.abs() < 1 << 53) {
        let double = if exponent < 0 { digits as f64 / power } else { digits as f64 * power };
        // Rounding twice goes wrong only where the double lands halfway between two floats.
        if size_of::<F>() == 8 || double.to_bits() << 35 != 1 << 63 {
            return F::nearest(double);
        }
    }
    let mut buffer = [0; 32];
    let mut rest = &mut buffer[..];
    write!(rest, "{digits}e{exponent}").expect("two integers fit");
    let unused = rest.len();
    let text = str::from_utf8(&buffer[..buffer.len() - unused]).ok();
    text.and_then(|text| text.parse().ok()).expect("the text is a number")
}

impl<F: Number + Float> Formula for Rounded<F> {
    type Left = F;
    type Right = ();
    type Out = F;

    fn row(&self, value: F, (): ()) -> Result<F, Failure> {
        let double = value.to::<f64>();
        if double == 0.0 || !double.is_finite() {
            return Ok(F::nearest(double + 0.0));
        }
        let (digits, exponent) = self.digits.of(double);
        let (digits, dropped) = (digits as i64 * double.signum() as i64, (-self.places - exponent).max(0));
        Ok(nearest(self.rule.drop_digits(digits.into(), dropped as u32) as i64, exponent + dropped))
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, values: &[F; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, F>) -> u64 {
        let (factor, mut results, mut doubtful) = (Reals::splat(simd, self.factor), Staged::new(), 0);
        for row in vectors::<S, f64>() {
            let scaled = Reals::convert(simd, &values[row..]) * factor;
            // The printed digits, times the factor, are within this error of `scaled`. Away from a tie, both round alike.
            let (whole, error) = (scaled.round(), scaled.abs() * factor.constant(4.0 * f64::EPSILON));
            let mut unsure = (!((scaled - whole).abs() + error).lt(factor.constant(0.5))).cast::<i64>();
            let result = whole / factor;
            if const { F::WIDTH == 4 } {
                unsure |= (result.cast::<i64>() << 35).eq(unsure.constant(i64::MIN));
            }
            doubtful |= unsure.sign_bits() << row;
            results.set(row, result);
        }
        results.finish(simd, out);
        doubtful
    }
}
