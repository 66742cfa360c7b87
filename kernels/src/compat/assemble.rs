//! Makes arrays of the buffers that filter, take and zip write.

use std::sync::Arc;

use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, ArrayRef, GenericByteArray, GenericByteViewArray, downcast_primitive_array};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use bytemuck::Pod;

use crate::Result;
use crate::bitmap::BLOCK;
use crate::slice::concat::{Extent, concat};
use crate::writer::{Writer, collect_bytes, collect_vec};

/// The bytes of a primitive array's values, and the width of one.
#[inline]
pub(super) fn primitive_bytes(array: &dyn Array) -> Option<(&[u8], usize)> {
    downcast_primitive_array!(array => Some((array.values().inner(), width_of(array.values()))), _ => None)
}

fn width_of<T>(_: &[T]) -> usize {
    size_of::<T>()
}

/// Other views into an array's buffers.
///
/// # Safety
/// Each view is one of the array's, and `nulls` has a bit for each.
pub(super) unsafe fn views_like<T: ByteViewType>(
    array: &GenericByteViewArray<T>,
    views: ScalarBuffer<u128>,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    // SAFETY: the caller vouches for the views and the validity.
    Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views, array.data_buffers().to_owned(), nulls) })
}

/// Bits, and how many of them are set.
pub(super) struct CountedBits {
    pub bits: BooleanBuffer,
    ones: usize,
}

impl CountedBits {
    /// The `len` bits that `fill` writes. It returns how many it set.
    #[inline]
    pub fn collect(len: usize, fill: impl FnOnce(&mut Writer<'_, u64>) -> Result<usize>) -> Result<Self> {
        let mut ones = 0;
        let words = collect_vec(len.div_ceil(BLOCK), |out| fill(out).map(|set| ones = set))?;
        Ok(Self { bits: BooleanBuffer::new(words.into(), 0, len), ones })
    }

    /// The bits as a validity, which is left out if no row is null.
    #[inline]
    pub fn into_nulls(self) -> Option<NullBuffer> {
        let nulls = self.bits.len() - self.ones;
        // SAFETY: the kernel that wrote the bits counted them.
        (nulls > 0).then(|| unsafe { NullBuffer::new_unchecked(self.bits, nulls) })
    }
}

/// An array of `ranges`, each a buffer, a start and a length, which `extent` measures.
///
/// # Safety
/// Each range is a valid value of `T`, and `nulls` has a bit for each.
pub(super) unsafe fn strings<'a, T: ByteArrayType<Offset: Pod>>(
    ranges: impl Iterator<Item = (&'a [u8], usize, usize)>,
    extent: Extent,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let mut offsets = Vec::new();
    // The slack lets the last rows be copied at full width too.
    let bytes = collect_bytes(extent.total + BLOCK, |bytes| {
        offsets = collect_vec(extent.rows + 1, |offsets| concat(ranges, extent, offsets, bytes))?;
        Ok(())
    })?;
    // SAFETY: the offsets are the running total of bytes written, which `extent` showed to fit their type. The
    // caller vouches for the rest.
    Ok(Arc::new(unsafe {
        GenericByteArray::<T>::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), bytes, nulls)
    }))
}
