//! `DELTA_BINARY_PACKED`, in which the delta encodings of byte arrays store their lengths too.

use std::marker::PhantomData;
use std::ops::{Deref, Range};

use super::{first_8, first_16, read_varint, read_zigzag};
use crate::bitmap::low_bits;
use crate::number::Integer;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::aggregate;
use crate::writer::{Writer, append};
use crate::{Error, Result};

/// A miniblock is a whole number of groups of this many values.
const GROUP: usize = 32;

/// The values that are decoded at a time where they are not kept.
pub(super) const STEP: usize = 1024;

pub(super) fn damaged() -> Error {
    Error::malformed("a page's deltas are damaged or cut short")
}

/// Reads the values of `DELTA_BINARY_PACKED` by their positions, as integers of 32 or 64 bits. It never goes back.
///
/// ```
/// use farro_kernels::slice::parquet::DeltaDecoder;
///
/// // Blocks of 128 values in 4 parts; 3 values from 7 on; each is 2 more than the last, plus a number of no bits.
/// let mut values = DeltaDecoder::new(&[0x80, 1, 4, 3, 14, 4, 0, 0, 0, 0][..])?;
/// let mut out: Vec<i64> = Vec::new();
/// values.read(1..values.len(), &mut out)?;
/// assert_eq!(out, [9, 11]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DeltaDecoder<B, T> {
    bytes: B,
    cursor: Cursor,
    values: PhantomData<T>,
}

impl<B: Deref<Target = [u8]>, T: Integer> DeltaDecoder<B, T> {
    /// `bytes` starts with the encoding's header.
    pub fn new(bytes: B) -> Result<Self> {
        const { assert!(T::WIDTH >= 4) };
        Ok(Self { cursor: Cursor::new(&bytes).ok_or_else(damaged)?, bytes, values: PhantomData })
    }

    /// The number of values, by the header.
    pub fn len(&self) -> usize {
        self.cursor.len
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends the values at `positions`, which start no earlier than the last ended. After an error `out` has none of
    /// them.
    pub fn read(&mut self, positions: Range<usize>, out: &mut Vec<T>) -> Result<()> {
        self.cursor.read(&self.bytes, positions, out)
    }
}

/// The greatest of the 32-bit values at the start of `bytes`, of which at most `limit` are read, but always the first.
/// For a page of `DELTA_BYTE_ARRAY` that is the most that a value shares with the one before.
///
/// ```
/// assert_eq!(farro_kernels::slice::parquet::delta_max(&[0x80, 1, 4, 3, 14, 4, 0, 0, 0, 0], 3)?, 11);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn delta_max(bytes: &[u8], limit: u32) -> Result<i32> {
    let (mut cursor, mut values) = (Cursor::new(bytes).ok_or_else(damaged)?, Vec::new());
    let first = cursor.last as i32;
    cursor.len = cursor.len.min(limit as usize);
    (0..cursor.len).step_by(STEP).try_fold(first, |greatest, start| {
        values.clear();
        cursor.read(bytes, start..cursor.len.min(start + STEP), &mut values)?;
        Ok(aggregate::max(&values, None)?.map_or(greatest, |value| greatest.max(value)))
    })
}

/// The part of a decoder that is not generic.
#[derive(Clone, Debug)]
pub(super) struct Cursor {
    pub len: usize,
    miniblocks: usize,
    groups_per_miniblock: usize,
    /// The values that have been given out, and those that have been decoded.
    position: usize,
    decoded: usize,
    /// The values between the two, at the end.
    held: [i64; GROUP],
    last: i64,
    /// The block's least delta, where its other widths are, and where the next group's bits are.
    least: i64,
    widths: Range<usize>,
    next: usize,
    /// The miniblock's width, and how many groups it has left.
    width: usize,
    groups: usize,
}

