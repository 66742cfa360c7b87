//! `DELTA_BINARY_PACKED`, in which the delta encodings of byte arrays store their lengths too.

use super::{extract, read_varint, read_zigzag};
use crate::simd::autovectorize;
use crate::{Error, Result};

/// The greatest of the 32-bit values at the start of `bytes`, of which at most `limit` are read, but always the first.
/// For a page of `DELTA_BYTE_ARRAY` that is the most that a value shares with the one before.
///
/// ```
/// // Blocks of 128 values in 4 parts; 3 values from 7 on; each is 2 more than the last, plus a number of no bits.
/// assert_eq!(farro_kernels::slice::parquet::delta_max(&[0x80, 1, 4, 3, 14, 4, 0, 0, 0, 0], 3)?, 11);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn delta_max(bytes: &[u8], limit: u32) -> Result<i32> {
    let greatest = autovectorize(
        #[inline(always)]
        || greatest(bytes, limit),
    );
    greatest.ok_or_else(|| Error::malformed("a page's deltas are damaged or cut short"))
}

#[inline(always)]
fn greatest(mut rest: &[u8], limit: u32) -> Option<i32> {
    let (block, miniblocks, count) = (read_varint(&mut rest)?, read_varint(&mut rest)?, read_varint(&mut rest)?);
    let per_miniblock = block.checked_div(miniblocks).filter(|&values| values > 0)?;
    let (mut left, mut value) = (count.min(limit.into()).saturating_sub(1), read_zigzag(&mut rest)? as i32);
    let mut greatest = value;
    while left > 0 {
        let least = read_zigzag(&mut rest)? as i32;
        for &width in rest.split_off(..usize::try_from(miniblocks).ok()?)? {
            let (values, width) = (per_miniblock.min(left) as usize, usize::from(width));
            let packed = rest.split_off(..values.checked_mul(width)?.div_ceil(8))?;
            for index in 0..values {
                value = value.wrapping_add(least).wrapping_add(extract(packed, width, index) as i32);
                greatest = greatest.max(value);
            }
            left -= values as u64;
        }
    }
    Some(greatest)
}
