//! The Grace hash join, for a build side that does not fit in memory.
//!
//! Both sides are cut into partitions by their keys, on disk, and each pair of partitions is joined by itself. If a
//! build partition is still too large, because one key fills it or there are no keys, it is built a chunk at a time,
//! and the probe partition is read once for each chunk.

use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::spark::partition::spill_ids;
use farro_shuffle::Partitioning;

use super::materialize::{MAX_NESTED_BYTES, Materialized, table_bytes};
use super::table::EarlierChunks;
use super::{HashJoin, Side, Table};
use crate::exec::spill::{BlockWriter, Blocks};
use crate::exec::{BoxOperator, Context, sequence, share};
use crate::{Result, batch};

const MAX_PARTITIONS: usize = 4096;

/// Unlike the seeds of exchanges and aggregations, so that rows which they placed together are spread again.
const SEED: i64 = -1;

/// How many partitions leave each one's table half of a task's share of memory.
pub(crate) fn partition_count(context: &Context, join: &HashJoin, build: &Materialized, workers: usize) -> u32 {
    let target = (context.memory.share() / 2).clamp(1, MAX_NESTED_BYTES);
    if join.equality_keys().is_empty() {
        1
    } else {
        build.table_bytes.div_ceil(target).max(workers).min(MAX_PARTITIONS) as u32
    }
}

/// Drains one task's part of a side into partitions.
pub(crate) fn partition(
    context: &Context,
    join: &HashJoin,
    side: Side,
    mut input: BoxOperator,
    count: u32,
) -> Result<Blocks> {
    let mut writer = BlockWriter::spill(context, &join.spec.inputs[side], Partitioning::supplied(count))?;
    let equality_keys = join.equality_keys();
    while let Some(batch) = input.next()? {
        let keys = join.keys[side].evaluate(&batch)?;
        let keys: Vec<ArrayRef> = equality_keys.iter().map(|&key| keys[key].clone()).collect();
        let mut ids = vec![0; batch.num_rows()];
        spill_ids(&keys, SEED, count, &mut ids)?;
        writer.push(&batch, Some(&ids))?;
    }
    writer.finish()
}

/// Operators that share out the partitions and join them.
pub(crate) fn join_partitions(
    context: &Context,
    join: Arc<HashJoin>,
    build: Blocks,
    probe: Blocks,
    workers: usize,
) -> Vec<BoxOperator> {
    let mut partitions = [build.occupied(), probe.occupied()].concat();
    partitions.sort_unstable();
    partitions.dedup();
    let context = context.clone();
    share(partitions, workers, move |partition| {
        let (context, join, probe) = (context.clone(), join.clone(), probe.clone());
        let mut rows = build.read(partition, (context.memory.share() / 8).clamp(1 << 10, batch::MAX_BYTES))?;
        let mut waiting = rows.next()?;
        let mut chunks = EarlierChunks { flags: Arc::default(), is_last: false };
        Ok(sequence(move || {
            if chunks.is_last {
                return Ok(None);
            }
            let (memory, mut batches, mut bytes) = (context.working_memory(), Vec::new(), 0);
            while let Some(batch) = &waiting {
                bytes += table_bytes(&join.spec, batch);
                let fits = bytes <= MAX_NESTED_BYTES && memory.resize(bytes);
                if !fits && !batches.is_empty() {
                    break;
                }
                batches.extend(std::mem::replace(&mut waiting, rows.next()?));
            }
            chunks.is_last = waiting.is_none();
            let table = Table::build(&context, &join, batches, memory)?;
            Ok(Some(table.probe_chunk(probe.read(partition, batch::MAX_BYTES)?, chunks.clone())))
        }))
    })
}
