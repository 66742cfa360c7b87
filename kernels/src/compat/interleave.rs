//! `arrow_select::interleave`: gathers rows from several arrays. Each index is the number of an array and of a row in it.
//!
//! An index that is out of range is an error, where arrow-rs panics.

use std::collections::HashMap;

use ahash::RandomState;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::downcast_primitive;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, BooleanArray, GenericByteViewArray, RecordBatch, RecordBatchOptions, StructArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::{ArrowError, DataType};
use arrow_select::interleave as arrow;
use bytemuck::Pod;

use super::assemble::CountedBits;
use super::builder::StringsBuilder;
use crate::bitmap::Bitmap;
use crate::datum::{Native, primitive};
use crate::slice::concat::Extent;
use crate::slice::interleave::{bits, check, joining_pays, values};
use crate::slice::views::fields;
use crate::strings::INLINE;
use crate::writer::{collect_bytes, collect_vec};
use crate::{Error, Result};

type Indices = [(usize, usize)];

/// The rows of `values`, which have one type, at `indices`.
///
/// ```
/// use farro_kernels::arrow::array::{Int32Array, cast::AsArray};
/// use farro_kernels::compat::interleave::interleave;
///
/// let merged = interleave(&[&Int32Array::from(vec![1, 3]), &Int32Array::from(vec![2])], &[(0, 0), (1, 0), (0, 1)])?;
/// assert_eq!(merged.as_primitive(), &Int32Array::from(vec![1, 2, 3]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn interleave(values: &[&dyn Array], indices: &[(usize, usize)]) -> Result<ArrayRef, ArrowError> {
    let alike = |first: &&dyn Array| values.iter().all(|array| array.data_type() == first.data_type());
    if indices.is_empty() || !values.first().is_some_and(alike) {
        return arrow::interleave(values, indices);
    }
    Ok(gather(values, indices)?)
}

/// [`interleave`] for each column of some batches.
///
/// ```
/// # use farro_kernels::{arrow::array::record_batch, compat::interleave::interleave_record_batch};
/// let batch = record_batch!(("n", Int32, [7, 8]))?;
/// assert_eq!(interleave_record_batch(&[&batch, &batch], &[(1, 0), (0, 1)])?, batch);
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn interleave_record_batch(
    record_batches: &[&RecordBatch],
    indices: &[(usize, usize)],
) -> Result<RecordBatch, ArrowError> {
    let fields = record_batches.first().map(|first| first.num_columns());
    let Some(fields) = fields.filter(|&fields| record_batches.iter().all(|batch| batch.num_columns() >= fields)) else {
        let what = if fields.is_some() {
            "batches with the first one's columns"
        } else {
            "input of at least one record batch"
        };
        return Err(ArrowError::InvalidArgumentError(format!("interleave_record_batch requires {what}")));
    };
    let column =
        |field| interleave(&Vec::from_iter(record_batches.iter().map(|of| of.column(field).as_ref())), indices);
    let (columns, options) = ((0..fields).map(column).collect::<Result<_, _>>()?, RecordBatchOptions::new());
    RecordBatch::try_new_with_options(record_batches[0].schema(), columns, &options.with_row_count(Some(indices.len())))
}

fn gather(arrays: &[&dyn Array], indices: &Indices) -> Result<ArrayRef> {
    let data_type = arrays[0].data_type();
    macro_rules! bytes {
        ($of:ty) => {
            Some((
                Vec::from_iter(arrays.iter().map(|array| array.as_primitive::<$of>().values().inner().as_slice())),
                size_of::<Native<$of>>(),
            ))
        };
    }
    if let Some((columns, width)) = downcast_primitive!(data_type => (bytes), _ => None) {
        let values = collect_bytes(indices.len() * width, |out| values(&columns, width, indices, out))?;
        return Ok(primitive(data_type, values, nulls(arrays, indices)?));
    }
    match data_type {
        DataType::Boolean => {
            let columns = Vec::from_iter(arrays.iter().map(|array| array.as_boolean().values().into()));
            let values = CountedBits::collect(indices.len(), |out| bits(&columns, indices, out))?;
            Ok(Arc::new(BooleanArray::new(values.bits, nulls(arrays, indices)?)))
        }
        DataType::Utf8 => strings::<Utf8Type>(arrays, indices),
        DataType::LargeUtf8 => strings::<LargeUtf8Type>(arrays, indices),
        DataType::Binary => strings::<BinaryType>(arrays, indices),
        DataType::LargeBinary => strings::<LargeBinaryType>(arrays, indices),
        DataType::Utf8View => views::<StringViewType>(arrays, indices),
        DataType::BinaryView => views::<BinaryViewType>(arrays, indices),
        DataType::Struct(fields) if !fields.is_empty() => {
            let column =
                |field| gather(&Vec::from_iter(arrays.iter().map(|of| of.as_struct().column(field).as_ref())), indices);
            let columns = (0..fields.len()).map(column).collect::<Result<_>>()?;
            Ok(Arc::new(StructArray::try_new(fields.clone(), columns, nulls(arrays, indices)?)?))
        }
        _ => {
            check(arrays.iter().map(|array| array.len()), indices)?;
            Ok(arrow::interleave(arrays, indices)?)
        }
    }
}

