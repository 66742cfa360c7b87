//! Which rows an expression is evaluated on, and how often. A function of our own keeps the record.

use std::sync::{Arc, Mutex};

use farro_kernels::arrow::array::builder::{LargeListBuilder, MapBuilder, StringBuilder};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Int32Type;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::arrow::string::like::like;
use farro_plan::ScalarFunction;
use proptest::prelude::*;

use crate::*;

/// The rows of a plan, and the values that it passed to `spy`, which returns its argument.
fn spied(rel: Value, deterministic: bool) -> (String, Vec<i32>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    let spy = ScalarFunction::new("spy", [DataType::Int32], DataType::Int32, move |args, _| {
        record.lock().unwrap().extend(args[0].as_primitive::<Int32Type>().iter().flatten());
        Ok(args[0].clone())
    });
    let functions = Functions::default().with(if deterministic { spy.deterministic() } else { spy });
    let rows = run(&load_with(rel, &functions).unwrap(), &Tables::new()).unwrap().join("; ");
    let mut seen = seen.lock().unwrap().clone();
    seen.sort();
    (rows, seen)
}

fn numbers() -> Value {
    table("i32?", "1; 2; 3; null")
}

#[test]
fn a_branch_sees_only_the_rows_that_reach_it() {
    let cases: [(_, &[i32]); 5] = [
        ("if(gt($0, 1::i32), spy($0), 0::i32)", &[2, 3]),
        ("if(gt($0, 1::i32), 0::i32, spy($0))", &[1]),
        ("coalesce(nullif($0, 2::i32), spy($0))", &[2]),
        ("and(lt($0, 3::i32), gt(spy($0), 0::i32))", &[1, 2]),
        ("or(lt($0, 3::i32), gt(spy($0), 0::i32))", &[3]),
    ];
    for (expression, expected) in cases {
        assert_eq!(spied(project(numbers(), [expression]), true).1, expected, "{expression}");
    }
}

#[test]
fn a_constant_that_fails_does_so_only_when_a_row_reaches_it() {
    let guarded = |bound| project(numbers(), [format!("if(gt($0, {bound}::i32), divide(1::i32, 0::i32), $0)")]);
    assert_eq!(rows(guarded(3)), "1, 1; 2, 2; 3, 3; null, null");
    assert!(failure(guarded(2)).starts_with("divide"));
    assert_eq!(rows(project(table("i32", ""), ["cast('x'::str, i32)"])), "");
}

#[test]
fn an_operand_after_a_null_one_cannot_fail() {
    let sum = |rows| project(table("i32?, i32", rows), ["add($0, divide(6::i32, $1))"]);
    assert_eq!(rows(sum("null, 0; 1, 2")), "1, 2, 4; null, 0, null");
    assert!(failure(sum("null, 0; 1, 0")).starts_with("divide"));
}

#[test]
fn an_error_shows_the_values_that_caused_it() {
    assert_eq!(failure(project(table("i8", "1; 100"), ["add($0, 28::i8)"])), "add: integer overflow on 100 and 28");
}

#[test]
fn a_common_subexpression_is_computed_once() {
    let expressions = ["if(gt($0, 2::i32), spy($0), 0::i32)", "add(spy($0), spy($0))"];
    assert_eq!(
        spied(project(numbers(), expressions), true),
        ("1, 0, 2; 2, 0, 4; 3, 3, 6; null, 0, null".into(), vec![1, 2, 3])
    );
    let conjuncts = "and(gt($0, 1::i32), lt(spy($0), 3::i32), gt(spy($0), 0::i32))";
    assert_eq!(spied(filter(numbers(), conjuncts), true), ("2".into(), vec![2, 3]));
}

#[test]
fn only_a_deterministic_function_is_folded_or_shared() {
    let twice = || project(table("i32", "1; 2"), ["spy(7::i32)", "spy($0)", "spy($0)"]);
    assert_eq!(spied(twice(), true).1, [1, 2, 7]);
    assert_eq!(spied(twice(), false).1, [1, 1, 2, 2, 7, 7]);
    assert_eq!(spied(filter(project(numbers(), ["spy($0)"]), "gt($1, 2::i32)"), false), ("3, 3".into(), vec![1, 2, 3]));
}

