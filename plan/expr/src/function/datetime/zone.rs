//! The rules of time zones: one that a call names, or the one that a column is stored in.

use std::fmt;

use chrono::{
    DateTime, FixedOffset, LocalResult, NaiveDate, NaiveDateTime, NaiveTime, Offset, SecondsFormat, TimeZone,
};
use farro_kernels::arrow::array::timezone;
use farro_kernels::arrow::cast::parse::string_to_datetime;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::clock::{NANOS_PER_SECOND, SECONDS_PER_DAY, Time, Unit};
use jiff::tz::TimeZoneDatabase;

use super::unit_of;
use crate::expr::{Call, Expr, Outcome};
use crate::function::OnFailure;
use crate::function::adapter::{self, checked};
use crate::function::options::Overflow;
use crate::types::range;
use crate::types::zone::{AWAITED_IN_FINER_UNIT, GUESSED, awaits_zone, is_guess, own_zone};

pub(in crate::function) const NOT_GIVEN: &str = "the plan does not say which zone a cast goes to";
pub(in crate::function) const OUT_OF_RANGE: &str = "the timestamp is out of range";

#[derive(Clone, Debug, PartialEq)]
pub(in crate::function) enum Zone {
    /// For a value that is already local, or is taken in UTC.
    None,
    Fixed(FixedOffset),
    /// Of the IANA database that is built in, so that every machine gives the same answer.
    Named(jiff::tz::TimeZone),
}

impl Zone {
    /// The zone that an argument names, if there is one.
    pub fn named(name: Option<&Expr>) -> Result<Self, String> {
        let Some(name) = name else { return Ok(Self::None) };
        let text = name.as_literal().and_then(|name| name.as_str()).ok_or("the time zone must be a constant string")?;
        Self::in_database(text).ok_or_else(|| format!("unknown time zone {name}"))
    }

    fn in_database(name: &str) -> Option<Self> {
        TimeZoneDatabase::bundled().get(name).ok().filter(|zone| !zone.is_unknown()).map(Self::Named)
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
        } else if let Some(zone) = Self::in_database(label) {
            return Ok(zone);
        }
        let zone: timezone::Tz = label.parse().map_err(|_| format!("unknown time zone {label}"))?;
        Ok(Self::Fixed(zone.offset_from_utc_datetime(&NaiveDateTime::default()).fix()))
    }

    /// How far local time is ahead of UTC, so many seconds after 1970 began.
    #[inline(always)]
    pub fn seconds_ahead(&self, utc: i64) -> i64 {
        /// The calendar, and with it a zone's last rule, repeats after 400 years.
        const ERA: i64 = 146_097 * SECONDS_PER_DAY;
        /// Instants this near to 1970 are in the database's range, and hold all of a zone's history.
        const NEAR: i64 = 10 * ERA;
        match self {
            Self::None => 0,
            Self::Fixed(offset) => offset.local_minus_utc().into(),
            Self::Named(zone) => {
                let near = if utc > NEAR { NEAR + utc % ERA } else { utc.max(-NEAR) };
                zone.to_offset(jiff::Timestamp::from_second(near).expect("it is in range")).seconds().into()
            }
        }
    }

    /// The offsets of a day before and of a day after a local time, each with whether it gives that time.
    fn offsets_around(&self, local: i64) -> [(i64, bool); 2] {
        [-SECONDS_PER_DAY, SECONDS_PER_DAY].map(|step| {
            let offset = self.seconds_ahead(local.saturating_add(step));
            (offset, self.seconds_ahead(local.saturating_sub(offset)) == offset)
        })
    }

    /// The offset that gives the earlier of two instants, and for a time that was skipped, one as much later as the gap.
    pub fn seconds_ahead_at_local(&self, local: i64) -> i64 {
        match self.offsets_around(local) {
            [(_, false), (after, true)] => after,
            [(before, _), _] => before,
        }
    }

    /// The local time of an instant, both in nanoseconds.
    #[inline(always)]
    pub fn to_local(&self, utc: i128) -> i128 {
        if let Self::None = self { utc } else { utc + i128::from(self.seconds_ahead(seconds(utc))) * NANOS_PER_SECOND }
    }

    /// The instant of a local time, both in nanoseconds.
    #[inline(always)]
    pub fn to_utc(&self, local: i128) -> i128 {
        if let Self::None = self {
            local
        } else {
            local - i128::from(self.seconds_ahead_at_local(seconds(local))) * NANOS_PER_SECOND
        }
    }

    /// A cast to text in arrow-rs's format, which itself knows only fixed offsets.
    pub fn formatter(self, from: Unit) -> Call {
        Call::new("cast", move |args, rows| {
            adapter::written::<(i128,)>(args, rows, &DataType::Utf8View, |(count,), out| {
                let Time { seconds, nanos } = from.to_time(count as i64);
                let utc = DateTime::from_timestamp(seconds, nanos).ok_or(OUT_OF_RANGE)?;
                out.push(utc.with_timezone(&self).to_rfc3339_opts(SecondsFormat::AutoSi, true).as_str());
                Ok(())
            })
        })
    }

    /// A cast from text, which is in this zone unless it gives an offset.
    pub fn parser(self, to: &DataType, on_failure: OnFailure) -> Call {
        let (unit, (least, greatest)) = (unit_of(to).expect("it is a timestamp"), range(to));
        let parse = move |text: &str| -> Outcome<i128> {
            let time = string_to_datetime(&self, text)?;
            let nanos = i128::from(time.timestamp()) * NANOS_PER_SECOND + i128::from(time.timestamp_subsec_nanos());
            let count = Some(unit.count_in(nanos)).filter(|count| (least..=greatest).contains(count));
            Ok(count.ok_or_else(|| format!("{text} is out of the range of the timestamp"))?)
        };
        Call::new("cast", checked::<(&str,)>(to, Overflow::Error, move |(text,)| on_failure.settle(parse(text))))
    }
}

fn seconds(nanos: i128) -> i64 {
    Unit::Second.count_in(nanos).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn fixed(seconds: i64) -> FixedOffset {
    FixedOffset::east_opt(seconds as i32).expect("a zone's offset is under a day")
}

/// Lets arrow-rs parse and print in the zone.
impl TimeZone for Zone {
    type Offset = FixedOffset;

    fn from_offset(offset: &FixedOffset) -> Self {
        Self::Fixed(*offset)
    }

    fn offset_from_local_date(&self, local: &NaiveDate) -> LocalResult<FixedOffset> {
        self.offset_from_local_datetime(&local.and_time(NaiveTime::MIN))
    }

    fn offset_from_local_datetime(&self, local: &NaiveDateTime) -> LocalResult<FixedOffset> {
        match self.offsets_around(local.and_utc().timestamp()) {
            [(before, true), (after, true)] if before != after => LocalResult::Ambiguous(fixed(before), fixed(after)),
            [(offset, true), _] | [_, (offset, true)] => LocalResult::Single(fixed(offset)),
            _ => LocalResult::None,
        }
    }

    fn offset_from_utc_date(&self, utc: &NaiveDate) -> FixedOffset {
        self.offset_from_utc_datetime(&utc.and_time(NaiveTime::MIN))
    }

    fn offset_from_utc_datetime(&self, utc: &NaiveDateTime) -> FixedOffset {
        fixed(self.seconds_ahead(utc.and_utc().timestamp()))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Fixed(offset) => offset.fmt(f),
            Self::Named(zone) => f.write_str(zone.iana_name().unwrap_or_default()),
        }
    }
}
