//! How a function of one row reads its arguments.

use farro_kernels::Pod;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::*;
use farro_kernels::arrow::array::{ArrayRef, StringViewArray};
use farro_kernels::slice::calendar::Day;
use farro_kernels::spark::values::value_bytes;
use farro_kernels::text::{Text, TextColumn};

use crate::expr::{Outcome, Value};
use crate::signature::Type;

/// A type in which a function of one row takes an argument.
pub trait Argument {
    const TYPE: Type;
    type Item<'a>;

    /// The item of each row, be the value a scalar or not.
    fn reader<'a>(value: &'a Value) -> Outcome<impl Fn(usize) -> Self::Item<'a>>;
}

/// The values of a column of any fixed-width type as they are stored, or the views of its strings.
pub fn native<T: Pod>(array: &ArrayRef) -> &[T] {
    bytemuck::cast_slice(match (array.as_string_view_opt(), array.as_binary_view_opt()) {
        (Some(strings), _) => strings.views().inner(),
        (_, Some(bytes)) => bytes.views().inner(),
        _ => value_bytes(array).expect("the signature takes only such types"),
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
pub trait Arguments {
    const TYPES: &[Type];
    /// An array of as many names.
    type Names: IntoIterator<Item = &'static str>;
    type Row<'a>;

    fn reader<'a>(args: &'a [Value]) -> Outcome<impl Fn(usize) -> Self::Row<'a>>;
}

/// Arguments whose first is a string, which the caller reads.
pub trait TextFirst: Arguments {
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

/// The last thing compiled from a text, since a pattern in a column mostly repeats.
pub struct Last<'a, T>(Option<(&'a str, T)>);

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
