//! Whole powers of doubles, with the bits that the maths library gives.
//!
//! The vector body keeps each product as the sum of two doubles, and so knows the correctly rounded power. `pow` in glibc,
//! and in musl since 1.2, is off by under 0.52 of the last place for results within 2^±256, so it rounds the same way
//! unless the power is almost halfway between two doubles. Those rows, one in 17, go to the library.

use std::num::NonZeroU8;

use crate::Failure;
use crate::bitmap::BLOCK;
use crate::formula::{Formula, vectors};
use crate::simd::{Reals, Simd};
use crate::writer::Writer;

/// Other systems' libraries state no such bound.
const IS_ERROR_BOUNDED: bool = cfg!(target_os = "linux");

#[derive(Clone, Copy)]
pub(super) struct Power {
    exponent: u8,
    /// The magnitude whose power is at most 2^256. The library's error grows with the result's logarithm.
    greatest: f64,
}

impl Power {
    pub fn new(exponent: NonZeroU8) -> Self {
        Self { exponent: exponent.get(), greatest: 2_f64.powi(256 / i32::from(exponent.get())) }
    }
}

/// Veltkamp's split into two parts of 26 bits, whose products are exact.
#[inline(always)]
fn split<S: Simd>(value: Reals<S>) -> (Reals<S>, Reals<S>) {
    let scaled = value * value.constant(f64::from((1 << 27) + 1));
    let upper = scaled - (scaled - value);
    (upper, value - upper)
}

impl Formula for Power {
    type Left = f64;
    type Right = ();
    type Out = f64;

    fn row(&self, base: f64, (): ()) -> Result<f64, Failure> {
        Ok(base.powf(self.exponent.into()))
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, bases: &[f64; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, f64>) -> u64 {
        let (zero, mut sure_rows) = (Reals::zero(simd), 0);
        let (least, greatest) = (zero.constant(1.0 / self.greatest), zero.constant(self.greatest));
        for row in vectors::<S, f64>() {
            let base = Reals::load(simd, &bases[row..]);
            let ((upper, lower), mut high, mut low) = (split(base), base, zero);
            for _ in 1..self.exponent {
                let ((a, b), product) = (split(high), high * base);
                (high, low) = (product, low * base + (a * upper - product + a * lower + b * upper + b * lower));
            }
            let power = high + low;
            let is_clear = (power + (high - power + low) * zero.constant(1.0 + 1.0 / 16.0)).eq(power);
            let is_in_range = (base.abs().gt(least) & base.abs().lt(greatest)) | base.eq(zero);
            sure_rows |= (is_clear & is_in_range).sign_bits() << row;
            // A sum of two zeros loses the sign.
            out.push_all((power | (high & zero.constant(-0.0))).register);
        }
        if IS_ERROR_BOUNDED { !sure_rows } else { u64::MAX }
    }
}
