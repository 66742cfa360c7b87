//! A row for each item of each list, a bounded number at a time.

use std::iter::repeat_n;

use arrow_array::{Array, ArrayRef, Int32Array, ListArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::picks::{NULL, gather};
use crate::Result;

/// Goes through the items of some lists in order, and can stop in the middle of one.
///
/// ```
/// use farro_kernels::arrow::array::{Int32Array, ListArray, types::Int32Type};
/// use farro_kernels::spark::list::Exploder;
///
/// let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([None, Some([Some(7), Some(8), Some(9)])]);
/// let first = Exploder::new(lists, true).take(3)?.unwrap();
/// assert_eq!((first.rows, first.positions), (vec![0, 1, 1], Int32Array::from(vec![None, Some(0), Some(1)])));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct Exploder {
    lists: ListArray,
    is_outer: bool,
    row: usize,
    /// How many of that row's items have been taken.
    taken: i32,
}

/// Some items, and where they come from.
#[derive(Debug)]
#[non_exhaustive]
pub struct Exploded {
    /// The row of each one's list.
    pub rows: Vec<u32>,
    /// Its position in that list, counted from 0.
    pub positions: Int32Array,
    /// The items.
    pub items: ArrayRef,
}

impl Exploder {
    /// If `is_outer`, a list that is empty or null gives one null item with a null position.
    pub fn new(lists: ListArray, is_outer: bool) -> Self {
        Self { lists, is_outer, row: 0, taken: 0 }
    }

    /// The next items, up to `limit` of them, unless there are none.
    pub fn take(&mut self, limit: usize) -> Result<Option<Exploded>> {
        let (offsets, all) = (self.lists.value_offsets(), self.lists.values());
        let (mut rows, mut positions, mut is_padded) = (Vec::new(), Vec::new(), false);
        while self.row < self.lists.len() && rows.len() < limit {
            let length = if self.lists.is_valid(self.row) { offsets[self.row + 1] - offsets[self.row] } else { 0 };
            let count = ((length - self.taken) as usize).min(limit - rows.len());
            rows.extend(repeat_n(self.row as u32, count));
            positions.extend(self.taken..self.taken + count as i32);
            self.taken += count as i32;
            if length == 0 && self.is_outer {
                rows.push(self.row as u32);
                positions.push(-1);
                is_padded = true;
            }
            if self.taken == length {
                (self.row, self.taken) = (self.row + 1, 0);
            }
        }
        let Some(last) = rows.len().checked_sub(1) else { return Ok(None) };
        let item =
            |at: usize| if positions[at] < 0 { NULL } else { (offsets[rows[at] as usize] + positions[at]) as u32 };
        let items = if !is_padded && (item(last) - item(0)) as usize == last {
            all.slice(item(0) as usize, rows.len())
        } else {
            gather(all, (0..rows.len()).map(item).collect())?
        };
        let nulls =
            is_padded.then(|| NullBuffer::new(BooleanBuffer::collect_bool(rows.len(), |at| positions[at] >= 0)));
        Ok(Some(Exploded { rows, positions: Int32Array::new(positions.into(), nulls), items }))
    }
}
