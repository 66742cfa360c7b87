//! Tables that come as whole batches: the caller's own sources, batches in memory and Arrow files.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::arrow::schema::{Schema, SchemaRef};

use super::fragment::{Fragment, Morsel, MorselReader, ScanContext, Selection, call_host, select};
use super::mapping::ColumnMapping;
use crate::rel::FileFormat;
use crate::{BoxError, Result, batch};

/// The batches of one partition of a [`BatchSource`].
pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch, BoxError>> + Send>;

/// A table of the caller's own. farro finds its columns by name, casts them to the plan's types and applies the filters.
///
/// ```
/// # use std::sync::Arc;
/// # use farro_kernels::arrow::array::{Int64Array, RecordBatch};
/// # use farro_kernels::arrow::schema::{DataType, Field, Schema, SchemaRef};
/// use farro_plan::{BatchSource, Batches, BoxError, Tables};
///
/// struct Numbers;
///
/// impl BatchSource for Numbers {
///     fn schema(&self) -> SchemaRef {
///         Arc::new(Schema::new(vec![Field::new("n", DataType::Int64, false)]))
///     }
///
///     fn read(&self, _partition: usize, columns: &[usize]) -> Result<Batches, BoxError> {
///         let batch = RecordBatch::try_new(self.schema(), vec![Arc::new(Int64Array::from_iter_values(0..100))])?;
///         Ok(Box::new([Ok(batch.project(columns)?)].into_iter()))
///     }
/// }
///
/// let tables = Tables::new().with_source("numbers", Numbers);
/// ```
pub trait BatchSource: Send + Sync {
    /// All of the table's columns.
    fn schema(&self) -> SchemaRef;

    /// How many parts it has that can be read at the same time.
    fn partitions(&self) -> usize {
        1
    }

    /// Roughly how many rows it has, which guides the choice of a join's build side.
    fn estimated_rows(&self) -> Option<u64> {
        None
    }

    /// One partition's rows, with just the `columns` of the schema, which ascend. It is called once for each time that
    /// the plan reads the table. Without columns, a batch must still have its number of rows.
    fn read(&self, partition: usize, columns: &[usize]) -> Result<Batches, BoxError>;
}

/// Batches in memory, each a partition.
pub(super) struct InMemory(pub SchemaRef, pub Vec<RecordBatch>);

impl BatchSource for InMemory {
    fn schema(&self) -> SchemaRef {
        self.0.clone()
    }

    fn partitions(&self) -> usize {
        self.1.len()
    }

    fn estimated_rows(&self) -> Option<u64> {
        Some(self.1.iter().map(|batch| batch.num_rows() as u64).sum())
    }

    fn read(&self, partition: usize, columns: &[usize]) -> Result<Batches, BoxError> {
        Ok(Box::new(std::iter::once(Ok(self.1[partition].project(columns)?))))
    }
}

/// An Arrow IPC file, whose partitions are runs of its batches.
pub(super) struct ArrowFile {
    path: PathBuf,
    schema: SchemaRef,
    batches: usize,
    bytes: u64,
}

impl ArrowFile {
    /// Each partition reads the file's dictionaries again, so they are few.
    const MAX_PARTITIONS: usize = 64;

    pub fn open(path: &Path) -> Result<Self, BoxError> {
        let file = File::open(path)?;
        let (bytes, reader) = (file.metadata()?.len(), arrow_ipc::reader::FileReader::try_new(file, None));
        let reader = reader.map_err(|error| FileFormat::Arrow.unreadable(error))?;
        Ok(Self { path: path.to_owned(), schema: reader.schema(), batches: reader.num_batches(), bytes })
    }
}

impl BatchSource for ArrowFile {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn partitions(&self) -> usize {
        self.batches.min(Self::MAX_PARTITIONS)
    }

