//! Kernels that work a row at a time, for the functions and options that have no vector kernel.

use std::sync::Arc;

use farro_kernels::arrow::array::builder::{GenericByteViewBuilder, ListBuilder, StringViewBuilder};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{BinaryViewType, ByteViewType, Float64Type, Int64Type, StringViewType};
use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer, NullBuffer, NullBufferBuilder, ScalarBuffer};
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::schema::DataType;

use super::Overflow;
use super::coerce::type_name;
use crate::array;
use crate::expr::{Expr, Outcome, Value};

pub(super) fn texts<'a>(value: &'a Value) -> impl Fn(usize) -> &'a str {
    let array = value.array().as_string_view();
    move |row| array.value(value.index(row))
}

pub(super) fn bytes<'a>(value: &'a Value) -> impl Fn(usize) -> &'a [u8] {
    let array = value.array().as_binary_view();
    move |row| array.value(value.index(row))
}

pub(super) fn integers(value: &Value) -> impl Fn(usize) -> i64 {
    let array = value.array().as_primitive::<Int64Type>();
    move |row| array.value(value.index(row))
}

pub(super) fn reals(value: &Value) -> impl Fn(usize) -> f64 {
    let array = value.array().as_primitive::<Float64Type>();
    move |row| array.value(value.index(row))
}

/// The rows on which some argument is null.
fn nulls(args: &[Value], rows: usize) -> Option<NullBuffer> {
    if args.iter().any(|arg| arg.is_scalar() && arg.is_null(0)) {
        return Some(NullBuffer::new_null(rows));
    }
    let arrays = args.iter().filter(|arg| !arg.is_scalar());
    arrays.fold(None, |nulls, arg| NullBuffer::union(nulls.as_ref(), arg.array().nulls()))
}

/// What `compute` gives on each row where none of `args` is null.
fn results<T>(
    args: &[Value],
    rows: usize,
    mut compute: impl FnMut(usize) -> Outcome<Option<T>>,
) -> Outcome<Vec<Option<T>>> {
    let nulls = nulls(args, rows);
    let mut results = Vec::with_capacity(rows);
    for row in 0..rows {
        results.push(if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) { None } else { compute(row)? });
    }
    Ok(results)
}

/// An array of type `A` that is null where any of `args` is, and elsewhere holds what `compute` gives.
pub(super) fn each<A, T>(args: &[Value], rows: usize, compute: impl FnMut(usize) -> Outcome<Option<T>>) -> Outcome
where
    A: Array + FromIterator<Option<T>> + 'static,
{
    Ok(Arc::new(results(args, rows, compute)?.into_iter().collect::<A>()))
}

/// The most bytes of text that one call may make of one batch, so that a wild count is an error and not an abort.
const MAX_TEXT: usize = 1 << 30;

/// Fails if a text of this length is too long to make.
pub(super) fn room_for(bytes: usize) -> Outcome<()> {
    if bytes > MAX_TEXT {
        Err(format!("the results for one batch would be over {MAX_TEXT} bytes").into())
    } else {
        Ok(())
    }
}

/// A string array that is null where any of `args` is, and elsewhere holds what `compute` gives.
pub(super) fn each_text<'a>(
    args: &[Value],
    rows: usize,
    mut compute: impl FnMut(usize) -> Outcome<&'a str>,
) -> Outcome {
    build_texts::<StringViewType>(args, rows, |row, texts| Ok(texts.try_append_value(compute(row)?)?))
}

/// Like [`each_text`] for strings that are made anew. `write` appends to an empty string, whose memory all rows share.
pub(super) fn each_written(
    args: &[Value],
    rows: usize,
    mut write: impl FnMut(usize, &mut String) -> Outcome<()>,
) -> Outcome {
    let (mut text, mut bytes) = (String::new(), 0);
    build_texts::<StringViewType>(args, rows, |row, texts| {
        text.clear();
        write(row, &mut text)?;
        bytes += text.len();
        room_for(bytes)?;
        Ok(texts.try_append_value(&text)?)
    })
}

/// Like [`each_written`] for bytes.
pub(super) fn each_bytes(
    args: &[Value],
    rows: usize,
    mut write: impl FnMut(usize, &mut Vec<u8>) -> Outcome<()>,
) -> Outcome {
    let (mut value, mut bytes) = (Vec::new(), 0);
    build_texts::<BinaryViewType>(args, rows, |row, values| {
        value.clear();
        write(row, &mut value)?;
        bytes += value.len();
        room_for(bytes)?;
        Ok(values.try_append_value(&value)?)
    })
}

fn build_texts<T: ByteViewType>(
    args: &[Value],
    rows: usize,
    mut append: impl FnMut(usize, &mut GenericByteViewBuilder<T>) -> Outcome<()>,
) -> Outcome {
    let (nulls, mut texts) = (nulls(args, rows), GenericByteViewBuilder::with_capacity(rows));
    for row in 0..rows {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            texts.append_null()
        } else {
            append(row, &mut texts)?
        }
    }
    Ok(Arc::new(texts.finish()))
}

pub(super) fn each_list<'a>(
    args: &[Value],
    rows: usize,
    mut compute: impl FnMut(usize) -> Outcome<Vec<&'a str>>,
) -> Outcome {
    let mut lists = ListBuilder::new(StringViewBuilder::new());
    for list in results(args, rows, |row| compute(row).map(Some))? {
        lists.append_option(list.map(|items| items.into_iter().map(Some)));
    }
    Ok(Arc::new(lists.finish()))
}

