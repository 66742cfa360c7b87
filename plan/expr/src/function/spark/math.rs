//! Mathematics.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::Operand;
use farro_kernels::slice::round::Rounding;
use farro_kernels::spark::Mode;
use farro_kernels::spark::float::Digits;
use farro_kernels::spark::math::{self, NumberFormat, NumberPattern};
use farro_kernels::text::Text;

use super::cast::digits;
use super::{mode, partial, with_mode};
use crate::expr::{Expr, Nulls, Value};
use crate::function::adapter::{self, checked, native};
use crate::function::context::{BindContext, Bound};
use crate::function::options::{Overflow, choice};
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};

choice!(enum Formula = "formula" { Textbook = "TEXTBOOK", Fdlibm = "FDLIBM" });

const X: (&str, Type) = ("x", Type::Float64);
const COUNT: Type = Type::Constant(&Type::Int64);
const PATTERN: (&str, Type) = ("pattern", Type::Constant(&Type::String));

const ROUNDED: &str = "scale = max(0, min(S1, integer_parameter(places)))
precision = min(max(P1 - S1 + 1 + scale, 1 - integer_parameter(places)), 38)
decimal?<precision, scale>";

#[expect(clippy::redundant_closure, reason = "a function is sure to be inlined into its loop only through a closure")]
pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    let of_one = |name, description, compute: fn(f64) -> f64| {
        spark(name, description).parameters::<(f64,)>(["x"]).map(move |(x,)| compute(x))
    };
    let by_formula = |name, description, textbook: fn(f64) -> f64, fdlibm: fn(f64) -> f64| {
        spark(name, description).option::<Formula>().parameters::<(f64,)>(["x"]).bind(move |context| {
            let compute = if context.option() == Some(Formula::Fdlibm) { fdlibm } else { textbook };
            Ok(context.map(move |(x,)| compute(x)))
        })
    };
    let of_two = |name, description, names, compute: fn(f64, f64) -> f64| {
        spark(name, description).parameters::<(f64, f64)>(names).map(move |(a, b)| compute(a, b))
    };
    let of_integer = |name, description| spark(name, description).parameters::<(i64,)>(["x"]);
    let (places, layout) = (("places", COUNT), ["least_places", "most_places", "least_whole", "group"]);
    vec![
        with_mode("round", "`x` rounded to `places`, which may be negative; by default half up. A float counts as the `digits` that Java prints for it as a double.")
            .takes([("x", Type::Decimal), places], Returns::Derived(Type::Decimal, ROUNDED.into()))
            .takes([("x", Type::Number), places], Returns::Argument(0))
            .option_among(&[Rounding::TieAwayFromZero, Rounding::TieToEven, Rounding::Ceiling, Rounding::Floor])
            .option::<Digits>()
            .bind(round),
        vectorized(spark("rint", "The nearest whole number, or of two the even one."), #[inline(always)] |x| x.round_ties_even()),
        vectorized(spark("sign", "1 or -1, or `x` if that is a zero or NaN."), math::sign),
        vectorized(spark("degrees", "Radians as degrees."), f64::to_degrees),
        vectorized(spark("radians", "Degrees as radians."), f64::to_radians),
        vectorized(spark("exp", "e to the power `x`. Like all real functions here, it has the bits of Java's `StrictMath`."), #[inline(always)] |x| math::exp(x)),
        of_one("expm1", "`exp(x) - 1`.", math::expm1),
        logarithm(spark("ln", "The natural logarithm. Like the others, it is null from its pole down."), 0.0, #[inline(always)] |x| math::ln(x)),
        logarithm(spark("log2", "The logarithm to base 2."), 0.0, #[inline(always)] |x| math::log2(x)),
        logarithm(spark("log10", "The logarithm to base 10."), 0.0, #[inline(always)] |x| math::log10(x)),
        logarithm(spark("log1p", "`ln(1 + x)`."), -1.0, math::log1p),
        spark("log", "The logarithm to `base`.").parameters::<(f64, f64)>(["base", "x"]).map(|(base, x)| math::log(base, x)),
        of_two("pow", "`x` to the power `y`.", ["x", "y"], math::pow),
        of_one("cbrt", "The cube root.", math::cbrt),
        of_two("hypot", "The distance of the point (`x`, `y`) from the origin.", ["x", "y"], math::hypot),
        of_one("asin", "The inverse sine.", math::asin),
        of_one("acos", "The inverse cosine.", math::acos),
        of_one("atan", "The inverse tangent.", math::atan),
        of_two("atan2", "The angle of the point (`x`, `y`).", ["y", "x"], math::atan2),
        of_one("sinh", "The hyperbolic sine.", math::sinh),
        of_one("cosh", "The hyperbolic cosine.", math::cosh),
        of_one("tanh", "The hyperbolic tangent.", math::tanh),
        by_formula("asinh", "The inverse hyperbolic sine.", math::asinh, math::asinh_precise),
        by_formula("acosh", "The inverse hyperbolic cosine.", math::acosh, math::acosh_precise),
        of_one("atanh", "The inverse hyperbolic tangent.", math::atanh),
        spark("nanvl", "`x`, or `y` where `x` is NaN.")
            .takes([("x", Type::Float), ("y", Type::Float)], Returns::Argument(0))
            .nulls(Nulls::Handled)
            .bind(|context| {
                let [x, y] = context.args();
                Ok(Expr::if_else(super::arithmetic::is_nan(x.clone())?, y.cast(x.data_type())?, x.clone()).sharing(&x))
            }),
        spark("factorial", "The factorial of 0 to 20, and otherwise null.").parameters::<(i32,)>(["n"]).map(|(n,)| math::factorial(n)),
        spark("width_bucket", "Which of `count` equal parts of the way from `start` to `end` has `x`, from 1. It is 0 before the way, and `count + 1` from its end on.")
            .parameters::<(f64, f64, f64, i64)>(["x", "start", "end", "count"])
            .map(|(x, start, end, count)| math::width_bucket(x, start, end, count)),
        spark("bit_count", "The bits that are set in `x` as an `i64`.")
            .takes([("x", Type::OneOf(&[Type::Integer, Type::Boolean]))], Type::Int32)
            .bind(|context| {
                let call = context.call(adapter::unary(DataType::Int32, |x: i64| x.count_ones() as i32));
                Ok(call.apply([context.args[0].clone().cast(&DataType::Int64)?], DataType::Int32))
            }),
        spark("bit_get", "A bit of `x`, counted from 0 at the lowest, as an `i8`. A position outside the type is an error.")
            .takes([("x", Type::Integer), ("position", Type::Int32)], Type::Integer)
            .bind(bit_get),
        of_integer("bitmap_bucket_number", "Which of a series of bitmaps of 32,768 bits has the bit for `x`.")
            .map(|(x,)| math::bitmap_bucket_number(x)),
        of_integer("bitmap_bit_position", "Where that bitmap has it.").map(|(x,)| math::bitmap_bit_position(x)),
        spark("bitmap_count", "The bits that are set in the bytes.")
            .parameters::<(Text,)>(["bitmap"])
            .map(|(bitmap,)| math::bitmap_count(bitmap.bytes())),
        of_integer("bin", "The 64 bits of `x`, without the leading zeros.").write(|(x,), out| math::bin(x, out)),
        with_mode("conv", "The 64-bit number that `text` starts with in the base `from`, in the base `to`. It has a sign only if `to` is negative.")
            .takes([("text", Type::Text), ("from", Type::Int32), ("to", Type::Int32)], Type::Text)
            .bind(conv),
        spark("format_number", "`x` rounded half to even, with so many digits after and before the point, and a comma between groups of `group`. A float takes at most 2 places.")
            .takes([("x", Type::Number)].into_iter().chain(layout.map(|name| (name, COUNT))), Type::Text)
            .bind(format_number),
        with_mode("to_number", "The decimal that `text` spells by a `pattern` such as `S$999,999.00`, which must have a digit before its point.")
            .takes([("text", Type::Text), PATTERN], Type::Decimal)
            .bind(to_number),
        spark("to_char", "`x` as text by such a pattern.").takes([("x", Type::Decimal), PATTERN], Type::Text).bind(to_char),
    ]
}

fn vectorized(declaration: Declaration, compute: impl Fn(f64) -> f64 + Copy + Send + Sync + 'static) -> Function {
    declaration.takes([X], Type::Float64).bind(move |context| {
        Ok(context.call(adapter::unary(DataType::Float64, compute)).apply(context.args.clone(), DataType::Float64))
    })
}

fn logarithm(
    declaration: Declaration,
    pole: f64,
    compute: impl Fn(f64) -> f64 + Copy + Send + Sync + 'static,
) -> Function {
    declaration.takes([X], Type::Float64).nulls(Nulls::Added).bind(move |context| {
        let call =
            context.call(move |args, _| Ok(Arc::new(math::logarithms(args[0].array().as_primitive(), pole, compute))));
        Ok(call.adds_nulls(true).apply(context.args.clone(), DataType::Float64))
    })
}

fn round(context: &BindContext) -> Bound {
    let ([x, _], mode, digits) = (context.args(), mode(context), digits(context));
    let places = context.integer(1).and_then(|places| places.try_into().ok()).ok_or("the places must fit 16 bits")?;
    let (rule, result) =
        (context.option().unwrap_or(Rounding::TieAwayFromZero), math::rounded_type(x.data_type(), places));
    let overflows = match result {
        DataType::Decimal128(precision, _) => places < 0 && precision == 38,
        _ => places < 0 && result.is_integer() && mode != Mode::Legacy,
    };
    let call = context.call(move |args, _| Ok(math::round(args[0].array(), places, rule, mode, digits)?));
    Ok(call.can_fail(overflows && mode != Mode::Try).adds_nulls(overflows && mode == Mode::Try).apply([x], result))
}

fn bit_get(context: &BindContext) -> Bound {
    let bits = 0..8 * context.args[0].data_type().primitive_width().expect("it is an integer") as i32;
    let is_safe = context.integer(1).is_some_and(|position| bits.contains(&(position as i32)));
    let kernel =
        checked::<(i128, i32)>(&DataType::Int8, Overflow::Error, move |(x, position)| match bits.contains(&position) {
            true => Ok(Some(x >> position & 1)),
            false => Err(format!("there is no bit {position}").into()),
        });
    Ok(context.call(kernel).can_fail(!is_safe).apply(context.args.clone(), DataType::Int8))
}

fn conv(context: &BindContext) -> Bound {
    fn base(of: &Value) -> Operand<'_, i32> {
        if of.is_scalar() { Operand::Scalar(native(of.array())[0]) } else { Operand::Array(native(of.array())) }
    }
    let mode = mode(context);
    let call = context.call(move |args, rows| {
        Ok(math::conv(&args[0], [base(&args[1]), base(&args[2])], rows, adapter::nulls(args, rows), mode)?)
    });
    Ok(call.can_fail(mode == Mode::Ansi).adds_nulls(true).apply(context.args.clone(), DataType::BinaryView))
}

fn format_number(context: &BindContext) -> Bound {
    let count =
        |at| context.integer(at).and_then(|count| u8::try_from(count).ok()).ok_or("each count must be from 0 to 255");
    let (format, x) = (NumberFormat::new(count(1)?, count(2)?, count(3)?, count(4)?), &context.args[0]);
    let (call, x) = if x.data_type().is_floating() {
        if count(2)? > NumberFormat::DOUBLE_PLACES {
            return Err("a float takes at most 2 places".into());
        }
        let call = context.call(move |args, rows| {
            adapter::written::<(f64,)>(args, rows, &DataType::BinaryView, |(x,), out| {
                format.double(x, out);
                Ok(())
            })
        });
        (call, x.clone().cast(&DataType::Float64)?)
    } else {
        let scale = if let DataType::Decimal128(_, scale) = *x.data_type() { scale } else { 0 };
        let call = context.call(move |args, rows| {
            adapter::written::<(i128,)>(args, rows, &DataType::BinaryView, |(x,), out| {
                format.decimal(x, scale, out);
                Ok(())
            })
        });
        (call, x.clone())
    };
    Ok(call.apply([x], DataType::BinaryView))
}

fn pattern(context: &BindContext) -> Bound<NumberPattern> {
    Ok(context
        .string(1)
        .and_then(NumberPattern::new)
        .ok_or("the pattern is not one of 1 to 38 digits, with one before the point")?)
}

fn to_number(context: &BindContext) -> Bound {
    let (pattern, mode) = (pattern(context)?, mode(context));
    let result = DataType::Decimal128(pattern.decimal_type().precision(), pattern.decimal_type().scale());
    let kernel = checked::<(Text,)>(&result, Overflow::Error, move |(text,)| match pattern.parse(text.bytes()) {
        None if mode == Mode::Ansi => Err("the text does not match the pattern".into()),
        value => Ok(value),
    });
    Ok(partial(context.call(kernel), mode).apply([context.args[0].clone()], result))
}

fn to_char(context: &BindContext) -> Bound {
    let (pattern, [x, _]) = (pattern(context)?, context.args());
    let DataType::Decimal128(_, scale @ 0..) = *x.data_type() else { return Err("the scale is negative".into()) };
    let call = context.call(move |args, rows| {
        adapter::written::<(i128,)>(args, rows, &DataType::BinaryView, |(x,), out| {
            pattern.print(x, scale as u8, out);
            Ok(())
        })
    });
    Ok(call.apply([x], DataType::BinaryView))
}
