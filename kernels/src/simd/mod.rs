//! The vector layer. A kernel is written once over [`Simd`] and [`Vector`], and compiled for every level.
//!
//! Everything that a [`Kernel::vector`] body calls must be `#[inline(always)]`, closures included: only code that
//! is inlined into a level's `run` is compiled with that level's instructions.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod bytes;
mod gather;
mod halves;
mod lane;
mod numeric;
mod portable;
mod sorting;
mod tables;
#[cfg(test)]
mod tests;
mod vector;

use bytemuck::Pod;

pub(crate) use halves::{Halves, Magnitude};
pub(crate) use lane::Lane;
pub(crate) use numeric::{Divisor, Longs, Reals};
pub(crate) use vector::Vector;

use crate::bitmap::BLOCK;
use crate::writer::Writer;
use crate::{Error, Level, Result};

/// A piece of work with a vector body and its scalar twin.
pub(crate) trait Kernel {
    type Output;

    /// Does the work a row at a time.
    fn scalar(self) -> Self::Output;

    /// Does the work on vectors. Implementations are `#[inline(always)]`.
    fn vector<S: Simd>(self, simd: S) -> Self::Output;
}

/// Runs `kernel` at the calling thread's level.
#[inline]
pub(crate) fn dispatch<K: Kernel>(kernel: K) -> Result<K::Output> {
    let level = Level::current()?;
    match level {
        Level::Scalar => Some(kernel.scalar()),
        Level::Portable => Some(portable::run(kernel)),
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => avx2::run(kernel),
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => avx512::run(kernel),
        #[cfg(not(target_arch = "x86_64"))]
        Level::Avx2 | Level::Avx512 => None,
    }
    .ok_or_else(|| Error::UnavailableLevel(level))
}

/// Runs a plain loop, compiled with the instructions of the calling thread's level. It is its own scalar twin, so it
/// needs no level, and runs as it is if there is none. `body` is an `#[inline(always)]` closure.
#[inline]
pub(crate) fn autovectorize<R>(body: impl FnOnce() -> R) -> R {
    match Level::current() {
        #[cfg(target_arch = "x86_64")]
        Ok(Level::Avx2) => avx2::run(Plain(body)),
        #[cfg(target_arch = "x86_64")]
        Ok(Level::Avx512) => avx512::run(Plain(body)),
        _ => Some(portable::run(Plain(body))),
    }
    .expect("the current level is one that the CPU has")
}

struct Plain<F>(F);

impl<R, F: FnOnce() -> R> Kernel for Plain<F> {
    type Output = R;

    fn scalar(self) -> R {
        self.0()
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> R {
        self.0()
    }
}

/// Whether this CPU can run `level`.
#[inline]
pub(crate) fn supports(level: Level) -> bool {
    match level {
        Level::Scalar | Level::Portable => true,
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => *avx2::SUPPORTED,
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => *avx512::SUPPORTED,
        #[cfg(not(target_arch = "x86_64"))]
        Level::Avx2 | Level::Avx512 => false,
    }
}

type Pair<S> = (<S as Simd>::Register, <S as Simd>::Register);

/// An instruction set. A value of the type proves that the CPU has it.
///
/// Registers are untyped: `T` says how to cut one into lanes. A mask is a register whose lanes are all ones or all
/// zeros. Kernels use these operations through [`Vector`], which documents them.
pub(crate) trait Simd: Copy {
    type Register: Pod;

    /// Which level this is. Code that matches on it may use that level's instructions.
    #[allow(dead_code)]
    const LEVEL: Level;

    /// The size of a register.
    const BYTES: usize = size_of::<Self::Register>();

    fn splat<T: Lane>(self, value: T) -> Self::Register;
    fn join_blocks(self, block: impl FnMut(usize) -> [u8; 16]) -> Self::Register;

    fn and(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn or(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn xor(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn any(self, a: Self::Register) -> bool;

    /// The same bits, which the optimizer must compute here.
    #[inline(always)]
    fn pin(self, a: Self::Register) -> Self::Register {
        a
    }

    fn add<T: Lane>(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn sub<T: Lane>(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// For lanes of 16 bits or more.
    fn mul<T: Lane>(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// For floats.
    fn div<T: Lane>(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// For 64-bit integers.
    fn mul_low_halves<T: Lane>(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// For integers.
    fn min<T: Lane>(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// For integers.
    fn max<T: Lane>(self, a: Self::Register, b: Self::Register) -> Self::Register;

    /// For integers of 16 bits or more.
    fn shl<T: Lane>(self, a: Self::Register, count: u32) -> Self::Register;
    /// For integers of 16 bits or more.
    fn shr<T: Lane>(self, a: Self::Register, count: u32) -> Self::Register;

    fn eq<T: Lane>(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn gt<T: Lane>(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn select<T: Lane>(self, mask: Self::Register, yes: Self::Register, no: Self::Register) -> Self::Register;
    fn sign_bits<T: Lane>(self, a: Self::Register) -> u64;
    fn mask_from_bits<T: Lane>(self, bits: u64) -> Self::Register;

    #[inline(always)]
    fn block_sign_bits<T: Lane>(self, mut from: impl FnMut(usize) -> Self::Register) -> u64 {
        let mut bits = 0;
        for register in 0..BLOCK * T::WIDTH / Self::BYTES {
            let row = register * Self::BYTES / T::WIDTH;
            bits |= self.sign_bits::<T>(from(row)) << row;
        }
        bits
    }

    /// For lanes of 32 bits or more.
    fn zip_blocks<T: Lane>(self, a: Self::Register, b: Self::Register) -> Pair<Self>;
    /// For lanes of 32 bits or more.
    fn interleave<T: Lane>(self, a: Self::Register, b: Self::Register) -> Pair<Self>;
    fn deinterleave<T: Lane>(self, a: Self::Register, b: Self::Register) -> Pair<Self>;

    /// These three are for 32-bit lanes.
    fn permute_words(self, a: Self::Register, indices: Self::Register) -> Self::Register;
    fn shl_words(self, a: Self::Register, counts: Self::Register) -> Self::Register;
    fn shr_words(self, a: Self::Register, counts: Self::Register) -> Self::Register;

    fn lookup_bytes(self, table: Self::Register, indices: Self::Register) -> Self::Register;

    /// Appends the values whose bit is set. `T` has 1, 2, 4 or 8 bytes, and `out` has room for a whole block.
    fn compress<T: Pod>(self, values: &[T; BLOCK], bits: u64, out: &mut Writer<'_, T>);

    /// The bits of `word` that `mask` selects, packed at the low end.
    fn extract_bits(self, word: u64, mask: u64) -> u64;
}
