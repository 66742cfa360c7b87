//! Parquet files that are miscounted, damaged, changed or much larger than they look.

use std::fs::File;
use std::path::Path;

use ::parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use ::parquet::basic::Encoding;
use ::parquet::file::metadata::{PageIndexPolicy, ParquetMetaDataReader};
use ::parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};
use farro_expr::Comparison;
use farro_kernels::arrow::buffer::OffsetBuffer;
use farro_kernels::arrow::select::concat::concat_batches;
use tempfile::NamedTempFile;

use super::parquet::{check, sample, save, test};
use super::parquet_statistics::{change_footer, replaced};
use super::*;
use crate::io::{FileReader, FileWriter};
use crate::{ChecksumMismatch, Error, HostFile, LocalFile, ParquetSplit, Query};

fn scratch() -> NamedTempFile {
    NamedTempFile::with_suffix(".parquet").unwrap()
}

fn start(schema: &Schema, tables: &Tables) -> Query {
    let rel: Rel = Node::Scan(scan_of("t", schema)).into();
    runners()[0].start(&rel, false, rel.schema().clone(), tables).unwrap()
}

/// The file's rows by a scan, and by reading it whole.
fn both_ways(path: &Path) -> [Result<Vec<String>>; 2] {
    let whole = FileReader::open(path).unwrap();
    let scanned: Result<Vec<_>> = start(&whole.schema(), &Tables::new().with_path("t", path)).collect();
    [scanned, whole.collect()].map(|batches| Ok(batches?.iter().flat_map(lines).collect()))
}

#[test]
fn row_groups_count_the_rows_whatever_total_the_footer_has() {
    // The library decodes the booleans.
    let batch = sample(50).project(&[0, 11]).unwrap();
    for total in [0, 3, 60] {
        let file = scratch();
        save(file.path(), &batch, WriterProperties::builder());
        change_footer(file.path(), |footer| replaced(footer, &[0x16, 100, 0x19, 0x1c], &[0x16, 2 * total, 0x19, 0x1c]));
        assert_eq!(both_ways(file.path()).map(Result::unwrap), [lines(&batch), lines(&batch)]);
        assert_eq!(FileReader::open(file.path()).unwrap().rows(), Some(50));
    }
}

#[test]
fn a_row_group_with_more_rows_than_its_columns_is_an_error() {
    let file = scratch();
    save(file.path(), &sample(50).project(&[11]).unwrap(), WriterProperties::builder());
    change_footer(file.path(), |footer| replaced(footer, &[0x16, 100, 0x26], &[0x16, 102, 0x26]));
    for rows in both_ways(file.path()) {
        assert!(rows.unwrap_err().to_string().contains("fewer rows"));
    }
}

#[test]
fn a_dictionary_offset_of_zero_and_a_writers_own_field_are_passed_over() {
    let (file, batch) = (scratch(), record_batch!(("v", Int64, [7, 8])).unwrap());
    save(file.path(), &batch, WriterProperties::builder().set_dictionary_enabled(false));
    // The offset of the data, and the start of the statistics. The dictionary's offset is between them.
    change_footer(file.path(), |footer| replaced(footer, &[0x26, 8, 0x3c], &[0x26, 8, 0x26, 0, 0x1c]));
    assert_eq!(both_ways(file.path()).map(Result::unwrap), [["7", "8"]; 2]);
    // Field 15, which should be an integer, as a list of structs; and then field 12 by its full id.
    let own = [0x26, 0, 0x49, 0x1c, 0x1c, 0x15, 0, 0x15, 0xc4, 2, 0, 0x11, 0x18, 1, b'x', 0, 0x0c, 24];
    change_footer(file.path(), |footer| replaced(footer, &[0x26, 0, 0x1c], &own));
    assert!(ParquetRecordBatchReaderBuilder::try_new(File::open(file.path()).unwrap()).is_err());
    assert_eq!(both_ways(file.path()).map(Result::unwrap), [["7", "8"]; 2]);
}

