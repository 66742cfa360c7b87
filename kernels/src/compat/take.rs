//! `arrow_select::take`: gathers rows by their indices. A null index gives a null.
//!
//! Indices are always checked: one that is out of range is an error, where arrow-rs panics unless it is asked to check.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, downcast_integer_array};
use arrow_array::{DictionaryArray, PrimitiveArray, downcast_dictionary_array};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::{ArrowError, DataType};
pub use arrow_select::take::*;
use bytemuck::{Pod, cast_slice};

use super::assemble::{CountedBits, primitive_bytes, views_like};
use super::selection::Selection;
use crate::Result;
use crate::datum::{primitive, value_bytes, values};
use crate::slice::lookup::look_up_bits;
use crate::slice::take::{Indices, gather};
use crate::slice::zip;
use crate::writer::{collect_bytes, collect_vec};

/// The rows of `values` at `indices`, which may have any integer type.
///
/// ```
/// use farro_kernels::arrow::array::{StringArray, UInt32Array, cast::AsArray};
/// use farro_kernels::compat::take::take;
///
/// let taken = take(&StringArray::from(vec!["rye", "farro"]), &UInt32Array::from(vec![Some(1), None]), None)?;
/// assert_eq!(taken.as_string(), &StringArray::from(vec![Some("farro"), None]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn take(values: &dyn Array, indices: &dyn Array, _options: Option<TakeOptions>) -> Result<ArrayRef, ArrowError> {
    match directly(values, indices)? {
        Some(taken) => Ok(taken),
        None => Narrowed::new(indices)?.take(values),
    }
}

/// A take from one buffer in one pass, if the types allow it, and no index is out of range, even under a null.
#[inline]
fn directly(array: &dyn Array, indices: &dyn Array) -> Result<Option<ArrayRef>> {
    match array.data_type() {
        DataType::Dictionary(..) => downcast_dictionary_array!(array => keys_directly(array, indices), _ => Ok(None)),
        DataType::Utf8View => {
            let array = array.as_string_view();
            let taken = one_buffer(array.views().inner(), 16, array.nulls(), indices)?;
            // SAFETY: the views are among the array's own.
            Ok(taken.map(|(views, nulls)| unsafe { views_like(array, views.into(), nulls) }))
        }
        data_type => {
            let Some((bytes, width)) = primitive_bytes(array) else { return Ok(None) };
            Ok(one_buffer(bytes, width, array.nulls(), indices)?
                .map(|(values, nulls)| primitive(data_type, values, nulls)))
        }
    }
}

fn keys_directly<K: ArrowDictionaryKeyType>(
    array: &DictionaryArray<K>,
    indices: &dyn Array,
) -> Result<Option<ArrayRef>> {
    let taken = one_buffer(array.keys().values().inner(), size_of::<K::Native>(), array.nulls(), indices)?;
    Ok(taken.map(|(keys, nulls)| -> ArrayRef {
        // SAFETY: each key that is not null is one of the array's own that was not null.
        Arc::new(unsafe {
            DictionaryArray::<K>::new_unchecked(PrimitiveArray::new(keys.into(), nulls), array.values().clone())
        })
    }))
}

#[inline(always)]
fn one_buffer(
    bytes: &[u8],
    width: usize,
    nulls: Option<&NullBuffer>,
    indices: &dyn Array,
) -> Result<Option<(Buffer, Option<NullBuffer>)>> {
    let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
    let is_wide = match indices.data_type() {
        DataType::UInt32 | DataType::Int32 => false,
        DataType::UInt64 | DataType::Int64 => true,
        _ => return Ok(None),
    };
    // A negative index then lies past the end.
    if bytes.len() > i32::MAX as usize {
        return Ok(None);
    }
    let (rows, mut is_whole) = (value_bytes(indices)?, false);
    let len = rows.len() / if is_wide { 8 } else { 4 };
    let values = collect_bytes(len * width, |out| {
        is_whole = if is_wide {
            gather::<u64>(bytes, width, cast_slice(rows), out)
        } else {
            gather::<u32>(bytes, width, cast_slice(rows), out)
        }?;
        Ok(())
    })?;
    let own = indices.nulls().filter(|nulls| nulls.null_count() > 0);
    let Some(nulls) = nulls.filter(|_| is_whole) else { return Ok(is_whole.then(|| (values, own.cloned()))) };
    let narrowed = is_wide.then(|| Indices::narrowed::<u64>(cast_slice(rows))).transpose()?;
    let rows = narrowed.as_ref().map_or_else(|| cast_slice(rows), Indices::rows);
    let valid = CountedBits::collect(len, |out| look_up_bits(nulls.into(), rows, own.map(Into::into), out))?;
    Ok(Some((values, valid.into_nulls())))
}

