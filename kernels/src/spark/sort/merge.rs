//! Merges sorted runs that come a batch at a time.

use std::ops::Range;

use arrow_select::concat::concat;

use super::{SortKeys, TopN};
use crate::error::check_room;
use crate::slice::sort::{SortKey, compare};
use crate::spark::size::BatchLimits;
use crate::{Error, Result};

/// The rows that are put in order at once: enough for the vectorized merge, and few enough to stay in the cache.
const WINDOW_ROWS: usize = 1 << 14;

/// However many runs there are, a window may take this many rows of each, which pays for the search in all of them.
const MIN_STEP: usize = 1024;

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
    /// The next rows in order, and how many of them have been picked.
    window: Vec<(usize, usize)>,
    picked: usize,
    /// What is still wanted.
    top: TopN,
    /// The key that ties must have.
    last: Option<SortKeys>,
    drained: Option<usize>,
}

impl Merger {
    /// A merge of so many runs, which ends after the wanted rows.
    pub fn new(runs: usize, top: TopN) -> Self {
        Self { runs: (0..runs).map(|_| None).collect(), window: Vec::new(), picked: 0, top, last: None, drained: None }
    }

    /// Gives a run the keys of its next batch, which is not empty. Fails if rows of its last one are left.
    pub fn feed(&mut self, run: usize, keys: SortKeys) -> Result<()> {
        check_room("the batch", keys.len(), 1)?;
        let other = self.runs.iter().flatten().map(|(other, _)| other).chain(&self.last).next();
        other.map(|other| keys.check_layout(&other.layout)).transpose()?;
        let Some(slot @ None) = self.runs.get_mut(run) else {
            return Err(Error::InvalidArgument { name: "the run", value: run as i128, allowed: "one without rows" });
        };
        *slot = Some((keys, 0));
        self.picked = self.window.len();
        Ok(())
    }

    /// The next rows, each as its run and its row in that run's batch, or none at the end. It stops at the limits, by
    /// the `size` of each such pair, and after the last row of any batch.
    pub fn pick(&mut self, limits: BatchLimits, size: impl Fn(usize, usize) -> usize) -> Vec<(usize, usize)> {
        self.drained = None;
        let (mut picks, mut bytes) = (Vec::new(), 0usize);
        while self.picked < self.window.len() || self.refill() {
            let window = &self.window[self.picked..];
            let (wanted, mut count) = (self.wanted(window), 0);
            for &(run, row) in &window[..wanted] {
                bytes = bytes.saturating_add(size(run, row));
                if !limits.allow(picks.len() + count + 1, bytes) {
                    break;
                }
                count += 1;
            }
            picks.extend_from_slice(&window[..count]);
            self.advance(count);
            if count == 0 || count < wanted || self.drained.is_some() {
                break;
            }
        }
        picks
    }

    /// The run whose batch the last [`pick`](Self::pick) used up.
    pub fn drained(&self) -> Option<usize> {
        self.drained
    }

    fn keys(&self, run: usize) -> &SortKeys {
        &self.runs[run].as_ref().expect("a run in the window has rows").0
    }

    /// How many of the next rows are wanted. Ties count only once the row that they tie with has been picked.
    fn wanted(&self, window: &[(usize, usize)]) -> usize {
        let Some(last) = self.last.as_ref().map(SortKeys::borrowed) else { return window.len().min(self.top.rows) };
        window.partition_point(|&(run, row)| compare((&self.keys(run).borrowed(), row), (&last, 0)).is_eq())
    }

    /// Marks so many rows of the window as picked.
    fn advance(&mut self, count: usize) {
        let picks = &self.window[self.picked..][..count];
        let Some(&(run, row)) = picks.last() else { return };
        let keys = self.keys(run);
        let is_drained = row + 1 == keys.len();
        if self.top.with_ties && self.top.rows == count {
            self.last = Some(SortKeys::new(&keys.layout, keys.columns.iter().map(|key| key.slice(row, 1)).collect()));
        }
        for &(run, row) in picks {
            if let Some((_, next)) = &mut self.runs[run] {
                *next = row + 1;
            }
        }
        (self.picked, self.top.rows) = (self.picked + count, self.top.rows.saturating_sub(count));
        if is_drained {
            (self.runs[run], self.drained) = (None, Some(run));
        }
    }

    /// Puts the next rows in order, and says whether there are any.
    fn refill(&mut self) -> bool {
        let step = (WINDOW_ROWS / self.runs.iter().flatten().count().max(1)).max(MIN_STEP);
        let mut parts = Vec::from_iter(self.runs.iter().enumerate().filter_map(|(run, slot)| {
            let (keys, next) = slot.as_ref()?;
            Some(Part { run, keys, borrowed: keys.borrowed(), rows: *next..keys.len().min(next + step) })
        }));
        trim(&mut parts);
        let rows = parts.iter().map(|part| part.rows.len()).sum();
        let mut window = Vec::with_capacity(rows);
        parts.iter().for_each(|part| window.extend(part.rows.clone().map(|row| (part.run, row))));
        if parts.len() > 1 {
            match sort_together(&parts) {
                Ok(order) => window = order.into_iter().map(|at| window[at as usize]).collect(),
                // The strings of several batches may be too long for the offsets of one array.
                Err(_) => {
                    let keys = |run| &parts[parts.partition_point(|part| part.run < run)].borrowed[..];
                    window.sort_by(|&(a, i), &(b, j)| compare((keys(a), i), (keys(b), j)));
                }
            }
        }
        (self.window, self.picked) = (window, 0);
        rows > 0
    }
}

/// Some of the next rows of a run.
struct Part<'a> {
    run: usize,
    keys: &'a SortKeys,
    borrowed: Vec<SortKey<'a>>,
    rows: Range<usize>,
}

/// Drops the rows after the earliest of the parts' last rows, since a row that is in no part may come before those.
/// That row is then the only one that can end a batch.
fn trim(parts: &mut Vec<Part<'_>>) {
    let first = parts.iter().min_by(|a, b| compare((&a.borrowed, a.rows.end - 1), (&b.borrowed, b.rows.end - 1)));
    let Some((run, keys, last)) = first.map(|part| (part.run, part.borrowed.clone(), part.rows.end - 1)) else { return };
    for part in parts.iter_mut().filter(|part| part.run != run) {
        let Range { start: mut low, end: mut high } = part.rows;
        // The first row is tried first, since runs often do not overlap.
        let mut middle = low;
        while low < high {
            match compare((&part.borrowed, middle), (&keys, last)).then(part.run.cmp(&run)).is_lt() {
                true => low = middle + 1,
                false => high = middle,
            }
            middle = low.midpoint(high);
        }
        part.rows.end = low.min(part.rows.end - 1);
    }
    parts.retain(|part| !part.rows.is_empty());
}

/// The order of the parts' rows, numbered one part after another.
fn sort_together(parts: &[Part<'_>]) -> Result<Vec<u32>> {
    let column = |index: usize| {
        let slice = |part: &Part<'_>| part.keys.columns[index].slice(part.rows.start, part.rows.len());
        concat(&Vec::from_iter(Vec::from_iter(parts.iter().map(slice)).iter().map(AsRef::as_ref)))
    };
    let first = parts[0].keys;
    SortKeys::new(&first.layout, (0..first.columns.len()).map(column).collect::<Result<_, _>>()?).sort(TopN::ALL)
}
