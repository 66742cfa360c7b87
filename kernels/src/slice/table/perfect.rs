//! A perfect hash of integers in a narrow range: a bit for each possible key, and a key's id is its rank.

use std::hint::select_unpredictable;

use super::{ABSENT, range};
use crate::Result;
use crate::error::{check_len, check_row_count};
use crate::simd::{Kernel, Simd, autovectorize, dispatch};

/// A range is narrow if it has at most this many values for each key, plus the allowance.
const SPAN_PER_KEY: u64 = 128;
const SPAN_ALLOWANCE: u64 = 1 << 18;

/// A fixed set of integers that lie close together, numbered in ascending order. It takes two bits for each value of
/// their range.
///
/// ```
/// use farro_kernels::slice::table::{ABSENT, PerfectHash};
///
/// let (table, mut ids) = (PerfectHash::new(&[30, 10, 30])?.unwrap(), [0; 3]);
/// table.find(&[10, 20, 30], &mut ids)?;
/// assert_eq!(ids, [0, ABSENT, 1]);
/// assert!(PerfectHash::new(&[0, 1 << 40])?.is_none());
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PerfectHash {
    base: i64,
    /// Which of 32 values are present, and how many smaller ones are. An empty block follows the last.
    blocks: Vec<(u32, u32)>,
    /// Whether every value of the range is present, so that a rank is just an offset.
    gapless: bool,
}

impl PerfectHash {
    /// `None` if the values are too far apart.
    pub fn new(values: &[i64]) -> Result<Option<Self>> {
        check_row_count(values.len())?;
        let (base, last) = range(values, None)?.unwrap_or_default();
        let span = last.abs_diff(base);
        if span > SPAN_ALLOWANCE + SPAN_PER_KEY * values.len() as u64 {
            return Ok(None);
        }
        let mut blocks = vec![(0u32, 0u32); span as usize / 32 + 2];
        let count = autovectorize(
            #[inline(always)]
            || {
                let (base, blocks, mut count) = (base, &mut blocks[..], 0);
                for value in values {
                    let offset = value.abs_diff(base);
                    blocks[offset as usize / 32].0 |= 1 << (offset % 32);
                }
                for (bits, before) in blocks {
                    (*before, count) = (count, count + bits.count_ones());
                }
                count
            },
        );
        Ok(Some(Self { base, blocks, gapless: u64::from(count) == span + 1 }))
    }

    /// The number of distinct values.
    pub fn len(&self) -> usize {
        self.blocks[self.blocks.len() - 1].1 as usize
    }

    /// Whether it has no value.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.blocks[..])
    }

    /// Writes each value's id, or [`ABSENT`].
    pub fn find(&self, values: &[i64], ids: &mut [u32]) -> Result<()> {
        check_len("the ids", ids.len(), values.len())?;
        dispatch(Find { table: self, values, ids })
    }
}

struct Find<'a> {
    table: &'a PerfectHash,
    values: &'a [i64],
    ids: &'a mut [u32],
}

impl Kernel for Find<'_> {
    type Output = ();

    fn scalar(self) {
        for (value, id) in self.values.iter().zip(self.ids) {
            let offset = value.wrapping_sub(self.table.base) as usize;
            *id = match self.table.blocks.get(offset / 32) {
                Some(&(bits, before)) if bits >> (offset % 32) & 1 != 0 => {
                    before + bits.count_ones() - (bits >> (offset % 32)).count_ones()
                }
                _ => ABSENT,
            };
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        let (base, blocks, rows) = (self.table.base, &self.table.blocks[..], self.values.iter().zip(self.ids));
        if self.table.gapless {
            let count = self.table.len() as u64;
            for (&value, id) in rows {
                let offset = value.wrapping_sub(base) as u64;
                *id = select_unpredictable(offset < count, offset as u32, ABSENT);
            }
            return;
        }
        let last = blocks.len() as u64 - 1;
        for (&value, id) in rows {
            let offset = value.wrapping_sub(base) as u64;
            let (bits, before) = blocks[(offset / 32).min(last) as usize];
            let bit = 1 << (offset % 32);
            *id = select_unpredictable(bits & bit != 0, before + (bits & (bit - 1)).count_ones(), ABSENT);
        }
    }
}
