//! A window's columns, made ready for encoding.
//!
//! With many partitions a block has a few dozen rows, and what costs is each step that it takes, not its values. So
//! all that does not depend on the block is done here in long runs: nulls are taken out, offsets become lengths, and
//! a frame is found that suits the whole window.

use std::borrow::Cow;
use std::ops::Range;

use farro_kernels::slice::filter::filter;
use farro_kernels::slice::{Bitmap, pack};

use super::scaled::{Scale, Scaled};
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
    /// How many are not null.
    present: usize,
    /// Where the last block ended, in rows and in values.
    row: usize,
    rank: usize,
}

impl Nulls {
    fn new(len: usize) -> Self {
        Self { bitmap: vec![0; len.div_ceil(8) + 64], len, present: 0, row: 0, rank: 0 }
    }

    /// Those of the first `len` codes that are not 0, with those codes.
    fn of_codes(codes: &[u32], len: usize) -> Result<(Self, Vec<u32>)> {
        let (mut nulls, mut dense) = (Self::new(len), words(len));
        nulls.present = pack::compact(codes, len, &mut nulls.bitmap, &mut dense)?;
        Ok((nulls, dense))
    }

    /// From a byte of 0 or 1 for each row.
    fn of_flags(flags: &[u8]) -> Result<Self> {
        let (mut nulls, (whole, rest)) = (Self::new(flags.len()), flags.as_chunks());
        for (bits, &flags) in nulls.bitmap.iter_mut().zip(whole) {
            *bits = (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
        nulls.bitmap[whole.len()] = rest.iter().rfold(0, |bits, flag| bits << 1 | flag);
        nulls.present = nulls.mask(flags.len())?.count_ones();
        Ok(nulls)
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

/// How many of `len` rows are not null.
fn present(len: usize, nulls: &Option<Nulls>) -> usize {
    nulls.as_ref().map_or(len, |nulls| nulls.present)
}

/// The values whose rows are not null. Whatever follows the rows' values stays as slack.
fn without_nulls<'a, T: bytemuck::Pod>(values: Cow<'a, [T]>, nulls: &Option<Nulls>) -> Result<Cow<'a, [T]>> {
    let Some(nulls) = nulls else { return Ok(values) };
    let mut dense = vec![T::zeroed(); nulls.present + SLACK / size_of::<T>()];
    filter(&values[..nulls.len], nulls.mask(nulls.len)?, &mut dense)?;
    Ok(dense.into())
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
        let len = rows.len();
        let mut nulls = column.valid.as_ref().map(|valid| Nulls::of_flags(&valid[rows.clone()])).transpose()?;
        let mut dense = |codes: &'a Codes| -> Result<Cow<'a, [u32]>> {
            let all = codes.words(rows.clone())?;
            if !codes.nulls {
                return Ok(all);
            }
            let (found, dense) = Nulls::of_codes(&all, len)?;
            nulls = (found.present < len).then_some(found);
            Ok(dense.into())
        };
        let source = match (&column.values, shape.kind) {
            (Values::Narrow { base, codes }, _) => {
                Source::Integers(Words { codes: dense(codes)?, frame: Frame::around(1, codes.max.max(1), *base) })
            }
            (Values::Dictionary { codes, .. }, _) => Source::Dictionary(dense(codes)?, &dictionaries[shape.id]),
            (Values::Wide(values), _) => {
                let values = without_nulls(values[rows.clone()].into(), &nulls)?;
                let frame = WideFrame::around(&values[..present(len, &nulls)])?;
                Source::Wide(values, frame)
            }
            (Values::Raw(bytes), Kind::Integer(width) | Kind::Opaque(width)) => {
                let valid = column.valid.as_ref().map(|valid| &valid[rows.clone()]);
                Source::Raw(raw(&bytes.values()[rows.start * width..rows.end * width], width, valid), width)
            }
            (Values::Bytes { offsets, bytes, .. }, _) => spans(offsets, Some(bytes), &rows, &nulls)?,
            (Values::List { offsets, .. }, _) => spans(offsets, None, &rows, &nulls)?,
            _ => Source::Nothing,
        };
        let scaled = if may_scale { source.scaled(present(len, &nulls), shape)? } else { None };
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
    /// The scale of its `len` values.
    fn scaled(&self, len: usize, shape: &Shape) -> Result<Scaled> {
        match self {
            Self::Integers(Words { codes, frame }) => Scale::of_codes(codes, len, *frame, shape),
            Self::Wide(values, frame) => Scale::of_bytes(bytemuck::cast_slice(&values[..len]), 8, frame.bits(), shape),
            Self::Raw(bytes, width) => Scale::of_bytes(bytes, *width, 8 * width, shape),
            _ => Ok(None),
        }
    }

    fn of_integers(values: Vec<i64>) -> Result<Self> {
        let frame = WideFrame::around(&values)?;
        if !frame.is_narrow() {
            return Ok(Self::Wide(values.into(), frame));
        }
        let mut codes = words(values.len());
        let frame = frame.narrow(&values, &mut codes);
        Ok(Self::Integers(Words { codes: codes.into(), frame }))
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
    let lengths = without_nulls(lengths.into(), nulls)?;
    let extent = pack::extent(&lengths[..present(rows.len(), nulls)])?;
    Ok(Source::Spans {
        lengths: Words { codes: lengths, frame: Frame::around(extent.min, extent.max, 0) },
        offsets,
        bytes,
    })
}
