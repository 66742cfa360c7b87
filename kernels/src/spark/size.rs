//! Estimated sizes of rows, and where to cut them into batches.
//!
//! A row's size is its bytes once it is written out, with a dictionary's value counted wherever it is used. The
//! estimates know primitives, views, dictionaries, structs, lists and maps, and count other values as one byte.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteViewType, Int32Type};
use arrow_array::{Array, ArrayRef, GenericByteViewArray, make_array};
use arrow_schema::DataType;

use crate::Result;
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::slice::views::outside_bytes;
use crate::strings::INLINE;

/// The most rows and bytes in a batch. One row always fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchLimits {
    rows: usize,
    bytes: usize,
}

impl BatchLimits {
    /// At most so many rows, and so many bytes.
    pub const fn new(rows: usize, bytes: usize) -> Self {
        Self { rows, bytes }
    }

    #[inline(always)]
    pub(super) fn allow(self, rows: usize, bytes: usize) -> bool {
        rows == 1 || (rows <= self.rows && bytes <= self.bytes)
    }

    /// Cuts rows of these sizes into the longest runs within the limits.
    ///
    /// ```
    /// use farro_kernels::spark::size::BatchLimits;
    ///
    /// assert_eq!(BatchLimits::new(8192, 100).cut([1, 101, 1, 99, 1]), [0..1, 1..2, 2..4, 4..5]);
    /// ```
    pub fn cut(self, sizes: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
        autovectorize(
            #[inline(always)]
            move || {
                let (mut runs, mut run, mut bytes) = (Vec::new(), 0..0, 0usize);
                for size in sizes {
                    bytes = bytes.saturating_add(size);
                    if !self.allow(run.len() + 1, bytes) {
                        runs.push(run.clone());
                        (run.start, bytes) = (run.end, size);
                    }
                    run.end += 1;
                }
                runs.extend((!run.is_empty()).then_some(run));
                runs
            },
        )
    }
}

/// The memory that an array's rows take if it is compact. A slice counts only for its part.
pub fn array_bytes(column: &dyn Array) -> usize {
    let rows = column.len();
    match column.data_type() {
        _ if let Some(views) = views(column) => rows * 16 + outside_bytes(views),
        _ if let Some(picked) = picked_views(column) => rows * 16 + total_outside(picked),
        DataType::Dictionary(..) => rows * 4 + array_bytes(column.as_any_dictionary().values()),
        DataType::Struct(_) => column.as_struct().columns().iter().map(|child| array_bytes(child)).sum(),
        other => match (other.primitive_width(), list_items(column)) {
            (Some(width), _) => rows * width,
            (_, Some((_, items))) => rows * 4 + array_bytes(&items),
            _ => column.to_data().get_slice_memory_size().unwrap_or_else(|_| column.get_buffer_memory_size()),
        },
    }
}

/// The same values, no longer holding on to the pages and dictionaries that a filter or a join picked them from.
pub fn compact(column: &ArrayRef) -> Result<ArrayRef> {
    fn compact_views<T: ByteViewType>(views: &GenericByteViewArray<T>) -> ArrayRef {
        let held: usize = views.data_buffers().iter().map(|buffer| buffer.capacity().max(buffer.len())).sum();
        Arc::new(if held > (array_bytes(views) - 16 * views.len()) * 5 / 4 { views.gc() } else { views.clone() })
    }
    Ok(match column.data_type() {
        DataType::Utf8View => compact_views(column.as_string_view()),
        DataType::BinaryView => compact_views(column.as_binary_view()),
        DataType::Dictionary(..) if column.as_any_dictionary().values().len() > column.len() => {
            compact(&super::values::flatten(column)?)?
        }
        DataType::List(_) | DataType::Map(..) | DataType::Struct(_) => {
            let data = column.to_data();
            let children = data.child_data().iter().map(|child| Ok(compact(&make_array(child.clone()))?.to_data()));
            let children = children.collect::<Result<_>>()?;
            make_array(data.into_builder().child_data(children).build()?)
        }
        _ => column.clone(),
    })
}

/// A size that no row of the columns passes. It takes one pass and no memory, and may be far above the largest.
pub fn row_size_bound(columns: &[ArrayRef]) -> usize {
    let of = |column: &ArrayRef| {
        if let Some(views) = views(column) {
            16 + greatest(views.iter().map(|&view| view as u32))
        } else if let Some(picked) = picked_views(column) {
            16 + greatest(picked)
        } else if let Some(dictionary) = column.as_any_dictionary_opt() {
            row_size_bound(std::slice::from_ref(dictionary.values())).max(NULL_CODE_BYTES)
        } else if let Some(fields) = column.as_struct_opt() {
            row_size_bound(fields.columns())
        } else if let Some((offsets, items)) = list_items(column) {
            let most = greatest(offsets.windows(2).map(|ends| (ends[1] - ends[0]) as u32));
            row_size_bound(&[items]).saturating_mul(most).saturating_add(4)
        } else {
            fixed_width(column)
        }
    };
    columns.iter().map(of).fold(0, usize::saturating_add)
}

