//! Sorts row numbers by keys, most significant digit first.
//!
//! A pass packs as many bits of the keys as fit above each row's number, and sorts those words. Each group of rows
//! that still tie then gets a pass of its own, which skips whatever they have in common. The rows of a group always
//! ascend, so the sort is stable.

use super::digits::{Next, contiguous};
use super::key::{SortKey, compare};
use super::pack::{self, Field, bit_width};
use super::strings::DIGIT_BYTES;
use super::{counting, select, words};
use crate::bitmap::Bitmap;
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
    let (packed, digits, pending, ties) = Default::default();
    let mut sort = Sort { keys, limit, order, packed, digits, pending, ties };
    if Level::current()? == Level::Scalar {
        sort.order.sort_by(|&a, &b| compare((keys, a as usize), (keys, b as usize)));
    } else {
        sort.push(0, len, Cursor::at(0));
        while let Some(group) = sort.pending.pop() {
            sort.refine(group)?;
        }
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

/// A digit of a key.
#[derive(Clone, Copy)]
struct Cursor {
    key: usize,
    /// `None` until the key's nulls are set apart. Then the byte at which strings are read.
    depth: Option<usize>,
}

impl Cursor {
    fn at(key: usize) -> Self {
        Self { key, depth: None }
    }

    fn advanced(self, next: Next) -> Self {
        match next {
            Next::Key => Self::at(self.key + 1),
            Next::Digit => Self { depth: Some(self.depth.unwrap_or(0) + DIGIT_BYTES), ..self },
            Next::Again => self,
        }
    }
}

/// A range of the order whose rows tie in everything before a cursor.
struct Group {
    start: u32,
    end: u32,
    cursor: Cursor,
}

struct Sort<'a> {
    keys: &'a [SortKey<'a>],
    limit: usize,
    order: Vec<u32>,
    /// The digits of a pass so far, and the next to be packed with them.
    packed: Vec<i64>,
    digits: Vec<i64>,
    pending: Vec<Group>,
    ties: Vec<(u32, u32)>,
}

fn scratch(buffer: &mut Vec<i64>, len: usize) -> &mut [i64] {
    if buffer.len() < len {
        *buffer = vec![0; len];
    }
    &mut buffer[..len]
}

impl Sort<'_> {
    #[inline]
    fn push(&mut self, start: usize, end: usize, cursor: Cursor) {
        if end - start > 1 && start < self.limit && cursor.key < self.keys.len() {
            self.pending.push(Group { start: start as u32, end: end as u32, cursor });
        }
    }

    /// Orders a group by at least one more bit, or moves its cursor on, and pushes what is left to do.
    fn refine(&mut self, Group { start, end, mut cursor }: Group) -> Result<()> {
        let (start, end, key) = (start as usize, end as usize, &self.keys[cursor.key]);
        let rows = &mut self.order[start..end];
        if let [a, b] = rows {
            let keys = &self.keys[cursor.key..];
            let is_reversed = compare((keys, *a as usize), (keys, *b as usize)).is_gt();
            (*a, *b) = std::hint::select_unpredictable(is_reversed, (*b, *a), (*a, *b));
            return Ok(());
        }
        if cursor.depth.is_none() && key.validity.is_some() {
            return self.split_nulls(start, end, cursor.key);
        }
        let Some(depth) = key.skip_common_prefix(cursor.depth.unwrap_or(0), rows) else {
            self.push(start, end, Cursor::at(cursor.key + 1));
            return Ok(());
        };
        cursor.depth = Some(depth);
        let digits = scratch(&mut self.packed, rows.len());
        let next = key.digits(depth, rows, digits);
        if rows.len() <= SMALL {
            self.rank(start, end, cursor.advanced(next));
        } else if select::pays(self.limit - start, rows.len())
            && let Some((below, equal)) = select::least(rows, digits, self.limit - start)?
        {
            self.order.truncate(start + below + equal);
            self.push(start, start + below, cursor);
            self.push(start + below, start + below + equal, cursor.advanced(next));
        } else {
            let mut ties = std::mem::take(&mut self.ties);
            let cursor = self.pass(start, end, cursor, next, &mut ties)?;
            for (first, last) in ties.drain(..).rev() {
                self.push(start + first as usize, start + last as usize, cursor);
            }
            self.ties = ties;
        }
        Ok(())
    }

    fn split_nulls(&mut self, start: usize, end: usize, key: usize) -> Result<()> {
        let (rows, SortKey { validity, options, .. }) = (&mut self.order[start..end], self.keys[key]);
        let validity = validity.expect("only a key with nulls is split");
        let middle = if contiguous(rows) == Some(0) && rows.len() == validity.len() {
            let flip = if options.nulls_first { u64::MAX } else { 0 };
            let mut words = Vec::from_iter((0..rows.len().div_ceil(64)).map(|block| validity.word(block) ^ flip));
            let middle = filter::indices(Bitmap::from_words(&words, rows.len())?, rows)?;
            words.iter_mut().for_each(|word| *word = !*word);
            filter::indices(Bitmap::from_words(&words, rows.len())?, &mut rows[middle..])?;
            middle
        } else {
            let later: &mut [u32] = bytemuck::cast_slice_mut(scratch(&mut self.packed, rows.len()));
            let mut middle = 0;
            for at in 0..rows.len() {
                let row = rows[at];
                (rows[middle], later[at - middle]) = (row, row);
                middle += usize::from(validity.get(row as usize) != options.nulls_first);
            }
            rows[middle..].copy_from_slice(&later[..end - start - middle]);
            middle
        };
        let (nulls, values) = (Cursor::at(key + 1), Cursor { key, depth: Some(0) });
        self.push(start, start + middle, if options.nulls_first { nulls } else { values });
        self.push(start + middle, end, if options.nulls_first { values } else { nulls });
        Ok(())
    }

    /// Orders a small group by its digits. Counting each row's predecessors takes no branch that the data decides.
    fn rank(&mut self, start: usize, end: usize, next: Cursor) {
        let (rows, digits) = (&mut self.order[start..end], &self.packed[..end - start]);
        if digits.iter().all(|&digit| digit == digits[0]) {
            return self.push(start, end, next);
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
            (start..end).zip(counts).for_each(|(first, count)| self.push(first, first + count, next));
        }
    }

    /// Sorts a group by the digits at `cursor`, which have been read, and by as many later ones as are worth packing.
    /// Gives the cursor at which the rows in `ties` go on.
    fn pass(
        &mut self,
        start: usize,
        end: usize,
        mut cursor: Cursor,
        mut next: Next,
        ties: &mut Vec<(u32, u32)>,
    ) -> Result<Cursor> {
        let (rows, packed) = (&mut self.order[start..end], &mut self.packed[..end - start]);
        let is_open = |cursor: Cursor| cursor.key < self.keys.len();
        let after = cursor.advanced(next);
        if words::is_sorted(packed)? {
            return pack::find_ties(packed, is_open(after).then_some(ties)).map(|()| after);
        }
        let range = (!self.keys[cursor.key].is_bytes()).then(|| Field::of_numbers(packed));
        if range.is_none_or(|range| range.bits > counting::BITS)
            && counting::by_value(rows, packed, is_open(after).then_some(ties))
        {
            return Ok(after);
        }
        let first = range.unwrap_or_else(|| Field::of_bytes(packed));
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
        let ties = is_open(cursor).then_some(ties);
        if counting::fits(all, rows.len()) {
            counting::by_field(rows, all, packed, ties);
        } else {
            pack::sort_rows(rows, row_bits, all, packed, ties)?;
        }
        Ok(cursor)
    }
}
