//! Choosing and writing the encoding of one block's columns.

use std::borrow::Cow;
use std::ops::Range;

use super::dictionary::{DictionaryWriter, Target};
use super::probe::{Probe, WindowReuse};
use super::sections::{Sections, WideFrame};
use super::stream::{Nulls, Source, Stream, Words};
use super::text::{Text, TextProbe, TextWriter};
use crate::Result;
use crate::cache::prefetch_next;
use crate::format::{Codec, bytes, encoding, nulls};
use crate::shape::{Kind, Shape};
use crate::stage::{repeated, span};

/// A payload goes to the bulk section if it is this long, and has this much for each of the block's rows. A batch then
/// has as much of it as a block does, so that those that share a block's bytes keep little else alive.
const BULK_LEN: usize = 32 << 10;
const BULK_ROW_LEN: usize = 64;

/// The payloads of a block's bulk section. They are copied only once the sections before it are complete.
pub(super) struct Bulk<'w> {
    least_len: usize,
    pub payloads: Vec<&'w [u8]>,
}

impl<'w> Bulk<'w> {
    pub fn new(rows: usize) -> Self {
        Self { least_len: BULK_LEN.max(rows * BULK_ROW_LEN), payloads: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.payloads.iter().map(|payload| payload.len()).sum()
    }

    /// Writes a sequence of bytes that do not shrink.
    #[inline]
    fn write(&mut self, sections: &mut Sections, bytes: &'w [u8]) {
        if bytes.len() < self.least_len {
            return sections.stored_bytes(bytes, false);
        }
        sections.extended_bytes(bytes.len(), bytes::BULK);
        self.payloads.push(bytes);
    }
}

/// What is known of one node's streams.
#[derive(Default)]
pub(super) struct Probes {
    pub reuse: WindowReuse,
    /// Values, or dictionary codes.
    pub integers: Probe,
    pub bitmap: Probe,
    /// Lengths, or the places of exceptions.
    pub lengths: Probe,
    /// Fixed-width values as they are, or exceptions.
    pub raw: Probe,
    pub text: TextProbe,
}

pub(super) struct ColumnWriter<'a> {
    pub sections: Sections,
    /// By node.
    probes: &'a mut [Probes],
    pub text: TextWriter,
    dictionary: DictionaryWriter,
}

impl<'a> ColumnWriter<'a> {
    pub fn new(codec: Codec, text: TextWriter, probes: &'a mut [Probes]) -> Self {
        Self { sections: Sections::new(codec), probes, text, dictionary: DictionaryWriter::default() }
    }

    /// Writes `rows` of the stream's column, and their children.
    pub fn write<'w>(&mut self, stream: &mut Stream<'w>, rows: Range<usize>, bulk: &mut Bulk<'w>) -> Result<()> {
        let (Self { sections, probes, text, dictionary }, shape) = (&mut *self, stream.shape);
        if rows.is_empty() || shape.kind == Kind::Null {
            return Ok(());
        }
        let (probes, tag) = (&mut probes[shape.id], sections.direct.len());
        sections.direct.skip(1);
        let in_window = rows.start - stream.origin..rows.end - stream.origin;
        let (values, nulls) = match &mut stream.nulls {
            Some(nulls) => write_nulls(sections, nulls, in_window, &mut probes.bitmap)?,
            None => (in_window, nulls::NONE),
        };
        let of_integers = match &stream.scale {
            Some(scale) if !values.is_empty() => scale.write(sections, &values, probes)?,
            _ => encoding::INTEGERS,
        };
        let encoding = match &stream.source {
            _ if values.is_empty() => encoding::NO_VALUES,
            Source::Nothing => encoding::NO_VALUES,
            Source::Integers(words) => {
                integers(sections, words, values, &mut probes.reuse, &mut probes.integers)?;
                of_integers
            }
            Source::Wide(all, frame) => {
                prefetch_next(&all[values.start..], values.len());
                wide_integers(sections, &all[values], *frame, probes)?;
                of_integers
            }
            Source::Raw(bytes, width) => {
                let span = values.start * width..values.end * width;
                raw(sections, &bytes[span.clone()], shape, probes)?.unwrap_or_else(|| {
                    match bytes {
                        Cow::Borrowed(bytes) if nulls == nulls::NONE => bulk.write(sections, &bytes[span]),
                        _ => sections.stored_bytes(&bytes[span], false),
                    }
                    encoding::PLAIN
                })
            }
            Source::Dictionary(codes, entries) => {
                let target = Target { sections, text, probes };
                dictionary.write(target, entries, shape.id, &codes[values.start..], values.len())?
            }
            Source::Spans { lengths, offsets, bytes } => {
                let (span, count) = (span(offsets, &rows), values.len());
                integers(sections, lengths, values, &mut probes.reuse, &mut probes.lengths)?;
                match bytes {
                    Some(bytes) => {
                        let (window, bytes) = (bytes.values(), &bytes.with_slack()[span.start..]);
                        if !text.write(sections, Text { bytes, len: span.len(), count, window }, &mut probes.text)? {
                            bulk.write(sections, &window[span]);
                        }
                    }
                    None => sections.number(span.len()),
                }
                encoding::PLAIN
            }
        };
        sections.direct.with_slack_mut()[tag] = encoding | nulls;
        if stream.children.is_empty() {
            return Ok(());
        }
        let items = match &stream.source {
            Source::Spans { offsets, .. } => span(offsets, &rows),
            _ => repeated(shape, &rows),
        };
        stream.children.iter_mut().try_for_each(|child| self.write(child, items.clone(), bulk))
    }
}

