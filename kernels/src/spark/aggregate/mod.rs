//! Spark's aggregates whose state is more than a few numbers: collections, percentiles and sketches.
//!
//! A type whose name starts with `Group` keeps a state for each group. `resize` adds empty groups, `update` takes in a
//! batch and each row's group, `merge` takes in what `get` gave, and `bytes` is the memory that it holds. A column may
//! be a dictionary, and its nulls are skipped.

mod digest;
mod hyperloglog;
mod jvm_order;
mod listagg;
mod lists;
mod percentile;
mod pick_by;
mod pivot;
mod sets;

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, Int32Array, ListArray, UInt32Array};
use arrow_buffer::{NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field, SortOptions};

pub use self::digest::Digest;
pub use self::hyperloglog::{BiasTable, GroupSketches, estimate_distinct};
pub use self::jvm_order::{in_flat_set_order, in_hash_map_order, in_hash_set_order};
pub use self::listagg::{join_lists, sort_lists};
pub use self::lists::GroupLists;
pub use self::percentile::{Interpolation, Ties, middles, modes, percentiles};
pub use self::pick_by::GroupPicksBy;
pub use self::pivot::GroupPivots;
pub use self::sets::{GroupCounts, GroupSets};
use super::sort::{SortKeyEncoder, TopN};
use super::values::{flatten, integers};
use super::{Mode, cast};
use crate::compat::take::take;
use crate::error::{check_len, check_row_count};
use crate::{Error, Result};

/// Numbers, dates or timestamps as the doubles that Spark's percentiles make of them, with anything under the nulls.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::{ArrayRef, Date32Array};
///
/// let days: ArrayRef = Arc::new(Date32Array::from(vec![-1, 7]));
/// assert_eq!(farro_kernels::spark::aggregate::doubles(&days)?, [-1.0, 7.0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn doubles(column: &ArrayRef) -> Result<ScalarBuffer<f64>> {
    let column = flatten(column)?;
    let doubles = match integers(&column) {
        Some(values) => return Ok(crate::map::unary::<i64, _>(&values, |value| value as f64).into()),
        None if column.data_type() == &DataType::Float64 => column.clone(),
        None => cast::cast(&column, &DataType::Float64, Mode::Legacy)?,
    };
    Ok(doubles.as_primitive::<Float64Type>().values().clone())
}

fn take_rows(column: &dyn Array, rows: &[u32]) -> Result<ArrayRef> {
    Ok(take(column, &UInt32Array::from(rows.to_vec()), None)?)
}

fn pick_ids(ids: &[u32], rows: &[u32]) -> Vec<u32> {
    rows.iter().map(|&row| ids[row as usize]).collect()
}

/// Fails unless there is an id for each of `rows` rows, and each is that of one of `groups` groups.
fn check_ids(ids: &[u32], rows: usize, groups: usize) -> Result<()> {
    check_len("the ids", ids.len(), rows)?;
    check_row_count(rows)?;
    if ids.iter().fold(0, |greatest, &id| greatest.max(id as usize + 1)) <= groups {
        return Ok(());
    }
    let row = ids.iter().position(|&id| id as usize >= groups).unwrap_or_default();
    Err(Error::IndexOutOfRange { index: ids[row].into(), row, len: groups })
}

/// The rows that are not null, or `None` if that is all of them.
fn valid_rows(column: &dyn Array) -> Option<Vec<u32>> {
    let nulls = column.logical_nulls().filter(|nulls| nulls.null_count() > 0)?;
    Some(nulls.valid_indices().map(|row| row as u32).collect())
}

/// Where each list's items are among those of the array. A null list has none.
fn ranges(lists: &ListArray) -> impl Iterator<Item = Range<usize>> {
    let ends = lists.value_offsets().windows(2).enumerate();
    ends.map(|(row, ends)| ends[0] as usize..ends[usize::from(lists.is_valid(row))] as usize)
}

/// The items of all lists, and for each the id of its list.
fn items(lists: &ListArray, ids: &[u32]) -> Result<(ArrayRef, Vec<u32>)> {
    check_len("the ids", ids.len(), lists.len())?;
    let (mut rows, mut owners) = (Vec::new(), Vec::new());
    for (items, &id) in ranges(lists).zip(ids) {
        rows.extend(items.start as u32..items.end as u32);
        owners.resize(rows.len(), id);
    }
    Ok((take_rows(lists.values(), &rows)?, owners))
}

fn lists_of(lengths: impl Iterator<Item = usize>, items: ArrayRef, nulls: Option<NullBuffer>) -> Result<ListArray> {
    let (value, allowed) = (items.len() as i128, "below 2^31");
    i32::try_from(items.len()).or(Err(Error::InvalidArgument { name: "the number of items", value, allowed }))?;
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    Ok(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), items, nulls)?)
}

/// Lists as long as those of `like`, of these rows of `values`.
fn rearranged(like: &ListArray, values: &dyn Array, rows: &[u32]) -> Result<ListArray> {
    lists_of(ranges(like).map(|items| items.len()), take_rows(values, rows)?, like.nulls().cloned())
}

/// The rows of each list's items in turn, in a stable order by `keys`, which are as long as the array of all items.
fn sorted_items(lists: &ListArray, keys: &[(&ArrayRef, SortOptions)]) -> Result<Vec<u32>> {
    let (mut rows, mut owners) = (Vec::new(), Vec::new());
    for (items, list) in ranges(lists).zip(0..) {
        rows.extend(items.start as u32..items.end as u32);
        owners.resize(rows.len(), list);
    }
    if keys.is_empty() || rows.is_empty() {
        return Ok(rows);
    }
    let (mut columns, mut orders) =
        (vec![Arc::new(Int32Array::from(owners)) as ArrayRef], vec![SortOptions::default()]);
    for &(key, order) in keys {
        columns.push(if rows.len() == key.len() { key.clone() } else { take_rows(key, &rows)? });
        orders.push(order);
    }
    let encoder = SortKeyEncoder::new(columns.iter().map(|column| column.data_type()).zip(orders))?;
    Ok(pick_ids(&rows, &encoder.encode(&columns)?.sort(TopN::ALL)?))
}

/// The values and the counts of items such as [`GroupCounts`] gives.
fn counted(items: &ArrayRef) -> Result<(&ArrayRef, &[i64])> {
    match items.as_struct_opt().map(|pairs| pairs.columns()) {
        Some([values, counts]) if let Some(counts) = counts.as_primitive_opt::<arrow_array::types::Int64Type>() => {
            Ok((values, counts.values()))
        }
        _ => Err(Error::unsupported("a kernel on values with their counts", items.data_type())),
    }
}

/// The range, if it is within `len` groups.
fn checked(groups: Range<usize>, len: usize) -> Result<Range<usize>> {
    crate::error::check_room("the list of groups", len, groups.end).map(|()| groups.start.min(groups.end)..groups.end)
}
