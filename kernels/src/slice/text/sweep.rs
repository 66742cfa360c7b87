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
    let mut bits = 0;
    for row in vectors::<S, i32>() {
        bits |= Vector::<S, i32>::load(simd, &a[row..]).gt(Vector::load(simd, &b[row..])).sign_bits() << row;
    }
    bits
}

/// A bit for each row whose lane is above `bound`.
#[inline(always)]
pub(super) fn exceeding<S: Simd>(simd: S, lanes: &Lanes, bound: u32) -> u64 {
    let (bound, mut bits) = (Vector::splat(simd, bound as i32), 0);
    for row in vectors::<S, i32>() {
        bits |= Vector::load(simd, &lanes[row..]).gt(bound).sign_bits() << row;
    }
    bits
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

impl Spans<'_> {
    /// The rows with a byte that `marks` gives the top bit, and some rows near those. It takes bytes, and the place in
    /// them of the vector to mark.
    #[inline(always)]
    pub(super) fn suspects<S: Simd>(&self, simd: S, marks: impl Fn(&[u8], usize) -> Bytes<S> + Copy) -> u64 {
        let near = if self.inline == 0 { 0 } else { self.inline & self.marked_views(marks) };
        let far = self.rows() & !self.inline;
        let Some((tail, len)) = self.extent.filter(|_| far != 0) else { return near | far };
        // The extent is cut into at most 64 cells of one size, which each get a bit.
        let shift = len.div_ceil(BLOCK).max(S::BYTES).next_power_of_two().trailing_zeros();
        let (mut cells, mut at) = (0_u64, 0);
        for cell in 0..len.div_ceil(1 << shift) {
            let mut union = marks(tail, at);
            at += S::BYTES;
            while at < (cell + 1) << shift {
                union |= marks(tail, at);
                at += S::BYTES;
            }
            cells |= u64::from(union.sign_bits() != 0) << cell;
        }
        if cells == 0 {
            return near;
        }
        let (low, high, mut clear) = (Vector::splat(simd, cells as u32), Vector::splat(simd, (cells >> 32) as u32), 0);
        for row in vectors::<S, u32>() {
            let place = Vector::<S, u32>::load(simd, &self.places[row..]);
            let (first, last) = (place >> shift, (place + Vector::load(simd, &self.lens[row..])) >> shift);
            let half = low.constant(32);
            let onward = low.shr_each(first) | high.shl_each(half - first) | high.shr_each(first - half);
            let spare = low.constant(31) - (last - first);
            clear |= (onward.shl_each(spare).eq(low.constant(0)) & !spare).sign_bits() << row;
        }
        near | far & !clear
    }

    #[inline(always)]
    fn marked_views<S: Simd>(&self, marks: impl Fn(&[u8], usize) -> Bytes<S>) -> u64 {
        let (bytes, mut clear) = (bytemuck::cast_slice(self.views), 0);
        for vector in 0..self.count.div_ceil(Vector::<S, u64>::LANES) {
            let (at, row) = (2 * vector * S::BYTES, vector * Vector::<S, u64>::LANES);
            let (low, high) = marks(bytes, at).cast::<u64>().deinterleave(marks(bytes, at + S::BYTES).cast());
            clear |= ((low | high) & low.constant(0x8080_8080_8080_8080)).eq(low.constant(0)).sign_bits() << row;
        }
        !clear
    }

    /// The rows that are not ASCII, and some rows near those.
    #[inline(always)]
    pub(super) fn maybe_wide<S: Simd>(&self, simd: S) -> u64 {
        self.suspects(
            simd,
            #[inline(always)]
            |bytes, at| Bytes::bytes_at(simd, bytes, at),
        )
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
