//! Rows set aside as the shuffle's blocks, by partition: an exchange's output, or an operator's spill.

use std::sync::Arc;

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::{DataType, Schema, SchemaRef};
use farro_shuffle::{
    Budget, Codec, MapOutput, MemorySink, Partitioning, Pool, ReadOptions, Reader, WriteOptions, Writer,
};

use super::{BoxOperator, Context, Reservation};
use crate::{Result, batch};

/// What a shuffle writer needs to make progress, beside its counters and the batch in hand.
const WRITER_FLOOR: usize = 2 << 20;
const WRITER_BYTES_PER_PARTITION: usize = 64;
/// A column's state and buffers take about half of this. The rest gives a block enough rows to be worth its headers.
const WRITER_BYTES_PER_COLUMN: usize = 16 << 10;

/// A batch costs something for each of its columns, so one that is read back has room for some dozens of values in each.
const BATCH_BYTES_PER_COLUMN: usize = 512;

/// The columns of a schema, counting those inside nested ones.
fn column_count(schema: &Schema) -> usize {
    fn count(data_type: &DataType) -> usize {
        use DataType::*;
        match data_type {
            Struct(fields) => 1 + fields.iter().map(|field| count(field.data_type())).sum::<usize>(),
            List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => 1 + count(item.data_type()),
            _ => 1,
        }
    }
    schema.fields().iter().map(|field| count(field.data_type())).sum()
}

/// Encodes batches into blocks.
pub(crate) struct BlockWriter {
    writer: Writer<MemorySink>,
    schema: SchemaRef,
    context: Context,
    working: Arc<Reservation>,
    floor: usize,
}

impl BlockWriter {
    /// A writer to a temporary file.
    pub fn spill(context: &Context, schema: &Schema, partitioning: Partitioning) -> Result<Self> {
        Self::new(context, schema, partitioning, None)
    }

    /// A writer to memory, which moves to a temporary file when that runs out.
    pub fn exchange(context: &Context, schema: &Schema, partitioning: Partitioning) -> Result<Self> {
        Self::new(context, schema, partitioning, Some(Arc::new(context.resident_memory())))
    }

    fn new(
        context: &Context,
        schema: &Schema,
        partitioning: Partitioning,
        resident: Option<Arc<Reservation>>,
    ) -> Result<Self> {
        let fields = schema.fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let floor = WRITER_FLOOR
            + WRITER_BYTES_PER_PARTITION * partitioning.partitions() as usize
            + WRITER_BYTES_PER_COLUMN * column_count(&schema);
        let working = Arc::new(context.working_memory_with_floor(floor));
        let (budget, codec): (Arc<dyn Budget>, _) = match resident {
            // Blocks that stay in this process are read once, soon: the light encodings shrink them enough.
            Some(resident) => (resident, Codec::None),
            None => (Arc::new(Pool::new(0)), Codec::Lz4),
        };
        let mut sink = MemorySink::overflowing_to(budget, context.spill_file.clone());
        let mut options =
            WriteOptions::default().with_codec(codec).with_budget(working.clone()).with_spill_dir(&*context.spill_dir);
        if let Some(wrapper) = &context.spill_wrapper {
            (sink, options) = (sink.with_wrapper(wrapper.clone()), options.with_spill_wrapper(wrapper.clone()));
        }
        let writer = Writer::new(schema.clone(), partitioning, sink, options)?;
        Ok(Self { writer, schema, context: context.clone(), working, floor })
    }

    /// Adds rows, with their partitions if the partitioning is a supplied one.
    pub fn push(&mut self, batch: &RecordBatch, ids: Option<&[u32]>) -> Result<()> {
        self.context.check_cancelled()?;
        // The writer refuses a row that its budget cannot hold, where we would rather go over the limit by one row.
        self.working.raise_floor(self.floor.saturating_add(batch::widest_row(batch.columns()).saturating_mul(4)));
        match ids {
            Some(ids) => Ok(self.writer.push_with_ids(batch, ids)?),
            None => Ok(self.writer.push(batch)?),
        }
    }

    /// Adds rows to a single partition, in blocks of about `block_bytes`, which is what a reader then holds at a time.
    pub fn push_in_blocks(&mut self, batch: &RecordBatch, block_bytes: usize) -> Result<()> {
        let blocks = batch::bytes(batch).div_ceil(block_bytes.max(BATCH_BYTES_PER_COLUMN * column_count(&self.schema)));
        let (rows, step) = (batch.num_rows(), batch.num_rows().div_ceil(blocks.max(1)).max(1));
        (0..rows).step_by(step).try_for_each(|start| {
            self.push(&batch.slice(start, step.min(rows - start)), None)?;
            Ok(self.writer.spill().map(drop)?)
        })
    }

    pub fn finish(self) -> Result<Blocks> {
        let (output, summary) = self.writer.finish()?;
        let metrics = &self.context.metrics;
        metrics.spilled(summary.spills, summary.spilled_bytes);
        if summary.bytes() > 0 && output.is_on_disk() {
            metrics.spilled(1, summary.bytes());
        }
        Ok(Blocks { schema: self.schema, outputs: vec![output], rows: summary.partition_rows })
    }
}

/// Finished blocks, which can be read any number of times. Their memory or files go with the last clone or reader.
#[derive(Clone)]
pub(crate) struct Blocks {
    schema: SchemaRef,
    outputs: Vec<MapOutput>,
    /// The rows in each partition.
    rows: Vec<u64>,
}

impl Blocks {
    /// Joins the blocks of writers that had the same schema and partition count.
    pub fn merge(mut self, other: Self) -> Self {
        self.outputs.extend(other.outputs);
        self.rows.iter_mut().zip(other.rows).for_each(|(ours, theirs)| *ours += theirs);
        self
    }

    pub fn bytes(&self) -> u64 {
        self.outputs.iter().flat_map(|output| output.len(0..output.partitions())).sum()
    }

    pub fn rows(&self, partition: u32) -> u64 {
        self.rows[partition as usize]
    }

    /// The partitions that have rows.
    pub fn occupied(&self) -> Vec<u32> {
        (0..self.rows.len() as u32).filter(|&partition| self.rows(partition) > 0).collect()
    }

    /// The rows of one partition, each writer's in their order, in batches of at most `batch_bytes`, or of the least
    /// that suits so many columns.
    pub fn read(&self, partition: u32, batch_bytes: usize) -> Result<BoxOperator> {
        let batch_bytes = batch_bytes.max(BATCH_BYTES_PER_COLUMN * column_count(&self.schema));
        let options = ReadOptions::default().with_batch_rows(batch::MAX_ROWS).with_batch_bytes(batch_bytes);
        let bytes = MapOutput::chain(self.outputs.clone(), partition..partition + 1);
        Ok(super::from_iter(Reader::new(bytes, self.schema.clone(), options)?.map(|batch| Ok(batch?))))
    }
}
