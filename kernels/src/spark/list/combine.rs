//! Lists put together, with each other or into a string.

use arrow_array::{Array, ArrayRef, Datum};
use arrow_buffer::OffsetBuffer;

use super::operand::{Lists, Rows, shape};
use super::picks::{NULL, Picks, gather, joined, list, offsets, positions, structs};
use crate::error::check_room;
use crate::map::{visit_valid, write_strings};
use crate::slice::Strings;
use crate::{Error, Result};

pub(super) fn all<'a>(operands: &[&'a dyn Datum]) -> Result<Vec<Lists<'a>>> {
    check_room("the list of operands", operands.len(), 1)?;
    operands.iter().map(|&operand| Lists::new(operand)).collect()
}

/// The items of one or more lists of one type, in turn. Of maps it gives a list of their entries.
pub fn concat(operands: &[&dyn Datum]) -> Result<ArrayRef> {
    let parts = all(operands)?;
    let (items, starts) = joined(&Vec::from_iter(parts.iter().map(|part| part.items.as_ref())))?;
    let picks = Picks::collect(shape(operands)?, items.len(), |row, out| {
        parts.iter().zip(&starts).for_each(|(part, &start)| out.extend(positions(part.range(row), start)));
        Ok(())
    })?;
    picks.into_list(&items)
}

/// The items of the lists in a list, with no copy of them. It is null if one of those lists is.
pub fn flatten(lists: &dyn Array) -> Result<ArrayRef> {
    let outer = Lists::of(lists)?;
    let (inner, is_null) = (Lists::of(outer.items.as_ref())?, outer.null_items());
    let nulls =
        visit_valid::<Error>(lists.len(), lists.nulls().cloned(), |row| Ok(is_null.first(outer.range(row)).is_none()))?;
    let starts = inner.offsets();
    list(OffsetBuffer::new(outer.offsets().iter().map(|&at| starts[at as usize]).collect()), inner.items, nulls)
}

/// A list of structs, of which the first has the first item of each operand, and so on. Shorter lists give nulls.
pub fn zip(operands: &[&dyn Datum]) -> Result<ArrayRef> {
    let (parts, (rows, nulls), mut total) = (all(operands)?, shape(operands)?, 0);
    let offsets = offsets(rows, &nulls, |row| {
        total += parts.iter().map(|part| part.range(row).len()).max().unwrap_or(0);
        Ok(total)
    })?;
    let column = |part: &Lists| {
        if matches!(part.rows, Rows::Each) && part.offsets()[..] == offsets[..] {
            return Ok(part.items.clone());
        }
        let picks = Picks::collect((rows, nulls.clone()), total, |row, out| {
            out.extend(positions(part.range(row), 0));
            out.resize(offsets[row + 1] as usize, NULL);
            Ok(())
        })?;
        gather(&part.items, picks.positions)
    };
    let columns = parts.iter().map(column).collect::<Result<_>>()?;
    list(offsets, structs(columns)?, nulls)
}

/// The strings of a list with a delimiter between them, as binary views. A null string is replaced, or else left out.
pub fn join(lists: &dyn Datum, delimiter: &dyn Datum, replacement: Option<&dyn Datum>) -> Result<ArrayRef> {
    fn strings<'a>(operand: &'a dyn Datum) -> Result<impl Fn(usize) -> &'a [u8]> {
        let (array, rows) = (operand.get().0, Rows::of(operand));
        let strings = Strings::of(array).ok_or_else(|| Error::unsupported("join", array.data_type()))?;
        Ok(move |row| strings.get(rows.index(row)).unwrap_or_default())
    }
    let (rows, nulls) = shape(&Vec::from_iter([lists, delimiter].into_iter().chain(replacement)))?;
    let lists = Lists::new(lists)?;
    let (items, is_null) = (strings(&lists.items)?, lists.null_items());
    let (delimiter, replacement) = (strings(delimiter)?, replacement.map(strings).transpose()?);
    write_strings(rows, nulls, false, |row, out| {
        let (delimiter, replacement) = (delimiter(row), replacement.as_ref().map(|replacement| replacement(row)));
        let texts = lists.range(row).filter_map(|item| if is_null.has(item) { replacement } else { Some(items(item)) });
        for (count, text) in texts.enumerate() {
            if count > 0 {
                out.push(delimiter);
            }
            out.push(text);
            out.check_room(0)?;
        }
        Ok(())
    })
}
