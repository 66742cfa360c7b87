//! A quicksort that partitions whole vectors in place, down to ranges that fit a sorting network.

use std::hint::select_unpredictable;

use super::Word;
use super::network::{self, REGISTERS, unroll};
use crate::bitmap::low_bits;
use crate::simd::{Simd, Vector};

/// The vectors that a partition reads from one end at a time.
const UNROLL: usize = 4;

/// The words of the largest network at any level.
const MAX_NETWORK: usize = REGISTERS * 16;

/// Words that are yet to be sorted, with bounds on their values.
#[derive(Clone, Copy)]
struct Range<W> {
    start: usize,
    end: usize,
    least: W,
    greatest: W,
    depth: u32,
}

/// A range that is `depth` partitions deep goes to the standard library's sort, so no input takes quadratic time.
#[inline(always)]
pub(super) fn sort<S: Simd, W: Word>(simd: S, all: &mut [W], depth: u32) {
    let (lanes, len) = (Vector::<S, W>::LANES, all.len());
    let mut padded = None;
    let words = if len < REGISTERS * lanes {
        let padded = padded.insert([W::MAX; MAX_NETWORK]);
        padded[..len].copy_from_slice(all);
        padded
    } else {
        &mut *all
    };
    let (mut pending, mut range) = (Vec::new(), Range { start: 0, end: len, least: W::MIN, greatest: W::MAX, depth });
    loop {
        let Range { start, end, least, greatest, depth } = range;
        if least == greatest || end - start < 2 {
        } else if end - start <= REGISTERS * lanes {
            sort_small(simd, words, start, end - start);
        } else if depth == 0 {
            words[start..end].sort_unstable();
        } else if let Some(median) = median(simd, &words[start..end]) {
            // A median that is the least value splits its equals off.
            let pivot = median.max(least + W::ONE);
            let middle = start + partition(simd, &mut words[start..end], pivot);
            pending.push(Range { start: middle, end, least: pivot, greatest, depth: depth - 1 });
            range = Range { start, end: middle, least, greatest: pivot - W::ONE, depth: depth - 1 };
            continue;
        }
        let Some(next) = pending.pop() else { break };
        range = next;
    }
    if let Some(padded) = &padded {
        all.copy_from_slice(&padded[..len]);
    }
}

/// Sorts a window of whole registers around the range. The other words in it are already on the right side of every
/// pivot, and a sort leaves them so, which spares the network any masks.
#[inline(always)]
fn sort_small<S: Simd, W: Word>(simd: S, words: &mut [W], start: usize, len: usize) {
    let registers = len.div_ceil(Vector::<S, W>::LANES).next_power_of_two().max(2);
    let start = start.min(words.len() - registers * Vector::<S, W>::LANES);
    let window = &mut words[start..];
    match registers {
        2 => network::sort::<S, W, 2>(simd, window),
        4 => network::sort::<S, W, 4>(simd, window),
        8 => network::sort::<S, W, 8>(simd, window),
        _ => network::sort::<S, W, REGISTERS>(simd, window),
    }
}

/// About the median of a sample, or `None` if all the words are equal.
#[inline(always)]
fn median<S: Simd, W: Word>(simd: S, words: &[W]) -> Option<W> {
    let (lanes, last) = (Vector::<S, W>::LANES, words.len() - Vector::<S, W>::LANES);
    // Each of nine vectors comes from its own ninth, at a place that follows no period of the input.
    let (ninth, mut seed) = (last / 9, words.len() as u64);
    let mut samples = [Vector::<S, W>::zero(simd); 9];
    unroll::<9>(
        #[inline(always)]
        |index| {
            seed = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let within = (u128::from(seed) * ninth as u128) >> 64;
            samples[index] = Vector::load(simd, &words[index * ninth + within as usize..]);
        },
    );
    let [a, b, c, d, e, f, g, h, i] = samples;
    let mut medians = [W::MAX; 16];
    middle(middle(a, d, g), middle(b, e, h), middle(c, f, i)).store(&mut medians);
    network::sort::<S, W, 1>(simd, &mut medians);
    let median = medians[lanes / 2];
    if medians[0] != medians[lanes - 1] {
        return Some(median);
    }
    let mut at = 0;
    while !(Vector::load(simd, &words[at.min(last)..]) ^ a.constant(median)).any() {
        at += lanes;
        if at >= words.len() {
            return None;
        }
    }
    Some(median)
}

#[inline(always)]
fn middle<S: Simd, W: Word>(a: Vector<S, W>, b: Vector<S, W>, c: Vector<S, W>) -> Vector<S, W> {
    let (least, greatest) = a.exchange(b, 0);
    least.max(greatest.min(c))
}

/// Moves the words below `pivot` to the front, and counts them. There are more than fit the largest network.
///
/// The vectors at both ends are held back to make room. Each other one is stored whole at both ends of the gap, with its
/// lesser lanes first, and each end keeps its own lanes.
#[inline(always)]
fn partition<S: Simd, W: Word>(simd: S, words: &mut [W], pivot: W) -> usize {
    let (lanes, block, len) = (Vector::<S, W>::LANES, UNROLL * Vector::<S, W>::LANES, words.len());
    let first = network::load::<S, W, UNROLL>(simd, words);
    let last = network::load::<S, W, UNROLL>(simd, &words[len - block..]);
    let mut gap = Gap { words, start: 0, end: len, pivot: Vector::splat(simd, pivot) };
    let (mut unread, mut unread_end) = (block, len - block);
    gap.put_some(Vector::load(simd, &gap.words[unread..]), len % lanes);
    unread += len % lanes;
    while (unread_end - unread) % block != 0 {
        gap.put(Vector::load(simd, &gap.words[unread..]));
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
        gap.put_block(held);
        held = next;
    }
    gap.put_block(held);
    gap.put_block(first);
    gap.put_block(last);
    gap.start
}

/// The words that a partition has not yet written.
struct Gap<'a, S: Simd, W> {
    words: &'a mut [W],
    start: usize,
    end: usize,
    pivot: Vector<S, W>,
}

impl<S: Simd, W: Word> Gap<'_, S, W> {
    const LANES: usize = Vector::<S, W>::LANES;

    #[inline(always)]
    fn put_block(&mut self, block: [Vector<S, W>; UNROLL]) {
        unroll::<UNROLL>(
            #[inline(always)]
            |index| self.put(block[index]),
        );
    }

    #[inline(always)]
    fn put(&mut self, vector: Vector<S, W>) {
        let below = vector.lt(self.pivot).sign_bits();
        let (moved, count) = (vector.partition(below), below.count_ones() as usize);
        self.end -= Self::LANES;
        moved.store(&mut self.words[self.start..]);
        moved.store(&mut self.words[self.end..]);
        self.start += count;
        self.end += count;
    }

    /// Puts only the first `len` lanes.
    #[inline(always)]
    fn put_some(&mut self, vector: Vector<S, W>, len: usize) {
        let below = vector.lt(self.pivot).sign_bits() & low_bits(len);
        vector.partition(below).store(&mut self.words[self.start..]);
        vector.partition(below | !low_bits(len)).store(&mut self.words[self.end - Self::LANES..]);
        self.start += below.count_ones() as usize;
        self.end -= len - below.count_ones() as usize;
    }
}
