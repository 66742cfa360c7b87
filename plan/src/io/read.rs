//! Streams every row of a file, in order and in the file's own types.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::SchemaRef;

use super::Batches;
use super::csv::CsvFile;
use super::parquet::ParquetFile;
use crate::error::catch;
use crate::rel::FileFormat;
use crate::{Error, Result};

/// An opened file of any format.
pub(crate) struct OpenFile {
    pub schema: SchemaRef,
    pub rows: Option<u64>,
    /// The columns that are, or have inside them, `INT96` timestamps.
    pub int96: Vec<usize>,
    pub batches: Batches,
}

/// Every row of one Parquet, Arrow IPC or CSV file, in order and in the file's own types, which for CSV are inferred from
/// all its values. Its errors name the file.
///
/// Parquet is read with the same care as by a [scan](crate::Tables), such as for the ranges of `INT96` and for Julian
/// dates. [`FileWriter`](crate::FileWriter) has an example.
pub struct FileReader {
    path: PathBuf,
    file: OpenFile,
}

impl FileReader {
    /// Opens a file in the format that its extension names, or else as Parquet.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path.as_ref(), false)
    }

    /// `int96_as_micros` asks for `INT96` in microseconds, as it is always read from Spark's files.
    pub(crate) fn open_with(path: &Path, int96_as_micros: bool) -> Result<Self> {
        let file = catch(|| match FileFormat::of(path).unwrap_or(FileFormat::Parquet) {
            FileFormat::Parquet => ParquetFile::open(path, None)?.read_all(int96_as_micros),
            FileFormat::Csv => CsvFile::read_all(path),
            FileFormat::Arrow => {
                let reader = arrow_ipc::reader::FileReader::try_new_buffered(File::open(path)?, None);
                let reader = reader.map_err(|error| FileFormat::Arrow.unreadable(error))?;
                let schema = reader.schema();
                Ok(OpenFile {
                    schema,
                    rows: None,
                    int96: Vec::new(),
                    batches: Box::new(reader.map(|batch| Ok(batch?))),
                })
            }
        });
        Ok(Self { path: path.to_owned(), file: file.map_err(|error| Error::file(path, error))? })
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.file.schema.clone()
    }

    /// The number of rows, if the file's footer says.
    pub fn rows(&self) -> Option<u64> {
        self.file.rows
    }

    pub(crate) fn int96_columns(&self) -> &[usize] {
        &self.file.int96
    }
}

impl Iterator for FileReader {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        catch(|| self.file.batches.next().transpose()).map_err(|error| Error::file(&self.path, error)).transpose()
    }
}

impl fmt::Debug for FileReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileReader").field("path", &self.path).finish_non_exhaustive()
    }
}
