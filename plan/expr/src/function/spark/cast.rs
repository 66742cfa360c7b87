//! Casts. An extension cannot make a result's type a parameter, so the target is the type of a second argument.

use farro_kernels::arrow;
use farro_kernels::arrow::array::{ArrayRef, make_array};
use farro_kernels::arrow::schema::{ArrowError, DataType};
use farro_kernels::map;
use farro_kernels::slice::calendar::Day;
use farro_kernels::spark::{self, Mode, text};
use farro_kernels::text::Text;

use super::{mode, partial, with_mode};
use crate::expr::{Call, Comparison, Expr, Kernel, Value};
use crate::function::adapter::{self, checked};
use crate::function::cast::{Loss, loss, numeric};
use crate::function::context::{BindContext, Bound};
use crate::function::options::Overflow;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};
use crate::types::{range, type_name};

pub fn functions() -> Vec<Function> {
    let (x, like) = (("x", Type::Any), ("like", Type::Any));
    vec![
        with_mode("cast", "`x` in the type of `like`, whose value is not read. It casts among numbers and booleans; from an integer, a decimal, a boolean or a date to a string; and from a string to an integer or a date.")
            .takes([x, like], Returns::Argument(1))
            .bind(cast),
        with_mode("reinterpret", "The value of the type of `like` that is stored as the same integer. If there is none it is null, unless ANSI mode is asked for.")
            .takes([x, like], Returns::Argument(1))
            .bind(reinterpret),
        Declaration::spark("normalize", "`x` with 0.0 for -0.0 and one NaN for all, at any depth.").takes([x], Returns::Argument(0)).bind(|context| {
            let call = context.call(|args, _| Ok(spark::order::normalize(args[0].array())?));
            Ok(call.apply(context.args.clone(), context.args[0].data_type().clone()))
        }),
    ]
}

fn cast(context: &BindContext) -> Bound {
    use DataType::{BinaryView, Boolean, Date32, Int8};
    let ([value, like], mode) = (context.args(), mode(context));
    let (from, to) = (value.data_type(), like.data_type());
    let call = match (from, to) {
        _ if from.is_numeric() && to.is_numeric() => between_numbers(context.call(numeric(to, mode)), from, to, mode),
        (_, Boolean) if from.is_numeric() => {
            return Ok(value.clone().compare(Comparison::NotEq, Expr::int32(0).cast(from)?));
        }
        (Boolean, _) if to.is_numeric() => {
            let widen = numeric(to, mode);
            let kernel = move |args: &[Value], rows| {
                widen(&[Value::new(arrow::cast::cast(args[0].array(), &Int8)?, false)], rows)
            };
            between_numbers(context.call(kernel), &Int8, to, mode)
        }
        (Boolean, BinaryView) => context.call(|args, _| {
            Ok(arrow::cast::cast(&arrow::cast::cast(args[0].array(), &DataType::Utf8View)?, &BinaryView)?)
        }),
        (_, BinaryView) if from.is_integer() || from.is_decimal() || *from == Date32 => {
            context.call(printing(from.clone(), mode))
        }
        (BinaryView, _) if to.is_integer() || *to == Date32 => partial(context.call(parsing(to.clone(), mode)), mode),
        _ => return Err("there is no such cast".into()),
    };
    Ok(call.with(type_name(to)).apply([value.clone()], to.clone()))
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
        DataType::Date32 | DataType::Int32 => Some(DataType::Int32),
        DataType::Timestamp(..) | DataType::Int64 => Some(DataType::Int64),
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

fn printing(from: DataType, mode: Mode) -> impl Kernel {
    // Only a decimal of over 6 places can have an exponent.
    let is_plain = mode != Mode::Legacy || !matches!(from, DataType::Decimal128(_, 7..));
    move |args: &[Value], rows| {
        if is_plain && let Some(printed) = map::print(args[0].array(), &DataType::BinaryView)? {
            return Ok(printed);
        }
        adapter::written::<(i128,)>(args, rows, &DataType::BinaryView, |(value,), out| {
            match from {
                DataType::Date32 => text::print_date(Day(value as i64), out),
                DataType::Decimal128(_, scale @ 1..) => text::print_decimal(value, scale as u8, mode, out),
                _ => text::print_decimal(value, 0, mode, out),
            }
            Ok(())
        })
    }
}

fn parsing(to: DataType, mode: Mode) -> impl Kernel {
    let ((least, greatest), is_date, name) = (range(&to), to == DataType::Date32, type_name(&to));
    let by_row = checked::<(Text,)>(&to, Overflow::Error, move |(text,)| {
        let value = if is_date {
            text::parse_date(text.bytes()).map(|day| day.0)
        } else {
            text::parse_integer(text.bytes(), mode)
        };
        match value.map(i128::from).filter(|value| (least..=greatest).contains(value)) {
            None if mode == Mode::Ansi => Err(format!("the text is no {name}").into()),
            value => Ok(value),
        }
    });
    move |args: &[Value], _| {
        map::parse(args[0].array(), &to, |rest| by_row(&[Value::new(rest.slice(0, rest.len()), false)], rest.len()))
    }
}
