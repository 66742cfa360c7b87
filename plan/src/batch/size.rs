//! How large rows are, and where to cut them into batches.

use std::ops::Range;

use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::spark::size::{BatchLimits, add_row_sizes, array_bytes, row_size_bound};

use super::{MAX_BYTES, MAX_ROWS};

pub(crate) const LIMITS: BatchLimits = BatchLimits::new(MAX_ROWS, MAX_BYTES);

/// Two rows of this size side by side still make a batch of [`MAX_ROWS`].
const NARROW: usize = MAX_BYTES / MAX_ROWS / 2;

/// The bytes of each row once it is written out, with a dictionary's value counted wherever it is used.
pub(crate) enum RowSizes {
    /// No row has more than this, which is too little to make a batch shorter.
    Narrow(usize),
    Each(Vec<usize>),
}

impl RowSizes {
    pub fn new(columns: &[ArrayRef]) -> Self {
        match row_size_bound(columns) {
            widest @ ..=NARROW => Self::Narrow(widest),
            _ => {
                let mut sizes = vec![0; columns[0].len()];
                add_row_sizes(columns, &mut sizes).expect("an operator's columns are of one length");
                Self::Each(sizes)
            }
        }
    }

    pub fn is_narrow(&self) -> bool {
        matches!(self, Self::Narrow(_))
    }

    #[inline]
    pub fn of(&self, row: usize) -> usize {
        match self {
            Self::Narrow(widest) => *widest,
            Self::Each(sizes) => sizes[row],
        }
    }

    /// Cuts the first `rows` rows into batches.
    pub fn cuts(&self, rows: usize) -> Vec<Range<usize>> {
        match self {
            Self::Narrow(_) => (0..rows).step_by(MAX_ROWS).map(|start| start..rows.min(start + MAX_ROWS)).collect(),
            Self::Each(sizes) => cuts(sizes[..rows].iter().copied()),
        }
    }

    /// Cuts a list of rows into batches.
    pub fn cuts_of(&self, rows: &[u32]) -> Vec<Range<usize>> {
        if self.is_narrow() { self.cuts(rows.len()) } else { cuts(rows.iter().map(|&row| self.of(row as usize))) }
    }
}

/// Cuts rows of these sizes into the longest runs within the caps of a batch.
pub(crate) fn cuts(sizes: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    LIMITS.cut(sizes)
}

/// Cuts a batch into slices within the caps.
pub(crate) fn slices(batch: RecordBatch) -> impl Iterator<Item = RecordBatch> + Send {
    RowSizes::new(batch.columns()).cuts(batch.num_rows()).into_iter().map(move |run| batch.slice(run.start, run.len()))
}

/// A bound on the bytes of any one row of the columns, which is tight if it is large.
pub(crate) fn widest_row(columns: &[ArrayRef]) -> usize {
    match RowSizes::new(columns) {
        RowSizes::Narrow(widest) => widest,
        RowSizes::Each(sizes) => sizes.into_iter().max().unwrap_or(0),
    }
}

/// How many rows of `row_bytes` each make a full batch.
pub(crate) fn rows_that_fit(row_bytes: usize) -> usize {
    (MAX_BYTES / row_bytes.max(1)).clamp(1, MAX_ROWS)
}

/// The memory that a compact batch's rows take. A slice counts only for its part.
pub(crate) fn bytes(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(|column| array_bytes(column)).sum()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use farro_kernels::arrow::array::builder::{ListBuilder, StringViewBuilder};
    use farro_kernels::arrow::array::{Int64Array, StringViewArray, UInt32Array};

    use super::*;
    use crate::batch;

    fn lengths(column: ArrayRef) -> Vec<usize> {
        slices(batch::new(vec![column.clone()], column.len())).map(|slice| slice.num_rows()).collect()
    }

    #[test]
    fn a_dictionarys_value_counts_in_every_row_that_has_it() {
        let values: ArrayRef = Arc::new(StringViewArray::from(vec!["x".repeat((1 << 20) - 16), String::new()]));
        let coded = |code: Option<u32>| batch::dictionary(&values, &UInt32Array::from([Some(1), code].repeat(20)));
        assert_eq!(lengths(coded(Some(0)).unwrap()), [31, 9]);
        assert_eq!(lengths(coded(Some(1)).unwrap()), [40]);
        assert_eq!(lengths(coded(None).unwrap()), [40]);
    }

    #[test]
    fn a_long_list_and_a_long_item_count_only_in_their_own_rows() {
        let mut lists = ListBuilder::new(StringViewBuilder::new());
        lists.append_value(vec![Some("t"); 5000]);
        lists.append_value([Some("y".repeat(4000))]);
        (0..9000).for_each(|_| lists.append_value([Some("a"), None]));
        let lists: ArrayRef = Arc::new(lists.finish());
        assert_eq!(lengths(lists.clone()), [MAX_ROWS, 9002 - MAX_ROWS]);
        assert_eq!(widest_row(&[lists.clone(), Arc::new(Int64Array::from(vec![0; 9002]))]), 4 + 5000 * 17 + 8);
        assert_eq!(widest_row(&[lists.slice(1, 5)]), 4 + 16 + 4000);
    }

    #[test]
    fn a_row_larger_than_a_batch_stands_alone() {
        assert_eq!(cuts([1, MAX_BYTES + 1, 1, MAX_BYTES - 1, 1]), [0..1, 1..2, 2..4, 4..5]);
    }
}
