//! Lists whose length is a matter of a number, and so may be far beyond the size of the operands.

use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::types::{Date32Type, Int8Type, Int16Type, Int32Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, Date32Array, Datum, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, NullBuffer, OffsetBuffer};
use arrow_schema::DataType;

use super::operand::{Integers, Lists, Rows, any_null, row_count, shape};
use super::picks::{NULL, Picks, joined, list, offsets, positions};
use crate::simd::autovectorize;
use crate::slice::calendar::Day;
use crate::spark::size::array_bytes;
use crate::{Error, Failure, Result};

/// The most items that [`sequence`], [`repeat`] or [`insert`] makes for more than one row.
pub const MAX_BATCH_ITEMS: usize = 1 << 26;

/// The most items in an array of Spark's.
const MAX_LENGTH: u64 = i32::MAX as u64 - 15;

/// The offsets of lists of these lengths, which are checked before anything is allocated for the items.
pub(super) fn checked_offsets(
    rows: usize,
    nulls: &Option<NullBuffer>,
    length: impl Fn(usize) -> Result<u64, Failure>,
) -> Result<(OffsetBuffer<i32>, usize)> {
    let mut total = 0;
    let offsets = offsets(rows, nulls, |row| {
        let length =
            length(row).and_then(|length| (length <= MAX_LENGTH).then_some(length).ok_or(Failure::ListTooLong));
        total += length.map_err(|kind| Error::Row { kind, row })? as usize;
        if rows > 1 && total > MAX_BATCH_ITEMS { Err(Error::TooManyItems(MAX_BATCH_ITEMS)) } else { Ok(total) }
    })?;
    Ok((offsets, total))
}

/// The integers or the dates from `start` up to and with `stop`, in the type of `start`. The step is 1 or -1 unless it is given, and
/// one that does not lead to `stop` fails.
pub fn sequence(start: &dyn Datum, stop: &dyn Datum, step: Option<&dyn Datum>) -> Result<ArrayRef> {
    let fill = match start.get().0.data_type() {
        DataType::Int8 => progressions::<Int8Type>,
        DataType::Int16 => progressions::<Int16Type>,
        DataType::Int32 => progressions::<Int32Type>,
        DataType::Int64 => progressions::<Int64Type>,
        DataType::Date32 => progressions::<Date32Type>,
        other => return Err(Error::unsupported("sequence", other)),
    };
    let (rows, nulls) = shape(&Vec::from_iter([start, stop].into_iter().chain(step)))?;
    let (start, stop, step) = (Integers::new(start)?, Integers::new(stop)?, step.map(Integers::new).transpose()?);
    let step = |row| step.as_ref().map_or(if start.get(row) <= stop.get(row) { 1 } else { -1 }, |step| step.get(row));
    let (offsets, _) = checked_offsets(rows, &nulls, |row| match (start.get(row), stop.get(row), step(row)) {
        (start, stop, _) if start == stop => Ok(1),
        (start, stop, step) if step == 0 || (step > 0) != (start < stop) => Err(Failure::IllegalSequence),
        (start, stop, step) => Ok((start.abs_diff(stop) / step.unsigned_abs()).saturating_add(1)),
    })?;
    let items = fill(&offsets, &|row| (start.get(row), step(row)));
    list(offsets, items, nulls)
}

/// The dates that lie a multiple of `months` from `start`, up to and with `stop`, as in UTC. It fails if the step does not
/// lead to `stop`, or if either end or the first date past `stop` is beyond the range of timestamps.
pub fn month_sequence(start: &dyn Datum, stop: &dyn Datum, months: i16) -> Result<ArrayRef> {
    const MAX_DAY: i64 = i64::MAX / 86_400_000_000;
    let ((rows, nulls), months) = (shape(&[start, stop])?, i64::from(months));
    let (start, stop) = (Integers::new(start)?, Integers::new(stop)?);
    let date = |row, steps: i64| Day(start.get(row)).plus_months(steps * months).0;
    let month = |day| {
        let (year, month, _) = Day(day).civil();
        12 * year + month
    };
    let (offsets, total) = checked_offsets(rows, &nulls, |row| {
        let (start, stop) = (start.get(row), stop.get(row));
        if !(-MAX_DAY..=MAX_DAY).contains(&start) || !(-MAX_DAY..=MAX_DAY).contains(&stop) {
            return Err(Failure::Overflow);
        } else if months == 0 || (start != stop && (months > 0) != (start < stop)) {
            return Err(Failure::IllegalSequence);
        }
        // The last step may end in the month of `stop`, and on its far side.
        let steps = (month(stop) - month(start)) / months;
        let length = steps + i64::from((stop - date(row, steps)) * months >= 0);
        if date(row, length).abs() > MAX_DAY { Err(Failure::Overflow) } else { Ok(length as u64) }
    })?;
    let mut dates = Vec::with_capacity(total);
    for (row, ends) in offsets.windows(2).enumerate() {
        dates.extend((0..ends[1] - ends[0]).map(|steps| date(row, steps.into()) as i32));
    }
    list(offsets, Arc::new(Date32Array::from(dates)), nulls)
}

