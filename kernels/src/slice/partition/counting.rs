//! A counting sort by partition id. Neighbouring rows may share a counter, so only a few partitions suit vectors.

use crate::error::{check_len, check_room, check_row_count};
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::{Error, Result};

/// Adds to `counts[p]`, wrapping, the number of ids that are `p`. Changes nothing if an id has no counter.
///
/// ```
/// let mut counts = [0; 3];
/// farro_kernels::slice::partition::histogram(&[2, 0, 2], &mut counts)?;
/// assert_eq!(counts, [1, 0, 2]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn histogram(ids: &[u32], counts: &mut [u32]) -> Result<()> {
    let Some(row) = dispatch(Count { ids, counts })? else { return Ok(()) };
    ids[..row].iter().for_each(|&id| counts[id as usize] = counts[id as usize].wrapping_sub(1));
    Err(Error::IndexOutOfRange { index: ids[row].into(), row, len: counts.len() })
}

/// Sorts row numbers by partition, keeping their order within each: partition `p` has the rows
/// `rows[offsets[p]..offsets[p + 1]]`, so `offsets` is one longer than the number of partitions.
///
/// ```
/// let (mut offsets, mut rows) = ([0; 4], [0; 3]);
/// farro_kernels::slice::partition::permutation(&[2, 0, 2], &mut offsets, &mut rows)?;
/// assert_eq!((offsets, rows), ([0, 1, 1, 3], [1, 0, 2]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn permutation(ids: &[u32], offsets: &mut [u32], rows: &mut [u32]) -> Result<()> {
    check_room("the offsets", offsets.len(), 1)?;
    check_len("the rows", rows.len(), ids.len())?;
    check_row_count(ids.len())?;
    offsets.fill(0);
    // Partition `p`'s cursor is `offsets[p + 1]`: it runs from the partition's start to the start of the next.
    let cursors = &mut offsets[1..];
    histogram(ids, cursors)?;
    let mut start = 0;
    for cursor in cursors.iter_mut() {
        start += std::mem::replace(cursor, start);
    }
    for (row, &id) in ids.iter().enumerate() {
        let cursor = &mut cursors[id as usize];
        rows[*cursor as usize] = row as u32;
        *cursor += 1;
    }
    Ok(())
}

/// Counts up to the first id that has no counter, and gives its row.
struct Count<'a> {
    ids: &'a [u32],
    counts: &'a mut [u32],
}

impl Kernel for Count<'_> {
    type Output = Option<usize>;

    fn scalar(self) -> Option<usize> {
        let mut count = |&id: &u32| self.counts.get_mut(id as usize).map(|count| *count = count.wrapping_add(1));
        self.ids.iter().position(|id| count(id).is_none())
    }

    /// With few partitions each increment would wait for the one before, so each partition gets a pass of its own.
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Option<usize> {
        const CHUNK: usize = 1024;
        let (Self { ids, counts }, lanes, mut done) = (self, Vector::<S, u32>::LANES, 0);
        let chunks = if counts.len() <= lanes { ids.as_chunks::<CHUNK>().0 } else { &[] };
        for chunk in chunks {
            let mut largest = Vector::<S, u32>::zero(simd);
            for vector in 0..CHUNK / lanes {
                largest = largest.max(Vector::load(simd, &chunk[vector * lanes..]));
            }
            if largest.fold(0, u32::max) as usize >= counts.len() {
                break;
            }
            for (id, count) in counts.iter_mut().enumerate() {
                let (id, mut matches) = (Vector::splat(simd, id as u32), Vector::zero(simd));
                for vector in 0..CHUNK / lanes {
                    matches = matches - Vector::load(simd, &chunk[vector * lanes..]).eq(id);
                }
                *count = matches.fold(*count, u32::wrapping_add);
            }
            done += CHUNK;
        }
        Count { ids: &ids[done..], counts }.scalar().map(|row| done + row)
    }
}
