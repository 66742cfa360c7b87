//! The logical types: one Arrow type for each kind of value, whatever layout it is stored in.

pub mod zone;

use std::sync::Arc;

use farro_kernels::arrow::schema::{DataType, FieldRef};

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
