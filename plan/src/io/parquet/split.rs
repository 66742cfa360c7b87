//! A part of a Parquet file that a host engine has given to one task.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{DataType, Schema, SchemaRef};
use parquet::schema::types::ColumnDescPtr;

use super::footer::Types;
use super::{HostFile, ParquetFile, calendar};
use crate::error::catch;
use crate::io::field_ids;
use crate::io::fragment::Fragment;
use crate::io::mapping::{ColumnSource, Inherited};
use crate::{DeletedKeys, Error, Result};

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

/// What a split has that a scan refuses or that its schema does not show. A host with a reader of its own can use this
/// to choose between the two.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quirks {
    /// Some columns are encrypted, and a scan of those fails.
    pub encrypted: bool,
    /// An old parquet-mr wrote it, and may have made pages that only parquet-mr can read.
    pub faulty_pages: bool,
    /// Its dates before 1582-10-15 are in the Julian calendar, and a scan fails on one.
    pub julian_dates: bool,
    /// The same for its timestamps before 1900.
    pub julian_timestamps: bool,
    /// The positions of the columns that are, or have inside them, `INT96` timestamps.
    pub int96_columns: Vec<usize>,
}

impl ParquetSplit {
    /// The key of the metadata that tells [`Self::with_field_ids`] that a field is null, whatever the file has.
    pub const MISSING_FIELD: &str = field_ids::MISSING;

