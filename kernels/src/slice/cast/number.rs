//! Casts between integers and floats.

use std::marker::PhantomData;

use crate::Failure;
use crate::bitmap::BLOCK;
use crate::formula::{Formula, Staged, vectors};
use crate::number::Number;
use crate::simd::{Longs, Reals, Simd, Vector};
use crate::writer::Writer;

/// Any cast but that of a float to an integer.
#[derive(Clone, Copy)]
pub(super) struct Converted<F, T> {
    wraps: bool,
    types: PhantomData<(F, T)>,
}

impl<F: Number, T: Number> Converted<F, T> {
    const NARROWS: bool = !T::FLOAT && (F::LEAST < T::LEAST || F::GREATEST > T::GREATEST);

    pub fn new(wraps: bool) -> Self {
        Self { wraps, types: PhantomData }
    }
}

impl<F: Number, T: Number> Formula for Converted<F, T> {
    type Left = F;
    type Right = ();
    type Out = T;

    fn row(&self, value: F, (): ()) -> Result<T, Failure> {
        if Self::NARROWS && !self.wraps {
            T::exactly(value.to_i128()).ok_or(Failure::CastOverflow)
        } else {
            Ok(value.to())
        }
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, values: &[F; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, T>) -> u64 {
        for row in vectors::<S, T>() {
            out.push_all(Vector::<S, T>::convert(simd, &values[row..]).register);
        }
        let mut overflows = 0;
        if Self::NARROWS && !self.wraps {
            let least = F::from_i64(F::LEAST.max(T::LEAST) as i64);
            let greatest = F::from_i64(F::GREATEST.min(T::GREATEST) as i64);
            for row in vectors::<S, F>() {
                overflows |= Vector::<S, F>::load(simd, &values[row..]).outside(least, greatest).sign_bits() << row;
            }
        }
        overflows
    }
}

/// The cast of a float to an integer.
#[derive(Clone, Copy)]
pub(crate) struct Truncated<F, T> {
    wraps: bool,
    types: PhantomData<(F, T)>,
}

impl<F, T> Truncated<F, T> {
    pub fn new(wraps: bool) -> Self {
        Self { wraps, types: PhantomData }
    }
}

/// Spark's checked cast. It compares with the greatest integer as a double, which for 64 bits is one too high.
pub(super) fn checked_integer<T: Number>(value: f64) -> Result<T, Failure> {
    let fits = value.floor() <= T::GREATEST as f64 && value.ceil() >= T::LEAST as f64;
    if fits { Ok(T::from_f64(value)) } else { Err(Failure::CastOverflow) }
}

impl<F: Number, T: Number> Formula for Truncated<F, T> {
    type Left = F;
    type Right = ();
    type Out = T;

    fn row(&self, value: F, (): ()) -> Result<T, Failure> {
        match self.wraps {
            true if T::WIDTH < 4 => Ok(T::from_i64(value.to::<i32>().into())),
            true => Ok(value.to()),
            false => checked_integer(value.to()),
        }
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, values: &[F; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, T>) -> u64 {
        const ROUNDABLE: i128 = 1 << 50;
        let (below, above) = (T::LEAST.max(-ROUNDABLE) - 1, T::GREATEST.min(ROUNDABLE) + 1);
        let (below, above) = (Reals::splat(simd, below as f64), Reals::splat(simd, above as f64));
        let (mut staged, mut sure) = (Staged::new(), 0);
        for row in vectors::<S, f64>() {
            let value = Reals::convert(simd, &values[row..]);
            sure |= (value.gt(below) & value.lt(above)).sign_bits() << row;
            let magnitude = value.abs();
            let whole: Longs<S> = magnitude.round_to_long() + magnitude.round().gt(magnitude).cast();
            staged.set(row, whole.with_sign(value.is_negative().cast()));
        }
        staged.finish(simd, out);
        !sure
    }
}
