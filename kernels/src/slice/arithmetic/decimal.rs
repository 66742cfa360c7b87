//! Operations on two decimals: how the scales line up, and the exact scalar result.

use arrow_buffer::i256;

use super::decimal_lanes::{Narrow, Product, Sum};
use super::decimal_quotient::Quotient;
use super::decimal_wide::ScaledSum;
use super::{Op, Part};
use crate::decimal::{DecimalType, Exact, MAX_DIGITS, within};
use crate::formula::{Call, Checks, Operand};
use crate::writer::Writer;
use crate::{Failure, Result};

/// An operation on decimals of given types. Its result is the exact one, rounded half up to the result's scale.
///
/// ```
/// use farro_kernels::slice::arithmetic::{Decimal, Op};
/// use farro_kernels::slice::{Checks, DecimalType, Operand};
///
/// let money = DecimalType::new(9, 2)?;
/// let third = Decimal::new(Op::Divide, money, money, DecimalType::new(12, 4)?);
/// let mut out = [0; 2];
/// third.apply(Operand::Array(&[100, 200]), Operand::Scalar(300), &mut out, Checks::ansi())?;
/// assert_eq!(out, [3333, 6667]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Decimal {
    pub(super) op: Op,
    result: DecimalType,
    /// The powers of ten that multiply the operands before the operation, and its result after it.
    pub(super) left_shift: u32,
    pub(super) right_shift: u32,
    pub(super) shift: i32,
    /// The greatest magnitude of a result.
    pub(super) limit: i128,
    /// Whether a step on the way may pass 128 bits, and `/` rounds half up.
    pub(super) wide: bool,
    /// Whether a whole quotient of too many digits fails, as in Spark.
    short_quotient: bool,
}

impl Decimal {
    /// The operation with a result type of the caller's choice. [`Op::IntegralDivide`] gives a decimal too.
    pub fn new(op: Op, left: DecimalType, right: DecimalType, result: DecimalType) -> Self {
        let [left, right, scale] = [left, right, result].map(|of| i32::from(of.scale));
        let common = left.max(right);
        let (left_shift, right_shift, shift) = match op {
            Op::Multiply => (0, 0, scale - left - right),
            Op::Divide => ((scale + right - left).max(0), (left - right - scale).max(0), 0),
            Op::IntegralDivide => (common - left, common - right, scale),
            _ => (common - left, common - right, scale - common),
        };
        let (left_shift, right_shift) = (left_shift as u32, right_shift as u32);
        Self { op, result, left_shift, right_shift, shift, limit: result.limit(), wide: true, short_quotient: false }
    }

    /// The operation as Spark has it by default: its result type, and [`Failure::DivisionImpossible`]. Of the result of
    /// [`Op::IntegralDivide`], Spark goes on to keep the low 64 bits.
    ///
    /// ```
    /// use farro_kernels::slice::DecimalType;
    /// use farro_kernels::slice::arithmetic::{Decimal, Op};
    ///
    /// let wide = DecimalType::new(38, 10)?;
    /// assert_eq!(Decimal::spark(Op::Multiply, wide, wide).result_type(), DecimalType::new(38, 6)?);
    /// # Ok::<(), farro_kernels::Error>(())
    /// ```
    pub fn spark(op: Op, left: DecimalType, right: DecimalType) -> Self {
        let short_quotient = matches!(op, Op::IntegralDivide | Op::Remainder | Op::Pmod);
        Self { short_quotient, ..Self::new(op, left, right, spark_type(op, left, right)) }
    }

    /// The type of the results.
    pub fn result_type(&self) -> DecimalType {
        self.result
    }

    /// As in arrow-rs: the precision does not bind, but every step must fit 128 bits, and `/` rounds towards zero.
    pub(crate) fn unbounded(self) -> Self {
        Self { limit: i128::MAX, wide: false, ..self }
    }

    /// The powers of ten that multiply the two operands.
    pub(crate) fn shifts(&self) -> [u32; 2] {
        [self.left_shift, self.right_shift]
    }

    /// Fills `out` with unscaled results, and returns how many rows became null.
    pub fn apply(&self, left: Operand<i128>, right: Operand<i128>, out: &mut [i128], checks: Checks) -> Result<usize> {
        self.run(Call { left, right, out: &mut Writer::over(out), checks })
    }

