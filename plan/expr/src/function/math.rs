//! Functions of real numbers. They are computed in 64 bits, and rounded once more if every argument has 32.

use std::num::NonZeroU8;
use std::sync::Arc;

use farro_kernels::arrow::array::Float64Array;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::arithmetic;
use farro_kernels::slice::round::Rounding;

use super::adapter::{self, native};
use super::context::{BindContext, Bound};
use super::directed::{self, Directed};
use super::integer;
use super::options::{DomainError, Overflow, choice};
use super::registry::Function;
use crate::expr::{Call, Expr, Kernel, Nulls, Outcome, Value};
use crate::signature::{Declaration, Signature, Type};

choice!(enum ComplexResult = "complex_number_result" { Nan = "NAN", Error = "ERROR" });
choice!(enum LogOfZero = "on_log_zero" { MinusInfinity = "MINUS_INFINITY", Nan = "NAN", Error = "ERROR" });

const X: (&str, Type) = ("x", Type::Float64);
const Y: (&str, Type) = ("y", Type::Float64);

pub(super) fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    // The maths library's functions have no other rounding.
    let real = |names, description| {
        standard(names, description).option_among(&[Rounding::TieToEven]).option::<DomainError>().nulls(Nulls::Added)
    };
    let log = |names, description| real(names, description).option::<LogOfZero>();
    let test = |declaration: Declaration| declaration.parameters::<(f64,)>(["x"]);
    vec![
        standard(&["sqrt"], "The square root. That of a negative integer is null, and of a negative decimal an error.")
            .takes([X], Type::Float)
            .option_among(directed::RULES)
            .option::<DomainError>()
            .nulls(Nulls::Added)
            .bind(sqrt),
        standard(
            &["power", "pow"],
            "`x` to the power `y`. That of two integers is an `i64`, unless the plan declares an `fp64`.",
        )
        .takes([("x", Type::Number), ("y", Type::Number)], Type::Number)
        .option::<Overflow>()
        .option::<ComplexResult>()
        .bind(|context| {
            let is_whole = context.args.iter().all(|arg| arg.data_type().is_integer());
            if is_whole && context.declared != Some(&DataType::Float64) {
                integer::power(context)
            } else {
                power(context)
            }
        }),
        of_one(real(&["cbrt"], "The cube root."), f64::cbrt),
        of_one(real(&["exp"], "e to the power `x`."), f64::exp),
        of_one(real(&["sin"], "The sine."), f64::sin),
        of_one(real(&["cos"], "The cosine."), f64::cos),
        of_one(real(&["tan"], "The tangent."), f64::tan),
        of_one(real(&["cot"], "The cotangent."), |x| 1.0 / x.tan()),
        of_one(real(&["sinh"], "The hyperbolic sine."), f64::sinh),
        of_one(real(&["cosh"], "The hyperbolic cosine."), f64::cosh),
        of_one(real(&["tanh"], "The hyperbolic tangent."), f64::tanh),
        of_one(real(&["asin"], "The inverse sine."), f64::asin),
        of_one(real(&["acos"], "The inverse cosine."), f64::acos),
        of_one(real(&["atan"], "The inverse tangent."), f64::atan),
        of_one(real(&["asinh"], "The inverse hyperbolic sine."), libm::asinh),
        of_one(real(&["acosh"], "The inverse hyperbolic cosine."), |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
        of_one(real(&["atanh"], "The inverse hyperbolic tangent."), libm::atanh),
        real(&["atan2"], "The angle of the point (`x`, `y`).")
            .takes([Y, X], Type::Float)
            .bind(|context| binary(context, f64::atan2)),
        of_one(real(&["radians"], "Degrees as radians."), f64::to_radians),
        of_one(real(&["degrees"], "Radians as degrees."), f64::to_degrees),
        of_one(log(&["ln"], "The natural logarithm."), f64::ln),
        of_one(log(&["log2"], "The logarithm to base 2."), f64::log2),
        of_one(log(&["log10"], "The logarithm to base 10."), f64::log10),
        of_one(log(&["log1p"], "The natural logarithm of 1 + `x`."), f64::ln_1p),
        log(&["logb"], "The logarithm to `base`, or to 10.")
            .signature(Signature::new([X, ("base", Type::Float64)], Type::Float).optional(1))
            .bind(
                |context| {
                    if context.args.len() == 1 { unary(context, None, f64::log10) } else { binary(context, f64::log) }
                },
            ),
        standard(&["pi"], "π.")
            .takes([], Type::Float)
            .bind(|_| Ok(Expr::literal(Arc::new(Float64Array::from(vec![std::f64::consts::PI]))))),
        test(standard(&["is_nan", "isnan"], "Whether `x` is NaN.")).map(|(x,)| x.is_nan()),
        test(standard(&["is_finite"], "Whether `x` is neither infinite nor NaN.")).map(|(x,)| x.is_finite()),
        test(standard(&["is_infinite"], "Whether `x` is infinite.")).map(|(x,)| x.is_infinite()),
    ]
}

/// What becomes of a result that has no real value, where that is not what the hardware gives.
#[derive(Clone, Copy, PartialEq)]
enum Undefined {
    Nan,
    Null,
    Raise,
}

