//! Merges sorted runs that come a batch at a time.

use super::{SortKeys, TopN};
use crate::error::check_room;
use crate::simd::autovectorize;
use crate::spark::size::BatchLimits;
use crate::{Error, Result};

/// Picks the rows of several sorted runs in order. Among equal keys, an earlier run's come first.
///
/// [`feed`](Self::feed) it each run's first batch. After each [`pick`](Self::pick), copy the rows, and feed it the next
/// batch of the run that is [`drained`](Self::drained). A run that is not fed has ended.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::Int32Array, schema::{DataType, SortOptions}};
/// use farro_kernels::spark::size::BatchLimits;
/// use farro_kernels::spark::sort::{Merger, SortKeyEncoder, TopN};
///
/// let encoder = SortKeyEncoder::new([(&DataType::Int32, SortOptions::default())])?;
/// let (mut merger, limits) = (Merger::new(2, TopN::ALL), BatchLimits::new(8192, 1 << 20));
/// merger.feed(0, encoder.encode(&[Arc::new(Int32Array::from(vec![1, 5]))])?)?;
/// merger.feed(1, encoder.encode(&[Arc::new(Int32Array::from(vec![2, 9]))])?)?;
/// assert_eq!(merger.pick(limits, |_, _| 4), [(0, 0), (1, 0), (0, 1)]);
/// assert_eq!(merger.drained(), Some(0));
/// assert_eq!(merger.pick(limits, |_, _| 4), [(1, 1)]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct Merger {
    /// For each run that has rows left in its batch, their keys and the next of them.
    runs: Vec<Option<(SortKeys, usize)>>,
    /// Those runs, with the one whose next row comes first at the end.
    queue: Vec<usize>,
    /// What is still wanted.
    top: TopN,
    /// The key that ties must have.
    last: Option<Vec<u8>>,
    drained: Option<usize>,
}

impl Merger {
    /// A merge of so many runs, which ends after the wanted rows.
    pub fn new(runs: usize, top: TopN) -> Self {
        Self { runs: (0..runs).map(|_| None).collect(), queue: Vec::new(), top, last: None, drained: None }
    }

    /// Gives a run the keys of its next batch, which is not empty. Fails if rows of its last one are left.
    pub fn feed(&mut self, run: usize, keys: SortKeys) -> Result<()> {
        check_room("the batch", keys.len(), 1)?;
        let Some(slot @ None) = self.runs.get_mut(run) else {
            return Err(Error::InvalidArgument { name: "the run", value: run as i128, allowed: "one without rows" });
        };
        *slot = Some((keys, 0));
        self.enqueue(run);
        Ok(())
    }

    /// The next rows, each as its run and its row in that run's batch, or none at the end. It stops at the limits, by
    /// the `size` of each such pair, and after the last row of any batch.
    pub fn pick(&mut self, limits: BatchLimits, size: impl Fn(usize, usize) -> usize) -> Vec<(usize, usize)> {
        self.drained = None;
        autovectorize(
            #[inline(always)]
            move || {
                let (mut picks, mut bytes) = (Vec::new(), 0usize);
                while let Some(&run) = self.queue.last()
                    && let Some((keys, row)) = &mut self.runs[run]
                {
                    bytes = bytes.saturating_add(size(run, *row));
                    let is_wanted = self.top.rows > 0 || self.last.as_deref() == Some(keys.get(*row));
                    if !is_wanted || !limits.allow(picks.len() + 1, bytes) {
                        break;
                    }
                    if self.top.rows == 1 && self.top.with_ties {
                        self.last = Some(keys.get(*row).to_vec());
                    }
                    self.top.rows = self.top.rows.saturating_sub(1);
                    picks.push((run, *row));
                    *row += 1;
                    self.queue.pop();
                    if *row == keys.len() {
                        (self.runs[run], self.drained) = (None, Some(run));
                        break;
                    }
                    self.enqueue(run);
                }
                picks
            },
        )
    }

    /// The run whose batch the last [`pick`](Self::pick) used up.
    pub fn drained(&self) -> Option<usize> {
        self.drained
    }

    #[inline(always)]
    fn enqueue(&mut self, run: usize) {
        let next = |run: usize| (self.runs[run].as_ref().map(|(keys, row)| keys.get(*row)), run);
        let own = next(run);
        self.queue.insert(self.queue.partition_point(|&other| next(other) > own), run);
    }
}