#[test]
fn a_row_group_belongs_to_the_split_that_parquet_mr_gives_it_to() {
    let (file, batch) = (scratch(), record_batch!(("v", Int64, [7, 8])).unwrap());
    save(file.path(), &batch, WriterProperties::builder().set_dictionary_enabled(false));
    let footer = ParquetMetaDataReader::new().parse_and_finish(file.as_file()).unwrap();
    let size = footer.row_group(0).compressed_size() as u64;
    let has_rows_at = |offset: u64| {
        let split = ParquetSplit::open(file.path(), offset..offset + 1).unwrap();
        start(&batch.schema(), &Tables::new().with_splits("t", vec![split])).any(|rows| rows.unwrap().num_rows() == 2)
    };
    let owners = || Vec::from_iter((0..64).filter(|&offset| has_rows_at(offset)));
    assert_eq!(owners(), [4 + size / 2]);
    // The offset of the data, and the start of the statistics, with a dictionary offset of zero between them.
    change_footer(file.path(), |footer| replaced(footer, &[0x26, 8, 0x3c], &[0x26, 8, 0x26, 0, 0x1c]));
    assert_eq!(owners(), [size / 2]);
    // The row group's offset, and a size of its own that is not that of its columns.
    change_footer(file.path(), |footer| replaced(footer, &[0x26, 8, 0x16, 2 * size as u8], &[0x26, 8, 0x16, 20]));
    assert_eq!(owners(), [5]);
}

fn write(path: &Path, batch: &RecordBatch) {
    let mut writer = FileWriter::create(path, &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.finish().unwrap();
}

#[test]
fn written_pages_are_where_the_offset_index_says() {
    let (file, batch) = (scratch(), sample(45_000).project(&[0, 3, 7, 11]).unwrap());
    write(file.path(), &batch);
    let options = ArrowReaderOptions::new().with_page_index_policy(PageIndexPolicy::Required);
    let library = ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(file.path()).unwrap(), options);
    let batches = Vec::from_iter(library.unwrap().build().unwrap().map(|batch| batch.unwrap()));
    assert_eq!(concat_batches(&batch.schema(), &batches).unwrap(), batch);
    let scans = check(file.path(), |columns| vec![Some(test(&columns[0], Comparison::Gt, 44_000))]);
    assert!(scans[0].counter("rows skipped by page index") > 0);
}

/// The column and the row group, if the error is of a checksum.
fn mismatch(rows: Result<Vec<String>>) -> Option<(String, usize)> {
    let Err(Error::File { source, .. }) = rows else { panic!("{rows:?} is no error of a file") };
    assert_eq!(source.is::<ChecksumMismatch>(), source.to_string().ends_with("CRC checksum mismatch"));
    source.downcast::<ChecksumMismatch>().ok().map(|page| (page.column, page.row_group))
}

#[test]
fn a_checksum_mismatch_names_its_leaf_and_other_damage_is_not_taken_for_one() {
    const MARK: i64 = 0x1122_3344_5566_7788;
    let leaves = record_batch!(("a", Int64, [1, 2, 3]), ("b", Int64, [1, MARK, i64::MAX])).unwrap();
    let batch = RecordBatch::try_from_iter([("s", Arc::new(StructArray::from(leaves)) as ArrayRef)]).unwrap();
    let file = scratch();
    write(file.path(), &batch);
    let bytes = std::fs::read(file.path()).unwrap();
    std::fs::write(file.path(), replaced(&bytes, &MARK.to_le_bytes(), &(MARK ^ 1).to_le_bytes())).unwrap();
    assert_eq!(both_ways(file.path()).map(mismatch), [Some(("s.b".into(), 0)), Some(("s.b".into(), 0))]);
    // The first page's type.
    std::fs::write(file.path(), replaced(&bytes, b"PAR1\x15\x00", b"PAR1\x15\x7e")).unwrap();
    assert_eq!(both_ways(file.path()).map(mismatch), [None, None]);
}

#[test]
fn a_flipped_bit_in_a_written_page_is_an_error_unless_the_host_waives_it() {
    const MARK: i64 = 0x1122_3344_5566_7788;
    let (file, batch) = (scratch(), record_batch!(("v", Int64, [1, MARK, i64::MAX])).unwrap());
    write(file.path(), &batch);
    let bytes = std::fs::read(file.path()).unwrap();
    std::fs::write(file.path(), replaced(&bytes, &MARK.to_le_bytes(), &(MARK ^ 1).to_le_bytes())).unwrap();
    for rows in both_ways(file.path()) {
        assert_eq!(mismatch(rows), Some(("v".into(), 0)));
    }
    let split = ParquetSplit::open(file.path(), 0..1 << 40).unwrap().with_page_checksums(false);
    let rows = start(&batch.schema(), &Tables::new().with_splits("t", vec![split])).next().unwrap().unwrap();
    assert_eq!(lines(&rows), [1, MARK ^ 1, i64::MAX].map(|value| value.to_string()));
}

