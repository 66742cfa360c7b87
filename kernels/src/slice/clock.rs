//! Times as counts of a unit: their whole seconds, their fields, and the periods that they fall in.

use super::calendar::{DateField, Day, Weekday, date_field};
use super::cycles::{Wanted, cycles};
use super::round::floor_divide;
use super::{Operand, aggregate};
use crate::simd::autovectorize;
use crate::{Result, map};

/// The nanoseconds in a second.
pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
/// The seconds in a day.
pub const SECONDS_PER_DAY: i64 = 86_400;
/// The nanoseconds in a day.
pub const NANOS_PER_DAY: i128 = SECONDS_PER_DAY as i128 * NANOS_PER_SECOND;
const MINUTE: i128 = 60 * NANOS_PER_SECOND;
const HOUR: i128 = 60 * MINUTE;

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

enum Extent {
    Nanos(i128),
    /// A period of several days, by the field that counts them.
    Days(DateField),
}

impl Period {
    #[inline(always)]
    fn extent(self) -> Extent {
        match self {
            Self::Microsecond => Extent::Nanos(1000),
            Self::Millisecond => Extent::Nanos(1_000_000),
            Self::Second => Extent::Nanos(NANOS_PER_SECOND),
            Self::Minute => Extent::Nanos(MINUTE),
            Self::Hour => Extent::Nanos(HOUR),
            Self::Day => Extent::Nanos(NANOS_PER_DAY),
            Self::Week => Extent::Days(DateField::DayOfWeek(Weekday::Monday)),
            Self::Month => Extent::Days(DateField::Day),
            Self::Quarter => Extent::Days(DateField::DayOfQuarter),
            Self::Year => Extent::Days(DateField::DayOfYear),
        }
    }
}

impl Period {
    /// The first day of the period that each date lies in, or `None` if a date is so low that that could overflow.
    pub(crate) fn first_days(self, dates: &[i32]) -> Result<Option<Vec<i32>>> {
        let Extent::Days(place) = self.extent() else { return Ok(Some(dates.to_vec())) };
        if aggregate::min(dates, None)?.is_some_and(|least| least.checked_sub(366).is_none()) {
            return Ok(None);
        }
        let mut places = vec![0; dates.len()];
        date_field(place, dates, &mut places)?;
        let start = |date: i32, place: i32| date - (place - 1);
        map::binary(Operand::Array(dates), Operand::Array(&places), dates.len(), start).map(Some)
    }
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
        match period.extent() {
            Extent::Nanos(length @ ..NANOS_PER_SECOND) => {
                Some(Self { nanos: self.nanos - self.nanos % length as u32, ..self })
            }
            Extent::Nanos(length) => {
                Self { nanos: 0, ..self }.plus(-self.seconds.rem_euclid(length as i64 / NANOS_PER_SECOND as i64))
            }
            Extent::Days(place) => {
                let first = self.day().0 + 1 - self.day().field(place);
                Some(Self { seconds: first.checked_mul(SECONDS_PER_DAY)?, nanos: 0 })
            }
        }
    }
}

/// How many `unit`s there are in a length of up to a day, if that is a whole number.
fn count_of(nanos: i128, unit: Unit) -> Option<i64> {
    (nanos % unit.length() == 0).then(|| (nanos / unit.length()) as i64)
}

/// [`Time::field`] of each count on a clock that is `seconds_ahead`, or `None` if the field is finer than the unit or
/// does not fit 32 bits.
pub fn time_fields(field: TimeField, unit: Unit, counts: &[i64], seconds_ahead: i32) -> Result<Option<Vec<i32>>> {
    let (cycle, step) = match field {
        TimeField::Hour => (NANOS_PER_DAY, HOUR),
        TimeField::Minute => (HOUR, MINUTE),
        TimeField::OfMinute(Unit::Day | Unit::Nanosecond) => return Ok(None),
        TimeField::OfMinute(step) => (MINUTE, step.length()),
        TimeField::Microsecond => (NANOS_PER_SECOND, 1000),
        TimeField::Nanosecond => (1000, 1),
    };
    let shift = unit.count_in((i128::from(seconds_ahead) * NANOS_PER_SECOND).rem_euclid(cycle)) as i64;
    let lengths = count_of(cycle, unit).zip(count_of(step, unit));
    let Some((cycle, step)) = lengths else { return Ok(None) };
    match steps_of_ordinary_counts(counts, shift, step, cycle / step) {
        Some(steps) => Ok(Some(steps)),
        None => cycles(counts, cycle, Wanted::Step { shift, step }).map(Some),
    }
}

