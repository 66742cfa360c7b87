//! Gathers rows by their indices. An index that is out of range is an error, and then nothing is written.

use std::borrow::Cow;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::aggregate::max;
use super::concat::concat_rows;
use super::filter::Counted;
use super::lookup::{FromRegisters, look_up_bits};
use super::width::by_width;
use crate::bitmap::{BLOCK, Bitmap, check_mask};
use crate::error::{check_len, check_row_count};
use crate::number::Number;
use crate::simd::{Kernel, Simd, Vector, autovectorize, dispatch};
use crate::strings::Strings;
use crate::writer::{Writer, collect_vec};
use crate::{Error, Result};

/// Sets `out[i]` to `values[indices[i]]`.
///
/// ```
/// use farro_kernels::slice::take::take;
///
/// let mut out = [0.0; 3];
/// take(&[0.5, 1.5], &[1, 1, 0], &mut out)?;
/// assert_eq!(out, [1.5, 1.5, 0.5]);
/// assert!(take(&[0.5, 1.5], &[1, 2, 0], &mut out).is_err());
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn take<T: Pod>(values: &[T], indices: &[u32], out: &mut [T]) -> Result<()> {
    check_len("the output", out.len(), indices.len())?;
    let indices = Indices::new(indices.into())?;
    indices.check(values.len())?;
    indices.values(cast_slice(values), size_of::<T>(), &mut Writer::over(cast_slice_mut(out)))
}

/// Whether the indices are 0, 1, 2 and so on, so that taking them moves nothing.
///
/// ```
/// use farro_kernels::slice::take::is_identity;
///
/// assert!(is_identity(&[0, 1, 2]) && !is_identity(&[0, 2]));
/// ```
pub fn is_identity(indices: &[u32]) -> bool {
    autovectorize(
        #[inline(always)]
        || {
            let mut differences = 0;
            for (at, &index) in indices.iter().enumerate() {
                differences |= at as u32 ^ index;
            }
            differences == 0
        },
    )
}

/// Writes the index of each row that `mask` selects as often as its count says, as far as `out` has room, and returns
/// how many it wrote. It takes those off the counts, so that the next call goes on from there.
///
/// ```
/// let (mut counts, mut out) = ([2, -1, 3], [0; 4]);
/// assert_eq!(farro_kernels::slice::take::repeat_indices(&mut counts, None, &mut out)?, 4);
/// assert_eq!((out, counts), ([0, 0, 2, 2], [0, -1, 1]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn repeat_indices(counts: &mut [i64], mask: Option<Bitmap<'_>>, out: &mut [u32]) -> Result<usize> {
    check_mask(mask, counts.len())?;
    check_row_count(counts.len())?;
    Ok(autovectorize(
        #[inline(always)]
        || {
            let mut len = 0;
            for (row, count) in counts.iter_mut().enumerate() {
                if len == out.len() {
                    break;
                } else if *count > 0 && mask.is_none_or(|mask| mask.get(row)) {
                    let taken = (*count).min((out.len() - len) as i64);
                    out[len..][..taken as usize].fill(row as u32);
                    (*count, len) = (*count - taken, len + taken as usize);
                }
            }
            len
        },
    ))
}

/// Sets bit `i` of `out`, which has a word for every 64 indices or part of that, to bit `indices[i]` of `values`.
///
/// ```
/// use farro_kernels::slice::{Bitmap, take::take_bits};
///
/// let mut out = [0];
/// take_bits(Bitmap::new(&[0b10], 0, 2)?, &[1, 1, 0], &mut out)?;
/// assert_eq!(out, [0b011]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn take_bits(values: Bitmap<'_>, indices: &[u32], out: &mut [u64]) -> Result<()> {
    check_len("the output", out.len(), indices.len().div_ceil(BLOCK))?;
    Indices::new(indices.into())?.bits(values, None, &mut Writer::over(out)).map(drop)
}

