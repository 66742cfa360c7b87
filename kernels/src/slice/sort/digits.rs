//! Reads a key as digits: 64-bit integers that order its rows, each settling some ties of those before it.
//!
//! A number is one digit. A string has one for each seven bytes, above a byte that counts how many are left.

use super::key::{Sealed, SortKey, Values, match_values};
use crate::simd::autovectorize;
use crate::strings::{Rows, with_layout};

/// The bytes of a string in one digit.
pub(super) const DIGIT_BYTES: usize = 7;

/// How far one search for a common prefix looks. The last row can void all its work, so it must be bounded.
const LOOKAHEAD: usize = 128;

/// Fewer numbers are read one by one.
const VECTOR_ROWS: usize = 32;

/// What orders the rows that tie in a digit.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Next {
    Key,
    /// The strings' next digit.
    Digit,
    /// The same digit, read for those rows alone, which leaves room for more of their bits.
    Again,
}

/// The first of some ascending rows, if they have no gaps.
#[inline(always)]
pub(super) fn contiguous(rows: &[u32]) -> Option<usize> {
    let (first, last) = (*rows.first()? as usize, *rows.last()? as usize);
    (last.wrapping_sub(first) == rows.len() - 1).then_some(first)
}

impl SortKey<'_> {
    pub(super) fn is_bytes(&self) -> bool {
        matches!(self.values, Values::Strings(_) | Values::Fixed(_))
    }

    /// Writes the digit of each of `rows`, which ascend and are not null. Strings are read from the byte `depth`.
    pub(super) fn digits(&self, depth: usize, rows: &[u32], out: &mut [i64]) -> Next {
        let flip = -i64::from(self.options.descending);
        match_values!(self.values,
            numbers => read(numbers, rows, out, #[inline(always)] |number| number.digit() ^ flip),
            strings => return string_digits(strings, depth, rows, flip, out),
            Values::Int128(numbers) => return wide_digits(numbers, rows, flip, out),
            Values::Boolean(bits) => {
                out.iter_mut().zip(rows).for_each(|(out, &row)| *out = i64::from(bits.get(row as usize)) ^ flip);
            }
        );
        Next::Key
    }

    /// The depth of the first digit from `depth` on in which these rows may differ, or `None` if they are equal.
    #[inline]
    pub(super) fn skip_common_prefix(&self, depth: usize, rows: &[u32]) -> Option<usize> {
        match self.values {
            Values::Strings(strings) => with_layout!(strings, strings => skip_common_prefix(strings, depth, rows)),
            Values::Fixed(strings) => skip_common_prefix(strings, depth, rows),
            _ => Some(depth),
        }
    }
}

#[inline(always)]
fn read<T: Copy>(values: &[T], rows: &[u32], out: &mut [i64], mut digit: impl FnMut(T) -> i64) {
    match contiguous(rows) {
        Some(first) if rows.len() >= VECTOR_ROWS => autovectorize(
            #[inline(always)]
            move || {
                for (out, &value) in out.iter_mut().zip(&values[first..]) {
                    *out = digit(value);
                }
            },
        ),
        _ => out.iter_mut().zip(rows).for_each(|(out, &row)| *out = digit(values[row as usize])),
    }
}

/// The 64 highest bits in which the numbers may differ.
fn wide_digits(numbers: &[i128], rows: &[u32], flip: i64, out: &mut [i64]) -> Next {
    let mut excess = 0;
    for (out, &row) in out.iter_mut().zip(rows) {
        let number = numbers[row as usize];
        *out = number as i64 ^ flip;
        excess |= number.digit() ^ (number as i64 >> 63);
    }
    if excess == 0 {
        return Next::Key;
    }
    let uppers = rows.iter().map(|&row| numbers[row as usize].digit());
    let (least, greatest) = uppers.fold((i64::MAX, i64::MIN), |(a, b), upper| (a.min(upper), b.max(upper)));
    let (base, shift) = (i128::from(least) << 64, 64 - greatest.abs_diff(least).leading_zeros());
    for (out, &row) in out.iter_mut().zip(rows) {
        *out = (numbers[row as usize].wrapping_sub(base) as u128 >> shift) as i64 ^ i64::MIN ^ flip;
    }
    if shift == 0 { Next::Key } else { Next::Again }
}

/// `N` bytes from `at` on, with zeros for those past the end.
#[inline(always)]
fn bytes_at<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    #[cold]
    fn padded<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
        std::array::from_fn(|index| bytes.get(at + index).copied().unwrap_or(0))
    }
    bytes.get(at..at.wrapping_add(N)).and_then(|bytes| bytes.try_into().ok()).unwrap_or_else(|| padded(bytes, at))
}

fn string_digits<'a>(strings: impl Rows<'a>, depth: usize, rows: &[u32], flip: i64, out: &mut [i64]) -> Next {
    /// For each count of bytes that are left, the bits of a digit that hold them.
    const MASKS: [u64; DIGIT_BYTES + 2] = {
        let (mut masks, mut left) = ([!0xFF; DIGIT_BYTES + 2], 0);
        while left < DIGIT_BYTES {
            masks[left] = !(u64::MAX >> (8 * left));
            left += 1;
        }
        masks
    };
    let mut counts = 0;
    for (out, &row) in out.iter_mut().zip(rows) {
        let (tail, len) = strings.tail(row as usize);
        let left = len.saturating_sub(depth).min(DIGIT_BYTES + 1);
        *out = (u64::from_be_bytes(bytes_at(tail, depth)) & MASKS[left] | left as u64) as i64 ^ i64::MIN ^ flip;
        counts |= left;
    }
    if counts > DIGIT_BYTES { Next::Digit } else { Next::Key }
}

fn skip_common_prefix<'a>(strings: impl Rows<'a>, mut depth: usize, rows: &[u32]) -> Option<usize> {
    /// A shorter prefix saves less than the rest of the search costs.
    const WORTHWHILE: usize = 4;
    let (first, first_len) = strings.tail(rows[0] as usize);
    loop {
        let left = first_len.saturating_sub(depth);
        let (mut common, mut are_equal) = (left.min(LOOKAHEAD), true);
        for &row in &rows[1..] {
            let (tail, len) = strings.tail(row as usize);
            let (len, mut at) = (len.saturating_sub(depth), 0);
            let same = loop {
                let [a, b] = [first, tail].map(|bytes| u128::from_le_bytes(bytes_at(bytes, depth + at)));
                if at + 16 >= common || a != b {
                    break (at + (a ^ b).trailing_zeros() as usize / 8).min(len);
                }
                at += 16;
            };
            if same < common || (are_equal && len != left) {
                (common, are_equal) = (common.min(same), false);
                if common < WORTHWHILE {
                    return Some(depth);
                }
            }
        }
        if are_equal && common == left {
            return None;
        }
        depth += common;
        if common < LOOKAHEAD {
            return Some(depth);
        }
    }
}
