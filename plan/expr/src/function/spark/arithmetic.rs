//! Arithmetic.

use farro_kernels::arrow::array::Array;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::round::Rounding;
use farro_kernels::spark::arithmetic::{self, Op};
use farro_kernels::spark::{Mode, math};

use super::cast::legacy;
use super::{mode, partial, with_mode};
use crate::expr::{Call, Expr, Nulls, Outcome, Value};
use crate::function::adapter;
use crate::function::arithmetic::{null_if_zero, operands, vectorized, vectorized_unary};
use crate::function::context::{BindContext, Bound, Unbound};
use crate::function::options::Overflow;
use crate::function::registry::Function;
use crate::function::rounding::to_whole;
use crate::signature::{Declaration, Returns, Type};

pub fn functions() -> Vec<Function> {
    const SUM: [&str; 2] = ["max(S1, S2)", "exact_scale + max(P1 - S1, P2 - S2) + 1"];
    const PRODUCT: [&str; 2] = ["S1 + S2", "P1 + P2 + 1"];
    const QUOTIENT: [&str; 2] = ["max(6, S1 + P2 + 1)", "P1 - S1 + S2 + exact_scale"];
    const REMAINDER: [&str; 2] = ["max(S1, S2)", "exact_scale + min(P1 - S1, P2 - S2)"];
    let pair = |accepted| [("x", accepted), ("y", accepted)];
    let operator = |name, description, op, of_others: Returns, of_decimals| {
        let declaration = with_mode(name, description).takes(pair(Type::Decimal), derived(of_decimals));
        declaration.takes(pair(Type::Number), of_others).bind(move |context| binary(context, op))
    };
    let (x, same) = (("x", Type::Number), || Returns::Argument(0));
    let rounded = |name, description, rule| {
        let whole = Returns::Derived(
            Type::Decimal,
            "precision = S1 > 0 ? min(P1 - S1 + 1, 38) : P1\ndecimal<precision, 0>".into(),
        );
        let declaration = Declaration::spark(name, description).option_among(&[Overflow::Saturate, Overflow::Error]);
        let declaration = declaration.takes([("x", Type::Decimal)], whole);
        declaration.takes([x], Type::Int64).bind(move |context| match context.args[0].data_type() {
            DataType::Decimal128(_, 0) => Ok(context.args[0].clone()),
            DataType::Decimal128(..) => to_whole(context, rule),
            DataType::Float64 if context.option() == Some(Overflow::Error) => Ok(checked_whole(context, rule)),
            _ => Ok(legacy(to_whole(context, rule)?, DataType::Int64)),
        })
    };
    vec![
        operator("add", "`x + y`.", Op::Add, same(), SUM),
        operator("subtract", "`x - y`.", Op::Subtract, same(), SUM),
        operator("multiply", "`x * y`. A decimal is rounded half up.", Op::Multiply, same(), PRODUCT),
        operator(
            "divide",
            "`x / y`. A zero divisor is an error for floats too.",
            Op::Divide,
            Type::Float64.into(),
            QUOTIENT,
        ),
        with_mode("integral_divide", "`x div y`, which is rounded towards zero.")
            .takes(pair(Type::OneOf(&[Type::Integer, Type::Decimal])), Type::Int64)
            .bind(|context| binary(context, Op::IntegralDivide)),
        operator("remainder", "`x % y`, which has the sign of `x`.", Op::Remainder, same(), REMAINDER),
        operator("pmod", "`x % y`, or `(x % y + y) % y` where that is negative.", Op::Pmod, same(), REMAINDER),
        with_mode("negate", "`-x`.").takes([x], same()).bind(|context| unary(context, false)),
        with_mode("abs", "The magnitude of `x`.").takes([x], same()).bind(|context| unary(context, true)),
        with_mode(
            "check_sum",
            "A sum of decimals, which is null only if it overflowed. ANSI mode raises an error then.",
        )
        .takes([("sum", Type::Decimal)], same())
        .nulls(Nulls::Handled)
        .bind(|context| {
            let [sum] = context.args();
            let call = context.call(|args, _| check_sum(&args[0]).map(|()| args[0].array().clone())).can_fail(true);
            Ok(if mode(context) == Mode::Ansi {
                call.nulls(Nulls::Never).apply([sum.clone()], sum.data_type().clone())
            } else {
                sum
            })
        }),
        with_mode("divide_sum", "`divide` of such a sum, for an average.")
            .takes([("sum", Type::Decimal), ("count", Type::Decimal)], derived(QUOTIENT))
            .nulls(Nulls::Handled)
            .bind(divide_sum),
        rounded("ceil", "The least whole number that is not below `x`.", Rounding::Ceiling),
        rounded("floor", "The greatest whole number that is not above `x`.", Rounding::Floor),
        Declaration::spark("is_nan", "Whether `x` is NaN, which a null is not.")
            .takes([("x", Type::Float)], Type::Boolean)
            .nulls(Nulls::Never)
            .bind(|context| is_nan(context.args[0].clone())),
    ]
}

