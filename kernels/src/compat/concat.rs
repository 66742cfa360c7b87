//! `arrow_select::concat`: joins arrays end to end.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericListArray, OffsetSizeTrait, RecordBatch, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, FieldRef, SchemaRef};
use arrow_select::concat as arrow;
use bytemuck::Pod;

use super::builder::{Builder, Plan, Validity, string_bytes};
use super::or_arrow;
use crate::Result;
use crate::slice::runs;
use crate::writer::collect_vec;

/// The rows of all the arrays, which have one type. Views share their arrays' buffers.
///
/// ```
/// use farro_kernels::arrow::array::{StringArray, cast::AsArray};
/// use farro_kernels::compat::concat::concat;
///
/// let all = concat(&[&StringArray::from(vec!["rye"]), &StringArray::from(vec![None, Some("farro")])])?;
/// assert_eq!(all.as_string(), &StringArray::from(vec![Some("rye"), None, Some("farro")]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn concat(arrays: &[&dyn Array]) -> Result<ArrayRef, ArrowError> {
    or_arrow(join(arrays), || arrow::concat(arrays))
}

/// The rows of all the batches, as a batch of `schema`.
///
/// ```
/// # use farro_kernels::{arrow::array::record_batch, compat::concat::concat_batches};
/// let batch = record_batch!(("n", Int32, [7, 8]))?;
/// assert_eq!(concat_batches(&batch.schema(), [&batch.slice(0, 1), &batch.slice(1, 1)])?, batch);
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn concat_batches<'a>(
    schema: &SchemaRef,
    input_batches: impl IntoIterator<Item = &'a RecordBatch>,
) -> Result<RecordBatch, ArrowError> {
    let (batches, fields) = (Vec::from_iter(input_batches), schema.fields().len());
    if let Some(short) = batches.iter().find(|batch| batch.num_columns() < fields) {
        let columns = short.num_columns();
        return Err(ArrowError::InvalidArgumentError(format!(
            "A batch has {columns} columns, but the schema has {fields}"
        )));
    } else if fields == 0 || batches.is_empty() {
        return arrow::concat_batches(schema, batches);
    }
    let column = |field| concat(&Vec::from_iter(batches.iter().map(|batch| batch.column(field).as_ref())));
    RecordBatch::try_new(schema.clone(), (0..fields).map(column).collect::<Result<_, _>>()?)
}

fn join(arrays: &[&dyn Array]) -> Result<Option<ArrayRef>> {
    let [first, others @ ..] = arrays else { return Ok(None) };
    let (data_type, rows) =
        (first.data_type(), arrays.iter().fold(0usize, |rows, array| rows.saturating_add(array.len())));
    if others.is_empty() || others.iter().any(|array| array.data_type() != data_type) {
        return Ok(None);
    }
    let bytes = if data_type.is_primitive() { 0 } else { arrays.iter().map(|&array| string_bytes(array)).sum() };
    if matches!(data_type, DataType::Utf8 | DataType::Binary) && i32::try_from(bytes).is_err() {
        return Ok(None);
    }
    if let Some(mut builder) = Builder::new(data_type, Plan { rows, bytes, compacts: false }) {
        arrays.iter().try_for_each(|&array| builder.push(array, None))?;
        return Ok(Some(builder.finish()));
    }
    Ok(Some(match data_type {
        DataType::List(field) => lists::<i32>(field, arrays, rows)?,
        DataType::LargeList(field) => lists::<i64>(field, arrays, rows)?,
        DataType::Struct(fields) => {
            let column = |field| concat(&Vec::from_iter(arrays.iter().map(|of| of.as_struct().column(field).as_ref())));
            let columns = (0..fields.len()).map(column).collect::<Result<_, _>>()?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls(arrays, rows)?, rows)?)
        }
        _ => return Ok(None),
    }))
}

fn nulls(arrays: &[&dyn Array], rows: usize) -> Result<Option<NullBuffer>> {
    let mut validity = Validity::new(rows);
    arrays.iter().try_for_each(|array| validity.push(array.nulls(), array.len()))?;
    Ok(validity.finish())
}

fn lists<O: OffsetSizeTrait + Pod>(field: &FieldRef, arrays: &[&dyn Array], rows: usize) -> Result<ArrayRef> {
    let (mut parts, mut total) = (Vec::with_capacity(arrays.len()), 0usize);
    let offsets = collect_vec(rows + 1, |out| {
        out.push(O::zero());
        arrays.iter().try_for_each(|array| {
            let (lists, base) = (array.as_list::<O>(), O::usize_as(total));
            let (offsets, elements) = (lists.value_offsets(), lists.values());
            let (start, len) = (offsets[0].as_usize(), (offsets[lists.len()] - offsets[0]).as_usize());
            total += len;
            O::from_usize(total).ok_or_else(|| ArrowError::OffsetOverflowError(total))?;
            parts.push(if len == elements.len() { elements.clone() } else { elements.slice(start, len) });
            runs::offsets(std::slice::from_ref(&(0..lists.len())), offsets, base, out)
        })
    })?;
    let elements = concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)))?;
    // SAFETY: the offsets start at 0, and each adds a list's length.
    let offsets = unsafe { OffsetBuffer::new_unchecked(offsets.into()) };
    Ok(Arc::new(GenericListArray::try_new(field.clone(), offsets, elements, nulls(arrays, rows)?)?))
}
