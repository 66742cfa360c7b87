//! The kernels of [`slice::text`](crate::slice::text) on arrays of strings or bytes, with offsets or views. A
//! dictionary is computed through its values.

mod builder;
mod case;
mod parse;
mod parts;
mod print;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, Int32Array};
use arrow_schema::DataType;

pub use self::case::change_case;
pub use self::parse::parse;
pub(crate) use self::parts::narrowed;
pub use self::parts::{parts, substring, trim};
pub use self::print::print;
use crate::bitmap::{BLOCK, low_bits};
use crate::masks::bits;
use crate::slice::Strings;
use crate::slice::text::length::write_char_lengths;
use crate::slice::text::like::{Token, tokens, write_matches};
use crate::slice::text::search::write_positions;
use crate::slice::text::utf8::write_validity;
use crate::slice::text::{Encoding, Folding};
use crate::writer::{Writer, collect_vec};
use crate::{Error, Result};

/// The strings of an array, and what its type says of them.
fn strings_of(array: &dyn Array) -> Result<(Strings<'_>, Encoding)> {
    let strings = Strings::of(array).ok_or_else(|| Error::unsupported("a function of strings", array.data_type()))?;
    let is_utf8 = matches!(array.data_type(), DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View);
    Ok((strings, if is_utf8 { Encoding::Utf8 } else { Encoding::Unknown }))
}

/// `kernel` of the array, or a dictionary of `kernel` of its values.
fn through_values(array: &dyn Array, kernel: &dyn Fn(&dyn Array) -> Result<ArrayRef>) -> Result<ArrayRef> {
    match array.data_type() {
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            Ok(dictionary.with_values(kernel(dictionary.values())?))
        }
        _ => kernel(array),
    }
}

fn counts(
    array: &dyn Array,
    write: impl Fn(Strings, Encoding, &mut Writer<'_, i32>) -> Result<()>,
) -> Result<ArrayRef> {
    through_values(array, &|array| {
        let (strings, encoding) = strings_of(array)?;
        let counts = collect_vec(strings.len(), |out| write(strings, encoding, out))?;
        Ok(Arc::new(Int32Array::new(counts.into(), array.nulls().cloned())))
    })
}

/// The bits that `write` gives the strings of an array, or those of a dictionary's rows; or their opposites.
pub(crate) fn tested(
    array: &dyn Array,
    negated: bool,
    write: impl FnOnce(Strings, Encoding, &mut Writer<'_, u64>) -> Result<()>,
) -> Result<BooleanArray> {
    let dictionary = matches!(array.data_type(), DataType::Dictionary(..)).then(|| array.as_any_dictionary());
    let values = dictionary.map_or(array, |dictionary| dictionary.values());
    let (strings, encoding) = strings_of(values)?;
    let tested = bits(strings.len(), |out| {
        write(strings, encoding, out)?;
        if negated {
            let words = out.written().iter_mut().enumerate();
            words.for_each(|(block, word)| *word ^= low_bits(strings.len() - block * BLOCK));
        }
        Ok(())
    })?;
    let tested = BooleanArray::new(tested, values.nulls().cloned());
    match dictionary {
        Some(dictionary) => Ok(crate::compat::take::take(&tested, dictionary.keys(), None)?.as_boolean().clone()),
        None => Ok(tested),
    }
}

/// The number of characters in each string, as an `Int32`.
///
/// ```
/// use farro_kernels::arrow::array::{Int32Array, StringArray};
///
/// let lengths = farro_kernels::map::char_length(&StringArray::from(vec!["épeautre", "oat"]))?;
/// assert_eq!(lengths.as_ref(), &Int32Array::from(vec![8, 3]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn char_length(strings: &dyn Array) -> Result<ArrayRef> {
    counts(strings, write_char_lengths)
}

/// Where `part` first stands in each string, in characters from 1, or 0 if nowhere, as an `Int32`.
///
/// ```
/// use farro_kernels::arrow::array::{Int32Array, StringArray};
///
/// let positions = farro_kernels::map::position(&StringArray::from(vec!["épeautre", "oat"]), b"au")?;
/// assert_eq!(positions.as_ref(), &Int32Array::from(vec![4, 0]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn position(strings: &dyn Array, part: &[u8]) -> Result<ArrayRef> {
    counts(strings, |strings, encoding, out| write_positions(strings, encoding, part, out))
}

/// Whether each string matches a pattern of `LIKE`. [`Pattern`](crate::text::Pattern) has the rules.
///
/// ```
/// use farro_kernels::arrow::array::{BooleanArray, StringArray};
/// use farro_kernels::{map, slice::text::Folding};
///
/// let matches = map::like(&StringArray::from(vec!["épeautre", "oat"]), "O_T%", None, Folding::Ascii)?;
/// assert_eq!(matches, BooleanArray::from(vec![false, true]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn like(strings: &dyn Array, pattern: &str, escape: Option<char>, folding: Folding) -> Result<BooleanArray> {
    matches(strings, tokens(pattern, escape), folding, false)
}

pub(crate) fn matches(array: &dyn Array, tokens: Vec<Token>, folding: Folding, negated: bool) -> Result<BooleanArray> {
    tested(array, negated, |strings, encoding, out| write_matches(strings, encoding, tokens, folding, out))
}

/// Whether each string is UTF-8.
///
/// ```
/// use farro_kernels::arrow::array::{BinaryArray, BooleanArray};
///
/// let validity = farro_kernels::map::validate_utf8(&BinaryArray::from_vec(vec![b"oat", b"bl\xE9"]))?;
/// assert_eq!(validity, BooleanArray::from(vec![true, false]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn validate_utf8(strings: &dyn Array) -> Result<BooleanArray> {
    tested(strings, false, |strings, _, out| write_validity(strings, out).map(drop))
}
