//! The loops that list a join's pairs of probe rows and build rows.

use super::Cursor;
use super::chains::CACHED_IDS;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::{Kernel, Simd, Vector};
use crate::slice::table::prefetch;
use crate::writer::Writer;

/// The pairs of the probe rows from `start` on, where each id has one of `rows`.
pub(super) struct UniquePairs<'a> {
    pub rows: &'a [u32],
    pub ids_are_rows: bool,
    pub ids: &'a [u32],
    pub start: u32,
}

impl Kernel for UniquePairs<'_> {
    type Output = Result<[Vec<u32>; 2]>;

    fn scalar(self) -> Self::Output {
        let pair = |(at, &id)| Some((self.start + at as u32, *self.rows.get(id as usize)?));
        let (probe, build) = self.ids.iter().enumerate().filter_map(pair).unzip();
        Ok([probe, build])
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Self::Output {
        let Self { rows, ids_are_rows, ids, start } = self;
        let mut words = vec![0; ids.len().div_ceil(BLOCK)];
        for (ids, word) in ids.chunks(BLOCK).zip(&mut words) {
            *word = Vector::below(simd, ids, rows.len() as u32);
        }
        let (pairs, (blocks, tail)) = (crate::bitmap::count_ones(&words), ids.as_chunks::<BLOCK>());
        let (mut probe, mut build) = (vec![0; pairs + BLOCK], vec![0; pairs + BLOCK]);
        let (mut probe_rows, mut build_ids) = (Writer::over(&mut probe), Writer::over(&mut build));
        let mut numbers: [u32; BLOCK] = std::array::from_fn(|row| start.wrapping_add(row as u32));
        for (ids, &word) in blocks.iter().zip(&words) {
            simd.compress(&numbers, word, &mut probe_rows);
            simd.compress(ids, word, &mut build_ids);
            for number in &mut numbers {
                *number = number.wrapping_add(BLOCK as u32);
            }
        }
        for row in SetBits(words.get(blocks.len()).copied().unwrap_or(0)) {
            probe_rows.push(numbers[row]);
            build_ids.push(tail[row]);
        }
        probe.truncate(pairs);
        build.truncate(pairs);
        if !ids_are_rows {
            for id in &mut build {
                *id = rows[*id as usize];
            }
        }
        Ok([probe, build])
    }
}

/// The pairs that are written at a time. Most chains are short, and wider stores would cross more cache lines.
const STEP: usize = 8;

/// A probe row, and the part of the chains that it pairs with.
#[derive(Clone, Copy)]
pub(super) struct Run {
    probe: u32,
    start: u32,
    len: u32,
}

/// The runs of up to `limit` more pairs. Listing them first lets their cache misses overlap.
pub(super) struct FindRuns<'a, F> {
    pub starts: &'a [u32],
    pub rows: &'a [u32],
    pub ids: &'a [u32],
    pub cursor: &'a mut Cursor,
    pub limit: usize,
    pub skip: &'a F,
}

impl<F: Fn(usize) -> bool> FindRuns<'_, F> {
    /// `found` gives a bit for each of a block's ids that has a chain.
    #[inline(always)]
    fn run(self, found: impl Fn(&[u32]) -> u64) -> Vec<Run> {
        let Self { starts, rows, ids, cursor, mut limit, skip } = self;
        let (from, mut runs) = (*cursor, Vec::with_capacity(limit.min(ids.len() - cursor.row)));
        let ahead = if starts.len() > CACHED_IDS { BLOCK } else { 0 };
        for (block, own) in ids[from.row..].chunks(BLOCK).enumerate() {
            for &id in ids.iter().skip(from.row + (block + 1) * BLOCK).take(ahead) {
                prefetch(starts, (id as usize).min(starts.len()));
            }
            for bit in SetBits(found(own)) {
                let (row, id) = (from.row + block * BLOCK + bit, own[bit] as usize);
                if skip(row) {
                    continue;
                }
                let listed = if row == from.row { from.matches } else { 0 };
                let (end, start) = (starts[id + 1] as usize, starts[id] as usize);
                let start = end.min(start + listed);
                if rows.len() > CACHED_IDS {
                    prefetch(rows, start);
                    prefetch(rows, start + STEP - 1);
                }
                runs.push(Run { probe: row as u32, start: start as u32, len: limit.min(end - start) as u32 });
                if end - start > limit {
                    *cursor = Cursor { row, matches: listed + limit };
                    return runs;
                }
                limit -= end - start;
            }
        }
        *cursor = Cursor { row: ids.len(), matches: 0 };
        runs
    }
}

impl<F: Fn(usize) -> bool> Kernel for FindRuns<'_, F> {
    type Output = Vec<Run>;

    fn scalar(self) -> Vec<Run> {
        let distinct = (self.starts.len() - 1) as u32;
        self.run(|ids| (0..).zip(ids).map(|(bit, &id)| u64::from(id < distinct) << bit).sum())
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Vec<Run> {
        let distinct = (self.starts.len() - 1) as u32;
        self.run(
            #[inline(always)]
            |ids| Vector::below(simd, ids, distinct),
        )
    }
}

/// The pairs of some runs.
pub(super) struct ExpandRuns<'a> {
    pub rows: &'a [u32],
    pub runs: &'a [Run],
}

impl Kernel for ExpandRuns<'_> {
    type Output = Result<[Vec<u32>; 2]>;

    fn scalar(self) -> Self::Output {
        let pairs = |run: &Run| {
            let probe = run.probe;
            self.rows[run.start as usize..][..run.len as usize].iter().map(move |&build| (probe, build))
        };
        let (probe, build) = self.runs.iter().flat_map(pairs).unzip();
        Ok([probe, build])
    }

    /// The lengths are hard to predict, so a short run is written as a whole step, and the next covers what is too
    /// much.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> Self::Output {
        let Self { rows, runs } = self;
        let room = runs.iter().map(|run| run.len as usize).sum::<usize>() + STEP;
        let (mut probe, mut build, mut at) = (vec![0; room], vec![0; room], 0);
        for run in runs {
            let (start, len) = (run.start as usize, run.len as usize);
            if let Some(rows) = rows.get(start..start + STEP).filter(|_| len <= STEP) {
                probe[at..at + STEP].copy_from_slice(&[run.probe; STEP]);
                build[at..at + STEP].copy_from_slice(rows);
            } else {
                std::hint::cold_path();
                probe[at..at + len].fill(run.probe);
                build[at..at + len].copy_from_slice(&rows[start..start + len]);
            }
            at += len;
        }
        probe.truncate(at);
        build.truncate(at);
        Ok([probe, build])
    }
}
