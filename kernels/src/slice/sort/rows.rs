//! Sorts row numbers by keys, most significant digit first.
//!
//! A pass packs as many bits of the keys as fit above each row's number, and sorts those words. Each group of rows
//! that still tie then gets a pass of its own, which skips whatever they have in common. The rows of a group always
//! ascend, so the sort is stable.

use std::ops::Range;

use super::digits::Next;
use super::group::{Cursor, Group, Pending};
use super::key::{SortKey, Values, compare};
use super::pack::{self, Field, bit_width};
use super::{batch, counting, prefixes, select, words};
use crate::bitmap::{BLOCK, Bitmap};
use crate::error::{check_len, check_room, check_row_count};
use crate::simd::autovectorize;
use crate::slice::filter;
use crate::{Level, Result};

/// A group of at most this many rows is ranked in place, with nothing packed.
const SMALL: usize = 12;

/// The first `limit` rows in order, and if `with_ties` those that tie with the last of them.
pub(crate) fn sorted_rows(keys: &[SortKey<'_>], limit: usize, with_ties: bool) -> Result<Vec<u32>> {
    check_room("the list of keys", keys.len(), 1)?;
    let len = keys[0].len();
    keys.iter().try_for_each(|key| check_len("a key", key.len(), len))?;
    check_row_count(len)?;
    let order = autovectorize(
        #[inline(always)]
        move || Vec::from_iter(0..len as u32),
    );
    let pending = Pending::new(keys.len(), limit);
    let mut sort = Sort { keys, order, packed: Vec::new(), digits: Vec::new(), pending };
    if Level::current()? == Level::Scalar {
        sort.order.sort_by(|&a, &b| compare((keys, a as usize), (keys, b as usize)));
    } else {
        sort.run()?;
    }
    let (mut order, mut end) = (sort.order, limit.min(len));
    let row = |at: usize| (keys, order[at] as usize);
    while with_ties && (1..order.len()).contains(&end) && compare(row(end - 1), row(end)).is_eq() {
        end += 1;
    }
    order.truncate(end);
    if end < len / 2 {
        order.shrink_to_fit();
    }
    Ok(order)
}

struct Sort<'a> {
    keys: &'a [SortKey<'a>],
    order: Vec<u32>,
    /// The digits of a pass so far, and the next to be packed with them.
    packed: Vec<i64>,
    digits: Vec<i64>,
    pending: Pending,
}

fn scratch(buffer: &mut Vec<i64>, len: usize) -> &mut [i64] {
    if buffer.len() < len {
        *buffer = vec![0; len];
    }
    &mut buffer[..len]
}

