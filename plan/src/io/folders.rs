//! Columns that a table keeps in the names of its folders, as in `sales/year=2024/part-0.parquet`.

use std::path::Path;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, StringViewArray};
use farro_kernels::arrow::schema::{DataType, Field, TimeUnit};
use percent_encoding::percent_decode_str;

use super::conform;
use super::names::alike;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The one value that `field` has in all of the file at `path`, if a folder above it is named for that column.
pub(super) fn value(path: &Path, field: &Field) -> Option<Result<ArrayRef, String>> {
    let unescape = |text| percent_decode_str(text).decode_utf8().ok();
    let mut pairs = path.parent()?.iter().rev().filter_map(|folder| folder.to_str()?.split_once('='));
    let (_, text) = pairs.find(|(name, _)| unescape(name).is_some_and(|name| alike(&name, field.name())))?;
    let text = unescape(text)?;
    let stored: ArrayRef = Arc::new(StringViewArray::from(vec![(text != NULL).then_some(&*text)]));
    // Parsing rounds without a word, so it goes by a type that keeps every digit.
    let exact = match field.data_type() {
        DataType::Decimal128(..) => DataType::Decimal256(76, 38),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => DataType::Timestamp(TimeUnit::Nanosecond, None),
        DataType::Timestamp(..) => DataType::Timestamp(TimeUnit::Microsecond, None),
        other => other.clone(),
    };
    Some(match conform::strict_cast(&stored, &exact) {
        Ok(parsed) if !drops_digits(&text, &exact) => conform::column(&parsed, field),
        _ => Err(format!("the folder gives {text} for column {}, which is no {}", field.name(), field.data_type())),
    })
}

/// Whether parsing would pass over a date's time of day, or over the last digits of a second.
fn drops_digits(text: &str, parsed: &DataType) -> bool {
    let (rest, kept) = match parsed {
        DataType::Date32 => (text.split_once([' ', 'T']), 0),
        DataType::Timestamp(unit, _) | DataType::Time32(unit) | DataType::Time64(unit) => match unit {
            TimeUnit::Second => (text.split_once('.'), 0),
            TimeUnit::Millisecond => (text.split_once('.'), 3),
            TimeUnit::Microsecond => (text.split_once('.'), 6),
            TimeUnit::Nanosecond => (text.split_once('.'), 9),
        },
        _ => return false,
    };
    let before_zone = rest.iter().flat_map(|(_, rest)| rest.chars()).take_while(|c| !matches!(c, '+' | '-'));
    before_zone.skip(kept).any(|c| matches!(c, '1'..='9'))
}
