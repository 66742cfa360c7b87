//! Every row of a file, in order and in the file's own types.

use std::cell::RefCell;
use std::sync::Arc;

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::{DataType, TimeUnit};
use farro_kernels::slice::parquet::longest_byte_array;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as Physical;
use parquet::column::page::PageReader;
use parquet::file::metadata::ColumnChunkMetaData;

use super::chunk::TOO_FEW_ROWS;
use super::{ParquetFile, Storage, as_views, calendar, int96, pages};
use crate::io::fragment::Fragment;
use crate::io::read::OpenFile;
use crate::io::{Batches, conform};
use crate::{BoxError, batch};

const BATCH_ROWS: i64 = 8192;
const BATCH_BYTES: i64 = 8 << 20;

/// One pass over a file.
struct FullRead {
    file: ParquetFile,
    storage: Storage,
    metadata: ArrowReaderMetadata,
    /// Whether `INT96` is read in microseconds, and if not, the leaves that are read in nanoseconds.
    int96_as_micros: bool,
    nanoseconds: Vec<usize>,
}

impl ParquetFile {
    pub fn read_all(self, int96_as_micros: bool) -> Result<OpenFile, BoxError> {
        // Spark has no finer digits than microseconds, and does have years beyond nanoseconds.
        let int96_as_micros =
            int96_as_micros || calendar::spark_version(self.metadata.metadata().file_metadata()).is_some();
        let nanoseconds = RefCell::new(Vec::new());
        let metadata = self.retyped(&|leaf, stored| {
            let decoded = self.stored_type(leaf, stored, int96_as_micros);
            if self.is_int96(leaf) && matches!(decoded, DataType::Timestamp(TimeUnit::Nanosecond, _)) {
                nanoseconds.borrow_mut().push(leaf);
            }
            decoded
        })?;
        let int96 = self.int96_columns();
        let (schema, rows, groups) = (metadata.schema().clone(), Some(self.rows()), self.row_groups.clone());
        let read = FullRead {
            storage: self.storage()?,
            file: self,
            metadata,
            int96_as_micros,
            nanoseconds: nanoseconds.take(),
        };
        let read = Arc::new(read);
        let batches = groups.into_iter().flat_map(move |group| {
            read.clone().batches(group).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
        });
        Ok(OpenFile { schema, rows, int96, batches: Box::new(batches) })
    }

    fn stored_type(&self, leaf: usize, stored: &DataType, int96_as_micros: bool) -> DataType {
        if int96_as_micros && self.is_int96(leaf) { int96::as_micros(stored) } else { stored.clone() }
    }
}

impl FullRead {
    /// No batch spans two row groups, whose dictionaries together might have more entries than the keys can number.
    fn batches(self: Arc<Self>, index: usize) -> Result<Batches, BoxError> {
        let (file, group) = (&self.file, self.file.group(index));
        let leaves = Vec::from_iter(0..group.num_columns());
        let storage = file.open_chunks(&self.storage, index, &leaves)?;
        let check_ranges = || {
            file.check_intervals(&storage, index, &leaves)?;
            self.nanoseconds.iter().try_for_each(|&leaf| int96::check_nanoseconds(&storage, group.column(leaf)))
        };
        check_ranges().map_err(|error| file.explain(&storage, index, &leaves, error))?;
        let sizes = leaves.iter().map(|&leaf| file.decoded_bytes(&storage, index, leaf));
        let row_bytes = i64::try_from(sizes.fold(0, usize::saturating_add)).unwrap_or(i64::MAX) / group.num_rows();
        let rows = (BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS);
        // Rows that repeat long values are decoded as views, and copied only once they are cut to size.
        let expands = group.columns().iter().any(|chunk| may_expand(&storage, chunk, rows));
        let metadata = match expands {
            true => file.retyped(&|leaf, stored| match stored {
                DataType::Dictionary(..) => stored.clone(),
                _ => as_views(&file.stored_type(leaf, stored, self.int96_as_micros)),
            })?,
            false => self.metadata.clone(),
        };
        let mut left = group.num_rows() as usize;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(storage.clone(), metadata);
        let mut reader = builder.with_row_groups(vec![index]).with_batch_size(rows as usize).build()?;
        let mut slices = Vec::new().into_iter();
        let mut next = move || -> Result<Option<RecordBatch>, BoxError> {
            if slices.len() == 0 && left > 0 {
                let wanted = std::mem::take(&mut left);
                let decoded = reader.next().ok_or(TOO_FEW_ROWS)?;
                let decoded = decoded.map_err(|error| self.file.explain(&storage, index, &leaves, error.into()))?;
                let decoded = decoded.slice(0, decoded.num_rows().min(wanted));
                decoded.columns().iter().try_for_each(|column| self.file.julian.check(column))?;
                left = wanted - decoded.num_rows();
                if !expands {
                    return Ok(Some(decoded));
                }
                slices = Vec::from_iter(batch::slices(decoded)).into_iter();
            }
            slices.next().map(|slice| self.in_own_types(&slice)).transpose()
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn in_own_types(&self, views: &RecordBatch) -> Result<RecordBatch, BoxError> {
        // A slice of a list still has all of its items, and a cast would copy them.
        let (schema, views) =
            (self.metadata.schema(), batch::take_rows(views, (0..views.num_rows() as u32).collect())?);
        let columns = views.columns().iter().zip(schema.fields());
        let columns = columns.map(|(column, field)| conform::strict_cast(column, field.data_type()));
        Ok(batch::with_schema(schema, columns.collect::<Result<_, _>>()?, views.num_rows())?)
    }
}

/// Whether a dictionary's values are so long that `rows` rows of them could be larger than a batch.
fn may_expand(storage: &Storage, chunk: &ColumnChunkMetaData, rows: i64) -> bool {
    let longest = || {
        let mut pages = pages(storage, chunk).ok()?;
        pages.peek_next_page().ok()?.filter(|page| page.is_dict)?;
        let page = pages.get_next_page().ok()??;
        Some(longest_byte_array(page.buffer()) as i64)
    };
    let values = if chunk.column_descr().max_rep_level() > 0 { chunk.num_values() } else { rows };
    chunk.column_type() == Physical::BYTE_ARRAY
        && chunk.unencoded_byte_array_data_bytes().is_none_or(|bytes| bytes > BATCH_BYTES)
        && longest().is_some_and(|longest| longest.saturating_mul(values) > BATCH_BYTES)
}
