//! The fields of dates and timestamps, and the periods that they fall in.

use std::sync::Arc;

use farro_kernels::arrow::array::types::Decimal128Type;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::calendar::{DateField, Weekday};
use farro_kernels::slice::clock::{Period, TimeField, Unit};
use farro_kernels::spark::datetime::{arithmetic, column};

use super::{DATE, TIME, ZONE, mode, overflowing, period, zone_of};
use crate::expr::Value;
use crate::function::adapter;
use crate::function::datetime::extract::of_dates;
use crate::function::options::choice;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};

choice!(enum Start = "start" { Wrapping = "WRAPPING", Checked = "CHECKED", AtOffset = "AT_OFFSET" });

pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    let date_field = |name, description, field| {
        let declaration = spark(name, description).takes([DATE], Type::Int32);
        declaration.bind(move |context| Ok(context.call(of_dates(field)).apply(context.args.clone(), DataType::Int32)))
    };
    vec![
        date_field("year", "The year.", DateField::Year),
        date_field("quarter", "The quarter, from 1.", DateField::Quarter),
        date_field("month", "The month, from 1.", DateField::Month),
        date_field("day", "The day of the month, from 1.", DateField::Day),
        date_field("day_of_year", "The day of the year, from 1.", DateField::DayOfYear),
        date_field("day_of_week", "The day of the week, from 1 on Sunday.", DateField::DayOfWeek(Weekday::Sunday)),
        date_field("week_of_year", "The ISO week, from 1.", DateField::Week(Weekday::Monday)),
        date_field("year_of_week", "The year of the ISO week.", DateField::WeekYear(Weekday::Monday)),
        spark("weekday", "The day of the week, from 0 on Monday.").takes([DATE], Type::Int32).bind(|context| {
            let kernel = adapter::unary(DataType::Int32, |date: i32| (date.rem_euclid(7) + 3) % 7);
            Ok(context.call(kernel).apply(context.args.clone(), DataType::Int32))
        }),
        time_field(
            spark(
                "hour",
                "The hour on the wall clock of `zone`. That is the seconds by which it is ahead of UTC, or its rules as `farro_kernels::spark::datetime::Zone::from_bytes` reads them. A timestamp with no zone ignores it.",
            ),
            TimeField::Hour,
        ),
        time_field(spark("minute", "The minute on such a clock."), TimeField::Minute),
        time_field(spark("second", "The second on such a clock."), TimeField::OfMinute(Unit::Second)),
        spark("second_with_fraction", "The same to six places.")
            .takes([TIME, ZONE], Returns::Derived(Type::Decimal, "decimal<8, 6>".into()))
            .bind(|context| {
                let (zone, result) = (zone_of(context, context.args[0].data_type())?, DataType::Decimal128(8, 6));
                let call = context.call(move |args, _| {
                    let micros = column::time_fields(args[0].array(), TimeField::OfMinute(Unit::Microsecond), &zone)?;
                    Ok(Arc::new(micros.unary::<_, Decimal128Type>(i128::from).with_precision_and_scale(8, 6)?))
                });
                Ok(call.apply(&context.args[..1], result))
            }),
        spark("last_day", "The last day of the month.").takes([DATE], Type::Date).bind(|context| {
            let kernel = adapter::unary(DataType::Date32, arithmetic::last_day);
            Ok(context.call(kernel).apply(context.args.clone(), DataType::Date32))
        }),
        spark("next_day", "The first later date that is `weekday` days after a Thursday.")
            .takes([DATE, ("weekday", Type::Int32)], Type::Date)
            .bind(|context| {
                let kernel = adapter::binary(DataType::Date32, arithmetic::next_day);
                Ok(context.call(kernel).apply(context.args.clone(), DataType::Date32))
            }),
        spark("trunc", "The first day of the period. Here and below that is a day, unless the option names another.")
            .option::<Period>()
            .takes([DATE], Type::Date)
            .bind(|context| {
                let (period, mode) = (period(context), mode(context));
                let call = context.call(move |args, _| Ok(column::truncate_dates(args[0].array(), period, mode)?));
                let call = if period == Period::Quarter { overflowing(call, mode) } else { call };
                Ok(call.apply(context.args.clone(), DataType::Date32))
            }),
        spark("date_trunc", "The start of the period on the wall clock. `format` only names the period. `CHECKED` fails on an overflow for the shortest periods too, and `AT_OFFSET` also takes, of two midnights, that at the time's own offset.")
            .option::<Period>()
            .option::<Start>()
            .takes([("format", Type::Constant(&Type::Text)), TIME, ZONE], Returns::Argument(1))
            .bind(|context| {
                let result = context.args[1].data_type().clone();
                let (period, mode, zone) = (period(context), mode(context), zone_of(context, &result)?);
                let start = context.option().unwrap_or(Start::Wrapping);
                let truncate = match start {
                    Start::Wrapping => column::truncate,
                    Start::Checked => column::truncate_checked,
                    Start::AtOffset => column::truncate_at_offset,
                };
                let call = context.call(move |args, _| Ok(truncate(args[1].array(), period, &zone, mode)?));
                let call = if period > Period::Second || start != Start::Wrapping { overflowing(call, mode) } else { call };
                Ok(call.apply(&context.args[..2], result))
            }),
    ]
}

fn time_field(declaration: Declaration, field: TimeField) -> Function {
    declaration.takes([TIME, ZONE], Type::Int32).bind(move |context| {
        let zone = zone_of(context, context.args[0].data_type())?;
        let call =
            context.call(move |args: &[Value], _| Ok(Arc::new(column::time_fields(args[0].array(), field, &zone)?)));
        Ok(call.apply(&context.args[..1], DataType::Int32))
    })
}
