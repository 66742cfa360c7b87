//! DataFusion's functions of arrays, where those of Spark cannot stand in for them. Here a null item equals a null.
//!
//! ```
//! use farro_kernels::arrow::array::{Int32Array, ListArray, cast::AsArray, types::Int32Type};
//! use farro_kernels::spark::list::datafusion;
//!
//! let of = |items: &[i32]| ListArray::from_iter_primitive::<Int32Type, _, _>([Some(items.iter().copied().map(Some))]);
//! let [from, to, step] = [-1, 1, -2].map(Int32Array::new_scalar);
//! assert_eq!(datafusion::slice(&of(&[5, 6, 7]), &from, &to, &step)?.as_list(), &of(&[7, 5]));
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use std::sync::Arc;

use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, BooleanArray, Datum, Int64Array};
use arrow_buffer::NullBuffer;

use super::combine::all;
use super::generate::{checked_offsets, progressions};
use super::operand::{Integers, Lists, Marks, Rows, any_null, row_count, shape};
use super::picks::{self, Picks, joined, list};
use super::search::{Matches, ids};
use super::set::{Members, Sets, normalized};
use crate::{Error, Failure, Result, map};

/// The items of each list in turn. A null list has none, and the result is null only if every list is.
pub fn concat(operands: &[&dyn Datum]) -> Result<ArrayRef> {
    let (parts, rows) = (all(operands)?, row_count(operands)?);
    let (items, starts) = joined(&Vec::from_iter(parts.iter().map(|part| part.items.as_ref())))?;
    let absent = Vec::from_iter(operands.iter().map(|&operand| any_null(&[operand], rows)));
    let nulls = absent.iter().cloned().reduce(|a, b| Some(NullBuffer::new(a?.inner() | b?.inner()))).flatten();
    let picks = Picks::collect((rows, nulls), items.len(), |row, out| {
        for ((part, &start), absent) in parts.iter().zip(&starts).zip(&absent) {
            if absent.as_ref().is_none_or(|absent| absent.is_valid(row)) {
                out.extend(picks::positions(part.range(row), start));
            }
        }
        Ok(())
    })?;
    picks.into_list(&items)
}

/// The items that are not null.
pub fn compact(lists: &dyn Datum) -> Result<ArrayRef> {
    let (shape, lists) = (shape(&[lists])?, Lists::new(lists)?);
    let is_null = lists.null_items();
    let picks = Picks::collect(shape, lists.items.len(), |row, out| {
        out.extend(picks::positions(lists.range(row), 0).filter(|&item| !is_null.has(item as usize)));
        Ok(())
    })?;
    picks.into_list(&lists.items)
}

/// The items from one position up to and with another, by a step that may be negative. Positions count from 1, or back
/// from -1. `from` may lie before the list, and `to` after it. A step of 0 fails, unless there are no such items.
pub fn slice(lists: &dyn Datum, from: &dyn Datum, to: &dyn Datum, step: &dyn Datum) -> Result<ArrayRef> {
    let (shape, lists) = (shape(&[lists, from, to, step])?, Lists::new(lists)?);
    let (from, to, step) = (Integers::new(from)?, Integers::new(to)?, Integers::new(step)?);
    let picks = Picks::collect(shape, 0, |row, out| {
        let (items, step) = (lists.range(row), step.get(row));
        let length = items.len() as i64;
        let index = |position: i64| if position < 0 { position + length } else { position - 1 };
        let (from, to) = (index(from.get(row)).max(0), index(to.get(row)).min(length - 1));
        if from >= length || to < 0 {
            return Ok(());
        }
        let [from, to] = [from, to].map(|index| items.start as u32 + index as u32);
        match step {
            0 => return Err(Error::Row { kind: Failure::InvalidSlice, row }),
            1.. => out.extend((from..=to).step_by(step as usize)),
            _ => out.extend((to..=from).rev().step_by(step.unsigned_abs() as usize)),
        }
        Ok(())
    })?;
    picks.into_list(&lists.items)
}

