//! Highway's vqsort, the fastest known sort of numbers. It has no nulls or strings, and its ties are in any order.

use farro_kernels::Level;
use farro_kernels::slice::sort::{SortKey, Sortable, sort, sort_to_indices};
use farro_kernels::spark::values::value_bytes;

use super::columns::*;
use super::{MILLION, ROWS, inputs};
use crate::race::{Race, Track};

unsafe extern "C" {
    fn vqsort_i32(keys: *mut i32, count: usize);
    fn vqsort_i64(keys: *mut i64, count: usize);
    fn vqsort_f64(keys: *mut f64, count: usize);
    /// Orders by the upper halves.
    fn vqsort_pairs(keys: *mut u128, count: usize);
    safe fn vqsort_stop_at_avx2();
}

type Vqsort<T> = unsafe extern "C" fn(*mut T, usize);

fn sorted<T>(mut keys: Vec<T>, vqsort: Vqsort<T>) -> Vec<T> {
    // SAFETY: each of the shim's sorts takes so many aligned keys of its type.
    unsafe { vqsort(keys.as_mut_ptr(), keys.len()) };
    keys
}

pub fn cases(track: &mut dyn Track) {
    if Level::current().unwrap() == Level::Avx2 {
        vqsort_stop_at_avx2();
    }
    for rows in [1024, ROWS, MILLION] {
        values(track, "i32", int32, rows, vqsort_i32);
        values(track, "i64", int64, rows, vqsort_i64);
        values(track, "f64", float64, rows, vqsort_f64);
        values(track, "i64 of 16 values", few_int64, rows, vqsort_i64);
        indices(track, "i32", int32, rows, |keys: &[i32]| {
            let words = keys.iter().zip(0..).map(|(&key, row)| i64::from(key) << 32 | row).collect();
            sorted(words, vqsort_i64).into_iter().map(|word| word as u32).collect()
        });
        indices(track, "i64", int64, rows, |keys: &[i64]| {
            let pairs = keys.iter().zip(0..).map(|(&key, row)| u128::from((key ^ i64::MIN) as u64) << 64 | row);
            sorted(pairs.collect(), vqsort_pairs).into_iter().map(|pair| pair as u32).collect()
        });
    }
}

fn numbers<T: Sortable>(column: Column, rows: usize) -> Vec<Vec<T>> {
    let inputs = inputs(&[(column, false)], rows);
    inputs.iter().map(|keys| bytemuck::cast_slice(value_bytes(&keys[0].values).unwrap()).to_vec()).collect()
}

fn values<T: Sortable + PartialEq>(track: &mut dyn Track, name: &str, column: Column, rows: usize, vqsort: Vqsort<T>) {
    let name = format!("vqsort, {rows} rows, values, {name}");
    if !track.wants(&name) {
        return;
    }
    let inputs = numbers::<T>(column, rows);
    let farro = |at: usize| {
        let mut values = inputs[at].clone();
        sort(&mut values, false).map(|()| values).unwrap()
    };
    Race::new(name, rows, inputs.len(), farro, |sorted| sorted)
        .peer("vqsort", |at| sorted(inputs[at].clone(), vqsort), |sorted| sorted)
        .run(track);
}

fn indices<T>(track: &mut dyn Track, name: &str, column: Column, rows: usize, vqsort: fn(&[T]) -> Vec<u32>)
where
    T: Sortable + PartialEq,
{
    let name = format!("vqsort, {rows} rows, indices, {name}");
    if !track.wants(&name) {
        return;
    }
    let inputs = numbers::<T>(column, rows);
    let farro = |at: usize| {
        let mut order = vec![0; rows];
        sort_to_indices(&[SortKey::numbers(&inputs[at])], &mut order).map(|()| (at, order)).unwrap()
    };
    let answer = |(at, order): (usize, Vec<u32>)| Vec::from_iter(order.iter().map(|&row| inputs[at][row as usize]));
    Race::new(name, rows, inputs.len(), farro, answer)
        .peer("vqsort", |at| (at, vqsort(&inputs[at])), answer)
        .run(track);
}
