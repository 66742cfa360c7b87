//! `INT96` timestamps, which hold more than any one Arrow type. Nanoseconds reach only from 1677 to 2262, and the
//! `parquet` crate wraps around beyond that.

use farro_kernels::arrow::schema::{DataType, TimeUnit};
use farro_kernels::slice::parquet::int96_fit_nanoseconds;
use parquet::basic::Type as Physical;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int96Type;
use parquet::file::metadata::ColumnChunkMetaData;

use super::{ParquetFile, Storage, pages};
use crate::{BoxError, batch};

impl ParquetFile {
    pub(super) fn is_int96(&self, leaf: usize) -> bool {
        self.metadata.parquet_schema().column(leaf).physical_type() == Physical::INT96
    }

    pub(super) fn int96_columns(&self) -> Vec<usize> {
        (0..self.leaves.len()).filter(|&column| self.leaves[column].clone().any(|leaf| self.is_int96(leaf))).collect()
    }
}

/// Fails if the chunk has a value beyond nanoseconds.
pub(super) fn check_nanoseconds(storage: &Storage, chunk: &ColumnChunkMetaData) -> Result<(), BoxError> {
    let mut reader = ColumnReaderImpl::<Int96Type>::new(chunk.column_descr_ptr(), Box::new(pages(storage, chunk)?));
    loop {
        let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
        if reader.read_records(batch::MAX_ROWS, Some(&mut defined), Some(&mut repeated), &mut values)?.0 == 0 {
            return Ok(());
        }
        let words = Vec::from_iter(values.iter().flat_map(|value| value.data().first_chunk()).copied());
        if !int96_fit_nanoseconds(&words) {
            return Err("an INT96 timestamp is outside 1677 to 2262, the range of nanoseconds".into());
        }
    }
}

/// Microseconds in place of nanoseconds.
pub(super) fn as_micros(stored: &DataType) -> DataType {
    match stored {
        DataType::Timestamp(TimeUnit::Nanosecond, zone) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
        other => other.clone(),
    }
}