impl Cursor {
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let mut rest = bytes;
        let mut size = || u32::try_from(read_varint(&mut rest)?).ok().map(|size| size as usize);
        let (block, miniblocks, len) = (size()?, size()?, size()?);
        let per_miniblock =
            block.checked_div(miniblocks).filter(|&values| values > 0 && values.is_multiple_of(GROUP))?;
        let (last, next) = (read_zigzag(&mut rest)?, bytes.len() - rest.len());
        let (groups_per_miniblock, held) = (per_miniblock / GROUP, [last; GROUP]);
        let (position, decoded, least, widths, width, groups) = (0, 1, 0, 0..0, 0, 0);
        Some(Self {
            len,
            miniblocks,
            groups_per_miniblock,
            position,
            decoded,
            held,
            last,
            least,
            widths,
            next,
            width,
            groups,
        })
    }

    /// Where the encoding ends, with the last miniblock's padding if the bytes have it.
    pub fn end(mut self, bytes: &[u8]) -> Option<usize> {
        while self.decoded < self.len {
            self.next_miniblock(bytes)?;
            self.next = self.next.checked_add(self.groups.checked_mul(4 * self.width)?)?;
            self.decoded += self.groups * GROUP;
        }
        Some(self.next.min(bytes.len()))
    }

    #[inline(always)]
    fn next_miniblock(&mut self, bytes: &[u8]) -> Option<()> {
        if self.widths.is_empty() {
            let mut rest = bytes.get(self.next..)?;
            self.least = read_zigzag(&mut rest)?;
            let start = bytes.len() - rest.len();
            (self.widths, self.next) = (start..start + self.miniblocks, start + self.miniblocks);
        }
        self.width = bytes.get(self.widths.next()?).copied().filter(|&width| width <= 64)?.into();
        self.groups = self.groups_per_miniblock;
        Some(())
    }

    pub fn read<T: Integer>(&mut self, bytes: &[u8], positions: Range<usize>, out: &mut Vec<T>) -> Result<()> {
        if positions.is_empty() {
            return Ok(());
        } else if positions.start < self.position {
            let (value, allowed) = (positions.start as i128, "after the values last read");
            return Err(Error::InvalidArgument { name: "a position", value, allowed });
        } else if positions.end > self.len {
            return Err(Error::malformed("a page has fewer values than its header says"));
        }
        let kept = out.len();
        while self.position < positions.start {
            self.append(bytes, STEP.min(positions.start - self.position), out)?;
            out.truncate(kept);
        }
        self.append(bytes, positions.len(), out)
    }

    fn append<T: Integer>(&mut self, bytes: &[u8], count: usize, out: &mut Vec<T>) -> Result<()> {
        append(out, count + GROUP, |out| {
            let held = &self.held[GROUP - (self.decoded - self.position)..];
            out.extend(held.iter().take(count).map(|&value| T::from_i64(value)));
            if out.len() < count {
                let outcome = dispatch(Groups { cursor: self, bytes, count, out })?;
                // A decoder that has failed gives no more values.
                (self.len, self.position) =
                    if outcome.is_some() { (self.len, self.position) } else { (0, self.decoded) };
                outcome.ok_or_else(damaged)?;
                let last = out.len() - GROUP;
                self.held.iter_mut().zip(&out.written()[last..]).for_each(|(held, value)| *held = value.to());
                out.truncate(count);
            }
            self.position += count;
            Ok(())
        })
    }
}

/// Appends whole groups until the output has `count` values.
struct Groups<'a, 'w, T> {
    cursor: &'a mut Cursor,
    bytes: &'a [u8],
    count: usize,
    out: &'a mut Writer<'w, T>,
}

