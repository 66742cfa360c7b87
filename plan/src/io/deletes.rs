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

    /// Inserts `first` plus the position of each bit that is set in `words`.
    pub fn insert_bitmap(&mut self, first: u64, words: &[u64]) {
        for (at, &word) in (first / 64..).zip(words) {
            let shifted = u128::from(word) << (first % 64);
            for (at, bits) in [(at, shifted as u64), (at + 1, (shifted >> 64) as u64)] {
                if bits != 0 {
                    *self.0.entry(at).or_default() |= bits;
                }
            }
        }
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