/// Each row's items, from its first and its step.
pub(super) fn progressions<T: ArrowPrimitiveType>(offsets: &[i32], terms: &dyn Fn(usize) -> (i64, i64)) -> ArrayRef {
    let mut items = Vec::with_capacity(offsets[offsets.len() - 1] as usize);
    autovectorize(
        #[inline(always)]
        || {
            for (row, ends) in offsets.windows(2).enumerate() {
                let (first, step) = terms(row);
                let item = |at: i32| T::Native::usize_as(first.wrapping_add(step.wrapping_mul(at.into())) as usize);
                items.extend((0..ends[1] - ends[0]).map(item));
            }
        },
    );
    Arc::new(PrimitiveArray::<T>::new(items.into(), None))
}

/// A list that has a value, which may be null, `count` times. It is empty if that is negative.
pub fn repeat(value: &dyn Datum, count: &dyn Datum) -> Result<ArrayRef> {
    let rows = row_count(&[value, count])?;
    let (nulls, count, values) = (any_null(&[count], rows), Integers::new(count)?, Rows::of(value));
    let (_, total) = checked_offsets(rows, &nulls, |row| Ok(count.get(row).max(0) as u64))?;
    // A copy of a nested value has its items too.
    let of = value.get().0;
    let words = if of.data_type().is_nested() { array_bytes(of) / of.len().max(1) / 8 } else { 1 };
    if rows > 1 && total.saturating_mul(words) > MAX_BATCH_ITEMS {
        return Err(Error::TooManyItems(MAX_BATCH_ITEMS));
    }
    let picks = Picks::collect((rows, nulls), total, |row, out| {
        out.extend(repeat_n(values.index(row) as u32, count.get(row).max(0) as usize));
        Ok(())
    })?;
    picks.into_list(value.get().0)
}

/// A list with one more item, which may be null, at a position of the result that counts from 1, or back from -1. Nulls
/// fill the gap to a position past either end. Position 0 fails.
pub fn insert(lists: &dyn Datum, position: &dyn Datum, value: &dyn Datum) -> Result<ArrayRef> {
    let rows = row_count(&[lists, position, value])?;
    let (nulls, lists, position) = (any_null(&[lists, position], rows), Lists::new(lists)?, Integers::new(position)?);
    let (offsets, total) = checked_offsets(rows, &nulls, |row| match position.get(row).unsigned_abs() {
        0 => Err(Failure::ZeroPosition),
        distance => Ok(distance.max(lists.range(row).len() as u64 + 1)),
    })?;
    let ((items, starts), values) = (joined(&[&lists.items, value.get().0])?, Rows::of(value));
    let picks = Picks::collect((rows, nulls), total, |row, out| {
        let (old, position, length) = (lists.range(row), position.get(row), (offsets[row + 1] - offsets[row]) as usize);
        let gap = length - old.len() - 1;
        let (gap_before, gap_after) = if position > 0 { (gap, 0) } else { (0, gap) };
        let index = if position > 0 { position - 1 } else { length as i64 + position };
        let cut = old.start + index as usize - gap_before;
        out.extend(positions(old.start..cut, 0).chain(repeat_n(NULL, gap_before)));
        out.push((starts[1] + values.index(row)) as u32);
        out.extend(repeat_n(NULL, gap_after).chain(positions(cut..old.end, 0)));
        Ok(())
    })?;
    picks.into_list(&items)
}
