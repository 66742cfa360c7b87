//! The tables' hash on arrays, for an engine that keeps tables of its own.

use arrow_array::{Array, ArrayRef};
use bytemuck::{cast_slice, pod_collect_to_vec, try_cast_slice};

use super::FloatKeys;
use super::column::{Column, Encoded};
use super::interner::{by_code, small_dictionary, valid};
use crate::bitmap::Bitmap;
use crate::error::check_len;
use crate::slice::Strings;
use crate::slice::table::KeyHasher;
use crate::spark::values::flatten;
use crate::{Result, map};

/// Writes a hash of each row's keys. Keys that share a group in a [`GroupTable`](super::GroupTable) hash alike, whether
/// or not they are dictionaries, and whatever the layout of their strings. This is not one of Spark's hashes: see
/// [`KeyHasher`].
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::Float64Array;
/// use farro_kernels::slice::table::KeyHasher;
/// use farro_kernels::spark::group::{FloatKeys, hash_keys};
///
/// let (hasher, mut hashes) = (KeyHasher::new(42), [0; 3]);
/// let key = Float64Array::from(vec![Some(0.0), Some(-0.0), None]);
/// hash_keys(&hasher, &[Arc::new(key)], FloatKeys::Spark, &mut hashes)?;
/// assert!(hashes[0] == hashes[1] && hashes[0] != hashes[2]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn hash_keys(hasher: &KeyHasher, keys: &[ArrayRef], floats: FloatKeys, hashes: &mut [u64]) -> Result<()> {
    keys.iter().try_for_each(|key| check_len("a key", key.len(), hashes.len()))?;
    hashes.fill(0);
    keys.iter().try_for_each(|key| {
        let column = Column::new(key.data_type(), floats)?;
        match column.encode(key)? {
            Encoded::Strings(values) => hash_strings(hasher, &values, hashes),
            Encoded::Lanes(lanes, nulls) => {
                let (width, valid) = (column.lanes() / 2, nulls.as_ref().map(Bitmap::from));
                match try_cast_slice(&lanes) {
                    _ if width == 0 => {
                        hasher.words(&map::unary::<u32, _>(cast_slice(&lanes), u64::from), 1, valid, hashes)
                    }
                    Ok(words) => hasher.words(words, width, valid, hashes),
                    Err(_) => hasher.words(&pod_collect_to_vec(&lanes), width, valid, hashes),
                }
            }
        }
    })
}

fn hash_strings(hasher: &KeyHasher, values: &ArrayRef, hashes: &mut [u64]) -> Result<()> {
    if let Some(dictionary) = small_dictionary(values)
        && let Some(strings) = Strings::of(dictionary.values())
    {
        let mut digests = vec![0; values.len()];
        by_code(&hasher.digest_strings(strings, valid(dictionary.values()))?, dictionary.keys().values(), &mut digests);
        return hasher.words(&digests, 1, values.logical_nulls().as_ref().map(Bitmap::from), hashes);
    }
    let values = flatten(values)?;
    hasher.strings(Strings::of(&values).expect("the column holds strings"), valid(&values), hashes)
}
