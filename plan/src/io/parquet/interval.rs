//! The `INTERVAL` type: months, days and milliseconds. The `parquet` crate leaves out the months without a word.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, IntervalMonthDayNanoArray};
use farro_kernels::arrow::buffer::IntervalMonthDayNano;
use farro_kernels::arrow::schema::{DataType, IntervalUnit};
use parquet::basic::ConvertedType;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{FixedLenByteArray, FixedLenByteArrayType};

use super::chunk::TOO_FEW_ROWS;
use super::{ParquetFile, Storage, nested, pages};
use crate::{BoxError, batch};

/// The type that the library reads an interval as, unless the file's Arrow schema says that it has only months.
pub(super) const DAY_TIME: DataType = DataType::Interval(IntervalUnit::DayTime);

const NANOS_PER_MILLI: i64 = 1_000_000;

/// Decodes a column chunk with all three parts.
pub(super) struct Intervals {
    reader: ColumnReaderImpl<FixedLenByteArrayType>,
    /// The rows read or skipped.
    position: usize,
    /// The format has no negative intervals, but parquet-rs writes them.
    is_signed: bool,
}

impl Intervals {
    /// Some rows of a column that is not nested, after those read before.
    pub fn read(&mut self, rows: Range<usize>) -> Result<ArrayRef, BoxError> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        self.reader.skip_records(rows.start - std::mem::replace(&mut self.position, rows.end))?;
        if self.reader.read_records(rows.len(), Some(&mut levels), None, &mut values)?.0 != rows.len() {
            return Err(TOO_FEW_ROWS.into());
        }
        let mut values = values.iter().map(|value| self.decode(value));
        // A required column has no levels.
        let rows =
            (0..rows.len()).map(|row| (levels.get(row) != Some(&0)).then(|| values.next()).flatten().transpose());
        Ok(Arc::new(rows.collect::<Result<IntervalMonthDayNanoArray, _>>()?))
    }

    fn decode(&self, value: &FixedLenByteArray) -> Result<IntervalMonthDayNano, BoxError> {
        let (&[months, days, millis], []) = value.data().as_chunks() else {
            return Err("an INTERVAL does not have 12 bytes".into());
        };
        let part = |bytes| {
            if self.is_signed { i64::from(i32::from_le_bytes(bytes)) } else { u32::from_le_bytes(bytes).into() }
        };
        let [months, days] = [months, days].map(|bytes| i32::try_from(part(bytes)).or(Err("an INTERVAL is too long")));
        Ok(IntervalMonthDayNano::new(months?, days?, part(millis) * NANOS_PER_MILLI))
    }
}

impl ParquetFile {
    pub(super) fn intervals(&self, storage: &Storage, group: usize, leaf: usize) -> Result<Intervals, BoxError> {
        let chunk = self.group(group).column(leaf);
        let reader = ColumnReaderImpl::new(chunk.column_descr_ptr(), Box::new(pages(storage, chunk)?));
        let writer = self.metadata.metadata().file_metadata().created_by();
        Ok(Intervals { reader, position: 0, is_signed: writer.is_some_and(|name| name.starts_with("parquet-rs")) })
    }

    /// Fails if the library would change an interval in one of these leaves.
    pub(super) fn check_intervals(&self, storage: &Storage, group: usize, leaves: &[usize]) -> Result<(), BoxError> {
        let fits =
            |value: IntervalMonthDayNano| value.months == 0 && value.nanoseconds / NANOS_PER_MILLI <= i32::MAX.into();
        for &leaf in leaves.iter().filter(|&&leaf| self.is_day_time(leaf)) {
            let mut intervals = self.intervals(storage, group, leaf)?;
            loop {
                let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
                let reader = &mut intervals.reader;
                if reader.read_records(batch::MAX_ROWS, Some(&mut defined), Some(&mut repeated), &mut values)?.0 == 0 {
                    break;
                } else if !values.iter().all(|value| intervals.decode(value).is_ok_and(fits)) {
                    let reason = "which only a plan's scan of a column that is not nested can read";
                    return Err(format!("an INTERVAL has months or over 596 hours, {reason}").into());
                }
            }
        }
        Ok(())
    }

    fn is_day_time(&self, leaf: usize) -> bool {
        if self.metadata.parquet_schema().column(leaf).converted_type() != ConvertedType::INTERVAL {
            return false;
        }
        let (found, mut next) = (Cell::new(false), 0);
        for field in self.metadata.schema().fields() {
            nested::with_leaves(field, &mut next, &|at, stored| {
                found.set(found.get() || (at == leaf && *stored == DAY_TIME));
                stored.clone()
            });
        }
        found.get()
    }
}
