//! Encodes batches as Parquet's row groups, with a checksum on each page.

use std::fmt;
use std::io::Write;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{TimestampMicrosecondType, TimestampNanosecondType};
use farro_kernels::arrow::array::{Array, ArrayRef, RecordBatch};
use farro_kernels::arrow::schema::{ArrowError, DataType, SchemaRef, TimeUnit};
use farro_kernels::slice::parquet::{Int96, definition_levels, to_int96};
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Type as Physical;
use parquet::column::writer::ColumnWriterImpl;
use parquet::data_type::Int96Type;
use parquet::errors::{ParquetError, Result};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};

use super::page_checksums::{ByteQueue, append_chunk, append_column};
use crate::io::conform::strict_cast;

/// Writes Parquet to any stream, in a Parquet schema and with properties of the caller's choice. Unlike the `parquet`
/// crate's own writer, it puts a checksum on each page, and can store a timestamp that is not nested as `INT96`.
///
/// A row group is held in memory until the caller [flushes](Self::flush) it. [`FileWriter`](crate::FileWriter) is the
/// simpler way to a local file.
///
/// ```
/// # use std::sync::Arc;
/// use farro_plan::parquet::{file::writer::SerializedFileWriter, schema::parser::parse_message_type};
/// use farro_plan::{ParquetWriter, arrow::array::record_batch};
///
/// let (rows, mut bytes) = (record_batch!(("n", Int32, [7, 8]))?, Vec::new());
/// let stored = Arc::new(parse_message_type("message table { optional int32 n = 1; }")?);
/// let mut writer = ParquetWriter::new(SerializedFileWriter::new(&mut bytes, stored, Arc::default())?, rows.schema())?;
/// writer.write(&rows)?;
/// if writer.memory_size() > 64 << 20 {
///     writer.flush()?;
/// }
/// writer.finish()?;
/// # Ok::<(), farro_plan::BoxError>(())
/// ```
pub struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    /// The column chunks and the number of rows of the open row group.
    leaves: Vec<Leaf>,
    rows: usize,
}

enum Leaf {
    Arrow(Box<ArrowColumnWriter>),
    /// The library does not write these from Arrow: each batch's values and levels.
    Int96(Vec<(Vec<Int96>, Vec<i16>)>),
}

impl<W: Write + Send> ParquetWriter<W> {
    /// A writer of rows of `schema` to `file`, whose properties must leave its offset index on, as they do by default.
    pub fn new(file: SerializedFileWriter<W>, schema: SchemaRef) -> Result<Self> {
        let mut int96 = file.schema_descr().columns().iter().filter(|leaf| leaf.physical_type() == Physical::INT96);
        if let Some(nested) = int96.find(|leaf| leaf.path().parts().len() > 1 || leaf.max_rep_level() > 0) {
            return Err(ParquetError::General(format!("{} is nested, and cannot be stored as INT96", nested.path())));
        }
        let factory = ArrowRowGroupWriterFactory::try_new(&file, schema.clone())?;
        Ok(Self { file, factory, schema, leaves: Vec::new(), rows: 0 })
    }

