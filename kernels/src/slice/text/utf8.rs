//! Which strings of a column are UTF-8.
//!
//! Strings that lie end to end are each UTF-8 if all their bytes are and none starts with a continuation byte. So one
//! long check stands for many short ones, and rows are checked singly only after it has failed.

use arrow_array::OffsetSizeTrait;

use super::spans::{Spans, for_each_block};
use super::sweep::has_high_byte;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits, low_bits};
use crate::error::check_room;
use crate::simd::{Kernel, Simd, dispatch};
use crate::strings::{Layout, Offsets, Rows, Strings};
use crate::text::{Encoding, continues};
use crate::writer::Writer;

/// Whether each string is UTF-8, as a word of `out` for every 64 rows. Returns whether all are.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::validate_utf8};
/// // Together the last two rows would be a character.
/// let (strings, mut out) = (Strings::new(&[0, 2, 3, 4], "éé".as_bytes())?, [0]);
/// assert_eq!((validate_utf8(strings, &mut out)?, out), (false, [0b001]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn validate_utf8(strings: Strings<'_>, out: &mut [u64]) -> Result<bool> {
    write_validity(strings, &mut Writer::over(out))
}

pub(crate) fn write_validity(strings: Strings<'_>, out: &mut Writer<'_, u64>) -> Result<bool> {
    let rows = strings.len();
    check_room("the output", out.room(), rows.div_ceil(BLOCK))?;
    if is_contiguous_utf8(strings)? {
        out.extend((0..rows).step_by(BLOCK).map(|first| low_bits(rows - first)));
        return Ok(true);
    }
    let (mut validator, mut any_invalid) = (Validator::new(Encoding::Unknown), 0);
    for_each_block(strings, |spans| {
        let invalid = validator.invalid_rows(spans)?;
        out.push(spans.rows() & !invalid);
        any_invalid |= invalid;
        Ok(())
    })?;
    Ok(any_invalid == 0)
}

/// Whether the column has offsets, and each of its strings is UTF-8.
pub(crate) fn is_contiguous_utf8(strings: Strings<'_>) -> Result<bool> {
    fn check<O: OffsetSizeTrait>(rows: Offsets<'_, O>) -> Result<bool> {
        /// The rows whose bytes are still in the cache when they are read again.
        const STRETCH: usize = 1024;
        for first in (0..rows.len()).step_by(STRETCH) {
            let offsets = &rows.offsets()[first..=rows.len().min(first + STRETCH)];
            let (start, bytes) = (offsets[0].as_usize(), &rows.bytes()[..offsets[offsets.len() - 1].as_usize()]);
            if is_ascii(&bytes[start..])? {
                continue;
            }
            let is_cut = |offset: &O| bytes.get(offset.as_usize()).is_some_and(|&byte| continues(byte));
            if simdutf8::basic::from_utf8(&bytes[start..]).is_err() || offsets.iter().any(is_cut) {
                return Ok(false);
            }
        }
        Ok(true)
    }
    match strings.0 {
        Layout::Small(rows) => check(rows),
        Layout::Large(rows) => check(rows),
        Layout::Views(_) => Ok(false),
    }
}

pub(crate) fn is_ascii(bytes: &[u8]) -> Result<bool> {
    dispatch(IsAscii(bytes))
}

struct IsAscii<'a>(&'a [u8]);

impl Kernel for IsAscii<'_> {
    type Output = bool;

    fn scalar(self) -> bool {
        self.0.is_ascii()
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        !has_high_byte(simd, self.0)
    }
}

/// Finds the rows of a block that are not UTF-8, unless the caller vouches that there are none.
pub(crate) struct Validator {
    pub encoding: Encoding,
    packed: Vec<u8>,
}

impl Validator {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, packed: Vec::new() }
    }

    pub fn invalid_rows(&mut self, spans: &Spans) -> Result<u64> {
        if self.encoding == Encoding::Unknown { dispatch(Invalid { validator: self, spans }) } else { Ok(0) }
    }

    /// Those of `rows` that are not UTF-8.
    #[inline(always)]
    pub(super) fn invalid(&mut self, spans: &Spans, rows: u64) -> u64 {
        if self.encoding != Encoding::Unknown || rows == 0 { 0 } else { self.check(spans, rows) }
    }

    #[inline(never)]
    fn check(&mut self, spans: &Spans, rows: u64) -> u64 {
        /// Rows that are longer than this in all are as quick to check one by one.
        const WORTH_PACKING: usize = 256 * BLOCK;
        let (mut is_cut, mut total) = (false, 0);
        for row in SetBits(rows) {
            is_cut |= spans.get(row).first().is_some_and(|&byte| continues(byte));
            total += spans.get(row).len();
        }
        self.packed.clear();
        let is_valid = !is_cut
            && total <= WORTH_PACKING
            && spans.pack(rows, &[0; BLOCK], &spans.lens, &mut self.packed).is_ok()
            && simdutf8::basic::from_utf8(&self.packed).is_ok();
        if is_valid { 0 } else { singly(spans, rows) }
    }
}

fn singly(spans: &Spans, rows: u64) -> u64 {
    SetBits(rows).fold(0, |bits, row| bits | u64::from(simdutf8::basic::from_utf8(spans.get(row)).is_err()) << row)
}

struct Invalid<'s, 'a> {
    validator: &'s mut Validator,
    spans: &'s Spans<'a>,
}

impl Kernel for Invalid<'_, '_> {
    type Output = u64;

    fn scalar(self) -> u64 {
        singly(self.spans, self.spans.rows())
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> u64 {
        self.validator.invalid(self.spans, self.spans.maybe_wide(simd))
    }
}
