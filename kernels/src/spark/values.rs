//! The values of an array in the forms that kernels on slices take.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray};
use arrow_schema::DataType;

use crate::compat::take::take;
pub use crate::datum::value_bytes;
use crate::simd::autovectorize;
use crate::writer::collect_vec;
use crate::{Error, Pod, Result};

/// Whether values of this type are signed integers of at most 64 bits, and order as those do.
pub fn is_integer(data_type: &DataType) -> bool {
    use DataType::*;
    data_type.is_signed_integer()
        || matches!(data_type, Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..) | Duration(_))
}

/// The values as 64 bits each, with anything under the nulls. `None` unless the type [`is_integer`].
///
/// ```
/// use farro_kernels::{arrow::array::Date32Array, spark::values::integers};
///
/// assert_eq!(*integers(&Date32Array::from(vec![-1, 7])).unwrap(), [-1, 7]);
/// ```
pub fn integers(column: &dyn Array) -> Option<Cow<'_, [i64]>> {
    let bytes = value_bytes(is_integer(column.data_type()).then_some(column)?).ok()?;
    Some(match column.data_type().primitive_width()? {
        1 => widen::<i8>(bytes).ok()?.into(),
        2 => widen::<i16>(bytes).ok()?.into(),
        4 => widen::<i32>(bytes).ok()?.into(),
        _ => Cow::Borrowed(bytemuck::cast_slice(bytes)),
    })
}

fn widen<T: Pod + Into<i64>>(bytes: &[u8]) -> Result<Vec<i64>> {
    let values: &[T] = bytemuck::cast_slice(bytes);
    collect_vec(values.len(), |out| {
        autovectorize(
            #[inline(always)]
            move || out.extend(values.iter().map(|&value| value.into())),
        );
        Ok(())
    })
}

/// Views of strings or of bytes, as the latter.
pub fn byte_views(column: &dyn Array) -> Result<BinaryViewArray> {
    let text = column.as_string_view_opt().map(|text| text.clone().to_binary_view());
    text.or_else(|| column.as_binary_view_opt().cloned())
        .ok_or_else(|| Error::unsupported("a kernel on views", column.data_type()))
}

/// The type of a dictionary's values, or any other type as it is.
pub(super) fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => value_type(values),
        other => other,
    }
}

/// The same values in their [`value_type`].
pub(super) fn flatten(column: &ArrayRef) -> Result<ArrayRef> {
    match column.as_any_dictionary_opt() {
        Some(dictionary) => flatten(&take(dictionary.values(), dictionary.keys(), None)?),
        None => Ok(column.clone()),
    }
}
