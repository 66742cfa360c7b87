//! `approx_count_distinct`, by HyperLogLog++ on Spark's words: each has ten registers of six bits.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};

use super::{check_ids, checked};
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::spark::hash::{SEED, xxhash64};
use crate::{Error, Result};

const PER_WORD: usize = 10;
const REGISTER: u64 = 63;

/// The number of words in a sketch of `2^precision` registers.
fn word_count(precision: u32) -> Result<usize> {
    let (value, allowed) = (precision.into(), "from 4 to 18");
    let count = (4..=18).contains(&precision).then(|| (1 << precision) / PER_WORD + 1);
    count.ok_or(Error::InvalidArgument { name: "the precision", value, allowed })
}

/// The greater of each two registers. Every other one is compared at a time, with a bit above it to borrow from.
#[inline(always)]
fn greater(ours: u64, theirs: u64) -> u64 {
    const EVEN: u64 = 0x003F_03F0_3F03_F03F;
    const GUARDS: u64 = 0x0040_0400_4004_0040;
    let even = |ours: u64, theirs: u64| {
        let kept = ((ours | GUARDS) - theirs) & GUARDS;
        theirs ^ (ours ^ theirs) & (kept - (kept >> 6))
    };
    even(ours & EVEN, theirs & EVEN) | even(ours >> 6 & EVEN, theirs >> 6 & EVEN) << 6
}

/// Each group's sketch of its distinct values.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::{ArrayRef, Int32Array};
/// use farro_kernels::spark::aggregate::{BiasTable, GroupSketches, estimate_distinct};
///
/// let mut sketches = GroupSketches::new(9)?;
/// sketches.resize(1);
/// sketches.update(&(Arc::new(Int32Array::from(vec![1, 1, 2, 2, 3])) as ArrayRef), &[0; 5])?;
/// let words = sketches.get(0..1)?;
/// let words = Vec::from_iter(words.iter().map(Vec::as_slice));
/// assert_eq!(estimate_distinct(&words, 9, &BiasTable::new(400.0, &[0.0], &[0.0])?)?, [3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct GroupSketches {
    precision: u32,
    width: usize,
    words: Vec<u64>,
}

impl GroupSketches {
    /// Each has `2^precision` registers.
    pub fn new(precision: u32) -> Result<Self> {
        Ok(Self { precision, width: word_count(precision)?, words: Vec::new() })
    }

    /// The number of words in each.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of groups.
    pub fn groups(&self) -> usize {
        self.words.len() / self.width
    }

    /// Adds empty groups until there are `groups`.
    pub fn resize(&mut self, groups: usize) {
        self.words.resize(groups * self.width, 0);
    }

    /// Adds each value to its group's sketch.
    pub fn update(&mut self, values: &ArrayRef, ids: &[u32]) -> Result<()> {
        check_ids(ids, values.len(), self.groups())?;
        let (mut hashes, nulls) = (vec![SEED.into(); ids.len()], values.logical_nulls());
        xxhash64(std::slice::from_ref(values), &mut hashes)?;
        let Self { precision, width, ref mut words } = *self;
        autovectorize(
            #[inline(always)]
            || {
                for (row, (&hash, &id)) in hashes.iter().zip(ids).enumerate() {
                    let register = (hash as u64 >> (64 - precision)) as usize;
                    let rank = (hash << precision | 1 << (precision - 1)).leading_zeros() + 1;
                    let (word, shift) =
                        (&mut words[id as usize * width + register / PER_WORD], register % PER_WORD * 6);
                    let counts = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
                    *word += u64::from(rank * u32::from(counts)).saturating_sub(*word >> shift & REGISTER) << shift;
                }
            },
        );
        Ok(())
    }

    /// Adds sketches, which come as a column for each word, to their groups'.
    pub fn merge(&mut self, columns: &[&[i64]], ids: &[u32]) -> Result<()> {
        /// So many rows' sketches stay in the cache from one column to the next.
        const ROWS: usize = 64;
        check_len("the columns", columns.len(), self.width)?;
        check_ids(ids, ids.len(), self.groups())?;
        columns.iter().try_for_each(|column| check_len("a column", column.len(), ids.len()))?;
        for (chunk, ids) in ids.chunks(ROWS).enumerate() {
            for (at, column) in columns.iter().enumerate() {
                for (&id, &theirs) in ids.iter().zip(&column[chunk * ROWS..]) {
                    let ours = &mut self.words[id as usize * self.width + at];
                    *ours = greater(*ours, theirs as u64);
                }
            }
        }
        Ok(())
    }

