//! Common types. The specification wants equal types wherever two values meet, and producers do not always oblige.

use farro_kernels::arrow::schema::{DataType, IntervalUnit, TimeUnit};

use super::cast::{Loss, loss};
use super::datetime::interval::interval_order;
use super::nested::struct_fields;
use crate::expr::{Expr, Literal, Op};
use crate::types::zone::{common_label, in_utc};

/// The digits after the point in a time of this unit.
pub(super) fn digits(unit: &TimeUnit) -> u32 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

/// A type as Substrait spells it.
pub fn type_name(data_type: &DataType) -> String {
    use DataType::*;
    match data_type {
        Boolean => "boolean".into(),
        Int8 | Int16 | Int32 | Int64 => data_type.to_string().replace("Int", "i"),
        Float32 | Float64 => data_type.to_string().replace("Float", "fp"),
        Utf8View => "string".into(),
        BinaryView => "binary".into(),
        FixedSizeBinary(length) => format!("fixedbinary<{length}>"),
        Decimal128(precision, scale) => format!("decimal<{precision},{scale}>"),
        Date32 => "date".into(),
        Time32(unit) | Time64(unit) => format!("precision_time<{}>", digits(unit)),
        Timestamp(unit, None) => format!("precision_timestamp<{}>", digits(unit)),
        Timestamp(unit, Some(_)) => format!("precision_timestamp_tz<{}>", digits(unit)),
        Duration(unit) => format!("interval_day<{}>", digits(unit)),
        Interval(IntervalUnit::YearMonth) => "interval_year".into(),
        Interval(_) => "interval_compound".into(),
        List(item) => format!("list<{}>", type_name(item.data_type())),
        Map(entries, _) => type_name(entries.data_type()).replacen("struct", "map", 1),
        Struct(fields) => {
            format!(
                "struct<{}>",
                fields.iter().map(|field| type_name(field.data_type())).collect::<Vec<_>>().join(", ")
            )
        }
        other => other.to_string(),
    }
}

/// The precision and scale of the smallest decimal that holds every value of an integer or a decimal.
pub(super) fn as_decimal(data_type: &DataType) -> Option<(u8, i8)> {
    match data_type {
        DataType::Int8 => Some((3, 0)),
        DataType::Int16 => Some((5, 0)),
        DataType::Int32 => Some((10, 0)),
        DataType::Int64 => Some((19, 0)),
        DataType::Decimal128(precision, scale) => Some((*precision, *scale)),
        _ => None,
    }
}

/// The least and the greatest value of a type that is stored as a signed integer.
pub(super) fn range(data_type: &DataType) -> (i128, i128) {
    let greatest = match data_type {
        DataType::Decimal128(precision, _) => 10_i128.pow((*precision).into()) - 1,
        other => i128::MAX >> (128 - 8 * other.primitive_width().unwrap_or(16)),
    };
    (if matches!(data_type, DataType::Decimal128(..)) { -greatest } else { -greatest - 1 }, greatest)
}

/// The type in which values of both types can meet.
pub fn common_type(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    Some(match (a, b) {
        _ if a == b || (a.is_nested() && a.equals_datatype(b)) => a.clone(),
        _ if a.is_integer() && b.is_integer() => std::cmp::max_by_key(a, b, |t| t.primitive_width()).clone(),
        (Float32 | Float64, other) | (other, Float32 | Float64) if other.is_numeric() => Float64,
        (wide @ Timestamp(..), Date32 | Date64) | (Date32 | Date64, wide @ Timestamp(..)) => wide.clone(),
        (Date32, Date64) | (Date64, Date32) => Date64,
        (Interval(_), Interval(_) | Duration(_)) | (Duration(_), Interval(_)) => Interval(IntervalUnit::MonthDayNano),
        (Struct(ours), Struct(theirs)) if ours.len() == theirs.len() => {
            let common = ours.iter().zip(theirs).map(|(a, b)| common_type(a.data_type(), b.data_type()));
            Struct(struct_fields(common.collect::<Option<Vec<_>>>()?))
        }
        (Timestamp(a_unit, a_zone), Timestamp(b_unit, b_zone)) => {
            Timestamp(*a_unit.max(b_unit), common_label(a_zone, b_zone))
        }
        _ if a.is_nested() && in_utc(a).equals_datatype(&in_utc(b)) => {
            if in_utc(a) == *a {
                b.clone()
            } else {
                a.clone()
            }
        }
        (Duration(x) | Time32(x) | Time64(x), Duration(y) | Time32(y) | Time64(y))
            if matches!(a, Duration(_)) == matches!(b, Duration(_)) =>
        {
            if x > y {
                a.clone()
            } else {
                b.clone()
            }
        }
        _ => {
            let ((a_precision, a_scale), (b_precision, b_scale)) = (as_decimal(a)?, as_decimal(b)?);
            let scale = a_scale.max(b_scale);
            let whole = (a_precision - a_scale as u8).max(b_precision - b_scale as u8);
            Decimal128((whole + scale as u8).min(38), scale)
        }
    })
}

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
