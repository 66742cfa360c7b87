//! `DELTA_LENGTH_BYTE_ARRAY`, which is the values' lengths and then their bytes, and `DELTA_BYTE_ARRAY`, which has before
//! those how many bytes each value shares with the one before it, and leaves them out.

use std::ops::{Deref, Range};

use super::delta::{Cursor, STEP, damaged, running_sums};
use crate::bitmap::BLOCK;
use crate::simd::{Kernel, Simd, Vector, autovectorize, dispatch};
use crate::writer::{Writer, append};
use crate::{Error, Result};

/// Reads byte arrays in either delta encoding by their positions. It never goes back.
///
/// ```
/// use farro_kernels::slice::parquet::DeltaStringDecoder;
///
/// // Two lengths from 3 on, the second 2 more than the first.
/// let mut values = DeltaStringDecoder::with_lengths(&b"\x80\x01\x04\x02\x06\x04\0\0\0\0ryefarro"[..])?;
/// let (mut ends, mut bytes) = (vec![0], Vec::new());
/// values.read(0..2, &mut ends, &mut bytes)?;
/// assert_eq!((&ends[..], &bytes[..]), (&[0, 3, 8][..], &b"ryefarro"[..]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DeltaStringDecoder<B> {
    page: B,
    state: State,
}

impl<B: Deref<Target = [u8]>> DeltaStringDecoder<B> {
    /// A decoder of `DELTA_LENGTH_BYTE_ARRAY`.
    pub fn with_lengths(page: B) -> Result<Self> {
        Ok(Self { state: State::new(&page, false).ok_or_else(damaged)?, page })
    }

    /// A decoder of `DELTA_BYTE_ARRAY`.
    pub fn with_prefixes(page: B) -> Result<Self> {
        Ok(Self { state: State::new(&page, true).ok_or_else(damaged)?, page })
    }

    /// The number of values, by the header.
    pub fn len(&self) -> usize {
        self.state.lengths.len
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends the values at `positions` to `bytes`, and where each ends there to `ends`. The positions start no earlier
    /// than the last ended. It fails if an end would pass 31 bits. After an error neither has any of the values.
    pub fn read(&mut self, positions: Range<usize>, ends: &mut Vec<i32>, bytes: &mut Vec<u8>) -> Result<()> {
        let kept = (ends.len(), bytes.len());
        self.state.read(&self.page, positions, ends, bytes).inspect_err(|_| {
            ends.truncate(kept.0);
            bytes.truncate(kept.1);
            self.state.lengths.len = 0;
        })
    }
}

#[derive(Clone, Debug)]
struct State {
    prefixes: Option<Cursor>,
    lengths: Cursor,
    /// Where the lengths start, and where the next value's own bytes do.
    lengths_start: usize,
    next: usize,
    position: usize,
    /// The value before that, if there are prefixes.
    last: Vec<u8>,
}

impl State {
    fn new(page: &[u8], has_prefixes: bool) -> Option<Self> {
        let prefixes = if has_prefixes { Some(Cursor::new(page)?) } else { None };
        let lengths_start = prefixes.clone().map_or(Some(0), |prefixes| prefixes.end(page))?;
        let lengths = Cursor::new(&page[lengths_start..])?;
        let next = lengths_start + lengths.clone().end(&page[lengths_start..])?;
        Some(Self { prefixes, lengths, lengths_start, next, position: 0, last: Vec::new() })
    }

    fn read(&mut self, page: &[u8], positions: Range<usize>, ends: &mut Vec<i32>, bytes: &mut Vec<u8>) -> Result<()> {
        if positions.is_empty() {
            return Ok(());
        }
        let (mut prefixes, mut lengths) = (Vec::new(), Vec::new());
        while self.position < positions.start {
            let mut own = self.step(page, positions.start.min(self.position + STEP), &mut prefixes, &mut lengths)?;
            for (&prefix, &length) in prefixes.iter().zip(&lengths) {
                self.last.get(..prefix as usize).ok_or_else(damaged)?;
                self.last.truncate(prefix as usize);
                self.last.extend_from_slice(own.split_off(..length as usize).ok_or_else(damaged)?);
            }
        }
        if positions.start < self.position {
            let (value, allowed) = (positions.start as i128, "after the values last read");
            return Err(Error::InvalidArgument { name: "a position", value, allowed });
        }
        let start = self.next;
        let own = self.step(page, positions.end, &mut prefixes, &mut lengths)?;
        let total = own.len() as u64 + sum(&prefixes);
        if prefixes.iter().zip(&lengths).try_fold(self.last.len() as u64, fits).is_none() {
            return Err(damaged());
        } else if bytes.len() as u64 + total > i32::MAX as u64 {
            return Err(Error::TooLong(i32::MAX as usize));
        }
        let base = bytes.len() as u32;
        if self.prefixes.is_none() {
            bytes.extend_from_slice(own);
        } else {
            append(bytes, total as usize + BLOCK, |out| {
                dispatch(Expand { page, start, last: &self.last, prefixes: &prefixes, lengths: &lengths, out })
            })?;
            lengths.iter_mut().zip(&prefixes).for_each(|(length, prefix)| *length += prefix);
            self.last.clear();
            self.last.extend_from_slice(&bytes[bytes.len() - lengths[lengths.len() - 1] as usize..]);
        }
        append(ends, lengths.len(), |out| dispatch(Ends { base, lengths: &lengths, out }))
    }

