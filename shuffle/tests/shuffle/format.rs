//! The format is permanent: blocks assembled by its specification, and blocks that each version wrote, must read.

use std::sync::Arc;

use farro_shuffle::arrow::array::types::Int32Type;
use farro_shuffle::arrow::array::*;
use farro_shuffle::arrow::buffer::{NullBuffer, OffsetBuffer, i256};
use farro_shuffle::arrow::schema::DataType;
use farro_shuffle::{Codec, Partitioning, ReadOptions, Statistics, WriteOptions};

use rand::Rng;

use crate::generate::{batch_of, item, map, rng};
use crate::harness::*;

/// Replaces the last four bytes by the checksum of the others.
pub fn reseal(mut block: Vec<u8>) -> Vec<u8> {
    let (covered, checksum) = block.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(covered).to_le_bytes();
    block
}

/// A short block with only a direct section.
pub fn block(signature: &str, rows: u8, direct: &[u8]) -> Vec<u8> {
    block_of_version(2, signature, rows, direct)
}

pub fn block_of_version(version: u8, signature: &str, rows: u8, direct: &[u8]) -> Vec<u8> {
    let fingerprint = crc32fast::hash(signature.as_bytes()).to_le_bytes();
    reseal([&[0xFA, version, 0][..], &fingerprint, &[rows, direct.len() as u8, 0], direct, &[0; 4]].concat())
}

#[test]
fn the_manuals_example_is_written_and_read_byte_for_byte() {
    let numbers = Int32Array::from(vec![Some(100), None, Some(103), Some(101)]);
    let rows = batch_of(vec![Arc::new(numbers), Arc::new(StringArray::from(vec!["no", "yes", "no", "no"]))], 4);
    let numbers = [0x06, 0b1101, 2, 0xC8, 0x01, 0b01_11_00];
    let strings = [0x0C, 2, 1, 4, 0b10, 20, b'n', b'o', b'y', b'e', b's', 1, 0, 0b0010];
    let expected = block("int32,string", 4, &[&numbers[..], &strings].concat());
    assert_eq!(
        bytes_of(&write(std::slice::from_ref(&rows), Partitioning::single(), WriteOptions::default()).0),
        expected
    );
    assert_eq!(read_all(&expected[..], &rows.schema()), rows);
}

#[test]
fn runs_and_nibbles_read_as_the_manual_says() {
    let runs = [0x04, 96 + 4, 14, 0b1010, 0x92];
    let first = [&[7 << 2 | 2][..], b"abcdefghijklmno", &[0x13, 0x50, 0x00, 0x01]].concat();
    let second = [&[3 << 2 | 2][..], b"pqrstuvwxyz .,-", &[0x03, 0x09]].concat();
    let strings = [&[0x08, 3, 0, 0b11_000_100, 0b0][..], &first, &second, &[1 << 2, b'!']].concat();
    let rows = batch_of(
        vec![Arc::new(Int32Array::from(vec![7, 9, 9, 18])), Arc::new(StringArray::from(vec!["care", "", "!xa", ""]))],
        4,
    );
    assert_eq!(read_all(&block("int32,string", 4, &[&runs[..], &strings].concat())[..], &rows.schema()), rows);
}

#[test]
fn each_type_has_the_signature_that_the_manual_gives() {
    use farro_shuffle::arrow::schema::DataType::*;
    use farro_shuffle::arrow::schema::{IntervalUnit::*, TimeUnit::*};
    let signatures = [
        (vec![Null, Boolean, Int8, Int16, Int32, Int64], "null,bool,int8,int16,int32,int64"),
        (vec![UInt8, UInt16, UInt32, UInt64], "uint8,uint16,uint32,uint64"),
        (vec![Float16, Float32, Float64, Date32, Date64], "float16,float32,float64,date32,date64"),
        (vec![Decimal32(9, 2), Decimal64(18, -3)], "decimal32(9,2),decimal64(18,-3)"),
        (vec![Decimal128(38, 0), Decimal256(76, 10)], "decimal128(38,0),decimal256(76,10)"),
        (vec![Time32(Second), Time32(Millisecond), Time64(Microsecond)], "time32(s),time32(ms),time64(us)"),
        (vec![Time64(Nanosecond), Duration(Second)], "time64(ns),duration(s)"),
        (
            vec![Timestamp(Nanosecond, None), Timestamp(Second, Some("+01:00".into()))],
            "timestamp(ns),timestamp(s,+01:00)",
        ),
        (vec![Interval(YearMonth), Interval(DayTime)], "interval(months),interval(days,ms)"),
        (vec![Interval(MonthDayNano), FixedSizeBinary(3)], "interval(months,days,ns),fixed_binary(3)"),
        (vec![Utf8, LargeUtf8, Utf8View, Dictionary(Int8.into(), Utf8.into())], "string,string,string,string"),
        (vec![Binary, LargeBinary, BinaryView], "binary,binary,binary"),
        (vec![List(item(Int8)), LargeList(item(Int8))], "list<int8>,list<int8>"),
        (vec![ListView(item(Int8)), LargeListView(item(Int8))], "list<int8>,list<int8>"),
        (vec![map(Utf8, Boolean), FixedSizeList(item(Int8), 2)], "map<struct<string,bool>>,fixed_list(2)<int8>"),
        (vec![Struct(vec![item(Int8), item(Utf8)].into())], "struct<int8,string>"),
    ];
    for (types, signature) in signatures {
        let rows = batch_of(types.iter().map(|data_type| new_null_array(data_type, 1)).collect(), 1);
        let bytes = bytes_of(&write(&[rows], Partitioning::single(), WriteOptions::default()).0);
        assert_eq!(bytes[3..7], crc32fast::hash(signature.as_bytes()).to_le_bytes(), "{signature}");
    }
}

