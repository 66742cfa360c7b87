//! Dates and times: binning, printing and building them.

use chrono::DateTime;
use chrono::format::StrftimeItems;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::IntervalMonthDayNanoType;
use farro_kernels::arrow::schema::{DataType, IntervalUnit, TimeUnit};
use farro_kernels::slice::calendar::Day;
use farro_kernels::slice::clock::{NANOS_PER_DAY, Time, Unit};
use farro_kernels::spark::datetime::construct;

use crate::expr::{Expr, Nulls, Outcome};
use crate::function::OnFailure;
use crate::function::adapter::{self, Date, Last, checked, native};
use crate::function::context::{BindContext, Bound};
use crate::function::datetime::unit_of;
use crate::function::datetime::zone::{OUT_OF_RANGE, Zone};
use crate::function::options::Overflow;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Signature, Type};

pub fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    let (stride, origin) = (("stride", Type::Constant(&Type::Interval)), ("origin", Type::Constant(&Type::Timestamp)));
    vec![
        standard(
            &["date_bin"],
            "The last time up to `x` that lies a multiple of `stride` from `origin`, or from 1970, as in UTC. It is null \
             beyond the range of nanoseconds.",
        )
        .signature(Signature::new([stride, ("x", Type::Timestamp), origin], Returns::Argument(1)).optional(1))
        .nulls(Nulls::Added)
        .bind(date_bin),
        standard(&["to_char"], "`x` in a `strftime` format of the `chrono` crate.")
            .takes([("x", Type::OneOf(&[Type::Instant, Type::Time])), ("format", Type::String)], Type::String)
            .bind(to_char),
        standard(&["to_local_time"], "The time on the clocks of the zone that `x` is stored in.")
            .takes([("x", Type::Timestamp)], Type::Timestamp)
            .bind(to_local_time),
        standard(&["from_unixtime"], "The timestamp so many seconds after 1970 began.")
            .takes([("seconds", Type::Int64)], Type::Timestamp)
            .bind(|context| {
                let [seconds] = context.args();
                Ok(seconds.reinterpreted(&DataType::Timestamp(TimeUnit::Second, None), OnFailure::Raise))
            }),
        standard(&["make_date"], "A date from its fields.").parameters::<(i64, i64, i64)>(["year", "month", "day"]).map(
            |(year, month, day)| -> Outcome<_> {
                let date = construct::date(year, month, day).and_then(|date| date.0.try_into().ok());
                Ok(Date(date.ok_or_else(|| format!("there is no date {year}-{month}-{day}"))?))
            },
        ),
        standard(&["make_time"], "A time of day from its fields.")
            .takes(["hour", "minute", "second"].map(|name| (name, Type::Int64)), Type::Time)
            .bind(|context| {
                let result = DataType::Time32(TimeUnit::Second);
                let kernel = checked::<(i64, i64, i64)>(&result, Overflow::Error, |(hour, minute, second)| {
                    let nanos = construct::time(hour, minute, second.saturating_mul(1_000_000));
                    let nanos = nanos.ok_or_else(|| format!("there is no time {hour}:{minute}:{second}"))?;
                    Ok(Some(Unit::Second.count_in(nanos.into())))
                });
                Ok(context.call(kernel).can_fail(true).apply(context.args.clone(), result))
            }),
    ]
}

/// How far apart the starts of bins are. It is positive.
#[derive(Clone, Copy)]
enum Stride {
    Months(i64),
    Nanos(i64),
}

impl Stride {
    fn of(interval: &Expr) -> Option<Self> {
        let interval = interval.clone().cast(&DataType::Interval(IntervalUnit::MonthDayNano)).ok()?;
        let interval = interval.as_literal()?.array().as_primitive::<IntervalMonthDayNanoType>().iter().next()??;
        let nanos = i128::from(interval.days) * NANOS_PER_DAY + i128::from(interval.nanoseconds);
        match (interval.months, nanos) {
            (months @ 1.., 0) => Some(Self::Months(months.into())),
            (0, 1..) => nanos.try_into().ok().map(Self::Nanos),
            _ => None,
        }
    }

