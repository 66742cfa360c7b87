//! The lengths of strings and eight of their bytes, as numbers that vectors can compare.

use arrow_array::OffsetSizeTrait;

use crate::bitmap::{BLOCK, SetBits};
use crate::formula::vectors;
use crate::simd::{Longs, Simd, Vector};
use crate::strings::{INLINE, Offsets, Rows, Views};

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

#[inline(always)]
pub(super) fn swap_bytes<S: Simd>(words: Longs<S>) -> Vector<S, u64> {
    let reversal = Vector::from_blocks(
        words.simd,
        #[inline(always)]
        |_| [7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8],
    );
    words.cast::<u8>().lookup(reversal).cast()
}

pub(super) trait Heads<'a>: Rows<'a> {
    /// The lengths of a vector of rows.
    fn lens<S: Simd>(&self, simd: S, row: usize) -> Longs<S>;

    /// Fetches the [`head`], or backwards the [`end`], of a block's rows. Past a row's length it is garbage.
    fn stage<S: Simd>(&self, simd: S, start: usize, backwards: bool, staged: &mut [u64; BLOCK]);

    /// What was fetched for a vector of the block's rows.
    #[inline(always)]
    fn staged<S: Simd>(&self, simd: S, row: usize, staged: &[u64; BLOCK]) -> Vector<S, u64> {
        Vector::load(simd, &staged[row..])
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
    fn stage<S: Simd>(&self, simd: S, start: usize, backwards: bool, staged: &mut [u64; BLOCK]) {
        if self.words(start + usize::from(backwards), if backwards { 8 } else { 0 }, staged).is_some() {
            for row in vectors::<S, u64>().filter(|_| !backwards) {
                swap_bytes(Vector::load(simd, &staged[row..])).store(&mut staged[row..]);
            }
            return;
        }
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

/// It stages only suffixes, since a view has the other tests' bytes in itself.
impl<'a> Heads<'a> for Views<'a> {
    #[inline(always)]
    fn lens<S: Simd>(&self, simd: S, row: usize) -> Longs<S> {
        halves(simd, &self.views[row..]).0 & Longs::splat(simd, 0xFFFF_FFFF)
    }

    #[inline(always)]
    fn stage<S: Simd>(&self, simd: S, start: usize, _: bool, staged: &mut [u64; BLOCK]) {
        let (views, mut long) = (&self.views[start..][..BLOCK], 0);
        // An inline string ends four bytes after its length says.
        let (zeros, steps) = (Vector::zero(simd), Vector::splat(simd, 0x0302_0100_FFFE_FDFCu64).cast::<u8>());
        for row in vectors::<S, u64>() {
            let (first, second) =
                (Vector::load(simd, &views[row..]), Vector::load(simd, &views[row + S::BYTES / 16..]));
            let (first, second) =
                (first.lookup(first.lookup(zeros) + steps), second.lookup(second.lookup(zeros) + steps));
            first.cast::<u64>().deinterleave(second.cast()).0.store(&mut staged[row..]);
            long |= is_long(halves(simd, &views[row..]).0).sign_bits() << row;
        }
        if long == u64::MAX {
            staged.iter_mut().zip(views).for_each(|(word, view)| *word = far_end(self, view));
        } else {
            SetBits(long).for_each(|row| staged[row % BLOCK] = far_end(self, &views[row % BLOCK]));
        }
    }
}

/// The [`end`] of a string that is not inline.
#[inline(always)]
fn far_end(of: &Views, view: &u128) -> u64 {
    let [len, _, buffer, offset] = bytemuck::cast_ref::<_, [u32; 4]>(view).map(|word| word as usize);
    u64::from_le_bytes(*of.buffers[buffer][..offset + len].last_chunk().expect("the string is not inline"))
}

/// The mask of the views that are not inline, from their first halves.
#[inline(always)]
pub(super) fn is_long<S: Simd>(halves: Longs<S>) -> Longs<S> {
    (halves & halves.constant(u32::MAX.into())).gt(halves.constant(INLINE as i64))
}

/// The same string in every row.
#[derive(Clone, Copy)]
pub(super) struct Constant<'a> {
    pub tail: &'a [u8],
    pub len: usize,
}

impl<'a> Constant<'a> {
    /// A short string is copied to `spare`, so that it too can be loaded in one step.
    #[inline]
    pub fn new(bytes: &'a [u8], spare: &'a mut [u8; BLOCK]) -> Self {
        let len = bytes.len();
        let Some(start) = spare.get_mut(..len) else { return Self { tail: bytes, len } };
        start.copy_from_slice(bytes);
        Self { tail: spare, len }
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
    fn stage<S: Simd>(&self, _: S, _: usize, backwards: bool, staged: &mut [u64; BLOCK]) {
        staged[0] = if backwards { end((self.tail, self.len)) } else { head(self.tail) };
    }

    #[inline(always)]
    fn staged<S: Simd>(&self, simd: S, _: usize, staged: &[u64; BLOCK]) -> Vector<S, u64> {
        Vector::splat(simd, staged[0])
    }
}
