//! Brings values that meet to a common type.

use farro_kernels::arrow::schema::{DataType, IntervalUnit};

use super::cast::{Loss, loss};
use super::datetime::interval::interval_order;
use crate::expr::{Expr, Literal, Op};
use crate::types::{as_decimal, common_type, type_name};

/// The expressions, cast to their common type.
pub fn unify(exprs: Vec<Expr>) -> Result<Vec<Expr>, String> {
    let Some(first) = exprs.first() else { return Ok(exprs) };
    let common = exprs.iter().try_fold(first.data_type().clone(), |common, expr| {
        common_type(&common, expr.data_type())
            .ok_or_else(|| format!("{} and {} have no common type", type_name(&common), type_name(expr.data_type())))
    })?;
    exprs.into_iter().map(|expr| expr.cast(&common)).collect()
}

/// Two operands in a form that the comparisons take. A constant moves to the other operand's type where it can do so
/// exactly: that saves a cast of every row, and leaves a bare column for the scan's statistics.
pub fn comparable(left: Expr, right: Expr) -> Result<[Expr; 2], String> {
    if has_map(left.data_type()) {
        return Err(format!("values of type {} cannot be compared", type_name(left.data_type())));
    }
    let (left, right) = (spelled_for(left.clone(), &right), spelled_for(right, &left));
    let unified = |left, right| unify(vec![left, right]).map(|pair| [pair[0].clone(), pair[1].clone()]);
    match common_type(left.data_type(), right.data_type()) {
        Some(DataType::Interval(IntervalUnit::MonthDayNano)) => {
            return Ok(unified(left, right)?.each_ref().map(interval_order));
        }
        // Floats are compared as floats, so a cast to one must stay.
        None | Some(DataType::Float32 | DataType::Float64) => return unified(left, right),
        Some(_) => {}
    }
    let (left, right) = (unwidened(left), unwidened(right));
    if let Some(constant) = exactly_as(&right, left.data_type()) {
        Ok([left, constant])
    } else if let Some(constant) = exactly_as(&left, right.data_type()) {
        Ok([constant, right])
    } else if [&left, &right].iter().any(|side| matches!(side.data_type(), DataType::Decimal128(..))) {
        // Decimals of any two scales are compared as they are, where a common type could overflow.
        Ok([to_decimal(left)?, to_decimal(right)?])
    } else {
        unified(left, right)
    }
}

/// As in SQL, a constant string that is compared with a date or a time spells one.
fn spelled_for(value: Expr, other: &Expr) -> Expr {
    let spells = other.data_type().is_temporal() && *value.data_type() == DataType::Utf8View;
    let parsed = spells.then(|| value.clone().cast(other.data_type()).ok()).flatten();
    // A date would drop the time of day that the string may have.
    let whole = *other.data_type() != DataType::Date32
        || value.as_literal().and_then(Literal::as_str).is_none_or(|text| !text.contains(':'));
    parsed.filter(|parsed| whole && parsed.as_literal().is_some()).unwrap_or(value)
}

fn has_map(data_type: &DataType) -> bool {
    match data_type {
        DataType::Map(..) => true,
        DataType::List(item) => has_map(item.data_type()),
        DataType::Struct(fields) => fields.iter().any(|field| has_map(field.data_type())),
        _ => false,
    }
}

/// An integer or a decimal as a decimal.
pub(super) fn to_decimal(expr: Expr) -> Result<Expr, String> {
    let Some((precision, scale)) = as_decimal(expr.data_type()) else { return Ok(expr) };
    expr.cast(&DataType::Decimal128(precision, scale))
}

/// The expression under casts that only make an integer or a decimal wider.
fn unwidened(expr: Expr) -> Expr {
    match (expr.op(), expr.args()) {
        (Op::Call(call), [inner])
            if call.name == "cast"
                && as_decimal(inner.data_type()).is_some()
                && as_decimal(expr.data_type()).is_some()
                && loss(inner.data_type(), expr.data_type()) == Loss::None =>
        {
            unwidened(inner.clone())
        }
        _ => expr,
    }
}

/// A literal in another type, if that loses nothing.
fn exactly_as(literal: &Expr, target: &DataType) -> Option<Expr> {
    literal.as_literal()?;
    let converted = literal.clone().cast(target).ok()?;
    (converted.clone().cast(literal.data_type()).ok()? == *literal).then_some(converted)
}
