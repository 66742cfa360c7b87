//! The vector bodies of decimal arithmetic that start with operands of 64 bits, which most fit whatever their declared
//! precision. A block with wider ones goes on to 128-bit lanes.

use super::decimal_wide::any_operation;
use super::ring::{product_may_overflow, whole_block};
use super::{Decimal, Op};
use crate::Failure;
use crate::bitmap::BLOCK;
use crate::decimal::small_power;
use crate::formula::{Formula, vectors};
use crate::simd::{Divisor, Halves, Longs, Magnitude, Reals, Simd};
use crate::writer::Writer;

pub(super) type Block = [i128; BLOCK];

/// The parts of a [`Formula`] that all bodies share.
macro_rules! on_decimals {
    ($decimal:tt) => {
        type Left = i128;
        type Right = i128;
        type Out = i128;

        #[inline]
        fn row(&self, a: i128, b: i128) -> Result<i128, Failure> {
            self.$decimal.row(a, b)
        }
    };
}
pub(super) use on_decimals;

/// A sum or difference at one scale.
#[derive(Clone, Copy)]
pub(super) struct Sum<const SUBTRACT: bool>(pub Decimal);

impl<const SUBTRACT: bool> Formula for Sum<SUBTRACT> {
    on_decimals!(0);

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &Block, b: &Block, out: &mut Writer<'_, i128>) -> u64 {
        let (mut magnitude, mut huge) = (Magnitude::new(simd), Longs::zero(simd));
        for row in vectors::<S, i64>() {
            let (a, b) = (Halves::load_shuffled(simd, &a[row..]), Halves::load_shuffled(simd, &b[row..]));
            let result = if SUBTRACT { a - b } else { a + b };
            magnitude.include(result);
            // A result that wrapped is itself beyond 2^126, unless both operands are.
            huge.include(a.high + a.high.constant(1 << 62));
            result.push_shuffled(out);
        }
        whole_block(magnitude.may_exceed(self.0.limit) | (huge.sign_bits() != 0))
    }
}

/// A product at the sum of the scales, and its limit as a double.
#[derive(Clone, Copy)]
pub(super) struct Product(Decimal, f64);

impl Product {
    pub fn new(decimal: Decimal) -> Self {
        Self(decimal, to_real(decimal.limit))
    }
}

/// A limit as a double, a little off. `as` on an `i128` is a call that takes longer than a block.
pub(super) fn to_real(limit: i128) -> f64 {
    (limit >> 64) as i64 as f64 * 2f64.powi(64) + limit as u64 as f64
}

impl Formula for Product {
    on_decimals!(0);

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &Block, b: &Block, out: &mut Writer<'_, i128>) -> u64 {
        let limit = self.0.limit;
        // The first row says whether to try 32-bit operands, whose products take one instruction and cannot overflow.
        if limit >= 1 << 62 && i32::try_from(a[0]).is_ok() && i32::try_from(b[0]).is_ok() {
            let (bias, mut lows, mut highs) = (Longs::splat(simd, 1 << 31), Longs::zero(simd), Longs::zero(simd));
            for row in vectors::<S, i64>() {
                let (a, b) = (Halves::load_shuffled(simd, &a[row..]), Halves::load_shuffled(simd, &b[row..]));
                lows.include((a.low + bias) | (b.low + bias));
                highs.include(a.excess() | b.excess());
                Halves::widen(a.low.mul_low_halves(b.low)).push_shuffled(out);
            }
            if !((lows.cast::<u64>() >> 32) | highs.cast()).any() {
                return 0;
            }
            out.truncate(0);
        }
        if starts_narrow(a, b) {
            let (mut magnitude, mut excess) = (Magnitude::new(simd), Longs::zero(simd));
            for row in vectors::<S, i64>() {
                let (a, b) = (Halves::load_shuffled(simd, &a[row..]), Halves::load_shuffled(simd, &b[row..]));
                let product = Halves::product(a.low, b.low);
                excess.include(a.excess() | b.excess());
                magnitude.include(product);
                product.push_shuffled(out);
            }
            if !excess.any() {
                return whole_block(magnitude.may_exceed(limit));
            }
            out.truncate(0);
        }
        let (mut left, mut right) = (Magnitude::new(simd), Magnitude::new(simd));
        for row in vectors::<S, i64>() {
            let (a, b) = (Halves::load_shuffled(simd, &a[row..]), Halves::load_shuffled(simd, &b[row..]));
            left.include(a);
            right.include(b);
            (a * b).push_shuffled(out);
        }
        if left.bits() + right.bits() <= limit.ilog2() {
            return 0;
        }
        // The greatest operands of the two sides may be in different rows, or under nulls.
        let (bound, mut doubtful) = (Reals::splat(simd, 0.999 * self.1), 0);
        for row in vectors::<S, i64>() {
            let (a, b) = (Halves::load(simd, &a[row..]).abs().0, Halves::load(simd, &b[row..]).abs().0);
            doubtful |= ((a.to_real() * b.to_real()).abs().gt(bound).cast() | a.high | b.high).sign_bits() << row;
        }
        doubtful
    }
}

