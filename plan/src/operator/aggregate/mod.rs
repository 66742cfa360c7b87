//! Hash aggregation.
//!
//! The operator yields each group's keys and states, never results: [`Finisher`] makes those. States can be merged
//! by another aggregation, and that one fact gives partial and final stages, spilling and `DISTINCT`.

mod tags;

use std::sync::Arc;

use farro_expr::aggregate::{AggregateFunction, States};
use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::arrow::schema::{Field, FieldRef, Schema, SchemaRef};
use farro_kernels::slice::aggregate::grouped::{Groups, fold};
use farro_kernels::spark::group::GroupTable;
use farro_kernels::spark::partition::spill_ids;
use farro_shuffle::Partitioning;

use self::tags::Tagged;
use crate::exec::spill::BlockWriter;
use crate::exec::{BoxOperator, Context, Reservation, from_iter, sequence, share};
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

/// So few groups are kept even over the limit: cutting them again would cost more memory than they hold.
const MIN_SPILLED_GROUPS: usize = 256;

/// A partial aggregation that is out of memory hands on even a few groups, once their states have grown to this.
const MIN_FLUSHED_BYTES: usize = 8 << 20;

/// What a state of fixed width is taken to add to a row of the output.
const STATE_BYTES: usize = 32;

/// What to compute. The input's first columns are the keys.
#[derive(Clone, Debug)]
pub(crate) struct Aggregation {
    pub keys: Vec<FieldRef>,
    pub slots: Vec<Slot>,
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
        Self { keys: self.keys.clone(), slots: slots.collect() }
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
        table.into_operator().map(Some)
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
        let mut table = Table::new(&context, &aggregation)?;
        if table.fill(&mut input, MAX_GROUPS, usize::MAX)? {
            return table.into_operator().map(Some);
        }
        let mut writer = BlockWriter::spill(&context, &aggregation.schema(), Partitioning::supplied(SPILL_PARTITIONS))?;
        let mut states =
            crate::exec::chain(vec![table.into_operator()?, partial(context.clone(), input, aggregation.clone())]);
        while let Some(batch) = states.next()? {
            // Each depth has its own seed, or a partition's rows would all land together again.
            let mut ids = vec![0; batch.num_rows()];
            spill_ids(&batch.columns()[..aggregation.keys.len()], depth, SPILL_PARTITIONS, &mut ids)?;
            writer.push(&batch, Some(&ids))?;
        }
        let (blocks, merger, context) = (writer.finish()?, Arc::new(aggregation.merger()), context.clone());
        let merge = share(blocks.occupied(), 1, move |partition| {
            let states = blocks.read(partition, batch::MAX_BYTES)?;
            if depth >= MAX_DEPTH {
                let mut table = Table::new(&context, &merger)?;
                table.memory.raise_floor(usize::MAX);
                table.fill(&mut { states }, usize::MAX, usize::MAX)?;
                return table.into_operator();
            }
            Ok(complete_at(context.clone(), states, merger.clone(), depth + 1))
        });
        Ok(merge.into_iter().next())
    })
}

/// Keys that still share a partition after this many cuts hash alike under every seed, as nulls in different places do.
const MAX_DEPTH: i64 = 6;

/// The groups seen so far, and their states.
struct Table {
    context: Context,
    aggregation: Arc<Aggregation>,
    groups: GroupTable,
    states: Vec<States>,
    memory: Reservation,
    /// The size of each group's largest row, once some row has been wide. Its keys and states come from its rows.
    sizes: Vec<usize>,
    /// How many it has taken in.
    rows: usize,
}

impl Table {
    fn new(context: &Context, aggregation: &Arc<Aggregation>) -> Result<Self> {
        Ok(Self {
            context: context.clone(),
            aggregation: aggregation.clone(),
            groups: GroupTable::new(
                aggregation.keys.iter().map(|key| key.data_type().clone()),
                context.memory.share() / 8,
            )?,
            states: aggregation.slots.iter().map(|slot| slot.state.clone()).collect(),
            memory: context.working_memory(),
            sizes: Vec::new(),
            rows: 0,
        })
    }

    /// Adds batches until the table is full, or the input ends, which gives true. With only a few groups it is full once
    /// it is both out of memory and past `min_bytes`.
    fn fill(&mut self, input: &mut BoxOperator, max_groups: usize, min_bytes: usize) -> Result<bool> {
        let mut ids = Vec::new();
        while let Some(batch) = input.next()? {
            self.context.check_cancelled()?;
            self.add(&batch, &mut ids)?;
            let bytes = self.groups.bytes()
                + size_of_val(&self.sizes[..])
                + self.states.iter().map(|states| states.bytes()).sum::<usize>();
            // Half as much again, for the moment when a part of it doubles.
            let fits = self.memory.resize(bytes + bytes / 2);
            if self.groups.len() >= max_groups
                || (!fits && (self.groups.len() > MIN_SPILLED_GROUPS || bytes > min_bytes))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn add(&mut self, batch: &RecordBatch, ids: &mut Vec<u32>) -> Result<()> {
        ids.resize(batch.num_rows(), 0);
        let keys = &batch.columns()[..self.aggregation.keys.len()];
        self.groups.insert(keys, ids)?;
        let tagged = Tagged::new(&self.aggregation, batch, ids)?;
        for (slot, states) in self.aggregation.slots.iter().zip(&mut self.states) {
            slot.feed(states, &tagged, self.groups.len())?;
        }
        if let batch::RowSizes::Each(sizes) = batch::RowSizes::new(batch.columns()) {
            self.sizes.resize(self.groups.len(), 0);
            fold(Groups::new(ids, None)?, &mut self.sizes, |widest, row| *widest = sizes[row].max(*widest))?;
        }
        self.rows += batch.num_rows();
        Ok(())
    }

    fn into_operator(self) -> Result<BoxOperator> {
        let Self { groups, mut states, memory, mut sizes, .. } = self;
        let (count, keys) = (groups.len(), groups.into_keys()?.with_dictionaries(batch::MAX_DICTIONARY));
        states.iter_mut().for_each(|states| states.resize(count));
        for more in states.iter().filter_map(|states| states.state_sizes()) {
            sizes.resize(count, 0);
            sizes.iter_mut().zip(more).for_each(|(size, more)| *size += more);
        }
        let cuts = batch::cuts((0..count).map(|group| states.len() * STATE_BYTES + sizes.get(group).unwrap_or(&0)));
        Ok(from_iter(cuts.into_iter().map(move |groups| {
            let _held_until_all_are_read = &memory;
            let mut columns = keys.get(groups.clone())?;
            for states in &states {
                columns.extend(states.state(groups.clone())?);
            }
            let batch = batch::new(columns, groups.len());
            if states.is_empty() && groups.len() == count { nulls_last(batch) } else { Ok(batch) }
        })))
    }
}

/// Puts distinct rows in the order of Spark's: its first hash map takes flat keys without a null, and the others follow.
/// SQL leaves that order open, but it shows in a small result, where following it costs next to nothing.
fn nulls_last(rows: RecordBatch) -> Result<RecordBatch> {
    let is_flat = rows.columns().iter().all(|column| !column.data_type().is_nested());
    let Some(whole) = batch::rows_without_nulls(rows.columns()).filter(|_| is_flat) else { return Ok(rows) };
    batch::take_rows(&rows, [batch::positions(whole.inner())?, batch::positions(&!whole.inner())?].concat())
}
