//! Casts of numbers and dates from and to strings, and of bytes to strings.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait};
use arrow_cast::CastOptions;
use arrow_schema::DataType;

use crate::compat::temporal::has_chrono_dates;
use crate::datum::values;
use crate::slice::Strings;
use crate::slice::text::utf8::{is_contiguous_utf8, write_validity};
use crate::writer::collect_vec;
use crate::{Error, Result, map};

/// The cast's result, or `None` if there is no kernel for the two types.
pub(super) fn cast(array: &dyn Array, to: &DataType, options: &CastOptions) -> Result<Option<ArrayRef>> {
    use DataType::*;
    match (array.data_type(), to) {
        (Utf8 | LargeUtf8 | Utf8View, _) if to.is_integer() || matches!(to, Decimal128(..) | Float64 | Date32) => {
            map::parse(array, to, |rest| arrow_cast::cast_with_options(rest, to, options).map_err(Error::from))
                .map(Some)
        }
        (Binary, Utf8) => to_strings::<i32>(array),
        (LargeBinary, LargeUtf8) => to_strings::<i64>(array),
        (BinaryView, Utf8View) => {
            let (Some(strings), mut is_utf8) = (Strings::of(array), false) else { return Ok(None) };
            collect_vec(array.len().div_ceil(64), |out| write_validity(strings, out).map(|all| is_utf8 = all))?;
            // SAFETY: every row is UTF-8.
            Ok(is_utf8
                .then(|| Arc::new(unsafe { array.as_binary_view().clone().to_string_view_unchecked() }) as ArrayRef))
        }
        (_, Utf8 | LargeUtf8 | Utf8View) if options.format_options.formatter_factory().is_some() => Ok(None),
        (Date32, _) if options.format_options.date_format().is_some() => Ok(None),
        (Date32, Utf8 | LargeUtf8 | Utf8View) if !has_chrono_dates(values(array)?) => Ok(None),
        (_, Utf8 | LargeUtf8 | Utf8View) => map::print(array, to),
        _ => Ok(None),
    }
}

fn to_strings<O: OffsetSizeTrait>(array: &dyn Array) -> Result<Option<ArrayRef>> {
    if !Strings::of(array).map_or(Ok(false), is_contiguous_utf8)? {
        return Ok(None);
    }
    let (offsets, bytes, nulls) = array.as_binary::<O>().clone().into_parts();
    // SAFETY: the parts are those of an array, and every row is UTF-8.
    Ok(Some(Arc::new(unsafe { GenericStringArray::new_unchecked(offsets, bytes, nulls) })))
}
