//! Parts of a string, by position or by content. Positions and counts are in characters, and results in bytes.

use std::ops::Range;

use super::Text;

/// Which end of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::exhaustive_enums, reason = "a string has two ends")]
pub enum Side {
    /// The first.
    Start,
    /// The last.
    End,
}

/// The `count` characters after the first `skipped`. If that is negative, so many of them lie before the string.
#[inline(always)]
pub fn substring(text: Text, skipped: i64, count: i64) -> Range<usize> {
    let (start, count) = (text.offset(skipped), count.saturating_add(skipped.min(0)));
    start..start + text.part(start..text.len()).offset(count)
}

/// The first `count` characters; if it is negative, all but so many of the last.
#[inline(always)]
pub fn left(text: Text, count: i64) -> Range<usize> {
    0..text.offset(if count < 0 { text.count() as i64 + count } else { count })
}

/// The last `count` characters; if it is negative, all but so many of the first.
#[inline(always)]
pub fn right(text: Text, count: i64) -> Range<usize> {
    text.offset(if count < 0 { count.saturating_neg() } else { text.count() as i64 - count })..text.len()
}

/// The string without any of the `unwanted` characters at one end, or with no `side` at both.
#[inline(always)]
pub fn trim(text: Text, unwanted: Text, side: Option<Side>) -> Range<usize> {
    let (at_start, at_end) = (side != Some(Side::End), side != Some(Side::Start));
    let &[only] = unwanted.bytes() else { return trim_any(text.bytes(), unwanted, at_start, at_end) };
    let end = if at_end && text.bytes().last() == Some(&only) { text.len_without_trailing(only) } else { text.len() };
    (if at_start && text.bytes().first() == Some(&only) { text.leading(only).min(end) } else { 0 })..end
}

#[inline(never)]
fn trim_any(text: &[u8], unwanted: Text, at_start: bool, at_end: bool) -> Range<usize> {
    let rest = if at_start { strip_all(text, unwanted, <[u8]>::strip_prefix) } else { text };
    let kept = if at_end { strip_all(rest, unwanted, <[u8]>::strip_suffix) } else { rest };
    text.len() - rest.len()..text.len() - rest.len() + kept.len()
}

fn strip_all<'a>(mut text: &'a [u8], unwanted: Text, strip: impl Fn(&'a [u8], &[u8]) -> Option<&'a [u8]>) -> &'a [u8] {
    // With a length that it knows, the optimizer compares in place of a call.
    let stripped =
        |text, character: &[u8]| if let &[byte] = character { strip(text, &[byte]) } else { strip(text, character) };
    while let Some(rest) = unwanted.characters().find_map(|character| stripped(text, character)) {
        text = rest;
    }
    text
}

/// Where `part` first stands, counted from 1, or 0 if nowhere.
#[inline(always)]
pub fn position(text: Text, part: &[u8]) -> usize {
    match text.find(part, 0) {
        Some(found) => text.part(0..found).count() + 1,
        None => 0,
    }
}

/// How often `part` stands in the string without overlap. An empty one stands around every character.
#[inline(always)]
pub fn count_matches(text: Text, part: &[u8]) -> usize {
    if part.is_empty() {
        return text.count() + 1;
    }
    let (mut count, mut from) = (0, 0);
    while let Some(found) = text.find(part, from) {
        (count, from) = (count + 1, found + part.len());
    }
    count
}

/// The field between separators that follows `skipped` others from one end, or none of the string if there are too few.
/// An empty separator separates nothing.
#[inline(always)]
pub fn split_part(text: Text, separator: &[u8], side: Side, skipped: u64) -> Range<usize> {
    let mut rest = 0..text.len();
    for left in (0..=skipped).rev() {
        let found = match side {
            _ if separator.is_empty() => None,
            Side::Start => text.find(separator, rest.start),
            Side::End if let &[byte] = separator => memchr::memrchr(byte, &text.bytes()[..rest.end]),
            Side::End => memchr::memmem::rfind(&text.bytes()[..rest.end], separator),
        };
        let Some(found) = found else { return if left == 0 { rest } else { 0..0 } };
        rest = if (side == Side::Start) == (left == 0) { rest.start..found } else { found + separator.len()..rest.end };
    }
    rest
}
