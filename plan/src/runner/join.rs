//! Runs a join. It looks at what one side really holds before it starts the other: to pick the build side, to filter
//! the other side's scans, or to go to disk.

use std::sync::Arc;

use farro_kernels::spark::join::RuntimeFilter;

use super::estimate::filters_for_input;
use super::execute::{Execution, merged};
use super::physical::{NodeKind, PhysicalNode};
use crate::exec::spill::Blocks;
use crate::exec::{self, BoxOperator, ColumnFilter, Context};
use crate::operator::join::{self, Emit, HashJoin, JoinSpec, Materialized, OrderedJoin, Side};
use crate::operator::sort::Sorter;
use crate::rel::JoinKind;
use crate::{Error, Result};

/// A join's first side is built on without a look at the other unless it has this many rows, and this many times more
/// than the other is expected to.
const SWAP_ROWS: usize = 1 << 16;
const SWAP_RATIO: f64 = 4.0;

impl Execution {
    pub fn join(
        &self,
        context: &Context,
        node: &PhysicalNode,
        spec: &JoinSpec,
        filters: &[ColumnFilter],
    ) -> Result<Vec<BoxOperator>> {
        let workers = self.workers.count;
        let mut filters = [0, 1].map(|side| filters_for_input(node, side, filters));
        let streamed = spec.order.map(|order| order.streamed);
        let shared = |side: Side| match &node.inputs[side].kind {
            NodeKind::Scan(scan) if spec.emit(side) == Emit::Nothing && streamed != Some(side) => {
                Some((side, self.table(scan).shared(scan)?))
            }
            _ => None,
        };
        if let Some((side, shared)) = shared(1).or_else(|| shared(0)) {
            let (table, keys) = context.metrics.time(|| shared.join(context, &HashJoin::new(spec, side)))?;
            filters[1 - side].extend(keys);
            return Ok(table.probe(self.start(&node.inputs[1 - side], &filters[1 - side])?));
        }
        let expected = |side: Side, filters: &[Vec<_>; 2]| self.estimate(&node.inputs[side], &filters[side]).rows();
        let collect = |side: Side, filters: &[Vec<_>; 2]| -> Result<Materialized> {
            let inputs = self.start(&node.inputs[side], &filters[side])?;
            Ok(merged(
                self.stage(context, inputs, |_, input| Materialized::collect(context, spec, side, input))?,
                Materialized::merge,
            ))
        };
        // Spark's merge join does not start its inner side if the outer has no rows, so then that raises no error.
        // Only a host's task follows it: among several workers, the first error stops the whole query.
        let inner = Side::from(spec.emit(1) == Emit::Nothing);
        let may_be_skipped = |side: Side| self.workers.count == 1 && side == inner && spec.emit(side) == Emit::Nothing;
        let nothing = || Ok(vec![exec::from_iter(std::iter::empty())]);

        let mut side =
            streamed.map_or_else(|| Side::from(expected(1, &filters) <= expected(0, &filters)), |side| 1 - side);
        let mut build = match collect(side, &filters) {
            Err(error @ Error::Evaluation { .. }) if may_be_skipped(side) => {
                let mut outer = exec::chain(self.start(&node.inputs[1 - side], &filters[1 - side])?);
                return if outer.next()?.is_none() { nothing() } else { Err(error) };
            }
            collected => collected?,
        };
        filters[1 - side].extend(context.metrics.time(|| runtime_filters(spec, side, &build))?);
        if build.rows == 0 && may_be_skipped(1 - side) {
            // It is still read, for a host that watches the rows go by.
            let inputs = self.start(&node.inputs[1 - side], &filters[1 - side]);
            return match inputs.and_then(|inputs| self.stage(context, inputs, |_, input| drain(input))) {
                Ok(_) | Err(Error::Evaluation { .. }) => nothing(),
                Err(error) => Err(error),
            };
        }
        let may_swap = streamed.is_none() && build.rows >= SWAP_ROWS;
        let probe = if may_swap && expected(1 - side, &filters) * SWAP_RATIO < build.rows as f64 {
            let mut other = collect(1 - side, &filters)?;
            if other.table_bytes < build.table_bytes {
                (side, build, other) = (1 - side, other, build);
            }
            other.into_operators(workers)
        } else {
            Vec::new()
        };
        context.metrics.count(["left rows built", "right rows built"][side], build.rows);
        let probe =
            || if probe.is_empty() { self.start(&node.inputs[1 - side], &filters[1 - side]) } else { Ok(probe) };

        let hash_join = HashJoin::new(spec, side);
        if build.fits() {
            let build = || join::Table::build(context, &hash_join, build.into_batches(), context.resident_memory());
            return Ok(context.metrics.time(build)?.probe(probe()?));
        }
        let count = join::partition_count(context, &hash_join, &build, workers);
        let Some(streamed) = streamed else {
            return self.grace_join(context, spec, side, build.into_operators(workers), probe, count);
        };
        if spec.keys.is_empty() && spec.kind == JoinKind::Inner {
            let spill = |_, input| join::partition(context, &hash_join, side, input, 1);
            let spilled = merged(self.stage(context, build.into_operators(1), spill)?, Blocks::merge);
            return Ok(vec![join::rescan(context, hash_join, spilled, exec::chain(probe()?))]);
        }
        let ordered = OrderedJoin::new(spec, &node.schema, streamed);
        let (build, probe) = (join::number_rows(build.into_operators(1)), || probe().map(join::number_rows));
        let joined = self.grace_join(context, &ordered.spec, side, build, probe, count)?;
        let sorter = Sorter::new(&ordered.schema, &ordered.keys, None, None)?;
        let sorted = self.sort(context, &sorter, joined)?;
        let columns = Vec::from_iter(0..spec.projection.len());
        Ok(vec![exec::map(sorted, move |batch| Ok(batch.project(&columns)?))])
    }

    /// Cuts the build side, which is `side`, and then the other into `count` partitions, and joins those.
    fn grace_join(
        &self,
        context: &Context,
        spec: &JoinSpec,
        side: Side,
        build: Vec<BoxOperator>,
        probe: impl FnOnce() -> Result<Vec<BoxOperator>>,
        count: u32,
    ) -> Result<Vec<BoxOperator>> {
        let hash_join = HashJoin::new(spec, side);
        let partition = |side, inputs| -> Result<Blocks> {
            Ok(merged(
                self.stage(context, inputs, |_, input| join::partition(context, &hash_join, side, input, count))?,
                Blocks::merge,
            ))
        };
        let build = partition(side, build)?;
        let probe = partition(1 - side, probe()?)?;
        Ok(join::join_partitions(context, hash_join, build, probe, self.workers.count))
    }
}

fn drain(mut input: BoxOperator) -> Result<()> {
    while input.next()?.is_some() {}
    Ok(())
}

/// What the rows of one side say about the other's key columns, if the other's rows without a match are of no use.
fn runtime_filters(spec: &JoinSpec, side: Side, rows: &Materialized) -> Result<Vec<ColumnFilter>> {
    let columns = spec.filtered_columns(side).filter(|_| rows.fits());
    columns.map(|(key, column)| Ok((column, Arc::new(RuntimeFilter::new(&rows.key(spec, key, side)?)?)))).collect()
}