    /// Decodes the lengths of the values up to `end`, and gives the bytes that those have of their own.
    fn step<'a>(
        &mut self,
        page: &'a [u8],
        end: usize,
        prefixes: &mut Vec<u32>,
        lengths: &mut Vec<u32>,
    ) -> Result<&'a [u8]> {
        let positions = std::mem::replace(&mut self.position, end)..end;
        prefixes.clear();
        lengths.clear();
        self.lengths.read(&page[self.lengths_start..], positions.clone(), lengths)?;
        self.prefixes.as_mut().map_or(Ok(()), |cursor| cursor.read(page, positions, prefixes))?;
        let own =
            usize::try_from(sum(lengths)).ok().and_then(|total| page[self.next..].get(..total)).ok_or_else(damaged)?;
        self.next += own.len();
        Ok(own)
    }
}

/// A value's length, if the one before it has all its prefix.
fn fits(before: u64, (&prefix, &length): (&u32, &u32)) -> Option<u64> {
    (u64::from(prefix) <= before).then_some(u64::from(prefix) + u64::from(length))
}

fn sum(lengths: &[u32]) -> u64 {
    autovectorize(
        #[inline(always)]
        || {
            let mut total = 0;
            for &length in lengths {
                total += u64::from(length);
            }
            total
        },
    )
}

struct Ends<'a, 'w> {
    base: u32,
    lengths: &'a [u32],
    out: &'a mut Writer<'w, i32>,
}

impl Kernel for Ends<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn scalar(mut self) {
        for length in self.lengths {
            self.base += length;
            self.out.push(self.base as i32);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { mut base, lengths, out }, lanes) = (self, Vector::<S, u32>::LANES);
        let (numbers, vectors) = (Vector::from_fn(simd, |lane| lane as u32), lengths.chunks_exact(lanes));
        let rest = vectors.remainder();
        out.window(
            lengths.len(),
            #[inline(always)]
            |out| {
                for lengths in vectors {
                    let sums = running_sums(Vector::load(simd, lengths), numbers);
                    out.push_all((sums + sums.constant(base)).register);
                    base += sums.lane(lanes - 1);
                }
                Ends { base, lengths: rest, out }.scalar();
            },
        );
    }
}

/// Writes values whose lengths have been checked. Their own bytes start at `start`, and `last` is the one before them.
struct Expand<'a, 'w> {
    page: &'a [u8],
    start: usize,
    last: &'a [u8],
    prefixes: &'a [u32],
    lengths: &'a [u32],
    out: &'a mut Writer<'w, u8>,
}

/// Appends a value. The one before it starts at `before` in the output, or else is `last`.
#[inline(always)]
fn push_value(before: Option<usize>, last: &[u8], prefix: usize, own: &[u8], out: &mut Writer<'_, u8>) {
    match before {
        Some(before) => out.extend_from_within(before..before + prefix),
        None => out.extend_from_slice(&last[..prefix]),
    }
    out.extend_from_slice(own);
}

impl Kernel for Expand<'_, '_> {
    type Output = ();

    fn scalar(self) {
        let (mut at, mut before) = (self.start, None);
        for (&prefix, &length) in self.prefixes.iter().zip(self.lengths) {
            let before = before.replace(self.out.len());
            push_value(before, self.last, prefix as usize, &self.page[at..][..length as usize], self.out);
            at += length as usize;
        }
    }

    /// A value of up to 64 bytes stays in registers for the next, since loading what has just been stored would stall.
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { page, start: mut at, last, prefixes, lengths, out } = self;
        let places = Vector::<S, i8>::from_fn(simd, |lane| lane as i8);
        let (mut held, mut before) = ([Vector::<S, i8>::zero(simd); 4], None);
        out.window(
            out.room(),
            #[inline(always)]
            |out| {
                for (&prefix, &length) in prefixes.iter().zip(lengths) {
                    let (prefix, length, start) = (prefix as usize, length as usize, out.len());
                    let own = page.get(at.wrapping_sub(prefix)..).and_then(<[u8]>::first_chunk::<BLOCK>);
                    if let (Some(own), Some(_), true) = (own, before, prefix + length <= BLOCK) {
                        out.window(
                            BLOCK,
                            #[inline(always)]
                            |out| {
                                for (part, held) in held[..BLOCK / S::BYTES].iter_mut().enumerate() {
                                    let is_shared = places.constant(prefix as i8 - (part * S::BYTES) as i8).gt(places);
                                    *held = is_shared.select(*held, Vector::load(simd, &own[part * S::BYTES..]));
                                    out.push_all(held.register);
                                }
                                out.truncate(prefix + length);
                            },
                        );
                    } else {
                        push_value(before, last, prefix, &page[at..][..length], out);
                        let end = out.len();
                        out.push_all([0u8; BLOCK]);
                        for (part, held) in held[..BLOCK / S::BYTES].iter_mut().enumerate() {
                            *held = Vector::load(simd, &out.written()[start + part * S::BYTES..]);
                        }
                        out.truncate(end);
                    }
                    (at, before) = (at + length, Some(start));
                }
            },
        );
    }
}
