//! Floats that began as decimals, as the integers that they were, after ALP (Afroozeh, Kuffó and Boncz, 2023).
//!
//! ALP searches pairs of exponents for a product that gives the float back. Here one division does, since it rounds as
//! parsing the decimal did. Each value is checked, and one that does not come back bit for bit is an *exception*.

use bytemuck::Pod;

use crate::Result;
use crate::bitmap::BLOCK;
use crate::error::check_room;
use crate::simd::{Kernel, Simd, Vector, dispatch};

/// Added to a float below 2⁵¹, it leaves the nearest integer in the low bits of the sum.
const MAGIC: f64 = (3u64 << 51) as f64;
const LIMIT: i64 = 1 << 51;
const MULTIPLIES: u8 = 32;

mod sealed {
    pub trait Sealed {}

    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// `f32` or `f64`.
pub trait Float: Pod + Into<f64> + sealed::Sealed {
    /// The nearest to `value`.
    fn nearest(value: f64) -> Self;
}

impl Float for f32 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as Self
    }
}

impl Float for f64 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// How an integer becomes a float: as a double, divided by a power of ten or multiplied by the double nearest to its
/// inverse, and then rounded to the float's type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatScale {
    byte: u8,
    power: f64,
}

impl FloatScale {
    /// The scale that `byte` names: an exponent from 0 to 22, plus 32 to multiply.
    #[inline]
    pub fn from_byte(byte: u8) -> Option<Self> {
        /// Those that a double holds exactly.
        const POWERS: [f64; 23] = [
            1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
            1e19, 1e20, 1e21, 1e22,
        ];
        POWERS.get(usize::from(byte & !MULTIPLIES)).map(|&power| Self { byte, power })
    }

    /// The byte that names it.
    #[inline]
    pub fn byte(self) -> u8 {
        self.byte
    }

    /// Every scale, by rising exponent.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..MULTIPLIES).flat_map(|exponent| [exponent, exponent + MULTIPLIES]).filter_map(Self::from_byte)
    }

    #[inline(always)]
    fn float<F: Float>(self, integer: i64) -> F {
        let whole = f64::from_bits(MAGIC.to_bits().wrapping_add(wrapped(integer) as u64)) - MAGIC;
        F::nearest(if self.byte >= MULTIPLIES { whole * (1.0 / self.power) } else { whole / self.power })
    }

    /// Before they are rounded to their type.
    #[inline(always)]
    fn floats<S: Simd>(self, integers: Vector<S, i64>) -> Vector<S, f64> {
        let wrapped = (integers + integers.constant(LIMIT)) & integers.constant(2 * LIMIT - 1);
        let sum = (wrapped + integers.constant(MAGIC.to_bits() as i64 - LIMIT)).cast::<f64>();
        let whole = sum - sum.constant(MAGIC);
        if self.byte >= MULTIPLIES { whole * sum.constant(1.0 / self.power) } else { whole / sum.constant(self.power) }
    }
}

/// The low 52 bits, sign-extended.
#[inline(always)]
fn wrapped(integer: i64) -> i64 {
    integer << 12 >> 12
}

/// Writes the integer of each value, or `filler` for an exception, and a bit for each that is set for an exception.
/// Returns the number of those.
///
/// ```
/// use farro_kernels::slice::pack::{FloatScale, floats_to_integers, integers_to_floats};
///
/// let (cents, mut integers, mut exceptions) = (FloatScale::from_byte(2).unwrap(), [0; 3], [0]);
/// assert_eq!(floats_to_integers(&[19.99, f64::NAN, -0.07], cents, 0, &mut integers, &mut exceptions)?, 1);
/// assert_eq!((integers, exceptions), ([1999, 0, -7], [0b010]));
///
/// let mut back = [0.0; 3];
/// integers_to_floats(&integers, 3, cents, &mut back)?;
/// assert_eq!(back, [19.99, 0.0, -0.07]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[inline]
pub fn floats_to_integers<F: Float>(
    values: &[F],
    scale: FloatScale,
    filler: i64,
    out: &mut [i64],
    exceptions: &mut [u64],
) -> Result<usize> {
    check_room("the output", out.len(), values.len())?;
    check_room("the bitmap of exceptions", exceptions.len(), values.len().div_ceil(BLOCK))?;
    dispatch(ToIntegers { values, scale, filler, out, exceptions })
}

