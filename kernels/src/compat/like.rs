//! `arrow_string::like`. A constant pattern runs on vectors, for a dictionary through its values. A column of patterns
//! is arrow-rs's own.
//!
//! ```
//! use farro_kernels::arrow::array::{BooleanArray, StringArray};
//! use farro_kernels::compat::like::{contains, ilike};
//!
//! let grains = StringArray::from(vec!["farro", "spelt"]);
//! assert_eq!(contains(&grains, &StringArray::new_scalar("rr"))?, BooleanArray::from(vec![true, false]));
//! assert_eq!(ilike(&grains, &StringArray::new_scalar("S%E_T"))?, BooleanArray::from(vec![false, true]));
//! # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
//! ```

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, Datum};
use arrow_schema::{ArrowError, DataType};
use arrow_string::like as arrow;
pub use arrow_string::like::StringArrayType;

use super::or_arrow;
use crate::datum::{Pair, Side};
use crate::slice::compare::{Comparison, Text, TextTest, test_text};
use crate::slice::text::Folding;
use crate::slice::text::equal::write_equal_ignoring_case;
use crate::slice::text::like::tokens;
use crate::{Error, map};

type Outcome = Result<Option<BooleanArray>, Error>;

/// SQL's `left LIKE right`, where a backslash escapes.
pub fn like(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray, ArrowError> {
    or_arrow(matches(left, right, Folding::None, false), || arrow::like(left, right))
}

/// The opposite of [`like`].
pub fn nlike(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray, ArrowError> {
    or_arrow(matches(left, right, Folding::None, true), || arrow::nlike(left, right))
}

/// [`like`], ignoring case by Unicode's simple case folding.
pub fn ilike(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray, ArrowError> {
    or_arrow(matches(left, right, Folding::Unicode, false), || arrow::ilike(left, right))
}

/// The opposite of [`ilike`].
pub fn nilike(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray, ArrowError> {
    or_arrow(matches(left, right, Folding::Unicode, true), || arrow::nilike(left, right))
}

/// Whether each string on the left is the one on the right, but for the case of ASCII's letters.
pub fn eq_ignore_ascii_case(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray, ArrowError> {
    let ours = constant(left, right).map(|(strings, other)| {
        map::tested(strings, false, |strings, _, out| write_equal_ignoring_case(strings, other.as_bytes(), out))
    });
    or_arrow(ours.transpose(), || arrow::eq_ignore_ascii_case(left, right))
}

/// Whether each string on the left starts with the one on the right.
pub fn starts_with(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray, ArrowError> {
    or_arrow(test(TextTest::StartsWith, left, right), || arrow::starts_with(left, right))
}

/// Whether each string on the left ends with the one on the right.
pub fn ends_with(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray, ArrowError> {
    or_arrow(test(TextTest::EndsWith, left, right), || arrow::ends_with(left, right))
}

/// Whether each string on the left contains the one on the right.
pub fn contains(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray, ArrowError> {
    or_arrow(test(TextTest::Contains, left, right), || arrow::contains(left, right))
}

fn test(test: TextTest, left: &dyn Datum, right: &dyn Datum) -> Outcome {
    let pair = Pair::new(left, right)?;
    if pair.left.data_type() != pair.right.data_type() {
        return constant(left, right).map_or(Ok(None), |(strings, part)| test_constant(test, strings, part, false));
    }
    pair.test_text(test)?.map(|values| pair.with_nulls(values)).transpose()
}

/// A column of strings or a dictionary of some, and a constant string of their type that is not null.
fn constant<'a>(left: &'a dyn Datum, right: &'a dyn Datum) -> Option<(&'a dyn Array, &'a str)> {
    let (strings, right) = (Side::new(left).ok()?.array, Side::new(right).ok().filter(|right| right.scalar)?.array);
    let data_type = match strings.data_type() {
        DataType::Dictionary(_, values) if !strings.as_any_dictionary().values().is_empty() => values,
        plain => plain,
    };
    let constant = match right.data_type() {
        other if other != data_type || right.is_null(0) => return None,
        DataType::Utf8 => right.as_string::<i32>().value(0),
        DataType::LargeUtf8 => right.as_string::<i64>().value(0),
        DataType::Utf8View => right.as_string_view().value(0),
        _ => return None,
    };
    Some((strings, constant))
}

fn test_constant(test: TextTest, array: &dyn Array, part: &str, negated: bool) -> Outcome {
    let tested = map::tested(array, negated, |strings, _, out| {
        test_text(test, Text::Array(strings), Text::Scalar(part.as_bytes()), strings.len(), out)
    });
    tested.map(Some)
}

fn matches(left: &dyn Datum, right: &dyn Datum, folding: Folding, negated: bool) -> Outcome {
    /// arrow-rs makes a regular expression of a pattern, and refuses one that is too large.
    const LONGEST: usize = 1024;
    let Some((strings, pattern)) = constant(left, right).filter(|(_, pattern)| pattern.len() <= LONGEST) else {
        return Ok(None);
    };
    let (is_open_before, rest) = pattern.strip_prefix('%').map_or((false, pattern), |rest| (true, rest));
    let (is_open_after, part) = rest.strip_suffix('%').map_or((false, rest), |part| (true, part));
    if folding != Folding::None || part.bytes().any(|byte| matches!(byte, b'%' | b'_' | b'\\')) {
        return map::matches(strings, tokens(pattern, Some('\\')), folding, negated).map(Some);
    }
    let test = match (is_open_before, is_open_after) {
        (false, false) => TextTest::Compare(Comparison::Eq),
        (false, true) => TextTest::StartsWith,
        (true, false) => TextTest::EndsWith,
        (true, true) => TextTest::Contains,
    };
    test_constant(test, strings, part, negated)
}
