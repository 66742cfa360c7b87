//! Common types. The specification wants equal types wherever two values meet, and producers do not always oblige.

use farro_kernels::arrow::schema::{DataType, IntervalUnit};

use super::zone::{common_label, in_utc};
use super::{as_decimal, struct_fields};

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
