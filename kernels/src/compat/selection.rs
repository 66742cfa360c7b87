//! Applies a choice of rows to an array of any type. Filter and take differ only in how they pick from one buffer.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowDictionaryKeyType, ByteArrayType, ByteViewType};
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, FieldRef};
use bytemuck::{Pod, cast_slice};

use super::assemble::{CountedBits, primitive_bytes, views_like};
use super::builder::StringsBuilder;
use super::mask::Mask;
use crate::Result;
use crate::bitmap::{BLOCK, Bitmap};
use crate::datum::primitive;
use crate::slice::concat::{Extent, push_range};
use crate::slice::take::Indices;
use crate::slice::{runs, zip};
use crate::strings::Offsets;
use crate::writer::{Writer, collect_bytes, collect_vec};

/// Starting a run costs about as much as compressing this many bytes, or as copying this many strings one by one.
const RUN_BYTES: usize = 1024;
const RUN_STRINGS: usize = 32;

/// So few strings are quicker to find one by one than by gathering their offsets.
const FEW_STRINGS: usize = 32;

/// Rows to pick. It is applied only to arrays that have all of them.
#[derive(Clone, Copy)]
pub(super) enum Selection<'a> {
    Mask(Mask<'a>),
    /// A null index picks a null. It too holds the number of a row, so that no loop has to skip it.
    Indices(&'a Indices<'a>, Option<&'a NullBuffer>),
}

impl Selection<'_> {
    pub fn apply(self, array: &dyn Array) -> Result<ArrayRef> {
        if let Some((bytes, width)) = primitive_bytes(array) {
            return Ok(primitive(array.data_type(), self.values(bytes, width)?, self.nulls(array.nulls())?));
        }
        match array.data_type() {
            DataType::Null => Ok(Arc::new(NullArray::new(self.len()))),
            DataType::Boolean => {
                let values = self.bits(array.as_boolean().values())?.bits;
                Ok(Arc::new(BooleanArray::new(values, self.nulls(array.nulls())?)))
            }
            DataType::Utf8 => self.strings(array.as_string::<i32>()),
            DataType::LargeUtf8 => self.strings(array.as_string::<i64>()),
            DataType::Binary => self.strings(array.as_binary::<i32>()),
            DataType::LargeBinary => self.strings(array.as_binary::<i64>()),
            DataType::Utf8View => self.views(array.as_string_view()),
            DataType::BinaryView => self.views(array.as_binary_view()),
            DataType::FixedSizeBinary(0) => {
                let data = ArrayData::builder(array.data_type().clone()).len(self.len()).add_buffer(Buffer::default());
                Ok(make_array(data.nulls(self.nulls(array.nulls())?).build()?))
            }
            &DataType::FixedSizeBinary(width) => {
                let values = self.values(array.as_fixed_size_binary().value_data(), width as usize)?;
                Ok(Arc::new(FixedSizeBinaryArray::try_new(width, values, self.nulls(array.nulls())?)?))
            }
            DataType::Dictionary(..) => {
                downcast_dictionary_array!(array => self.dictionary(array), _ => self.by_arrow(array))
            }
            DataType::Struct(fields) => {
                let columns = array.as_struct().columns().iter().map(|column| self.apply_to_child(column));
                let (columns, nulls) = (columns.collect::<Result<_>>()?, self.nulls(array.nulls())?);
                // SAFETY: the same rows were picked from each column and from the validity.
                Ok(Arc::new(unsafe {
                    StructArray::new_unchecked_with_length(fields.clone(), columns, nulls, self.len())
                }))
            }
            DataType::List(field) => self.or_arrows_filter(array, self.list(field, array.as_list::<i32>())),
            DataType::LargeList(field) => self.or_arrows_filter(array, self.list(field, array.as_list::<i64>())),
            DataType::ListView(_) => self.list_view(array.as_list_view::<i32>()),
            DataType::LargeListView(_) => self.list_view(array.as_list_view::<i64>()),
            DataType::FixedSizeList(field, _) => {
                self.or_arrows_filter(array, self.fixed_size_list(field, array.as_fixed_size_list()))
            }
            DataType::Map(field, sorted) if has_u32_rows(array.as_map().entries()) => {
                let (map, nulls) = (array.as_map(), self.nulls(array.nulls())?);
                let (offsets, entries) = self.elements(map.value_offsets(), map.entries(), nulls.as_ref())?;
                Ok(Arc::new(MapArray::try_new(field.clone(), offsets, entries.as_struct().clone(), nulls, *sorted)?))
            }
            DataType::RunEndEncoded(ends, _) => self.run_end_encoded(array, ends.data_type()),
            _ => self.by_arrow(array),
        }
    }

    /// For a child whose parent has a null wherever an index is one. Unions and runs may be unable to hold it.
    fn apply_to_child(self, child: &dyn Array) -> Result<ArrayRef> {
        match (self, child.data_type()) {
            (Self::Indices(indices, _), DataType::Union(..) | DataType::RunEndEncoded(..)) => {
                Selection::Indices(indices, None).apply(child)
            }
            _ => self.apply(child),
        }
    }

    /// Making a list checks the logical nulls of its elements, which neither `ArrayData` nor arrow-rs's filter does.
    fn or_arrows_filter(self, array: &dyn Array, lists: Result<ArrayRef>) -> Result<ArrayRef> {
        lists.or_else(|error| if matches!(self, Self::Mask(_)) { self.by_arrow(array) } else { Err(error) })
    }

    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Mask(predicate) => predicate.count(),
            Self::Indices(indices, _) => indices.rows().len(),
        }
    }

    pub fn by_arrow(self, array: &dyn Array) -> Result<ArrayRef> {
        Ok(match self {
            Self::Mask(predicate) => arrow_select::filter::filter(array, &predicate.to_array())?,
            Self::Indices(indices, valid) => {
                let indices = UInt32Array::new(indices.rows().to_vec().into(), valid.cloned());
                arrow_select::take::take(array, &indices, None)?
            }
        })
    }

    /// The runs of picked rows, if there are at least `rows` rows to each.
    fn runs_for(&self, rows: usize) -> Option<&[Range<usize>]> {
        match self {
            Self::Mask(predicate) if predicate.has_runs_every(rows) => Some(predicate.runs()),
            _ => None,
        }
    }

    #[inline]
    fn values(self, values: &[u8], width: usize) -> Result<Buffer> {
        collect_bytes(self.room(width), |out| self.write_values(values, width, out))
    }

    /// The bytes that [`Self::write_values`] wants, of which the spare ones let the last rows go as fast as the others.
    #[inline]
    pub fn room(self, width: usize) -> usize {
        self.len() * width + if matches!(self, Self::Mask(_)) { BLOCK * width.min(32) } else { 0 }
    }

    pub fn write_values(self, values: &[u8], width: usize, out: &mut Writer<'_, u8>) -> Result<()> {
        match self {
            Self::Indices(indices, _) => indices.values(values, width, out),
            Self::Mask(predicate) if predicate.has_runs_every(RUN_BYTES / width.max(1)) => {
                predicate.for_each_run(|run| out.extend_from_slice(&values[run.start * width..run.end * width]));
                Ok(())
            }
            Self::Mask(predicate) => match predicate.indices_for(width)? {
                Some(indices) => indices.values(values, width, out),
                None => predicate.counted().values(values, width, out),
            },
        }
    }

    fn scalars<T: ArrowNativeType + Pod>(self, values: &[T]) -> Result<ScalarBuffer<T>> {
        Ok(self.values(cast_slice(values), size_of::<T>())?.into())
    }

    pub fn bits(self, values: &BooleanBuffer) -> Result<CountedBits> {
        CountedBits::collect(self.len(), |out| match self {
            Self::Mask(predicate) => match predicate.indices_for_bits() {
                Some(indices) => indices.bits(values.into(), None, out),
                None => predicate.counted().bits(values.into(), out),
            },
            Self::Indices(indices, valid) => indices.bits(values.into(), valid.map(Bitmap::from), out),
        })
    }

    #[inline]
    pub fn nulls(self, nulls: Option<&NullBuffer>) -> Result<Option<NullBuffer>> {
        Ok(match (nulls.filter(|nulls| nulls.null_count() > 0), self) {
            (Some(nulls), _) => self.bits(nulls.inner())?.into_nulls(),
            (None, Self::Indices(_, valid)) => valid.cloned(),
            (None, Self::Mask(_)) => None,
        })
    }

    /// Where each picked row starts and ends. `nulls` is the result's validity.
    fn ranges<O: OffsetSizeTrait + Pod>(self, offsets: &[O], nulls: Option<&NullBuffer>) -> Result<[Vec<O>; 2]> {
        let (width, room) = (size_of::<O>(), self.room(size_of::<O>()) / size_of::<O>());
        let pick =
            |offsets| collect_vec(room, |out| out.recast(|out| self.write_values(cast_slice(offsets), width, out)));
        let (starts, mut ends) = (pick(&offsets[..offsets.len() - 1])?, pick(&offsets[1..])?);
        // A take can repeat a null row any number of times, so what lies under it must not be copied.
        if let (Self::Indices(..), Some(nulls)) = (self, nulls) {
            ends = collect_vec(ends.len(), |out| zip::scalars(nulls.into(), [&ends, &starts], out))?;
        }
        Ok([starts, ends])
    }

    /// The offsets of the picked rows, which lie in `runs`.
    fn offsets_of<O: OffsetSizeTrait + Pod>(self, runs: &[Range<usize>], offsets: &[O]) -> Result<OffsetBuffer<O>> {
        let picked = collect_vec(self.len() + 1, |out| {
            out.push(O::zero());
            runs::offsets(runs, offsets, O::zero(), out)
        })?;
        // SAFETY: they start at 0, and each adds a row's length.
        Ok(unsafe { OffsetBuffer::new_unchecked(picked.into()) })
    }

    fn strings<T: ByteArrayType<Offset: Pod>>(self, array: &GenericByteArray<T>) -> Result<ArrayRef> {
        let (nulls, mut out) = (self.nulls(array.nulls())?, StringsBuilder::new(self.len(), 0));
        self.append_strings(array.into(), nulls.as_ref(), &mut out)?;
        // SAFETY: each row is a whole row of `array`, or empty.
        Ok(unsafe { out.finish::<T>(nulls) })
    }

    /// `nulls` is the validity of the picked rows.
    pub fn append_strings<O: OffsetSizeTrait + Pod>(
        self,
        strings: Offsets<O>,
        nulls: Option<&NullBuffer>,
        out: &mut StringsBuilder<O>,
    ) -> Result<()> {
        if let Some(runs) = self.runs_for(RUN_STRINGS) {
            return out.push_runs(strings, runs);
        }
        match self {
            Self::Mask(mask) if mask.count() <= FEW_STRINGS => {
                let mut rows = [0; FEW_STRINGS + BLOCK];
                let rows = match mask.indices_for_bits() {
                    Some(indices) => indices.rows(),
                    None => mask.counted().indices(&mut Writer::over(&mut rows)).map(|()| &rows[..mask.count()])?,
                };
                return out.push_rows(strings, rows);
            }
            Self::Indices(indices, _)
                if nulls.is_none() && self.len() <= 4 * FEW_STRINGS && strings.bytes().len() >= 4 * self.len() =>
            {
                return out.push_rows(strings, indices.rows());
            }
            _ => {}
        }
        let [starts, ends] = self.ranges(strings.offsets(), nulls)?;
        // The last strings of a buffer cannot be copied at full width, and in a dictionary's they come again and again.
        let (bytes, padding) = (strings.bytes(), [0; BLOCK]);
        let padded =
            (bytes.len() < 4 * self.len() && matches!(self, Self::Indices(..))).then(|| [bytes, &padding].concat());
        out.push_ranges(ranges_of(padded.as_deref().unwrap_or(bytes), &starts, &ends), Extent::of(&starts, &ends)?)
    }

    fn views<T: ByteViewType>(self, array: &GenericByteViewArray<T>) -> Result<ArrayRef> {
        let (views, nulls) = (self.scalars(array.views())?, self.nulls(array.nulls())?);
        // SAFETY: the views are among the array's own, and keep its buffers.
        Ok(unsafe { views_like(array, views, nulls) })
    }

    fn dictionary<K: ArrowDictionaryKeyType>(self, array: &DictionaryArray<K>) -> Result<ArrayRef> {
        let values = self.values(array.keys().values().inner(), size_of::<K::Native>())?;
        let keys = PrimitiveArray::<K>::new(values.into(), self.nulls(array.nulls())?);
        // SAFETY: each key that is not null is one of the array's own that was not null.
        Ok(Arc::new(unsafe { DictionaryArray::new_unchecked(keys, array.values().clone()) }))
    }

    /// arrow-rs's take panics where the run ends overflow, and its filter does not keep the type's two fields.
    fn run_end_encoded(self, array: &dyn Array, ends: &DataType) -> Result<ArrayRef> {
        if ends.primitive_width().is_some_and(|width| self.len() as u64 >> (8 * width - 1) != 0) {
            return Err(ArrowError::RunEndIndexOverflowError.into());
        }
        let picked = self.by_arrow(array)?;
        if picked.data_type() == array.data_type() {
            return Ok(picked);
        }
        Ok(make_array(picked.to_data().into_builder().data_type(array.data_type().clone()).build()?))
    }

    fn list<O: OffsetSizeTrait + Pod>(self, field: &FieldRef, array: &GenericListArray<O>) -> Result<ArrayRef> {
        if !has_u32_rows(array.values()) {
            return self.by_arrow(array);
        }
        let nulls = self.nulls(array.nulls())?;
        let (offsets, elements) = self.elements(array.value_offsets(), array.values(), nulls.as_ref())?;
        Ok(Arc::new(GenericListArray::try_new(field.clone(), offsets, elements, nulls)?))
    }

    /// The offsets and the elements of the picked lists.
    fn elements<O: OffsetSizeTrait + Pod>(
        self,
        offsets: &[O],
        elements: &dyn Array,
        nulls: Option<&NullBuffer>,
    ) -> Result<(OffsetBuffer<O>, ArrayRef)> {
        if let Some(runs) = self.runs_for(RUN_STRINGS) {
            let (picked, spans) = (self.offsets_of(runs, offsets)?, spans(runs, offsets));
            let total = picked[self.len()].as_usize();
            return Ok((picked, elements_in(elements, spans.map(|span| (span.start, span.len())), total)?));
        }
        let [starts, ends] = self.ranges(offsets, nulls)?;
        let total = Extent::of(&starts, &ends)?.total;
        let ranges = ranges_of(&[], &starts, &ends).map(|(_, start, len)| (start, len));
        let offsets = OffsetBuffer::from_lengths(ranges.clone().map(|(_, len)| len));
        Ok((offsets, elements_in(elements, ranges, total)?))
    }

    fn list_view<O: OffsetSizeTrait + Pod>(self, array: &GenericListViewArray<O>) -> Result<ArrayRef> {
        let (field, offsets, sizes, elements, nulls) = array.clone().into_parts();
        let (offsets, sizes, nulls) = (self.scalars(&offsets)?, self.scalars(&sizes)?, self.nulls(nulls.as_ref())?);
        // SAFETY: each offset stays with its size, over the same elements.
        Ok(Arc::new(unsafe { GenericListViewArray::new_unchecked(field, offsets, sizes, elements, nulls) }))
    }

    fn fixed_size_list(self, field: &FieldRef, array: &FixedSizeListArray) -> Result<ArrayRef> {
        let (elements, size) = (array.values(), array.value_length() as usize);
        if !has_u32_rows(elements) {
            return self.by_arrow(array);
        }
        let nulls = self.nulls(array.nulls())?;
        let elements = if size == 0 {
            elements.slice(0, 0)
        } else if let Some((bytes, width)) = primitive_bytes(elements).filter(|_| elements.null_count() == 0) {
            primitive(elements.data_type(), self.values(bytes, width * size)?, None)
        } else {
            // A take can repeat a null row any number of times, so what lies under it must not be copied.
            let (indices, valid) = match self {
                Self::Mask(predicate) => (predicate.indices()?, None),
                Self::Indices(indices, _) => (indices, nulls.as_ref().map(|nulls| nulls.expand(size))),
            };
            let ranges = indices.rows().iter().map(|&row| (row as usize * size, size));
            Selection::Indices(&rows_of(ranges, self.len() * size)?, valid.as_ref()).apply_to_child(elements)?
        };
        Ok(Arc::new(FixedSizeListArray::try_new_with_length(field.clone(), size as i32, elements, nulls, self.len())?))
    }
}

