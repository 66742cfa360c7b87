//! Makes a kernel of a function of one row. The adapters see to nulls and constants, and write straight into the output.
//!
//! Dictionaries never get here: the evaluator runs an expression on a dictionary's values.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::*;
use farro_kernels::arrow::array::{Array, ArrayRef, BooleanArray, PrimitiveArray, StringViewArray};
use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer, NullBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::Operand;
use farro_kernels::slice::calendar::Day;
use farro_kernels::spark::values::value_bytes;
use farro_kernels::text::{Text, TextColumn, TextWriter};
use farro_kernels::{Pod, map};

use super::Overflow;
use crate::array;
use crate::error::BoxError;
use crate::expr::{Kernel, Outcome, Value};
use crate::signature::Type;
use crate::types::{range, type_name};

/// A type in which a function of one row takes an argument.
pub(super) trait Argument {
    const TYPE: Type;
    type Item<'a>;

    /// The item of each row, be the value a scalar or not.
    fn reader<'a>(value: &'a Value) -> Outcome<impl Fn(usize) -> Self::Item<'a>>;
}

/// The values of a column of any fixed-width type as they are stored, or the views of its strings.
pub(super) fn native<T: Pod>(array: &ArrayRef) -> &[T] {
    bytemuck::cast_slice(match array.as_string_view_opt() {
        Some(strings) => strings.views().inner(),
        None => value_bytes(array).expect("the signature takes only such types"),
    })
}

fn row_mask(value: &Value) -> usize {
    if value.is_scalar() { 0 } else { usize::MAX }
}

macro_rules! primitive_arguments {
    ($($item:ty: $type:ident, $arrow:ty, $convert:expr;)*) => {$(
        impl Argument for $item {
            const TYPE: Type = Type::$type;
            type Item<'a> = Self;

            fn reader<'a>(value: &'a Value) -> Outcome<impl Fn(usize) -> Self::Item<'a>> {
                let (values, mask): (&[_], _) = (value.array().as_primitive::<$arrow>().values(), row_mask(value));
                Ok(move |row: usize| $convert(values[row & mask]))
            }
        }
    )*};
}

primitive_arguments! {
    i32: Int32, Int32Type, Self::from;
    i64: Int64, Int64Type, Self::from;
    f64: Float64, Float64Type, Self::from;
    Day: Date, Date32Type, |date| Day(i64::from(date));
    IntervalMonthDayNano: Interval, IntervalMonthDayNanoType, Self::from;
}

/// The stored integer of an integer, decimal, date, time, timestamp or interval.
impl Argument for i128 {
    const TYPE: Type = Type::Any;
    type Item<'a> = Self;

    fn reader<'a>(value: &'a Value) -> Outcome<impl Fn(usize) -> Self::Item<'a>> {
        let width = value.array().data_type().primitive_width().ok_or("the value is not stored as an integer")?;
        let (bytes, mask) = (value_bytes(value.array())?, row_mask(value));
        Ok(inlined(
            #[inline(always)]
            move |row: usize| match width {
                1 => load::<i8>(bytes, row & mask),
                2 => load::<i16>(bytes, row & mask),
                4 => load::<i32>(bytes, row & mask),
                8 => load::<i64>(bytes, row & mask),
                _ => load::<i128>(bytes, row & mask),
            },
        ))
    }
}

#[inline(always)]
fn load<T: Pod + Into<i128>>(bytes: &[u8], row: usize) -> i128 {
    bytemuck::pod_read_unaligned::<T>(&bytes[row * size_of::<T>()..][..size_of::<T>()]).into()
}

/// Only a closure that is an argument can have an attribute.
fn inlined<F>(closure: F) -> F {
    closure
}

impl Argument for Text<'_> {
    const TYPE: Type = Type::Text;
    type Item<'a> = Text<'a>;

    fn reader<'a>(value: &'a Value) -> Outcome<impl Fn(usize) -> Self::Item<'a>> {
        let column = TextColumn::new(value)?;
        Ok(inlined(
            #[inline(always)]
            move |row| column.get(row),
        ))
    }
}

impl Argument for &str {
    const TYPE: Type = Type::String;
    type Item<'a> = &'a str;

    fn reader<'a>(value: &'a Value) -> Outcome<impl Fn(usize) -> Self::Item<'a>> {
        let (strings, mask): (&StringViewArray, _) = (value.array().as_string_view(), row_mask(value));
        Ok(move |row: usize| strings.value(row & mask))
    }
}

