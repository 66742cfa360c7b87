//! The Parquet scan, against the `parquet` crate's own reader.

use std::fs::File;
use std::path::{Path, PathBuf};

use ::parquet::arrow::ArrowWriter;
use ::parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use ::parquet::basic::{Compression, Encoding};
use ::parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use farro_expr::{Comparison, Predicate};
use farro_kernels::arrow::schema::TimeUnit;

use super::*;
use crate::io::FileReader;

/// The first column counts the rows, and the second is random.
pub(super) fn sample(rows: usize) -> RecordBatch {
    let mut values = random_rows(&mut seeded(1), rows, &[1, 100, 5, 20_000, 3]);
    for (row, at) in values.iter_mut().zip(0..) {
        row[0] = Some(at);
        // Long runs of nulls, and of values without one.
        row[4] = (at / 3000 % 2 == 0).then_some(at / 100);
    }
    let column = |form: Form, at: usize| form.array(values.iter().map(|row| row[at]));
    let number = |at, to| cast(&column(Form::Int, at), &to).unwrap();
    let columns = [
        column(Form::Int, 0),
        column(Form::Int, 1),
        column(Form::Dictionary, 2),
        column(Form::Text, 3),
        column(Form::Text, 4),
        column(Form::Decimal, 3),
        column(Form::Float, 4),
        column(Form::Nested, 2),
        number(3, DataType::Decimal128(9, 2)),
        number(0, DataType::Decimal128(15, 2)),
        number(3, DataType::Int32),
        number(2, DataType::Boolean),
    ];
    RecordBatch::try_from_iter(columns.into_iter().enumerate().map(|(at, column)| (format!("c{at}"), column))).unwrap()
}

