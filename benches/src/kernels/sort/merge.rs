//! Merges of sorted runs. arrow-rs has no kernel for that, so its peers are what engines build from its parts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use arrow_row::Rows;
use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::ord::sort::{SortColumn, lexsort, lexsort_to_indices};
use farro_kernels::arrow::select::{concat::concat, interleave::interleave};
use farro_kernels::spark::size::BatchLimits;
use farro_kernels::spark::sort::{Merger, SortKeyEncoder, TopN};

use super::{Key, ROWS, converter, inputs};
use crate::race::{Race, Track};

const TOTAL_ROWS: usize = 16 * ROWS;

/// Each row as its run and its place in that.
type Picks = Vec<(usize, usize)>;

pub fn case(track: &mut dyn Track, name: String, keys: &[Key], count: usize) {
    if !track.wants(&name) {
        return;
    }
    let (all, len) = (inputs(keys, TOTAL_ROWS).remove(0), TOTAL_ROWS / count);
    let with_values = |values: &dyn Fn(usize) -> ArrayRef| {
        Vec::from_iter((0..all.len()).map(|key| SortColumn { values: values(key), options: all[key].options }))
    };
    let sorted = |run: usize| lexsort(&with_values(&|key| all[key].values.slice(run * len, len)), None).unwrap();
    let runs = Vec::from_iter((0..count).map(sorted));
    let parts = |key: usize| Vec::from_iter(runs.iter().map(|run| run[key].as_ref()));
    let answer = |picks: Picks| Vec::from_iter((0..all.len()).map(|key| interleave(&parts(key), &picks).unwrap()));

    let encoder = SortKeyEncoder::new(all.iter().map(|key| (key.values.data_type(), key.options.unwrap()))).unwrap();
    let converter = converter(&all);
    let rows = || Vec::from_iter(runs.iter().map(|run| converter.convert_columns(run).unwrap()));
    let sort_again = |_| lexsort_to_indices(&with_values(&|key| concat(&parts(key)).unwrap()), None).unwrap();
    Race::new(name, TOTAL_ROWS, 1, |_| merge(&encoder, &runs), |picks| answer(picks.concat()))
        .peer("arrow-row, heap", |_| by_heap(&rows()), answer)
        .peer("arrow-row, merge sort", |_| by_stable_sort(&rows()), answer)
        .peer("concat, sort", sort_again, |order| {
            answer(order.values().iter().map(|&row| (row as usize / len, row as usize % len)).collect())
        })
        .run(track);
}

fn merge(encoder: &SortKeyEncoder, runs: &[Vec<ArrayRef>]) -> Vec<Picks> {
    let mut merger = Merger::new(runs.len(), TopN::ALL);
    for (run, columns) in runs.iter().enumerate() {
        merger.feed(run, encoder.encode(columns).unwrap()).unwrap();
    }
    let pick = || Some(merger.pick(BatchLimits::new(ROWS, usize::MAX), |_, _| 8)).filter(|picks| !picks.is_empty());
    std::iter::from_fn(pick).collect()
}

fn by_heap(runs: &[Rows]) -> Picks {
    let mut heap = BinaryHeap::from_iter(runs.iter().enumerate().map(|(run, rows)| Reverse((rows.row(0), run, 0))));
    let mut picks = Vec::with_capacity(TOTAL_ROWS);
    while let Some(mut first) = heap.peek_mut() {
        let (_, run, row) = first.0;
        picks.push((run, row));
        if row + 1 < runs[run].num_rows() {
            first.0 = (runs[run].row(row + 1), run, row + 1);
        } else {
            PeekMut::pop(first);
        }
    }
    picks
}

/// The standard library's stable sort finds the runs and merges them.
fn by_stable_sort(runs: &[Rows]) -> Picks {
    let mut entries = Vec::with_capacity(TOTAL_ROWS);
    for (run, rows) in runs.iter().enumerate() {
        entries.extend(rows.iter().enumerate().map(|(row, key)| (key.data(), run as u32, row as u32)));
    }
    entries.sort_by_key(|entry| entry.0);
    entries.into_iter().map(|(_, run, row)| (run as usize, row as usize)).collect()
}
