//! The two ways to read a block: one sweep over all its bytes, and rounds over some of its rows.

use super::spans::{Lanes, Spans};
use crate::bitmap::{BLOCK, SetBits, low_bits};
use crate::formula::vectors;
use crate::simd::{Simd, Vector};

pub(super) type Bytes<S> = Vector<S, u8>;

/// The bytes of each row that are read in rounds. What is left of a longer one is enough for a loop of its own.
pub(super) const IN_ROUNDS: u32 = 256;

/// A bit for each row whose lane of `a` is above that of `b`.
#[inline(always)]
pub(super) fn above<S: Simd>(simd: S, a: &Lanes, b: &Lanes) -> u64 {
    Vector::block_sign_bits(
        simd,
        #[inline(always)]
        |row| Vector::<S, i32>::load(simd, &a[row..]).gt(Vector::load(simd, &b[row..])),
    )
}

/// A bit for each row whose lane is above `bound`.
#[inline(always)]
pub(super) fn exceeding<S: Simd>(simd: S, lanes: &Lanes, bound: u32) -> u64 {
    let bound = Vector::splat(simd, bound as i32);
    Vector::block_sign_bits(
        simd,
        #[inline(always)]
        |row| Vector::load(simd, &lanes[row..]).gt(bound),
    )
}

/// `lane` of each row. Unlike `array::from_fn`, this is sure to be inlined.
#[inline(always)]
pub(crate) fn lanes(mut lane: impl FnMut(usize) -> u32) -> Lanes {
    let mut lanes = [0; BLOCK];
    for (row, slot) in lanes.iter_mut().enumerate() {
        *slot = lane(row);
    }
    lanes
}

/// Whether any byte is outside ASCII.
#[inline(always)]
pub(super) fn has_high_byte<S: Simd>(simd: S, bytes: &[u8]) -> bool {
    /// The bytes between two looks at whether to stop.
    const STRETCH: usize = 512;
    let (stretches, rest) = bytes.as_chunks::<STRETCH>();
    let mut union = Bytes::zero(simd);
    for stretch in stretches {
        for bytes in stretch.chunks_exact(S::BYTES) {
            union |= Bytes::load(simd, bytes);
        }
        if union.sign_bits() != 0 {
            return true;
        }
    }
    for vector in 0..rest.len().div_ceil(S::BYTES) {
        // The last vector overlaps the one before it.
        let at = bytes.len() - rest.len() + vector * S::BYTES;
        union |= Bytes::bytes_at(simd, bytes, at.min(bytes.len().saturating_sub(S::BYTES)));
    }
    union.sign_bits() != 0
}

/// A bit for each of 64 bytes. It sees `REACH` more after those.
pub(super) trait Marker: Copy {
    const REACH: usize;

    fn marks(&self, window: &[u8]) -> u64;

    /// Calls `visit` with the number and the marks of each 64 of the first `len` bytes of `tail`.
    #[inline(always)]
    fn sweep(self, tail: &[u8], len: usize, mut visit: impl FnMut(usize, u64)) {
        let (count, mut word) = (len.div_ceil(BLOCK), 0);
        let mut rest = &tail[..tail.len().min(count * BLOCK + Self::REACH)];
        while rest.len() >= BLOCK + Self::REACH {
            visit(word, self.marks(&rest[..BLOCK + Self::REACH]));
            (rest, word) = (&rest[BLOCK..], word + 1);
        }
        if word < count {
            let mut padded = [0; 3 * BLOCK];
            padded[..rest.len()].copy_from_slice(rest);
            for last in 0..(count - word).min(2) {
                visit(word + last, self.marks(&padded[last * BLOCK..][..BLOCK + Self::REACH]));
            }
        }
    }
}

/// Marks the bytes outside ASCII.
#[derive(Clone, Copy)]
struct High<S>(S);

impl<S: Simd> Marker for High<S> {
    const REACH: usize = 0;

    #[inline(always)]
    fn marks(&self, window: &[u8]) -> u64 {
        Vector::block_sign_bits(
            self.0,
            #[inline(always)]
            |at| Bytes::load(self.0, &window[at..]),
        )
    }
}

