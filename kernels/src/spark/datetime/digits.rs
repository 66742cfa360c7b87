//! Reads and writes the small numbers that times are spelled with.

use std::ops::RangeInclusive;

use crate::text::TextWriter;

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// Without ASCII's spaces and control characters at either end.
    #[inline(always)]
    pub fn trimmed(text: &'a [u8]) -> Self {
        let is_kept = |byte: &u8| *byte != b' ' && !byte.is_ascii_control();
        let text = &text[text.iter().position(is_kept).unwrap_or(text.len())..];
        Self(&text[..text.iter().rposition(is_kept).map_or(0, |last| last + 1)])
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Reads this byte if it is next.
    #[inline(always)]
    pub fn skip(&mut self, byte: u8) -> bool {
        self.0.strip_prefix(&[byte]).map(|rest| self.0 = rest).is_some()
    }

    /// Reads all the next bytes of a kind, and counts them.
    #[inline(always)]
    pub fn skip_while(&mut self, is_skipped: impl Fn(&u8) -> bool) -> usize {
        let count = self.0.iter().take_while(|byte| is_skipped(byte)).count();
        self.0 = &self.0[count..];
        count
    }

    /// 1 or -1, if a sign is next.
    #[inline(always)]
    pub fn sign(&mut self) -> Option<i64> {
        if self.skip(b'-') { Some(-1) } else { self.skip(b'+').then_some(1) }
    }

    /// Reads up to `most` digits, which is at most 18, and gives their value and their number.
    #[inline(always)]
    pub fn digits(&mut self, most: usize) -> (i64, usize) {
        let (mut value, mut count) = (0, 0);
        while count < most
            && let [digit @ b'0'..=b'9', rest @ ..] = self.0
        {
            (value, count, self.0) = (10 * value + i64::from(digit - b'0'), count + 1, rest);
        }
        (value, count)
    }

    /// Reads as many digits as it may, if there are enough.
    #[inline(always)]
    pub fn number(&mut self, lengths: RangeInclusive<usize>) -> Option<i64> {
        let (value, count) = self.digits(*lengths.end());
        (count >= *lengths.start()).then_some(value)
    }

    /// The same for the digits after a point, of which there are at most 9, as nanoseconds.
    #[inline(always)]
    pub fn nanos(&mut self, lengths: RangeInclusive<usize>) -> Option<i64> {
        let (value, count) = self.digits(*lengths.end());
        (count >= *lengths.start()).then(|| value * crate::decimal::TENS[9 - count] as i64)
    }
}

/// The last `N` digits of a number, where `N` is even.
#[inline(always)]
pub(super) fn spell<const N: usize>(mut value: u32) -> [u8; N] {
    const PAIRS: [[u8; 2]; 100] = {
        let (mut pairs, mut value) = ([[0; 2]; 100], 0);
        while value < 100 {
            pairs[value as usize] = [b'0' + value / 10, b'0' + value % 10];
            value += 1;
        }
        pairs
    };
    let mut digits = [0; N];
    for pair in digits.as_chunks_mut().0.iter_mut().rev() {
        (*pair, value) = (PAIRS[value as usize % 100], value / 100);
    }
    digits
}

/// A number, with zeros before it to make up `width` digits, which is at most 10.
#[inline(always)]
pub(super) fn push_padded(value: u32, width: usize, out: &mut TextWriter) {
    match width {
        2 if value < 100 => out.bytes.extend_from_slice(&spell::<2>(value)),
        4 if value < 10_000 => out.bytes.extend_from_slice(&spell::<4>(value)),
        _ => {
            let width = width.max(value.checked_ilog10().unwrap_or(0) as usize + 1);
            out.bytes.extend_from_slice(&spell::<10>(value)[10 - width..]);
        }
    }
}

/// A point and the fraction of a second without its last zeros, unless it is zero.
#[inline(always)]
pub(super) fn push_fraction(nanos: u32, out: &mut TextWriter) {
    if nanos != 0 {
        let mut text = spell::<10>(nanos);
        let end = out.len() + text.len() - text.iter().rev().take_while(|&&digit| digit == b'0').count();
        text[0] = b'.';
        out.bytes.extend_from_slice(&text);
        out.bytes.truncate(end);
    }
}