/// The integers from `start` to `stop`, as `Int64`. There are none if the step leads away, and a step of 0 fails.
pub fn range(start: &dyn Datum, stop: &dyn Datum, step: &dyn Datum, with_stop: bool) -> Result<ArrayRef> {
    let (rows, nulls) = shape(&[start, stop, step])?;
    let (start, stop, step) = (Integers::new(start)?, Integers::new(stop)?, Integers::new(step)?);
    let (offsets, _) = checked_offsets(rows, &nulls, |row| match (start.get(row), stop.get(row), step.get(row)) {
        (_, _, 0) => Err(Failure::IllegalSequence),
        (start, stop, _) if start == stop => Ok(with_stop.into()),
        (start, stop, step) if (step > 0) != (start < stop) => Ok(0),
        (start, stop, step) => {
            Ok(((start.abs_diff(stop) - u64::from(!with_stop)) / step.unsigned_abs()).saturating_add(1))
        }
    })?;
    let items = progressions::<Int64Type>(&offsets, &|row| (start.get(row), step.get(row)));
    list(offsets, items, nulls)
}

/// Tells which of a row's items are not distinct from its value.
struct Finder<'a> {
    lists: Lists<'a>,
    matches: Matches<'a>,
    null_items: Marks,
    null_values: Option<NullBuffer>,
}

impl<'a> Finder<'a> {
    fn new(lists: &'a dyn Datum, value: &'a dyn Datum, rows: usize) -> Result<Self> {
        let lists = Lists::new(lists)?;
        let (matches, null_items) = (Matches::new(&lists, value)?, lists.null_items());
        Ok(Self { lists, matches, null_items, null_values: any_null(&[value], rows) })
    }

    /// Each of a row's items, and whether it is such a one.
    #[inline(always)]
    fn items(&self, row: usize) -> impl Iterator<Item = (u32, bool)> {
        let wants_null = self.null_values.as_ref().is_some_and(|nulls| nulls.is_null(row));
        let is_match = move |item| if wants_null { self.null_items.has(item) } else { self.matches.has(row, item) };
        self.lists.range(row).map(move |item| (item as u32, is_match(item)))
    }
}

/// Where a list first has a value, which may be null, from `start` on, or null. Both count from 1. It fails unless
/// `start` is in the list or just after it.
pub fn position(lists: &dyn Datum, value: &dyn Datum, start: &dyn Datum) -> Result<ArrayRef> {
    let rows = row_count(&[lists, value, start])?;
    let (nulls, finder) = (any_null(&[lists, start], rows), Finder::new(lists, value, rows)?);
    let start = Integers::new(start)?;
    let (found, nulls) = map::values::<_, Error>(rows, nulls, |row| match start.get(row) {
        start @ 1.. if start <= finder.lists.range(row).len() as i64 + 1 => {
            let found = finder.items(row).skip(start as usize - 1).position(|(_, is_match)| is_match);
            Ok(found.map(|found| start + found as i64))
        }
        _ => Err(Error::Row { kind: Failure::InvalidPosition, row }),
    })?;
    Ok(Arc::new(Int64Array::new(found.into(), nulls)))
}

/// A list of all the positions of a value, which may be null.
pub fn positions(lists: &dyn Datum, value: &dyn Datum) -> Result<ArrayRef> {
    let rows = row_count(&[lists, value])?;
    let finder = Finder::new(lists, value, rows)?;
    let picks = Picks::collect((rows, any_null(&[lists], rows)), 0, |row, out| {
        out.extend(finder.items(row).zip(1..).filter_map(|((_, is_match), position)| is_match.then_some(position)));
        Ok(())
    })?;
    list(picks.offsets, Arc::new(Int64Array::from(map::unary(&picks.positions, i64::from))), picks.nulls)
}

