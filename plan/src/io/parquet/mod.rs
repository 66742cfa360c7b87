//! Parquet files. A morsel is a row group.
//!
//! The `parquet` crate reads the footer and the indexes, finds and decompresses pages, and decodes every column but
//! the commonest: flat ones in the plain and dictionary encodings. Those the kernels decode from its pages (`chunk`),
//! because its reader cannot pick single rows out of a page, and that is most of what a filtered scan does.

mod calendar;
mod checksums;
mod chunk;
mod column_writer;
mod encoded;
mod footer;
mod full_read;
mod int96;
mod interval;
mod local;
mod membership;
mod nested;
mod page;
mod page_checksums;
mod pruner;
mod remote;
mod row_group;
mod size;
mod split;
mod statistics;
mod storage;
mod thrift;
mod values;
mod writer;
mod writers;
mod written_statistics;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use farro_kernels::arrow::schema::{DataType, Schema};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::page_index::offset_index::PageLocation;
use parquet::file::serialized_reader::SerializedPageReader;

use self::calendar::Julian;
use self::footer::Types;
pub use self::local::LocalFile;
use self::local::Version;
pub use self::page_checksums::ChecksumMismatch;
pub use self::split::{ParquetSplit, Quirks};
use self::storage::Storage;
pub use self::writer::ParquetWriter;
use self::writers::Writer;
use super::fragment::{Fragment, Morsel, ScanContext};
use super::host_file::{self, HostFile, Request};
use super::mapping::{ColumnMapping, Overlay};
use crate::error::catch;
use crate::{BoxError, Error, Result};

#[derive(Clone)]
pub(super) struct ParquetFile {
    path: PathBuf,
    origin: Origin,
    metadata: ArrowReaderMetadata,
    /// The row groups in the range of bytes that is to be read.
    row_groups: Vec<usize>,
    /// The position in the file of each row group's first row, and then its number of rows.
    first_rows: Vec<u64>,
    /// Each top-level column's leaves.
    leaves: Vec<Range<usize>>,
    julian: Julian,
    /// Whether it has encrypted columns. Only a split finds that out beforehand.
    is_encrypted: bool,
    overlay: Overlay,
    options: ReadOptions,
}

#[derive(Clone)]
enum Origin {
    /// It is closed until its turn, since a table may have more files than a process can hold open.
    Path(Version),
    /// With the request for its footer, if it prefetches.
    Host(Arc<dyn HostFile>, Option<Request>),
}

/// Which of a file's own records are heeded.
#[derive(Clone, Copy)]
struct ReadOptions {
    statistics: bool,
    page_index: bool,
    page_checksums: bool,
    membership: bool,
}

impl ParquetFile {
    pub fn open(path: &Path, bytes: Option<Range<u64>>) -> Result<Self, BoxError> {
        Self::new(path, None, Types::Arrow, bytes)
    }

    fn new(
        path: &Path,
        host: Option<Arc<dyn HostFile>>,
        types: Types,
        bytes: Option<Range<u64>>,
    ) -> Result<Self, BoxError> {
        let tail = host.as_deref().and_then(|file| Request::start(file, host_file::tail(file)));
        let (origin, file): (_, Arc<dyn HostFile>) = match host {
            Some(file) => (Origin::Host(file.clone(), tail.clone()), file),
            None => LocalFile::open(path).map(|file| (Origin::Path(file.version()), Arc::new(file) as _))?,
        };
        let (metadata, summary) = footer::read(&Storage::new(file, tail), types, bytes.is_some())?;
        let in_range = |group: usize| {
            let midpoint = summary.midpoints.get(group).and_then(|&midpoint| u64::try_from(midpoint).ok());
            bytes.as_ref().is_none_or(|bytes| midpoint.is_some_and(|midpoint| bytes.contains(&midpoint)))
        };
        let groups = metadata.metadata().row_groups().iter().enumerate();
        let row_groups = groups.filter(|(at, group)| group.num_rows() > 0 && in_range(*at)).map(|(at, _)| at).collect();
        let mut first_rows = vec![0];
        for group in metadata.metadata().row_groups() {
            first_rows.push(first_rows[first_rows.len() - 1] + group.num_rows() as u64);
        }
        let leaves = nested::leaves_of(metadata.schema().fields(), 0);
        if leaves.last().map_or(0, |last| last.end) != metadata.parquet_schema().num_columns() {
            return Err("the schema has a group that is no struct, list or map".into());
        }
        Ok(Self {
            path: path.to_owned(),
            origin,
            is_encrypted: summary.is_encrypted,
            julian: Julian::of(metadata.metadata().file_metadata()),
            metadata,
            row_groups,
            first_rows,
            leaves,
            overlay: Overlay::default(),
            options: ReadOptions { statistics: true, page_index: true, page_checksums: true, membership: false },
        })
    }

    /// Opens the file, if it is still the one whose footer was read.
    fn storage(&self) -> std::io::Result<Storage> {
        Ok(match &self.origin {
            Origin::Host(file, tail) => Storage::new(file.clone(), tail.clone()),
            Origin::Path(version) => Storage::new(Arc::new(LocalFile::reopen(&self.path, *version)?), None),
        })
    }

