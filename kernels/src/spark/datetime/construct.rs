//! Dates and times from their fields. Each function gives `None` where a field is out of range.
//!
//! ```
//! use farro_kernels::spark::datetime::construct;
//!
//! assert_eq!(construct::date(1970, 2, 1).map(|day| day.0), Some(31));
//! assert_eq!(construct::date(2023, 2, 29), None);
//! ```

use super::SECOND;
use crate::slice::calendar::Day;
use crate::slice::clock::{SECONDS_PER_DAY, Time};

/// Java's last year.
const MAX_YEAR: u64 = 999_999_999;

/// A date, which need not fit 32 bits.
#[inline(always)]
pub fn date(year: i64, month: i64, day: i64) -> Option<Day> {
    if year.unsigned_abs() > MAX_YEAR || !(1..=12).contains(&month) || !(1..=31).contains(&day) {
        return None;
    }
    let found = Day(Day::first_of(year, month).0 + day - 1);
    (day <= 28 || found < Day::first_of(year, month + 1)).then_some(found)
}

/// The seconds since midnight.
#[inline(always)]
pub(super) fn second_of_day(hour: i64, minute: i64, second: i64) -> Option<i64> {
    ((hour as u64) < 24 && (minute as u64) < 60 && (second as u64) < 60).then(|| 3600 * hour + 60 * minute + second)
}

/// A time of day in nanoseconds, from the microseconds of its minute.
#[inline]
pub fn time(hour: i64, minute: i64, micros: i64) -> Option<i64> {
    Some((second_of_day(hour, minute, micros.div_euclid(SECOND))? * SECOND + micros.rem_euclid(SECOND)) * 1000)
}

/// A time on a wall clock, from the microseconds of its minute. Exactly 60 seconds stand for the next minute.
#[inline]
pub fn local([year, month, day, hour, minute, micros]: [i64; 6]) -> Option<Time> {
    // Spark keeps only the low bits of the seconds.
    let (second, nanos) = (i64::from(micros.div_euclid(SECOND) as i32), micros.rem_euclid(SECOND) as u32 * 1000);
    let leap = if (second, nanos) == (60, 0) { 60 } else { 0 };
    let seconds = date(year, month, day)?.0 * SECONDS_PER_DAY + second_of_day(hour, minute, second - leap)? + leap;
    Some(Time { seconds, nanos }).filter(|time| time.day() < Day::first_of(MAX_YEAR as i64 + 1, 1))
}
