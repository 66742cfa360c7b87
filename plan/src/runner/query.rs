//! A running plan: the stream of its result, and a handle for watching and stopping it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use farro_kernels::arrow::array::ffi_stream::FFI_ArrowArrayStream;
use farro_kernels::arrow::array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use farro_kernels::arrow::schema::{ArrowError, SchemaRef};

use super::execute::Execution;
use super::physical::{NodeKind, PhysicalNode};
use crate::exec::{BoxOperator, Metrics};
use crate::io::has_local_time;
use crate::substrait::StoredZones;
use crate::{Result, batch};

/// The result of a plan, as batches of [`schema`](Self::schema). The work starts with the first call of `next`, and
/// stops when this is dropped, which also frees its memory and its temporary files. Nothing follows an error.
pub struct Query {
    /// Declared before the execution so that its tasks stop before the threads do.
    pub(super) batches: Option<BoxOperator>,
    /// `None` once it has ended.
    pub(super) execution: Option<Execution>,
    pub(super) schema: SchemaRef,
    pub(super) any_layout: bool,
    pub(super) monitor: Monitor,
}

impl Query {
    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// A handle that any thread can use, during the query and after it.
    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// The same stream as arrow-rs's reader.
    pub fn into_reader(self) -> impl RecordBatchReader + Send {
        let schema = self.schema();
        RecordBatchIterator::new(
            self.map(|batch| batch.map_err(|error| ArrowError::ExternalError(error.into()))),
            schema,
        )
    }

    /// The same stream through the Arrow C stream interface.
    ///
    /// ```
    /// # use farro_plan::arrow::array::record_batch;
    /// # let bytes = br#"{"relations": [{"root": {"names": ["n"], "input": {"read": {"namedTable": {"names": ["numbers"]},
    /// #     "baseSchema": {"names": ["n"], "struct": {"types": [{"i32": {"nullability": "NULLABILITY_NULLABLE"}}]}}}}}}]}"#;
    /// # let numbers = record_batch!(("n", Int32, [7, 8, 9]))?;
    /// use farro_plan::{Plan, Runner, Tables};
    ///
    /// # let plan = Plan::load(bytes)?;
    /// # let tables = Tables::new().with_batches("numbers", numbers.schema(), vec![numbers.clone()]);
    /// let stream = Runner::new().run(&plan, &tables)?.into_c_stream();
    /// // Any library that takes an `ArrowArrayStream` can read it. Here it is the table of a second query.
    /// let second = Runner::new().run(&plan, &Tables::new().with_c_stream("numbers", stream)?)?;
    /// assert_eq!(second.collect::<Result<Vec<_>, _>>()?, [numbers]);
    /// # Ok::<(), farro_plan::Error>(())
    /// ```
    pub fn into_c_stream(self) -> FFI_ArrowArrayStream {
        FFI_ArrowArrayStream::new(Box::new(self.into_reader()))
    }

    /// The zones of its tables' columns.
    pub(super) fn stored_zones(&self) -> Vec<StoredZones> {
        let mut tables = Vec::new();
        for node in self.monitor.root.all() {
            if let (NodeKind::Scan(scan), Some(execution)) = (&node.kind, &self.execution) {
                let zoned = Arc::new(execution.table(scan).zoned(&scan.base));
                let has_local_times =
                    scan.used().into_iter().any(|column| has_local_time(zoned.field(column).data_type()));
                tables.push(StoredZones { source: scan.source.clone(), zoned, has_local_times });
            }
        }
        tables
    }

    fn advance(&mut self) -> Result<Option<RecordBatch>> {
        let Some(execution) = &self.execution else { return Ok(None) };
        let batches = match &mut self.batches {
            Some(batches) => batches,
            unstarted => {
                let operators = execution.workers.coordinate(|| execution.start(&self.monitor.root, &[]))?;
                unstarted.insert(execution.workers.gather(operators))
            }
        };
        let Some(next) = batches.next()? else { return Ok(None) };
        if self.any_layout {
            return Ok(Some(next));
        }
        let columns = next.columns().iter().map(|column| batch::compact(&batch::flatten(column)?));
        Ok(Some(batch::with_schema(&self.schema, columns.collect::<Result<_>>()?, next.num_rows())?))
    }
}

impl Iterator for Query {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.advance().transpose();
        if !matches!(next, Some(Ok(_))) {
            self.batches = None;
            self.execution = None;
        }
        next
    }
}

impl fmt::Debug for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").field("schema", &self.schema).finish_non_exhaustive()
    }
}

/// Watches a [`Query`], and can stop it.
///
/// ```
/// # use farro_plan::arrow::array::record_batch;
/// # let bytes = br#"{"relations": [{"root": {"names": ["n"], "input": {"read": {"namedTable": {"names": ["numbers"]},
/// #     "baseSchema": {"names": ["n"], "struct": {"types": [{"i32": {"nullability": "NULLABILITY_NULLABLE"}}]}}}}}}]}"#;
/// # let numbers = record_batch!(("n", Int32, [7, 8, 9]))?;
/// use farro_plan::{Error, Plan, Runner, Tables};
///
/// # let (plan, tables) = (Plan::load(bytes)?, Tables::new().with_batches("numbers", numbers.schema(), vec![numbers]));
/// let mut query = Runner::new().run(&plan, &tables)?;
/// let monitor = query.monitor();
/// std::thread::spawn(move || monitor.cancel()).join().unwrap();
/// assert!(matches!(query.next(), Some(Err(Error::Cancelled))));
/// # Ok::<(), farro_plan::Error>(())
/// ```
#[derive(Clone)]
pub struct Monitor {
    pub(super) root: Arc<PhysicalNode>,
    pub(super) cancelled: Arc<AtomicBool>,
    pub(super) rows_scanned: Arc<AtomicU64>,
    pub(super) rows_to_scan: u64,
}

impl Monitor {
    /// Makes the query end with [`Error::Cancelled`](crate::Error::Cancelled). Each operator stops at its next batch.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// How far the query has come through its tables.
    pub fn progress(&self) -> Progress {
        let rows_scanned = self.rows_scanned.load(Ordering::Relaxed);
        Progress { rows_scanned, rows_to_scan: self.rows_to_scan.max(rows_scanned) }
    }

    /// What each operator has done so far.
    pub fn metrics(&self) -> Metrics {
        self.root.metrics()
    }
}

/// How far a [`Query`] has come through its tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The rows that it has read or skipped.
    pub rows_scanned: u64,
    /// Roughly how many there are in all, and never fewer than those.
    pub rows_to_scan: u64,
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
