//! Base 64, hexadecimal digits and character sets, for one string. [`map`] applies them to a column.
//!
//! ```
//! use farro_kernels::spark::encoding;
//! use farro_kernels::text::TextWriter;
//!
//! let mut out = TextWriter::default();
//! encoding::unbase64(b"c3Bl\r\nbHQ", &mut out)?;
//! assert_eq!(out.into_bytes(), b"spelt");
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use arrow_array::{Array, ArrayRef, FixedSizeBinaryArray};
use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};

use super::utf8;
use crate::text::{Text, TextWriter};
use crate::{Error, Result, map};

const INVALID: u8 = u8::MAX;

/// The value of each byte as one of these digits.
const fn values(alphabets: &[&[u8]]) -> [u8; 256] {
    let (mut values, mut alphabet) = ([INVALID; 256], 0);
    while alphabet < alphabets.len() {
        let mut value = 0;
        while value < alphabets[alphabet].len() {
            values[alphabets[alphabet][value] as usize] = value as u8;
            value += 1;
        }
        alphabet += 1;
    }
    values
}

pub(super) const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";
static HEX: [u8; 256] = values(&[HEX_DIGITS, b"0123456789abcdef"]);
static BASE_64: [u8; 256] = values(&[b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"]);

/// The byte that two hexadecimal digits spell.
#[inline(always)]
pub(super) fn hex_pair(digits: [u8; 2]) -> Option<u8> {
    let [high, low] = digits.map(|digit| HEX[usize::from(digit)]);
    (high | low != INVALID).then_some(high << 4 | low)
}

/// A number in capital hexadecimal digits, with no leading zeros. A negative one is its two's complement.
#[inline]
pub fn hex(number: i64, out: &mut TextWriter) {
    let skipped = (number | 1).leading_zeros() as usize / 4;
    let (shifted, end) = ((number as u64) << (4 * skipped), out.len() + 16 - skipped);
    let digits: [u8; 16] = std::array::from_fn(|at| HEX_DIGITS[(shifted >> (60 - 4 * at)) as usize & 15]);
    out.bytes.extend_from_slice(&digits);
    out.bytes.truncate(end);
}

/// A UUID as Java prints it: small hexadecimal digits, in groups of 8, 4, 4, 4 and 12.
#[inline]
pub fn uuid(mut bits: u128, out: &mut TextWriter) {
    let mut text = [b'-'; 36];
    for at in (0..text.len()).rev().filter(|at| ![8, 13, 18, 23].contains(at)) {
        (text[at], bits) = (b"0123456789abcdef"[bits as usize & 15], bits >> 4);
    }
    out.push(&text[..]);
}

/// The text of each [`uuid`] of 16 bytes, as a `BinaryView` array.
///
/// ```
/// use farro_kernels::arrow::array::{FixedSizeBinaryArray, cast::AsArray};
///
/// let bytes = FixedSizeBinaryArray::try_from_iter([(0xAB_u128 << 96 | 1).to_be_bytes()].into_iter()).unwrap();
/// let text = farro_kernels::spark::encoding::uuids(&bytes)?;
/// assert_eq!(text.as_binary_view().value(0), b"000000ab-0000-0000-0000-000000000001");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn uuids(bytes: &FixedSizeBinaryArray) -> Result<ArrayRef> {
    map::write_strings(bytes.len(), bytes.nulls().cloned(), false, |row, out| {
        let bits = bytes.value(row).try_into().map_err(|_| Error::malformed("a UUID does not have 16 bytes"))?;
        uuid(u128::from_be_bytes(bits), out);
        Ok(())
    })
}

/// The bytes that hexadecimal digits spell. If their number is odd, the first is a byte of its own.
#[inline]
pub fn unhex(digits: &[u8], out: &mut TextWriter) -> Result<()> {
    let (odd, pairs) = digits.as_rchunks::<2>();
    for pair in odd.first().map(|&digit| [b'0', digit]).into_iter().chain(pairs.iter().copied()) {
        out.bytes.push(hex_pair(pair).ok_or_else(|| Error::malformed("a character is no hexadecimal digit"))?);
    }
    Ok(())
}

/// Base 64 with padding. If `is_chunked` it has lines of 76 digits, as in MIME.
#[inline]
pub fn base64(bytes: &[u8], is_chunked: bool, out: &mut TextWriter) {
    for (at, line) in bytes.chunks(if is_chunked { 76 / 4 * 3 } else { usize::MAX }).enumerate() {
        if at > 0 {
            out.push("\r\n");
        }
        let start = out.len();
        out.bytes.resize(start + 4 * line.len().div_ceil(3), 0);
        STANDARD.encode_slice(line, &mut out.bytes[start..]).expect("there is room for all digits");
    }
}

/// What Java's MIME decoder makes of base 64. It skips all that is no digit, and needs no padding.
#[inline]
pub fn unbase64(text: &[u8], out: &mut TextWriter) -> Result<()> {
    let start = out.len();
    if STANDARD.decode_vec(text, &mut out.bytes).is_ok() {
        return Ok(());
    }
    out.bytes.truncate(start);
    let digit = |&byte: &u8| Some(BASE_64[usize::from(byte)]).filter(|&value| value != INVALID);
    let (digits, padding) = text.split_at(memchr::memchr(b'=', text).unwrap_or(text.len()));
    let (mut bits, mut count) = (0_u32, 0_usize);
    for value in digits.iter().filter_map(digit) {
        (bits, count) = (bits << 6 | u32::from(value), (count + 1) % 4);
        if count != 1 {
            out.bytes.push((bits >> ((8 - 2 * count) % 8)) as u8);
        }
    }
    match (count, padding) {
        (0 | 2 | 3, []) => Ok(()),
        (2, [_, b'=', ..]) | (3, _) if padding.iter().find_map(digit).is_none() => Ok(()),
        _ => Err(Error::malformed("the base 64 has a wrong ending")),
    }
}

/// [`unbase64`] as `to_binary` has it, which skips only white space, and none after padding.
#[inline]
pub fn unbase64_strictly(text: Text, out: &mut TextWriter) -> Result<()> {
    let mut scratch = String::new();
    let text = utf8::decode(text.bytes(), &mut scratch);
    let (digits, mut count) = (text.trim_end_matches('='), 0);
    for character in digits.chars() {
        match u32::from(character) {
            code @ ..128 if BASE_64[code as usize] != INVALID => count += 1,
            9..=13 | 0x1C..=0x20 | 0x1680 | 0x2000..=0x2006 | 0x2008..=0x200A | 0x2028 | 0x2029 | 0x205F | 0x3000 => {}
            _ => return Err(Error::malformed("a character is no digit of base 64")),
        }
    }
    match (count % 4, text.len() - digits.len()) {
        (_, 0) | (2, 2) | (3, 1) => unbase64(text.as_bytes(), out),
        _ => Err(Error::malformed("the base 64 has wrong padding")),
    }
}

/// A way to write bytes as digits, with nothing between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Two small hexadecimal digits for each byte.
    Hex,
    /// Base 64 with padding.
    Base64,
    /// Base 64 without.
    UnpaddedBase64,
}

