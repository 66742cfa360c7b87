//! Arithmetic on dates, timestamps and intervals, at a fixed offset from UTC.
//!
//! These formulas fail beyond about 100,000 years from now, which is inside the range that arrow-rs has.

use std::marker::PhantomData;

use super::ring::whole_block;
use crate::Failure;
use crate::bitmap::BLOCK;
use crate::formula::{Formula, Staged, vectors};
use crate::number::Number;
use crate::simd::{Divisor, Longs, Simd, Vector};
use crate::slice::calendar::Day;
use crate::writer::Writer;

/// Arrow's `MonthDayNano`: months and days in the first word, and nanoseconds in the second.
pub(crate) type Interval = [i64; 2];

const NANOS_PER_DAY: i64 = 86_400_000_000_000;
const MOST_DAYS: i64 = 1 << 25;

/// How a date or a timestamp counts.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub per_day: i64,
    /// How far local time is ahead of UTC, in the same unit.
    pub ahead: i64,
}

impl Clock {
    /// The greatest magnitude that vectors take.
    #[inline(always)]
    fn greatest(self) -> i64 {
        self.per_day.saturating_mul(MOST_DAYS / 2).min(1 << 62)
    }

    /// The local day of a count that is in range.
    fn day(self, count: i128) -> Result<i64, Failure> {
        let day = (count + i128::from(self.ahead)).div_euclid(self.per_day.into());
        if day.abs() <= MOST_DAYS.into() { Ok(day as i64) } else { Err(Failure::Overflow) }
    }

    #[inline(always)]
    fn days<S: Simd>(self, counts: Longs<S>, per_day: Divisor<S>) -> Longs<S> {
        let local = counts + counts.constant(self.ahead);
        per_day.step(local, local.to_real()).0
    }
}

/// The local date of a timestamp.
#[derive(Clone, Copy)]
pub(crate) struct ToDate(pub Clock);

impl Formula for ToDate {
    type Left = i64;
    type Right = ();
    type Out = i32;

    fn row(&self, count: i64, (): ()) -> Result<i32, Failure> {
        self.0.day(count.into()).map(|day| day as i32)
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, counts: &[i64; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, i32>) -> u64 {
        let (per_day, greatest) = (Divisor::new(Longs::splat(simd, self.0.per_day)), self.0.greatest());
        let (mut staged, mut doubtful) = (Staged::new(), 0);
        for row in vectors::<S, i64>() {
            let counts = Longs::load(simd, &counts[row..]);
            doubtful |= counts.outside(-greatest, greatest).sign_bits() << row;
            staged.set(row, self.0.days(counts, per_day));
        }
        staged.finish(simd, out);
        doubtful
    }
}

/// The time between two dates, in a unit of which a day has this many.
#[derive(Clone, Copy)]
pub(crate) struct Elapsed(pub i64);

impl Formula for Elapsed {
    type Left = i32;
    type Right = i32;
    type Out = i64;

    fn row(&self, end: i32, start: i32) -> Result<i64, Failure> {
        (i64::from(end) - i64::from(start)).checked_mul(self.0).ok_or(Failure::Overflow)
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, ends: &[i32; BLOCK], starts: &[i32; BLOCK], out: &mut Writer<'_, i64>) -> u64 {
        let (roomy, mut bits) = (1i64 << (62 - self.0.ilog2()), Longs::zero(simd));
        for row in vectors::<S, i64>() {
            let days = Longs::convert(simd, &ends[row..]) - Longs::convert(simd, &starts[row..]);
            bits.include(days + days.constant(roomy));
            out.push_all((days * days.constant(self.0)).register);
        }
        whole_block((bits & bits.constant(roomy.wrapping_mul(-2))).any())
    }
}

/// A date or a timestamp plus or minus an interval: its months, then its days, then the rest, rounded down to the unit.
/// For a date the rest must be zero.
#[derive(Clone, Copy)]
pub(crate) struct Shift<T> {
    clock: Clock,
    subtracts: bool,
    /// The nanoseconds in a unit.
    unit: i64,
    /// The most days, and days in the months, that vectors take.
    most_days: i64,
    counts: PhantomData<T>,
}

impl<T> Shift<T> {
    pub fn new(clock: Clock, subtracts: bool) -> Self {
        let most_days = ((1 << 60) / clock.per_day).min(1 << 20);
        Self { clock, subtracts, unit: NANOS_PER_DAY / clock.per_day, most_days, counts: PhantomData }
    }
}

impl<T: Number> Formula for Shift<T> {
    type Left = T;
    type Right = Interval;
    type Out = T;

