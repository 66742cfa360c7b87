//! Tables that give each distinct key a dense id, for grouping and joining. Unlike the other kernels on slices they own
//! memory, and say how much.

mod hash;
mod perfect;

pub use hash::HashTable;
pub use perfect::PerfectHash;

use super::Bitmap;
use super::aggregate::{max, min};
use crate::Result;

/// The id of a key that is not in a table.
pub const ABSENT: u32 = u32::MAX;

/// The least and the greatest of the values that `mask` selects.
pub(crate) fn range(values: &[i64], mask: Option<Bitmap<'_>>) -> Result<Option<(i64, i64)>> {
    Ok(min(values, mask)?.zip(max(values, mask)?))
}

/// Multiplies, and folds the product's halves together.
#[inline(always)]
pub(crate) fn mix(value: u64) -> u64 {
    let product = u128::from(value) * 0x9E37_79B9_7F4A_7C15;
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}