impl Format {
    /// Appends the digits of some bytes.
    #[inline(always)]
    pub fn encode(self, bytes: &[u8], out: &mut TextWriter) {
        let start = out.len();
        if self == Self::Hex {
            out.bytes.resize(start + 2 * bytes.len(), 0);
            for (digits, byte) in out.bytes[start..].as_chunks_mut::<2>().0.iter_mut().zip(bytes) {
                *digits = [byte >> 4, byte & 15].map(|digit| digit + if digit < 10 { b'0' } else { b'a' - 10 });
            }
            return;
        }
        base64(bytes, false, out);
        if self == Self::UnpaddedBase64 {
            out.bytes.truncate(start + (4 * bytes.len()).div_ceil(3));
        }
    }

    /// Appends the bytes that digits spell. They may have either case, or any padding, but must make whole bytes.
    #[inline]
    pub fn decode(self, digits: &[u8], out: &mut TextWriter) -> Result<()> {
        static ANY_PADDING: GeneralPurpose = GeneralPurpose::new(
            &base64::alphabet::STANDARD,
            PAD.with_decode_padding_mode(DecodePaddingMode::Indifferent),
        );
        match self {
            Self::Hex if digits.len().is_multiple_of(2) => unhex(digits, out),
            Self::Hex => Err(Error::malformed("the number of hexadecimal digits is odd")),
            _ => {
                ANY_PADDING.decode_vec(digits, &mut out.bytes).map_err(|_| Error::malformed("the base 64 is malformed"))
            }
        }
    }
}

/// A character set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Charset {
    /// US-ASCII.
    Ascii,
    /// ISO-8859-1.
    Latin1,
    /// UTF-8.
    Utf8,
    /// UTF-16 that is written big-endian after a byte order mark, and read by its mark if it has one.
    Utf16,
    /// UTF-16BE.
    Utf16Be,
    /// UTF-16LE.
    Utf16Le,
}

