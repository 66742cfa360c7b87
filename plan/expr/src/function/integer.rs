//! Functions of whole numbers and of their bits.

use farro_kernels::arrow::schema::DataType;

use super::adapter::{self, checked};
use super::arithmetic::overflow;
use super::coerce::unify;
use super::context::{BindContext, Bound, Unbound};
use super::options::Overflow;
use super::registry::Function;
use crate::expr::{Call, Expr, Nulls};
use crate::signature::{Declaration, Returns, Type};

/// A decimal must have scale 0.
const WHOLE: Type = Type::OneOf(&[Type::Integer, Type::Decimal]);

pub(super) fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    vec![
        standard(&["factorial"], "1 × 2 × … × `x`, of an integer or a decimal of scale 0.")
            .takes([("x", WHOLE)], WHOLE)
            .option::<Overflow>()
            .nulls(Nulls::Added)
            .bind(factorial),
        bitwise(standard(&["bitwise_and"], "The bits set in both, of integers or decimals of scale 0."), |x, y| x & y),
        bitwise(standard(&["bitwise_or"], "The bits set in either."), |x, y| x | y),
        bitwise(standard(&["bitwise_xor"], "The bits set in just one."), |x, y| x ^ y),
        standard(&["bitwise_not"], "Every bit flipped.").takes([("x", Type::Integer)], Returns::Argument(0)).bind(
            |context| {
                let [x] = context.args();
                Ok(on_integers(context, [x.clone(), Expr::int32(-1).cast(x.data_type())?], |x, ones, _| x ^ ones))
            },
        ),
        shift(
            standard(
                &["shift_left", "bitwise_shift_left"],
                "`x << count`. As in Java, a count wraps at the width of `x`.",
            ),
            |x, by, _| x << by,
        ),
        shift(standard(&["shift_right", "bitwise_shift_right"], "`x >> count`, which keeps the sign."), |x, by, _| {
            x >> by
        }),
        shift(standard(&["shift_right_unsigned"], "`x >> count`, with zeros shifted in."), |x, by, bits| {
            ((x as u64 & u64::MAX >> (64 - bits)) >> by) as i64
        }),
    ]
}

fn is_whole(value: &Expr) -> bool {
    !matches!(value.data_type(), DataType::Decimal128(_, 1..))
}

/// Applies `compute` to two integers of one type, and to their width in bits. The result wraps.
fn on_integers(
    context: &BindContext,
    args: [Expr; 2],
    compute: impl Fn(i64, i64, u32) -> i64 + Copy + Send + Sync + 'static,
) -> Expr {
    let result = args[0].data_type().clone();
    let call = match result.clone() {
        result @ DataType::Int8 => {
            context.call(adapter::binary(result, move |x: i8, y: i8| compute(x.into(), y.into(), 8) as i8))
        }
        result @ DataType::Int16 => {
            context.call(adapter::binary(result, move |x: i16, y: i16| compute(x.into(), y.into(), 16) as i16))
        }
        result @ DataType::Int32 => {
            context.call(adapter::binary(result, move |x: i32, y: i32| compute(x.into(), y.into(), 32) as i32))
        }
        result => context.call(adapter::binary(result, move |x: i64, y: i64| compute(x, y, 64))),
    };
    call.apply(args, result)
}

fn bitwise(declaration: Declaration, combine: impl Fn(i128, i128) -> i128 + Copy + Send + Sync + 'static) -> Function {
    declaration.takes([("x", WHOLE), ("y", WHOLE)], Returns::Argument(0)).bind(move |context| {
        if !context.args.iter().all(is_whole) {
            return Err("a decimal must have scale 0".into());
        }
        let args: [_; 2] = unify(context.args.clone())?.try_into().or(Err(Unbound::Arguments))?;
        let result = args[0].data_type().clone();
        if result.is_integer() {
            return Ok(on_integers(context, args, move |x, y, _| combine(x.into(), y.into()) as i64));
        }
        let kernel = checked::<(i128, i128)>(&result, Overflow::Error, move |(x, y)| Ok(Some(combine(x, y))));
        Ok(context.call(kernel).can_fail(true).apply(args, result))
    })
}

fn shift(declaration: Declaration, shift: impl Fn(i64, u32, u32) -> i64 + Copy + Send + Sync + 'static) -> Function {
    declaration.takes([("x", Type::Integer), ("count", Type::Integer)], Returns::Argument(0)).bind(move |context| {
        let [x, count] = context.args();
        let count = count.wrapped_to(x.data_type());
        Ok(on_integers(context, [x, count], move |x, count, bits| shift(x, count as u32 % bits, bits)))
    })
}

fn factorial(context: &BindContext) -> Bound {
    let [x] = context.args();
    if !is_whole(&x) {
        return Err("a decimal must have scale 0".into());
    }
    let result = if x.data_type().is_decimal() { DataType::Decimal128(38, 0) } else { x.data_type().clone() };
    let kernel = checked::<(i128,)>(&result, overflow(context), |(n,)| match n {
        ..0 => Err(format!("{n} is negative").into()),
        // 34! is past every type, and past 128 bits.
        _ => Ok(Some((1..=n.min(34)).fold(1, i128::saturating_mul))),
    });
    Ok(context.call(kernel).can_fail(true).adds_nulls(overflow(context) == Overflow::Silent).apply([x], result))
}

pub(super) fn power(context: &BindContext) -> Bound {
    let kernel = checked::<(i128, i128)>(&DataType::Int64, overflow(context), |(base, exponent)| match base {
        0 if exponent < 0 => Err("division by zero".into()),
        _ if exponent < 0 && base.abs() > 1 => Ok(Some(0)),
        // Past 128 only the exponent's parity matters: any other base than 0, 1 and -1 has overflowed.
        _ => Ok(Some(base.saturating_pow(exponent.abs().min(128 + exponent.abs() % 2) as u32))),
    });
    Ok(context.call(kernel).can_fail(true).apply(context.args.clone(), DataType::Int64))
}

/// `a - b`, for two counts.
pub fn difference(a: Expr, b: Expr) -> Expr {
    Call::new("difference", adapter::binary(DataType::Int64, i64::wrapping_sub)).apply([a, b], DataType::Int64)
}

/// The least of some counts.
pub fn least(counts: Vec<Expr>) -> Expr {
    let kernel = adapter::binary(DataType::Int64, i64::min);
    let call = Call::new("least_count", move |args, rows| {
        let lesser = |least, next: &crate::Value| kernel(&[crate::Value::new(least, false), next.clone()], rows);
        args[1..].iter().try_fold(args[0].to_array(rows)?, lesser)
    });
    call.apply(counts, DataType::Int64)
}
