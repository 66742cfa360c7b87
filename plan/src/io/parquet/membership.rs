//! Asks a column chunk's dictionary and bloom filter for values that lie within its bounds, but that it may not have.

use farro_expr::types::logical_type;
use farro_expr::{Comparison, Test};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Decimal128Type, Float32Type, Float64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, UInt64Array};
use farro_kernels::arrow::schema::{DataType, Field};
use farro_kernels::spark::compare::{FloatOrder, InList};
use farro_kernels::spark::values::{byte_views, integers};
use parquet::basic::{Encoding, Type as Physical};
use parquet::bloom_filter::Sbbf;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;

use super::statistics::LeafStatistics;
use super::values::{Layout, Positions, Values};
use super::{ParquetFile, pages};
use crate::io::conform;
use crate::io::prune::{Condition, ZoneMap};
use crate::{BoxError, batch};

impl ParquetFile {
    /// Whether a leaf may have a value in this row group that meets the condition.
    pub(super) fn may_meet(
        &self,
        group: usize,
        leaf: &LeafStatistics,
        condition: &Condition,
    ) -> Result<bool, BoxError> {
        let chunk = self.group(group).column(leaf.index);
        let wanted = match *condition {
            _ if self.julian.first_safe(leaf.stored).is_some() => return Ok(true),
            Condition::Test(Test::Compare(Comparison::Eq, values) | Test::In(values)) => Some(values),
            Condition::Test(Test::Compare(Comparison::NotEq, _)) | Condition::NotIn(_) | Condition::Prefix(..) => None,
            // Bounds answer these as well, but a float has no maximum that can be trusted.
            Condition::Test(Test::Compare(..)) if leaf.stored.is_floating() => None,
            Condition::Test(_) => return Ok(true),
        };
        match (self.dictionary(chunk, leaf)?, wanted) {
            (Some(values), Some(wanted)) if values.data_type() == wanted.data_type() => {
                Ok(InList::new(wanted, FloatOrder::Spark)?.contains(&values)?.true_count() > 0)
            }
            (Some(values), _) => {
                let (null_counts, rows) = (UInt64Array::from_value(0, values.len()), vec![1; values.len()]);
                let each = ZoneMap { mins: values.clone(), maxes: values, null_counts, rows };
                Ok(each.may_meet(condition).is_none_or(|values| values.count_set_bits() > 0))
            }
            (None, Some(wanted)) if chunk.bloom_filter_offset().is_some() => {
                let mut plain = (0..wanted.len()).map(|at| plain(&wanted.slice(at, 1), chunk, leaf.stored));
                let Some(filter) = Sbbf::read_from_column_chunk(chunk, &self.storage()?)? else { return Ok(true) };
                Ok(plain.any(|bytes| bytes.is_none_or(|bytes| filter.check(&bytes))))
            }
            (None, _) => Ok(true),
        }
    }

    /// The chunk's distinct values in their declared type, if all of its pages use the dictionary.
    fn dictionary(&self, chunk: &ColumnChunkMetaData, leaf: &LeafStatistics) -> Result<Option<ArrayRef>, BoxError> {
        let is_complete = chunk
            .page_encoding_stats_mask()
            .is_some_and(|used| used.is_only(Encoding::PLAIN_DICTIONARY) || used.is_only(Encoding::RLE_DICTIONARY));
        let data_type = logical_type(leaf.stored);
        let layout = Layout::of(chunk.column_descr(), &data_type).filter(|_| is_complete);
        let (Some(layout), Some(start)) = (layout, chunk.dictionary_page_offset()) else { return Ok(None) };
        let bytes = start.try_into()?..chunk.data_page_offset().try_into()?;
        let storage = self.storage()?.for_pages(vec![bytes], self.options.page_checksums)?;
        let Some(Page::DictionaryPage { buf, num_values, .. }) = pages(&storage, chunk)?.get_next_page()? else {
            return Ok(None);
        };
        let values = Values::new(buf.into(), num_values as usize, layout, &data_type)?;
        let values = values.take(Positions::Range(0..values.len()), None, &data_type, false)?;
        Ok(Some(batch::flatten(&conform::column(&values, &leaf.declared)?)?))
    }
}

/// The bytes that a bloom filter hashes for one value, if they are certain.
fn plain(value: &ArrayRef, chunk: &ColumnChunkMetaData, stored: &DataType) -> Option<Vec<u8>> {
    let width = usize::try_from(chunk.column_descr().type_length()).unwrap_or(0);
    if let Ok(views) = byte_views(value) {
        return match (stored, views.value(0)) {
            (DataType::FixedSizeBinary(16), text) if text.len() == 36 => {
                let digits = str::from_utf8(text).ok()?.replace('-', "");
                Some(u128::from_str_radix(&digits, 16).ok()?.to_be_bytes().into())
            }
            (_, bytes) => Some(bytes.into()),
        };
    }
    let value = conform::column(value, &Field::new("", stored.clone(), false)).ok()?;
    let number = match stored {
        // Zeros and NaNs each have several forms that are equal.
        DataType::Float32 => {
            let float = value.as_primitive::<Float32Type>().value(0);
            return (float.abs() > 0.0).then(|| float.to_le_bytes().into());
        }
        DataType::Float64 => {
            let float = value.as_primitive::<Float64Type>().value(0);
            return (float.abs() > 0.0).then(|| float.to_le_bytes().into());
        }
        DataType::Decimal128(..) => value.as_primitive::<Decimal128Type>().value(0),
        _ => integers(&value)?[0].into(),
    };
    match chunk.column_type() {
        Physical::INT32 => Some(number.to_le_bytes()[..4].into()),
        Physical::INT64 => Some(number.to_le_bytes()[..8].into()),
        Physical::FIXED_LEN_BYTE_ARRAY => Some(number.to_be_bytes()[16usize.checked_sub(width)?..].into()),
        _ => None,
    }
}
