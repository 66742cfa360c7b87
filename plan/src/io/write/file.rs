//! Writes a file, and gives it its name only when it is complete.

use std::cell::Cell;
use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use farro_expr::types::retyped;
use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::{DataType, FieldRef, Schema, SchemaRef, TimeUnit};
use farro_kernels::compat::cast::{CastOptions, cast_with_options};
use farro_shuffle::PendingFile;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use tempfile::TempPath;

use super::categories::Categories;
use super::template::{Footer, Template};
use crate::batch;
use crate::io::checksum_file;
use crate::io::parquet::ParquetWriter;
use crate::rel::FileFormat;
use crate::{BoxError, Error, Result};

/// A row group is encoded in memory, so its size bounds the writer's.
const ROW_GROUP_BYTES: usize = 32 << 20;
const ROW_GROUP_ROWS: usize = 1 << 20;

/// Writes batches to a Parquet, Arrow IPC or CSV file. Dropping it before [`finish`](Self::finish) leaves nothing
/// behind, and leaves alone any file that had the name before.
///
/// Dictionary columns are stored as their values, since an IPC file allows only one dictionary per column. In
/// Parquet, seconds are stored as milliseconds and `Date64` as days.
///
/// ```
/// use farro_plan::{FileReader, FileWriter, arrow::array::record_batch};
///
/// # let folder = tempfile::tempdir()?;
/// let (path, rows) = (folder.path().join("numbers.parquet"), record_batch!(("n", Int32, [7, 8]))?);
/// let mut writer = FileWriter::create(&path, &rows.schema())?;
/// writer.write(&rows)?;
/// writer.finish()?;
/// assert_eq!(FileReader::open(&path)?.collect::<Result<Vec<_>, _>>()?, [rows]);
/// # Ok::<(), farro_plan::BoxError>(())
/// ```
pub struct FileWriter {
    path: PathBuf,
    /// The path that was asked for, which may be a link to that one.
    given: PathBuf,
    categories: Categories,
    schema: SchemaRef,
    encoder: Encoder,
    temporary: PendingFile,
}

enum Encoder {
    Parquet(Box<ParquetWriter<File>>),
    Arrow(Box<arrow_ipc::writer::FileWriter<BufWriter<File>>>),
    Csv(Box<arrow_csv::Writer<File>>),
}

impl FileWriter {
    /// Starts a file in the format that its extension names.
    pub fn create(path: impl AsRef<Path>, schema: &Schema) -> Result<Self> {
        let fields: Vec<_> = schema.fields().iter().map(without_dictionaries).collect();
        Self::with_dictionaries(path, &Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone())))
    }

    /// Like [`create`](Self::create), but keeps the schema's dictionaries. Each must be the same in every batch.
    pub fn with_dictionaries(path: impl AsRef<Path>, schema: &SchemaRef) -> Result<Self> {
        let path = path.as_ref();
        let format = FileFormat::require(path)?;
        let create = || {
            let schema = if format == FileFormat::Parquet { for_parquet(schema)? } else { schema.clone() };
            Self::start(path, schema, format, None)
        };
        create().map_err(|error| Error::file(path, error))
    }

    /// Starts a file with the types and the metadata of another.
    pub(crate) fn like(path: &Path, template: &Template) -> Result<Self> {
        let writer = Self::start(path, template.schema.clone(), FileFormat::require(path)?, Some(&template.footer));
        Ok(Self { categories: template.categories.clone(), ..writer.map_err(|error| Error::file(path, error))? })
    }

    fn start(path: &Path, schema: SchemaRef, format: FileFormat, footer: Option<&Footer>) -> Result<Self, BoxError> {
        // An older file keeps its permissions, and a link to it stays a link.
        let (given, path) = (path.to_owned(), path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        let (file, temporary) = PendingFile::beside(&path)?;
        if let Some(older) = path.metadata().ok().filter(Metadata::is_file) {
            file.set_permissions(older.permissions())?;
        }
        let encoder = match format {
            FileFormat::Parquet => {
                // The library's writer settles the Parquet schema, and adds Arrow's to the properties.
                let writer = ArrowWriter::try_new_with_options(io::sink(), schema.clone(), parquet_options(footer))?;
                let settled = writer.into_serialized_writer()?.0;
                let (stored, properties) = (settled.schema_descr().root_schema_ptr(), settled.properties().as_ref());
                Encoder::Parquet(Box::new(ParquetWriter::new(file, schema.clone(), stored, properties.clone())?))
            }
            FileFormat::Arrow => {
                let mut writer = arrow_ipc::writer::FileWriter::try_new_buffered(file, &schema)?;
                if let Some(Footer::Arrow { metadata }) = footer {
                    metadata.iter().for_each(|(key, value)| writer.write_metadata(key, value));
                }
                Encoder::Arrow(Box::new(writer))
            }
            FileFormat::Csv => {
                let mut writer = arrow_csv::Writer::new(file);
                // This writes the header even if no rows follow, and fails on a nested column.
                writer.write(&RecordBatch::new_empty(schema.clone()))?;
                Encoder::Csv(Box::new(writer))
            }
        };
        Ok(Self { path, given, categories: Categories::default(), schema, encoder, temporary })
    }

    /// Appends a batch of the schema's types, in any string layout.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.encode(batch).map_err(|error| Error::file(&self.path, error))
    }

    fn encode(&mut self, batch: &RecordBatch) -> Result<(), BoxError> {
        let columns = batch.columns().iter().zip(self.schema.fields());
        let columns = columns.map(|(column, field)| {
            let column =
                cast_with_options(column, field.data_type(), &CastOptions { safe: false, ..Default::default() })?;
            // Compacting may replace a dictionary by its values.
            if without_dictionaries(field) == *field { batch::compact(&column) } else { Ok(column) }
        });
        let batch = batch::with_schema(&self.schema, columns.collect::<Result<_>>()?, batch.num_rows())?;
        self.categories.add(&batch)?;
        match &mut self.encoder {
            Encoder::Parquet(writer) => write_row_groups(writer, &batch)?,
            Encoder::Arrow(writer) => writer.write(&batch)?,
            Encoder::Csv(writer) => writer.write(&batch)?,
        }
        Ok(())
    }

    /// Completes the file and moves it into place.
    pub fn finish(self) -> Result<()> {
        self.finish_with(|whole, path| {
            Ok(whole.persist(path).map(|()| path.to_owned()).map_err(|failure| failure.error)?)
        })
        .map(drop)
    }

    /// Completes the file, and has `place` give it a name: the one that it was created for, or another.
    pub(crate) fn finish_with(
        self,
        place: impl FnOnce(TempPath, &Path) -> Result<PathBuf, BoxError>,
    ) -> Result<PathBuf> {
        let commit = || {
            match self.encoder {
                Encoder::Parquet(mut writer) => writer.finish()?,
                Encoder::Arrow(mut writer) => writer.finish()?,
                // It flushes each batch.
                Encoder::Csv(_) => {}
            }
            let whole = self.temporary.named()?;
            [&self.given, &self.path].into_iter().try_for_each(|path| remove_checksums(path))?;
            place(whole, &self.path)
        };
        commit().map_err(|error| Error::file(&self.path, error))
    }
}

