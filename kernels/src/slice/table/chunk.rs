//! What the tables share in working through their rows.

use std::ops::Range;

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, SetBits, low_bits, mask_word};
use crate::simd::{Kernel, Simd, Vector, dispatch};

/// The rows in one pass: enough to hide the first cache miss, and few enough for their lines to stay in the cache.
pub(crate) const CHUNK: usize = 1024;

/// A bit for each row of a chunk.
pub(super) type RowSet = [u64; CHUNK / BLOCK];

/// Those of a chunk's `rows` that `mask` selects.
pub(super) fn row_set(mask: Option<Bitmap<'_>>, rows: &Range<usize>) -> RowSet {
    let (mask, len) = (part(mask, rows), rows.len());
    std::array::from_fn(|block| if block * BLOCK < len { mask_word(mask, block, len) } else { 0 })
}

pub(super) fn rows_of(rows: &RowSet) -> impl Iterator<Item = usize> {
    rows.iter().enumerate().flat_map(|(block, &rows)| SetBits(rows).map(move |row| block * BLOCK + row))
}

/// The chunks of some rows.
pub(super) fn chunks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(CHUNK).map(move |start| start..end.min(start + CHUNK))
}

/// The bits of some rows.
pub(super) fn part<'a>(mask: Option<Bitmap<'a>>, rows: &Range<usize>) -> Option<Bitmap<'a>> {
    mask.map(|mask| mask.slice(rows.start, rows.len()))
}

/// The first row that is null.
pub(super) fn first_null(valid: Option<Bitmap<'_>>) -> Option<usize> {
    let valid = valid?;
    let nulls = |block: usize| !valid.word(block) & low_bits(valid.len() - block * BLOCK);
    (0..valid.len().div_ceil(BLOCK)).find_map(|block| Some(block * BLOCK + SetBits(nulls(block)).next()?))
}

/// Gives `id` to the rows that `mask`, which has a bit for each, does not select.
pub(crate) fn fill_unselected(ids: &mut [u32], mask: Option<Bitmap<'_>>, id: u32) -> Result<()> {
    mask.map_or(Ok(()), |mask| dispatch(FillUnselected { ids, mask, id }))
}

struct FillUnselected<'a> {
    ids: &'a mut [u32],
    mask: Bitmap<'a>,
    id: u32,
}

impl Kernel for FillUnselected<'_> {
    type Output = ();

    fn scalar(self) {
        self.ids.iter_mut().enumerate().filter(|&(row, _)| !self.mask.get(row)).for_each(|(_, id)| *id = self.id);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { ids, mask, id }, lanes) = (self, Vector::<S, u32>::LANES);
        let rows = ids.len();
        let (blocks, tail) = ids.as_chunks_mut::<BLOCK>();
        for (block, ids) in blocks.iter_mut().enumerate() {
            let word = mask.word(block);
            for register in 0..BLOCK / lanes {
                let (ids, kept) = (&mut ids[register * lanes..], Vector::from_bits(simd, word >> (register * lanes)));
                kept.select(Vector::load(simd, ids), Vector::splat(simd, id)).store(ids);
            }
        }
        for row in SetBits(!mask_word(Some(mask), rows / BLOCK, rows) & low_bits(tail.len())) {
            tail[row] = id;
        }
    }
}
