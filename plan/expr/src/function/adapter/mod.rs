//! Makes a kernel of a function of one row. The adapters see to nulls and constants, and write straight into the output.
//!
//! Dictionaries never get here: the evaluator runs an expression on a dictionary's values.

mod argument;
mod output;

use std::ops::Range;

use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer, NullBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::Operand;
use farro_kernels::text::{TextColumn, TextWriter};
use farro_kernels::{Pod, map};

pub(super) use self::argument::{Arguments, Last, TextFirst, native};
pub(super) use self::output::{Count, Date, Output};
use super::Overflow;
use crate::array;
use crate::error::BoxError;
use crate::expr::{Kernel, Outcome, Value};
use crate::types::{range, type_name};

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

/// Like [`values`], for views of the bytes that `pick` chooses from the first argument.
pub(super) fn substrings<'a, A: TextFirst>(
    args: &'a [Value],
    rows: usize,
    mut pick: impl FnMut(A::Row<'a>) -> Outcome<Option<Range<usize>>>,
) -> Outcome {
    let read = A::reader_of_others(args)?;
    map::substrings(
        TextColumn::new(&args[0])?,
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
    written_or_null::<A>(
        args,
        rows,
        result,
        #[inline(always)]
        move |row, out| write(row, out).map(Some),
    )
}

/// The same, where a row is null too if `write` gives `None`.
pub(super) fn written_or_null<'a, A: Arguments>(
    args: &'a [Value],
    rows: usize,
    result: &DataType,
    mut write: impl FnMut(A::Row<'a>, &mut TextWriter) -> Outcome<Option<()>>,
) -> Outcome {
    let read = A::reader(args)?;
    map::write_optional_strings(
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