/// Adds each row's size to `sizes`.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::{Int64Array, StringViewArray};
///
/// let (numbers, text) = (Int64Array::from(vec![1, 2]), StringViewArray::from(vec!["", "spelt"]));
/// let mut sizes = [0; 2];
/// farro_kernels::spark::size::add_row_sizes(&[Arc::new(numbers), Arc::new(text)], &mut sizes)?;
/// assert_eq!(sizes, [8 + 16, 8 + 16 + 5]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn add_row_sizes(columns: &[ArrayRef], sizes: &mut [usize]) -> Result<()> {
    let sizes_of = |column: &ArrayRef| {
        let mut sizes = vec![0; column.len()];
        add_row_sizes(std::slice::from_ref(column), &mut sizes).map(|()| sizes)
    };
    let mut fixed = 0;
    for column in columns {
        check_len("a column", column.len(), sizes.len())?;
        if let Some(views) = views(column) {
            add(sizes, views.iter().map(|&view| 16 + view as u32 as usize));
        } else if let Some(dictionary) = column.as_any_dictionary_opt().filter(|coded| !coded.values().is_empty()) {
            let (values, keys) = (sizes_of(dictionary.values())?, dictionary.normalized_keys().into_iter().enumerate());
            add(sizes, keys.map(|(row, key)| if column.is_null(row) { NULL_CODE_BYTES } else { values[key] }));
        } else if let Some(fields) = column.as_struct_opt() {
            add_row_sizes(fields.columns(), sizes)?;
        } else if let Some((offsets, items)) = list_items(column) {
            let lengths = offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
            if let Some(width) = items.data_type().primitive_width() {
                add(sizes, lengths.map(|length| 4 + length * width));
            } else {
                let mut items = sizes_of(&items)?.into_iter();
                add(sizes, lengths.map(|length| 4 + items.by_ref().take(length).sum::<usize>()));
            }
        } else {
            fixed += fixed_width(column);
        }
    }
    add(sizes, std::iter::repeat(fixed));
    Ok(())
}

/// A null in a dictionary counts as an empty view.
const NULL_CODE_BYTES: usize = 16;

fn add(sizes: &mut [usize], more: impl Iterator<Item = usize>) {
    autovectorize(
        #[inline(always)]
        move || {
            for (size, more) in sizes.iter_mut().zip(more) {
                *size = size.saturating_add(more);
            }
        },
    );
}

/// The bytes of the strings that do not fit their views.
fn total_outside(lengths: impl Iterator<Item = u32>) -> usize {
    autovectorize(
        #[inline(always)]
        move || {
            let mut total = 0;
            for length in lengths {
                total += if length as usize > INLINE { length as usize } else { 0 };
            }
            total
        },
    )
}

fn greatest(lengths: impl Iterator<Item = u32>) -> usize {
    autovectorize(
        #[inline(always)]
        move || {
            let mut most = 0;
            for length in lengths {
                most = length.max(most);
            }
            most as usize
        },
    )
}

/// The offsets of a list or a map, and the items from the first offset to the last.
fn list_items(column: &dyn Array) -> Option<(&[i32], ArrayRef)> {
    let list = column.as_list_opt::<i32>().map(|list| (list.value_offsets(), list.values().as_ref()));
    let (offsets, items) =
        list.or_else(|| column.as_map_opt().map(|map| (map.value_offsets(), map.entries() as &dyn Array)))?;
    Some((offsets, items.slice(offsets[0] as usize, (offsets[column.len()] - offsets[0]) as usize)))
}

fn views(column: &dyn Array) -> Option<&[u128]> {
    column.as_string_view_opt().map(|text| &text.views()[..]).or_else(|| Some(column.as_binary_view_opt()?.views()))
}

/// The length of each row's string, if a dictionary has more views than rows. A null's is that of any view.
fn picked_views(column: &dyn Array) -> Option<impl Iterator<Item = u32>> {
    let dictionary = column.as_dictionary_opt::<Int32Type>()?;
    let views = views(dictionary.values()).filter(|views| views.len() > column.len())?;
    Some(dictionary.keys().values().iter().map(|&code| views[(code as usize).min(views.len() - 1)] as u32))
}

fn fixed_width(column: &dyn Array) -> usize {
    match column.data_type() {
        DataType::FixedSizeBinary(width) => *width as usize,
        other => other.primitive_width().unwrap_or(1),
    }
}
