//! The lengths of strings, in bytes and in characters.

use super::spans::{LONGEST, Lanes, Spans, contiguous, for_each_block};
use super::sweep::lanes;
use super::utf8::{Validator, is_ascii};
use crate::bitmap::SetBits;
use crate::error::check_len;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::{Layout, Strings};
use crate::text::Encoding;
use crate::writer::Writer;
use crate::{Error, Result};

/// The number of bytes in each string.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::byte_length};
/// let mut out = [0; 2];
/// byte_length(Strings::new(&[0, 3, 8], b"oatspelt")?, &mut out)?;
/// assert_eq!(out, [3, 5]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn byte_length(strings: Strings<'_>, out: &mut [i32]) -> Result<()> {
    check_len("the output", out.len(), strings.len())?;
    write_byte_lengths(&strings, 0, &mut Writer::over(out))
}

/// Appends each length, shifted left by `shift` bits.
#[inline]
pub(crate) fn write_byte_lengths(strings: &Strings<'_>, shift: u32, out: &mut Writer<'_, i32>) -> Result<()> {
    if let Layout::Large(rows) = strings.0
        && contiguous(*strings).is_some_and(|bytes| bytes.len() > LONGEST)
        && rows.offsets().windows(2).any(|pair| pair[1] - pair[0] > LONGEST as i64)
    {
        return Err(Error::TooLong(LONGEST));
    }
    dispatch(ByteLengths { strings, shift, out })
}

struct ByteLengths<'s, 'a, 'w> {
    strings: &'s Strings<'a>,
    shift: u32,
    out: &'s mut Writer<'w, i32>,
}

impl ByteLengths<'_, '_, '_> {
    #[inline(always)]
    fn one_by_one(self) {
        let Self { strings, shift, out } = self;
        match strings.0 {
            Layout::Small(rows) => out.extend(rows.offsets().windows(2).map(|at| (at[1] - at[0]) << shift)),
            Layout::Large(rows) => {
                out.extend(rows.offsets().windows(2).map(|at| ((at[1] - at[0]) as i32) << shift));
            }
            Layout::Views(rows) => out.extend(rows.views.iter().map(|&view| (view as i32) << shift)),
        }
    }
}

#[inline(always)]
pub(super) fn of_offsets<S: Simd>(simd: S, starts: &[i32], ends: &[i32]) -> Vector<S, i32> {
    Vector::load(simd, ends) - Vector::load(simd, starts)
}

/// The first word of each of four vectors of views.
#[inline(always)]
pub(super) fn of_views<S: Simd>(simd: S, views: &[u128]) -> Vector<S, i32> {
    let each = S::BYTES / 16;
    let first = Vector::load(simd, views).deinterleave(Vector::load(simd, &views[each..])).0;
    first.deinterleave(Vector::load(simd, &views[2 * each..]).deinterleave(Vector::load(simd, &views[3 * each..])).0).0
}

impl Kernel for ByteLengths<'_, '_, '_> {
    type Output = ();

    fn scalar(self) {
        self.one_by_one();
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (lanes, shift, rows) = (Vector::<S, i32>::LANES, self.shift, self.strings.len());
        if rows < lanes || matches!(self.strings.0, Layout::Large(_)) {
            return self.one_by_one();
        }
        let (strings, last) = (self.strings.0, rows - lanes);
        self.out.window(
            rows,
            #[inline(always)]
            |out| match strings {
                // The last vector overlaps the one before it.
                Layout::Small(rows) => {
                    let (starts, ends) = (rows.offsets(), &rows.offsets()[1..]);
                    for (starts, ends) in starts.chunks_exact(lanes).zip(ends.chunks_exact(lanes)) {
                        out.push_all((of_offsets(simd, starts, ends) << shift).register);
                    }
                    out.truncate(last);
                    out.push_all((of_offsets(simd, &starts[last..], &ends[last..]) << shift).register);
                }
                Layout::Views(rows) => {
                    for views in rows.views.chunks_exact(lanes) {
                        out.push_all((of_views(simd, views) << shift).register);
                    }
                    out.truncate(last);
                    out.push_all((of_views(simd, &rows.views[last..]) << shift).register);
                }
                Layout::Large(_) => {}
            },
        );
    }
}

/// The number of characters in each string, as [`Text::count`](crate::text::Text::count) gives it.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::{Encoding, char_length}};
/// let mut out = [0];
/// char_length(Strings::new(&[0, 4], "blé".as_bytes())?, Encoding::Utf8, &mut out)?;
/// assert_eq!(out, [3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn char_length(strings: Strings<'_>, encoding: Encoding, out: &mut [i32]) -> Result<()> {
    check_len("the output", out.len(), strings.len())?;
    write_char_lengths(strings, encoding, &mut Writer::over(out))
}

pub(crate) fn write_char_lengths(strings: Strings<'_>, encoding: Encoding, out: &mut Writer<'_, i32>) -> Result<()> {
    if encoding == Encoding::Ascii || contiguous(strings).map_or(Ok(false), is_ascii)? {
        return write_byte_lengths(&strings, 0, out);
    }
    let validator = &mut Validator::new(encoding);
    for_each_block(strings, |spans| dispatch(CharLengths { spans, validator, out }))
}

impl Spans<'_> {
    /// The characters before the `ends` of each row, of which only `rows` may be other than ASCII.
    #[inline(always)]
    pub(super) fn characters<S: Simd>(&self, simd: S, rows: u64, ends: &Lanes, validator: &mut Validator) -> Lanes {
        let rows = if validator.encoding == Encoding::Unknown { self.wide(simd, rows, ends) } else { rows };
        let mut counts = self.count_characters(simd, rows, ends);
        for row in SetBits(validator.invalid(self, rows)) {
            counts[row] = self.text(row, Encoding::Unknown).part(0..ends[row] as usize).characters().count() as u32;
        }
        counts
    }

    /// Appends the lanes of its rows.
    #[inline(always)]
    pub(super) fn emit(&self, lanes: &Lanes, out: &mut Writer<'_, i32>) {
        if self.count == lanes.len() {
            out.push_all(*lanes);
        } else {
            out.extend_from_slice(bytemuck::cast_slice(&lanes[..self.count]));
        }
    }
}

struct CharLengths<'s, 'a, 'w> {
    spans: &'s Spans<'a>,
    validator: &'s mut Validator,
    out: &'s mut Writer<'w, i32>,
}

impl Kernel for CharLengths<'_, '_, '_> {
    type Output = ();

    fn scalar(self) {
        self.spans.emit(&lanes(|row| self.spans.text(row, self.validator.encoding).count() as u32), self.out);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { spans, validator, out } = self;
        spans.emit(&spans.characters(simd, spans.maybe_wide(simd), &spans.lens, validator), out);
    }
}
