//! Intervals, as months or microseconds, and times of day, as nanoseconds.

use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::round::Rounding;
use farro_kernels::spark::Mode;
use farro_kernels::spark::datetime::{DAY, HOUR, MINUTE, interval};

use super::super::{mode, partial, with_mode};
use super::construct::{SECONDS, check_micros};
use super::{UNIT, applied, by_row, positive, scale, total, widening};
use crate::function::arithmetic::null_if_zero;
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};

pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    let [years, months, days, hours, minutes] =
        ["years", "months", "days", "hours", "minutes"].map(|name| (name, Type::Int32));
    let (x, count) = (("x", Type::Integer), ("count", Type::Number));
    let constant = |name| (name, Type::Constant(&Type::Integer));
    vec![
        spark("make_ym_interval", "The months in all.").takes([years, months], Type::Int32).bind(|context| {
            applied::<(i32, i32)>(context, &DataType::Int32, |(years, months)| Some(years.checked_mul(12)?.checked_add(months)?.into()))
        }),
        spark("make_dt_interval", "The microseconds in all. `seconds` has six places.")
            .takes([days, hours, minutes, SECONDS], Type::Int64)
            .bind(|context| {
                check_micros(context, 3)?;
                applied::<(i32, i32, i32, i128)>(context, &DataType::Int64, |(days, hours, minutes, micros)| {
                    let add = |sum: i64, (count, unit): (i32, i64)| sum.checked_add(unit.checked_mul(count.into())?);
                    [(days, DAY), (hours, HOUR), (minutes, MINUTE)].into_iter().try_fold(micros as i64, add).map(i128::from)
                })
            }),
        spark("multiply_interval", "`x * count` to the nearest whole number, with a tie away from zero.")
            .takes([x, count], Returns::Argument(0))
            .bind(|context| scaled(context, interval::multiply, |x, count| x * count)),
        spark("divide_interval", "The same for `x / count`.")
            .takes([x, count], Returns::Argument(0))
            .bind(|context| scaled(context, interval::divide, |x, count| x / count)),
        with_mode("divide_intervals", "`x div y`, which wraps at the width of `x`.")
            .takes([x, ("y", Type::Integer)], Type::Int64)
            .bind(quotient),
        spark("interval_part", "`x / unit % cycle`, rounded towards zero, as the stored integer of the type of `like`.")
            .takes([x, ("like", Type::OneOf(&[Type::Integer, Type::Decimal])), UNIT, constant("cycle")], Returns::Argument(1))
            .bind(|context| {
                let (unit, cycle) = (positive(context, 2)?, positive(context, 3)?);
                total::<(i128,)>(context, context.args[1].data_type(), move |(x,)| (x as i64 / unit % cycle).into())
            }),
        spark("truncate_to_unit", "`x - x % unit`.").takes([x, UNIT], Returns::Argument(0)).bind(|context| {
            let unit = positive(context, 1)?;
            total::<(i128,)>(context, context.args[0].data_type(), move |(x,)| (x as i64 / unit * unit).into())
        }),
        spark("time_diff", "`(end - start) / unit` for two times of day, rounded towards zero. `unit` may be negative.")
            .takes([("start", Type::Int64), ("end", Type::Int64), UNIT], Type::Int64)
            .bind(|context| {
                let unit = context.integer(2).filter(|&unit| unit != 0).ok_or("the unit must not be zero")?;
                total::<(i64, i64)>(context, &DataType::Int64, move |(start, end)| end.wrapping_sub(start).wrapping_div(unit).into())
            }),
        spark("time_add", "A time of day so many microseconds later, to `places` of a second. It must stay in its day. `precision` and `field` are not read.")
            .takes([("nanos", Type::Int64), constant("precision"), ("micros", Type::Int64), constant("field"), constant("places")], Type::Int64)
            .bind(|context| {
                let places = context.integer(4).filter(|places| (0..=9).contains(places)).ok_or("a time has 0 to 9 places")?;
                applied::<(i64, i128, i64)>(context, &DataType::Int64, move |(nanos, _, micros)| {
                    let sum = nanos.checked_add(micros.checked_mul(1000)?).filter(|sum| (0..1000 * DAY).contains(sum))?;
                    Some(Rounding::Floor.to_power_of_ten(sum.into(), 9 - places as u32))
                })
            }),
    ]
}

fn quotient(context: &BindContext) -> Bound {
    let ([x, y], mode) = (context.args(), mode(context));
    let is_narrow = *x.data_type() == DataType::Int32;
    let mut call = by_row::<(i128, i128)>(context, &DataType::Int64, move |(x, y)| {
        let whole = (y != 0).then(|| (x as i64).wrapping_div(y as i64))?;
        Some(if is_narrow { (whole as i32).into() } else { whole.into() })
    });
    call.last_operand_first = true;
    // Where a zero divisor gives null, Spark does not evaluate the dividend.
    let y = if mode != Mode::Ansi && x.has_effects() { null_if_zero(&y) } else { y };
    Ok(partial(call, mode).apply([x, y], DataType::Int64))
}

fn scaled(
    context: &BindContext,
    exactly: impl Fn(i64, i128, u32) -> Option<i128> + Send + Sync + 'static,
    in_floats: fn(f64, f64) -> f64,
) -> Bound {
    let [x, count] = context.args();
    let result = x.data_type().clone();
    match count.data_type() {
        DataType::Decimal128(20.., _) => Err("a decimal must have at most 19 digits".into()),
        DataType::Float32 | DataType::Float64 => {
            let call = by_row::<(i128, f64)>(context, &result, move |(x, count)| {
                interval::from_float(in_floats(x as i64 as f64, count))
            });
            Ok(widening(call, 1).apply([x, count], result))
        }
        other => {
            let places = scale(other)?;
            applied::<(i128, i128)>(context, &result, move |(x, count)| exactly(x as i64, count, places))
        }
    }
}
