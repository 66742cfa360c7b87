//! Arrays and batches as expressions take and yield them: a column has its logical type, or is a dictionary of it.

use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use farro_kernels::arrow::buffer::{BooleanBuffer, NullBuffer};
use farro_kernels::arrow::schema::{Field, Schema, SchemaRef};
pub use farro_kernels::spark::values::{flatten, primitive};

use crate::Result;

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

/// The rows in which none of the columns is null, or `None` if that is all of them.
pub fn rows_without_nulls<'a>(columns: impl IntoIterator<Item = &'a ArrayRef>) -> Option<NullBuffer> {
    let nulls = columns.into_iter().filter_map(|column| column.logical_nulls()).filter(|nulls| nulls.null_count() > 0);
    nulls.reduce(|all, nulls| NullBuffer::new(all.inner() & nulls.inner()))
}