/// The error for indices of which one is out of range.
fn stray(arrays: &[&dyn Array], indices: &Indices) -> Error {
    check(arrays.iter().map(|array| array.len()), indices).expect_err("an index is out of range")
}

/// The indices have been checked.
fn nulls(arrays: &[&dyn Array], indices: &Indices) -> Result<Option<NullBuffer>> {
    if arrays.iter().all(|array| array.nulls().is_none_or(|nulls| nulls.null_count() == 0)) {
        return Ok(None);
    } else if !joining_pays(arrays.len(), 0, indices)
        || !joining_pays(arrays.len(), arrays.iter().map(|of| of.len()).sum(), indices)
    {
        let columns = Vec::from_iter(arrays.iter().map(|array| array.nulls().map(Bitmap::from)));
        let is_valid = |at: usize| columns[indices[at].0].is_none_or(|valid| valid.get(indices[at].1));
        return Ok(Some(BooleanBuffer::collect_bool(indices.len(), is_valid).into()));
    }
    let longest = arrays.iter().filter(|array| array.nulls().is_none()).map(|array| array.len()).max();
    let ones = vec![u8::MAX; longest.unwrap_or(0).div_ceil(8)];
    let columns = arrays
        .iter()
        .map(|array| array.nulls().map_or_else(|| Bitmap::new(&ones, 0, array.len()), |nulls| Ok(nulls.into())));
    let columns: Vec<_> = columns.collect::<Result<_>>()?;
    Ok(CountedBits::collect(indices.len(), |out| bits(&columns, indices, out))?.into_nulls())
}

fn strings<T: ByteArrayType<Offset: Pod>>(arrays: &[&dyn Array], indices: &Indices) -> Result<ArrayRef> {
    let columns = arrays.iter().map(|array| array.as_bytes::<T>());
    let columns = Vec::from_iter(columns.map(|array| (array.value_offsets(), array.value_data())));
    let extent = indices.iter().try_fold(Extent::default(), |extent, &(column, row)| {
        let &[start, end] = columns.get(column)?.0.get(row..)?.first_chunk()?;
        Some(extent.and((end - start).as_usize()))
    });
    let ranges = indices.iter().map(
        #[inline(always)]
        |&(column, row)| {
            let (offsets, bytes) = columns[column];
            (bytes, offsets[row].as_usize(), (offsets[row + 1] - offsets[row]).as_usize())
        },
    );
    let mut out = StringsBuilder::new(indices.len(), 0);
    out.push_ranges(ranges, extent.ok_or_else(|| stray(arrays, indices))?)?;
    // SAFETY: each row is a whole row of an array of this type.
    Ok(unsafe { out.finish::<T>(nulls(arrays, indices)?) })
}

/// The result has only the buffers that it uses, once each, so that it keeps no others alive.
fn views<T: ByteViewType>(arrays: &[&dyn Array], indices: &Indices) -> Result<ArrayRef> {
    let mut all: Vec<&Buffer> = Vec::new();
    let columns = Vec::from_iter(arrays.iter().map(|array| {
        let (array, before) = (array.as_byte_view::<T>(), all.len());
        all.extend(array.data_buffers().iter());
        (&array.views()[..], before as u32)
    }));
    let inline = i32::try_from(all.len()).map_err(|_| ArrowError::OffsetOverflowError(all.len()))? as u32;
    // Without a branch, an inline view marks one more buffer than there are.
    let mut used = vec![false; all.len() + 1];
    let mut views = collect_vec(indices.len(), |out| {
        out.extend(indices.iter().map_while(|&(column, row)| {
            let &(views, before) = columns.get(column)?;
            let [len, prefix, third, last] = fields(*views.get(row)?);
            let long = len as usize > INLINE;
            let third = third.wrapping_add(std::hint::select_unpredictable(long, before, 0));
            used[std::hint::select_unpredictable(long, third, inline) as usize] = true;
            Some(bytemuck::cast::<_, u128>([len, prefix, third, last]))
        }));
        if out.len() < indices.len() { Err(stray(arrays, indices)) } else { Ok(()) }
    })?;
    let (mut buffers, mut seen) = (
        Vec::with_capacity(all.len()),
        HashMap::with_capacity_and_hasher(all.len(), RandomState::with_seeds(0, 0, 0, 0)),
    );
    let places = Vec::from_iter(all.iter().zip(used).map(|(&buffer, used)| match used {
        false => 0,
        true => *seen.entry((buffer.as_ptr(), buffer.len())).or_insert_with(|| {
            buffers.push(buffer.clone());
            buffers.len() as u32 - 1
        }),
    }));
    if buffers.len() < all.len() && !buffers.is_empty() {
        for view in &mut views {
            let [len, prefix, third, last] = fields(*view);
            let place = places[(third as usize).min(places.len() - 1)];
            *view = bytemuck::cast([
                len,
                prefix,
                std::hint::select_unpredictable(len as usize > INLINE, place, third),
                last,
            ]);
        }
    }
    let nulls = nulls(arrays, indices)?;
    // SAFETY: each view is one of an array of this type, and names the place of its buffer among `buffers`.
    Ok(Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views.into(), Arc::from(buffers), nulls) }))
}
