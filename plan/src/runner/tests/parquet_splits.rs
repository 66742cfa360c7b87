//! What a host says of a split: row positions, deleted rows and field ids. `tests/data/generate.py` has pyarrow write
//! the file, in which each value follows from its row's position.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use farro_expr::Comparison;
use farro_expr::function::nested;
use farro_expr::types::retyped;

use super::parquet::{fixture, test};
use super::*;
use crate::{BatchSource, Batches, BoxError, DeferredSplit, DeletedKeys, Error, ParquetSplit, Recovery, Split};

const ROWS: u64 = 30_000;

fn split(bytes: Range<u64>) -> ParquetSplit {
    ParquetSplit::open(fixture("field_ids.parquet"), bytes).unwrap()
}

fn field(name: &str, data_type: DataType, id: i32) -> Field {
    Field::new(name, data_type, true).with_metadata([("PARQUET:field_id", id.to_string())])
}

fn int(name: &str, id: i32) -> Field {
    field(name, DataType::Int64, id)
}

fn record(name: &str, fields: impl Into<Vec<Field>>, id: i32) -> Field {
    field(name, DataType::Struct(fields.into().into()), id)
}

/// A scan of a table's columns as a plan declares them, without ids.
fn scan(table: &Schema, filter: impl FnOnce(&[Expr]) -> Option<Expr>) -> Rel {
    let bare = |field: &Arc<Field>| Arc::new(Field::new(field.name(), field.data_type().clone(), field.is_nullable()));
    let inside = |data_type| match data_type {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(bare).collect()),
        DataType::List(item) => DataType::List(bare(&item)),
        other => other,
    };
    let scan = scan_of("t", &Schema::new(Vec::from_iter(table.fields().iter().map(|at| bare(&retyped(at, &inside))))));
    Node::Scan(Scan { filter: filter(&Expr::all_columns(&scan.base)), ..scan }).into()
}

fn read(rel: &Rel, splits: Vec<ParquetSplit>) -> Result<(Vec<String>, Metrics)> {
    let (rows, metrics) = run(&runners()[0], rel, &Tables::new().with_splits("t", splits))?;
    Ok((lines(&rows), metrics))
}

/// `n` is the position. It is in an encoding that the library decodes, as is the struct.
fn numbered() -> Schema {
    let kind = field("kind", DataType::Utf8View, 2);
    Schema::new(vec![int("at", 0), int("n", 1), kind, int("hundreds", 3), record("point", [int("x", 5)], 4)])
}

fn kind(row: u64) -> &'static str {
    if row.is_multiple_of(7) { "null" } else { ["a", "b", "c"][row as usize % 3] }
}

fn unless_null(row: u64, value: String) -> String {
    if row.is_multiple_of(11) { "null".into() } else { value }
}

fn numbered_line(row: u64) -> String {
    format!("{row}|{row}|{}|{}|{}", kind(row), row / 100, unless_null(row, format!("{{x: {}}}", row % 4)))
}

type Filter = (fn(&[Expr]) -> Option<Expr>, fn(u64) -> bool);

const FILTERS: [Filter; 5] = [
    (|_| None, |_| true),
    (|columns| Some(test(&columns[1], Comparison::GtEq, 19_000)), |row| row >= 19_000),
    (|columns| Some(test(&columns[3], Comparison::Eq, 185)), |row| row / 100 == 185),
    (
        |columns| Expr::and([columns[2].is_null(), test(&columns[3], Comparison::NotEq, 100)]),
        |row| row.is_multiple_of(7) && row / 100 != 100,
    ),
    (|columns| Some(test(&columns[0], Comparison::Gt, 25_000)), |row| row > 25_000),
];

/// The file in ranges of bytes, of which some have no row group.
fn cut_up() -> Vec<ParquetSplit> {
    let size = fixture("field_ids.parquet").metadata().unwrap().len();
    (0..5).map(|at| split(size * at / 5..size * (at + 1) / 5).with_row_positions("at")).collect()
}