/// Whether 32-bit indices reach every row. Longer arrays are left to arrow-rs.
pub(super) fn has_u32_rows(array: &dyn Array) -> bool {
    u32::try_from(array.len()).is_ok()
}

/// The bytes or elements that each run of rows covers.
fn spans<O: OffsetSizeTrait>(runs: &[Range<usize>], offsets: &[O]) -> impl Iterator<Item = Range<usize>> {
    runs.iter().map(|run| offsets[run.start].as_usize()..offsets[run.end].as_usize())
}

/// The `total` elements in `ranges`, each a start and a length.
fn elements_in(elements: &dyn Array, ranges: impl Iterator<Item = (usize, usize)>, total: usize) -> Result<ArrayRef> {
    let Some((bytes, width)) = primitive_bytes(elements).filter(|_| elements.null_count() == 0) else {
        return Selection::Indices(&rows_of(ranges, total)?, None).apply(elements);
    };
    let values = collect_bytes(total * width + BLOCK, |out| {
        ranges.for_each(|(start, len)| push_range::<BLOCK>(bytes, start * width, len * width, out));
        Ok(())
    })?;
    Ok(primitive(elements.data_type(), values, None))
}

/// Each range as its buffer, its start and its length.
fn ranges_of<'a, O: OffsetSizeTrait>(
    bytes: &'a [u8],
    starts: &'a [O],
    ends: &'a [O],
) -> impl Iterator<Item = (&'a [u8], usize, usize)> + Clone {
    starts.iter().zip(ends).map(
        #[inline(always)]
        move |(&start, &end)| (bytes, start.as_usize(), (end - start).as_usize()),
    )
}

/// Every row in `ranges`, each a start and a length, which hold `total` rows.
fn rows_of(ranges: impl Iterator<Item = (usize, usize)>, total: usize) -> Result<Indices<'static>> {
    const STEP: usize = 8;
    let rows = collect_vec::<u32>(total + STEP, |out| {
        for (mut start, mut len) in ranges {
            loop {
                out.push_prefix::<[u32; STEP]>(std::array::from_fn(|step| (start + step) as u32), len.min(STEP));
                if len <= STEP {
                    break;
                }
                (start, len) = (start + STEP, len - STEP);
            }
        }
        Ok(())
    })?;
    Indices::new(rows.into())
}
