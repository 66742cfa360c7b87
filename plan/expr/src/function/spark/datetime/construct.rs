//! Dates, timestamps and times from their fields.

use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::calendar::Day;
use farro_kernels::slice::clock::Unit;
use farro_kernels::spark::Mode;
use farro_kernels::spark::datetime::{DAY, Zone, construct};
use farro_kernels::text::Text;

use super::super::with_mode;
use super::{DATE, LIKE, ZONE, applied, by_row_with_names, integers, mode, overflowing, timestamp_type, zone_of};
use crate::expr::Call;
use crate::function::adapter::Arguments;
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};

pub(super) const SECONDS: (&str, Type) = ("seconds", Type::Decimal);

pub fn functions() -> Vec<Function> {
    let [year, month, day, hour, minute] = ["year", "month", "day", "hour", "minute"].map(|name| (name, Type::Int32));
    let (name, nanos) = (("name", Type::Text), ("nanos", Type::Int64));
    vec![
        with_mode("make_date", "A date from its fields. One that is out of range is an error in legacy mode too.")
            .takes([year, month, day], Type::Date)
            .bind(|context| {
                applied::<(i32, i32, i32)>(context, &DataType::Date32, |(year, month, day)| {
                    Some(construct::date(year.into(), month.into(), day.into())?.0.into())
                })
            }),
        with_mode(
            "make_timestamp",
            "The same for a timestamp in the type of `like`. `seconds` has six places, and may be 60.",
        )
        .takes([year, month, day, hour, minute, SECONDS, LIKE, ZONE], Returns::Argument(6))
        .bind(|context| {
            let result = context.args[6].data_type();
            let call = from_fields(context, result.clone(), Some(zone_of(context, result)?))?;
            Ok(call.apply(&context.args[..6], result.clone()))
        }),
        with_mode("make_timestamp_in", "The same in the zone that has this name.")
            .takes([year, month, day, hour, minute, SECONDS, name], Type::Timestamp)
            .bind(|context| {
                Ok(from_fields(context, timestamp_type(true), None)?.apply(context.args.clone(), timestamp_type(true)))
            }),
        Declaration::spark(
            "timestamp_at",
            "The timestamp at so many nanoseconds into a date: in the zone that has this name, or with no zone.",
        )
        .takes([DATE, nanos], Type::Timestamp)
        .takes([DATE, nanos, name], Type::Timestamp)
        .bind(timestamp_at),
        Declaration::spark("make_time", "The nanoseconds since midnight. `seconds` has six places.")
            .takes([hour, minute, SECONDS], Type::Int64)
            .bind(|context| {
                check_micros(context, 2)?;
                applied::<(i32, i32, i128)>(context, &DataType::Int64, |(hour, minute, micros)| {
                    construct::time(hour.into(), minute.into(), micros as i64).map(i128::from)
                })
            }),
    ]
}

/// Requires that the decimal at a position counts microseconds in 64 bits.
pub(super) fn check_micros(context: &BindContext, position: usize) -> Bound<()> {
    match context.args[position].data_type() {
        DataType::Decimal128(..=18, 6) => Ok(()),
        _ => Err("the seconds must have six places, and at most 18 digits".into()),
    }
}

/// Without a `zone`, the seventh argument names one.
fn from_fields(context: &BindContext, result: DataType, zone: Option<Zone>) -> Bound<Call> {
    check_micros(context, 5)?;
    let mode = mode(context);
    let call = context.call(move |args, rows| {
        let (date, time) = (<(i32, i32, i32)>::reader(args)?, <(i32, i32, i128)>::reader(&args[3..])?);
        let name = zone.is_none().then(|| <(Text,)>::reader(&args[6..])).transpose()?;
        integers(args, rows, (&result, mode), |row, names| {
            let ((year, month, day), (hour, minute, micros)) = (date(row), time(row));
            let local =
                construct::local([year.into(), month.into(), day.into(), hour.into(), minute.into(), micros as i64]);
            let named = name.as_ref().map(|name| names.get(name(row).0.bytes())).transpose()?.flatten();
            Ok(local.zip(zone.as_ref().or(named.as_deref())).map(|(local, zone)| zone.to_instant(local)))
        })
    });
    Ok(overflowing(call, mode).adds_nulls(mode != Mode::Ansi))
}

fn timestamp_at(context: &BindContext) -> Bound {
    let local = |date: Day, nanos: i64| {
        let time = Unit::Nanosecond.to_time(nanos).plus(date.0 * 86_400);
        time.filter(|_| (0..1000 * DAY).contains(&nanos))
    };
    if context.args.len() == 2 {
        return applied::<(Day, i64)>(context, &timestamp_type(false), move |(date, nanos)| {
            Some(Zone::UTC.to_instant(local(date, nanos)?))
        });
    }
    let call =
        by_row_with_names::<(Day, i64, Text)>(context, &timestamp_type(true), move |(date, nanos, name), names| {
            Ok(names.get(name.bytes())?.zip(local(date, nanos)).map(|(zone, local)| zone.to_instant(local)))
        });
    Ok(call.apply(context.args.clone(), timestamp_type(true)))
}
