//! `BYTE_STREAM_SPLIT`: the first byte of every value, then the second of every value, and so on.

use std::ops::Range;

use bytemuck::Pod;

use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::writer::{Writer, append};
use crate::{Error, Result};

/// Appends the values at `rows` of a page, as the `T`s that their bytes spell. Each has `width` bytes, which is a
/// multiple of `T`'s size.
///
/// ```
/// let mut out: Vec<u16> = Vec::new();
/// farro_kernels::slice::parquet::byte_stream_split(&[1, 2, 3, 0, 0, 1], 2, 1..3, &mut out)?;
/// assert_eq!(out, [2, 259]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn byte_stream_split<T: Pod>(page: &[u8], width: usize, rows: Range<usize>, out: &mut Vec<T>) -> Result<()> {
    if width == 0 || !width.is_multiple_of(size_of::<T>()) {
        return Err(Error::InvalidArgument {
            name: "the width",
            value: width as i128,
            allowed: "a multiple of the type's size",
        });
    } else if rows.is_empty() {
        return Ok(());
    } else if !page.len().is_multiple_of(width) || rows.end > page.len() / width {
        return Err(Error::malformed("a page ends in the middle of its values"));
    }
    append(out, rows.len() * width / size_of::<T>(), |out| out.recast(|out| join(page, width, rows, out)))
}

fn join(page: &[u8], width: usize, rows: Range<usize>, out: &mut Writer<'_, u8>) -> Result<()> {
    dispatch(Join { page, width, rows, out })
}

struct Join<'a, 'w> {
    page: &'a [u8],
    width: usize,
    rows: Range<usize>,
    out: &'a mut Writer<'w, u8>,
}

impl Join<'_, '_> {
    /// Appends whole vectors of values of `N` bytes, which is 4 or 8, and takes them off the rows.
    #[inline(always)]
    fn words<S: Simd, const N: usize>(&mut self, simd: S) {
        let (lanes, count) = (Vector::<S, u32>::LANES, self.page.len() / N);
        let len = self.rows.len() / lanes * lanes;
        let streams: [_; N] = std::array::from_fn(|stream| &self.page[stream * count + self.rows.start..][..len]);
        self.out.window(
            len * N,
            #[inline(always)]
            |out| {
                for row in (0..len / lanes).map(|vector| vector * lanes) {
                    let mut words = [Vector::<S, u32>::zero(simd); 2];
                    for (byte, stream) in streams.iter().enumerate() {
                        words[byte / 4] |= Vector::convert(simd, &stream[row..]) << (8 * (byte % 4) as u32);
                    }
                    if N == 4 {
                        out.push_all(words[0].register);
                    } else {
                        let (first, second) = words[0].interleave(words[1]);
                        out.push_all([first.register, second.register]);
                    }
                }
            },
        );
        self.rows.start += len;
    }
}

impl Kernel for Join<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn scalar(self) {
        let Self { page, width, rows, out } = self;
        let start = out.len();
        out.extend(std::iter::repeat_n(0, rows.len() * width));
        for (byte, stream) in page.chunks_exact(page.len() / width).enumerate() {
            for (value, &held) in out.written()[start..].chunks_exact_mut(width).zip(&stream[rows.clone()]) {
                value[byte] = held;
            }
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(mut self, simd: S) {
        match self.width {
            4 => self.words::<S, 4>(simd),
            8 => self.words::<S, 8>(simd),
            _ => {}
        }
        self.scalar();
    }
}
