//! The hybrid of repeated and bit-packed runs, in which dictionary codes and levels are stored.

use std::hint::select_unpredictable;
use std::ops::{Deref, Range};

use bytemuck::{Pod, cast_slice};

use super::{extract, first_8, read_varint};
use crate::bitmap::{BLOCK, Bitmap, count_ones, low_bits};
use crate::error::{check_len, check_room};
use crate::simd::{Kernel, Simd, dispatch};
use crate::slice::pack::{SLACK, Unpack};
use crate::slice::take::{Indices, gather};
use crate::writer::{Writer, append};
use crate::{Error, Result};

const CUT_SHORT: &str = "a page has fewer values than its header says";

/// A repeated run of up to this many values is written with a fixed number of stores, if the output has room.
const SHORT_RUN: usize = 64;

/// Reads the values of Parquet's `RLE` encoding by their positions. It passes over the runs between them undecoded, and
/// never goes back to an earlier run.
///
/// ```
/// use farro_kernels::slice::parquet::RleDecoder;
///
/// // A hundred times 3, and then eight values of two bits.
/// let mut codes = RleDecoder::new(&[200, 1, 3, 3, 0b11_10_01_00, 0][..], 2)?;
/// let mut out = [0; 4];
/// codes.read(98..102, &mut out)?;
/// assert_eq!(out, [3, 3, 0, 1]);
/// assert!(codes.read(107..109, &mut out).is_err());
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RleDecoder<B> {
    bytes: B,
    cursor: Cursor,
}

impl<B: Deref<Target = [u8]>> RleDecoder<B> {
    /// A decoder of values of `width` bits, at most 32. `bytes` starts with the first run's header.
    pub fn new(bytes: B, width: u8) -> Result<Self> {
        if width > 32 {
            return Err(Error::malformed("a page's codes have over 32 bits"));
        }
        Ok(Self { bytes, cursor: Cursor { width: width.into(), next: 0, span: 0..0, run: Run::Repeated(0) } })
    }

    /// Writes the values at `positions` to the start of `out`, and may overwrite the rest. With
    /// [`SLACK`](crate::slice::pack::SLACK) more room, the last values of each run are written with whole vectors too.
    pub fn read(&mut self, positions: Range<usize>, out: &mut [u32]) -> Result<()> {
        self.cursor.read(&self.bytes, positions, out)
    }

    /// Appends the values of a dictionary that the codes at `positions` name. After an error `out` has none of them.
    ///
    /// ```
    /// # use farro_kernels::slice::parquet::RleDecoder;
    /// let (mut codes, mut out) = (RleDecoder::new(&[6, 1, 3, 0b10][..], 1)?, Vec::new());
    /// codes.read_values(1..5, &[0.5, 1.5], &mut out)?;
    /// assert_eq!(out, [1.5, 1.5, 0.5, 1.5]);
    /// # Ok::<(), farro_kernels::Error>(())
    /// ```
    pub fn read_values<T: Pod>(&mut self, positions: Range<usize>, dictionary: &[T], out: &mut Vec<T>) -> Result<()> {
        const { assert!(size_of::<T>() > 0) };
        append(out, positions.len(), |out| self.cursor.read_values(&self.bytes, positions, dictionary, out))
    }

    /// Replaces each of the ascending `positions` by the value there. It suits positions that are far apart.
    pub fn gather(&mut self, positions: &mut [u32]) -> Result<()> {
        self.cursor.gather(&self.bytes, positions)
    }

    /// The value at all of `positions`, if they lie in one repeated run, as the levels of a page without nulls do.
    pub fn constant(&mut self, positions: Range<usize>) -> Result<Option<u32>> {
        self.cursor.seek(&self.bytes, positions.start)?;
        Ok(match self.cursor.run {
            Run::Repeated(value) if positions.end <= self.cursor.span.end => Some(value),
            _ => None,
        })
    }

