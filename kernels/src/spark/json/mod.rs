//! Spark's functions of JSON, on `BinaryView` or `Utf8View` arrays. Strings come out as `BinaryView`.
//!
//! Spark reads JSON with Jackson, and some of its answers follow only from how that recovers from a fault, or from its
//! limits. The kernels do not guess at those: they list such rows as [`undecided`](Parsed::undecided).
//!
//! ```
//! use farro_kernels::arrow::array::{StringViewArray, cast::AsArray};
//! use farro_kernels::spark::float::Digits;
//! use farro_kernels::spark::json::{self, Path};
//!
//! let documents = StringViewArray::from(vec![r#"{"a": [1, {'b': 2.50}]}"#, r#"{"a": [1, "#]);
//! let found = json::get_json_object(&documents, &Path::parse("$.a[1]").unwrap(), Digits::Shortest)?;
//! assert!(found.values.as_binary_view().iter().eq([Some(&br#"{"b":2.5}"#[..]), None]));
//! assert!(found.undecided.is_empty());
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod columns;
mod from_json;
mod path;
mod reader;
mod to_json;
mod writer;

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Int32Array, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field};

use self::columns::{Lists, Texts};
pub use self::from_json::from_json;
pub use self::path::Path;
use self::reader::{Read, Reader, Stop, Token};
pub use self::to_json::to_json;
use self::writer::Writer;
use super::datetime::{Pattern, Zone};
use super::float::Digits;
use crate::text::TextColumn;
use crate::{Error, Result, map};

/// What a function makes of some documents.
#[derive(Debug)]
#[non_exhaustive]
pub struct Parsed {
    /// A value for each.
    pub values: ArrayRef,
    /// The rows whose value only Spark can tell, in order. They are null in `values`. Such a row is not UTF-8, has half
    /// of a surrogate pair, is nested over 128 deep, or has a number of over 500 bytes or a string of over 40,000.
    pub undecided: Vec<u32>,
}

/// The settings of [`from_json`] and [`to_json`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How floats are printed.
    pub digits: Digits,
    /// The session's time zone.
    pub zone: Zone,
    /// Spark's option `timestampFormat`.
    pub timestamps: Option<Pattern>,
    /// Names to use for the structs' fields in place of their own, depth first.
    pub names: Vec<String>,
}

impl Options {
    /// Spark's defaults.
    pub fn new(digits: Digits, zone: Zone) -> Self {
        Self { digits, zone, timestamps: None, names: Vec::new() }
    }
}

/// Calls `parse` on each row in order, with a reader unless it is null. Returns the rows that it left undecided.
#[inline(always)]
fn each_document(
    documents: &dyn Array,
    mut parse: impl FnMut(Option<&mut Reader>) -> Result<Option<Stop>>,
) -> Result<Vec<u32>> {
    let (column, mut undecided) = (TextColumn::new(&documents)?, Vec::new());
    map::visit_valid::<Error>(documents.len(), None, |row| {
        let text = documents.is_valid(row).then(|| column.get(row));
        let is_broken = text.is_some_and(|text| !text.is_ascii() && simdutf8::basic::from_utf8(text.bytes()).is_err());
        if parse(text.filter(|_| !is_broken).map(Reader::new).as_mut())? == Some(Stop::Undecided) || is_broken {
            undecided.push(row as u32);
        }
        Ok(true)
    })?;
    Ok(undecided)
}

/// `get_json_object`: what the path leads to, as JSON or as a bare string. Null if that is nothing, or on a fault.
pub fn get_json_object(documents: &dyn Array, path: &Path, digits: Digits) -> Result<Parsed> {
    let mut found = Texts::default();
    let undecided = each_document(documents, |reader| {
        let outcome = reader.map_or(Ok(false), |reader| path.select(reader, &mut Writer::new(&mut found.out, digits)));
        found.end(outcome == Ok(true))?;
        Ok(outcome.err())
    })?;
    Ok(Parsed { values: found.finish()?, undecided })
}

/// `json_tuple`: a struct of those fields of an object. It is never null itself. Its own fields are `c0`, `c1` and so on.
pub fn json_tuple(documents: &dyn Array, names: &[&str], digits: Digits) -> Result<Parsed> {
    let mut columns = Vec::from_iter(names.iter().map(|_| (Texts::default(), false)));
    let undecided = each_document(documents, |reader| {
        let outcome = reader.map_or(Ok(()), |reader| {
            reader.expect(Token::Object)?;
            reader.fields(|reader, name| {
                let (token, start) = (reader.token()?, reader.clone());
                let mut is_read = false;
                for ((column, is_found), wanted) in columns.iter_mut().zip(names) {
                    if token != Token::Null && name.is(wanted) {
                        column.discard();
                        (*reader, *is_found, is_read) = (start.clone(), true, true);
                        Writer::new(&mut column.out, digits).bare(reader, token)?;
                    }
                }
                if is_read { Ok(()) } else { reader.skip(token) }
            })
        });
        for (column, is_found) in &mut columns {
            column.end(std::mem::take(is_found) && outcome.is_ok())?;
        }
        Ok(outcome.err())
    })?;
    let fields = (0..names.len()).map(|at| Field::new(format!("c{at}"), DataType::BinaryView, true)).collect();
    let columns = columns.into_iter().map(|(column, _)| column.finish()).collect::<Result<_>>()?;
    Ok(Parsed {
        values: Arc::new(StructArray::try_new_with_length(fields, columns, None, documents.len())?),
        undecided,
    })
}

/// `json_array_length`, as an `Int32`. Null for anything but an array.
pub fn json_array_length(documents: &dyn Array) -> Result<Parsed> {
    let count = |reader: &mut Reader| -> Read<i32> {
        let mut count = 0;
        reader.expect(Token::Array)?;
        reader.items(|reader, item| reader.skip(item).map(|()| count += 1)).map(|()| count)
    };
    let mut lengths = Vec::with_capacity(documents.len());
    let undecided = each_document(documents, |reader| {
        let outcome = reader.map(count).transpose();
        lengths.push(outcome.ok().flatten());
        Ok(outcome.err())
    })?;
    Ok(Parsed { values: Arc::new(Int32Array::from(lengths)), undecided })
}

/// `json_object_keys`, as a list. Null for anything but an object.
pub fn json_object_keys(documents: &dyn Array) -> Result<Parsed> {
    let (mut keys, mut lists, mut valid) = (Texts::default(), Lists::default(), Vec::new());
    let undecided = each_document(documents, |reader| {
        let outcome = reader.map_or(Err(Stop::Malformed), |reader| {
            reader.expect(Token::Object)?;
            reader.fields(|reader, name| {
                name.unescape(&mut keys.out);
                keys.end(true).or(Err(Stop::Undecided))?;
                reader.token().and_then(|value| reader.skip(value))
            })
        });
        if outcome.is_err() {
            keys.truncate(lists.items());
        }
        lists.end(keys.len())?;
        valid.push(outcome.is_ok());
        Ok(outcome.err())
    })?;
    let item = Arc::new(Field::new_list_field(DataType::BinaryView, true));
    Ok(Parsed { values: lists.finish(item, keys.finish()?, Some(NullBuffer::from(valid)))?, undecided })
}
