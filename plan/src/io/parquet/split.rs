//! A part of a Parquet file that a host engine has given to one task.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{DataType, SchemaRef};

use super::footer::Types;
use super::{HostFile, ParquetFile};
use crate::error::catch;
use crate::io::scan::Part;
use crate::{Error, Result};

/// The row groups of a Parquet file whose middles lie in a range of its bytes, which is how Spark and Hive cut files.
///
/// Its columns have the types that Parquet itself records, and its strings are bytes: they are checked to be UTF-8 only
/// if a plan declares them as strings. A scan fails if the file has changed since its footer was read.
///
/// ```
/// use farro_plan::{ParquetSplit, Tables};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/spark.parquet");
/// let first_task = Tables::new().with_splits("events", vec![ParquetSplit::open(path, 0..128 << 20)?]);
/// # Ok::<(), farro_plan::Error>(())
/// ```
#[derive(Clone)]
pub struct ParquetSplit(ParquetFile);

impl ParquetSplit {
    /// Reads the file's footer.
    pub fn open(path: impl AsRef<Path>, bytes: Range<u64>) -> Result<Self> {
        Self::new(path.as_ref(), None, bytes)
    }

    /// The same for a file that the host reads. `name` stands for it in errors.
    pub fn open_hosted(name: impl AsRef<Path>, file: Arc<dyn HostFile>, bytes: Range<u64>) -> Result<Self> {
        Self::new(name.as_ref(), Some(file), bytes)
    }

    fn new(path: &Path, host: Option<Arc<dyn HostFile>>, bytes: Range<u64>) -> Result<Self> {
        catch(|| ParquetFile::new(path, host, Types::Parquet, Some(bytes)))
            .map(Self)
            .map_err(|error| Error::file(path, error))
    }

    /// Gives every row this column, whether or not the file has one of that name. `value` has one row.
    pub fn with_constant(mut self, name: impl Into<String>, value: ArrayRef) -> Self {
        self.0.constants.push((name.into(), value));
        self
    }

    /// Says whether statistics may rule out row groups and pages. By default they may.
    pub fn with_statistics(mut self, are_used: bool) -> Self {
        self.0.options.statistics = are_used;
        self
    }

    /// Says whether the page index may rule out pages. By default it may.
    pub fn with_page_index(mut self, is_used: bool) -> Self {
        self.0.options.page_index = is_used;
        self
    }

    /// Says whether a page that fails its checksum is an error. By default it is.
    pub fn with_page_checksums(mut self, are_verified: bool) -> Self {
        self.0.options.page_checksums = are_verified;
        self
    }

    /// The stored columns. `INT96` shows as a timestamp in nanoseconds with no zone.
    pub fn schema(&self) -> SchemaRef {
        self.0.metadata.schema().clone()
    }

    /// Whether the file has old values of this type in the Julian calendar, on which a scan fails.
    #[doc(hidden)]
    pub fn is_julian(&self, data_type: &DataType) -> bool {
        self.0.julian.first_safe(data_type).is_some()
    }

    /// Whether a column is, or has inside it, an `INT96` timestamp.
    #[doc(hidden)]
    pub fn has_int96(&self, column: usize) -> bool {
        self.0.has_int96(column)
    }

    /// Whether some columns are encrypted, which a scan cannot read.
    #[doc(hidden)]
    pub fn is_encrypted(&self) -> bool {
        self.0.is_encrypted
    }

    /// Whether its writer may have made pages that a scan refuses, though parquet-mr can read them.
    #[doc(hidden)]
    pub fn may_have_faulty_pages(&self) -> bool {
        let writer = self.0.writer();
        let mut chunks = self.0.row_groups.iter().flat_map(|&group| self.0.group(group).columns());
        writer.may_understate_chunks() || chunks.any(|chunk| writer.may_carry_prefixes(chunk))
    }

    pub(in crate::io) fn part(&self) -> Arc<dyn Part> {
        Arc::new(self.0.clone())
    }
}

impl fmt::Debug for ParquetSplit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetSplit").field("path", &self.0.path).field("row_groups", &self.0.row_groups).finish()
    }
}
