//! A window's columns, made ready for encoding.
//!
//! With many partitions a block has a few dozen rows, and what costs is each step that it takes, not its values. So
//! all that does not depend on the block is done here in long runs: nulls are taken out, offsets become lengths, and
//! a frame is found that suits the whole window.

use std::borrow::Cow;
use std::ops::Range;

use farro_kernels::slice::filter::filter;
use farro_kernels::slice::{Bitmap, pack};

use super::scaled::Scale;
use super::sections::{Frame, WideFrame};
use crate::padded::{Padded, SLACK};
use crate::shape::{Kind, Shape};
use crate::stage::{Codes, Column, Dictionary, Values, repeated, span};
use crate::{Result, bits};

/// One node's values in a window.
pub(super) struct Stream<'a> {
    pub shape: &'a Shape,
    /// The column's row at which the window starts.
    pub origin: usize,
    /// Absent if nothing is null.
    pub nulls: Option<Nulls>,
    pub source: Source<'a>,
    /// Present if the source has integers that stand for the values.
    pub scale: Option<Scale>,
    pub children: Vec<Stream<'a>>,
}

/// The values that are not null, from the window's first on.
pub(super) enum Source<'a> {
    /// The null type, or a group.
    Nothing,
    Integers(Words<'a>),
    Wide(Cow<'a, [i64]>, WideFrame),
    /// Values of this many bytes.
    Raw(Cow<'a, [u8]>, usize),
    Dictionary(Cow<'a, [u32]>, &'a Dictionary),
    /// The lengths of strings or lists. The offsets and the bytes are the column's own, and go by its rows.
    Spans {
        lengths: Words<'a>,
        offsets: &'a Padded,
        bytes: Option<&'a Padded>,
    },
}

/// Codes followed by slack, and a frame that holds them all.
pub(super) struct Words<'a> {
    pub codes: Cow<'a, [u32]>,
    pub frame: Frame,
}

/// Which rows are not null.
pub(super) struct Nulls {
    /// Followed by slack.
    bitmap: Vec<u8>,
    len: usize,
    /// Where the last block ended, in rows and in values.
    row: usize,
    rank: usize,
}

impl Nulls {
    fn new(len: usize) -> Self {
        Self { bitmap: vec![0; len.div_ceil(8) + 64], len, row: 0, rank: 0 }
    }

    /// Those of the first `len` codes that are not 0, with their number.
    fn of_codes(codes: &[u32], len: usize) -> Result<(Self, Vec<u32>, usize)> {
        let (mut nulls, mut dense) = (Self::new(len), words(len));
        let present = pack::compact(codes, len, &mut nulls.bitmap, &mut dense)?;
        Ok((nulls, dense, present))
    }

    /// From a byte of 0 or 1 for each row.
    fn of_flags(flags: &[u8]) -> Self {
        let (mut nulls, (whole, rest)) = (Self::new(flags.len()), flags.as_chunks());
        for (bits, &flags) in nulls.bitmap.iter_mut().zip(whole) {
            *bits = (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
        nulls.bitmap[whole.len()] = rest.iter().rfold(0, |bits, flag| bits << 1 | flag);
        nulls
    }

    fn mask(&self, len: usize) -> Result<Bitmap<'_>> {
        Ok(Bitmap::new(&self.bitmap, 0, len)?)
    }

    /// Copies the bits of `rows` to `out`, and returns where their values lie.
    #[inline]
    pub fn take(&mut self, rows: Range<usize>, out: &mut [u8]) -> Result<Range<usize>> {
        let start = if rows.start == self.row { self.rank } else { self.mask(rows.start)?.count_ones() };
        (self.row, self.rank) = (rows.end, start + bits::copy(&self.bitmap, rows.start, rows.len(), out, 0));
        Ok(start..self.rank)
    }
}

/// Room for `len` codes, and slack.
fn words(len: usize) -> Vec<u32> {
    vec![0; len + SLACK / size_of::<u32>()]
}

/// The values whose rows are not null, with their number. Whatever follows `len` values stays as slack.
fn without_nulls<'a, T: bytemuck::Pod>(
    values: Cow<'a, [T]>,
    len: usize,
    nulls: &Option<Nulls>,
) -> Result<(Cow<'a, [T]>, usize)> {
    let Some(nulls) = nulls else { return Ok((values, len)) };
    let mask = nulls.mask(nulls.len)?;
    let mut dense = vec![T::zeroed(); mask.count_ones() + SLACK / size_of::<T>()];
    let present = filter(&values[..len], mask, &mut dense)?;
    Ok((dense.into(), present))
}

impl<'a> Stream<'a> {
    /// The stream of `rows` of a column. `dictionaries` go by node. Without `may_scale` it looks for no [`Scale`].
    pub fn new(
        column: &'a Column,
        shape: &'a Shape,
        rows: Range<usize>,
        dictionaries: &'a [Dictionary],
        may_scale: bool,
    ) -> Result<Self> {
        let (len, mut nulls) = (rows.len(), column.valid.as_ref().map(|valid| Nulls::of_flags(&valid[rows.clone()])));
        let mut dense = |codes: &'a Codes| -> Result<(Cow<'a, [u32]>, usize)> {
            let all = codes.words(rows.clone())?;
            if !codes.nulls {
                return Ok((all, len));
            }
            let (found, dense, present) = Nulls::of_codes(&all, len)?;
            nulls = (present < len).then_some(found);
            Ok((dense.into(), present))
        };
        let mut scaled = None;
        let source = match (&column.values, shape.kind) {
            (Values::Narrow { base, codes }, _) => {
                let ((words, present), frame) = (dense(codes)?, Frame::around(1, codes.max.max(1), *base));
                if may_scale {
                    scaled = Scale::of_codes(&words, present, *base, pack::width(codes.max), shape)?;
                }
                Source::Integers(Words { codes: words, frame })
            }
            (Values::Dictionary { codes, .. }, _) => Source::Dictionary(dense(codes)?.0, &dictionaries[shape.id]),
            (Values::Wide(values), _) => {
                let (values, present) = without_nulls(values[rows.clone()].into(), len, &nulls)?;
                let frame = WideFrame::around(&values[..present])?;
                if may_scale {
                    scaled = Scale::of_bytes(bytemuck::cast_slice(&values[..present]), 8, frame.bits(), shape)?;
                }
                Source::Wide(values, frame)
            }
            (Values::Raw(bytes), Kind::Integer(width) | Kind::Opaque(width)) => {
                let valid = column.valid.as_ref().map(|valid| &valid[rows.clone()]);
                let values = raw(&bytes.values()[rows.start * width..rows.end * width], width, valid);
                if may_scale {
                    scaled = Scale::of_bytes(&values, width, 8 * width, shape)?;
                }
                Source::Raw(values, width)
            }
            (Values::Bytes { offsets, bytes, .. }, _) => spans(offsets, Some(bytes), &rows, &nulls)?,
            (Values::List { offsets, .. }, _) => spans(offsets, None, &rows, &nulls)?,
            _ => Source::Nothing,
        };
        let (source, scale) = match scaled {
            Some((scale, integers)) => (Source::of_integers(integers)?, Some(scale)),
            None => (source, None),
        };
        let children = match &column.values {
            Values::List { offsets, items } => {
                vec![Self::new(items, &shape.children[0], span(offsets, &rows), dictionaries, may_scale)?]
            }
            Values::Group(children) => {
                let child = |(child, of)| Self::new(child, of, repeated(shape, &rows), dictionaries, may_scale);
                children.iter().zip(&shape.children).map(child).collect::<Result<_>>()?
            }
            _ => Vec::new(),
        };
        Ok(Self { shape, origin: rows.start, nulls, source, scale, children })
    }
}

