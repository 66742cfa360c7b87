//! Makes string views, and points them at other buffers.

use bytemuck::cast_slice;

use super::concat::push_range;
use crate::Result;
use crate::simd::{Kernel, Simd, Vector, autovectorize, dispatch};
use crate::strings::{INLINE, Offsets, Views};
use crate::writer::Writer;

/// A view's length, prefix, buffer and offset.
#[inline(always)]
pub(crate) fn fields(view: u128) -> [u32; 4] {
    bytemuck::cast(view)
}

/// The bytes of the strings that are not inline.
pub(crate) fn outside_bytes(views: &[u128]) -> usize {
    autovectorize(
        #[inline(always)]
        || {
            let mut total = 0u64;
            for &[first, _] in cast_slice::<_, [u64; 2]>(views) {
                let len = first & u64::from(u32::MAX);
                total += if len > INLINE as u64 { len } else { 0 };
            }
            total as usize
        },
    )
}

/// Appends the views, for a list of buffers in which `before` others come before theirs.
pub(crate) fn rebase(views: &[u128], before: u32, out: &mut Writer<'_, u128>) -> Result<()> {
    dispatch(Rebase { views: Some(views), before, out })
}

/// Like [`rebase`], for the views that have been written.
pub(crate) fn rebase_written(before: u32, out: &mut Writer<'_, u128>) -> Result<()> {
    dispatch(Rebase { views: None, before, out })
}

struct Rebase<'a, 'w> {
    views: Option<&'a [u128]>,
    before: u32,
    out: &'a mut Writer<'w, u128>,
}

#[inline(always)]
fn rebased(view: u128, before: u32) -> u128 {
    view.wrapping_add(u128::from(if view as u32 as usize > INLINE { before } else { 0 }) << 64)
}

/// `step` has the number to add in each view's third word.
#[inline(always)]
fn rebased_lanes<S: Simd>(views: &[u128], step: Vector<S, u32>) -> Vector<S, u32> {
    let views = Vector::<S, u8>::load(step.simd, views);
    let lens = views.lookup(step.constant(0x0302_0100).cast()).cast::<u32>();
    views.cast() + (lens.gt(step.constant(INLINE as u32)) & step)
}

impl Kernel for Rebase<'_, '_> {
    type Output = ();

    fn scalar(self) {
        match self.views {
            Some(views) => self.out.extend(views.iter().map(|&view| rebased(view, self.before))),
            None => self.out.written().iter_mut().for_each(|view| *view = rebased(*view, self.before)),
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { views, before, out } = self;
        let lanes = S::BYTES / 16;
        let step = Vector::<S, u32>::from_blocks(
            simd,
            #[inline(always)]
            |_| (u128::from(before) << 64).to_le_bytes(),
        );
        if let Some(views) = views {
            out.window(
                views.len(),
                #[inline(always)]
                |out| {
                    let vectors = views.chunks_exact(lanes);
                    let rest = vectors.remainder();
                    for views in vectors {
                        out.push_all(rebased_lanes(views, step).register);
                    }
                    out.extend(rest.iter().map(|&view| rebased(view, before)));
                },
            );
        } else {
            let mut vectors = out.written().chunks_exact_mut(lanes);
            for views in &mut vectors {
                rebased_lanes(views, step).store(views);
            }
            vectors.into_remainder().iter_mut().for_each(|view| *view = rebased(*view, before));
        }
    }
}

/// Appends the strings that are not inline to `bytes`, and points their views there: at the buffer numbered `buffer`,
/// from `offset` on. The offsets fit 31 bits.
pub(crate) fn move_out(
    views: &mut [u128],
    from: Views,
    (buffer, offset): (u32, usize),
    bytes: &mut Writer<'_, u8>,
) -> Result<()> {
    dispatch(MoveOut { views, from, buffer, offset, bytes })
}

struct MoveOut<'a, 'w> {
    views: &'a mut [u128],
    from: Views<'a>,
    buffer: u32,
    offset: usize,
    bytes: &'a mut Writer<'w, u8>,
}

impl MoveOut<'_, '_> {
    #[inline(always)]
    fn move_one(&mut self, row: usize) {
        let [len, prefix, buffer, start] = fields(self.views[row]);
        if len as usize > INLINE {
            self.views[row] = bytemuck::cast([len, prefix, self.buffer, (self.offset + self.bytes.len()) as u32]);
            push_range::<64>(&self.from.buffers[buffer as usize], start as usize, len as usize, self.bytes);
        }
    }
}

impl Kernel for MoveOut<'_, '_> {
    type Output = ();

