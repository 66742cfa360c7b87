//! Spark's casts of one value to and from a string. [`map`](crate::map) applies them to a column.
//!
//! ```
//! use farro_kernels::spark::{Mode, text};
//!
//! assert_eq!(text::parse_integer(b" -12.9 ", Mode::Legacy), Some(-12));
//! assert_eq!(text::parse_date(b"1970-2").map(|day| day.0), Some(31));
//! ```

use super::Mode;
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
    if scale == 0 {
        return write!(out, "{unscaled}");
    }
    let (sign, digits, scale) =
        (if unscaled < 0 { "-" } else { "" }, unscaled.unsigned_abs().to_string(), usize::from(scale));
    if mode == Mode::Legacy && scale > digits.len() + 5 {
        let (first, rest) = digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        return write!(out, "{sign}{first}{point}{rest}E-{}", scale - rest.len());
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    write!(out, "{sign}{whole:0>1}.{fraction:0>scale$}");
}

/// 1 or -1, and the text after its sign, without ASCII's spaces and control characters at either end.
#[inline(always)]
fn signed(text: &[u8]) -> (i64, &[u8]) {
    let is_kept = |byte: &u8| *byte != b' ' && !byte.is_ascii_control();
    let text = &text[text.iter().position(is_kept).unwrap_or(text.len())..];
    match &text[..text.iter().rposition(is_kept).map_or(0, |last| last + 1)] {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    }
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
