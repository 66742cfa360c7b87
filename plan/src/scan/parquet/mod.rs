//! Parquet files. A morsel is a row group.
//!
//! The `parquet` crate reads the footer and the indexes, finds and decompresses pages, and decodes every column but
//! the commonest: flat ones in the plain and dictionary encodings. Those we decode from its pages (`chunk`), because
//! its reader cannot pick single rows out of a page, and that is most of what a filtered scan does.

mod calendar;
mod chunk;
mod int96;
mod runs;
mod split;
mod statistics;
mod storage;
mod values;
mod whole;

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{DataType, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection,
};
use parquet::file::metadata::RowGroupMetaData;

use self::calendar::Julian;
use self::chunk::Chunk;
pub use self::split::ParquetSplit;
use self::statistics::Pruner;
pub use self::storage::HostFile;
use self::storage::Storage;
use super::{Morsel, Part, Request, Selection, Windows, names, select};
use crate::error::catch;
use crate::file::FileFormat;
use crate::{BoxError, Error, Result, batch};

#[derive(Clone)]
pub(crate) struct ParquetFile {
    path: PathBuf,
    host: Option<Arc<dyn HostFile>>,
    metadata: ArrowReaderMetadata,
    /// The row groups in the range of bytes that is to be read.
    row_groups: Vec<usize>,
    /// Each top-level column's leaves.
    leaves: Vec<Vec<usize>>,
    julian: Julian,
    constants: Vec<(String, ArrayRef)>,
}

impl ParquetFile {
    pub fn open(path: &Path, bytes: Option<Range<u64>>) -> Result<Self, BoxError> {
        let metadata = ArrowReaderMetadata::load(&File::open(path)?, ArrowReaderOptions::new());
        Ok(Self::new(path, metadata.map_err(|error| FileFormat::Parquet.unreadable(error))?, bytes))
    }

    fn new(path: &Path, metadata: ArrowReaderMetadata, bytes: Option<Range<u64>>) -> Self {
        let in_range = |group: &RowGroupMetaData| {
            // Some writers give a dictionary offset of zero for none.
            let start = group.columns().first().map_or(0, |column| {
                let dictionary = column.dictionary_page_offset().filter(|&offset| offset > 0);
                dictionary.unwrap_or(i64::MAX).min(column.data_page_offset()) as u64
            });
            bytes.as_ref().is_none_or(|bytes| bytes.contains(&(start + group.compressed_size() as u64 / 2)))
        };
        let groups = metadata.metadata().row_groups().iter().enumerate();
        let row_groups =
            groups.filter(|(_, group)| group.num_rows() > 0 && in_range(group)).map(|(at, _)| at).collect();
        let descriptor = metadata.parquet_schema();
        let mut leaves = vec![Vec::new(); metadata.schema().fields().len()];
        (0..descriptor.num_columns()).for_each(|leaf| leaves[descriptor.get_column_root_idx(leaf)].push(leaf));
        let julian = Julian::of(metadata.metadata().file_metadata());
        Self { path: path.to_owned(), host: None, metadata, row_groups, leaves, julian, constants: Vec::new() }
    }

    fn storage(&self) -> std::io::Result<Storage> {
        Storage::open(&self.path, self.host.as_ref())
    }

    fn group(&self, index: usize) -> &RowGroupMetaData {
        self.metadata.metadata().row_group(index)
    }

    /// The leaf of a column that is not nested.
    fn flat_leaf(&self, column: usize) -> Option<usize> {
        self.leaves[column].first().copied().filter(|_| !self.schema().field(column).data_type().is_nested())
    }

    /// The metadata to decode with. `INT96` is read in microseconds unless the plan wants nanoseconds.
    fn metadata_for(&self, request: &Request, columns: &[Option<usize>]) -> Result<ArrowReaderMetadata, BoxError> {
        let coarse = |declared: &DataType| !matches!(declared, DataType::Timestamp(TimeUnit::Nanosecond, _));
        let declared = request.scan.base.fields().iter().zip(columns);
        self.in_microseconds(declared.filter_map(|(field, stored)| stored.filter(|_| coarse(field.data_type()))))
    }

    fn guard<T>(&self, read: impl FnOnce() -> Result<T, BoxError>) -> Result<T> {
        catch(read).map_err(|error| Error::file(&self.path, error))
    }
}

impl Part for ParquetFile {
    fn path(&self) -> Option<&Path> {
        Some(&self.path)
    }

    fn schema(&self) -> &Schema {
        self.metadata.schema()
    }

    fn rows(&self) -> u64 {
        self.row_groups.iter().map(|&group| self.group(group).num_rows() as u64).sum()
    }

    fn bounds(&self, column: usize) -> Option<(f64, f64)> {
        statistics::bounds(self, column)
    }

    fn constant(&self, name: &str) -> Option<&ArrayRef> {
        names::last_named(&self.constants, name)
    }

