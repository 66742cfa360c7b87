//! How the values of one key column become 32-bit lanes, which are equal exactly when the values are, and back.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, BooleanArray, DictionaryArray, Int32Array};
use arrow_array::{downcast_primitive_array, make_array};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_row::{RowConverter, SortField};
use arrow_schema::DataType;
use bytemuck::cast_slice;

use super::FloatKeys;
use super::interner::{Interner, is_bytes};
use crate::compat::take::take;
use crate::spark::order::normalize;
use crate::spark::values::{flatten, value_bytes, value_type};
use crate::{Error, Result, map};

#[derive(Debug)]
pub(super) struct Column {
    data_type: DataType,
    encoding: Encoding,
    floats: FloatKeys,
}

#[derive(Debug)]
enum Encoding {
    Boolean,
    /// A value of one byte, or of two.
    Byte,
    Short,
    /// The value's own bytes, so many lanes.
    Plain(usize),
    /// The id of its bytes.
    Interned,
    /// The id of its row encoding.
    InternedRow(RowConverter),
}

/// A column as the tables take it.
pub(super) enum Encoded {
    /// The lanes of each row, with anything under the nulls.
    Lanes(Buffer, Option<NullBuffer>),
    /// Strings to be interned.
    Strings(ArrayRef),
}

impl Column {
    pub fn new(data_type: &DataType, floats: FloatKeys) -> Result<Self> {
        let data_type = value_type(data_type).clone();
        let encoding = match data_type.primitive_width() {
            Some(1) => Encoding::Byte,
            Some(2) => Encoding::Short,
            Some(bytes) => Encoding::Plain(bytes / 4),
            None if data_type == DataType::Boolean => Encoding::Boolean,
            None if is_bytes(&data_type) => Encoding::Interned,
            None => Encoding::InternedRow(RowConverter::new(vec![SortField::new(data_type.clone())])?),
        };
        Ok(Self { data_type, encoding, floats })
    }

    pub fn lanes(&self) -> usize {
        if let Encoding::Plain(lanes) = self.encoding { lanes } else { 1 }
    }

    pub fn is_interned(&self) -> bool {
        matches!(self.encoding, Encoding::Interned | Encoding::InternedRow(_))
    }

    /// Fails unless the key is stored as the column's type is. The row encoding checks its own input.
    pub fn check(&self, key: &ArrayRef) -> Result<()> {
        let (ours, theirs) = (&self.data_type, value_type(key.data_type()));
        let fits = match self.encoding {
            Encoding::Boolean | Encoding::Byte | Encoding::Short => ours == theirs,
            Encoding::Plain(_) => {
                (ours.primitive_width(), ours.is_floating()) == (theirs.primitive_width(), theirs.is_floating())
            }
            Encoding::Interned => is_bytes(theirs),
            Encoding::InternedRow(_) => true,
        };
        if fits { Ok(()) } else { Err(Error::mismatch("a table of keys", ours, key.data_type())) }
    }

    /// For a key that has passed the [`check`](Self::check).
    pub fn encode(&self, key: &ArrayRef) -> Result<Encoded> {
        if let Encoding::Interned = self.encoding {
            return Ok(Encoded::Strings(key.clone()));
        }
        let key = match self.floats {
            FloatKeys::Spark => normalize(&flatten(key)?)?,
            FloatKeys::Bits => flatten(key)?,
        };
        let lanes = match &self.encoding {
            Encoding::Boolean => key.as_boolean().values().iter().map(u32::from).collect(),
            Encoding::Byte => map::unary::<i8, _>(cast_slice(value_bytes(&key)?), i32::from).into(),
            Encoding::Short => map::unary::<i16, _>(cast_slice(value_bytes(&key)?), i32::from).into(),
            Encoding::InternedRow(converter) => {
                let rows = converter.convert_columns(&[key])?;
                return Ok(Encoded::Strings(Arc::new(BinaryViewArray::from_iter_values(
                    rows.iter().map(|row| row.data()),
                ))));
            }
            _ => {
                let key = key.as_ref();
                downcast_primitive_array!(
                    key => key.values().inner().clone(),
                    other => return Err(Error::unsupported("a table of keys", other))
                )
            }
        };
        Ok(Encoded::Lanes(lanes, key.nulls().filter(|nulls| nulls.null_count() > 0).cloned()))
    }

    /// The values that an interned column's ids stand for.
    pub fn known_values(&self, interner: Interner) -> Result<ArrayRef> {
        Ok(if self.data_type.is_string() { Arc::new(interner.into_text()?) } else { Arc::new(interner.into_bytes()) })
    }

    /// The values of a column that is not interned.
    pub fn decode(&self, lanes: Vec<u32>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let rows = lanes.len() / self.lanes();
        let values = match self.encoding {
            Encoding::Boolean => {
                return Ok(Arc::new(BooleanArray::new(lanes.iter().map(|&lane| lane != 0).collect(), nulls)));
            }
            Encoding::Byte => Buffer::from_iter(lanes.iter().map(|&lane| lane as i8)),
            Encoding::Short => Buffer::from_iter(lanes.iter().map(|&lane| lane as i16)),
            _ => lanes.into(),
        };
        let data = ArrayData::builder(self.data_type.clone()).len(rows).add_buffer(values).nulls(nulls);
        Ok(make_array(data.align_buffers(true).build()?))
    }

    /// The values of one that is. Views come as a dictionary if up to `max_dictionary` values are `known`.
    pub fn look_up(&self, ids: Int32Array, known: &ArrayRef, max_dictionary: usize) -> Result<ArrayRef> {
        if let Encoding::InternedRow(converter) = &self.encoding {
            let (parser, known) = (converter.parser(), known.as_binary_view());
            let rows = ids.values().iter().map(|&id| parser.parse(known.value(id as usize)));
            return Ok(converter.convert_rows(rows)?.remove(0));
        } else if known.data_type() == &self.data_type && (1..=max_dictionary).contains(&known.len()) {
            return Ok(Arc::new(DictionaryArray::try_new(ids, known.clone())?));
        }
        let values = take(known, &ids, None)?;
        if matches!(self.data_type, DataType::Utf8 | DataType::Binary) {
            let (data, most) = (values.to_data(), i32::MAX as usize);
            let views = &data.buffer::<u128>(0)[..values.len()];
            if views.iter().map(|&view| view as u32 as usize).sum::<usize>() > most {
                return Err(Error::TooLong(most));
            }
        }
        Ok(arrow_cast::cast(&values, &self.data_type)?)
    }
}