/// Two row groups of one value.
fn save_constant(path: &Path, value: i64) -> SchemaRef {
    let batch = record_batch!(("v", Int64, [value, value])).unwrap();
    save(path, &batch, WriterProperties::builder().set_max_row_group_row_count(Some(1)));
    batch.schema()
}

#[cfg(unix)]
#[test]
fn a_file_that_is_replaced_while_it_is_read_gives_only_its_old_rows() {
    let (file, newer) = (scratch(), scratch());
    let schema = save_constant(file.path(), 1);
    save_constant(newer.path(), 2);
    let tables = Tables::new().with_path("t", file.path());
    let (mut query, mut whole, mut unstarted) =
        (start(&schema, &tables), FileReader::open(file.path()).unwrap(), start(&schema, &tables));
    let first = [query.next(), whole.next()];
    std::fs::rename(newer.path(), file.path()).unwrap();
    let rows = first.into_iter().flatten().chain(query).chain(whole).flat_map(|batch| lines(&batch.unwrap()));
    assert_eq!(Vec::from_iter(rows), ["1"; 4]);
    assert!(unstarted.next().unwrap().unwrap_err().to_string().contains("changed"));
}

#[test]
fn a_file_that_is_overwritten_while_it_is_read_is_an_error() {
    let file = scratch();
    let schema = save_constant(file.path(), 1);
    // Two writes may fall in one tick of the file system's clock.
    file.as_file().set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut query = start(&schema, &Tables::new().with_path("t", file.path()));
    assert_eq!(lines(&query.next().unwrap().unwrap()), ["1"]);
    save_constant(file.path(), 2);
    assert!(query.next().unwrap().unwrap_err().to_string().contains("changed"));
}

#[test]
fn a_file_that_is_only_touched_while_it_is_read_is_read_to_its_end() {
    let file = scratch();
    let (schema, tables) = (save_constant(file.path(), 1), Tables::new().with_path("t", file.path()));
    let mut query = start(&schema, &tables);
    for seconds in [1, 2] {
        file.as_file().set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds)).unwrap();
        assert_eq!(lines(&query.next().unwrap().unwrap()), ["1"]);
    }
}

#[test]
fn hadoops_checksums_verify_any_range_and_never_vouch_for_another_version() {
    // Chunks of 3 bytes make several blocks of checksums.
    let folder = tempfile::tempdir().unwrap();
    let (path, checksums) = (folder.path().join("t"), folder.path().join(".t.crc"));
    let store = |bytes: &[u8]| {
        let sums = bytes.chunks(3).flat_map(|chunk| crc32fast::hash(chunk).to_be_bytes());
        std::fs::write(&checksums, Vec::from_iter(b"crc\0\0\0\0\x03".iter().copied().chain(sums))).unwrap();
        std::fs::write(&path, bytes).unwrap();
    };
    let mut bytes = Vec::from_iter((0..40_000).map(|at| (at % 251) as u8));
    store(&bytes);
    let [file, unread] = [(); 2].map(|()| LocalFile::open_checked(&path).unwrap());
    for range in [0..0, 1..2, 12_280..12_300, 39_998..40_000, 0..40_000] {
        assert!(file.read(range.start as u64..range.end as u64).unwrap() == bytes[range]);
    }
    bytes[20_000] ^= 1;
    std::fs::write(&path, &bytes).unwrap();
    assert!(file.read(19_000..21_000).unwrap_err().to_string().contains("Checksum error at 19998"));
    assert!(file.read(0..19_998).is_ok());
    store(&[7; 50_000]);
    for file in [file, unread] {
        assert!(file.read(0..10).unwrap_err().to_string().contains("changed"));
    }
}

#[test]
fn a_prefix_that_an_old_writer_carried_over_from_the_page_before_is_an_error() {
    let (file, batch) = (scratch(), record_batch!(("v", Utf8, ["first", "second"])).unwrap());
    let properties = WriterProperties::builder()
        .set_created_by("parquet-mr version 1.7.0 (build 0)".into())
        .set_dictionary_enabled(false)
        .set_encoding(Encoding::DELTA_BYTE_ARRAY);
    save(file.path(), &batch, properties);
    assert_eq!(both_ways(file.path()).map(Result::unwrap), [["first", "second"]; 2]);
    // Blocks of 128 values in 4 parts, 2 values in all, and the first prefix's length.
    let bytes = std::fs::read(file.path()).unwrap();
    std::fs::write(file.path(), replaced(&bytes, &[0x80, 1, 4, 2, 0], &[0x80, 1, 4, 2, 2])).unwrap();
    for rows in both_ways(file.path()) {
        assert!(rows.unwrap_err().to_string().contains("the page before"));
    }
}

