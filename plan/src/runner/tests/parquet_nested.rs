//! A nested column is read, and ruled out, a leaf at a time.

use std::ops::Range;
use std::sync::Mutex;

use ::parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use ::parquet::file::properties::WriterProperties;
use farro_expr::Comparison;
use farro_expr::function::nested::field;
use farro_expr::types::map_entries;
use farro_kernels::arrow::buffer::{NullBuffer, OffsetBuffer};
use tempfile::NamedTempFile;

use super::parquet::{check, save, test};
use super::*;
use crate::rel::{Distribution, JoinKind, SortKey};
use crate::{HostFile, ParquetSplit};

const ROWS: usize = 30_000;

/// Structs with these of the fields `before`, `n` and `after`. `n` counts the rows; every third of the last is null.
fn structs(names: &[&str]) -> ArrayRef {
    let child = |name: &&str| -> (_, ArrayRef) {
        let values = (0..ROWS as i64).map(|row| if *name == "n" { row } else { -row });
        (Field::new(*name, DataType::Int64, true), Arc::new(Int64Array::from_iter_values(values)))
    };
    let (fields, columns): (Vec<_>, _) = names.iter().map(child).unzip();
    let nulls = NullBuffer::from_iter((0..ROWS).map(|row| row < 20_000 || row % 3 > 0));
    Arc::new(StructArray::new(fields.into(), columns, Some(nulls)))
}

