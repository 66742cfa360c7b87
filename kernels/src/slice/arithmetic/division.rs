//! Quotients and remainders of integers and floats.

use std::marker::PhantomData;

use crate::Failure;
use crate::bitmap::BLOCK;
use crate::formula::{Formula, Staged, vectors};
use crate::number::Number;
use crate::simd::{Divisor, Longs, Reals, Simd};
use crate::writer::Writer;

/// What is wanted from a division.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Quotient,
    Remainder,
    Pmod,
}

impl Part {
    pub(super) fn by_zero(self) -> Failure {
        if self == Self::Quotient { Failure::DivideByZero } else { Failure::RemainderByZero }
    }

    /// This part of each lane's division, and a top bit in the doubtful lanes. `SMALL` operands have 32 bits at most.
    #[inline(always)]
    pub(super) fn of<S: Simd, const SMALL: bool>(self, a: Longs<S>, b: Longs<S>) -> (Longs<S>, Longs<S>) {
        let (a_sign, b_sign) = (a.is_negative(), b.is_negative());
        let (dividend, divisor) = (a.with_sign(a_sign), b.with_sign(b_sign));
        let (quotient, remainder) =
            if SMALL { Divisor::divide_small(dividend, divisor) } else { Divisor::new(divisor).divide(dividend) };
        // A divisor of zero, or the least value, whose magnitude stays negative.
        let doubtful = dividend | divisor | (divisor - a.constant(1));
        let remainder = remainder.with_sign(a_sign);
        match self {
            Self::Quotient => (quotient.with_sign(a_sign ^ b_sign), doubtful),
            Self::Remainder => (remainder, doubtful),
            Self::Pmod => (remainder + (b & remainder.is_negative()), doubtful | (remainder & b)),
        }
    }
}

/// Integer division, from `T`s to `O`s.
#[derive(Clone, Copy)]
pub(crate) struct Division<T, O> {
    part: Part,
    /// Whether the least value divided by -1 wraps.
    wraps: bool,
    types: PhantomData<(T, O)>,
}

impl<T, O> Division<T, O> {
    pub fn new(part: Part, wraps: bool) -> Self {
        Self { part, wraps, types: PhantomData }
    }
}

impl<T: Number, O: Number> Formula for Division<T, O> {
    type Left = T;
    type Right = T;
    type Out = O;

    fn row(&self, a: T, b: T) -> Result<O, Failure> {
        let (a, b) = (a.to_i128(), b.to_i128());
        let remainder = a.checked_rem(b).ok_or(self.part.by_zero())?;
        let result = match self.part {
            Part::Quotient => a / b,
            // Java adds bytes and shorts as ints, so only the wider types wrap here.
            Part::Pmod if remainder < 0 && T::WIDTH < 4 => (remainder + b) % b,
            Part::Pmod if remainder < 0 => T::from_i64((remainder + b) as i64).to_i128() % b,
            _ => remainder,
        };
        O::exactly(result).or(self.wraps.then(|| O::from_i64(result as i64))).ok_or(Failure::Overflow)
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &[T; BLOCK], b: &[T; BLOCK], out: &mut Writer<'_, O>) -> u64 {
        if const { T::WIDTH < 8 } || fit_words(simd, a, b) {
            self.divide::<S, true>(simd, a, b, out)
        } else {
            self.divide::<S, false>(simd, a, b, out)
        }
    }
}

/// Whether all of two blocks of longs fit 32 bits, as those of most columns do.
#[inline(always)]
fn fit_words<S: Simd, T: Number>(simd: S, a: &[T; BLOCK], b: &[T; BLOCK]) -> bool {
    let (bias, mut bits) = (Longs::splat(simd, 1 << 31), Longs::zero(simd));
    for row in vectors::<S, i64>() {
        bits |= (Longs::convert(simd, &a[row..]) + bias) | (Longs::convert(simd, &b[row..]) + bias);
    }
    !(bits.cast::<u64>() >> 32).any()
}