/// `(count + shift) / step` modulo `steps`, rounded down, or `None` if some count is too far from zero for floats.
///
/// A shift divides by the twos in `step`, which leaves the times of some centuries few enough bits to be exact. That
/// spares the multiplications of 64 bits that AVX2 lacks.
fn steps_of_ordinary_counts(counts: &[i64], shift: i64, step: i64, steps: i64) -> Option<Vec<i32>> {
    const BITS: u32 = 50;
    /// Adding this rounds a float to an integer, which then stands in its low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    let twos = step.trailing_zeros().min(12);
    let (per_step, per_cycle, steps) = (1.0 / (step >> twos) as f64, 1.0 / steps as f64, steps as f64);
    let (bias, mut fields) = (shift + (1 << (BITS + twos)), vec![0; counts.len()]);
    let union = autovectorize(
        #[inline(always)]
        || {
            // The half keeps the ratio clear of whole numbers, so that rounding after the other half is a floor.
            let floor = |whole: f64, reciprocal: f64| (whole + 0.5) * reciprocal - 0.5 + ROUNDER - ROUNDER;
            let mut union = 0;
            for (field, count) in fields.iter_mut().zip(counts) {
                let biased = count.wrapping_add(bias) as u64 >> twos;
                let number =
                    floor(f64::from_bits(ROUNDER.to_bits() | biased) - (ROUNDER + (1_u64 << BITS) as f64), per_step);
                *field = (number - floor(number, per_cycle) * steps + ROUNDER).to_bits() as i32;
                union |= biased;
            }
            union
        },
    );
    (union >> (BITS + 1) == 0).then_some(fields)
}

/// The day that each count lies in, or `None` for a unit whose days need not fit 32 bits.
pub fn dates(unit: Unit, counts: &[i64]) -> Result<Option<Vec<i32>>> {
    let day = count_of(NANOS_PER_DAY, unit).filter(|_| matches!(unit, Unit::Microsecond | Unit::Nanosecond));
    day.map(|day| cycles(counts, day, Wanted::Number)).transpose()
}

/// The day that each count lies in, on a clock that is `seconds_ahead`. The sums and the days must fit their types.
pub(crate) fn local_dates(unit: Unit, counts: &[i64], seconds_ahead: i32) -> Result<Vec<i32>> {
    let (day, shift) =
        (unit.count_in(NANOS_PER_DAY) as i64, unit.count_in(NANOS_PER_SECOND) as i64 * i64::from(seconds_ahead));
    let local = (shift != 0).then(|| map::unary(counts, move |count| count.wrapping_add(shift)));
    cycles(local.as_deref().unwrap_or(counts), day, Wanted::Number)
}

/// The whole `step`s since each count's second began. Neither unit is over a second.
pub(crate) fn fractions(step: Unit, unit: Unit, counts: &[i64]) -> Result<Vec<i32>> {
    let (second, scale) = (unit.count_in(NANOS_PER_SECOND) as i64, step.count_in(unit.length()) as i32);
    let mut fractions =
        cycles(counts, second, Wanted::Step { shift: 0, step: count_of(step.length(), unit).unwrap_or(1) })?;
    if scale > 1 {
        fractions.iter_mut().for_each(|fraction| *fraction *= scale);
    }
    Ok(fractions)
}

/// [`Time::start_of`] of each count, or `None` where that takes more care: for a period that is shorter than the unit,
/// one of several days in a unit without [`dates`], and a count so low that a period's start could overflow.
pub fn period_starts(period: Period, unit: Unit, counts: &[i64]) -> Result<Option<Vec<i64>>> {
    let (day, least) = (unit.count_in(NANOS_PER_DAY) as i64, aggregate::min(counts, None)?);
    if least.is_some_and(|least| least.checked_sub(366 * day).is_none()) {
        return Ok(None);
    }
    match period.extent() {
        Extent::Nanos(length) => count_of(length, unit).map(|length| cycles(counts, length, Wanted::Start)).transpose(),
        Extent::Days(place) => {
            let Some(dates) = dates(unit, counts)? else { return Ok(None) };
            let mut places = vec![0; dates.len()];
            date_field(place, &dates, &mut places)?;
            let start = move |date: i32, place: i32| i64::from(date + 1 - place) * day;
            map::binary(Operand::Array(&dates), Operand::Array(&places), dates.len(), start).map(Some)
        }
    }
}
