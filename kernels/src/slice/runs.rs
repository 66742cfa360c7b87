//! The steps of filtering by whole runs of selected rows, which is quickest where they are long: when nearly every row is
//! kept, or when the predicate follows the order of the data.

use std::ops::Range;

use arrow_array::OffsetSizeTrait;
use bytemuck::Pod;

use crate::Result;
use crate::bitmap::Bitmap;
use crate::simd::{Kernel, Simd, dispatch};
use crate::writer::Writer;

/// About how many runs of set bits a mask has. An edge between two words is missed.
pub(crate) fn estimate(mask: Bitmap<'_>) -> Result<usize> {
    Ok(dispatch(Edges(mask))?.div_ceil(2))
}

/// Writes where the runs' rows end as they lie one after the other from `base`. That fits the offsets' type.
pub(crate) fn offsets<O: OffsetSizeTrait + Pod>(
    runs: &[Range<usize>],
    offsets: &[O],
    base: O,
    out: &mut Writer<'_, O>,
) -> Result<()> {
    dispatch(Offsets { runs, offsets, base, out })
}

struct Edges<'a>(Bitmap<'a>);

impl Kernel for Edges<'_> {
    type Output = usize;

    #[inline(always)]
    fn scalar(self) -> usize {
        let (words, within) = (self.0.whole_words(), |word: u64| ((word ^ word << 1) >> 1).count_ones() as usize);
        let mut edges = within(self.0.word(words.len()));
        for index in 0..words.len() {
            edges += within(words.get(index));
        }
        edges
    }

    /// The compiler vectorizes a sum of bit counts at each level's width.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> usize {
        self.scalar()
    }
}

struct Offsets<'a, 'o, O> {
    runs: &'a [Range<usize>],
    offsets: &'a [O],
    base: O,
    out: &'a mut Writer<'o, O>,
}

impl<O: OffsetSizeTrait + Pod> Kernel for Offsets<'_, '_, O> {
    type Output = ();

    #[inline(always)]
    fn scalar(self) {
        let mut total = self.base;
        for run in self.runs {
            let skipped = self.offsets[run.start] - total;
            self.out.extend(self.offsets[run.start + 1..run.end + 1].iter().map(|&end| end - skipped));
            total = self.offsets[run.end] - skipped;
        }
    }

    /// The compiler vectorizes the subtraction at each level's width.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        self.scalar();
    }
}