    /// The request that has the footer, if the file prefetches.
    fn tail(&self) -> Option<&Request> {
        if let Origin::Host(_, tail) = &self.origin { tail.as_ref() } else { None }
    }

    fn group(&self, index: usize) -> &RowGroupMetaData {
        self.metadata.metadata().row_group(index)
    }

    fn writer(&self) -> Writer<'_> {
        Writer::new(self.metadata.metadata().file_metadata().created_by())
    }

    /// Prepares to read some column chunks of a row group, and checks their pages if their writer is suspect.
    fn open_chunks(&self, storage: &Storage, group: usize, leaves: &[usize]) -> Result<Storage, BoxError> {
        let chunks = || leaves.iter().map(|&leaf| self.group(group).column(leaf));
        let storage = storage.for_pages(chunks().map(remote::chunk_range).collect(), self.options.page_checksums)?;
        for chunk in chunks().filter(|chunk| self.writer().may_carry_prefixes(chunk)) {
            pages(&storage, chunk)?.try_for_each(|page| writers::check_first_prefix(&page?, chunk.column_descr()))?;
        }
        Ok(storage)
    }

    /// The metadata that decodes each leaf as the type that `change` gives it.
    fn retyped(&self, change: &dyn Fn(usize, &DataType) -> DataType) -> Result<ArrowReaderMetadata, BoxError> {
        let (stored, mut next) = (self.metadata.schema(), 0);
        let fields = Vec::from_iter(stored.fields().iter().map(|field| nested::with_leaves(field, &mut next, change)));
        if fields == stored.fields()[..] {
            return Ok(self.metadata.clone());
        }
        self.decoded_as(Schema::new_with_metadata(fields, stored.metadata().clone()))
    }

    fn decoded_as(&self, schema: Schema) -> Result<ArrowReaderMetadata, BoxError> {
        let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
        Ok(ArrowReaderMetadata::try_new(self.metadata.metadata().clone(), options)?)
    }

    fn guard<T>(&self, read: impl FnOnce() -> Result<T, BoxError>) -> Result<T> {
        catch(read).map_err(|error| Error::file(&self.path, error))
    }

    /// Why some column chunks could not be decoded. An encrypted one only looks damaged, and the library's error for a
    /// checksum is only text, so the pages are verified again. `storage` is that of [`Self::open_chunks`].
    fn explain(&self, storage: &Storage, row_group: usize, leaves: &[usize], error: BoxError) -> BoxError {
        if footer::is_signed(&storage.with_requests(self.tail().map_or(&[], std::slice::from_ref))) {
            return format!("the file has encrypted columns ({error})").into();
        }
        let mut chunks = leaves.iter().map(|&leaf| self.group(row_group).column(leaf));
        match self
            .options
            .page_checksums
            .then(|| chunks.find(|chunk| page_checksums::has_mismatch(storage, chunk)))
            .flatten()
        {
            Some(chunk) => ChecksumMismatch { column: chunk.column_path().string(), row_group }.into(),
            None => error,
        }
    }
}

fn pages(storage: &Storage, chunk: &ColumnChunkMetaData) -> Result<SerializedPageReader<Storage>, BoxError> {
    located_pages(storage, chunk, None)
}

/// With `locations`, which are of a flat column, a page is skipped without a look at its header.
fn located_pages(
    storage: &Storage,
    chunk: &ColumnChunkMetaData,
    locations: Option<&[PageLocation]>,
) -> Result<SerializedPageReader<Storage>, BoxError> {
    let rows = chunk.num_values() as usize;
    Ok(SerializedPageReader::new(Arc::new(storage.clone()), chunk, rows, locations.map(<[_]>::to_vec))?)
}

/// Strings and bytes as views, which share a dictionary's values where the other layouts would copy one for each row.
fn as_views(stored: &DataType) -> DataType {
    match farro_expr::types::logical_type(stored) {
        views @ (DataType::Utf8View | DataType::BinaryView) => views,
        _ => stored.clone(),
    }
}

impl Fragment for ParquetFile {
    fn path(&self) -> Option<&Path> {
        Some(&self.path)
    }

    fn schema(&self) -> &Schema {
        self.metadata.schema()
    }

    fn is_parquet(&self) -> bool {
        true
    }

    fn rows(&self) -> u64 {
        self.row_groups.iter().map(|&group| self.group(group).num_rows() as u64).sum()
    }

    fn bounds(&self, column: usize) -> Option<(f64, f64)> {
        statistics::bounds(self, column)
    }

    fn overlay(&self) -> Option<&Overlay> {
        Some(&self.overlay)
    }

    fn morsels(self: Arc<Self>, context: &Arc<ScanContext>, mapping: &Arc<ColumnMapping>) -> Result<Vec<Morsel>> {
        self.guard(|| row_group::morsels(self.clone(), context.clone(), mapping.clone()))
    }
}