/// Writes the bitmap of `rows` if it is needed. Returns where their values lie, and the null bits of the tag.
#[inline]
fn write_nulls(
    sections: &mut Sections,
    nulls: &mut Nulls,
    rows: Range<usize>,
    probe: &mut Probe,
) -> Result<(Range<usize>, u8)> {
    let (len, bytes) = (rows.len(), rows.len().div_ceil(8));
    let values = nulls.take(rows, sections.direct.room(bytes))?;
    let tag = match values.len() {
        0 => nulls::ALL,
        present if present == len => nulls::NONE,
        _ if sections.settle(bytes, probe)? => nulls::COMPRESSED_BITMAP,
        _ => nulls::BITMAP,
    };
    Ok((values, tag))
}

#[inline(always)]
fn integers(
    sections: &mut Sections,
    words: &Words,
    values: Range<usize>,
    reuse: &mut WindowReuse,
    probe: &mut Probe,
) -> Result<()> {
    let (codes, len, before) = (&words.codes[values.start..], values.len(), sections.len());
    if reuse.applies(len) {
        prefetch_next(codes, len);
        return sections.packed(codes, len, words.frame, probe);
    }
    sections.integers(codes, len, words.frame.base, probe)?;
    reuse.compare(len, sections.len() - before, words.frame.size(len));
    Ok(())
}

fn wide_integers(sections: &mut Sections, values: &[i64], frame: WideFrame, probes: &mut Probes) -> Result<()> {
    if probes.reuse.applies(values.len()) && !frame.is_narrow() {
        return sections.wide_integers(values, frame, &mut probes.integers);
    }
    let before = sections.len();
    sections.wide_integers(values, WideFrame::around(values)?, &mut probes.integers)?;
    probes.reuse.compare(values.len(), sections.len() - before, frame.size(values.len()));
    Ok(())
}

/// Writes fixed-width values, unless they are best stored as they are, and returns their encoding.
fn raw(sections: &mut Sections, bytes: &[u8], shape: &Shape, probes: &mut Probes) -> Result<Option<u8>> {
    let fitting = |value: &[u8]| {
        let (low, high) = value.split_first_chunk()?;
        let low = i64::from_le_bytes(*low);
        high.iter().all(|&byte| byte == (low >> 63) as u8).then_some(low)
    };
    // The value that made the window wide may belong to another block.
    if let Kind::Integer(width @ 16..) = shape.kind
        && let Some(values) = bytes.chunks_exact(width).map(fitting).collect::<Option<Vec<_>>>()
    {
        sections.wide_integers(&values, WideFrame::around(&values)?, &mut probes.integers)?;
        return Ok(Some(encoding::INTEGERS));
    }
    Ok(sections.compressed_bytes(bytes, &mut probes.raw)?.then_some(encoding::PLAIN))
}
