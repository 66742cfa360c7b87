//! One side of a join, collected so that its size is known: in memory if its table would fit, else on disk.

use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_shuffle::Partitioning;

use super::{JoinSpec, Side};
use crate::exec::spill::{BlockWriter, Blocks};
use crate::exec::{BoxOperator, Context, Reservation, from_iter, share};
use crate::operator::coalesce::coalesce;
use crate::{Result, batch};

/// A table is one batch, in which row numbers and list offsets have 32 bits.
pub(super) const MAX_TABLE_ROWS: usize = 1 << 30;
pub(super) const MAX_NESTED_BYTES: usize = 1 << 30;

/// The memory that rows need while they are built into a table: themselves, their copy in it, and its index.
pub(super) fn table_bytes(spec: &JoinSpec, batch: &RecordBatch) -> usize {
    2 * batch::bytes(batch) + batch.num_rows() * (12 + 16 * spec.keys.len())
}

#[derive(Default)]
pub(crate) struct Materialized {
    batches: Vec<RecordBatch>,
    memory: Vec<Reservation>,
    spilled: Vec<Blocks>,
    pub rows: usize,
    pub table_bytes: usize,
}

impl Materialized {
    /// Drains one task's part of a side.
    pub fn collect(context: &Context, spec: &JoinSpec, side: Side, input: BoxOperator) -> Result<Self> {
        let (mut collected, memory) = (Self::default(), context.resident_memory());
        // A table of a few rows is not worth a spill, however little memory is left.
        memory.raise_floor((context.memory.share() / 8).min(64 << 10));
        let (mut input, mut writer) = (coalesce(input), None);
        while let Some(batch) = input.next()? {
            let batch = batch::retain(&batch)?;
            collected.rows += batch.num_rows();
            collected.table_bytes += table_bytes(spec, &batch);
            collected.batches.push(batch);
            if writer.is_none() && !memory.resize(collected.table_bytes) {
                writer = Some(BlockWriter::spill(context, &spec.inputs[side], Partitioning::single())?);
            }
            if let Some(writer) = &mut writer {
                collected.batches.drain(..).try_for_each(|batch| writer.push(&batch, None))?;
                memory.resize(0);
            }
        }
        collected.spilled.extend(writer.map(BlockWriter::finish).transpose()?);
        collected.memory.push(memory);
        Ok(collected)
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.batches.extend(other.batches);
        self.memory.extend(other.memory);
        self.spilled.extend(other.spilled);
        Self { rows: self.rows + other.rows, table_bytes: self.table_bytes + other.table_bytes, ..self }
    }

    /// Whether it is all in memory, and can be one table.
    pub fn fits(&self) -> bool {
        let nested = self.batches.iter().flat_map(RecordBatch::columns).any(|column| column.data_type().is_nested());
        self.spilled.is_empty() && self.rows <= MAX_TABLE_ROWS && !(nested && self.table_bytes > MAX_NESTED_BYTES)
    }

    /// A key's values, in pieces, if it fits.
    pub fn key(&self, spec: &JoinSpec, key: usize, side: Side) -> Result<Vec<ArrayRef>> {
        let program = farro_expr::Program::new(std::slice::from_ref(spec.key(key, side)));
        self.batches.iter().map(|batch| Ok(program.evaluate(batch)?.remove(0))).collect()
    }

    /// The rows, if it fits. Their memory is released, for the caller to take again at once.
    pub fn into_batches(self) -> Vec<RecordBatch> {
        self.batches
    }

    /// Operators that together yield every row.
    pub fn into_operators(self, workers: usize) -> Vec<BoxOperator> {
        enum Piece {
            Batch(RecordBatch),
            Spilled(Blocks),
        }
        let pieces = self.spilled.into_iter().map(Piece::Spilled).chain(self.batches.into_iter().map(Piece::Batch));
        let memory = self.memory;
        share(pieces.collect(), workers, move |piece| {
            let _held_until_all_are_read = &memory;
            match piece {
                Piece::Batch(batch) => Ok(from_iter(std::iter::once(Ok(batch)))),
                Piece::Spilled(blocks) => blocks.read(0, batch::MAX_BYTES),
            }
        })
    }
}
