//! Encodes batches as Parquet's row groups, with a checksum on each page.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::SchemaRef;
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::TypePtr;

use super::column_writer::ColumnWriter;
use super::written_statistics::set_type_orders;

/// Writes Parquet to any stream, in a Parquet schema and with properties of the caller's choice.
///
/// Unlike the `parquet` crate's own writer, and like Spark's, it:
///
/// - puts a checksum on each page;
/// - can store timestamps as `INT96`;
/// - gives a column chunk a dictionary only if that makes its first page smaller;
/// - gives floats bounds that readers of any age can use, in each chunk that has no NaN.
///
/// A row group is held in memory until the caller [flushes](Self::flush) it. [`FileWriter`](crate::FileWriter) is the
/// simpler way to a local file.
///
/// ```
/// # use std::sync::Arc;
/// use farro_plan::parquet::schema::parser::parse_message_type;
/// use farro_plan::{ParquetWriter, arrow::array::record_batch};
///
/// let (rows, mut bytes) = (record_batch!(("n", Int32, [7, 8]))?, Vec::new());
/// let stored = Arc::new(parse_message_type("message table { optional int32 n = 1; }")?);
/// let mut writer = ParquetWriter::new(&mut bytes, rows.schema(), stored, Default::default())?;
/// writer.write(&rows)?;
/// if writer.memory_size() > 64 << 20 {
///     writer.flush()?;
/// }
/// writer.finish()?;
/// # Ok::<(), farro_plan::BoxError>(())
/// ```
pub struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<Stream<W>>,
    schema: SchemaRef,
    columns: Vec<ColumnWriter>,
    /// Those of the open row group.
    rows: usize,
}

/// Holds back the end of a file, so that its footer can be changed.
struct Stream<W> {
    inner: W,
    tail: Option<Vec<u8>>,
}

impl<W: Write> Write for Stream<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.tail {
            Some(tail) => tail.write(bytes),
            None => self.inner.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl<W: Write + Send> ParquetWriter<W> {
    /// A writer of rows of `schema`, which `stored` must match in its shape and in what is nullable. The properties
    /// must leave the offset index on, as they do by default.
    pub fn new(stream: W, schema: SchemaRef, stored: TypePtr, properties: WriterProperties) -> Result<Self> {
        let for_columns = properties.clone().into_builder().set_key_value_metadata(None).build();
        let file = SerializedFileWriter::new(Stream { inner: stream, tail: None }, stored, Arc::new(properties))?;
        let (descriptor, fields) = (file.schema_descr(), schema.fields());
        let roots = descriptor.root_schema().get_fields();
        check_width("a schema", fields.len(), roots.len())?;
        let mut leaves = vec![Vec::new(); roots.len()];
        for (position, leaf) in descriptor.columns().iter().enumerate() {
            leaves[descriptor.get_column_root_idx(position)].push(leaf.clone());
        }
        let columns = fields.iter().zip(roots).zip(leaves);
        let columns = columns.map(|((field, root), leaves)| ColumnWriter::new(field, root, leaves, &for_columns));
        let columns = columns.collect::<Result<_>>()?;
        Ok(Self { file, schema, columns, rows: 0 })
    }

    /// Adds a batch to the open row group. Its columns are cast to the schema's types.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        check_width("a batch", batch.num_columns(), self.columns.len())?;
        if batch.num_rows() > 0 {
            self.columns.iter_mut().zip(batch.columns()).try_for_each(|(writer, column)| writer.write(column))?;
            self.rows += batch.num_rows();
        }
        Ok(())
    }

    /// The rows of the open row group.
    pub fn in_progress_rows(&self) -> usize {
        self.rows
    }

    /// About how many bytes the open row group will take in the file.
    pub fn in_progress_size(&self) -> usize {
        self.columns.iter().map(ColumnWriter::encoded_size).sum()
    }

    /// The memory that the open row group holds.
    pub fn memory_size(&self) -> usize {
        self.columns.iter().map(ColumnWriter::memory_size).sum()
    }

    /// Writes the open row group, if it has rows, and frees its memory as it goes.
    pub fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        self.columns.iter_mut().try_for_each(|column| column.flush(&mut group))?;
        group.close().map(drop)
    }

    /// Writes the last row group and the footer.
    pub fn finish(&mut self) -> Result<()> {
        self.flush()?;
        self.file.inner_mut().tail = Some(Vec::new());
        self.file.finish()?;
        let (leaves, stream) = (self.file.schema_descr().num_columns(), self.file.inner_mut());
        let mut tail = stream.tail.take().unwrap_or_default();
        set_type_orders(&mut tail, leaves)?;
        stream.write_all(&tail)?;
        Ok(stream.flush()?)
    }
}

impl<W: Write + Send> fmt::Debug for ParquetWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetWriter").field("schema", &self.schema).finish_non_exhaustive()
    }
}

fn check_width(what: &str, given: usize, wanted: usize) -> Result<()> {
    if given == wanted {
        return Ok(());
    }
    Err(ParquetError::General(format!("{what} has {given} columns, and its file {wanted}")))
}
