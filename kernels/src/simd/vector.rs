//! A register seen as typed lanes, with operators.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitOrAssign, BitXor, Div, Mul, Not, Shl, Shr, Sub};

use bytemuck::{Zeroable, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::{Lane, Simd};

/// As many `T`s as fit one of `S`'s registers. Integer arithmetic wraps, and `>>` follows the sign of `T`.
/// Comparisons give a mask: lanes of all ones where they hold, and zeros elsewhere. Floats compare as IEEE says.
#[derive(Clone, Copy)]
pub(crate) struct Vector<S: Simd, T> {
    pub simd: S,
    pub register: S::Register,
    lane: PhantomData<T>,
}

impl<S: Simd, T: Lane> Vector<S, T> {
    pub const LANES: usize = S::BYTES / T::WIDTH;

    #[inline(always)]
    fn new(simd: S, register: S::Register) -> Self {
        Self { simd, register, lane: PhantomData }
    }

    #[inline(always)]
    fn with(self, register: S::Register) -> Self {
        Self::new(self.simd, register)
    }

    #[inline(always)]
    fn with_pair(self, (a, b): (S::Register, S::Register)) -> (Self, Self) {
        (self.with(a), self.with(b))
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::new(simd, S::Register::zeroed())
    }

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self::new(simd, simd.splat(value))
    }

    /// `value` in every lane, at the level of `self`.
    #[inline(always)]
    pub fn constant(self, value: T) -> Self {
        Self::splat(self.simd, value)
    }

    /// The first register's worth of bytes of `values`, which may have any type. Panics if there are too few.
    #[inline(always)]
    pub fn load<P: bytemuck::Pod>(simd: S, values: &[P]) -> Self {
        Self::new(simd, pod_read_unaligned(&cast_slice(values)[..S::BYTES]))
    }

    /// Overwrites the first register's worth of bytes of `out`. Panics if there are too few.
    #[inline(always)]
    pub fn store<P: bytemuck::Pod>(self, out: &mut [P]) {
        cast_slice_mut(out)[..S::BYTES].copy_from_slice(bytes_of(&self.register));
    }

    /// Lane `i` is `lane(i)`. This compiles to a widening load where the lanes come from adjacent narrower values,
    /// and to inserts otherwise, which are no slower than a hardware gather on most CPUs.
    #[inline(always)]
    pub fn from_fn(simd: S, mut lane: impl FnMut(usize) -> T) -> Self {
        let mut register = S::Register::zeroed();
        for index in 0..Self::LANES {
            bytes_of_mut(&mut register)[index * T::WIDTH..][..T::WIDTH].copy_from_slice(bytes_of(&lane(index)));
        }
        Self::new(simd, register)
    }

    /// The register's `i`th 16 bytes are `block(i)`.
    #[inline(always)]
    pub fn from_blocks(simd: S, block: impl FnMut(usize) -> [u8; 16]) -> Self {
        Self::new(simd, simd.join_blocks(block))
    }

    /// The mask whose lane `i` is set if bit `i` is. Higher bits are ignored.
    #[inline(always)]
    pub fn from_bits(simd: S, bits: u64) -> Self {
        Self::new(simd, simd.mask_from_bits::<T>(bits))
    }

    /// Bit `i` is the top bit of lane `i`.
    #[inline(always)]
    pub fn sign_bits(self) -> u64 {
        self.simd.sign_bits::<T>(self.register)
    }

    /// The [`sign_bits`](Self::sign_bits) of a block of 64 lanes. `from` gives the vector that starts at a lane.
    #[inline(always)]
    pub fn block_sign_bits(simd: S, mut from: impl FnMut(usize) -> Self) -> u64 {
        simd.block_sign_bits::<T>(
            #[inline(always)]
            |lane| from(lane).register,
        )
    }

    #[inline(always)]
    pub fn lane(&self, index: usize) -> T {
        pod_read_unaligned(&bytes_of(&self.register)[index * T::WIDTH..][..T::WIDTH])
    }

    /// Combines the lanes, first to last.
    #[inline(always)]
    pub fn fold<A>(self, mut total: A, mut combine: impl FnMut(A, T) -> A) -> A {
        for index in 0..Self::LANES {
            total = combine(total, self.lane(index));
        }
        total
    }

    /// The same bits as lanes of `U`.
    #[inline(always)]
    pub fn cast<U: Lane>(self) -> Vector<S, U> {
        Vector::new(self.simd, self.register)
    }

    /// `|=` for a running union in a loop that also stores. Left to itself, the optimizer unrolls such a loop, moves
    /// every `|` to its end, and spills all their operands.
    #[inline(always)]
    pub fn include(&mut self, other: Self) {
        self.register = self.simd.pin((*self | other).register);
    }

    /// The same lanes, of which the optimizer then knows nothing.
    #[inline(always)]
    pub fn opaque(self) -> Self {
        self.with(self.simd.pin(self.register))
    }

    /// Whether any bit is set.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.simd.any(self.register)
    }

    #[inline(always)]
    pub fn eq(self, other: Self) -> Self {
        self.with(self.simd.eq::<T>(self.register, other.register))
    }

    #[inline(always)]
    pub fn gt(self, other: Self) -> Self {
        self.with(self.simd.gt::<T>(self.register, other.register))
    }

    #[inline(always)]
    pub fn lt(self, other: Self) -> Self {
        other.gt(self)
    }

    /// The mask of lanes below zero.
    #[inline(always)]
    pub fn is_negative(self) -> Self {
        self.lt(Self::zero(self.simd))
    }

    /// `yes` in the lanes that this mask sets, and `no` in the others.
    #[inline(always)]
    pub fn select(self, yes: Self, no: Self) -> Self {
        self.with(self.simd.select::<T>(self.register, yes.register, no.register))
    }

    /// For integers.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(self.simd.min::<T>(self.register, other.register))
    }

    /// For integers.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(self.simd.max::<T>(self.register, other.register))
    }

    /// For unsigned integers. Becomes one instruction where the CPU has it.
    #[inline(always)]
    pub fn rotate_left(self, count: u32) -> Self {
        (self << count) | (self >> (8 * T::WIDTH as u32 - count))
    }

    /// For 64-bit integers: the full product of the lanes' low 32 bits, which are signed if `T` is.
    #[inline(always)]
    pub fn mul_low_halves(self, other: Self) -> Self {
        self.with(self.simd.mul_low_halves::<T>(self.register, other.register))
    }

    /// Interleaves within each 16 bytes: the low halves, then the high halves. Cheaper than [`Self::interleave`],
    /// and for 64-bit lanes its own inverse. For lanes of 32 bits or more.
    #[inline(always)]
    pub fn zip_blocks(self, other: Self) -> (Self, Self) {
        self.with_pair(self.simd.zip_blocks::<T>(self.register, other.register))
    }

    /// `a0 b0 a1 b1 ...` across two vectors. For lanes of 32 bits or more.
    #[inline(always)]
    pub fn interleave(self, other: Self) -> (Self, Self) {
        self.with_pair(self.simd.interleave::<T>(self.register, other.register))
    }

    /// The even lanes and the odd lanes of `self` followed by `other`. The even ones are wider lanes, truncated.
    #[inline(always)]
    pub fn deinterleave(self, other: Self) -> (Self, Self) {
        self.with_pair(self.simd.deinterleave::<T>(self.register, other.register))
    }
}

