//! What a join's build side tells the other side's scan: the values that a key column can usefully have.

use std::borrow::Cow;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap};
use crate::slice::set::{BloomFilter, RangeBitmap};
use crate::slice::table::{KeyHasher, range, union};
use crate::spark::group::{FloatKeys, hash_keys};
use crate::spark::values::{flatten, integers, is_integer, value_bytes, value_type};

/// Integers get a bit for each value in their range while that is at most this many for each key, plus the allowance.
const EXACT_BITS_PER_KEY: u64 = 256;
const EXACT_ALLOWANCE: u64 = 1 << 23;

/// A set that holds every value it was made from, and perhaps about one in a hundred others. For integers in a narrow
/// range it is exact.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::{ArrayRef, Int32Array};
///
/// let column = |values: Vec<i32>| Arc::new(Int32Array::from(values)) as ArrayRef;
/// let filter = farro_kernels::spark::join::RuntimeFilter::new(&[column(vec![3, 9]), column(vec![5])])?;
/// assert_eq!(filter.test(&column(vec![5, 6]))?, vec![true, false].into());
/// assert!(!filter.overlaps(10, 20));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RuntimeFilter {
    set: Set,
    keys: usize,
}

#[derive(Clone, Debug)]
enum Set {
    Exact(RangeBitmap),
    /// With the least and the greatest value, if they are integers.
    Bloom(BloomFilter, Option<(i64, i64)>),
}

impl RuntimeFilter {
    /// The set of the values that are not null in `pieces`, which have one type, or are dictionaries of it.
    pub fn new(pieces: &[ArrayRef]) -> Result<Self> {
        let keys = pieces.iter().map(|piece| piece.len() - piece.logical_null_count()).sum::<usize>();
        let mut bounds = None;
        for piece in pieces.iter().filter(|piece| is_integer(value_type(piece.data_type()))) {
            let own = range(&fingerprints(piece)?, piece.logical_nulls().as_ref().map(Bitmap::from))?;
            bounds = union(bounds, own);
        }
        let mut set = match bounds {
            Some((low, high)) if high.abs_diff(low) <= EXACT_ALLOWANCE + EXACT_BITS_PER_KEY * keys as u64 => {
                Set::Exact(RangeBitmap::new(low..=high)?)
            }
            _ => Set::Bloom(BloomFilter::new(keys), bounds),
        };
        for piece in pieces {
            let (values, nulls) = (fingerprints(piece)?, piece.logical_nulls());
            match &mut set {
                Set::Exact(set) => set.insert(&values, nulls.as_ref().map(Bitmap::from))?,
                Set::Bloom(set, _) => set.insert(&values, nulls.as_ref().map(Bitmap::from))?,
            }
        }
        Ok(Self { keys: if let Set::Exact(set) = &set { set.count() } else { keys }, set })
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        match &self.set {
            Set::Exact(set) => set.bytes(),
            Set::Bloom(set, _) => set.bytes(),
        }
    }

    /// At most how many distinct values it was made from.
    pub fn keys(&self) -> usize {
        self.keys
    }

    /// Whether it may hold an integer from `low` to `high`, such as the bounds of a page.
    pub fn overlaps(&self, low: i64, high: i64) -> bool {
        match self.set {
            Set::Exact(ref set) => set.may_overlap(low..=high),
            Set::Bloom(_, Some((first, last))) => low.max(first) <= high.min(last),
            Set::Bloom(_, None) => self.keys > 0,
        }
    }

    /// The rows whose value may be in the set. A null never is. The column has the type that the set was made from.
    pub fn test(&self, column: &ArrayRef) -> Result<BooleanBuffer> {
        let mut words = vec![0; column.len().div_ceil(BLOCK)];
        let is_narrow = is_integer(column.data_type()) && column.data_type().primitive_width() == Some(4);
        match &self.set {
            Set::Exact(set) if is_narrow => set.test_narrow(bytemuck::cast_slice(value_bytes(column)?), &mut words)?,
            Set::Exact(set) => set.test(&fingerprints(column)?, &mut words)?,
            Set::Bloom(set, _) => set.test(&fingerprints(column)?, &mut words)?,
        }
        let mask = BooleanBuffer::new(words.into(), 0, column.len());
        Ok(column.logical_nulls().map_or_else(|| mask.clone(), |nulls| &mask & nulls.inner()))
    }
}

/// Integers as they are, and a hash of anything else.
fn fingerprints(column: &ArrayRef) -> Result<Cow<'_, [i64]>> {
    if let Some(values) = integers(column) {
        return Ok(values);
    } else if is_integer(value_type(column.data_type())) {
        return Ok(fingerprints(&flatten(column)?)?.into_owned().into());
    }
    let mut hashes = vec![0; column.len()];
    hash_keys(
        &KeyHasher::new(0),
        std::slice::from_ref(column),
        FloatKeys::Spark,
        bytemuck::cast_slice_mut(&mut hashes),
    )?;
    Ok(hashes.into())
}
