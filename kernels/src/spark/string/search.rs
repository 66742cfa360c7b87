//! Parts and positions that are found by content.

use std::ops::Range;

use crate::text::{Side, Text};
use crate::{Error, Result};

/// Where `part` first stands at a character from number `start` on, or 0. Both count from 1.
#[inline(always)]
pub fn locate(text: Text, part: &[u8], start: i32) -> usize {
    if start < 1 || part.is_empty() {
        return usize::from(start > 0);
    }
    let (mut at, mut position) = (text.offset(i64::from(start) - 1), start as usize);
    while let Some(found) = text.find(part, at) {
        if text.part(at..found).is_ascii() {
            return position + found - at;
        }
        // Where bytes are not UTF-8, the part may have been found inside a character.
        for character in text.part(at..text.len()).characters() {
            if at >= found {
                break;
            }
            (at, position) = (at + character.len(), position + 1);
        }
        if at == found {
            return position;
        }
    }
    0
}

/// Which of the items between the commas of `list` is `word`, from 1, or 0 if none.
#[inline(always)]
pub fn find_in_set(word: &[u8], list: &[u8]) -> usize {
    list.split(|&byte| byte == b',').position(|item| item == word).map_or(0, |found| found + 1)
}

/// What precedes the delimiter number `count`, or follows it if that counts back from -1. Delimiters may overlap. As in
/// Spark, the least `count` is an error.
#[inline(always)]
pub fn substring_index(text: Text, delimiter: &[u8], count: i32) -> Result<Range<usize>> {
    let mut kept = 0..text.len();
    if delimiter.is_empty() || count == 0 {
        return Ok(0..0);
    } else if count == i32::MIN {
        return Err(Error::InvalidArgument { name: "the count", value: count.into(), allowed: "above -2^31" });
    }
    let mut searched = kept.clone();
    for _ in 0..count.unsigned_abs() {
        let found = match delimiter {
            _ if count > 0 => text.find(delimiter, searched.start),
            &[byte] => memchr::memrchr(byte, &text.bytes()[..searched.end]),
            _ => text.bytes()[..searched.end].windows(delimiter.len()).rposition(|bytes| bytes == delimiter),
        };
        let Some(found) = found else { return Ok(0..text.len()) };
        match count {
            0.. => (kept.end, searched.start) = (found, found + 1),
            _ => (kept.start, searched.end) = (found + delimiter.len(), found + delimiter.len() - 1),
        }
    }
    Ok(kept)
}

/// The field at `position`, which counts from 1 or back from -1, or none of the string if there are too few. Fields are
/// always found from the start. Unless `delimiter` is empty, Spark decodes both strings first.
#[inline(always)]
pub fn split_part(text: Text, delimiter: &[u8], position: i32) -> Result<Range<usize>> {
    if position == 0 || position == i32::MIN {
        let allowed = "above -2^31 and not 0";
        return Err(Error::InvalidArgument { name: "the position", value: position.into(), allowed });
    }
    let skipped = u64::from(position.unsigned_abs() - 1);
    // Only a delimiter of several bytes can overlap itself, and so be found elsewhere from the end.
    let (side, skipped) = match position {
        1.. => (Side::Start, Some(skipped)),
        _ if delimiter.len() <= 1 => (Side::End, Some(skipped)),
        _ => (Side::Start, (crate::text::count_matches(text, delimiter) as u64).checked_sub(skipped)),
    };
    Ok(skipped.map_or(0..0, |skipped| crate::text::split_part(text, delimiter, side, skipped)))
}

/// The string without the characters at one end, or with no `side` at both, whose bytes stand anywhere in `unwanted`.
#[inline(always)]
pub fn trim(text: Text, unwanted: Text, side: Option<Side>) -> Range<usize> {
    let is_unwanted = |character: &&[u8]| match **character {
        [byte] => unwanted.bytes().contains(&byte),
        _ => unwanted.find(character, 0).is_some(),
    };
    let start = match side {
        Some(Side::End) => 0,
        _ => text.characters().take_while(is_unwanted).map(<[u8]>::len).sum(),
    };
    let rest = text.part(start..text.len());
    let trailing = match side {
        Some(Side::Start) => 0,
        _ if rest.is_ascii() => rest.bytes().rchunks(1).take_while(is_unwanted).count(),
        // Where bytes are not UTF-8, characters can be told only from the start.
        _ => {
            rest.characters().fold(0, |run, character| if is_unwanted(&character) { run + character.len() } else { 0 })
        }
    };
    start..text.len() - trailing
}
