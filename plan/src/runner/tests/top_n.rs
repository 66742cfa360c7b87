//! A top-N whose scan uses its bound, against the start of a full sort.

use ::parquet::file::properties::WriterProperties;
use farro_expr::Comparison;
use farro_kernels::arrow::schema::SortOptions;
use tempfile::NamedTempFile;

use super::parquet::{save, test};
use super::*;
use crate::rel::SortKey;

const GROUP_ROWS: usize = 100;

const ORDERS: [SortOptions; 4] = [
    SortOptions { descending: false, nulls_first: false },
    SortOptions { descending: false, nulls_first: true },
    SortOptions { descending: true, nulls_first: false },
    SortOptions { descending: true, nulls_first: true },
];

/// A file of small row groups with these columns and then the rows' numbers, and a scan of it.
fn table(columns: &[ArrayRef]) -> (NamedTempFile, Tables, Scan) {
    let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..columns[0].len() as i64));
    let named =
        columns.iter().cloned().chain([numbers]).enumerate().map(|(at, column)| (format!("c{at}"), column, true));
    let batch = RecordBatch::try_from_iter_with_nullable(named).unwrap();
    let file = NamedTempFile::with_suffix(".parquet").unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(GROUP_ROWS));
    save(file.path(), &batch, properties.set_data_page_row_count_limit(25).set_write_batch_size(25));
    let tables = Tables::new().with_path("t", file.path());
    (file, tables, scan_of("t", &batch.schema()))
}

fn sorted(input: Rel, orders: &[SortOptions]) -> Rel {
    let keys = orders.iter().enumerate().map(|(at, &options)| SortKey { expr: column(&input, at), options }).collect();
    Node::Sort { input, keys }.into()
}

fn top(input: Rel, orders: &[SortOptions], limit: usize, with_ties: bool) -> Rel {
    Node::Fetch { input: sorted(input, orders), offset: 0, limit: Some(limit), with_ties }.into()
}

/// Checks some tops of `input`, with and without ties, and returns how many rows their scans left out.
fn check(input: &Rel, tables: &Tables, orders: &[SortOptions]) -> u64 {
    let [one_thread, several] = runners();
    let all = run(&one_thread, &sorted(input.clone(), orders), tables).unwrap().0;
    let keys = |batch: &RecordBatch| {
        let lines = lines(&batch.project(&Vec::from_iter(0..orders.len())).unwrap());
        Vec::from_iter(lines.iter().map(|line| line.replace("-0.0", "0.0")))
    };
    let (all_keys, mut left_out) = (keys(&all), 0);
    for (limit, with_ties) in [(1, false), (7, true), (30, false), (130, true)] {
        let ties = all_keys[limit..].iter().take_while(|key| with_ties && **key == all_keys[limit - 1]).count();
        let (rel, expected) = (top(input.clone(), orders, limit, with_ties), all.slice(0, limit + ties));
        let (got, metrics) = run(&one_thread, &rel, tables).unwrap();
        assert_eq!(lines(&got), lines(&expected), "{orders:?} {limit} {with_ties}");
        left_out += counter(&metrics, "rows dropped by top-N") + counter(&metrics, "row groups skipped");
        // Among threads, the order of ties is open.
        let got = run(&several, &rel, tables).unwrap().0;
        assert_eq!(keys(&got), keys(&expected), "{orders:?} {limit} {with_ties}");
        assert!(!with_ties || sorted_lines(&got) == sorted_lines(&expected), "{orders:?} {limit}");
    }
    left_out
}

#[test]
fn a_bound_loses_no_row_of_any_type_in_any_order() {
    let mut random = seeded(1);
    for (form, options) in FORMS.into_iter().flat_map(|form| ORDERS.map(|options| (form, options))) {
        let mut rows = random_rows(&mut random, 900, &[60, 4]);
        // Sorted stretches give row groups of few values, and of nulls alone.
        rows.chunks_mut(300).skip(1).for_each(|rows| rows.sort_by_key(|row| row[0]));
        rows[700..800].iter_mut().for_each(|row| row[0] = None);
        let (_file, tables, scan) = table(to_batch(&rows, &[form, Form::Int]).columns());
        let orders = [options, ORDERS[random.random_range(0..4)]];
        let left_out = check(&Node::Scan(scan).into(), &tables, &orders[..random.random_range(1..=2)]);
        assert_eq!(left_out > 0, !matches!(form, Form::Nested), "{form:?} {options}");
    }
}

