//! `slice::sort`, against the standard library.

use std::cmp::Ordering;

use bytemuck::{cast_slice, pod_collect_to_vec};
use farro_kernels::Error;
use farro_kernels::slice::Bitmap;
use farro_kernels::slice::sort::{SortKey, Sortable, merge, sort, sort_to_indices};
use rand::Rng;

use super::columns;
use crate::Random;
use crate::guard::Guarded;
use crate::support::at_every_level;

pub fn numbers_sort_and_merge_as_in_the_standard_library(rows: usize, rng: &mut Random) {
    match rng.random_range(0..8) {
        0 => check(rows, i8::cmp, rng),
        1 => check(rows, u16::cmp, rng),
        2 => check(rows, i32::cmp, rng),
        3 => check(rows, u64::cmp, rng),
        4 => check(rows, i64::cmp, rng),
        5 => check(rows, i128::cmp, rng),
        6 => check(rows, f32::total_cmp, rng),
        _ => check(rows, f64::total_cmp, rng),
    }
}

fn check<T: Sortable + farro_kernels::Pod>(rows: usize, ascending: fn(&T, &T) -> Ordering, rng: &mut Random) {
    let (rows, descending) = (rows * rng.random_range(1..12), rng.random());
    let order = |a: &T, b: &T| if descending { ascending(b, a) } else { ascending(a, b) };
    let values: Vec<T> = pod_collect_to_vec(&columns::numbers(size_of::<T>(), rows, rng));
    let (mut expected, mut runs) = (values.clone(), vec![Vec::new(); rng.random_range(1..19)]);
    expected.sort_by(order);
    for &value in &expected {
        let run = rng.random_range(0..runs.len());
        runs[run].push(value);
    }
    let is_right = |sorted: &[T]| cast_slice::<T, u8>(sorted) == cast_slice::<T, u8>(&expected);
    at_every_level(|level| {
        for input in [&values, &Vec::from_iter(expected.iter().rev().copied())] {
            let mut sorted = Guarded::new(input);
            sort(&mut sorted, descending).unwrap();
            assert!(is_right(&sorted), "{level}");
        }
        let mut merged = Guarded::output(rows);
        merge(&Vec::from_iter(runs.iter().map(Vec::as_slice)), descending, &mut merged).unwrap();
        assert!(is_right(&merged), "{level}");
        let (values, mut first) = (Guarded::new(&values), Guarded::output(rows / 9));
        let options = farro_kernels::compat::sort::SortOptions::new(descending, true);
        sort_to_indices(&[SortKey::numbers(&values).with_options(options)], &mut first).unwrap();
        assert!(
            first.iter().zip(&expected).all(|(&row, value)| order(&values[row as usize], value).is_eq()),
            "{level}"
        );
    });
}

#[test]
fn sorts_of_slices_refuse_lengths_that_disagree() {
    let (two, three) = (SortKey::numbers(&[1, 2]), SortKey::numbers(&[1, 2, 3]));
    let results = [
        sort_to_indices(&[], &mut []),
        sort_to_indices(&[two, three], &mut [0]),
        sort_to_indices(&[two], &mut [0; 3]),
        two.with_validity(Bitmap::new(&[0], 0, 3).unwrap()).map(drop),
        merge(&[&[1], &[2]], false, &mut [0]),
    ];
    assert!(results.iter().all(|result| matches!(result, Err(Error::LengthMismatch { .. }))));
}

#[test]
fn a_long_column_of_many_small_ties_sorts_stably() {
    let values =
        Vec::from_iter((0..70_000u64).map(|row| (row % 23_000).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ (row % 3)));
    let (mut expected, mut order) = (Vec::from_iter(0..values.len() as u32), vec![0; values.len()]);
    expected.sort_by_key(|&row| values[row as usize]);
    at_every_level(|level| {
        sort_to_indices(&[SortKey::numbers(&values)], &mut order).unwrap();
        assert!(order == expected, "{level}");
    });
}
