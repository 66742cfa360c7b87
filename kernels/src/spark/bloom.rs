//! Spark's Bloom filters, in the serialized form in which its runtime filters travel.
//!
//! A filter is read and changed where it lies, in big-endian words, so that no task has to decode its megabytes. Values
//! are hashed on vectors. Their bits are then visited in rounds, one for each hash function: a round asks for all its
//! cache lines before it reads the first, and a probe drops the rows that a round has ruled out.
//!
//! ```
//! use std::sync::Arc;
//! use farro_kernels::arrow::array::{ArrayRef, BooleanArray, Int64Array};
//! use farro_kernels::spark::bloom::{BloomFilter, Version};
//!
//! let column = |values: &[i64]| Arc::new(Int64Array::from(values.to_vec())) as ArrayRef;
//! let mut filter = BloomFilter::new(Version::V2, 3, 1000)?;
//! filter.insert(&column(&[7, -1]))?;
//! let received = BloomFilter::read(filter.as_bytes())?;
//! assert_eq!(received.might_contain(&column(&[7, 8]))?, BooleanArray::from(vec![true, false]));
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

use super::hash::murmur3;
use crate::simd::autovectorize;
use crate::slice::table::prefetch;
use crate::{Error, Result};

/// The rows of a round. Their lines fit the first cache together.
const ROUND: usize = 256;

/// How a filter finds a value's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Version {
    /// By 32-bit arithmetic, which is all that Spark had before 4.1.
    V1,
    /// By 64-bit arithmetic.
    V2,
}

/// A filter of longs, or of strings, over its serialized bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BloomFilter<B> {
    layout: Layout,
    bytes: B,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Layout {
    version: Version,
    hashes: i32,
    seed: i32,
    words: u64,
    /// `2^64 / words` or one less, so that a remainder takes no division.
    reciprocal: u64,
}

impl Layout {
    /// Where the words are among the bytes.
    fn bits(&self) -> std::ops::Range<usize> {
        let header = if self.version == Version::V1 { 12 } else { 16 };
        header..header + 8 * self.words as usize
    }

    /// The two hashes from which each value's bits follow.
    fn hash(&self, values: &ArrayRef) -> Result<[Vec<i32>; 2]> {
        let mut first = vec![self.seed; values.len()];
        murmur3(std::slice::from_ref(values), &mut first)?;
        let mut second = first.clone();
        murmur3(std::slice::from_ref(values), &mut second)?;
        Ok([first, second])
    }

    /// The bit of a round, from 1, as eight times its byte plus its place in that.
    #[inline(always)]
    fn locate(&self, first: i32, second: i32, round: i32) -> usize {
        let combined = match self.version {
            Version::V1 => first.wrapping_add(round.wrapping_mul(second)).into(),
            Version::V2 => (i64::from(first) * i64::from(i32::MAX)).wrapping_add(i64::from(round) * i64::from(second)),
        };
        let bit = (combined ^ combined >> 63) as u64;
        let quotient = (u128::from(bit / 64) * u128::from(self.reciprocal)) >> 64;
        let word = bit / 64 - quotient as u64 * self.words;
        (word.min(word.wrapping_sub(self.words)) * 64 + ((bit % 64) ^ 56)) as usize
    }
}

/// The rows from `start` that are not null, up to a round's worth, and their number.
#[inline(always)]
fn round_of(start: usize, rows: usize, nulls: Option<&NullBuffer>) -> ([usize; ROUND], usize) {
    let (mut live, mut count) = ([0; ROUND], 0);
    for row in start..rows.min(start + ROUND) {
        live[count] = row;
        count += usize::from(nulls.is_none_or(|nulls| nulls.is_valid(row)));
    }
    (live, count)
}

impl<B: AsRef<[u8]>> BloomFilter<B> {
    /// Reads only the header. Any bytes after the words are ignored, as Spark ignores them.
    pub fn read(bytes: B) -> Result<Self> {
        let damaged = || Error::malformed("the bytes are not a Bloom filter of Spark's");
        let mut ints = bytes.as_ref().as_chunks().0.iter().map(|&int| i32::from_be_bytes(int));
        let (version, hashes, seed, words) = match std::array::from_fn(|_| ints.next().unwrap_or(0)) {
            [1, hashes, words @ 1..=i32::MAX, _] => (Version::V1, hashes, 0, words as u64),
            [2, hashes, seed, words @ 1..=i32::MAX] => (Version::V2, hashes, seed, words as u64),
            _ => return Err(damaged()),
        };
        let layout = Layout { version, hashes, seed, words, reciprocal: u64::MAX / words };
        (layout.bits().end <= bytes.as_ref().len()).then_some(Self { layout, bytes }).ok_or_else(damaged)
    }