#[test]
fn nan_and_the_zeros_pass_a_bound_as_they_sort() {
    let mut random = seeded(2);
    let early = [Some(0.0), Some(1.0), Some(-0.0)];
    let late = [Some(f64::NAN), Some(-f64::NAN), Some(f64::INFINITY), Some(-0.0), Some(0.0), Some(0.5), None];
    for pools in [[&early[..], &late], [&late[..], &early], [&late[..2], &early], [&late[6..], &late]] {
        let mut value = |row: usize| pools[row / 400][random.random_range(0..pools[row / 400].len())];
        let (_file, tables, scan) = table(&[Arc::new(Float64Array::from_iter((0..800).map(&mut value)))]);
        for options in ORDERS {
            check(&Node::Scan(scan.clone()).into(), &tables, &[options]);
        }
    }
}

#[test]
fn a_bound_skips_the_row_groups_that_come_after_it() {
    let (_file, tables, scan) = table(&[Arc::new(Int64Array::from_iter_values(0..2000))]);
    let rel = top(Node::Scan(scan).into(), &[SortOptions::default()], 3, false);
    let (got, metrics) = run(&runners()[0], &rel, &tables).unwrap();
    assert_eq!(lines(&got), ["0|0", "1|1", "2|2"]);
    assert_eq!(
        ["row groups read", "row groups skipped", "rows read"].map(|name| counter(&metrics, name)),
        [1, 19, 100]
    );
}

#[test]
fn a_bound_follows_its_column_through_filters_projections_and_unions() {
    let rows = random_rows(&mut seeded(3), 900, &[5, 300]);
    let (_file, tables, scan) = table(to_batch(&rows, &[Form::Int; 2]).columns());
    let scanned: Rel = Node::Scan(Scan { projection: vec![2, 0, 1], ..scan }).into();
    let predicate = test(&column(&scanned, 1), Comparison::Gt, -2);
    let filtered: Rel = Node::Filter { input: scanned.clone(), predicate }.into();
    let sides = [filtered, scanned].map(|input| {
        let exprs = vec![column(&input, 2), column(&input, 0)];
        Rel::from(Node::Project { input, exprs })
    });
    assert!(check(&Node::Union(sides.into()).into(), &tables, &[ORDERS[2], ORDERS[0]]) > 0);
}

#[test]
fn a_bound_does_not_pass_a_limit() {
    let rows = random_rows(&mut seeded(4), 900, &[300]);
    let (_file, tables, scan) = table(to_batch(&rows, &[Form::Int]).columns());
    let input = Rel::from(Node::Scan(scan));
    let limited = Node::Fetch { input, offset: 0, limit: Some(500), with_ties: false }.into();
    let rel = top(limited, &[ORDERS[0]], 5, false);
    let (got, metrics) = run(&runners()[0], &rel, &tables).unwrap();
    let mut expected = Vec::from_iter(rows[..500].iter().filter_map(|row| row[0]));
    expected.sort_unstable();
    assert_eq!(got.column(0).as_ref(), &Int64Array::from(expected[..5].to_vec()));
    assert_eq!(counter(&metrics, "rows dropped by top-N"), 0);
}

#[test]
fn a_top_of_wide_rows_reads_the_other_columns_only_where_its_rows_are() {
    let rows = 40_000;
    let key = |row: i64| (row % 97 != 0).then_some(row * 7919 % 20_011);
    let keys: ArrayRef = Arc::new(Int64Array::from_iter((0..rows).map(key)));
    let (_file, tables, scan) = table(&vec![keys; 6]);
    let input = Rel::from(Node::Scan(scan));
    for options in ORDERS {
        let [one_thread, _] = runners();
        let all = run(&one_thread, &sorted(input.clone(), &[options]), &tables).unwrap().0;
        let (got, metrics) = run(&one_thread, &top(input.clone(), &[options], 3, false), &tables).unwrap();
        assert_eq!(lines(&got), lines(&all.slice(0, 3)), "{options:?}");
        // A key stands twice at most, so the third row can tie with a fourth. The nulls all tie.
        let scan = std::iter::successors(Some(&metrics), |operator| operator.inputs.first()).last().unwrap();
        assert!(options.nulls_first || scan.rows <= 4, "{options:?}: {}", scan.rows);
    }
}
