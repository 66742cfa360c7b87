//! Sums of dates or timestamps and intervals, and differences between them.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::calendar::Day;
use farro_kernels::slice::clock::Period;
use farro_kernels::spark::datetime::{DAY, Zone, arithmetic};

use super::{DATE, TIME, ZONE, applied, period, zone_of};
use crate::expr::Outcome;
use crate::function::adapter::{self, Date};
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};

pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    let (months, days, micros) = (("months", Type::Int32), ("days", Type::Int32), ("micros", Type::Int64));
    let (start, end) = (("start", Type::Timestamp), ("end", Type::Timestamp));
    let dates = [("end", Type::Date), ("start", Type::Date)];
    vec![
        by_days(spark("date_add", "The date so many days later. It wraps at 32 bits."), i32::wrapping_add),
        by_days(spark("date_sub", "The date so many days earlier. It wraps at 32 bits."), i32::wrapping_sub),
        spark("date_diff", "The days from `start` to `end`. It wraps at 32 bits.").takes(dates, Type::Int32).bind(|context| {
            let kernel = adapter::binary(DataType::Int32, i32::wrapping_sub);
            Ok(context.call(kernel).apply(context.args.clone(), DataType::Int32))
        }),
        spark("subtract_dates", "The same in microseconds, and checked.").takes(dates, Type::Int64).bind(|context| {
            applied::<(Day, Day)>(context, &DataType::Int64, |(end, start)| Some(i128::from(end.0 - start.0) * i128::from(DAY)))
        }),
        spark("add_months", "The same day of another month, or that month's last.")
            .parameters::<(Day, i32)>(["date", "months"])
            .map(|(date, months)| -> Outcome<_> { Ok(Date(date.plus_months(months.into()).0.try_into()?)) }),
        spark("date_add_interval", "The date so many months and then days later.")
            .parameters::<(Day, i32, i32)>(["date", "months", "days"])
            .map(|(date, months, days)| -> Outcome<_> {
                Ok(Date((date.plus_months(months.into()).0 + i64::from(days)).try_into()?))
            }),
        spark("add_interval", "`time` with months and then days added on the wall clock, after which `micros` elapse.")
            .takes([TIME, months, days, micros, ZONE], Returns::Argument(0))
            .bind(|context| {
                let (result, zone) = timestamp(context, 0)?;
                applied::<(i128, i32, i32, i64)>(context, result, move |(time, months, days, micros)| {
                    Some(arithmetic::add_interval(time as i64, months, days, micros, &zone))
                })
            }),
        spark("add_day_time", "The same for the whole days in `micros` and their rest.")
            .takes([TIME, micros, ZONE], Returns::Argument(0))
            .bind(|context| {
                let (result, zone) = timestamp(context, 0)?;
                applied::<(i128, i64)>(context, result, move |(time, micros)| {
                    Some(arithmetic::add_day_time(time as i64, micros, &zone))
                })
            }),
        spark("timestamp_add", "The same for `count` periods.")
            .option::<Period>()
            .takes([("count", Type::Integer), TIME, ZONE], Returns::Argument(1))
            .bind(|context| {
                let ((result, zone), period) = (timestamp(context, 1)?, period(context));
                applied::<(i128, i128)>(context, result, move |(count, time)| {
                    arithmetic::add_periods(period, count as i64, time as i64, &zone)
                })
            }),
        spark("timestamp_diff", "The whole periods from `start` to `end` on the wall clock.")
            .option::<Period>()
            .takes([start, end, ZONE], Type::Int64)
            .bind(|context| {
                let (zone, period) = (zone_of_both(context)?, period(context));
                applied::<(i128, i128)>(context, &DataType::Int64, move |(start, end)| {
                    Some(arithmetic::difference(period, start as i64, end as i64, &zone))
                })
            }),
        spark("subtract_timestamps", "The same in microseconds.").takes([end, start, ZONE], Type::Int64).bind(|context| {
            let zone = zone_of_both(context)?;
            applied::<(i128, i128)>(context, &DataType::Int64, move |(end, start)| {
                Some(arithmetic::difference(Period::Microsecond, start as i64, end as i64, &zone))
            })
        }),
        spark("months_between", "The same in months of 31 days, to 8 places if `is_rounded`. They are whole between equal days of the month, and between last ones.")
            .takes([end, start, ("is_rounded", Type::Boolean), ZONE], Type::Float64)
            .bind(months_between),
    ]
}

/// The type of the timestamp at a position, and the zone that shows it.
fn timestamp<'a>(context: &'a BindContext, position: usize) -> Bound<(&'a DataType, Zone)> {
    let data_type = context.args[position].data_type();
    Ok((data_type, zone_of(context, data_type)?))
}

fn zone_of_both(context: &BindContext) -> Bound<Zone> {
    let (data_type, zone) = timestamp(context, 0)?;
    if data_type == context.args[1].data_type() { Ok(zone) } else { Err("the timestamps must be of one type".into()) }
}

fn by_days(declaration: Declaration, shift: impl Fn(i32, i32) -> i32 + Copy + Send + Sync + 'static) -> Function {
    declaration.takes([DATE, ("days", Type::Integer)], Type::Date).bind(move |context| {
        let [date, days] = context.args();
        Ok(context
            .call(adapter::binary(DataType::Date32, shift))
            .apply([date, days.wrapped_to(&DataType::Int32)], DataType::Date32))
    })
}

fn months_between(context: &BindContext) -> Bound {
    let zone = zone_of_both(context)?;
    let call = context.call(move |args, rows| {
        let (times, flags) = (<(i128, i128) as adapter::Arguments>::reader(args)?, args[2].array().as_boolean());
        <f64 as adapter::Output>::collect(rows, adapter::nulls(args, rows), |row| {
            let ((end, start), is_rounded) = (times(row), flags.value(args[2].index(row)));
            let months = arithmetic::months_between(end as i64, start as i64, is_rounded, &zone);
            Ok(Some(months.ok_or("the day starts before the first timestamp")?))
        })
    });
    Ok(call.can_fail(true).apply(&context.args[..3], DataType::Float64))
}
