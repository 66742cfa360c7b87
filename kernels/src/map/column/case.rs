//! Upper and lower case.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::Buffer;
use arrow_schema::DataType;

use super::builder::{self, Ends};
use super::{strings_of, through_values};
use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, SetBits, mask_word};
use crate::map::strings::{self, view};
use crate::map::unary;
use crate::slice::Strings;
use crate::slice::text::spans::{Lanes, Spans, contiguous, for_each_block};
use crate::slice::text::utf8::{Validator, is_contiguous_utf8};
use crate::slice::text::{Case, Encoding};
use crate::strings::{INLINE, Layout};
use crate::text::{Letters, TextWriter, chunk_at};
use crate::writer::append;

/// Each string with its case changed, in the array's type. Fails if views would hold over [`TextWriter::MAX_BYTES`].
///
/// ```
/// use farro_kernels::arrow::array::{StringArray, cast::AsArray};
/// use farro_kernels::{map, slice::text::Case, text::Letters};
///
/// let grains = map::change_case(&StringArray::from(vec!["épeautre", "Grieß"]), Case::Upper, Letters::Unicode)?;
/// assert_eq!(grains.as_string::<i32>().value(1), "GRIESS");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn change_case(strings: &dyn Array, case: Case, letters: Letters) -> Result<ArrayRef> {
    through_values(strings, &|array| {
        let (strings, encoding) = strings_of(array)?;
        let (validator, out) = (Validator::new(encoding), TextWriter::default());
        let change = Change { case, letters, validator, valid: array.nulls().map(Bitmap::from), out };
        match contiguous(strings) {
            Some(bytes) => change.of_offsets(array, strings, bytes),
            None => change.of_views(array, strings),
        }
    })
}

struct Change<'a> {
    case: Case,
    letters: Letters,
    validator: Validator,
    valid: Option<Bitmap<'a>>,
    out: TextWriter,
}