/// The rows of the golden files, which take every encoding. Never change them.
pub fn golden_rows() -> RecordBatch {
    let rows = || 0..300i64;
    let noise =
        |row: i64| (row + 1).wrapping_mul(0x5851_F42D_4C95_7F2D).rotate_left(29).wrapping_mul(0x1405_7B7E_F767_814F);
    let lengths = || OffsetBuffer::from_lengths(rows().map(|row| row as usize % 3));
    let DataType::Map(entries, _) = map(DataType::Int16, DataType::Boolean) else { unreachable!() };
    let DataType::Struct(pair) = entries.data_type().clone() else { unreachable!() };
    let flags = Arc::new(BooleanArray::from_iter(rows().map(|row| (row % 5 > 0).then_some(noise(row) < 0))));
    let pairs = StructArray::new(
        pair,
        vec![Arc::new(Int16Array::from_iter_values(rows().map(|row| -row as i16))), flags.clone()],
        None,
    );
    let tenths = Some(NullBuffer::from_iter(rows().map(|row| row % 10 > 0)));
    let columns: Vec<ArrayRef> = vec![
        Arc::new(Date32Array::from_iter_values(rows().map(|_| -7))),
        Arc::new(Int64Array::from_iter_values(rows().map(|row| (1 << 40) + row * 1000 + (noise(row) >> 56)))),
        Arc::new(UInt8Array::from_iter_values(rows().map(|row| (row / 100 % 2 * 5) as u8))),
        Arc::new(Decimal128Array::from_iter(rows().map(|row| (row != 8).then_some(i128::from(noise(row) >> 45))))),
        Arc::new(TimestampMicrosecondArray::from_iter_values(rows().map(|row| noise(row) >> 26)).with_timezone("UTC")),
        Arc::new(Float64Array::from_iter_values(rows().map(|row| [-0.0, 0.1, f64::INFINITY][row as usize % 3]))),
        Arc::new(Decimal256Array::from_iter(
            rows().map(|row| (row % 50 == 0).then_some(i256::from_parts(5, noise(row).into()))),
        )),
        Arc::new(Float32Array::new_null(300)),
        Arc::new(StringArray::from_iter(
            rows().map(|row| [Some("für"), Some(""), None, Some("a longer dictionary entry")][row as usize % 4]),
        )),
        Arc::new(BinaryArray::from_iter_values(rows().map(|row| format!("row number {row}")))),
        Arc::new(NullArray::new(300)),
        Arc::new(MapArray::new(entries, lengths(), pairs, None, false)),
        Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(
            rows().map(|row| (row % 4 > 0).then_some([Some(row as i32), None])),
        )),
        Arc::new(StructArray::new(vec![item(DataType::Boolean)].into(), vec![flags.clone()], tenths.clone())),
        Arc::new(FixedSizeListArray::new(item(DataType::Boolean), 1, flags, tenths)),
        Arc::new(FixedSizeBinaryArray::try_from_iter(rows().map(|row| (noise(row) as u16).to_le_bytes())).unwrap()),
        Arc::new(Int32Array::from_iter_values(rows().map(|row| (row / 4 * (row / 4)) as i32))),
        Arc::new(StringArray::from_iter_values(rows().map(|row| format!("{:x}+{:X}", noise(row), noise(-row) as u16)))),
    ];
    batch_of(columns, 300)
}

