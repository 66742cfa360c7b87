//! The lengths of strings and eight of their bytes, as numbers that vectors can compare.

use arrow_array::OffsetSizeTrait;

use crate::bitmap::BLOCK;
use crate::simd::{Longs, Simd, Vector};
use crate::strings::{Offsets, Rows, Views};

/// The first eight bytes, with zeros past the end, as a number that orders as they do.
#[inline(always)]
fn head(bytes: &[u8]) -> u64 {
    #[cold]
    fn padded(bytes: &[u8]) -> u64 {
        bytes.iter().enumerate().fold(0, |word, (index, &byte)| word | u64::from(byte) << (56 - 8 * index))
    }
    bytes.first_chunk().map_or_else(|| padded(bytes), |first| u64::from_be_bytes(*first))
}

/// The last eight bytes of a row, the very last one highest. Below a shorter row's bytes is garbage.
#[inline(always)]
fn end((tail, len): (&[u8], usize)) -> u64 {
    let last = len.saturating_sub(8);
    head(&tail[last..]).swap_bytes().wrapping_shl(8 * (last + 8 - len) as u32)
}

/// The mask of the highest `lens` bytes of each word, for lengths up to 8.
#[inline(always)]
pub(super) fn leading<S: Simd>(lens: Longs<S>) -> Vector<S, u64> {
    let spread = (lens | (lens << 32)).cast::<u32>();
    (spread * spread.constant(0x0101_0101)).cast::<i8>().gt(lens.constant(0x0001_0203_0405_0607).cast()).cast()
}

pub(super) trait Heads<'a>: Rows<'a> {
    /// Whether a head is eight bytes that take a load of their own, and not four that stand beside the length.
    const HEADS_ARE_APART: bool = true;

    /// The lengths of a vector of rows.
    fn lens<S: Simd>(&self, simd: S, row: usize) -> Longs<S>;

    /// Fetches what [`Self::words`] needs for a block.
    fn stage(&self, start: usize, backwards: bool, staged: &mut [u64; BLOCK]);

    /// The [`head`], or backwards the [`end`], of a vector of rows. Past a row's length it is garbage.
    #[inline(always)]
    fn words<S: Simd>(&self, simd: S, row: usize, _backwards: bool, staged: &[u64; BLOCK]) -> Vector<S, u64> {
        Vector::load(simd, &staged[row % BLOCK..])
    }
}

impl<'a, O: OffsetSizeTrait> Heads<'a> for Offsets<'a, O> {
    #[inline(always)]
    fn lens<S: Simd>(&self, simd: S, row: usize) -> Longs<S> {
        let offsets = &self.offsets()[row..][..=Longs::<S>::LANES];
        Vector::from_fn(simd, |lane| offsets[lane + 1].as_usize() as i64)
            - Vector::from_fn(simd, |lane| offsets[lane].as_usize() as i64)
    }

    #[inline(always)]
    fn stage(&self, start: usize, backwards: bool, staged: &mut [u64; BLOCK]) {
        let (bytes, offsets) = (self.bytes(), &self.offsets()[start + usize::from(backwards)..][..BLOCK]);
        let places = staged.iter_mut().zip(offsets);
        if backwards {
            for (word, offset) in places {
                let before = &bytes[..offset.as_usize()];
                *word =
                    before.last_chunk().map_or_else(|| end((before, before.len())), |last| u64::from_le_bytes(*last));
            }
        } else {
            for (word, offset) in places {
                *word = head(&bytes[offset.as_usize()..]);
            }
        }
    }
}

/// The first halves of a vector's worth of views, which hold the length and the prefix, and their second halves.
#[inline(always)]
pub(super) fn halves<S: Simd>(simd: S, views: &[u128]) -> (Longs<S>, Longs<S>) {
    Vector::load(simd, views).deinterleave(Vector::load(simd, &views[S::BYTES / 16..]))
}

impl<'a> Heads<'a> for Views<'a> {
    const HEADS_ARE_APART: bool = false;

    #[inline(always)]
    fn lens<S: Simd>(&self, simd: S, row: usize) -> Longs<S> {
        halves(simd, &self.views[row..]).0 & Longs::splat(simd, 0xFFFF_FFFF)
    }

    #[inline(always)]
    fn stage(&self, start: usize, backwards: bool, staged: &mut [u64; BLOCK]) {
        if backwards {
            for (row, word) in staged.iter_mut().enumerate() {
                *word = end(self.tail(start + row));
            }
        }
    }

    #[inline(always)]
    fn words<S: Simd>(&self, simd: S, row: usize, backwards: bool, staged: &[u64; BLOCK]) -> Vector<S, u64> {
        if backwards {
            return Vector::load(simd, &staged[row % BLOCK..]);
        }
        let prefixes = halves(simd, &self.views[row..]).0.cast::<u32>();
        Vector::<S, u32>::from_fn(simd, |lane| prefixes.lane(lane).swap_bytes()).cast()
    }
}

/// The same string in every row.
#[derive(Clone, Copy)]
pub(super) struct Constant<'a> {
    tail: &'a [u8],
    len: usize,
    head: u64,
    end: u64,
}

impl<'a> Constant<'a> {
    /// A short string is copied to `spare`, so that it too can be loaded in one step.
    pub fn new(bytes: &'a [u8], spare: &'a mut [u8; 16]) -> Self {
        let len = bytes.len();
        let tail = if len < spare.len() {
            spare[..len].copy_from_slice(bytes);
            spare
        } else {
            bytes
        };
        Self { tail, len, head: head(tail), end: end((tail, len)) }
    }
}

impl<'a> Rows<'a> for Constant<'a> {
    fn len(&self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn tail(&self, _: usize) -> (&'a [u8], usize) {
        (self.tail, self.len)
    }
}

impl<'a> Heads<'a> for Constant<'a> {
    #[inline(always)]
    fn lens<S: Simd>(&self, simd: S, _: usize) -> Longs<S> {
        Vector::splat(simd, self.len as i64)
    }

    #[inline(always)]
    fn stage(&self, _: usize, _: bool, _: &mut [u64; BLOCK]) {}

    #[inline(always)]
    fn words<S: Simd>(&self, simd: S, _: usize, backwards: bool, _: &[u64; BLOCK]) -> Vector<S, u64> {
        Vector::splat(simd, if backwards { self.end } else { self.head })
    }
}