/// Those structs bare, in another, in lists and as the values of maps.
fn table(names: &[&str]) -> RecordBatch {
    let (inner, offsets) = (structs(names), OffsetBuffer::<i32>::from_repeated_length(1, ROWS));
    let item = |name| Arc::new(Field::new(name, inner.data_type().clone(), true));
    let entries = map_entries(DataType::Int32, inner.data_type().clone());
    let DataType::Struct(pair) = entries.data_type().clone() else { unreachable!() };
    let pairs = StructArray::new(pair, vec![Arc::new(Int32Array::from(vec![7; ROWS])), inner.clone()], None);
    let columns: [(_, ArrayRef); 4] = [
        ("bare", inner.clone()),
        ("outer", Arc::new(StructArray::from(vec![(item("inner"), inner.clone())]))),
        ("list", Arc::new(ListArray::new(item("item"), offsets.clone(), inner.clone(), None))),
        ("map", Arc::new(MapArray::new(entries, offsets, pairs, None, false))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

/// A file that notes which ranges of it are read.
struct Watched(Vec<u8>, Mutex<Vec<Range<u64>>>);

impl HostFile for Watched {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read(&self, range: Range<u64>) -> std::io::Result<Vec<u8>> {
        self.1.lock().unwrap().push(range.clone());
        Ok(self.0[range.start as usize..range.end as usize].to_vec())
    }
}

#[test]
fn only_the_declared_fields_are_read_in_structs_lists_and_maps() {
    let (file, expected) = (NamedTempFile::new().unwrap(), table(&["after", "before"]));
    save(file.path(), &table(&["before", "n", "after"]), WriterProperties::builder());
    let watched = Arc::new(Watched(std::fs::read(file.path()).unwrap(), Mutex::default()));
    let split = ParquetSplit::open_hosted("watched", watched.clone(), 0..u64::MAX).unwrap();
    let rel = Node::Scan(scan_of("t", &expected.schema())).into();
    let (got, _) = run(&runners()[0], &rel, &Tables::new().with_splits("t", vec![split])).unwrap();
    assert!(got.columns() == expected.columns());
    for chunk in ParquetMetaDataReader::new().parse_and_finish(file.as_file()).unwrap().row_group(0).columns() {
        let is_read = watched.1.lock().unwrap().iter().any(|range| range.contains(&chunk.byte_range().0));
        assert_eq!(is_read, chunk.column_descr().name() != "n", "{}", chunk.column_path());
    }
}

#[test]
fn a_fields_statistics_skip_row_groups_and_pages() {
    let file = NamedTempFile::with_suffix(".parquet").unwrap();
    let properties =
        WriterProperties::builder().set_max_row_group_row_count(Some(20_000)).set_data_page_row_count_limit(1024);
    save(file.path(), &table(&["before", "n"]).project(&[0, 1]).unwrap(), properties);
    let scans = check(file.path(), |columns| {
        let (bare, deep) = (field(columns[0].clone(), 1).unwrap(), field(columns[1].clone(), 0).unwrap());
        let deep = field(deep, 1).unwrap();
        [test(&bare, Comparison::Eq, 5), test(&deep, Comparison::Gt, 29_000), deep.is_null()].map(Some).into()
    });
    let figures = scans.iter().map(|scan| (scan.counter("row groups skipped"), scan.counter("rows read")));
    assert_eq!(Vec::from_iter(figures), [(1, 8192), (1, 10_000 - 8192), (1, 10_000)]);
}

#[test]
fn a_julian_date_fails_only_a_plan_that_reads_its_field() {
    let terms = record_batch!(("since", Int32, [-700_000, 0]), ("amount", Int64, [10, 20])).unwrap();
    let since =
        (Arc::new(Field::new("since", DataType::Date32, true)), cast(terms.column(0), &DataType::Date32).unwrap());
    let terms = StructArray::from(vec![since, (terms.schema().fields()[1].clone(), terms.column(1).clone())]);
    let (file, batch) =
        (NamedTempFile::new().unwrap(), RecordBatch::try_from_iter([("terms", Arc::new(terms) as _)]).unwrap());
    let by_spark = vec![KeyValue::new("org.apache.spark.version".into(), "2.4.8".to_owned())];
    save(file.path(), &batch, WriterProperties::builder().set_key_value_metadata(Some(by_spark)));
    let scan: Rel = Node::Scan(scan_of("t", &batch.schema())).into();
    let read = |at| {
        let filtered = scan.clone().filter([test(&field(column(&scan, 0), 1).unwrap(), Comparison::Lt, 15)]);
        let rel = crate::rewrite::rewrite(filtered.project(vec![field(column(&scan, 0), at).unwrap()]));
        run(&runners()[0], &rel, &Tables::new().with_path("t", file.path())).map(|(rows, _)| lines(&rows))
    };
    assert_eq!(read(1).unwrap(), ["10"]);
    assert!(read(0).unwrap_err().to_string().contains("Julian"));
}

#[test]
fn a_field_that_nothing_reads_is_spared_under_any_relation() {
    let part = |name, values: ArrayRef| (Arc::new(Field::new(name, values.data_type().clone(), true)), values);
    let (fields, columns, _) = StructArray::from(vec![
        part("since", Arc::new(Date32Array::from(vec![-700_000, 0, 0]))),
        part("a", Arc::new(Int64Array::from(vec![1, 2, 3]))),
        part("b", Arc::new(Int64Array::from(vec![20, 10, 30]))),
    ])
    .into_parts();
    let terms = StructArray::new(fields, columns, Some(vec![true, true, false].into()));
    let columns: [(_, ArrayRef); 2] = [("k", Arc::new(Int64Array::from(vec![7, 8, 9]))), ("s", Arc::new(terms))];
    let (file, batch) = (NamedTempFile::new().unwrap(), RecordBatch::try_from_iter(columns).unwrap());
    let by_spark = vec![KeyValue::new("org.apache.spark.version".into(), "2.4.8".to_owned())];
    save(file.path(), &batch, WriterProperties::builder().set_key_value_metadata(Some(by_spark)));

    let scan: Rel = Node::Scan(scan_of("t", &batch.schema())).into();
    let (k, s) = (column(&scan, 0), column(&scan, 1));
    let [a, b] = [1, 2].map(|at| field(s.clone(), at).unwrap());
    let keys = vec![SortKey { expr: b.clone(), options: Default::default() }];
    let first = |input, limit| Rel::new(Node::Fetch { input, offset: 0, limit: Some(limit), with_ties: false });
    let sorted = Rel::new(Node::Sort { input: scan.clone(), keys });
    let exchange = Node::Exchange { input: scan.clone(), distribution: Distribution::RoundRobin, partitions: Some(2) };
    let same_b = b.clone().compare(Comparison::Eq, b.shifted(2));
    let union = Node::Union(vec![scan.clone(), scan.clone().filter([test(&b, Comparison::Eq, 10)])]);
    for (rel, value, expected) in [
        (scan.clone().filter([test(&a, Comparison::Eq, 1)]), &k, "7"),
        (scan.clone().filter([s.is_null().not()]), &k, "7 8"),
        (first(scan.clone(), 1), &a, "1"),
        (first(sorted.clone(), 2), &a, "2 null"),
        (sorted, &a, "1 2 null"),
        (exchange.into(), &a, "1 2 null"),
        (scan.clone().join(scan.clone(), JoinKind::Left, [same_b.clone()]), &a.shifted(2), "1 2 null"),
        (scan.clone().join(scan.clone(), JoinKind::RightSemi, [same_b]), &a, "1 2"),
        (union.into(), &a, "1 2 2 null"),
    ] {
        let rel = crate::rewrite::rewrite(rel.project(vec![value.clone()]));
        for runner in runners().iter().flat_map(|runner| [runner.clone(), tight(runner)]) {
            let (rows, _) = run(&runner, &rel, &Tables::new().with_path("t", file.path())).unwrap();
            assert_eq!(sorted_lines(&rows).join(" "), expected, "{rel:?}");
        }
    }
}