    /// Writes the first `len` values, which have one bit each, as a bitmap, and returns how many are set. `out` has a
    /// word for every 64 values or part of that.
    pub fn read_bits(&mut self, len: usize, out: &mut [u64]) -> Result<usize> {
        self.cursor.read_bits(&self.bytes, len, out)
    }
}

/// The part of a decoder that is not generic, so that its loops are compiled once.
#[derive(Clone, Debug)]
struct Cursor {
    width: usize,
    /// Where the next run's header is.
    next: usize,
    /// The positions of the current run's values.
    span: Range<usize>,
    run: Run,
}

#[derive(Clone, Copy, Debug)]
enum Run {
    Repeated(u32),
    /// With where its bytes start.
    Packed(usize),
}

impl Cursor {
    fn read(&mut self, bytes: &[u8], positions: Range<usize>, out: &mut [u32]) -> Result<()> {
        check_room("the output", out.len(), positions.len())?;
        dispatch(Read { cursor: self, bytes, positions, out })?
    }

    fn read_values<T: Pod>(
        &mut self,
        bytes: &[u8],
        Range { mut start, end }: Range<usize>,
        dictionary: &[T],
        out: &mut Writer<'_, T>,
    ) -> Result<()> {
        const STEP: usize = 2048;
        let (mut codes, (entries, width)) = (None, (cast_slice(dictionary), size_of::<T>()));
        loop {
            start = dispatch(Repeats { cursor: self, bytes, positions: start..end, dictionary, out })??;
            if start >= end {
                return Ok(());
            }
            let (len, codes) = (STEP.min(end - start), codes.get_or_insert_with(no_codes::<{ STEP + SLACK }>));
            self.read(bytes, start..start + len, codes)?;
            out.recast(|out| {
                if !gather(entries, width, &codes[..len], out)? {
                    out.truncate(0);
                    Indices::new(codes[..len].into())?.values(entries, width, out).map_err(|_| outside())?;
                }
                Ok::<_, Error>(())
            })?;
            start += len;
        }
    }

    fn gather(&mut self, bytes: &[u8], positions: &mut [u32]) -> Result<()> {
        dispatch(Gather { cursor: self, bytes, positions })?
    }

    fn read_bits(&mut self, bytes: &[u8], len: usize, out: &mut [u64]) -> Result<usize> {
        if self.width != 1 {
            return Err(Error::InvalidArgument { name: "the width", value: self.width as i128, allowed: "1" });
        }
        check_len("the output", out.len(), len.div_ceil(BLOCK))?;
        out.fill(0);
        dispatch(Bits { cursor: self, bytes, len, out })?
    }

    /// Moves to the run that has `position`.
    #[inline(always)]
    fn seek(&mut self, bytes: &[u8], position: usize) -> Result<()> {
        if position < self.span.start {
            let allowed = "in the run last read or a later one";
            return Err(Error::InvalidArgument { name: "a position", value: position as i128, allowed });
        }
        while position >= self.span.end {
            self.advance(bytes).ok_or_else(|| Error::malformed(CUT_SHORT))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn advance(&mut self, bytes: &[u8]) -> Option<()> {
        let mut rest = bytes.get(self.next..)?;
        let header = u32::try_from(read_varint(&mut rest)?).ok()? as usize;
        let start = bytes.len() - rest.len();
        let (run, count, length) = if header & 1 == 0 {
            let value = rest.get(..self.width.div_ceil(8))?;
            let value_bits = first_8(rest) as u32 & low_bits(8 * value.len()) as u32;
            (Run::Repeated(value_bits), header / 2, value.len())
        } else {
            let (count, length) = ((header / 2).checked_mul(8)?, (header / 2).checked_mul(self.width)?);
            // Some writers cut the last run's padding off.
            (Run::Packed(start), if length > rest.len() { rest.len() * 8 / self.width } else { count }, length)
        };
        let span = self.span.end..self.span.end.checked_add(count)?;
        (self.run, self.next, self.span) = (run, start.saturating_add(length), span);
        Some(())
    }

    /// The value at one position.
    #[inline(always)]
    fn get(&mut self, bytes: &[u8], position: usize) -> Result<u32> {
        self.seek(bytes, position)?;
        Ok(match self.run {
            Run::Repeated(value) => value,
            Run::Packed(start) => extract(&bytes[start..], self.width, position - self.span.start),
        })
    }
}

struct Read<'a> {
    cursor: &'a mut Cursor,
    bytes: &'a [u8],
    positions: Range<usize>,
    out: &'a mut [u32],
}

impl Kernel for Read<'_> {
    type Output = Result<()>;

