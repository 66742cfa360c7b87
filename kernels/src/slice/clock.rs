//! Times as counts of a unit: their whole seconds, their fields, and the periods that they fall in.

use super::calendar::{DateField, Day, Weekday};
use super::round::floor_divide;

/// The nanoseconds in a second.
pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
/// The seconds in a day.
pub const SECONDS_PER_DAY: i64 = 86_400;
/// The nanoseconds in a day.
pub const NANOS_PER_DAY: i128 = SECONDS_PER_DAY as i128 * NANOS_PER_SECOND;

/// What a date, a time, a timestamp or a duration counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// Days, in 32 bits.
    Day,
    /// Seconds.
    Second,
    /// Milliseconds.
    Millisecond,
    /// Microseconds.
    Microsecond,
    /// Nanoseconds.
    Nanosecond,
}

impl Unit {
    #[inline(always)]
    fn length(self) -> i128 {
        match self {
            Self::Day => NANOS_PER_DAY,
            Self::Second => NANOS_PER_SECOND,
            Self::Millisecond => 1_000_000,
            Self::Microsecond => 1000,
            Self::Nanosecond => 1,
        }
    }

    /// The nanoseconds in so many of it.
    #[inline(always)]
    pub fn to_nanos(self, count: i128) -> i128 {
        count * self.length()
    }

    /// How many of it there are in some nanoseconds, rounded down.
    #[inline(always)]
    pub fn count_in(self, nanos: i128) -> i128 {
        floor_divide(nanos, self.length()).0
    }

    /// So many of it, as whole seconds and a fraction. Each unit has its own arm, where the divisor is a constant.
    #[inline(always)]
    pub fn to_time(self, count: i64) -> Time {
        let split = |each: i64| Time {
            seconds: count.div_euclid(each),
            nanos: (count.rem_euclid(each) * (1_000_000_000 / each)) as u32,
        };
        match self {
            Self::Day => Time { seconds: count.wrapping_mul(SECONDS_PER_DAY), nanos: 0 },
            Self::Second => split(1),
            Self::Millisecond => split(1000),
            Self::Microsecond => split(1_000_000),
            Self::Nanosecond => split(1_000_000_000),
        }
    }

    /// How many of it there are in a time, rounded down.
    #[inline(always)]
    pub fn count_at(self, Time { seconds, nanos }: Time) -> i128 {
        let join = |each: u32| i128::from(seconds) * i128::from(each) + i128::from(nanos / (1_000_000_000 / each));
        match self {
            Self::Day => seconds.div_euclid(SECONDS_PER_DAY).into(),
            Self::Second => join(1),
            Self::Millisecond => join(1000),
            Self::Microsecond => join(1_000_000),
            Self::Nanosecond => join(1_000_000_000),
        }
    }
}

/// A number that depends on the time of day alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TimeField {
    /// The hour of the day.
    Hour,
    /// The minute of the hour.
    Minute,
    /// The whole units since the minute began.
    OfMinute(Unit),
    /// The microsecond of the second.
    Microsecond,
    /// The nanosecond of the microsecond.
    Nanosecond,
}

/// A stretch of the calendar or of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum Period {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    /// From a Monday.
    Week,
    Month,
    Quarter,
    Year,
}

/// A time since 1970-01-01 began.
///
/// ```
/// use farro_kernels::slice::clock::{Period, TimeField, Unit};
///
/// let time = Unit::Millisecond.to_time(-1);
/// assert_eq!((time.field(TimeField::Hour), time.start_of(Period::Minute).unwrap().seconds), (23, -60));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "it is only a number")]
pub struct Time {
    /// The whole seconds, rounded down.
    pub seconds: i64,
    /// The nanoseconds after those.
    pub nanos: u32,
}

impl Time {
    /// So many seconds later, unless that overflows.
    #[inline(always)]
    pub fn plus(self, seconds: i64) -> Option<Self> {
        Some(Self { seconds: self.seconds.checked_add(seconds)?, ..self })
    }

    /// The day that it lies in.
    #[inline(always)]
    pub fn day(self) -> Day {
        Day(self.seconds.div_euclid(SECONDS_PER_DAY))
    }

    /// One of its fields.
    #[inline(always)]
    pub fn field(self, field: TimeField) -> i64 {
        let seconds = self.seconds.rem_euclid(SECONDS_PER_DAY) as u32;
        match field {
            TimeField::Hour => (seconds / 3600).into(),
            TimeField::Minute => (seconds / 60 % 60).into(),
            TimeField::OfMinute(unit) => unit.count_at(Self { seconds: (seconds % 60).into(), ..self }) as i64,
            TimeField::Microsecond => (self.nanos / 1000).into(),
            TimeField::Nanosecond => (self.nanos % 1000).into(),
        }
    }

    /// The start of the period that it lies in, unless that overflows.
    #[inline(always)]
    pub fn start_of(self, period: Period) -> Option<Self> {
        let day = self.day();
        let whole = |length: i64| Self { nanos: 0, ..self }.plus(-self.seconds.rem_euclid(length));
        let first = match period {
            Period::Microsecond => return Some(Self { nanos: self.nanos - self.nanos % 1000, ..self }),
            Period::Millisecond => return Some(Self { nanos: self.nanos - self.nanos % 1_000_000, ..self }),
            Period::Second => return whole(1),
            Period::Minute => return whole(60),
            Period::Hour => return whole(3600),
            Period::Day => day.0,
            Period::Week => day.0 + 1 - day.field(DateField::DayOfWeek(Weekday::Monday)),
            Period::Month => day.0 + 1 - day.field(DateField::Day),
            Period::Quarter => Day::first_of(day.civil().0, 3 * day.field(DateField::Quarter) - 2).0,
            Period::Year => day.0 + 1 - day.field(DateField::DayOfYear),
        };
        Some(Self { seconds: first.checked_mul(SECONDS_PER_DAY)?, nanos: 0 })
    }
}
