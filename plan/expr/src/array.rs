//! Arrays and batches as expressions take and yield them: a column has its logical type, or is a dictionary of it.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{
    ArrayRef, ArrowPrimitiveType, PrimitiveArray, RecordBatch, RecordBatchOptions, downcast_primitive, make_array,
};
use farro_kernels::arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::schema::{DataType, Field, Schema, SchemaRef};
use farro_kernels::compat::take::take;

use crate::{Error, Result};

/// A batch of `rows` rows from columns in any layout.
pub fn batch(columns: Vec<ArrayRef>, rows: usize) -> RecordBatch {
    let fields: Vec<_> = columns.iter().map(|column| Field::new("", column.data_type().clone(), true)).collect();
    with_schema(&Arc::new(Schema::new(fields)), columns, rows).expect("an operator's columns are of one length")
}

/// A batch of `rows` rows from columns that `schema` describes.
pub fn with_schema(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}

/// The positions of the set bits.
pub fn positions(mask: &BooleanBuffer) -> Result<Vec<u32>> {
    let mut positions = vec![0; mask.count_set_bits()];
    farro_kernels::slice::filter::indices(mask.into(), &mut positions)?;
    Ok(positions)
}

/// The column in its logical type, with no dictionary.
pub fn flatten(column: &ArrayRef) -> Result<ArrayRef> {
    match column.as_any_dictionary_opt() {
        Some(dictionary) => Ok(take(dictionary.values(), dictionary.keys(), None)?),
        None => Ok(column.clone()),
    }
}

/// A column of a fixed-width type from the bytes of its values.
pub fn primitive(data_type: &DataType, values: Buffer, nulls: Option<NullBuffer>, rows: usize) -> Result<ArrayRef> {
    fn typed<T: ArrowPrimitiveType>(
        data_type: &DataType,
        mut values: Buffer,
        nulls: Option<NullBuffer>,
        rows: usize,
    ) -> Result<ArrayRef> {
        if values.len() / size_of::<T::Native>() < rows {
            return Err(Error::Internal(format!(
                "{} bytes are too few for {rows} values of {data_type}",
                values.len()
            )));
        } else if !values.as_ptr().cast::<T::Native>().is_aligned() {
            values = Buffer::from_slice_ref(values.as_slice());
        }
        Ok(Arc::new(
            PrimitiveArray::<T>::try_new(ScalarBuffer::new(values, 0, rows), nulls)?.with_data_type(data_type.clone()),
        ))
    }
    macro_rules! typed {
        ($type:ty) => {
            typed::<$type>(data_type, values, nulls, rows)
        };
    }
    downcast_primitive! {
        data_type => (typed),
        _ => {
            let data = ArrayData::builder(data_type.clone()).len(rows).add_buffer(values).nulls(nulls);
            Ok(make_array(data.align_buffers(true).build()?))
        }
    }
}

/// The rows in which none of the columns is null, or `None` if that is all of them.
pub fn rows_without_nulls<'a>(columns: impl IntoIterator<Item = &'a ArrayRef>) -> Option<NullBuffer> {
    let nulls = columns.into_iter().filter_map(|column| column.logical_nulls()).filter(|nulls| nulls.null_count() > 0);
    nulls.reduce(|all, nulls| NullBuffer::new(all.inner() & nulls.inner()))
}
