//! The parts of dates, times and timestamps: `extract`, `date_part` and `date_trunc`.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Date32Type, Int64Type};
use farro_kernels::arrow::schema::DataType;

use super::Overflow;
use super::calendar::Weekday::{self, Monday, Sunday};
use super::calendar::{Clock, Day};
use super::rows::{exact, floor_divide};
use super::site::{Bound, Site, Unbound};
use super::zone::Zone;
use crate::expr::{Call, Expr};

/// How to find a part.
#[derive(Clone, Copy)]
enum Part {
    OfDay(fn(Day) -> i64),
    /// The nanoseconds within one length of time, in units of another.
    OfTime {
        within: i128,
        unit: i128,
    },
    UnixTime,
    ZoneOffset,
}

const MINUTE: i128 = 60 * Clock::SECOND;
const HOUR: i128 = 60 * MINUTE;

/// The parts that count from 1, and can be asked to count from 0.
fn indexed(name: &str) -> Option<fn(Day) -> i64> {
    /// The days before the year's first such weekday belong to the last week of the year before.
    fn week(day: Day, first: Weekday) -> i64 {
        Day(day.0 - day.of_week(first)).of_year() / 7 + 1
    }
    Some(match name {
        "QUARTER" => |day| (day.civil().1 + 2) / 3,
        "MONTH" => |day| day.civil().1,
        "DAY" => |day| day.civil().2,
        "DAY_OF_YEAR" => |day| day.of_year() + 1,
        "MONDAY_DAY_OF_WEEK" => |day| day.of_week(Monday) + 1,
        "SUNDAY_DAY_OF_WEEK" => |day| day.of_week(Sunday) + 1,
        "MONDAY_WEEK" => |day| week(day, Monday),
        "SUNDAY_WEEK" => |day| week(day, Sunday),
        "ISO_WEEK" => |day| day.midweek(Monday).of_year() / 7 + 1,
        "US_WEEK" => |day| day.midweek(Sunday).of_year() / 7 + 1,
        _ => return None,
    })
}

fn part(name: &str) -> Option<Part> {
    Some(match name {
        "YEAR" => Part::OfDay(|day| day.civil().0),
        "ISO_YEAR" => Part::OfDay(|day| day.midweek(Monday).civil().0),
        "US_YEAR" => Part::OfDay(|day| day.midweek(Sunday).civil().0),
        "HOUR" => Part::OfTime { within: Clock::DAY, unit: HOUR },
        "MINUTE" => Part::OfTime { within: HOUR, unit: MINUTE },
        "SECOND" => Part::OfTime { within: MINUTE, unit: Clock::SECOND },
        "SUBSECOND" => Part::OfTime { within: Clock::SECOND, unit: 1000 },
        "NANOSECOND" => Part::OfTime { within: 1000, unit: 1 },
        "PICOSECOND" => Part::OfTime { within: 1, unit: 1 },
        "UNIX_TIME" => Part::UnixTime,
        "TIMEZONE_OFFSET" => Part::ZoneOffset,
        other => Part::OfDay(indexed(other)?),
    })
}

pub(super) fn extract(site: &Site) -> Bound {
    let ([value] | [value, _], [name, indexing @ ..]) = (site.args, site.enums) else { return Err(Unbound::Arguments) };
    let first = match indexing {
        [] if name.ends_with("DAY_OF_WEEK") => return Err(format!("{name} needs its indexing argument").into()),
        [] => 1,
        [indexing] if indexed(name).is_some() && indexing == "ONE" => 1,
        [indexing] if indexed(name).is_some() && indexing == "ZERO" => 0,
        _ => return Err(Unbound::Arguments),
    };
    if matches!(name.as_str(), "MILLISECOND" | "MICROSECOND") {
        let reason = "the specification's text leaves out the seconds that its test cases count; use SUBSECOND";
        return Err(format!("{name} is ambiguous: {reason}").into());
    }
    let part = part(name).ok_or_else(|| format!("unknown component {name}"))?;
    let found = bind(site, value, part, first - 1, Zone::named(site.args.get(1))?, None)?;
    if name == "UNIX_TIME" { Ok(found) } else { site.as_declared(found) }
}

fn bind(site: &Site, value: &Expr, part: Part, shift: i64, zone: Zone, variant: Option<&str>) -> Bound {
    let clock = match (value.data_type(), part) {
        (DataType::Date32 | DataType::Date64 | DataType::Timestamp(..), _)
        | (DataType::Time32(_) | DataType::Time64(_), Part::OfTime { .. }) => Clock::of(value.data_type()),
        _ => None,
    };
    let clock = clock.ok_or(Unbound::Arguments)?;
    let call = match (value.data_type(), part) {
        (DataType::Date32, Part::OfDay(find)) if zone.name().is_none() => site.call(move |args, _| {
            let dates = args[0].array().as_primitive::<Date32Type>();
            Ok(Arc::new(dates.unary::<_, Int64Type>(|date| find(Day(date.into())) + shift)))
        }),
        _ => site.call(exact(&DataType::Int64, Overflow::Error, move |[ticks]| {
            let utc = clock.nanos(ticks);
            let local = utc + zone.offset(utc)?;
            Ok(Some(match part {
                Part::OfDay(find) => (find(Day::at(local)) + shift).into(),
                Part::OfTime { within, unit } => floor_divide(floor_divide(local, within).1, unit).0,
                Part::UnixTime => utc.div_euclid(Clock::SECOND),
                Part::ZoneOffset => (local - utc) / Clock::SECOND,
            }))
        })),
    };
    let call = variant.map(str::to_owned).into_iter().chain(zone.name()).fold(call, Call::variant);
    Ok(call.can_fail(zone.name().is_some()).apply([value.clone()], DataType::Int64))
}

