//! Merges sorted runs of words, two at a time, through a bitonic network.

use std::hint::select_unpredictable;

use super::network::{self, unroll};
use super::{Word, has_networks};
use crate::Result;
use crate::simd::{Kernel, Simd, Vector, dispatch};

/// The registers that a step takes from one run. Fewer would leave the network waiting on its own results.
const REGISTERS: usize = 4;

/// Sorts words that ascend up to each of `ends`.
pub(super) fn sort_runs<W: Word>(words: &mut [W], ends: Vec<usize>) -> Result<()> {
    merge_runs(words, ends, |left, right, out| dispatch(Merge { left, right, out }))
}

/// Sorts values that ascend up to each of `ends`, given a merge of two runs.
pub fn merge_runs<T: Copy + Default, E>(
    values: &mut [T],
    mut ends: Vec<usize>,
    merge: impl Fn(&[T], &[T], &mut [T]) -> Result<(), E>,
) -> Result<(), E> {
    let mut spare = vec![T::default(); if ends.len() > 1 { values.len() } else { 0 }];
    let (mut from, mut to, mut is_in_place) = (values, &mut spare[..], true);
    while ends.len() > 1 {
        let mut start = 0;
        for pair in ends.chunks(2) {
            let (middle, end) = (pair[0], pair[pair.len() - 1]);
            merge(&from[start..middle], &from[middle..end], &mut to[start..end])?;
            start = end;
        }
        ends = ends.chunks(2).map(|pair| pair[pair.len() - 1]).collect();
        (from, to, is_in_place) = (to, from, !is_in_place);
    }
    if !is_in_place {
        to.copy_from_slice(from);
    }
    Ok(())
}

struct Merge<'a, W> {
    left: &'a [W],
    right: &'a [W],
    out: &'a mut [W],
}

impl<W: Word> Kernel for Merge<'_, W> {
    type Output = ();

    fn scalar(self) {
        let (Self { left, right, out }, mut i, mut j) = (self, 0, 0);
        while i < left.len() && j < right.len() {
            out[i + j] = left[i].min(right[j]);
            let is_left = left[i] <= right[j];
            (i, j) = (i + usize::from(is_left), j + usize::from(!is_left));
        }
        out[i + j..].copy_from_slice(if i < left.len() { &left[i..] } else { &right[j..] });
    }

    /// Each step merges the greater half of the last one with the block that starts lower, and yields the lesser half.
    /// Both runs go on for ever with the greatest word.
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        if const { !has_networks::<S>() } {
            return self.scalar();
        }
        let (Self { left, right, out }, lanes) = (self, Vector::<S, W>::LANES);
        let block = REGISTERS * lanes;
        let (mut i, mut j, mut held) = (block, 0, load_padded(simd, left, 0));
        for out in out.chunks_mut(block) {
            let is_left = left.get(i).copied().unwrap_or(W::MAX) < right.get(j).copied().unwrap_or(W::MAX);
            let next =
                load_padded(simd, select_unpredictable(is_left, left, right), select_unpredictable(is_left, i, j));
            (i, j) = (i + block * usize::from(is_left), j + block * usize::from(!is_left));
            let lesser;
            [lesser, held] = network::merge(held, next);
            if out.len() == block {
                store(lesser, out);
            } else {
                let mut last = [W::MAX; REGISTERS * 16];
                store(lesser, &mut last);
                out.copy_from_slice(&last[..out.len()]);
            }
        }
    }
}

#[inline(always)]
fn load_padded<S: Simd, W: Word>(simd: S, run: &[W], at: usize) -> [Vector<S, W>; REGISTERS] {
    if let Some(block) = run.get(at..at + REGISTERS * Vector::<S, W>::LANES) {
        return network::load(simd, block);
    }
    network::load(simd, &padded(run.get(at..).unwrap_or_default()))
}

#[cold]
fn padded<W: Word>(rest: &[W]) -> [W; REGISTERS * 16] {
    let mut padded = [W::MAX; REGISTERS * 16];
    padded[..rest.len()].copy_from_slice(rest);
    padded
}

#[inline(always)]
fn store<S: Simd, W: Word>(block: [Vector<S, W>; REGISTERS], out: &mut [W]) {
    unroll::<REGISTERS>(
        #[inline(always)]
        |index| block[index].store(&mut out[index * Vector::<S, W>::LANES..]),
    );
}
