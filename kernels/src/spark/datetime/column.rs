//! Kernels on arrays of timestamps in microseconds, and of dates.
//!
//! Where one offset holds for a whole batch they run on vectors, and otherwise each row looks up its own. A result out
//! of range is null in try mode, and an error in the others.
//!
//! ```
//! use farro_kernels::arrow::array::{Date32Array, TimestampMicrosecondArray};
//! use farro_kernels::spark::datetime::{HOUR, Zone, column};
//!
//! let times = TimestampMicrosecondArray::from(vec![HOUR, 6 * HOUR]);
//! assert_eq!(column::dates(&times, &Zone::fixed(-5 * 3600))?, Date32Array::from(vec![-1, 0]));
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use arrow_array::{Array, ArrayRef, Date32Array, Int32Array, Int64Array};
use arrow_buffer::Buffer;
use arrow_schema::DataType;

use super::{DAY, Pattern, SECOND, Zone, arithmetic, text};
use crate::bitmap::Bitmap;
use crate::datum::{primitive, values};
use crate::slice::aggregate;
use crate::slice::clock::{self, Period, TimeField, Unit};
use crate::spark::Mode;
use crate::text::TextWriter;
use crate::{Error, Failure, Result, map};

fn typed<'a, T: bytemuck::Pod>(array: &'a dyn Array, operation: &'static str) -> Result<&'a [T]> {
    let is_as_wide = array.data_type().primitive_width() == Some(size_of::<T>());
    if is_as_wide { values(array) } else { Err(Error::unsupported(operation, array.data_type())) }
}

/// The offset that holds within two days of every timestamp, if there is one and none is near overflow.
fn sole_offset(array: &dyn Array, micros: &[i64], zone: &Zone) -> Result<Option<i32>> {
    let valid = array.nulls().map(|nulls| Bitmap::from(nulls.inner()));
    let (first, last) = aggregate::min(micros, valid)?.zip(aggregate::max(micros, valid)?).unwrap_or_default();
    let is_ordinary = -(1 << 62) < first && last < 1 << 62;
    Ok(is_ordinary.then(|| zone.offset_throughout((first - 2 * DAY) / SECOND, (last + 2 * DAY) / SECOND)).flatten())
}

/// An array of the type `to`, from a function of each row that may overflow.
fn checked<R: bytemuck::Pod + Default + TryFrom<i128> + arrow_buffer::ArrowNativeType>(
    array: &dyn Array,
    to: &DataType,
    mode: Mode,
    compute: impl Fn(usize) -> i128,
) -> Result<ArrayRef> {
    if to.primitive_width() != Some(size_of::<R>()) {
        return Err(Error::mismatch("a conversion of times", array.data_type(), to));
    }
    let (results, nulls) = map::values(
        array.len(),
        array.nulls().cloned(),
        #[inline(always)]
        move |row| match R::try_from(compute(row)).ok() {
            None if mode != Mode::Try => Err(Error::Row { kind: Failure::Overflow, row }),
            result => Ok(result),
        },
    )?;
    Ok(primitive(to, Buffer::from_vec(results), nulls))
}

fn shifted(micros: &[i64], seconds: i32) -> Vec<i64> {
    map::unary(micros, move |micros| micros.wrapping_add(i64::from(seconds) * SECOND))
}

/// A field of the wall clock at each timestamp. It keeps its low 32 bits.
pub fn time_fields(timestamps: &dyn Array, field: TimeField, zone: &Zone) -> Result<Int32Array> {
    let micros = typed(timestamps, "a field of a time")?;
    let at_once = match sole_offset(timestamps, micros, zone)? {
        Some(offset) => clock::time_fields(field, Unit::Microsecond, micros, offset)?,
        None => None,
    };
    let fields = at_once.unwrap_or_else(|| map::unary(micros, move |micros| zone.to_local(micros).field(field) as i32));
    Ok(Int32Array::new(fields.into(), timestamps.nulls().cloned()))
}

/// The date on the wall clock at each timestamp.
pub fn dates(timestamps: &dyn Array, zone: &Zone) -> Result<Date32Array> {
    let micros = typed(timestamps, "the date of a time")?;
    let dates = match sole_offset(timestamps, micros, zone)? {
        Some(offset) => clock::local_dates(Unit::Microsecond, micros, offset)?,
        None => map::unary(micros, move |micros| zone.to_local(micros).day().0 as i32),
    };
    Ok(Date32Array::new(dates.into(), timestamps.nulls().cloned()))
}

/// The first timestamp of each date, in the type `to`.
pub fn starts_of_days(dates: &dyn Array, zone: &Zone, to: &DataType, mode: Mode) -> Result<ArrayRef> {
    let days = typed(dates, "the start of a day")?;
    checked::<i64>(dates, to, mode, move |row| zone.start_of_day(days[row]))
}

