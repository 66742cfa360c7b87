//! Arrow operands as slices, and kernels' output as Arrow arrays.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, Datum, PrimitiveArray, downcast_primitive, downcast_primitive_array,
    new_null_array,
};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::DataType;
use bytemuck::Pod;

use crate::bitmap::Bitmap;
use crate::error::check_len;
use crate::formula::{Call, Checks, Mode, Operand};
use crate::masks::{either_null, gate_nulls};
use crate::slice::logic::AndNot;
use crate::writer::{Writer, collect};
use crate::{Error, Result};

/// An array, or a scalar held as an array of one row.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub array: &'a dyn Array,
    pub scalar: bool,
}

impl<'a> Side<'a> {
    #[inline(always)]
    pub fn new(datum: &'a dyn Datum) -> Result<Self> {
        let (array, scalar) = datum.get();
        if scalar {
            check_len("a scalar", array.len(), 1)?;
        }
        Ok(Self { array, scalar })
    }

    #[inline(always)]
    pub fn data_type(self) -> &'a DataType {
        self.array.data_type()
    }

    #[inline(always)]
    pub fn is_null_scalar(self) -> bool {
        self.scalar && self.array.logical_null_count() > 0
    }

    /// The nulls of an array that has some.
    #[inline(always)]
    pub fn nulls(self) -> Option<&'a NullBuffer> {
        self.array.nulls().filter(|nulls| !self.scalar && nulls.null_count() > 0)
    }

    #[inline(always)]
    pub fn operand<T: Pod>(self) -> Result<Operand<'a, T>> {
        let values = values(self.array)?;
        Ok(if self.scalar { Operand::Scalar(values[0]) } else { Operand::Array(values) })
    }

    /// [`Self::operand`] and [`Self::nulls`], or `None` for a null scalar.
    #[inline(always)]
    fn parts<T: Pod>(self) -> Result<Option<(Operand<'a, T>, Option<&'a NullBuffer>)>> {
        let (bytes, nulls) = bytes_and_nulls(self.array).ok_or_else(|| not_primitive(self.array))?;
        let values = bytemuck::cast_slice(bytes);
        Ok(match nulls.filter(|nulls| nulls.null_count() > 0) {
            Some(_) if self.scalar => None,
            nulls => Some((if self.scalar { Operand::Scalar(values[0]) } else { Operand::Array(values) }, nulls)),
        })
    }
}

impl Datum for Side<'_> {
    fn get(&self) -> (&dyn Array, bool) {
        (self.array, self.scalar)
    }
}

/// The values of a primitive array as `T`s, which must have their width.
#[inline(always)]
pub(crate) fn values<T: Pod>(array: &dyn Array) -> Result<&[T]> {
    Ok(bytemuck::cast_slice(value_bytes(array)?))
}

/// The bytes of a primitive array's values.
#[inline]
pub fn value_bytes(array: &dyn Array) -> Result<&[u8]> {
    Ok(bytes_and_nulls(array).ok_or_else(|| not_primitive(array))?.0)
}

/// The same with its validity, for as few virtual calls.
fn bytes_and_nulls(array: &dyn Array) -> Option<(&[u8], Option<&NullBuffer>)> {
    downcast_primitive_array!(array => Some((array.values().inner().as_slice(), array.nulls())), _ => None)
}

#[cold]
fn not_primitive(array: &dyn Array) -> Error {
    Error::unsupported("a kernel on fixed-width values", array.data_type())
}

/// An array of a primitive type.
pub(crate) fn primitive(data_type: &DataType, values: Buffer, nulls: Option<NullBuffer>) -> ArrayRef {
    fn typed<T: ArrowPrimitiveType>(data_type: &DataType, values: Buffer, nulls: Option<NullBuffer>) -> ArrayRef {
        let array = PrimitiveArray::<T>::new(values.into(), nulls);
        Arc::new(if has_parameters(data_type) { array.with_data_type(data_type.clone()) } else { array })
    }
    macro_rules! typed {
        ($t:ty) => {
            typed::<$t>(data_type, values, nulls)
        };
    }
    downcast_primitive!(data_type => (typed), _ => unreachable!("{data_type} is not primitive"))
}

/// Whether a primitive type is not the one that its arrays start with.
#[inline(always)]
fn has_parameters(data_type: &DataType) -> bool {
    data_type.is_decimal() || matches!(data_type, DataType::Timestamp(_, Some(_)))
}

/// Two operands whose lengths agree.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub left: Side<'a>,
    pub right: Side<'a>,
    pub rows: usize,
}

impl<'a> Pair<'a> {
    #[inline(always)]
    pub fn new(left: &'a dyn Datum, right: &'a dyn Datum) -> Result<Self> {
        let (left, right) = (Side::new(left)?, Side::new(right)?);
        let rows = if left.scalar { right.array.len() } else { left.array.len() };
        if !left.scalar && !right.scalar {
            check_len("the right operand", right.array.len(), rows)?;
        }
        Ok(Self { left, right, rows })
    }

    #[inline(always)]
    pub fn has_null_scalar(self) -> bool {
        self.left.is_null_scalar() || self.right.is_null_scalar()
    }