    fn row(&self, count: T, [calendar, nanos]: Interval) -> Result<T, Failure> {
        let (sign, clock, count) = (if self.subtracts { -1 } else { 1 }, self.clock, count.to_i128());
        let (months, days, day) = (i64::from(calendar as i32), calendar >> 32, clock.day(count)?);
        if months.abs().max(days.abs()) > MOST_DAYS / 64 || (clock.per_day == 1 && nanos != 0) {
            return Err(Failure::Overflow);
        }
        let days = Day(day).plus_months(sign * months).0 - day + sign * days;
        let rest = (i128::from(sign) * i128::from(nanos)).div_euclid(self.unit.into());
        // The earliest second is left out, since arrow-rs's way to it overflows in some versions.
        let result = count + i128::from(days) * i128::from(clock.per_day) + rest;
        T::exactly(result).filter(|_| result > i128::from(i64::MIN) + 1_000_000_000).ok_or(Failure::Overflow)
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, counts: &[T; BLOCK], by: &[Interval; BLOCK], out: &mut Writer<'_, T>) -> u64 {
        let (sign, greatest) = (Longs::splat(simd, -i64::from(self.subtracts)), self.clock.greatest());
        let (per_day, unit) = (Divisor::new(sign.constant(self.clock.per_day)), Divisor::new(sign.constant(self.unit)));
        let (most_days, most_months) = (self.most_days, self.most_days / 32);
        let most_nanos = if T::WIDTH == 4 { 0 } else { 1 << 57 };
        let (mut staged, mut doubtful_rows) = (Staged::new(), 0);
        for row in vectors::<S, i64>() {
            let counts = Longs::convert(simd, &counts[row..]);
            let (calendar, nanos) =
                Longs::load(simd, &by[row..]).deinterleave(Longs::load(simd, &by[row + S::BYTES / 16..]));
            let (months, mut days) = ((calendar << 32 >> 32).with_sign(sign), (calendar >> 32).with_sign(sign));
            let doubtful = counts.outside(-greatest, greatest) | nanos.outside(-most_nanos, most_nanos);
            let doubtful = doubtful | days.outside(-most_days, most_days) | months.outside(-most_months, most_months);
            doubtful_rows |= doubtful.sign_bits() << row;
            if months.any() {
                let day = if T::WIDTH == 4 { counts } else { self.clock.days(counts, per_day) };
                days = days + plus_months(day, months) - day;
            }
            let nanos = nanos.with_sign(sign);
            staged.set(
                row,
                match (T::WIDTH, self.unit) {
                    (4, _) => counts + days,
                    (_, 1) => counts + days * per_day.value + nanos,
                    _ => counts + days * per_day.value + unit.step(nanos, nanos.to_real()).0,
                },
            );
        }
        staged.finish(simd, out);
        doubtful_rows
    }
}

type Words<S> = Vector<S, u64>;

#[inline(always)]
fn times<S: Simd>(values: Words<S>, factor: u32) -> Words<S> {
    values.mul_low_halves(values.constant(factor.into()))
}

/// The quotients, for values whose product with `BY` is below two to the power `SHIFT`.
#[inline(always)]
fn over<S: Simd, const BY: u64, const SHIFT: u32>(values: Words<S>) -> Words<S> {
    times(values, const { (1u64 << SHIFT).div_ceil(BY) as u32 }) >> SHIFT
}

/// The days before a month, of years that start in March. Both count from the first of an era.
#[inline(always)]
fn first_day<S: Simd>(months: Words<S>) -> Words<S> {
    let year = over::<S, 12, 32>(months);
    let (century, month) = (over::<S, 100, 32>(year), months - times(year, 12));
    (times(year, 1461) >> 2) - century + (century >> 2) + days_before(month)
}

#[inline(always)]
fn days_before<S: Simd>(month: Words<S>) -> Words<S> {
    (times(month, 979) + month.constant(18)) >> 5
}

/// [`Day::plus_months`], for days within 2^25 and months within 2^15 (Neri and Schneider, 2022).
#[inline(always)]
fn plus_months<S: Simd>(days: Longs<S>, months: Longs<S>) -> Longs<S> {
    // From a March 1st that starts an era, early enough that nothing is negative.
    let origin = days.constant(719_468 + 240 * 146_097);
    let (days, three) = ((days + origin).cast::<u64>(), Words::splat(days.simd, 3));
    let century = over::<S, 146_097, 48>(days << 2 | three);
    let in_century = ((days << 2 | three) - times(century, 146_097)) | three;
    let year = over::<S, 1461, 32>(in_century);
    let in_year = (in_century - times(year, 1461)) >> 2;
    let month = (times(in_year, 2141) + three.constant(1305)) >> 16;
    let later = times(times(century, 100) + year, 12) + month + months.cast();
    let (same_day, next) = (first_day(later) + in_year - days_before(month), first_day(later + three.constant(1)));
    same_day.cast::<i64>().min(next.cast::<i64>() - origin.constant(1)) - origin
}

/// The sum or difference of two intervals, field by field.
#[derive(Clone, Copy)]
pub(crate) struct IntervalSum {
    pub subtracts: bool,
}

impl Formula for IntervalSum {
    type Left = Interval;
    type Right = Interval;
    type Out = Interval;

    fn row(&self, a: Interval, b: Interval) -> Result<Interval, Failure> {
        let combine = |a: i64, b: i64| if self.subtracts { a.checked_sub(b) } else { a.checked_add(b) };
        let field = |shift: u32| i32::try_from(combine(a[0] << shift >> 32, b[0] << shift >> 32)?).ok();
        let fields = field(32).zip(field(0)).zip(combine(a[1], b[1]));
        let ((months, days), nanos) = fields.ok_or(Failure::Overflow)?;
        Ok([bytemuck::cast([months, days]), nanos])
    }

    #[inline(always)]
    fn block<S: Simd>(
        &self,
        simd: S,
        a: &[Interval; BLOCK],
        b: &[Interval; BLOCK],
        out: &mut Writer<'_, Interval>,
    ) -> u64 {
        let (is_nanos, flip) = (Longs::from_bits(simd, 0xAA), Longs::splat(simd, -i64::from(self.subtracts)));
        let mut overflows = Longs::zero(simd);
        for row in (0..BLOCK).step_by(S::BYTES / 16) {
            // A difference is the complement of the sum with the left side's complement.
            let (a, b) = (Longs::load(simd, &a[row..]) ^ flip, Longs::load(simd, &b[row..]));
            let sum = is_nanos.select(a + b, (a.cast::<i32>() + b.cast()).cast());
            overflows.include((sum ^ a) & (sum ^ b));
            out.push_all((sum ^ flip).register);
        }
        // The low half of the nanoseconds has no sign.
        whole_block(overflows.cast::<i32>().sign_bits() & 0xBBBB != 0)
    }
}
