//! Time zones: one that a call names, or the one that a column is stored in.
//!
//! Substrait's timestamps with a zone are instants, whose type here is labelled [`UTC`]. In DataFusion's plans a type
//! may have the label of a stored column instead, and then the calendar and the clock of that zone apply.

use std::sync::Arc;

use chrono::{DateTime, FixedOffset, NaiveDateTime, Offset, SecondsFormat, TimeZone};
use farro_kernels::arrow::array::timezone;
use farro_kernels::arrow::cast::parse::string_to_datetime;
use farro_kernels::arrow::schema::{DataType, Field, TimeUnit};

use super::calendar::Clock;
use super::cast::OnFailure;
use super::rows::{each_written, from_stored, range, stored, texts};
use crate::expr::{Call, Expr, Outcome};
use crate::types::retyped;

/// The label of an instant that is in no zone of its own.
pub const UTC: &str = "+00:00";

pub(super) const NOT_GIVEN: &str = "the plan does not say which zone a cast goes to";

/// Ends the label of a cast's result. The plan leaves out the zone that a cast goes to, so the label is only a guess.
const GUESSED: char = '?';

/// The label of a local time that has been cast to a zone, and stays local until it meets a value that shows which.
const AWAITED: &str = "awaited?";

/// The same where the cast also went from a coarser unit to nanoseconds, as that of `AT TIME ZONE` does.
const AWAITED_IN_FINER_UNIT: &str = "awaited in a finer unit?";

/// Unlike [`UTC`], it is a zone of a column's own, which a value that meets it takes.
pub const STORED_UTC: &str = "UTC";

fn is_awaited(label: &str) -> bool {
    label == AWAITED || label == AWAITED_IN_FINER_UNIT
}

pub(super) fn awaits_zone(data_type: &DataType) -> bool {
    own_zone(data_type).is_some_and(|label| is_awaited(label))
}

/// The type that a cast to a zone in `unit` gives a local time.
pub fn awaiting(old: TimeUnit, unit: TimeUnit) -> DataType {
    let label = if old < unit && unit == TimeUnit::Nanosecond { AWAITED_IN_FINER_UNIT } else { AWAITED };
    DataType::Timestamp(unit, Some(label.into()))
}

/// The label of the type in which timestamps with these labels meet.
pub(super) fn common_label(a: &Option<Arc<str>>, b: &Option<Arc<str>>) -> Option<Arc<str>> {
    let labels = || a.iter().chain(b);
    let own = labels().filter(|label| &***label != UTC);
    match own.min_by_key(|label| (is_awaited(label), is_guess(label), &***label == AWAITED)) {
        // To meet a constant or a local time explains why a column was cast. The plan would be the same with an
        // `AT TIME ZONE` on the column, but to refuse it would refuse common queries on the commonest tables.
        Some(label)
            if label.strip_suffix(GUESSED) == Some(STORED_UTC)
                && labels().any(|other| [UTC, AWAITED].contains(&&**other)) =>
        {
            Some(STORED_UTC.into())
        }
        label => label.or(labels().next()).cloned(),
    }
}

/// The zone of its own that a type has, if any.
pub fn own_zone(data_type: &DataType) -> Option<&Arc<str>> {
    if let DataType::Timestamp(_, Some(label)) = data_type { (&**label != UTC).then_some(label) } else { None }
}

fn is_guess(label: &str) -> bool {
    label.ends_with(GUESSED)
}

/// The type that a cast to `unit` gives an instant in `zone`. To keep the unit it must have changed the zone.
pub fn recast(zone: &str, old: TimeUnit, unit: TimeUnit) -> DataType {
    let likely = if old == unit { "" } else { zone.trim_end_matches(GUESSED) };
    DataType::Timestamp(unit, Some(format!("{likely}{GUESSED}").into()))
}

/// The type of instants whose zone nothing shows.
pub fn in_any_zone(unit: TimeUnit) -> DataType {
    DataType::Timestamp(unit, Some(GUESSED.to_string().into()))
}

/// The type as a plan declares it: the same instants, at any depth, in no zone of their own.
pub fn in_utc(data_type: &DataType) -> DataType {
    let change = |data_type| match data_type {
        DataType::Timestamp(unit, Some(_)) => DataType::Timestamp(unit, Some(UTC.into())),
        other => other,
    };
    retyped(&Arc::new(Field::new("", data_type.clone(), true)), &change).data_type().clone()
}

#[derive(Clone, Copy)]
pub(super) enum Zone {
    /// For a value that is already local, or is taken in UTC.
    None,
    Fixed(FixedOffset),
    /// Of the IANA database.
    Named(chrono_tz::Tz),
}

impl Zone {
    /// The zone that an argument names, if there is one.
    pub fn named(name: Option<&Expr>) -> Result<Self, String> {
        let Some(name) = name else { return Ok(Self::None) };
        let text = name.as_literal().and_then(|name| name.as_str()).ok_or("the time zone must be a constant string")?;
        Ok(Self::Named(text.parse().map_err(|_| format!("unknown time zone {name}"))?))
    }

    /// The zone in which values of a type are taken.
    pub fn of(data_type: &DataType) -> Result<Self, String> {
        own_zone(data_type).map_or(Ok(Self::None), |label| Self::labelled(label))
    }

