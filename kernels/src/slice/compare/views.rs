//! Comparisons and prefixes of string views. An inline string is padded with zeros, so its view alone decides.

use super::Comparison::*;
use super::TextTest;
use super::heads::{Constant, Heads, halves, is_long, swap_bytes};
use super::pairs::Pairs;
use crate::bitmap::BLOCK;
use crate::formula::vectors;
use crate::simd::{Kernel, Longs, Simd, Vector};
use crate::strings::{INLINE, Views};
use crate::writer::Writer;

/// A vector of views: their lengths and prefixes, and their other eight bytes.
type Halves<S> = (Longs<S>, Longs<S>);

pub(super) trait Viewed<'a>: Heads<'a> {
    /// Whether the second half holds the string's bytes even if it has more.
    const HAS_TWELVE_BYTES: bool;

    /// What gives the vectors of the block at `start`.
    fn block<S: Simd>(&self, simd: S, start: usize) -> impl Fn(usize) -> Halves<S>;
}

impl<'a> Viewed<'a> for Views<'a> {
    const HAS_TWELVE_BYTES: bool = false;

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, start: usize) -> impl Fn(usize) -> Halves<S> {
        let views = &self.views[start..][..BLOCK];
        #[inline(always)]
        move |row| halves(simd, &views[row..])
    }
}

impl<'a> Viewed<'a> for Constant<'a> {
    const HAS_TWELVE_BYTES: bool = true;

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, _: usize) -> impl Fn(usize) -> Halves<S> {
        let bytes = u128::from_le_bytes(*self.tail.first_chunk().expect("a constant is padded"));
        let view = bytes << 32 | self.len.min(u32::MAX as usize) as u128;
        let halves = (Longs::splat(simd, view as i64), Longs::splat(simd, (view >> 64) as i64));
        #[inline(always)]
        move |_| halves
    }
}

pub(super) struct ByViews<'a, 'o, 'w, R>(pub Pairs<Views<'a>, R>, pub &'o mut Writer<'w, u64>);

impl<'a, R: Viewed<'a>> Pairs<Views<'a>, R> {
    /// A block's bits, from `test`'s masks of where it holds and of where it is open.
    #[inline(always)]
    fn sweep<S: Simd>(&self, simd: S, start: usize, test: impl Fn(Halves<S>, Halves<S>) -> Halves<S>) -> (u64, u64) {
        let (left, right, mut word, mut open) = (self.left.block(simd, start), self.right.block(simd, start), 0, 0);
        for row in vectors::<S, i64>() {
            let (holds, unsettled) = test(left(row), right(row));
            (word, open) = (word | holds.sign_bits() << row, open | unsettled.sign_bits() << row);
        }
        (word, open)
    }

    /// A block's bits for equality with a constant that is inline. Views need not be taken apart for that.
    #[inline(always)]
    fn equals_inline<S: Simd>(&self, simd: S, start: usize) -> u64 {
        let (views, (low, high)) = (&self.left.views[start..][..BLOCK], self.right.block(simd, 0)(0));
        let (constant, mut word) = (low.zip_blocks(high).0, 0);
        for row in vectors::<S, i64>() {
            let first = Longs::load(simd, &views[row..]) ^ constant;
            let second = Longs::load(simd, &views[row + S::BYTES / 16..]) ^ constant;
            let (low, high) = if S::BYTES == 32 { first.zip_blocks(second) } else { first.deinterleave(second) };
            word |= (low | high).eq(low.constant(0)).sign_bits() << row;
        }
        // Without a shuffle across the register, the middle two of each four rows have changed places.
        let swapped = if S::BYTES == 32 { (word ^ word >> 1) & 0x2222_2222_2222_2222 } else { 0 };
        word ^ swapped ^ swapped << 1
    }
}

#[inline(always)]
fn len<S: Simd>(views: Halves<S>) -> Longs<S> {
    views.0 & views.0.constant(u32::MAX.into())
}

/// The prefixes and the other eight bytes, as numbers that order as they do.
#[inline(always)]
fn big_endian<S: Simd>((low, high): Halves<S>) -> (Longs<S>, Vector<S, u64>) {
    (swap_bytes(low).cast::<i64>() & low.constant(u32::MAX.into()), swap_bytes(high))
}

/// The masks of where `a` is the lesser, if both have all their twelve bytes, and of where the prefixes tie.
#[inline(always)]
fn less<S: Simd>(a: Halves<S>, b: Halves<S>) -> Halves<S> {
    let ((a_prefix, a_rest), (b_prefix, b_rest)) = (big_endian(a), big_endian(b));
    let (tied, by_rest) =
        (a_prefix.eq(b_prefix), a_rest.lt(b_rest).cast() | a_rest.eq(b_rest).cast() & len(a).lt(len(b)));
    (a_prefix.lt(b_prefix) | tied & by_rest, tied)
}

impl<'a, R: Viewed<'a>> Kernel for ByViews<'a, '_, '_, R> {
    type Output = ();

    /// Leaves every row to the twin.
    fn scalar(self) {}

    #[inline(always)]
    #[rustfmt::skip]
    fn vector<S: Simd>(self, simd: S) {
        let Self(pairs, out) = self;
        let is_inline = R::HAS_TWELVE_BYTES && pairs.right.tail(0).1 <= INLINE;
        pairs.push_words(simd, out, #[inline(always)] |start| match pairs.test {
            TextTest::Compare(Eq | NotEq) if is_inline => (pairs.equals_inline(simd, start), 0),
            TextTest::Compare(Eq | NotEq) => pairs.sweep(simd, start, #[inline(always)] |a, b| {
                (a.0.eq(b.0) & a.1.eq(b.1), a.0.eq(b.0) & is_long(a.0))
            }),
            TextTest::Compare(comparison) => pairs.sweep(simd, start, #[inline(always)] |a, b| {
                let (holds, tied) = if matches!(comparison, Lt | GtEq) { less(a, b) } else { less(b, a) };
                (holds, tied & if R::HAS_TWELVE_BYTES { is_long(a.0) } else { is_long(a.0) | is_long(b.0) })
            }),
            _ => pairs.sweep(simd, start, #[inline(always)] |a, b| {
                let (low, high) = start_masks(len(b).min(b.0.constant(INLINE as i64)));
                let possible = !len(a).lt(len(b)) & ((a.0 ^ b.0) & low).eq(low.constant(0));
                let open = possible & is_long(a.0) & len(b).gt(low.constant(4));
                (possible & ((a.1 ^ b.1) & high).eq(low.constant(0)), open)
            }),
        });
    }
}

/// The bytes of a view's two halves that hold the first `lens` of a string, which are twelve at most.
#[inline(always)]
fn start_masks<S: Simd>(lens: Longs<S>) -> Halves<S> {
    let spread = (lens | (lens << 32)).cast::<u32>();
    let spread = (spread * spread.constant(0x0101_0101)).cast::<i8>();
    let (low, high) = (lens.constant(0x0302_0100_7F7F_7F7F), lens.constant(0x0B0A_0908_0706_0504));
    (spread.gt(low.cast()).cast(), spread.gt(high.cast()).cast())
}