/// Copies the strings at `indices` into `bytes`, and their bounds into `offsets`, and returns how many bytes they
/// fill. `bytes` may be overwritten past them. If it is too short, the error says how long it must be.
///
/// ```
/// use farro_kernels::slice::{Strings, take::take_strings};
///
/// let (mut offsets, mut bytes) = ([0; 3], [0; 64]);
/// let used = take_strings(Strings::new(&[0, 5, 8], b"farrorye")?, &[1, 0], &mut offsets, &mut bytes)?;
/// assert_eq!((offsets, &bytes[..used]), ([0, 3, 8], &b"ryefarro"[..]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn take_strings(values: Strings<'_>, indices: &[u32], offsets: &mut [i32], bytes: &mut [u8]) -> Result<usize> {
    check_len("the output offsets", offsets.len(), indices.len() + 1)?;
    Indices::new(indices.into())?.check(values.len())?;
    Ok(concat_rows(values, indices.iter().map(|&index| index as usize), offsets, bytes)?.total)
}

/// Indices whose greatest is known, so that one comparison checks them all against a column.
#[derive(Clone, Debug)]
pub(crate) struct Indices<'a> {
    rows: Cow<'a, [u32]>,
    greatest: Option<u32>,
}

impl<'a> Indices<'a> {
    pub fn new(rows: Cow<'a, [u32]>) -> Result<Self> {
        Ok(Self { greatest: max(&rows, None)?, rows })
    }

    /// Unsigned indices of another width. If any does not fit, they are below no length but cannot be checked.
    pub fn narrowed<I: Number>(rows: &[I]) -> Result<Self> {
        let mut greatest = I::from_i64(0);
        let rows = collect_vec(rows.len(), |out| {
            autovectorize(
                #[inline(always)]
                || {
                    let mut most = I::from_i64(0);
                    out.extend(rows.iter().map(
                        #[inline(always)]
                        |&row| {
                            most = if row > most { row } else { most };
                            row.to::<u32>()
                        },
                    ));
                    greatest = most;
                },
            );
            Ok(())
        })?;
        let greatest = (!rows.is_empty()).then(|| u32::try_from(greatest.to::<u64>()).unwrap_or(u32::MAX));
        Ok(Self { rows: rows.into(), greatest })
    }

    /// Whether all are below `len`.
    #[inline]
    pub fn are_below(&self, len: usize) -> bool {
        self.greatest.is_none_or(|greatest| (greatest as usize) < len)
    }

    /// The rows that a mask selects. They ascend, so the last is the greatest.
    pub fn selected(selection: Counted<'_>) -> Result<Self> {
        let rows = collect_vec(selection.count + BLOCK, |out| selection.indices(out))?;
        Ok(Self { greatest: rows.last().copied(), rows: rows.into() })
    }

    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// Fails, naming the first, if any index is `len` or more.
    #[inline]
    pub fn check(&self, len: usize) -> Result<()> {
        if self.are_below(len) {
            return Ok(());
        }
        let row = self.rows.iter().position(|&index| index as usize >= len).expect("the greatest is out of range");
        Err(Error::IndexOutOfRange { index: self.rows[row].into(), row, len })
    }

    /// Appends the values at the indices, of `width` bytes each.
    pub fn values(&self, values: &[u8], width: usize, out: &mut Writer<'_, u8>) -> Result<()> {
        let Some(len) = values.len().checked_div(width) else { return Ok(()) };
        self.check(len)?;
        match gather(values, width, &self.rows, out)? {
            true => Ok(()),
            false => dispatch(Records { values, width, rows: &self.rows, out }),
        }
    }

    /// Appends the bits at the indices, cleared where `valid` is, and returns how many of them are set.
    pub fn bits(&self, values: Bitmap<'_>, valid: Option<Bitmap<'_>>, out: &mut Writer<'_, u64>) -> Result<usize> {
        self.check(values.len())?;
        look_up_bits(values, &self.rows, valid, out)
    }
}

