//! Frames whose bounds the caller computes, such as a timestamp less a month.

use std::fmt;
use std::ops::Range;

use arrow_schema::SortOptions;

use super::UNKNOWN_END;
use crate::Error;
use crate::error::check_len;

/// Frames of the rows whose keys lie between two bounds that each row has.
///
/// As in Spark, an end passes rows for as long as they lie before its bound, and stays where it is if that moves back.
///
/// ```
/// use farro_kernels::slice::window::BoundedFrames;
///
/// let less = |by: i128| move |row: usize| Ok::<_, farro_kernels::Error>(Some([1, 2, 9][row] - by));
/// let mut frames = [const { 0..0 }; 3];
/// BoundedFrames::new(less(0), [Some(less(3)), Some(less(0))], Default::default())
///     .advance(0, &[const { 0..3 }; 3], |_| Ok(true), &mut frames)?;
/// assert_eq!(frames, [0..1, 0..2, 2..3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub struct BoundedFrames<K> {
    order: SortOptions,
    /// For the start and the end, the keys that it passes and the current row's bound.
    ends: [Option<(K, K)>; 2],
    last: Range<usize>,
}

impl<K> fmt::Debug for BoundedFrames<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("BoundedFrames").field("order", &self.order).finish_non_exhaustive()
    }
}

impl<E: From<Error>, K: FnMut(usize) -> Result<Option<i128>, E> + Clone> BoundedFrames<K> {
    /// `key` and each bound give a row's [rank](crate::spark::order::ranks), or `None` for a null. They, and each clone of
    /// `key`, are asked for rows in their order. An end without a bound is the partition's.
    pub fn new(key: K, bounds: [Option<K>; 2], order: SortOptions) -> Self {
        Self { order, ends: bounds.map(|bound| Some((key.clone(), bound?))), last: 0..0 }
    }

    /// Writes the next page's frames, as [`RangeFrames::advance`](super::RangeFrames::advance) does.
    pub fn advance(
        &mut self,
        first: usize,
        partitions: &[Range<usize>],
        mut continues: impl FnMut(usize) -> Result<bool, E>,
        frames: &mut [Range<usize>],
    ) -> Result<(), E> {
        check_len("the frames", frames.len(), partitions.len())?;
        let Self { order, ends: [starts, ends], last } = self;
        // Positions rise within a partition.
        let null = if order.nulls_first { i128::MIN } else { i128::MAX };
        let position = |rank: Option<i128>| rank.map_or(null, |rank| if order.descending { !rank } else { rank });
        for (at, (partition, frame)) in partitions.iter().zip(frames).enumerate() {
            let row = first.wrapping_add(at);
            let Range { mut start, mut end } = if row == partition.start { row..row } else { last.clone() };
            if let Some((key, bound)) = ends {
                let bound = position(bound(row)?);
                while end < partition.end
                    && (partition.end != UNKNOWN_END || continues(end)?)
                    && position(key(end)?) <= bound
                {
                    end += 1;
                }
            } else {
                end = partition.end;
            }
            if let Some((key, bound)) = starts {
                let bound = position(bound(row)?);
                while start < end && position(key(start)?) < bound {
                    start += 1;
                }
            }
            (*last, *frame) = (start..end, start..end);
        }
        Ok(())
    }
}
