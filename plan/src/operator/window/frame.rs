//! Each row's frame. From one row to the next, neither end of it ever moves back.

use std::ops::Range;

use farro_expr::aggregate::Column;
use farro_kernels::arrow::schema::{DataType, SortOptions};
use farro_kernels::slice::window::{self, BoundedFrames, RangeFrames};
use farro_kernels::spark::Mode;
use farro_kernels::spark::cast::cast;
use farro_kernels::spark::order::ranks;

use super::boundary::{Boundaries, Groups};
use crate::rel::{Frame, Offsets};
use crate::{Error, Result};

/// Writes a page's frames and wrapped offsets, given its first row and its partitions.
type ByKey = dyn FnMut(usize, &mut Groups, &mut [Range<usize>], &mut [Option<i64>]) -> Result<()> + Send;

/// The frames of one page after another.
pub(super) struct Frames {
    pub frame: Frame,
    by_key: Option<Box<ByKey>>,
    /// Those of the current page's rows.
    pub ranges: Vec<Range<usize>>,
    /// For each of those rows, in a range with an offset: an offset that was added to its key and wrapped around.
    pub wrapped: Vec<Option<i64>>,
}

impl Frames {
    /// `key` gives the sort key at a position, and is asked only for those that the frame measures.
    pub fn new(frame: Frame, mut key: impl FnMut(usize) -> (SortOptions, Column)) -> Self {
        let by_key = frame.measures_the_key().then(|| match (frame.offsets, key(0)) {
            (Offsets::SortKeys, (order, column)) => {
                by_bounds(order, &column, [frame.start, frame.end].map(|at| Some(key(at? as usize).1)))
            }
            (_, (order, column)) => by_key(frame, order, &column),
        });
        Self { frame, by_key, ranges: Vec::new(), wrapped: Vec::new() }
    }

    /// The first row that a function over a later frame may read anew. A frame that only grows is read once.
    pub fn first_needed(&self) -> usize {
        self.ranges.last().map_or(0, |last| if self.frame.start.is_some() { last.start } else { last.end })
    }

    /// Goes on to the page that starts at `first`.
    pub fn advance(&mut self, first: usize, Boundaries { partitions, peers, .. }: &mut Boundaries) -> Result<()> {
        let Frame { by_rows, start, end, .. } = self.frame;
        self.ranges.resize(partitions.ranges.len(), 0..0);
        if let Some(by_key) = &mut self.by_key {
            self.wrapped.resize(self.ranges.len(), None);
            by_key(first, partitions, &mut self.ranges, &mut self.wrapped)
        } else if by_rows {
            Ok(window::row_frames(first, &partitions.ranges, [start, end], &mut self.ranges)?)
        } else {
            let [starts, ends] =
                [start, end].map(|edge| if edge.is_some() { &peers.ranges } else { &partitions.ranges });
            Ok(window::peer_frames(starts, ends, &mut self.ranges)?)
        }
    }
}

fn by_key(frame: Frame, order: SortOptions, column: &Column) -> Box<ByKey> {
    let wrap_bits =
        column.data_type.primitive_width().filter(|_| frame.offsets == Offsets::Wrapping).map(|bytes| 8 * bytes as u32);
    let mut key = column.values::<i64>(1, |page| Ok(cast(&page, &DataType::Int64, Mode::Legacy)?));
    let mut frames =
        RangeFrames::new([frame.start, frame.end], order, wrap_bits, move |row| key(row).map_err(Error::from));
    Box::new(move |first, partitions, out, wrapped| {
        let ranges = std::mem::take(&mut partitions.ranges);
        let outcome = frames.advance(first, &ranges, |row| partitions.reaches(row + 1), out, wrapped);
        partitions.ranges = ranges;
        outcome
    })
}

fn by_bounds(order: SortOptions, key: &Column, bounds: [Option<Column>; 2]) -> Box<ByKey> {
    let ranked = |column: &Column| {
        let mut cursor = column.cursor(1, |page| Ok((ranks(&page)?, page.nulls().cloned())));
        move |row| -> Result<_> {
            let ((ranks, nulls), at) = cursor.seek(row)?;
            Ok(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)).then(|| ranks[at]))
        }
    };
    let mut frames = BoundedFrames::new(ranked(key), bounds.map(|bound| bound.as_ref().map(ranked)), order);
    Box::new(move |first, partitions, out, _| {
        let ranges = std::mem::take(&mut partitions.ranges);
        let outcome = frames.advance(first, &ranges, |row| partitions.reaches(row + 1), out);
        partitions.ranges = ranges;
        outcome
    })
}