    /// Adds a batch to the open row group. Its columns are cast to the schema's types.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let (given, wanted) = (batch.num_columns(), self.schema.fields().len());
        if given != wanted {
            return Err(ParquetError::General(format!("a batch has {given} columns, and its file {wanted}")));
        } else if self.leaves.is_empty() {
            let writers = self.factory.create_column_writers(self.file.flushed_row_groups().len())?;
            let leaves = writers.into_iter().zip(self.file.schema_descr().columns());
            self.leaves.extend(leaves.map(|(writer, column)| match column.physical_type() {
                Physical::INT96 => Leaf::Int96(Vec::new()),
                _ => Leaf::Arrow(Box::new(writer)),
            }));
        }
        let mut leaves = self.leaves.iter_mut();
        for (field, column) in self.schema.fields().iter().zip(batch.columns()) {
            let column = strict_cast(column, field.data_type())?;
            for (values, leaf) in compute_leaves(field, &column)?.iter().zip(&mut leaves) {
                match leaf {
                    Leaf::Arrow(writer) => writer.write(values)?,
                    Leaf::Int96(batches) => batches.push(int96(&column)?),
                }
            }
        }
        self.rows += batch.num_rows();
        Ok(())
    }

    /// The rows of the open row group.
    pub fn in_progress_rows(&self) -> usize {
        self.rows
    }

    /// About how many bytes the open row group will take in the file.
    pub fn in_progress_size(&self) -> usize {
        let size = |leaf: &Leaf| match leaf {
            Leaf::Arrow(writer) => writer.get_estimated_total_bytes(),
            Leaf::Int96(batches) => batches.iter().map(|(values, _)| size_of_val(&values[..])).sum(),
        };
        self.leaves.iter().map(size).sum()
    }

    /// The memory that the open row group holds.
    pub fn memory_size(&self) -> usize {
        let size = |leaf: &Leaf| match leaf {
            Leaf::Arrow(writer) => writer.memory_size(),
            Leaf::Int96(batches) => {
                batches.iter().map(|(values, levels)| 12 * values.capacity() + 2 * levels.capacity()).sum()
            }
        };
        self.leaves.iter().map(size).sum()
    }

    /// Writes the open row group, if it has rows, and frees its memory as it goes.
    pub fn flush(&mut self) -> Result<()> {
        let leaves = std::mem::take(&mut self.leaves);
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let (schema, properties) = (self.file.schema_descr().clone(), self.file.properties().clone());
        let mut group = self.file.next_row_group()?;
        for (leaf, column) in leaves.into_iter().zip(schema.columns()) {
            match leaf {
                Leaf::Arrow(writer) => append_column(&mut group, *writer)?,
                Leaf::Int96(batches) => {
                    let mut bytes = TrackedWrite::new(ByteQueue::default());
                    let pages = Box::new(SerializedPageWriter::new(&mut bytes));
                    let mut writer = ColumnWriterImpl::<Int96Type>::new(column.clone(), properties.clone(), pages);
                    for (values, levels) in batches {
                        writer.write_batch(
                            &Vec::from_iter(values.into_iter().map(for_library)),
                            Some(&levels),
                            None,
                        )?;
                    }
                    let close = writer.close()?;
                    append_chunk(&mut group, bytes.into_inner()?, close)?;
                }
            }
        }
        group.close().map(drop)
    }

    /// Writes the last row group and the footer.
    pub fn finish(&mut self) -> Result<()> {
        self.flush()?;
        self.file.finish().map(drop)
    }
}

impl<W: Write + Send> fmt::Debug for ParquetWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetWriter").field("schema", &self.schema).finish_non_exhaustive()
    }
}

/// The timestamps that are not null, and the levels of all rows.
fn int96(column: &ArrayRef) -> Result<(Vec<Int96>, Vec<i16>), ArrowError> {
    let (timestamps, per_micro) = match column.data_type() {
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            (column.as_primitive::<TimestampNanosecondType>().values().clone(), 1000)
        }
        DataType::Timestamp(_, zone) => {
            let micros = strict_cast(column, &DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))?;
            (micros.as_primitive::<TimestampMicrosecondType>().values().clone(), 1)
        }
        other => return Err(ArrowError::ParquetError(format!("{other} cannot be stored as INT96"))),
    };
    let (mut values, mut levels, valid) = (Vec::new(), vec![1; column.len()], column.nulls().map(Into::into));
    to_int96(&timestamps, per_micro, valid, &mut values)?;
    if let Some(valid) = valid {
        definition_levels(valid, &mut levels)?;
    }
    Ok((values, levels))
}

fn for_library([low, high, day]: Int96) -> parquet::data_type::Int96 {
    let mut value = parquet::data_type::Int96::new();
    value.set_data(low, high, day);
    value
}
