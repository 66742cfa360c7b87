//! Parquet's hybrid of repeated and bit-packed runs, in which dictionary codes and definition levels are stored.

use std::ops::Range;

use farro_kernels::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer};
use farro_kernels::slice::pack;

use crate::BoxError;

const CUT_SHORT: &str = "a page has fewer values than its header says";

/// Room after the values that are read, so that a run's last ones are written with whole vectors too.
pub(super) const SLACK: usize = 64;

/// Reads values by their position, which may only move forward.
pub(super) struct Runs {
    bytes: Buffer,
    width: usize,
    /// Where the next run's header is.
    next: usize,
    /// The positions of the current run's values.
    span: Range<usize>,
    run: Run,
}

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    /// With where its bytes start.
    Packed(usize),
}

impl Runs {
    pub fn new(bytes: Buffer, width: u8) -> Result<Self, BoxError> {
        if width > 32 {
            return Err(format!("a page's codes have {width} bits").into());
        }
        Ok(Self { bytes, width: width.into(), next: 0, span: 0..0, run: Run::Repeated(0) })
    }

    /// Moves to the run that has `position`.
    #[inline]
    fn seek(&mut self, position: usize) -> Result<(), BoxError> {
        while position >= self.span.end {
            let mut rest = self.bytes.get(self.next..).ok_or(CUT_SHORT)?;
            let header = u32::try_from(prost::encoding::decode_varint(&mut rest).map_err(|_| CUT_SHORT)?)? as usize;
            let start = self.bytes.len() - rest.len();
            let (count, length) = if header & 1 == 0 {
                let value = rest.get(..self.width.div_ceil(8)).ok_or(CUT_SHORT)?;
                self.run = Run::Repeated(value.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)));
                (header / 2, value.len())
            } else {
                self.run = Run::Packed(start);
                // Some writers cut the last run's padding off.
                let (count, length) = (header / 2 * 8, header / 2 * self.width);
                (if length > rest.len() { rest.len() * 8 / self.width } else { count }, length)
            };
            (self.next, self.span) = (start + length, self.span.end..self.span.end + count);
        }
        Ok(())
    }

    /// Appends the values at `positions`.
    pub fn range(&mut self, mut positions: Range<usize>, out: &mut Vec<u32>) -> Result<(), BoxError> {
        let end = out.len() + positions.len();
        out.resize(end + SLACK, 0);
        while !positions.is_empty() {
            self.seek(positions.start)?;
            let (first, count) =
                (positions.start - self.span.start, positions.len().min(self.span.end - positions.start));
            let out = &mut out[end - positions.len()..];
            match self.run {
                Run::Repeated(value) if count <= SLACK => out[..SLACK].fill(value),
                Run::Repeated(value) => out[..count].fill(value),
                Run::Packed(start) => {
                    let (bytes, head) = (&self.bytes[start..], (first.next_multiple_of(8) - first).min(count));
                    (0..head).for_each(|at| out[at] = extract(bytes, self.width, first + at));
                    if head < count {
                        let bytes = &bytes[(first + head) / 8 * self.width..];
                        pack::unpack(bytes, count - head, self.width as u32, 0, &mut out[head..])?;
                    }
                }
            }
            positions.start += count;
        }
        out.truncate(end);
        Ok(())
    }

    /// Replaces each of the ascending `positions` by the value there.
    pub fn pick(&mut self, mut positions: &mut [u32]) -> Result<(), BoxError> {
        while let Some(&first) = positions.first() {
            self.seek(first as usize)?;
            let (span, width, mut count) = (self.span.clone(), self.width, 0);
            let inside =
                positions.iter_mut().take_while(|position| (**position as usize) < span.end).inspect(|_| count += 1);
            match self.run {
                Run::Repeated(value) => inside.for_each(|position| *position = value),
                Run::Packed(start) => {
                    let bytes = &self.bytes[start..];
                    inside.for_each(|position| *position = extract(bytes, width, *position as usize - span.start));
                }
            }
            positions = &mut positions[count..];
        }
        Ok(())
    }

    /// The first `count` values of one bit each, or `None` if they are all set.
    pub fn bitmap(mut self, count: usize) -> Result<Option<BooleanBuffer>, BoxError> {
        let mut bits = BooleanBufferBuilder::new(0);
        while bits.len() < count {
            self.seek(bits.len())?;
            let length = self.span.len().min(count - bits.len());
            match self.run {
                Run::Repeated(1) if length == count => return Ok(None),
                Run::Repeated(value) => bits.append_n(length, value != 0),
                Run::Packed(start) => bits.append_packed_range(0..length, &self.bytes[start..]),
            }
        }
        Ok(Some(bits.finish()).filter(|bits| bits.count_set_bits() < count))
    }
}

#[inline(always)]
fn extract(bytes: &[u8], width: usize, index: usize) -> u32 {
    let (rest, shift) = (&bytes[index * width / 8..], index * width % 8);
    let word = match rest.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    (word >> shift & ((1 << width) - 1)) as u32
}
