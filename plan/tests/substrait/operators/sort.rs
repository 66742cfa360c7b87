//! Sorts and top-N, against the standard library's sort.

use std::cmp::Ordering;

use farro_kernels::arrow::array::cast::AsArray;
use rand::Rng;

use super::*;

fn compare(a: &Row, b: &Row, options: &[SortOptions]) -> Ordering {
    let by_key = options.iter().enumerate().map(|(key, options)| match (a[key], b[key]) {
        (Some(a), Some(b)) => {
            if options.descending {
                b.cmp(&a)
            } else {
                a.cmp(&b)
            }
        }
        (a, b) if options.nulls_first => a.is_some().cmp(&b.is_some()),
        (a, b) => a.is_none().cmp(&b.is_none()),
    });
    by_key.fold(Ordering::Equal, Ordering::then)
}

#[test]
fn every_type_sorts_in_every_direction_in_memory_and_on_disk() {
    let mut random = seeded(1);
    for form in FORMS {
        let options = [(); 2].map(|()| SortOptions::new(random.random(), random.random()));
        let (mut rows, forms) = (random_rows(&mut random, 3000, &[20, 500]), [form, Form::Text]);
        let (input, tables) = bind(&rows, &forms);
        let rel = sort(input, &options);
        rows.sort_by(|a, b| compare(a, b, &options));
        for (runner, spilled) in runners().iter().flat_map(|runner| [(runner.clone(), false), (tight(runner), true)]) {
            let (got, metrics) = run(&runner, &rel, &tables).unwrap();
            assert_eq!(lines(&got), lines(&to_batch(&rows, &forms)), "{form:?} {options:?} on {runner:?}");
            assert_eq!(spills(&metrics) > 0, spilled);
        }
    }
}

#[test]
fn more_runs_than_one_merge_takes_stay_stable() {
    let mut rows = random_rows(&mut seeded(2), 40_000, &[50, 30_000]);
    let (input, tables) = bind(&rows, &[Form::Int; 2]);
    rows.sort_by_key(|row| row[0]);
    let (got, metrics) = run(&tight(&runners()[0]), &sorted(input), &tables).unwrap();
    assert_eq!(got.columns(), to_batch(&rows, &[Form::Int; 2]).columns());
    assert!(spills(&metrics) > 40);
}

#[test]
fn a_table_of_many_columns_spills() {
    let (mut rows, forms) = (random_rows(&mut seeded(4), 300, &[1000; 1500]), [Form::Int; 1500]);
    let (input, tables) = bind(&rows, &forms);
    rows.sort_by_key(|row| row[0]);
    let (got, metrics) = run(&runners()[0].clone().with_memory_limit(4 << 20), &sorted(input), &tables).unwrap();
    assert!(spills(&metrics) > 1 && got.columns() == to_batch(&rows, &forms).columns());
}

#[test]
fn a_long_row_shortens_only_the_batch_that_it_is_in() {
    const MAX_BYTES: usize = 16 << 20;
    let long = "x".repeat(MAX_BYTES / 3);
    let text = |key: i64| if (100..104).contains(&key) { &long[..] } else { "short" };
    let part = |first: i64| {
        let keys = Vec::from_iter((first..6000).step_by(2));
        let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values(keys.iter().map(|&key| text(key))));
        RecordBatch::try_from_iter([("c0", Arc::new(Int64Array::from(keys)) as ArrayRef), ("c1", texts)]).unwrap()
    };
    // One thread has one run, and several have runs to merge.
    let tables = Tables::new().with_batches("a", part(0).schema(), vec![part(0)]).with_batches(
        "b",
        part(1).schema(),
        vec![part(1)],
    );
    let inputs = ["a", "b"].map(|name| read(name, &[Form::Int, Form::Text]));
    let rel = sorted(json!({"set": {"op": "SET_OP_UNION_ALL", "inputs": inputs}}));
    for runner in runners() {
        let query = start(&runner, &rel, &tables).unwrap();
        let batches = query.collect::<Result<Vec<_>>>().unwrap();
        let bytes =
            |batch: &RecordBatch| 24 * batch.num_rows() + batch.column(1).as_string_view().total_buffer_bytes_used();
        assert!(batches.len() < 9 && batches.iter().all(|batch| bytes(batch) <= MAX_BYTES));
        let got = concat_batches(batches[0].schema_ref(), &batches).unwrap();
        assert!(got.column(1).as_string_view().iter().eq((0..6000).map(|key| Some(text(key)))));
    }
}

#[test]
fn top_n_is_the_start_of_the_full_sort() {
    let mut rows = random_rows(&mut seeded(3), 5000, &[400]);
    let options = [SortOptions::new(true, false)];
    let (input, tables) = bind(&rows, &[Form::Text]);
    rows.sort_by(|a, b| compare(a, b, &options));
    for (offset, limit) in [(0, 0), (3, 0), (0, 1), (5, 30), (2000, 100), (4990, 100), (6000, 1)] {
        for (with_ties, runner) in [false, true].into_iter().flat_map(|ties| runners().map(|runner| (ties, runner))) {
            let (start, mut end) = (offset.min(rows.len()), (offset + limit).min(rows.len()));
            while with_ties && limit > 0 && end < rows.len() && rows[end] == rows[end - 1] {
                end += 1;
            }
            let [offset_expr, count] = [offset, limit].map(|rows| expr(&format!("{rows}::i64")));
            let mode = if with_ties { "FETCH_MODE_WITH_TIES" } else { "FETCH_MODE_ROWS_ONLY" };
            let rel = json!({"topN": {"input": input, "sorts": sort_keys(&options), "offset": offset_expr, "count": count, "mode": mode}});
            let (got, metrics) = run(&runner, &rel, &tables).unwrap();
            assert_eq!(lines(&got), lines(&to_batch(&rows[start..end], &[Form::Text])), "{offset} {limit} {with_ties}");
            assert!(metrics.inputs[0].operator.starts_with("TopN"));
        }
    }
}

#[test]
fn nan_sorts_last_and_the_zeros_tie() {
    let floats: ArrayRef = Arc::new(Float64Array::from(vec![-f64::NAN, 0.0, f64::INFINITY, -0.0, -1.0]));
    let batch = RecordBatch::try_from_iter([("c0", floats)]).unwrap();
    let (rel, tables) =
        (sorted(read("t", &[Form::Float])), Tables::new().with_batches("t", batch.schema(), vec![batch]));
    assert_eq!(lines(&run(&runners()[0], &rel, &tables).unwrap().0), ["-1.0", "0.0", "-0.0", "inf", "NaN"]);
}

#[test]
fn a_top_n_hides_no_error_in_a_row_that_it_does_not_want() {
    let rows = Vec::from_iter((0..5000).map(|at| vec![Some(at), Some(at - 4999)]));
    let (input, tables) = bind(&rows, &[Form::Int; 2]);
    let quotient = expr("divide($0, $1)");
    let projected = json!({"project": {"input": input, "expressions": [quotient]}});
    let filtered = json!({"filter": {"input": input, "condition": expr("lte(divide($0, $1), 0::i64)")}});
    let first = sort_keys(&[SortOptions::default()]).remove(0);
    let second = json!({"expr": quotient, "direction": first["direction"]});
    for (input, sorts) in [(projected, json!([first])), (filtered, json!([first])), (input, json!([first, second]))] {
        let rel = json!({"fetch": {"input": {"sort": {"input": input, "sorts": sorts}}, "count": 1}});
        let error = run(&runners()[0], &rel, &tables).unwrap_err().to_string();
        assert!(error.starts_with("divide"), "{error}");
    }
}
