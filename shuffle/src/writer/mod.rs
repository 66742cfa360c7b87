//! The writer.

mod options;
mod pipeline;
mod summary;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, TryLockError, Weak};
use std::time::Instant;

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::SchemaRef;
use farro_kernels::slice::pack;
pub use options::WriteOptions;
pub use summary::{PhaseTimes, Summary};

use self::pipeline::{Pipeline, Sink};
use crate::shape::Shapes;
use crate::stream::lock;
use crate::{Error, PartitionSink, Partitioning, Result};

/// Splits batches by partition and writes them to a sink as blocks.
///
/// It is synchronous, starts no threads, and keeps no reference to a batch. Rows keep their order within a partition.
///
/// A batch of the wrong types or with bad ids is refused and changes nothing. After any other error, or when it is
/// dropped, the writer drops its sink and its spill files and gives back its memory.
///
/// ```
/// # use farro_shuffle::arrow::array::record_batch;
/// use farro_shuffle::{MemorySink, Partitioning, WriteOptions, Writer};
///
/// let batch = record_batch!(("id", Int64, [1, 2, 1]))?;
/// let mut writer = Writer::new(batch.schema(), Partitioning::supplied(2), MemorySink::new(), WriteOptions::default())?;
/// writer.push_with_ids(&batch, &[1, 0, 1])?;
/// let (_output, summary) = writer.finish()?;
/// assert_eq!(summary.partition_rows, [1, 2]);
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
pub struct Writer<S> {
    schema: SchemaRef,
    shapes: Arc<Shapes>,
    partitions: u32,
    takes_ids: bool,
    shared: Arc<Shared<S>>,
}

impl<S> fmt::Debug for Writer<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Writer")
            .field("schema", &self.schema)
            .field("partitions", &self.partitions)
            .finish_non_exhaustive()
    }
}

/// What a writer shares with its [`SpillHandle`]s.
struct Shared<S> {
    /// Absent after an error.
    state: Mutex<State<S>>,
    spill_requested: Arc<AtomicBool>,
}

type State<S> = Option<Box<(Pipeline, S)>>;

/// Runs one step. The state is put back only if that succeeds, so an error or a panic drops it.
fn step<S: PartitionSink, T>(state: &mut State<S>, work: impl FnOnce(&mut Pipeline, Sink) -> Result<T>) -> Result<T> {
    let mut taken = state.take().ok_or(Error::Aborted)?;
    let (pipeline, sink) = &mut *taken;
    let value = work(pipeline, &mut |partition, block| sink.write(partition, block))?;
    *state = Some(taken);
    Ok(value)
}

fn spill(pipeline: &mut Pipeline, sink: Sink) -> Result<usize> {
    let held = pipeline.reservation.held();
    pipeline.spill(sink).map(|()| held - pipeline.reservation.held())
}

impl<S: PartitionSink> Writer<S> {
    /// A writer of batches that have the logical types of `schema`. Their names, nullability, layouts of strings and
    /// lists, and dictionaries may differ from it, and from one batch to the next.
    pub fn new(schema: SchemaRef, partitioning: Partitioning, sink: S, options: WriteOptions) -> Result<Self> {
        let (shapes, partitions) = (Arc::new(Shapes::of(&schema)?), partitioning.partitions());
        let spill_requested = Arc::new(AtomicBool::new(false));
        let pipeline = Pipeline::new(&schema, shapes.clone(), partitioning, &sink, &options, spill_requested.clone())?;
        let takes_ids = pipeline.takes_ids();
        let shared = Arc::new(Shared { state: Mutex::new(Some(Box::new((pipeline, sink)))), spill_requested });
        Ok(Self { schema, shapes, partitions, takes_ids, shared })
    }