impl<T: Integer> Groups<'_, '_, T> {
    /// `group` takes the bytes from a group on, its width, its least delta and the value before it. It appends the
    /// group and gives its last value, or else does nothing.
    #[inline(always)]
    fn each(self, group: impl Fn(&[u8], usize, i64, i64, &mut Writer<'_, T>) -> Option<i64>) -> Option<()> {
        let Self { cursor, bytes, count, out } = self;
        while out.len() < count {
            if cursor.groups == 0 {
                cursor.next_miniblock(bytes)?;
            }
            let (packed, width, least, last) = (bytes.get(cursor.next..)?, cursor.width, cursor.least, cursor.last);
            // Some writers cut the last group's padding off.
            if packed.len() < 4 * width && 8 * packed.len() < width * (cursor.len - cursor.decoded) {
                return None;
            }
            cursor.last = out.window(
                GROUP,
                #[inline(always)]
                |out| match group(packed, width, least, last, out) {
                    Some(last) => last,
                    None => one_by_one(packed, width, least, last, out),
                },
            );
            (cursor.next, cursor.groups, cursor.decoded) =
                (cursor.next + 4 * width, cursor.groups - 1, cursor.decoded + GROUP);
        }
        Some(())
    }
}

#[inline(always)]
fn one_by_one<T: Integer>(packed: &[u8], width: usize, least: i64, mut last: i64, out: &mut Writer<'_, T>) -> i64 {
    let (mask, whole) = (low_bits(width), packed.first_chunk::<264>().filter(|_| width <= 56));
    for bit in (0..GROUP).map(|index| index * width) {
        let delta = match whole {
            Some(whole) => first_8(&whole[bit / 8 % 256..]) >> (bit % 8),
            None => (first_16(packed.get(bit / 8..).unwrap_or_default()) >> (bit % 8)) as u64,
        };
        last = last.wrapping_add(((delta & mask) as i64).wrapping_add(least));
        out.push(T::from_i64(last));
    }
    last
}

impl<T: Integer> Kernel for Groups<'_, '_, T> {
    type Output = Option<()>;

    fn scalar(self) -> Option<()> {
        self.each(|_, _, _, _, _| None)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Option<()> {
        let lanes = Vector::<S, u32>::LANES;
        let numbers = Vector::<S, u32>::from_fn(simd, |lane| lane as u32);
        let steps = Vector::<S, i64>::from_fn(simd, |lane| lane as i64 + 1);
        self.each(
            #[inline(always)]
            |packed, width, least, mut last, out| {
                // A vector's sum must not wrap before it is widened. Four lanes do not fill whole bytes.
                if lanes < 8 || width > if T::WIDTH == 4 { 32 } else { 28 } || packed.len() < 4 * width + S::BYTES {
                    return None;
                }
                let (bit, mask) = (numbers * numbers.constant(width as u32), numbers.constant(low_bits(width) as u32));
                let (first, skipped) = (bit >> 5, bit & bit.constant(31));
                let ramp = steps * steps.constant(least);
                for vector in 0..GROUP / lanes {
                    let all = Vector::<S, u32>::load(simd, &packed[vector * lanes / 8 * width..]);
                    let high = all.permute(first + first.constant(1)).shl_each(first.constant(32) - skipped);
                    let deltas = (all.permute(first).shr_each(skipped) | high) & mask;
                    let sums = running_sums(
                        if T::WIDTH == 4 { deltas + deltas.constant(least as u32) } else { deltas },
                        numbers,
                    );
                    let total = i64::from(sums.lane(lanes - 1));
                    if T::WIDTH == 4 {
                        out.push_all((sums + sums.constant(last as u32)).register);
                        last = last.wrapping_add(total);
                    } else {
                        let ((low, high), half) =
                            (sums.interleave(sums.constant(0)), least.wrapping_mul(lanes as i64 / 2));
                        out.push_all((low.cast() + ramp + ramp.constant(last)).register);
                        out.push_all((high.cast() + ramp + ramp.constant(last.wrapping_add(half))).register);
                        last = last.wrapping_add(total.wrapping_add(half.wrapping_mul(2)));
                    }
                }
                Some(last)
            },
        )
    }
}

/// Each lane plus those before it. `numbers` counts the lanes from 0.
#[inline(always)]
pub(super) fn running_sums<S: Simd>(mut values: Vector<S, u32>, numbers: Vector<S, u32>) -> Vector<S, u32> {
    for round in 0..Vector::<S, u32>::LANES.ilog2() {
        let from = numbers - numbers.constant(1 << round);
        values = values + (values.permute(from) & !from.cast::<i32>().is_negative().cast::<u32>());
    }
    values
}
