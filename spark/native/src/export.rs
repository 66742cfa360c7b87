//! A column for the JVM's Arrow vectors, through the Arrow C data interface.

use std::ptr;
use std::sync::{Arc, Mutex};

use farro_kernels::compat::cast::cast;
use farro_kernels::compat::take::take;
use farro_plan::arrow::array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use farro_plan::arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use farro_plan::arrow::schema::{DataType, FieldRef};
use jni::objects::JLongArray;

use crate::boundary::{Result, longs, methods};
use crate::handles::{self, lock};

/// The JVM moves the contents out of these. Whatever it leaves is released with the handle.
type Exported = Mutex<(FFI_ArrowSchema, FFI_ArrowArray)>;

/// The field in the layout of Spark's own Arrow vectors.
fn plain(field: &FieldRef) -> FieldRef {
    Arc::new(field.as_ref().clone().with_data_type(match field.data_type() {
        DataType::BinaryView | DataType::Dictionary(..) => DataType::Binary,
        DataType::List(item) => DataType::List(plain(item)),
        DataType::Map(entries, sorted) => DataType::Map(plain(entries), *sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(plain).collect()),
        other => other.clone(),
    }))
}

fn to_plain(column: &ArrayRef, field: &FieldRef) -> Result<ArrayRef> {
    // Arrow's Java library ignores an array's offset, which a slice of booleans has. A slice of a list still has the
    // items of all the other rows, and a cast would copy them.
    let own = match column.data_type().is_nested() || column.offset() > 0 {
        true => take(column, &UInt32Array::from_iter_values(0..column.len() as u32), None)?,
        false => column.clone(),
    };
    Ok(cast(&own, field.data_type())?)
}

methods! {
    fn exportColumn(_, batch: i64, column: i32) -> i64 {
        let batch = handles::get::<RecordBatch>(batch)?.project(&[column as usize])?;
        let field = plain(&batch.schema_ref().fields()[0]);
        let array = FFI_ArrowArray::new(&to_plain(batch.column(0), &field)?.to_data());
        Ok(handles::insert(Exported::new((FFI_ArrowSchema::try_from(&field)?, array))))
    }

    fn exportedAddresses(env, exported: i64) -> JLongArray<'jvm> {
        let exported = handles::get::<Exported>(exported)?;
        let (schema, array) = &mut *lock(&exported);
        longs(env, &[ptr::from_mut(schema).expose_provenance() as u64, ptr::from_mut(array).expose_provenance() as u64])
    }
}
