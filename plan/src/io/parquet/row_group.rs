//! Reads a file's row groups, each a range of rows and a column at a time.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use farro_expr::Expr;
use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{DataType, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection,
};

use super::chunk::{self, ChunkDecoder};
use super::interval::{DAY_TIME, Intervals};
use super::pruner::Pruner;
use super::{ChecksumMismatch, ParquetFile, Storage, as_views, int96, nested};
use crate::error::catch;
use crate::io::fragment::{Fragment, Morsel, MorselReader, ScanContext, Selection, select};
use crate::io::host_file::{Request, join};
use crate::io::mapping::ColumnMapping;
use crate::io::read_ahead::RemoteMorsels;
use crate::{BoxError, Error, Result, batch};

/// The row groups that may have rows for the scan.
pub(super) fn morsels(
    file: Arc<ParquetFile>,
    context: Arc<ScanContext>,
    mapping: Arc<ColumnMapping>,
) -> Result<Vec<Morsel>, BoxError> {
    let (mut leaves, mut nanoseconds) = (vec![Vec::new(); mapping.declared.len()], Vec::new());
    for (column, stored) in (0..leaves.len()).filter_map(|column| Some((column, mapping.stored(column)?))) {
        let (from, to) = (file.schema().field(stored).data_type(), mapping.declared[column].data_type());
        for (leaf, declared) in nested::needed(from, to, file.leaves[stored].start) {
            leaves[column].push(leaf);
            if file.is_int96(leaf) && matches!(declared, DataType::Timestamp(TimeUnit::Nanosecond, _)) {
                nanoseconds.push(leaf);
            }
        }
    }
    let mut pruner = Pruner::new(file.clone(), context.clone(), mapping.clone());
    let groups = pruner.row_groups(&leaves.concat());
    let (metadata, located, storage) = Default::default();
    let keys = mapping.deleted_keys.iter().flat_map(|(_, columns)| columns.iter().copied());
    let filtered = context.scan.filter.iter().flat_map(Expr::columns).chain(keys);
    let tested = filtered.chain(context.runtime_filters.iter().map(|(column, _)| *column)).collect();
    let scan =
        Arc::new(FileScan { file, context, mapping, leaves, tested, nanoseconds, pruner, metadata, located, storage });
    if scan.file.tail().is_some() {
        scan.context.read_ahead.enqueue(Arc::<FileScan>::downgrade(&scan), &groups);
    }
    let morsel = |group| -> Morsel {
        let scan = scan.clone();
        Box::new(move || Ok(Box::new(scan.file.guard(|| RowGroup::open(scan.clone(), group))?)))
    };
    Ok(groups.into_iter().map(morsel).collect())
}

/// One scan of a file.
pub(super) struct FileScan {
    pub file: Arc<ParquetFile>,
    context: Arc<ScanContext>,
    mapping: Arc<ColumnMapping>,
    /// The leaves that each declared column needs.
    pub leaves: Vec<Vec<usize>>,
    /// The declared columns that the filters and deletes need.
    pub tested: Vec<usize>,
    /// The `INT96` leaves that the plan wants in nanoseconds. The others are read in microseconds.
    pub nanoseconds: Vec<usize>,
    pub pruner: Pruner,
    /// What the library decodes with, once it is needed.
    metadata: OnceLock<ArrowReaderMetadata>,
    located: OnceLock<ArrowReaderMetadata>,
    /// Open from the first row group to the last, so that all are of one version of the file.
    storage: OnceLock<Storage>,
}

fn get_or_try<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

impl FileScan {
    fn metadata(&self) -> Result<&ArrowReaderMetadata, BoxError> {
        let int96_as_micros = |leaf| self.file.is_int96(leaf) && !self.nanoseconds.contains(&leaf);
        let decoded =
            |leaf, stored: &DataType| if int96_as_micros(leaf) { int96::as_micros(stored) } else { as_views(stored) };
        get_or_try(&self.metadata, || self.file.retyped(&decoded))
    }

    /// The same with the pages' locations, by which the library skips them unseen.
    fn located_metadata(&self) -> Result<&ArrowReaderMetadata, BoxError> {
        get_or_try(&self.located, || {
            let indexed = self.pruner.indexed.clone().expect("the locations are from the page index");
            let options = ArrowReaderOptions::new().with_schema(self.metadata()?.schema().clone());
            Ok(ArrowReaderMetadata::try_new(Arc::new(indexed), options)?)
        })
    }

    /// How many rows of a row group make a batch.
    pub fn batch_rows(&self, storage: &Storage, index: usize) -> usize {
        let group = self.file.group(index);
        let sizes = self.leaves.iter().flatten().map(|&leaf| {
            let views = (group.column(leaf).num_values().max(0) as usize).saturating_mul(16);
            self.file.decoded_bytes(storage, index, leaf).saturating_add(views)
        });
        batch::rows_that_fit(sizes.fold(0, usize::saturating_add) / group.num_rows() as usize)
    }
}

struct RowGroup {
    scan: Arc<FileScan>,
    index: usize,
    storage: Storage,
    /// Whether just the tested columns have been prefetched, and whether a row has needed any other.
    is_partial: bool,
    has_match: bool,
    /// The ranges of rows that the page index left in, and how many of them have been started.
    ranges: Vec<Range<usize>>,
    started: usize,
    /// By declared column, opened on first use.
    chunks: Vec<Option<Storage>>,
    decoders: Vec<Option<Decoder>>,
}

enum Decoder {
    Native(Box<ChunkDecoder>),
    Intervals(Box<Intervals>),
    /// A batch for each range, and how many it has given.
    Library(Box<ParquetRecordBatchReader>, usize),
}

