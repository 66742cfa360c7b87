//! Java's UTF-16 units, in UTF-8.
//!
//! Java tries a pattern between the two surrogates of a character too, such as after an empty match. Here that place is
//! the middle of the character's four bytes, and each half of them stands for a surrogate.

use arrow_array::{Array, ArrayRef};

use crate::text::{TextColumn, TextWriter, continues};
use crate::{Error, Result, map};

/// The bytes of the code point that starts with this one, which may be a second half.
#[inline(always)]
pub fn width(first: u8) -> usize {
    match first {
        ..0x80 => 1,
        0x80..0xE0 => 2,
        0xE0..0xF0 => 3,
        _ => 4,
    }
}

/// The code point at a unit, as `codePointAt` gives it.
#[inline]
pub fn code_at(text: &[u8], at: usize) -> u32 {
    let (first, rest) = (u32::from(text[at]), &text[at + 1..at + width(text[at])]);
    let append = |code: u32| rest.iter().fold(code, |code, &byte| code << 6 | u32::from(byte & 0x3F));
    match first {
        ..0x80 => first,
        0x80..0xC0 => 0xDC00 | append(first & 0xF),
        _ => append(first & (0x3F >> rest.len())),
    }
}

/// Where the unit after the one at `at` starts. From the end it is past the end.
#[inline(always)]
pub fn next(text: &[u8], at: usize) -> usize {
    at + text.get(at).map_or(1, |&first| if first >= 0xF0 { 2 } else { width(first) })
}

/// Where the character that holds the byte before `at` starts.
#[inline]
pub fn previous_character(text: &[u8], at: usize) -> usize {
    text[..at].iter().rposition(|&byte| !continues(byte)).unwrap_or(0)
}

/// Where the unit before `at` starts.
#[inline]
pub fn previous(text: &[u8], at: usize) -> usize {
    let start = previous_character(text, at);
    if at - start == 4 { at - 2 } else { start }
}

/// Whether `at` is between two surrogates.
#[inline]
pub fn is_middle(text: &[u8], at: usize) -> bool {
    at >= 2 && text[at - 2] >= 0xF0
}

/// Writes the text with `?` for each half of a character that has lost the other, as Java encodes it.
#[cold]
pub fn mend(mut text: &[u8], out: &mut TextWriter) {
    while let Some(&first) = text.first() {
        let is_half = continues(first) || (first >= 0xF0 && !text.get(2).is_some_and(|&third| continues(third)));
        let (character, rest) = text.split_at(if is_half { 2 } else { width(first) });
        out.push(if is_half { &b"?"[..] } else { character });
        text = rest;
    }
}

#[cold]
pub fn mend_all(strings: &ArrayRef) -> Result<ArrayRef> {
    let column = TextColumn::unscanned(strings)?;
    map::write_strings::<Error>(strings.len(), strings.nulls().cloned(), false, |row, out| {
        mend(column.get(row).bytes(), out);
        Ok(())
    })
}
