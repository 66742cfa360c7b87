//! `arrow_select::zip`: picks each row from one of two operands. A null in the mask counts as false.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, ArrayRef, BooleanArray, Datum, GenericByteArray, GenericByteViewArray};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::{ArrowError, DataType};
pub use arrow_select::zip::ScalarZipper;
use bytemuck::Pod;

use super::assemble::{self, CountedBits, primitive_bytes};
use crate::Result;
use crate::bitmap::Bitmap;
use crate::datum::primitive;
use crate::slice::concat::Extent;
use crate::slice::zip;
use crate::strings::INLINE;
use crate::writer::{collect, collect_vec};

/// `truthy` where the mask is true, and `falsy` elsewhere. Each is a scalar, or an array as long as the mask.
///
/// ```
/// use farro_kernels::arrow::array::{BooleanArray, Int32Array, cast::AsArray};
/// use farro_kernels::compat::zip::zip;
///
/// let mask = BooleanArray::from(vec![Some(true), None, Some(false)]);
/// let picked = zip(&mask, &Int32Array::from(vec![1, 2, 3]), &Int32Array::new_scalar(0))?;
/// assert_eq!(picked.as_primitive(), &Int32Array::from(vec![1, 0, 0]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn zip(mask: &BooleanArray, truthy: &dyn Datum, falsy: &dyn Datum) -> Result<ArrayRef, ArrowError> {
    let operands = [truthy.get(), falsy.get()];
    let fits = |(array, scalar): (&dyn Array, bool)| array.len() == if scalar { 1 } else { mask.len() };
    if operands.into_iter().all(fits) && operands[0].0.data_type() == operands[1].0.data_type() {
        let known = mask.nulls().map(|nulls| mask.values() & nulls.inner());
        if let Some(picked) = pick(known.as_ref().unwrap_or(mask.values()).into(), operands.map(|(array, _)| array))? {
            return Ok(picked);
        }
    }
    // Nested and dictionary types, and every refusal.
    arrow_select::zip::zip(mask, truthy, falsy)
}

fn pick(mask: Bitmap<'_>, operands: [&dyn Array; 2]) -> Result<Option<ArrayRef>> {
    let data_type = operands[0].data_type();
    if let [Some((truthy, width)), Some((falsy, _))] = operands.map(primitive_bytes) {
        let values = collect(mask.len() * width, |out| zip::values(mask, [truthy, falsy], width, out))?;
        return Ok(Some(primitive(data_type, values, nulls(mask, operands.map(Array::nulls))?)));
    }
    Ok(Some(match data_type {
        DataType::Boolean => {
            let values = operands.map(|operand| operand.as_boolean().values().into());
            let values = CountedBits::collect(mask.len(), |out| zip::bits(mask, values, out))?;
            Arc::new(BooleanArray::new(values.bits, nulls(mask, operands.map(Array::nulls))?))
        }
        DataType::Utf8 => strings(mask, operands.map(AsArray::as_string::<i32>))?,
        DataType::LargeUtf8 => strings(mask, operands.map(AsArray::as_string::<i64>))?,
        DataType::Binary => strings(mask, operands.map(AsArray::as_binary::<i32>))?,
        DataType::LargeBinary => strings(mask, operands.map(AsArray::as_binary::<i64>))?,
        DataType::Utf8View => views(mask, operands.map(AsArray::as_string_view))?,
        DataType::BinaryView => views(mask, operands.map(AsArray::as_binary_view))?,
        _ => return Ok(None),
    }))
}

fn nulls(mask: Bitmap<'_>, operands: [Option<&NullBuffer>; 2]) -> Result<Option<NullBuffer>> {
    if operands.iter().flatten().all(|nulls| nulls.null_count() == 0) {
        return Ok(None);
    }
    let valid = Bitmap::new(&[1], 0, 1)?;
    let operands = operands.map(|nulls| nulls.map_or(valid, Bitmap::from));
    Ok(CountedBits::collect(mask.len(), |out| zip::bits(mask, operands, out))?.into_nulls())
}

fn scalars<T: Pod>(mask: Bitmap<'_>, operands: [&[T]; 2]) -> Result<Vec<T>> {
    collect_vec(mask.len(), |out| zip::scalars(mask, operands, out))
}

fn strings<T: ByteArrayType<Offset: Pod>>(mask: Bitmap<'_>, operands: [&GenericByteArray<T>; 2]) -> Result<ArrayRef> {
    let starts = scalars(mask, operands.map(|operand| &operand.value_offsets()[..operand.len()]))?;
    let ends = scalars(mask, operands.map(|operand| &operand.value_offsets()[1..]))?;
    let ranges = ranges_of(mask, operands.map(GenericByteArray::value_data), &starts, &ends);
    // SAFETY: each range is a whole row of the operand that the mask picks.
    unsafe { assemble::strings::<T>(ranges, Extent::of(&starts, &ends)?, nulls(mask, operands.map(Array::nulls))?) }
}

/// Each range as the buffer that the mask picks, its start and its length.
fn ranges_of<'a, O: ArrowNativeType>(
    mask: Bitmap<'a>,
    buffers: [&'a [u8]; 2],
    starts: &'a [O],
    ends: &'a [O],
) -> impl Iterator<Item = (&'a [u8], usize, usize)> {
    starts.iter().zip(ends).enumerate().map(
        #[inline(always)]
        move |(row, (start, end))| {
            let buffer = std::hint::select_unpredictable(mask.get(row), buffers[0], buffers[1]);
            (buffer, start.as_usize(), end.as_usize() - start.as_usize())
        },
    )
}

fn views<T: ByteViewType>(mask: Bitmap<'_>, [truthy, falsy]: [&GenericByteViewArray<T>; 2]) -> Result<ArrayRef> {
    let (first, second) = (truthy.data_buffers(), falsy.data_buffers());
    #[allow(clippy::useless_conversion, reason = "before arrow-rs 60 the buffers are a slice")]
    let (views, buffers): (_, Arc<[_]>) = if second.is_empty() || std::ptr::eq(&first[..], &second[..]) {
        (scalars(mask, [truthy.views(), falsy.views()])?, first.to_owned().into())
    } else {
        let buffers: Arc<[_]> = first.iter().chain(second.iter()).cloned().collect();
        u32::try_from(buffers.len()).map_err(|_| ArrowError::OffsetOverflowError(buffers.len()))?;
        // A long view's third word is the number of its buffer.
        let moved = |&view: &u128| view + (u128::from(view as u32 as usize > INLINE) * first.len() as u128) * (1 << 64);
        (scalars(mask, [truthy.views(), &Vec::from_iter(falsy.views().iter().map(moved))])?, buffers)
    };
    let nulls = nulls(mask, [truthy.nulls(), falsy.nulls()])?;
    // SAFETY: each view is one of an operand's, and names the place of its buffer among `buffers`.
    Ok(Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views.into(), buffers, nulls) }))
}
