//! New strings from the pieces of others.

use super::{Side, Text, TextWriter};
use crate::Result;

/// The string with `new` in place of each `old`, which must not be empty to count.
///
/// It is looked for in `searched`, which is the string itself or has its case folded, with the same number of characters.
#[inline(always)]
pub fn replace(text: Text, searched: Text, old: Text, new: Text, out: &mut TextWriter) -> Result<()> {
    let is_folded = !std::ptr::eq(text.bytes(), searched.bytes());
    let (mut rest, mut done) = (text, 0);
    while !old.is_empty()
        && let Some(found) = searched.find(old.bytes(), done)
    {
        let (mut kept, mut dropped) = (found - done, found - done + old.len());
        if is_folded {
            let before = searched.part(done..found).count() as i64;
            (kept, dropped) = (rest.offset(before), rest.offset(before + old.count() as i64));
        }
        out.push(rest.part(0..kept));
        out.push(new);
        out.check_room(0)?;
        (rest, done) = (rest.part(dropped..rest.len()), found + old.len());
    }
    out.push(rest);
    Ok(())
}

/// The string with as much of `filler`, repeated, at one end as makes it `length` characters long. It is never cut.
#[inline(always)]
pub fn pad(text: Text, length: i64, filler: Text, side: Side, out: &mut TextWriter) -> Result<()> {
    let missing = usize::try_from(length.max(0)).unwrap_or(usize::MAX).saturating_sub(text.count());
    if side == Side::End {
        out.push(text);
    }
    if filler.len() <= 1 {
        out.repeat(filler.bytes(), missing)?;
    } else {
        let each = filler.count();
        out.repeat(filler.bytes(), missing / each)?;
        out.push(filler.part(0..filler.offset((missing % each) as i64)));
    }
    if side == Side::Start {
        out.push(text);
    }
    Ok(())
}

/// The characters from the last to the first.
#[inline(always)]
pub fn reverse(text: Text, out: &mut TextWriter) {
    use super::characters::CHUNK;
    let start = out.len();
    if text.is_ascii() {
        let mut end = text.len();
        while end > 0 {
            let taken = end.min(CHUNK);
            let reversed = text.chunk::<u128>(end - taken).swap_bytes() >> (8 * (CHUNK - taken));
            out.bytes.extend_from_slice(&reversed.to_le_bytes());
            end -= taken;
        }
        return out.bytes.truncate(start + text.len());
    }
    out.bytes.extend(text.bytes().iter().rev());
    let mut end = out.len();
    for character in text.characters() {
        end -= character.len();
        if character.len() > 1 {
            out.bytes[end..][..character.len()].reverse();
        }
    }
}

/// Two capital hexadecimal digits for each byte.
#[inline(always)]
pub fn hex(text: Text, out: &mut TextWriter) {
    let digits = |byte: &u8| [byte >> 4, byte & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)]);
    out.bytes.extend(text.bytes().iter().flat_map(digits));
}
