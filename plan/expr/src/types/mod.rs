//! The logical types: one Arrow type for each kind of value, whatever layout it is stored in.

mod common;
mod name;
pub mod zone;

use std::sync::Arc;

use farro_kernels::arrow::schema::{DataType, Field, FieldRef, Fields};

pub use self::common::common_type;
pub use self::name::type_name;

/// The plan's own type for flat values that are stored as `stored`.
pub fn logical_type(stored: &DataType) -> DataType {
    use DataType::*;
    match stored {
        Utf8 | LargeUtf8 => Utf8View,
        Binary | LargeBinary => BinaryView,
        Decimal32(precision, scale) | Decimal64(precision, scale) => Decimal128(*precision, *scale),
        Dictionary(_, values) => logical_type(values),
        other => other.clone(),
    }
}

/// A field with `change` applied to every type in it, the innermost first.
pub fn retyped(field: &FieldRef, change: &dyn Fn(DataType) -> DataType) -> FieldRef {
    let inner = |field| retyped(field, change);
    let data_type = match field.data_type() {
        DataType::Dictionary(keys, values) => {
            let values = Arc::new(field.as_ref().clone().with_data_type(*values.clone()));
            DataType::Dictionary(keys.clone(), retyped(&values, change).data_type().clone().into())
        }
        DataType::List(item) => DataType::List(inner(item)),
        DataType::LargeList(item) => DataType::LargeList(inner(item)),
        DataType::FixedSizeList(item, length) => DataType::FixedSizeList(inner(item), *length),
        DataType::Map(entries, sorted) => DataType::Map(inner(entries), *sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(inner).collect()),
        other => other.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(change(data_type)))
}

/// The precision and scale of the smallest decimal that holds every value of an integer or a decimal.
pub(crate) fn as_decimal(data_type: &DataType) -> Option<(u8, i8)> {
    match data_type {
        DataType::Int8 => Some((3, 0)),
        DataType::Int16 => Some((5, 0)),
        DataType::Int32 => Some((10, 0)),
        DataType::Int64 => Some((19, 0)),
        DataType::Decimal128(precision, scale) => Some((*precision, *scale)),
        _ => None,
    }
}

/// The least and the greatest value of a type that is stored as a signed integer.
pub(crate) fn range(data_type: &DataType) -> (i128, i128) {
    let greatest = match data_type {
        DataType::Decimal128(precision, _) => 10_i128.pow((*precision).into()) - 1,
        other => i128::MAX >> (128 - 8 * other.primitive_width().unwrap_or(16)),
    };
    (if matches!(data_type, DataType::Decimal128(..)) { -greatest } else { -greatest - 1 }, greatest)
}

/// The fields of a struct that has no names. Like all nested fields but a map's key, they are nullable.
pub fn struct_fields(types: impl IntoIterator<Item = DataType>) -> Fields {
    types.into_iter().enumerate().map(|(index, data_type)| Field::new(format!("c{index}"), data_type, true)).collect()
}

/// The entries of a map.
pub fn map_entries(key: DataType, value: DataType) -> FieldRef {
    Arc::new(Field::new_struct("entries", vec![Field::new("key", key, false), Field::new("value", value, true)], false))
}

/// Whether a type is such a one, or has one inside.
pub fn contains(data_type: &DataType, is_such: &dyn Fn(&DataType) -> bool) -> bool {
    match data_type {
        DataType::Struct(fields) => fields.iter().any(|field| contains(field.data_type(), is_such)),
        DataType::List(item) | DataType::Map(item, _) => contains(item.data_type(), is_such),
        flat => is_such(flat),
    }
}
