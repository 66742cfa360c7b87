//! Finding tables, and casting their columns.

use std::path::Path;

use farro_kernels::arrow::schema::TimeUnit;

use super::*;
use crate::io::FileWriter;
use crate::rel::{FileFormat, FileRange};

pub(super) fn numbers(values: std::ops::Range<i64>) -> RecordBatch {
    RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter_values(values)) as ArrayRef)]).unwrap()
}

pub(super) fn save(path: &Path, batch: &RecordBatch) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut writer = FileWriter::create(path, &batch.schema()).unwrap();
    (0..batch.num_rows()).for_each(|row| writer.write(&batch.slice(row, 1)).unwrap());
    writer.finish().unwrap();
}

pub(super) fn read(scan: Scan, tables: &Tables) -> Result<Vec<String>, String> {
    run(&runners()[1], &Node::Scan(scan).into(), tables)
        .map(|(rows, _)| sorted_lines(&rows))
        .map_err(|error| error.to_string())
}

#[test]
fn a_folder_may_mix_formats_column_orders_and_letter_cases() {
    let folder = tempfile::tempdir().unwrap();
    let first = record_batch!(("id", Int32, [1, 2]), ("Name", Utf8, ["a", "b"])).unwrap();
    save(&folder.path().join("People/one.parquet"), &first);
    save(
        &folder.path().join("People/year=2/two.arrow"),
        &record_batch!(("x", Boolean, [true]), ("NAME", LargeUtf8, ["c"]), ("ID", Int8, [3])).unwrap(),
    );
    std::fs::write(folder.path().join("People/_SUCCESS"), "").unwrap();
    std::fs::write(folder.path().join("People/.one.parquet.crc"), "junk").unwrap();
    let tables = Tables::new().with_directory(folder.path());
    assert_eq!(read(scan_of("pEOPLE", &first.schema()), &tables).unwrap(), ["1|a", "2|b", "3|c"]);
    assert!(
        read(scan_of("nobody", &first.schema()), &tables)
            .unwrap_err()
            .starts_with("table nobody: no .parquet, .arrow or .csv file")
    );
    assert!(
        read(scan_of("people", &numbers(0..0).schema()), &tables)
            .unwrap_err()
            .ends_with("one.parquet: there is no column n; the columns are id, Name")
    );
}

#[test]
fn a_folders_name_gives_a_column_and_lets_a_filter_skip_its_files() {
    let folder = tempfile::tempdir().unwrap();
    for (path, n) in [("Year=2024/_city=a%2Fb", 0), ("Year=2025/_city=__HIVE_DEFAULT_PARTITION__", 1)] {
        save(&folder.path().join(path).join("part.parquet"), &numbers(n..n + 1));
    }
    let tables = Tables::new().with_path("t", folder.path());
    let declared = |year| {
        let fields = [("n", DataType::Int64), ("year", year), ("_city", DataType::Utf8View)];
        scan_of("t", &Schema::new(fields.map(|(name, data_type)| Field::new(name, data_type, true)).to_vec()))
    };
    let scan = declared(DataType::Int64);
    assert_eq!(read(scan.clone(), &tables).unwrap(), ["0|2024|a/b", "1|2025|null"]);
    let recent = Expr::all_columns(&scan.base)[1].clone().compare(farro_expr::Comparison::Gt, Expr::int64(2024));
    let (rows, metrics) =
        run(&runners()[0], &Node::Scan(Scan { filter: Some(recent), ..scan }).into(), &tables).unwrap();
    assert_eq!((lines(&rows), metrics.counter("files skipped")), (vec!["1|2025|null".into()], 1));
    assert!(
        read(declared(DataType::Int8), &tables).unwrap_err().contains("gives 2024 for column year, which is no Int8")
    );
}

#[test]
fn a_plans_files_are_read_where_they_are_or_bound_by_base_name() {
    let folder = tempfile::tempdir().unwrap();
    save(&folder.path().join("t.parquet"), &numbers(0..2));
    save(&folder.path().join("u.parquet"), &numbers(5..6));
    let files = |paths: &[&str], glob, bytes: Option<std::ops::Range<u64>>| {
        let file = |path: &&str| FileRange {
            path: folder.path().join(path).display().to_string(),
            glob,
            format: FileFormat::Parquet,
            bytes: bytes.clone(),
        };
        Scan { source: Source::Files(paths.iter().map(file).collect()), ..scan_of("", &numbers(0..0).schema()) }
    };
    let (none, bound) = (Tables::new(), Tables::new().with_directory(folder.path()));
    assert_eq!(read(files(&["t.parquet", "u.parquet"], false, None), &none).unwrap(), ["0", "1", "5"]);
    assert_eq!(read(files(&["*.parquet"], true, None), &none).unwrap(), ["0", "1", "5"]);
    assert_eq!(read(files(&["t.parquet"], false, Some(0..5)), &none).unwrap(), [""; 0]);
    assert_eq!(read(files(&["t.parquet"], false, Some(5..9999)), &none).unwrap(), ["0", "1"]);
    assert_eq!(read(files(&["gone/T.parquet", "gone/T.parquet"], false, Some(0..5)), &bound).unwrap(), ["0", "1"]);
    assert_eq!(read(files(&["gone/u/part-0.parquet", "gone/u/part-1.parquet"], false, None), &bound).unwrap(), ["5"]);
    assert_eq!(read(files(&["t.parquet"], false, Some(0..5)), &bound).unwrap(), [""; 0]);
    save(&folder.path().join("v/part-1.parquet"), &numbers(7..8));
    save(&folder.path().join("v/part-2.parquet"), &numbers(8..9));
    assert_eq!(read(files(&["v/*2.parquet"], true, None), &bound).unwrap(), ["8"]);
    save(&folder.path().join("v/t.parquet"), &numbers(9..10));
    assert_eq!(read(files(&["t.parquet", "v/t.parquet"], false, None), &bound).unwrap(), ["0", "1", "9"]);
    assert_eq!(read(files(&["v/t.parquet"], false, None), &bound).unwrap(), ["9"]);
    assert_eq!(read(files(&["v/t.p*"], true, None), &bound).unwrap(), ["9"]);
    let by_hand = bound.clone().with_path("t", folder.path().join("u.parquet"));
    assert_eq!(read(files(&["v/t.parquet"], false, None), &by_hand).unwrap(), ["5"]);
    let one_missing = read(files(&["v/part-0.parquet", "v/part-1.parquet"], false, None), &bound);
    assert!(one_missing.unwrap_err().contains("part-0.parquet: No such file"));
    assert!(read(files(&["gone/t.parquet"], false, None), &none).unwrap_err().contains("gone/t.parquet: No such file"));
}

