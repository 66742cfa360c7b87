//! The first pass of writing rows: each array in a form that is quick to read, with the size of each value.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::take::take;

use super::{Field, Form, WORD, array_size, record_size};
use crate::Result;
use crate::stage::value_bytes;
use crate::strings::{Contiguous, Strings, Views};

pub(super) struct Source {
    pub form: Form,
    pub nulls: Option<NullBuffer>,
    pub values: Values,
    /// By value, its bytes in the variable part, without padding: 0 for a null. Empty if the form fits a word.
    pub sizes: Vec<usize>,
}

pub(super) enum Values {
    Nothing,
    Bits(BooleanBuffer),
    Fixed(Buffer),
    Small(ScalarBuffer<i32>, Buffer),
    Large(ScalarBuffer<i64>, Buffer),
    Views(ScalarBuffer<u128>, Vec<Buffer>),
    Fields(Vec<Source>),
    /// The elements of arrays, or the keys and the values of maps, between offsets that start at 0.
    Elements(Vec<usize>, Vec<Source>),
}

/// The bytes of the shortest two's-complement form.
pub(super) fn decimal_size(value: i128) -> usize {
    (128 - (value ^ (value >> 127)).leading_zeros() as usize) / 8 + 1
}

impl Source {
    pub fn new(field: &Field, array: &dyn Array) -> Result<Self> {
        match array.data_type() {
            DataType::Dictionary(..) => {
                let encoded = array.as_any_dictionary();
                return Self::new(field, &take(encoded.values(), encoded.keys(), None)?);
            }
            DataType::ListView(item) | DataType::LargeListView(item) => {
                return Self::new(field, &cast(array, &DataType::LargeList(item.clone()))?);
            }
            _ => {}
        }
        let (len, values) = (array.len(), values(field, array)?);
        let mut sizes = match (&values, field.form) {
            (Values::Fixed(bytes), Form::BigDecimal) => bytes.typed_data().iter().copied().map(decimal_size).collect(),
            (_, Form::Interval(_)) => vec![16; len],
            (_, Form::FixedBinary(size)) => vec![size; len],
            (Values::Small(offsets, bytes), _) => string_sizes(Contiguous { offsets, bytes }, len),
            (Values::Large(offsets, bytes), _) => string_sizes(Contiguous { offsets, bytes }, len),
            (Values::Views(views, buffers), _) => string_sizes(Views { views, buffers }, len),
            (Values::Fields(fields), _) => record_sizes(fields, len),
            (Values::Elements(offsets, parts), form) => {
                let header = if form == Form::Map { WORD } else { 0 };
                let arrays = |row: &[usize]| parts.iter().map(|part| part.array_size(row[0], row[1])).sum::<usize>();
                offsets.windows(2).map(|row| header + arrays(row)).collect()
            }
            _ => Vec::new(),
        };
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        for (size, valid) in sizes.iter_mut().zip(nulls.iter().flatten()) {
            *size *= usize::from(valid);
        }
        Ok(Self { form: field.form, nulls, values, sizes })
    }

    /// The bytes of the array that holds these values.
    pub fn array_size(&self, start: usize, end: usize) -> usize {
        let variable = self.sizes.get(start..end).unwrap_or_default();
        array_size(end - start, self.form) + variable.iter().map(|size| size.next_multiple_of(WORD)).sum::<usize>()
    }
}

fn string_sizes(strings: impl Strings, len: usize) -> Vec<usize> {
    (0..len).map(|row| strings.get(row).1).collect()
}

/// The bytes of each row or struct.
pub(super) fn record_sizes(fields: &[Source], len: usize) -> Vec<usize> {
    let reserved = fields.iter().filter(|field| field.form.is_reserved()).count();
    let mut sizes = vec![record_size(fields.len()) + 16 * reserved; len];
    for field in fields.iter().filter(|field| !field.form.is_reserved()) {
        for (total, size) in sizes.iter_mut().zip(&field.sizes) {
            *total += size.next_multiple_of(WORD);
        }
    }
    sizes
}

pub(super) fn sources(fields: &[Field], arrays: &[ArrayRef]) -> Result<Vec<Source>> {
    fields.iter().zip(arrays).map(|(field, array)| Source::new(field, array)).collect()
}

fn values(field: &Field, array: &dyn Array) -> Result<Values> {
    use DataType::*;
    Ok(match array.data_type() {
        Null => Values::Nothing,
        Boolean => Values::Bits(array.as_boolean().values().clone()),
        Utf8 => {
            Values::Small(array.as_string::<i32>().offsets().inner().clone(), array.as_string::<i32>().values().clone())
        }
        Binary => {
            Values::Small(array.as_binary::<i32>().offsets().inner().clone(), array.as_binary::<i32>().values().clone())
        }
        LargeUtf8 => {
            Values::Large(array.as_string::<i64>().offsets().inner().clone(), array.as_string::<i64>().values().clone())
        }
        LargeBinary => {
            Values::Large(array.as_binary::<i64>().offsets().inner().clone(), array.as_binary::<i64>().values().clone())
        }
        Utf8View => {
            Values::Views(array.as_string_view().views().clone(), array.as_string_view().data_buffers().to_vec())
        }
        BinaryView => {
            Values::Views(array.as_binary_view().views().clone(), array.as_binary_view().data_buffers().to_vec())
        }
        Struct(_) => Values::Fields(sources(&field.children, array.as_struct().columns())?),
        List(_) => elements(field, array.as_list::<i32>().offsets(), &[array.as_list::<i32>().values()])?,
        LargeList(_) => elements(field, array.as_list::<i64>().offsets(), &[array.as_list::<i64>().values()])?,
        Map(..) => elements(field, array.as_map().offsets(), &[array.as_map().keys(), array.as_map().values()])?,
        FixedSizeList(_, count) => {
            let offsets = Vec::from_iter((0..=array.len() as i64).map(|row| row * i64::from(*count)));
            elements(field, &offsets, &[array.as_fixed_size_list().values()])?
        }
        _ => Values::Fixed(value_bytes(array).clone()),
    })
}

fn elements<O: ArrowNativeType>(field: &Field, offsets: &[O], parts: &[&ArrayRef]) -> Result<Values> {
    let (first, last) = (offsets[0].as_usize(), offsets[offsets.len() - 1].as_usize());
    let parts = Vec::from_iter(parts.iter().map(|part| part.slice(first, last - first)));
    Ok(Values::Elements(
        offsets.iter().map(|offset| offset.as_usize() - first).collect(),
        sources(&field.children, &parts)?,
    ))
}
