//! Addition, subtraction and multiplication of integers and floats.

use std::marker::PhantomData;

use crate::bitmap::BLOCK;
use crate::formula::{Call, Formula, Mode, Staged, vectors};
use crate::number::Number;
use crate::simd::{Longs, Simd, Vector};
use crate::writer::Writer;
use crate::{Failure, Result};

pub(crate) const ADD: u8 = 0;
pub(crate) const SUBTRACT: u8 = 1;
pub(crate) const MULTIPLY: u8 = 2;
/// For [`Plain`] on floats only.
pub(crate) const DIVIDE: u8 = 3;

pub(crate) fn ring<T: Number, const OP: u8>(call: Call<T, T, T>) -> Result<usize> {
    if const { T::FLOAT } || call.checks.mode == Mode::Legacy {
        call.run(Plain::<T, OP>::new())
    } else {
        call.run(Checked::<T, OP>(PhantomData))
    }
}

#[inline(always)]
fn apply<S: Simd, T: Number, const OP: u8>(a: Vector<S, T>, b: Vector<S, T>) -> Vector<S, T> {
    match OP {
        ADD => a + b,
        SUBTRACT => a - b,
        MULTIPLY if const { T::WIDTH == 1 } => {
            // No level multiplies bytes, so the even and the odd ones each take a 16-bit multiply.
            let (a, b) = (a.cast::<u16>(), b.cast::<u16>());
            ((a * b) & a.constant(0xFF) | ((a >> 8) * (b & a.constant(0xFF00)))).cast()
        }
        MULTIPLY => a * b,
        _ => a / b,
    }
}

/// An integer result modulo 2^128, which is exact for all but products of two `u64`s.
#[inline(always)]
fn exact<T: Number, const OP: u8>(a: T, b: T) -> i128 {
    let (a, b) = (a.to_i128(), b.to_i128());
    match OP {
        ADD => a + b,
        SUBTRACT => a - b,
        _ => a.wrapping_mul(b),
    }
}

/// What the hardware does: integers wrap, and floats follow IEEE 754.
#[derive(Clone, Copy)]
pub(crate) struct Plain<T, const OP: u8>(PhantomData<T>);

impl<T, const OP: u8> Plain<T, OP> {
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: Number, const OP: u8> Formula for Plain<T, OP> {
    type Left = T;
    type Right = T;
    type Out = T;

    fn row(&self, a: T, b: T) -> Result<T, Failure> {
        if !T::FLOAT {
            return Ok(T::from_i64(exact::<T, OP>(a, b) as i64));
        }
        // A double has more than twice the bits of a float, so rounding by way of one changes nothing.
        let (a, b) = (a.to::<f64>(), b.to::<f64>());
        Ok(T::from_f64(match OP {
            ADD => a + b,
            SUBTRACT => a - b,
            MULTIPLY => a * b,
            _ => a / b,
        }))
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &[T; BLOCK], b: &[T; BLOCK], out: &mut Writer<'_, T>) -> u64 {
        for row in vectors::<S, T>() {
            out.push_all(apply::<S, T, OP>(Vector::load(simd, &a[row..]), Vector::load(simd, &b[row..])).register);
        }
        0
    }
}

/// Integers whose result must fit their type.
#[derive(Clone, Copy)]
pub(crate) struct Checked<T, const OP: u8>(pub PhantomData<T>);

impl<T: Number, const OP: u8> Formula for Checked<T, OP> {
    type Left = T;
    type Right = T;
    type Out = T;

