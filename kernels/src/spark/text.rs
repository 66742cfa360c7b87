//! Spark's casts of one value to and from a string. [`map`](crate::map) applies them to a column.
//!
//! ```
//! use farro_kernels::spark::{Mode, text};
//!
//! assert_eq!(text::parse_integer(b" -12.9 ", Mode::Legacy), Some(-12));
//! assert_eq!(text::parse_date(b"1970-2").map(|day| day.0), Some(31));
//! ```

use super::float::Digits;
use super::{Mode, categories};
use crate::decimal::{Exact, TENS};
use crate::slice::calendar::Day;
use crate::text::TextWriter;

/// A date as `yyyy-mm-dd`, with a sign before a year outside 0 to 9999.
pub fn print_date(day: Day, out: &mut TextWriter) {
    let (year, month, day) = day.civil();
    let sign = match year {
        ..0 => "-",
        0..=9999 => "",
        _ => "+",
    };
    write!(out, "{sign}{:04}-{month:02}-{day:02}", year.abs());
}

/// A decimal, or at scale 0 an integer. In legacy mode it is as Java's `BigDecimal` prints itself, which is with an
/// exponent if that is below -6.
pub fn print_decimal(unscaled: i128, scale: u8, mode: Mode, out: &mut TextWriter) {
    let (mut buffer, scale, out) = (itoa::Buffer::new(), usize::from(scale), &mut out.bytes);
    let digits = buffer.format(unscaled.unsigned_abs()).as_bytes();
    out.extend((unscaled < 0).then_some(b'-'));
    if mode == Mode::Legacy && scale > digits.len() + 5 {
        let (first, rest) = digits.split_at(1);
        let mut exponent = itoa::Buffer::new();
        let (point, exponent) = (&b"."[..rest.len().min(1)], exponent.format(scale - rest.len()).as_bytes());
        return [first, point, rest, b"E-", exponent].iter().for_each(|part| out.extend_from_slice(part));
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    out.extend((scale > 0).then_some(b'.'));
    out.resize(out.len() + scale - fraction.len(), b'0');
    out.extend_from_slice(fraction);
}

#[inline(always)]
fn trim(text: &[u8], is_kept: impl Fn(&u8) -> bool + Copy) -> &[u8] {
    let text = &text[text.iter().position(is_kept).unwrap_or(text.len())..];
    &text[..text.iter().rposition(is_kept).map_or(0, |last| last + 1)]
}

/// The text without ASCII's spaces and control characters at either end.
#[inline(always)]
fn trim_all(text: &[u8]) -> &[u8] {
    trim(text, |byte| *byte != b' ' && !byte.is_ascii_control())
}

/// The same, but for `DEL`, which Java's `String.trim` keeps.
#[inline(always)]
pub(super) fn java_trim(text: &[u8]) -> &[u8] {
    trim(text, |byte| *byte > b' ')
}

/// Whether the text starts with a minus, and what follows its sign.
#[inline(always)]
pub(super) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

/// 1 or -1, and the trimmed text after its sign.
#[inline(always)]
fn signed(text: &[u8]) -> (i64, &[u8]) {
    let (is_negative, rest) = split_sign(trim_all(text));
    (if is_negative { -1 } else { 1 }, rest)
}

/// The number that `digits` spell, with this sign. No digits are zero.
#[inline(always)]
fn number(sign: i64, digits: &[u8]) -> Option<i64> {
    let append =
        |value: i64, &digit: &u8| value.checked_mul(10)?.checked_add(sign * i64::from(char::from(digit).to_digit(10)?));
    digits.iter().try_fold(0, append)
}

/// The integer that a string spells. Legacy mode drops a fraction.
#[inline]
pub fn parse_integer(text: &[u8], mode: Mode) -> Option<i64> {
    let (sign, text) = signed(text);
    let mut parts = text.splitn(2, |&byte| byte == b'.' && mode == Mode::Legacy);
    let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
    number(sign, whole).filter(|_| !text.is_empty() && fraction.iter().all(u8::is_ascii_digit))
}

/// `t`, `true`, `y`, `yes` or `1`, or one of their opposites, in any letter case.
#[inline]
pub fn parse_boolean(text: &[u8]) -> Option<bool> {
    let text = trim_all(text);
    let is_among = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()));
    if is_among(["true", "t", "yes", "y", "1"]) {
        Some(true)
    } else {
        is_among(["false", "f", "no", "n", "0"]).then_some(false)
    }
}

