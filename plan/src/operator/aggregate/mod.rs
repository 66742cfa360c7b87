//! Hash aggregation.
//!
//! The operator yields each group's keys and states, never results: [`Finisher`] makes those. States can be merged
//! by another aggregation, and that one fact gives partial and final stages, spilling and `DISTINCT`.

mod fallback;
mod table;
mod tags;

use std::sync::Arc;

use farro_expr::aggregate::{AggregateFunction, States};
use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::arrow::schema::{Field, FieldRef, Schema, SchemaRef};
use farro_kernels::spark::partition::spill_ids;
use farro_shuffle::Partitioning;

use self::table::Table;
use self::tags::Tagged;
use crate::exec::spill::BlockWriter;
use crate::exec::{BoxOperator, Context, chain, from_iter, sequence, share};
use crate::{Result, batch};

/// A partial aggregation hands on its groups at this many, so that its table stays in the cache.
const PARTIAL_GROUPS: usize = 1 << 18;

/// If a full table has a group for this share of its rows, the rows of the next few are handed on without grouping.
const PASS_THROUGH_RATIO: f64 = 0.8;
const PASS_THROUGH_TABLES: usize = 16;

/// A final one spills at this many whatever its memory, as ids have 32 bits.
const MAX_GROUPS: usize = 1 << 30;

/// A spill is cut into this many partitions, and each that is still too large is cut again.
const SPILL_PARTITIONS: u32 = 32;

/// A partial aggregation that is out of memory hands on even a few groups, once their states have grown to this.
const MIN_FLUSHED_BYTES: usize = 8 << 20;

/// What to compute. The input's first columns are the keys.
#[derive(Clone, Debug)]
pub(crate) struct Aggregation {
    pub keys: Vec<FieldRef>,
    pub slots: Vec<Slot>,
    /// The number of groups for a [`fallback`]. Only [`complete`] heeds it.
    pub sort_fallback: Option<u32>,
}

/// One state for each group, and what feeds it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slot {
    /// It has no groups.
    pub state: States,
    /// Columns of the input. A row with a null in any of them is skipped.
    pub columns: Vec<usize>,
    /// Whether those hold states of the same kind, and not values.
    pub merges: bool,
    /// If given, it takes only the rows that have this number in the `Int32` column after the keys.
    pub tag: Option<u32>,
}

impl Slot {
    fn feed(&self, states: &mut States, tagged: &Tagged, groups: usize) -> Result<()> {
        let (batch, ids) = tagged.rows_for(self);
        Ok(states.add(&select(batch, &self.columns), self.merges, ids, groups)?)
    }
}

fn select(batch: &RecordBatch, columns: &[usize]) -> Vec<ArrayRef> {
    columns.iter().map(|&column| batch.column(column).clone()).collect()
}

/// A function, and where its states are among an aggregation's output columns.
#[derive(Clone, Debug)]
pub(crate) struct Finisher {
    pub function: AggregateFunction,
    pub columns: Vec<usize>,
}

/// The first `keys` columns, then each function's value.
pub(crate) fn finish(states: &RecordBatch, keys: usize, finishers: &[Finisher]) -> Result<RecordBatch> {
    let keys = states.columns()[..keys].iter().cloned().map(Ok);
    let results = finishers.iter().map(|each| each.function.finish(&select(states, &each.columns)));
    Ok(batch::new(keys.chain(results).collect::<Result<_, _>>()?, states.num_rows()))
}

impl Aggregation {
    /// The keys, then the columns of each state.
    pub fn schema(&self) -> SchemaRef {
        let states = self.slots.iter().flat_map(|slot| {
            slot.state
                .state_types()
                .into_iter()
                .map(|data_type| Arc::new(Field::new(slot.state.name(), data_type, true)))
        });
        Arc::new(Schema::new(self.keys.iter().cloned().chain(states).collect::<Vec<_>>()))
    }

    /// The aggregation that merges this one's outputs.
    pub fn merger(&self) -> Self {
        let mut next = self.keys.len()..;
        let slots = self.slots.iter().map(|slot| {
            let columns = next.by_ref().take(slot.state.state_types().len()).collect();
            Slot { state: slot.state.clone(), columns, merges: true, tag: None }
        });
        Self { keys: self.keys.clone(), slots: slots.collect(), sort_fallback: None }
    }

