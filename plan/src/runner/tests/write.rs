//! Writing tables.

use std::fs::File;
use std::path::Path;

use ::parquet::arrow::ArrowWriter;
use ::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use ::parquet::arrow::arrow_writer::ArrowWriterOptions;
use ::parquet::basic::{Compression, Type};
use ::parquet::file::metadata::{KeyValue, ParquetMetaData, ParquetMetaDataReader};
use ::parquet::file::properties::WriterProperties;
use ::parquet::file::writer::SerializedFileWriter;
use ::parquet::schema::parser::parse_message_type;
use ::parquet::schema::types::SchemaDescriptor;
use farro_kernels::arrow::array::builder::{ListBuilder, StringBuilder};
use farro_kernels::arrow::buffer::OffsetBuffer;

use super::tables::{numbers, read, save};
use super::*;
use crate::io::FileReader;
use crate::rel::{Write, WriteMode};

#[test]
fn each_write_mode_does_what_it_says() {
    let folder = tempfile::tempdir().unwrap();
    let tables = Tables::new().with_directory(folder.path());
    let write = |table: &str, values, mode| {
        let write = Write {
            input: Node::Values(numbers(values)).into(),
            table: vec![table.into()],
            names: vec!["n".into()],
            mode,
            returns_rows: true,
        };
        run(&runners()[1], &Node::Write(write).into(), &tables)
            .map(|(rows, _)| lines(&rows))
            .map_err(|error| error.to_string())
    };
    let stored = |table| read(scan_of(table, &numbers(0..0).schema()), &tables).unwrap();
    assert!(write("t", 0..1, WriteMode::Insert).unwrap_err().contains("does not exist"));
    assert_eq!(write("t", 0..2, WriteMode::Fail).unwrap(), ["0", "1"]);
    assert!(write("t", 2..3, WriteMode::Fail).unwrap_err().contains("already exists"));
    assert_eq!(write("t", 3..4, WriteMode::Ignore).unwrap(), [""; 0]);
    assert_eq!(write("T", 4..5, WriteMode::Insert).unwrap(), ["4"]);
    assert_eq!(stored("t"), ["0", "1", "4"]);
    write("t", 5..6, WriteMode::Replace).unwrap();
    assert_eq!(stored("t"), ["5"]);

    save(&folder.path().join("many/old.parquet"), &numbers(0..1));
    write("many", 1..2, WriteMode::Append).unwrap();
    assert_eq!(stored("many"), ["0", "1"]);
    assert!(write("../escape", 0..1, WriteMode::Replace).unwrap_err().contains("cannot be that of a file"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);

    let words = RecordBatch::try_from_iter([("n", Arc::new(StringArray::from(vec!["a"])) as ArrayRef)]).unwrap();
    save(&folder.path().join("words/old.parquet"), &words);
    assert!(write("words", 0..1, WriteMode::Insert).unwrap_err().contains("has other columns"));
    std::fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/spark.parquet"), folder.path().join("s.parquet"))
        .unwrap();
    assert!(write("s", 0..1, WriteMode::Insert).unwrap_err().contains("has INT96 timestamps"));
    save(&folder.path().join("many/y=1/old.parquet"), &numbers(0..1));
    assert!(write("many", 0..1, WriteMode::Insert).unwrap_err().contains("has folders inside"));
    std::fs::create_dir(folder.path().join("many/_delta_log")).unwrap();
    assert!(write("many", 0..1, WriteMode::Insert).unwrap_err().contains("transaction log"));
}

/// Inserts `outer`, and once that has started to write, inserts `inner` too.
fn race(tables: &Tables, mode: WriteMode, outer: i64, inner: i64) -> Result<()> {
    let insert = move |input: Node, tables: &Tables| {
        let (table, names) = (vec!["t".into()], vec!["n".into()]);
        let write = Write { input: input.into(), table, names, mode, returns_rows: false };
        run(&Runner::new().with_threads(1), &Node::Write(write).into(), tables).map(drop)
    };
    let others = tables.clone();
    let rows = std::iter::once_with(move || {
        insert(Node::Values(numbers(inner..inner + 1)), &others).unwrap();
        Ok(numbers(outer..outer + 1))
    });
    let schema = numbers(0..0).schema();
    let tables = tables.clone().with_stream("rows", RecordBatchIterator::new(rows, schema.clone()));
    insert(Node::Scan(scan_of("rows", &schema)), &tables)
}

#[test]
fn a_write_never_replaces_rows_that_another_has_added_meanwhile() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| Tables::new().with_path("t", folder.path().join(name));
    let stored = |name| read(scan_of("t", &numbers(0..0).schema()), &at(name)).unwrap();

    save(&folder.path().join("many/old.parquet"), &numbers(0..1));
    std::fs::rename(folder.path().join("many/old.parquet"), folder.path().join("many/000000_0")).unwrap();
    race(&at("many"), WriteMode::Insert, 1, 2).unwrap();
    assert_eq!(stored("many"), ["0", "1", "2"]);

    assert!(race(&at("one.parquet"), WriteMode::Fail, 1, 2).unwrap_err().to_string().contains("exists"));
    assert!(race(&at("one.parquet"), WriteMode::Insert, 3, 4).unwrap_err().to_string().contains("another writer"));
    assert_eq!(stored("one.parquet"), ["2", "4"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions_and_the_links_to_it() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real.parquet"), folder.path().join("link.parquet"));
    save(&real, &numbers(0..1));
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    save(&link, &numbers(5..6));
    assert_eq!(read(scan_of("t", &numbers(0..0).schema()), &Tables::new().with_path("t", &real)).unwrap(), ["5"]);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

/// Inserts rows into the table at `path`.
fn insert(path: &Path, rows: RecordBatch) -> Result<(), String> {
    let names = rows.schema().fields().iter().map(|field| field.name().clone()).collect();
    let (input, table) = (Node::Scan(scan_of("rows", &rows.schema())).into(), vec!["t".into()]);
    let tables = Tables::new().with_path("t", path).with_batches("rows", rows.schema(), vec![rows]);
    let write = Write { input, table, names, mode: WriteMode::Insert, returns_rows: false };
    run(&runners()[0], &Node::Write(write).into(), &tables).map(drop).map_err(|error| error.to_string())
}

/// Saves rows under Parquet's own types, as a writer does that knows nothing of Arrow.
pub(super) fn save_as(path: &Path, message: &str, metadata: (&str, &str), rows: &RecordBatch) {
    let metadata = vec![KeyValue::new(metadata.0.into(), metadata.1.to_owned())];
    let properties =
        WriterProperties::builder().set_compression(Compression::LZ4_RAW).set_key_value_metadata(Some(metadata));
    let options = ArrowWriterOptions::new()
        .with_properties(properties.build())
        .with_parquet_schema(SchemaDescriptor::new(Arc::new(parse_message_type(message).unwrap())))
        .with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(File::create(path).unwrap(), rows.schema(), options).unwrap();
    writer.write(rows).unwrap();
    writer.close().unwrap();
}

fn footer(path: &Path) -> ParquetMetaData {
    ParquetMetaDataReader::new().parse_and_finish(&File::open(path).unwrap()).unwrap()
}

#[test]
fn added_rows_keep_the_tables_logical_types_field_ids_metadata_and_codec() {
    const MESSAGE: &str = "message table {
        optional fixed_len_byte_array(16) key (UUID) = 1;
        optional binary body (JSON) = 2;
        optional binary mood (ENUM) = 3;
        optional int64 at (TIME(MICROS, true)) = 4;
        optional group notes (LIST) = 5 { repeated group list { optional binary element (JSON) = 6; } }
    }";
    let rows = |number: u8| {
        let text = format!("[{number}]");
        let mut notes = ListBuilder::new(StringBuilder::new());
        notes.append_value([Some(&text), None]);
        let columns: [(_, ArrayRef, _); 5] = [
            ("key", Arc::new(FixedSizeBinaryArray::try_from_iter([[number; 16]].iter()).unwrap()), true),
            ("body", Arc::new(StringArray::from(vec![&text[..]])), true),
            ("mood", Arc::new(BinaryArray::from(vec![&[number][..]])), true),
            ("at", Arc::new(Time64MicrosecondArray::from(vec![i64::from(number)])), true),
            ("notes", Arc::new(notes.finish()), true),
        ];
        RecordBatch::try_from_iter_with_nullable(columns).unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("first.parquet");
    save_as(&path, MESSAGE, ("owner", "accounts"), &rows(1));
    let before = footer(&path);
    insert(&path, rows(2)).unwrap();
    insert(folder.path(), rows(3)).unwrap();
    for after in [footer(&path), footer(&folder.path().join("part-00000.parquet"))] {
        assert_eq!(after.file_metadata().schema(), before.file_metadata().schema());
        assert_eq!(after.file_metadata().key_value_metadata(), before.file_metadata().key_value_metadata());
        assert_eq!(after.row_group(0).column(0).compression(), Compression::LZ4_RAW);
    }
    let stored = read(scan_of("t", &rows(0).schema()), &Tables::new().with_path("t", folder.path()));
    assert_eq!(stored.unwrap(), [1, 2, 3].map(|number| lines(&rows(number)).remove(0)));
}

#[test]
fn added_rows_keep_an_arrow_files_zone_and_metadata() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.arrow");
    let rows = |zone: &str| {
        let values: ArrayRef = Arc::new(TimestampSecondArray::from(vec![7]).with_timezone(zone));
        let field = Field::new("at", values.data_type().clone(), true).with_metadata([("unit", zone)]);
        RecordBatch::try_new(Arc::new(Schema::new(vec![field]).with_metadata([("from", zone)])), vec![values]).unwrap()
    };
    save(&path, &rows("Asia/Tokyo"));
    insert(&path, rows("+00:00")).unwrap();
    let stored: Vec<_> = FileReader::open(&path).unwrap().map(Result::unwrap).collect();
    assert_eq!(stored, [rows("Asia/Tokyo"), rows("Asia/Tokyo")]);
}

#[test]
fn an_insert_that_would_falsify_a_file_leaves_it_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    let null = record_batch!(("n", Int64, [None])).unwrap();
    for (key, rows, cause) in [("geo", numbers(1..2), "GeoParquet"), ("owner", null.clone(), "null")] {
        save_as(&path, "message table { required int64 n; }", (key, "{}"), &numbers(0..1));
        let before = std::fs::read(&path).unwrap();
        let error = insert(&path, rows).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert!(std::fs::read(&path).unwrap() == before && folder.path().read_dir().unwrap().count() == 1);
    }
    // Another file of a folder may have nulls all the same.
    insert(folder.path(), null.clone()).unwrap();
    let stored = read(scan_of("t", &null.schema()), &Tables::new().with_path("t", folder.path()));
    assert_eq!(stored.unwrap(), ["0", "null"]);
}

#[test]
fn an_unsigned_column_stays_so_and_takes_only_what_it_holds() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    save(&path, &record_batch!(("n", UInt8, [200])).unwrap());
    insert(&path, numbers(255..256)).unwrap();
    assert!(insert(&path, numbers(256..257)).unwrap_err().contains("256"));
    let stored: Vec<_> = FileReader::open(&path).unwrap().map(Result::unwrap).collect();
    assert_eq!(stored, [record_batch!(("n", UInt8, [200, 255])).unwrap()]);
}

