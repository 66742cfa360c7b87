//! Reads a file's row groups, each a window of rows and a column at a time.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{DataType, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection,
};

use super::chunk::{self, Chunk};
use super::interval::{DAY_TIME, Intervals};
use super::pruner::Pruner;
use super::{ParquetFile, Storage, as_views, int96, nested};
use crate::error::catch;
use crate::io::scan::{Morsel, Part, Request, Selection, Windows, select};
use crate::{BoxError, Error, Result, batch};

/// The row groups that may have rows for the request. `columns` has the stored position of each declared column in use.
pub(super) fn morsels(
    file: Arc<ParquetFile>,
    request: Arc<Request>,
    columns: Vec<Option<usize>>,
) -> Result<Vec<Morsel>, BoxError> {
    let (mut leaves, mut nanoseconds) = (vec![Vec::new(); columns.len()], Vec::new());
    for (column, stored) in columns.iter().enumerate().filter_map(|(column, stored)| Some((column, (*stored)?))) {
        let (from, to) = (file.schema().field(stored).data_type(), request.scan.base.field(column).data_type());
        for (leaf, declared) in nested::needed(from, to, file.leaves[stored].start) {
            leaves[column].push(leaf);
            if file.is_int96(leaf) && matches!(declared, DataType::Timestamp(TimeUnit::Nanosecond, _)) {
                nanoseconds.push(leaf);
            }
        }
    }
    let mut pruner = Pruner::new(file.clone(), request.clone(), columns.clone());
    let groups = pruner.row_groups();
    let (metadata, storage) = (OnceLock::new(), OnceLock::new());
    let reading = Arc::new(Reading { file, request, columns, leaves, nanoseconds, pruner, metadata, storage });
    let morsel = |group| -> Morsel {
        let reading = reading.clone();
        Box::new(move || Ok(Box::new(reading.file.guard(|| RowGroup::open(reading.clone(), group))?)))
    };
    Ok(groups.into_iter().map(morsel).collect())
}

/// One scan of a file.
struct Reading {
    file: Arc<ParquetFile>,
    request: Arc<Request>,
    /// By declared column: its stored position if it is in use, and the leaves that it needs.
    columns: Vec<Option<usize>>,
    leaves: Vec<Vec<usize>>,
    /// The `INT96` leaves that the plan wants in nanoseconds. The others are read in microseconds.
    nanoseconds: Vec<usize>,
    pruner: Pruner,
    /// What the library decodes with, once it is needed.
    metadata: OnceLock<ArrowReaderMetadata>,
    /// Open from the first row group to the last, so that all are of one version of the file.
    storage: OnceLock<Storage>,
}

fn get_or_try<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

impl Reading {
    fn metadata(&self) -> Result<&ArrowReaderMetadata, BoxError> {
        let is_coarse = |leaf| self.file.is_int96(leaf) && !self.nanoseconds.contains(&leaf);
        let decoded = |leaf, stored: &DataType| if is_coarse(leaf) { int96::coarser(stored) } else { as_views(stored) };
        get_or_try(&self.metadata, || self.file.retyped(&decoded))
    }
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
    Intervals(Box<Intervals>),
    /// A batch for each window, and how many it has given.
    Library(Box<ParquetRecordBatchReader>, usize),
}

impl RowGroup {
    fn open(reading: Arc<Reading>, index: usize) -> Result<Self, BoxError> {
        let (file, group) = (&reading.file, reading.file.group(index));
        let rows = usize::try_from(group.num_rows())?;
        let storage = get_or_try(&reading.storage, || file.storage())?.clone();
        let sizes = reading.leaves.iter().flatten().map(|&leaf| {
            let views = (group.column(leaf).num_values().max(0) as usize).saturating_mul(16);
            file.decoded_bytes(&storage, index, leaf).saturating_add(views)
        });
        let step = batch::rows_that_fit(sizes.fold(0, usize::saturating_add) / rows);
        let windows = reading.pruner.windows(index, rows, step);
        let decoders = reading.columns.iter().map(|_| None).collect();
        Ok(Self { storage, reading, index, windows, started: 0, decoders })
    }

    fn open_decoder(&self, column: usize) -> Result<Decoder, BoxError> {
        let Reading { file, columns, leaves, nanoseconds, .. } = &*self.reading;
        let stored = file.schema().field(columns[column].expect("only bound columns are read")).data_type();
        let (group, leaves) = (file.group(self.index), &leaves[column]);
        let storage = file.open_chunks(&self.storage, self.index, leaves)?;
        for &leaf in leaves.iter().filter(|leaf| nanoseconds.contains(leaf)) {
            int96::check_nanoseconds(&storage, group.column(leaf))?;
        }
        if *stored == DAY_TIME {
            return Ok(Decoder::Intervals(Box::new(file.intervals(&storage, self.index, leaves[0])?)));
        }
        file.check_intervals(&storage, self.index, leaves)?;
        if !stored.is_nested()
            && let Some(chunk) = Chunk::open(&storage, group.column(leaves[0]), stored)?
        {
            return Ok(Decoder::Ours(Box::new(chunk)));
        }
        let (metadata, windows) = (self.reading.metadata()?, self.windows[self.started - 1..].iter().cloned());
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(storage, metadata.clone())
            .with_projection(ProjectionMask::leaves(metadata.parquet_schema(), leaves.iter().copied()))
            .with_row_groups(vec![self.index])
            .with_row_selection(RowSelection::from_consecutive_ranges(windows, group.num_rows() as usize))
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
            Decoder::Intervals(intervals) => Ok(select(&intervals.read(window)?, rows)?),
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
        let rows = self.windows.get(self.started - 1).map(Range::len);
        self.reading.request.context.meter.count("rows read", rows.unwrap_or(0));
        Ok(rows)
    }

    fn column(&mut self, column: usize, rows: Option<&Selection>) -> Result<ArrayRef> {
        let values = catch(|| self.decode(column, rows));
        let (file, field) = (&self.reading.file, self.reading.request.scan.base.field(column));
        let (name, declared) = (field.name(), field.data_type());
        let check = |values: &ArrayRef| {
            nested::declared_parts(values, declared).into_iter().try_for_each(|part| file.julian.check(part))
        };
        let values = values.map_err(|error| file.explain(&self.storage, error));
        values
            .and_then(|values| check(&values).map(|()| values))
            .map_err(|error| Error::file(&file.path, format!("column {name}, row group {}: {error}", self.index)))
    }
}
