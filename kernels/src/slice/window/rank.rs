//! The functions of a row's place in its partition. Ranges that do not hold their rows give any values, but no panic.

use std::num::NonZeroUsize;
use std::ops::Range;

use super::map_ranges;
use crate::Result;
use crate::error::check_len;

/// The row's number in its partition, from 1.
pub fn row_number(first: usize, partitions: &[Range<usize>], out: &mut [i64]) -> Result<()> {
    map_ranges(partitions, out, |at, partition| first.wrapping_add(at + 1).wrapping_sub(partition.start) as i64)
}

/// The number of the first of the row's peers.
pub fn rank(partitions: &[Range<usize>], peers: &[Range<usize>], out: &mut [i64]) -> Result<()> {
    check_len("the peers", peers.len(), partitions.len())?;
    map_ranges(partitions, out, |at, partition| peers[at].start.wrapping_sub(partition.start).wrapping_add(1) as i64)
}

/// The number of the row's peers among the partition's groups of peers. `before` is that of the row before the page.
pub fn dense_rank(
    first: usize,
    partitions: &[Range<usize>],
    peers: &[Range<usize>],
    before: i64,
    out: &mut [i64],
) -> Result<()> {
    check_len("the peers", peers.len(), partitions.len())?;
    let mut rank = before;
    map_ranges(partitions, out, move |at, partition| {
        let row = first.wrapping_add(at);
        rank = if row == partition.start { 1 } else { rank.wrapping_add((row == peers[at].start).into()) };
        rank
    })
}

/// The share of the partition's other rows that are before the row's peers. The partitions' ends must be known.
pub fn percent_rank(partitions: &[Range<usize>], peers: &[Range<usize>], out: &mut [f64]) -> Result<()> {
    check_len("the peers", peers.len(), partitions.len())?;
    map_ranges(partitions, out, |at, partition| {
        peers[at].start.wrapping_sub(partition.start) as f64 / (partition.len().max(2) - 1) as f64
    })
}

/// The share of the partition's rows that are not after the row's peers. All ends must be known.
pub fn cume_dist(partitions: &[Range<usize>], peers: &[Range<usize>], out: &mut [f64]) -> Result<()> {
    check_len("the peers", peers.len(), partitions.len())?;
    map_ranges(partitions, out, |at, partition| {
        peers[at].end.wrapping_sub(partition.start) as f64 / partition.len() as f64
    })
}

/// The number, from 1, of the row's bucket, where the first buckets have one row more than the rest. The partitions'
/// ends must be known.
pub fn ntile(first: usize, partitions: &[Range<usize>], buckets: NonZeroUsize, out: &mut [i64]) -> Result<()> {
    map_ranges(partitions, out, |at, partition| {
        let row = first.wrapping_add(at).wrapping_sub(partition.start);
        let (size, larger) = (partition.len() / buckets, partition.len() % buckets);
        let bucket = if row < larger * size + larger { row / (size + 1) } else { (row - larger) / size.max(1) };
        bucket.wrapping_add(1) as i64
    })
}