/// Writes the floats of the first `len` integers, of each of which the low 52 bits count, sign-extended.
#[inline]
pub fn integers_to_floats<F: Float>(integers: &[i64], len: usize, scale: FloatScale, out: &mut [F]) -> Result<()> {
    check_room("the slice of integers", integers.len(), len)?;
    check_room("the output", out.len(), len)?;
    dispatch(ToFloats { integers, len, scale, out })
}

struct ToIntegers<'a, F> {
    values: &'a [F],
    scale: FloatScale,
    filler: i64,
    out: &'a mut [i64],
    exceptions: &'a mut [u64],
}

impl<F: Float> ToIntegers<'_, F> {
    /// Goes on from the start of a block, and counts all the exceptions.
    #[inline(always)]
    fn tail(self, start: usize) -> usize {
        let exceptions = &mut self.exceptions[..self.values.len().div_ceil(BLOCK)];
        exceptions[start / BLOCK..].fill(0);
        for (row, &value) in self.values.iter().enumerate().skip(start) {
            let integer =
                wrapped((value.into() * self.scale.power + MAGIC).to_bits().wrapping_sub(MAGIC.to_bits()) as i64);
            let is_exact = self.scale.float::<F>(integer).into().to_bits() == value.into().to_bits();
            self.out[row] = if is_exact { integer } else { self.filler };
            exceptions[row / BLOCK] |= u64::from(!is_exact) << (row % BLOCK);
        }
        exceptions.iter().map(|bits| bits.count_ones() as usize).sum()
    }
}

impl<F: Float> Kernel for ToIntegers<'_, F> {
    type Output = usize;

    fn scalar(self) -> usize {
        self.tail(0)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> usize {
        let (blocks, scale, filler) =
            (self.values.as_chunks::<BLOCK>().0, self.scale, Vector::splat(simd, self.filler));
        for ((values, out), exceptions) in
            blocks.iter().zip(self.out.as_chunks_mut::<BLOCK>().0).zip(&mut *self.exceptions)
        {
            *exceptions = !Vector::<S, i64>::block_sign_bits(
                simd,
                #[inline(always)]
                |first| {
                    let values = Vector::<S, f64>::from_fn(
                        simd,
                        #[inline(always)]
                        |lane| values[first + lane].into(),
                    );
                    let sum = (values * values.constant(scale.power) + values.constant(MAGIC)).cast::<i64>();
                    let integers = (sum & sum.constant(2 * LIMIT - 1)) - sum.constant(LIMIT);
                    let floats = scale.floats(integers);
                    let back = Vector::<S, f64>::from_fn(
                        simd,
                        #[inline(always)]
                        |lane| F::nearest(floats.lane(lane)).into(),
                    );
                    let is_exact = back.cast::<i64>().eq(values.cast());
                    is_exact.select(integers, filler).store(&mut out[first..]);
                    is_exact
                },
            );
        }
        self.tail(blocks.len() * BLOCK)
    }
}

struct ToFloats<'a, F> {
    integers: &'a [i64],
    len: usize,
    scale: FloatScale,
    out: &'a mut [F],
}

impl<F: Float> ToFloats<'_, F> {
    #[inline(always)]
    fn tail(self, start: usize) {
        (start..self.len).for_each(|row| self.out[row] = self.scale.float(self.integers[row]));
    }
}

impl<F: Float> Kernel for ToFloats<'_, F> {
    type Output = ();

    fn scalar(self) {
        self.tail(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let lanes = Vector::<S, i64>::LANES;
        let done = lanes * self.len.div_ceil(lanes).min(self.integers.len().min(self.out.len()) / lanes);
        for (integers, out) in self.integers[..done].chunks_exact(lanes).zip(self.out.chunks_exact_mut(lanes)) {
            let floats = self.scale.floats(Vector::load(simd, integers));
            for (lane, out) in out.iter_mut().enumerate() {
                *out = F::nearest(floats.lane(lane));
            }
        }
        self.tail(done);
    }
}
