//! The proleptic Gregorian calendar and the clock, over the whole range of dates and timestamps.
//!
//! ```
//! use farro_kernels::slice::calendar::{DateField, Day, date_field};
//!
//! let mut months = [0; 2];
//! date_field(DateField::Month, &[0, Day::first_of(2024, 7).0 as i32], &mut months)?;
//! assert_eq!(months, [1, 7]);
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use crate::Result;
use crate::error::check_len;
use crate::simd::{Kernel, Simd, dispatch};

/// The days in 400 years, after which the calendar and the week repeat.
const ERA: i64 = 146_097;
/// The days from 0000-03-01 to 1970-01-01. In a year that starts in March, the leap day comes last.
const EPOCH: i64 = 719_468;

/// A day that weeks start on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Weekday {
    /// As in ISO 8601.
    Monday = 3,
    /// As in the United States. Like Monday, it is numbered by how long before 1970-01-01 it last was.
    Sunday = 4,
}

/// A number that depends on the day alone. All but the years count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DateField {
    /// The year, with 0 for 1 BC.
    Year,
    /// The quarter of the year.
    Quarter,
    /// The month.
    Month,
    /// The day of the month.
    Day,
    /// The day of the year.
    DayOfYear,
    /// The day of the quarter.
    DayOfQuarter,
    /// The day of the week.
    DayOfWeek(Weekday),
    /// The week, in the year that its first day lies in.
    FullWeek(Weekday),
    /// The week, in the year that most of it lies in. From Monday this is ISO 8601's.
    Week(Weekday),
    /// The year that most of the week lies in.
    WeekYear(Weekday),
}

/// A day, counted from 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(clippy::exhaustive_structs, reason = "it is only a number")]
pub struct Day(pub i64);

impl Day {
    /// The first day of a month, counted from 1; one outside 1 to 12 lies in another year.
    #[inline]
    pub fn first_of(year: i64, month: i64) -> Self {
        let months = year * 12 + month - 3;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
        let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        Self(year * 365 + leap_days + (153 * month + 2) / 5 - EPOCH)
    }

    #[inline(always)]
    fn in_era(self) -> (i64, DayInEra) {
        let days = self.0 + EPOCH;
        (400 * (days.div_euclid(ERA) - 1), DayInEra((days.rem_euclid(ERA) + ERA) as u32))
    }

    /// The year, the month and the day of the month.
    #[inline]
    pub fn civil(self) -> (i64, i64, i64) {
        let (years, day) = self.in_era();
        let civil = day.civil();
        (years + i64::from(civil.year), civil.month.into(), civil.day.into())
    }

    /// One of its fields.
    #[inline(always)]
    pub fn field(self, field: DateField) -> i64 {
        let (years, day) = self.in_era();
        i64::from(day.field(field)) + if matches!(field, DateField::Year | DateField::WeekYear(_)) { years } else { 0 }
    }

    /// The same day of a later month, or that month's last.
    #[inline]
    pub fn plus_months(self, months: i64) -> Self {
        let (year, month, day) = self.civil();
        Self((Self::first_of(year, month + months).0 + day - 1).min(Self::first_of(year, month + months + 1).0 - 1))
    }
}

/// A day, counted from the first of March in a year that 400 divides, and 400 to 1,200 years after it. All its
/// arithmetic is on 32 bits, with constant divisors and no branch, which vectors can do.
#[derive(Clone, Copy)]
struct DayInEra(u32);

struct Civil {
    year: u32,
    month: u32,
    day: u32,
    days_since_new_year: u32,
    days_since_march: u32,
}

impl DayInEra {
    /// The same for a date in 32 bits, and the year that it is counted from.
    #[inline(always)]
    fn of_date(date: i32) -> (i32, Self) {
        const LEAST: i64 = i32::MIN as i64 + EPOCH;
        let days = date.wrapping_sub(i32::MIN) as u32;
        let eras = (days / ERA as u32) as i32 + LEAST.div_euclid(ERA) as i32 - 1;
        (400 * eras, Self(days % ERA as u32 + (LEAST.rem_euclid(ERA) + ERA) as u32))
    }

