//! Partitions words around a pivot, in place and a vector at a time.

use std::hint::select_unpredictable;

use super::Word;
use super::network::{self, unroll};
use crate::bitmap::low_bits;
use crate::simd::{Simd, Vector};

/// The vectors that are read from one end at a time.
const UNROLL: usize = 4;

/// Moves the words below `pivot` to the front, and counts them. There are more than fit the largest network.
///
/// The vectors at both ends are held back to make room. Each other one is stored whole at both ends of the gap, with its
/// lesser lanes first, and each end keeps its own lanes.
#[inline(always)]
pub(super) fn partition<S: Simd, W: Word>(simd: S, words: &mut [W], pivot: W) -> usize {
    let (lanes, block, len) = (Vector::<S, W>::LANES, UNROLL * Vector::<S, W>::LANES, words.len());
    let first = network::load::<S, W, UNROLL>(simd, words);
    let last = network::load::<S, W, UNROLL>(simd, &words[len - block..]);
    let mut gap = Gap { words, start: 0, end: len, pivot: Vector::splat(simd, pivot) };
    let (mut unread, mut unread_end) = (block, len - block);
    gap.put_some(Vector::load(simd, &gap.words[unread..]), len % lanes);
    unread += len % lanes;
    while (unread_end - unread) % block != 0 {
        gap.put([Vector::load(simd, &gap.words[unread..])]);
        unread += lanes;
    }
    // One block is always in hand, so that the choice of the next need not wait for its stores.
    let mut held = network::load::<S, W, UNROLL>(simd, &gap.words[unread..]);
    unread += block;
    while unread < unread_end {
        let from_front = unread - gap.start <= gap.end - unread_end;
        let at = select_unpredictable(from_front, unread, unread_end - block);
        unread += select_unpredictable(from_front, block, 0);
        unread_end -= select_unpredictable(from_front, 0, block);
        let next = network::load::<S, W, UNROLL>(simd, &gap.words[at..]);
        gap.put(held);
        held = next;
    }
    gap.put(held);
    gap.put(first);
    gap.put(last);
    gap.start
}

/// The words that a partition has not yet written. Always `start <= end <= words.len()`.
struct Gap<'a, S: Simd, W> {
    words: &'a mut [W],
    start: usize,
    end: usize,
    pivot: Vector<S, W>,
}

impl<S: Simd, W: Word> Gap<'_, S, W> {
    const LANES: usize = Vector::<S, W>::LANES;

    /// Checks the bounds once for all the vectors, since a check for each store would take a third of the time.
    #[inline(always)]
    fn put<const COUNT: usize>(&mut self, vectors: [Vector<S, W>; COUNT]) {
        assert!(self.end - self.start >= COUNT * Self::LANES);
        unroll::<COUNT>(
            #[inline(always)]
            |index| {
                let below = vectors[index].lt(self.pivot).sign_bits();
                let (moved, count) = (vectors[index].partition(below).register, below.count_ones() as usize);
                self.end -= Self::LANES;
                // SAFETY: `below` has a bit for each lane at most, so each vector shrinks the gap from both ends by
                // `LANES` in all. By the assertion it had that many words left, so both stores are inside it.
                unsafe {
                    self.words.as_mut_ptr().add(self.start).cast::<S::Register>().write_unaligned(moved);
                    self.words.as_mut_ptr().add(self.end).cast::<S::Register>().write_unaligned(moved);
                }
                self.start += count;
                self.end += count;
            },
        );
    }

    /// Puts only the first `len` lanes.
    #[inline(always)]
    fn put_some(&mut self, vector: Vector<S, W>, len: usize) {
        assert!(self.end - self.start >= 2 * Self::LANES && len < Self::LANES);
        let below = vector.lt(self.pivot).sign_bits() & low_bits(len);
        vector.partition(below).store(&mut self.words[self.start..]);
        vector.partition(below | !low_bits(len)).store(&mut self.words[self.end - Self::LANES..]);
        self.start += below.count_ones() as usize;
        self.end -= len - below.count_ones() as usize;
    }
}
