//! Dates and timestamps moved by intervals, and arithmetic on intervals.

use farro_kernels::arrow::buffer::{IntervalDayTime, IntervalMonthDayNano};
use farro_kernels::arrow::schema::{DataType, IntervalUnit, TimeUnit};
use farro_kernels::slice::calendar::Day;
use farro_kernels::slice::clock::NANOS_PER_DAY;
use farro_kernels::slice::round::floor_divide;

use super::unit_of;
use super::zone::Zone;
use crate::expr::{Call, Expr};
use crate::function::adapter::{self, checked};
use crate::function::coerce::unify;
use crate::function::context::{BindContext, Bound, Unbound};
use crate::function::options::Overflow;
use crate::signature::Dialect;
use crate::types::common_type;
use crate::types::zone::own_zone;

/// `add` if `sign` is 1 and `subtract` if it is -1, where an argument is a date, a timestamp or an interval.
pub(in crate::function) fn shift(context: &BindContext, sign: i128) -> Bound {
    use DataType::*;
    let is_instant = |expr: &Expr| matches!(expr.data_type(), Date32 | Date64 | Timestamp(..));
    let (instant, step, zone) = match &context.args[..] {
        [end, start] if sign == -1 && is_instant(end) && is_instant(start) => return elapsed(context),
        [instant, step, zone @ ..] if is_instant(instant) && zone.len() <= 1 => (instant, step, zone.first()),
        [step, instant] if is_instant(instant) && sign == 1 => (instant, step, None),
        _ => return sum(context, sign),
    };
    let from = instant.data_type();
    // A call that names a zone adds days of 24 hours, and DataFusion adds days of the calendar.
    let calendar_days = zone.is_none() && own_zone(from).is_some() && matches!(step.data_type(), Interval(_));
    let zone = if calendar_days { Zone::of(from)? } else { Zone::named(zone)? };
    let (zero, step) = (Expr::int64(0), step.clone());
    // Older versions of the specification, and SQL, keep a date a date.
    let stays_date = *from == Date32 && !matches!(context.declared, Some(Timestamp(..)));
    let at_least = |unit| common_type(from, &Timestamp(unit, None)).ok_or(Unbound::Arguments);
    let by_months = if stays_date || *from != Date32 { Ok(from.clone()) } else { at_least(TimeUnit::Microsecond) };
    let mut days = zero.clone();
    let (months, ticks, clock, result) = match step.data_type().clone() {
        Interval(IntervalUnit::YearMonth) => (step, zero, Date32, by_months?),
        Int8 | Int16 | Int32 | Int64 if *from == Date32 => (zero, step, Date32, Date32),
        Duration(unit) if stays_date && context.declared.is_some() => (zero, step, Duration(unit), Date32),
        Duration(unit) if *from == Date64 => (zero, step, Duration(unit), Date64),
        Duration(unit) => (zero, step, Duration(unit), at_least(unit)?),
        Interval(IntervalUnit::MonthDayNano) => {
            let months = part(&step, "months", |step| step.months.into());
            let nanos = if calendar_days {
                days = part(&step, "days", |step| step.days.into());
                part(&step, "time of day", |step| step.nanoseconds.into())
            } else {
                part(&step, "nanoseconds", nanos)
            };
            (months, nanos, Duration(TimeUnit::Nanosecond), by_months?)
        }
        _ => return Err(Unbound::Arguments),
    };
    let [source, clock, target] = [from, &clock, &result].map(|t| unit_of(t).expect("all three count time"));
    let shown = zone.clone();
    let kernel =
        checked::<(i128, i128, i128, i128)>(&result, Overflow::Error, move |(instant, months, days, ticks)| {
            let mut nanos = source.to_nanos(instant);
            if months != 0 || days != 0 {
                let (day, time) = floor_divide(zone.to_local(nanos), NANOS_PER_DAY);
                let day = Day(day as i64).plus_months((sign * months) as i64);
                nanos = zone.to_utc((i128::from(day.0) + sign * days) * NANOS_PER_DAY + time);
            }
            // A date moves by whole days, in either direction alike.
            let step = sign * clock.to_nanos(ticks);
            Ok(Some(target.count_in(nanos) + step.signum() * target.count_in(step.abs())))
        });
    let call = context.call(kernel).with(shown);
    Ok(call.can_fail(true).apply([instant.clone(), months, days, ticks], result))
}

/// The days between two dates, or the interval between two timestamps.
fn elapsed(context: &BindContext) -> Bound {
    // DataFusion takes a timestamp with no zone as UTC here, whatever zone the other has.
    let mixed = context.args.iter().any(|arg| matches!(arg.data_type(), DataType::Timestamp(_, None)));
    let instants = context.args.iter().cloned().map(|arg| if mixed { arg.in_utc() } else { Ok(arg) });
    let args = unify(instants.collect::<Result<_, _>>()?)?;
    let unit = if *args[0].data_type() == DataType::Date64 { 86_400_000 } else { 1 };
    let result = if let DataType::Timestamp(unit, _) = args[0].data_type() {
        DataType::Duration(*unit)
    } else {
        DataType::Int64
    };
    let call = context
        .call(checked::<(i128, i128)>(&result, Overflow::Error, move |(end, start)| Ok(Some((end - start) / unit))));
    Ok(call.can_fail(result != DataType::Int64).apply(args, result))
}