    /// Adds the rows of `batch`.
    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        if self.takes_ids {
            return Err(Error::InvalidArgument("this writer's partitioning needs `push_with_ids`".into()));
        }
        self.push_checked(batch, None)
    }

    /// For [`Partitioning::supplied`]: adds each row of `batch` to the partition that its id names.
    pub fn push_with_ids(&mut self, batch: &RecordBatch, ids: &[u32]) -> Result<()> {
        if !self.takes_ids {
            return Err(Error::InvalidArgument("`push_with_ids` needs `Partitioning::supplied`".into()));
        }
        if ids.len() != batch.num_rows() {
            return Err(Error::InvalidArgument(format!("there are {} ids for {} rows", ids.len(), batch.num_rows())));
        }
        if pack::extent(ids)?.max >= self.partitions {
            let row = ids.iter().position(|&id| id >= self.partitions).expect("the greatest is one of them");
            return Err(Error::PartitionOutOfRange { row, id: ids[row], partitions: self.partitions });
        }
        self.push_checked(batch, Some(ids))
    }

    fn push_checked(&mut self, batch: &RecordBatch, ids: Option<&[u32]>) -> Result<()> {
        self.shapes.check_batch(&self.schema, batch)?;
        step(&mut lock(&self.shared.state), |pipeline, sink| {
            pipeline.push(batch.columns(), batch.num_rows(), ids, sink)
        })
    }

    /// Moves all rows out of memory, and returns the bytes that this gives back.
    pub fn spill(&mut self) -> Result<usize> {
        step(&mut lock(&self.shared.state), spill)
    }

    /// The bytes that the writer has reserved, which are at least those that it uses.
    pub fn memory_used(&self) -> usize {
        lock(&self.shared.state).as_ref().map_or(0, |state| state.0.reservation.held())
    }

    /// A way to ask for a spill from any thread, or from inside the [`Budget`](crate::Budget).
    pub fn spill_handle(&self) -> SpillHandle
    where
        S: 'static,
    {
        SpillHandle(Arc::downgrade(&self.shared) as _)
    }

    /// Writes what is left, merges the spills without decoding them, and commits the sink.
    pub fn finish(self) -> Result<(S::Output, Summary)> {
        let (pipeline, mut sink) = *lock(&self.shared.state).take().ok_or(Error::Aborted)?;
        let (mut summary, _reservation) = pipeline.finish(&mut |partition, block| sink.write(partition, block))?;
        let started = Instant::now();
        let output = sink.commit(self.partitions)?;
        summary.times.write += started.elapsed();
        Ok((output, summary))
    }
}

impl<S> Drop for Writer<S> {
    /// A handle may be spilling just now, and would otherwise keep the files for a moment longer.
    fn drop(&mut self) {
        let state = lock(&self.shared.state).take();
        drop(state);
    }
}

/// Asks a [`Writer`] to spill. It never waits for the writer, so it cannot deadlock with it.
///
/// ```
/// # use farro_shuffle::arrow::array::record_batch;
/// # use farro_shuffle::{MemorySink, Partitioning, WriteOptions, Writer};
/// # let (batch, by_id) = (record_batch!(("id", Int64, [1, 2, 3]))?, Partitioning::hash(vec![0], 200));
/// let mut writer = Writer::new(batch.schema(), by_id, MemorySink::new(), WriteOptions::default())?;
/// writer.push(&batch)?;
/// let handle = writer.spill_handle();
/// let freed = std::thread::spawn(move || handle.spill()).join().unwrap()?;
/// assert!(freed > 0);
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SpillHandle(Weak<dyn Spill>);

impl SpillHandle {
    /// If the writer is idle, spills on this thread and returns the bytes that this gives back. If it is busy, returns
    /// 0 at once, and the writer spills as soon as it has taken in its current rows. A finished writer gives 0.
    pub fn spill(&self) -> Result<usize> {
        self.0.upgrade().map_or(Ok(0), |shared| shared.try_spill())
    }
}

trait Spill: Send + Sync {
    fn try_spill(&self) -> Result<usize>;
}

impl<S: PartitionSink> Spill for Shared<S> {
    fn try_spill(&self) -> Result<usize> {
        match self.state.try_lock() {
            Ok(mut state) if state.is_some() => step(&mut state, spill),
            Err(TryLockError::WouldBlock) => {
                self.spill_requested.store(true, Relaxed);
                Ok(0)
            }
            _ => Ok(0),
        }
    }
}
