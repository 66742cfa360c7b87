//! A part of each string: a substring, or what is left after a trim.

use std::ops::Range;

use super::spans::{Lanes, Spans, for_each_block};
use super::sweep::{Bytes, above, exceeding, lanes};
use super::utf8::Validator;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits, low_bits};
use crate::error::check_len;
use crate::formula::vectors;
use crate::simd::{Kernel, Simd, dispatch};
use crate::strings::Strings;
use crate::text::{self, Encoding, Side, Text};

/// Which part of a string. A `start` counts from 0, or back from the end if it is negative, and stops at either end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Part {
    /// Some bytes.
    Bytes {
        /// The first of them.
        start: i64,
        /// The most that are taken.
        count: u64,
    },
    /// Some characters.
    Characters {
        /// The first of them.
        start: i64,
        /// The most that are taken.
        count: u64,
    },
    /// All but a run of one byte at the ends.
    Trimmed {
        /// The byte.
        byte: u8,
        /// The end that loses it, or `None` for both.
        side: Option<Side>,
    },
}

/// The range of bytes that `part` picks in each string.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::{Encoding, Part, parts}};
/// let (grains, mut out) = (Strings::new(&[0, 3, 12], "oatépeautre".as_bytes())?, [0..0, 0..0]);
/// parts(grains, Encoding::Utf8, Part::Characters { start: 1, count: 3 }, &mut out)?;
/// assert_eq!(out, [1..3, 2..5]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn parts(strings: Strings<'_>, encoding: Encoding, part: Part, out: &mut [Range<u32>]) -> Result<()> {
    check_len("the output", out.len(), strings.len())?;
    for_each_cut(strings, encoding, part, &mut |spans, cuts| {
        for (row, range) in out[spans.first..][..spans.count].iter_mut().enumerate() {
            *range = cuts.starts[row]..cuts.ends[row];
        }
        Ok(())
    })
}

/// A range of each row of a block.
pub(crate) struct Cuts {
    pub starts: Lanes,
    pub ends: Lanes,
    /// The rows whose range is not all of them.
    pub changed: u64,
    /// The rows whose range starts or ends inside a character, if they are said to be UTF-8.
    pub broken: u64,
}

pub(crate) fn for_each_cut(
    strings: Strings<'_>,
    encoding: Encoding,
    part: Part,
    visit: &mut dyn FnMut(&Spans, &mut Cuts) -> Result<()>,
) -> Result<()> {
    let validator = &mut Validator::new(encoding);
    let cuts = &mut Cuts { starts: [0; BLOCK], ends: [0; BLOCK], changed: 0, broken: 0 };
    for_each_block(strings, |spans| {
        dispatch(Cut { spans, part, validator, cuts })?;
        visit(spans, cuts)
    })
}

/// The units that come before `start`, among `len`.
#[inline(always)]
fn skipped(start: i64, len: u32) -> u32 {
    let distance = start.unsigned_abs().min(len.into()) as u32;
    if start < 0 { len - distance } else { distance }
}

impl Part {
    /// The scalar twin.
    #[inline(never)]
    fn of(self, text: Text) -> Range<usize> {
        match self {
            Self::Bytes { start, count } => {
                let start = skipped(start, text.len() as u32) as usize;
                start..start + count.min((text.len() - start) as u64) as usize
            }
            Self::Characters { start, count } => {
                let start = if start < 0 { skipped(start, text.count() as u32).into() } else { start };
                text::substring(text, start, count.try_into().unwrap_or(i64::MAX))
            }
            Self::Trimmed { byte, side } => text::trim(text, std::slice::from_ref(&byte).into(), side),
        }
    }

    /// Whether it ends within a vector or so of a string's start.
    fn is_near_start(self) -> bool {
        matches!(self, Self::Characters { start: 0..32, count: 0..32 })
    }

    fn can_break(self, encoding: Encoding) -> bool {
        encoding == Encoding::Utf8 && matches!(self, Self::Bytes { .. } | Self::Trimmed { byte: 0x80.., .. })
    }
}

impl Cuts {
    #[inline(always)]
    fn set(&mut self, row: usize, range: Range<usize>) {
        (self.starts[row], self.ends[row]) = (range.start as u32, range.end as u32);
    }

    /// Those of `rows` whose range starts or ends before a continuation byte of theirs.
    #[inline(always)]
    fn find_broken<S: Simd>(&self, simd: S, spans: &Spans, rows: u64) -> u64 {
        let mut broken = 0;
        for places in [&self.starts, &self.ends] {
            let inside = rows & exceeding(simd, places, 0) & above(simd, &spans.lens, places);
            if inside != 0 {
                let bytes = spans.fetch::<u8>(places);
                for row in vectors::<S, u8>() {
                    broken |= Bytes::load(simd, &bytes[row..]).among(0x80, 0x40).sign_bits() << row & inside;
                }
            }
        }
        broken
    }

    #[inline(always)]
    fn take_bytes(&mut self, lens: &Lanes, start: i64, count: u64) {
        let (distance, count) = (start.unsigned_abs().min(u32::MAX.into()) as u32, count.min(u32::MAX.into()) as u32);
        for (row, &len) in lens.iter().enumerate() {
            let first = if start < 0 { len.saturating_sub(distance) } else { distance.min(len) };
            (self.starts[row], self.ends[row]) = (first, first + count.min(len - first));
        }
    }