#[test]
fn a_rows_position_is_in_its_whole_file_whatever_is_pruned_or_filtered() {
    let scans = FILTERS.map(|(filter, keeps)| {
        let (rows, metrics) = read(&scan(&numbered(), filter), cut_up()).unwrap();
        assert!(rows.into_iter().eq((0..ROWS).filter(|&row| keeps(row)).map(numbered_line)));
        metrics
    });
    assert_eq!([1, 2].map(|at| scans[at].counter("row groups skipped")), [1, 2]);
    assert_eq!([1, 2].map(|at| scans[at].counter("rows skipped by page index")), [8192, 8192]);
}

#[test]
fn positions_take_the_place_of_a_stored_column_and_of_its_statistics() {
    let rel = scan(&Schema::new(vec![int("hundreds", 0)]), |columns| Some(test(&columns[0], Comparison::Gt, 29_997)));
    assert_eq!(read(&rel, vec![split(0..u64::MAX).with_row_positions("HUNDREDS")]).unwrap().0, ["29998", "29999"]);
    let rel = scan(&Schema::new(vec![field("at", DataType::Utf8View, 0)]), |_| None);
    assert!(read(&rel, cut_up()).unwrap_err().to_string().contains("column at is Int64"));
}

#[test]
fn deleted_rows_are_left_out_and_the_others_keep_their_positions() {
    let random = &mut seeded(3);
    // Scattered rows, the edges of row groups, a row group's whole first batch, and rows that the file does not have.
    let scattered = Vec::from_iter((0..3000).map(|_| random.random_range(0..ROWS)));
    let runs = Vec::from_iter((10_000..18_300).chain([0, 9_999, 20_000, ROWS - 1, ROWS, u64::MAX]));
    let deleted = std::collections::BTreeSet::from_iter(scattered.iter().chain(&runs).copied());
    let delete = |split: ParquetSplit| split.with_deleted_rows(scattered.clone()).with_deleted_rows(runs.clone());
    let splits = Vec::from_iter(cut_up().into_iter().map(delete));
    for (filter, keeps) in FILTERS {
        let expected = (0..ROWS).filter(|&row| keeps(row) && !deleted.contains(&row)).map(numbered_line);
        assert!(read(&scan(&numbered(), filter), splits.clone()).unwrap().0.into_iter().eq(expected));
    }
    let no_columns = Node::Scan(Scan { projection: Vec::new(), ..scan_of("t", &numbered()) }).into();
    let (rows, metrics) = read(&no_columns, splits).unwrap();
    let in_file = deleted.range(..ROWS).count() as u64;
    assert_eq!((rows.len() as u64, metrics.counter("rows deleted")), (ROWS - in_file, in_file));
}

#[test]
fn a_deleted_rows_value_raises_no_error() {
    let rel = scan(&Schema::new(vec![field("n", DataType::Int8, 1)]), |_| None);
    assert!(read(&rel, vec![split(0..u64::MAX).with_deleted_rows(129..ROWS)]).is_err());
    assert_eq!(read(&rel, vec![split(0..u64::MAX).with_deleted_rows(128..ROWS)]).unwrap().0.len(), 128);
}

#[test]
fn deleted_keys_are_left_out_whether_or_not_the_plan_declares_their_columns() {
    let kinds: ArrayRef = Arc::new(StringViewArray::from(vec![None, Some("a")]));
    let keys = [("kind", kinds), ("hundreds", Arc::new(Int64Array::from(vec![185, 2])))];
    let keys = RecordBatch::try_from_iter(keys).unwrap();
    let keys = Arc::new(DeletedKeys::new(&keys.schema(), &[keys]).unwrap());
    let delete = |split: ParquetSplit| split.with_deleted_rows(0..250).with_deleted_keys(keys.clone());
    let splits = Vec::from_iter(cut_up().into_iter().map(delete));
    let left = || (250..ROWS).filter(|&row| !matches!((kind(row), row / 100), ("null", 185) | ("a", 2)));
    for (filter, keeps) in FILTERS {
        let expected = left().filter(|&row| keeps(row)).map(numbered_line);
        assert!(read(&scan(&numbered(), filter), splits.clone()).unwrap().0.into_iter().eq(expected));
    }
    let rows = read(&scan(&Schema::new(vec![int("n", 1)]), |_| None), splits).unwrap().0;
    assert!(rows.into_iter().eq(left().map(|row| row.to_string())));
}

