//! Results as the positions of their items, and the arrays that those become.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, ListArray, MapArray, StructArray, UInt32Array, new_null_array};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{Field, Fields};

use crate::compat::concat::concat;
use crate::compat::take::take;
use crate::map::visit_valid;
use crate::{Error, Result};

/// The position that picks a null.
pub const NULL: u32 = u32::MAX;

const MAX_ITEMS: usize = i32::MAX as usize;

/// A list of positions for each row.
pub struct Picks {
    pub offsets: OffsetBuffer<i32>,
    pub nulls: Option<NullBuffer>,
    pub positions: Vec<u32>,
}

impl Picks {
    /// Calls `pick` on each row that is not null, to append its positions.
    pub fn collect(
        (rows, nulls): (usize, Option<NullBuffer>),
        capacity: usize,
        mut pick: impl FnMut(usize, &mut Vec<u32>) -> Result<()>,
    ) -> Result<Self> {
        let mut positions = Vec::with_capacity(capacity);
        let offsets = offsets(
            rows,
            &nulls,
            #[inline(always)]
            |row| pick(row, &mut positions).map(|()| positions.len()),
        )?;
        Ok(Self { offsets, nulls, positions })
    }

    pub fn into_list(self, items: &dyn Array) -> Result<ArrayRef> {
        list(self.offsets, gather(items, self.positions)?, self.nulls)
    }
}

/// Offsets from where each row that is not null ends.
pub fn offsets(
    rows: usize,
    nulls: &Option<NullBuffer>,
    mut end: impl FnMut(usize) -> Result<usize>,
) -> Result<OffsetBuffer<i32>> {
    let mut offsets = vec![0; rows + 1];
    visit_valid::<Error>(
        rows,
        nulls.clone(),
        #[inline(always)]
        |row| {
            offsets[row + 1] = i32::try_from(end(row)?).map_err(|_| Error::TooManyItems(MAX_ITEMS))?;
            Ok(true)
        },
    )?;
    if nulls.is_some() {
        (0..rows).for_each(|row| offsets[row + 1] = offsets[row + 1].max(offsets[row]));
    }
    Ok(OffsetBuffer::new(offsets.into()))
}

/// The positions of a range of items, which come after `before` others.
#[inline(always)]
pub fn positions(range: Range<usize>, before: usize) -> Range<u32> {
    (before + range.start) as u32..(before + range.end) as u32
}

/// The items at some positions, of which any may be [`NULL`].
pub fn gather(items: &dyn Array, positions: Vec<u32>) -> Result<ArrayRef> {
    if items.is_empty() {
        return Ok(new_null_array(items.data_type(), positions.len()));
    }
    let valid = || BooleanBuffer::collect_bool(positions.len(), |at| positions[at] != NULL).into();
    let nulls: Option<NullBuffer> = positions.contains(&NULL).then(valid);
    Ok(take(items, &UInt32Array::new(positions.into(), nulls), None)?)
}

/// The one item that `pick` gives for each row that is not null, or null.
pub fn gather_one(
    items: &dyn Array,
    (rows, nulls): (usize, Option<NullBuffer>),
    mut pick: impl FnMut(usize) -> Result<Option<usize>>,
) -> Result<ArrayRef> {
    let mut positions = vec![NULL; rows];
    visit_valid::<Error>(
        rows,
        nulls,
        #[inline(always)]
        |row| {
            positions[row] = pick(row)?.map_or(NULL, |item| item as u32);
            Ok(true)
        },
    )?;
    gather(items, positions)
}

/// The items of several operands as one array, and where those of each start in it.
pub fn joined(parts: &[&dyn Array]) -> Result<(ArrayRef, Vec<usize>)> {
    let mut total = 0;
    let starts = parts.iter().map(|part| {
        total += part.len();
        total - part.len()
    });
    let starts = starts.collect();
    if total > MAX_ITEMS { Err(Error::TooManyItems(MAX_ITEMS)) } else { Ok((concat(parts)?, starts)) }
}

pub fn list(offsets: OffsetBuffer<i32>, items: ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let field = Field::new_list_field(items.data_type().clone(), true);
    Ok(Arc::new(ListArray::try_new(field.into(), offsets, items, nulls)?))
}

/// Structs with the fields `c0`, `c1` and so on.
pub fn structs(columns: Vec<ArrayRef>) -> Result<ArrayRef> {
    let field = |(at, column): (usize, &ArrayRef)| Field::new(format!("c{at}"), column.data_type().clone(), true);
    Ok(Arc::new(StructArray::try_new(columns.iter().enumerate().map(field).collect(), columns, None)?))
}

pub fn map(offsets: OffsetBuffer<i32>, [keys, values]: [ArrayRef; 2], nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let key = Field::new("key", keys.data_type().clone(), false);
    let pair = Fields::from(vec![key, Field::new("value", values.data_type().clone(), true)]);
    let entries = StructArray::try_new(pair.clone(), vec![keys, values], None)?;
    Ok(Arc::new(MapArray::try_new(Field::new_struct("entries", pair, false).into(), offsets, entries, nulls, false)?))
}
