//! `round`, `ceil`, `floor` and `trunc`.

use std::sync::Arc;

use farro_kernels::arrow::array::Float64Array;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::round::Rounding;
use farro_kernels::spark::Mode;
use farro_kernels::spark::cast::cast;

use super::adapter::{self, checked, native};
use super::context::{BindContext, Bound};
use super::options::Overflow;
use super::registry::Function;
use crate::expr::Expr;
use crate::signature::{Declaration, Dialect, Type};

pub(super) fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    let (x, places) = (("x", Type::Number), ("places", Type::Int64));
    vec![
        standard(
            &["round"],
            "`x` rounded to `places`, or to a whole. A float counts as the shortest decimal that reads as it.",
        )
        .takes([x, places], Type::Number)
        .option::<Rounding>()
        .bind(|context| to_places(context, context.args(), context.option().unwrap_or(Rounding::TieAwayFromZero)))
        .defaults([Expr::int64(0)]),
        standard(&["trunc"], "`round` towards zero.")
            .takes([x, places], Type::Number)
            .bind(|context| to_places(context, context.args(), Rounding::Truncate))
            .defaults([Expr::int64(0)]),
        standard(&["ceil"], "The least whole number that is not below `x`.")
            .takes([x], Type::Number)
            .bind(|context| to_whole(context, Rounding::Ceiling)),
        standard(&["floor"], "The greatest whole number that is not above `x`.")
            .takes([x], Type::Number)
            .bind(|context| to_whole(context, Rounding::Floor)),
    ]
}

fn to_places(context: &BindContext, [value, places]: [Expr; 2], rule: Rounding) -> Bound {
    let (result, scale) = match *value.data_type() {
        DataType::Decimal128(precision, scale) => (DataType::Decimal128((precision + 1).min(38), scale), scale),
        ref integer if integer.is_integer() => (integer.clone(), 0),
        _ => return float_to_places(context, [value, places], rule),
    };
    let kept = places.as_literal().and_then(|places| places.as_i64());
    let call = match (value.data_type(), kept) {
        // A cast to fewer places rounds so, and on vectors.
        (&DataType::Decimal128(precision, _), Some(kept @ 0..))
            if rule == Rounding::TieAwayFromZero && kept < scale.into() =>
        {
            let shorter = DataType::Decimal128(precision + 1 - (scale - kept as i8) as u8, kept as i8);
            let result = result.clone();
            context.call(move |args, _| Ok(cast(&cast(args[0].array(), &shorter, Mode::Ansi)?, &result, Mode::Ansi)?))
        }
        _ => context.call(checked::<(i128, i64)>(&result, Overflow::Error, move |(value, places)| {
            let digits = i64::from(scale).saturating_sub(places).clamp(0, 39) as u32;
            Ok(Some(rule.to_power_of_ten(value, digits)))
        })),
    };
    let rounded = call.can_fail(true).apply([value, places], result);
    // SQL engines drop the zeros that rounding leaves, which shows in a cast to text.
    Ok(match (rounded.data_type(), context.declared, kept) {
        (&DataType::Decimal128(precision, _), Some(&DataType::Decimal128(_, declared)), Some(kept))
            if kept <= declared.into() && declared < scale =>
        {
            rounded.cast(&DataType::Decimal128(precision, declared))?
        }
        _ => rounded,
    })
}

fn float_to_places(context: &BindContext, [value, places]: [Expr; 2], rule: Rounding) -> Bound {
    let (given, is_scaled) = (value.data_type().clone(), context.dialect == Dialect::Bare);
    let is_narrow = given == DataType::Float32;
    let call = match places.as_literal().and_then(|places| places.as_i64()) {
        // To a whole, to scale the value and to go by its digits are the same.
        Some(places) if !is_narrow && (is_scaled || places == 0) => context.call(move |args, _| {
            let values = args[0].array();
            Ok(Arc::new(Float64Array::new(rule.scaled_all(native(values), places).into(), values.nulls().cloned())))
        }),
        _ => context.call(move |args, rows| {
            adapter::values::<(f64, i64), f64>(args, rows, |(value, places)| {
                Ok(Some(match (is_narrow, is_scaled) {
                    (false, false) => rule.as_printed(value, places),
                    (false, true) => rule.scaled(value, places),
                    (true, false) => rule.as_printed_f32(value as f32, places).into(),
                    (true, true) => rule.scaled_f32(value as f32, places).into(),
                }))
            })
        }),
    };
    Ok(call.apply([value.cast(&DataType::Float64)?, places], DataType::Float64).cast(&given)?)
}

/// `ceil` or `floor`, under which a decimal loses its scale.
pub(super) fn to_whole(context: &BindContext, rule: Rounding) -> Bound {
    let [value] = context.args();
    let (precision, scale) = match *value.data_type() {
        DataType::Decimal128(precision, scale) => (precision, scale as u8),
        ref integer if integer.is_integer() => return Ok(value),
        _ => return float_to_places(context, [value, Expr::int64(0)], rule),
    };
    let (result, unit) = (DataType::Decimal128((precision - scale + 1).min(38), 0), 10_i128.pow(scale.into()));
    let kernel = checked::<(i128,)>(&result, Overflow::Error, move |(value,)| Ok(Some(rule.divide(value, unit))));
    Ok(context.call(kernel).apply([value], result))
}