/// The type of a decimal result under Spark's default settings, from the scale and the precision that would be exact.
fn derived([scale, precision]: [&str; 2]) -> Returns {
    let lines = [
        &format!("exact_scale = {scale}"),
        &format!("exact_precision = {precision}"),
        "scale = exact_precision > 38 ? max(exact_scale - exact_precision + 38, min(exact_scale, 6)) : exact_scale",
        "precision = min(exact_precision, 38)",
        "decimal?<precision, scale>",
    ];
    Returns::Derived(Type::Decimal, lines.join("\n"))
}

fn operation(context: &BindContext, op: Op, args: &[Expr]) -> Bound<(Call, DataType)> {
    let (mode, derived) = (mode(context), arithmetic::result_type(op, args[0].data_type(), args[1].data_type()));
    Ok(match (derived.or(Err(Unbound::Arguments))?, context.declared) {
        // Spark's settings decide how many digits a result keeps, so the plan has the last word.
        (DataType::Decimal128(..), Some(&DataType::Decimal128(precision, scale))) => {
            let call =
                context.call(move |args, _| Ok(arithmetic::decimal(op, &args[0], &args[1], precision, scale, mode)?));
            (call, DataType::Decimal128(precision, scale))
        }
        (derived, _) => (context.call(vectorized(op, mode)), derived),
    })
}

fn binary(context: &BindContext, op: Op) -> Bound {
    let (mode, mut args) = (mode(context), operands(context)?);
    let (mut call, result) = operation(context, op, &args)?;
    let divides = !matches!(op, Op::Add | Op::Subtract | Op::Multiply);
    let is_total = !divides && (result.is_floating() || (result.is_integer() && mode == Mode::Legacy));
    if divides && mode != Mode::Ansi && args[0].has_effects() {
        // Where a zero divisor gives null, Spark does not evaluate the dividend.
        args[1] = null_if_zero(&args[1]);
    }
    call.last_operand_first = divides;
    Ok(if is_total { call } else { partial(call, mode) }.apply(args, result))
}

/// The rounding is part of the call, so that a failure reports the argument that Spark has.
fn checked_whole(context: &BindContext, rule: Rounding) -> Expr {
    let call = context.call(move |args, rows| {
        adapter::values::<(f64,), _>(args, rows, move |(x,)| {
            let whole = if rule == Rounding::Ceiling { x.ceil() } else { x.floor() };
            Ok(Some(math::to_long(whole).ok_or("integer overflow")?))
        })
    });
    call.can_fail(true).apply(context.args.clone(), DataType::Int64)
}

fn check_sum(sum: &Value) -> Outcome<()> {
    if sum.array().null_count() > 0 { Err("overflow in a sum".into()) } else { Ok(()) }
}

fn divide_sum(context: &BindContext) -> Bound {
    if mode(context) != Mode::Ansi {
        return binary(context, Op::Divide);
    }
    let (divide, result) = operation(context, Op::Divide, &context.args)?;
    let call = context.call(move |args, rows| check_sum(&args[0]).and_then(|()| (divide.kernel)(args, rows)));
    Ok(call.can_fail(true).nulls(Nulls::Handled).apply(context.args.clone(), result))
}

fn unary(context: &BindContext, abs: bool) -> Bound {
    let (mode, [x]) = (mode(context), context.args());
    let (call, result) = (context.call(vectorized_unary(abs, mode)), x.data_type().clone());
    let call = match result {
        // Spark rounds a decimal to 34 digits here, and a carry out of its type is an error in legacy mode too.
        DataType::Decimal128(35.., _) => call.can_fail(mode != Mode::Try).adds_nulls(mode == Mode::Try),
        _ if result.is_integer() && mode != Mode::Legacy => partial(call, mode),
        _ => call,
    };
    Ok(call.apply([x], result))
}

pub(super) fn is_nan(x: Expr) -> Bound {
    let call = Call::new("is_nan", |args, rows| adapter::values::<(f64,), _>(args, rows, |(x,)| Ok(Some(x.is_nan()))));
    Ok(call.apply([x.cast(&DataType::Float64)?], DataType::Boolean).is_true())
}
