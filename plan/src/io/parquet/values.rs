//! Values in Parquet's plain encoding, which is that of dictionary pages too, and how they become Arrow's.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::{Array, ArrayRef, BinaryViewArray, UInt32Array};
use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer, NullBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::take::take;
use farro_kernels::slice::Strings;
use farro_kernels::slice::parquet::{DecimalStorage, Rows, plain_decimals, plain_values, plain_views};
use farro_kernels::slice::text::validate_utf8;
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use crate::{BoxError, batch};

const CUT_SHORT: &str = "a page ends in the middle of its values";

/// How a column's values are stored, beside how Arrow wants them.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Bytes4,
    Bytes8,
    Decimal(DecimalStorage),
    /// Each value's length, then its bytes.
    Variable,
}

impl Layout {
    /// `None` for the types that are left to the library.
    pub fn of(column: &ColumnDescriptor, data_type: &DataType) -> Option<Self> {
        use DataType::*;
        Some(match (column.physical_type(), data_type) {
            (Physical::INT32, Int32 | Date32) | (Physical::FLOAT, Float32) => Self::Bytes4,
            (Physical::INT64, Int64 | Timestamp(..)) | (Physical::DOUBLE, Float64) => Self::Bytes8,
            (Physical::INT32, Decimal128(..)) => Self::Decimal(DecimalStorage::Int32),
            (Physical::INT64, Decimal128(..)) => Self::Decimal(DecimalStorage::Int64),
            (Physical::FIXED_LEN_BYTE_ARRAY, Decimal128(..)) if (1..=16).contains(&column.type_length()) => {
                Self::Decimal(DecimalStorage::Bytes(column.type_length() as usize))
            }
            (Physical::BYTE_ARRAY, Utf8View | BinaryView) => Self::Variable,
            _ => return None,
        })
    }

    /// The bytes of a value, if all have as many.
    pub fn width(self) -> Option<usize> {
        match self {
            Self::Bytes4 => Some(4),
            Self::Bytes8 => Some(8),
            Self::Decimal(storage) => Some(storage.width()),
            Self::Variable => None,
        }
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
pub(super) enum Positions {
    Range(Range<usize>),
    Indices(Vec<u32>),
}

impl Values {
    pub fn new(bytes: Buffer, count: usize, layout: Layout, data_type: &DataType) -> Result<Self, BoxError> {
        let Some(width) = layout.width() else { return Ok(Self::Array(views(bytes, count, data_type)?)) };
        if bytes.len() / width < count { Err(CUT_SHORT.into()) } else { Ok(Self::Fixed { bytes, layout, count }) }
    }

    /// The same for a dictionary, whose values are picked many times. They are converted first where that is cheap.
    pub fn dictionary(bytes: Buffer, count: usize, layout: Layout, data_type: &DataType) -> Result<Self, BoxError> {
        let values = Self::new(bytes.clone(), count, layout, data_type)?;
        Ok(match layout {
            Layout::Bytes4 | Layout::Bytes8 => Self::Array(batch::primitive(data_type, bytes, None, count)?),
            _ if count <= batch::MAX_ROWS => {
                Self::Array(values.take(Positions::Range(0..count), None, data_type, false)?)
            }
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
        positions: Positions,
        nulls: Option<NullBuffer>,
        data_type: &DataType,
        as_dictionary: bool,
    ) -> Result<ArrayRef, BoxError> {
        let (bytes, layout, positions) = match (self, positions) {
            (Self::Array(values), Positions::Range(range)) => return Ok(values.slice(range.start, range.len())),
            (Self::Array(values), Positions::Indices(indices)) => {
                let codes = UInt32Array::new(indices.into(), nulls);
                return Ok(if as_dictionary {
                    batch::dictionary(values, &codes)?
                } else {
                    take(values, &codes, None)?
                });
            }
            (Self::Fixed { bytes, layout, .. }, positions) => (bytes, *layout, positions),
        };
        let rows = match &positions {
            Positions::Range(range) => Rows::Range(range.clone()),
            Positions::Indices(indices) => Rows::Indices(indices),
        };
        let values = match layout {
            Layout::Bytes4 => decoded(|out| plain_values::<i32>(bytes, rows, out))?,
            Layout::Bytes8 => decoded(|out| plain_values::<i64>(bytes, rows, out))?,
            Layout::Decimal(storage) => decoded(|out| plain_decimals(bytes, storage, rows, out))?,
            Layout::Variable => unreachable!("those values are views"),
        };
        let rows = values.len() / data_type.primitive_width().expect("a fixed layout is of a primitive type");
        Ok(batch::primitive(data_type, values, nulls, rows)?)
    }
}

pub(super) fn decoded<T: ArrowNativeType>(
    decode: impl FnOnce(&mut Vec<T>) -> farro_kernels::Result<()>,
) -> Result<Buffer, BoxError> {
    let mut values = Vec::new();
    decode(&mut values)?;
    Ok(Buffer::from_vec(values))
}

/// Views of the values in a page, which is not copied.
fn views(page: Buffer, count: usize, data_type: &DataType) -> Result<ArrayRef, BoxError> {
    let mut views = Vec::new();
    let end = plain_views(&page, count, &mut views)?;
    // A length below 128 is four ASCII bytes, so between such lengths the values are UTF-8 exactly if the page is.
    let is_text = data_type == &DataType::Utf8View
        && (page[..end].is_ascii()
            || views.iter().all(|&view| (view as u32) < 128) && simdutf8::basic::from_utf8(&page[..end]).is_ok());
    // SAFETY: `plain_views` makes views that are valid with the page as buffer zero.
    let bytes = unsafe { BinaryViewArray::new_unchecked(views.into(), vec![page].into(), None) };
    // SAFETY: every value has been shown to be UTF-8.
    if is_text { Ok(Arc::new(unsafe { bytes.to_string_view_unchecked() })) } else { as_type(bytes, data_type) }
}

/// Views as bytes or as text.
pub(super) fn as_type(bytes: BinaryViewArray, data_type: &DataType) -> Result<ArrayRef, BoxError> {
    if data_type != &DataType::Utf8View {
        return Ok(Arc::new(bytes));
    }
    let strings = Strings::of(&bytes).expect("views are strings");
    Ok(Arc::new(match validate_utf8(strings, &mut vec![0; bytes.len().div_ceil(64)])? {
        // SAFETY: every value is UTF-8.
        true => unsafe { bytes.to_string_view_unchecked() },
        false => bytes.to_string_view()?,
    }))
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
            let array = views(page.clone(), 4, &DataType::Utf8View).unwrap();
            array.to_data().validate_full().unwrap();
            assert!(array.as_string_view().iter().eq(values.map(Some)));
            assert!((0..page.len()).all(|cut| views(page.slice_with_length(0, cut), 4, &DataType::Utf8View).is_err()));
        }
        // The length after the first value would complete its character.
        assert!(views(page(&[b"\xC3", &[b'a'; 0xBC]]), 2, &DataType::Utf8View).is_err());
        assert!(views(page(&[b"\xC3", b"\xBC"]), 2, &DataType::Utf8View).is_err());
    }
}
