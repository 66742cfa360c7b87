//! Merges sorted runs.

use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::compat::interleave::interleave;
use farro_kernels::spark::sort::Merger;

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
    merger: Merger,
}

struct Source {
    batches: BoxOperator,
    columns: Vec<ArrayRef>,
    sizes: RowSizes,
}

impl Merge {
    fn open(context: &Context, sorter: &Arc<Sorter>, mut runs: Vec<Run>) -> Result<BoxOperator> {
        let batch_bytes = bytes_per_run(context, runs.len());
        if runs.len() == 1 {
            return runs.remove(0).read(batch_bytes);
        }
        let source = |run: Run| -> Result<Source> {
            let columns = batch::concat(&sorter.schema, &[])?.columns().to_vec();
            Ok(Source { batches: run.read(batch_bytes)?, sizes: RowSizes::new(&columns), columns })
        };
        let sources = runs.into_iter().map(source).collect::<Result<Vec<_>>>()?;
        let mut merge = Self { sorter: sorter.clone(), merger: Merger::new(sources.len(), sorter.top), sources };
        (0..merge.sources.len()).try_for_each(|source| merge.refill(source))?;
        Ok(Box::new(merge))
    }

    fn refill(&mut self, index: usize) -> Result<()> {
        let source = &mut self.sources[index];
        while let Some(batch) = source.batches.next()? {
            if batch.num_rows() > 0 {
                source.columns = batch.columns().iter().map(batch::flatten).collect::<Result<_, _>>()?;
                source.sizes = RowSizes::new(&source.columns);
                self.merger.feed(index, self.sorter.encode(&batch)?)?;
                break;
            }
        }
        Ok(())
    }
}

impl Operator for Merge {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        let picks = self.merger.pick(batch::LIMITS, |run, row| self.sources[run].sizes.of(row));
        if picks.is_empty() {
            return Ok(None);
        }
        let column = |column: usize| {
            interleave(&self.sources.iter().map(|source| source.columns[column].as_ref()).collect::<Vec<_>>(), &picks)
        };
        let columns = (0..self.sorter.schema.fields().len()).map(column).collect::<Result<_, _>>()?;
        self.merger.drained().map(|index| self.refill(index)).transpose()?;
        Ok(Some(batch::new(columns, picks.len())))
    }
}