/// A string, as Java decodes it, in a character set. Fails on a character that the set lacks.
#[inline]
pub fn encode(text: Text, charset: Charset, out: &mut TextWriter) -> Result<()> {
    if matches!(charset, Charset::Ascii | Charset::Latin1 | Charset::Utf8) && text.is_ascii() {
        out.push(text);
        return Ok(());
    }
    let mut scratch = String::new();
    let text = utf8::decode(text.bytes(), &mut scratch);
    let lacking = || Error::malformed("the character set lacks a character");
    match charset {
        Charset::Ascii => return Err(lacking()),
        Charset::Latin1 => {
            for character in text.chars() {
                out.bytes.push(u8::try_from(character).map_err(|_| lacking())?);
            }
        }
        Charset::Utf8 => out.push(text),
        Charset::Utf16 | Charset::Utf16Be => {
            let mark = (charset == Charset::Utf16 && !text.is_empty()).then_some(0xFEFF);
            out.bytes.extend(mark.into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes));
        }
        Charset::Utf16Le => out.bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
    }
    Ok(())
}

/// The string that bytes spell in a character set. Fails if they spell none.
#[inline]
pub fn decode(bytes: Text, charset: Charset, out: &mut TextWriter) -> Result<()> {
    match (charset, bytes.bytes()) {
        (Charset::Ascii | Charset::Latin1, _) if bytes.is_ascii() => out.push(bytes),
        (Charset::Utf8, _) if utf8::is_valid(bytes) => out.push(bytes),
        (Charset::Ascii | Charset::Utf8, _) => return Err(malformed_text()),
        (Charset::Latin1, all) => all.iter().for_each(|&byte| out.push_char(byte.into())),
        (Charset::Utf16, [0xFF, 0xFE, units @ ..]) | (Charset::Utf16Le, units) => {
            decode_utf16(units, u16::from_le_bytes, out)?;
        }
        (Charset::Utf16, [0xFE, 0xFF, units @ ..]) | (_, units) => decode_utf16(units, u16::from_be_bytes, out)?,
    }
    Ok(())
}

/// [`encode`] as `String.getBytes` does it, with a `?` for each character that the set lacks.
#[inline]
pub fn encode_lossy(text: Text, charset: Charset, out: &mut TextWriter) {
    let start = out.len();
    if encode(text, charset, out).is_err() {
        out.bytes.truncate(start);
        let byte = |character| u8::try_from(character).ok().filter(|byte| charset != Charset::Ascii || byte.is_ascii());
        out.bytes.extend(utf8::decode(text.bytes(), &mut String::new()).chars().map(|it| byte(it).unwrap_or(b'?')));
    }
}

/// [`decode`] as Java's `String` does it, with U+FFFD for each fault.
#[inline]
pub fn decode_lossy(bytes: Text, charset: Charset, out: &mut TextWriter) {
    let start = out.len();
    if decode(bytes, charset, out).is_ok() {
        return;
    }
    out.bytes.truncate(start);
    match (charset, bytes.bytes()) {
        (Charset::Utf8, all) => out.push(utf8::decode(all, &mut String::new())),
        (Charset::Ascii | Charset::Latin1, all) => {
            all.iter().for_each(|&byte| out.push_char(if byte.is_ascii() { byte.into() } else { '\u{FFFD}' }));
        }
        (Charset::Utf16, [0xFF, 0xFE, units @ ..]) | (Charset::Utf16Le, units) => {
            decode_utf16_lossy(units, u16::from_le_bytes, out);
        }
        (Charset::Utf16, [0xFE, 0xFF, units @ ..]) | (_, units) => decode_utf16_lossy(units, u16::from_be_bytes, out),
    }
}

/// Java takes a high surrogate together with the unit after it, whatever that is.
fn decode_utf16_lossy(mut rest: &[u8], unit: impl Fn([u8; 2]) -> u16, out: &mut TextWriter) {
    while !rest.is_empty() {
        let is_pair = rest.first_chunk().is_some_and(|&first| (0xD800..0xDC00).contains(&unit(first)));
        let taken;
        (taken, rest) = rest.split_at(rest.len().min(if is_pair { 4 } else { 2 }));
        let character = char::decode_utf16(taken.as_chunks().0.iter().copied().map(&unit)).next();
        out.push_char(character.and_then(|found| found.ok()).unwrap_or(char::REPLACEMENT_CHARACTER));
    }
}

fn malformed_text() -> Error {
    Error::malformed("the bytes are not of the character set")
}

fn decode_utf16(bytes: &[u8], unit: impl Fn([u8; 2]) -> u16, out: &mut TextWriter) -> Result<()> {
    let (units, []) = bytes.as_chunks() else { return Err(malformed_text()) };
    for character in char::decode_utf16(units.iter().copied().map(unit)) {
        out.push_char(character.map_err(|_| malformed_text())?);
    }
    Ok(())
}
