//! Spark's strings as Java reads them.
//!
//! ```
//! use farro_kernels::spark::utf8;
//!
//! assert_eq!(utf8::decode(b"bl\xE9", &mut String::new()), "bl\u{FFFD}");
//! ```

use arrow_array::{Array, ArrayRef};

use crate::text::{Text, TextColumn, TextWriter};
use crate::{Error, Result, map};

/// The text of bytes that need not be UTF-8. If they are not, it is made in `scratch`, with U+FFFD for each fault.
#[inline]
pub fn decode<'a>(bytes: &'a [u8], scratch: &'a mut String) -> &'a str {
    simdutf8::basic::from_utf8(bytes).unwrap_or_else(|_| repaired(bytes, scratch))
}

/// [`decode`] for a [`Text`].
#[inline(always)]
pub fn decode_text<'a>(text: Text<'a>, scratch: &'a mut String) -> Text<'a> {
    if text.is_ascii() { text } else { decode(text.bytes(), scratch).into() }
}

/// [`decode`] for an array of views. It is the same array if all of it is UTF-8.
pub fn decode_all(strings: &ArrayRef) -> Result<ArrayRef> {
    let (column, mut scratch) = (TextColumn::unscanned(strings)?, String::new());
    if column.is_utf8() || map::validate_utf8(strings)?.false_count() == 0 {
        return Ok(strings.clone());
    }
    map::write_strings::<Error>(strings.len(), strings.nulls().cloned(), false, |row, out| {
        out.push(decode_text(column.get(row), &mut scratch));
        Ok(())
    })
}

/// Whether a string is UTF-8.
#[inline(always)]
pub fn is_valid(text: Text) -> bool {
    text.is_ascii() || simdutf8::basic::from_utf8(text.bytes()).is_ok()
}

/// Spark's `make_valid_utf8`. Unlike [`decode`] it counts faults as Unicode does.
#[inline(always)]
pub fn make_valid(text: Text, out: &mut TextWriter) {
    if is_valid(text) { out.push(text) } else { out.push(&*String::from_utf8_lossy(text.bytes())) }
}

/// What `write` makes of each character of an array of views, as they are decoded. It is asked only once about each
/// character of ASCII, of which it may make at most four bytes.
pub(super) fn map_characters(strings: &ArrayRef, write: impl Fn(char, &mut TextWriter)) -> Result<ArrayRef> {
    const WIDEST: usize = 4;
    let mut written = TextWriter::default();
    let table: [([u8; WIDEST], usize); 128] = std::array::from_fn(|byte| {
        written.bytes.clear();
        write(char::from(byte as u8), &mut written);
        (std::array::from_fn(|at| written.bytes.get(at).copied().unwrap_or(0)), written.len())
    });
    let (column, mut scratch) = (TextColumn::new(strings)?, String::new());
    map::write_strings::<Error>(strings.len(), strings.nulls().cloned(), false, |row, out| {
        let (text, mut end) = (column.get(row), out.len());
        if !text.is_ascii() {
            decode(text.bytes(), &mut scratch).chars().for_each(|character| write(character, out));
            return Ok(());
        }
        out.bytes.resize(end + WIDEST * text.len(), 0);
        let room = &mut out.bytes[..];
        for &byte in text.bytes() {
            let (bytes, len) = &table[usize::from(byte & 127)];
            room[end..end + WIDEST].copy_from_slice(bytes);
            end += len;
        }
        out.bytes.truncate(end);
        Ok(())
    })
}

#[cold]
fn repaired<'a>(mut rest: &[u8], text: &'a mut String) -> &'a str {
    text.clear();
    while let Some(chunk) = rest.utf8_chunks().next() {
        text.push_str(chunk.valid());
        rest = &rest[chunk.valid().len()..];
        // To Java an encoded surrogate is one fault, where to Unicode each of its bytes is.
        let fault = match rest {
            [] => break,
            [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..] => 3,
            [0xED, 0xA0..=0xBF, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(char::REPLACEMENT_CHARACTER);
        rest = &rest[fault..];
    }
    text
}
