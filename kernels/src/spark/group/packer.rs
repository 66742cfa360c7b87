//! Packs a row's keys into words that are equal exactly when the keys are.
//!
//! A row is a run of 32-bit lanes: each key's, then a bit for each key that may be null, then padding to a whole word.
//! A null key's own lanes are zero.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, BooleanArray, DictionaryArray, Int32Array, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, MutableBuffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_row::{RowConverter, SortField};
use arrow_schema::DataType;

use super::interner::{Interner, look_up_distinct};
use crate::compat::take::take;
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::spark::order::normalize;
use crate::spark::values::{flatten, is_integer, value_bytes, value_type};
use crate::{Error, Result};

/// Turns key columns into words.
#[derive(Debug)]
pub(in crate::spark) struct KeyPacker {
    columns: Vec<Column>,
    /// The values of the columns that are not of fixed width, by the columns' positions.
    interners: Vec<Interner>,
    /// Words in a row.
    width: usize,
}

/// Turns words back into key columns.
#[derive(Debug)]
pub(super) struct KeyUnpacker {
    /// Each column, and the values that its ids stand for.
    columns: Vec<(Column, ArrayRef)>,
    width: usize,
}

#[derive(Debug)]
struct Column {
    data_type: DataType,
    encoding: Encoding,
    lanes: Range<usize>,
    /// Counted from the start of the row.
    null_bit: Option<usize>,
}

#[derive(Debug)]
enum Encoding {
    Boolean,
    /// An integer of one byte, or of two.
    Byte,
    Short,
    /// The value's own bytes, a whole number of lanes.
    Plain,
    /// The id of its bytes.
    Interned,
    /// The id of its row encoding.
    InternedRow(RowConverter),
}

impl KeyPacker {
    /// For keys of these types, each with whether its nulls must be told from its zeros.
    pub fn new<'a>(keys: impl IntoIterator<Item = (&'a DataType, bool)>) -> Result<Self> {
        let (mut columns, mut end) = (Vec::new(), 0);
        for (data_type, nullable) in keys {
            let data_type = value_type(data_type).clone();
            let (encoding, lanes) = match (&data_type, data_type.primitive_width()) {
                (DataType::Boolean, _) => (Encoding::Boolean, 1),
                (DataType::Utf8View | DataType::BinaryView, _) => (Encoding::Interned, 1),
                (DataType::Int8, _) => (Encoding::Byte, 1),
                (DataType::Int16, _) => (Encoding::Short, 1),
                (_, Some(bytes @ 4..)) => (Encoding::Plain, bytes / 4),
                _ => (Encoding::InternedRow(RowConverter::new(vec![SortField::new(data_type.clone())])?), 1),
            };
            columns.push(Column { data_type, encoding, lanes: end..end + lanes, null_bit: nullable.then_some(0) });
            end += lanes;
        }
        let mut bits = end * 32;
        for null_bit in columns.iter_mut().filter_map(|column| column.null_bit.as_mut()) {
            (*null_bit, bits) = (bits, bits + 1);
        }
        let interners = columns.iter().map(|_| Interner::new()).collect::<Result<_>>()?;
        Ok(Self { columns, interners, width: bits.div_ceil(64).max(1) })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn bytes(&self) -> usize {
        self.interners.iter().map(Interner::bytes).sum()
    }

    /// The words of every row, one row after another.
    pub fn pack<'a>(&mut self, keys: &'a [ArrayRef], rows: usize) -> Result<Cow<'a, [u64]>> {
        let interners = &mut self.interners;
        pack(&self.columns, self.width, keys, rows, &mut |key, views, bytes| {
            interners[key].insert_views(views, bytes, 0)
        })
    }

    /// The same, but a value never seen before gets words that no packed row has.
    pub fn pack_known<'a>(&self, keys: &'a [ArrayRef], rows: usize) -> Result<Cow<'a, [u64]>> {
        let interners = &self.interners;
        pack(&self.columns, self.width, keys, rows, &mut |key, views, bytes| interners[key].find_views(views, bytes, 0))
    }

    pub(super) fn into_unpacker(self) -> Result<KeyUnpacker> {
        let columns = self.columns.into_iter().zip(self.interners).map(|(column, interner)| {
            let values: ArrayRef = match column.data_type {
                DataType::Utf8View => Arc::new(interner.into_values()?.to_string_view()?),
                _ => Arc::new(interner.into_values()?),
            };
            Ok((column, values))
        });
        Ok(KeyUnpacker { columns: columns.collect::<Result<_>>()?, width: self.width })
    }
}

