//! A quicksort that partitions whole vectors in place, down to ranges that fit a sorting network.

use super::Word;
use super::network::{self, REGISTERS, unroll};
use super::partition::partition;
use crate::simd::{Simd, Vector};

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
