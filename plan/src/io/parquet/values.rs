//! Values in Parquet's plain encoding, which is that of dictionary pages too, and how they become Arrow's.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, BinaryViewArray, StringViewArray, UInt32Array};
use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer, NullBuffer, ScalarBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::take::take;
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use crate::{BoxError, batch};

const CUT_SHORT: &str = "a page ends in the middle of its values";

/// How a column's values are stored, beside how Arrow wants them.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Same4,
    Same8,
    Decimal4,
    Decimal8,
    /// A big-endian decimal of this many bytes.
    DecimalBytes(usize),
    /// Each value's length, then its bytes.
    Variable,
}

impl Layout {
    /// `None` for the types that are left to the library.
    pub fn of(column: &ColumnDescriptor, data_type: &DataType) -> Option<Self> {
        use DataType::*;
        Some(match (column.physical_type(), data_type) {
            (Physical::INT32, Int32 | Date32) | (Physical::FLOAT, Float32) => Self::Same4,
            (Physical::INT64, Int64 | Timestamp(..)) | (Physical::DOUBLE, Float64) => Self::Same8,
            (Physical::INT32, Decimal128(..)) => Self::Decimal4,
            (Physical::INT64, Decimal128(..)) => Self::Decimal8,
            (Physical::FIXED_LEN_BYTE_ARRAY, Decimal128(..)) if (1..=16).contains(&column.type_length()) => {
                Self::DecimalBytes(column.type_length() as usize)
            }
            (Physical::BYTE_ARRAY, Utf8View | BinaryView) => Self::Variable,
            _ => return None,
        })
    }
}

/// The values of one page.
#[derive(Clone)]
pub(super) enum Values {
    /// Converted only when picked.
    Fixed {
        bytes: Buffer,
        layout: Layout,
        count: usize,
    },
    Array(ArrayRef),
}

/// Which of a page's values to take.
pub(super) enum Pick {
    Range(Range<usize>),
    Indices(Vec<u32>),
}

impl Values {
    pub fn new(bytes: Buffer, count: usize, layout: Layout, data_type: &DataType) -> Result<Self, BoxError> {
        let width = match layout {
            Layout::Same4 | Layout::Decimal4 => 4,
            Layout::Same8 | Layout::Decimal8 => 8,
            Layout::DecimalBytes(width) => width,
            Layout::Variable => return Ok(Self::Array(views(bytes, count, data_type == &DataType::Utf8View)?)),
        };
        if bytes.len() / width < count { Err(CUT_SHORT.into()) } else { Ok(Self::Fixed { bytes, layout, count }) }
    }

    /// The same for a dictionary, whose values are picked many times. They are converted first where that is cheap.
    pub fn dictionary(bytes: Buffer, count: usize, layout: Layout, data_type: &DataType) -> Result<Self, BoxError> {
        let values = Self::new(bytes.clone(), count, layout, data_type)?;
        Ok(match layout {
            Layout::Same4 | Layout::Same8 => Self::Array(batch::primitive(data_type, bytes, None, count)?),
            _ if count <= batch::MAX_ROWS => Self::Array(values.take(Pick::Range(0..count), None, data_type, false)?),
            _ => values,
        })
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Fixed { count, .. } => *count,
            Self::Array(values) => values.len(),
        }
    }

    /// The picked values, which must exist. Strings come as a dictionary of this page if `as_dictionary`.
    pub fn take(
        &self,
        pick: Pick,
        nulls: Option<NullBuffer>,
        data_type: &DataType,
        as_dictionary: bool,
    ) -> Result<ArrayRef, BoxError> {
        let (bytes, layout, pick) = match (self, pick) {
            (Self::Array(values), Pick::Range(range)) => return Ok(values.slice(range.start, range.len())),
            (Self::Array(values), Pick::Indices(indices)) => {
                let codes = UInt32Array::new(indices.into(), nulls);
                return Ok(if as_dictionary {
                    batch::dictionary(values, &codes)?
                } else {
                    take(values, &codes, None)?
                });
            }
            (Self::Fixed { bytes, layout, .. }, pick) => (bytes, *layout, pick),
        };
        let values = match layout {
            Layout::Same4 => pick.convert(bytes.as_chunks().0, |&value| i32::from_le_bytes(value)),
            Layout::Same8 => pick.convert(bytes.as_chunks().0, |&value| i64::from_le_bytes(value)),
            Layout::Decimal4 => pick.convert(bytes.as_chunks().0, |&value| i128::from(i32::from_le_bytes(value))),
            Layout::Decimal8 => pick.convert(bytes.as_chunks().0, |&value| i128::from(i64::from_le_bytes(value))),
            Layout::DecimalBytes(width) => {
                pick.map(|index| i128::from_be_bytes(padded(&bytes[index * width..])) >> (128 - 8 * width))
            }
            Layout::Variable => unreachable!("those values are views"),
        };
        let rows = values.len() / data_type.primitive_width().expect("a fixed layout is of a primitive type");
        Ok(batch::primitive(data_type, values, nulls, rows)?)
    }
}

