//! Batches at rest in the JVM, as blocks for each column, so that a reader decodes only those that it wants.

use std::sync::Arc;

use farro_kernels::compat::aggregate::{max, max_binary_view, max_boolean, min, min_binary_view, min_boolean};
use farro_kernels::compat::concat::concat;
use farro_kernels::slice::Bitmap;
use farro_kernels::slice::aggregate::{Summable, spark_max, spark_min};
use farro_plan::arrow::array::cast::AsArray;
use farro_plan::arrow::array::types::{Float32Type, Float64Type};
use farro_plan::arrow::array::{
    Array, ArrayRef, ArrowNumericType, BinaryViewArray, BooleanArray, PrimitiveArray, RecordBatch, RecordBatchOptions,
    downcast_primitive_array, new_null_array,
};
use farro_plan::arrow::schema::{DataType, SchemaRef};
use farro_shuffle::{Codec, Decoder, ReadOptions, WriteOptions};
use jni::objects::{JByteArray, JLongArray, JObject, JObjectArray};

use crate::batches::size_as_rows;
use crate::boundary::{Result, length, longs, methods};
use crate::{blocks, handles, plans};

/// The least and the greatest value in Spark's order, or two nulls.
fn bounds(column: &ArrayRef) -> Result<ArrayRef> {
    fn pair<T: ArrowNumericType>(column: &PrimitiveArray<T>, bounds: [Option<T::Native>; 2]) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::from_iter(bounds).with_data_type(column.data_type().clone()))
    }
    fn floats<T: ArrowNumericType<Native: Summable>>(column: &PrimitiveArray<T>) -> Result<ArrayRef> {
        let valid = column.nulls().map(Bitmap::from);
        Ok(pair(column, [spark_min(column.values(), valid)?, spark_max(column.values(), valid)?]))
    }
    Ok(match column.data_type() {
        DataType::Float32 => floats(column.as_primitive::<Float32Type>())?,
        DataType::Float64 => floats(column.as_primitive::<Float64Type>())?,
        DataType::Boolean => {
            Arc::new(BooleanArray::from_iter([min_boolean, max_boolean].map(|bound| bound(column.as_boolean()))))
        }
        DataType::BinaryView => {
            let column = column.as_binary_view();
            Arc::new(BinaryViewArray::from_iter([min_binary_view(column), max_binary_view(column)]))
        }
        _ => downcast_primitive_array!(
            column => pair(column, [min(column), max(column)]),
            other => new_null_array(other, 2),
        ),
    })
}

/// What Spark's own cache would count for a batch of one column. For a nested one it is an estimate.
fn size_in_spark(batch: &RecordBatch) -> u64 {
    let column = batch.column(0);
    let values = column.len() - column.null_count();
    let bytes = match column.data_type() {
        nested if nested.is_nested() => return size_as_rows(batch),
        DataType::BinaryView => column.as_binary_view().iter().flatten().map(|value| 4 + value.len()).sum(),
        flat => values * flat.primitive_width().map_or(1, |width| width.min(8)),
    };
    (bytes + 4 * column.null_count()) as u64
}

fn decode(schema: SchemaRef, blocks: Vec<u8>, rows: usize) -> Result<ArrayRef> {
    let whole = ReadOptions::default().with_batch_rows(rows).with_batch_bytes(usize::MAX);
    let (mut decoder, mut parts) = (Decoder::new(schema, whole)?, Vec::new());
    decoder.push_buffer(blocks.into());
    decoder.end();
    while let Some(batch) = decoder.next_batch()? {
        parts.push(batch.column(0).clone());
    }
    Ok(concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)))?)
}

methods! {
    fn encodeColumns(env, schema: JByteArray<'jvm>, batch: i64, compressed: u8) -> JObjectArray<'jvm> {
        let (schema, batch) = (plans::schema(env, &schema)?, handles::get::<RecordBatch>(batch)?);
        let options = WriteOptions::default().with_codec(if compressed == 0 { Codec::None } else { Codec::default() });
        let columns = env.new_object_array(length(batch.num_columns())?, "[B", JObject::null())?;
        for at in 0..batch.num_columns() {
            let bytes = blocks::to_blocks(schema.project(&[at])?.into(), &batch.project(&[at])?, options.clone())?;
            let bytes = env.byte_array_from_slice(&bytes)?;
            env.set_object_array_element(&columns, length(at)?, &bytes)?;
            env.delete_local_ref(bytes)?;
        }
        Ok(columns)
    }

    fn decodeColumns(env, schema: JByteArray<'jvm>, blocks: JObjectArray<'jvm>, rows: i32) -> i64 {
        let (schema, rows, mut columns) = (plans::schema(env, &schema)?, rows as usize, Vec::new());
        for at in 0..schema.fields().len() {
            let bytes = JByteArray::from(env.get_object_array_element(&blocks, length(at)?)?);
            columns.push(decode(schema.project(&[at])?.into(), env.convert_byte_array(&bytes)?, rows)?);
            env.delete_local_ref(bytes)?;
        }
        let counted = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(handles::insert(RecordBatch::try_new_with_options(schema, columns, &counted)?))
    }

    fn columnBounds(_, batch: i64) -> i64 {
        let batch = handles::get::<RecordBatch>(batch)?;
        let columns = batch.columns().iter().map(bounds).collect::<Result<_>>()?;
        Ok(handles::insert(RecordBatch::try_new(batch.schema(), columns)?))
    }

    fn columnSizes(env, batch: i64) -> JLongArray<'jvm> {
        let (batch, mut sizes) = (handles::get::<RecordBatch>(batch)?, Vec::new());
        for (at, column) in batch.columns().iter().enumerate() {
            sizes.extend([column.null_count() as u64, size_in_spark(&batch.project(&[at])?)]);
        }
        longs(env, &sizes)
    }
}
