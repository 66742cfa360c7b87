//! The parts of dates, times and timestamps: `extract`, `date_part` and `date_trunc`.

use std::sync::Arc;

use farro_kernels::arrow::array::Int32Array;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::map;
use farro_kernels::slice::calendar::DateField::{self, *};
use farro_kernels::slice::calendar::Weekday::{Monday, Sunday};
use farro_kernels::slice::calendar::date_field;
use farro_kernels::slice::clock::{self, Period, TimeField, Unit};

use super::unit_of;
use super::zone::{OUT_OF_RANGE, Zone};
use crate::array;
use crate::expr::{Expr, Kernel, Value};
use crate::function::adapter::{self, checked, native};
use crate::function::context::{BindContext, Bound, Unbound};
use crate::function::options::Overflow;

#[derive(Clone, Copy)]
enum Part {
    /// A field, and what to take from it where it is to count from 0.
    Date(DateField, i64),
    Time(TimeField),
    Picosecond,
    UnixTime,
    ZoneOffset,
}

fn component(name: &str) -> Option<Part> {
    let field = match name {
        "YEAR" => Year,
        "ISO_YEAR" => WeekYear(Monday),
        "US_YEAR" => WeekYear(Sunday),
        "QUARTER" => Quarter,
        "MONTH" => Month,
        "DAY" => Day,
        "DAY_OF_YEAR" => DayOfYear,
        "MONDAY_DAY_OF_WEEK" => DayOfWeek(Monday),
        "SUNDAY_DAY_OF_WEEK" => DayOfWeek(Sunday),
        "MONDAY_WEEK" => FullWeek(Monday),
        "SUNDAY_WEEK" => FullWeek(Sunday),
        "ISO_WEEK" => Week(Monday),
        "US_WEEK" => Week(Sunday),
        "HOUR" => return Some(Part::Time(TimeField::Hour)),
        "MINUTE" => return Some(Part::Time(TimeField::Minute)),
        "SECOND" => return Some(Part::Time(TimeField::OfMinute(Unit::Second))),
        "SUBSECOND" => return Some(Part::Time(TimeField::Microsecond)),
        "NANOSECOND" => return Some(Part::Time(TimeField::Nanosecond)),
        "PICOSECOND" => return Some(Part::Picosecond),
        "UNIX_TIME" => return Some(Part::UnixTime),
        "TIMEZONE_OFFSET" => return Some(Part::ZoneOffset),
        _ => return None,
    };
    Some(Part::Date(field, 0))
}

pub(super) fn extract(context: &BindContext) -> Bound {
    let [name, indexing @ ..] = context.enums else { return Err("it needs a component".into()) };
    if matches!(name.as_str(), "MILLISECOND" | "MICROSECOND") {
        let reason = "the specification's text leaves out the seconds that its test cases count; use SUBSECOND";
        return Err(format!("{name} is ambiguous: {reason}").into());
    }
    let part = match (component(name).ok_or_else(|| format!("unknown component {name}"))?, indexing) {
        (Part::Date(DayOfWeek(_), _), []) => return Err(format!("{name} needs its indexing argument").into()),
        (part, []) => part,
        (Part::Date(field, _), [first])
            if !matches!(field, Year | WeekYear(_)) && ["ONE", "ZERO"].contains(&first.as_str()) =>
        {
            Part::Date(field, (first == "ZERO").into())
        }
        _ => return Err(format!("{name} cannot be counted from {}", indexing.join(", ")).into()),
    };
    let zone = Zone::named(context.args.get(1))?;
    let result = if name != "UNIX_TIME" && context.declared == Some(&DataType::Int32) {
        DataType::Int32
    } else {
        DataType::Int64
    };
    find(context, &context.args[0], part, zone, &result)
}

/// The kernel of a field of `Date32` values, as an `Int32`.
pub(in crate::function) fn of_dates(field: DateField) -> impl Kernel {
    move |args: &[Value], _| {
        let dates = args[0].array();
        let mut fields = vec![0; dates.len()];
        date_field(field, native(dates), &mut fields)?;
        Ok(Arc::new(Int32Array::new(fields.into(), dates.nulls().cloned())))
    }
}

