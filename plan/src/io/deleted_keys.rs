//! The keys of the rows that a table format has deleted by their values, as Iceberg's equality deletes do.

use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, Float32Array, Float64Array, RecordBatch, UInt32Array};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::{DataType, Field, FieldRef, Fields, Schema};
use farro_kernels::compat::cmp::eq;
use farro_kernels::slice::table::ABSENT;
use farro_kernels::spark::compare::{FloatOrder, null_safe_eq};
use farro_kernels::spark::join::JoinTable;

use crate::{Result, batch};

/// A set of keys, for [`ParquetSplit::with_deleted_keys`](crate::ParquetSplit::with_deleted_keys). Splits can share it.
///
/// Values are equal as Java's boxed ones are: a null equals a null and a NaN equals any NaN, but -0.0 is not 0.0.
///
/// ```
/// use std::sync::Arc;
///
/// use farro_plan::arrow::array::{ArrayRef, Int64Array, RecordBatch};
/// use farro_plan::{DeletedKeys, ParquetSplit};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/field_ids.parquet");
/// let keys = RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from(vec![Some(3), None])) as ArrayRef)])?;
/// let keys = Arc::new(DeletedKeys::new(&keys.schema(), &[keys])?);
/// let split = ParquetSplit::open(path, 0..u64::MAX)?.with_deleted_keys(keys);
/// # Ok::<(), farro_plan::BoxError>(())
/// ```
#[derive(Debug)]
pub struct DeletedKeys {
    fields: Fields,
    table: JoinTable,
}

impl DeletedKeys {
    /// Each row is a key. The columns have the names of the table's, and its types as a plan has them. None is nested.
    pub fn new(schema: &Schema, batches: &[RecordBatch]) -> Result<Self> {
        let keys = batch::concat(schema, batches)?;
        // Where no null can match, one column of integers gets a faster table.
        let is_null_safe = keys.columns().iter().any(|column| column.logical_null_count() > 0);
        let columns = with_signs(keys.columns())?;
        let table = JoinTable::new(&columns, &vec![is_null_safe; columns.len()], keys.num_rows(), None)?;
        Ok(Self { fields: schema.fields().clone(), table })
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.table.bytes()
    }

    /// The positions of its columns among `columns`, to which it adds those that are not there.
    pub(super) fn columns_in(&self, columns: &mut Vec<FieldRef>) -> Vec<usize> {
        let position = |key: &FieldRef| {
            let is_key = |column: &FieldRef| column.name() == key.name() && column.data_type() == key.data_type();
            columns.iter().position(is_key).unwrap_or_else(|| {
                columns.push(Arc::new(Field::new(key.name(), key.data_type().clone(), true)));
                columns.len() - 1
            })
        };
        self.fields.iter().map(position).collect()
    }

    /// A bit for each of the `rows` rows of `columns` whose key is not deleted.
    pub(super) fn remaining(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanBuffer> {
        let mut ids = vec![0; rows];
        self.table.find(&with_signs(columns)?, None, &mut ids)?;
        Ok(eq(&UInt32Array::from(ids), &UInt32Array::new_scalar(ABSENT))?.into_parts().0)
    }
}

/// The columns, and for each one of floats another that tells -0.0 from 0.0, which the table takes for one key.
fn with_signs(columns: &[ArrayRef]) -> Result<Vec<ArrayRef>> {
    let mut all = columns.to_vec();
    for column in columns {
        all.push(Arc::new(match column.data_type() {
            DataType::Float32 => null_safe_eq(column, &Float32Array::new_scalar(-0.0), FloatOrder::Total)?,
            DataType::Float64 => null_safe_eq(column, &Float64Array::new_scalar(-0.0), FloatOrder::Total)?,
            _ => continue,
        }));
    }
    Ok(all)
}
