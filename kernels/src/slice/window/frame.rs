//! Each row's frame.

use std::fmt;
use std::ops::Range;

use arrow_schema::SortOptions;

use super::{UNKNOWN_END, map_ranges};
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::{Error, Result};

/// How far from the current row a frame's first and last rows are: negative if they precede it, `None` for no bound.
pub type Offsets = [Option<i64>; 2];

/// Frames whose offsets count rows. A partition's end may be unknown if no frame of the page reaches it.
pub fn row_frames(
    first: usize,
    partitions: &[Range<usize>],
    [start, end]: Offsets,
    out: &mut [Range<usize>],
) -> Result<()> {
    map_ranges(partitions, out, |at, partition| {
        let edge = |row: usize, offset: i64| row.saturating_add_signed(offset as isize).max(partition.start);
        let end = end.map_or(partition.end, |offset| edge(first.wrapping_add(at + 1), offset).min(partition.end));
        start.map_or(partition.start, |offset| edge(first.wrapping_add(at), offset)).min(end)..end
    })
}

/// Frames from the start of one range to the end of another. Each is the row's partition or its peers.
pub fn peer_frames(starts: &[Range<usize>], ends: &[Range<usize>], out: &mut [Range<usize>]) -> Result<()> {
    check_len("the ends", ends.len(), starts.len())?;
    map_ranges(starts, out, |at, from| from.start..ends[at].end)
}

/// The number of rows in each frame.
pub fn frame_lengths(frames: &[Range<usize>], out: &mut [i64]) -> Result<()> {
    map_ranges(frames, out, |_, frame| frame.len() as i64)
}

/// Each frame's row at `position`, counted from 0, or without a position its last.
pub fn nth_rows(frames: &[Range<usize>], position: Option<usize>, out: &mut [Option<usize>]) -> Result<()> {
    map_ranges(frames, out, |_, frame| match position {
        Some(position) => frame.clone().nth(position),
        None => frame.clone().next_back(),
    })
}

/// A null key's position is further out than any offset reaches.
const NULL_DISTANCE: i128 = 1 << 100;

/// Frames whose offsets are differences in the integer that the rows are sorted by.
///
/// It moves a frame from row to row as Spark does: each end passes rows for as long as they lie before its bound. So a
/// bound that has wrapped around stops an end or sends it all the way, and one with no row left to pass is never computed.
pub struct RangeFrames<K> {
    offsets: Offsets,
    order: SortOptions,
    /// The bits of an `i128` that a bound loses when it wraps.
    spare_bits: u32,
    /// For the current row, the frame's start and its end.
    keys: [K; 3],
    last: Range<usize>,
}

impl<K> fmt::Debug for RangeFrames<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RangeFrames").field("offsets", &self.offsets).finish_non_exhaustive()
    }
}

impl<E: From<Error>, K: FnMut(usize) -> Result<Option<i64>, E> + Clone> RangeFrames<K> {
    /// `key` gives a row's key, or `None` for a null. Each clone of it is asked for rows in their order, so it can keep
    /// the page that it is on. A bound wraps around at `wrap_bits` bits, if those are given.
    pub fn new(offsets: Offsets, order: SortOptions, wrap_bits: Option<u32>, key: K) -> Self {
        let spare_bits = wrap_bits.map_or(0, |bits| i128::BITS - bits.clamp(1, i128::BITS));
        Self { offsets, order, spare_bits, keys: [key.clone(), key.clone(), key], last: 0..0 }
    }

    /// Writes the next page's frames, and for each row an offset that was added to its key and wrapped around.
    ///
    /// If the frames' end has a bound, the last partition's may be unknown. `continues` then tells if it has a row.
    pub fn advance(
        &mut self,
        first: usize,
        partitions: &[Range<usize>],
        mut continues: impl FnMut(usize) -> Result<bool, E>,
        frames: &mut [Range<usize>],
        wrapped: &mut [Option<i64>],
    ) -> Result<(), E> {
        check_len("the frames", frames.len(), partitions.len())?;
        check_len("the wrapped offsets", wrapped.len(), partitions.len())?;
        autovectorize(
            #[inline(always)]
            || {
                for (at, partition) in partitions.iter().enumerate() {
                    wrapped[at] = self.slide(first.wrapping_add(at), partition, &mut continues)?;
                    frames[at] = self.last.clone();
                }
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn slide(
        &mut self,
        row: usize,
        partition: &Range<usize>,
        continues: &mut impl FnMut(usize) -> Result<bool, E>,
    ) -> Result<Option<i64>, E> {
        let Self { offsets, order, spare_bits, keys: [current, at_start, at_end], last } = self;
        // Positions rise within a partition.
        let flip = |value: i128| if order.descending { -value } else { value };
        let null = if order.nulls_first { -NULL_DISTANCE } else { NULL_DISTANCE };
        let position = |key: Option<i64>| key.map_or(null, |key| flip(key.into()));
        let (key, mut overflow) = (current(row)?, None);
        let mut bound = |offset: i64| {
            if key.is_none() {
                return null;
            }
            let exact = flip(position(key) + i128::from(offset));
            let wrapped = exact << *spare_bits >> *spare_bits;
            if wrapped != exact {
                overflow = Some(offset);
            }
            flip(wrapped)
        };
        let Range { mut start, mut end } = if row == partition.start { row..row } else { last.clone() };
        match offsets[1] {
            None => end = partition.end,
            Some(offset) => {
                while end < partition.end
                    && (partition.end != UNKNOWN_END || continues(end)?)
                    && position(at_end(end)?) <= bound(offset)
                {
                    end += 1;
                }
            }
        }
        if let Some(offset) = offsets[0] {
            while start < end && position(at_start(start)?) < bound(offset) {
                start += 1;
            }
        }
        *last = start..end;
        Ok(overflow)
    }
}
