//! `arrow_string::substring`. A result with views shares its input's buffers, where arrow-rs copies the bytes.
//!
//! ```
//! use farro_kernels::arrow::array::{StringArray, cast::AsArray};
//! use farro_kernels::compat::substring::{substring, substring_by_char};
//!
//! let grains = StringArray::from(vec!["farro", "épeautre"]);
//! assert_eq!(substring(&grains, -3, None)?.as_string::<i32>().value(0), "rro");
//! assert_eq!(substring_by_char(&grains, 0, Some(2))?.value(1), "ép");
//! # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
//! ```

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait};
use arrow_schema::{ArrowError, DataType};
use arrow_string::substring as arrow;

use super::or_arrow;
use crate::slice::Strings;
use crate::slice::text::Part;
use crate::{Result, map};

/// At most `length` bytes of each string, from `start` on, which counts back from the end if it is negative. To cut a
/// character is an error.
pub fn substring(array: &dyn Array, start: i64, length: Option<u64>) -> Result<ArrayRef, ArrowError> {
    let part = Part::Bytes { start, count: length.unwrap_or(u64::MAX) };
    or_arrow(cut(array, part), || arrow::substring(array, start, length))
}

/// Like [`substring`], in characters.
pub fn substring_by_char<OffsetSize: OffsetSizeTrait>(
    array: &GenericStringArray<OffsetSize>,
    start: i64,
    length: Option<u64>,
) -> Result<GenericStringArray<OffsetSize>, ArrowError> {
    let parts = cut(array, Part::Characters { start, count: length.unwrap_or(u64::MAX) });
    let ours = parts.map(|parts| parts.map(|parts| parts.as_string().clone()));
    or_arrow(ours, || arrow::substring_by_char(array, start, length))
}

fn cut(array: &dyn Array, part: Part) -> Result<Option<ArrayRef>> {
    if let DataType::Dictionary(..) = array.data_type() {
        let dictionary = array.as_any_dictionary();
        return Ok(cut(dictionary.values(), part)?.map(|parts| dictionary.with_values(parts)));
    }
    // arrow-rs minds a cut character in a null row too, unless that is a view.
    let excused = array.nulls().filter(|_| *array.data_type() == DataType::Utf8View);
    Strings::of(array).map(|_| map::narrowed(array, part, excused)).transpose()
}
