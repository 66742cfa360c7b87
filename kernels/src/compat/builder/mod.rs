//! Columns that grow by whole arrays, or by the rows that a filter selects: what `concat` and the coalescer fill.

mod bits;
mod strings;
mod views;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{BinaryType, BinaryViewType, LargeBinaryType, LargeUtf8Type, StringViewType, Utf8Type};
use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::MutableBuffer;
use arrow_schema::DataType;

pub(super) use self::bits::BitsBuilder;
pub(super) use self::bits::Validity;
pub(super) use self::strings::StringsBuilder;
pub(super) use self::views::ViewsBuilder;
use super::selection::Selection;
use crate::bitmap::BLOCK;
use crate::datum::{primitive, value_bytes};
use crate::strings::{Layout, Strings};
use crate::writer::{extend, loosely_aligned};
use crate::{Error, Result};

/// A column of a type without children.
#[derive(Debug)]
pub(super) struct Builder {
    data_type: DataType,
    validity: Validity,
    values: Values,
}

#[derive(Debug)]
enum Values {
    Fixed(MutableBuffer, usize),
    Bits(BitsBuilder),
    Small(StringsBuilder<i32>),
    Large(StringsBuilder<i64>),
    Views(ViewsBuilder),
}

impl Builder {
    /// One with room for so many rows, and bytes of strings with offsets. `None` for a type that has no builder.
    pub fn new(data_type: &DataType, rows: usize, bytes: usize) -> Option<Self> {
        let values = match data_type {
            DataType::Boolean => Values::Bits(BitsBuilder::new(rows)),
            DataType::Utf8 | DataType::Binary => Values::Small(StringsBuilder::new(rows, bytes)),
            DataType::LargeUtf8 | DataType::LargeBinary => Values::Large(StringsBuilder::new(rows, bytes)),
            DataType::Utf8View | DataType::BinaryView => Values::Views(ViewsBuilder::new(rows)),
            _ => data_type
                .primitive_width()
                .map(|width| Values::Fixed(loosely_aligned((rows + BLOCK) * width), width))?,
        };
        Some(Self { data_type: data_type.clone(), validity: Validity::new(rows), values })
    }

    /// Appends the rows of an array that a selection picks, or all of them. After an error it must be truncated.
    pub fn push(&mut self, array: &dyn Array, rows: Option<Selection>) -> Result<()> {
        if *array.data_type() != self.data_type && !means_the_same(array.data_type(), &self.data_type) {
            return Err(Error::mismatch("concatenation", &self.data_type, array.data_type()));
        }
        let picked = rows.map(|rows| rows.nulls(array.nulls())).transpose()?;
        let nulls = picked.as_ref().map_or(array.nulls(), Option::as_ref);
        match (&mut self.values, Strings::of(array).map(|strings| strings.0), rows) {
            (Values::Fixed(buffer, _), _, None) => buffer.extend_from_slice(value_bytes(array)?),
            (&mut Values::Fixed(ref mut buffer, width), _, Some(rows)) => {
                extend(buffer, rows.room(width), |out| rows.write_values(value_bytes(array)?, width, out))?;
            }
            (Values::Bits(bits), _, None) => bits.push(array.as_boolean().values().into())?,
            (Values::Bits(bits), _, Some(rows)) => bits.push((&rows.bits(array.as_boolean().values())?.bits).into())?,
            (Values::Small(out), Some(Layout::Small(strings)), None) => out.push_all(strings)?,
            (Values::Small(out), Some(Layout::Small(strings)), Some(rows)) => {
                rows.append_strings(strings, nulls, out)?
            }
            (Values::Large(out), Some(Layout::Large(strings)), None) => out.push_all(strings)?,
            (Values::Large(out), Some(Layout::Large(strings)), Some(rows)) => {
                rows.append_strings(strings, nulls, out)?
            }
            (Values::Views(out), Some(Layout::Views(views)), rows) => out.push(views, rows)?,
            _ => return Err(Error::unsupported("concatenation", array.data_type())),
        }
        self.validity.push(nulls, rows.map_or(array.len(), Selection::len))
    }

    /// Forgets all but the first `rows` rows.
    pub fn truncate(&mut self, rows: usize) {
        self.validity.truncate(rows);
        match &mut self.values {
            Values::Fixed(buffer, width) => buffer.truncate(rows * *width),
            Values::Bits(bits) => bits.truncate(rows),
            Values::Small(strings) => strings.truncate(rows),
            Values::Large(strings) => strings.truncate(rows),
            Values::Views(views) => views.truncate(rows),
        }
    }

    /// The memory that it holds.
    pub fn size(&self) -> usize {
        self.validity.size()
            + match &self.values {
                Values::Fixed(buffer, _) => buffer.capacity(),
                Values::Bits(bits) => bits.size(),
                Values::Small(strings) => strings.size(),
                Values::Large(strings) => strings.size(),
                Values::Views(views) => views.size(),
            }
    }

    pub fn finish(self) -> ArrayRef {
        let nulls = self.validity.finish();
        // SAFETY: `push` takes only whole rows of arrays of this type.
        unsafe {
            match (self.values, &self.data_type) {
                (Values::Fixed(buffer, _), data_type) => primitive(data_type, buffer.into(), nulls),
                (Values::Bits(bits), _) => Arc::new(BooleanArray::new(bits.finish(), nulls)),
                (Values::Small(strings), DataType::Utf8) => strings.finish::<Utf8Type>(nulls),
                (Values::Small(strings), _) => strings.finish::<BinaryType>(nulls),
                (Values::Large(strings), DataType::LargeUtf8) => strings.finish::<LargeUtf8Type>(nulls),
                (Values::Large(strings), _) => strings.finish::<LargeBinaryType>(nulls),
                (Values::Views(views), DataType::Utf8View) => views.finish::<StringViewType>(nulls),
                (Values::Views(views), _) => views.finish::<BinaryViewType>(nulls),
            }
        }
    }
}

/// The bytes of an array of strings with offsets, and 0 for any other.
pub(super) fn string_bytes(array: &dyn Array) -> usize {
    match Strings::of(array).map(|strings| strings.0) {
        Some(Layout::Small(rows)) => rows.contents().len(),
        Some(Layout::Large(rows)) => rows.contents().len(),
        _ => 0,
    }
}

/// Whether each value stands for the same instant or number in both types.
fn means_the_same(a: &DataType, b: &DataType) -> bool {
    use DataType::*;
    match (a, b) {
        (Timestamp(a, _), Timestamp(b, _)) => a == b,
        (Decimal32(_, a), Decimal32(_, b))
        | (Decimal64(_, a), Decimal64(_, b))
        | (Decimal128(_, a), Decimal128(_, b))
        | (Decimal256(_, a), Decimal256(_, b)) => a == b,
        _ => false,
    }
}
