//! Joins the small batches that a selective filter leaves, for an operator that keeps all its input.

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::compat::coalesce::BatchCoalescer;

use crate::Result;
use crate::batch::{self, RowSizes};
use crate::exec::BoxOperator;

/// Batches with fewer rows are joined, into ones of [`JOINED_ROWS`].
const FEW_ROWS: usize = 128;
const JOINED_ROWS: usize = 1024;

/// The same rows in the same order. It reads ahead, so an error can come before rows that its input gave earlier.
pub(crate) fn coalesce(mut input: BoxOperator) -> BoxOperator {
    let (mut coalescer, mut next) = (None::<BatchCoalescer>, None::<Option<RecordBatch>>);
    Box::new(move || -> Result<_> {
        loop {
            if let Some(joined) = coalescer.as_mut().and_then(BatchCoalescer::next_completed_batch) {
                return Ok(Some(joined));
            } else if let Some(next) = next.take() {
                return Ok(next);
            }
            match input.next()? {
                Some(small) if small.num_rows() < FEW_ROWS && is_plain(&small) => {
                    let columns = small.columns().iter().map(batch::flatten).collect::<Result<_, _>>()?;
                    let small = batch::new(columns, small.num_rows());
                    coalescer
                        .get_or_insert_with(|| BatchCoalescer::new(small.schema(), JOINED_ROWS))
                        .push_batch(small)?;
                }
                other => {
                    coalescer.iter_mut().try_for_each(BatchCoalescer::finish_buffered_batch)?;
                    next = Some(other);
                }
            }
        }
    })
}

fn is_plain(rows: &RecordBatch) -> bool {
    rows.columns().iter().all(|column| !column.data_type().is_nested()) && RowSizes::new(rows.columns()).is_narrow()
}
