//! The writing end of an exchange: one task's rows go through `farro-shuffle` into partitions.

use farro_expr::Program;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::schema::Schema;
use farro_kernels::spark::partition::{bucket_ids, hash_ids};
use farro_shuffle::Partitioning;

use crate::exec::spill::{BlockWriter, Blocks};
use crate::exec::{BoxOperator, Context};
use crate::rel::Distribution;
use crate::{Result, batch};

/// Rows are encoded once this many bytes are staged, while they are in the cache, and the next reuse their memory.
const STAGED_BYTES: usize = 8 << 20;
const STAGED_BYTES_PER_PARTITION: usize = 128 << 10;

/// Drains `input`, which is the stage's task number `task`, into `partitions` partitions.
pub(crate) fn write(
    context: &Context,
    mut input: BoxOperator,
    task: usize,
    schema: &Schema,
    distribution: &Distribution,
    partitions: u32,
) -> Result<Blocks> {
    let (partitioning, keys) = match distribution {
        _ if partitions == 1 => (Partitioning::single(), None),
        Distribution::Single | Distribution::Broadcast => (Partitioning::single(), None),
        Distribution::RoundRobin => (Partitioning::round_robin_unsorted(task as i32, partitions), None),
        Distribution::Hash(keys) => (Partitioning::supplied(partitions), Some(Program::new(keys))),
        Distribution::Bucket(bucket) => {
            (Partitioning::supplied(partitions), Some(Program::new(std::slice::from_ref(bucket))))
        }
    };
    let start = || BlockWriter::exchange(context, schema, partitioning.clone());
    let (mut writer, mut ids, mut finished, mut staged) = (start()?, Vec::new(), Vec::new(), 0);
    let most = STAGED_BYTES.max(STAGED_BYTES_PER_PARTITION * partitions as usize);
    while let Some(batch) = input.next()? {
        // A new writer would start the turns of a round robin again.
        if staged > most && *distribution != Distribution::RoundRobin {
            finished.push(writer.finish()?);
            (writer, staged) = (start()?, 0);
        }
        staged += batch::bytes(&batch);
        if let Some(keys) = &keys {
            let keys = keys.evaluate(&batch)?;
            ids.resize(batch.num_rows(), 0);
            if let Distribution::Bucket(_) = distribution {
                bucket_ids(keys[0].as_primitive(), partitions, &mut ids)?;
            } else {
                hash_ids(&keys, partitions, &mut ids)?;
            }
        }
        writer.push(&batch, keys.as_ref().map(|_| &ids[..]))?;
    }
    finished.push(writer.finish()?);
    Ok(finished.into_iter().reduce(Blocks::merge).expect("one was just pushed"))
}
