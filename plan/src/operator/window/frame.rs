//! Each row's frame. From one row to the next, neither end of it ever moves back.

use std::ops::Range;

use farro_kernels::arrow::array::Array;
use farro_kernels::spark::values::integers;

use super::boundary::{Group, PARTITION, PEERS};
use super::buffer::{Buffer, Cursor};
use crate::Result;
use crate::rel::{Frame, SortKey};

/// The frames of one page after another.
pub(super) struct Frames {
    pub frame: Frame,
    partition: Group,
    peers: Group,
    key: Option<Key>,
    /// Those of the current page's rows.
    pub ranges: Vec<Range<usize>>,
    /// For each of those rows, in a range with an offset: an offset that was added to its key and wrapped around.
    pub overflows: Vec<Option<i64>>,
}

impl Frames {
    /// `key` is the order's one key and its column, if the frame measures it.
    pub fn new(frame: Frame, marks: usize, key: Option<(&SortKey, usize)>) -> Self {
        Self {
            frame,
            partition: Group::new(PARTITION, marks),
            peers: Group::new(PEERS, marks),
            key: key.map(|(key, column)| Key::new(key, column, frame.wraps)),
            ranges: Vec::new(),
            overflows: Vec::new(),
        }
    }

    /// The first row that a function over a later frame may read anew. A frame that only grows is read once.
    pub fn first_needed(&self) -> usize {
        self.ranges.last().map_or(0, |last| if self.frame.start.is_some() { last.start } else { last.end })
    }

    /// Goes on to the page that starts at `first`.
    pub fn advance(&mut self, buffer: &mut Buffer, first: usize, marks: &[i8]) -> Result<()> {
        let (frame, partition, peers) = (self.frame, &mut self.partition, &mut self.peers);
        let mut last = self.ranges.pop().unwrap_or_default();
        self.ranges.clear();
        self.overflows.clear();
        for (row, &mark) in (first..).zip(marks) {
            partition.advance(row, mark);
            last = if let Some(key) = &mut self.key {
                let from = if row == partition.start { row..row } else { last };
                let (range, overflow) = key.slide(buffer, partition, frame, row, from)?;
                self.overflows.push(overflow);
                range
            } else if frame.by_rows {
                let mut edge = |row: usize, offset: Option<i64>, otherwise: usize| -> Result<usize> {
                    let wanted = offset.map_or(otherwise, |offset| row.saturating_add_signed(offset as isize));
                    Ok(partition.end_within(buffer, wanted)?.max(partition.start))
                };
                let end = edge(row + 1, frame.end, usize::MAX)?;
                edge(row, frame.start, 0)?.min(end)..end
            } else {
                peers.advance(row, mark);
                let start = if frame.start.is_some() { peers.start } else { partition.start };
                start..if frame.end.is_some() { peers.end(buffer)? } else { partition.end(buffer)? }
            };
            self.ranges.push(last.clone());
        }
        Ok(())
    }
}

/// A null key's position is further out than any offset reaches.
const NULL_DISTANCE: i128 = 1 << 100;

/// The order's key as positions, which rise within a partition: at the current row, and at each end of its frame.
struct Key {
    current: Cursor<Vec<i128>>,
    start: Cursor<Vec<i128>>,
    end: Cursor<Vec<i128>>,
    is_descending: bool,
    /// The bits of an `i128` that a bound loses when it wraps.
    spare_bits: u32,
}

impl Key {
    fn new(key: &SortKey, column: usize, wraps: bool) -> Self {
        let is_descending = key.options.descending;
        let null = if key.options.nulls_first { -NULL_DISTANCE } else { NULL_DISTANCE };
        let current = Cursor::new(column, move |keys| {
            let numbers = integers(keys).expect("only integers are measured");
            let mut positions: Vec<_> = numbers.iter().map(|&key| flip(key.into(), is_descending)).collect();
            if let Some(nulls) = keys.nulls() {
                (!nulls.inner()).set_indices().for_each(|row| positions[row] = null);
            }
            Ok(positions)
        });
        let width = key.expr.data_type().primitive_width().filter(|_| wraps);
        let spare_bits = width.map_or(0, |bytes| i128::BITS - 8 * bytes as u32);
        Self { start: current.fork(), end: current.fork(), current, is_descending, spare_bits }
    }

    /// Moves the frame of the row before to `row`, as Spark does: each end passes rows for as long as they lie before
    /// its bound. So a bound that has wrapped around stops an end or sends it all the way, and one with no row left to
    /// pass is never computed.
    #[inline]
    fn slide(
        &mut self,
        buffer: &mut Buffer,
        partition: &mut Group,
        frame: Frame,
        row: usize,
        Range { mut start, mut end }: Range<usize>,
    ) -> Result<(Range<usize>, Option<i64>)> {
        let (position, mut overflow) = (position_of(&mut self.current, buffer, row)?, None);
        let mut bound = |offset: i64| {
            if position.abs() == NULL_DISTANCE {
                return position;
            }
            let exact = flip(position + i128::from(offset), self.is_descending);
            let wrapped = exact << self.spare_bits >> self.spare_bits;
            if wrapped != exact {
                overflow = Some(offset);
            }
            flip(wrapped, self.is_descending)
        };
        match frame.end {
            None => end = partition.end(buffer)?,
            Some(offset) => {
                while partition.end_within(buffer, end + 1)? > end
                    && position_of(&mut self.end, buffer, end)? <= bound(offset)
                {
                    end += 1;
                }
            }
        }
        if let Some(offset) = frame.start {
            while start < end && position_of(&mut self.start, buffer, start)? < bound(offset) {
                start += 1;
            }
        }
        Ok((start..end, overflow))
    }
}

#[inline]
fn position_of(cursor: &mut Cursor<Vec<i128>>, buffer: &mut Buffer, row: usize) -> Result<i128> {
    cursor.seek(buffer, row).map(|(positions, at)| positions[at])
}

/// Turns a key into its position, or back.
#[inline]
fn flip(value: i128, is_descending: bool) -> i128 {
    if is_descending { -value } else { value }
}
