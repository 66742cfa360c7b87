//! Borrowed bits, read 64 rows at a time.

use arrow_buffer::{BooleanBuffer, NullBuffer};

use crate::Result;
use crate::error::{check_len, check_room};
use crate::simd::{Simd, Vector};
use crate::writer::Writer;

/// The rows in one bitmap word. Kernels work in blocks of this many rows, so that one word describes a block.
pub(crate) const BLOCK: usize = 64;

/// A borrowed run of bits in Arrow's order (the lowest bit of a byte first), starting at any bit offset.
///
/// Kernels that produce bits write `u64` words in the same order, with zeros past the last row.
///
/// ```
/// use farro_kernels::slice::Bitmap;
///
/// let bits = Bitmap::new(&[0b0001_0100], 2, 5)?;
/// assert_eq!((bits.len(), bits.count_ones()), (5, 2));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bitmap<'a> {
    bytes: &'a [u8],
    /// Below 8.
    shift: usize,
    len: usize,
}

impl<'a> Bitmap<'a> {
    /// The `len` bits of `bytes` that start at bit `offset`. Fails if `bytes` is too short.
    #[inline]
    pub fn new(bytes: &'a [u8], offset: usize, len: usize) -> Result<Self> {
        check_room("the bitmap", bytes.len().saturating_mul(8), offset.saturating_add(len))?;
        Ok(Self { bytes: &bytes[offset / 8..], shift: offset % 8, len })
    }

    /// The first `len` bits of `words`, as a kernel wrote them. Fails if `words` is too short.
    pub fn from_words(words: &'a [u64], len: usize) -> Result<Self> {
        Self::new(bytemuck::cast_slice(words), 0, len)
    }

    /// The number of bits.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bits.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of bits that are set.
    #[inline(always)]
    pub fn count_ones(&self) -> usize {
        if self.len <= BLOCK {
            return self.word(0).count_ones() as usize;
        }
        let (whole, _) = self.bytes[..(self.shift + self.len).div_ceil(8)].as_chunks::<8>();
        // Aligned words add up in a loop that vectorizes; the bits before the start and after the end are put right.
        let whole = &whole[..whole.len().min((self.shift + self.len) / BLOCK)];
        let mut count = 0;
        for word in whole {
            count += u64::from_le_bytes(*word).count_ones() as usize;
        }
        let unshifted = Self { bytes: self.bytes, shift: 0, len: self.shift + self.len };
        count + unshifted.word(whole.len()).count_ones() as usize
            - (unshifted.word(0) & low_bits(self.shift)).count_ones() as usize
    }

    /// Bit `row`, which must be below the length.
    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> bool {
        let bit = row + self.shift;
        self.bytes[bit / 8] >> (bit % 8) & 1 != 0
    }

    /// The bits of rows `64 * block` onward, with zeros past the end.
    #[inline(always)]
    pub(crate) fn word(&self, block: usize) -> u64 {
        if let Some(bytes) = self.bytes.get(block * 8..).and_then(<[u8]>::first_chunk::<16>) {
            let bits = (u128::from_le_bytes(*bytes) >> (self.shift % 8)) as u64;
            return if block < self.len / BLOCK {
                bits
            } else {
                bits & low_bits(self.len.saturating_sub(block * BLOCK))
            };
        }
        let ninth = u64::from(self.bytes.get(block * 8 + 8).copied().unwrap_or(0));
        let bits = self.bytes_from(block * 8) >> (self.shift % 8) | ninth << 56 << (8 - self.shift % 8);
        bits & low_bits(self.len.saturating_sub(block * BLOCK))
    }

    /// Eight bytes, with zeros past the last.
    #[inline(always)]
    fn bytes_from(&self, first: usize) -> u64 {
        let Some(last) = self.bytes.len().checked_sub(8) else {
            return self.bytes.iter().skip(first).rfold(0, |word, &byte| word << 8 | u64::from(byte));
        };
        let start = first.min(last);
        let word = u64::from_le_bytes(*self.bytes[start..].first_chunk().expect("eight bytes are left"));
        word.unbounded_shr(8 * (first - start).min(8) as u32)
    }

    /// The words of the whole blocks, which are quicker to read than [`Self::word`].
    #[inline(always)]
    pub(crate) fn whole_words(&self) -> Words<'a> {
        let (shift, len) = (self.shift as u32 % 8, self.len / BLOCK);
        let words = |first: usize| &self.bytes[first..].as_chunks().0[..len];
        Words { low: words(0), high: words(self.shift.min(1)), shift }
    }

    /// The bytes, and which bit of the first one is row 0. They hold a bit for every row.
    #[inline(always)]
    pub(crate) fn parts(&self) -> (&'a [u8], usize) {
        (self.bytes, self.shift)
    }

    /// The bits from row `start` on, `len` of them. The range must lie inside the bitmap.
    #[inline(always)]
    pub(crate) fn slice(&self, start: usize, len: usize) -> Self {
        assert!(start + len <= self.len);
        let bit = start + self.shift;
        Self { bytes: &self.bytes[bit / 8..], shift: bit % 8, len }
    }
}

