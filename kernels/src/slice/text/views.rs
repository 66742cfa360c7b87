//! The views of parts of strings, a block at a time.

use super::spans::{Lanes, Spans};
use super::sweep::{Bytes, lanes};
use crate::Result;
use crate::bitmap::BLOCK;
use crate::formula::vectors;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::INLINE;

impl Spans<'_> {
    /// Makes `views` those of the bytes from `starts` to `ends` of each row. Where a part is too long to be inline, the
    /// view must say where its row is.
    pub fn narrow_views(&self, starts: &Lanes, ends: &Lanes, views: &mut [u128; BLOCK]) -> Result<()> {
        dispatch(Narrow { spans: self, starts, ends, views })
    }
}

struct Narrow<'s, 'a> {
    spans: &'s Spans<'a>,
    starts: &'s Lanes,
    ends: &'s Lanes,
    views: &'s mut [u128; BLOCK],
}

impl Kernel for Narrow<'_, '_> {
    type Output = ();

    fn scalar(self) {
        for (row, view) in self.views[..self.spans.count].iter_mut().enumerate() {
            let (start, [_, _, buffer, offset]) = (self.starts[row], bytemuck::cast::<_, [u32; 4]>(*view));
            let part = &self.spans.tail(row)[start as usize..self.ends[row] as usize];
            *view = arrow_array::builder::make_view(part, buffer, offset.wrapping_add(start));
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        const NONE: u8 = 0x80;
        let Self { spans, starts, ends, views } = self;
        let heads = spans.fetch::<u128>(starts);
        let lens = lanes(
            #[inline(always)]
            |row| ends[row].wrapping_sub(starts[row]),
        );
        let places = Bytes::from_blocks(
            simd,
            #[inline(always)]
            |_| [NONE, NONE, NONE, NONE, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11],
        );
        let lane = Vector::<S, u32>::load(simd, &std::array::from_fn::<u32, 16, _>(|lane| lane as u32));
        let word = lane & lane.constant(3);
        let (is_first, is_last) = (word.eq(lane.constant(0)), word.eq(lane.constant(3)));
        for first in vectors::<S, u32>() {
            let (lens, starts) = (Vector::<S, u32>::load(simd, &lens[first..]), Vector::load(simd, &starts[first..]));
            for quarter in 0..4 {
                // Each row's length and start are spread over the four words of its view.
                let skipped = quarter * S::BYTES / 16;
                let (row, spread) = (first + skipped, (lane >> 2) + lane.constant(skipped as u32));
                let (len, start) = (lens.permute(spread), starts.permute(spread));
                let is_long = len.cast::<i32>().gt(Vector::splat(simd, INLINE as i32)).cast::<u32>();
                let kept = is_long.select(lane.constant(4), len).cast::<u8>().lookup(Bytes::zero(simd));
                let text = Bytes::load(simd, &heads[row..]).lookup(places) & kept.cast::<i8>().gt(places.cast()).cast();
                let location = (Vector::load(simd, &views[row..]) + (start & is_last)) & word.gt(lane.constant(1));
                (len & is_first | text.cast() | location & is_long).store(&mut views[row..]);
            }
        }
    }
}