    pub(crate) fn run(mut self, mut call: Call<i128, i128, i128>) -> Result<usize> {
        if matches!(self.op, Op::Add | Op::Subtract) {
            for (operand, shift) in [(&mut call.left, &mut self.left_shift), (&mut call.right, &mut self.right_shift)] {
                if let Operand::Scalar(value) = operand
                    && let Some(scaled) = value.scaled_up(*shift)
                {
                    (*value, *shift) = (scaled, 0);
                }
            }
        }
        match (self.op, self.left_shift, self.right_shift, self.shift) {
            (Op::Add, 0, 0, 0) => call.run(Sum::<false>(self)),
            (Op::Subtract, 0, 0, 0) => call.run(Sum::<true>(self)),
            (Op::Add | Op::Subtract, ..=18, ..=18, 0) => call.run(ScaledSum::new(self)),
            (Op::Multiply, _, _, 0) => call.run(Product::new(self)),
            (Op::Divide, ..) => {
                let formula = Quotient::new(self, call.right);
                call.run(formula)
            }
            _ => call.run(Narrow::new(self)),
        }
    }

    /// The part of a division that the operation takes, if it is one.
    #[inline(always)]
    pub(super) fn part(&self) -> Option<Part> {
        match self.op {
            Op::Add | Op::Subtract | Op::Multiply => None,
            Op::Divide | Op::IntegralDivide => Some(Part::Quotient),
            Op::Remainder => Some(Part::Remainder),
            Op::Pmod => Some(Part::Pmod),
        }
    }

    /// The scalar twin of every vector body.
    #[inline]
    pub(super) fn row(&self, a: i128, b: i128) -> Result<i128, Failure> {
        if let Some(part) = self.part().filter(|_| b == 0) {
            return Err(part.by_zero());
        }
        match self.exact::<i128>(a, b) {
            None if self.wide => self.wide_row(a, b),
            result => within(result, self.limit),
        }
    }

    /// What overflows 256 bits is a dividend so large, or a result scaled up so far, that the result is out of range.
    #[inline(never)]
    fn wide_row(&self, a: i128, b: i128) -> Result<i128, Failure> {
        if self.short_quotient && self.quotient_is_long(a, b) == Some(true) {
            return Err(Failure::DivisionImpossible);
        }
        within(self.exact::<i256>(a, b), self.limit)
    }

    /// Whether the whole quotient has more than 39 digits before the zeros that it ends with.
    fn quotient_is_long(&self, a: i128, b: i128) -> Option<bool> {
        let (a, b) = (i256::of(a).scaled_up(self.left_shift)?, i256::of(b).scaled_up(self.right_shift)?);
        let (mut quotient, long) = (a.quotient(b)?.wrapping_abs(), i256::ONE.scaled_up(39)?);
        while quotient >= long {
            match quotient.divided(i256::of(10))? {
                (tenth, i256::ZERO) => quotient = tenth,
                _ => return Some(true),
            }
        }
        Some(false)
    }

    #[inline(always)]
    fn exact<E: Exact>(&self, a: i128, b: i128) -> Option<i128> {
        let (a, b) = (E::of(a).scaled_up(self.left_shift)?, E::of(b).scaled_up(self.right_shift)?);
        let result = match self.op {
            Op::Add => a.plus(b)?,
            Op::Subtract => a.minus(b)?,
            Op::Multiply => a.times(b)?,
            Op::Divide if self.wide => a.rounded_quotient(b)?,
            Op::Divide | Op::IntegralDivide => a.quotient(b)?,
            Op::Remainder | Op::Pmod => match a.divided(b)?.1 {
                remainder if remainder < E::of(0) && self.op == Op::Pmod => remainder.plus(b)?.divided(b)?.1,
                remainder => remainder,
            },
        };
        result.rescaled(self.shift)?.narrow()
    }
}

fn spark_type(op: Op, left: DecimalType, right: DecimalType) -> DecimalType {
    /// A result that would pass 38 digits gives up its fraction, down to this many.
    const LEAST_SCALE: u8 = 6;
    let common = left.scale.max(right.scale);
    let (whole, scale) = match op {
        Op::Add | Op::Subtract => (left.whole().max(right.whole()) + 1, common),
        Op::Multiply => (left.whole() + right.whole() + 1, left.scale + right.scale),
        Op::Divide => (left.whole() + right.scale, (left.scale + right.precision + 1).max(LEAST_SCALE)),
        Op::IntegralDivide => ((left.whole() + right.scale).max(1), 0),
        Op::Remainder | Op::Pmod => (left.whole().min(right.whole()), common),
    };
    match whole + scale {
        precision @ ..=MAX_DIGITS => DecimalType { precision, scale },
        _ => DecimalType { precision: MAX_DIGITS, scale: MAX_DIGITS.saturating_sub(whole).max(scale.min(LEAST_SCALE)) },
    }
}
