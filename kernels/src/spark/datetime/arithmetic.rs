//! Moves and compares dates and timestamps. Months and days count on the wall clock, and shorter units elapse.
//!
//! ```
//! use farro_kernels::slice::clock::Period;
//! use farro_kernels::spark::datetime::{DAY, Zone, arithmetic};
//!
//! assert_eq!(arithmetic::add_interval(30 * DAY, 1, 0, 0, &Zone::UTC), i128::from(58 * DAY));
//! assert_eq!(arithmetic::difference(Period::Month, 30 * DAY, 58 * DAY, &Zone::UTC), 0);
//! ```

use super::{DAY, HOUR, MINUTE, SECOND, Zone};
use crate::slice::calendar::{DateField, Day};
use crate::slice::clock::{Period, SECONDS_PER_DAY, Time, Unit};
use crate::slice::round::Rounding;

/// What a period is made of.
enum Length {
    Micros(i64),
    Days(i32),
    Months(i32),
}

#[inline(always)]
fn length(period: Period) -> Length {
    match period {
        Period::Microsecond => Length::Micros(1),
        Period::Millisecond => Length::Micros(1000),
        Period::Second => Length::Micros(SECOND),
        Period::Minute => Length::Micros(MINUTE),
        Period::Hour => Length::Micros(HOUR),
        Period::Day => Length::Days(1),
        Period::Week => Length::Days(7),
        Period::Month => Length::Months(1),
        Period::Quarter => Length::Months(3),
        Period::Year => Length::Months(12),
    }
}

/// A timestamp with months, then days, then microseconds added.
#[inline(always)]
pub fn add_interval(timestamp: i64, months: i32, days: i32, micros: i64, zone: &Zone) -> i128 {
    if (months, days) == (0, 0) {
        return i128::from(timestamp) + i128::from(micros);
    }
    let mut instant = Unit::Microsecond.to_time(timestamp);
    if months != 0 {
        instant.seconds = zone.adjust(instant.seconds, |local| {
            let day = Day(local.div_euclid(SECONDS_PER_DAY));
            local + (day.plus_months(months.into()).0 - day.0) * SECONDS_PER_DAY
        });
    }
    if days != 0 {
        instant.seconds = zone.adjust(instant.seconds, |local| local + i64::from(days) * SECONDS_PER_DAY);
    }
    Unit::Microsecond.count_at(instant) + i128::from(micros)
}

/// A timestamp with a day-time interval added, whose whole days count on the wall clock.
#[inline(always)]
pub fn add_day_time(timestamp: i64, micros: i64, zone: &Zone) -> i128 {
    add_interval(timestamp, 0, (micros / DAY) as i32, micros % DAY, zone)
}

/// `timestampadd`, or `None` if the interval itself overflows.
#[inline(always)]
pub fn add_periods(period: Period, count: i64, timestamp: i64, zone: &Zone) -> Option<i128> {
    let times = |each: i32| i32::try_from(count).ok()?.checked_mul(each);
    let (months, days, micros) = match length(period) {
        Length::Micros(each) => (0, 0, count.checked_mul(each)?),
        Length::Days(each) => (0, times(each)?, 0),
        Length::Months(each) => (times(each)?, 0, 0),
    };
    Some(add_interval(timestamp, months, days, micros, zone))
}

/// `timestampdiff`: the whole periods from `start` to `end`, all of them on the wall clock.
#[inline(always)]
pub fn difference(period: Period, start: i64, end: i64, zone: &Zone) -> i128 {
    let (start, end) = (zone.to_local(start), zone.to_local(end));
    let micros = Unit::Microsecond.count_at(end) - Unit::Microsecond.count_at(start);
    match length(period) {
        Length::Micros(1) => micros,
        Length::Micros(each) => Rounding::Truncate.divide(micros, each.into()),
        Length::Days(each) => Rounding::Truncate.divide(micros, (i64::from(each) * DAY).into()),
        Length::Months(each) => {
            let packed = |(year, month, day): (i64, i64, i64)| 32 * (12 * year + month) + day;
            let last = Day(start.day().0 + Rounding::Truncate.divide(micros, DAY.into()) as i64);
            ((packed(last.civil()) - packed(start.day().civil())) / 32 / i64::from(each)).into()
        }
    }
}