    fn estimated_rows(&self) -> Option<u64> {
        let widths = self.schema.fields().iter().map(|field| field.data_type().primitive_width().unwrap_or(24));
        Some(self.bytes / widths.sum::<usize>().max(1) as u64)
    }

    fn read(&self, partition: usize, columns: &[usize]) -> Result<Batches, BoxError> {
        let [start, end] = [partition, partition + 1].map(|partition| partition * self.batches / self.partitions());
        let mut reader = arrow_ipc::reader::FileReader::try_new(File::open(&self.path)?, Some(columns.to_vec()))?;
        reader.set_index(start)?;
        Ok(Box::new(reader.take(end - start).map(|batch| Ok(batch?))))
    }
}

/// A source as a fragment of a table.
pub(super) struct SourceFragment {
    source: Arc<dyn BatchSource>,
    schema: SchemaRef,
    path: Option<PathBuf>,
}

impl SourceFragment {
    /// A source that does not say its size is taken to be large, so that it is streamed rather than built on.
    const ASSUMED_ROWS: u64 = 1 << 24;

    pub fn new(source: Arc<dyn BatchSource>, path: Option<PathBuf>) -> Self {
        Self { schema: source.schema(), source, path }
    }
}

impl Fragment for SourceFragment {
    fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn rows(&self) -> u64 {
        self.source.estimated_rows().unwrap_or(Self::ASSUMED_ROWS)
    }

    fn morsels(self: Arc<Self>, context: &Arc<ScanContext>, mapping: &Arc<ColumnMapping>) -> Result<Vec<Morsel>> {
        let columns = Vec::from_iter((0..mapping.sources.len()).map(|column| mapping.stored(column)));
        let mut wanted: Vec<_> = columns.iter().flatten().copied().collect();
        wanted.sort_unstable();
        wanted.dedup();
        let positions = columns.iter().map(|stored| wanted.partition_point(|&other| Some(other) < *stored)).collect();
        let shared = Arc::new(SourceScan { fragment: self.clone(), table: context.table.clone(), wanted, positions });
        let morsel = |partition| -> Morsel {
            let shared = shared.clone();
            Box::new(move || {
                let batches = shared.guard(|| shared.fragment.source.read(partition, &shared.wanted))?;
                let (slices, current) = (Box::new(std::iter::empty()), batch::new(Vec::new(), 0));
                Ok(Box::new(SourceReader { shared, batches, slices, current }))
            })
        };
        Ok((0..self.source.partitions()).map(morsel).collect())
    }
}

/// One scan of a source.
struct SourceScan {
    fragment: Arc<SourceFragment>,
    table: String,
    /// The source's columns that are asked for, and where among those each declared column is.
    wanted: Vec<usize>,
    positions: Vec<usize>,
}

impl SourceScan {
    fn guard<T>(&self, read: impl FnOnce() -> Result<T, BoxError>) -> Result<T> {
        call_host(&self.table, self.fragment.path(), read)
    }
}

struct SourceReader {
    shared: Arc<SourceScan>,
    batches: Batches,
    slices: Box<dyn Iterator<Item = RecordBatch> + Send>,
    current: RecordBatch,
}

impl MorselReader for SourceReader {
    fn advance(&mut self) -> Result<Option<Range<u64>>> {
        loop {
            if let Some(current) = self.slices.next() {
                self.current = current;
                return Ok(Some(0..self.current.num_rows() as u64));
            }
            let wanted = self.shared.wanted.len();
            let next = self.shared.guard(|| match self.batches.next().transpose()? {
                Some(batch) if batch.num_columns() != wanted => {
                    Err(format!("its source gave {} columns when asked for {wanted}", batch.num_columns()).into())
                }
                next => Ok(next),
            })?;
            let Some(next) = next else { return Ok(None) };
            self.slices = Box::new(batch::slices(next));
        }
    }

    fn column(&mut self, column: usize, selection: Option<&Selection>) -> Result<ArrayRef> {
        select(self.current.column(self.shared.positions[column]), selection)
    }
}
