//! Dates and timestamps, rounded down to a period.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::Buffer;
use arrow_schema::{DataType, TimeUnit};

use crate::datum::{primitive, values};
use crate::slice::clock::{Period, Unit, period_starts};
use crate::{Error, Failure, Result};

impl From<TimeUnit> for Unit {
    fn from(unit: TimeUnit) -> Self {
        match unit {
            TimeUnit::Second => Self::Second,
            TimeUnit::Millisecond => Self::Millisecond,
            TimeUnit::Microsecond => Self::Microsecond,
            TimeUnit::Nanosecond => Self::Nanosecond,
        }
    }
}

/// The start of the period that each `Date32` or timestamp lies in, or each such value of a dictionary. Fails on a
/// timestamp with a time zone, and on a start that its type cannot hold.
///
/// ```
/// use farro_kernels::arrow::array::Date32Array;
/// use farro_kernels::{map, slice::clock::Period};
///
/// let months = map::date_trunc(&Date32Array::from(vec![30, 40]), Period::Month)?;
/// assert_eq!(months.as_ref(), &Date32Array::from(vec![0, 31]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn date_trunc(array: &dyn Array, period: Period) -> Result<ArrayRef> {
    let (rows, nulls) = (array.len(), array.nulls().cloned());
    let overflow = |row| Error::Row { kind: Failure::Overflow, row };
    let start = |unit: Unit, count: i64| unit.to_time(count).start_of(period).map(|start| unit.count_at(start));
    let starts = match array.data_type() {
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            return Ok(dictionary.with_values(date_trunc(dictionary.values(), period)?));
        }
        DataType::Date32 => {
            let dates = values::<i32>(array)?;
            let of_row = |row: usize| start(Unit::Day, dates[row].into()).and_then(|start| i32::try_from(start).ok());
            Buffer::from_vec(match period.first_days(dates)? {
                Some(starts) => starts,
                None => super::values(rows, nulls.clone(), |row| of_row(row).map(Some).ok_or(overflow(row)))?.0,
            })
        }
        &DataType::Timestamp(unit, None) => {
            let counts = values::<i64>(array)?;
            let of_row = |row: usize| start(unit.into(), counts[row]).and_then(|start| i64::try_from(start).ok());
            Buffer::from_vec(match period_starts(period, unit.into(), counts)? {
                Some(starts) => starts,
                None => super::values(rows, nulls.clone(), |row| of_row(row).map(Some).ok_or(overflow(row)))?.0,
            })
        }
        other => return Err(Error::unsupported("date_trunc", other)),
    };
    Ok(primitive(array.data_type(), starts, nulls))
}
