//! Batches as operators pass them on: how they are made, measured and kept.
//!
//! A batch's own schema only records the layout that its columns happen to have; the logical types are the plan's.

mod size;

use std::sync::Arc;

use farro_kernels::arrow::array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Int32Array, RecordBatch, UInt32Array, new_empty_array,
};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::{DataType, Schema};
use farro_kernels::compat::concat::concat as join;
use farro_kernels::compat::filter::filter_record_batch;
use farro_kernels::compat::take::{take, take_arrays};

pub(crate) use farro_expr::array::{batch as new, flatten, positions, primitive, rows_without_nulls, with_schema};

pub(crate) use self::size::{LIMITS, RowSizes, bytes, cuts, rows_that_fit, slices, widest_row};
use crate::Result;

/// The most rows in a batch that an operator makes.
pub(crate) const MAX_ROWS: usize = 8192;

/// The most bytes in a batch that an operator makes, unless one row alone is larger.
pub(crate) const MAX_BYTES: usize = 16 << 20;

/// Strings stay a dictionary if it is this small, so that work on its values costs less than work on a batch's rows.
pub(crate) const MAX_DICTIONARY: usize = MAX_ROWS / 4;

/// A scan keeps one with more values too, up to this size, if the rows repeat them. Writers stop at about half of it.
pub(crate) const MAX_DICTIONARY_BYTES: usize = 2 << 20;

pub(crate) fn filter(batch: &RecordBatch, mask: BooleanBuffer) -> Result<RecordBatch> {
    Ok(filter_record_batch(batch, &BooleanArray::new(mask, None))?)
}

pub(crate) fn take_rows(batch: &RecordBatch, rows: Vec<u32>) -> Result<RecordBatch> {
    let rows = UInt32Array::from(rows);
    Ok(new(take_arrays(batch.columns(), &rows, None)?, rows.len()))
}

/// The values at `codes`. Strings come as a dictionary if there are few of them for so many codes.
pub(crate) fn gather(values: &ArrayRef, codes: &UInt32Array) -> Result<ArrayRef> {
    if values.len() <= MAX_DICTIONARY.min(codes.len() / 2) {
        dictionary(values, codes)
    } else {
        Ok(take(values, codes, None)?)
    }
}

/// The values at `codes`: as a dictionary if they are strings or bytes with no null, which is the one kind that operators take.
pub(crate) fn dictionary(values: &ArrayRef, codes: &UInt32Array) -> Result<ArrayRef> {
    let count = values.len().min(i32::MAX as usize);
    let fits = matches!(values.data_type(), DataType::Utf8View | DataType::BinaryView)
        && values.null_count() == 0
        && farro_kernels::slice::aggregate::max(codes.values(), None)?.is_some_and(|code| (code as usize) < count);
    if !fits {
        return Ok(take(values, codes, None)?);
    }
    let codes = Int32Array::new(codes.values().inner().clone().into(), codes.nulls().cloned());
    // SAFETY: every code is the position of a value, and is not negative as an `i32`.
    Ok(Arc::new(unsafe { DictionaryArray::new_unchecked(codes, values.clone()) }))
}

/// All the rows of `batches` as one batch. A lone batch keeps its dictionaries.
pub(crate) fn concat(schema: &Schema, batches: &[RecordBatch]) -> Result<RecordBatch> {
    if let [only] = batches {
        return Ok(only.clone());
    }
    let columns = schema.fields().iter().enumerate().map(|(index, field)| {
        let parts = batches.iter().map(|batch| flatten(batch.column(index))).collect::<Result<Vec<_>, _>>()?;
        let parts: Vec<_> = parts.iter().map(AsRef::as_ref).collect();
        if parts.is_empty() { Ok(new_empty_array(field.data_type())) } else { Ok(join(&parts)?) }
    });
    Ok(new(columns.collect::<Result<_>>()?, batches.iter().map(RecordBatch::num_rows).sum()))
}

/// The same values, no longer holding on to the pages and dictionaries that a filter or a join picked them from.
pub(crate) fn compact(column: &ArrayRef) -> Result<ArrayRef> {
    Ok(farro_kernels::spark::size::compact(column)?)
}

/// Compacts a batch that is to be kept for long.
pub(crate) fn retain(batch: &RecordBatch) -> Result<RecordBatch> {
    Ok(new(batch.columns().iter().map(compact).collect::<Result<_>>()?, batch.num_rows()))
}

#[cfg(test)]
mod tests {
    use farro_kernels::arrow::array::StringViewArray;
    use farro_kernels::arrow::array::cast::AsArray;

    use super::*;

    #[test]
    fn unchecked_dictionaries_are_valid_and_a_code_past_the_values_is_an_error() {
        let values: ArrayRef = Arc::new(StringViewArray::from(vec!["no", "yes"]));
        let array = dictionary(&values, &vec![Some(1), None, Some(0)].into()).unwrap();
        array.to_data().validate_full().unwrap();
        assert_eq!(array.as_any_dictionary().keys(), &Int32Array::from(vec![Some(1), None, Some(0)]) as &dyn Array);
        assert!([2, u32::MAX].iter().all(|&code| dictionary(&values, &vec![0, code].into()).is_err()));
    }
}