/// A kernel from 64-bit counts to an `Int32`, by a function that is known to take them.
pub(in crate::function) fn of_counts(
    compute: impl Fn(&[i64]) -> farro_kernels::Result<Option<Vec<i32>>> + Send + Sync + 'static,
) -> impl Kernel {
    move |args: &[Value], _| {
        let counts = args[0].array();
        let results = compute(native(counts))?.expect("the binder has checked the unit");
        Ok(Arc::new(Int32Array::new(results.into(), counts.nulls().cloned())))
    }
}

fn is_wide(value: &Expr) -> bool {
    value.data_type().primitive_width() == Some(size_of::<i64>())
}

fn find(context: &BindContext, value: &Expr, part: Part, zone: Zone, result: &DataType) -> Bound {
    let unit = match (value.data_type(), part) {
        (DataType::Date32 | DataType::Date64 | DataType::Timestamp(..), _)
        | (DataType::Time32(_) | DataType::Time64(_), Part::Time(_) | Part::Picosecond) => unit_of(value.data_type()),
        _ => None,
    };
    let (unit, is_zoned) = (unit.ok_or("such a value has no such part")?, zone != Zone::None);
    let finish =
        |call: crate::Call, of| Ok(call.with(part_name(context)).apply([value.clone()], of).wrapped_to(result));
    match (unit, part) {
        (Unit::Day, Part::Date(field, 0)) if !is_zoned => {
            return finish(context.call(of_dates(field)), DataType::Int32);
        }
        (Unit::Microsecond | Unit::Nanosecond, Part::Date(field, 0)) if !is_zoned => {
            let (dates, of_dates) = (of_counts(move |counts| clock::dates(unit, counts)), of_dates(field));
            return finish(
                context.call(move |args, rows| of_dates(&[Value::new(dates(args, rows)?, false)], rows)),
                DataType::Int32,
            );
        }
        (_, Part::Time(field))
            if !is_zoned
                && is_wide(value)
                && clock::time_fields(field, unit, &[], 0).is_ok_and(|none| none.is_some()) =>
        {
            return finish(
                context.call(of_counts(move |counts| clock::time_fields(field, unit, counts, 0))),
                DataType::Int32,
            );
        }
        _ => {}
    }
    let shown = zone.clone();
    let call = context.call(move |args, rows| {
        adapter::values::<(i128,), _>(args, rows, |(count,)| {
            let utc = unit.to_time(count as i64);
            let offset = zone.seconds_ahead(utc.seconds);
            let local = utc.plus(offset).ok_or(OUT_OF_RANGE)?;
            Ok(Some(match part {
                Part::Date(field, less) => local.day().field(field) - less,
                Part::Time(field) => local.field(field),
                Part::Picosecond => 0,
                Part::UnixTime => utc.seconds,
                Part::ZoneOffset => offset,
            }))
        })
    });
    finish(call.with(shown).can_fail(is_zoned && unit == Unit::Second), DataType::Int64)
}

/// The unit that DataFusion's functions take first, in upper case and in the singular. `extract` has none.
fn part_name(context: &BindContext) -> String {
    let unit = context.string(0).unwrap_or_default().trim_matches(['\'', '"']).to_ascii_uppercase();
    let unit = match unit.as_str() {
        "Y" | "YR" | "YRS" => "YEAR",
        "QTR" => "QUARTER",
        "MON" | "MONS" => "MONTH",
        "W" => "WEEK",
        "D" => "DAY",
        "H" | "HR" | "HRS" => "HOUR",
        "M" | "MIN" | "MINS" => "MINUTE",
        "S" | "SEC" | "SECS" => "SECOND",
        "MS" | "MSEC" | "MSECS" => "MILLISECOND",
        "US" | "USEC" | "USECS" => "MICROSECOND",
        other => other.strip_suffix('S').unwrap_or(other),
    };
    unit.to_owned()
}

