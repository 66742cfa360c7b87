//! Makes the statistics that the `parquet` crate writes of use to older readers.
//!
//! It gives floats and `INT96` column orders that are newer than Spark's parquet-mr, which then ignores their bounds.
//! Here every column gets the order of its type, and only the bounds that are right in that.

use parquet::basic::{BoundaryOrder, LogicalType, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{AsBytes, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, ColumnIndexBuilder, LevelHistogram};
use parquet::file::page_index::column_index::{ColumnIndexMetaData, PrimitiveColumnIndex};
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::schema::types::ColumnDescPtr;

/// The union `ColumnOrder` in Thrift's compact protocol, with its first variant. The others differ in the first byte.
const TYPE_ORDER: [u8; 3] = [0x1C, 0, 0];

/// The end of the footer's struct, its length, and the magic number.
const AFTER_ORDERS: usize = 9;

/// Changes the column orders in the last bytes of a file, where they are the footer's last field.
pub(super) fn set_type_orders(tail: &mut [u8], leaves: usize) -> Result<()> {
    let malformed = || ParquetError::General("a footer does not end in its column orders".into());
    let start = tail.len().checked_sub(AFTER_ORDERS + leaves * TYPE_ORDER.len()).ok_or_else(malformed)?;
    for order in &mut tail[start..].as_chunks_mut().0[..leaves] {
        match *order {
            [0x1C | 0x2C | 0x3C, 0, 0] => *order = TYPE_ORDER,
            _ => return Err(malformed()),
        }
    }
    Ok(())
}

/// An encoded chunk as one of `leaf`, with bounds that hold in the order of its type.
pub(super) fn for_all_readers(mut close: ColumnCloseResult, leaf: &ColumnDescPtr) -> Result<ColumnCloseResult> {
    let chunk = &close.metadata;
    let (physical, is_half) = (leaf.physical_type(), leaf.logical_type_ref() == Some(&LogicalType::Float16));
    if !is_half && !matches!(physical, Physical::INT96 | Physical::FLOAT | Physical::DOUBLE) {
        return Ok(close);
    }
    let mut builder = ColumnChunkMetaData::builder(leaf.clone())
        .set_compression_codec(chunk.compression_codec())
        .set_encodings_mask(*chunk.encodings_mask())
        .set_page_encoding_stats(chunk.page_encoding_stats().cloned().unwrap_or_default())
        .set_num_values(chunk.num_values())
        .set_total_compressed_size(chunk.compressed_size())
        .set_total_uncompressed_size(chunk.uncompressed_size())
        .set_repetition_level_histogram(chunk.repetition_level_histogram().cloned())
        .set_definition_level_histogram(chunk.definition_level_histogram().cloned());
    let index = close.column_index.take();
    if let Some(statistics) = chunk.statistics() {
        let nulls = statistics.null_count_opt();
        builder = builder.set_statistics(match statistics {
            Statistics::Float(floats) => Statistics::Float(float_statistics(floats)),
            Statistics::Double(floats) => Statistics::Double(float_statistics(floats)),
            _ if is_half => Statistics::fixed_len_byte_array(None, None, None, nulls, false),
            _ => Statistics::new::<Int96>(None, None, None, nulls, false),
        });
        close.column_index = match &index {
            _ if statistics.nan_count_opt().is_some_and(|count| count > 0) => None,
            Some(all @ ColumnIndexMetaData::FLOAT(pages)) => Some(float_index(all, pages, physical)?),
            Some(all @ ColumnIndexMetaData::DOUBLE(pages)) => Some(float_index(all, pages, physical)?),
            _ => None,
        };
    }
    close.metadata = builder.build()?;
    Ok(close)
}

trait Float: Copy + Default + PartialEq + AsBytes + std::ops::Neg<Output = Self> {
    /// A bound that is a zero must take in both zeros, since a query for either is one for the other too.
    fn widened(self, is_min: bool) -> Self {
        match Self::default() {
            zero if self != zero => self,
            zero if is_min => -zero,
            zero => zero,
        }
    }
}

impl Float for f32 {}
impl Float for f64 {}

/// Bounds leave NaN out, and Spark, to which it is the greatest value, would skip it. So a chunk with one has none.
fn float_statistics<T: Float>(all: &ValueStatistics<T>) -> ValueStatistics<T> {
    let has_nan = all.nan_count_opt().is_some_and(|count| count > 0);
    let bound = |value: Option<&T>, is_min| value.filter(|_| !has_nan).map(|value| value.widened(is_min));
    ValueStatistics::new(bound(all.min_opt(), true), bound(all.max_opt(), false), None, all.null_count_opt(), false)
        .with_nan_count(all.nan_count_opt())
        .with_backwards_compatible_min_max(true)
}

fn float_index<T: Float>(
    index: &ColumnIndexMetaData,
    pages: &PrimitiveColumnIndex<T>,
    physical: Physical,
) -> Result<ColumnIndexMetaData> {
    let mut builder = ColumnIndexBuilder::new(physical);
    let bound = |value: Option<&T>, is_min| value.map_or(Vec::new(), |value| value.widened(is_min).as_bytes().to_vec());
    let histogram = |counts: Option<&[i64]>| counts.map(|counts| LevelHistogram::from(counts.to_vec()));
    for page in 0..pages.num_pages() as usize {
        let (min, max) = (bound(pages.min_value(page), true), bound(pages.max_value(page), false));
        builder.append(pages.is_null_page(page), min, max, pages.null_count(page).unwrap_or(0), None);
        builder.append_histograms(
            &histogram(pages.repetition_level_histogram(page)),
            &histogram(pages.definition_level_histogram(page)),
        );
    }
    builder.set_boundary_order(index.get_boundary_order().unwrap_or(BoundaryOrder::UNORDERED));
    builder.build()
}
