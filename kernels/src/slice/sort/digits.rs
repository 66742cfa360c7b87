//! Reads a key as digits: 64-bit integers that order its rows, each settling some ties of those before it.
//! A number is one digit, and a string has one for each seven bytes.

use super::key::{Sealed, SortKey, Values, match_values};
use super::strings::{self, skip_common_prefix};
use crate::simd::autovectorize;
use crate::strings::{Layout, Strings, with_layout};

/// Fewer rows are read one by one.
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
        let first = contiguous(rows).filter(|_| rows.len() >= VECTOR_ROWS);
        first
            .and_then(|first| self.adjacent_digits(depth, first, out))
            .unwrap_or_else(|| self.gather_digits(depth, rows, out))
    }

    /// [`Self::digits`] on vectors, for the rows from `first` on. `None` where that is no faster.
    fn adjacent_digits(&self, depth: usize, first: usize, out: &mut [i64]) -> Option<Next> {
        let flip = -i64::from(self.options.descending);
        if let Values::Strings(values) = self.values {
            return strings::adjacent_digits(values, depth, first, flip, out);
        }
        match_values!(self.values,
            numbers => read(&numbers[first..], flip, out),
            _bytes => None,
            Values::Int128(numbers) => read_if_narrow(&numbers[first..], flip, out),
            Values::Boolean(_) => None,
        )
    }

    /// [`Self::digits`] for rows in any order.
    pub(super) fn gather_digits(&self, depth: usize, rows: &[u32], out: &mut [i64]) -> Next {
        let flip = -i64::from(self.options.descending);
        match_values!(self.values,
            numbers => out.iter_mut().zip(rows).for_each(|(out, &row)| *out = numbers[row as usize].digit() ^ flip),
            values => return strings::digits(values, depth, rows, flip, out),
            Values::Int128(numbers) => return wide_digits(numbers, rows, flip, out),
            Values::Boolean(bits) => {
                out.iter_mut().zip(rows).for_each(|(out, &row)| *out = i64::from(bits.get(row as usize)) ^ flip);
            }
        );
        Next::Key
    }

    /// Starts to fetch the numbers, views or offsets of rows that are about to be read.
    pub(super) fn prefetch(&self, rows: &[u32]) {
        match self.values {
            Values::Strings(Strings(Layout::Small(strings))) => prefetch(strings.offsets(), rows),
            Values::Strings(Strings(Layout::Large(strings))) => prefetch(strings.offsets(), rows),
            Values::Strings(Strings(Layout::Views(strings))) => prefetch(strings.views, rows),
            values => match_values!(values, numbers => prefetch(numbers, rows), _bytes => (),
                Values::Int128(numbers) => prefetch(numbers, rows),
                Values::Boolean(_) => (),
            ),
        }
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

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn prefetch<T>(values: &[T], rows: &[u32]) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    for &row in rows {
        // SAFETY: every x86-64 CPU has the instruction, and it faults on no address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_add(row as usize).cast()) };
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn prefetch<T>(_: &[T], _: &[u32]) {}

fn read<T: Sealed>(numbers: &[T], flip: i64, out: &mut [i64]) -> Option<Next> {
    autovectorize(
        #[inline(always)]
        move || {
            for (out, number) in out.iter_mut().zip(numbers) {
                *out = number.digit() ^ flip;
            }
        },
    );
    Some(Next::Key)
}

/// `None` unless all the numbers fit 64 bits.
fn read_if_narrow(numbers: &[i128], flip: i64, out: &mut [i64]) -> Option<Next> {
    i64::try_from(numbers[0]).ok()?;
    let excess = autovectorize(
        #[inline(always)]
        move || {
            let mut excess = 0;
            for (out, &[low, high]) in out.iter_mut().zip(bytemuck::cast_slice::<_, [i64; 2]>(numbers)) {
                (*out, excess) = (low ^ flip, excess | high ^ low >> 63);
            }
            excess
        },
    );
    (excess == 0).then_some(Next::Key)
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
