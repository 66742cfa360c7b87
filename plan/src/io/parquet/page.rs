//! Finds the values of chosen rows in one data page.

use std::ops::Range;

use farro_kernels::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer};
use farro_kernels::slice::filter::{filter, filter_bits};
use farro_kernels::slice::pack::{SLACK, expand};
use farro_kernels::slice::parquet::{RleDecoder, value_positions};
use farro_kernels::slice::take::take;
use farro_kernels::slice::{Bitmap, Checks, Mode, Operand, arithmetic};

use super::encoded::Encoded;
use super::values::{Positions, Values};
use crate::BoxError;

pub(super) struct DataPage {
    /// Which rows have a value, if not all do.
    pub present: Option<BooleanBuffer>,
    /// A row, and how many values come before it.
    pub counted: (usize, usize),
    pub content: Content,
}

pub(super) enum Content {
    Plain(Values),
    Codes(RleDecoder<Buffer>),
    Encoded(Box<Encoded>),
}

/// The part of a read that comes from one page with values of its own, or from a run of pages that use the dictionary.
pub(super) struct Segment {
    pub plain: Option<Values>,
    /// A null row has the index zero.
    pub positions: Positions,
    /// Which rows are not null, up to the last page that had a null.
    pub valid: BooleanBufferBuilder,
}

/// Which of a page's `count` rows have a value, or `None` if they all do.
pub(super) fn present(levels: Buffer, count: usize) -> Result<Option<BooleanBuffer>, BoxError> {
    let mut levels = RleDecoder::new(levels, 1)?;
    if count == 0 || levels.constant(0..count)? == Some(1) {
        return Ok(None);
    }
    let mut words = vec![0; count.div_ceil(64)];
    let values = levels.read_bits(count, &mut words)?;
    Ok((values < count).then(|| BooleanBuffer::new(Buffer::from_vec(words), 0, count)))
}

/// Makes room for `count` more values at the end of `out`.
fn grow(out: &mut Vec<u32>, count: usize) -> &mut [u32] {
    let start = out.len();
    out.resize(start + count, 0);
    &mut out[start..]
}

/// Writes each of `rows` plus `shift`, wrapping.
fn shifted(rows: &[u32], shift: u32, out: &mut [u32]) -> Result<(), BoxError> {
    let nulled = &mut vec![0; rows.len().div_ceil(64)];
    arithmetic::add(Operand::Array(rows), Operand::Scalar(shift), out, Checks::new(Mode::Legacy, nulled))?;
    Ok(())
}

/// Rows of one page.
pub(super) enum Rows<'a> {
    All(Range<usize>),
    /// Offsets in a range, and what to add to them, wrapping, to make them the page's; then the range's mask.
    Chosen(&'a [u32], u32, Option<&'a BooleanBuffer>),
}