    /// What Spark's `BloomFilter.writeTo` writes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes.as_ref()[..self.layout.bits().end]
    }

    fn bits(&self) -> &[u8] {
        &self.bytes.as_ref()[self.layout.bits()]
    }

    /// Whether no bit is set.
    pub fn is_empty(&self) -> bool {
        self.bits().as_chunks::<8>().0.iter().all(|word| *word == [0; 8])
    }

    /// False for each value that was surely not inserted, and null for a null.
    pub fn might_contain(&self, values: &ArrayRef) -> Result<BooleanArray> {
        let (layout, bits, nulls, rows) = (self.layout, self.bits(), values.logical_nulls(), values.len());
        let ([firsts, seconds], mut passed) = (layout.hash(values)?, vec![0u64; rows.div_ceil(64)]);
        autovectorize(
            #[inline(always)]
            || {
                let mut places = [0; ROUND];
                for start in (0..rows).step_by(ROUND) {
                    let ((mut live, mut count), mut round) = (round_of(start, rows, nulls.as_ref()), 0);
                    while round < layout.hashes && count > 0 {
                        round += 1;
                        for (place, &row) in places.iter_mut().zip(&live[..count]) {
                            *place = layout.locate(firsts[row], seconds[row], round);
                            prefetch(bits, *place / 8);
                        }
                        for (at, place) in places[..std::mem::take(&mut count)].iter().enumerate() {
                            live[count] = live[at];
                            count += usize::from(bits[place / 8] >> (place % 8) & 1);
                        }
                    }
                    for row in &live[..count] {
                        passed[row / 64] |= 1 << (row % 64);
                    }
                }
            },
        );
        Ok(BooleanArray::new(BooleanBuffer::new(Buffer::from_vec(passed), 0, rows), nulls))
    }
}

impl BloomFilter<Vec<u8>> {
    /// An empty one with so many hash functions and at least so many bits.
    pub fn new(version: Version, hashes: i32, bits: u64) -> Result<Self> {
        let (value, allowed) = (bits.into(), "from 1 to 2^33");
        if !(1..=1 << 33).contains(&bits) {
            return Err(Error::InvalidArgument { name: "the number of bits", value, allowed });
        }
        let words = bits.div_ceil(64) as i32;
        let header = if version == Version::V1 { &[1, hashes, words][..] } else { &[2, hashes, 0, words] };
        let mut bytes = vec![0; 4 * header.len() + 8 * words as usize];
        bytes.as_chunks_mut().0.iter_mut().zip(header).for_each(|(bytes, int)| *bytes = int.to_be_bytes());
        Self::read(bytes)
    }

    /// Adds the values that are not null. Spark widens its integers to longs first.
    pub fn insert(&mut self, values: &ArrayRef) -> Result<()> {
        let (layout, nulls, rows) = (self.layout, values.logical_nulls(), values.len());
        let ([firsts, seconds], bits) = (layout.hash(values)?, &mut self.bytes[layout.bits()]);
        autovectorize(
            #[inline(always)]
            || {
                let mut places = [0; ROUND];
                for start in (0..rows).step_by(ROUND) {
                    let (live, count) = round_of(start, rows, nulls.as_ref());
                    for round in 0..layout.hashes {
                        for (place, &row) in places.iter_mut().zip(&live[..count]) {
                            *place = layout.locate(firsts[row], seconds[row], round + 1);
                            prefetch(bits, *place / 8);
                        }
                        for place in &places[..count] {
                            bits[place / 8] |= 1 << (place % 8);
                        }
                    }
                }
            },
        );
        Ok(())
    }

    /// Adds all that `other` holds. Fails if that has another version, size, seed or number of hash functions.
    pub fn merge(&mut self, other: &BloomFilter<impl AsRef<[u8]>>) -> Result<()> {
        if self.layout != other.layout {
            return Err(Error::malformed("the Bloom filters are not alike"));
        }
        let ours = &mut self.bytes[self.layout.bits()];
        autovectorize(
            #[inline(always)]
            || {
                for (ours, theirs) in ours.iter_mut().zip(other.bits()) {
                    *ours |= theirs;
                }
            },
        );
        Ok(())
    }
}
