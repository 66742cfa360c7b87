//! Dates, and timestamps in a zone with a fixed offset.

use farro_kernels::arrow::schema::{DataType, TimeUnit};
use farro_kernels::slice::calendar::{DateField, Day, Weekday};
use farro_kernels::slice::clock::{self, TimeField, Unit};
use farro_kernels::spark::Mode;

use super::{mode, with_mode};
use crate::expr::Outcome;
use crate::function::adapter::{self, Date, checked};
use crate::function::context::{BindContext, Bound};
use crate::function::datetime::extract::{of_counts, of_dates};
use crate::function::options::Overflow;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

const DATE: (&str, Type) = ("date", Type::Date);
const OFFSET: (&str, Type) = ("offset", Type::Constant(&Type::Integer));

pub fn functions() -> Vec<Function> {
    const TIME: Type = Type::OneOf(&[Type::Date, Type::Timestamp]);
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
        by_days(spark("date_add", "The date so many days later. It wraps at 32 bits."), i32::wrapping_add),
        by_days(spark("date_sub", "The date so many days earlier. It wraps at 32 bits."), i32::wrapping_sub),
        spark("date_diff", "The days from `start` to `end`. It wraps at 32 bits.")
            .takes([("end", Type::Date), ("start", Type::Date)], Type::Int32)
            .bind(|context| Ok(context.call(adapter::binary(DataType::Int32, i32::wrapping_sub)).apply(context.args.clone(), DataType::Int32))),
        spark("add_months", "The same day of another month, or that month's last.")
            .parameters::<(Day, i32)>(["date", "months"])
            .map(|(date, months)| -> Outcome<_> { Ok(Date(date.plus_months(months.into()).0.try_into()?)) }),
        with_mode("convert_time", "`x` in the type of `like`, in a zone that is `offset` seconds ahead of UTC. A result out of range is null in TRY mode, and otherwise an error.")
            .takes([("x", TIME), ("like", TIME), OFFSET], Returns::Argument(1))
            .bind(convert),
        time_field(spark("hour", "The hour on a clock that is `offset` seconds ahead of UTC. A timestamp with no zone ignores that."), TimeField::Hour),
        time_field(spark("minute", "The minute on such a clock."), TimeField::Minute),
        time_field(spark("second", "The second on such a clock."), TimeField::OfMinute(Unit::Second)),
    ]
}

fn by_days(declaration: Declaration, shift: impl Fn(i32, i32) -> i32 + Copy + Send + Sync + 'static) -> Function {
    declaration.takes([DATE, ("days", Type::Integer)], Type::Date).bind(move |context| {
        let [date, days] = context.args();
        Ok(context
            .call(adapter::binary(DataType::Date32, shift))
            .apply([date, days.wrapped_to(&DataType::Int32)], DataType::Date32))
    })
}

/// The seconds to add to a value of a type to read the wall clock. The zone's offset is the call's last argument.
fn to_wall_clock(context: &BindContext, data_type: &DataType) -> Bound<i64> {
    let offset = context.integer(context.args.len() - 1).filter(|seconds| seconds.unsigned_abs() < 86_400);
    let offset = offset.ok_or("the offset must be under a day")?;
    match data_type {
        DataType::Timestamp(TimeUnit::Microsecond, Some(_)) => Ok(offset),
        DataType::Timestamp(TimeUnit::Microsecond, None) | DataType::Date32 => Ok(0),
        _ => Err("a timestamp must count microseconds".into()),
    }
}

fn time_field(declaration: Declaration, field: TimeField) -> Function {
    declaration.takes([("time", Type::Timestamp), OFFSET], Type::Int32).bind(move |context| {
        let shift = to_wall_clock(context, context.args[0].data_type())?;
        let kernel = of_counts(move |micros| clock::time_fields(field, Unit::Microsecond, micros, shift as i32));
        Ok(context.call(kernel).with(shift).apply(&context.args[..1], DataType::Int32))
    })
}

fn convert(context: &BindContext) -> Bound {
    let ([time, like, _], mode) = (context.args(), mode(context));
    let (from, to) = (time.data_type(), like.data_type().clone());
    let seconds = to_wall_clock(context, from)? - to_wall_clock(context, &to)?;
    let shift = seconds * SECOND;
    let call = match (from, &to) {
        (DataType::Date32, DataType::Date32) => return Ok(time),
        (_, DataType::Date32) => context.call(adapter::unary(DataType::Date32, move |micros: i64| {
            (micros / DAY + (micros % DAY + shift).div_euclid(DAY)) as i32
        })),
        _ => {
            let unit = if *from == DataType::Date32 { DAY } else { 1 };
            let kernel = checked::<(i128,)>(&to, Overflow::Error, move |(count,)| {
                let micros = count * i128::from(unit) + i128::from(shift);
                Ok(Some(micros).filter(|&micros| mode != Mode::Try || i64::try_from(micros).is_ok()))
            });
            context.call(kernel).can_fail(mode != Mode::Try).adds_nulls(mode == Mode::Try)
        }
    };
    Ok(call.with(seconds).apply([time], to))
}
