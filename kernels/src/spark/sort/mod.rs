//! Sorting, top-N and merging, on normalized keys: byte strings that order as the rows do.
//!
//! As in Spark, NaN is the greatest float and -0.0 equals 0.0. A null inside a struct or a list goes where a null key
//! goes, which is Spark's order if that is first when ascending, or last when descending.

mod merge;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use arrow_row::{RowConverter, Rows, SortField};
use arrow_schema::{DataType, SortOptions};

pub use self::merge::Merger;
use super::order::normalize;
use super::values::{flatten, value_type};
use crate::Result;
use crate::error::{check_len, check_room, check_row_count};
use crate::simd::{Kernel, Simd, autovectorize, dispatch};

/// How many of the first rows are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TopN {
    /// Their number.
    pub rows: usize,
    /// Whether rows whose keys equal the last one's are wanted too.
    pub with_ties: bool,
}

impl TopN {
    /// Every row.
    pub const ALL: Self = Self::new(usize::MAX, false);

    /// The first `rows` rows, with or without their ties.
    pub const fn new(rows: usize, with_ties: bool) -> Self {
        Self { rows, with_ties }
    }
}

/// Turns key columns into [`SortKeys`]. A column may come as a dictionary of its type.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::Float64Array, schema::{DataType, SortOptions}};
/// use farro_kernels::spark::sort::{SortKeyEncoder, TopN};
///
/// let encoder = SortKeyEncoder::new([(&DataType::Float64, SortOptions::default().desc())])?;
/// let keys = encoder.encode(&[Arc::new(Float64Array::from(vec![-0.0, f64::NAN, -1.0, 0.0]))])?;
/// assert_eq!(keys.sort(TopN::ALL)?, [1, 0, 3, 2]);
/// assert_eq!(keys.sort(TopN::new(2, true))?, [1, 0, 3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct SortKeyEncoder(RowConverter);

impl SortKeyEncoder {
    /// For one or more keys, each with its type and order.
    pub fn new<'a>(keys: impl IntoIterator<Item = (&'a DataType, SortOptions)>) -> Result<Self> {
        let field = |(data_type, options)| SortField::new_with_options(value_type(data_type).clone(), options);
        let fields: Vec<_> = keys.into_iter().map(field).collect();
        check_room("the list of keys", fields.len(), 1)?;
        Ok(Self(RowConverter::new(fields)?))
    }

    /// The keys of these rows. They compare with all others from this encoder.
    pub fn encode(&self, keys: &[ArrayRef]) -> Result<SortKeys> {
        keys.iter().try_for_each(|key| check_len("a key", key.len(), keys[0].len()))?;
        let keys = keys.iter().map(|key| normalize(&flatten(key)?)).collect::<Result<Vec<_>>>()?;
        Ok(SortKeys(self.0.convert_columns(&keys)?))
    }
}

/// The normalized key of each of some rows.
#[derive(Debug)]
pub struct SortKeys(Rows);

impl SortKeys {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.num_rows()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A row's key. Panics if there is no such row.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        self.0.row(row).data()
    }

    /// The wanted rows, in order. Those with equal keys keep their order.
    pub fn sort(&self, top: TopN) -> Result<Vec<u32>> {
        check_row_count(self.len())?;
        let mut order = dispatch(Sort { keys: self, wanted: top.rows })?;
        let (key, mut end) = (|at: usize| self.get(order[at] as usize), top.rows.min(order.len()));
        while top.with_ties && (1..order.len()).contains(&end) && key(end) == key(end - 1) {
            end += 1;
        }
        order.truncate(end);
        Ok(order)
    }

    /// The rows whose keys come before `bound`, and if `inclusive` those that equal it. Given the last key of a full
    /// top-N, these are the later rows that can still enter it.
    pub fn before(&self, bound: &[u8], inclusive: bool) -> BooleanBuffer {
        autovectorize(
            #[inline(always)]
            move || {
                BooleanBuffer::collect_bool(self.len(), |row| (self.get(row).cmp(bound) as i8) < i8::from(inclusive))
            },
        )
    }
}

/// Gives every row, with the first `wanted` and their ties in order.
struct Sort<'a> {
    keys: &'a SortKeys,
    wanted: usize,
}

impl Kernel for Sort<'_> {
    type Output = Vec<u32>;

    fn scalar(self) -> Vec<u32> {
        let mut order = Vec::from_iter(0..self.keys.len() as u32);
        order.sort_by_key(|&row| self.keys.get(row as usize));
        order
    }

    /// Sorts integers that hold a prefix of each key, and then whole keys only where those tie.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> Vec<u32> {
        let Self { keys, mut wanted } = self;
        let (mut entries, exact) = prefixes(&keys.0);
        entries.sort_unstable();
        for tied in entries.chunk_by_mut(|a, b| a >> 32 == b >> 32).take_while(|_| !exact) {
            if wanted > 0 && tied.len() > 1 {
                sort_ties(keys, tied);
            }
            wanted = wanted.saturating_sub(tied.len());
        }
        entries.into_iter().map(|entry| entry as u32).collect()
    }
}

fn sort_ties(keys: &SortKeys, entries: &mut [u128]) {
    entries.sort_by_key(|&entry| keys.get(entry as u32 as usize));
}

/// How much of each key is searched for bytes that differ.
const SEARCHED: usize = 64;

/// For each row, twelve bytes of its key above its number, and whether sorting these integers settles all of the order.
///
/// The bytes are the first in which any two keys differ, since most of a wide number or of a string's start never does.
#[inline(always)]
fn prefixes(keys: &Rows) -> (Vec<u128>, bool) {
    let first = padded(keys.iter().next().map_or(&[], |key| key.data()));
    let (mut differences, mut longest) = ([0; SEARCHED], 0);
    for key in keys {
        let bytes = padded(key.data());
        for ((difference, byte), first) in differences.iter_mut().zip(&bytes).zip(&first) {
            *difference |= byte ^ first;
        }
        longest = key.data().len().max(longest);
    }
    let places: Vec<_> = (0..SEARCHED).filter(|&at| differences[at] != 0).collect();
    let mut entries = Vec::with_capacity(keys.num_rows());
    for (row, key) in keys.iter().enumerate() {
        let byte = |at: usize| key.data().get(at).copied().unwrap_or(0);
        entries
            .push(places.iter().take(12).fold(0, |entry, &at| entry << 8 | u128::from(byte(at))) << 32 | row as u128);
    }
    (entries, places.len() <= 12 && longest <= SEARCHED)
}

#[inline(always)]
fn padded(key: &[u8]) -> [u8; SEARCHED] {
    key.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; SEARCHED];
        padded[..key.len()].copy_from_slice(key);
        padded
    })
}
