//! Sorts rows by counting, where their digits have far fewer values than there are rows.

use super::digits::contiguous;
use super::pack::{Field, Ties};
use crate::simd::autovectorize;

/// Each value has a code of one byte.
pub(super) const BITS: u32 = 8;
const CODES: usize = 1 << BITS;

/// With fewer rows for each value, the counters cost more than a sort.
const ROWS_PER_CODE: usize = 4;

/// Whether a field is narrow enough for [`by_field`].
pub(super) fn fits(field: Field, rows: usize) -> bool {
    field.bits <= BITS && rows >> field.bits >= ROWS_PER_CODE
}

/// Sorts rows by the field of their digits, stably.
pub(super) fn by_field(rows: &mut [u32], field: Field, digits: &mut [i64], ties: Ties) {
    autovectorize(
        #[inline(always)]
        || {
            for (digit, &row) in digits.iter_mut().zip(&*rows) {
                *digit = i64::from(row) << 32 | field.get(*digit);
            }
        },
    );
    let mut counts = [0; CODES];
    digits.iter().for_each(|&entry| counts[usize::from(entry as u8)] += 1);
    let starts = starts(counts, 0..1 << field.bits, ties);
    scatter(digits.iter().map(|&entry| (entry as u8, (entry >> 32) as u32)), starts, rows);
}

/// Sorts rows by their digits, stably, if those have few distinct values. Otherwise it says so, and changes nothing.
///
/// No range can narrow values that are far apart, such as the names in a status column. A hash table numbers them.
pub(super) fn by_value(rows: &mut [u32], digits: &[i64], ties: Ties) -> bool {
    const SLOTS: usize = 4 * CODES;
    if rows.len() < 64 || !repeats_often(digits) {
        return false;
    }
    let (most, mut codes) = (CODES.min(rows.len() / ROWS_PER_CODE), vec![0; rows.len()]);
    // An empty slot has the code of the first digit. No other digit equals that one, so none is found there.
    let (mut slots, mut values, mut counts, mut len) = ([0u8; SLOTS], [digits[0]; CODES], [0; CODES], 1);
    // Probes are limited, since values that collide would otherwise take hundreds for each row.
    let mut probes = rows.len();
    for (code, &digit) in codes.iter_mut().zip(digits) {
        let mut slot = ((digit ^ digit >> 32) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOTS.ilog2());
        let mut found = slots[slot as usize % SLOTS];
        while values[usize::from(found)] != digit {
            if probes == 0 || (found == 0 && len == most) {
                return false;
            } else if found == 0 {
                (slots[slot as usize % SLOTS], values[len], len) = (len as u8, digit, len + 1);
            } else {
                (slot, probes) = (slot + 1, probes - 1);
            }
            found = slots[slot as usize % SLOTS];
        }
        *code = found;
        counts[usize::from(found)] += 1;
    }
    let mut in_order = Vec::from_iter(0..len);
    in_order.sort_unstable_by_key(|&code| values[code]);
    let starts = starts(counts, in_order.into_iter(), ties);
    match contiguous(rows) {
        Some(first) => scatter(codes.into_iter().zip(first as u32..u32::MAX), starts, rows),
        None => scatter(codes.into_iter().zip(rows.to_vec()), starts, rows),
    }
    true
}

/// Whether a small sample has as many equal pairs as some dozens of values would give it.
fn repeats_often(digits: &[i64]) -> bool {
    let sample: [u32; 24] = std::array::from_fn(|index| {
        let digit = digits[index * (digits.len() / 24)];
        (digit ^ digit >> 32) as u32
    });
    let equal = |digit: &u32| sample.iter().map(|other| u32::from(other == digit)).sum::<u32>();
    sample.iter().map(equal).sum::<u32>() >= 24 + 2 * 3
}

/// Where the rows of each code start, given how many there are and the order of the codes.
fn starts(mut counts: [u32; CODES], in_order: impl Iterator<Item = usize>, mut ties: Ties) -> [u32; CODES] {
    let mut start = 0;
    for code in in_order {
        let count = std::mem::replace(&mut counts[code], start);
        if let Some(ties) = ties.as_mut().filter(|_| count > 1) {
            ties.push((start, start + count));
        }
        start += count;
    }
    counts
}

#[inline(always)]
fn scatter(entries: impl Iterator<Item = (u8, u32)>, mut next: [u32; CODES], rows: &mut [u32]) {
    for (code, row) in entries {
        let at = next[usize::from(code)];
        next[usize::from(code)] = at + 1;
        rows[at as usize] = row;
    }
}