impl RowGroup {
    fn open(scan: Arc<FileScan>, index: usize) -> Result<Self, BoxError> {
        let (file, group) = (&scan.file, scan.file.group(index));
        let rows = usize::try_from(group.num_rows())?;
        let (storage, is_wanted) = (get_or_try(&scan.storage, || file.storage())?, scan.pruner.admit(index));
        let fetch = scan.context.read_ahead.begin(Arc::<FileScan>::downgrade(&scan), index, is_wanted);
        let storage = storage.with_requests(fetch.as_ref().map_or(&[], |fetch| &fetch.requests));
        let ranges = is_wanted.then(|| scan.pruner.row_ranges(index, rows, scan.batch_rows(&storage, index)));
        let (ranges, is_partial) = (ranges.unwrap_or_default(), fetch.is_some_and(|fetch| fetch.is_partial));
        let (chunks, decoders) = scan.leaves.iter().map(|_| (None, None)).unzip();
        Ok(Self { storage, is_partial, has_match: false, scan, index, ranges, started: 0, chunks, decoders })
    }

    /// Some rows have passed the filters. The other columns are fetched now, if they were left for that.
    fn note_match(&mut self) {
        if self.is_partial {
            let others = join(self.scan.group_ranges(self.index, &self.ranges).others).into_iter();
            let requests = Vec::from_iter(others.filter_map(|range| Request::start(self.scan.file(), range)));
            self.storage = self.storage.with_requests(&requests);
        }
        self.scan.context.read_ahead.count_match();
        self.has_match = true;
    }

    fn open_decoder(&mut self, column: usize) -> Result<Decoder, BoxError> {
        if !self.has_match && !self.scan.tested.contains(&column) {
            self.note_match();
        }
        let FileScan { file, mapping, leaves, nanoseconds, .. } = &*self.scan;
        let stored = file.schema().field(mapping.stored(column).expect("only stored columns are read")).data_type();
        let (group, leaves) = (file.group(self.index), &leaves[column]);
        let locations = self.scan.locations(self.index, column, &self.ranges);
        let storage = match locations {
            Some(_) => self.storage.for_pages(self.scan.column_ranges(self.index, column, &self.ranges), true)?,
            None => file.open_chunks(&self.storage, self.index, leaves)?,
        };
        self.chunks[column] = Some(storage.clone());
        for &leaf in leaves.iter().filter(|leaf| nanoseconds.contains(leaf)) {
            int96::check_nanoseconds(&storage, group.column(leaf))?;
        }
        if *stored == DAY_TIME {
            return Ok(Decoder::Intervals(Box::new(file.intervals(&storage, self.index, leaves[0])?)));
        }
        file.check_intervals(&storage, self.index, leaves)?;
        if !stored.is_nested()
            && let Some(chunk) =
                ChunkDecoder::open(&storage, group.column(leaves[0]), stored, locations.as_ref().map(|pages| pages[0]))?
        {
            return Ok(Decoder::Native(Box::new(chunk)));
        }
        let metadata = if locations.is_some() { self.scan.located_metadata() } else { self.scan.metadata() }?;
        let ranges = self.ranges[self.started - 1..].iter().cloned();
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(storage, metadata.clone())
            .with_projection(ProjectionMask::leaves(metadata.parquet_schema(), leaves.iter().copied()))
            .with_row_groups(vec![self.index])
            .with_row_selection(RowSelection::from_consecutive_ranges(ranges, group.num_rows() as usize))
            .with_batch_size(self.ranges[0].len());
        Ok(Decoder::Library(Box::new(reader.build()?), self.started - 1))
    }

    fn decode(&mut self, column: usize, rows: Option<&Selection>) -> Result<ArrayRef, BoxError> {
        let range = self.ranges[self.started - 1].clone();
        let decoder = match self.decoders[column].take() {
            Some(decoder) => decoder,
            None => self.open_decoder(column)?,
        };
        match self.decoders[column].insert(decoder) {
            Decoder::Native(chunk) => chunk.read(range, rows),
            Decoder::Intervals(intervals) => Ok(select(&intervals.read(range)?, rows)?),
            Decoder::Library(reader, given) => {
                let mut last = None;
                for _ in std::mem::replace(given, self.started)..self.started {
                    last = reader.next().transpose()?;
                }
                let batch = last.filter(|batch| batch.num_rows() == range.len()).ok_or(chunk::TOO_FEW_ROWS)?;
                Ok(select(batch.column(0), rows)?)
            }
        }
    }
}

impl MorselReader for RowGroup {
    fn advance(&mut self) -> Result<Option<Range<u64>>> {
        self.started += 1;
        let (rows, first) = (self.ranges.get(self.started - 1), self.scan.file.first_rows[self.index]);
        self.scan.context.query.metrics.count("rows read", rows.map_or(0, Range::len));
        Ok(rows.map(|rows| first + rows.start as u64..first + rows.end as u64))
    }

    fn column(&mut self, column: usize, rows: Option<&Selection>) -> Result<ArrayRef> {
        let values = catch(|| self.decode(column, rows));
        let (file, field) = (&self.scan.file, &self.scan.mapping.declared[column]);
        let values = values.map_err(|error| match &self.chunks[column] {
            Some(chunks) => file.explain(chunks, self.index, &self.scan.leaves[column], error),
            None => file.explain(&self.storage, self.index, &[], error),
        });
        let check = |values: &ArrayRef| {
            nested::declared_parts(values, field.data_type()).into_iter().try_for_each(|part| file.julian.check(part))
        };
        values.and_then(|values| check(&values).map(|()| values)).map_err(|error| {
            match error.is::<ChecksumMismatch>() {
                true => Error::file(&file.path, error),
                false => Error::file(&file.path, format!("column {}, row group {}: {error}", field.name(), self.index)),
            }
        })
    }
}