impl<T: Number, O: Number> Division<T, O> {
    #[inline(always)]
    fn divide<S: Simd, const SMALL: bool>(
        &self,
        simd: S,
        a: &[T; BLOCK],
        b: &[T; BLOCK],
        out: &mut Writer<'_, O>,
    ) -> u64 {
        let (mut staged, mut doubtful_rows) = (Staged::new(), 0);
        for row in vectors::<S, i64>() {
            let (a, b) = (Longs::convert(simd, &a[row..]), Longs::convert(simd, &b[row..]));
            let (result, mut doubtful) = self.part.of::<S, SMALL>(a, b);
            if const { O::WIDTH < 8 } {
                doubtful |= a.constant(O::GREATEST as i64) - result;
            } else if !T::SIGNED {
                doubtful |= a | b;
            }
            doubtful_rows |= doubtful.sign_bits() << row;
            staged.set(row, result);
        }
        staged.finish(simd, out);
        doubtful_rows
    }
}

/// Spark's `/`.
#[derive(Clone, Copy)]
pub(crate) struct Ratio<T>(PhantomData<T>);

impl<T> Ratio<T> {
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: Number> Formula for Ratio<T> {
    type Left = T;
    type Right = T;
    type Out = f64;

    fn row(&self, a: T, b: T) -> Result<f64, Failure> {
        if b.to::<f64>() == 0.0 { Err(Failure::DivideByZero) } else { Ok(a.to::<f64>() / b.to::<f64>()) }
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &[T; BLOCK], b: &[T; BLOCK], out: &mut Writer<'_, f64>) -> u64 {
        let mut zeros = 0;
        for row in vectors::<S, f64>() {
            let (a, b) = (Reals::convert(simd, &a[row..]), Reals::convert(simd, &b[row..]));
            zeros |= b.eq(Reals::zero(simd)).sign_bits() << row;
            out.push_all((a / b).register);
        }
        zeros
    }
}

/// The remainder or `pmod` of floats.
#[derive(Clone, Copy)]
pub(crate) struct Modulus<T> {
    part: Part,
    /// Whether a divisor of zero gives NaN, not a failure.
    ieee: bool,
    float: PhantomData<T>,
}

impl<T> Modulus<T> {
    pub fn spark(part: Part) -> Self {
        Self { part, ieee: false, float: PhantomData }
    }

    pub fn ieee() -> Self {
        Self { part: Part::Remainder, ieee: true, float: PhantomData }
    }
}

/// The exact remainders, and the mask of the lanes where they hold: finite ones with a quotient below 2^26.
#[inline(always)]
fn float_remainder<S: Simd>(a: Reals<S>, b: Reals<S>) -> (Reals<S>, Reals<S>) {
    let (dividend, divisor) = (a.abs(), b.abs());
    let quotient = (dividend / divisor).round();
    // The divisor is cut in two, so that each part times the quotient is exact, and then so is each difference.
    let upper = divisor & Longs::splat(a.simd, -1 << 27).cast();
    let nearest = dividend - quotient * upper - quotient * (divisor - upper);
    let remainder = nearest + (divisor & nearest.is_negative());
    (remainder | (a ^ dividend), quotient.lt(a.constant(f64::from(1 << 26))) & nearest.abs().lt(divisor))
}

impl<T: Number> Formula for Modulus<T> {
    type Left = T;
    type Right = T;
    type Out = T;

    fn row(&self, a: T, b: T) -> Result<T, Failure> {
        let (a, b) = (a.to::<f64>(), b.to::<f64>());
        match a % b {
            _ if b == 0.0 && !self.ieee => Err(Failure::RemainderByZero),
            remainder if remainder < 0.0 && self.part == Part::Pmod => {
                Ok(T::from_f64(T::from_f64(remainder + b).to::<f64>() % b))
            }
            remainder => Ok(T::from_f64(remainder)),
        }
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &[T; BLOCK], b: &[T; BLOCK], out: &mut Writer<'_, T>) -> u64 {
        let (mut staged, mut sure_rows) = (Staged::new(), 0);
        for row in vectors::<S, f64>() {
            let (a, b) = (Reals::convert(simd, &a[row..]), Reals::convert(simd, &b[row..]));
            let (mut result, mut sure) = float_remainder(a, b);
            if self.part == Part::Pmod {
                let (negative, sum) = (result.is_negative(), result + b);
                let sum = Reals::from_fn(simd, |lane| T::from_f64(sum.lane(lane)).to());
                // The sum is its own remainder, unless the divisor is negative or the sum rounded up to it.
                (result, sure) = (negative.select(sum, result), sure & (!negative | (sum.abs().lt(b))));
            }
            sure_rows |= sure.sign_bits() << row;
            staged.set(row, result);
        }
        staged.finish(simd, out);
        !sure_rows
    }
}
