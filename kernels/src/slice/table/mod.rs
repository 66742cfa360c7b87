//! Tables that give each distinct key a dense id, for grouping and joining, and the hash that they use. Unlike the
//! other kernels on slices the tables own memory, and say how much.
//!
//! A hash table takes its rows a chunk at a time, in passes: it hashes them all, finds a candidate id for each without
//! a branch, and then checks the candidates' keys. So the cache misses of many rows overlap. Only the rows that are
//! left over, which mostly are the new keys, are looked up one by one.

mod candidates;
mod chunk;
mod digest;
mod direct;
mod hash;
mod hasher;
mod index;
mod perfect;
mod prefetch;
mod settle;
mod spans;
mod strings;
mod values;
mod views;
mod words;

pub use hash::HashTable;
pub use hasher::KeyHasher;
pub use perfect::PerfectHash;
pub use strings::StringTable;

pub(crate) use self::chunk::{CHUNK, fill_unselected};
pub(crate) use self::hasher::{scramble, scramble_lanes};
pub(crate) use self::prefetch::prefetch;
use super::Bitmap;
use super::aggregate::{max, min};
use crate::Result;
use crate::bitmap::check_mask;

/// The id of a key that is not in a table.
pub const ABSENT: u32 = u32::MAX;

/// The least and the greatest of the values that `mask` selects.
pub(crate) fn range(values: &[i64], mask: Option<Bitmap<'_>>) -> Result<Option<(i64, i64)>> {
    // The second pass over a piece reads it from the cache.
    const PIECE: usize = 4096;
    check_mask(mask, values.len())?;
    let mut all = None;
    for (index, piece) in values.chunks(PIECE).enumerate() {
        let mask = mask.map(|mask| mask.slice(index * PIECE, piece.len()));
        all = union(all, min(piece, mask)?.zip(max(piece, mask)?));
    }
    Ok(all)
}

/// The least range that holds both.
pub(crate) fn union(a: Option<(i64, i64)>, b: Option<(i64, i64)>) -> Option<(i64, i64)> {
    a.into_iter().chain(b).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}
