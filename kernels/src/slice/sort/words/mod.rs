//! Sorts signed integers of 32 or 64 bits, to which every other sort is reduced.

mod merge;
mod network;
mod partition;
mod quicksort;

use std::ops::{Add, BitAnd, BitXor, Sub};

pub(super) use self::merge::merge_runs;
use crate::simd::{Kernel, Lane, Simd, Vector, dispatch};
use crate::{Level, Result};

/// `i32` or `i64`. They are signed because AVX2 compares no others.
pub(super) trait Word:
    Lane
    + Default
    + Ord
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitXor<Output = Self>
    + Into<i64>
{
    const ONE: Self;
    const MIN: Self;
    const MAX: Self;

    /// The low bits of `value`.
    fn truncate(value: i64) -> Self;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            const ONE: Self = 1;
            const MIN: Self = <$word>::MIN;
            const MAX: Self = <$word>::MAX;

            #[inline(always)]
            fn truncate(value: i64) -> Self {
                value as Self
            }
        }
    )*};
}

words!(i32, i64);

/// Each halving of the number of runs takes a pass, so beyond this many the quicksort is faster.
pub(super) const MAX_RUNS: usize = 16;

/// Shorter runs are not worth a merge.
const MIN_RUN: usize = 256;

/// Sorts in place. Words that descend, or that are a few ascending runs, take linear time.
pub(super) fn sort<W: Word>(words: &mut [W]) -> Result<()> {
    if words.len() >= MIN_RUN {
        match dispatch(FindRuns(words))? {
            Runs::Ascending(ends) if ends.len() == 1 => return Ok(()),
            Runs::Ascending(ends) if ends.len() * MIN_RUN <= words.len() => return merge::sort_runs(words, ends),
            Runs::Descending => {
                words.reverse();
                return Ok(());
            }
            Runs::Ascending(_) | Runs::Many => {}
        }
    }
    dispatch(Quicksort(words))
}

/// Whether the words ascend. Random ones are found out at once.
pub(super) fn is_sorted<W: Word>(words: &[W]) -> Result<bool> {
    dispatch(IsSorted(words))
}

struct IsSorted<'a, W>(&'a [W]);

impl<W: Word> Kernel for IsSorted<'_, W> {
    type Output = bool;

    fn scalar(self) -> bool {
        self.0.is_sorted()
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        next_step::<S, W, true>(simd, self.0, 0) == self.0.len()
    }
}

/// Whether the networks pay. 128-bit vectors hold too few words, and SSE2 lacks their comparisons and shuffles.
#[inline(always)]
const fn has_networks<S: Simd>() -> bool {
    matches!(S::LEVEL, Level::Avx2 | Level::Avx512)
}

struct Quicksort<'a, W>(&'a mut [W]);

impl<W: Word> Kernel for Quicksort<'_, W> {
    type Output = ();

    fn scalar(self) {
        self.0.sort_unstable();
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        if const { !has_networks::<S>() } {
            self.scalar();
        } else if next_step::<S, W, true>(simd, self.0, 0) < self.0.len() {
            let depth = 2 * self.0.len().max(1).ilog2();
            quicksort::sort(simd, self.0, depth);
        }
    }
}

enum Runs {
    /// Where each ends.
    Ascending(Vec<usize>),
    Descending,
    Many,
}

struct FindRuns<'a, W>(&'a [W]);

impl<W: Word> Kernel for FindRuns<'_, W> {
    type Output = Runs;

    fn scalar(self) -> Runs {
        let words = self.0;
        let falls = (1..words.len()).filter(|&at| words[at - 1] > words[at]);
        match Vec::from_iter(falls.chain([words.len()]).take(MAX_RUNS + 1)) {
            ends if ends.len() <= MAX_RUNS => Runs::Ascending(ends),
            _ if words.is_sorted_by(|a, b| a >= b) => Runs::Descending,
            _ => Runs::Many,
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Runs {
        let (words, mut ends, mut count) = (self.0, [0; MAX_RUNS], 0);
        let mut at = 0;
        while count < MAX_RUNS {
            at = next_step::<S, W, true>(simd, words, at);
            (ends[count], count) = (at, count + 1);
            if at == words.len() {
                return Runs::Ascending(ends[..count].to_vec());
            }
        }
        if next_step::<S, W, false>(simd, words, 0) == words.len() { Runs::Descending } else { Runs::Many }
    }
}

/// The first position after `at` whose word falls, or rises, from the one before it. The length if there is none.
#[inline(always)]
fn next_step<S: Simd, W: Word, const FALLS: bool>(simd: S, words: &[W], mut at: usize) -> usize {
    let lanes = Vector::<S, W>::LANES;
    while let Some(window) = words.get(at..=at + lanes) {
        let (before, after) = (Vector::<S, W>::load(simd, window), Vector::load(simd, &window[1..]));
        let steps = if FALLS { before.gt(after) } else { after.gt(before) }.sign_bits();
        if steps != 0 {
            return at + 1 + steps.trailing_zeros() as usize;
        }
        at += lanes;
    }
    let is_step = |&at: &usize| if FALLS { words[at - 1] > words[at] } else { words[at - 1] < words[at] };
    (at + 1..words.len()).find(is_step).unwrap_or(words.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Shallow<'a>(&'a mut [i64], u32);

    impl Kernel for Shallow<'_> {
        type Output = ();

        fn scalar(self) {
            self.0.sort_unstable();
        }

        #[inline(always)]
        fn vector<S: Simd>(self, simd: S) {
            quicksort::sort(simd, self.0, self.1);
        }
    }

    #[test]
    fn a_quicksort_that_runs_out_of_depth_still_sorts() {
        for (level, depth) in Level::available().into_iter().flat_map(|level| [0, 1, 3].map(|depth| (level, depth))) {
            let mut words = Vec::from_iter((0..2003).map(|at| at * 769 % 2003));
            level.run(|| dispatch(Shallow(&mut words, depth))).unwrap().unwrap();
            assert!(words.into_iter().eq(0..2003), "{level}");
        }
    }
}