/// A compound interval with its whole days counted as days, so that equal intervals are stored alike.
pub fn compound_interval(months: i128, nanos: i128) -> Option<IntervalMonthDayNano> {
    let (months, days) = (months.try_into().ok()?, (nanos / NANOS_PER_DAY).try_into().ok()?);
    Some(IntervalMonthDayNano::new(months, days, (nanos % NANOS_PER_DAY) as i64))
}

/// A compound interval as Arrow's days and milliseconds. It fails on one that has months or a finer time.
pub fn day_time(interval: Expr) -> Expr {
    const NANOS_PER_MILLI: i64 = 1_000_000;
    let kernel = Call::new("day_time", |args, rows| {
        adapter::values::<(IntervalMonthDayNano,), _>(args, rows, |(interval,)| {
            let IntervalMonthDayNano { months, days, nanoseconds } = interval;
            let is_exact = months == 0 && nanoseconds % NANOS_PER_MILLI == 0;
            let millis = i32::try_from(nanoseconds / NANOS_PER_MILLI).ok().filter(|_| is_exact);
            Ok(Some(IntervalDayTime::new(days, millis.ok_or("overflow of an interval of days and milliseconds")?)))
        })
    });
    kernel.can_fail(true).apply([interval], DataType::Interval(IntervalUnit::DayTime))
}

/// All of a compound interval but its months.
fn nanos(interval: &IntervalMonthDayNano) -> i128 {
    i128::from(interval.days) * NANOS_PER_DAY + i128::from(interval.nanoseconds)
}

fn part(interval: &Expr, name: &str, pick: fn(&IntervalMonthDayNano) -> i128) -> Expr {
    const RESULT: DataType = DataType::Decimal128(38, 0);
    Call::new(
        name,
        checked::<(IntervalMonthDayNano,)>(&RESULT, Overflow::Error, move |(interval,)| Ok(Some(pick(&interval)))),
    )
    .apply([interval.clone()], RESULT)
}

/// A number that orders compound intervals by their months and then by the rest, whether that is in days or in hours.
pub(in crate::function) fn interval_order(interval: &Expr) -> Expr {
    part(interval, "order", |interval| (i128::from(interval.months) << 80) + nanos(interval))
}

fn is_simple_interval(expr: &Expr) -> bool {
    matches!(expr.data_type(), DataType::Duration(_) | DataType::Interval(IntervalUnit::YearMonth))
}

pub(super) fn sum(context: &BindContext, sign: i128) -> Bound {
    let args = unify(context.args.clone()).map_err(|_| Unbound::Arguments)?;
    let result = args[0].data_type().clone();
    if result == DataType::Interval(IntervalUnit::MonthDayNano) {
        return Ok(sum_of_compounds(context, sign).can_fail(true).apply(args, result));
    } else if !is_simple_interval(&args[0]) {
        return Err(Unbound::Arguments);
    }
    Ok(context
        .call(checked::<(i128, i128)>(&result, Overflow::Error, move |(a, b)| Ok(Some(a + sign * b))))
        .can_fail(true)
        .apply(args, result))
}

fn sum_of_compounds(context: &BindContext, sign: i128) -> Call {
    // DataFusion never carries hours into days.
    let carries = context.dialect != Dialect::Bare;
    context.call(move |args, rows| {
        adapter::values::<(IntervalMonthDayNano, IntervalMonthDayNano), _>(args, rows, |(a, b)| {
            let sum = match (carries, sign) {
                (true, _) => {
                    compound_interval(i128::from(a.months) + sign * i128::from(b.months), nanos(&a) + sign * nanos(&b))
                }
                (false, 1) => a.checked_add(b),
                (false, _) => a.checked_sub(b),
            };
            Ok(Some(sum.ok_or("overflow of interval_compound")?))
        })
    })
}

/// An interval times an integer, in either order.
pub(in crate::function) fn multiple(context: &BindContext) -> Bound {
    let args = context.args::<2>();
    let interval = args.iter().find(|arg| is_simple_interval(arg));
    let interval = interval.filter(|_| args.iter().any(|arg| arg.data_type().is_integer()));
    let result = interval.ok_or(Unbound::Arguments)?.data_type().clone();
    Ok(context
        .call(checked::<(i128, i128)>(&result, Overflow::Error, |(a, b)| Ok(Some(a * b))))
        .can_fail(true)
        .apply(args, result))
}
