//! Sorting, top-N and merging, against a stable sort in Spark's order or in arrow-rs's.

mod columns;
mod compat;
mod slices;

use std::cmp::Ordering;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, Int32Array, UInt32Array};
use farro_kernels::arrow::schema::{DataType, SortOptions};
use farro_kernels::arrow::select::take::take;
use farro_kernels::spark::size::BatchLimits;
use farro_kernels::spark::sort::{Merger, SortKeyEncoder, TopN};
use farro_kernels::{Error, Level};
use rand::Rng;

use self::compat::*;
use self::slices::*;
use crate::Random;
use crate::spark_values::{Column, column, keys, random_type, spark_order};
use crate::support::{at_every_level, properties};

properties! {
    a_sort_is_stable_and_in_sparks_order = 250,
    a_merge_is_a_stable_sort_of_its_runs = 100,
    a_merge_of_any_keys_is_their_stable_sort = 60,
    every_type_sorts_or_fails_as_in_arrow = 30,
    sorted_values_are_arrows = 150,
    indices_are_those_of_a_stable_sort = 400,
    runs_of_strings_sort_stably = 100,
    numbers_sort_and_merge_as_in_the_standard_library = 100,
}

fn random_top(rows: usize, rng: &mut Random) -> TopN {
    if rng.random() { TopN::ALL } else { TopN::new(rng.random_range(0..=rows + 1), rng.random()) }
}

fn truncate<T>(sorted: &mut Vec<T>, top: TopN, ties: impl Fn(&T, &T) -> bool) {
    let last = top.rows.checked_sub(1).and_then(|last| sorted.get(last)).filter(|_| top.with_ties);
    let tied = last.map_or(0, |last| sorted[top.rows..].iter().filter(|other| ties(last, other)).count());
    sorted.truncate(top.rows + tied);
}

fn a_sort_is_stable_and_in_sparks_order(rows: usize, rng: &mut Random) {
    let (rows, count) = (rows.min(300), rng.random_range(1..4));
    let mut key = |_| -> (Column, SortOptions) {
        let (data_type, descending) = (random_type(rng.random_range(0..2), true, rng), rng.random::<bool>());
        let nulls_first = if data_type.is_nested() { !descending } else { rng.random() };
        (if rng.random() { keys } else { column }(&data_type, rows, rng), SortOptions { descending, nulls_first })
    };
    let columns = Vec::from_iter((0..count).map(&mut key));
    let compare = |&a: &u32, &b: &u32| {
        let by_key = columns.iter().map(|((_, values), by)| spark_order(&values[a as usize], &values[b as usize], *by));
        by_key.fold(Ordering::Equal, Ordering::then)
    };
    let (top, mut expected) = (random_top(rows, rng), Vec::from_iter(0..rows as u32));
    expected.sort_by(compare);
    truncate(&mut expected, top, |a, b| compare(a, b).is_eq());
    let arrays = Vec::from_iter(columns.iter().map(|key| key.0.0.clone()));
    let encoder = SortKeyEncoder::new(columns.iter().map(|((array, _), by)| (array.data_type(), *by))).unwrap();
    at_every_level(|level| {
        let keys = encoder.encode(&arrays).unwrap();
        assert_eq!(keys.sort(top).unwrap(), expected, "{level}: {encoder:?}");
        let Some(last) = expected.last() else { return };
        let enters = |row: u32| compare(&row, last).is_lt() || (top.with_ties && compare(&row, last).is_eq());
        assert!(
            keys.before(keys.get(*last as usize), top.with_ties).iter().eq((0..rows as u32).map(enters)),
            "{level}"
        );
        let before = keys.before_row(&keys, *last as usize, top.with_ties).unwrap();
        assert!(before.iter().eq((0..rows as u32).map(enters)), "{level}");
    });
}

fn ints(values: &[i32]) -> [ArrayRef; 1] {
    [Arc::new(Int32Array::from(values.to_vec()))]
}