/// The types of all of a function's arguments, as a tuple.
pub(super) trait Arguments {
    const TYPES: &[Type];
    /// An array of as many names.
    type Names: IntoIterator<Item = &'static str>;
    type Row<'a>;

    fn reader<'a>(args: &'a [Value]) -> Outcome<impl Fn(usize) -> Self::Row<'a>>;
}

/// Arguments whose first is a string, which the caller reads.
pub(super) trait TextFirst: Arguments {
    fn reader_of_others<'a>(args: &'a [Value]) -> Outcome<impl Fn(usize, Text<'a>) -> Self::Row<'a>>;
}

macro_rules! tuples {
    ($($count:literal: $($type:ident $at:tt)*;)*) => {$(
        impl<A: Argument, $($type: Argument),*> Arguments for (A, $($type,)*) {
            const TYPES: &[Type] = &[A::TYPE, $($type::TYPE),*];
            type Names = [&'static str; $count];
            type Row<'a> = (A::Item<'a>, $($type::Item<'a>,)*);

            fn reader<'a>(args: &'a [Value]) -> Outcome<impl Fn(usize) -> Self::Row<'a>> {
                let readers = (A::reader(&args[0])?, $($type::reader(&args[$at])?,)*);
                Ok(inlined(#[inline(always)] move |row| (readers.0(row), $(readers.$at(row),)*)))
            }
        }

        impl<$($type: Argument),*> TextFirst for (Text<'_>, $($type,)*) {
            #[allow(unused_variables, reason = "a tuple of one has no others")]
            fn reader_of_others<'a>(args: &'a [Value]) -> Outcome<impl Fn(usize, Text<'a>) -> Self::Row<'a>> {
                let readers = ((), $($type::reader(&args[$at])?,)*);
                Ok(inlined(#[inline(always)] move |row, text| (text, $(readers.$at(row),)*)))
            }
        }
    )*};
}

tuples! {
    1:;
    2: B 1;
    3: B 1 C 2;
    4: B 1 C 2 D 3;
    5: B 1 C 2 D 3 E 4;
}

/// A type in which a function of one row gives a value that is not a string.
pub(super) trait Output: Sized {
    const TYPE: Type;

    fn collect(rows: usize, nulls: Option<NullBuffer>, compute: impl FnMut(usize) -> Outcome<Option<Self>>) -> Outcome;
}

/// A length or a position.
pub(super) struct Count(pub usize);

/// A date that is known to fit its 32 bits.
pub(super) struct Date(pub i32);

macro_rules! primitive_outputs {
    ($($item:ty: $type:ident, $arrow:ty, $convert:expr;)*) => {$(
        impl Output for $item {
            const TYPE: Type = Type::$type;

            fn collect(rows: usize, nulls: Option<NullBuffer>, mut compute: impl FnMut(usize) -> Outcome<Option<Self>>) -> Outcome {
                let (values, nulls) = map::values::<_, BoxError>(rows, nulls, #[inline(always)] move |row| Ok(compute(row)?.map($convert)))?;
                Ok(Arc::new(PrimitiveArray::<$arrow>::new(values.into(), nulls)))
            }
        }
    )*};
}

primitive_outputs! {
    i32: Int32, Int32Type, Self::from;
    i64: Int64, Int64Type, Self::from;
    f64: Float64, Float64Type, Self::from;
    Count: Count, Int64Type, |count| count.0 as i64;
    Date: Date, Date32Type, |date| date.0;
    IntervalDayTime: Interval, IntervalDayTimeType, Self::from;
    IntervalMonthDayNano: Interval, IntervalMonthDayNanoType, Self::from;
}

impl Output for bool {
    const TYPE: Type = Type::Boolean;

    fn collect(rows: usize, nulls: Option<NullBuffer>, compute: impl FnMut(usize) -> Outcome<Option<Self>>) -> Outcome {
        let (values, nulls) = map::bits(rows, nulls, compute)?;
        Ok(Arc::new(BooleanArray::new(values, nulls)))
    }
}

/// The rows on which some argument is null.
pub(super) fn nulls(args: &[Value], rows: usize) -> Option<NullBuffer> {
    if args.iter().any(|arg| arg.is_scalar() && arg.is_null(0)) {
        return Some(NullBuffer::new_null(rows));
    }
    let arrays = args.iter().filter(|arg| !arg.is_scalar());
    arrays.fold(None, |nulls, arg| NullBuffer::union(nulls.as_ref(), arg.array().nulls()))
}

/// Null where an argument is, and elsewhere what `compute` gives.
pub(super) fn values<'a, A: Arguments, R: Output>(
    args: &'a [Value],
    rows: usize,
    mut compute: impl FnMut(A::Row<'a>) -> Outcome<Option<R>>,
) -> Outcome {
    let read = A::reader(args)?;
    R::collect(
        rows,
        nulls(args, rows),
        #[inline(always)]
        move |row| compute(read(row)),
    )
}

/// Like [`values`], for views of the bytes that `pick` chooses from the first argument. One that takes a count or a
/// position counts characters, so it pays to find out first whether all are ASCII.
pub(super) fn substrings<'a, A: TextFirst>(
    args: &'a [Value],
    rows: usize,
    mut pick: impl FnMut(A::Row<'a>) -> Outcome<Option<Range<usize>>>,
) -> Outcome {
    let read = A::reader_of_others(args)?;
    map::substrings(
        if A::TYPES.contains(&Type::Int64) { TextColumn::new(&args[0]) } else { TextColumn::unscanned(&args[0]) }?,
        rows,
        nulls(args, rows),
        #[inline(always)]
        move |row, text| pick(read(row, text)),
    )
}

/// Like [`values`], for strings of the type `result` that are made anew.
pub(super) fn written<'a, A: Arguments>(
    args: &'a [Value],
    rows: usize,
    result: &DataType,
    mut write: impl FnMut(A::Row<'a>, &mut TextWriter) -> Outcome<()>,
) -> Outcome {
    let read = A::reader(args)?;
    map::write_strings(
        rows,
        nulls(args, rows),
        result.is_string(),
        #[inline(always)]
        move |row, out| write(read(row), out),
    )
}

/// A kernel whose result is stored as an integer. `compute` works in 128 bits, and `overflow` says what becomes of a
/// result that does not fit its type.
pub(super) fn checked<A: Arguments>(
    result: &DataType,
    overflow: Overflow,
    compute: impl Fn(A::Row<'_>) -> Outcome<Option<i128>> + Send + Sync + 'static,
) -> Box<dyn Kernel> {
    let (result, (least, greatest)) = (result.clone(), range(result));
    let width = result.primitive_width().expect("the result is stored as an integer");
    Box::new(move |args: &[Value], rows| {
        let read = A::reader(args)?;
        let (values, nulls) = map::integers::<BoxError>(
            rows,
            nulls(args, rows),
            width,
            #[inline(always)]
            |row| match (compute(read(row))?, overflow) {
                (Some(value), _) if least <= value && value <= greatest => Ok(Some(value)),
                (Some(_), Overflow::Error) => Err(format!("overflow of {}", type_name(&result)).into()),
                (Some(value), Overflow::Saturate) => Ok(Some(value.clamp(least, greatest))),
                (value, _) => Ok(value.filter(|_| !result.is_decimal())),
            },
        )?;
        Ok(array::primitive(&result, values, nulls, rows)?)
    })
}

/// A kernel for a function of one fixed-width value that cannot fail. It runs on null rows too, so that it vectorizes.
pub(super) fn unary<T: Pod, R: ArrowNativeType + Pod>(
    result: DataType,
    compute: impl Fn(T) -> R + Copy + Send + Sync + 'static,
) -> impl Kernel {
    move |args: &[Value], _| {
        let values = args[0].array();
        let results = Buffer::from_vec(map::unary(native(values), compute));
        Ok(array::primitive(&result, results, values.nulls().cloned(), values.len())?)
    }
}

/// The same for two values.
pub(super) fn binary<A: Pod, B: Pod, R: ArrowNativeType + Pod>(
    result: DataType,
    compute: impl Fn(A, B) -> R + Copy + Send + Sync + 'static,
) -> impl Kernel {
    fn operand<'a, T: Copy>(values: &'a [T], of: &Value) -> Operand<'a, T> {
        if of.is_scalar() { Operand::Scalar(values[0]) } else { Operand::Array(values) }
    }
    move |args: &[Value], rows| {
        let (left, right) = (native(args[0].array()), native(args[1].array()));
        let results = map::binary(operand(left, &args[0]), operand(right, &args[1]), rows, compute)?;
        Ok(array::primitive(&result, Buffer::from_vec(results), nulls(args, rows), rows)?)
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