#[test]
fn rows_that_repeat_a_long_value_come_in_batches_of_the_usual_size() {
    const ROWS: usize = 400;
    const LENGTH: usize = 100_000;
    let texts = Arc::new(StringArray::from_iter_values(vec!["x".repeat(LENGTH); ROWS])) as ArrayRef;
    let item = Arc::new(Field::new_list_field(DataType::Utf8, true));
    let lists = ListArray::new(item, OffsetBuffer::from_repeated_length(1, ROWS), texts.clone(), None);
    let lists = Arc::new(lists) as ArrayRef;
    let fixed = FixedSizeBinaryArray::try_from_iter(std::iter::repeat_n(vec![7; LENGTH], ROWS)).unwrap();
    // The long prefixes come after a block of short ones.
    let late = StringArray::from_iter_values((0..ROWS).map(|row| "x".repeat(if row < 150 { row % 7 } else { LENGTH })));
    let (text, list) = (DataType::Utf8View, DataType::new_list(DataType::Utf8View, true));
    let cases: [(ArrayRef, _, _); 6] = [
        (texts.clone(), text.clone(), false),
        (lists.clone(), list.clone(), false),
        (Arc::new(fixed), DataType::FixedSizeBinary(LENGTH as i32), false),
        (texts, text.clone(), true),
        (lists, list, true),
        (Arc::new(late), text, true),
    ];
    for (column, declared, shares_prefixes) in cases {
        let (file, batch) = (scratch(), RecordBatch::try_from_iter([("v", column)]).unwrap());
        let properties = WriterProperties::builder().set_statistics_enabled(EnabledStatistics::None);
        let properties = match shares_prefixes {
            true => properties.set_dictionary_enabled(false).set_encoding(Encoding::DELTA_BYTE_ARRAY),
            false => properties.set_writer_version(WriterVersion::PARQUET_2_0),
        };
        save(file.path(), &batch, properties);
        // Like most writers' footers, it is not to say truly how long the values are.
        change_footer(file.path(), |footer| {
            let metadata = ParquetMetaDataReader::decode_metadata(footer).unwrap();
            let Some(bytes) = metadata.row_group(0).column(0).unencoded_byte_array_data_bytes() else {
                return footer.to_vec();
            };
            let mut size = vec![0x16];
            prost::encode_length_delimiter(2 * bytes as usize, &mut size).unwrap();
            replaced(footer, &size, &[0x16, 2])
        });
        let schema = Schema::new(vec![Field::new("v", declared, true)]);
        let scanned: Vec<_> = start(&schema, &Tables::new().with_path("t", file.path())).collect();
        for batches in [scanned, FileReader::open(file.path()).unwrap().collect()] {
            let rows = Vec::from_iter(batches.iter().map(|batch| batch.as_ref().unwrap().num_rows()));
            assert!(rows.iter().sum::<usize>() == ROWS && rows.iter().all(|rows| rows * LENGTH <= batch::MAX_BYTES));
        }
        let last = FileReader::open(file.path()).unwrap().last().unwrap().unwrap();
        assert!(last.slice(0, 1) == batch.slice(ROWS - 1, 1));
    }
}

#[test]
fn a_constant_or_a_folder_fills_only_its_own_column_of_two_that_differ_in_case() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("id=1/part.parquet");
    std::fs::create_dir(path.parent().unwrap()).unwrap();
    save(&path, &record_batch!(("ID", Int64, [7])).unwrap(), WriterProperties::builder());
    let schema = Schema::new(["ID", "id"].map(|name| Field::new(name, DataType::Int64, true)).to_vec());
    let split = ParquetSplit::open(&path, 0..1 << 40).unwrap().with_constant("id", Arc::new(Int64Array::from(vec![1])));
    for tables in [Tables::new().with_splits("t", vec![split]), Tables::new().with_path("t", folder.path())] {
        assert_eq!(lines(&start(&schema, &tables).next().unwrap().unwrap()), ["7|1"]);
    }
}