    fn morsels(self: Arc<Self>, request: &Arc<Request>, columns: Vec<Option<usize>>) -> Result<Vec<Morsel>> {
        let metadata = self.guard(|| self.metadata_for(request, &columns))?;
        let mut pruner = Pruner::new(self.clone(), request.clone(), columns.clone());
        let groups = self.guard(|| pruner.row_groups())?;
        let reading = Arc::new(Reading { file: self, request: request.clone(), columns, metadata, pruner });
        let morsel = |group| -> Morsel {
            let reading = reading.clone();
            Box::new(move || Ok(Box::new(reading.file.guard(|| RowGroup::open(reading.clone(), group))?)))
        };
        Ok(groups.into_iter().map(morsel).collect())
    }
}

/// One scan of a file.
struct Reading {
    file: Arc<ParquetFile>,
    request: Arc<Request>,
    /// The stored position of each declared column in use.
    columns: Vec<Option<usize>>,
    metadata: ArrowReaderMetadata,
    pruner: Pruner,
}

struct RowGroup {
    reading: Arc<Reading>,
    index: usize,
    storage: Storage,
    /// The rows of each window that the page index left in, and how many of them have been started.
    windows: Vec<Range<usize>>,
    started: usize,
    /// By declared column, opened on first use.
    decoders: Vec<Option<Decoder>>,
}

enum Decoder {
    Ours(Box<Chunk>),
    /// A batch for each window, and how many it has given.
    Library(Box<ParquetRecordBatchReader>, usize),
}

impl RowGroup {
    fn open(reading: Arc<Reading>, index: usize) -> Result<Self, BoxError> {
        let (file, group) = (&reading.file, reading.file.group(index));
        let rows = usize::try_from(group.num_rows())?;
        let leaves = reading.columns.iter().flatten().flat_map(|&column| &file.leaves[column]);
        let sizes = leaves.map(|&leaf| group.column(leaf)).map(|chunk| {
            let decoded = chunk.unencoded_byte_array_data_bytes().unwrap_or(0).max(chunk.uncompressed_size());
            decoded.max(0) as usize + chunk.num_values().max(0) as usize * 16
        });
        let step = batch::rows_that_fit(sizes.sum::<usize>() / rows);
        let windows = reading.pruner.windows(index, rows, step);
        let decoders = reading.columns.iter().map(|_| None).collect();
        Ok(Self { storage: file.storage()?, reading, index, windows, started: 0, decoders })
    }

    fn open_decoder(&self, column: usize) -> Result<Decoder, BoxError> {
        let (file, metadata) = (&self.reading.file, &self.reading.metadata);
        let stored = self.reading.columns[column].expect("only bound columns are read");
        let (group, data_type) = (file.group(self.index), metadata.schema().field(stored).data_type());
        let rows = group.num_rows() as usize;
        let ranges = file.leaves[stored].iter().map(|&leaf| group.column(leaf).byte_range());
        let whole = ranges.map(|(start, len)| start..start + len).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let storage = self.storage.fetching(whole.unwrap_or_default())?;
        file.check_int96(&storage, self.index, stored, &metadata.schema().fields()[stored])?;
        if let Some(leaf) = file.flat_leaf(stored)
            && let Some(chunk) = Chunk::open(&storage, group.column(leaf), rows, data_type)?
        {
            return Ok(Decoder::Ours(Box::new(chunk)));
        }
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(storage, metadata.clone())
            .with_projection(ProjectionMask::roots(metadata.parquet_schema(), [stored]))
            .with_row_groups(vec![self.index])
            .with_row_selection(RowSelection::from_consecutive_ranges(
                self.windows[self.started - 1..].iter().cloned(),
                rows,
            ))
            .with_batch_size(self.windows[0].len());
        Ok(Decoder::Library(Box::new(reader.build()?), self.started - 1))
    }

    fn decode(&mut self, column: usize, rows: Option<&Selection>) -> Result<ArrayRef, BoxError> {
        let window = self.windows[self.started - 1].clone();
        let decoder = match self.decoders[column].take() {
            Some(decoder) => decoder,
            None => self.open_decoder(column)?,
        };
        match self.decoders[column].insert(decoder) {
            Decoder::Ours(chunk) => chunk.read(window, rows),
            Decoder::Library(reader, given) => {
                let mut last = None;
                for _ in std::mem::replace(given, self.started)..self.started {
                    last = reader.next().transpose()?;
                }
                let batch = last.filter(|batch| batch.num_rows() == window.len()).ok_or(chunk::TOO_FEW_ROWS)?;
                Ok(select(batch.column(0), rows)?)
            }
        }
    }
}

impl Windows for RowGroup {
    fn advance(&mut self) -> Result<Option<usize>> {
        self.started += 1;
        Ok(self.windows.get(self.started - 1).map(Range::len))
    }

    fn column(&mut self, column: usize, rows: Option<&Selection>) -> Result<ArrayRef> {
        let julian = self.reading.file.julian;
        catch(|| self.decode(column, rows).and_then(|values| julian.check(&values).map(|()| values))).map_err(|error| {
            let name = self.reading.request.scan.base.field(column).name();
            Error::file(&self.reading.file.path, format!("column {name}, row group {}: {error}", self.index))
        })
    }
}
