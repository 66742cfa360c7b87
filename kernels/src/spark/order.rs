//! Spark's order of values.

use std::cmp::Ordering;

use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::{ArrowNativeType, Buffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, SortOptions};
use bytemuck::cast_slice;

use super::column::{Column, Shape};
use crate::simd::dispatch;
use crate::slice::canonical::{Canonical, FloatBits};
use crate::slice::hash::Keys;
use crate::{Error, Result, map};

/// Turns -0.0 into 0.0 and every NaN into one NaN, at any depth. arrow-rs's comparators and row format then order
/// and group floats as Spark does. An array whose type holds no floats is returned as it is.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::{ArrayRef, Float64Array};
///
/// let floats: ArrayRef = Arc::new(Float64Array::from(vec![-0.0, -f64::NAN]));
/// let normal = farro_kernels::spark::order::normalize(&floats)?;
/// assert_eq!(&*normal, &Float64Array::from(vec![0.0, f64::NAN]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn normalize(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(if holds_floats(array.data_type()) { make_array(normalize_data(array.to_data())?) } else { array.clone() })
}

fn holds_floats(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        List(inner) | LargeList(inner) | ListView(inner) | LargeListView(inner) => holds_floats(inner.data_type()),
        FixedSizeList(inner, _) | Map(inner, _) | RunEndEncoded(_, inner) => holds_floats(inner.data_type()),
        Struct(fields) => fields.iter().any(|field| holds_floats(field.data_type())),
        Union(fields, _) => fields.iter().any(|(_, field)| holds_floats(field.data_type())),
        Dictionary(_, values) => holds_floats(values),
        other => other.is_floating(),
    }
}

fn normalize_data(data: ArrayData) -> Result<ArrayData> {
    let floats = match data.data_type() {
        DataType::Float16 => canonical::<i16>(&data)?,
        DataType::Float32 => canonical::<i32>(&data)?,
        DataType::Float64 => canonical::<i64>(&data)?,
        nested if holds_floats(nested) => {
            let children = data.child_data().iter().cloned().map(normalize_data).collect::<Result<_>>()?;
            // SAFETY: each child keeps its type, length and validity. Before version 60, arrow-rs's check would refuse
            // sound booleans whose validity has another offset than their values.
            return Ok(unsafe { data.into_builder().child_data(children).build_unchecked() });
        }
        _ => return Ok(data),
    };
    Ok(data.into_builder().offset(0).buffers(vec![floats]).build()?)
}

fn canonical<T: FloatBits + ArrowNativeType>(data: &ArrayData) -> Result<Buffer> {
    let mut bits = data.buffer::<T>(0)[..data.len()].to_vec();
    dispatch(Canonical(&mut bits))?;
    Ok(Buffer::from_vec(bits))
}

/// Orders a row of each of two columns of one logical type. `options` apply only to the top: inside a struct or
/// list, Spark has nulls first, and a descending order reverses the whole comparison.
pub(super) fn compare(left: (&Column<'_>, usize), right: (&Column<'_>, usize), options: SortOptions) -> Ordering {
    match (left.0.resolve(left.1), right.0.resolve(right.1)) {
        (Some(left), Some(right)) if options.descending => compare_values(right, left),
        (Some(left), Some(right)) => compare_values(left, right),
        (left, right) if options.nulls_first => left.is_some().cmp(&right.is_some()),
        (left, right) => right.is_some().cmp(&left.is_some()),
    }
}

fn compare_values((left, i): (&Shape<'_>, usize), (right, j): (&Shape<'_>, usize)) -> Ordering {
    let inner = SortOptions { descending: false, nulls_first: true };
    match (left, right) {
        (Shape::Flat(left), Shape::Flat(right)) => match (left.keys(), right.keys()) {
            (Keys::Strings(left), Keys::Strings(right)) => left.get(i).cmp(&right.get(j)),
            (left, right) => rank(left, i).cmp(&rank(right, j)),
        },
        (Shape::Huge(left), Shape::Huge(right)) => left[i].cmp(&right[j]),
        (Shape::Struct(left), Shape::Struct(right)) => {
            first_difference(left.iter().zip(right).map(|(left, right)| compare((left, i), (right, j), inner)))
        }
        (Shape::List(left_ranges, left), Shape::List(right_ranges, right)) => {
            let (left_rows, right_rows) = (left_ranges.get(i), right_ranges.get(j));
            let by_length = left_rows.len().cmp(&right_rows.len());
            first_difference(left_rows.zip(right_rows).map(|(i, j)| compare((left, i), (right, j), inner)))
                .then(by_length)
        }
        _ => unreachable!("the columns have one logical type"),
    }
}

pub(super) fn first_difference(mut orderings: impl Iterator<Item = Ordering>) -> Ordering {
    orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
}

/// An integer that orders the values of a fixed-width type as Spark does.
#[inline(always)]
pub(super) fn rank(keys: Keys<'_>, row: usize) -> i128 {
    match keys {
        Keys::Boolean(bits) => bits.get(row).into(),
        Keys::Int8(values) => values[row].into(),
        Keys::Int16(values) => values[row].into(),
        Keys::Int32(values) => values[row].into(),
        Keys::Int64(values) => values[row].into(),
        Keys::Float32(values) => float_rank(values[row].into()).into(),
        Keys::Float64(values) => float_rank(values[row]).into(),
        Keys::NarrowDecimal(values) | Keys::WideDecimal(values) => values[row],
        Keys::Strings(_) => unreachable!("strings have no fixed width"),
    }
}

/// Whether [`ranks`] takes this type.
pub fn has_ranks(data_type: &DataType) -> bool {
    super::values::is_integer(data_type)
        || matches!(data_type, DataType::Float32 | DataType::Float64 | DataType::Decimal128(..))
}

/// Integers that order as Spark orders these numbers, dates or timestamps, with anything under the nulls.
///
/// ```
/// use farro_kernels::arrow::array::Float64Array;
///
/// let ranks = farro_kernels::spark::order::ranks(&Float64Array::from(vec![-0.0, 0.0, f64::INFINITY, -f64::NAN]))?;
/// assert!(ranks[0] == ranks[1] && ranks[2] < ranks[3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn ranks(column: &dyn Array) -> Result<Vec<i128>> {
    let bytes = || super::values::value_bytes(column);
    Ok(match (column.data_type(), super::values::integers(column)) {
        (_, Some(integers)) => map::unary::<i64, _>(&integers, i128::from),
        (DataType::Float32, _) => map::unary::<f32, _>(cast_slice(bytes()?), |value| float_rank(value.into()).into()),
        (DataType::Float64, _) => map::unary::<f64, _>(cast_slice(bytes()?), |value| float_rank(value).into()),
        (DataType::Decimal128(..), _) => cast_slice(bytes()?).to_vec(),
        (other, _) => return Err(Error::unsupported("ranks", other)),
    })
}

/// Negative floats order by falling magnitude.
#[inline(always)]
fn float_rank(value: f64) -> i64 {
    let bits = (value.to_bits() as i64).canonical();
    bits ^ (bits >> 63 & i64::MAX)
}
