//! The first pass: Arrow arrays are narrowed in their own order, while they stream through the cache, and only the
//! narrow codes are moved into partition order.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{ByteArrayType, ByteViewType};
use farro_kernels::arrow::array::{
    Array, ArrayRef, GenericByteArray, GenericByteViewArray, GenericListViewArray, OffsetSizeTrait, UInt64Array,
    downcast_primitive_array,
};
use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer, NullBuffer, i256};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::take::take;
use farro_kernels::slice::{Bitmap, pack};

use super::column::{Codes, Column, Storage, Values};
use super::reorder::{gather_spans, list_items, reorder, reorder_raw, repeat_rows};
use super::weigh::view_bytes;
use super::{Dictionary, merge::gather_strings};
use crate::Result;
use crate::cache::preload;
use crate::padded::Padded;
use crate::shape::{Kind, Shape};
use crate::strings::{Bounds, Contiguous, INLINE_LEN, Inline, Masked, Strings, Views};

/// Copies arrays into [`Column`]s.
pub(super) struct Importer<'a> {
    /// By node.
    pub dictionaries: &'a mut [Dictionary],
    /// Codes in the array's own order.
    pub scratch: &'a mut Padded,
}

impl Importer<'_> {
    /// The values of `array` at `rows`, which name no row twice.
    pub fn column(&mut self, array: &dyn Array, shape: &Shape, rows: &[u32]) -> Result<Column> {
        let nulls = nulls_of(array);
        let values = match (array.data_type(), shape.kind) {
            (_, Kind::Null) => return Ok(Values::Nothing.into()),
            (DataType::Dictionary(..), _) => return self.dictionary(array, shape, rows),
            (_, Kind::Boolean) => return self.booleans(array, rows),
            (_, Kind::Integer(width)) => self.integers(array, width, rows)?,
            (_, Kind::Opaque(width)) => Values::Raw(reorder_raw(value_bytes(array), width, rows)),
            (DataType::Utf8, _) => self.contiguous(array.as_string::<i32>(), shape, rows)?,
            (DataType::Binary, _) => self.contiguous(array.as_binary::<i32>(), shape, rows)?,
            (DataType::LargeUtf8, _) => self.contiguous(array.as_string::<i64>(), shape, rows)?,
            (DataType::LargeBinary, _) => self.contiguous(array.as_binary::<i64>(), shape, rows)?,
            (DataType::Utf8View, _) => self.views(array.as_string_view(), shape, rows)?,
            (DataType::BinaryView, _) => self.views(array.as_binary_view(), shape, rows)?,
            (DataType::List(_), _) => {
                let lists = array.as_list::<i32>();
                self.lists(lists.offsets(), nulls, lists.values(), shape, rows)?
            }
            (DataType::LargeList(_), _) => {
                let lists = array.as_list::<i64>();
                self.lists(lists.offsets(), nulls, lists.values(), shape, rows)?
            }
            (DataType::Map(..), _) => {
                self.lists(array.as_map().offsets(), nulls, array.as_map().entries(), shape, rows)?
            }
            (DataType::ListView(_), _) => self.list_views(array.as_list_view::<i32>(), shape, rows)?,
            (DataType::LargeListView(_), _) => self.list_views(array.as_list_view::<i64>(), shape, rows)?,
            (DataType::FixedSizeList(..), Kind::Group(count))
                if let Some((bytes, width)) = vectors(array.as_fixed_size_list().values(), array.len()) =>
            {
                Values::Group(vec![Values::Raw(reorder_raw(bytes, count * width, rows)).into()])
            }
            (DataType::FixedSizeList(_, count), _) => {
                let (items, rows) = (array.as_fixed_size_list().values(), repeat_rows(rows, *count as usize));
                Values::Group(vec![self.column(items, &shape.children[0], &rows)?])
            }
            _ => Values::Group(self.columns(array.as_struct().columns(), &shape.children, rows)?),
        };
        let valid = match values {
            Values::Narrow { .. } | Values::Dictionary { .. } => None,
            _ => nulls.map(|nulls| self.validity(nulls, rows)).transpose()?,
        };
        Ok(Column { valid, values })
    }

    pub fn columns(&mut self, arrays: &[ArrayRef], shapes: &[Shape], rows: &[u32]) -> Result<Vec<Column>> {
        let mut columns = Vec::with_capacity(arrays.len());
        for (array, shape) in arrays.iter().zip(shapes) {
            columns.push(self.column(array, shape, rows)?);
        }
        Ok(columns)
    }

    fn validity(&mut self, nulls: &NullBuffer, rows: &[u32]) -> Result<Vec<u8>> {
        let (skipped, bytes) = (nulls.offset() % 8, &nulls.validity()[nulls.offset() / 8..]);
        let bits = self.scratch.room(skipped + nulls.len());
        pack::unpack(bytes, skipped + nulls.len(), 1, 0, bits)?;
        let mut valid = vec![0; rows.len()];
        pack::gather(&bits[skipped..], rows, 0, &mut valid)?;
        Ok(valid)
    }

    fn booleans(&mut self, array: &dyn Array, rows: &[u32]) -> Result<Column> {
        let bits = array.as_boolean().values();
        let (skipped, bytes) = (bits.offset() % 8, &bits.values()[bits.offset() / 8..]);
        let mut values = Padded::default();
        pack::unpack(bytes, skipped + bits.len(), 1, 0, values.room(skipped + bits.len()))?;
        let values = &values.with_slack::<i32>()[skipped..][..bits.len()];
        Ok(self.narrow(values, nulls_of(array), rows)?.expect("0 and 1 are close together").into())
    }

    fn integers(&mut self, array: &dyn Array, width: usize, rows: &[u32]) -> Result<Values> {
        let (bytes, nulls) = (value_bytes(array), nulls_of(array));
        let values = match width {
            1 => self.integers_of::<i8>(bytes.typed_data(), nulls, rows)?,
            2 => self.integers_of::<i16>(bytes.typed_data(), nulls, rows)?,
            // One of the two extremes has no code, and -0.0 is the least. As longs the values would outgrow their weight.
            4 => match self.narrow::<i32>(bytes.typed_data(), nulls, rows)? {
                None => self.narrow_from::<i32>(i64::from(i32::MIN) - 1, bytes.typed_data(), nulls, rows)?,
                narrow => narrow,
            },
            8 => match self.narrow::<i64>(bytes.typed_data(), nulls, rows)? {
                None => {
                    preload(bytes);
                    Some(Values::Wide(reorder(bytes.typed_data(), rows)))
                }
                narrow => narrow,
            },
            16 => self.integers_of::<i128>(bytes.typed_data(), nulls, rows)?,
            _ => {
                let clamp = |value: &i256| value.to_i128().unwrap_or(i128::MAX);
                self.integers_of(&bytes.typed_data().iter().map(clamp).collect::<Vec<_>>(), nulls, rows)?
            }
        };
        Ok(values.unwrap_or_else(|| Values::Raw(reorder_raw(bytes, width, rows))))
    }

    /// `None` if a value does not fit 64 bits.
    fn integers_of<T>(&mut self, values: &[T], nulls: Option<&NullBuffer>, rows: &[u32]) -> Result<Option<Values>>
    where
        T: pack::Integer + Into<i128>,
    {
        if let Some(narrow) = self.narrow(values, nulls, rows)? {
            return Ok(Some(narrow));
        }
        preload(bytemuck::cast_slice(values));
        let mut wide = Vec::with_capacity(rows.len());
        for &row in rows {
            match i64::try_from(values[row as usize].into()) {
                Ok(value) => wide.push(value),
                Err(_) if nulls.is_some_and(|nulls| nulls.is_null(row as usize)) => wide.push(0),
                Err(_) => return Ok(None),
            }
        }
        Ok(Some(Values::Wide(wide)))
    }

    /// `None` if the values are too far apart.
    fn narrow<T>(&mut self, values: &[T], nulls: Option<&NullBuffer>, rows: &[u32]) -> Result<Option<Values>>
    where
        T: pack::Integer + Into<i128>,
    {
        // The codes reach 2^31 to either side of some value, so that one pass both narrows and finds the range.
        let first = nulls.map_or(Some(0), |nulls| nulls.valid_indices().next()).and_then(|row| values.get(row));
        let pivot = first.filter(|_| size_of::<T>() > 4).map_or(0, |&value| value.into());
        let origin =
            (pivot.saturating_sub(1 << 31)).clamp(i64::MIN.into(), i128::from(i64::MAX - i64::from(u32::MAX))) as i64;
        self.narrow_from(origin, values, nulls, rows)
    }

    /// `None` unless the values all lie within 2^32 - 1 above `origin`.
    fn narrow_from<T: pack::Integer>(
        &mut self,
        origin: i64,
        values: &[T],
        nulls: Option<&NullBuffer>,
        rows: &[u32],
    ) -> Result<Option<Values>> {
        let codes = self.scratch.room(values.len());
        let Some((least, greatest)) =
            pack::narrow(values, origin, nulls.map(|nulls| Bitmap::from(nulls.inner())), codes)?
        else {
            return Ok(None);
        };
        let below = least.saturating_sub(1);
        let codes =
            Codes::gather(codes, rows, below.wrapping_neg(), greatest - below, nulls.is_some(), Storage::Compact)?;
        Ok(Some(Values::Narrow { base: origin + i64::from(below), codes }))
    }

    fn contiguous<T: ByteArrayType>(
        &mut self,
        array: &GenericByteArray<T>,
        shape: &Shape,
        rows: &[u32],
    ) -> Result<Values> {
        let (strings, bounds) = contiguous(array)?;
        self.strings(strings, bounds, array, shape, rows)
    }

    fn views<T: ByteViewType>(
        &mut self,
        array: &GenericByteViewArray<T>,
        shape: &Shape,
        rows: &[u32],
    ) -> Result<Values> {
        let views = array.views();
        let lengths = views.iter().map(|&view| view as u32 as usize);
        let (longest, total) = lengths.fold((0, 0), |(longest, total), len| (len.max(longest), total + len));
        let total = if array.null_count() == 0 { total } else { view_bytes(array, views, 0..views.len()) };
        let bounds = Bounds { longest, total };
        if longest <= INLINE_LEN {
            return self.strings(Inline(views), bounds, array, shape, rows);
        }
        self.strings(Views { views, buffers: array.data_buffers() }, bounds, array, shape, rows)
    }

    fn strings(
        &mut self,
        strings: impl Strings,
        bounds: Bounds,
        array: &dyn Array,
        shape: &Shape,
        rows: &[u32],
    ) -> Result<Values> {
        let (dictionary, nulls) = (&mut self.dictionaries[shape.id], nulls_of(array));
        if dictionary.accepts(bounds.longest) {
            let codes = self.scratch.room(array.len());
            let fitted = match nulls {
                None if let Some(letters) =
                    strings.packed().filter(|_| (bounds.longest, bounds.total) == (1, array.len())) =>
                {
                    dictionary.intern_letters(letters, codes)
                }
                None => dictionary.intern(&strings, 0..array.len(), bounds.longest, codes),
                Some(nulls) => {
                    codes[..array.len()].fill(0);
                    dictionary.intern(&strings, nulls.valid_indices(), bounds.longest, codes)
                }
            };
            if fitted {
                let codes = Codes::gather(codes, rows, 0, dictionary.len() as u32, nulls.is_some(), Storage::Compact)?;
                return Ok(Values::Dictionary { codes, longest: bounds.longest });
            }
        }
        if !bounds.are_long(rows.len()) {
            strings.preload();
        }
        Ok(match nulls {
            None => gather_strings(&strings, rows, bounds),
            Some(nulls) => gather_strings(&Masked(strings, nulls.inner()), rows, bounds),
        })
    }

    fn dictionary(&mut self, array: &dyn Array, shape: &Shape, rows: &[u32]) -> Result<Column> {
        let encoded = array.as_any_dictionary();
        let entries = encoded.values();
        // A few strings are looked up once each, and the keys are then translated.
        if shape.kind == Kind::Bytes && (1..=array.len() / 4).contains(&entries.len()) {
            let all = Vec::from_iter(0..entries.len() as u32);
            let small = super::weigh(entries, shape, 0..entries.len()) <= 16 * array.len();
            if small && let Values::Dictionary { codes, longest } = self.column(entries, shape, &all)?.values {
                let translation = Vec::from_iter((0..entries.len()).map(|entry| codes.get(entry)));
                let translated = self.scratch.room::<u32>(array.len());
                for (code, key) in translated.iter_mut().zip(encoded.normalized_keys()) {
                    *code = translation[key];
                }
                let nulls = nulls_of(encoded.keys());
                for (code, valid) in translated.iter_mut().zip(nulls.into_iter().flatten()) {
                    *code *= u32::from(valid);
                }
                let codes =
                    Codes::gather(translated, rows, 0, codes.max, codes.nulls || nulls.is_some(), Storage::Compact)?;
                return Ok(Values::Dictionary { codes, longest }.into());
            }
        }
        self.column(&take(entries, encoded.keys(), None)?, shape, rows)
    }

    fn lists<O: ArrowNativeType>(
        &mut self,
        offsets: &[O],
        nulls: Option<&NullBuffer>,
        items: &dyn Array,
        shape: &Shape,
        rows: &[u32],
    ) -> Result<Values> {
        let (first, last) = (offsets[0].as_usize(), offsets[offsets.len() - 1].as_usize());
        let list = |row: usize| {
            let (start, end) = (offsets[row].as_usize(), offsets[row + 1].as_usize());
            (start - first, (end - start) * usize::from(nulls.is_none_or(|nulls| nulls.is_valid(row))))
        };
        let items = items.slice(first, last - first);
        if let Some((bytes, width)) = vectors(&items, offsets.len() - 1) {
            let (mut offsets, mut values) =
                (Padded::with_capacity(4 * (rows.len() + 1)), Padded::with_capacity(bytes.len()));
            offsets.push(0u32);
            rows.iter().fold(0, |end, &row| {
                let end = end + list(row as usize).1 as u32;
                offsets.push(end);
                end
            });
            gather_spans(bytes, rows, |row| list(row).0 * width..(list(row).0 + list(row).1) * width, &mut values);
            return Ok(Values::List { offsets, items: Box::new(Values::Raw(values).into()) });
        }
        let (offsets, item_rows) = list_items(rows, last - first, list);
        let items = self.column(&items, &shape.children[0], item_rows.values())?;
        Ok(Values::List { offsets, items: Box::new(items) })
    }

    /// List views may overlap and leave gaps, so their items are first laid end to end.
    fn list_views<O: OffsetSizeTrait>(
        &mut self,
        lists: &GenericListViewArray<O>,
        shape: &Shape,
        rows: &[u32],
    ) -> Result<Values> {
        let (mut offsets, mut items) = (vec![0], Vec::new());
        for (start, len) in lists.offsets().iter().zip(lists.sizes()) {
            items.extend((start.as_usize() as u64..).take(len.as_usize()));
            offsets.push(items.len() as u64);
        }
        let items = take(lists.values(), &UInt64Array::from(items), None)?;
        self.lists(&offsets, nulls_of(lists), &items, shape, rows)
    }
}