    /// The output for a batch in which each row is taken to be a group of its own.
    fn pass_through(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let ids: Vec<_> = (0..batch.num_rows() as u32).collect();
        let mut columns = batch.columns()[..self.keys.len()].to_vec();
        let tagged = Tagged::new(self, batch, &ids)?;
        for slot in &self.slots {
            let mut states = slot.state.clone();
            slot.feed(&mut states, &tagged, ids.len())?;
            columns.extend(states.state(0..ids.len())?);
        }
        Ok(batch::new(columns, ids.len()))
    }
}

/// Aggregates as far as memory and the cache allow, so a group may come out more than once.
pub(crate) fn partial(context: Context, mut input: BoxOperator, aggregation: Arc<Aggregation>) -> BoxOperator {
    let (mut ended, mut ungrouped_rows) = (false, 0usize);
    sequence(move || {
        if ended {
            return Ok(None);
        } else if ungrouped_rows > 0 {
            let Some(batch) = input.next()? else { return Ok(None) };
            ungrouped_rows = ungrouped_rows.saturating_sub(batch.num_rows());
            return Ok(Some(from_iter(std::iter::once(aggregation.pass_through(&batch)))));
        }
        let mut table = Table::new(&context, &aggregation)?;
        ended = table.fill(&mut input, PARTIAL_GROUPS, MIN_FLUSHED_BYTES)?;
        if table.groups.len() as f64 > table.rows as f64 * PASS_THROUGH_RATIO {
            ungrouped_rows = table.rows * PASS_THROUGH_TABLES;
        }
        table.into_states().map(Some)
    })
}

/// Yields each group once, spilling if they do not fit.
pub(crate) fn complete(context: Context, input: BoxOperator, aggregation: Arc<Aggregation>) -> BoxOperator {
    complete_at(context, input, aggregation, 0)
}

fn complete_at(context: Context, input: BoxOperator, aggregation: Arc<Aggregation>, depth: i64) -> BoxOperator {
    let mut input = Some(input);
    sequence(move || {
        let Some(mut input) = input.take() else { return Ok(None) };
        let mut table = Table::new(&context, &aggregation)?.with_fallback(aggregation.sort_fallback)?;
        let has_ended = table.fill(&mut input, MAX_GROUPS, usize::MAX)?;
        let is_sorted = table.set_aside.is_some();
        let groups =
            if has_ended { table.into_final_states()? } else { spill(&context, table, input, &aggregation, depth)? };
        if is_sorted { fallback::sort_by_keys(&context, groups, &aggregation).map(Some) } else { Ok(Some(groups)) }
    })
}

/// Cuts a full table and the rest of its input into partitions on disk, and then aggregates each.
fn spill(
    context: &Context,
    mut table: Table,
    input: BoxOperator,
    aggregation: &Arc<Aggregation>,
    depth: i64,
) -> Result<BoxOperator> {
    let mut writer = BlockWriter::spill(context, &aggregation.schema(), Partitioning::supplied(SPILL_PARTITIONS))?;
    let set_aside = table.set_aside.take();
    let states = [table.into_states()?, partial(context.clone(), input, aggregation.clone())];
    let mut states = chain(states.into_iter().chain(set_aside).collect());
    while let Some(batch) = states.next()? {
        // Each depth has its own seed, or a partition's rows would all land together again.
        let mut ids = vec![0; batch.num_rows()];
        spill_ids(&batch.columns()[..aggregation.keys.len()], depth, SPILL_PARTITIONS, &mut ids)?;
        writer.push(&batch, Some(&ids))?;
    }
    let (blocks, merger, context) = (writer.finish()?, Arc::new(aggregation.merger()), context.clone());
    let merge = share(blocks.occupied(), 1, move |partition| {
        let mut states = blocks.read(partition, batch::MAX_BYTES)?;
        if depth >= MAX_DEPTH {
            let mut table = Table::new(&context, &merger)?;
            table.memory.raise_floor(usize::MAX);
            while !table.fill(&mut states, usize::MAX, usize::MAX)? {}
            return table.into_final_states();
        }
        Ok(complete_at(context.clone(), states, merger.clone(), depth + 1))
    });
    Ok(chain(merge))
}

/// Keys that still share a partition after this many cuts hash alike under every seed, as nulls in different places do.
const MAX_DEPTH: i64 = 6;
