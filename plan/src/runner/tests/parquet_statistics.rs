//! Statistics that are wrong, or not in the order of their values, must rule out no row.

use std::path::Path;

use ::parquet::data_type::{ByteArray, FixedLenByteArray};
use ::parquet::file::metadata::{ParquetMetaDataReader, ParquetMetaDataWriter};
use ::parquet::file::properties::{EnabledStatistics, WriterProperties};
use ::parquet::file::statistics::Statistics;
use farro_expr::Comparison;
use tempfile::NamedTempFile;

use super::parquet::{check, sample, save, test};
use super::*;
use crate::ParquetSplit;

const PARQUET_MR: &str = "parquet-mr version 1.16.0 (build 0)";

/// Replaces a file's footer by what `change` makes of it.
pub(super) fn change_footer(path: &Path, change: impl FnOnce(&[u8]) -> Vec<u8>) {
    let bytes = std::fs::read(path).unwrap();
    let (rest, tail) = bytes.split_at(bytes.len() - 8);
    let (pages, footer) = rest.split_at(rest.len() - u32::from_le_bytes(*tail.first_chunk().unwrap()) as usize);
    let footer = change(footer);
    std::fs::write(path, [pages, &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()).unwrap();
}

/// The bytes with the last occurrence of `old` replaced.
pub(super) fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = bytes.windows(old.len()).rposition(|window| window == old).unwrap();
    [&bytes[..at], new, &bytes[at + old.len()..]].concat()
}

/// A file of one column, whose footer claims these statistics for it.
fn claiming(values: &ArrayRef, writer: &str, statistics: Statistics) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".parquet").unwrap();
    let properties = WriterProperties::builder()
        .set_created_by(writer.into())
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true);
    save(file.path(), &RecordBatch::try_from_iter_with_nullable([("v", values.clone(), true)]).unwrap(), properties);
    change_footer(file.path(), |footer| {
        let mut metadata = ParquetMetaDataReader::decode_metadata(footer).unwrap().into_builder();
        let (mut groups, mut bytes) = (metadata.take_row_groups(), Vec::new());
        let chunk = &mut groups[0].columns_mut()[0];
        *chunk = chunk.clone().into_builder().set_statistics(statistics).build().unwrap();
        ParquetMetaDataWriter::new(&mut bytes, &metadata.set_row_groups(groups).build()).finish().unwrap();
        bytes[..bytes.len() - 8].to_vec()
    });
    file
}

/// Checks that every comparison with each of `values` finds its rows, and returns whether any skipped the row group.
fn skips(file: &NamedTempFile, values: &ArrayRef) -> bool {
    use Comparison::*;
    let metrics = check(file.path(), |columns| {
        let tests = (0..values.len()).flat_map(|row| [Eq, NotEq, Lt, LtEq, Gt, GtEq].map(|test| (row, test)));
        tests.map(|(row, test)| Some(columns[0].clone().compare(test, Expr::literal(values.slice(row, 1))))).collect()
    });
    metrics.iter().any(|scan| scan.counter("row groups skipped") > 0)
}

fn text(min: &str, max: &str, is_deprecated: bool) -> Statistics {
    Statistics::byte_array(Some(min.into()), Some(max.into()), None, Some(0), is_deprecated)
}

fn decimal(min: i128, max: i128, is_deprecated: bool) -> Statistics {
    let stored = |value: i128| Some(FixedLenByteArray::from(ByteArray::from(value.to_be_bytes().to_vec())));
    Statistics::fixed_len_byte_array(stored(min), stored(max), None, Some(0), is_deprecated)
}

fn decimals(values: &[i128]) -> ArrayRef {
    Arc::new(Decimal128Array::from(values.to_vec()).with_precision_and_scale(38, 2).unwrap())
}

#[test]
fn deprecated_bounds_count_only_for_signed_numbers() {
    let words: ArrayRef = Arc::new(StringViewArray::from(vec!["aé", "ab", "az", "b"]));
    assert!(!skips(&claiming(&words, PARQUET_MR, text("aé", "b", true)), &words));
    assert!(!skips(&claiming(&words, "parquet-mr version 1.6.0", text("b", "b", true)), &words));
    assert!(skips(&claiming(&words, PARQUET_MR, text("ab", "b", false)), &words));

    let prices = decimals(&[1, 200, 300]);
    assert!(!skips(&claiming(&prices, PARQUET_MR, decimal(200, 300, true)), &prices));

    let unsigned: ArrayRef = Arc::new(UInt32Array::from(vec![1, 7, u32::MAX]));
    let bounds = |min, max, is_deprecated| Statistics::int32(Some(min), Some(max), None, Some(0), is_deprecated);
    assert!(!skips(&claiming(&unsigned, PARQUET_MR, bounds(-1, 7, true)), &unsigned));
    assert!(skips(&claiming(&unsigned, PARQUET_MR, bounds(1, -1, false)), &unsigned));
    let signed: ArrayRef = Arc::new(Int32Array::from(vec![1, 7, -1]));
    assert!(skips(&claiming(&signed, "parquet-mr version 1.6.0", bounds(-1, 7, true)), &signed));
}