/// The bytes and the width of the items of so many lists, if those are long and of floats without nulls, and a few of
/// them show that there is little to narrow. Such vectors move whole.
fn vectors(items: &dyn Array, lists: usize) -> Option<(&[u8], usize)> {
    let width = items.data_type().primitive_width().filter(|_| items.data_type().is_floating())?;
    let bytes = (items.null_count() == 0 && items.len() * width >= 48 * lists.max(1)).then(|| value_bytes(items))?;
    let top_byte = |sample: usize| bytes[sample * items.len() / 32 * width + width - 1];
    (1..32).any(|sample| top_byte(sample) != top_byte(0)).then_some((bytes, width))
}

fn nulls_of(array: &dyn Array) -> Option<&NullBuffer> {
    array.nulls().filter(|nulls| nulls.null_count() > 0)
}

/// The values of a fixed-width array.
pub(crate) fn value_bytes(array: &dyn Array) -> &Buffer {
    downcast_primitive_array! {
        array => array.values().inner(),
        _ => array.as_fixed_size_binary().values(),
    }
}

fn contiguous<T: ByteArrayType>(array: &GenericByteArray<T>) -> Result<(Contiguous<'_, T::Offset>, Bounds)> {
    let offsets = array.value_offsets();
    let longest = if T::Offset::IS_LARGE {
        array.offsets().lengths().max().unwrap_or(0)
    } else {
        pack::extent(array.offsets().inner().inner().typed_data())?.step as usize
    };
    let total = offsets[array.len()].as_usize() - offsets[0].as_usize();
    Ok((Contiguous { offsets, bytes: array.value_data() }, Bounds { longest, total }))
}