pub(super) fn save(path: &Path, batch: &RecordBatch, properties: WriterPropertiesBuilder) {
    let mut writer =
        ArrowWriter::try_new(File::create(path).unwrap(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

/// Scans the file with each filter, and checks the rows against filtering all that the library reads.
pub(super) fn check(path: &Path, filters: impl Fn(&[Expr]) -> Vec<Option<Expr>>) -> Vec<Metrics> {
    // Left to itself, the library would read `INT96` in nanoseconds.
    let schema = FileReader::open(path).unwrap().schema();
    let options = ArrowReaderOptions::new().with_schema(schema.clone());
    let library = ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path).unwrap(), options).unwrap();
    let scan = scan_of("t", &schema);
    let batches = Vec::from_iter(library.build().unwrap().map(|batch| batch.unwrap()));
    let stored = farro_kernels::arrow::select::concat::concat_batches(&schema, &batches).unwrap();
    let columns =
        stored.columns().iter().zip(scan.base.fields()).map(|(column, field)| cast(column, field.data_type()).unwrap());
    let all = batch::new(columns.collect(), stored.num_rows());
    let check = |filter: Option<Expr>| {
        let expected = filter
            .as_ref()
            .map_or(all.clone(), |filter| batch::filter(&all, Predicate::new(filter).evaluate(&all).unwrap()).unwrap());
        let rel = Node::Scan(Scan { filter, ..scan.clone() }).into();
        let (got, metrics) = run(&runners()[0], &rel, &Tables::new().with_path("t", path)).unwrap();
        for (at, (got, expected)) in got.columns().iter().zip(expected.columns()).enumerate() {
            assert!(got == expected, "column {at} of {} differs in {}", path.display(), metrics.operator);
        }
        metrics
    };
    filters(&Expr::all_columns(&scan.base)).into_iter().map(check).collect()
}

pub(super) fn test(column: &Expr, comparison: Comparison, value: i64) -> Expr {
    column.clone().compare(comparison, Expr::int64(value))
}

#[test]
fn every_encoding_page_version_and_codec_reads_as_the_library_does() {
    let (folder, batch) = (tempfile::tempdir().unwrap(), sample(18_000));
    let small_pages = || WriterProperties::builder().set_data_page_row_count_limit(1500).set_write_batch_size(500);
    let variants = [
        WriterProperties::builder().set_compression(Compression::SNAPPY),
        small_pages().set_dictionary_page_size_limit(4000).set_compression(Compression::LZ4_RAW),
        small_pages().set_dictionary_enabled(false).set_max_row_group_row_count(Some(9000)),
        small_pages().set_writer_version(WriterVersion::PARQUET_2_0).set_dictionary_page_size_limit(4000),
        small_pages()
            .set_writer_version(WriterVersion::PARQUET_2_0)
            .set_dictionary_enabled(false)
            .set_encoding(Encoding::PLAIN),
        small_pages().set_writer_version(WriterVersion::PARQUET_2_0).set_dictionary_enabled(false),
        batch.schema().fields().iter().fold(small_pages().set_dictionary_enabled(false), |properties, field| {
            let encoding = match field.data_type() {
                numbers if numbers.is_primitive() => Encoding::BYTE_STREAM_SPLIT,
                strings if strings.is_string() => Encoding::DELTA_LENGTH_BYTE_ARRAY,
                _ => Encoding::PLAIN,
            };
            properties.set_column_encoding(field.name().as_str().into(), encoding)
        }),
    ];
    for (number, properties) in variants.into_iter().enumerate() {
        let path = folder.path().join(format!("{number}.parquet"));
        save(&path, &batch, properties);
        check(&path, |columns| {
            let ends = [test(&columns[0], Comparison::Lt, 10), test(&columns[0], Comparison::Gt, 17_000)];
            let twice = [test(&columns[1], Comparison::Gt, -40), columns[4].is_null().not(), columns[11].clone()];
            vec![None, Some(test(&columns[1], Comparison::Eq, 7)), Expr::or(ends), Expr::and(twice)]
        });
    }
}

#[test]
fn statistics_skip_row_groups_and_pages() {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    let properties =
        WriterProperties::builder().set_max_row_group_row_count(Some(20_000)).set_data_page_row_count_limit(1024);
    save(file.path(), &sample(50_000).project(&[0, 4, 11]).unwrap(), properties);
    let metrics = check(file.path(), |columns| {
        let listed = columns[0].clone().in_list(Arc::new(Int64Array::from(vec![5, 45_000])));
        let text = columns[1].clone().compare(Comparison::GtEq, Expr::string("100480"));
        [test(&columns[0], Comparison::Eq, 30_000), listed, text, columns[0].is_null(), columns[1].is_null()]
            .map(Some)
            .into()
    });
    assert_eq!(metrics.iter().map(|scan| scan.counter("row groups skipped")).collect::<Vec<_>>(), [2, 1, 2, 3, 0]);
    assert_eq!(metrics[0].counter("rows skipped by page index"), 20_000 - 8192);
}

#[test]
fn a_nan_is_found_though_the_statistics_leave_it_out() {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    save(file.path(), &record_batch!(("v", Float64, [1.0, f64::NAN])).unwrap(), WriterProperties::builder());
    let five = Expr::literal(Arc::new(Float64Array::from(vec![5.0])));
    assert_eq!(
        check(file.path(), |columns| vec![Some(columns[0].clone().compare(Comparison::Gt, five.clone()))])[0].rows,
        1
    );
}

pub(super) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

#[test]
fn other_writers_files_read_as_the_library_reads_them() {
    let pyarrow = ["pyarrow", "pyarrow_v2_zstd", "pyarrow_gzip", "pyarrow_brotli"];
    for name in pyarrow.into_iter().chain(["duckdb", "duckdb_v2", "polars", "spark", "spark_v2_zstd"]) {
        let filters =
            |columns: &[Expr]| vec![None, Some(test(&columns[0], Comparison::Gt, 150)), Some(columns[1].is_null())];
        let rows: Vec<_> = check(&fixture(&format!("{name}.parquet")), filters).iter().map(|scan| scan.rows).collect();
        assert_eq!(rows, [200, 49, 29], "{name}");
    }
}

#[test]
fn int96_reaches_past_the_range_of_nanoseconds() {
    let moment = Field::new("moment", DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into())), true);
    let rel = Node::Scan(scan_of("t", &Schema::new(vec![moment]))).into();
    let got = run(&runners()[0], &rel, &Tables::new().with_path("t", fixture("spark.parquet"))).unwrap().0;
    assert_eq!(lines(&got)[198..], ["1600-01-02T03:04:05.000006Z", "9999-12-31T23:59:59Z"]);

    let whole = FileReader::open(fixture("spark.parquet")).unwrap().next().unwrap().unwrap();
    let whole = whole.project(&[whole.schema().index_of("moment").unwrap()]).unwrap();
    assert_eq!(lines(&whole)[198..], ["1600-01-02T03:04:05.000006", "9999-12-31T23:59:59"]);

    let moment = Field::new("moment", DataType::Timestamp(TimeUnit::Nanosecond, None), true);
    let rel = Node::Scan(scan_of("t", &Schema::new(vec![moment]))).into();
    let error = run(&runners()[0], &rel, &Tables::new().with_path("t", fixture("spark.parquet"))).unwrap_err();
    assert!(error.to_string().contains("the range of nanoseconds"), "{error}");
}