#[test]
fn a_volatile_call_meets_each_row_once_in_a_batch_that_is_halved() {
    let expressions =
        ["if(gt($0, 1::i32), spy($0), 0::i32)", "divide(12::i32, subtract(5::i32, $0))", "spy(negate($0))"];
    // The filter keeps the fetch above the projection.
    let input = filter(project(table("i32", "1; 2; 3; 4; 5; 6"), expressions), "lt($3, 0::i32)");
    let (rows, seen) = spied(json!({"fetch": {"input": input, "count": 4}}), false);
    assert_eq!(rows, "1, 0, 3, -1; 2, 2, 4, -2; 3, 3, 6, -3; 4, 4, 12, -4");
    assert_eq!(seen, [-4, -3, -2, -1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_branch_that_a_volatile_condition_takes_on_every_row_gives_a_value_for_each() {
    let expression = "sqrt(if(gt(spy($0), 0::i32), 4::fp64, 9::fp64))";
    assert_eq!(spied(project(table("i32", "1; 2"), [expression]), false), ("1, 2.0; 2, 2.0".into(), vec![1, 2]));
}

#[test]
fn a_function_that_breaks_its_contract_is_an_error() {
    let short = ScalarFunction::new("short", [], DataType::Int32, |_, _| Ok(Arc::new(Int32Array::from(vec![1]))));
    let plan = load_with(project(numbers(), ["short()"]), &Functions::default().with(short)).unwrap();
    let error = run(&plan, &Tables::new()).unwrap_err().to_string();
    assert_eq!(error, "short: it returned 1 values of Int32 in place of 4 of Int32");
}

#[test]
fn a_function_takes_and_gives_nested_values_in_its_own_layout() {
    let mut map = MapBuilder::new(None, StringBuilder::new(), StringBuilder::new());
    map.keys().append_value("key");
    map.values().append_value("value");
    map.append(true).unwrap();
    let mut list = LargeListBuilder::new(StringBuilder::new());
    list.append_value([Some("a"), None]);
    let pair = StructArray::try_from(vec![("name", Arc::new(StringArray::from(vec!["b"])) as ArrayRef)]).unwrap();
    for value in [Arc::new(map.finish()) as ArrayRef, Arc::new(list.finish()), Arc::new(pair)] {
        let (of, made, expected) = (value.data_type().clone(), value.clone(), value.clone());
        let make = ScalarFunction::new("make", [], of.clone(), move |_, _| Ok(made.clone()));
        let is_same = ScalarFunction::new("is_same", [of], DataType::Boolean, move |args, _| {
            Ok(Arc::new(BooleanArray::from(vec![*args[0] == *expected])))
        });
        let functions = Functions::default().with(make).with(is_same);
        let plan = load_with(project(table("i32", "1"), ["is_same(make())"]), &functions).unwrap();
        assert_eq!(run(&plan, &Tables::new()).unwrap(), ["1, true"]);
    }
}

fn one_column(column: ArrayRef) -> Tables {
    let batch = RecordBatch::try_from_iter([("f0", column)]).unwrap();
    Tables::new().with_batches("t", batch.schema(), vec![batch])
}

#[test]
fn a_dictionary_gives_the_answers_of_its_values() {
    let keys = Int32Array::from(vec![Some(0), None, Some(2), Some(0), Some(2)]);
    let tables =
        one_column(Arc::new(DictionaryArray::new(keys, Arc::new(StringViewArray::from(vec!["1", "unused", "22"])))));
    let expressions = ["cast($0, i32)", "coalesce($0, 'none'::str)", "is_null(upper($0))", "like($0, '_2'::str)"];
    let rows = run(&load(project(named("t", "str?"), expressions)).unwrap(), &tables).unwrap();
    assert_eq!(rows[..3], ["1, 1, 1, false, false", "null, null, none, true, null", "22, 22, 22, false, true"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(200) })]

    #[test]
    fn like_agrees_with_arrow(texts in prop::collection::vec(prop::option::weighted(0.9, "[abé]{0,24}"), 1..60), pattern in "(%|%|_|a|ab|bba|é){0,6}") {
        let texts = StringViewArray::from_iter(texts);
        let expected: BooleanArray = like(&texts, &StringViewArray::new_scalar(&pattern)).unwrap();
        let plan = load(emit(project(named("t", "str?"), [format!("like($0, '{pattern}'::str)")]), &[1])).unwrap();
        let expected: Vec<_> = expected.iter().map(|matches| matches.map_or("null".into(), |matches| matches.to_string())).collect();
        prop_assert_eq!(run(&plan, &one_column(Arc::new(texts))).unwrap(), expected);
    }
}

#[test]
fn the_calendar_agrees_with_chrono() {
    use chrono::{Datelike, Months, NaiveDate};
    let dates: Vec<_> =
        (-800_000..800_000).step_by(367).map(|days| NaiveDate::from_epoch_days(days).unwrap()).collect();
    let days = farro_kernels::arrow::array::Date32Array::from_iter_values(dates.iter().map(NaiveDate::to_epoch_days));
    let parts = ["YEAR", "MONTH", "DAY", "DAY_OF_YEAR", "ISO_YEAR", "ISO_WEEK"]
        .map(|part| format!("extract({part}::enum, $0)"));
    let plan = load(project(named("t", "date"), parts.into_iter().chain(["add($0, P1Y1M::iyear)".into()]))).unwrap();
    let expected = dates.iter().map(|date| {
        let (week, later) = (date.iso_week(), *date + Months::new(13));
        format!(
            "{date}, {}, {}, {}, {}, {}, {}, {later}",
            date.year(),
            date.month(),
            date.day(),
            date.ordinal(),
            week.year(),
            week.week()
        )
    });
    assert_eq!(run(&plan, &one_column(Arc::new(days))).unwrap(), expected.collect::<Vec<_>>());
}
