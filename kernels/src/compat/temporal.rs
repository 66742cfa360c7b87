//! `arrow_arith::temporal`. Dates run on vectors, and so do timestamps in no time zone, in UTC or at a fixed offset.
//!
//! ```
//! use farro_kernels::arrow::array::{Date32Array, Int32Array};
//! use farro_kernels::compat::temporal::{DatePart, date_part};
//!
//! let months = date_part(&Date32Array::from(vec![30, 31]), DatePart::Month)?;
//! assert_eq!(months.as_ref(), &Int32Array::from(vec![1, 2]));
//! # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
//! ```

use std::sync::Arc;

pub use arrow_arith::temporal::*;
use arrow_array::cast::AsArray;
use arrow_array::timezone::Tz;
use arrow_array::{Array, ArrayRef, Int32Array};
use arrow_schema::{ArrowError, DataType};

use super::or_arrow;
use crate::Result;
use crate::datum::values;
use crate::simd::autovectorize;
use crate::slice::calendar::Weekday::{Monday, Sunday};
use crate::slice::calendar::{DateField, date_field};
use crate::slice::clock::{self, TimeField, Unit};

/// A field of each date, time, timestamp, interval or duration, as an `Int32`.
pub fn date_part(array: &dyn Array, part: DatePart) -> Result<ArrayRef, ArrowError> {
    let ours = Field::of(part).map_or(Ok(None), |field| fields(array, field));
    or_arrow(ours, || arrow_arith::temporal::date_part(array, part))
}

#[derive(Clone, Copy)]
enum Field {
    /// A field, and whether it is to count from 0.
    Date(DateField, bool),
    Time(TimeField),
    /// The units since the second began.
    Fraction(Unit),
}

impl Field {
    fn of(part: DatePart) -> Option<Self> {
        let field = match part {
            DatePart::Year => DateField::Year,
            DatePart::YearISO => DateField::WeekYear(Monday),
            DatePart::Quarter => DateField::Quarter,
            DatePart::Month => DateField::Month,
            DatePart::Week | DatePart::WeekISO => DateField::Week(Monday),
            DatePart::Day => DateField::Day,
            DatePart::DayOfYear => DateField::DayOfYear,
            DatePart::DayOfWeekSunday0 => return Some(Self::Date(DateField::DayOfWeek(Sunday), true)),
            DatePart::DayOfWeekMonday0 => return Some(Self::Date(DateField::DayOfWeek(Monday), true)),
            DatePart::Hour => return Some(Self::Time(TimeField::Hour)),
            DatePart::Minute => return Some(Self::Time(TimeField::Minute)),
            DatePart::Second => return Some(Self::Time(TimeField::OfMinute(Unit::Second))),
            DatePart::Millisecond => return Some(Self::Fraction(Unit::Millisecond)),
            DatePart::Microsecond => return Some(Self::Fraction(Unit::Microsecond)),
            DatePart::Nanosecond => return Some(Self::Fraction(Unit::Nanosecond)),
            // Not every version of arrow-rs has these, so they go by their names.
            other => match other.to_string().as_str() {
                "DayOfWeekSunday1" => DateField::DayOfWeek(Sunday),
                "DayOfWeekMonday1" => DateField::DayOfWeek(Monday),
                _ => return None,
            },
        };
        Some(Self::Date(field, false))
    }
}

fn fields(array: &dyn Array, field: Field) -> Result<Option<ArrayRef>> {
    let fields = match (array.data_type(), field) {
        (DataType::Dictionary(..), _) => {
            let dictionary = array.as_any_dictionary();
            return Ok(fields(dictionary.values(), field)?.map(|fields| dictionary.with_values(fields)));
        }
        (DataType::Date32, Field::Date(field, from_zero)) if has_chrono_dates(values(array)?) => {
            Some(of_dates(values(array)?, field, from_zero)?)
        }
        (DataType::Date64, _) => of_counts(values(array)?, Unit::Millisecond, 0, field)?,
        (&DataType::Timestamp(unit, ref zone), _) => match zone.as_deref().map_or(Some(0), fixed_offset) {
            Some(seconds_ahead) => of_counts(values(array)?, unit.into(), seconds_ahead, field)?,
            None => None,
        },
        _ => None,
    };
    Ok(fields.map(|fields| Arc::new(Int32Array::new(fields.into(), array.nulls().cloned())) as ArrayRef))
}

/// Whether all the dates are well inside the range of `chrono`. arrow-rs makes a null of one outside it.
pub(super) fn has_chrono_dates(dates: &[i32]) -> bool {
    const HALF: i32 = 1 << 26;
    autovectorize(
        #[inline(always)]
        || dates.iter().fold(0, |bits, date| bits | date.wrapping_add(HALF) as u32) < 2 * HALF as u32,
    )
}

fn of_dates(dates: &[i32], field: DateField, from_zero: bool) -> Result<Vec<i32>> {
    let mut fields = vec![0; dates.len()];
    date_field(field, dates, &mut fields)?;
    if from_zero {
        fields.iter_mut().for_each(|field| *field -= 1);
    }
    Ok(fields)
}

fn of_counts(counts: &[i64], unit: Unit, seconds_ahead: i32, field: Field) -> Result<Option<Vec<i32>>> {
    // Each of these is within the range of `chrono`, and leaves room for any offset.
    let half: i64 = match unit {
        Unit::Second => 1 << 42,
        Unit::Millisecond => 1 << 52,
        _ => 1 << 62,
    };
    let bits = autovectorize(
        #[inline(always)]
        || counts.iter().fold(0, |bits, count| bits | count.wrapping_add(half) as u64),
    );
    match field {
        _ if bits >= 2 * half as u64 => Ok(None),
        Field::Date(field, from_zero) => {
            of_dates(&clock::local_dates(unit, counts, seconds_ahead)?, field, from_zero).map(Some)
        }
        Field::Time(field) => clock::time_fields(field, unit, counts, seconds_ahead),
        Field::Fraction(_) if unit == Unit::Second => Ok(None),
        Field::Fraction(step) => clock::fractions(step, unit, counts).map(Some),
    }
}

/// How many seconds a time zone is ahead of UTC, if arrow-rs knows it and that never changes.
fn fixed_offset(zone: &str) -> Option<i32> {
    zone.parse::<Tz>().ok()?;
    let sign = match zone.as_bytes().first()? {
        b'+' => 1,
        b'-' => -1,
        _ => return matches!(zone, "UTC" | "Etc/UTC").then_some(0),
    };
    let number = |digits: &str| digits.parse::<u8>().ok().map(i32::from);
    let minutes = match zone.len() {
        3 => 0,
        5 | 6 => number(zone.get(zone.len() - 2..)?)?,
        _ => return None,
    };
    Some(sign * 60 * (60 * number(zone.get(1..3)?)? + minutes))
}
