//! The escapes of HTML forms, as `URLEncoder` and `URLDecoder` have them.

use arrow_array::ArrayRef;

use crate::spark::encoding::{HEX_DIGITS, hex_pair};
use crate::spark::{categories, utf8};
use crate::text::{Text, TextWriter};
use crate::{Error, Result};

/// Each decoded string of an array of views, with `+` for a space, and escapes for all but letters, digits and `.-*_`.
pub fn encode(strings: &ArrayRef) -> Result<ArrayRef> {
    utf8::map_characters(strings, |character, out| match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '.' | '-' | '*' | '_' => out.bytes.push(character as u8),
        ' ' => out.bytes.push(b'+'),
        _ => {
            for byte in character.encode_utf8(&mut [0; 4]).bytes().map(usize::from) {
                out.bytes.extend([b'%', HEX_DIGITS[byte >> 4], HEX_DIGITS[byte & 15]]);
            }
        }
    })
}

/// What may follow a `%`, which depends on the version of Java.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Escapes {
    /// Two hexadecimal digits of ASCII, as in Java 25.
    Digits,
    /// Two characters that `Integer.parseInt` takes, as in Java 17: with a sign, or in any script.
    Integer,
}

/// The string that [`encode`] made these escapes of. Bytes that are not UTF-8 are decoded as Java does.
#[inline]
pub fn decode(text: Text, escapes: Escapes, out: &mut TextWriter) -> Result<()> {
    let mut scratch = String::new();
    let (text, start) = (utf8::decode_text(text, &mut scratch), out.len());
    let (mut at, mut union) = (0, 0);
    loop {
        let (end, copied) = (text.find(b"%", at).unwrap_or(text.len()), out.len());
        out.push(text.part(at..end));
        out.bytes[copied..].iter_mut().for_each(|byte| *byte = if *byte == b'+' { b' ' } else { *byte });
        let Some(rest) = text.bytes().get(end + 1..) else { break };
        let (byte, len) = match rest.first_chunk().copied().and_then(hex_pair) {
            Some(byte) => (byte, 2),
            None => integer(rest)
                .filter(|_| escapes == Escapes::Integer)
                .ok_or_else(|| Error::malformed("a % starts no escape"))?,
        };
        out.bytes.push(byte);
        (at, union) = (end + 1 + len, union | byte);
    }
    if !union.is_ascii() && str::from_utf8(&out.bytes[start..]).is_err() {
        let faulty = out.bytes.split_off(start);
        out.push(utf8::decode(&faulty, &mut scratch));
    }
    Ok(())
}

/// The value of the first two characters, and their length in bytes.
#[cold]
fn integer(text: &[u8]) -> Option<(u8, usize)> {
    let digit = |character: char| match character {
        'Ａ'..='Ｆ' | 'ａ'..='ｆ' => Some(u32::from(character) % 32 + 9),
        _ => character.to_digit(16).or_else(|| categories::digit(character)),
    };
    let mut characters = text[..text.len().min(8)].utf8_chunks().next()?.valid().chars();
    let (first, second) = (characters.next()?, characters.next()?);
    let value = match (first, digit(second)?) {
        ('+', low) | ('-', low @ 0) => low,
        (_, low) => digit(first)? << 4 | low,
    };
    Some((value as u8, first.len_utf8() + second.len_utf8()))
}
