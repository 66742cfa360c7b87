//! Giving decoded arrays the dictionaries that a schema asks for.

use std::collections::HashMap;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, BinaryArray, Int32Array, UInt64Array, make_array};
use farro_kernels::arrow::cast::display::FormatOptions;
use farro_kernels::arrow::cast::{CastOptions, cast_with_options};
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::schema::{ArrowError, DataType, Field, FieldRef, Schema};
use farro_kernels::compat::take::take;

use crate::shape::{child_fields, value_type};
use crate::stage::Dictionary;
use crate::strings::{Contiguous, Strings};
use crate::{Result, RowConverter};

const STRICT: CastOptions = CastOptions { safe: false, format_options: FormatOptions::new() };

/// The type with each dictionary in it replaced by its values' type.
pub(crate) fn expanded_type(data_type: &DataType) -> DataType {
    use DataType::*;
    let expand = |field: &FieldRef| Arc::new(field.as_ref().clone().with_data_type(expanded_type(field.data_type())));
    match value_type(data_type) {
        List(item) => List(expand(item)),
        LargeList(item) => LargeList(expand(item)),
        ListView(item) => ListView(expand(item)),
        LargeListView(item) => LargeListView(expand(item)),
        FixedSizeList(item, count) => FixedSizeList(expand(item), *count),
        Map(entries, sorted) => Map(expand(entries), *sorted),
        Struct(fields) => Struct(fields.iter().map(expand).collect()),
        other => other.clone(),
    }
}

/// Converts an array of the [`expanded_type`] of `target`. Keys that are too narrow give
/// [`ArrowError::DictionaryKeyOverflowError`].
pub(crate) fn encode(array: ArrayData, target: &DataType) -> Result<ArrayData, ArrowError> {
    if array.data_type() == target {
        return Ok(array);
    }
    let DataType::Dictionary(key_type, entry_type) = target else {
        let children = array.child_data().iter().zip(child_fields(target));
        let children =
            children.map(|(child, field)| encode(child.clone(), field.data_type())).collect::<Result<_, _>>()?;
        return array.into_builder().data_type(target.clone()).child_data(children).build();
    };
    let entries = make_array(encode(array, entry_type)?);
    if let Some((keys, entries)) = few_strings(&entries)? {
        return assemble(&keys, &entries, key_type, target);
    }
    use DataType::*;
    if entry_type.is_integer()
        || matches!(**entry_type, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView)
    {
        return Ok(cast_with_options(&entries, target, &STRICT)?.to_data());
    }
    let (keys, entries) = distinct(&entries).map_err(|error| ArrowError::ExternalError(Box::new(error)))?;
    assemble(&keys, &entries, key_type, target)
}

fn assemble(
    keys: &dyn Array,
    entries: &dyn Array,
    key_type: &DataType,
    target: &DataType,
) -> Result<ArrayData, ArrowError> {
    let keys = cast_with_options(keys, key_type, &STRICT).map_err(|_| ArrowError::DictionaryKeyOverflowError)?;
    keys.to_data().into_builder().data_type(target.clone()).child_data(vec![entries.to_data()]).build()
}

/// Keys and entries for strings that fit the writer's kind of dictionary, which is many times quicker than a cast.
fn few_strings(values: &ArrayRef) -> Result<Option<(Int32Array, ArrayRef)>, ArrowError> {
    let (offsets, bytes) = match values.data_type() {
        DataType::Utf8 => (values.as_string::<i32>().offsets(), values.as_string::<i32>().value_data()),
        DataType::Binary => (values.as_binary::<i32>().offsets(), values.as_binary::<i32>().value_data()),
        _ => return Ok(None),
    };
    let (strings, longest) = (Contiguous { offsets, bytes }, offsets.lengths().max().unwrap_or(0));
    let (mut dictionary, mut codes) = (Dictionary::default(), vec![0; values.len()]);
    let fitted = dictionary.accepts(longest)
        && match values.nulls() {
            None => dictionary.intern(&strings, 0..values.len(), longest, &mut codes),
            Some(nulls) => dictionary.intern(&strings, nulls.valid_indices(), longest, &mut codes),
        };
    if !fitted {
        return Ok(None);
    }
    let keys = codes.iter().map(|code| code.saturating_sub(1) as i32).collect();
    let entries = dictionary.strings();
    let entries = BinaryArray::from_iter_values((1..=dictionary.len()).map(|code| entries.value(code)));
    Ok(Some((
        Int32Array::new(keys, values.nulls().cloned()),
        cast_with_options(&entries, values.data_type(), &STRICT)?,
    )))
}

/// Keys and entries for the rarer types. Values are told apart by their `UnsafeRow`, which keeps every bit.
fn distinct(values: &ArrayRef) -> Result<(UInt64Array, ArrayRef)> {
    let schema = Schema::new(vec![Field::new("", values.data_type().clone(), true)]);
    let rows = RowConverter::lossless(Arc::new(schema))?.rows(std::slice::from_ref(values), values.len())?;
    let (nulls, mut keys, mut firsts) = (values.logical_nulls(), HashMap::new(), Vec::new());
    let key = |row: usize| match &nulls {
        Some(nulls) if nulls.is_null(row) => 0,
        _ => *keys.entry(rows.value(row)).or_insert_with(|| {
            firsts.push(row as u64);
            firsts.len() as u64 - 1
        }),
    };
    let keys = (0..values.len()).map(key).collect();
    Ok((UInt64Array::new(keys, nulls), take(values, &UInt64Array::from(firsts), None)?))
}
