//! Row groups that dictionaries, bloom filters and prefixes rule out, against filtering all of the rows.

use ::parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use farro_expr::{Call, Comparison, Predicate};
use farro_kernels::spark::compare::starts_with;

use super::parquet::save;
use super::*;
use crate::ParquetSplit;

/// Four row groups with about the same bounds. Each has the numbers that leave its position when divided by four.
fn interleaved(to: &DataType) -> ArrayRef {
    let numbers = (0..4).flat_map(|group| (0..500).map(move |row| (row % 9 > 0).then_some(row % 50 * 4 + group - 100)));
    cast(&numbers.collect::<Int64Array>(), to).unwrap()
}

/// How many row groups of 500 a scan skips, having checked its rows.
fn skipped(values: &ArrayRef, properties: WriterPropertiesBuilder, filter: impl FnOnce(Expr) -> Expr) -> u64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    let stored = RecordBatch::try_from_iter_with_nullable([("v", values.clone(), true)]).unwrap();
    save(file.path(), &stored, properties.set_max_row_group_row_count(Some(500)));
    let scan = scan_of("t", &stored.schema());
    let filter = filter(Expr::column(0, scan.base.field(0)));
    let expected = batch::filter(&stored, Predicate::new(&filter).evaluate(&stored).unwrap()).unwrap();
    let split = ParquetSplit::open(file.path(), 0..u64::MAX).unwrap().with_membership_filters(true);
    let rel = Node::Scan(Scan { filter: Some(filter), ..scan }).into();
    let (rows, metrics) = run(&runners()[0], &rel, &Tables::new().with_splits("t", vec![split])).unwrap();
    assert_eq!(lines(&rows), lines(&expected));
    metrics.counter("row groups skipped")
}

#[test]
fn a_dictionary_or_a_bloom_filter_rules_out_a_value_within_the_bounds() {
    use DataType::*;
    let blooms = || WriterProperties::builder().set_dictionary_enabled(false).set_bloom_filter_fpp(1e-6);
    let decimals = [Decimal128(9, 2), Decimal128(15, 2), Decimal128(25, 2)];
    for data_type in [Int32, Int64, Float32, Float64, Utf8View].iter().chain(&decimals) {
        let (values, list) =
            (interleaved(data_type), |of: &[i64]| cast(&Int64Array::from(of.to_vec()), data_type).unwrap());
        for properties in [WriterProperties::builder, blooms] {
            let equals = |column: Expr| column.compare(Comparison::Eq, Expr::literal(list(&[-11])));
            assert_eq!(skipped(&values, properties(), equals), 3, "{data_type}");
            assert_eq!(skipped(&values, properties(), |column| column.in_list(list(&[13, 22]))), 2, "{data_type}");
            assert_eq!(
                skipped(&values, properties(), |column| Expr::or([column.is_null(), equals(column)]).unwrap()),
                0
            );
        }
    }
}

#[test]
fn a_dictionary_that_only_some_pages_use_rules_out_nothing() {
    let properties = WriterProperties::builder().set_dictionary_page_size_limit(64).set_write_batch_size(10);
    let equals = |column: Expr| column.compare(Comparison::Eq, Expr::int64(81));
    assert_eq!(skipped(&interleaved(&DataType::Int64), properties, equals), 0);
}

#[test]
fn zeros_of_either_sign_and_nans_are_not_ruled_out() {
    let groups = [[-0.0, 1.0], [-1.0, 1.0], [-1.0, -f64::NAN]];
    let values: ArrayRef = Arc::new(Float64Array::from_iter_values(groups.iter().flat_map(|two| two.repeat(250))));
    let with = |comparison, value: f64| {
        move |column: Expr| column.compare(comparison, Expr::literal(Arc::new(Float64Array::from(vec![value]))))
    };
    for filter in [with(Comparison::Eq, 0.0), with(Comparison::Eq, f64::NAN), with(Comparison::Gt, 2.0)] {
        assert_eq!(skipped(&values, WriterProperties::builder(), filter), 2);
        let blooms = WriterProperties::builder().set_dictionary_enabled(false).set_bloom_filter_fpp(1e-6);
        assert_eq!(skipped(&values, blooms, filter), 0);
    }
}

#[test]
fn prefixes_and_negations_rule_out_row_groups() {
    let groups = [["aa", "ab"], ["ab", "ab"], ["a", "b"], ["abc", "abd"], ["ac", "b"]];
    let values: ArrayRef = Arc::new(StringViewArray::from_iter_values(groups.iter().flat_map(|two| two.repeat(250))));
    let starts = |column: Expr| {
        Call::new("starts_with", |args, _| Ok(Arc::new(starts_with(&args[0], &args[1])?)))
            .apply([column, Expr::string("ab")], DataType::Boolean)
    };
    let other = |column: Expr| column.in_list(Arc::new(StringViewArray::from(vec!["aa", "ab"]))).not();
    let counts = |properties: WriterPropertiesBuilder| {
        let negated = skipped(&values, properties.clone(), |column| starts(column).not());
        [skipped(&values, properties.clone(), starts), negated, skipped(&values, properties, other)]
    };
    assert_eq!(counts(WriterProperties::builder().set_dictionary_enabled(false)), [1, 2, 1]);
    assert_eq!(counts(WriterProperties::builder()), [2, 2, 2]);
}