pub(super) fn text_list() -> DataType {
    DataType::new_list(DataType::Utf8View, true)
}

/// The least and the greatest value of a type that is stored as a signed integer.
pub(super) fn range(data_type: &DataType) -> (i128, i128) {
    let greatest = match data_type {
        DataType::Decimal128(precision, _) => 10_i128.pow((*precision).into()) - 1,
        other => i128::MAX >> (128 - 8 * other.primitive_width().unwrap_or(16)),
    };
    (if matches!(data_type, DataType::Decimal128(..)) { -greatest } else { -greatest - 1 }, greatest)
}

/// The stored integers of an integer, decimal, date, time, timestamp or interval.
pub(super) fn stored(array: &ArrayRef) -> Vec<i128> {
    fn widen<T: ArrowNativeType + Into<i128>>(data: &ArrayData) -> Vec<i128> {
        ScalarBuffer::<T>::new(data.buffers()[0].clone(), data.offset(), data.len()).iter().map(|&v| v.into()).collect()
    }
    let data = array.to_data();
    match array.data_type().primitive_width() {
        Some(1) => widen::<i8>(&data),
        Some(2) => widen::<i16>(&data),
        Some(4) => widen::<i32>(&data),
        Some(8) => widen::<i64>(&data),
        _ => widen::<i128>(&data),
    }
}

/// An array of such a type from its stored integers, which wrap.
pub(super) fn from_stored(values: Vec<i128>, nulls: Option<NullBuffer>, data_type: &DataType) -> Outcome {
    fn narrow<T: ArrowNativeType>(values: &[i128], wrap: impl Fn(i128) -> T) -> Buffer {
        Buffer::from_vec(values.iter().copied().map(wrap).collect())
    }
    let rows = values.len();
    let buffer = match data_type.primitive_width() {
        Some(1) => narrow(&values, |value| value as i8),
        Some(2) => narrow(&values, |value| value as i16),
        Some(4) => narrow(&values, |value| value as i32),
        Some(8) => narrow(&values, |value| value as i64),
        _ => Buffer::from_vec(values),
    };
    Ok(array::primitive(data_type, buffer, nulls, rows)?)
}

/// The quotient, rounded down, and the remainder. Most operands fit 64 bits, where dividing is one instruction.
#[inline]
pub(super) fn floor_divide(value: i128, unit: i128) -> (i128, i128) {
    match (i64::try_from(value), i64::try_from(unit)) {
        (Ok(value), Ok(unit @ 1..)) => (value.div_euclid(unit).into(), value.rem_euclid(unit).into()),
        _ => (value.div_euclid(unit), value.rem_euclid(unit)),
    }
}

/// A kernel over `N` arguments and a result that are all stored as integers. `compute` works on them in 128 bits, and
/// `overflow` says what becomes of a result that does not fit its type.
pub(super) fn exact<const N: usize>(
    result: &DataType,
    overflow: Overflow,
    compute: impl Fn([i128; N]) -> Outcome<Option<i128>> + Send + Sync + 'static,
) -> impl Fn(&[Value], usize) -> Outcome + Send + Sync + 'static {
    let result = result.clone();
    let (least, greatest) = range(&result);
    move |args, rows| {
        let operands: [_; N] = std::array::from_fn(|index| stored(args[index].array()));
        let (mut values, mut valid) = (vec![0; rows], NullBufferBuilder::new(rows));
        match nulls(args, rows) {
            Some(nulls) => valid.append_buffer(&nulls),
            None => valid.append_n_non_nulls(rows),
        }
        for (row, slot) in values.iter_mut().enumerate() {
            if !valid.is_valid(row) {
                continue;
            }
            match (compute(std::array::from_fn(|index| operands[index][args[index].index(row)]))?, overflow) {
                (Some(value), _) if least <= value && value <= greatest => *slot = value,
                (Some(_), Overflow::Error) => return Err(format!("overflow of {}", type_name(&result)).into()),
                (Some(value), Overflow::Saturate) => *slot = value.clamp(least, greatest),
                (Some(value), Overflow::Silent) if !result.is_decimal() => *slot = value,
                _ => valid.set_bit(row, false),
            }
        }
        from_stored(values, valid.finish(), &result)
    }
}

/// The last thing compiled from a text, since a pattern in a column mostly repeats.
pub(super) struct Last<'a, T>(Option<(&'a str, T)>);

impl<'a, T> Last<'a, T> {
    pub fn new() -> Self {
        Self(None)
    }

    pub fn get(&mut self, text: &'a str, compile: impl FnOnce(&str) -> Outcome<T>) -> Outcome<&T> {
        let entry = match self.0.take() {
            Some(entry) if entry.0 == text => entry,
            _ => (text, compile(text)?),
        };
        Ok(&self.0.insert(entry).1)
    }
}

/// A literal of a type that is stored as an integer, or why `value` cannot be one.
pub fn stored_literal(value: i128, data_type: &DataType) -> Result<Expr, String> {
    let (least, greatest) = range(data_type);
    if !(least..=greatest).contains(&value) {
        return Err(format!("the literal {value} does not fit its type {}", type_name(data_type)));
    }
    from_stored(vec![value], None, data_type).map(Expr::literal).map_err(|error| error.to_string())
}
