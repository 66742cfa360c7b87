//! Cuts and joins batches to the sizes that Spark's settings ask for.

use std::sync::{Arc, Mutex};

use farro_kernels::compat::cast::cast;
use farro_kernels::compat::coalesce::BatchCoalescer;
use farro_plan::arrow::array::cast::AsArray;
use farro_plan::arrow::array::{Array, RecordBatch, RecordBatchOptions};
use farro_plan::arrow::schema::{DataType, Field, Schema};
use jni::objects::JByteArray;

use crate::boundary::{Error, Result, length, methods};
use crate::handles::{self, lock};
use crate::plans;

struct Coalescer {
    batches: BatchCoalescer,
    bytes: usize,
    max_bytes: usize,
}

/// The bytes of a column in the layout of Spark's own Arrow vectors.
fn plain_size(column: &dyn Array) -> usize {
    fn items(offsets: &[i32], values: &dyn Array) -> usize {
        let values = values.slice(offsets[0] as usize, (offsets[offsets.len() - 1] - offsets[0]) as usize);
        4 * offsets.len() + plain_size(&values)
    }
    let bitmap = column.len().div_ceil(8);
    let values = match column.data_type() {
        DataType::BinaryView => column.as_binary_view().lengths().map(|len| 4 + len as usize).sum(),
        DataType::Struct(_) => column.as_struct().columns().iter().map(|field| plain_size(field)).sum(),
        DataType::List(_) => items(column.as_list::<i32>().value_offsets(), column.as_list::<i32>().values()),
        DataType::Map(..) => items(column.as_map().value_offsets(), column.as_map().entries()),
        flat => flat.primitive_width().map_or(bitmap, |width| width * column.len()),
    };
    bitmap + values
}

impl Coalescer {
    /// Takes as many of the first rows as there is room for, and at least one if it has none.
    fn append(&mut self, batch: &RecordBatch) -> Result<usize> {
        let schema = self.batches.schema();
        let columns =
            batch.columns().iter().zip(schema.fields()).map(|(column, field)| cast(column, field.data_type()));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let size = |rows| columns.iter().map(|column| plain_size(&column.slice(0, rows))).sum::<usize>();
        let room = self.max_bytes.saturating_sub(self.bytes);
        let (mut rows, mut bytes) = (batch.num_rows(), size(batch.num_rows()));
        if bytes > room {
            let fitting = Vec::from_iter(1..=rows).partition_point(|&rows| size(rows) <= room);
            rows = fitting.max(usize::from(self.batches.is_empty())).min(rows);
            bytes = size(rows);
        }
        let counted = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        self.batches.push_batch(RecordBatch::try_new_with_options(schema, columns, &counted)?.slice(0, rows))?;
        self.bytes += bytes;
        Ok(rows)
    }
}

fn slice(batch: i64, start: i32, count: i32) -> Result<RecordBatch> {
    let batch = handles::get::<RecordBatch>(batch)?;
    match (usize::try_from(start), usize::try_from(count)) {
        (Ok(start), Ok(count)) if start + count <= batch.num_rows() => Ok(batch.slice(start, count)),
        _ => Err(Error::Internal(format!("a batch has no {count} rows from {start}"))),
    }
}

methods! {
    fn newCoalescer(env, schema: JByteArray<'jvm>, rows: i32, bytes: i64) -> i64 {
        let batches = BatchCoalescer::new(plans::schema(env, &schema)?, rows as usize);
        Ok(handles::insert(Mutex::new(Coalescer { batches, bytes: 0, max_bytes: bytes as usize })))
    }

    fn append(_, coalescer: i64, batch: i64, start: i32, count: i32) -> i32 {
        length(lock(&*handles::get::<Mutex<Coalescer>>(coalescer)?).append(&slice(batch, start, count)?)?)
    }

    fn takeCoalesced(_, coalescer: i64) -> i64 {
        let coalescer = handles::get::<Mutex<Coalescer>>(coalescer)?;
        let Coalescer { batches, bytes, .. } = &mut *lock(&coalescer);
        batches.finish_buffered_batch()?;
        *bytes = 0;
        Ok(batches.next_completed_batch().map_or(0, handles::insert))
    }

    fn zip(_, left: i64, left_start: i32, right: i64, right_start: i32, count: i32) -> i64 {
        let columns = [slice(left, left_start, count)?.columns(), slice(right, right_start, count)?.columns()].concat();
        let fields = columns.iter().zip(0..).map(|(of, at)| Field::new(format!("c{at}"), of.data_type().clone(), true));
        Ok(handles::insert(RecordBatch::try_new(Arc::new(Schema::new(Vec::from_iter(fields))), columns)?))
    }

    fn sizeInMemory(_, batch: i64) -> i64 {
        Ok(handles::get::<RecordBatch>(batch)?.get_array_memory_size() as i64)
    }
}
