//! `arrow_select::nullif`: makes rows null where a condition is true.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, ArrayRef, BooleanArray, GenericByteArray, GenericByteViewArray, downcast_primitive_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType};

use super::or_arrow;
use crate::Result;
use crate::bitmap::Bitmap;
use crate::datum::primitive;
use crate::error::check_len;
use crate::masks::gate_nulls;
use crate::slice::logic::Unless;

/// `left`, with null where `right` is true. It shares the values.
///
/// ```
/// use farro_kernels::arrow::array::{BooleanArray, Int32Array, cast::AsArray};
/// use farro_kernels::compat::nullif::nullif;
///
/// let kept = nullif(&Int32Array::from(vec![0, 7, 8]), &BooleanArray::from(vec![Some(true), Some(false), None]))?;
/// assert_eq!(kept.as_primitive(), &Int32Array::from(vec![None, Some(7), Some(8)]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn nullif(left: &dyn Array, right: &BooleanArray) -> Result<ArrayRef, ArrowError> {
    or_arrow(with_nulls(left, right), || arrow_select::nullif::nullif(left, right))
}

fn with_nulls(array: &dyn Array, condition: &BooleanArray) -> Result<Option<ArrayRef>> {
    check_len("the condition", condition.len(), array.len())?;
    let inputs =
        [array.nulls().map(Bitmap::from), Some(condition.values().into()), condition.nulls().map(Bitmap::from)];
    let nulls = || gate_nulls(Unless, inputs, condition.len());
    Ok(Some(downcast_primitive_array!(
        array => primitive(array.data_type(), array.values().inner().clone(), nulls()?),
        DataType::Boolean => Arc::new(BooleanArray::new(array.as_boolean().values().clone(), nulls()?)),
        DataType::Utf8 => strings(array.as_string::<i32>(), nulls()?),
        DataType::LargeUtf8 => strings(array.as_string::<i64>(), nulls()?),
        DataType::Binary => strings(array.as_binary::<i32>(), nulls()?),
        DataType::LargeBinary => strings(array.as_binary::<i64>(), nulls()?),
        DataType::Utf8View => views(array.as_string_view(), nulls()?),
        DataType::BinaryView => views(array.as_binary_view(), nulls()?),
        _ => return Ok(None)
    )))
}

fn strings<T: ByteArrayType>(array: &GenericByteArray<T>, nulls: Option<NullBuffer>) -> ArrayRef {
    // SAFETY: the values are an array's, and the validity is as long as they are, with no fewer nulls.
    Arc::new(unsafe { GenericByteArray::<T>::new_unchecked(array.offsets().clone(), array.values().clone(), nulls) })
}

fn views<T: ByteViewType>(array: &GenericByteViewArray<T>, nulls: Option<NullBuffer>) -> ArrayRef {
    let (views, buffers, _) = array.clone().into_parts();
    // SAFETY: the values are an array's, and the validity is as long as they are, with no fewer nulls.
    Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views, buffers, nulls) })
}
