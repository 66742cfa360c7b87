//! Gathers rows from several columns. Each index is the number of a column and of a row in it.
//!
//! An index that is out of range is an error.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::compare::row_by_row;
use super::concat::{Mapped, concat_bits, concat_tails};
use super::lookup::look_up_bits;
use super::width::by_width;
use crate::bitmap::{BLOCK, Bitmap, count_ones};
use crate::error::check_len;
use crate::simd::{Kernel, Simd, autovectorize, dispatch};
use crate::strings::{Rows, Strings, with_layout};
use crate::writer::{Writer, collect_vec};
use crate::{Error, Result};

/// Sets `out[i]` to the value at `indices[i]`.
///
/// ```
/// let mut out = [0; 3];
/// farro_kernels::slice::interleave::interleave(&[&[1, 2], &[30]], &[(0, 1), (1, 0), (0, 0)], &mut out)?;
/// assert_eq!(out, [2, 30, 1]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn interleave<T: Pod>(columns: &[&[T]], indices: &[(usize, usize)], out: &mut [T]) -> Result<()> {
    check_len("the output", out.len(), indices.len())?;
    if size_of::<T>() == 0 {
        return check(columns.iter().map(|column| column.len()), indices);
    }
    let columns = Vec::from_iter(columns.iter().map(|column| cast_slice(column)));
    values(&columns, size_of::<T>(), indices, &mut Writer::over(cast_slice_mut(out)))
}

/// Sets bit `i` of `out`, which has a word for every 64 indices or part of that, to the bit at `indices[i]`.
///
/// ```
/// use farro_kernels::slice::{Bitmap, interleave::interleave_bits};
///
/// let mut out = [0];
/// interleave_bits(&[Bitmap::new(&[0b10], 0, 2)?, Bitmap::new(&[0], 0, 1)?], &[(1, 0), (0, 1)], &mut out)?;
/// assert_eq!(out, [0b10]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn interleave_bits(columns: &[Bitmap<'_>], indices: &[(usize, usize)], out: &mut [u64]) -> Result<()> {
    check_len("the output", out.len(), indices.len().div_ceil(BLOCK))?;
    bits(columns, indices, &mut Writer::over(out)).map(drop)
}

/// Copies the strings at `indices` into `bytes`, and their bounds into `offsets`, and returns how many bytes they
/// fill. `bytes` may be overwritten past them. If it is too short, the error says how long it must be.
///
/// ```
/// use farro_kernels::slice::{Strings, interleave::interleave_strings};
///
/// let columns = [Strings::new(&[0, 5], b"farro")?, Strings::new(&[0, 3], b"rye")?];
/// let (mut offsets, mut bytes) = ([0; 3], [0; 8]);
/// interleave_strings(&columns, &[(1, 0), (0, 0)], &mut offsets, &mut bytes)?;
/// assert_eq!((offsets, &bytes), ([0, 3, 8], b"ryefarro"));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn interleave_strings(
    columns: &[Strings<'_>],
    indices: &[(usize, usize)],
    offsets: &mut [i32],
    bytes: &mut [u8],
) -> Result<usize> {
    check_len("the output offsets", offsets.len(), indices.len() + 1)?;
    check(columns.iter().map(Strings::len), indices)?;
    let tails = Mapped(
        indices.iter(),
        #[inline(always)]
        |&(column, row): &(usize, usize)| with_layout!(columns[column], rows => rows.tail(row)),
    );
    Ok(concat_tails(tails, offsets, bytes)?.total)
}

/// Fails, naming the first, if any index is outside columns of these lengths.
pub(crate) fn check(lens: impl Iterator<Item = usize>, indices: &[(usize, usize)]) -> Result<()> {
    let lens = Vec::from_iter(lens);
    indices.iter().enumerate().try_for_each(|(row, &(column, index))| match lens.get(column) {
        Some(&len) if index < len => Ok(()),
        Some(&len) => Err(Error::IndexOutOfRange { index: index as i128, row, len }),
        None => Err(Error::IndexOutOfRange { index: column as i128, row, len: lens.len() }),
    })
}

/// Appends the values at the indices, of `width` bytes each, which is not 0.
pub(crate) fn values(
    columns: &[&[u8]],
    width: usize,
    indices: &[(usize, usize)],
    out: &mut Writer<'_, u8>,
) -> Result<()> {
    let lens = columns.iter().map(|column| column.len() / width);
    by_width!(width, N => dispatch(Values::<N> { columns, indices, out })?.map_or_else(|| check(lens, indices), Ok), _ => {
        check(lens, indices)?;
        indices.iter().for_each(|&(column, row)| out.extend_from_slice(&columns[column][row * width..][..width]));
        Ok(())
    })
}

struct Values<'a, 'w, const N: usize> {
    columns: &'a [&'a [u8]],
    indices: &'a [(usize, usize)],
    out: &'a mut Writer<'w, u8>,
}

impl<const N: usize> Kernel for Values<'_, '_, N> {
    /// `None` if an index is out of range.
    type Output = Option<()>;

    #[inline(always)]
    fn scalar(self) -> Option<()> {
        for &(column, row) in self.indices {
            self.out.push_all(*self.columns.get(column)?.as_chunks::<N>().0.get(row)?);
        }
        Some(())
    }

    /// Plain loads, eight at a time, as in a take.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> Option<()> {
        let Self { columns, indices, out } = self;
        let (groups, rest) = indices.as_chunks::<8>();
        out.window(
            indices.len() * N,
            #[inline(always)]
            |out| {
                for group in groups {
                    out.window(
                        8 * N,
                        #[inline(always)]
                        |out| Values::<N> { columns, indices: group, out }.scalar(),
                    )?;
                }
                Values::<N> { columns, indices: rest, out }.scalar()
            },
        )
    }
}

/// Joining bitmaps of `total` bits turns a gather into a take, and costs a few rows' time for each and each 512 bits.
pub(crate) fn joining_pays(columns: usize, total: usize, indices: &[(usize, usize)]) -> bool {
    indices.len() >= 192 * columns + total / 512 && u32::try_from(total).is_ok()
}

/// Writes the bits at the indices to an empty output, and returns how many of them are set.
pub(crate) fn bits(columns: &[Bitmap<'_>], indices: &[(usize, usize)], out: &mut Writer<'_, u64>) -> Result<usize> {
    let lens = columns.iter().map(Bitmap::len);
    let total = lens.clone().fold(0, usize::saturating_add);
    if !joining_pays(columns.len(), total, indices) {
        check(lens, indices)?;
        row_by_row(indices.len(), out, |at| columns[indices[at].0].get(indices[at].1));
        return Ok(count_ones(out.written()));
    }
    let spans = Vec::from_iter(lens.clone().scan(0, |start, len| Some((std::mem::replace(start, *start + len), len))));
    let rows = collect_vec(indices.len(), |out| {
        let flat = indices.iter().map_while(|&(column, row)| {
            spans.get(column).filter(|span| row < span.1).map(|span| (span.0 + row) as u32)
        });
        autovectorize(
            #[inline(always)]
            || out.extend(flat),
        );
        if out.len() < indices.len() { check(lens, indices) } else { Ok(()) }
    })?;
    let mut joined = vec![0; total.div_ceil(BLOCK)];
    concat_bits(columns, &mut joined)?;
    look_up_bits(Bitmap::from_words(&joined, total)?, &rows, None, out)
}