pub(super) fn date_part(context: &BindContext) -> Bound {
    let (name, [_, value]) = (part_name(context), context.args());
    let part = match name.as_str() {
        "YEAR" | "QUARTER" | "MONTH" | "DAY" | "HOUR" | "MINUTE" | "SECOND" => {
            component(&name).ok_or(Unbound::Arguments)?
        }
        "ISOYEAR" => Part::Date(WeekYear(Monday), 0),
        "WEEK" => Part::Date(Week(Monday), 0),
        "DOY" => Part::Date(DayOfYear, 0),
        "DOW" => Part::Date(DayOfWeek(Sunday), 1),
        "ISODOW" => Part::Date(DayOfWeek(Monday), 0),
        "MILLISECOND" => Part::Time(TimeField::OfMinute(Unit::Millisecond)),
        "MICROSECOND" => Part::Time(TimeField::OfMinute(Unit::Microsecond)),
        "NANOSECOND" => Part::Time(TimeField::OfMinute(Unit::Nanosecond)),
        "EPOCH" => return epoch(context, value.in_utc()?),
        _ => return Err(format!("unknown unit {name}").into()),
    };
    let result = match context.declared {
        Some(declared @ (DataType::Int64 | DataType::Float64)) => declared,
        _ if name == "NANOSECOND" => &DataType::Int64,
        _ => &DataType::Int32,
    };
    find(context, &value, part, Zone::of(value.data_type())?, result)
}

/// The seconds since 1970, with their fraction.
fn epoch(context: &BindContext, value: Expr) -> Bound {
    let (unit, seconds) =
        (unit_of(value.data_type()).ok_or("such a value has no such part")?, DataType::Decimal128(38, 9));
    let kernel = checked::<(i128,)>(&seconds, Overflow::Error, move |(count,)| Ok(Some(unit.to_nanos(count))));
    Ok(context.call(kernel).with("EPOCH").apply([value], seconds).cast(&DataType::Float64)?)
}

pub(super) fn date_trunc(context: &BindContext) -> Bound {
    let (name, [_, mut value]) = (part_name(context), context.args());
    if let (DataType::Date32 | DataType::Date64, Some(declared @ DataType::Timestamp(..))) =
        (value.data_type(), context.declared)
    {
        value = value.cast(declared)?;
    }
    let period = match name.as_str() {
        "YEAR" => Period::Year,
        "QUARTER" => Period::Quarter,
        "MONTH" => Period::Month,
        "WEEK" => Period::Week,
        "DAY" => Period::Day,
        "HOUR" => Period::Hour,
        "MINUTE" => Period::Minute,
        "SECOND" => Period::Second,
        "MILLISECOND" => Period::Millisecond,
        "MICROSECOND" => Period::Microsecond,
        _ => return Err(format!("unknown unit {name}").into()),
    };
    let result = value.data_type().clone();
    let unit = match result {
        DataType::Date32 | DataType::Timestamp(..) => unit_of(&result),
        DataType::Time32(_) | DataType::Time64(_) if period < Period::Day => unit_of(&result),
        _ => None,
    };
    let (unit, zone) = (unit.ok_or("such a value has no such part")?, Zone::of(&result)?);
    let is_plain = zone == Zone::None && is_wide(&value);
    let by_row = checked::<(i128,)>(&result, Overflow::Error, move |(count,)| {
        let utc = unit.to_time(count as i64);
        let offset = zone.seconds_ahead(utc.seconds);
        let start = utc.plus(offset).and_then(|local| local.start_of(period)).ok_or(OUT_OF_RANGE)?;
        // Of an hour that comes twice, a value keeps to its own.
        let keeps_offset = zone.seconds_ahead(start.seconds.saturating_sub(offset)) == offset;
        let offset = if keeps_offset { offset } else { zone.seconds_ahead_at_local(start.seconds) };
        Ok(Some(unit.count_at(start.plus(-offset).ok_or(OUT_OF_RANGE)?)))
    });
    let kernel = move |args: &[Value], rows| {
        let counts = args[0].array();
        if unit == Unit::Day
            && let Ok(starts) = map::date_trunc(counts, period)
        {
            return Ok(starts);
        }
        match if is_plain { clock::period_starts(period, unit, native(counts))? } else { None } {
            Some(starts) => Ok(array::primitive(counts.data_type(), starts.into(), counts.nulls().cloned(), rows)?),
            None => by_row(args, rows),
        }
    };
    Ok(context.call(kernel).with(name).can_fail(true).apply([value], result))
}