    /// The start of the bin that a time is in. All three are in nanoseconds.
    #[inline(always)]
    fn start(self, time: i64, origin: i64) -> Option<i64> {
        const DAY: i64 = NANOS_PER_DAY as i64;
        let stride = match self {
            Self::Nanos(stride) => return time.checked_sub(time.checked_sub(origin)?.rem_euclid(stride)),
            Self::Months(stride) => stride,
        };
        let month = |time: i64| {
            let (year, month, _) = Day(time.div_euclid(DAY)).civil();
            12 * year + month
        };
        let after = |months| {
            let day = Day(origin.div_euclid(DAY)).plus_months(months);
            i128::from(day.0) * NANOS_PER_DAY + i128::from(origin.rem_euclid(DAY))
        };
        let months = (month(time) - month(origin)).div_euclid(stride) * stride;
        Some(after(months))
            .filter(|&start| start <= time.into())
            .unwrap_or_else(|| after(months - stride))
            .try_into()
            .ok()
    }
}

fn date_bin(context: &BindContext) -> Bound {
    let stride =
        Stride::of(&context.args[0]).ok_or("the stride must be positive, and either months or a fixed time")?;
    let origin = match context.args.get(2) {
        Some(origin) => {
            let nanos = origin.clone().in_utc()?.cast(&DataType::Timestamp(TimeUnit::Nanosecond, None))?;
            let nanos = nanos.as_literal().filter(|nanos| !nanos.has_null());
            native::<i64>(nanos.ok_or("the origin is null or out of range")?.array())[0]
        }
        None => 0,
    };
    let result = context.args[1].data_type().clone();
    let scale = unit_of(&result).expect("it is a timestamp").to_nanos(1) as i64;
    let kernel = checked::<(i128,)>(&result, Overflow::Error, move |(count,)| {
        let start = (count as i64).checked_mul(scale).and_then(|time| stride.start(time, origin));
        Ok(start.map(|start| (start / scale).into()))
    });
    Ok(context.call(kernel).adds_nulls(true).apply([context.args[1].clone().in_utc()?], result))
}

fn to_char(context: &BindContext) -> Bound {
    let of = context.args[0].data_type().clone();
    let (unit, zone) = (unit_of(&of).expect("it counts time"), Zone::of(&of)?);
    let call = context.call(move |args, rows| {
        let (mut last, mut text) = (Last::new(), String::new());
        adapter::written::<(i128, &str)>(args, rows, &DataType::Utf8View, |(count, format), out| {
            let items = last.get(format, |format| Ok(StrftimeItems::new(format).parse_to_owned()?))?.iter();
            let Time { seconds, nanos } = unit.to_time(count as i64);
            let utc = DateTime::from_timestamp(seconds, nanos).ok_or(OUT_OF_RANGE)?;
            let formatted = match of {
                DataType::Timestamp(_, Some(_)) => utc.with_timezone(&zone).format_with_items(items),
                DataType::Time32(_) | DataType::Time64(_) => utc.time().format_with_items(items),
                _ => utc.naive_utc().format_with_items(items),
            };
            text.clear();
            formatted
                .write_to(&mut text)
                .map_err(|_| format!("the format '{format}' asks for what the value lacks"))?;
            out.push(text.as_str());
            Ok(())
        })
    });
    Ok(call.can_fail(true).apply(context.args.clone(), DataType::Utf8View))
}

fn to_local_time(context: &BindContext) -> Bound {
    let of @ &DataType::Timestamp(precision, _) = context.args[0].data_type() else {
        unreachable!("it is a timestamp")
    };
    let (unit, zone, result) =
        (unit_of(of).expect("it counts time"), Zone::of(of)?, DataType::Timestamp(precision, None));
    let kernel = checked::<(i128,)>(&result, Overflow::Error, move |(count,)| {
        Ok(Some(unit.count_in(zone.to_local(unit.to_nanos(count)))))
    });
    Ok(context.call(kernel).can_fail(true).apply(context.args.clone(), result))
}
