//! The specification's arithmetic on integers, floats and decimals.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Decimal128Type;
use farro_kernels::arrow::array::{Array, Decimal128Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::numeric;
use farro_kernels::map;
use farro_kernels::slice::round::Rounding;
use farro_kernels::spark::Mode;
use farro_kernels::spark::arithmetic::{self, Op};

use super::adapter::{self, Arguments, checked};
use super::coerce::{to_decimal, unify};
use super::context::{BindContext, Bound, Unbound};
use super::datetime::interval;
use super::directed::{self, Directed};
use super::options::{DomainError, Overflow, choice};
use super::registry::Function;
use crate::expr::{Comparison, Expr, Kernel, Nulls, Outcome, Value};
use crate::signature::{Declaration, Returns, Signature, Type};
use crate::types::{as_decimal, range};

choice!(enum DivisionByZero = "on_division_by_zero" { Error = "ERROR", Null = "NULL", Ieee = "IEEE", Limit = "LIMIT", Nan = "NAN" });
choice!(enum DivisionType = "division_type" { Truncate = "TRUNCATE", Floor = "FLOOR" });

pub(super) fn functions() -> Vec<Function> {
    const DOMAIN: &[DomainError] = &[DomainError::Error, DomainError::Null, DomainError::Nan];
    let (x, y) = (("x", Type::Number), ("y", Type::Number));
    let operator = |names, description| {
        Declaration::standard(names, description).takes([x, y], Type::Number).option::<Overflow>().nulls(Nulls::Added)
    };
    let rounding = |names, description| operator(names, description).option_among(directed::RULES);
    let (instant, step) = (("x", Type::Instant), ("y", Type::Interval));
    let temporal = |declaration: Declaration| {
        let moved = Signature::new([instant, step, ("zone", Type::Constant(&Type::String))], Type::Instant).optional(1);
        declaration
            .signature(moved)
            .takes([("x", Type::Date), ("days", Type::Integer)], Type::Date)
            .takes([("x", Type::Interval), step], Type::Interval)
    };
    let of_one = |names, description| Declaration::standard(names, description).takes([x], Returns::Argument(0));
    vec![
        temporal(rounding(&["add"], "`x + y`."))
            .takes([("x", Type::Interval), ("y", Type::Instant)], Type::Instant)
            .takes([("days", Type::Integer), ("y", Type::Date)], Type::Date)
            .bind(|context| binary(context, Op::Add)),
        temporal(rounding(&["subtract"], "`x - y`. Between two dates that is a count of days."))
            .takes([instant, ("y", Type::Instant)], Type::OneOf(&[Type::Integer, Type::Interval]))
            .bind(|context| binary(context, Op::Subtract)),
        rounding(&["multiply"], "`x * y`.")
            .takes([("x", Type::Interval), ("y", Type::Integer)], Type::Interval)
            .takes([("x", Type::Integer), step], Type::Interval)
            .bind(|context| binary(context, Op::Multiply)),
        rounding(&["divide"], "`x / y`. Of integers it is rounded towards zero, unless the plan declares an `fp64`.")
            .option::<DivisionByZero>()
            .option_among(DOMAIN)
            .bind(|context| binary(context, Op::Divide)),
        operator(&["modulus", "modulo", "mod"], "`x % y`.")
            .option::<DivisionType>()
            .option_among(DOMAIN)
            .bind(|context| binary(context, Op::Remainder)),
        of_one(&["negate", "negative"], "`-x`.").option::<Overflow>().bind(|context| unary(context, false)),
        of_one(&["abs"], "The magnitude of `x`.").option::<Overflow>().bind(|context| unary(context, true)),
        Declaration::standard(&["sign", "signum"], "-1, 0 or 1.").takes([x], Type::Number).bind(sign),
    ]
}

pub(super) fn overflow(context: &BindContext) -> Overflow {
    context.option().unwrap_or(Overflow::Error)
}

/// `add`, `subtract`, `multiply`, `divide` or `modulus`.
fn binary(context: &BindContext, op: Op) -> Bound {
    if context.args.iter().any(|arg| arg.data_type().is_temporal()) {
        return match op {
            Op::Add => interval::shift(context, 1),
            Op::Subtract => interval::shift(context, -1),
            Op::Multiply => interval::multiple(context),
            _ => Err(Unbound::Arguments),
        };
    }
    let args = operands(context)?;
    match args[0].data_type() {
        DataType::Float32 | DataType::Float64 => floats(context, op, args),
        _ if context.option::<Rounding>().is_some() => Err("the option rounding is for floats".into()),
        DataType::Decimal128(..) => decimals(context, op, args),
        // Some producers write true division so, and only this type says that they want the fraction.
        _ if op == Op::Divide && context.declared == Some(&DataType::Float64) => floats(context, op, reals(args)?),
        _ => Ok(integers(context, op, args)),
    }
}

/// Two numbers of one type, or two decimals.
pub(super) fn operands(context: &BindContext) -> Bound<Vec<Expr>> {
    let args = context.args::<2>();
    let all = |test: fn(&DataType) -> bool| args.iter().all(|arg| test(arg.data_type()));
    if all(|t| as_decimal(t).is_some()) && !all(DataType::is_integer) {
        Ok(args.into_iter().map(to_decimal).collect::<Result<_, _>>()?)
    } else {
        Ok(unify(args.into())?)
    }
}

/// Whether a division by zero is to give null. An integer or a decimal has no NaN, so null stands for it.
fn null_on_zero(context: &BindContext) -> bool {
    match context.option() {
        Some(choice) => matches!(choice, DivisionByZero::Null | DivisionByZero::Nan),
        None => matches!(context.option(), Some(DomainError::Null | DomainError::Nan)),
    }
}

/// Whether a divisor is a constant by which every integer can be divided.
fn is_safe(divisor: &Expr) -> bool {
    divisor.as_literal().and_then(|divisor| divisor.as_i64()).is_some_and(|divisor| divisor != 0 && divisor != -1)
}

/// The divisor, with null in place of zero if the options ask for that.
fn divisor(context: &BindContext, divisor: &Expr) -> Expr {
    if null_on_zero(context) { null_if_zero(divisor) } else { divisor.clone() }
}

pub(super) fn null_if_zero(number: &Expr) -> Expr {
    let zero = Expr::int32(0).cast(number.data_type()).expect("every number has a zero");
    Expr::if_else(number.clone().compare(Comparison::Eq, zero), Expr::null(number.data_type()), number.clone())
        .sharing(number)
}

fn integers(context: &BindContext, op: Op, mut args: Vec<Expr>) -> Expr {
    let (result, overflow) = (args[0].data_type().clone(), overflow(context));
    let floor = context.option() == Some(DivisionType::Floor);
    let divides = matches!(op, Op::Divide | Op::Remainder);
    let can_fail = if divides { !is_safe(&args[1]) } else { overflow == Overflow::Error };
    if divides {
        args[1] = divisor(context, &args[1]);
    }
    let call = match (op, overflow) {
        (Op::Divide, Overflow::Error) => context.call(|args, _| Ok(numeric::div(&args[0], &args[1])?)),
        (Op::Remainder, _) if !floor => context.call(vectorized(op, Mode::Ansi)),
        (_, Overflow::Error) if !divides => context.call(vectorized(op, Mode::Ansi)),
        (_, Overflow::Silent) if !divides => context.call(vectorized(op, Mode::Legacy)),
        _ => context.call(checked::<(i128, i128)>(&result, overflow, move |(a, b)| match op {
            Op::Add => Ok(Some(a + b)),
            Op::Subtract => Ok(Some(a - b)),
            Op::Multiply => Ok(Some(a * b)),
            _ if b == 0 => Err("division by zero".into()),
            Op::Divide => Ok(Some(a / b)),
            _ => Ok(Some((a % b + b) % b)),
        })),
    };
    call.can_fail(can_fail).apply(args, result)
}

pub(super) fn vectorized(op: Op, mode: Mode) -> impl Kernel {
    move |args: &[Value], _| Ok(arithmetic::binary(op, &args[0], &args[1], mode)?)
}

fn floats(context: &BindContext, op: Op, args: Vec<Expr>) -> Bound {
    let result = args[0].data_type().clone();
    let on_zero = context.option().filter(|choice| !matches!(choice, DivisionByZero::Ieee | DivisionByZero::Nan));
    let on_domain = context.option::<DomainError>().filter(|choice| *choice != DomainError::Nan);
    let (floor, rounding) =
        (context.option() == Some(DivisionType::Floor), Directed::of(context, result == DataType::Float32));
    if on_zero.is_none() && on_domain.is_none() && rounding.is_none() && !floor {
        let call = match op {
            Op::Divide => context.call(|args, _| Ok(numeric::div(&args[0], &args[1])?)),
            Op::Remainder => context.call(|args, _| Ok(numeric::rem(&args[0], &args[1])?)),
            _ => context.call(vectorized(op, Mode::Legacy)),
        };
        return Ok(call.apply(args, result));
    }
    // The result for two `f32` is the same whether it is rounded once or by way of an `f64`.
    let call = context.call(move |args, rows| {
        adapter::values::<(f64, f64), _>(args, rows, |(x, y)| {
            let value = match op {
                Op::Add => x + y,
                Op::Subtract => x - y,
                Op::Multiply => x * y,
                Op::Divide => x / y,
                _ => x % y,
            };
            let by_zero = op == Op::Divide && y == 0.0 && !x.is_nan();
            match (on_zero.filter(|_| by_zero), on_domain.filter(|_| !by_zero && value.is_nan())) {
                (Some(DivisionByZero::Error), _) | (_, Some(DomainError::Error)) if y == 0.0 => {
                    Err("division by zero".into())
                }
                (_, Some(DomainError::Error)) => Err(format!("{x} and {y} are outside the domain").into()),
                (Some(DivisionByZero::Limit), _) => Ok(Some(f64::INFINITY.copysign(x) * y.signum())),
                (Some(_), _) | (_, Some(_)) => Ok(None),
                _ if floor && value != 0.0 && (value < 0.0) != (y < 0.0) => Ok(Some(value + y)),
                _ => Ok(Some(rounding.map_or(value, |rounding| rounding.binary(op, x, y, value)))),
            }
        })
    });
    let call = call.can_fail(on_zero == Some(DivisionByZero::Error) || on_domain == Some(DomainError::Error));
    let call = call.adds_nulls(on_zero == Some(DivisionByZero::Null) || on_domain == Some(DomainError::Null));
    Ok(call.apply(reals(args)?, DataType::Float64).cast(&result)?)
}

fn reals(numbers: Vec<Expr>) -> Result<Vec<Expr>, String> {
    numbers.into_iter().map(|number| number.cast(&DataType::Float64)).collect()
}

/// The specification's result type, and whether it has room for every result.
///
/// Past 38 digits it gives up digits after the point. Engines that would rather overflow say so by declaring the scale
/// that they keep.
fn decimal_result(op: Op, args: &[Expr], declared: Option<&DataType>) -> Option<(u8, i8, bool)> {
    let parts = |of: &DataType| as_decimal(of).map(|(precision, scale)| (i32::from(precision), i32::from(scale)));
    let ((p1, s1), (p2, s2)) = (parts(args[0].data_type())?, parts(args[1].data_type())?);
    let (whole, scale) = match op {
        Op::Add | Op::Subtract => ((p1 - s1).max(p2 - s2) + 1, s1.max(s2)),
        Op::Multiply => (p1 - s1 + p2 - s2 + 1, s1 + s2),
        Op::Divide => (p1 - s1 + p2, (s1 + p2 + 1).max(6)),
        _ => ((p1 - s1).min(p2 - s2), s1.max(s2)),
    };
    let least = declared.and_then(parts).map_or(0, |(_, declared)| declared).max(6).min(scale);
    Some(match whole + scale {
        precision @ ..=38 => (precision as u8, scale as i8, true),
        _ => (38, (38 - whole).max(least) as i8, false),
    })
}

fn decimals(context: &BindContext, op: Op, mut args: Vec<Expr>) -> Bound {
    let (precision, scale, roomy) = decimal_result(op, &args, context.declared).ok_or(Unbound::Arguments)?;
    let divides = matches!(op, Op::Divide | Op::Remainder);
    if context.option() == Some(DivisionType::Floor) {
        return Err("division_type FLOOR is for integers".into());
    } else if divides {
        args[1] = divisor(context, &args[1]);
    }
    let overflow = if roomy { Overflow::Error } else { overflow(context) };
    let call = context.call(move |args, rows| {
        let mode = if overflow == Overflow::Error { Mode::Ansi } else { Mode::Legacy };
        let results = arithmetic::decimal(op, &args[0], &args[1], precision, scale, mode)?;
        if overflow == Overflow::Error {
            Ok(results)
        } else {
            overflowed(op, args, rows, results.as_primitive(), overflow)
        }
    });
    let can_fail = divides || (!roomy && overflow == Overflow::Error);
    let call = call.can_fail(can_fail).adds_nulls(overflow == Overflow::Silent);
    Ok(call.apply(args, DataType::Decimal128(precision, scale)))
}

/// Settles the rows that legacy mode made null.
fn overflowed(op: Op, args: &[Value], rows: usize, results: &Decimal128Array, overflow: Overflow) -> Outcome {
    let unit = |arg: &Value| 10_f64.powi(arg.array().as_primitive::<Decimal128Type>().scale().into());
    let (read, greatest) = (<(i128, i128)>::reader(args)?, range(results.data_type()).1);
    let (values, nulls) = map::values(rows, adapter::nulls(args, rows), |row| -> Outcome<_> {
        let sign = match (op, read(row)) {
            _ if results.is_valid(row) => return Ok(Some(results.value(row))),
            (Op::Divide | Op::Remainder, (_, 0)) => return Err("division by zero".into()),
            (Op::Add, (a, b)) => a as f64 / unit(&args[0]) + b as f64 / unit(&args[1]),
            (Op::Subtract, (a, b)) => a as f64 / unit(&args[0]) - b as f64 / unit(&args[1]),
            (_, (a, b)) => (a.signum() * b.signum()) as f64,
        };
        Ok((overflow == Overflow::Saturate).then_some(if sign < 0.0 { -greatest } else { greatest }))
    })?;
    Ok(crate::array::primitive(results.data_type(), values.into(), nulls, rows)?)
}

/// `negate`, or `abs`.
fn unary(context: &BindContext, abs: bool) -> Bound {
    let [arg] = context.args();
    let (result, overflow) = (arg.data_type().clone(), overflow(context));
    let call = match overflow {
        _ if matches!(result, DataType::Decimal128(..=34, _)) => context.call(vectorized_unary(abs, Mode::Ansi)),
        // Spark's kernels round a wider decimal to 34 digits.
        _ if result.is_decimal() && abs => {
            context.call(adapter::unary(result.clone(), |x: i128| (x ^ (x >> 127)).wrapping_sub(x >> 127)))
        }
        _ if result.is_decimal() => context.call(adapter::unary(result.clone(), i128::wrapping_neg)),
        Overflow::Saturate if result.is_integer() => {
            context.call(checked::<(i128,)>(&result, overflow, move |(x,)| Ok(Some(if abs { x.abs() } else { -x }))))
        }
        Overflow::Silent => context.call(vectorized_unary(abs, Mode::Legacy)),
        _ => context.call(vectorized_unary(abs, Mode::Ansi)),
    };
    Ok(call.can_fail(result.is_integer() && overflow == Overflow::Error).apply([arg], result))
}

pub(super) fn vectorized_unary(abs: bool, mode: Mode) -> impl Kernel {
    move |args: &[Value], _| {
        let values = args[0].array().as_ref();
        Ok(if abs { arithmetic::abs(values, mode) } else { arithmetic::negate(values, mode) }?)
    }
}

fn sign(context: &BindContext) -> Bound {
    let [arg] = context.args();
    let result = arg.data_type().clone();
    if result.is_floating() {
        let call = context.call(adapter::unary(DataType::Float64, |x: f64| if x == 0.0 { x } else { x.signum() }));
        return Ok(call.apply(reals(vec![arg])?, DataType::Float64).cast(&result)?);
    }
    let result = if result.is_integer() { result } else { DataType::Decimal128(1, 0) };
    Ok(context.call(checked::<(i128,)>(&result, Overflow::Error, |(x,)| Ok(Some(x.signum())))).apply([arg], result))
}