    /// The sketches of some groups, as a column for each word.
    pub fn get(&self, groups: Range<usize>) -> Result<Vec<Vec<i64>>> {
        let groups = checked(groups, self.groups())?;
        let mut columns = Vec::from_iter((0..self.width).map(|_| Vec::with_capacity(groups.len())));
        for sketches in self.words[groups.start * self.width..groups.end * self.width].chunks(32 * self.width) {
            for (at, column) in columns.iter_mut().enumerate() {
                column.extend(sketches.chunks_exact(self.width).map(|sketch| sketch[at] as i64));
            }
        }
        Ok(columns)
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.words.capacity() * size_of::<u64>()
    }
}

/// The measured corrections of HyperLogLog++ for one precision.
#[derive(Clone, Copy, Debug)]
pub struct BiasTable<'a> {
    threshold: f64,
    estimates: &'a [f64],
    biases: &'a [f64],
}

impl<'a> BiasTable<'a> {
    /// Up to `threshold` values are counted by the empty registers. Each raw estimate is too high by its bias.
    pub fn new(threshold: f64, estimates: &'a [f64], biases: &'a [f64]) -> Result<Self> {
        check_len("the biases", biases.len(), estimates.len()).map(|()| Self { threshold, estimates, biases })
    }

    /// The mean bias of the six nearest estimates.
    fn bias(&self, estimate: f64) -> f64 {
        const NEIGHBOURS: usize = 6;
        // The published tables are not quite sorted, so this probes just where Java's binary search does.
        let (mut nearest, mut end) = (0, self.estimates.len());
        while nearest < end {
            let middle = (nearest + end - 1) / 2;
            (nearest, end) = match self.estimates[middle].total_cmp(&estimate) {
                std::cmp::Ordering::Less => (middle + 1, end),
                std::cmp::Ordering::Equal => (middle, middle),
                std::cmp::Ordering::Greater => (nearest, middle),
            };
        }
        let distance = |at: usize| (estimate - self.estimates[at]) * (estimate - self.estimates[at]);
        let mut low = nearest.saturating_sub(NEIGHBOURS - 1);
        let mut high = self.estimates.len().min(low + NEIGHBOURS);
        while high < self.estimates.len() && distance(high) < distance(low) {
            (low, high) = (low + 1, high + 1);
        }
        self.biases[low..high].iter().sum::<f64>() / (high - low) as f64
    }
}

/// The number of distinct values that each sketch has seen, from a column for each word.
pub fn estimate_distinct(columns: &[&[i64]], precision: u32, table: &BiasTable<'_>) -> Result<Vec<i64>> {
    check_len("the columns", columns.len(), word_count(precision)?)?;
    let (registers, rows) = (1usize << precision, columns[0].len());
    columns.iter().try_for_each(|column| check_len("a column", column.len(), rows))?;
    // The lanes are sketches, so that each sum keeps Spark's order.
    let (mut sums, mut empties) = (vec![0.0; rows], vec![0u64; rows]);
    autovectorize(
        #[inline(always)]
        || {
            for register in 0..registers {
                let (words, shift) = (columns[register / PER_WORD], register % PER_WORD * 6);
                for ((&word, sum), empty) in words.iter().zip(&mut sums).zip(&mut empties) {
                    let rank = word as u64 >> shift & REGISTER;
                    *sum += f64::from_bits((1023 - rank) << 52);
                    *empty += u64::from(rank == 0);
                }
            }
        },
    );
    let size = registers as f64;
    let alpha = [0.673, 0.697, 0.709].get(precision as usize - 4).copied().unwrap_or(0.7213 / (1.0 + 1.079 / size));
    let estimate = |(sum, empty): (f64, u64)| {
        let (raw, by_empties) = (alpha * size * size / sum, size * (size / empty as f64).ln());
        let estimate = match raw {
            _ if empty > 0 && (by_empties <= table.threshold || raw <= 2.5 * size) => by_empties,
            _ if raw < 5.0 * size => raw - table.bias(raw),
            _ => raw,
        };
        estimate.round() as i64
    };
    Ok(sums.into_iter().zip(empties).map(estimate).collect())
}