impl Column {
    /// Fails unless the key is stored as the column's type is. The row encoding checks its own input.
    fn check(&self, key: &ArrayRef, rows: usize) -> Result<()> {
        check_len("a key", key.len(), rows)?;
        let (ours, theirs) = (&self.data_type, value_type(key.data_type()));
        let fits = match self.encoding {
            Encoding::Boolean | Encoding::Byte | Encoding::Short => ours == theirs,
            Encoding::Plain => {
                (ours.primitive_width(), ours.is_floating()) == (theirs.primitive_width(), theirs.is_floating())
            }
            Encoding::Interned => matches!(theirs, DataType::Utf8View | DataType::BinaryView),
            Encoding::InternedRow(_) => true,
        };
        if fits { Ok(()) } else { Err(Error::mismatch("a table of keys", ours, key.data_type())) }
    }
}

/// Gives the ids of some of a key's values.
type LookUp<'a> = dyn FnMut(usize, &[u128], &[Buffer]) -> Result<Vec<u32>> + 'a;

fn pack<'a>(
    columns: &[Column],
    width: usize,
    keys: &'a [ArrayRef],
    rows: usize,
    look_up: &mut LookUp,
) -> Result<Cow<'a, [u64]>> {
    columns.iter().zip(keys).try_for_each(|(column, key)| column.check(key, rows))?;
    if let ([Column { null_bit: None, lanes, .. }], [key]) = (columns, keys)
        && lanes.len() == 2
        && is_integer(key.data_type())
    {
        return Ok(Cow::Borrowed(bytemuck::cast_slice(value_bytes(key)?)));
    }
    let (mut words, stride) = (vec![0u64; rows * width], width * 2);
    let lanes: &mut [u32] = bytemuck::cast_slice_mut(&mut words);
    for (index, (column, key)) in columns.iter().zip(keys).enumerate().filter(|_| rows > 0) {
        let (out, plain) = (&mut lanes[column.lanes.start..], || normalize(&flatten(key)?));
        match &column.encoding {
            Encoding::Boolean => scatter(plain()?.as_boolean().values().iter().map(u32::from), out, stride),
            Encoding::Byte => scatter(signed::<i8>(value_bytes(&plain()?)?), out, stride),
            Encoding::Short => scatter(signed::<i16>(value_bytes(&plain()?)?), out, stride),
            Encoding::Plain => {
                let width = column.lanes.len();
                copy_lanes(bytemuck::cast_slice(value_bytes(&plain()?)?), width, out, stride, width);
            }
            Encoding::Interned => look_up_distinct(key, out, stride, &mut |views, bytes| look_up(index, views, bytes))?,
            Encoding::InternedRow(converter) => {
                let encoded = converter.convert_columns(&[plain()?])?;
                let encoded = BinaryViewArray::from_iter_values(encoded.iter().map(|row| row.data()));
                scatter(look_up(index, encoded.views(), encoded.data_buffers())?.into_iter(), out, stride);
            }
        }
        if let (Some(bit), Some(nulls)) = (column.null_bit, key.logical_nulls()) {
            // A null has a row encoding of its own, which unpacking needs.
            let cleared = if matches!(column.encoding, Encoding::InternedRow(_)) { 0..0 } else { column.lanes.clone() };
            flag_nulls(&nulls, lanes, stride, bit, cleared);
        }
    }
    Ok(Cow::Owned(words))
}

