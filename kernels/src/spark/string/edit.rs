//! Parts by position, and new strings from the pieces of others.

use std::ops::Range;

use crate::spark::utf8;
use crate::text::{self, Side, Text, TextWriter};
use crate::{Error, Result};

/// The `count` characters from `start`, which counts from 1 or back from -1.
#[inline(always)]
pub fn substring(text: Text, start: i32, count: i32) -> Range<usize> {
    let skipped = if start < 0 { text.count() as i64 + i64::from(start) } else { (i64::from(start) - 1).max(0) };
    text::substring(text, skipped, count.into())
}

/// The string with `new` in place of the `count` characters from `start`, or if that is negative of as many as `new` has.
#[inline(always)]
pub fn overlay(text: Text, new: Text, start: i32, count: i32, out: &mut TextWriter) {
    let count = if count < 0 { new.count() as i32 } else { count };
    out.push(text.part(substring(text, 1, start.wrapping_sub(1))));
    out.push(new);
    out.push(text.part(substring(text, start.wrapping_add(count), i32::MAX)));
}

/// [`overlay`] as Spark has it from 4.2.1 on, where positions do not wrap at 32 bits.
#[inline(always)]
pub fn overlay_saturating(text: Text, new: Text, start: i32, count: i32, out: &mut TextWriter) {
    let count = if count < 0 { new.count() as i32 } else { count };
    out.push(text.part(substring(text, 1, start.saturating_sub(1))));
    out.push(new);
    out.push(text.part(substring(text, start.saturating_add(count).max(-i32::MAX), i32::MAX)));
}

/// The decoded string between single quotes, with a backslash before each of its own.
#[inline(always)]
pub fn quote(text: Text, out: &mut TextWriter) -> Result<()> {
    let mut scratch = String::new();
    let text = utf8::decode_text(text, &mut scratch);
    out.push("'");
    text::replace(text, text, "'".into(), r"\'".into(), out)?;
    out.push("'");
    Ok(())
}

/// What a `VARCHAR` column of `limit` characters stores. Fails if more than spaces would be cut.
#[inline(always)]
pub fn varchar_check(text: Text, limit: i32) -> Result<Range<usize>> {
    let limit = usize::try_from(limit).unwrap_or(0);
    if text.len() <= limit {
        return Ok(0..text.len());
    }
    let excess = text.count().saturating_sub(limit);
    let kept = 0..text.len() - text.bytes().iter().rev().take(excess).take_while(|&&byte| byte == b' ').count();
    match text.part(kept.clone()).count() {
        count if count <= limit => Ok(kept),
        count => Err(Error::InvalidArgument { name: "the length", value: count as i128, allowed: "within the type's" }),
    }
}

/// The same for a `CHAR` column, which is padded with spaces.
#[inline(always)]
pub fn char_check(text: Text, limit: i32, out: &mut TextWriter) -> Result<()> {
    text::pad(text.part(varchar_check(text, limit)?), limit.into(), " ".into(), Side::End, out)
}