    fn scalar(self) -> Result<()> {
        for (position, out) in self.positions.zip(self.out) {
            *out = self.cursor.get(self.bytes, position)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Result<()> {
        let Self { cursor, bytes, mut positions, mut out } = self;
        while !positions.is_empty() {
            cursor.seek(bytes, positions.start)?;
            let (width, first) = (cursor.width, positions.start - cursor.span.start);
            let count = positions.len().min(cursor.span.end - positions.start);
            match cursor.run {
                Run::Repeated(value) if count <= SHORT_RUN && out.len() >= SHORT_RUN => out[..SHORT_RUN].fill(value),
                Run::Repeated(value) => out[..count].fill(value),
                Run::Packed(_) if width == 0 => out[..count].fill(0),
                Run::Packed(start) => {
                    // Only every eighth value is sure to start a byte.
                    let (bytes, head) = (&bytes[start..], (first.next_multiple_of(8) - first).min(count));
                    for (at, out) in out[..head].iter_mut().enumerate() {
                        *out = extract(bytes, width, first + at);
                    }
                    if head < count {
                        let (bytes, out) = (&bytes[(first + head) / 8 * width..], &mut out[head..]);
                        Unpack { bytes, len: count - head, width: width as u32, base: 0, out }.vector(simd);
                    }
                }
            }
            positions.start += count;
            out = &mut out[count..];
        }
        Ok(())
    }
}

fn no_codes<const N: usize>() -> [u32; N] {
    [0; N]
}

fn outside() -> Error {
    Error::malformed("a code is outside the dictionary")
}

/// Writes the values of long repeated runs, and of the few packed ones between them, without writing their codes first.
/// Gives the position at which the runs stop being so.
struct Repeats<'a, 'w, T> {
    cursor: &'a mut Cursor,
    bytes: &'a [u8],
    positions: Range<usize>,
    dictionary: &'a [T],
    out: &'a mut Writer<'w, T>,
}

impl<T: Pod> Kernel for Repeats<'_, '_, T> {
    type Output = Result<usize>;

    fn scalar(self) -> Result<usize> {
        Ok(self.positions.start)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> Result<usize> {
        const STORE: usize = 32;
        let Self { cursor, bytes, positions: Range { mut start, end }, dictionary, out } = self;
        // A packed value costs about as much here as this many repeated ones save.
        const PACKED_COST: usize = 4;
        let mut credit = 16 * PACKED_COST;
        while start < end {
            cursor.seek(bytes, start)?;
            let (first, count) = (start - cursor.span.start, end.min(cursor.span.end) - start);
            match cursor.run {
                Run::Repeated(code) => {
                    let (value, mut left) = (*dictionary.get(code as usize).ok_or_else(outside)?, count);
                    while left > 0 && out.room() >= STORE {
                        out.push_prefix([value; STORE], left.min(STORE));
                        left -= left.min(STORE);
                    }
                    out.extend(std::iter::repeat_n(value, left));
                    credit = (credit + count).min(1024);
                }
                Run::Packed(_) if count * PACKED_COST > credit => break,
                Run::Packed(at) => {
                    for index in first..first + count {
                        let code = extract(&bytes[at..], cursor.width, index);
                        out.push(*dictionary.get(code as usize).ok_or_else(outside)?);
                    }
                    credit -= count * PACKED_COST;
                }
            }
            start += count;
        }
        Ok(start)
    }
}

struct Gather<'a> {
    cursor: &'a mut Cursor,
    bytes: &'a [u8],
    positions: &'a mut [u32],
}

impl Kernel for Gather<'_> {
    type Output = Result<()>;

    fn scalar(self) -> Result<()> {
        for position in self.positions {
            *position = self.cursor.get(self.bytes, *position as usize)?;
        }
        Ok(())
    }

    /// A gather is slower than plain loads, so this only takes the choice of a run out of the inner loop.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> Result<()> {
        let (Self { cursor, bytes, positions }, mut done) = (self, 0);
        while let Some(&first) = positions.get(done) {
            cursor.seek(bytes, first as usize)?;
            let (width, first, len) = (cursor.width, cursor.span.start, cursor.span.len());
            let run = cursor.run;
            while let Some(position) = positions.get_mut(done)
                && let index = (*position as usize).wrapping_sub(first)
                && index < len
            {
                *position = match run {
                    Run::Repeated(value) => value,
                    Run::Packed(start) => extract(&bytes[start..], width, index),
                };
                done += 1;
            }
        }
        Ok(())
    }
}