impl Change<'_> {
    /// Appends bytes with their ASCII changed, and says whether that is all there is to do.
    fn push_ascii(&mut self, bytes: &[u8]) -> Result<bool> {
        let is_ascii = append(&mut self.out.bytes, bytes.len(), |out| self.case.change_ascii(bytes, out))?;
        Ok(is_ascii || self.letters == Letters::Ascii)
    }

    /// Changes the other characters of a block, which was written from `start` on, and says whether it could.
    fn finish(&mut self, spans: &Spans, start: usize) -> Result<bool> {
        Ok(self.validator.invalid_rows(spans)? == 0 && self.case.change_wide(&mut self.out.bytes[start..])?)
    }

    /// Writes a block anew from `start` on, a row at a time, and returns where each ends.
    fn rewrite(&mut self, spans: &Spans, start: usize) -> Lanes {
        let (valid, mut ends) = (mask_word(self.valid, spans.first / BLOCK, spans.first + spans.count), [0; BLOCK]);
        self.out.bytes.truncate(start);
        for (row, end) in ends[..spans.count].iter_mut().enumerate() {
            if valid >> row & 1 != 0 {
                self.case.write(spans.text(row, self.validator.encoding), self.letters, &mut self.out);
            }
            *end = (self.out.len() - start) as u32;
        }
        ends
    }

    fn of_offsets(mut self, array: &dyn Array, strings: Strings, bytes: &[u8]) -> Result<ArrayRef> {
        let keeps_lengths = self.push_ascii(bytes)?
            || ((self.validator.encoding == Encoding::Utf8 || is_contiguous_utf8(strings)?)
                && self.case.change_wide(&mut self.out.bytes)?);
        let offsets = if keeps_lengths {
            rebased(array, strings)
        } else {
            let mut offsets = Ends::new(array.data_type(), strings.len());
            self.out.bytes.clear();
            self.out.bytes.reserve(bytes.len() + bytes.len() / 8);
            for_each_block(strings, |spans| {
                let start = self.out.len();
                let ends = match spans.extent {
                    Some((tail, len)) if self.push_ascii(&tail[..len])? || self.finish(spans, start)? => spans.ends(),
                    _ => self.rewrite(spans, start),
                };
                offsets.push(&ends, spans.count, &self.out.bytes)
            })?;
            offsets.into_buffer()
        };
        // SAFETY: each row lies where its offsets say. If it was UTF-8, whole characters took the place of its own.
        Ok(unsafe { builder::array(array.data_type(), offsets, self.out.into_bytes(), array.nulls().cloned()) })
    }

    fn of_views(mut self, array: &dyn Array, strings: Strings) -> Result<ArrayRef> {
        let (rows, mut packed, mut block) = (strings.len(), Vec::new(), [0; BLOCK]);
        let mut views = Vec::with_capacity(rows);
        for_each_block(strings, |spans| {
            let (start, long, mut places) = (self.out.len(), spans.rows() & !spans.inline, spans.places);
            let bytes = match spans.extent {
                Some((tail, len)) => &tail[..len],
                None => {
                    self.out.check_room(SetBits(long).map(|row| spans.lens[row] as usize).sum())?;
                    packed.clear();
                    let ends = spans.pack(long, &[0; BLOCK], &spans.lens, &mut packed)?;
                    SetBits(long).for_each(|row| places[row] = ends[row] - spans.lens[row]);
                    &packed[..]
                }
            };
            self.out.check_room(bytes.len())?;
            if self.out.bytes.capacity() - start < bytes.len() {
                // Guess that the other blocks are like this one, within reason.
                let expected = (bytes.len() + bytes.len() / 8).saturating_mul((rows - spans.first).div_ceil(BLOCK));
                self.out.bytes.reserve(expected.min(256 * rows));
            }
            let is_done = self.push_ascii(bytes)?;
            let is_inline_done = spans.inline == 0
                || self.case.change_inline(spans.views(), &mut block)?
                || self.letters == Letters::Ascii;
            let keeps_lengths = (is_done && is_inline_done)
                || (self.finish(spans, start)?
                    && (is_inline_done || self.case.change_wide(bytemuck::cast_slice_mut(&mut block))?));
            if keeps_lengths {
                let bytes = &self.out.bytes[..];
                for row in SetBits(long) {
                    let (at, row) = (start + places[row % BLOCK] as usize, row % BLOCK);
                    let prefix: u32 = bytemuck::pod_read_unaligned(&bytes[at..at + 4]);
                    block[row] = bytemuck::cast([spans.lens[row], prefix, 0, at as u32]);
                }
            } else {
                let (ends, mut at) = (self.rewrite(spans, start), start);
                self.out.check_room(0)?;
                for (slot, end) in block.iter_mut().zip(&ends[..spans.count]) {
                    let end = start + *end as usize;
                    (*slot, at) = (view(chunk_at(&self.out.bytes, at), end - at, (at as u64) << 32), end);
                }
            }
            views.extend_from_slice(&block[..spans.count]);
            Ok(())
        })?;
        let is_needed = views.iter().any(|&view| view as u32 as usize > INLINE);
        let buffers = Vec::from_iter(is_needed.then(|| builder::buffer(self.out.into_bytes())));
        // SAFETY: each view is inline or of a range of the one buffer, which is under 4 GiB, with its true prefix. If a
        // row was UTF-8, whole characters took the place of its own.
        Ok(unsafe { strings::array(views, buffers, array.nulls().cloned(), self.validator.encoding == Encoding::Utf8) })
    }
}

/// An array's offsets, counted from its first.
fn rebased(array: &dyn Array, strings: Strings) -> Buffer {
    match (strings.0, array.data_type()) {
        (Layout::Small(rows), _) if let first @ 1.. = rows.offsets()[0] => {
            unary(rows.offsets(), move |at| at - first).into()
        }
        (Layout::Large(rows), _) if let first @ 1.. = rows.offsets()[0] => {
            unary(rows.offsets(), move |at| at - first).into()
        }
        (_, DataType::Utf8) => array.as_string::<i32>().offsets().inner().inner().clone(),
        (_, DataType::LargeUtf8) => array.as_string::<i64>().offsets().inner().inner().clone(),
        (_, DataType::Binary) => array.as_binary::<i32>().offsets().inner().inner().clone(),
        _ => array.as_binary::<i64>().offsets().inner().inner().clone(),
    }
}