    /// The rows where either array is null.
    #[inline(always)]
    pub fn nulls(self) -> Result<Option<NullBuffer>> {
        either_null(self.left.nulls(), self.right.nulls())
    }

    pub fn mismatch(self, operation: &'static str) -> Error {
        Error::mismatch(operation, self.left.data_type(), self.right.data_type())
    }

    /// Runs a kernel on the operands' values as `T`s. The result is of `data_type`, which is `O`'s or a variant of it.
    pub fn compute<T: Pod, O: ArrowPrimitiveType<Native: Pod>>(
        self,
        data_type: DataType,
        mode: Mode,
        kernel: impl FnOnce(Call<T, T, O::Native>) -> Result<usize>,
    ) -> Result<ArrayRef> {
        let (Some((left, left_nulls)), Some((right, right_nulls))) = (self.left.parts()?, self.right.parts()?) else {
            return Ok(new_null_array(&data_type, self.rows));
        };
        let nulls = either_null(left_nulls, right_nulls)?;
        fill::<O>(data_type, self.rows, nulls, mode, |out, checks| kernel(Call { left, right, out, checks }))
    }
}

/// Like [`Pair::compute`], for one operand.
pub(crate) fn compute<T: Pod, O: ArrowPrimitiveType<Native: Pod>>(
    array: &dyn Array,
    data_type: DataType,
    mode: Mode,
    kernel: impl FnOnce(Call<T, (), O::Native>) -> Result<usize>,
) -> Result<ArrayRef> {
    let (values, nulls) = (values(array)?, array.nulls().cloned());
    fill::<O>(data_type, array.len(), nulls, mode, |out, checks| kernel(Call::unary(values, out, checks)))
}

#[inline(always)]
fn fill<O: ArrowPrimitiveType<Native: Pod>>(
    data_type: DataType,
    rows: usize,
    mut nulls: Option<NullBuffer>,
    mode: Mode,
    kernel: impl FnOnce(&mut Writer<'_, O::Native>, Checks) -> Result<usize>,
) -> Result<ArrayRef> {
    let values = fill_values(rows, &mut nulls, mode, kernel)?;
    let array = PrimitiveArray::<O>::new(values.into(), nulls);
    Ok(Arc::new(if has_parameters(&data_type) { array.with_data_type(data_type) } else { array }))
}

/// The output of a kernel as an array of any primitive type that is as wide as `O`.
#[inline(always)]
pub(crate) fn fill_any<O: Pod>(
    data_type: &DataType,
    rows: usize,
    mut nulls: Option<NullBuffer>,
    mode: Mode,
    kernel: impl FnOnce(&mut Writer<'_, O>, Checks) -> Result<usize>,
) -> Result<ArrayRef> {
    let values = fill_values(rows, &mut nulls, mode, kernel)?;
    Ok(primitive(data_type, values, nulls))
}

/// Adds the rows that the kernel makes null to `nulls`.
#[inline(always)]
fn fill_values<O: Pod>(
    rows: usize,
    nulls: &mut Option<NullBuffer>,
    mode: Mode,
    kernel: impl FnOnce(&mut Writer<'_, O>, Checks) -> Result<usize>,
) -> Result<Buffer> {
    let (valid, mut nulled) = (nulls.as_ref().map(Bitmap::from), Vec::new());
    let values = collect(rows, |out| kernel(out, Checks::lazy(mode, &mut nulled).on(valid)).map(drop))?;
    if !nulled.is_empty() {
        *nulls = gate_nulls(AndNot, [valid, Some(Bitmap::from_words(&nulled, rows)?)], rows)?;
    }
    Ok(values)
}

/// Evaluates `$body` with `$number` as the Arrow type of a signed integer or a float, or else `$other`.
macro_rules! with_signed {
    ($data_type:expr, $number:ident => $body:expr, _ => $other:expr) => {
        $crate::datum::with_types!(
            $data_type, $number => $body, $other;
            Int8 Int8Type, Int16 Int16Type, Int32 Int32Type, Int64 Int64Type, Float32 Float32Type, Float64 Float64Type
        )
    };
}

/// Like [`with_signed`], with unsigned integers too.
macro_rules! with_number {
    ($data_type:expr, $number:ident => $body:expr, _ => $other:expr) => {
        $crate::datum::with_signed!($data_type, $number => $body, _ => $crate::datum::with_types!(
            $data_type, $number => $body, $other;
            UInt8 UInt8Type, UInt16 UInt16Type, UInt32 UInt32Type, UInt64 UInt64Type
        ))
    };
}

macro_rules! with_types {
    ($data_type:expr, $number:ident => $body:expr, $other:expr; $($variant:ident $arrow:ident),*) => {
        match $data_type {
            $(arrow_schema::DataType::$variant => {
                type $number = arrow_array::types::$arrow;
                $body
            })*
            _ => $other,
        }
    };
}

pub(crate) use {with_number, with_signed, with_types};

/// The Rust type of an Arrow type's values.
pub(crate) type Native<T> = <T as ArrowPrimitiveType>::Native;