impl Spans<'_> {
    /// The marks of each row's view, if any row is inline.
    #[inline(always)]
    pub(super) fn mark_views(&self, marker: impl Marker) -> [u16; BLOCK] {
        let mut marks = [0_u64; BLOCK / 4];
        if self.inline != 0 {
            marker.sweep(
                bytemuck::cast_slice(self.views_onward),
                16 * self.count,
                #[inline(always)]
                |word, bits| marks[word % (BLOCK / 4)] = bits,
            );
        }
        bytemuck::cast(marks)
    }

    /// The inline rows whose views have a mark.
    #[inline(always)]
    pub(super) fn marked_inline<S: Simd>(&self, simd: S, marks: &[u16; BLOCK]) -> u64 {
        let clear = Vector::block_sign_bits(
            simd,
            #[inline(always)]
            |row| Vector::<S, u16>::load(simd, &marks[row..]).eq(Vector::zero(simd)),
        );
        self.inline & !clear
    }

    /// The other rows that have a mark, and some rows near those. `visit` sees the sweep of the extent, if there is one.
    #[inline(always)]
    pub(super) fn marked_far<S: Simd>(&self, simd: S, marker: impl Marker, mut visit: impl FnMut(usize, u64)) -> u64 {
        let far = self.rows() & !self.inline;
        let Some((tail, len)) = self.extent.filter(|_| far != 0) else { return far };
        // The extent is cut into at most 64 cells of one size, which each get a bit.
        let (words, mut cells) = (len.div_ceil(BLOCK * BLOCK).next_power_of_two().trailing_zeros(), 0_u64);
        marker.sweep(
            tail,
            len,
            #[inline(always)]
            |word, marks| {
                cells |= u64::from(marks != 0).wrapping_shl((word >> words) as u32);
                visit(word, marks);
            },
        );
        if cells == 0 {
            return 0;
        }
        let (low, high) = (Vector::splat(simd, cells as u32), Vector::splat(simd, (cells >> 32) as u32));
        let (shift, mut clear) = (words + BLOCK.ilog2(), 0);
        for row in vectors::<S, u32>() {
            let place = Vector::<S, u32>::load(simd, &self.places[row..]);
            let (first, last) = (place >> shift, (place + Vector::load(simd, &self.lens[row..])) >> shift);
            let half = low.constant(32);
            let onward = low.shr_each(first) | high.shl_each(half - first) | high.shr_each(first - half);
            let spare = low.constant(31) - (last - first);
            clear |= (onward.shl_each(spare).eq(low.constant(0)) & !spare).sign_bits() << row;
        }
        far & !clear
    }

    /// The rows that are not ASCII, and some rows near those.
    #[inline(always)]
    pub(super) fn maybe_wide<S: Simd>(&self, simd: S) -> u64 {
        self.marked_inline(simd, &self.mark_views(High(simd))) | self.marked_far(simd, High(simd), |_, _| ())
    }

    /// Calls `visit` on each vector of these rows up to their `ends`, with the row and a bit for each of its own bytes.
    #[inline(always)]
    pub(super) fn in_rounds<S: Simd>(
        &self,
        simd: S,
        mut rows: u64,
        ends: &Lanes,
        mut visit: impl FnMut(usize, Bytes<S>, u64),
    ) {
        let mut at = 0;
        while rows != 0 && at < IN_ROUNDS {
            rows &= exceeding(simd, ends, at);
            for row in SetBits(rows) {
                let own = low_bits((ends[row % BLOCK] - at) as usize);
                visit(row % BLOCK, Bytes::bytes_at(simd, self.tail(row), at as usize), own);
            }
            at += S::BYTES as u32;
        }
        for row in SetBits(rows) {
            let (tail, end, mut at) = (self.tail(row), ends[row % BLOCK] as usize, at as usize);
            while at < end {
                visit(row % BLOCK, Bytes::bytes_at(simd, tail, at), low_bits(end - at));
                at += S::BYTES;
            }
        }
    }

    /// Those of `rows` that have a byte outside ASCII before their `ends`.
    #[inline(always)]
    pub(super) fn wide<S: Simd>(&self, simd: S, rows: u64, ends: &Lanes) -> u64 {
        let mut wide = 0;
        self.in_rounds(
            simd,
            rows,
            ends,
            #[inline(always)]
            |row, bytes, own| wide |= u64::from(bytes.sign_bits() & own != 0) << row,
        );
        wide
    }

    /// The characters before each row's end, where `rows` are UTF-8 and the others ASCII.
    #[inline(always)]
    pub(super) fn count_characters<S: Simd>(&self, simd: S, rows: u64, ends: &Lanes) -> Lanes {
        let mut counts = *ends;
        self.in_rounds(
            simd,
            rows,
            ends,
            #[inline(always)]
            |row, bytes, own| counts[row] -= (!bytes.character_starts() & own & low_bits(S::BYTES)).count_ones(),
        );
        counts
    }
}
