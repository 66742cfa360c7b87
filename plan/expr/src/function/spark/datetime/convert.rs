//! Conversions among dates and timestamps, between zones, and from and to numbers.

use std::borrow::Cow;
use std::sync::Arc;

use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::round::Rounding;
use farro_kernels::spark::Mode;
use farro_kernels::spark::datetime::{SECOND, Zone, ZoneNames, arithmetic, column, interval};
use farro_kernels::text::Text;

use super::super::{partial, with_mode};
use super::{
    TIME, UNIT, ZONE, applied, by_row, constant_bytes, integers, is_zoned, mode, overflowing, positive, scale,
    timestamp_type, widening, zone_of,
};
use crate::expr::Expr;
use crate::function::adapter::{self, Arguments};
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};
use crate::types::range;

const INSTANT: Type = Type::OneOf(&[Type::Date, Type::Timestamp]);
const COUNT: Type = Type::OneOf(&[Type::Integer, Type::Timestamp]);

pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    let [name, from, to] = ["name", "from", "to"].map(|name| (name, Type::Text));
    vec![
        with_mode("convert_time", "`x` in the type of `like`, by the wall clock. A result out of range is null in TRY mode, and otherwise an error.")
            .takes([("x", INSTANT), ("like", INSTANT), ZONE], Returns::Argument(1))
            .bind(|context| convert(context, context.args[1].data_type())),
        spark("from_utc_timestamp", "What the wall clock of the zone that has this name shows at `time`. A name is an offset, or a region that the host knows.")
            .takes([TIME, name], Returns::Argument(0))
            .bind(|context| change_zone(context, 0, [None, Some(1)])),
        spark("to_utc_timestamp", "When that clock shows `time`.")
            .takes([TIME, name], Returns::Argument(0))
            .bind(|context| change_zone(context, 0, [Some(1), None])),
        spark("convert_timezone", "What the wall clock of `to` shows when that of `from` shows `time`.")
            .takes([from, to, TIME], Returns::Argument(2))
            .bind(|context| change_zone(context, 2, [Some(0), Some(1)])),
        with_mode("to_units", "`x / unit` in the type of `like`. With a rounding it is a whole number, and otherwise the nearest that the type has.")
            .option_among(&[Rounding::Floor, Rounding::Truncate])
            .takes([("x", COUNT), ("like", Type::Number), UNIT], Returns::Argument(1))
            .bind(to_units),
        with_mode("from_units", "`x * unit` to the nearest whole number, in the type of `like`. One that is out of range is an error in legacy mode too.")
            .takes([("x", Type::OneOf(&[Type::Integer, Type::Decimal])), ("like", COUNT), UNIT], Returns::Argument(1))
            .bind(|context| {
                let (unit, places) = (positive(context, 2)?, scale(context.args[0].data_type())?);
                applied::<(i128,)>(context, context.args[1].data_type(), move |(x,)| interval::multiply(unit, x, places))
            }),
        with_mode("seconds_to_timestamp", "The cast of a number to a timestamp. An integer saturates and a decimal wraps. So does a float saturate in legacy mode.")
            .takes([("x", Type::Number)], Type::Timestamp)
            .bind(seconds_to_timestamp),
    ]
}

/// The call's first argument in another type.
pub(super) fn convert(context: &BindContext, to: &DataType) -> Bound {
    let (time, mode, result) = (context.args[0].clone(), mode(context), to.clone());
    let (source, target) = (zone_of(context, time.data_type())?, zone_of(context, to)?);
    let call = match (time.data_type(), to) {
        (from, _) if from == to => return Ok(time),
        (_, DataType::Date32) => context.call(move |args, _| Ok(Arc::new(column::dates(args[0].array(), &source)?))),
        (DataType::Date32, _) => {
            let call =
                context.call(move |args, _| Ok(column::starts_of_days(args[0].array(), &target, &result, mode)?));
            overflowing(call, mode)
        }
        // An instant is the wall clock of UTC, so each type is read in the zone of the other.
        _ => {
            let call = context
                .call(move |args, _| Ok(column::convert_zone(args[0].array(), &target, &source, &result, mode)?));
            overflowing(call, mode)
        }
    };
    Ok(call.apply([time], to.clone()))
}

