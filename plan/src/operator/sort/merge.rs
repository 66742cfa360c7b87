//! Merges sorted runs.

use std::sync::Arc;

use arrow_row::{OwnedRow, Row, Rows};
use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::arrow::select::interleave::interleave;

use super::{Run, Sorter};
use crate::batch::RowSizes;
use crate::exec::{BoxOperator, Context, Operator};
use crate::{Result, batch};

/// The most runs that are read at once. Each takes a batch of memory.
pub(super) const FAN_IN: usize = 32;

/// How much of each of so many runs a merge may hold at a time.
pub(super) fn bytes_per_run(context: &Context, runs: usize) -> usize {
    (context.memory.share() / 2 / runs.max(1)).clamp(16 << 10, batch::MAX_BYTES)
}

/// The rows of all the runs in order. Among equal keys, an earlier run's come first.
pub(crate) fn merge(context: &Context, sorter: &Arc<Sorter>, mut runs: Vec<Run>) -> Result<BoxOperator> {
    let mut next = 0;
    while runs.len() > FAN_IN {
        // Neighbours are merged, to keep the order of equal keys, and no more of them than it takes.
        let count = FAN_IN.min(runs.len() - FAN_IN + 1);
        next = if next + count > runs.len() { 0 } else { next };
        let merged = Merge::open(context, sorter, runs.drain(next..next + count).collect())?;
        runs.insert(next, sorter.spill(context, merged)?);
        next += 1;
    }
    Merge::open(context, sorter, runs)
}

struct Merge {
    sorter: Arc<Sorter>,
    sources: Vec<Source>,
    /// The sources that have rows left, with the one whose next row comes first at the end.
    queue: Vec<usize>,
    wanted: usize,
    last: Option<OwnedRow>,
}

struct Source {
    batches: BoxOperator,
    columns: Vec<ArrayRef>,
    keys: Rows,
    sizes: RowSizes,
    row: usize,
}

impl Source {
    fn key(&self) -> Row<'_> {
        self.keys.row(self.row)
    }
}

impl Merge {
    fn open(context: &Context, sorter: &Arc<Sorter>, mut runs: Vec<Run>) -> Result<BoxOperator> {
        let batch_bytes = bytes_per_run(context, runs.len());
        if runs.len() == 1 {
            return runs.remove(0).read(batch_bytes);
        }
        let source = |run: Run| -> Result<Source> {
            let columns = batch::concat(&sorter.schema, &[])?.columns().to_vec();
            let (keys, sizes) = (sorter.converter.empty_rows(0, 0), RowSizes::new(&columns));
            Ok(Source { batches: run.read(batch_bytes)?, columns, keys, sizes, row: 0 })
        };
        let sources = runs.into_iter().map(source).collect::<Result<Vec<_>>>()?;
        let mut merge =
            Self { sorter: sorter.clone(), sources, queue: Vec::new(), wanted: sorter.top.rows, last: None };
        (0..merge.sources.len()).try_for_each(|source| merge.refill(source))?;
        Ok(Box::new(merge))
    }

    fn refill(&mut self, index: usize) -> Result<()> {
        let source = &mut self.sources[index];
        while let Some(batch) = source.batches.next()? {
            if batch.num_rows() > 0 {
                source.columns = batch.columns().iter().map(batch::flatten).collect::<Result<_, _>>()?;
                source.sizes = RowSizes::new(&source.columns);
                (source.keys, source.row) = (self.sorter.encode(&batch)?, 0);
                self.enqueue(index);
                break;
            }
        }
        Ok(())
    }

    fn enqueue(&mut self, index: usize) {
        let entry = (self.sources[index].key(), index);
        self.queue.insert(self.queue.partition_point(|&other| (self.sources[other].key(), other) > entry), index);
    }
}

impl Operator for Merge {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        let (mut picks, mut bytes, mut drained) = (Vec::new(), 0, None);
        // A batch ends when a source's does, since that must stay until its picked rows are copied.
        while let Some(&index) = self.queue.last().filter(|_| drained.is_none() && picks.len() < batch::MAX_ROWS) {
            let source = &mut self.sources[index];
            bytes += source.sizes.of(source.row);
            if bytes > batch::MAX_BYTES && !picks.is_empty() {
                break;
            }
            if self.wanted == 0 && self.last.as_ref().is_none_or(|last| last.row() != source.key()) {
                break;
            }
            if self.wanted == 1 && self.sorter.top.with_ties {
                self.last = Some(source.key().owned());
            }
            self.wanted = self.wanted.saturating_sub(1);
            picks.push((index, source.row));
            source.row += 1;
            self.queue.pop();
            if source.row == source.keys.num_rows() { drained = Some(index) } else { self.enqueue(index) }
        }
        if picks.is_empty() {
            return Ok(None);
        }
        let column = |column: usize| {
            interleave(&self.sources.iter().map(|source| source.columns[column].as_ref()).collect::<Vec<_>>(), &picks)
        };
        let columns = (0..self.sorter.schema.fields().len()).map(column).collect::<Result<_, _>>()?;
        drained.map(|index| self.refill(index)).transpose()?;
        Ok(Some(batch::new(columns, picks.len())))
    }
}