/// Checks that each golden file of a version holds `rows`, and returns its codec, its bytes and their statistics.
fn golden_files(version: u8, rows: RecordBatch) -> impl Iterator<Item = (&'static str, Vec<u8>, Statistics)> {
    // Miri cannot enter the codecs, which are C.
    ["none", "lz4", "zstd"].into_iter().take(if cfg!(miri) { 1 } else { 3 }).map(move |codec| {
        let bytes =
            std::fs::read(format!("{}/tests/golden/v{version}-{codec}.blocks", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert_eq!(bytes[1], version);
        assert_same(&read_all(&bytes[..], &rows.schema()), &rows, codec);

        let mut statistics = Statistics::default();
        statistics.add(&bytes[..], &rows.schema(), &ReadOptions::default()).unwrap();
        assert_eq!(
            (statistics.blocks, statistics.rows, statistics.bytes),
            (2, rows.num_rows() as u64, bytes.len() as u64)
        );
        (codec, bytes, statistics)
    })
}

#[test]
fn the_golden_files_of_version_1_read() {
    for (codec, _, statistics) in golden_files(1, golden_rows()) {
        assert!(statistics.codecs.contains_key(codec));
        assert!(statistics.columns[17].encodings.contains_key("nibbles") || codec == "zstd");
        for (column, encoding) in [
            (0, "constant"),
            (1, "delta"),
            (3, "bit-packed"),
            (6, "plain"),
            (7, "null"),
            (8, "dictionary"),
            (16, "runs"),
        ] {
            assert!(statistics.columns[column].encodings.contains_key(encoding), "{encoding}");
        }
    }
}

/// The rows of the golden files of version 2, which take every encoding that it added. Never change them.
fn golden_rows_2() -> RecordBatch {
    let rows = || 0..400i64;
    let noise =
        |row: i64| (row + 1).wrapping_mul(0x5851_F42D_4C95_7F2D).rotate_left(29).wrapping_mul(0x1405_7B7E_F767_814F);
    let price = |row: i64| if row % 97 == 3 { -0.0 } else { (noise(row) >> 48) as f64 / 100.0 };
    let line = |row: i64| {
        let (level, gap) =
            (["info", "warn", "größer"][noise(row) as usize % 3], "-".repeat(if row == 7 { 300 } else { 0 }));
        format!(
            r#"{{"sequence_number":{},"severity_level":"{level}",{gap}"message":"a request has completed"}}"#,
            noise(row) >> 50
        )
    };
    let floats = Float32Array::from_iter_values((0..400 * 48).map(|index| f32::from_bits(noise(index) as u32)));
    let columns: Vec<ArrayRef> = vec![
        Arc::new(Float64Array::from_iter(rows().map(|row| (row % 11 > 0).then(|| price(row))))),
        Arc::new(Float32Array::from_iter_values(rows().map(|row| (noise(row) >> 54) as f32 / 10.0))),
        Arc::new(Float64Array::from_iter_values(rows().map(|row| (noise(row) >> 44) as f64 * 0.001))),
        Arc::new(Decimal128Array::from_iter_values(rows().map(|row| i128::from(noise(row) >> 40) * 10i128.pow(16)))),
        Arc::new(TimestampMicrosecondArray::from_iter(
            rows().map(|row| (row != 5).then_some((noise(row) >> 40) * 1_000_000)),
        )),
        Arc::new(Int64Array::from_iter(rows().map(|row| (row != 9).then_some((row << 29) + (noise(row) >> 33))))),
        Arc::new(StringArray::from_iter_values(
            rows().map(|row| format!("{:08x}-{:04x}", noise(row) as u32, noise(-row) as u16)),
        )),
        Arc::new(BinaryArray::from_iter_values(
            rows().map(|row| format!("{:016X}", noise(row)).repeat(1 + row as usize % 2)),
        )),
        Arc::new(StringArray::from_iter_values(rows().map(line))),
        Arc::new(FixedSizeListArray::new(item(DataType::Float32), 48, Arc::new(floats), None)),
    ];
    batch_of(columns, 400)
}

#[test]
fn the_golden_files_of_version_2_read() {
    for (codec, bytes, statistics) in golden_files(2, golden_rows_2()) {
        assert!(bytes[2] >= 128, "it has a bulk section");
        let (floats, multiples) = ("decimal floats", "multiples");
        let encodings = [floats, floats, floats, multiples, multiples, "delta", "hex", "hex", "symbols"];
        for (column, encoding) in statistics.columns.iter().zip(encodings).take(if codec == "none" { 9 } else { 7 }) {
            assert!(column.encodings.contains_key(encoding), "{codec}: {encoding} in {column:?}");
        }
    }
}

#[test]
fn the_header_of_a_block_of_more_than_64_kib_has_its_own_checksum() {
    let schema = batch_of(vec![Arc::new(UInt8Array::from(vec![0]))], 1).schema();
    // The rows, and the length of the direct section, which has three bytes before the values.
    for (rows, numbers, guarded) in
        [(65_533, [0xFD, 0xFF, 3, 0x80, 0x80, 4, 0], 0), (65_534, [0xFE, 0xFF, 3, 0x81, 0x80, 4, 0], 4)]
    {
        let header = [&[0xFA, 1, 0][..], &crc32fast::hash(b"uint8").to_le_bytes(), &numbers].concat();
        let checksum = crc32fast::hash(&header).to_le_bytes();
        let block = reseal([&header, &checksum[..guarded], &[0x04, 8, 0], &vec![7; rows], &[0; 4]].concat());
        assert_eq!(**read_all(&block[..], &schema).column(0), UInt8Array::from(vec![7; rows]));
    }
}

#[test]
fn numbers_reach_the_codec_only_if_they_shrink_there() {
    let noise =
        |row: i64| (row.wrapping_mul(0x5851_F42D_4C95_7F2D) ^ (row * row * row)).wrapping_mul(0x1405_7B7E_F767_814F);
    let written = |values: Int64Array| {
        let rows = batch_of(vec![Arc::new(values)], 8000);
        let (output, _) =
            write(std::slice::from_ref(&rows), Partitioning::single(), WriteOptions::default().with_codec(Codec::Lz4));
        let mut statistics = Statistics::default();
        statistics.add(&bytes_of(&output)[..], &rows.schema(), &ReadOptions::default()).unwrap();
        (statistics.codecs.contains_key("lz4"), statistics.bytes)
    };
    assert!(matches!(written((0..8000).map(|row| noise(row) >> 52).collect()), (false, 12_000..12_030)));
    assert!(matches!(written((0..8000).map(|row| noise(row / 100) >> 52).collect()), (true, ..1000)));
    assert!(matches!(written((0..8000).map(|row| noise(row % 10)).collect()), (true, ..1000)));
}

#[test]
fn text_that_changes_its_alphabet_comes_back_and_never_grows() {
    let rng = &mut rng(3);
    let batches = [b'0'..=b'9', b'a'..=b'p', 200..=215, b'0'..=b'9', 0..=255].map(|letters| {
        let values = (0..5000).map(|_| [(); 20].map(|()| rng.random_range(letters.clone())));
        batch_of(vec![Arc::new(BinaryArray::from_iter_values(values))], 5000)
    });
    let ids = Vec::from_iter((0..25_000).map(|row| row / 50));
    let (output, summary) = write_with_ids(&batches, &ids, 500, WriteOptions::default());
    assert_eq!(read_all(&bytes_of(&output)[..], &batches[0].schema()), concat(&batches[0].schema(), &batches));
    assert!(summary.partition_bytes.iter().all(|&bytes| bytes < 1025));
    assert!(
        [99, 199, 299, 399].iter().all(|&last| summary.partition_bytes[last] < 600),
        "{:?}",
        summary.partition_bytes
    );
}

#[test]
fn a_small_block_keeps_a_frame_or_a_dictionary_of_its_own_where_that_pays() {
    let (rng, rows) = (&mut rng(4), 0..20_000);
    let ids = Vec::from_iter(rows.clone().map(|row| row % 500));
    let columns: Vec<ArrayRef> = vec![
        Arc::new(Int32Array::from_iter_values(rows.map(|_| rng.random_range(0..256)))),
        Arc::new(Int32Array::from_iter_values(ids.iter().map(|&id| id as i32 * 1000))),
        Arc::new(Int64Array::from_iter_values(ids.iter().map(|&id| i64::from(id) << 40))),
        Arc::new(StringArray::from_iter_values(
            ids.iter().map(|&id| ["north", "south", "east", "west"][id as usize % 4]),
        )),
    ];
    let batch = [batch_of(columns, ids.len())];
    let bytes = bytes_of(&write_with_ids(&batch, &ids, 500, WriteOptions::default()).0);
    assert_eq!(read_all(&bytes[..], &batch[0].schema()), sorted_by_id(&batch, &ids));
    let mut statistics = Statistics::default();
    statistics.add(&bytes[..], &batch[0].schema(), &ReadOptions::default()).unwrap();
    let per_block = Vec::from_iter(statistics.columns.iter().map(|column| column.encoded_bytes / 500));
    assert!(matches!(per_block[..], [43, ..=5, ..=10, ..=12]), "{per_block:?}");
}