#[test]
fn an_inherited_value_passes_the_filters_that_its_null_would_not() {
    let table = Schema::new(vec![int("id", 98), int("version", 99), int("n", 1)]);
    let split = split(0..u64::MAX).with_field_ids(&table).unwrap().with_inherited_row_ids("id", 100);
    let split = split.with_inherited_value("version", 7).with_inherited_value("n", 7);
    let rel = scan(&table, |columns| {
        Expr::and([test(&columns[0], Comparison::Eq, 20_105), test(&columns[1], Comparison::Eq, 7)])
    });
    assert_eq!(read(&rel, vec![split]).unwrap().0, ["20105|7|20005"]);
}

fn by_id(table: Vec<Field>, filter: impl FnOnce(&[Expr]) -> Option<Expr>) -> Result<(Vec<String>, Metrics)> {
    let table = Schema::new(table);
    read(&scan(&table, filter), vec![split(0..u64::MAX).with_field_ids(&table)?])
}

#[test]
fn columns_are_found_by_id_though_renamed_swapped_or_added_again() {
    let without_id = Field::new("point", DataType::Struct(vec![Field::new("y", DataType::Int64, true)].into()), true);
    let label = field("label", DataType::Utf8View, 2);
    let table = vec![int("hundreds", 1), int("n", 3), label, field("kind", DataType::Utf8View, 99), without_id];
    let (rows, metrics) = by_id(table.clone(), |columns| Some(test(&columns[1], Comparison::Eq, 250))).unwrap();
    let y = |row: u64| unless_null(row, format!("{{y: {}}}", row / 1000));
    assert!(rows.into_iter().eq((25_000..25_100).map(|row| format!("{row}|250|{}|null|{}", kind(row), y(row)))));
    assert_eq!(metrics.counter("row groups skipped"), 2);
    assert_eq!(by_id(table, |columns| Some(columns[3].is_null().not())).unwrap().1.counter("files skipped"), 1);
    assert_eq!(by_id(vec![int("n", 99)], |_| None).unwrap().0, vec!["null"; ROWS as usize]);
}

#[test]
fn fields_inside_structs_lists_and_maps_are_found_by_id() {
    let item = record("element", [int("a", 10), int("b", 99)], 8);
    let pair = [field("key", DataType::Utf8View, 12).with_nullable(false), record("value", [int("v", 15)], 13)];
    let entries = Field::new("entries", DataType::Struct(pair.to_vec().into()), false);
    let table = vec![
        record("moved", [int("x", 6), int("y", 5), int("z", 98)], 4),
        field("list", DataType::List(item.into()), 7),
        field("map", DataType::Map(entries.into(), false), 11),
    ];
    let line = |row: u64| {
        let moved = unless_null(row, format!("{{x: {}, y: {}, z: null}}", row / 1000, row % 4));
        let list = Vec::from_iter((0..row % 3).map(|at| format!("{{a: {}, b: null}}", at + 10))).join(", ");
        format!("{moved}|[{list}]|{{k: {{v: {}}}}}", row % 5 + 20)
    };
    assert_eq!(by_id(table, |_| None).unwrap().0, Vec::from_iter((0..ROWS).map(line)));

    // As many fields as are stored, and no name in common, is no cause to match them by position.
    let replaced = by_id(vec![record("point", [int("p", 98), int("q", 99)], 4)], |_| None).unwrap().0;
    assert!(replaced.into_iter().eq((0..ROWS).map(|row| unless_null(row, "{p: null, q: null}".into()))));
}

#[test]
fn a_nested_fields_statistics_are_found_by_id() {
    let table = vec![record("point", [int("x", 6), int("y", 5)], 4)];
    let (rows, metrics) =
        by_id(table, |columns| Some(test(&nested::field(columns[0].clone(), 0).unwrap(), Comparison::Eq, 29))).unwrap();
    let expected = (29_000..ROWS).filter(|row| row % 11 != 0).map(|row| format!("{{x: 29, y: {}}}", row % 4));
    assert!(rows.into_iter().eq(expected));
    assert_eq!(metrics.counter("row groups skipped"), 2);
}