/// The unscaled value of what Java's `BigDecimal` reads, rounded half up, if it fits the type. It may have an exponent,
/// and the digits of any script.
///
/// ```
/// # use farro_kernels::spark::text::parse_decimal;
/// assert_eq!((parse_decimal(b" -1.25e1", 3, 0), parse_decimal(b"100", 3, 1)), (Some(-13), None));
/// ```
#[inline]
pub fn parse_decimal(text: &[u8], precision: u8, scale: i8) -> Option<i128> {
    parse_decimal_as(text, precision, scale, Digits::Java17, Exponents::Any)
}

/// How large the exponent in a decimal's text may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Exponents {
    /// As large as the value allows.
    Any,
    /// Even a zero may have no more than 38 digits before its point, so `0e38` is out of range.
    Bounded,
}

/// The Java that changed its digits also let an exponent pass 32 bits, as long as the scale does not.
pub(super) fn parse_decimal_as(
    text: &[u8],
    precision: u8,
    scale: i8,
    java: Digits,
    exponents: Exponents,
) -> Option<i128> {
    if !text.is_ascii() {
        return parse_decimal_as(&with_ascii_digits(text)?, precision, scale, java, exponents);
    }
    let (is_negative, text) = split_sign(java_trim(text));
    let mut parts = text.splitn(2, |byte| byte.eq_ignore_ascii_case(&b'e'));
    let (mantissa, (is_small, power)) = (parts.next()?, split_sign(parts.next().unwrap_or(b"0")));
    let mut parts = mantissa.splitn(2, |&byte| byte == b'.');
    let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
    let (mut digits, count) = (whole.iter().chain(fraction), (whole.len() + fraction.len()) as i64);
    let power = number(if is_small { -1 } else { 1 }, power).filter(|_| !power.is_empty())?;
    let places = i32::try_from((fraction.len() as i64).checked_sub(power)?).ok()?;
    if count == 0 || !digits.clone().all(u8::is_ascii_digit) || (java == Digits::Java17 && power > i32::MAX.into()) {
        return None;
    }
    if exponents == Exponents::Bounded && 1_i32.wrapping_sub(places) > 38 {
        return None;
    }
    let shift = i64::from(scale) - i64::from(places);
    let Ok(kept) = usize::try_from(count + shift.min(0)) else { return Some(0) };
    let append = |value: i128, digit: &u8| (value < TENS[37]).then(|| 10 * value + i128::from(digit - b'0'));
    let value = digits.by_ref().take(kept).try_fold(0, append)? + i128::from(digits.next() >= Some(&b'5'));
    let value =
        value.scaled_up(shift.clamp(0, 39) as u32).filter(|value| Some(value) < TENS.get(usize::from(precision)))?;
    Some(if is_negative { -value } else { value })
}

/// `None` unless all that is not ASCII is a digit.
#[cold]
fn with_ascii_digits(text: &[u8]) -> Option<Vec<u8>> {
    let as_ascii = |character: char| {
        if character.is_ascii() { Some(character as u8) } else { Some(b'0' + categories::digit(character)? as u8) }
    };
    str::from_utf8(text).ok()?.chars().map(as_ascii).collect()
}

/// A year, maybe a month, and maybe a day. Anything may follow a day after a space or a `T`.
#[inline]
pub fn parse_date(text: &[u8]) -> Option<Day> {
    let (sign, text) = signed(text);
    let date = text.split(|byte| b" T".contains(byte)).next()?;
    let (mut fields, mut given) = ([1; 3], 0);
    for digits in date.splitn(3, |&byte| byte == b'-') {
        let lengths = if given == 0 { 4..=7 } else { 1..=2 };
        fields[given] = number(1, digits).filter(|_| lengths.contains(&digits.len()))?;
        given += 1;
    }
    let [year, month, day] = fields;
    let found = Day(Day::first_of(sign * year, month).0 + day - 1);
    (found.civil() == (sign * year, month, day) && (given == 3 || date.len() == text.len())).then_some(found)
}
