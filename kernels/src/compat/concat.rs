//! `arrow_select::concat`: joins arrays end to end.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, FieldRef, SchemaRef};
use arrow_select::concat as arrow;
use bytemuck::Pod;

use super::builder::{BitsBuilder, StringsBuilder, Validity, ViewsBuilder};
use super::or_arrow;
use crate::Result;
use crate::datum::primitive;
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
    let data_type = first.data_type();
    if others.is_empty() || others.iter().any(|array| array.data_type() != data_type) {
        return Ok(None);
    }
    let rows = arrays.iter().fold(0usize, |rows, array| rows.saturating_add(array.len()));
    macro_rules! primitives {
        ($of:ty) => {
            primitives::<$of>(arrays, rows)?
        };
    }
    Ok(Some(downcast_primitive!(
        data_type => (primitives),
        DataType::Boolean => {
            let mut bits = BitsBuilder::new(rows);
            arrays.iter().try_for_each(|array| bits.push(array.as_boolean().values().into()))?;
            Arc::new(BooleanArray::new(bits.finish(), nulls(arrays, rows)?))
        }
        DataType::Utf8 => strings::<Utf8Type>(arrays, rows)?,
        DataType::LargeUtf8 => strings::<LargeUtf8Type>(arrays, rows)?,
        DataType::Binary => strings::<BinaryType>(arrays, rows)?,
        DataType::LargeBinary => strings::<LargeBinaryType>(arrays, rows)?,
        DataType::Utf8View => views::<StringViewType>(arrays, rows)?,
        DataType::BinaryView => views::<BinaryViewType>(arrays, rows)?,
        DataType::List(field) => lists::<i32>(field, arrays, rows)?,
        DataType::LargeList(field) => lists::<i64>(field, arrays, rows)?,
        DataType::Struct(fields) => {
            let column = |field| concat(&Vec::from_iter(arrays.iter().map(|of| of.as_struct().column(field).as_ref())));
            let columns = (0..fields.len()).map(column).collect::<Result<_, _>>()?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls(arrays, rows)?, rows)?)
        }
        _ => return Ok(None)
    )))
}

fn primitives<T: ArrowPrimitiveType>(arrays: &[&dyn Array], rows: usize) -> Result<ArrayRef> {
    let (mut values, mut validity) = (Vec::with_capacity(rows), Validity::new(rows));
    for array in arrays.iter().map(|array| array.as_primitive::<T>()) {
        values.extend_from_slice(array.values());
        validity.push(array.nulls(), array.len())?;
    }
    Ok(primitive(arrays[0].data_type(), values.into(), validity.finish()))
}

fn strings<T: ByteArrayType<Offset: Pod>>(arrays: &[&dyn Array], rows: usize) -> Result<ArrayRef> {
    let arrays = arrays.iter().map(|array| array.as_bytes::<T>());
    let bytes = arrays.clone().map(|array| (array.value_offsets()[array.len()] - array.value_offsets()[0]).as_usize());
    let bytes = bytes.fold(0, usize::saturating_add);
    T::Offset::from_usize(bytes).ok_or_else(|| ArrowError::OffsetOverflowError(bytes))?;
    let (mut strings, mut validity) = (StringsBuilder::new(rows, bytes), Validity::new(rows));
    for array in arrays {
        strings.push_all(array.into())?;
        validity.push(array.nulls(), array.len())?;
    }
    // SAFETY: each row is a whole row of an array of this type.
    Ok(unsafe { strings.finish::<T>(validity.finish()) })
}

fn views<T: ByteViewType>(arrays: &[&dyn Array], rows: usize) -> Result<ArrayRef> {
    let (mut views, mut validity) = (ViewsBuilder::new(rows), Validity::new(rows));
    for array in arrays.iter().map(|array| array.as_byte_view::<T>()) {
        views.push_sharing(array.into())?;
        validity.push(array.nulls(), array.len())?;
    }
    // SAFETY: each row is a row of an array of this type.
    Ok(unsafe { views.finish::<T>(validity.finish()) })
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