struct Bits<'a> {
    cursor: &'a mut Cursor,
    bytes: &'a [u8],
    len: usize,
    /// All zero.
    out: &'a mut [u64],
}

impl Kernel for Bits<'_> {
    type Output = Result<usize>;

    fn scalar(self) -> Result<usize> {
        for row in 0..self.len {
            self.out[row / BLOCK] |= u64::from(self.cursor.get(self.bytes, row)? != 0) << (row % BLOCK);
        }
        Ok(count_ones(self.out))
    }

    /// Packed values of one bit are a bitmap already, so they move a word at a time.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> Result<usize> {
        let (Self { cursor, bytes, len, out }, mut row) = (self, 0);
        while row < len {
            cursor.seek(bytes, row)?;
            let count = cursor.span.len().min(len - row);
            for block in 0..count.div_ceil(BLOCK) {
                let word = match cursor.run {
                    Run::Repeated(0) => break,
                    Run::Repeated(_) => low_bits(count - block * BLOCK),
                    Run::Packed(start) => Bitmap::new(&bytes[start..], 0, count)?.word(block),
                };
                let shifted = u128::from(word) << (row % BLOCK);
                out[row / BLOCK + block] |= shifted as u64;
                if let Some(next) = out.get_mut(row / BLOCK + block + 1) {
                    *next |= (shifted >> BLOCK) as u64;
                }
            }
            row = short_runs(cursor, bytes, row + count, len, out);
        }
        Ok(count_ones(out))
    }
}

/// Writes the bits of the runs after the current one, which ends at `row`, for as long as each has under 64 values.
/// Gives the row after them. Scattered nulls make such runs, whose kinds and lengths no branch could predict.
#[inline(always)]
fn short_runs(cursor: &mut Cursor, bytes: &[u8], mut row: usize, len: usize, out: &mut [u64]) -> usize {
    let mut next = cursor.next;
    while row + 2 * BLOCK <= len
        && let Some(&[header, ref rest @ ..]) = bytes.get(next..).and_then(<[u8]>::first_chunk::<9>)
    {
        let (is_packed, half) = (header & 1 == 1, usize::from(header / 2));
        let count = select_unpredictable(is_packed, 8 * half, half);
        if count >= BLOCK {
            break;
        }
        let word = select_unpredictable(is_packed, u64::from_le_bytes(*rest), u64::from(rest[0] != 0).wrapping_neg());
        let shifted = u128::from(word & low_bits(count)) << (row % BLOCK);
        out[row / BLOCK] |= shifted as u64;
        out[row / BLOCK + 1] = (shifted >> BLOCK) as u64;
        (row, next) = (row + count, next + 1 + select_unpredictable(is_packed, half, 1));
    }
    if next != cursor.next {
        (cursor.next, cursor.span) = (next, row..row);
    }
    row
}
