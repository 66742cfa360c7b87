//! Functions that look at each character.

use arrow_array::ArrayRef;

use crate::Result;
use crate::spark::categories::{self, Categories};
use crate::spark::utf8;
use crate::text::{Text, TextWriter};

/// The code point of the first character, as it is decoded, or 0 if there is none.
#[inline(always)]
pub fn ascii(text: Text) -> i32 {
    match text.characters().next() {
        None => 0,
        Some(&[byte @ ..128]) => byte.into(),
        Some(bytes) => str::from_utf8(bytes).ok().and_then(|first| first.chars().next()).map_or(0xFFFD, |it| it as i32),
    }
}

/// The character whose code point is the lowest byte of `code`, or nothing if that is negative.
#[inline(always)]
pub fn chr(code: i64, out: &mut TextWriter) {
    if code >= 0 {
        out.push_char(char::from(code as u8));
    }
}

/// Each decoded string with each character of `from` changed to that at its place in `to`, or dropped if there is none
/// or it is U+0000.
pub fn translate(strings: &ArrayRef, from: &str, to: &str) -> Result<ArrayRef> {
    let mut changes = Vec::from_iter(from.chars().zip(to.chars().chain(std::iter::repeat('\0'))));
    changes.sort_by_key(|&(old, _)| old);
    changes.dedup_by_key(|&mut (old, _)| old);
    utf8::map_characters(strings, |character, out| {
        match changes.binary_search_by_key(&character, |&(old, _)| old).map(|found| changes[found].1) {
            Ok('\0') => {}
            changed => out.push_char(changed.unwrap_or(character)),
        }
    })
}

/// What [`mask`] puts in place of each kind of character. `None` keeps them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "these are the function's arguments")]
pub struct Masks {
    /// For capital letters.
    pub upper: Option<char>,
    /// For small letters.
    pub lower: Option<char>,
    /// For decimal digits.
    pub digit: Option<char>,
    /// For all else, and in [`mask`] twice for any character beyond the basic plane.
    pub other: Option<char>,
}

/// Each decoded string with its characters masked.
pub fn mask(strings: &ArrayRef, masks: Masks, categories: &Categories) -> Result<ArrayRef> {
    masked(strings, masks, categories, char::len_utf16)
}

/// [`mask`] as Spark has it from 4.3 on, where a character beyond the basic plane is like any other.
pub fn mask_code_points(strings: &ArrayRef, masks: Masks, categories: &Categories) -> Result<ArrayRef> {
    masked(strings, masks, categories, |_| 1)
}

fn masked(
    strings: &ArrayRef,
    masks: Masks,
    categories: &Categories,
    units: impl Fn(char) -> usize,
) -> Result<ArrayRef> {
    utf8::map_characters(strings, |character, out| {
        let mask = match (units(character), categories.of(character.into())) {
            (1, "Lu") => masks.upper,
            (1, "Ll") => masks.lower,
            (1, "Nd") => masks.digit,
            _ => masks.other,
        };
        match mask {
            Some(mask) => (0..units(character)).for_each(|_| out.push_char(mask)),
            None => out.push_char(character),
        }
    })
}

/// Whether a string is of decimal digits, in any script, whose last is their Luhn checksum.
#[inline]
pub fn luhn_check(text: &[u8]) -> bool {
    let add = |sum: u32, (at, character): (usize, char)| {
        let value = categories::digit(character)? << (at % 2);
        Some(sum.wrapping_add(value / 10 + value % 10))
    };
    let sum = str::from_utf8(text).ok().and_then(|digits| digits.chars().rev().enumerate().try_fold(0, add));
    !text.is_empty() && sum.is_some_and(|sum| sum.is_multiple_of(10))
}

/// The American Soundex code, or the string itself if it does not start with a letter of ASCII.
#[inline]
pub fn soundex(text: Text, out: &mut TextWriter) {
    const VOWEL: u8 = b'0';
    const SILENT: u8 = b'-';
    let code = |byte: &u8| match byte.to_ascii_uppercase() {
        letter @ b'A'..=b'Z' => b"0123012-02245501262301-202"[usize::from(letter - b'A')],
        _ => VOWEL,
    };
    let Some((first, rest)) = text.bytes().split_first().filter(|(first, _)| first.is_ascii_alphabetic()) else {
        return out.push(text);
    };
    let mut last = code(first);
    let mut sounds = rest.iter().map(code).filter(|&sound| sound != SILENT);
    let mut next = || sounds.find(|&sound| std::mem::replace(&mut last, sound) != sound && sound != VOWEL);
    out.bytes.push(first.to_ascii_uppercase());
    out.bytes.extend([(); 3].map(|()| next().unwrap_or(b'0')));
}
