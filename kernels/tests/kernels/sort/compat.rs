//! `compat::sort`, against arrow-rs.

use farro_kernels::arrow::array::UInt32Array;
use farro_kernels::arrow::ord::sort as arrow;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::sort::*;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::columns;
use crate::Random;
use crate::any_array::{any_array, assert_same, every_type};
use crate::support::{NEWEST_ARROW, at_every_level};

fn any_limit(rows: usize, rng: &mut Random) -> Option<usize> {
    let limits = [0, 1, rng.random_range(0..20), rng.random_range(0..=rows / 4), rng.random_range(0..rows + 2)];
    limits.choose(rng).copied().filter(|_| rng.random())
}

pub fn every_type_sorts_or_fails_as_in_arrow(rows: usize, rng: &mut Random) {
    let (rows, types) = (rows.min(80), every_type(rng));
    // Earlier versions overflow on some runs.
    for data_type in types.iter().filter(|of| NEWEST_ARROW || !matches!(of, DataType::RunEndEncoded(..))) {
        let mut key =
            |data_type| SortColumn { values: any_array(data_type, rows, rng), options: Some(columns::options(rng)) };
        let (keys, limit) = ([key(data_type), key(&types[2])], any_limit(rows, rng));
        let check =
            |keys: &[SortColumn], ours: Result<UInt32Array, _>, theirs: Result<UInt32Array, _>| match (ours, theirs) {
                (Ok(ours), Ok(theirs)) if ours == theirs => {}
                (Ok(ours), Ok(theirs)) => {
                    let comparator = LexicographicalComparator::try_new(keys).unwrap();
                    let ties = |(&a, &b): (&u32, &u32)| comparator.compare(a as usize, b as usize).is_eq();
                    assert!(
                        ours.len() == theirs.len() && ours.values().iter().zip(theirs.values()).all(ties),
                        "{data_type}"
                    );
                }
                (Ok(_), Err(_)) if !NEWEST_ARROW => {}
                (ours, theirs) => assert_eq!(format!("{ours:?}"), format!("{theirs:?}"), "{data_type}"),
            };
        let SortColumn { values, options } = &keys[0];
        // arrow-rs panics on runs of values that it cannot sort.
        let alone = || arrow::sort_to_indices(values, *options, limit);
        let is_runs = matches!(data_type, DataType::RunEndEncoded(..));
        at_every_level(|_| {
            match sort_to_indices(values, *options, limit) {
                Err(_) if is_runs => assert!(sort(values, *options).is_err()),
                ours => check(&keys[..1], ours, alone()),
            }
            check(&keys, lexsort_to_indices(&keys, limit), arrow::lexsort_to_indices(&keys, limit));
        });
    }
}

pub fn sorted_values_are_arrows(rows: usize, rng: &mut Random) {
    let (values, options, limit) = (columns::any(rows, rng), Some(columns::options(rng)), any_limit(rows, rng));
    // A null key and the key of a null value tie, and differ only as data.
    let plain = |array| farro_kernels::spark::values::flatten(&array).unwrap();
    let all = plain(arrow::sort(&values, options).unwrap());
    let first = plain(arrow::sort_limit(&values, options, limit).unwrap());
    let keys = [SortColumn { values: values.clone(), options }];
    at_every_level(|level| {
        assert_eq!(sort(&values, options).unwrap().data_type(), values.data_type());
        assert_same(&plain(sort(&values, options).unwrap()), &all, level);
        assert_same(&plain(sort_limit(&values, options, limit).unwrap()), &first, level);
        assert_same(&plain(lexsort(&keys, limit).unwrap().remove(0)), &first, level);
    });
}

pub fn indices_are_those_of_a_stable_sort(rows: usize, rng: &mut Random) {
    // One short column goes to arrow-rs, which is not stable.
    let (rows, count) = (rows * rng.random_range(1..4), rng.random_range(if rows > 20 { 1 } else { 2 }..4));
    let key = |_| SortColumn { values: columns::any(rows, rng), options: Some(columns::options(rng)) };
    check_stable(&Vec::from_iter((0..count).map(key)), any_limit(rows, rng));
}

fn check_stable(keys: &[SortColumn], limit: Option<usize>) {
    let rows = keys[0].values.len();
    let (comparator, mut expected) =
        (LexicographicalComparator::try_new(keys).unwrap(), Vec::from_iter(0..rows as u32));
    expected.sort_by(|&a, &b| comparator.compare(a as usize, b as usize));
    expected.truncate(limit.unwrap_or(rows));
    let types = Vec::from_iter(keys.iter().map(|key| key.values.data_type()));
    at_every_level(|level| {
        assert!(lexsort_to_indices(keys, limit).unwrap().values() == &expected, "{level}: {types:?} {limit:?}");
    });
}

/// Long strings in sorted runs are merged by their prefixes.
pub fn runs_of_strings_sort_stably(rows: usize, rng: &mut Random) {
    let (rows, options, layouts) = (300 + rows, columns::options(rng), [DataType::Binary, DataType::BinaryView]);
    let strings = columns::in_runs(&columns::distinct(layouts.choose(rng).unwrap(), rows, rng), options, rng);
    let keys = [strings, columns::any(rows, rng)].map(|values| SortColumn { values, options: Some(options) });
    check_stable(&keys[..rng.random_range(1..=2)], any_limit(rows, rng));
}

#[test]
fn no_keys_and_keys_of_different_lengths_fail_as_in_arrow() {
    let key = |rows| SortColumn { values: std::sync::Arc::new(UInt32Array::from_value(1, rows)), options: None };
    for keys in [&[][..], &[key(2), key(3)]] {
        assert_eq!(lexsort(keys, None).unwrap_err().to_string(), arrow::lexsort(keys, None).unwrap_err().to_string());
    }
}
