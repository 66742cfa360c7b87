//! Sorts an array of numbers without going through indices.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{ArrowNativeType, BooleanBufferBuilder, NullBuffer};
use arrow_schema::SortOptions;

use crate::Result;
use crate::datum::primitive;
use crate::slice::filter::filter;
use crate::slice::sort::{SortKey, Sortable, Values, sort};

/// `None` unless the array holds [`Sortable`] numbers.
pub(super) fn sorted(array: &dyn Array, options: SortOptions) -> Result<Option<ArrayRef>> {
    let Some(key) = SortKey::of(array) else { return Ok(None) };
    match key.values {
        Values::Int8(values) => numbers(array, values, options),
        Values::Int16(values) => numbers(array, values, options),
        Values::Int32(values) => numbers(array, values, options),
        Values::Int64(values) => numbers(array, values, options),
        Values::UInt8(values) => numbers(array, values, options),
        Values::UInt16(values) => numbers(array, values, options),
        Values::UInt32(values) => numbers(array, values, options),
        Values::UInt64(values) => numbers(array, values, options),
        Values::Float32(values) => numbers(array, values, options),
        Values::Float64(values) => numbers(array, values, options),
        Values::Int128(values) => numbers(array, values, options),
        Values::Boolean(_) | Values::Strings(_) | Values::Fixed(_) => return Ok(None),
    }
    .map(Some)
}

fn numbers<T: Sortable + ArrowNativeType>(array: &dyn Array, values: &[T], options: SortOptions) -> Result<ArrayRef> {
    let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) else {
        let mut sorted = values.to_vec();
        sort(&mut sorted, options.descending)?;
        return Ok(primitive(array.data_type(), sorted.into(), None));
    };
    let (start, count) = (if options.nulls_first { nulls.null_count() } else { 0 }, values.len() - nulls.null_count());
    let mut sorted = vec![T::zeroed(); values.len()];
    filter(values, nulls.into(), &mut sorted[start..start + count])?;
    sort(&mut sorted[start..start + count], options.descending)?;
    let mut validity = BooleanBufferBuilder::new(values.len());
    validity.append_n(start, false);
    validity.append_n(count, true);
    validity.append_n(values.len() - start - count, false);
    Ok(primitive(array.data_type(), sorted.into(), Some(NullBuffer::new(validity.finish()))))
}
