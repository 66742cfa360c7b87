//! Parts of a list, by their positions.

use arrow_array::{Array, ArrayRef, Datum, Int32Array};

use super::operand::{Integers, Lists, shape};
use super::picks::{Picks, gather_one, joined, list, positions};
use crate::compat::nullif::nullif;
use crate::spark::Mode;
use crate::{Error, Failure, Result};

/// The number of items of each list or map. In legacy mode that of a null is -1.
pub fn size(lists: &dyn Array, mode: Mode) -> Result<Int32Array> {
    let offsets = Lists::of(lists)?.offsets();
    let sizes = offsets.windows(2).map(|ends| ends[1] - ends[0]);
    Ok(match lists.nulls() {
        Some(nulls) if mode == Mode::Legacy => {
            Int32Array::from_iter_values(sizes.zip(nulls).map(|(size, is_valid)| if is_valid { size } else { -1 }))
        }
        nulls => Int32Array::new(sizes.collect(), nulls.cloned()),
    })
}

/// `list[index]`, which counts from 0 and uses the low 32 bits of the index. Past either end it fails in ANSI mode, and
/// is otherwise null.
pub fn get(lists: &dyn Datum, index: &dyn Datum, mode: Mode) -> Result<ArrayRef> {
    let (shape, lists, index) = (shape(&[lists, index])?, Lists::new(lists)?, Integers::new(index)?);
    gather_one(&lists.items, shape, |row| {
        match usize::try_from(index.get(row) as i32).ok().and_then(|index| lists.range(row).nth(index)) {
            None if mode == Mode::Ansi => Err(Error::Row { kind: Failure::InvalidIndex, row }),
            item => Ok(item),
        }
    })
}

/// The item at a position that counts from 1, or back from -1. Past either end it fails in ANSI mode, and is otherwise
/// the first value of `default`, or null. Position 0 fails in every mode.
pub fn element_at(
    lists: &dyn Datum,
    position: &dyn Datum,
    default: Option<&dyn Array>,
    mode: Mode,
) -> Result<ArrayRef> {
    let (shape, lists, position) = (shape(&[lists, position])?, Lists::new(lists)?, Integers::new(position)?);
    let (items, default) = match default {
        Some(default) => (joined(&[&lists.items, default])?.0, Some(lists.items.len())),
        None => (lists.items.clone(), None),
    };
    gather_one(&items, shape, |row| {
        let item = match position.get(row) {
            0 => return Err(Error::Row { kind: Failure::ZeroPosition, row }),
            position @ 1.. => lists.range(row).nth(position as usize - 1),
            position => lists.range(row).nth_back(position.unsigned_abs() as usize - 1),
        };
        match item {
            None if mode == Mode::Ansi => Err(Error::Row { kind: Failure::InvalidPosition, row }),
            item => Ok(item.or(default)),
        }
    })
}

/// Up to `length` items from a position that counts from 1, or back from -1. It is empty if there is no such item, and
/// fails on position 0 or a negative length.
pub fn slice(lists: &dyn Datum, start: &dyn Datum, length: &dyn Datum) -> Result<ArrayRef> {
    let (shape, lists) = (shape(&[lists, start, length])?, Lists::new(lists)?);
    let (start, length) = (Integers::new(start)?, Integers::new(length)?);
    let picks = Picks::collect(shape, 0, |row, out| {
        let (items, start, length) = (lists.range(row), start.get(row), length.get(row));
        if start == 0 || length < 0 {
            return Err(Error::Row { kind: Failure::InvalidSlice, row });
        }
        if let Ok(skipped) = usize::try_from(if start < 0 { start + items.len() as i64 } else { start - 1 }) {
            let first = items.start + skipped.min(items.len());
            out.extend(positions(first..items.end.min(first + length as usize), 0));
        }
        Ok(())
    })?;
    picks.into_list(&lists.items)
}

/// The items from the last to the first.
pub fn reverse(lists: &dyn Datum) -> Result<ArrayRef> {
    let (shape, lists) = (shape(&[lists])?, Lists::new(lists)?);
    let picks = Picks::collect(shape, lists.items.len(), |row, out| {
        out.extend(positions(lists.range(row), 0).rev());
        Ok(())
    })?;
    picks.into_list(&lists.items)
}

/// One field of each struct in a list, counted from 0. That of a null struct is null.
pub fn field(lists: &dyn Array, index: usize) -> Result<ArrayRef> {
    let structs = Lists::of(lists)?;
    let mut values = structs.column(index)?.items;
    if let Some(is_null) = structs.null_items().0 {
        values = nullif(&values, &is_null.into())?;
    }
    list(structs.offsets(), values, lists.nulls().cloned())
}