fn a_merge_is_a_stable_sort_of_its_runs(rows: usize, rng: &mut Random) {
    let (mut runs, spread) = (vec![Vec::new(); rng.random_range(1..9)], rng.random_range(1..300));
    for _ in 0..rows {
        let run = rng.random_range(0..runs.len());
        runs[run].push(rng.random_range(-spread..spread));
    }
    runs.iter_mut().for_each(|run| run.sort_unstable());
    let all = runs.iter().enumerate().flat_map(|(run, values)| values.iter().map(move |&value| (value, run)));
    let (top, mut expected) = (random_top(rows, rng), Vec::from_iter(all));
    expected.sort_unstable();
    truncate(&mut expected, top, |a, b| a.0 == b.0);
    let (batch_rows, most_rows, most_bytes) =
        (rng.random_range(1..200), rng.random_range(1..50), rng.random_range(0..200));
    let encoder = SortKeyEncoder::new([(&DataType::Int32, SortOptions::default())]).unwrap();
    at_every_level(|level| {
        let mut batches = Vec::from_iter(runs.iter().map(|run| run.chunks(batch_rows)));
        let (mut merger, mut current, mut merged) =
            (Merger::new(runs.len(), top), vec![&[][..]; runs.len()], Vec::new());
        let mut drained = Vec::from_iter(0..runs.len());
        loop {
            for run in drained {
                let Some(batch) = batches[run].next() else { continue };
                merger.feed(run, encoder.encode(&ints(batch)).unwrap()).unwrap();
                current[run] = batch;
            }
            let picks = merger.pick(BatchLimits::new(most_rows, most_bytes), |run, _| run + 1);
            let bytes = picks.iter().map(|(run, _)| run + 1).sum::<usize>();
            assert!(picks.len() == 1 || (picks.len() <= most_rows && bytes <= most_bytes));
            if picks.is_empty() {
                break;
            }
            merged.extend(picks.into_iter().map(|(run, row)| (current[run][row], run)));
            drained = Vec::from_iter(merger.drained());
        }
        assert_eq!(merged, expected, "{level}");
    });
}

/// Each run is one batch, long enough for several windows. A run that is out of order still yields each row once.
fn a_merge_of_any_keys_is_their_stable_sort(rows: usize, rng: &mut Random) {
    let (rows, count, is_sorted) = (rows * rng.random_range(1..12), rng.random_range(1..20), rng.random_ratio(9, 10));
    let keys = Vec::from_iter((0..rng.random_range(1..3)).map(|_| (columns::any(rows, rng), columns::options(rng))));
    let encoder = SortKeyEncoder::new(keys.iter().map(|(key, options)| (key.data_type(), *options))).unwrap();
    let encode = |rows: &[u32]| {
        let taken = |(key, _): &(ArrayRef, _)| take(key, &UInt32Array::from(rows.to_vec()), None).unwrap();
        encoder.encode(&Vec::from_iter(keys.iter().map(taken))).unwrap()
    };
    let stable_sort = |top| Level::Scalar.run(|| encode(&Vec::from_iter(0..rows as u32)).sort(top)).unwrap().unwrap();
    let mut runs = vec![Vec::new(); count];
    for row in if is_sorted { stable_sort(TopN::ALL) } else { (0..rows as u32).collect() } {
        runs[row as usize * count / rows].push(row);
    }
    let top = if is_sorted { random_top(rows, rng) } else { TopN::ALL };
    let expected = if is_sorted { stable_sort(top) } else { (0..rows as u32).collect() };
    at_every_level(|level| {
        let mut merger = Merger::new(count, top);
        for (run, rows) in runs.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            merger.feed(run, encode(rows)).unwrap();
        }
        let pick = || Some(merger.pick(BatchLimits::new(999, 999), |_, _| 0)).filter(|picks| !picks.is_empty());
        let mut merged = Vec::from_iter(std::iter::from_fn(pick).flatten().map(|(run, row)| runs[run][row]));
        if !is_sorted {
            merged.sort_unstable();
        }
        assert!(merged == expected, "{level}: {encoder:?}");
    });
}

#[test]
fn keys_of_different_encoders_do_not_meet() {
    let [up, down] = [false, true].map(|descending| {
        let encoder = SortKeyEncoder::new([(&DataType::Int32, SortOptions::new(descending, true))]).unwrap();
        encoder.encode(&ints(&[1])).unwrap()
    });
    assert!(matches!(up.before_row(&down, 0, true), Err(Error::Arrow(_))));
    assert!(matches!(up.before_row(&up, 1, true), Err(Error::IndexOutOfRange { .. })));
    let mut merger = Merger::new(2, TopN::ALL);
    merger.feed(0, up).unwrap();
    assert!(matches!(merger.feed(1, down), Err(Error::Arrow(_))));
}

#[test]
fn sorts_refuse_keys_of_the_wrong_shape_and_runs_out_of_turn() {
    assert!(matches!(SortKeyEncoder::new([]), Err(Error::LengthMismatch { .. })));
    let encoder = SortKeyEncoder::new([(&DataType::Int32, SortOptions::default()); 2]).unwrap();
    assert!(matches!(encoder.encode(&ints(&[1])), Err(Error::Arrow(_))));
    assert!(matches!(encoder.encode(&[ints(&[1]), ints(&[])].concat()), Err(Error::LengthMismatch { .. })));
    let keys = |values| encoder.encode(&[ints(values), ints(values)].concat()).unwrap();
    let mut merger = Merger::new(1, TopN::ALL);
    assert!(matches!(merger.feed(0, keys(&[])), Err(Error::LengthMismatch { .. })));
    merger.feed(0, keys(&[1])).unwrap();
    assert!([0, 1].into_iter().all(|run| matches!(merger.feed(run, keys(&[2])), Err(Error::InvalidArgument { .. }))));
}
