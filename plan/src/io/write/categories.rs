//! Dictionaries with keys of 8 or 16 bits, such as pandas gives its categories. Parquet stores any number of values,
//! but a reader that heeds the Arrow schema in the footer fails on more than the keys can number.

use std::collections::{HashMap, HashSet};

use farro_expr::types::retyped;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, RecordBatch};
use farro_kernels::arrow::schema::{DataType, FieldRef, Schema};
use farro_kernels::compat::cast::cast;

use crate::BoxError;

/// How many values a dictionary may have, if its keys are narrow.
fn capacity(keys: &DataType) -> Option<usize> {
    let bits = 8 * keys.primitive_width().filter(|&bytes| bytes < 4)?;
    Some((1 << (bits - usize::from(keys.is_signed_integer()))) - 1)
}

/// The field with keys of 32 bits in place of narrow ones.
pub(super) fn widened(field: &FieldRef) -> FieldRef {
    retyped(field, &|data_type| match data_type {
        DataType::Dictionary(keys, values) if capacity(&keys).is_some() => {
            DataType::Dictionary(DataType::Int32.into(), values)
        }
        other => other,
    })
}

/// The values that a file has been given for the dictionaries that must keep their narrow keys.
#[derive(Clone, Default)]
pub(super) struct Categories {
    /// The columns that have any, with their positions.
    columns: Vec<(usize, FieldRef)>,
    /// By the path from the batch to the dictionary.
    seen: Seen,
}

type Seen = HashMap<Vec<usize>, HashSet<Vec<u8>>>;

impl Categories {
    pub fn of(stored: &Schema) -> Self {
        let columns = stored.fields().iter().cloned().enumerate().filter(|(_, field)| widened(field) != *field);
        Self { columns: columns.collect(), seen: Seen::new() }
    }

    /// Counts the values of a batch that has the stored types without their dictionaries.
    pub fn add(&mut self, batch: &RecordBatch) -> Result<(), BoxError> {
        self.columns.iter().try_for_each(|(index, field)| {
            count(batch.column(*index), field.data_type(), vec![*index], &mut self.seen)
                .map_err(|error| format!("column {}: {error}", field.name()).into())
        })
    }
}

fn count(values: &ArrayRef, stored: &DataType, path: Vec<usize>, seen: &mut Seen) -> Result<(), BoxError> {
    let between = |items: &dyn Array, start: i64, end: i64| items.slice(start as usize, (end - start) as usize);
    let (items, item) = match stored {
        DataType::Dictionary(keys, _) if let Some(most) = capacity(keys) => {
            return insert(values, most, seen.entry(path).or_default());
        }
        DataType::Struct(fields) => {
            let mut parts = values.as_struct().columns().iter().zip(fields).enumerate();
            return parts
                .try_for_each(|(at, (part, field))| count(part, field.data_type(), [&path[..], &[at]].concat(), seen));
        }
        DataType::List(item) => {
            let (lists, offsets) = (values.as_list::<i32>(), values.as_list::<i32>().offsets());
            (between(lists.values(), offsets[0].into(), offsets[lists.len()].into()), item)
        }
        DataType::LargeList(item) => {
            let lists = values.as_list::<i64>();
            (between(lists.values(), lists.offsets()[0], lists.offsets()[lists.len()]), item)
        }
        DataType::Map(entry, _) => {
            let maps = values.as_map();
            (between(maps.entries(), maps.offsets()[0].into(), maps.offsets()[maps.len()].into()), entry)
        }
        DataType::FixedSizeList(item, _) => (values.as_fixed_size_list().values().clone(), item),
        _ => return Ok(()),
    };
    count(&items, item.data_type(), path, seen)
}

fn insert(values: &ArrayRef, most: usize, seen: &mut HashSet<Vec<u8>>) -> Result<(), BoxError> {
    let mut insert = |value: &[u8]| -> Result<(), BoxError> {
        if !seen.contains(value) && seen.insert(value.to_vec()) && seen.len() > most {
            let reason = "which is all that the dictionary keys of the folder's files can number";
            return Err(format!("the rows to add have over {most} different values, {reason}").into());
        }
        Ok(())
    };
    let width = match values.data_type() {
        DataType::Boolean | DataType::Null => return Ok(()),
        DataType::FixedSizeBinary(width) => Some(*width as usize),
        other => other.primitive_width(),
    };
    let Some(width) = width else {
        return cast(values, &DataType::BinaryView)?.as_binary_view().iter().flatten().try_for_each(insert);
    };
    let data = values.to_data();
    let mut rows = (0..values.len()).filter(|&row| values.is_valid(row));
    rows.try_for_each(|row| insert(&data.buffers()[0][(data.offset() + row) * width..][..width]))
}
