//! Orders many small groups of tied rows in one pass, with each group's place as the leading field of its words.
//!
//! One at a time, such groups spend their time on mispredicted branches, and wait for each cache miss in turn.

use super::digits::Next;
use super::group::{Group, Pending};
use super::key::SortKey;
use super::pack::{self, Field, bit_width};
use super::words;
use crate::Result;

/// The most rows of a batch, which is what one sorting network takes with AVX-512.
const ROWS: usize = 128;
const PLACE_BITS: u32 = ROWS.ilog2();

/// The most rows of one of its groups.
const GROUP_ROWS: usize = 32;

/// Fewer groups are quicker one at a time.
const MIN_GROUPS: usize = 3;

/// The keys of fewer rows are in the cache.
const PREFETCHED: usize = 1 << 16;

/// How many of the last groups make a batch: small ones that are at the same cursor.
pub(super) fn count(groups: &[Group]) -> Option<usize> {
    let (cursor, mut rows) = (groups.last()?.cursor, 0);
    let fits = |group: &&Group| {
        rows += group.len();
        group.len() <= GROUP_ROWS && rows <= ROWS && group.cursor == cursor
    };
    Some(groups.iter().rev().take_while(fits).count()).filter(|&count| count >= MIN_GROUPS)
}

/// Orders a batch of groups, which are not null in `key`, by one digit of it. Where the groups need a search of their own
/// for the bits that differ, it says so and changes nothing.
pub(super) fn refine(key: &SortKey<'_>, groups: &[Group], order: &mut [u32], pending: &mut Pending) -> Result<bool> {
    // For each row, the place of its group's first row, and for that place, its distance to the one in `order`.
    let (mut firsts, mut offsets, mut len) = ([0u8; ROWS + GROUP_ROWS], [0; ROWS], 0);
    for group in groups.iter().rev() {
        firsts[len..][..GROUP_ROWS].fill(len as u8);
        offsets[len] = group.range().start.wrapping_sub(len);
        len += group.len();
    }
    let first = |at: usize| usize::from(firsts[at]) % ROWS;
    let in_order = |at: usize| offsets[first(at)].wrapping_add(at);
    let (mut rows, mut digits, cursor) = ([0; ROWS], [0; ROWS], groups[0].cursor);
    (0..len).for_each(|at| rows[at] = order[in_order(at)]);
    let digits = &mut digits[..len];
    let next = key.gather_digits(cursor.depth.unwrap_or(0), &rows[..len], digits);
    // The next batch's cache misses can pass while this one is sorted. Where most rows tie, it has the rows that follow.
    let span = groups[groups.len() - 1].range().start..groups[0].range().end;
    if order.len() >= PREFETCHED && span.len() <= 2 * len {
        key.prefetch(&order[span.end..order.len().min(span.end + span.len())]);
    }
    let (mut varying, mut differing) = (0, 0);
    for at in 0..len {
        let difference = digits[at] ^ digits[first(at)];
        (varying, differing) = (varying | difference, differing + usize::from(difference != 0));
    }
    if next == Next::Again || (next == Next::Digit && differing < len / 8) {
        return Ok(false);
    } else if varying == 0 {
        groups.iter().for_each(|group| pending.push(group.range(), cursor.advanced(next)));
        return Ok(true);
    }
    let whole = if key.is_bytes() {
        Field::of_varying_bytes(digits, varying)
    } else {
        let shift = varying.trailing_zeros();
        Field { base: i64::MIN, shift, bits: bit_width(varying as u64 >> shift) }
    };
    let field = whole.truncated(63 - 2 * PLACE_BITS);
    let cursor = if field.bits == whole.bits { cursor.advanced(next) } else { cursor };
    for (at, digit) in digits.iter_mut().enumerate() {
        let bits = field.get(*digit) & ((1 << field.bits) - 1);
        *digit = (first(at) as i64) << (63 - PLACE_BITS) | bits << PLACE_BITS | at as i64;
    }
    words::sort(digits)?;
    digits.iter().enumerate().for_each(|(at, &word)| order[in_order(at)] = rows[word as usize % ROWS]);
    pending.push_ties(cursor, in_order, |ties| pack::find_ties(digits, PLACE_BITS, ties))?;
    Ok(true)
}