impl<'a> From<&'a BooleanBuffer> for Bitmap<'a> {
    #[inline]
    fn from(bits: &'a BooleanBuffer) -> Self {
        Self { bytes: &bits.values()[bits.offset() / 8..], shift: bits.offset() % 8, len: bits.len() }
    }
}

impl<'a> From<&'a NullBuffer> for Bitmap<'a> {
    #[inline]
    fn from(nulls: &'a NullBuffer) -> Self {
        nulls.inner().into()
    }
}

/// Whole words of a bitmap, at any bit offset.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a> {
    low: &'a [[u8; 8]],
    /// The same bits from one byte on, which bring in the top of each word; or `low` again if there is no shift.
    high: &'a [[u8; 8]],
    shift: u32,
}

impl Words<'_> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.low.len()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> u64 {
        let [low, high] = [u64::from_le_bytes(self.low[index]), u64::from_le_bytes(self.high[index])];
        low >> self.shift | high << ((8 - self.shift) % 8)
    }

    /// Calls `visit` with the number and the bits of each word that is not zero, and perhaps of the last few that
    /// are. Vectors find them 64 at a time, so that no branch depends on a single word.
    #[inline(always)]
    pub fn for_each_occupied<S: Simd>(self, simd: S, mut visit: impl FnMut(usize, u64)) {
        let lanes = Vector::<S, u64>::LANES;
        for first in (0..self.len()).step_by(BLOCK) {
            let (len, mut empty) = (BLOCK.min(self.len() - first), 0);
            let (low, high) = (&self.low[first..][..len], &self.high[first..][..len]);
            for (low, high) in low.chunks_exact(lanes).zip(high.chunks_exact(lanes)).rev() {
                let mut words = Vector::<S, u64>::load(simd, low);
                if self.shift != 0 {
                    words = words >> self.shift | Vector::load(simd, high) << (8 - self.shift);
                }
                empty = empty << lanes | words.eq(words.constant(0)).sign_bits();
            }
            for index in SetBits(!empty & low_bits(len)) {
                visit(first + index, Self { low, high, ..self }.get(index));
            }
        }
    }
}

/// A word whose lowest `count` bits are set, or all of them from 64 on.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    if count >= BLOCK { u64::MAX } else { (1 << count) - 1 }
}

/// Where the last block starts. It ends at the last row, and so overlaps the one before it, unless all rows are
/// fewer than a block.
#[inline(always)]
pub(crate) fn last_block(rows: usize) -> usize {
    rows.saturating_sub(BLOCK)
}

/// Appends a word for every 64 rows. `word` takes a block's first row and the bits of its rows that are wanted, which
/// are all but those that the block before has covered, and gives their results.
#[inline(always)]
pub(crate) fn push_words(rows: usize, out: &mut Writer<'_, u64>, mut word: impl FnMut(usize, u64) -> u64) {
    let (blocks, last) = (rows.div_ceil(BLOCK), last_block(rows));
    out.window(
        blocks,
        #[inline(always)]
        |out| {
            for block in 0..blocks {
                let start = last.min(block * BLOCK);
                let covered = (block * BLOCK - start) % BLOCK;
                out.push((word(start, u64::MAX << covered) & low_bits(rows)) >> covered);
            }
        },
    );
}

/// The number of set bits in some words.
#[inline(always)]
pub(crate) fn count_ones(words: &[u64]) -> usize {
    let mut count = 0;
    for word in words {
        count += word.count_ones() as usize;
    }
    count
}

/// Word `block` of an optional mask over `rows` rows, where no mask selects every row.
#[inline(always)]
pub(crate) fn mask_word(mask: Option<Bitmap<'_>>, block: usize, rows: usize) -> u64 {
    match mask {
        Some(mask) => mask.word(block),
        None => low_bits(rows - block * BLOCK),
    }
}

/// Fails unless the mask, if any, has one bit per row.
#[inline]
pub(crate) fn check_mask(mask: Option<Bitmap<'_>>, rows: usize) -> Result<()> {
    mask.map_or(Ok(()), |mask| check_len("the mask", mask.len(), rows))
}

/// The positions of the set bits of a word, lowest first.
#[derive(Clone)]
pub(crate) struct SetBits(pub u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let position = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        position
    }
}

/// The rows, out of `rows`, that an optional mask selects.
pub(crate) fn selected_rows(mask: Option<Bitmap<'_>>, rows: usize) -> impl Iterator<Item = usize> + Clone {
    (0..rows.div_ceil(BLOCK))
        .flat_map(move |block| SetBits(mask_word(mask, block, rows)).map(move |bit| block * BLOCK + bit))
}

/// Writes a bit for each value, with zeros past the last. `out` has a word for every 64 values or part of that.
#[inline(always)]
pub(crate) fn write_bits<T: Copy>(values: &[T], out: &mut [u64], test: impl Fn(T) -> bool) {
    for (values, out) in values.chunks(BLOCK).zip(out) {
        let mut word = 0;
        for &value in values.iter().rev() {
            word = word * 2 + u64::from(test(value));
        }
        *out = word;
    }
}