/// `months_between`, where a part of a month counts in 31sts. `None` if a day starts before the first timestamp.
#[inline]
pub fn months_between(end: i64, start: i64, is_rounded: bool, zone: &Zone) -> Option<f64> {
    let [end, start] = [end, start].map(|micros| {
        let date = zone.to_local(micros).day();
        (micros, date.0 as i32, date.civil())
    });
    let months = |(_, _, (year, month, _)): (i64, i32, (i64, i64, i64))| 12 * year + month;
    let (whole, days) = ((months(end) - months(start)) as f64, end.2.2 - start.2.2);
    if days == 0 || (last_day(end.1) == end.1 && last_day(start.1) == start.1) {
        return Some(whole);
    }
    let elapsed =
        |(micros, date, _): (i64, i32, _)| Some((micros - i64::try_from(zone.start_of_day(date)).ok()?) / SECOND);
    let seconds = days * SECONDS_PER_DAY + elapsed(end)? - elapsed(start)?;
    let exact = whole + seconds as f64 / (31 * SECONDS_PER_DAY) as f64;
    let (scaled, floor) = (exact * 1e8, (exact * 1e8).floor());
    Some(if is_rounded { (floor as i64 + i64::from(scaled - floor >= 0.5)) as f64 / 1e8 } else { exact })
}

/// The last day of a date's month. It wraps at 32 bits.
#[inline(always)]
pub fn last_day(date: i32) -> i32 {
    let (year, month, _) = Day(date.into()).civil();
    (Day::first_of(year, month + 1).0 - 1) as i32
}

/// The first later date that is `weekday` days after a Thursday. It wraps at 32 bits.
#[inline(always)]
pub fn next_day(date: i32, weekday: i32) -> i32 {
    date.wrapping_add(1 + weekday.wrapping_sub(1).wrapping_sub(date).rem_euclid(7))
}

/// `trunc`. Before the first date it wraps, but for a quarter, which is `None`.
#[inline]
pub fn truncate_date(date: i32, period: Period) -> Option<i32> {
    let start = |place| i64::from(date) + 1 - Day(date.into()).field(place);
    match period {
        Period::Week => Some(next_day(date.wrapping_sub(7), 4)),
        Period::Month => Some(start(DateField::Day) as i32),
        Period::Quarter => start(DateField::DayOfQuarter).try_into().ok(),
        Period::Year => Some(start(DateField::DayOfYear) as i32),
        _ => Some(date),
    }
}

/// `date_trunc`. Periods of up to a second are not checked for overflow, and wrap.
#[inline(always)]
pub fn truncate(timestamp: i64, period: Period, zone: &Zone) -> i128 {
    let seconds = match period {
        Period::Microsecond => return timestamp.into(),
        Period::Millisecond => return timestamp.wrapping_sub(timestamp.rem_euclid(1000)).into(),
        Period::Second => return timestamp.wrapping_sub(timestamp.rem_euclid(SECOND)).into(),
        Period::Minute => zone.adjust(timestamp.div_euclid(SECOND), |local| local - local.rem_euclid(60)),
        Period::Hour => zone.adjust(timestamp.div_euclid(SECOND), |local| local - local.rem_euclid(3600)),
        Period::Day => zone.adjust(timestamp.div_euclid(SECOND), |local| local - local.rem_euclid(SECONDS_PER_DAY)),
        _ => {
            let date = zone.to_local(timestamp).day().0 as i32;
            return zone.start_of_day(truncate_date(date, period).unwrap_or(date));
        }
    };
    Unit::Microsecond.count_at(Time { seconds, nanos: 0 })
}

/// [`truncate`] to a week or more as Spark has it from 4.3 on. Of two midnights it takes that at the timestamp's own
/// offset, and not always the earlier.
#[inline(always)]
pub fn truncate_at_offset(timestamp: i64, period: Period, zone: &Zone) -> i128 {
    let (offset, date) = (zone.offset_at(timestamp.div_euclid(SECOND)), zone.to_local(timestamp).day().0 as i32);
    let first = truncate_date(date, period).unwrap_or(date);
    let seconds = i64::from(first) * SECONDS_PER_DAY - i64::from(offset);
    if zone.offset_at(seconds) == offset { i128::from(seconds) * i128::from(SECOND) } else { zone.start_of_day(first) }
}

/// What the wall clock of `to` shows when that of `from` shows `local`.
#[inline(always)]
pub fn convert_zone(local: i64, from: &Zone, to: &Zone) -> i128 {
    let local = Unit::Microsecond.to_time(local);
    Unit::Microsecond.count_at(to.local_at(Time { seconds: from.resolve(local.seconds), ..local }))
}