#[test]
fn a_streaming_sinks_folder_is_not_added_to() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("_spark_metadata")).unwrap();
    assert!(insert(folder.path(), numbers(0..1)).unwrap_err().contains("streaming sink"));
}

fn words(count: usize) -> ArrayRef {
    Arc::new(StringArray::from_iter_values((0..count).map(|number| format!("v{number}"))))
}

#[test]
fn narrow_dictionary_keys_are_widened_in_a_file_and_limit_what_a_folder_takes() {
    let narrow = DataType::Dictionary(DataType::Int8.into(), DataType::Utf8.into());
    let in_lists = |items: ArrayRef| -> ArrayRef {
        let item = Arc::new(Field::new_list_field(items.data_type().clone(), true));
        Arc::new(ListArray::new(item, OffsetBuffer::from_repeated_length(1, items.len()), items, None))
    };
    for shape in [std::convert::identity, in_lists as fn(ArrayRef) -> ArrayRef] {
        let rows = |values| RecordBatch::try_from_iter([("c", shape(values))]).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.parquet");
        super::parquet::save(&path, &rows(cast(&words(2), &narrow).unwrap()), WriterProperties::builder());
        let by_library = |path: &Path| {
            let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap().build().unwrap();
            Vec::from_iter(reader.flat_map(|batch| lines(&batch.unwrap())))
        };

        let error = insert(folder.path(), rows(words(128))).unwrap_err();
        assert!(
            error.contains("over 127 different values") && folder.path().read_dir().unwrap().count() == 1,
            "{error}"
        );
        insert(folder.path(), rows(words(127))).unwrap();
        assert_eq!(by_library(&folder.path().join("part-00000.parquet")), lines(&rows(words(127))));

        insert(&path, rows(words(300))).unwrap();
        assert_eq!(by_library(&path), [lines(&rows(words(2))), lines(&rows(words(300)))].concat());
    }
}