    fn scalar(mut self) {
        (0..self.views.len()).for_each(|row| self.move_one(row));
    }

    /// Finds the long strings 64 rows at a time, so that no branch depends on a single row.
    #[inline(always)]
    fn vector<S: Simd>(mut self, simd: S) {
        let whole = self.views.len() / 64 * 64;
        for start in (0..whole).step_by(64) {
            let (views, mut long) = (&self.views[start..][..64], 0);
            for row in crate::formula::vectors::<S, u64>() {
                let second = Vector::load(simd, &views[row + S::BYTES / 16..]);
                let lens = Vector::<S, i64>::load(simd, &views[row..]).deinterleave(second).0
                    & second.constant(u32::MAX.into());
                long |= lens.gt(lens.constant(INLINE as i64)).sign_bits() << row;
            }
            for row in crate::bitmap::SetBits(long) {
                self.move_one(start + row);
            }
        }
        for row in whole..self.views.len() {
            self.move_one(row);
        }
    }
}

/// Appends a view of each string, for a list whose first buffer is their bytes.
pub(crate) fn views_of(strings: Offsets<i32>, out: &mut Writer<'_, u128>) -> Result<()> {
    dispatch(ViewsOf { strings, out })
}

struct ViewsOf<'a, 'w> {
    strings: Offsets<'a, i32>,
    out: &'a mut Writer<'w, u128>,
}

impl Kernel for ViewsOf<'_, '_> {
    type Output = ();

    /// Goes on from wherever the output stands.
    #[inline(always)]
    fn scalar(self) {
        for bounds in self.strings.offsets()[self.out.len()..].windows(2) {
            let bytes = &self.strings.bytes()[bounds[0] as usize..bounds[1] as usize];
            self.out.push(arrow_array::builder::make_view(bytes, 0, bounds[0] as u32));
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        const NONE: u8 = 0x80;
        let (offsets, bytes, rows) = (self.strings.offsets(), self.strings.bytes(), S::BYTES / 16);
        let places = Vector::<S, u8>::from_blocks(
            simd,
            #[inline(always)]
            |_| [NONE, NONE, NONE, NONE, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11],
        );
        let block_of = Vector::from_fn(simd, |lane| lane as u32 / 4);
        let [is_len, is_offset] = [Vector::<S, u32>::from_bits(simd, 0x1111), Vector::from_bits(simd, 0x8888)];
        self.out.window(
            self.out.room(),
            #[inline(always)]
            |out| {
                // Until the offsets or the bytes have no whole load left.
                while let Some(offsets) = offsets.get(out.len()..out.len() + S::BYTES / 4)
                    && offsets[rows] as usize + 16 <= bytes.len()
                {
                    let text = Vector::<S, u8>::from_blocks(
                        simd,
                        #[inline(always)]
                        |row| *bytes[offsets[row] as usize..].first_chunk().expect("the offsets ascend"),
                    );
                    let bounds = Vector::<S, u32>::load(simd, offsets);
                    let starts = bounds.permute(block_of);
                    let lens = bounds.permute(block_of + block_of.constant(1)) - starts;
                    let long = lens.gt(lens.constant(INLINE as u32));
                    let kept = long.select(lens.constant(4), lens).cast::<u8>().lookup(Vector::zero(simd));
                    let text = text.lookup(places) & kept.cast::<i8>().gt(places.cast()).cast();
                    out.push_all((text.cast() | lens & is_len | starts & long & is_offset).register);
                }
            },
        );
        self.scalar();
    }
}
