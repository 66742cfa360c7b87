//! Casts from and to strings.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use arrow_schema::DataType;

use crate::datum::{self, value_bytes};
use crate::spark::Mode;
use crate::spark::float::{self, Digits};
use crate::spark::text::{self, Exponents};
use crate::text::{TextColumn, TextWriter};
use crate::{Error, Failure, Result, map};

/// Views of strings or bytes as booleans, numbers or dates. `digits` tells the version of Java.
///
/// ```
/// # use farro_kernels::arrow::{array::{Float64Array, StringViewArray}, schema::DataType};
/// # use farro_kernels::spark::{Mode, cast::parse, float::Digits};
/// let numbers = parse(&StringViewArray::from(vec![" 1e3d", "oat"]), &DataType::Float64, Mode::Try, Digits::Shortest)?;
/// assert_eq!(numbers.as_ref(), &Float64Array::from(vec![Some(1000.0), None]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn parse(strings: &dyn Array, to: &DataType, mode: Mode, digits: Digits) -> Result<ArrayRef> {
    parse_with(strings, to, mode, digits, Exponents::Any)
}

/// The same, with a rule for the exponents of decimals.
pub fn parse_with(
    strings: &dyn Array,
    to: &DataType,
    mode: Mode,
    digits: Digits,
    exponents: Exponents,
) -> Result<ArrayRef> {
    let values = map::parse(strings, to, |rest| parse_rows(rest, to, mode, digits, exponents))?;
    if mode == Mode::Ansi
        && values.null_count() > strings.null_count()
        && let Some(row) = (0..values.len()).find(|&row| values.is_null(row) && strings.is_valid(row))
    {
        return Err(Error::Row { kind: Failure::InvalidText, row });
    }
    Ok(values)
}

fn parse_rows(
    strings: &dyn Array,
    to: &DataType,
    mode: Mode,
    digits: Digits,
    exponents: Exponents,
) -> Result<ArrayRef> {
    fn each<T: ArrowPrimitiveType>(
        strings: &dyn Array,
        to: &DataType,
        read: impl Fn(&[u8]) -> Option<T::Native>,
    ) -> Result<ArrayRef> {
        let (column, nulls) = (TextColumn::unscanned(&strings)?, strings.nulls().cloned());
        let (values, nulls) = map::values::<_, Error>(strings.len(), nulls, |row| Ok(read(column.get(row).bytes())))?;
        Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(to.clone())))
    }
    let integer = move |text: &[u8]| text::parse_integer(text, mode);
    match *to {
        DataType::Int8 => each::<Int8Type>(strings, to, |text| integer(text)?.try_into().ok()),
        DataType::Int16 => each::<Int16Type>(strings, to, |text| integer(text)?.try_into().ok()),
        DataType::Int32 => each::<Int32Type>(strings, to, |text| integer(text)?.try_into().ok()),
        DataType::Int64 => each::<Int64Type>(strings, to, integer),
        DataType::Float32 => each::<Float32Type>(strings, to, float::parse_float),
        DataType::Float64 => each::<Float64Type>(strings, to, float::parse_double),
        DataType::Date32 => each::<Date32Type>(strings, to, |text| text::parse_date(text)?.0.try_into().ok()),
        DataType::Decimal128(precision, scale) => each::<Decimal128Type>(strings, to, |text| {
            text::parse_decimal_as(text, precision, scale, digits, exponents)
        }),
        DataType::Boolean => {
            let column = TextColumn::unscanned(&strings)?;
            let read = |row| Ok(text::parse_boolean(column.get(row).bytes()));
            let (values, nulls) = map::bits::<Error>(strings.len(), strings.nulls().cloned(), read)?;
            Ok(Arc::new(BooleanArray::new(values, nulls)))
        }
        _ => Err(Error::mismatch("cast", strings.data_type(), to)),
    }
}

fn write(values: &dyn Array, print: &dyn Fn(usize, &mut TextWriter)) -> Result<ArrayRef> {
    map::write_strings(values.len(), values.nulls().cloned(), false, |row, out| {
        print(row, out);
        Ok(())
    })
}

/// Booleans, numbers or dates as a `BinaryView` array of their text.
///
/// ```
/// # use farro_kernels::arrow::array::{Float64Array, cast::AsArray};
/// # use farro_kernels::spark::{Mode, cast::print, float::Digits};
/// let texts = print(&Float64Array::from(vec![1e7]), Mode::Ansi, Digits::Shortest)?;
/// assert_eq!(texts.as_binary_view().value(0), b"1.0E7");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn print(values: &dyn Array, mode: Mode, digits: Digits) -> Result<ArrayRef> {
    // Only a decimal of over 6 places can have an exponent.
    let is_plain = mode != Mode::Legacy || !matches!(values.data_type(), DataType::Decimal128(_, 7..));
    if is_plain && let Some(printed) = map::print(values, &DataType::BinaryView)? {
        return Ok(printed);
    }
    match *values.data_type() {
        DataType::Boolean => {
            let flags = values.as_boolean();
            write(values, &|row, out| out.push(if flags.value(row) { "true" } else { "false" }))
        }
        DataType::Float32 => {
            let floats = datum::values(values)?;
            write(values, &|row, out| float::print_float(floats[row], digits, out))
        }
        DataType::Float64 => {
            let doubles = datum::values(values)?;
            write(values, &|row, out| float::print_double(doubles[row], digits, out))
        }
        DataType::Decimal128(_, scale @ 0..) => {
            let unscaled = datum::values(values)?;
            write(values, &|row, out| text::print_decimal(unscaled[row], scale as u8, mode, out))
        }
        _ => Err(Error::mismatch("cast", values.data_type(), &DataType::BinaryView)),
    }
}

/// The bytes of each integer, the highest first, as a `BinaryView` array.
pub fn to_bytes(integers: &dyn Array) -> Result<ArrayRef> {
    let width = integers.data_type().primitive_width().filter(|_| integers.data_type().is_integer());
    let width = width.ok_or_else(|| Error::unsupported("to_bytes", integers.data_type()))?;
    let bytes = value_bytes(integers)?;
    write(integers, &|row, out| out.bytes.extend(bytes[row * width..][..width].iter().rev()))
}