fn signed<T: bytemuck::Pod + Into<i32>>(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytemuck::cast_slice::<u8, T>(bytes).iter().map(|&value| value.into() as u32)
}

fn scatter(values: impl Iterator<Item = u32>, out: &mut [u32], stride: usize) {
    autovectorize(
        #[inline(always)]
        move || {
            for (lane, value) in out.iter_mut().step_by(stride).zip(values) {
                *lane = value;
            }
        },
    );
}

fn flag_nulls(nulls: &NullBuffer, lanes: &mut [u32], stride: usize, bit: usize, cleared: Range<usize>) {
    autovectorize(
        #[inline(always)]
        move || {
            for row in (!nulls.inner()).set_indices() {
                let row = &mut lanes[row * stride..];
                row[bit / 32] |= 1 << (bit % 32);
                row[cleared.clone()].fill(0);
            }
        },
    );
}

/// Copies `width` lanes from each row of `from` to the same row of `to`.
fn copy_lanes(from: &[u32], from_stride: usize, to: &mut [u32], to_stride: usize, width: usize) {
    autovectorize(
        #[inline(always)]
        move || {
            let rows = to.chunks_mut(to_stride).zip(from.chunks(from_stride));
            // Known widths become single moves.
            match width {
                1 => rows.for_each(|(to, from)| to[0] = from[0]),
                2 => rows.for_each(|(to, from)| to[..2].copy_from_slice(&from[..2])),
                4 => rows.for_each(|(to, from)| to[..4].copy_from_slice(&from[..4])),
                _ => rows.for_each(|(to, from)| to[..width].copy_from_slice(&from[..width])),
            }
        },
    );
}

impl KeyUnpacker {
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn unpack(&self, words: &[u64], max_dictionary: usize) -> Result<Vec<ArrayRef>> {
        let lanes: &[u32] = bytemuck::cast_slice(words);
        let (stride, rows) = (self.width * 2, words.len() / self.width);
        let unpack = |(column, known): &(Column, ArrayRef)| -> Result<ArrayRef> {
            let is_valid = |bit: usize| move |row: usize| lanes[row * stride + bit / 32] >> (bit % 32) & 1 == 0;
            let nulls = column.null_bit.map(|bit| NullBuffer::new(BooleanBuffer::collect_bool(rows, is_valid(bit))));
            let (nulls, width) = (nulls.filter(|nulls| nulls.null_count() > 0), column.lanes.len());
            let mut values = MutableBuffer::from_len_zeroed(rows * width * 4);
            copy_lanes(&lanes[column.lanes.start.min(lanes.len())..], stride, values.typed_data_mut(), width, width);
            let own = values.typed_data::<u32>().iter();
            let values = match &column.encoding {
                Encoding::Boolean => {
                    return Ok(Arc::new(BooleanArray::new(own.map(|&lane| lane != 0).collect(), nulls)));
                }
                Encoding::Byte => Buffer::from_iter(own.map(|&lane| lane as i8)),
                Encoding::Short => Buffer::from_iter(own.map(|&lane| lane as i16)),
                Encoding::Plain => values.into(),
                Encoding::Interned => {
                    let ids = Int32Array::new(Buffer::from(values).into(), nulls);
                    return Ok(match (1..=max_dictionary.min(rows / 2)).contains(&known.len()) {
                        true => Arc::new(DictionaryArray::try_new(ids, known.clone())?),
                        false => take(known, &ids, None)?,
                    });
                }
                Encoding::InternedRow(converter) => {
                    let (parser, known) = (converter.parser(), known.as_binary_view());
                    return Ok(converter
                        .convert_rows(own.map(|&id| parser.parse(known.value(id as usize))))?
                        .remove(0));
                }
            };
            let data = ArrayData::builder(column.data_type.clone()).len(rows).add_buffer(values).nulls(nulls);
            Ok(make_array(data.align_buffers(true).build()?))
        };
        self.columns.iter().map(unpack).collect()
    }
}