#[test]
fn a_replaced_file_leaves_none_of_hadoops_checksums_behind() {
    let folder = tempfile::tempdir().unwrap();
    let (path, checksums) = (folder.path().join("t.parquet"), folder.path().join(".t.parquet.crc"));
    save(&path, &numbers(0..1));
    std::fs::write(&checksums, "old").unwrap();
    assert!(insert(&path, record_batch!(("n", Int64, [None])).unwrap()).is_err() && checksums.exists());
    insert(&path, numbers(1..2)).unwrap();
    assert!(!checksums.exists());
    std::fs::write(&checksums, "old").unwrap();
    save(&path, &numbers(2..3));
    assert!(!checksums.exists());
}

#[test]
fn a_folder_of_int96_timestamps_gets_more_of_them() {
    let instants = TimestampMicrosecondArray::from(vec![Some(-1), None, Some(253_402_214_400_000_001)]);
    let cases: [(_, ArrayRef); 3] = [
        ("org.apache.spark.version", Arc::new(instants.with_timezone("+00:00"))),
        ("org.apache.spark.version", Arc::new(TimestampSecondArray::from(vec![-7]))),
        ("owner", Arc::new(TimestampNanosecondArray::from(vec![Some(-1), None, Some(1_234_567_891)]))),
    ];
    let empty = |path: &Path, message: &str, key: &str| {
        let metadata = Some(vec![KeyValue::new(key.into(), "4.1.0".to_owned())]);
        let properties = Arc::new(WriterProperties::builder().set_key_value_metadata(metadata).build());
        let (file, schema) = (File::create(path).unwrap(), Arc::new(parse_message_type(message).unwrap()));
        SerializedFileWriter::new(file, schema, properties).unwrap().close().unwrap();
    };
    for (key, values) in cases {
        let (folder, rows) = (tempfile::tempdir().unwrap(), RecordBatch::try_from_iter([("at", values)]).unwrap());
        empty(&folder.path().join("a.parquet"), "message m { optional int96 at; }", key);
        insert(folder.path(), rows.clone()).unwrap();
        assert_eq!(footer(&folder.path().join("part-00000.parquet")).row_group(0).column(0).column_type(), Type::INT96);
        let stored = read(scan_of("t", &rows.schema()), &Tables::new().with_path("t", folder.path()));
        assert_eq!(stored.unwrap(), sorted_lines(&rows));

        empty(&folder.path().join("a.parquet"), "message m { optional group s { optional int96 at; } }", key);
        assert!(insert(folder.path(), rows).unwrap_err().contains("INT96 timestamps inside a nested column"));
    }
}

