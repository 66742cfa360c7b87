//! What operators and I/O are both built on: the pull interface, and a query's memory, spills and metrics.

mod bound;
mod memory;
mod metrics;
pub(crate) mod spill;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::spark::join::RuntimeFilter;
use farro_shuffle::{OverflowFile, StreamWrapper};

pub(crate) use self::bound::{ColumnBound, TopBound};
pub(crate) use self::memory::{Cache, Memory, Reservation};
pub use self::metrics::Metrics;
pub(crate) use self::metrics::MetricsRecorder;
use crate::{Error, Result};

/// The values that a join above can use in a column, by the column's position.
pub(crate) type ColumnFilter = (usize, Arc<RuntimeFilter>);

/// A source of batches.
pub(crate) trait Operator: Send {
    /// The next batch, or `None` at the end and ever after. A batch may be empty.
    fn next(&mut self) -> Result<Option<RecordBatch>>;
}

pub(crate) type BoxOperator = Box<dyn Operator>;

impl<F: FnMut() -> Result<Option<RecordBatch>> + Send> Operator for F {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        self()
    }
}

pub(crate) fn from_iter(batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static) -> BoxOperator {
    let mut batches = batches.fuse();
    Box::new(move || batches.next().transpose())
}

/// Turns each batch of `input` into one other.
pub(crate) fn map(
    mut input: BoxOperator,
    mut change: impl FnMut(RecordBatch) -> Result<RecordBatch> + Send + 'static,
) -> BoxOperator {
    Box::new(move || input.next()?.map(&mut change).transpose())
}

/// Runs one after another the operators that `open` makes, and drops each as it ends.
pub(crate) fn sequence(mut open: impl FnMut() -> Result<Option<BoxOperator>> + Send + 'static) -> BoxOperator {
    let mut current: Option<BoxOperator> = None;
    Box::new(move || {
        loop {
            if let Some(batch) = current.as_mut().map(|operator| operator.next()).transpose()?.flatten() {
                return Ok(Some(batch));
            }
            drop(current.take());
            current = open()?;
            if current.is_none() {
                return Ok(None);
            }
        }
    })
}

pub(crate) fn chain(operators: Vec<BoxOperator>) -> BoxOperator {
    let mut operators = operators.into_iter();
    sequence(move || Ok(operators.next()))
}

/// Up to `workers` operators, and at least one, that share out `items`: each opens the next when it needs more rows.
pub(crate) fn share<T: Send + 'static>(
    items: Vec<T>,
    workers: usize,
    open: impl Fn(T) -> Result<BoxOperator> + Send + Sync + 'static,
) -> Vec<BoxOperator> {
    let workers = workers.min(items.len()).max(1);
    let shared = Arc::new((Mutex::new(items.into_iter()), open));
    let worker = |_| {
        let shared = shared.clone();
        sequence(move || {
            let item = lock(&shared.0).next();
            item.map(&shared.1).transpose()
        })
    };
    (0..workers).map(worker).collect()
}

/// Locks a mutex whose data stays valid even if another task panicked: that task's panic is the error to report.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What an operator has from its query, and where it records its own work.
#[derive(Clone)]
pub(crate) struct Context {
    pub memory: Arc<Memory>,
    pub spill_dir: Arc<PathBuf>,
    /// The one file in that folder that holds all the query's finished blocks.
    pub spill_file: OverflowFile,
    pub spill_wrapper: Option<Arc<dyn StreamWrapper>>,
    pub cancelled: Arc<AtomicBool>,
    pub metrics: Arc<MetricsRecorder>,
}

impl Context {
    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Counts the rows and time of `operator`, drops its empty batches, and stops it when the query is cancelled.
    pub fn instrument(&self, mut operator: BoxOperator) -> BoxOperator {
        let context = self.clone();
        Box::new(move || {
            context.metrics.time(|| {
                loop {
                    context.check_cancelled()?;
                    let Some(batch) = operator.next()? else { return Ok(None) };
                    if batch.num_rows() > 0 {
                        context.metrics.output(&batch);
                        return Ok(Some(batch));
                    }
                }
            })
        })
    }
}
