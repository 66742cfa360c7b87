//! A batch's size, its columns, and its conversion to and from `UnsafeRow`s.

use farro_kernels::slice::aggregate;
use farro_kernels::spark::hash;
use farro_plan::arrow::array::cast::AsArray;
use farro_plan::arrow::array::{Array, RecordBatch};
use farro_plan::arrow::schema::DataType;
use farro_shuffle::RowConverter;
use jni::objects::{JByteArray, JIntArray};

use crate::boundary::{Error, indices, length, methods};
use crate::{handles, plans};

/// About what the batch would take as `UnsafeRow`s, which is the size that Spark's thresholds are set for.
pub fn size_as_rows(batch: &RecordBatch) -> u64 {
    fn variable(column: &dyn Array) -> usize {
        let rows = column.len();
        match column.data_type() {
            DataType::BinaryView => column.as_binary_view().lengths().map(|len| len.next_multiple_of(8) as usize).sum(),
            DataType::Dictionary(..) => {
                let values = column.as_any_dictionary().values();
                let sample = values.slice(0, values.len().min(64));
                variable(&sample) * rows / sample.len().max(1)
            }
            DataType::Decimal128(19.., _) => 16 * rows,
            DataType::Struct(_) => column.as_struct().columns().iter().map(|field| 8 * rows + variable(field)).sum(),
            DataType::List(_) => items(column.as_list::<i32>().value_offsets(), column.as_list::<i32>().values()),
            DataType::Map(..) => items(column.as_map().value_offsets(), column.as_map().entries()),
            _ => 0,
        }
    }
    fn items(offsets: &[i32], values: &dyn Array) -> usize {
        let values = values.slice(offsets[0] as usize, (offsets[offsets.len() - 1] - offsets[0]) as usize);
        16 * (offsets.len() - 1) + 8 * values.len() + variable(&values)
    }
    let fixed = 8 * (batch.num_columns().div_ceil(64) + batch.num_columns()) * batch.num_rows();
    (fixed + batch.columns().iter().map(|column| variable(column)).sum::<usize>()) as u64
}

methods! {
    fn rowCount(_, batch: i64) -> i32 {
        length(handles::get::<RecordBatch>(batch)?.num_rows())
    }

    fn sizeAsRows(_, batch: i64) -> i64 {
        Ok(size_as_rows(&*handles::get(batch)?) as i64)
    }

    fn checksum(_, batch: i64) -> i64 {
        let batch = handles::get::<RecordBatch>(batch)?;
        let mut hashes = vec![hash::SEED.into(); batch.num_rows()];
        hash::xxhash64(batch.columns(), &mut hashes)?;
        Ok(aggregate::sum(&hashes, None)?.unwrap_or(0) as i64)
    }

    fn project(env, batch: i64, columns: JIntArray<'jvm>) -> i64 {
        Ok(handles::insert(handles::get::<RecordBatch>(batch)?.project(&indices(env, &columns)?)?))
    }

    fn newConverter(env, schema: JByteArray<'jvm>) -> i64 {
        Ok(handles::insert(RowConverter::new(plans::schema(env, &schema)?)?))
    }

    fn toRows(env, converter: i64, batch: i64, offsets: JIntArray<'jvm>) -> JByteArray<'jvm> {
        let rows = handles::get::<RowConverter>(converter)?.to_rows(&*handles::get(batch)?)?;
        env.set_int_array_region(offsets, 0, rows.value_offsets())?;
        Ok(env.byte_array_from_slice(rows.value_data())?)
    }

    fn fromRows(env, converter: i64, bytes: JByteArray<'jvm>, offsets: JIntArray<'jvm>) -> i64 {
        let offsets = indices(env, &offsets)?;
        let mut copied = vec![0; offsets.last().copied().filter(|&end| length(end).is_ok()).unwrap_or(0)];
        env.get_byte_array_region(bytes, 0, &mut copied)?;
        let rows = offsets.windows(2).map(|ends| copied.get(ends[0]..ends[1]).map(bytemuck::cast_slice));
        let rows: Vec<_> = rows.collect::<Option<_>>().ok_or(Error::Internal("a row's offsets are wrong".into()))?;
        Ok(handles::insert(handles::get::<RowConverter>(converter)?.to_batch(rows)?))
    }
}