    /// The zone whose local times a cast between these types makes instants of.
    pub fn gained(from: &DataType, to: &DataType) -> Result<Self, String> {
        match (from, awaits_zone(from), awaits_zone(to)) {
            (DataType::Timestamp(_, None), _, true) | (_, true, true) => Ok(Self::None),
            (DataType::Timestamp(_, None), ..) => Self::shared_with(to),
            // A cast that only brings two values together leaves the unit of one of them as it is.
            (DataType::Timestamp(_, Some(from)), ..)
                if &**from == AWAITED_IN_FINER_UNIT && own_zone(to).is_some_and(|to| is_guess(to)) =>
            {
                Err(NOT_GIVEN.into())
            }
            (_, true, false) if own_zone(to).is_some() => Self::shared_with(to),
            (_, false, false) => Ok(Self::None),
            _ => Err(NOT_GIVEN.into()),
        }
    }

    /// The zone of a local time that meets a value of this type. A cast that brings two values together changes the unit
    /// of one and the zone of the other, so here a guess is right.
    pub fn shared_with(data_type: &DataType) -> Result<Self, String> {
        if awaits_zone(data_type) {
            return Err(NOT_GIVEN.into());
        }
        own_zone(data_type).map_or(Ok(Self::None), |label| Self::labelled(label.trim_end_matches(GUESSED)))
    }

    fn labelled(label: &str) -> Result<Self, String> {
        if label.is_empty() || is_guess(label) {
            return Err(NOT_GIVEN.into());
        } else if let Ok(zone) = label.parse() {
            return Ok(Self::Named(zone));
        }
        let zone: timezone::Tz = label.parse().map_err(|_| format!("unknown time zone {label}"))?;
        Ok(Self::Fixed(zone.offset_from_utc_datetime(&NaiveDateTime::default()).fix()))
    }

    pub fn name(self) -> Option<String> {
        match self {
            Self::None => None,
            Self::Fixed(offset) => Some(offset.to_string()),
            Self::Named(zone) => Some(zone.name().to_owned()),
        }
    }

    /// The nanoseconds that local time is ahead of UTC at an instant.
    #[inline]
    pub fn offset(self, utc: i128) -> Outcome<i128> {
        let offset = match self {
            Self::None => return Ok(0),
            Self::Fixed(offset) => offset,
            Self::Named(zone) => zone.offset_from_utc_datetime(&date_time(utc)?).fix(),
        };
        Ok(i128::from(offset.local_minus_utc()) * Clock::SECOND)
    }

    /// The instant of a local time: the earlier of two, and for a time that was skipped, as much later as the gap.
    #[inline]
    pub fn to_utc(self, local: i128) -> Outcome<i128> {
        if let Self::None = self {
            return Ok(local);
        }
        let (before, after) = (self.offset(local - Clock::DAY)?, self.offset(local + Clock::DAY)?);
        let only_after = self.offset(local - before)? != before && self.offset(local - after)? == after;
        Ok(local - if only_after { after } else { before })
    }

    /// A cast to text in arrow-rs's format, which itself knows only fixed offsets.
    pub fn formatter(self, from: Clock) -> Call {
        Call::new("cast", move |args, rows| {
            let ticks = stored(args[0].array());
            each_written(args, rows, |row, text| {
                let utc = from.nanos(ticks[row]);
                let offset = FixedOffset::east_opt((self.offset(utc)? / Clock::SECOND) as i32);
                let local = offset.expect("it is a zone's offset").from_utc_datetime(&date_time(utc)?);
                text.push_str(&local.to_rfc3339_opts(SecondsFormat::AutoSi, true));
                Ok(())
            })
        })
    }

    /// A cast from text, which is in this zone unless it gives an offset.
    pub fn parser(self, to: &DataType, on_failure: OnFailure) -> Call {
        let (to, clock, (least, greatest)) = (to.clone(), Clock::of(to).expect("it is a timestamp"), range(to));
        let parse = move |text: &str| -> Outcome<i128> {
            let utc = match self {
                Self::None => string_to_datetime(&chrono::Utc, text)?.to_utc(),
                Self::Fixed(offset) => string_to_datetime(&offset, text)?.to_utc(),
                Self::Named(zone) => string_to_datetime(&zone, text)?.to_utc(),
            };
            let nanos = i128::from(utc.timestamp()) * Clock::SECOND + i128::from(utc.timestamp_subsec_nanos());
            let ticks = Some(clock.ticks(nanos)).filter(|ticks| (least..=greatest).contains(ticks));
            Ok(ticks.ok_or_else(|| format!("{text} is out of the range of the timestamp"))?)
        };
        Call::new("cast", move |args, rows| {
            let (text, mut values, mut valid) = (texts(&args[0]), Vec::new(), Vec::new());
            for row in 0..rows {
                let value = match (!args[0].is_null(row)).then(|| parse(text(row))).transpose() {
                    Err(_) if on_failure == OnFailure::Null => None,
                    value => value?,
                };
                values.push(value.unwrap_or(0));
                valid.push(value.is_some());
            }
            from_stored(values, Some(valid.into()), &to)
        })
    }
}

fn date_time(nanos: i128) -> Outcome<NaiveDateTime> {
    let seconds = i64::try_from(nanos.div_euclid(Clock::SECOND)).ok();
    let instant = seconds.and_then(|seconds| DateTime::from_timestamp(seconds, nanos.rem_euclid(Clock::SECOND) as u32));
    Ok(instant.ok_or("the timestamp is out of the range of time zones")?.naive_utc())
}
