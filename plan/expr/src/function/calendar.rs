//! The proleptic Gregorian calendar, over the whole range of dates and timestamps.

use farro_kernels::arrow::schema::DataType;

use super::coerce::digits;
use super::rows::floor_divide;

/// The unit of a date, time, timestamp or day interval.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    nanos_per_tick: i128,
}

impl Clock {
    /// Nanoseconds in a second.
    pub const SECOND: i128 = 1_000_000_000;
    /// Nanoseconds in a day.
    pub const DAY: i128 = 86_400 * Self::SECOND;

    pub fn of(data_type: &DataType) -> Option<Self> {
        use DataType::*;
        let nanos_per_tick = match data_type {
            Date32 => Self::DAY,
            Date64 => Self::SECOND / 1000,
            Timestamp(unit, _) | Time32(unit) | Time64(unit) | Duration(unit) => 10_i128.pow(9 - digits(unit)),
            _ => return None,
        };
        Some(Self { nanos_per_tick })
    }

    pub fn nanos(self, ticks: i128) -> i128 {
        ticks * self.nanos_per_tick
    }

    /// Rounds down.
    pub fn ticks(self, nanos: i128) -> i128 {
        floor_divide(nanos, self.nanos_per_tick).0
    }

    /// The nanoseconds since midnight.
    pub fn of_day(nanos: i128) -> i128 {
        floor_divide(nanos, Self::DAY).1
    }
}

/// A day, counted from 1970-01-01.
#[derive(Clone, Copy)]
pub(super) struct Day(pub i64);

/// The days in 400 years, after which the calendar repeats.
const ERA: i64 = 146_097;
/// The days from 0000-03-01 to 1970-01-01. In a year that starts in March, the leap day comes last.
const EPOCH: i64 = 719_468;

impl Day {
    /// The day that holds an instant.
    pub fn at(nanos: i128) -> Self {
        Self(floor_divide(nanos, Clock::DAY).0 as i64)
    }

    /// The day's first instant.
    pub fn start(self) -> i128 {
        i128::from(self.0) * Clock::DAY
    }

    /// The first day of a month, counted from 1; one outside 1 to 12 lies in another year.
    pub fn first_of(year: i64, month: i64) -> Self {
        let months = year * 12 + month - 3;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
        let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        Self(year * 365 + leap_days + (153 * month + 2) / 5 - EPOCH)
    }

    /// The year, the month and the day of the month.
    #[inline]
    pub fn civil(self) -> (i64, i64, i64) {
        let (era, day) = ((self.0 + EPOCH).div_euclid(ERA), (self.0 + EPOCH).rem_euclid(ERA) as u32);
        let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
        let day = day - (365 * year + year / 4 - year / 100);
        let month = (5 * day + 2) / 153;
        let day = day - (153 * month + 2) / 5 + 1;
        let (year, month) = if month < 10 { (year, month + 3) } else { (year + 1, month - 9) };
        (era * 400 + i64::from(year), month.into(), day.into())
    }

    /// The days since the first of January.
    pub fn of_year(self) -> i64 {
        self.0 - Self::first_of(self.civil().0, 1).0
    }

    /// The days since the week began.
    pub fn of_week(self, first: Weekday) -> i64 {
        (self.0 + first as i64).rem_euclid(7)
    }

    /// The fourth day of this week, whose year is the one that most of the week lies in.
    pub fn midweek(self, first: Weekday) -> Self {
        Self(self.0 - self.of_week(first) + 3)
    }

    /// The same day of a later month, or that month's last.
    pub fn plus_months(self, months: i64) -> Self {
        let (year, month, day) = self.civil();
        Self((Self::first_of(year, month + months).0 + day - 1).min(Self::first_of(year, month + months + 1).0 - 1))
    }
}

/// A day that weeks start on, numbered by how long before 1970-01-01 it last was.
#[derive(Clone, Copy)]
pub(super) enum Weekday {
    Monday = 3,
    Sunday = 4,
}