    #[inline(always)]
    fn trim<S: Simd>(&mut self, simd: S, spans: &Spans, byte: u8, side: Option<Side>) {
        let (unwanted, filled) = (Bytes::splat(simd, byte), exceeding(simd, &spans.lens, 0));
        (self.starts, self.ends) = ([0; BLOCK], spans.lens);
        let lasts = lanes(
            #[inline(always)]
            |row| spans.lens[row].saturating_sub(1),
        );
        let (edges, mut padded) = ([spans.fetch::<u8>(&[0; BLOCK]), spans.fetch::<u8>(&lasts)], [0; 2]);
        for row in vectors::<S, u8>() {
            padded[0] |= Bytes::load(simd, &edges[0][row..]).eq(unwanted).sign_bits() << row;
            padded[1] |= Bytes::load(simd, &edges[1][row..]).eq(unwanted).sign_bits() << row;
        }
        for row in SetBits(if side == Some(Side::Start) { 0 } else { padded[1] & filled }) {
            let (tail, mut end) = (spans.tail(row), self.ends[row] as usize);
            self.ends[row] = loop {
                let at = end.saturating_sub(S::BYTES);
                let others = !Bytes::bytes_at(simd, tail, at).eq(unwanted).sign_bits() & low_bits(end - at);
                if (others != 0) | (at == 0) {
                    break at as u32 + u64::BITS - others.leading_zeros();
                }
                end = at;
            };
        }
        for row in SetBits(if side == Some(Side::End) { 0 } else { padded[0] & filled }) {
            let (tail, end, mut at) = (spans.tail(row), self.ends[row], 0);
            self.starts[row] = loop {
                let run = Bytes::bytes_at(simd, tail, at as usize).eq(unwanted).sign_bits().trailing_ones();
                at += run;
                if (run < S::BYTES as u32) | (at >= end) {
                    break at.min(end);
                }
            };
        }
    }
}

/// Where the character starts that comes `count` after the one at `at`, in `len` bytes of UTF-8; or else `len`.
#[inline(always)]
fn advance<S: Simd>(simd: S, tail: &[u8], len: u32, mut at: u32, mut count: u32) -> u32 {
    while count < len.saturating_sub(at) {
        // What follows the string counts too, which spares a branch: an answer from there is cut down to `len`.
        let starts = Bytes::bytes_at(simd, tail, at as usize).character_starts();
        if count < starts.count_ones() {
            return len.min(at + Bytes::select_bit(simd, starts, count));
        }
        (at, count) = (at + S::BYTES as u32, count - starts.count_ones());
    }
    len
}

struct Cut<'s, 'a> {
    spans: &'s Spans<'a>,
    part: Part,
    validator: &'s mut Validator,
    cuts: &'s mut Cuts,
}

impl Kernel for Cut<'_, '_> {
    type Output = ();

    fn scalar(self) {
        let Self { spans, part, validator, cuts } = self;
        (cuts.changed, cuts.broken) = (0, 0);
        for row in 0..BLOCK {
            let text = spans.text(row, validator.encoding);
            let range = part.of(text);
            let is_whole =
                !part.can_break(validator.encoding) || (text.is_boundary(range.start) && text.is_boundary(range.end));
            cuts.changed |= u64::from(range.len() < text.len()) << row;
            cuts.broken |= u64::from(!is_whole) << row;
            cuts.set(row, range);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        /// In a block of more bytes than this, it is quicker to look where each row is cut than to sweep them all.
        const WORTH_SWEEPING: usize = 96 * BLOCK;
        let Self { spans, part, validator, cuts } = self;
        let can_break = part.can_break(validator.encoding);
        let counts_characters = matches!(part, Part::Characters { .. }) && validator.encoding != Encoding::Ascii;
        let is_short = spans.extent.is_none_or(|(_, len)| len <= WORTH_SWEEPING);
        let sweeps = (can_break && is_short) || (counts_characters && (is_short || !part.is_near_start()));
        let suspects = if sweeps { spans.maybe_wide(simd) } else { spans.rows() };
        match part {
            Part::Bytes { start, count } | Part::Characters { start, count } => {
                cuts.take_bytes(&spans.lens, start, count);
                if counts_characters {
                    let wide = spans.wide(simd, suspects, if start < 0 { &spans.lens } else { &cuts.ends });
                    let invalid = validator.invalid(spans, wide);
                    let counts = spans.count_characters(simd, if start < 0 { wide } else { 0 }, &spans.lens);
                    for row in SetBits(wide & !invalid) {
                        let (tail, len) = (spans.tail(row), spans.lens[row]);
                        let first =
                            if start == 0 { 0 } else { advance(simd, tail, len, 0, skipped(start, counts[row])) };
                        cuts.starts[row] = first;
                        cuts.ends[row] = advance(simd, tail, len, first, count.min(len.into()) as u32);
                    }
                    for row in SetBits(invalid) {
                        cuts.set(row, part.of(spans.text(row, Encoding::Unknown)));
                    }
                }
            }
            Part::Trimmed { byte, side } => cuts.trim(simd, spans, byte, side),
        }
        let dropped = lanes(
            #[inline(always)]
            |row| spans.lens[row] - (cuts.ends[row] - cuts.starts[row]),
        );
        cuts.changed = exceeding(simd, &dropped, 0);
        cuts.broken = if can_break { cuts.find_broken(simd, spans, suspects) } else { 0 };
    }
}