impl fmt::Debug for FileWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileWriter").field("path", &self.path).finish_non_exhaustive()
    }
}

fn write_row_groups(writer: &mut ParquetWriter<File>, batch: &RecordBatch) -> Result<(), BoxError> {
    let mut start = 0;
    while start < batch.num_rows() {
        let rows = (batch.num_rows() - start).min(ROW_GROUP_ROWS - writer.in_progress_rows()).min(batch::MAX_ROWS);
        writer.write(&batch.slice(start, rows))?;
        start += rows;
        if writer.in_progress_rows() == ROW_GROUP_ROWS || writer.in_progress_size() >= ROW_GROUP_BYTES {
            writer.flush()?;
        }
    }
    Ok(())
}

/// Spark would check a new file against the checksums of the one that had its name.
fn remove_checksums(path: &Path) -> io::Result<()> {
    let checksums = checksum_file(path);
    std::fs::remove_file(&checksums).or_else(|error| if checksums.is_file() { Err(error) } else { Ok(()) })
}

fn parquet_options(footer: Option<&Footer>) -> ArrowWriterOptions {
    let properties = WriterProperties::builder();
    let Some(Footer::Parquet { schema, metadata, compression }) = footer else {
        return ArrowWriterOptions::new().with_properties(properties.set_compression(Compression::SNAPPY).build());
    };
    let metadata = Some(metadata.clone()).filter(|metadata| !metadata.is_empty());
    ArrowWriterOptions::new()
        .with_properties(properties.set_compression(*compression).set_key_value_metadata(metadata).build())
        .with_parquet_schema(schema.clone())
        .with_skip_arrow_metadata(true)
}

pub(super) fn without_dictionaries(field: &FieldRef) -> FieldRef {
    retyped(field, &|data_type| if let DataType::Dictionary(_, values) = data_type { *values } else { data_type })
}

/// Parquet has no unit of seconds and no date in milliseconds. Other readers would see bare integers.
pub(crate) fn parquet_type(data_type: DataType) -> DataType {
    match data_type {
        DataType::Timestamp(TimeUnit::Second, zone) => DataType::Timestamp(TimeUnit::Millisecond, zone),
        DataType::Time32(TimeUnit::Second) => DataType::Time32(TimeUnit::Millisecond),
        DataType::Date64 => DataType::Date32,
        other => other,
    }
}

fn for_parquet(schema: &Schema) -> Result<SchemaRef, BoxError> {
    let empty = Cell::new(false);
    let change = |data_type| {
        empty.set(empty.get() || data_type == DataType::FixedSizeBinary(0));
        parquet_type(data_type)
    };
    let fields = Vec::from_iter(schema.fields().iter().map(|field| retyped(field, &change)));
    if empty.get() {
        return Err("Parquet cannot store fixed-size binary of length 0".into());
    }
    Ok(Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone())))
}