/// Appends the values at `rows`, which are unsigned, if `width` is a small power of two. It checks the rows as it goes,
/// and gives false after it has written some values if one is out of range.
#[inline]
pub(crate) fn gather<I: Number>(values: &[u8], width: usize, rows: &[I], out: &mut Writer<'_, u8>) -> Result<bool> {
    if I::WIDTH == 4 && matches!(width, 4 | 8) && values.len() <= 64 * width && rows.len() >= 256 {
        let start = out.len();
        if dispatch(FromRegisters { values, width, rows: cast_slice(rows), out })? {
            return Ok(true);
        }
        out.truncate(start);
    }
    by_width!(width, N => dispatch(Values::<I, N> { values: values.as_chunks().0, rows, out }), _ => Ok(false))
}

struct Values<'a, 'o, I, const N: usize> {
    values: &'a [[u8; N]],
    rows: &'a [I],
    out: &'a mut Writer<'o, u8>,
}

impl<I: Number, const N: usize> Kernel for Values<'_, '_, I, N> {
    type Output = bool;

    #[inline(always)]
    fn scalar(self) -> bool {
        let value = |row: &I| self.values.get(usize::try_from(row.to::<u64>()).ok()?);
        self.rows.iter().all(|row| value(row).map(|value| self.out.push_all(*value)).is_some())
    }

    /// Plain loads, sixteen at a time: gather instructions are slower on AMD, and on Intel with current microcode.
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        const { assert!(I::WIDTH >= 4 && !I::SIGNED && !I::FLOAT) };
        let Self { values, rows, out } = self;
        let Some(last) = values.len().checked_sub(1) else { return rows.is_empty() };
        let last = Vector::splat(simd, I::from_u64((last as u64).min(I::GREATEST as u64)));
        let (groups, rest) = rows.as_chunks::<16>();
        out.window(
            rows.len() * N,
            #[inline(always)]
            |out| {
                for group in groups {
                    let mut strays = Vector::zero(simd);
                    for rows in group.chunks_exact(Vector::<S, I>::LANES) {
                        strays |= Vector::load(simd, rows).gt(last);
                    }
                    if strays.any() {
                        return false;
                    }
                    out.window(
                        group.len() * N,
                        #[inline(always)]
                        |out| {
                            // The indices are loaded again, since taking them out of the vectors is slower.
                            for row in std::hint::black_box(group) {
                                // SAFETY: none of the group is past the last value.
                                out.push_all(unsafe { *values.get_unchecked(row.to::<u64>() as usize) });
                            }
                        },
                    );
                }
                Values { values, rows: rest, out }.scalar()
            },
        )
    }
}

/// Values of a width that is no small power of two. Every one of `rows` is an index of them.
struct Records<'a, 'o> {
    values: &'a [u8],
    width: usize,
    rows: &'a [u32],
    out: &'a mut Writer<'o, u8>,
}

impl Records<'_, '_> {
    /// Each is its first and its last `N` bytes, which overlap.
    #[inline(always)]
    fn in_two_moves<const N: usize>(self) {
        let Self { values, width, rows, out } = self;
        out.window(
            rows.len() * width,
            #[inline(always)]
            |out| {
                for &row in rows {
                    let value = &values[row as usize * width..][..width];
                    let (Some(first), Some(last)) = (value.first_chunk::<N>(), value.last_chunk::<N>()) else { return };
                    out.window(
                        width,
                        #[inline(always)]
                        |out| {
                            out.push_prefix(*first, width - N);
                            out.push_all(*last);
                        },
                    );
                }
            },
        );
    }
}

impl Kernel for Records<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn scalar(self) {
        for &row in self.rows {
            self.out.extend_from_slice(&self.values[row as usize * self.width..][..self.width]);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        match self.width {
            2..4 => self.in_two_moves::<2>(),
            4..8 => self.in_two_moves::<4>(),
            8..16 => self.in_two_moves::<8>(),
            16..32 => self.in_two_moves::<16>(),
            32..64 => self.in_two_moves::<32>(),
            64..=128 => self.in_two_moves::<64>(),
            _ => self.scalar(),
        }
    }
}