impl Pick {
    #[inline(always)]
    fn convert<S, T: ArrowNativeType>(&self, stored: &[S], convert: impl Fn(&S) -> T) -> Buffer {
        match self {
            Self::Range(range) => Buffer::from_vec(stored[range.clone()].iter().map(convert).collect()),
            Self::Indices(_) => self.map(|index| convert(&stored[index])),
        }
    }

    #[inline(always)]
    fn map<T: ArrowNativeType>(&self, value: impl Fn(usize) -> T) -> Buffer {
        Buffer::from_vec(match self {
            Self::Range(range) => range.clone().map(value).collect(),
            Self::Indices(indices) => indices.iter().map(|&index| value(index as usize)).collect::<Vec<_>>(),
        })
    }
}

/// The first 16 bytes, with zeros for any that are past the end.
#[inline(always)]
fn padded(bytes: &[u8]) -> [u8; 16] {
    bytes.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}

/// Views of the values in a page, which is not copied. A stored value starts as its view does, with a four-byte length.
fn views(page: Buffer, count: usize, is_text: bool) -> Result<ArrayRef, BoxError> {
    if count > page.len() / 4 || page.len() > i32::MAX as usize {
        return Err(CUT_SHORT.into());
    }
    let (mut views, mut at) = (Vec::with_capacity(count), 0);
    for _ in 0..count {
        let head = u128::from_le_bytes(padded(&page[at..]));
        let (start, length) = (at + 4, head as u32 as usize);
        at = start + length;
        if at > page.len() {
            return Err(CUT_SHORT.into());
        }
        let short = head & u128::MAX >> (96 - 8 * length.min(12));
        views.push(std::hint::select_unpredictable(
            length <= 12,
            short,
            u128::from(head as u64) | (start as u128) << 96,
        ));
    }
    let is_ascii = is_text && page[..at].is_ascii();
    let (views, buffers) = (ScalarBuffer::from(views), vec![page]);
    if is_ascii {
        // SAFETY: as below, and every value is a piece of an ASCII text.
        return Ok(Arc::new(unsafe { StringViewArray::new_unchecked(views, buffers.into(), None) }));
    }
    // SAFETY: a short view holds its value and then zeros. A long one has its value's length and first four bytes, and
    // points at it in buffer zero, which the loop checked that it lies within.
    let bytes = unsafe { BinaryViewArray::new_unchecked(views, buffers.into(), None) };
    Ok(if is_text { Arc::new(bytes.to_string_view()?) } else { Arc::new(bytes) })
}

#[cfg(test)]
mod tests {
    use farro_kernels::arrow::array::cast::AsArray;

    use super::*;

    fn page(values: &[&[u8]]) -> Buffer {
        Buffer::from_iter(values.iter().flat_map(|value| [&(value.len() as u32).to_le_bytes()[..], value].concat()))
    }

    #[test]
    fn unchecked_views_are_valid_and_a_page_cut_short_has_none() {
        for last in ["thirteen long", "für"] {
            let values = ["", "twelve bytes", "a", last];
            let page = page(&values.map(str::as_bytes));
            let array = views(page.clone(), 4, true).unwrap();
            array.to_data().validate_full().unwrap();
            assert!(array.as_string_view().iter().eq(values.map(Some)));
            assert!((0..page.len()).all(|cut| views(page.slice_with_length(0, cut), 4, true).is_err()));
        }
        assert!(views(page(&[b"\xC3", b"\xBC"]), 2, true).is_err());
    }
}
