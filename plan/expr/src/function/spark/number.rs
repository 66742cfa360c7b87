//! Arithmetic.

use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::Mode;
use farro_kernels::spark::arithmetic::{self, Op};
use farro_kernels::spark::order;

use super::cast::converted;
use super::{mode, partial};
use crate::expr::{Call, Value};
use crate::function::arithmetic::{null_if_zero, operands, vectorized, vectorized_unary};
use crate::function::site::{Bound, Kind, Site, Unbound};

pub fn binary(site: &Site, op: Op) -> Bound {
    let ((mode, label), mut args) = (mode(site), operands(site)?);
    let derived = arithmetic::result_type(op, args[0].data_type(), args[1].data_type());
    let (call, result) = match (derived.or(Err(Unbound::Arguments))?, site.declared) {
        // Spark's settings decide how many digits a result keeps, so the plan has the last word.
        (DataType::Decimal128(..), Some(&DataType::Decimal128(precision, scale))) => {
            let kernel =
                move |args: &[Value], _| Ok(arithmetic::decimal(op, &args[0], &args[1], precision, scale, mode)?);
            (Call::new(site.name, kernel), DataType::Decimal128(precision, scale))
        }
        (derived, _) => (Call::new(site.name, vectorized(op, mode)), derived),
    };
    let divides = !matches!(op, Op::Add | Op::Subtract | Op::Multiply);
    let total = !divides && (result.is_floating() || (result.is_integer() && mode == Mode::Legacy));
    if divides && mode != Mode::Ansi && args[0].can_fail() {
        // Where a zero divisor gives null, Spark does not evaluate the dividend.
        args[1] = null_if_zero(&args[1]);
    }
    let call = if total { call } else { partial(call, mode) }.variant(label);
    Ok(Call { last_operand_first: divides, ..call }.apply(args, result))
}

/// Rounds a double half up by the digits that Java prints for it.
pub fn round(site: &Site) -> Bound {
    let [value, places] = site.of([Kind::Real, Kind::Integer])?;
    let places = places.as_literal().and_then(|places| places.as_i64());
    let scale = places.filter(|places| (0..=20).contains(places)).ok_or(Unbound::Arguments)?;
    let legacy = |value, to| converted(value, &to, (Mode::Legacy, "spark legacy"));
    let rounded = legacy(legacy(value.clone(), DataType::Decimal128(38, scale as i8))?, DataType::Float64)?;
    // A double too large for that decimal is whole already.
    Ok(rounded.or_else(value.clone()).holding_once(&value))
}

pub fn unary(site: &Site, abs: bool) -> Bound {
    let ((mode, label), [arg]) = (mode(site), site.exactly()?);
    let result = Some(arg.data_type().clone()).filter(DataType::is_numeric).ok_or(Unbound::Arguments)?;
    let call = Call::new(site.name, vectorized_unary(abs, mode)).variant(label);
    let call = match result {
        // Spark rounds a decimal to 34 digits here, and a carry out of its type is an error in legacy mode too.
        DataType::Decimal128(35.., _) => call.can_fail(mode != Mode::Try).adds_nulls(mode == Mode::Try),
        _ if result.is_integer() && mode != Mode::Legacy => partial(call, mode),
        _ => call,
    };
    Ok(call.apply([arg], result))
}

pub fn normalize(site: &Site) -> Bound {
    let [value] = site.exactly()?;
    let result = value.data_type().clone();
    Ok(site.call(|args, _| Ok(order::normalize(args[0].array())?)).apply([value], result))
}
