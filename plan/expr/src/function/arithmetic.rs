//! The specification's arithmetic on integers, floats and decimals.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Decimal128Type, Float64Type};
use farro_kernels::arrow::array::{Array, Decimal128Array, Float64Array, Int64Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::numeric;
use farro_kernels::spark::Mode;
use farro_kernels::spark::arithmetic::{self, Op};

use super::Overflow;
use super::coerce::{as_decimal, to_decimal, type_name, unify};
use super::datetime;
use super::directed::Rounding;
use super::rows::{self, each, exact, range, reals};
use super::site::{Bound, Kind, Site, Unbound};
use crate::expr::{Call, Comparison, Expr, Outcome, Value};

pub(super) fn overflow(site: &Site) -> Overflow {
    match site.option("overflow") {
        Some("SILENT") => Overflow::Silent,
        Some("SATURATE") => Overflow::Saturate,
        _ => Overflow::Error,
    }
}

/// `add`, `subtract`, `multiply`, `divide` or `modulus`.
pub(super) fn binary(site: &Site, op: Op) -> Bound {
    if site.args.iter().any(|arg| arg.data_type().is_temporal()) {
        return match op {
            Op::Add => datetime::shift(site, 1),
            Op::Subtract => datetime::shift(site, -1),
            Op::Multiply => datetime::multiple(site),
            _ => Err(Unbound::Arguments),
        };
    }
    let args = operands(site)?;
    match args[0].data_type() {
        DataType::Float32 | DataType::Float64 => floats(site, op, args),
        _ if site.option("rounding").is_some() => Err("the option rounding is for floats".to_owned().into()),
        DataType::Decimal128(..) => decimals(site, op, args),
        // Some producers write true division so, and only this type says that they want the fraction.
        _ if op == Op::Divide && site.declared == Some(&DataType::Float64) => floats(site, op, site.all(Kind::Real)?),
        _ => Ok(integers(site, op, args)),
    }
}

/// Two numbers of one type, or two decimals.
pub(super) fn operands(site: &Site) -> Bound<Vec<Expr>> {
    let args = site.exactly::<2>()?;
    let all = |test: fn(&DataType) -> bool| args.iter().all(|arg| test(arg.data_type()));
    if !all(DataType::is_numeric) {
        Err(Unbound::Arguments)
    } else if all(|t| as_decimal(t).is_some()) && !all(DataType::is_integer) {
        Ok(args.into_iter().map(to_decimal).collect::<Result<_, _>>()?)
    } else {
        Ok(unify(args.into())?)
    }
}

/// Whether a division by zero is to give null. An integer or a decimal has no NaN, so null stands for it.
fn null_on_zero(site: &Site) -> bool {
    matches!(site.option("on_division_by_zero").or(site.option("on_domain_error")), Some("NULL" | "NAN"))
}

/// Whether a divisor is a constant by which every integer can be divided.
fn is_safe(divisor: &Expr) -> bool {
    divisor.as_literal().and_then(|divisor| divisor.as_i64()).is_some_and(|divisor| divisor != 0 && divisor != -1)
}

/// The divisor, with null in place of zero if the options ask for that.
fn divisor(site: &Site, divisor: &Expr) -> Expr {
    if null_on_zero(site) { null_if_zero(divisor) } else { divisor.clone() }
}

pub(super) fn null_if_zero(number: &Expr) -> Expr {
    let zero = Expr::int32(0).cast(number.data_type()).expect("every number has a zero");
    Expr::if_else(number.clone().compare(Comparison::Eq, zero), Expr::null(number.data_type()), number.clone())
        .holding_once(number)
}

fn integers(site: &Site, op: Op, mut args: Vec<Expr>) -> Expr {
    let (result, overflow) = (args[0].data_type().clone(), overflow(site));
    let floor = site.option("division_type") == Some("FLOOR");
    let divides = matches!(op, Op::Divide | Op::Remainder);
    let can_fail = if divides { !is_safe(&args[1]) } else { overflow == Overflow::Error };
    if divides {
        args[1] = divisor(site, &args[1]);
    }
    let call = match (op, overflow) {
        (Op::Divide, Overflow::Error) => site.call(|args, _| Ok(numeric::div(&args[0], &args[1])?)),
        (Op::Remainder, _) if !floor => site.call(vectorized(op, Mode::Ansi)),
        (_, Overflow::Error) if !divides => site.call(vectorized(op, Mode::Ansi)),
        (_, Overflow::Silent) if !divides => site.call(vectorized(op, Mode::Legacy)),
        _ => site.call(exact(&result, overflow, move |[a, b]| match op {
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

pub(super) fn vectorized(op: Op, mode: Mode) -> impl Fn(&[Value], usize) -> Outcome + Send + Sync + 'static {
    move |args, _| Ok(arithmetic::binary(op, &args[0], &args[1], mode)?)
}

fn floats(site: &Site, op: Op, args: Vec<Expr>) -> Bound {
    let result = args[0].data_type().clone();
    let on_zero = site.option("on_division_by_zero").filter(|choice| !matches!(*choice, "IEEE" | "NAN"));
    let on_domain = site.option("on_domain_error").filter(|choice| *choice != "NAN");
    let (floor, rounding) =
        (site.option("division_type") == Some("FLOOR"), Rounding::of(site, result == DataType::Float32));
    if on_zero.is_none() && on_domain.is_none() && rounding.is_none() && !floor {
        let call = match op {
            Op::Divide => site.call(|args, _| Ok(numeric::div(&args[0], &args[1])?)),
            Op::Remainder => site.call(|args, _| Ok(numeric::rem(&args[0], &args[1])?)),
            _ => site.call(vectorized(op, Mode::Legacy)),
        };
        return Ok(call.apply(args, result));
    }
    // The result for two `f32` is the same whether it is rounded once or by way of an `f64`.
    let call = site.call(move |args, rows| {
        let (x, y) = (reals(&args[0]), reals(&args[1]));
        each::<Float64Array, _>(args, rows, |row| {
            let (x, y) = (x(row), y(row));
            let value = match op {
                Op::Add => x + y,
                Op::Subtract => x - y,
                Op::Multiply => x * y,
                Op::Divide => x / y,
                _ => x % y,
            };
            let by_zero = op == Op::Divide && y == 0.0 && !x.is_nan();
            match if by_zero { on_zero } else { on_domain.filter(|_| value.is_nan()) } {
                Some("ERROR") if y == 0.0 => Err("division by zero".into()),
                Some("ERROR") => Err(format!("{x} and {y} are outside the domain").into()),
                Some("LIMIT") => Ok(Some(f64::INFINITY.copysign(x) * y.signum())),
                Some(_) => Ok(None),
                None if floor && value != 0.0 && (value < 0.0) != (y < 0.0) => Ok(Some(value + y)),
                None => Ok(Some(rounding.map_or(value, |rounding| rounding.binary(op, x, y, value)))),
            }
        })
    });
    let choices = [on_zero, on_domain];
    let call = call.variant(type_name(&result)).can_fail(choices.contains(&Some("ERROR")));
    let call = call.adds_nulls(choices.iter().any(|choice| matches!(choice, Some("NULL"))));
    Ok(call.apply(site.all(Kind::Real)?, DataType::Float64).cast(&result)?)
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

fn decimals(site: &Site, op: Op, mut args: Vec<Expr>) -> Bound {
    let (precision, scale, roomy) = decimal_result(op, &args, site.declared).ok_or(Unbound::Arguments)?;
    let divides = matches!(op, Op::Divide | Op::Remainder);
    if site.option("division_type") == Some("FLOOR") {
        return Err("division_type FLOOR is for integers".to_owned().into());
    } else if divides {
        args[1] = divisor(site, &args[1]);
    }
    let overflow = if roomy { Overflow::Error } else { overflow(site) };
    let call = site.call(move |args, rows| {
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
    let [left, right] = [0, 1].map(|side| args[side].array().as_primitive::<Decimal128Type>());
    let greatest = range(results.data_type()).1;
    let settled = each::<Decimal128Array, _>(args, rows, |row| {
        let (a, b) = (left.value(args[0].index(row)), right.value(args[1].index(row)));
        let real = |value: i128, array: &Decimal128Array| value as f64 / 10_f64.powi(array.scale().into());
        let sign = match op {
            _ if results.is_valid(row) => return Ok(Some(results.value(row))),
            Op::Divide | Op::Remainder if b == 0 => return Err("division by zero".into()),
            Op::Add => real(a, left) + real(b, right),
            Op::Subtract => real(a, left) - real(b, right),
            _ => (a.signum() * b.signum()) as f64,
        };
        Ok((overflow == Overflow::Saturate).then_some(if sign < 0.0 { -greatest } else { greatest }))
    })?;
    Ok(Arc::new(settled.as_primitive::<Decimal128Type>().clone().with_data_type(results.data_type().clone())))
}

/// `negate`, or `abs`.
pub(super) fn unary(site: &Site, abs: bool) -> Bound {
    let [arg] = site.exactly()?;
    let (result, overflow) = (arg.data_type().clone(), overflow(site));
    let call = match overflow {
        _ if !result.is_numeric() => return Err(Unbound::Arguments),
        // Spark's kernels round a decimal to 34 digits here.
        _ if matches!(result, DataType::Decimal128(..)) => site.call(move |args, _| {
            let values = args[0].array().as_primitive::<Decimal128Type>();
            if !abs {
                return Ok(numeric::neg(values)?);
            }
            Ok(Arc::new(
                values.unary::<_, Decimal128Type>(i128::wrapping_abs).with_data_type(values.data_type().clone()),
            ))
        }),
        Overflow::Saturate if result.is_integer() => {
            site.call(exact(&result, overflow, move |[x]| Ok(Some(if abs { x.abs() } else { -x }))))
        }
        Overflow::Silent => site.call(vectorized_unary(abs, Mode::Legacy)),
        _ => site.call(vectorized_unary(abs, Mode::Ansi)),
    };
    Ok(call.can_fail(result.is_integer() && overflow == Overflow::Error).apply([arg], result))
}

pub(super) fn vectorized_unary(abs: bool, mode: Mode) -> impl Fn(&[Value], usize) -> Outcome + Send + Sync + 'static {
    move |args, _| {
        let values = args[0].array().as_ref();
        Ok(if abs { arithmetic::abs(values, mode) } else { arithmetic::negate(values, mode) }?)
    }
}

pub(super) fn sign(site: &Site) -> Bound {
    let [arg] = site.exactly()?;
    let result = arg.data_type().clone();
    if result.is_floating() {
        let call = site.call(|args, _| {
            let values = args[0].array().as_primitive::<Float64Type>();
            Ok(Arc::new(values.unary::<_, Float64Type>(|x| if x == 0.0 { x } else { x.signum() })))
        });
        return Ok(call.apply(site.of([Kind::Real])?, DataType::Float64).cast(&result)?);
    }
    let result = if result.is_integer() {
        result
    } else {
        as_decimal(&result).map(|_| DataType::Decimal128(1, 0)).ok_or(Unbound::Arguments)?
    };
    Ok(site.call(exact(&result, Overflow::Error, |[x]| Ok(Some(x.signum())))).apply([arg], result))
}

fn is_whole(data_type: &DataType) -> bool {
    matches!(as_decimal(data_type), Some((_, 0)))
}

pub(super) fn factorial(site: &Site) -> Bound {
    let [arg] = site.exactly()?;
    let result = match arg.data_type() {
        DataType::Decimal128(_, 0) => DataType::Decimal128(38, 0),
        other if other.is_integer() => other.clone(),
        _ => return Err(Unbound::Arguments),
    };
    let kernel = exact(&result, overflow(site), |[n]| match n {
        ..0 => Err(format!("{n} is negative").into()),
        // 34! is past every type, and past 128 bits.
        _ => Ok(Some((1..=n.min(34)).fold(1, i128::saturating_mul))),
    });
    Ok(site.call(kernel).can_fail(true).adds_nulls(overflow(site) == Overflow::Silent).apply([arg], result))
}

pub(super) fn integer_power(site: &Site) -> Bound {
    let kernel = exact(&DataType::Int64, overflow(site), |[base, exponent]| match base {
        0 if exponent < 0 => Err("division by zero".into()),
        _ if exponent < 0 && base.abs() > 1 => Ok(Some(0)),
        // Past 128 only the exponent's parity matters: any other base than 0, 1 and -1 has overflowed.
        _ => Ok(Some(base.saturating_pow(exponent.abs().min(128 + exponent.abs() % 2) as u32))),
    });
    Ok(site.call(kernel).can_fail(true).apply(site.of([Kind::Integer; 2])?, DataType::Int64))
}

pub(super) fn bitwise(site: &Site, combine: fn(i128, i128) -> i128) -> Bound {
    if !site.args.iter().all(|arg| is_whole(arg.data_type())) {
        return Err(Unbound::Arguments);
    }
    let args = unify(site.exactly::<2>()?.into())?;
    let result = args[0].data_type().clone();
    let call = site.call(exact(&result, Overflow::Error, move |[a, b]| Ok(Some(combine(a, b)))));
    Ok(call.can_fail(!result.is_integer()).apply(args, result))
}

pub(super) fn bitwise_not(site: &Site) -> Bound {
    let [arg] = site.exactly()?;
    let result = Some(arg.data_type().clone()).filter(DataType::is_integer).ok_or(Unbound::Arguments)?;
    Ok(site.call(exact(&result, Overflow::Silent, |[x]| Ok(Some(!x)))).apply([arg], result))
}

/// A shift of the value by the count, given the value's width in bits. As in Java, the count wraps at that width.
pub(super) fn shift(site: &Site, shift: fn(i128, u32, u32) -> i128) -> Bound {
    let [value, count] = site.exactly()?;
    let result = Some(value.data_type().clone()).filter(DataType::is_integer).ok_or(Unbound::Arguments)?;
    let bits = 8 * result.primitive_width().unwrap_or(8) as u32;
    let kernel =
        exact(&result, Overflow::Silent, move |[value, count]| Ok(Some(shift(value, count as u32 % bits, bits))));
    Ok(site.call(kernel).apply([value, Kind::Integer.accept(&count)?], result))
}

/// `a - b`, for two counts.
pub fn difference(a: Expr, b: Expr) -> Expr {
    Call::new("difference", vectorized(Op::Subtract, Mode::Legacy)).apply([a, b], DataType::Int64)
}

/// The least of some counts.
pub fn least(counts: Vec<Expr>) -> Expr {
    let call = Call::new("least_count", |args, rows| {
        each::<Int64Array, _>(args, rows, |row| Ok(args.iter().map(|count| rows::integers(count)(row)).min()))
    });
    call.apply(counts, DataType::Int64)
}