fn read_as(stored: impl Array + 'static, declared: DataType, nullable: bool) -> Result<Vec<String>, String> {
    let batch = RecordBatch::try_from_iter([("v", Arc::new(stored) as ArrayRef)]).unwrap();
    let tables = Tables::new().with_batches("t", batch.schema(), vec![batch]);
    read(scan_of("t", &Schema::new(vec![Field::new("v", declared, nullable)])), &tables)
}

#[test]
fn a_column_is_cast_only_if_no_value_changes() {
    use DataType::*;
    let cents = |value| Decimal128Array::from(vec![value]).with_precision_and_scale(9, 2).unwrap();
    let (nanos, micros) = (
        |value| TimestampNanosecondArray::from(vec![value]).with_timezone("Asia/Tokyo"),
        Timestamp(TimeUnit::Microsecond, None),
    );
    assert_eq!(read_as(UInt64Array::from(vec![7]), Int8, false).unwrap(), ["7"]);
    assert_eq!(read_as(cents(150), Decimal128(4, 1), false).unwrap(), ["1.5"]);
    assert_eq!(read_as(nanos(2000), micros.clone(), false).unwrap(), ["1970-01-01T00:00:00.000002"]);
    assert_eq!(read_as(BinaryArray::from(vec![&b"ok"[..]]), Utf8View, false).unwrap(), ["ok"]);
    assert_eq!(read_as(NullArray::new(1), Date32, true).unwrap(), ["null"]);
    for (outcome, cause) in [
        (read_as(Int64Array::from(vec![1 << 40]), Int32, false), "the declared Int32 cannot hold"),
        (read_as(cents(155), Decimal128(4, 1), false), "would have to be rounded"),
        (read_as(cents(123_456), Decimal128(4, 2), false), "cannot hold"),
        (read_as(nanos(2001), micros, false), "would have to be rounded"),
        (read_as(BinaryArray::from(vec![&b"\xff"[..]]), Utf8View, false), "cannot hold"),
        (read_as(Int32Array::from(vec![None]), Int32, false), "has a null, but the plan declares it required"),
        (read_as(StringArray::from(vec!["1"]), Int64, false), "is Utf8, but the plan declares Int64"),
        (read_as(Float64Array::from(vec![1.0]), Decimal128(9, 2), false), "is Float64, but"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.starts_with("table t: column v ") && error.contains(cause), "{error}");
    }
}

#[test]
fn an_exact_name_wins_and_a_repeated_one_is_matched_in_order_or_refused() {
    let fields = |names: &[&str]| Vec::from_iter(names.iter().map(|name| Field::new(*name, DataType::Int64, true)));
    let columns = vec![numbers(1..2).column(0).clone(), numbers(2..3).column(0).clone()];
    let record = StructArray::new(fields(&["a", "A"]).into(), columns.clone(), None);
    assert_eq!(read_as(record, DataType::Struct(fields(&["A", "a"]).into()), true).unwrap(), ["{A: 2, a: 1}"]);

    let batch = RecordBatch::try_new(Arc::new(Schema::new(fields(&["k", "k"]))), columns).unwrap();
    let tables = Tables::new().with_batches("t", batch.schema(), vec![batch.clone()]);
    assert_eq!(read(scan_of("t", &batch.schema()), &tables).unwrap(), ["1|2"]);
    assert!(read(scan_of("t", &Schema::new(fields(&["k"]))), &tables).unwrap_err().contains("could be"));
}

#[test]
fn a_folders_value_is_never_cut_short() {
    let read_folder = |text: &str, declared| {
        let folder = tempfile::tempdir().unwrap();
        save(&folder.path().join(format!("v={text}/part.parquet")), &numbers(0..1));
        let schema = Schema::new(vec![Field::new("v", declared, true)]);
        read(scan_of("t", &schema), &Tables::new().with_path("t", folder.path())).ok()
    };
    let micros = || DataType::Timestamp(TimeUnit::Microsecond, None);
    assert_eq!(read_folder("2024-01-01 00%3A00%3A00", DataType::Date32).unwrap(), ["2024-01-01"]);
    assert_eq!(read_folder("2024-01-01 12%3A30%3A00", DataType::Date32), None);
    assert_eq!(read_folder("2024-01-01 12%3A30%3A00.123456000", micros()).unwrap(), ["2024-01-01T12:30:00.123456"]);
    assert_eq!(read_folder("2024-01-01 12%3A30%3A00.123456789", micros()), None);
}