    /// By Neri and Schneider's Euclidean affine functions.
    #[inline(always)]
    fn civil(self) -> Civil {
        let quarters = 4 * self.0 + 3;
        let (century, quarters) = (quarters / ERA as u32, (quarters % ERA as u32) | 3);
        let (year, since_march) = (quarters / 1461, quarters % 1461 / 4);
        let (scaled, is_next_year) = (2141 * since_march + 197_913, since_march >= 306);
        let is_leap = if year == 0 { century } else { year } % 4 == 0;
        Civil {
            year: 100 * century + year + u32::from(is_next_year),
            month: (scaled >> 16) - 12 * u32::from(is_next_year),
            day: (scaled & 0xFFFF) / 2141 + 1,
            days_since_march: since_march,
            days_since_new_year: if is_next_year { since_march - 306 } else { since_march + 59 + u32::from(is_leap) },
        }
    }

    #[inline(always)]
    fn days_since(self, first: Weekday) -> u32 {
        (self.0 + first as u32 + 7 - (EPOCH % 7) as u32) % 7
    }

    #[inline(always)]
    fn field(self, field: DateField) -> u32 {
        match field {
            DateField::Year => self.civil().year,
            DateField::Quarter => self.civil().month.div_ceil(3),
            DateField::Month => self.civil().month,
            DateField::Day => self.civil().day,
            DateField::DayOfYear => self.civil().days_since_new_year + 1,
            DateField::DayOfQuarter => {
                let Civil { month, days_since_new_year, days_since_march, .. } = self.civil();
                // April, July and October begin 31, 122 and 214 days after March does.
                let start = 31 + 91 * u32::from(month > 6) + 92 * u32::from(month > 9);
                1 + if month <= 3 { days_since_new_year } else { days_since_march.wrapping_sub(start) }
            }
            DateField::DayOfWeek(first) => self.days_since(first) + 1,
            DateField::FullWeek(first) => Self(self.0 - self.days_since(first)).civil().days_since_new_year / 7 + 1,
            DateField::Week(first) => Self(self.0 - self.days_since(first) + 3).civil().days_since_new_year / 7 + 1,
            DateField::WeekYear(first) => Self(self.0 - self.days_since(first) + 3).civil().year,
        }
    }
}

/// The dates from 0000-01-01 to 9999-12-31.
pub(crate) const FOUR_DIGIT_YEARS: std::ops::RangeInclusive<i32> = -719_528..=2_932_896;

/// The number `yyyymmdd` for a date of [`FOUR_DIGIT_YEARS`], and any for another.
#[inline(always)]
pub(crate) fn as_number(date: i32) -> i32 {
    let day = DayInEra((date.clamp(*FOUR_DIGIT_YEARS.start(), *FOUR_DIGIT_YEARS.end()) + (EPOCH + ERA) as i32) as u32);
    let Civil { year, month, day, .. } = day.civil();
    (10_000 * (year - 400) + 100 * month + day) as i32
}

/// A field of each date.
pub fn date_field(field: DateField, dates: &[i32], out: &mut [i32]) -> Result<()> {
    check_len("the output", out.len(), dates.len())?;
    dispatch(Fields { field, dates, out })
}

struct Fields<'a> {
    field: DateField,
    dates: &'a [i32],
    out: &'a mut [i32],
}

impl Fields<'_> {
    #[inline(always)]
    fn fill(self, field: DateField) {
        let is_year = matches!(field, DateField::Year | DateField::WeekYear(_));
        for (out, &date) in self.out.iter_mut().zip(self.dates) {
            let (years, day) = DayInEra::of_date(date);
            *out = day.field(field) as i32 + if is_year { years } else { 0 };
        }
    }
}

impl Kernel for Fields<'_> {
    type Output = ();

    fn scalar(self) {
        for (out, &date) in self.out.iter_mut().zip(self.dates) {
            *out = Day(date.into()).field(self.field) as i32;
        }
    }

    /// A loop for each field, so that each is straight code.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        use DateField::*;
        match self.field {
            Year => self.fill(Year),
            Quarter => self.fill(Quarter),
            Month => self.fill(Month),
            Day => self.fill(Day),
            DayOfYear => self.fill(DayOfYear),
            DayOfQuarter => self.fill(DayOfQuarter),
            DayOfWeek(first) => self.fill(DayOfWeek(first)),
            FullWeek(first) => self.fill(FullWeek(first)),
            Week(first) => self.fill(Week(first)),
            WeekYear(first) => self.fill(WeekYear(first)),
        }
    }
}
