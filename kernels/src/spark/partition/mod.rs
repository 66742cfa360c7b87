//! The partition that Spark sends each row to.

mod prefix;
mod range;

use arrow_array::{Array, ArrayRef, Int32Array};

pub use range::RangeBounds;

use super::hash::{SEED, murmur3, xxhash64};
use crate::Result;
use crate::error::check_len;
use crate::simd::autovectorize;
pub use crate::slice::partition::RoundRobin;
use crate::slice::partition::{check_partitions, pmod};

/// Writes each row's partition under Spark's hash partitioning: `pmod(hash(keys), partitions)`.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::Int32Array;
///
/// let mut ids = [0; 2];
/// farro_kernels::spark::partition::hash_ids(&[Arc::new(Int32Array::from(vec![Some(1), None]))], 200, &mut ids)?;
/// assert_eq!(ids, [43, 42]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn hash_ids(keys: &[ArrayRef], partitions: u32, ids: &mut [u32]) -> Result<()> {
    check_partitions(partitions)?;
    let hashes = bytemuck::cast_slice_mut(ids);
    hashes.fill(SEED);
    murmur3(keys, hashes)?;
    pmod(hashes, partitions)
}

/// Writes each row's partition where the row names it: `pmod(bucket, partitions)`, and 0 for a null.
///
/// ```
/// let mut ids = [9; 3];
/// farro_kernels::spark::partition::bucket_ids(&vec![Some(7), None, Some(-1)].into(), 4, &mut ids)?;
/// assert_eq!(ids, [3, 0, 3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn bucket_ids(buckets: &Int32Array, partitions: u32, ids: &mut [u32]) -> Result<()> {
    check_len("the ids", ids.len(), buckets.len())?;
    let ids = bytemuck::cast_slice_mut(ids);
    ids.copy_from_slice(buckets.values());
    if let Some(nulls) = buckets.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| ids[row] = 0);
    }
    pmod(ids, partitions)
}

/// Writes each row's partition in a spill. Equal keys get the same one, and keys that [`hash_ids`] or another `seed`
/// placed together are spread again.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::Int32Array;
///
/// let mut ids = [0; 3];
/// farro_kernels::spark::partition::spill_ids(&[Arc::new(Int32Array::from(vec![1, 2, 1]))], 0, 32, &mut ids)?;
/// assert_eq!(ids[0], ids[2]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn spill_ids(keys: &[ArrayRef], seed: i64, partitions: u32, ids: &mut [u32]) -> Result<()> {
    check_partitions(partitions)?;
    let mut hashes = vec![seed; ids.len()];
    xxhash64(keys, &mut hashes)?;
    autovectorize(
        #[inline(always)]
        || {
            for (id, &hash) in ids.iter_mut().zip(&hashes) {
                *id = ((u64::from(hash as u32) * u64::from(partitions)) >> 32) as u32;
            }
        },
    );
    Ok(())
}