impl Source<'_> {
    fn of_integers(values: Vec<i64>) -> Result<Self> {
        let (least, greatest) = pack::wide_extent(&values)?;
        if let Some(base) =
            least.checked_sub(1).filter(|_| greatest.abs_diff(least) < u32::MAX.into() && least < 1 << 62)
        {
            let mut codes = words(values.len());
            let (least, greatest) = pack::narrow(&values, base, None, &mut codes)?.expect("they are that close");
            return Ok(Self::Integers(Words { codes: codes.into(), frame: Frame::around(least, greatest, base) }));
        }
        let frame = WideFrame::around(&values)?;
        Ok(Self::Wide(values.into(), frame))
    }
}

fn raw<'a>(bytes: &'a [u8], width: usize, valid: Option<&[u8]>) -> Cow<'a, [u8]> {
    let Some(valid) = valid.filter(|valid| width > 0 && valid.contains(&0)) else { return bytes.into() };
    let mut dense = Vec::with_capacity(width * valid.iter().map(|&valid| usize::from(valid)).sum::<usize>());
    for (value, _) in bytes.chunks_exact(width).zip(valid).filter(|(_, valid)| **valid != 0) {
        dense.extend_from_slice(value);
    }
    dense.into()
}

fn spans<'a>(
    offsets: &'a Padded,
    bytes: Option<&'a Padded>,
    rows: &Range<usize>,
    nulls: &Option<Nulls>,
) -> Result<Source<'a>> {
    let mut lengths = words(rows.len());
    pack::differences(&offsets.with_slack()[rows.start..], rows.len(), &mut lengths)?;
    let (lengths, present) = without_nulls(lengths.into(), rows.len(), nulls)?;
    let extent = pack::extent(&lengths[..present])?;
    Ok(Source::Spans {
        lengths: Words { codes: lengths, frame: Frame::around(extent.min, extent.max, 0) },
        offsets,
        bytes,
    })
}