#[test]
fn bounds_in_a_missing_or_unknown_column_order_do_not_count() {
    // A list of one `TYPE_ORDER`, and the footer's end.
    const ORDERS: &[u8] = b"\x19\x1c\x1c\0\0\0";
    const UNKNOWN: &[u8] = b"\x19\x1c\x9c\0\0\0";
    let words: ArrayRef = Arc::new(StringViewArray::from(vec!["z", "aa", "zz"]));
    for orders in [b"\0", UNKNOWN] {
        let file = claiming(&words, "parquet-rs version 4.0.0", text("z", "zz", false));
        change_footer(file.path(), |footer| replaced(footer, ORDERS, orders));
        assert!(!skips(&file, &words));
    }
    let numbers: ArrayRef = Arc::new(Int64Array::from(vec![1, 2, 3]));
    let file = claiming(&numbers, PARQUET_MR, Statistics::int64(Some(2), Some(2), None, Some(0), false));
    change_footer(file.path(), |footer| replaced(footer, ORDERS, UNKNOWN));
    assert!(!skips(&file, &numbers));
}

#[test]
fn bounds_of_decimals_in_bytes_count_only_from_writers_that_order_them() {
    let prices = decimals(&[-5, 3, 1, 7]);
    for writer in ["Polars", "parquet-cpp version 1.5.1-SNAPSHOT", ""] {
        assert!(!skips(&claiming(&prices, writer, decimal(1, 7, false)), &prices), "{writer}");
    }
    assert!(skips(&claiming(&prices, PARQUET_MR, decimal(-5, 7, false)), &prices));
}

#[test]
fn bounds_that_cannot_be_right_do_not_count() {
    let prices = decimals(&[-5, 3]);
    assert!(!skips(&claiming(&prices, PARQUET_MR, decimal(3, -5, false)), &prices));
    let floats: ArrayRef = Arc::new(Float64Array::from(vec![3.0, f64::NAN, 1.0]));
    for (min, max) in [(3.0, f64::NAN), (f64::NAN, 3.0), (f64::NAN, f64::NAN)] {
        let statistics = Statistics::double(Some(min), Some(max), None, Some(0), false);
        assert!(!skips(&claiming(&floats, PARQUET_MR, statistics), &floats));
    }
}

#[test]
fn cut_bounds_and_zeros_of_either_sign_find_their_rows() {
    let words: ArrayRef = Arc::new(StringViewArray::from(vec!["apple", "apricot"]));
    let file = claiming(&words, PARQUET_MR, text("ap", "aq", false));
    assert!(!skips(&file, &words) && skips(&file, &(Arc::new(StringViewArray::from(vec!["b"])) as _)));
    let zeros: ArrayRef = Arc::new(Float64Array::from(vec![0.0, -0.0]));
    assert!(skips(&claiming(&zeros, PARQUET_MR, Statistics::double(Some(0.0), Some(0.0), None, None, false)), &zeros));
}

#[test]
fn a_missing_or_negative_null_count_hides_no_null() {
    let values: ArrayRef = Arc::new(Int64Array::from(vec![Some(1), None]));
    let counting = |nulls| claiming(&values, PARQUET_MR, Statistics::int64(Some(1), Some(1), None, nulls, false));
    let negative = counting(Some(41));
    change_footer(negative.path(), |footer| replaced(footer, &[0x36, 82], &[0x36, 1]));
    for file in [counting(None), negative] {
        let scan = scan_of("t", &Schema::new(vec![Field::new("v", DataType::Int64, true)]));
        let rel = Node::Scan(Scan { filter: Some(Expr::all_columns(&scan.base)[0].is_null()), ..scan }).into();
        assert_eq!(lines(&run(&runners()[0], &rel, &Tables::new().with_path("t", file.path())).unwrap().0), ["null"]);
    }
}

#[test]
fn a_host_can_turn_statistics_and_the_page_index_off() {
    let (file, batch) = (NamedTempFile::new().unwrap(), sample(40_000).project(&[0]).unwrap());
    let properties =
        WriterProperties::builder().set_max_row_group_row_count(Some(20_000)).set_data_page_row_count_limit(1024);
    save(file.path(), &batch, properties);
    let scan = scan_of("t", &batch.schema());
    let filter = Some(test(&Expr::all_columns(&scan.base)[0], Comparison::Eq, 5));
    let (rel, split) =
        (Node::Scan(Scan { filter, ..scan }).into(), ParquetSplit::open(file.path(), 0..1 << 40).unwrap());
    let rows_read = |split| {
        let (rows, metrics) = run(&runners()[0], &rel, &Tables::new().with_splits("t", vec![split])).unwrap();
        assert_eq!(lines(&rows), ["5"]);
        metrics.counter("rows read")
    };
    let splits = [split.clone(), split.clone().with_page_index(false), split.with_statistics(false)];
    assert_eq!(splits.map(rows_read), [8192, 20_000, 40_000]);
}

#[test]
fn an_old_pyarrow_may_have_nulls_where_it_counts_none() {
    let words: ArrayRef = Arc::new(StringViewArray::from(vec![Some("z"), None]));
    for writer in ["parquet-cpp version 1.5.1-SNAPSHOT", "parquet-cpp-arrow version 5.0.0"] {
        let file = claiming(&words, writer, text("z", "z", false));
        assert_eq!(check(file.path(), |columns| vec![Some(columns[0].is_null())])[0].rows, 1);
    }
}
