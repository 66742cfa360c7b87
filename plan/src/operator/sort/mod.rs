//! Sorting and top-N. Each task makes sorted runs, spilling those that do not fit, and one operator merges them.
//!
//! Rows with equal keys keep the order in which one task saw them.

mod merge;

use std::sync::Arc;

use farro_expr::Program;
use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::arrow::schema::{DataType, SchemaRef};
use farro_kernels::spark::sort::{SortKeyEncoder, SortKeys, TopN};
use farro_shuffle::Partitioning;

pub(crate) use self::merge::merge;
use crate::batch::RowSizes;
use crate::exec::spill::{BlockWriter, Blocks};
use crate::exec::{BoxOperator, Context, Reservation, TopBound, from_iter};
use crate::rel::SortKey;
use crate::{Result, batch};

/// A run is one batch, in which row numbers and list offsets have 32 bits.
const MAX_RUN_BYTES: usize = 2 << 30;

/// A sort made ready to run.
pub(crate) struct Sorter {
    schema: SchemaRef,
    keys: Program,
    encoder: SortKeyEncoder,
    top: TopN,
    /// Where the scans below look for the first key of the best top so far.
    bound: Option<Arc<TopBound>>,
}

/// Rows in order.
pub(crate) enum Run {
    InMemory { batch: RecordBatch, order: Vec<u32>, memory: Reservation },
    Spilled(Blocks),
}

impl Sorter {
    /// A sort by one or more keys.
    pub fn new(
        schema: &SchemaRef,
        keys: &[SortKey],
        top: Option<TopN>,
        bound: Option<Arc<TopBound>>,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            schema: schema.clone(),
            keys: Program::new(&keys.iter().map(|key| key.expr.clone()).collect::<Vec<_>>()),
            encoder: SortKeyEncoder::new(keys.iter().map(|key| (key.expr.data_type(), key.options)))?,
            top: top.unwrap_or(TopN::ALL),
            bound,
        }))
    }

    fn encode(&self, batch: &RecordBatch) -> Result<SortKeys> {
        Ok(self.encoder.encode(&self.keys.evaluate(batch)?)?)
    }

    /// The keys of the last row of a full top, which the scans are told of too.
    fn cut_off(&self, last: &RecordBatch) -> Result<SortKeys> {
        let keys = self.keys.evaluate(last)?;
        self.bound.iter().try_for_each(|bound| bound.tighten(&keys[0]))?;
        Ok(self.encoder.encode(&keys)?)
    }

    /// Drains one task's input.
    pub fn runs(&self, context: &Context, mut input: BoxOperator) -> Result<Vec<Run>> {
        let (mut runs, mut memory) = (Vec::new(), context.working_memory());
        let (mut batches, mut rows, mut bytes) = (Vec::new(), 0, 0);
        // Once the top is full, no row after its last one can be wanted.
        let (mut cutoff, mut trim_at) = (None::<SortKeys>, self.top.rows);
        while let Some(mut batch) = input.next()? {
            if let Some(cutoff) = &cutoff {
                batch = batch::filter(&batch, self.encode(&batch)?.before_row(cutoff, 0, self.top.with_ties)?)?;
            }
            // A batch's own top is all that is worth copying.
            let fills_top = batch.num_rows() / 2 > self.top.rows;
            if fills_top {
                batch = batch::take_rows(&batch, self.encode(&batch)?.sort(self.top)?)?;
            }
            if batch.num_rows() > 0 {
                let batch = batch::retain(&batch)?;
                (rows, bytes) = (rows + batch.num_rows(), bytes + run_bytes(&batch));
                batches.push(batch);
            }
            if rows / 2 > trim_at || (fills_top && cutoff.is_none()) {
                let (all, order) = self.sort(std::mem::take(&mut batches))?;
                let top = batch::retain(&batch::take_rows(&all, order)?)?;
                (rows, bytes, trim_at) = (top.num_rows(), run_bytes(&top), top.num_rows());
                if let Some(last) = rows.checked_sub(1) {
                    cutoff = Some(self.cut_off(&batch::retain(&batch::take_rows(&top, vec![last as u32])?)?)?);
                }
                batches.push(top);
            }
            let fits = memory.resize(bytes);
            if !fits || bytes > MAX_RUN_BYTES {
                let (batch, order) = self.sort(std::mem::take(&mut batches))?;
                let run =
                    Run::InMemory { batch, order, memory: std::mem::replace(&mut memory, context.working_memory()) };
                runs.push(if fits { run } else { self.spill(context, run.read(batch::MAX_BYTES)?)? });
                (rows, bytes) = (0, 0);
            }
        }
        if rows > 0 {
            let (batch, order) = self.sort(batches)?;
            runs.push(Run::InMemory { batch, order, memory });
        }
        Ok(runs)
    }

    /// The batches as one, and the order of its wanted rows.
    fn sort(&self, batches: Vec<RecordBatch>) -> Result<(RecordBatch, Vec<u32>)> {
        let all = batch::concat(&self.schema, &batches)?;
        drop(batches);
        if all.num_rows() == 1 {
            // With nothing to compare it with, its keys raise no error.
            return Ok((all, vec![0; self.top.rows.min(1)]));
        }
        let order = self.encode(&all)?.sort(self.top)?;
        Ok((all, order))
    }

    fn spill(&self, context: &Context, mut sorted: BoxOperator) -> Result<Run> {
        let mut writer = BlockWriter::spill(context, &self.schema, Partitioning::single())?;
        while let Some(batch) = sorted.next()? {
            writer.push_in_blocks(&batch, merge::bytes_per_run(context, merge::FAN_IN))?;
        }
        Ok(Run::Spilled(writer.finish()?))
    }
}

/// The memory that rows need while they are sorted: themselves, their copy or their keys, and their entries.
fn run_bytes(batch: &RecordBatch) -> usize {
    // A dictionary's value is written out in the key of every row that has it.
    let is_coded = |column: &&ArrayRef| matches!(column.data_type(), DataType::Dictionary(..));
    let written_out = match RowSizes::new(&Vec::from_iter(batch.columns().iter().filter(is_coded).cloned())) {
        RowSizes::Narrow(_) => 0,
        RowSizes::Each(sizes) => sizes.into_iter().sum(),
    };
    batch::bytes(batch) * 5 / 2 + written_out + batch.num_rows() * 32
}

impl Run {
    fn read(self, batch_bytes: usize) -> Result<BoxOperator> {
        match self {
            Self::Spilled(blocks) => blocks.read(0, batch_bytes),
            Self::InMemory { batch, order, memory } => {
                let cuts = RowSizes::new(batch.columns()).cuts_of(&order);
                Ok(from_iter(cuts.into_iter().map(move |rows| {
                    let _held_until_all_are_read = &memory;
                    batch::take_rows(&batch, order[rows].to_vec())
                })))
            }
        }
    }
}
