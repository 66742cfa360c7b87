use std::collections::{BTreeMap, BTreeSet};

use farro_expr::Comparison;
use farro_expr::aggregate::{AggregateFunction, Definition, Invocation, Phase};
use farro_expr::signature::Dialect;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Float64Type, Int64Type};

use super::*;
use crate::rel::{Aggregate, Measure};

fn measure(name: &str, args: Vec<Expr>) -> Measure {
    let types: Vec<_> = args.iter().map(|arg| arg.data_type().clone()).collect();
    Measure { function: AggregateFunction::plain(name, &types).unwrap(), args, distinct: false, filter: None }
}

fn resolve(name: &str, call: &Invocation) -> AggregateFunction {
    Definition::find(name, Dialect::Standard).unwrap().resolve(call).unwrap()
}

fn aggregate(input: Rel, keys: usize, grouping_sets: Vec<Vec<usize>>, measures: Vec<Measure>) -> Rel {
    let keys = (0..keys).map(|key| column(&input, key)).collect();
    Node::Aggregate(Aggregate { input, keys, grouping_sets, measures, sort_fallback: None }).into()
}

/// A function, the column that it reads, whether it is distinct, and whether it keeps only rows whose third column is
/// positive.
type Spec = (&'static str, Option<usize>, bool, bool);

fn reference((name, argument, distinct, filtered): Spec, rows: &[&Row]) -> Option<i64> {
    let rows = rows.iter().filter(|row| !filtered || row[2] > Some(0));
    let mut values: Vec<_> = rows.filter_map(|row| argument.map_or(Some(1), |at| row[at])).collect();
    if distinct || name == "approx_count_distinct" {
        values = values.into_iter().collect::<BTreeSet<_>>().into_iter().collect();
    }
    let (count, sum) = (values.len() as i64, values.iter().sum::<i64>());
    match name {
        "count" | "approx_count_distinct" => Some(count),
        "sum" => (count > 0).then_some(sum),
        "sum0" => Some(sum),
        "avg" => sum.checked_div(count),
        "min" => values.into_iter().min(),
        "max" => values.into_iter().max(),
        _ => unreachable!(),
    }
}

/// The columns are two keys and two integers, and then a fifth in the first key's form.
fn check(
    runners: &[Runner],
    rows: &[Row],
    form: Form,
    keys: usize,
    sets: &[Vec<usize>],
    specs: &[Spec],
) -> Vec<Metrics> {
    let (mut tables, forms) = (Tables::new(), [form, Form::Dictionary, Form::Int, Form::Int, form]);
    let input = bind(&mut tables, "t", rows, &forms);
    let measures = specs.iter().map(|&(name, argument, distinct, filtered)| Measure {
        distinct,
        filter: filtered.then(|| column(&input, 2).compare(Comparison::Gt, Expr::int64(0))),
        ..measure(name, argument.iter().map(|&at| column(&input, at)).collect())
    });
    let rel = aggregate(input.clone(), keys, sets.to_vec(), measures.collect());

    let mut expected = Vec::new();
    for (index, set) in (0..).zip(if sets.is_empty() { vec![(0..keys).collect()] } else { sets.to_vec() }) {
        let mut groups: BTreeMap<Row, Vec<&Row>> =
            set.is_empty().then(|| (vec![None; keys], Vec::new())).into_iter().collect();
        for row in rows {
            groups.entry((0..keys).map(|key| row[key].filter(|_| set.contains(&key))).collect()).or_default().push(row);
        }
        for (mut row, members) in groups {
            row.extend(
                specs.iter().map(|&spec| reference(spec, &members)).chain((!sets.is_empty()).then_some(Some(index))),
            );
            expected.push(row);
        }
    }
    let results =
        specs.iter().map(|spec| if let ("min" | "max", Some(at), ..) = spec { forms[*at] } else { Form::Int });
    let forms: Vec<_> =
        forms[..keys].iter().copied().chain(results).chain((!sets.is_empty()).then_some(Form::Int)).collect();
    let expected = sorted_lines(&to_batch(&expected, &forms));
    let check = |runner| {
        let (got, metrics) = run(runner, &rel, &tables).unwrap();
        assert_eq!(sorted_lines(&got), expected, "{form:?} by {keys} keys in {sets:?} of {specs:?} on {runner:?}");
        metrics
    };
    runners.iter().map(check).collect()
}

const PLAIN: [Spec; 10] = [
    ("count", None, false, false),
    ("count", None, false, true),
    ("count", Some(4), false, false),
    ("sum", Some(3), false, false),
    ("sum", Some(3), false, true),
    ("sum0", Some(2), false, false),
    ("avg", Some(3), false, false),
    ("min", Some(4), false, false),
    ("max", Some(4), false, true),
    ("approx_count_distinct", Some(4), false, false),
];
const DISTINCT: [Spec; 4] = [
    ("count", Some(3), true, false),
    ("sum", Some(3), true, false),
    ("avg", Some(2), true, true),
    ("count", Some(4), true, false),
];

#[test]
fn every_type_of_key_groups_as_a_map_does() {
    let mut random = seeded(1);
    for (form, keys, count) in
        FORMS.into_iter().flat_map(|form| [(form, 0, 0), (form, 1, 0), (form, 0, 90), (form, 1, 1500), (form, 2, 1500)])
    {
        check(&runners(), &random_rows(&mut random, count, &[7, 4, 9, 50, 30]), form, keys, &[], &PLAIN);
    }
}

#[test]
fn groups_are_kept_when_a_key_has_its_first_null() {
    let mut rows = random_rows(&mut seeded(4), 900, &[300, 4, 9, 50, 30]);
    rows.sort_by_key(|row| row[..2].contains(&None));
    for (form, keys) in FORMS.into_iter().zip([1, 2].into_iter().cycle()) {
        check(&runners(), &rows, form, keys, &[], &PLAIN);
    }
}

#[test]
fn distinct_filter_and_grouping_sets_combine() {
    let (mut random, mut forms) = (seeded(2), FORMS.into_iter().cycle());
    for sets in [vec![], vec![vec![0], vec![1]], vec![vec![0, 1], vec![0], vec![], vec![]]] {
        for (distinct, count) in [(0, 0), (0, 200), (2, 0), (2, 200), (4, 0), (4, 200)] {
            let (rows, specs) =
                (random_rows(&mut random, count, &[5, 3, 9, 12, 6]), [&PLAIN[..], &DISTINCT[..distinct]].concat());
            check(&runners(), &rows, forms.next().unwrap(), 2, &sets, &specs);
            check(&runners(), &rows, forms.next().unwrap(), 0, &[], &specs);
        }
    }
}

#[test]
fn distinct_counts_of_many_columns_cost_as_many_times_the_bytes_of_one() {
    for (runner, keys) in runners().iter().flat_map(|runner| [(runner, 0), (runner, 1)]) {
        let [few, many] = [6, 24].map(|width| {
            let rows = random_rows(&mut seeded(5), 1000, &[vec![1], vec![700; width]].concat());
            let mut tables = Tables::new();
            let input = bind(&mut tables, "t", &rows, &vec![Form::Int; 1 + width]);
            let specs = Vec::from_iter((1..=width).flat_map(|at| [("count", at, true), ("sum", at, false)]));
            let measures = specs
                .iter()
                .map(|&(name, at, distinct)| Measure { distinct, ..measure(name, vec![column(&input, at)]) });
            let rel = aggregate(input.clone(), keys, Vec::new(), measures.collect());
            let (got, metrics) = run(runner, &rel, &tables).unwrap();
            let expected = BTreeSet::from_iter(rows.iter().map(|row| &row[..keys])).into_iter().map(|key| {
                let members = Vec::from_iter(rows.iter().filter(|row| row.starts_with(key)));
                let results =
                    specs.iter().map(|&(name, at, distinct)| reference((name, Some(at), distinct, false), &members));
                key.iter().copied().chain(results).collect()
            });
            let expected = to_batch(&Vec::from_iter(expected), &vec![Form::Int; keys + specs.len()]);
            assert_eq!(sorted_lines(&got), sorted_lines(&expected));
            super::total(&metrics, &|step| step.bytes)
        });
        assert!(many < 5 * few, "{few} bytes, and then {many}");
    }
}

#[test]
fn spilling_changes_no_group() {
    let rows = random_rows(&mut seeded(3), 6000, &[4000, 2, 9, 50, 30]);
    let runners = [tight(&runners()[0]), tight(&runners()[1].clone().with_partitions(2))];
    for (form, specs) in [(Form::Int, &PLAIN[..]), (Form::Text, &PLAIN[..]), (Form::Nested, &DISTINCT[..])] {
        assert!(check(&runners, &rows, form, 2, &[], specs).iter().all(|metrics| spills(metrics) > 0));
    }
}

#[test]
fn integer_keys_survive_a_range_that_grows_both_ways_and_then_too_far() {
    let keys = [vec![0, 5], vec![-900, 3], vec![70_000, 5], vec![i64::MIN, 0], vec![i64::MAX, -900]];
    let batches: Vec<_> = keys
        .map(|keys| RecordBatch::try_from_iter([("k", Arc::new(Int64Array::from(keys)) as ArrayRef)]).unwrap())
        .into();
    let input = Node::Scan(scan_of("t", &batches[0].schema())).into();
    let tables = Tables::new().with_batches("t", batches[0].schema(), batches);
    let got = run(&runners()[0], &aggregate(input, 1, vec![], vec![measure("count", vec![])]), &tables).unwrap().0;
    assert_eq!(
        lines(&got),
        ["0|2", "5|2", "-900|2", "3|1", "70000|1", "-9223372036854775808|1", "9223372036854775807|1"]
    );
}

fn values(values: impl Array + 'static) -> Rel {
    Node::Values(RecordBatch::try_from_iter([("v", Arc::new(values) as ArrayRef)]).unwrap()).into()
}

const DEFAULT: &str = "";

/// One function over all of a column, which must come out the same however it is run.
fn total(input: &Rel, name: &str, overflow: &str) -> Result<String, String> {
    let mut measure = measure(name, vec![column(input, 0)]);
    let (types, options) =
        ([input.schema().field(0).data_type().clone()], [("overflow".into(), vec![overflow.into()])]);
    let options = if overflow == DEFAULT { &[] } else { &options[..] };
    measure.function = resolve(name, &Invocation { options, ..Invocation::new(&types) });
    let rel = aggregate(input.clone(), 0, vec![], vec![measure]);
    let [one, many] = runners().map(|runner| {
        run(&runner, &rel, &Tables::new()).map(|(rows, _)| lines(&rows).remove(0)).map_err(|error| error.to_string())
    });
    assert_eq!(one, many);
    one
}

#[test]
fn only_a_finished_sum_can_overflow() {
    let nines = 10i128.pow(38) - 1;
    let decimals = |all: Vec<i128>| values(Decimal128Array::from(all).with_precision_and_scale(38, 0).unwrap());
    assert_eq!(
        total(&values(Int64Array::from(vec![i64::MAX, 5, -7])), "sum", "ERROR").unwrap(),
        (i64::MAX - 2).to_string()
    );
    assert_eq!(
        total(&decimals(vec![nines, nines, nines, -nines, -nines, -1]), "sum", "ERROR").unwrap(),
        (nines - 1).to_string()
    );

    let (integers, wide) = (values(Int64Array::from(vec![i64::MAX, 2])), decimals(vec![-nines; 4]));
    assert!(total(&integers, "sum", "ERROR").unwrap_err().starts_with("sum: overflow"));
    assert_eq!(total(&integers, "sum", "SATURATE").unwrap(), i64::MAX.to_string());
    assert_eq!(total(&integers, "sum", "SILENT").unwrap(), (i64::MIN + 1).to_string());
    assert!(total(&wide, "sum", "ERROR").is_err());
    assert_eq!(total(&wide, "sum", "SATURATE").unwrap(), (-nines).to_string());
    assert_eq!(total(&wide, "sum", "SILENT").unwrap(), "null");
}

#[test]
fn a_decimal_average_rounds_half_away_from_zero() {
    let input = values(Decimal128Array::from([vec![-1], vec![0; 31]].concat()).with_precision_and_scale(5, 2).unwrap());
    assert_eq!(total(&input, "avg", "ERROR").unwrap(), "-0.000313");
}

#[test]
fn nan_is_the_greatest_float_and_all_zeros_and_nans_group_together() {
    let input = values(Float64Array::from(vec![-f64::NAN, 0.0, -0.0, f64::INFINITY, f64::NAN, -1.0]));
    assert_eq!(["min", "max"].map(|name| total(&input, name, DEFAULT).unwrap()), ["-1.0", "NaN"]);
    for runner in runners() {
        let got = run(&runner, &aggregate(input.clone(), 1, vec![], vec![measure("count", vec![])]), &Tables::new())
            .unwrap()
            .0;
        assert_eq!(sorted_lines(&got), ["-1.0|1", "0.0|2", "NaN|2", "inf|1"]);
    }
}

#[test]
fn booleans_and_any_value_skip_nulls() {
    let input = values(BooleanArray::from(vec![None, Some(true), Some(false)]));
    let got = ["bool_and", "bool_or", "any_value"].map(|name| total(&input, name, DEFAULT).unwrap());
    assert_eq!(got, ["false", "true", "true"]);
}

#[test]
fn variance_keeps_its_digits_far_from_zero_and_a_sketch_is_close() {
    let rows: Vec<Row> = (0..30_000).map(|value| vec![Some(1_000_000_000 + value)]).collect();
    let mut tables = Tables::new();
    let input = bind(&mut tables, "t", &rows, &[Form::Int]);
    let functions = ["var_pop", "std_dev", "approx_count_distinct"];
    let rel = aggregate(input.clone(), 0, vec![], functions.map(|name| measure(name, vec![column(&input, 0)])).into());
    for runner in runners() {
        let (got, n) = (run(&runner, &rel, &tables).unwrap().0, 30_000f64);
        for (at, exact) in [(n * n - 1.0) / 12.0, (n * (n + 1.0) / 12.0).sqrt()].into_iter().enumerate() {
            assert!((got.column(at).as_primitive::<Float64Type>().value(0) / exact - 1.0).abs() < 1e-9);
        }
        assert!((got.column(2).as_primitive::<Int64Type>().value(0) - 30_000).abs() < 750);
    }
}

#[test]
fn an_aggregate_that_a_plan_repeats_runs_once() {
    let (mut tables, rows) = (Tables::new(), random_rows(&mut seeded(9), 500, &[40]));
    let input = bind(&mut tables, "t", &rows, &[Form::Int]);
    let keys = vec![column(&input, 0)];
    let once: Rel = Node::Aggregate(Aggregate {
        input,
        keys,
        grouping_sets: Vec::new(),
        measures: Vec::new(),
        sort_fallback: None,
    })
    .into();
    let distinct: Vec<_> = rows.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    let expected = sorted_lines(&to_batch(&[&distinct[..], &distinct].concat(), &[Form::Int]));
    for runner in runners() {
        let (got, metrics) = run(&runner, &Node::Union(vec![once.clone(); 2]).into(), &tables).unwrap();
        assert_eq!(sorted_lines(&got), expected);
        assert_eq!(super::total(&metrics, &|step| if step.inputs.is_empty() { step.rows } else { 0 }), 500);
    }
}

#[test]
fn three_phases_give_what_one_does() {
    let mut tables = Tables::new();
    let input = bind(
        &mut tables,
        "t",
        &random_rows(&mut seeded(4), 2000, &[3, 5, 7, 900]),
        &[Form::Int, Form::Int, Form::Int, Form::Decimal],
    );
    let names = ["count", "sum", "sum0", "avg", "min", "max", "approx_count_distinct"];
    let step = |input: Rel, keys: usize, phase: Phase| {
        let measures = names.iter().enumerate().map(|(index, name)| {
            let arg = column(&input, if phase.takes_rows() { 3 } else { keys + 1 + index });
            let declared = Some(&DataType::Decimal128(34, 6));
            let types = [arg.data_type().clone()];
            Measure {
                function: resolve(name, &Invocation { phase, declared, ..Invocation::new(&types) }),
                args: vec![arg],
                distinct: false,
                filter: None,
            }
        });
        aggregate(input.clone(), keys, vec![], measures.collect())
    };
    let first = step(input.clone(), 3, Phase::InitialToIntermediate);
    let phased = step(step(first, 2, Phase::IntermediateToIntermediate), 1, Phase::IntermediateToResult);
    let whole = run(&runners()[0], &step(input, 1, Phase::InitialToResult), &tables).unwrap().0;
    for runner in runners() {
        assert_eq!(sorted_lines(&run(&runner, &phased, &tables).unwrap().0), sorted_lines(&whole));
    }
}