/// [`arithmetic::convert_zone`] of each timestamp, in the type `result`.
pub fn convert_zone(timestamps: &dyn Array, from: &Zone, to: &Zone, result: &DataType, mode: Mode) -> Result<ArrayRef> {
    let micros = typed(timestamps, "a change of zone")?;
    match sole_offset(timestamps, micros, from)?.zip(sole_offset(timestamps, micros, to)?) {
        Some((from, to)) if result.primitive_width() == Some(size_of::<i64>()) => {
            Ok(primitive(result, Buffer::from_vec(shifted(micros, to - from)), timestamps.nulls().cloned()))
        }
        _ => checked::<i64>(timestamps, result, mode, move |row| arithmetic::convert_zone(micros[row], from, to)),
    }
}

/// [`arithmetic::truncate_date`] of each date.
pub fn truncate_dates(dates: &dyn Array, period: Period, mode: Mode) -> Result<ArrayRef> {
    let days = typed(dates, "trunc")?;
    match period.first_days(days)? {
        Some(firsts) => Ok(primitive(dates.data_type(), Buffer::from_vec(firsts), dates.nulls().cloned())),
        None => checked::<i32>(dates, dates.data_type(), mode, move |row| {
            arithmetic::truncate_date(days[row], period).map_or(i128::MIN, i128::from)
        }),
    }
}

/// [`arithmetic::truncate`] of each timestamp.
pub fn truncate(timestamps: &dyn Array, period: Period, zone: &Zone, mode: Mode) -> Result<ArrayRef> {
    let (micros, to) = (typed(timestamps, "date_trunc")?, timestamps.data_type());
    if period > Period::Day {
        return starts_of_days(&truncate_dates(&dates(timestamps, zone)?, period, mode)?, zone, to, mode);
    }
    if let Some(offset) = sole_offset(timestamps, micros, zone)?
        && let Some(starts) = clock::period_starts(period, Unit::Microsecond, &shifted(micros, offset))?
    {
        return Ok(primitive(to, Buffer::from_vec(shifted(&starts, -offset)), timestamps.nulls().cloned()));
    }
    checked::<i64>(timestamps, to, mode, move |row| arithmetic::truncate(micros[row], period, zone))
}

/// [`truncate`], but where a period of up to a second overflows like any other, as in Spark from 4.2 on.
pub fn truncate_checked(timestamps: &dyn Array, period: Period, zone: &Zone, mode: Mode) -> Result<ArrayRef> {
    let micros = typed::<i64>(timestamps, "date_trunc")?;
    let unit = match period {
        Period::Millisecond => 1000,
        Period::Second => SECOND,
        _ => 1,
    };
    if unit == 1 || aggregate::min(micros, None)?.is_none_or(|least| least >= i64::MIN + unit) {
        return truncate(timestamps, period, zone, mode);
    }
    let start = move |row: usize| i128::from(micros[row]) - i128::from(micros[row].rem_euclid(unit));
    checked::<i64>(timestamps, timestamps.data_type(), mode, start)
}

/// [`truncate_checked`], but by [`arithmetic::truncate_at_offset`] for a week or more.
pub fn truncate_at_offset(timestamps: &dyn Array, period: Period, zone: &Zone, mode: Mode) -> Result<ArrayRef> {
    if period <= Period::Day || zone.is_fixed() {
        return truncate_checked(timestamps, period, zone, mode);
    }
    let (micros, to) = (typed(timestamps, "date_trunc")?, timestamps.data_type());
    checked::<i64>(timestamps, to, mode, move |row| arithmetic::truncate_at_offset(micros[row], period, zone))
}

/// The whole `unit`s in each count of 64 bits: rounded down if `is_floored`, and otherwise towards zero.
pub fn whole_units(counts: &dyn Array, unit: i64, is_floored: bool) -> Result<Int64Array> {
    let all = typed::<i64>(counts, "a count of units")?;
    // Dividing by a constant is multiplying.
    let units = match (unit, is_floored) {
        (SECOND, true) => map::unary(all, |count| count.div_euclid(SECOND)),
        (SECOND, false) => map::unary(all, |count| count / SECOND),
        (1000, true) => map::unary(all, |count| count.div_euclid(1000)),
        (1.., _) => map::unary(all, move |count| if is_floored { count.div_euclid(unit) } else { count / unit }),
        _ => return Err(Error::InvalidArgument { name: "the unit", value: unit.into(), allowed: "positive" }),
    };
    Ok(Int64Array::new(units.into(), counts.nulls().cloned()))
}

fn written(timestamps: &dyn Array, write: impl Fn(i64, &mut TextWriter)) -> Result<ArrayRef> {
    let micros = typed(timestamps, "printing a time")?;
    map::write_strings(micros.len(), timestamps.nulls().cloned(), false, move |row, out| {
        write(micros[row], out);
        Ok(())
    })
}

/// [`Pattern::format`] of each timestamp, as binary views.
pub fn format(timestamps: &dyn Array, pattern: &Pattern, zone: &Zone) -> Result<ArrayRef> {
    written(timestamps, move |micros, out| pattern.format(micros, zone, out))
}

/// [`text::print_timestamp`] of each timestamp, as binary views.
pub fn print(timestamps: &dyn Array, zone: &Zone) -> Result<ArrayRef> {
    written(timestamps, move |micros, out| text::print_timestamp(micros, zone, out))
}