#[test]
fn ids_that_cannot_be_matched_are_an_error() {
    let failure = |field| by_id(vec![field], |_| None).unwrap_err().to_string();
    assert!(failure(int("n", 16)).ends_with("the field id 16 is that of twin and other_twin"));
    assert!(failure(int("n", 99).with_nullable(false)).contains("declares it required"));
    assert!(failure(int("n", 2)).contains("column n is Binary"));
    assert!(failure(int("n", 1).with_metadata([("PARQUET:field_id", "one")])).contains("not a 32-bit integer"));
    let without = ParquetSplit::open(fixture("pyarrow.parquet"), 0..u64::MAX).unwrap();
    assert!(without.with_field_ids(&numbered()).unwrap_err().to_string().ends_with("have no field ids"));
}

#[test]
fn a_split_shows_its_quirks() {
    let quirks = |name| ParquetSplit::open(fixture(name), 0..u64::MAX).unwrap().quirks();
    assert_eq!(quirks("pyarrow.parquet"), Default::default());
    let (spark, legacy) = (quirks("spark.parquet"), quirks("spark_legacy.parquet"));
    assert_eq!((spark.int96_columns, spark.julian_dates), (vec![12], false));
    assert_eq!((legacy.int96_columns, legacy.julian_dates, legacy.julian_timestamps), (vec![], true, true));
}

/// A host's own reader, of one row.
struct Own;

impl BatchSource for Own {
    fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(vec![int("n", 1)]))
    }

    fn read(&self, _: usize, _: &[usize]) -> Result<Batches, BoxError> {
        Ok(Box::new([Ok(record_batch!(("n", Int64, [-1]))?)].into_iter()))
    }
}

/// A split of the rows at some positions, which cannot be opened if there are none.
struct Deferred(&'static [u64], fn() -> Recovery, Arc<AtomicUsize>);

impl DeferredSplit for Deferred {
    fn estimated_rows(&self) -> u64 {
        self.0.len() as u64
    }

    fn open(&self) -> Result<Split, BoxError> {
        self.2.fetch_add(1, Relaxed);
        self.0.first().ok_or("it is gone")?;
        Ok(Split::Parquet(split(0..u64::MAX).with_deleted_rows((0..ROWS).filter(|row| !self.0.contains(row)))))
    }

    fn recover(&self, _: &Error, _: bool) -> Recovery {
        self.1()
    }
}

#[test]
fn a_deferred_split_is_opened_in_its_turn_and_its_host_decides_about_an_error() {
    // A row past 127 fails.
    let rel = scan(&Schema::new(vec![field("n", DataType::Int8, 1)]), |_| None);
    let outcome = |rows, recovery| {
        let opened = Arc::new(AtomicUsize::new(0));
        let splits = [rows, &[5][..]].map(|rows| Arc::new(Deferred(rows, recovery, opened.clone())) as _);
        let result = run(&runners()[0], &rel, &Tables::new().with_deferred_splits("t", splits.into()));
        (result.map_or("failed".into(), |(rows, _)| lines(&rows).join(" ")), opened.load(Relaxed))
    };
    let retry: fn() -> Recovery = || Recovery::Retry(Split::Source(Arc::new(Own)));
    assert_eq!(outcome(&[1, 2], || Recovery::Fail), ("1 2 5".to_owned(), 2));
    assert_eq!(outcome(&[200], || Recovery::Fail), ("failed".into(), 1));
    assert_eq!(outcome(&[1, 20_000], || Recovery::Skip), ("1 5".into(), 2));
    assert_eq!(outcome(&[200], retry), ("-1 5".into(), 2));
    assert_eq!(outcome(&[1, 20_000], retry), ("failed".into(), 1));
    assert_eq!(outcome(&[], retry), ("failed".into(), 1));
}

#[test]
fn a_large_footer_that_splits_share_is_not_taken_for_that_of_a_file_in_its_place() {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    for rows in [3000, 2990] {
        let numbers = to_batch(&Vec::from_iter((0..rows).map(|row| vec![Some(row)])), &[Form::Int]);
        let layout = ::parquet::file::properties::WriterProperties::builder().set_max_row_group_row_count(Some(2));
        super::parquet::save(file.path(), &numbers, layout);
        let splits = [0..50_000, 50_000..u64::MAX].map(|bytes| ParquetSplit::open(file.path(), bytes).unwrap());
        assert!(std::ptr::eq(splits[0].leaves(), splits[1].leaves()));
        assert_eq!(read(&scan(&numbers.schema(), |_| None), splits.into()).unwrap().0, lines(&numbers));
    }
}