/// The unit that DataFusion's functions take first, in upper case and in the singular, and the value.
fn unit_and_value(site: &Site) -> Bound<(String, Expr)> {
    let [unit, value] = site.exactly()?;
    let unit =
        unit.as_literal().and_then(|unit| unit.as_str()).ok_or("the unit must be a constant string".to_owned())?;
    let unit = unit.trim_matches(['\'', '"']).to_ascii_uppercase();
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
    Ok((unit.to_owned(), value))
}

pub(super) fn date_part(site: &Site) -> Bound {
    let (unit, value) = unit_and_value(site)?;
    let (part, shift) = match unit.as_str() {
        "YEAR" | "QUARTER" | "MONTH" | "DAY" | "HOUR" | "MINUTE" | "SECOND" => (part(&unit), 0),
        "ISOYEAR" => (part("ISO_YEAR"), 0),
        "WEEK" => (part("ISO_WEEK"), 0),
        "DOY" => (part("DAY_OF_YEAR"), 0),
        "DOW" => (part("SUNDAY_DAY_OF_WEEK"), -1),
        "ISODOW" => (part("MONDAY_DAY_OF_WEEK"), 0),
        "MILLISECOND" => (Some(Part::OfTime { within: MINUTE, unit: 1_000_000 }), 0),
        "MICROSECOND" => (Some(Part::OfTime { within: MINUTE, unit: 1000 }), 0),
        "NANOSECOND" => (Some(Part::OfTime { within: MINUTE, unit: 1 }), 0),
        "EPOCH" => return epoch(site, value.in_utc()?),
        _ => (None, 0),
    };
    let part = part.ok_or_else(|| format!("unknown unit {unit}"))?;
    let found = bind(site, &value, part, shift, Zone::of(value.data_type())?, Some(&unit))?;
    Ok(match site.declared {
        Some(declared @ (DataType::Int64 | DataType::Float64)) => found.cast(declared)?,
        _ if unit == "NANOSECOND" => found,
        _ => found.narrowed_to_int32(),
    })
}

/// The seconds since 1970, with their fraction.
fn epoch(site: &Site, value: Expr) -> Bound {
    let (clock, seconds) = (Clock::of(value.data_type()).ok_or(Unbound::Arguments)?, DataType::Decimal128(38, 9));
    let kernel = exact(&seconds, Overflow::Error, move |[ticks]| Ok(Some(clock.nanos(ticks))));
    Ok(site.call(kernel).variant("EPOCH").apply([value], seconds).cast(&DataType::Float64)?)
}

pub(super) fn date_trunc(site: &Site) -> Bound {
    let (unit, mut value) = unit_and_value(site)?;
    if let (DataType::Date32 | DataType::Date64, Some(declared @ DataType::Timestamp(..))) =
        (value.data_type(), site.declared)
    {
        value = value.cast(declared)?;
    }
    let (length, first_day): (i128, fn(Day) -> Day) = match unit.as_str() {
        "YEAR" => (Clock::DAY, |day| Day::first_of(day.civil().0, 1)),
        "QUARTER" => (Clock::DAY, |day| Day::first_of(day.civil().0, (day.civil().1 - 1) / 3 * 3 + 1)),
        "MONTH" => (Clock::DAY, |day| Day(day.0 + 1 - day.civil().2)),
        "WEEK" => (Clock::DAY, |day| Day(day.0 - day.of_week(Monday))),
        "DAY" => (Clock::DAY, |day| day),
        "HOUR" => (HOUR, |day| day),
        "MINUTE" => (MINUTE, |day| day),
        "SECOND" => (Clock::SECOND, |day| day),
        "MILLISECOND" => (1_000_000, |day| day),
        "MICROSECOND" => (1000, |day| day),
        _ => return Err(format!("unknown unit {unit}").into()),
    };
    let result = value.data_type().clone();
    let clock = match result {
        DataType::Date32 | DataType::Timestamp(..) => Clock::of(&result),
        DataType::Time32(_) | DataType::Time64(_) if length < Clock::DAY => Clock::of(&result),
        _ => None,
    };
    let (clock, zone) = (clock.ok_or(Unbound::Arguments)?, Zone::of(&result)?);
    let kernel = exact(&result, Overflow::Error, move |[ticks]| {
        let offset = zone.offset(clock.nanos(ticks))?;
        let local = clock.nanos(ticks) + offset;
        let start = first_day(Day::at(local)).start() + floor_divide(Clock::of_day(local), length).0 * length;
        // Of an hour that comes twice, a value keeps to its own.
        let keeps_offset = zone.offset(start - offset)? == offset;
        Ok(Some(clock.ticks(if keeps_offset { start - offset } else { zone.to_utc(start)? })))
    });
    Ok(site.call(kernel).variant(unit).can_fail(true).apply([value], result))
}
