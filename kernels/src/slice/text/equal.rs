//! Equality but for the case of ASCII's letters. Lengths rule out most rows, so this gathers none of their addresses.

use super::length::{of_offsets, of_views};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::compare::row_by_row;
use crate::strings::{Layout, Rows, Strings, with_layout};
use crate::text::chunk_at;
use crate::writer::Writer;

/// Appends a bit for each string: whether it is `other`.
pub(crate) fn write_equal_ignoring_case(strings: Strings<'_>, other: &[u8], out: &mut Writer<'_, u64>) -> Result<()> {
    dispatch(Equal { strings: &strings, other, out })
}

struct Equal<'s, 'a, 'w> {
    strings: &'s Strings<'a>,
    other: &'s [u8],
    out: &'s mut Writer<'w, u64>,
}

/// The bytes that the first test of a row takes.
const HEAD: usize = size_of::<u128>();

impl Equal<'_, '_, '_> {
    /// `lens` gives the lengths of a vector of rows, of which there are at least so many.
    #[inline(always)]
    fn run<'a, S: Simd>(self, rows: impl Rows<'a>, len: Vector<S, i32>, lens: impl Fn(usize) -> Vector<S, i32>) {
        let (Self { other, out, .. }, lanes) = (self, Vector::<S, i32>::LANES);
        let (mut wanted, mut ignored) = ([0xFF; HEAD], [0xFF; HEAD]);
        for (at, byte) in other.iter().take(HEAD).enumerate() {
            ignored[at] = if byte.is_ascii_alphabetic() { 0x20 } else { 0 };
            wanted[at] = byte | ignored[at];
        }
        let (wanted, ignored) = (u128::from_le_bytes(wanted), u128::from_le_bytes(ignored));
        for block in 0..rows.len().div_ceil(BLOCK) {
            let (first, mut as_long, mut equal) = (block * BLOCK, 0, 0);
            for vector in 0..BLOCK.min(rows.len() - first).div_ceil(lanes) {
                // The last vector overlaps the one before it.
                let row = first + vector * lanes;
                let from = row.min(rows.len() - lanes);
                as_long |= lens(from).eq(len).sign_bits() >> (row - from) << (vector * lanes);
            }
            for row in SetBits(as_long) {
                equal |= u64::from(chunk_at::<u128>(rows.tail(first + row).0, 0) | ignored == wanted) << row;
            }
            for row in SetBits(if other.len() > HEAD { equal } else { 0 }) {
                equal ^= u64::from(!rows.get(first + row).eq_ignore_ascii_case(other)) << row;
            }
            out.push(equal);
        }
    }
}

impl Kernel for Equal<'_, '_, '_> {
    type Output = ();

    #[inline(never)]
    fn scalar(self) {
        let Self { strings, other, out } = self;
        with_layout!(strings, rows => row_by_row(rows.len(), out, |row| rows.get(row).eq_ignore_ascii_case(other)));
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let len = i32::try_from(self.other.len()).ok().filter(|_| self.strings.len() >= Vector::<S, i32>::LANES);
        match (self.strings.0, len) {
            (Layout::Small(rows), Some(len)) => self.run(
                rows,
                Vector::splat(simd, len),
                #[inline(always)]
                |row| of_offsets(simd, &rows.offsets()[row..], &rows.offsets()[row + 1..]),
            ),
            (Layout::Views(rows), Some(len)) => self.run(
                rows,
                Vector::splat(simd, len),
                #[inline(always)]
                |row| of_views(simd, &rows.views[row..][..Vector::<S, i32>::LANES]),
            ),
            _ => self.scalar(),
        }
    }
}