/// A list without the first `count` items that equal a value. It is null if that is.
pub fn remove(lists: &dyn Datum, value: &dyn Datum, count: &dyn Datum) -> Result<ArrayRef> {
    let shape = shape(&[lists, value, count])?;
    let (finder, count) = (Finder::new(lists, value, shape.0)?, Integers::new(count)?);
    let picks = Picks::collect(shape, finder.lists.items.len(), |row, out| {
        let mut removals = 0..count.get(row);
        let kept = finder.items(row).filter(|&(_, is_match)| !is_match || removals.next().is_none());
        out.extend(kept.map(|(item, _)| item));
        Ok(())
    })?;
    picks.into_list(&finder.lists.items)
}

/// A list with `new` in place of the first `count` items that equal `old`. Either may be null.
pub fn replace(lists: &dyn Datum, old: &dyn Datum, new: &dyn Datum, count: &dyn Datum) -> Result<ArrayRef> {
    let rows = row_count(&[lists, old, new, count])?;
    let (nulls, finder) = (any_null(&[lists, count], rows), Finder::new(lists, old, rows)?);
    let ((items, starts), count) = (joined(&[&finder.lists.items, new.get().0])?, Integers::new(count)?);
    let picks = Picks::collect((rows, nulls), starts[1], |row, out| {
        let (mut changes, new) = (0..count.get(row), (starts[1] + Rows::of(new).index(row)) as u32);
        let changed = |(item, is_match)| if is_match && changes.next().is_some() { new } else { item };
        out.extend(finder.items(row).map(changed));
        Ok(())
    })?;
    picks.into_list(&items)
}

/// Whether a list has some item of `wanted`.
pub fn has_any(lists: &dyn Datum, wanted: &dyn Datum) -> Result<ArrayRef> {
    has_item(lists, wanted, true)
}

/// Whether a list has every item of `wanted`.
pub fn has_all(lists: &dyn Datum, wanted: &dyn Datum) -> Result<ArrayRef> {
    has_item(lists, wanted, false)
}

/// `decisive` if a list's membership of some wanted item is that, and otherwise its opposite.
fn has_item(lists: &dyn Datum, wanted: &dyn Datum, decisive: bool) -> Result<ArrayRef> {
    let ((rows, nulls), lists, wanted) = (shape(&[lists, wanted])?, Lists::new(lists)?, Lists::new(wanted)?);
    let (mut members, ids) = Members::new(&wanted, &lists)?;
    let (values, nulls) = map::bits::<Error>(rows, nulls, |row| {
        let is_member = members.of(row);
        Ok(Some(ids[wanted.range(row)].iter().any(|&id| is_member(id) == decisive) == decisive))
    })?;
    Ok(Arc::new(BooleanArray::new(values, nulls)))
}

/// The distinct items that both lists have, in the order of the longer, or else of `left`.
pub fn intersect(left: &dyn Datum, right: &dyn Datum) -> Result<ArrayRef> {
    let (shape, left, right) = (shape(&[left, right])?, Lists::new(left)?, Lists::new(right)?);
    let (items, starts) = joined(&[&left.items, &right.items])?;
    let ([ids], count) = ids([&items])?;
    let (mut members, mut seen) = (Sets::new(count), Sets::new(count));
    let picks = Picks::collect(shape, 0, |row, out| {
        let (left, right) = (picks::positions(left.range(row), 0), picks::positions(right.range(row), starts[1]));
        let (short, long) = if left.len() < right.len() { (left, right) } else { (right, left) };
        short.for_each(|item| _ = members.insert(row, ids[item as usize]));
        // An item that is new to the shorter list's set must not pass when it comes again.
        out.extend(
            long.filter(|&item| seen.insert(row, ids[item as usize]) && !members.insert(row, ids[item as usize])),
        );
        Ok(())
    })?;
    normalized(picks, &items)
}