    /// The key of the metadata that tells [`Self::with_field_ids`] that a field's 16 bytes are wanted as a UUID's text.
    pub const UUID_FIELD: &str = field_ids::UUID;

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
        self.0.overlay.columns.push((name.into(), ColumnSource::Constant(value)));
        self
    }

    /// Gives every row a column of 64-bit integers: its position in the whole file, from zero. Deleted rows count.
    pub fn with_row_positions(mut self, name: impl Into<String>) -> Self {
        self.0.overlay.columns.push((name.into(), ColumnSource::RowPosition));
        self
    }

    /// Leaves out the rows at these positions in the whole file, besides those given before. They may come in any
    /// order, and any that are outside the split are ignored. No filter or cast is applied to a deleted row. But an
    /// `INT96` timestamp or an interval that its Arrow type cannot hold is an error wherever it stands in a row group.
    pub fn with_deleted_rows(mut self, positions: impl IntoIterator<Item = u64>) -> Self {
        let (own, deleted) = (self.row_positions(), Arc::make_mut(&mut self.0.overlay.deleted));
        positions.into_iter().filter(|position| own.contains(position)).for_each(|position| deleted.insert(position));
        self
    }

    /// The positions in the whole file from its first row to past its last.
    pub fn row_positions(&self) -> Range<u64> {
        let ParquetFile { row_groups, first_rows, .. } = &self.0;
        row_groups
            .first()
            .zip(row_groups.last())
            .map_or(0..0, |(&first, &last)| first_rows[first]..first_rows[last + 1])
    }

    /// Like [`Self::with_deleted_rows`], for a bitmap whose lowest bit is the first of [`Self::row_positions`].
    pub fn with_deleted_bitmap(mut self, words: &[u64]) -> Self {
        let first = self.row_positions().start;
        Arc::make_mut(&mut self.0.overlay.deleted).insert_bitmap(first, words);
        self
    }

    /// Also leaves out the rows that have one of these keys, before any filter. Their columns are found as the plan's
    /// are, and it need not declare them.
    pub fn with_deleted_keys(mut self, keys: Arc<DeletedKeys>) -> Self {
        self.0.overlay.deleted_keys.push(keys);
        self
    }

    /// Puts `value` in the place of the nulls in a column of 64-bit integers.
    pub fn with_inherited_value(mut self, name: impl Into<String>, value: i64) -> Self {
        self.0.overlay.inherited.push((name.into(), Inherited { first: value, counts: false }));
        self
    }

    /// The same with `first` plus the row's position in the whole file, which is how Iceberg numbers new rows.
    pub fn with_inherited_row_ids(mut self, name: impl Into<String>, first: i64) -> Self {
        self.0.overlay.inherited.push((name.into(), Inherited { first, counts: true }));
        self
    }

    /// Gives the stored fields the ids that a table's name mapping has for their paths, such as `points.element.x` or
    /// `tags.key`. It is for a file that was written without ids.
    pub fn with_name_mapping(mut self, id_of: impl Fn(&str) -> Option<i32>) -> Result<Self> {
        let stored = self.0.metadata.schema();
        let schema =
            Schema::new_with_metadata(field_ids::mapped(stored.fields(), "", &id_of), stored.metadata().clone());
        self.0.metadata = self.0.guard(|| self.0.decoded_as(schema))?;
        Ok(self)
    }

    /// Finds columns, and the fields of structs at any depth, by their field ids in place of their names.
    ///
    /// `table` has the names that the plan declares, each with its id in the metadata `PARQUET:field_id`. A field whose
    /// id the file lacks is null, even if the file has one of its name. A field without an id is found by name.
    ///
    /// # Errors
    /// If an id is not a 32-bit integer, or if `table` has ids and none of the file's columns has one.
    ///
    /// ```
    /// use farro_plan::ParquetSplit;
    /// use farro_plan::arrow::schema::{DataType, Field, Schema};
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/field_ids.parquet");
    /// let key = Field::new("key", DataType::Int64, true).with_metadata([("PARQUET:field_id", "1")]);
    /// let split = ParquetSplit::open(path, 0..u64::MAX)?
    ///     .with_field_ids(&Schema::new(vec![key]))?
    ///     .with_deleted_rows([3, 70])
    ///     .with_row_positions("_pos");
    /// # Ok::<(), farro_plan::Error>(())
    /// ```
    pub fn with_field_ids(mut self, table: &Schema) -> Result<Self> {
        let has_ids = |schema: &Schema| schema.fields().iter().any(|field| field_ids::stored(field).is_some());
        let mut ids = table.flattened_fields().into_iter().filter_map(field_ids::stored);
        if let Some(id) = ids.find(|id| field_ids::parse(id).is_none()) {
            return Err(Error::file(&self.0.path, format!("the table's field id {id:?} is not a 32-bit integer")));
        } else if has_ids(table) && !has_ids(self.0.schema()) {
            return Err(Error::file(&self.0.path, "its columns have no field ids"));
        }
        self.0.overlay.field_ids = Some(table.fields().clone());
        Ok(self)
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

    /// Says whether dictionaries and bloom filters may rule out row groups, as statistics do. That takes a read of each
    /// for the filtered columns, so by default they may not.
    pub fn with_membership_filters(mut self, are_used: bool) -> Self {
        self.0.options.membership = are_used;
        self
    }

    /// Says whether a page that fails its checksum is an error. By default it is.
    pub fn with_page_checksums(mut self, are_verified: bool) -> Self {
        self.0.options.page_checksums = are_verified;
        self
    }

    /// The stored columns, with any field ids. `INT96` shows as a timestamp in nanoseconds with no zone.
    pub fn schema(&self) -> SchemaRef {
        self.0.metadata.schema().clone()
    }

    /// How its leaves are stored, in the order in which [`Self::schema`] has them, depth first.
    pub fn leaves(&self) -> &[ColumnDescPtr] {
        self.0.metadata.parquet_schema().columns()
    }

    /// Whether its footer says which calendar its dates and timestamps are in, as only Spark's do.
    pub fn names_its_calendar(&self) -> bool {
        calendar::spark_version(self.0.metadata.metadata().file_metadata()).is_some()
    }

    /// Whether a leaf of that stored type may hold a date before 1582-10-15 or a timestamp before 1900, which mean
    /// another day in the Julian calendar. Only statistics can rule that out, and `INT96` has none.
    pub fn depends_on_calendar(&self, leaf: usize, stored: &DataType) -> bool {
        let mut chunks = self.0.row_groups.iter().filter_map(|&group| self.0.group(group).columns().get(leaf));
        chunks.any(|chunk| calendar::may_be_early(chunk, stored))
    }

    /// What the footer shows to be unusual.
    pub fn quirks(&self) -> Quirks {
        let (file, writer) = (&self.0, self.0.writer());
        let mut chunks = file.row_groups.iter().flat_map(|&group| file.group(group).columns());
        Quirks {
            encrypted: file.is_encrypted,
            faulty_pages: writer.may_understate_chunks() || chunks.any(|chunk| writer.may_carry_prefixes(chunk)),
            julian_dates: file.julian.dates,
            julian_timestamps: file.julian.timestamps,
            int96_columns: file.int96_columns(),
        }
    }

    pub(in crate::io) fn fragment(&self) -> Arc<dyn Fragment> {
        Arc::new(self.0.clone())
    }
}

impl fmt::Debug for ParquetSplit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetSplit").field("path", &self.0.path).field("row_groups", &self.0.row_groups).finish()
    }
}
