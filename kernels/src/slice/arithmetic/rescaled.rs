//! Arithmetic on decimals of 32 or 64 bits: that of integers, after one side is brought to a greater scale.

use bytemuck::Zeroable;

use super::ring::whole_block;
use crate::Failure;
use crate::bitmap::BLOCK;
use crate::formula::{Formula, vectors};
use crate::number::Number;
use crate::simd::{Simd, Vector};
use crate::writer::Writer;

#[derive(Clone, Copy)]
pub(crate) struct Rescaled<T, F> {
    formula: F,
    factor: T,
    /// Whether the factor is the right operand's.
    right: bool,
}

impl<T: Number, F> Rescaled<T, F> {
    /// `None` if ten to the greater shift does not fit. The other shift is 0.
    pub fn new(formula: F, [left, right]: [u32; 2]) -> Option<Self> {
        Some(Self { formula, factor: T::exactly(10i128.checked_pow(left.max(right))?)?, right: right > 0 })
    }
}

impl<T: Number, F: Formula<Left = T, Right = T, Out = T>> Formula for Rescaled<T, F> {
    type Left = T;
    type Right = T;
    type Out = T;

    fn row(&self, a: T, b: T) -> Result<T, Failure> {
        let scaled = |value: T| T::exactly(value.to_i128() * self.factor.to_i128()).ok_or(Failure::DecimalOverflow);
        if self.right { self.formula.row(a, scaled(b)?) } else { self.formula.row(scaled(a)?, b) }
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &[T; BLOCK], b: &[T; BLOCK], out: &mut Writer<'_, T>) -> u64 {
        let (coarse, mut scaled) = (if self.right { b } else { a }, <[T; BLOCK]>::zeroed());
        // Values within this power of two have products that fit.
        let roomy = 1i64 << (8 * T::WIDTH as u32 - 2 - self.factor.to::<i64>().ilog2());
        let (factor, mut bits) = (Vector::<S, T>::splat(simd, self.factor), Vector::zero(simd));
        for row in vectors::<S, T>() {
            let values = Vector::load(simd, &coarse[row..]);
            bits.include(values + factor.constant(T::from_i64(roomy)));
            (values * factor).store(&mut scaled[row..]);
        }
        let (a, b) = if self.right { (a, &scaled) } else { (&scaled, b) };
        self.formula.block(simd, a, b, out)
            | whole_block((bits & factor.constant(T::from_i64(roomy.wrapping_mul(-2)))).any())
    }
}
