//! The group `sort`: against each way in which arrow-rs can do the work.

mod columns;
mod merge;
#[cfg(vqsort)]
mod vqsort;

use arrow_row::{RowConverter, Rows, SortField};
use farro_kernels::arrow::array::{ArrayRef, UInt32Array};
use farro_kernels::arrow::ord::sort as arrow;
use farro_kernels::arrow::select::take::take;
use farro_kernels::compat::sort::{self as farro, SortColumn, SortOptions};
use rand::SeedableRng;
use rand::rngs::StdRng;

use self::columns::*;
use super::ROWS;
use crate::race::{Race, Track};

const MILLION: usize = 1 << 20;

/// A column, and whether it descends.
type Key = (Column, bool);

const ONE_KEY: &[(&str, Column)] = &[
    ("i32", int32),
    ("i64", int64),
    ("f64", float64),
    ("f64 prices", prices),
    ("dates", dates),
    ("timestamps", timestamps),
    ("nearly sorted timestamps", nearly_sorted),
    ("sorted timestamps", sorted_timestamps),
    ("i64 of 16 values", few_int64),
    ("booleans", booleans),
    ("i64 with nulls", nullable_int64),
    ("decimal(15)", money),
    ("decimal(38)", wide_decimals),
    ("short strings", words),
    ("sorted strings", sorted_words),
    ("URLs", urls),
    ("short views", word_views),
    ("URL views", url_views),
    ("comment views", comments),
    ("views of 7 values", ship_modes),
    ("dictionary", dictionary),
];

const SEVERAL_KEYS: &[(&str, &[Key])] = &[
    ("date, i32", &[(dates, false), (int32, false)]),
    ("dictionary, f64 desc", &[(dictionary, false), (float64, true)]),
    ("7 values, date, decimal desc", &[(ship_modes, false), (dates, false), (money, true)]),
    ("date desc, nullable, string", &[(dates, true), (nullable_int64, false), (words, false)]),
];

fn one_key(names: &[&str]) -> impl Iterator<Item = &'static (&'static str, Column)> {
    ONE_KEY.iter().filter(|(name, _)| names.contains(name))
}

fn whole_sorts(track: &mut dyn Track, rows: usize) {
    for &(name, column) in ONE_KEY {
        indices(track, format!("{rows} rows, indices, {name}"), &[(column, false)], rows, None);
    }
    for (name, keys) in SEVERAL_KEYS {
        indices(track, format!("{rows} rows, keys, {name}"), keys, rows, None);
    }
    let numbers = ["i32", "i64", "f64", "sorted timestamps", "i64 of 16 values", "i64 with nulls", "decimal(15)"];
    for &(name, column) in one_key(&numbers) {
        values(track, format!("{rows} rows, values, {name}"), column, rows);
    }
}

/// The batches that a filter leaves, and Highway's vqsort if it is built in.
pub fn extra(track: &mut dyn Track) {
    [16, 100].into_iter().for_each(|rows| whole_sorts(track, rows));
    #[cfg(vqsort)]
    vqsort::cases(track);
}

pub fn cases(track: &mut dyn Track) {
    [1024, ROWS, MILLION].into_iter().for_each(|rows| whole_sorts(track, rows));
    for (rows, limit) in [(ROWS, 10), (ROWS, 3000), (MILLION, 1000)] {
        for &(name, column) in one_key(&["i64", "f64 prices", "sorted timestamps", "short strings", "URL views"]) {
            indices(track, format!("{rows} rows, top {limit}, {name} desc"), &[(column, true)], rows, Some(limit));
        }
        for (name, keys) in &SEVERAL_KEYS[..2] {
            indices(track, format!("{rows} rows, top {limit}, {name}"), keys, rows, Some(limit));
        }
    }
    for runs in [2, 16] {
        for &(name, column) in one_key(&["timestamps", "comment views"]) {
            merge::case(track, format!("merge {runs} runs, {name}"), &[(column, false)], runs);
        }
        merge::case(track, format!("merge {runs} runs, {}", SEVERAL_KEYS[0].0), SEVERAL_KEYS[0].1, runs);
    }
}

/// So many inputs that no branch predictor learns them.
fn inputs(keys: &[Key], rows: usize) -> Vec<Vec<SortColumn>> {
    let mut rng = StdRng::seed_from_u64(rows as u64);
    let mut key = |&(column, descending): &Key| SortColumn {
        values: column(rows, &mut rng),
        options: Some(SortOptions { descending, nulls_first: !descending }),
    };
    (0..(8 * ROWS).div_ceil(rows).min(512)).map(|_| keys.iter().map(&mut key).collect()).collect()
}

fn arrays(keys: &[SortColumn]) -> Vec<ArrayRef> {
    keys.iter().map(|key| key.values.clone()).collect()
}

fn converter(keys: &[SortColumn]) -> RowConverter {
    let field = |key: &SortColumn| SortField::new_with_options(key.values.data_type().clone(), key.options.unwrap());
    RowConverter::new(keys.iter().map(field).collect()).unwrap()
}

/// The first rows in the order of their bytes.
fn sort_rows(rows: &Rows, limit: Option<usize>) -> UInt32Array {
    let mut entries = Vec::from_iter(rows.iter().zip(0u32..));
    match limit {
        Some(limit) => arrow::partial_sort(&mut entries, limit, |a, b| a.0.cmp(&b.0)),
        None => entries.sort_unstable_by(|a, b| a.0.cmp(&b.0)),
    }
    UInt32Array::from_iter_values(entries[..limit.unwrap_or(entries.len())].iter().map(|entry| entry.1))
}

/// arrow-rs leaves the order of ties open, so the answer is the keys in the order of the indices.
fn indices(track: &mut dyn Track, name: String, keys: &[Key], rows: usize, limit: Option<usize>) {
    if !track.wants(&name) {
        return;
    }
    let inputs = &inputs(keys, rows);
    let (converter, columns) = (converter(&inputs[0]), Vec::from_iter(inputs.iter().map(|keys| arrays(keys))));
    let answer = |(at, order): (usize, UInt32Array)| {
        Vec::from_iter(columns[at].iter().map(|column| take(column, &order, None).unwrap()))
    };
    // With one key, this is `sort_to_indices`.
    let peer = if keys.len() == 1 { "sort_to_indices" } else { "lexsort_to_indices" };
    Race::new(name, rows, inputs.len(), |at| (at, farro::lexsort_to_indices(&inputs[at], limit).unwrap()), answer)
        .peer(peer, |at| (at, arrow::lexsort_to_indices(&inputs[at], limit).unwrap()), answer)
        .peer("arrow-row", |at| (at, sort_rows(&converter.convert_columns(&columns[at]).unwrap(), limit)), answer)
        .run(track);
}

fn values(track: &mut dyn Track, name: String, column: Column, rows: usize) {
    if !track.wants(&name) {
        return;
    }
    let inputs = Vec::from_iter(inputs(&[(column, false)], rows).into_iter().map(|keys| keys[0].values.clone()));
    Race::new(name, rows, inputs.len(), |at| farro::sort(&inputs[at], None).unwrap(), |sorted| sorted)
        .peer("sort", |at| arrow::sort(&inputs[at], None).unwrap(), |sorted| sorted)
        .run(track);
}