/// `names` are the positions of the two zones' names. One that has none is UTC.
fn change_zone(context: &BindContext, time: usize, names: [Option<usize>; 2]) -> Bound {
    let (result, mode) = (context.args[time].data_type().clone(), mode(context));
    is_zoned(&result)?;
    let known = names.map(|name| match name {
        Some(at) => ZoneNames::default().get(constant_bytes(&context.args[at])?).ok()?,
        None => Some(Cow::Owned(Zone::UTC)),
    });
    let call = context.call(move |args, rows| {
        if let [Some(from), Some(to)] = &known {
            return Ok(column::convert_zone(args[time].array(), from, to, &result, mode)?);
        }
        let [from, to] = names.map(|name| name.map(|at| <(Text,)>::reader(&args[at..])).transpose());
        let (texts, times) = ([from?, to?], <(i128,)>::reader(&args[time..])?);
        integers(args, rows, (&result, mode), |row, names| {
            let [from, to] =
                texts.each_ref().map(|text| names.get(text.as_ref().map_or(b"Z", |text| text(row).0.bytes())));
            Ok(from?.zip(to?).map(|(from, to)| arithmetic::convert_zone(times(row).0 as i64, &from, &to)))
        })
    });
    Ok(overflowing(call, mode).apply(context.args.clone(), context.args[time].data_type().clone()))
}

/// The whole units in a count of 64 bits.
pub(super) fn whole_units(context: &BindContext, count: Expr, unit: i64, is_floored: bool) -> Expr {
    let call = context.call(move |args, _| Ok(Arc::new(column::whole_units(args[0].array(), unit, is_floored)?)));
    call.with(unit).apply([count], DataType::Int64)
}

fn to_units(context: &BindContext) -> Bound {
    let ([x, like, _], unit, rounding) = (context.args(), positive(context, 2)?, context.option::<Rounding>());
    let (to, is_wide) = (like.data_type().clone(), x.data_type().primitive_width() == Some(size_of::<i64>()));
    let call = match (&to, rounding) {
        (DataType::Int64, Some(rounding)) if is_wide => {
            return Ok(whole_units(context, x, unit, rounding == Rounding::Floor));
        }
        (DataType::Float64, None) if is_wide => {
            context.call(adapter::unary(to.clone(), move |x: i64| x as f64 / unit as f64))
        }
        (DataType::Float32, None) if is_wide => {
            context.call(adapter::unary(to.clone(), move |x: i64| (x as f64 / unit as f64) as f32))
        }
        _ if to.is_floating() => return Err("a float takes a count of 64 bits, and no rounding".into()),
        _ => {
            let (one, (least, greatest)) = (10_i128.pow(scale(&to)?), range(&to));
            let common =
                (1..=18).map(|digits| 10_i128.pow(digits)).take_while(|&it| it <= one && i128::from(unit) % it == 0);
            let common = common.last().unwrap_or(1);
            let call = by_row::<(i128,)>(context, &to, move |(x,)| {
                let units = match rounding {
                    Some(rounding) => rounding.divide(x, unit.into()).checked_mul(one)?,
                    None => Rounding::TieAwayFromZero.divide(x.checked_mul(one / common)?, i128::from(unit) / common),
                };
                (least..=greatest).contains(&units).then_some(units)
            });
            partial(call, mode(context))
        }
    };
    Ok(call.apply([x], to))
}

fn seconds_to_timestamp(context: &BindContext) -> Bound {
    let ([x], mode, result) = (context.args(), mode(context), timestamp_type(true));
    let call = match x.data_type() {
        DataType::Float32 | DataType::Float64 => {
            let call = by_row::<(f64,)>(context, &result, move |(seconds,)| {
                let micros = seconds * SECOND as f64;
                // Spark's bound is the greatest integer as a float, which is one more.
                let is_valid = if mode == Mode::Legacy { seconds.is_finite() } else { micros.abs() <= i64::MAX as f64 };
                is_valid.then_some((micros as i64).into())
            });
            return Ok(widening(partial(call, mode), 0).apply([x], result));
        }
        DataType::Decimal128(..) => {
            let places = scale(x.data_type())?;
            let (up, down) = (10_i128.pow(6_u32.saturating_sub(places)), 10_i128.pow(places.saturating_sub(6)));
            context.call(adapter::unary(result.clone(), move |x: i128| (x.wrapping_mul(up) / down) as i64))
        }
        _ => {
            let kernel = adapter::unary(result.clone(), |seconds: i64| seconds.saturating_mul(SECOND));
            return Ok(context.call(kernel).apply([x.cast(&DataType::Int64)?], result));
        }
    };
    Ok(call.apply([x], result))
}
