//! An inner join without keys that must keep its order, and whose build side does not fit in memory.
//!
//! The build side is read from disk once for each probe row. That costs about what the row's pairs do, and unlike a
//! sort of the whole product it takes no more disk, and yields its first rows at once.

use std::sync::Arc;

use farro_kernels::arrow::array::RecordBatch;

use super::{HashJoin, Table};
use crate::batch;
use crate::exec::spill::Blocks;
use crate::exec::{BoxOperator, Context, chain, from_iter, sequence};

/// Joins the rows of `probe` with the one partition of `build`.
pub(crate) fn rescan(context: &Context, join: Arc<HashJoin>, build: Blocks, mut probe: BoxOperator) -> BoxOperator {
    let context = context.clone();
    sequence(move || {
        let Some(batch) = probe.next()? else { return Ok(None) };
        let (context, join, build, mut rows) = (context.clone(), join.clone(), build.clone(), 0..batch.num_rows());
        Ok(Some(sequence(move || {
            let Some(row) = rows.next() else { return Ok(None) };
            let partners = build.read(0, (context.memory.share() / 8).clamp(1 << 10, batch::MAX_BYTES))?;
            Ok(Some(pairs(context.clone(), join.clone(), batch.slice(row, 1), partners)))
        })))
    })
}

fn pairs(context: Context, join: Arc<HashJoin>, row: RecordBatch, mut partners: BoxOperator) -> BoxOperator {
    sequence(move || {
        let Some(batch) = partners.next()? else { return Ok(None) };
        let table = Table::build(&context, &join, vec![batch], context.working_memory())?;
        Ok(Some(chain(table.probe(vec![from_iter(std::iter::once(Ok(row.clone())))]))))
    })
}
