//! Casts. An extension cannot make a result's type a parameter, so the target is the type of a second argument.

use farro_kernels::arrow::array::{ArrayRef, make_array};
use farro_kernels::arrow::schema::{ArrowError, DataType};
use farro_kernels::spark::cast::Notation;
use farro_kernels::spark::float::Digits;
use farro_kernels::spark::text::Exponents;
use farro_kernels::spark::{self, Mode};
use farro_kernels::{arrow, compat};

use super::{mode, partial, with_mode};
use crate::expr::{Call, Comparison, Expr, Nulls, Outcome, Value};
use crate::function::cast::{Loss, loss, numeric};
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::signature::{Choice, Declaration, Returns, Type};
use crate::types::{contains, type_name};

impl Choice for Notation {
    const NAME: &str = "notation";
    const VALUES: &[(&str, Self)] = &[("CAST", Self::Cast), ("LEGACY", Self::Legacy), ("PRETTY", Self::Pretty)];
}

impl Choice for Exponents {
    const NAME: &str = "exponents";
    const VALUES: &[(&str, Self)] = &[("ANY", Self::Any), ("BOUNDED", Self::Bounded)];
}

pub fn functions() -> Vec<Function> {
    let (x, like) = (("x", Type::Any), ("like", Type::Any));
    vec![
        with_mode("cast", "`x` in the type of `like`, whose value is not read. It casts among numbers, booleans and strings, between dates and strings, and lists, maps and structs of those element by element. `digits` are those that Java prints for a float. With bounded `exponents`, `0e38` is no decimal.")
            .takes([x, like], Returns::Argument(1))
            .option::<Digits>()
            .option::<Exponents>()
            .bind(cast),
        Declaration::spark("integer_bytes", "The bytes of `x`, the highest first.")
            .takes([("x", Type::Integer)], Type::Binary)
            .bind(|context| {
                let call = context.call(|args, _| Ok(spark::cast::to_bytes(args[0].array())?));
                Ok(call.apply(context.args.clone(), DataType::BinaryView))
            }),
        Declaration::spark("nested_text", "The text of `x`, whose innermost values are text already.")
            .takes([("x", Type::OneOf(&[Type::List, Type::Map, Type::Struct]))], Type::Text)
            .option::<Notation>()
            .bind(nested_text),
        with_mode("reinterpret", "The value of the type of `like` that is stored as the same integer, as a float is by its bits. If there is none it is null, unless ANSI mode is asked for.")
            .takes([x, like], Returns::Argument(1))
            .bind(reinterpret),
        Declaration::spark("normalize", "`x` with 0.0 for -0.0 and one NaN for all, at any depth.").takes([x], Returns::Argument(0)).bind(|context| {
            let call = context.call(|args, _| Ok(spark::order::normalize(args[0].array())?));
            Ok(call.apply(context.args.clone(), context.args[0].data_type().clone()))
        }),
    ]
}

pub(super) fn digits(context: &BindContext) -> Digits {
    context.option().unwrap_or(Digits::Java17)
}

fn cast(context: &BindContext) -> Bound {
    let [value, like] = context.args();
    let (from, to) = (value.data_type(), like.data_type());
    let call = match to {
        // A comparison is something that scans can prune by.
        DataType::Boolean if from.is_numeric() => {
            return Ok(value.clone().compare(Comparison::NotEq, Expr::int32(0).cast(from)?));
        }
        _ if from.is_nested() => nested(context, from, to)?,
        _ => flat(context, from, to)?,
    };
    Ok(call.with(type_name(to)).apply([value.clone()], to.clone()))
}

fn flat(context: &BindContext, from: &DataType, to: &DataType) -> Bound<Call> {
    use DataType::{BinaryView, Boolean, Date32, Float64, Int8};
    let (mode, digits, target) = (mode(context), digits(context), to.clone());
    let has_text = |of: &DataType| of.is_numeric() || matches!(of, Boolean | Date32);
    Ok(match (from, to) {
        _ if from.is_numeric() && to.is_numeric() => {
            let call =
                context.call(move |args, _| Ok(spark::cast::cast_by_digits(args[0].array(), &target, mode, digits)?));
            between_numbers(call, from, to, mode)
        }
        _ if from == to => context.call(|args, _| Ok(args[0].array().clone())),
        (_, Boolean) if from.is_numeric() => context.call(move |args, _| {
            Ok(compat::cast::cast(&spark::cast::cast(args[0].array(), &Float64, mode)?, &Boolean)?)
        }),
        (Boolean, _) if to.is_numeric() => {
            let widen = numeric(to, mode);
            let kernel = move |args: &[Value], rows| {
                widen(&[Value::new(arrow::cast::cast(args[0].array(), &Int8)?, false)], rows)
            };
            between_numbers(context.call(kernel), &Int8, to, mode)
        }
        (_, BinaryView) if has_text(from) => {
            context.call(move |args, _| Ok(spark::cast::print(args[0].array(), mode, digits)?))
        }
        (BinaryView, _) if has_text(to) => {
            let exponents = context.option().unwrap_or(Exponents::Any);
            let parse = move |strings: &ArrayRef| spark::cast::parse_with(strings, &target, mode, digits, exponents);
            partial(context.call(move |args, _| Ok(parse(args[0].array())?)), mode)
        }
        _ => return Err("there is no such cast".into()),
    })
}

