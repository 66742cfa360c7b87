//! The rows of a file that a table format has deleted without rewriting it.

use std::collections::BTreeMap;
use std::ops::Range;

use farro_kernels::arrow::buffer::{BooleanBuffer, Buffer};

/// A set of positions, as the words of a bitmap that are not zero.
#[derive(Clone, Default)]
pub(super) struct DeletedRows(BTreeMap<u64, u64>);

impl DeletedRows {
    pub fn insert(&mut self, position: u64) {
        *self.0.entry(position / 64).or_default() |= 1 << (position % 64);
    }

    /// A bit for each of these positions that is not deleted, or `None` if that is all of them.
    pub fn remaining(&self, rows: &Range<u64>) -> Option<BooleanBuffer> {
        let (first, end) = (rows.start / 64, rows.end.div_ceil(64));
        let mut deleted = self.0.range(first..end).peekable();
        deleted.peek()?;
        let mut words = vec![u64::MAX; (end - first) as usize];
        deleted.for_each(|(word, bits)| words[(word - first) as usize] = !bits);
        let mask =
            BooleanBuffer::new(Buffer::from_vec(words), rows.start as usize % 64, (rows.end - rows.start) as usize);
        Some(mask).filter(|mask| mask.count_set_bits() < mask.len())
    }
}
