//! What one side of a join tells the other side's scan: the values that a key column can usefully have.

use std::sync::Arc;

use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::buffer::{BooleanBuffer, Buffer};
use farro_kernels::spark::hash::xxhash64;

use super::table::mix;
use super::{for_each_valid, integers, range};
use crate::Result;

/// Integers get a bit for each value in their range while that is at most this many for each key, plus the allowance.
const EXACT_BITS_PER_KEY: u64 = 256;
const EXACT_ALLOWANCE: u64 = 1 << 23;

/// With three bits set in one word for each key, under one in a hundred other values passes.
const BLOOM_BITS_PER_KEY: usize = 16;

/// The values that a join above can use in a column, by the column's position.
pub(crate) type ColumnFilter = (usize, Arc<KeyFilter>);

/// A set that holds every value it was made from, and perhaps a few others.
pub(crate) struct KeyFilter {
    /// The least and greatest value, if they are integers.
    range: Option<(i64, i64)>,
    /// Whether `bits` has one for each value of the range and then an empty word, and is not a Bloom filter.
    exact: bool,
    bits: Vec<u64>,
    keys: usize,
}

impl KeyFilter {
    /// The set of the values in `columns` that are not null.
    pub fn new(columns: &[ArrayRef]) -> Result<Self> {
        let keys = columns.iter().map(|column| column.len() - column.logical_null_count()).sum::<usize>();
        let ranges = columns.iter().filter_map(|column| range(&integers(column)?, column.nulls()));
        let range = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let narrow =
            |&(low, high): &(i64, i64)| high.abs_diff(low) <= EXACT_ALLOWANCE + EXACT_BITS_PER_KEY * keys as u64;
        let Some((low, high)) = range.filter(narrow) else {
            let mut bits = vec![0; (keys * BLOOM_BITS_PER_KEY).div_ceil(64).max(1)];
            for column in columns {
                let values = fingerprints(column)?;
                for_each_valid(values.len(), column.logical_nulls().as_ref(), |row| {
                    let (word, pattern) = bloom_bits(values[row], bits.len());
                    bits[word] |= pattern;
                });
            }
            return Ok(Self { range, exact: false, bits, keys });
        };
        let mut bits = vec![0u64; high.abs_diff(low) as usize / 64 + 2];
        for column in columns {
            let values = fingerprints(column)?;
            for_each_valid(values.len(), column.nulls(), |row| {
                let offset = values[row].abs_diff(low);
                bits[offset as usize / 64] |= 1 << (offset % 64);
            });
        }
        let keys = bits.iter().map(|word| word.count_ones() as usize).sum();
        Ok(Self { range, exact: true, bits, keys })
    }

    pub fn bytes(&self) -> usize {
        self.bits.len() * 8
    }

    /// At most how many distinct values it was made from.
    pub fn keys(&self) -> usize {
        self.keys
    }

    /// Whether it may hold an integer from `low` to `high`.
    pub fn overlaps(&self, low: i64, high: i64) -> bool {
        let Some((first, last)) = self.range else { return self.keys > 0 };
        let (low, high) = (low.max(first), high.min(last));
        if low > high || !self.exact {
            return low <= high;
        }
        self.bits[low.abs_diff(first) as usize / 64..=high.abs_diff(first) as usize / 64].iter().any(|&word| word != 0)
    }

    /// The rows whose value may be in the set. A null never is.
    pub fn test(&self, column: &ArrayRef) -> Result<BooleanBuffer> {
        let (values, bits) = (fingerprints(column)?, &self.bits[..]);
        let mask = match self.range {
            Some((low, _)) if self.exact => collect_bits(&values, |value| {
                let offset = value.wrapping_sub(low) as u64;
                bits[(offset / 64).min(bits.len() as u64 - 1) as usize] >> (offset % 64) & 1 != 0
            }),
            _ => collect_bits(&values, |value| {
                let (word, pattern) = bloom_bits(value, bits.len());
                bits[word] & pattern == pattern
            }),
        };
        Ok(column.logical_nulls().map_or_else(|| mask.clone(), |nulls| &mask & nulls.inner()))
    }
}

/// Integers as they are, and a hash of anything else.
fn fingerprints(column: &ArrayRef) -> Result<std::borrow::Cow<'_, [i64]>> {
    if let Some(values) = integers(column) {
        return Ok(values);
    }
    let mut hashes = vec![0; column.len()];
    xxhash64(std::slice::from_ref(column), &mut hashes)?;
    Ok(hashes.into())
}

#[inline(always)]
fn bloom_bits(value: i64, words: usize) -> (usize, u64) {
    let hash = mix(value as u64);
    let pattern = 1 << (hash >> 14 & 63) | 1 << (hash >> 20 & 63) | 1 << (hash >> 26 & 63);
    ((((hash >> 32) * words as u64) >> 32) as usize, pattern)
}

#[inline(always)]
fn collect_bits(values: &[i64], test: impl Fn(i64) -> bool) -> BooleanBuffer {
    let word = |chunk: &[i64]| chunk.iter().rev().fold(0u64, |word, &value| word * 2 + u64::from(test(value)));
    BooleanBuffer::new(Buffer::from_iter(values.chunks(64).map(word)), 0, values.len())
}