    fn row(&self, a: T, b: T) -> Result<T, Failure> {
        // A product of `u64`s that wraps comes out negative, and so out of range too.
        T::exactly(exact::<T, OP>(a, b)).ok_or(if T::WIDTH < 4 { Failure::ShortOverflow } else { Failure::Overflow })
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, a: &[T; BLOCK], b: &[T; BLOCK], out: &mut Writer<'_, T>) -> u64 {
        match const { (OP, T::WIDTH) } {
            (MULTIPLY, 1) => multiply_widened::<S, T, i16>(simd, a, b, out),
            (MULTIPLY, 2) => multiply_widened::<S, T, i32>(simd, a, b, out),
            (MULTIPLY, 8) => multiply_longs(simd, a, b, out),
            _ => {
                let mut overflows = Vector::<S, T>::zero(simd);
                for row in vectors::<S, T>() {
                    let (a, b) = (Vector::<S, T>::load(simd, &a[row..]), Vector::load(simd, &b[row..]));
                    let result = apply::<S, T, OP>(a, b);
                    overflows.include(match const { (OP, T::SIGNED) } {
                        (ADD, true) => (result ^ a) & (result ^ b),
                        (ADD, false) => result.lt(a),
                        (SUBTRACT, true) => (a ^ b) & (result ^ a),
                        (SUBTRACT, false) => a.lt(b),
                        _ => word_product_may_overflow(a, b),
                    });
                    out.push_all(result.register);
                }
                whole_block(overflows.sign_bits() != 0)
            }
        }
    }
}

#[inline(always)]
pub(super) fn whole_block(doubtful: bool) -> u64 {
    if doubtful { u64::MAX } else { 0 }
}

/// The mask of 32-bit lanes whose product is out of range or within rounding error of that.
#[inline(always)]
fn word_product_may_overflow<S: Simd, T: Number>(a: Vector<S, T>, b: Vector<S, T>) -> Vector<S, T> {
    let left = Vector::<S, f32>::from_fn(a.simd, |lane| a.lane(lane).to());
    let estimate =
        (left * Vector::from_fn(a.simd, |lane| b.lane(lane).to())).cast::<i32>() & Vector::splat(a.simd, i32::MAX);
    estimate.cast::<f32>().gt(Vector::splat(a.simd, T::GREATEST as f32 * (1.0 - 4.0 * f32::EPSILON))).cast()
}

/// Multiplies in lanes of twice the width. An unsigned product that passes their sign bit is out of range too.
#[inline(always)]
fn multiply_widened<S: Simd, T: Number, W: Number>(simd: S, a: &[T], b: &[T], out: &mut Writer<'_, T>) -> u64 {
    let (mut staged, mut doubtful) = (Staged::new(), 0);
    for row in vectors::<S, W>() {
        let product = Vector::<S, W>::convert(simd, &a[row..]) * Vector::convert(simd, &b[row..]);
        doubtful |= product.outside(W::from_i64(T::LEAST as i64), W::from_i64(T::GREATEST as i64)).sign_bits() << row;
        staged.set(row, product);
    }
    staged.finish(simd, out);
    doubtful
}

#[inline(always)]
fn multiply_longs<S: Simd, T: Number>(simd: S, a: &[T], b: &[T], out: &mut Writer<'_, T>) -> u64 {
    // Most 64-bit columns hold 32-bit values, whose products take one instruction. The first row says whether to try.
    let bias = if T::SIGNED { 1 << 31 } else { 0 };
    if (a[0].to::<u64>().wrapping_add(bias) | b[0].to::<u64>().wrapping_add(bias)) >> 32 == 0 {
        let (bias, mut bits) = (Vector::<S, u64>::splat(simd, bias), Vector::zero(simd));
        for row in vectors::<S, T>() {
            let (a, b) = (Vector::<S, T>::load(simd, &a[row..]), Vector::load(simd, &b[row..]));
            bits.include((a.cast() + bias) | (b.cast() + bias));
            out.push_all(a.mul_low_halves(b).register);
        }
        if !(bits >> 32).any() {
            return 0;
        }
        out.truncate(0);
    }
    // The union of each side's magnitudes bounds all the products, so that most blocks need one test.
    let [mut a_bits, mut b_bits] = [Longs::zero(simd); 2];
    for row in vectors::<S, T>() {
        let (a, b) = (Longs::load(simd, &a[row..]), Longs::load(simd, &b[row..]));
        a_bits.include(if T::SIGNED { a ^ a.is_negative() } else { a });
        b_bits.include(if T::SIGNED { b ^ b.is_negative() } else { b });
        out.push_all((a * b).register);
    }
    let one = Longs::splat(simd, 1);
    if (a_bits | b_bits | product_may_overflow(a_bits + one, b_bits + one)).sign_bits() == 0 {
        return 0;
    }
    // Loading again is cheaper than the spills that keeping the operands would take.
    let ((a, b), mut doubtful) = (std::hint::black_box((a, b)), 0);
    for row in vectors::<S, T>() {
        let (a, b) = (Longs::load(simd, &a[row..]), Longs::load(simd, &b[row..]));
        let beyond_signed = if T::SIGNED { Longs::zero(simd) } else { a | b };
        doubtful |= (product_may_overflow(a, b) | beyond_signed).sign_bits() << row;
    }
    doubtful
}

/// The mask of lanes whose product is beyond 64 bits or within rounding error of that.
#[inline(always)]
pub(super) fn product_may_overflow<S: Simd>(a: Longs<S>, b: Longs<S>) -> Longs<S> {
    let estimate = (a.to_real() * b.to_real()).abs();
    estimate.gt(estimate.constant((i64::MAX - (1 << 14)) as f64)).cast()
}
