//! Packs the lanes of a row's keys into words.
//!
//! A row is each key's lanes, then a bit for each key, which is set for a null, then padding to a whole word. A null
//! key's own lanes are zero. Most keys that may be null never are, so the bits are left out while they would take a
//! word of their own and none is set.
//!
//! Two keys that fill one word take turns with their bytes. Small values then make a small word, which needs no
//! hashing.

use arrow_buffer::{BooleanBuffer, NullBuffer};
use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

use crate::bitmap::{BLOCK, Bitmap, SetBits, low_bits};
use crate::simd::autovectorize;

/// Where each key is in a row.
#[derive(Debug)]
pub(super) struct Packer {
    /// The first lane of each key, and then the lane after the last key.
    starts: Vec<usize>,
    /// Words in a row.
    width: usize,
}

impl Packer {
    /// For keys of so many lanes each.
    pub fn new(lanes: impl Iterator<Item = usize>) -> Self {
        let mut starts = vec![0];
        lanes.for_each(|lanes| starts.push(starts[starts.len() - 1] + lanes));
        Self { width: starts[starts.len() - 1].div_ceil(2).max(1), starts }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Counted from the start of the row.
    fn null_bit(&self, key: usize) -> usize {
        32 * self.starts[self.starts.len() - 1] + key
    }

    pub fn has_null_bit(&self, key: usize) -> bool {
        self.null_bit(key) < 64 * self.width
    }

    fn is_interleaved(&self) -> bool {
        self.width == 1 && self.starts == [0, 1, 2]
    }

    /// The same keys in wider rows, which have a bit for each.
    pub fn with_null_bits(&self) -> Self {
        Self { starts: self.starts.clone(), width: self.null_bit(self.starts.len() - 1).div_ceil(64) }
    }

    /// Its rows as those of `wide`, which [`with_null_bits`](Self::with_null_bits) gave.
    pub fn widen(&self, words: &[u64], wide: &Self) -> Vec<u64> {
        let rows = words.len() / self.width;
        if self.is_interleaved() {
            return wide.pack(&[&self.unpack(0, words), &self.unpack(1, words)], rows);
        }
        let mut out = vec![0; rows * wide.width];
        let pairs = out.chunks_mut(wide.width).zip(words.chunks(self.width));
        pairs.for_each(|(to, from)| to[..self.width].copy_from_slice(from));
        out
    }

    /// The words of every row, one row after another.
    pub fn pack(&self, keys: &[&[u32]], rows: usize) -> Vec<u64> {
        let (mut words, stride) = (vec![0u64; rows * self.width], 2 * self.width);
        let out = &mut words[..];
        match (keys, &self.starts[..], self.width) {
            ([a, b], [0, 1, 2], 1) => zip(a, b, out, |a: u8, b: u8| [a, b]),
            ([a, b], [0, 1, 3], 2) => zip(a, b, out, |a: u32, b: [u32; 2]| [a, b[0], b[1], 0]),
            ([a, b], [0, 2, 3], 2) => zip(a, b, out, |a: [u32; 2], b: u32| [cast::<_, u64>(a), b.into()]),
            ([a, b], [0, 2, 4], 2) => zip(a, b, out, |a: [u32; 2], b: [u32; 2]| [cast::<_, u64>(a), cast(b)]),
            _ if rows == 0 => {}
            _ => {
                for (key, ends) in keys.iter().zip(self.starts.windows(2)) {
                    let lanes = ends[1] - ends[0];
                    copy_lanes((key, lanes, 0), (cast_slice_mut(out), stride, ends[0]), lanes);
                }
            }
        }
        words
    }

    /// Marks the nulls of a key that has a bit for them.
    pub fn flag_nulls(&self, key: usize, valid: Bitmap<'_>, words: &mut [u64]) {
        let (lanes, stride): (&mut [u32], _) = (cast_slice_mut(words), 2 * self.width);
        let (bit, own) = (self.null_bit(key), self.starts[key]..self.starts[key + 1]);
        autovectorize(
            #[inline(always)]
            move || {
                for block in 0..valid.len().div_ceil(BLOCK) {
                    for row in SetBits(!valid.word(block) & low_bits(valid.len() - block * BLOCK)) {
                        let row = &mut lanes[(block * BLOCK + row) * stride..];
                        row[bit / 32] |= 1 << (bit % 32);
                        // Most keys have at most two lanes, which need no call.
                        (row[own.start], row[own.end - 1]) = (0, 0);
                        if own.len() > 2 {
                            row[own.clone()].fill(0);
                        }
                    }
                }
            },
        );
    }

    /// The lanes of a key.
    pub fn unpack(&self, key: usize, words: &[u64]) -> Vec<u32> {
        let lanes = self.starts[key + 1] - self.starts[key];
        let mut own = vec![0; words.len() / self.width * lanes];
        if self.is_interleaved() {
            let bytes = cast_slice_mut::<u32, u8>(&mut own).iter_mut().zip(cast_slice::<u64, u16>(words));
            bytes.for_each(|(byte, pair)| *byte = (pair >> (8 * key)) as u8);
            return own;
        }
        copy_lanes((cast_slice(words), 2 * self.width, self.starts[key]), (&mut own, lanes, 0), lanes);
        own
    }

    /// The validity of a key, if it has a bit for that.
    pub fn nulls(&self, key: usize, words: &[u64]) -> Option<NullBuffer> {
        let bit = self.null_bit(key);
        let is_valid = |row: usize| words[row * self.width + bit / 64] >> (bit % 64) & 1 == 0;
        self.has_null_bit(key).then(|| BooleanBuffer::collect_bool(words.len() / self.width, is_valid).into())
    }
}

/// Two keys are the commonest, and get loops that vectorize.
fn zip<A: Pod, B: Pod, R: Pod>(a: &[u32], b: &[u32], out: &mut [u64], row: impl Fn(A, B) -> R) {
    let (a, b, out): (&[A], &[B], &mut [R]) = (cast_slice(a), cast_slice(b), cast_slice_mut(out));
    autovectorize(
        #[inline(always)]
        move || {
            for (out, (&a, &b)) in out.iter_mut().zip(a.iter().zip(b)) {
                *out = row(a, b);
            }
        },
    );
}

/// Copies `width` lanes of each row. Each side is its rows, their stride, and the first lane within a row.
fn copy_lanes(
    (from, from_stride, source): (&[u32], usize, usize),
    (to, to_stride, target): (&mut [u32], usize, usize),
    width: usize,
) {
    #[inline(always)]
    fn copy<'a>(rows: impl Iterator<Item = (&'a mut [u32], &'a [u32])>, target: usize, source: usize, width: usize) {
        for (to, from) in rows {
            to[target..target + width].copy_from_slice(&from[source..source + width]);
        }
    }
    let rows = to.chunks_exact_mut(to_stride).zip(from.chunks_exact(from_stride));
    // Known widths become single moves, which wider instructions would not speed up.
    match width {
        1 => copy(rows, target, source, 1),
        2 => copy(rows, target, source, 2),
        4 => copy(rows, target, source, 4),
        _ => copy(rows, target, source, width),
    }
}
