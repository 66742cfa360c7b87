//! Batches as the messages of an Arrow stream, which is how Spark exchanges them with Python.
//!
//! A record batch's message names no types. So strings cross as binary, and are never checked for UTF-8, as in Spark.

use std::sync::Arc;

use farro_kernels::compat::boolean::is_null;
use farro_kernels::compat::cast::cast;
use farro_kernels::compat::nullif::nullif;
use farro_kernels::compat::take::take;
use farro_plan::arrow::array::cast::AsArray;
use farro_plan::arrow::array::{
    Array, ArrayRef, Decimal128Array, ListArray, MapArray, RecordBatch, RecordBatchOptions, StructArray, UInt32Array,
    make_array, new_null_array,
};
use farro_plan::arrow::data::ArrayData;
use farro_plan::arrow::ipc::MetadataVersion;
use farro_plan::arrow::ipc::reader::StreamReader;
use farro_plan::arrow::ipc::writer::{IpcWriteOptions, StreamWriter};
use farro_plan::arrow::schema::{ArrowError, DataType, SchemaRef};
use jni::objects::JByteArray;

use crate::boundary::{length, methods};
use crate::{handles, plans};

type Result<T> = std::result::Result<T, ArrowError>;

/// The same values under another type that Spark stores alike. A null struct has null fields, as Spark writes it.
fn convert(column: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    Ok(match (column.data_type(), to) {
        (DataType::Null, _) | (_, DataType::Null) => new_null_array(to, column.len()),
        (DataType::Struct(_), DataType::Struct(fields)) => {
            let mask = (column.null_count() > 0).then(|| is_null(column)).transpose()?;
            let parts = column.as_struct().columns().iter().zip(fields).map(|(part, field)| match &mask {
                Some(mask) if !part.data_type().is_null() => convert(&nullif(part, mask)?, field.data_type()),
                _ => convert(part, field.data_type()),
            });
            Arc::new(StructArray::try_new(fields.clone(), parts.collect::<Result<_>>()?, column.nulls().cloned())?)
        }
        (DataType::List(_), DataType::List(item)) => {
            let (_, offsets, items, nulls) = column.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::try_new(item.clone(), offsets, convert(&items, item.data_type())?, nulls)?)
        }
        (DataType::Map(..), DataType::Map(entry, sorted)) => {
            let (_, offsets, entries, nulls, _) = column.as_map().clone().into_parts();
            let entries = convert(&(Arc::new(entries) as ArrayRef), entry.data_type())?;
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries.as_struct().clone(), nulls, *sorted)?)
        }
        (from, _) if from.is_primitive() && from.primitive_width() == to.primitive_width() => {
            make_array(column.to_data().into_builder().data_type(to.clone()).build()?)
        }
        _ => cast(column, to)?,
    })
}

fn convert_batch(columns: &[ArrayRef], rows: usize, schema: SchemaRef) -> Result<RecordBatch> {
    let columns = columns.iter().zip(schema.fields()).map(|(column, field)| convert(column, field.data_type()));
    let columns = columns.collect::<Result<_>>()?;
    RecordBatch::try_new_with_options(schema, columns, &RecordBatchOptions::new().with_row_count(Some(rows)))
}

/// The column without the items of other rows, and of null ones, which a list may hold.
fn compact(column: &ArrayRef) -> Result<ArrayRef> {
    match column.data_type().is_nested() {
        true => take(column, &UInt32Array::from_iter_values(0..column.len() as u32), None),
        false => Ok(column.clone()),
    }
}

/// Arrow's reader checks all else.
fn check_decimals(column: &ArrayData) -> Result<()> {
    if let DataType::Decimal128(precision, _) = column.data_type() {
        Decimal128Array::from(column.clone()).validate_decimal_precision(*precision)?;
    }
    column.child_data().iter().try_for_each(check_decimals)
}

fn read(stream: &[u8], schema: SchemaRef) -> Result<Option<RecordBatch>> {
    let Some(batch) = StreamReader::try_new(stream, None)?.next().transpose()? else { return Ok(None) };
    batch.columns().iter().try_for_each(|column| check_decimals(&column.to_data()))?;
    convert_batch(batch.columns(), batch.num_rows(), schema).map(Some)
}

methods! {
    fn toArrow(env, header: JByteArray<'jvm>, batch: i64, as_struct: u8) -> JByteArray<'jvm> {
        let schema = StreamReader::try_new(&*env.convert_byte_array(header)?, None)?.schema();
        let batch = handles::get::<RecordBatch>(batch)?;
        let mut columns = batch.columns().iter().map(compact).collect::<Result<Vec<_>>>()?;
        if as_struct != 0 {
            columns = vec![Arc::new(StructArray::try_new(batch.schema().fields().clone(), columns, None)?)];
        }
        let options = IpcWriteOptions::try_new(8, false, MetadataVersion::V5)?;
        let mut writer = StreamWriter::try_new_with_options(Vec::new(), &schema, options)?;
        writer.get_mut().clear();
        writer.write(&convert_batch(&columns, batch.num_rows(), schema)?)?;
        length(writer.get_ref().len())?;
        Ok(env.byte_array_from_slice(writer.get_ref())?)
    }

    fn fromArrow(env, schema: JByteArray<'jvm>, stream: JByteArray<'jvm>) -> i64 {
        let batch = read(&env.convert_byte_array(stream)?, plans::schema(env, &schema)?);
        Ok(batch.ok().flatten().map_or(0, handles::insert))
    }
}
