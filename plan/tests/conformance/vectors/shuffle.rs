//! The shuffle's share of the vectors: `UnsafeRow` bytes, and the round robin that sorts by them.

use std::collections::{BTreeSet, HashMap};

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Int32Type, Int64Type};
use farro_kernels::arrow::array::{BooleanArray, Int32Array, RecordBatch};
use farro_kernels::arrow::select::filter::filter;
use farro_shuffle::{MemorySink, Partitioning, ReadOptions, Reader, RowConverter, WriteOptions, Writer};

use super::{Checked, Vectors, same};

/// Both directions, on the whole file and on each row alone.
pub fn unsafe_rows(vectors: &Vectors) -> Checked {
    let all = vectors.batch.project(&Vec::from_iter(0..vectors.keys().len()))?;
    let (converter, expected) = (RowConverter::new(all.schema())?, vectors.column("unsafe_row")?);
    for (start, len) in (0..vectors.rows()).map(|row| (row, 1)).chain([(0, vectors.rows())]) {
        let (columns, rows) = (all.slice(start, len), expected.slice(start, len));
        same(&format!("unsafe_row from row {start}"), &converter.to_rows(&columns)?, &rows)?;
        let back = converter.to_batch(rows.as_binary::<i32>().iter().flatten())?;
        for (index, (actual, expected)) in back.columns().iter().zip(columns.columns()).enumerate() {
            same(&format!("c{index} from row {start}"), actual, expected)?;
        }
    }
    Ok(())
}

/// The columns `sorted_n<N>`, through a whole write and read: in memory, and with a spill after every few rows.
pub fn sorted_round_robin(vectors: &Vectors) -> Checked {
    for name in vectors.names() {
        let Some(partitions) = name.strip_prefix("sorted_n") else { continue };
        let (ids, tasks) = (vectors.column("id")?, vectors.column("map_partition")?.as_primitive::<Int32Type>());
        for spills in [false, true] {
            let mut places = HashMap::new();
            for &task in BTreeSet::from_iter(tasks.values()) {
                let own = filter(ids, &BooleanArray::from_unary(tasks, |other| other == task))?;
                let partitioning = Partitioning::round_robin(task, partitions.parse()?);
                deal(&RecordBatch::try_from_iter([("id", own)])?, partitioning, spills, &mut places)?;
            }
            let ids = ids.as_primitive::<Int64Type>().values();
            vectors.expect(name, &Int32Array::from_iter(ids.iter().map(|id| places.get(id).copied())))?;
        }
    }
    Ok(())
}

/// Records the partition from which each id is read back.
fn deal(rows: &RecordBatch, partitioning: Partitioning, spills: bool, places: &mut HashMap<i64, i32>) -> Checked {
    const BATCH_ROWS: usize = 7;
    let mut writer = Writer::new(rows.schema(), partitioning, MemorySink::new(), WriteOptions::default())?;
    for start in (0..rows.num_rows()).step_by(BATCH_ROWS) {
        writer.push(&rows.slice(start, BATCH_ROWS.min(rows.num_rows() - start)))?;
        if spills {
            writer.spill()?;
        }
    }
    let (output, _) = writer.finish()?;
    for partition in 0..output.partitions() {
        for batch in Reader::new(output.read(partition..partition + 1)?, rows.schema(), ReadOptions::default())? {
            let batch = batch?;
            places
                .extend(batch.column(0).as_primitive::<Int64Type>().values().iter().map(|&id| (id, partition as i32)));
        }
    }
    Ok(())
}
