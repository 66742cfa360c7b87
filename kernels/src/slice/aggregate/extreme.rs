//! The least or greatest value.
//!
//! Every search is for the least of some signed keys. Flipping bits turns an unsigned order into the signed one, a
//! float's total order into it too, and the greatest into the least.

use std::ops::{BitXor, Not};

use bytemuck::{cast, cast_slice};

use super::{for_each_block, selected};
use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, SetBits};
use crate::formula::vectors;
use crate::simd::{Halves, Kernel, Lane, Simd, Vector, dispatch};
use crate::slice::width::{GROUP, for_each_register, row_mask};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum End {
    Least,
    Greatest,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Order {
    Total,
    Spark,
}

/// A signed integer.
pub(super) trait Key: Lane + Ord + Not<Output = Self> + BitXor<Output = Self> {
    const MAX: Self;
}

macro_rules! keys {
    ($($key:ty)*) => {$(
        impl Key for $key {
            const MAX: Self = <$key>::MAX;
        }
    )*};
}

keys!(i8 i16 i32 i64);

impl End {
    /// The bits to flip so that this end becomes the least.
    fn flip<K: Key>(self) -> K {
        if self == Self::Least { K::zeroed() } else { !K::zeroed() }
    }
}

pub(super) fn integers<T: Lane, K: Key>(values: &[T], mask: Option<Bitmap<'_>>, end: End, _: Order) -> Result<T> {
    let flip = end.flip::<K>() ^ if T::SIGNED { K::zeroed() } else { !K::MAX };
    Ok(cast(dispatch(Least { values: cast_slice(values), mask, flip, keys: Integers })? ^ flip))
}

pub(super) fn floats<F: Lane, K: Key>(values: &[F], mask: Option<Bitmap<'_>>, end: End, order: Order) -> Result<F> {
    let (flip, keys) = (end.flip::<K>(), Floats::<F> { order, float: Default::default() });
    let found: F = cast(total_order(dispatch(Least { values: cast_slice(values), mask, flip, keys })? ^ flip));
    // Only zeros and NaNs can be equal in Spark's order with different bits.
    if order == Order::Spark && (is_nan(found) || found == F::zeroed()) {
        let first = selected(values, mask).find(|&value| value == found || is_nan(value) && is_nan(found));
        return Ok(first.expect("the extreme is among the values"));
    }
    Ok(found)
}

pub(super) fn decimals(values: &[i128], mask: Option<Bitmap<'_>>, end: End, _: Order) -> Result<i128> {
    let flip = i128::from(end.flip::<i64>());
    Ok(dispatch(LeastDecimal { values, mask, flip })? ^ flip)
}

#[inline(always)]
fn is_nan<F: Lane>(value: F) -> bool {
    value.partial_cmp(&value).is_none()
}

/// A float's bits as a key in the total order, and back again.
fn total_order<K: Key>(bits: K) -> K {
    if bits < K::zeroed() { bits ^ K::MAX } else { bits }
}

/// How values' bits become keys.
trait Keys<K: Key>: Copy {
    fn one(self, bits: K) -> K;
    fn many<S: Simd>(self, bits: Vector<S, K>) -> Vector<S, K>;
}

#[derive(Clone, Copy)]
struct Integers;

impl<K: Key> Keys<K> for Integers {
    fn one(self, bits: K) -> K {
        bits
    }

    #[inline(always)]
    fn many<S: Simd>(self, bits: Vector<S, K>) -> Vector<S, K> {
        bits
    }
}

#[derive(Clone, Copy)]
struct Floats<F> {
    order: Order,
    float: std::marker::PhantomData<F>,
}

impl<F: Lane, K: Key> Keys<K> for Floats<F> {
    fn one(self, bits: K) -> K {
        if self.order == Order::Spark && is_nan::<F>(cast(bits)) { K::MAX } else { total_order(bits) }
    }

    #[inline(always)]
    fn many<S: Simd>(self, bits: Vector<S, K>) -> Vector<S, K> {
        let keys = bits ^ (bits.is_negative() & bits.constant(K::MAX));
        match self.order {
            Order::Total => keys,
            Order::Spark => bits.cast::<F>().eq(bits.cast()).cast().select(keys, bits.constant(K::MAX)),
        }
    }
}

/// Independent running minima, since a 64-bit minimum below AVX-512 is a chain of two instructions.
const CHAINS: usize = GROUP;

/// Lowers `least` by the keys that `word` selects. `keys` gives them from a row on.
#[inline(always)]
fn lower<S: Simd, K: Key>(
    least: &mut [Vector<S, K>; CHAINS],
    word: Option<u64>,
    mut keys: impl FnMut(usize) -> Vector<S, K>,
) {
    for_each_register::<S, K>(
        #[inline(always)]
        |register| {
            let mut keys = keys(register * Vector::<S, K>::LANES);
            if let Some(word) = word {
                keys = row_mask::<S, K, K>(keys.simd, word, register).select(keys, keys.constant(K::MAX));
            }
            least[register % CHAINS] = least[register % CHAINS].min(keys);
        },
    );
}

#[inline(always)]
fn lowest<S: Simd, K: Key>([a, b, c, d]: [Vector<S, K>; CHAINS]) -> K {
    a.min(b).min(c.min(d)).fold(K::MAX, K::min)
}

/// The least of `key ^ flip`.
struct Least<'a, K, M> {
    values: &'a [K],
    mask: Option<Bitmap<'a>>,
    flip: K,
    keys: M,
}

