//! Constant values inside expressions.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Int8Type, Int16Type, Int32Type, Int64Type};
use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::cast::display::{ArrayFormatter, FormatOptions};
use farro_kernels::arrow::schema::DataType;

/// One constant, or the constants of an in-list. Floats are equal when their bits are.
#[derive(Clone, Debug)]
pub struct Literal {
    array: ArrayRef,
    /// Arrays cannot be hashed, and their text can.
    text: Arc<str>,
}

/// A longer binary, such as a Bloom filter, is shown and hashed by its length.
const MAX_SHOWN_BYTES: usize = 1 << 10;

impl Literal {
    /// The values of `array`.
    pub fn new(array: ArrayRef) -> Self {
        let options = FormatOptions::new().with_null("null").with_display_error(true);
        let formatter = ArrayFormatter::try_new(&array, &options);
        let quoted = array.data_type().is_string();
        let bytes = array.as_binary_view_opt();
        let length = |row| bytes.filter(|bytes| bytes.is_valid(row)).map_or(0, |bytes| bytes.value(row).len());
        let values: Vec<_> = (0..array.len())
            .map(|row| match &formatter {
                _ if length(row) > MAX_SHOWN_BYTES => format!("<{} bytes>", length(row)),
                Ok(formatter) if quoted && array.is_valid(row) => format!("'{}'", formatter.value(row)),
                Ok(formatter) => formatter.value(row).to_string(),
                Err(_) => format!("<{}>", array.data_type()),
            })
            .collect();
        let text = values.join(", ").into();
        drop(formatter);
        Self { array, text }
    }

    /// The values, as an array of the expression's own type.
    pub fn array(&self) -> &ArrayRef {
        &self.array
    }

    /// Whether any value is null.
    pub fn has_null(&self) -> bool {
        self.array.logical_null_count() > 0
    }

    /// The value, if it is a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        self.array.as_boolean_opt()?.iter().next()?
    }

    /// The value, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        self.array.as_string_view_opt()?.iter().next()?
    }

    /// The value, if it is an integer of any width.
    pub fn as_i64(&self) -> Option<i64> {
        match self.array.data_type() {
            _ if self.has_null() => None,
            DataType::Int8 => Some(self.array.as_primitive::<Int8Type>().value(0).into()),
            DataType::Int16 => Some(self.array.as_primitive::<Int16Type>().value(0).into()),
            DataType::Int32 => Some(self.array.as_primitive::<Int32Type>().value(0).into()),
            DataType::Int64 => Some(self.array.as_primitive::<Int64Type>().value(0)),
            _ => None,
        }
    }
}

impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.array, &other.array)
            || (self.text == other.text && self.array.to_data() == other.array.to_data())
    }
}

impl Eq for Literal {}

impl Hash for Literal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
