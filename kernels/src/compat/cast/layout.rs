//! Casts between strings with 32-bit offsets and views.

use std::sync::Arc;

use crate::slice::zip;
use arrow_array::cast::AsArray;
use arrow_array::types::{BinaryType, BinaryViewType, ByteArrayType, ByteViewType, StringViewType, Utf8Type};
use arrow_array::{Array, ArrayRef, GenericByteArray, GenericByteViewArray};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType::{self, *};

use crate::Result;
use crate::compat::builder::StringsBuilder;
use crate::slice::concat::{Extent, Mapped};
use crate::slice::views::views_of;
use crate::strings::{Rows, Views};
use crate::writer::collect_vec;

pub(super) fn cast(array: &dyn Array, to: &DataType) -> Result<Option<ArrayRef>> {
    // SAFETY: text stays text or becomes binary, and binary stays binary.
    unsafe {
        match (array.data_type(), to) {
            (Utf8, Utf8View) => to_views::<_, StringViewType>(array.as_string::<i32>()),
            (Utf8, BinaryView) => to_views::<_, BinaryViewType>(array.as_string::<i32>()),
            (Binary, BinaryView) => to_views::<_, BinaryViewType>(array.as_binary::<i32>()),
            (Utf8View, Utf8) => to_offsets::<_, Utf8Type>(array.as_string_view()),
            (Utf8View, Binary) => to_offsets::<_, BinaryType>(array.as_string_view()),
            (BinaryView, Binary) => to_offsets::<_, BinaryType>(array.as_binary_view()),
            _ => return Ok(None),
        }
    }
    .map(Some)
}

/// The views share the array's bytes.
///
/// # Safety
/// Each value of `F` is one of `T`.
unsafe fn to_views<F: ByteArrayType<Offset = i32>, T: ByteViewType>(array: &GenericByteArray<F>) -> Result<ArrayRef> {
    let views = collect_vec(array.len(), |out| views_of(array.into(), out))?;
    let (buffers, nulls) = (vec![array.values().clone()], array.nulls().cloned());
    // SAFETY: each view is of a whole row in that one buffer.
    Ok(Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views.into(), Arc::from(buffers), nulls) }))
}

/// # Safety
/// Each value of `F` is one of `T`.
unsafe fn to_offsets<F: ByteViewType, T: ByteArrayType<Offset = i32>>(
    array: &GenericByteViewArray<F>,
) -> Result<ArrayRef> {
    let (mut views, emptied) = (Views::from(array), array.nulls().filter(|nulls| nulls.null_count() > 0));
    // A take leaves a view under each null, whose string must not be copied.
    let empty = |nulls: &NullBuffer| {
        collect_vec(array.len(), |out| zip::scalars(nulls.into(), [&array.views()[..], &[0]], out))
    };
    let emptied = emptied.map(empty).transpose()?;
    views.views = emptied.as_deref().unwrap_or(views.views);
    // SAFETY: each row is a whole row of the array, or empty.
    Ok(unsafe { copy(views)?.finish::<T>(array.nulls().cloned()) })
}

fn copy(views: Views) -> Result<StringsBuilder<i32>> {
    let extent = views.views.iter().fold(Extent::default(), |extent, &view| extent.and(view as u32 as usize));
    let ranges = Mapped(
        0..views.len(),
        #[inline(always)]
        |row| {
            let (tail, len) = views.tail(row);
            (tail, 0, len)
        },
    );
    let mut out = StringsBuilder::new(views.len(), 0);
    out.push_ranges(ranges, extent).map(|()| out)
}

/// Strings with offsets as views, which can be taken any number of times without a copy. `None` for another type.
pub(in crate::compat) fn view_type(of: &DataType) -> Option<&'static DataType> {
    match of {
        Utf8 | LargeUtf8 => Some(&Utf8View),
        Binary | LargeBinary => Some(&BinaryView),
        _ => None,
    }
}