impl DataPage {
    pub fn read(&mut self, rows: Rows, segment: &mut Segment) -> Result<(), BoxError> {
        let Positions::Indices(out) = &mut segment.positions else { unreachable!("a segment starts as indices") };
        match (rows, &self.present) {
            (Rows::All(rows), None) if segment.plain.is_some() => segment.positions = Positions::Range(rows),
            (Rows::All(rows), None) if let Content::Encoded(encoded) = &mut self.content => {
                segment.positions = Positions::Range(0..rows.len());
                encoded.decode(rows)?;
            }
            (Rows::All(rows), None) => self.content.range(rows, out)?,
            (Rows::Chosen(rows, shift, mask), None) => self.content.gather(rows, shift, mask, out)?,
            (rows, Some(present)) => {
                let span = match rows {
                    Rows::All(ref rows) => rows.clone(),
                    Rows::Chosen(rows, shift, _) => {
                        rows[0].wrapping_add(shift) as usize..rows[rows.len() - 1].wrapping_add(shift) as usize + 1
                    }
                };
                let before =
                    self.counted.1 + present.slice(self.counted.0, span.start - self.counted.0).count_set_bits();
                let present = present.slice(span.start, span.len());
                self.counted = (span.end, before + present.count_set_bits());
                segment.valid.append_n(out.len() - segment.valid.len(), true);
                let (values, mut packed) = (before..self.counted.1, Vec::with_capacity(span.len() + SLACK));
                // Without slack, a page of mostly nulls would be expanded a row at a time.
                let spread = |mut packed: Vec<u32>, present: Bitmap, out: &mut [u32]| {
                    grow(&mut packed, SLACK);
                    expand(&packed, present, out)
                };
                let Rows::Chosen(rows, _, mask) = rows else {
                    self.content.range(values, &mut packed)?;
                    segment.valid.append_buffer(&present);
                    return Ok(spread(packed, (&present).into(), grow(out, span.len()))?);
                };
                let (mut valid, out) = (vec![0; rows.len().div_ceil(64)], grow(out, rows.len()));
                if let Some(mask) = mask.filter(|_| rows.len() * 4 > span.len()) {
                    let (mask, mut all) = (mask.slice(rows[0] as usize, span.len()), vec![0; span.len()]);
                    self.content.range(values, &mut packed)?;
                    spread(packed, (&present).into(), &mut all)?;
                    filter(&all, (&mask).into(), out)?;
                    filter_bits((&present).into(), (&mask).into(), &mut valid)?;
                } else {
                    let mut positions = vec![0; rows.len()];
                    shifted(rows, rows[0].wrapping_neg(), out)?;
                    let count = value_positions((&present).into(), out, &mut valid, &mut positions)?;
                    if count > 0 {
                        self.content.gather(&positions[..count], before as u32, None, &mut packed)?;
                    }
                    spread(packed, Bitmap::from_words(&valid, rows.len())?, out)?;
                }
                segment.valid.append_packed_range(0..rows.len(), bytemuck::cast_slice(&valid));
            }
        }
        Ok(())
    }
}

impl Content {
    /// Appends where the page's values at `positions` are: in the dictionary, in the page itself, or among those
    /// that it has just decoded.
    fn range(&mut self, positions: Range<usize>, out: &mut Vec<u32>) -> Result<(), BoxError> {
        match self {
            Self::Plain(_) => out.extend(positions.start as u32..positions.end as u32),
            Self::Encoded(encoded) => {
                out.extend(0..positions.len() as u32);
                encoded.decode(positions)?;
            }
            Self::Codes(codes) => {
                let end = out.len() + positions.len();
                codes.read(positions.clone(), grow(out, positions.len() + SLACK))?;
                out.truncate(end);
            }
        }
        Ok(())
    }

    /// The same for scattered positions, of which there is at least one.
    fn gather(
        &mut self,
        positions: &[u32],
        shift: u32,
        mask: Option<&BooleanBuffer>,
        out: &mut Vec<u32>,
    ) -> Result<(), BoxError> {
        let (first, end) = (positions[0] as usize, positions[positions.len() - 1] as usize + 1);
        let out = grow(out, positions.len());
        match self {
            // Unpacking a run costs so much less for each value that it pays even if most are then dropped.
            Self::Codes(decoder) if positions.len() * if mask.is_some() { 12 } else { 4 } > end - first => {
                let (mut codes, from) = (vec![0; end + SLACK], positions[0].wrapping_add(shift) as usize);
                decoder.read(from..from + end - first, &mut codes[first..])?;
                match mask {
                    Some(mask) => _ = filter(&codes[first..end], (&mask.slice(first, end - first)).into(), out)?,
                    None => take(&codes, positions, out)?,
                }
            }
            Self::Codes(decoder) => shifted(positions, shift, out).and_then(|()| Ok(decoder.gather(out)?))?,
            Self::Plain(_) => shifted(positions, shift, out)?,
            Self::Encoded(encoded) => {
                let from = positions[0].wrapping_add(shift) as usize;
                encoded.decode(from..from + end - first)?;
                shifted(positions, positions[0].wrapping_neg(), out)?;
            }
        }
        Ok(())
    }
}
