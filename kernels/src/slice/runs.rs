//! The steps of filtering by whole runs of selected rows, which is quickest where they are long: when nearly every row is
//! kept, or when the predicate follows the order of the data.

use std::ops::Range;

use arrow_array::OffsetSizeTrait;
use bytemuck::Pod;

use crate::Result;
use crate::bitmap::Bitmap;
use crate::simd::{Kernel, Simd, Vector, dispatch};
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

    fn scalar(self) {
        self.each_run(|ends, skipped, out| out.extend(ends.iter().map(|&end| end - skipped)));
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        self.each_run(
            #[inline(always)]
            |ends, skipped, out| {
                let lanes = S::BYTES / size_of::<O>();
                let Some(last) = ends.len().checked_sub(lanes) else {
                    return out.extend(ends.iter().map(|&end| end - skipped));
                };
                let skipped = skipped.to_i64().expect("an offset fits 64 bits");
                out.window(
                    ends.len(),
                    #[inline(always)]
                    |out| {
                        // The last vector overlaps the one before it.
                        for ends in ends.chunks_exact(lanes) {
                            out.push_all(less::<S, O>(simd, ends, skipped));
                        }
                        out.truncate(last);
                        out.push_all(less::<S, O>(simd, &ends[last..], skipped));
                    },
                );
            },
        );
    }
}

#[inline(always)]
fn less<S: Simd, O: Pod>(simd: S, offsets: &[O], by: i64) -> S::Register {
    match size_of::<O>() {
        4 => (Vector::load(simd, offsets) - Vector::splat(simd, by as i32)).register,
        _ => (Vector::load(simd, offsets) - Vector::splat(simd, by)).register,
    }
}

impl<O: OffsetSizeTrait + Pod> Offsets<'_, '_, O> {
    /// `push` takes the ends of a run's rows, and what to take off them.
    #[inline(always)]
    fn each_run(self, push: impl Fn(&[O], O, &mut Writer<'_, O>)) {
        let mut total = self.base;
        for run in self.runs {
            let skipped = self.offsets[run.start] - total;
            push(&self.offsets[run.start + 1..run.end + 1], skipped, self.out);
            total = self.offsets[run.end] - skipped;
        }
    }
}