/// [`take`] from each array, with the indices analysed only once.
///
/// ```
/// # use farro_kernels::arrow::array::{UInt32Array, record_batch};
/// # use farro_kernels::compat::take::take_arrays;
/// let batch = record_batch!(("n", Int32, [7, 8]))?;
/// assert_eq!(take_arrays(batch.columns(), &UInt32Array::from(vec![1]), None)?, batch.slice(1, 1).columns());
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn take_arrays(
    arrays: &[ArrayRef],
    indices: &dyn Array,
    _options: Option<TakeOptions>,
) -> Result<Vec<ArrayRef>, ArrowError> {
    let indices = Narrowed::new(indices)?;
    arrays.iter().map(|values| indices.take(values)).collect()
}

/// [`take`] from each column of a batch.
///
/// ```
/// # use farro_kernels::arrow::array::{UInt32Array, record_batch};
/// # use farro_kernels::compat::take::take_record_batch;
/// let batch = record_batch!(("n", Int32, [7, 8]))?;
/// assert_eq!(take_record_batch(&batch, &UInt32Array::from(vec![1]))?, batch.slice(1, 1));
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn take_record_batch(record_batch: &RecordBatch, indices: &dyn Array) -> Result<RecordBatch, ArrowError> {
    let columns = take_arrays(record_batch.columns(), indices, None)?;
    let options = RecordBatchOptions::new().with_row_count(Some(indices.len()));
    RecordBatch::try_new_with_options(record_batch.schema(), columns, &options)
}

/// Indices as `u32`s, with 0 for a null. They are below no length under 2^31 if any is negative or does not fit.
struct Narrowed<'a> {
    original: &'a dyn Array,
    indices: Indices<'a>,
    nulls: Option<&'a NullBuffer>,
}

impl<'a> Narrowed<'a> {
    fn new(original: &'a dyn Array) -> Result<Self, ArrowError> {
        if !original.data_type().is_integer() {
            let other = original.data_type();
            return Err(ArrowError::InvalidArgumentError(format!("Take only supported for integers, got {other:?}")));
        }
        let nulls = original.nulls().filter(|nulls| nulls.null_count() > 0);
        let indices = match original.data_type() {
            DataType::UInt32 | DataType::Int32 => Indices::new(known(original, nulls)?)?,
            DataType::UInt64 | DataType::Int64 => Indices::narrowed::<u64>(&known(original, nulls)?)?,
            DataType::UInt16 => Indices::narrowed::<u16>(&known(original, nulls)?)?,
            DataType::UInt8 => Indices::narrowed::<u8>(&known(original, nulls)?)?,
            DataType::Int16 => Indices::new(known::<i16>(original, nulls)?.iter().map(|&row| row as u32).collect())?,
            _ => Indices::new(known::<i8>(original, nulls)?.iter().map(|&row| row as u32).collect())?,
        };
        Ok(Self { original, indices, nulls })
    }

    fn take(&self, values: &dyn Array) -> Result<ArrayRef, ArrowError> {
        let len = values.len();
        if i32::try_from(len).is_ok() && !self.original.is_empty() && self.indices.are_below(len) {
            return Ok(Selection::Indices(&self.indices, self.nulls).apply(values)?);
        }
        // What is left is rare: an index out of range, no indices, only nulls from no rows, or 2^31 rows.
        let original = self.original;
        let stray = downcast_integer_array!(
            original => original.iter().flatten().map(i128::from).find(|index| !(0..len as i128).contains(index)),
            _ => None
        );
        match stray {
            Some(index) => Err(ArrowError::ComputeError(format!(
                "Array index out of bounds, cannot get item at index {index} from {len} entries"
            ))),
            None => arrow_select::take::take(values, original, None),
        }
    }
}

/// The indices, with 0 for a null.
#[inline]
fn known<'a, T: Pod>(indices: &'a dyn Array, nulls: Option<&NullBuffer>) -> Result<Cow<'a, [T]>> {
    let rows = values(indices)?;
    let Some(nulls) = nulls else { return Ok(rows.into()) };
    Ok(collect_vec(rows.len(), |out| zip::scalars(nulls.into(), [rows, &[T::zeroed()]], out))?.into())
}