/// What the options ask for outside the domain, and for an infinity from finite arguments.
fn undefined(context: &BindContext, by_default: Option<Undefined>) -> [Option<Undefined>; 2] {
    let on_domain = match (context.option(), context.option()) {
        (Some(DomainError::Error), _) | (None, Some(ComplexResult::Error)) => Some(Undefined::Raise),
        (Some(DomainError::Null | DomainError::None), _) => Some(Undefined::Null),
        (None, None) => by_default,
        _ if by_default == Some(Undefined::Null) => by_default,
        _ => Some(Undefined::Nan),
    };
    let on_zero = match context.option() {
        Some(LogOfZero::Error) => Some(Undefined::Raise),
        Some(LogOfZero::Nan) => Some(Undefined::Nan),
        _ => None,
    };
    [on_domain, on_zero]
}

/// Applies `plain`, or where the options ask for more than that, `compute` on each row's one or two arguments.
fn apply(
    context: &BindContext,
    by_default: Option<Undefined>,
    plain: impl Kernel,
    compute: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> Bound {
    let call = match undefined(context, by_default) {
        [None, None] => context.call(plain),
        choices => checked(context, choices, Box::new(compute)),
    };
    let args = context.args.iter().map(|arg| arg.clone().cast(&DataType::Float64));
    let value = call.apply(args.collect::<Result<Vec<_>, _>>()?, DataType::Float64);
    let is_narrow = context.given.iter().all(|arg| *arg.data_type() == DataType::Float32);
    Ok(if is_narrow { value.cast(&DataType::Float32)? } else { value })
}

fn checked(
    context: &BindContext,
    choices @ [on_domain, on_zero]: [Option<Undefined>; 2],
    compute: Box<dyn Fn(f64, f64) -> f64 + Send + Sync>,
) -> Call {
    let call = context.call(move |args, rows| {
        let pair = [args[0].clone(), args[args.len() - 1].clone()];
        adapter::values::<(f64, f64), _>(&pair, rows, |(x, y)| {
            let value = compute(x, y);
            let choice = match value {
                _ if value.is_nan() && !x.is_nan() && !y.is_nan() => on_domain,
                _ if value.is_infinite() && y.is_finite() => on_zero,
                _ => None,
            };
            match choice {
                None => Ok(Some(value)),
                Some(Undefined::Nan) => Ok(Some(f64::NAN)),
                Some(Undefined::Null) => Ok(None),
                Some(Undefined::Raise) if args.len() == 1 => Err(format!("{x} is outside the domain").into()),
                Some(Undefined::Raise) => Err(format!("{x}, {y} is outside the domain").into()),
            }
        })
    });
    call.can_fail(choices.contains(&Some(Undefined::Raise))).adds_nulls(choices.contains(&Some(Undefined::Null)))
}

fn of_one(declaration: Declaration, compute: fn(f64) -> f64) -> Function {
    // A call of the maths library costs more than to skip a null.
    let plain = move |args: &[Value], rows| adapter::values::<(f64,), _>(args, rows, |(x,)| Ok(Some(compute(x))));
    declaration.takes([X], Type::Float).bind(move |context| apply(context, None, plain, move |x, _| compute(x)))
}

fn unary(
    context: &BindContext,
    by_default: Option<Undefined>,
    compute: impl Fn(f64) -> f64 + Copy + Send + Sync + 'static,
) -> Bound {
    apply(context, by_default, adapter::unary(DataType::Float64, compute), move |x, _| compute(x))
}

fn binary(context: &BindContext, compute: fn(f64, f64) -> f64) -> Bound {
    let plain =
        move |args: &[Value], rows| adapter::values::<(f64, f64), _>(args, rows, |(x, y)| Ok(Some(compute(x, y))));
    apply(context, None, plain, compute)
}

fn power(context: &BindContext) -> Bound {
    /// The kernel's time grows with the exponent, and the maths library's does not.
    const GREATEST: u8 = 8;
    let exponent = context.args[1].clone().cast(&DataType::Float64)?;
    let constant = exponent.as_literal().filter(|value| !value.has_null()).map(|value| native::<f64>(value.array())[0]);
    let Some(whole) = (1..=GREATEST).find(|&whole| constant == Some(whole.into())).and_then(NonZeroU8::new) else {
        return binary(context, f64::powf);
    };
    let plain = move |args: &[Value], rows| -> Outcome {
        let (bases, mut powers) = (args[0].array(), vec![0.0; rows]);
        arithmetic::power(native(bases), whole, &mut powers)?;
        Ok(Arc::new(Float64Array::new(powers.into(), bases.nulls().cloned())))
    };
    apply(context, None, plain, f64::powf)
}

/// The specification has a negative decimal raise, and its cases have a negative integer give null where NaN is asked.
fn sqrt(context: &BindContext) -> Bound {
    let given = context.given[0].data_type();
    let by_default =
        if given.is_decimal() { Some(Undefined::Raise) } else { given.is_integer().then_some(Undefined::Null) };
    match Directed::of(context, *given == DataType::Float32) {
        None => unary(context, by_default, f64::sqrt),
        Some(rounding) if given.is_floating() => unary(context, by_default, move |x| rounding.sqrt(x)),
        Some(_) => Err("only a float's root can be rounded otherwise than to even".into()),
    }
}