impl<S: Simd> Vector<S, u8> {
    /// Lane `i` is byte `indices[i]` of the 16 that it lies in, or 0 for an index from 128 on. The indices 16 to 127
    /// give any byte.
    #[inline(always)]
    pub fn lookup(self, indices: Self) -> Self {
        self.with(self.simd.lookup_bytes(self.register, indices.register))
    }
}

impl<S: Simd> Vector<S, u32> {
    /// Lane `i` is the lane that `indices[i]` names, modulo the number of lanes.
    #[inline(always)]
    pub fn permute(self, indices: Self) -> Self {
        self.with(self.simd.permute_words(self.register, indices.register))
    }

    /// Shifts each lane left by its own count. A count of 32 or more gives 0.
    #[inline(always)]
    pub fn shl_each(self, counts: Self) -> Self {
        self.with(self.simd.shl_words(self.register, counts.register))
    }

    /// Shifts each lane right by its own count. A count of 32 or more gives 0.
    #[inline(always)]
    pub fn shr_each(self, counts: Self) -> Self {
        self.with(self.simd.shr_words(self.register, counts.register))
    }
}

macro_rules! operators {
    ($($name:ident, $method:ident, $right:ty, |$simd:ident, $a:ident, $b:ident| $body:expr;)*) => {$(
        impl<S: Simd, T: Lane> $name<$right> for Vector<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: $right) -> Self {
                let ($simd, $a) = (self.simd, self.register);
                self.with($body)
            }
        }
    )*};
}

operators! {
    Add, add, Self, |simd, a, b| simd.add::<T>(a, b.register);
    Sub, sub, Self, |simd, a, b| simd.sub::<T>(a, b.register);
    Mul, mul, Self, |simd, a, b| simd.mul::<T>(a, b.register);
    Div, div, Self, |simd, a, b| simd.div::<T>(a, b.register);
    BitAnd, bitand, Self, |simd, a, b| simd.and(a, b.register);
    BitOr, bitor, Self, |simd, a, b| simd.or(a, b.register);
    BitXor, bitxor, Self, |simd, a, b| simd.xor(a, b.register);
    Shl, shl, u32, |simd, a, count| simd.shl::<T>(a, count);
    Shr, shr, u32, |simd, a, count| simd.shr::<T>(a, count);
}

impl<S: Simd, T: Lane> BitOrAssign for Vector<S, T> {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl<S: Simd, T: Lane> Not for Vector<S, T> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Vector::splat(self.simd, u32::MAX).cast()
    }
}