impl<K: Key, M: Keys<K>> Kernel for Least<'_, K, M> {
    type Output = K;

    fn scalar(self) -> K {
        selected(self.values, self.mask).fold(K::MAX, |least, bits| least.min(self.keys.one(bits) ^ self.flip))
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> K {
        let flip = Vector::splat(simd, self.flip);
        let mut least = [Vector::splat(simd, K::MAX); CHAINS];
        for_each_block(
            self.values,
            self.mask,
            #[inline(always)]
            |block, word| {
                lower(
                    &mut least,
                    word,
                    #[inline(always)]
                    |start| self.keys.many(Vector::load(simd, &block[start..])) ^ flip,
                );
            },
        );
        lowest(least)
    }
}

/// The least of `value ^ flip`.
struct LeastDecimal<'a> {
    values: &'a [i128],
    mask: Option<Bitmap<'a>>,
    flip: i128,
}

impl Kernel for LeastDecimal<'_> {
    type Output = i128;

    fn scalar(self) -> i128 {
        selected(self.values, self.mask).fold(i128::MAX, |least, value| least.min(value ^ self.flip))
    }

    /// Searches the lower halves, which is enough for any block whose values all fit them.
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> i128 {
        let flip = Vector::splat(simd, self.flip as i64);
        let mut narrow = [Vector::splat(simd, i64::MAX); CHAINS];
        let (mut wide, mut any_narrow) = (i128::MAX, false);
        let mut tries_narrow = self.values.first().is_some_and(|&first| i64::try_from(first).is_ok());
        for_each_block(
            self.values,
            self.mask,
            #[inline(always)]
            |block, word| {
                let (mut lowered, mut spilled) = (narrow, Vector::<S, i64>::zero(simd));
                if tries_narrow {
                    lower(
                        &mut lowered,
                        word,
                        #[inline(always)]
                        |start| {
                            let second = Vector::load(simd, &block[start + S::BYTES / 16..]);
                            let (low, high) = Vector::<S, i64>::load(simd, &block[start..]).deinterleave(second);
                            spilled |= high ^ low.is_negative();
                            low ^ flip
                        },
                    );
                }
                let word = word.unwrap_or(u64::MAX);
                if !tries_narrow || spilled.any() {
                    let rows = SetBits(contenders(simd, block, word, flip, (wide >> 64) as i64));
                    wide = rows.fold(wide, |least, row| least.min(block[row] ^ self.flip));
                    tries_narrow = false;
                } else {
                    (narrow, any_narrow) = (lowered, any_narrow || word != 0);
                }
            },
        );
        if any_narrow { wide.min(lowest(narrow).into()) } else { wide }
    }
}

/// The selected rows of a block whose high half is the least of theirs, unless that is above `least`. Few blocks have
/// any.
#[inline(always)]
fn contenders<S: Simd>(simd: S, block: &[i128; BLOCK], word: u64, flip: Vector<S, i64>, least: i64) -> u64 {
    let (mut highs, mut lowest) = ([0i64; BLOCK], flip.constant(i64::MAX));
    for row in vectors::<S, i64>() {
        let high = Halves::load(simd, &block[row..]).high ^ flip;
        lowest = lowest.min(Vector::from_bits(simd, word >> row).select(high, flip.constant(i64::MAX)));
        high.store(&mut highs[row..]);
    }
    if !(!lowest.gt(flip.constant(least))).any() {
        return 0;
    }
    let lowest = flip.constant(lowest.fold(i64::MAX, i64::min));
    let rows = Vector::block_sign_bits(
        simd,
        #[inline(always)]
        |row| lowest.eq(Vector::load(simd, &highs[row..])),
    );
    rows & word
}