#[test]
fn a_julian_value_is_refused_and_the_rest_of_its_file_is_read() {
    let path = fixture("spark_legacy.parquet");
    let scan = scan_of("t", &FileReader::open(&path).unwrap().schema());
    let read = |filter| {
        let rel = Node::Scan(Scan { filter, ..scan.clone() }).into();
        run(&runners()[0], &rel, &Tables::new().with_path("t", &path)).map(|(rows, _)| rows.num_rows())
    };
    assert_eq!(read(Some(test(&Expr::all_columns(&scan.base)[0], Comparison::Lt, 198))).unwrap(), 198);
    let error = read(None).unwrap_err().to_string();
    assert!(error.contains("column moment") && error.contains("Julian"), "{error}");
    assert!(FileReader::open(&path).unwrap().next().unwrap().unwrap_err().to_string().contains("Julian"));
}

#[test]
fn a_damaged_file_gives_an_error_that_names_it_and_never_a_panic() {
    let (file, batch, mut random) = (tempfile::NamedTempFile::with_suffix(".parquet").unwrap(), sample(60), seeded(2));
    save(file.path(), &batch, WriterProperties::builder());
    let (bytes, tables) = (std::fs::read(file.path()).unwrap(), Tables::new().with_path("t", file.path()));
    let rel = Node::Scan(scan_of("t", &batch.schema())).into();
    let mut failures = 0;
    for _ in 0..300 {
        let mut damaged = bytes.clone();
        damaged[random.random_range(0..bytes.len())] ^= 1 << random.random_range(0..8);
        std::fs::write(file.path(), damaged).unwrap();
        let whole = FileReader::open(file.path()).and_then(|mut batches| batches.try_for_each(|batch| batch.map(drop)));
        for error in [run(&runners()[0], &rel, &tables).err(), whole.err()].into_iter().flatten() {
            assert!(error.to_string().contains(file.path().to_str().unwrap()), "{error}");
            failures += 1;
        }
    }
    assert!(failures > 60);
}

#[test]
fn an_intervals_months_are_read_or_are_an_error() {
    use farro_kernels::arrow::buffer::IntervalMonthDayNano;
    use farro_kernels::arrow::schema::IntervalUnit;

    let parts = |row: i32| (row % 7 != 0).then_some([row % 13, row % 31, row]);
    let stored = (0..20_000).map(|row| Some(parts(row)?.map(i32::to_le_bytes).concat()));
    let stored: ArrayRef = Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(stored, 12).unwrap());
    let rows = RecordBatch::try_from_iter([("n", Form::Int.array((0..20_000).map(Some))), ("span", stored)]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.parquet");
    let message = "message table { required int64 n; optional fixed_len_byte_array(12) span (INTERVAL); }";
    super::write::save_as(&path, message, ("writer", "any"), &rows);

    let types = [("n", DataType::Int64), ("span", DataType::Interval(IntervalUnit::MonthDayNano))];
    let scan = scan_of("t", &Schema::new(types.map(|(name, of)| Field::new(name, of, true)).to_vec()));
    let late = Expr::all_columns(&scan.base)[0].clone().compare(Comparison::GtEq, Expr::int64(9000));
    let rel = Node::Scan(Scan { filter: Some(late), ..scan }).into();
    let got = run(&runners()[0], &rel, &Tables::new().with_path("t", &path)).unwrap().0;
    let interval =
        |[months, days, millis]: [i32; 3]| IntervalMonthDayNano::new(months, days, i64::from(millis) * 1_000_000);
    let expected = IntervalMonthDayNanoArray::from_iter((9000..20_000).map(|row| parts(row).map(interval)));
    assert_eq!(got.column(1).as_ref(), &expected as &dyn Array);
    assert!(FileReader::open(&path).unwrap().next().unwrap().unwrap_err().to_string().contains("has months"));
}

#[test]
fn a_dictionary_with_more_values_than_a_batch_has_rows_is_filtered_as_its_rows_are() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), seeded(4));
    let mut text = || rng.random_ratio(9, 10).then(|| format!("page/{:012}", rng.random_range(0..20_000)));
    let pages: ArrayRef = Arc::new(StringViewArray::from_iter((0..70_000).map(|_| text())));
    let (path, rows) = (folder.path().join("t.parquet"), Int64Array::from_iter_values((0..70_000).map(|row| row % 99)));
    let batch = RecordBatch::try_from_iter([("page", pages), ("n", Arc::new(rows) as ArrayRef)]).unwrap();
    save(&path, &batch, WriterProperties::builder());
    check(&path, |columns| {
        let bound = Expr::literal(Arc::new(StringViewArray::from(vec!["page/000000012345"])));
        let [early, few] = [columns[0].clone().compare(Comparison::Lt, bound), test(&columns[1], Comparison::Eq, 7)];
        vec![None, Some(early.clone()), Expr::or([early.clone(), columns[0].is_null()]), Expr::and([few, early])]
    });
}