impl Sort<'_> {
    fn run(&mut self) -> Result<()> {
        self.pending.push(0..self.order.len(), Cursor::at(0));
        let mut groups = Vec::new();
        while let Some(&group) = self.pending.groups.last() {
            let Some(count) = batch::count(&self.pending.groups) else {
                self.pending.groups.pop();
                self.refine(group)?;
                continue;
            };
            let rest = self.pending.groups.len() - count;
            groups.clear();
            groups.extend(self.pending.groups.drain(rest..));
            if self.may_be_null(group.cursor) {
                groups.iter().try_for_each(|group| self.split_nulls(group.range(), group.cursor.key))?;
                // Those at one cursor must be next to each other to make a batch again.
                self.pending.groups[rest..].sort_unstable_by_key(|group| group.cursor.key);
            } else if !batch::refine(&self.keys[group.cursor.key], &groups, &mut self.order, &mut self.pending)? {
                groups.iter().try_for_each(|&group| self.refine(group))?;
            }
        }
        Ok(())
    }

    fn may_be_null(&self, cursor: Cursor) -> bool {
        cursor.depth.is_none() && self.keys[cursor.key].validity.is_some()
    }

    /// Orders a group by at least one more bit, or moves its cursor on, and pushes what is left to do.
    fn refine(&mut self, group: Group) -> Result<()> {
        let (range, mut cursor) = (group.range(), group.cursor);
        if let [a, b] = &mut self.order[range.clone()] {
            let keys = &self.keys[cursor.key..];
            let is_reversed = compare((keys, *a as usize), (keys, *b as usize)).is_gt();
            (*a, *b) = std::hint::select_unpredictable(is_reversed, (*b, *a), (*a, *b));
            return Ok(());
        } else if self.may_be_null(cursor) {
            return self.split_nulls(range, cursor.key);
        } else if let SortKey { values: Values::Boolean(bits), options, .. } = self.keys[cursor.key] {
            let (middle, next) = (self.split(range.clone(), bits, options.descending)?, Cursor::at(cursor.key + 1));
            self.pending.push(range.start..middle, next);
            self.pending.push(middle..range.end, next);
            return Ok(());
        }
        let (key, rows) = (&self.keys[cursor.key], &mut self.order[range.clone()]);
        let Some(depth) = key.skip_common_prefix(cursor.depth.unwrap_or(0), rows) else {
            self.pending.push(range, Cursor::at(cursor.key + 1));
            return Ok(());
        };
        cursor.depth = Some(depth);
        let wanted = self.pending.limit - range.start;
        let selects = select::pays(wanted, rows.len());
        if !selects
            && prefixes::pays(key, depth, rows)
            && prefixes::merge(key, cursor, range.start, rows, &mut self.pending)
        {
            return Ok(());
        }
        let digits = scratch(&mut self.packed, rows.len());
        let next = key.digits(depth, rows, digits);
        if rows.len() <= SMALL {
            self.rank(range, cursor.advanced(next));
        } else if selects && let Some((below, equal)) = select::least(rows, digits, wanted)? {
            let middle = range.start + below;
            self.order.truncate(middle + equal);
            self.pending.push(range.start..middle, cursor);
            self.pending.push(middle..middle + equal, cursor.advanced(next));
        } else {
            self.pass(range, cursor, next)?;
        }
        Ok(())
    }

    fn split_nulls(&mut self, range: Range<usize>, key: usize) -> Result<()> {
        let SortKey { validity, options, .. } = self.keys[key];
        let validity = validity.expect("only a key with nulls is split");
        let middle = self.split(range.clone(), validity, !options.nulls_first)?;
        let (nulls, values) = (Cursor::at(key + 1), Cursor { key, depth: Some(0) });
        self.pending.push(range.start..middle, if options.nulls_first { nulls } else { values });
        self.pending.push(middle..range.end, if options.nulls_first { values } else { nulls });
        Ok(())
    }

    /// Moves to the front of a group the rows whose bit is `first`, stably, and says where the others start.
    fn split(&mut self, range: Range<usize>, bits: Bitmap<'_>, first: bool) -> Result<usize> {
        let (rows, len, mut middle) = (&mut self.order[range.clone()], range.len(), 0);
        if len == bits.len() {
            let flip = if first { 0 } else { u64::MAX };
            let mut words = Vec::from_iter((0..len.div_ceil(BLOCK)).map(|block| bits.word(block) ^ flip));
            middle = filter::indices(Bitmap::from_words(&words, len)?, rows)?;
            words.iter_mut().for_each(|word| *word = !*word);
            filter::indices(Bitmap::from_words(&words, len)?, &mut rows[middle..])?;
        } else {
            let later: &mut [u32] = bytemuck::cast_slice_mut(scratch(&mut self.packed, len));
            for at in 0..len {
                let row = rows[at];
                (rows[middle], later[at - middle]) = (row, row);
                middle += usize::from(bits.get(row as usize) == first);
            }
            rows[middle..].copy_from_slice(&later[..len - middle]);
        }
        Ok(range.start + middle)
    }

    /// Orders a small group by its digits. Counting each row's predecessors takes no branch that the data decides.
    fn rank(&mut self, range: Range<usize>, next: Cursor) {
        let (rows, digits) = (&mut self.order[range.clone()], &self.packed[..range.len()]);
        if digits.iter().all(|&digit| digit == digits[0]) {
            return self.pending.push(range, next);
        }
        let (mut unsorted, mut counts) = ([0; SMALL], [0; SMALL]);
        unsorted[..rows.len()].copy_from_slice(rows);
        let mut has_ties = false;
        for (&digit, row) in digits.iter().zip(unsorted) {
            let below = digits.iter().filter(|&&other| other < digit).count();
            rows[below + counts[below]] = row;
            has_ties |= counts[below] > 0;
            counts[below] += 1;
        }
        if has_ties {
            range.zip(counts).for_each(|(first, count)| self.pending.push(first..first + count, next));
        }
    }

    /// Sorts a group by the digits at `cursor`, which have been read, and by as many later ones as are worth packing.
    fn pass(&mut self, range: Range<usize>, mut cursor: Cursor, mut next: Next) -> Result<()> {
        let (rows, packed) = (&mut self.order[range.clone()], &mut self.packed[..range.len()]);
        let (pending, place, after) = (&mut self.pending, |at| range.start + at, cursor.advanced(next));
        if words::is_sorted(packed)? {
            return pending.push_ties(after, place, |ties| pack::find_ties(packed, 0, ties));
        }
        let numbers = (!self.keys[cursor.key].is_bytes()).then(|| Field::of_numbers(packed));
        if numbers.is_none_or(|field| field.bits > counting::BITS)
            && pending.push_ties(after, place, |ties| Ok(counting::by_value(rows, packed, ties)))?
        {
            return Ok(());
        }
        let first = numbers.unwrap_or_else(|| Field::of_bytes(packed));
        let row_bits = bit_width((rows[rows.len() - 1] - rows[0]).into());
        // With this many bits, evenly spread keys seldom tie.
        let (room, enough) = (64 - row_bits, 2 * bit_width(rows.len() as u64));
        let (mut all, mut is_whole) = (first.truncated(room), first.bits <= room);
        while is_whole {
            cursor = cursor.advanced(next);
            let Some(key) = self.keys.get(cursor.key) else { break };
            let may_be_null = cursor.depth.is_none() && key.validity.is_some();
            if next == Next::Again || may_be_null || all.bits >= enough.min(room) {
                break;
            }
            let digits = scratch(&mut self.digits, rows.len());
            next = key.digits(cursor.depth.unwrap_or(0), rows, digits);
            let lower = if key.is_bytes() { Field::of_bytes(digits) } else { Field::of_numbers(digits) };
            is_whole = all.bits + lower.bits <= room;
            if lower.bits == 0 && next == Next::Digit {
                // The rest of a common prefix is quicker to skip than to pack.
                break;
            }
            all = all.append(packed, lower.truncated(room - all.bits), digits);
        }
        pending.push_ties(cursor, place, |ties| {
            if !counting::fits(all, rows.len()) {
                return pack::sort_rows(rows, row_bits, all, packed, ties);
            }
            counting::by_field(rows, all, packed, ties);
            Ok(())
        })
    }
}