#[test]
fn written_floats_have_bounds_in_their_types_order_and_only_repeated_values_a_dictionary() {
    let rows = record_batch!(
        ("zeros", Float64, vec![0.0; 100]),
        ("with_nan", Float32, [f32::NAN, 1.0].repeat(50)),
        ("distinct", Float64, Vec::from_iter((-99..1).map(f64::from)))
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    save(&path, &rows.unwrap());
    let footer = footer(&path);
    let orders = footer.file_metadata().column_orders().unwrap();
    assert!(orders.iter().all(|order| matches!(order, ::parquet::basic::ColumnOrder::TYPE_DEFINED_ORDER(_))));
    let found = footer.row_group(0).columns().iter().map(|chunk| {
        let statistics = chunk.statistics().unwrap();
        let bounds = [statistics.min_bytes_opt(), statistics.max_bytes_opt()].map(|bound| bound.map(<[u8]>::to_vec));
        (bounds, chunk.column_index_offset().is_some(), chunk.dictionary_page_offset().is_some())
    });
    let bounds = |ends: [f64; 2]| ends.map(|end| Some(end.to_le_bytes().to_vec()));
    let expected =
        [(bounds([-0.0, 0.0]), true, true), ([None, None], false, true), (bounds([-99.0, 0.0]), true, false)];
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn a_parquet_writer_ends_row_groups_when_told_and_refuses_what_it_cannot_store() {
    let (file, rows) = (tempfile::NamedTempFile::new().unwrap(), record_batch!(("n", Int32, [7, 8])).unwrap());
    let start = |columns: &str| {
        let stored = ::parquet::schema::parser::parse_message_type(&format!("message table {{ {columns} }}")).unwrap();
        crate::ParquetWriter::new(file.reopen().unwrap(), rows.schema(), Arc::new(stored), Default::default())
    };
    assert!(start("optional int32 n; optional int32 m;").unwrap_err().to_string().contains("its file 2"));
    let error = start("optional int96 n;").unwrap().write(&rows).unwrap_err();
    assert!(error.to_string().contains("Int32 cannot be stored as INT96"));
    let mut writer = start("optional int32 n;").unwrap();
    assert!(writer.write(&rows.project(&[0, 0]).unwrap()).unwrap_err().to_string().contains("2 columns"));
    for batches in [2, 0, 1] {
        (0..batches).for_each(|_| writer.write(&rows).unwrap());
        assert_eq!((writer.in_progress_rows(), writer.memory_size() > 0), (2 * batches, batches > 0));
        writer.flush().unwrap();
    }
    writer.finish().unwrap();
    let footer = ParquetMetaDataReader::new().parse_and_finish(file.as_file()).unwrap();
    assert_eq!(Vec::from_iter(footer.row_groups().iter().map(|group| group.num_rows())), [4, 2]);
}
