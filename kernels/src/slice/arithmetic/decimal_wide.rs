//! The vector bodies of decimal arithmetic on all 128 bits. Only a divisor must fit 64.

use super::decimal_lanes::{Block, on_decimals};
use super::ring::whole_block;
use super::{Decimal, Op, Part};
use crate::Failure;
use crate::decimal::TENS;
use crate::formula::{Formula, vectors};
use crate::simd::{Divisor, Halves, Longs, Magnitude, Reals, Simd};
use crate::writer::Writer;

/// A step whose estimate is below this fits 128 bits, and so does the sum of two such.
pub(super) const ROOMY: f64 = (1u128 << 125) as f64;

/// A sum or difference at the greater of two scales, which are at most 18 apart.
#[derive(Clone, Copy)]
pub(super) struct ScaledSum {
    decimal: Decimal,
    factor: i64,
}

impl ScaledSum {
    pub fn new(decimal: Decimal) -> Self {
        Self { decimal, factor: TENS[decimal.left_shift.max(decimal.right_shift) as usize] as i64 }
    }
}

impl Formula for ScaledSum {
    on_decimals!(decimal);

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &Block, b: &Block, out: &mut Writer<'_, i128>) -> u64 {
        let (swapped, subtracts) = (self.decimal.right_shift > 0, self.decimal.op == Op::Subtract);
        let (coarse, fine) = if swapped { (b, a) } else { (a, b) };
        let (factor, mut results) = (Longs::splat(simd, self.factor), Magnitude::new(simd));
        // High halves within this leave a product within 2^125.
        let (roomy, mut highs) = (1i64 << (60 - self.factor.ilog2()), Longs::zero(simd));
        for row in vectors::<S, i64>() {
            let (coarse, fine) =
                (Halves::load_shuffled(simd, &coarse[row..]), Halves::load_shuffled(simd, &fine[row..]));
            let scaled = coarse.times(factor);
            let result = match (subtracts, swapped) {
                (false, _) => scaled + fine,
                (true, false) => scaled - fine,
                (true, true) => fine - scaled,
            };
            highs.include(coarse.high + factor.constant(roomy));
            // A result that wrapped is then itself beyond 2^126.
            results.include(result);
            result.push_shuffled(out);
        }
        whole_block((highs & factor.constant(-2 * roomy)).any() | results.may_exceed(self.decimal.limit))
    }
}

/// Magnitudes and their signs, with a top bit in the lanes that may be wrong.
#[derive(Clone, Copy)]
pub(crate) struct Signed<S: Simd> {
    magnitude: Halves<S>,
    sign: Longs<S>,
    doubtful: Longs<S>,
}

impl<S: Simd> Signed<S> {
    #[inline(always)]
    pub fn new(values: Halves<S>) -> Self {
        let (magnitude, sign) = values.abs();
        Self { magnitude, sign, doubtful: magnitude.high }
    }

    /// Times ten to a power of at most 18.
    #[inline(always)]
    fn scaled_up(self, exponent: u32) -> Self {
        if exponent == 0 {
            return self;
        }
        let power = self.sign.constant(TENS[exponent as usize] as i64);
        self.unless_large(self.magnitude.times(power), self.magnitude.to_real() * power.to_real())
    }

    /// Times ten to a power from -18 to 18, rounded half up.
    #[inline(always)]
    pub fn rescaled(self, exponent: i32) -> Self {
        if exponent >= 0 {
            return self.scaled_up(exponent as u32);
        }
        let divisor = Divisor::new(self.sign.constant(TENS[exponent.unsigned_abs() as usize] as i64));
        let (quotient, remainder) = divisor.divide_wide(self.magnitude);
        Self { magnitude: quotient - Halves::widen(divisor.rounds_up(remainder)), ..self }
    }

    #[inline(always)]
    fn unless_large(self, magnitude: Halves<S>, estimate: Reals<S>) -> Self {
        Self { magnitude, doubtful: self.doubtful | estimate.abs().gt(estimate.constant(ROOMY)).cast(), ..self }
    }

    #[inline(always)]
    fn values(self) -> Halves<S> {
        self.magnitude.with_sign(self.sign)
    }

    /// Appends the values, and gives a bit for each that may be wrong or is beyond `limit`.
    #[inline(always)]
    pub fn push(self, limit: i128, out: &mut Writer<'_, i128>) -> u64 {
        self.values().push(out);
        (self.doubtful | Halves::splat(self.sign.simd, limit).lt(self.magnitude)).sign_bits()
    }
}

/// Any operation but `/` whose steps all fit 128 bits.
#[inline(always)]
pub(super) fn any_operation<S: Simd>(of: &Decimal, simd: S, a: &Block, b: &Block, out: &mut Writer<'_, i128>) -> u64 {
    if of.left_shift.max(of.right_shift).max(of.shift.unsigned_abs()) > 18 {
        out.push_all([0i128; 64]);
        return u64::MAX;
    }
    let mut doubtful_rows = 0;
    for row in vectors::<S, i64>() {
        let a = Signed::new(Halves::load(simd, &a[row..])).scaled_up(of.left_shift);
        let b = Signed::new(Halves::load(simd, &b[row..])).scaled_up(of.right_shift);
        let (x, y, doubtful) = (a.magnitude, b.magnitude, a.doubtful | b.doubtful);
        let both = Signed { magnitude: x, sign: a.sign ^ b.sign, doubtful };
        let result = match (of.op, of.part()) {
            (_, Some(part)) => {
                let (quotient, remainder) = Divisor::new(y.low).divide_wide(x);
                let unfit = y.is_wide() | y.low | (y.low - y.low.constant(1));
                // A negative remainder takes another step for `pmod`.
                let doubtful = doubtful | unfit | (a.sign & a.sign.constant(-i64::from(part == Part::Pmod)));
                match part {
                    Part::Quotient => Signed { magnitude: quotient, doubtful, ..both },
                    _ => Signed { magnitude: Halves::widen(remainder), sign: a.sign, doubtful },
                }
            }
            (Op::Multiply, _) => both.unless_large(x * y, x.to_real() * y.to_real()),
            (op, _) => {
                let sum = Signed::new(if op == Op::Add { a.values() + b.values() } else { a.values() - b.values() });
                Signed { doubtful: doubtful | (x.high | y.high) << 1, ..sum }
            }
        };
        doubtful_rows |= result.rescaled(of.shift).push(of.limit, out) << row;
    }
    doubtful_rows
}