/// The flat types that stand at each place in two types of one shape.
fn leaves(from: &DataType, to: &DataType) -> Vec<(DataType, DataType)> {
    match (from, to) {
        (DataType::List(old), DataType::List(new)) | (DataType::Map(old, _), DataType::Map(new, _)) => {
            leaves(old.data_type(), new.data_type())
        }
        (DataType::Struct(old), DataType::Struct(new)) if old.len() == new.len() => {
            old.iter().zip(new).flat_map(|(old, new)| leaves(old.data_type(), new.data_type())).collect()
        }
        _ => vec![(from.clone(), to.clone())],
    }
}

fn nested(context: &BindContext, from: &DataType, to: &DataType) -> Bound<Call> {
    let casts = leaves(from, to).into_iter().map(|(from, to)| Ok((flat(context, &from, &to)?, from, to)));
    let (casts, to) = (casts.collect::<Bound<Vec<_>>>()?, to.clone());
    let can_fail = casts.iter().any(|(call, ..)| call.can_fail);
    let cast_flat = move |values: &ArrayRef, to: &DataType| -> Outcome {
        let found = casts.iter().find(|(_, old, new)| (old, new) == (values.data_type(), to));
        let (call, ..) = found.ok_or("an element is not of its declared type")?;
        // The row that the error names would be taken for that of the whole value.
        Ok((call.kernel)(&[Value::new(values.clone(), false)], values.len()).map_err(|error| error.to_string())?)
    };
    let call = context.call(move |args, _| spark::cast::elements(args[0].array(), &to, &cast_flat));
    // Try mode nulls only the element, so it cannot tell the failing rows, as it does for a call that adds no nulls.
    Ok(call.can_fail(can_fail).nulls(if can_fail { Nulls::Added } else { Nulls::Passed }))
}

fn nested_text(context: &BindContext) -> Bound {
    if contains(context.args[0].data_type(), &|flat| *flat != DataType::BinaryView) {
        return Err("its innermost values must be binary".into());
    }
    let notation = context.option().unwrap_or(Notation::Cast);
    let call = context.call(move |args, _| Ok(spark::cast::join(args[0].array(), notation)?));
    Ok(call.apply(context.args.clone(), DataType::BinaryView))
}

fn between_numbers(call: Call, from: &DataType, to: &DataType, mode: Mode) -> Call {
    // As decimals, NaN and infinity are null in every mode.
    if loss(from, to) == Loss::Fails { partial(call, mode) } else { call }
        .adds_nulls(from.is_floating() && to.is_decimal())
}

/// A cast between numbers in legacy mode, as a step of another function.
pub(super) fn legacy(value: Expr, to: DataType) -> Expr {
    if to.is_integer() {
        return value.wrapped_to(&to);
    }
    let call = Call::new("cast", numeric(&to, Mode::Legacy)).with(type_name(&to)).with("legacy");
    between_numbers(call, value.data_type(), &to, Mode::Legacy).apply([value], to)
}

fn reinterpret(context: &BindContext) -> Bound {
    let [value, like] = context.args();
    let to = like.data_type().clone();
    let [stored_from, stored_to] = [value.data_type(), &to].map(|data_type| match data_type {
        DataType::Decimal128(precision, _) => Some(DataType::Decimal128(*precision, 0)),
        DataType::Date32 | DataType::Int32 | DataType::Float32 => Some(DataType::Int32),
        DataType::Timestamp(..) | DataType::Int64 | DataType::Float64 => Some(DataType::Int64),
        _ => None,
    });
    let (stored_from, stored_to) =
        stored_from.zip(stored_to).ok_or("both must be stored as integers of 32 bits or more")?;
    let (is_partial, result) = (loss(&stored_from, &stored_to) == Loss::Fails, to.clone());
    let mode = if context.option() == Some(Mode::Ansi) { Mode::Ansi } else { Mode::Try };
    let call = context.call(move |args, _| {
        let values = retyped(args[0].array(), &stored_from)?;
        Ok(retyped(&spark::cast::cast(&values, &stored_to, mode)?, &to)?)
    });
    Ok(if is_partial { partial(call, mode) } else { call }.with(type_name(&result)).apply([value], result))
}

fn retyped(values: &ArrayRef, data_type: &DataType) -> Result<ArrayRef, ArrowError> {
    Ok(make_array(values.to_data().into_builder().data_type(data_type.clone()).build()?))
}