/// Whether the first row fits 64 bits, which says whether to try that for its block.
#[inline(always)]
fn starts_narrow(a: &Block, b: &Block) -> bool {
    i64::try_from(a[0]).is_ok() && i64::try_from(b[0]).is_ok()
}

/// Brings decimals to a greater scale in 64-bit lanes.
#[derive(Clone, Copy)]
pub(super) struct Upscale {
    factor: i64,
    /// The greatest magnitude whose product is below 2^62, which leaves room for a sum.
    greatest: i64,
}

impl Upscale {
    pub fn new(shift: u32) -> Self {
        let factor = small_power(shift);
        Self { factor: factor.unwrap_or(0), greatest: factor.map_or(0, |factor| i64::MAX / 2 / factor) }
    }

    /// The products, and the mask of lanes where they do not hold.
    #[inline(always)]
    fn apply<S: Simd>(self, values: Longs<S>) -> (Longs<S>, Longs<S>) {
        let product = if self.factor == 1 { values } else { values * values.constant(self.factor) };
        (product, values.outside(-self.greatest, self.greatest))
    }

    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, values: &[i128]) -> (Longs<S>, Longs<S>) {
        let values = Halves::load(simd, values);
        let (product, doubtful) = self.apply(values.low);
        (product, doubtful | values.is_wide())
    }
}

/// Any operation but `/`, in 64 bits where its steps all fit.
#[derive(Clone, Copy)]
pub(super) struct Narrow {
    decimal: Decimal,
    left: Upscale,
    right: Upscale,
    result: Upscale,
    /// What divides the result, if a 64-bit number can.
    divisor: Option<i64>,
}

impl Narrow {
    pub fn new(decimal: Decimal) -> Self {
        let [left, right, result] =
            [decimal.left_shift, decimal.right_shift, decimal.shift.max(0) as u32].map(Upscale::new);
        Self { decimal, left, right, result, divisor: small_power(decimal.shift.min(0).unsigned_abs()) }
    }
}

impl Formula for Narrow {
    on_decimals!(decimal);

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &Block, b: &Block, out: &mut Writer<'_, i128>) -> u64 {
        /// The scalar twin is quicker for this many rows than 128-bit lanes are for a block.
        const FEW: u32 = 4;
        if starts_narrow(a, b) {
            let doubtful = self.narrow(simd, a, b, out);
            if doubtful.count_ones() <= FEW {
                return doubtful;
            }
            out.truncate(0);
        }
        any_operation(&self.decimal, simd, a, b, out)
    }
}

impl Narrow {
    #[inline(always)]
    fn narrow<S: Simd>(&self, simd: S, a: &Block, b: &Block, out: &mut Writer<'_, i128>) -> u64 {
        let limit = self.decimal.limit.min(i64::MAX.into()) as i64;
        let divisor = Divisor::new(Longs::splat(simd, self.divisor.unwrap_or(1)));
        let mut doubtful_rows = whole_block(self.divisor.is_none());
        for row in vectors::<S, i64>() {
            let ((a, a_doubtful), (b, b_doubtful)) =
                (self.left.load(simd, &a[row..]), self.right.load(simd, &b[row..]));
            let (mut result, mut doubtful) = match (self.decimal.op, self.decimal.part()) {
                (_, Some(part)) => part.of::<S, false>(a, b),
                (Op::Add, _) => (a + b, Longs::zero(simd)),
                (Op::Subtract, _) => (a - b, Longs::zero(simd)),
                _ => (a * b, product_may_overflow(a, b)),
            };
            if self.decimal.shift < 0 {
                let sign = result.is_negative();
                let (quotient, remainder) = divisor.divide(result.with_sign(sign));
                result = (quotient - divisor.rounds_up(remainder)).with_sign(sign);
            } else if self.decimal.shift > 0 {
                let (product, too_large) = self.result.apply(result);
                (result, doubtful) = (product, doubtful | too_large);
            }
            doubtful_rows |= (doubtful | a_doubtful | b_doubtful | result.outside(-limit, limit)).sign_bits() << row;
            Halves::widen(result).push(out);
        }
        doubtful_rows
    }
}
