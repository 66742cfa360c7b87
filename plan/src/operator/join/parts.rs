//! A join whose build side does not fit in memory.
//!
//! Both sides are cut into partitions by their keys, on disk, and each pair of partitions is joined by itself. If a
//! build partition is still too large, because one key fills it or there are no keys, it is built a part at a time,
//! and the probe partition is read once for each part.

use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::spark::hash::xxhash64;
use farro_shuffle::Partitioning;

use super::spool::{MAX_NESTED_BYTES, Spool, table_bytes};
use super::table::History;
use super::{Joiner, Side, Table};
use crate::exec::spill::{BlockWriter, Blocks};
use crate::exec::{BoxOperator, Context, sequence, share};
use crate::{Result, batch};

const MAX_PARTITIONS: usize = 4096;

/// Unlike the seeds of exchanges and aggregations, so that rows which they placed together are spread again.
const SEED: i64 = -1;

/// How many partitions leave each one's table half of a task's share of memory.
pub(crate) fn part_count(context: &Context, joiner: &Joiner, build: &Spool, workers: usize) -> u32 {
    let target = (context.memory.share() / 2).clamp(1, MAX_NESTED_BYTES);
    if joiner.certain_keys().is_empty() {
        1
    } else {
        build.table_bytes.div_ceil(target).max(workers).min(MAX_PARTITIONS) as u32
    }
}

/// Drains one task's part of a side into partitions.
pub(crate) fn split(
    context: &Context,
    joiner: &Joiner,
    side: Side,
    mut input: BoxOperator,
    count: u32,
) -> Result<Blocks> {
    let mut writer = BlockWriter::spill(context, &joiner.spec.inputs[side], Partitioning::supplied(count))?;
    let certain = joiner.certain_keys();
    while let Some(batch) = input.next()? {
        let keys = joiner.keys[side].evaluate(&batch)?;
        let mut hashes = vec![SEED; batch.num_rows()];
        xxhash64(&certain.iter().map(|&key| keys[key].clone()).collect::<Vec<ArrayRef>>(), &mut hashes)?;
        let ids: Vec<_> =
            hashes.iter().map(|&hash| ((u64::from(hash as u32) * u64::from(count)) >> 32) as u32).collect();
        writer.push(&batch, Some(&ids))?;
    }
    writer.finish()
}

/// Operators that share out the partitions and join them.
pub(crate) fn join_parts(
    context: &Context,
    joiner: Arc<Joiner>,
    build: Blocks,
    probe: Blocks,
    workers: usize,
) -> Vec<BoxOperator> {
    let mut partitions = [build.occupied(), probe.occupied()].concat();
    partitions.sort_unstable();
    partitions.dedup();
    let context = context.clone();
    share(partitions, workers, move |partition| {
        let (context, joiner, probe) = (context.clone(), joiner.clone(), probe.clone());
        let mut rows = build.read(partition, (context.memory.share() / 8).clamp(1 << 10, batch::MAX_BYTES))?;
        let mut waiting = rows.next()?;
        let mut history = History { verdicts: Arc::default(), is_last_part: false };
        Ok(sequence(move || {
            if history.is_last_part {
                return Ok(None);
            }
            let (memory, mut batches, mut bytes) = (context.working_memory(), Vec::new(), 0);
            while let Some(batch) = &waiting {
                bytes += table_bytes(&joiner.spec, batch);
                let fits = bytes <= MAX_NESTED_BYTES && memory.resize(bytes);
                if !fits && !batches.is_empty() {
                    break;
                }
                batches.extend(std::mem::replace(&mut waiting, rows.next()?));
            }
            history.is_last_part = waiting.is_none();
            let table = Table::build(&context, &joiner, batches, memory)?;
            Ok(Some(table.probe_part(probe.read(partition, batch::MAX_BYTES)?, history.clone())))
        }))
    })
}
