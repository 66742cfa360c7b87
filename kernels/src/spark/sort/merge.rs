//! Merges sorted runs that come a batch at a time.

use std::ops::Range;

use super::{SortKeys, TopN};
use crate::compat::concat::concat;
use crate::error::{check_count, check_room};
use crate::slice::sort::{SortKey, compare};
use crate::spark::size::BatchLimits;
use crate::{Error, Result};

/// The rows that are put in order at once: enough for the vectorized merge, and few enough to stay in the cache.
const WINDOW_ROWS: usize = 4096;

/// However many runs there are, a window may take this many rows of each, which pays for the search in all of them.
const MIN_STEP: usize = 512;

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
    /// For each run that has rows left in its batch, the batch's keys, and which rows those are.
    runs: Vec<Option<SortKeys>>,
    left: Vec<Range<usize>>,
    /// The run of each of the next rows in order, and how many of them have been picked.
    window: Vec<u32>,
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
        let (runs, left) = (0..runs).map(|_| (None, 0..0)).unzip();
        Self { runs, left, window: Vec::new(), picked: 0, top, last: None, drained: None }
    }

    /// Gives a run the keys of its next batch, which is not empty. Fails if rows of its last one are left.
    pub fn feed(&mut self, run: usize, keys: SortKeys) -> Result<()> {
        check_room("the batch", keys.len(), 1)?;
        check_count("the run", run, u32::MAX as usize, "below 2^32")?;
        let other = self.runs.iter().flatten().chain(&self.last).next();
        other.map(|other| keys.check_layout(&other.layout)).transpose()?;
        let Some(slot @ None) = self.runs.get_mut(run) else {
            return Err(Error::InvalidArgument { name: "the run", value: run as i128, allowed: "one without rows" });
        };
        (self.left[run], *slot) = (0..keys.len(), Some(keys));
        self.picked = self.window.len();
        Ok(())
    }

    /// The next rows, each as its run and its row in that run's batch, or none at the end. It stops at the limits, by
    /// the `size` of each such pair, and after the last row of any batch.
    pub fn pick(&mut self, limits: BatchLimits, size: impl Fn(usize, usize) -> usize) -> Vec<(usize, usize)> {
        self.drained = None;
        let (mut picks, mut bytes) = (Vec::new(), 0usize);
        while self.drained.is_none() && (self.picked < self.window.len() || self.refill()) {
            let (window, before) = (&self.window[self.picked..], picks.len());
            let wanted = if self.top.rows > 0 { window.len().min(self.top.rows) } else { self.next_ties().into() };
            picks.reserve(wanted);
            for run in window[..wanted].iter().map(|&run| run as usize) {
                let Range { start: row, end } = self.left[run];
                bytes = bytes.saturating_add(size(run, row));
                if !limits.allow(picks.len() + 1, bytes) {
                    break;
                }
                picks.push((run, row));
                self.left[run].start = row + 1;
                if row + 1 == end {
                    self.drained = Some(run);
                    break;
                }
            }
            let count = picks.len() - before;
            self.advance(&picks[before..]);
            if count == 0 || count < wanted {
                break;
            }
        }
        picks
    }

    /// The run whose batch the last [`pick`](Self::pick) used up.
    pub fn drained(&self) -> Option<usize> {
        self.drained
    }

    /// Whether the next row ties with the last wanted one.
    fn next_ties(&self) -> bool {
        let run = self.window[self.picked] as usize;
        let ties = |(keys, last): (&SortKeys, &SortKeys)| {
            compare((&keys.borrowed(), self.left[run].start), (&last.borrowed(), 0)).is_eq()
        };
        self.runs[run].as_ref().zip(self.last.as_ref()).is_some_and(ties)
    }

    fn advance(&mut self, picks: &[(usize, usize)]) {
        if let Some(&(run, row)) = picks.last().filter(|_| self.top.with_ties && self.top.rows == picks.len()) {
            self.last = self.runs[run].as_ref().map(|keys| keys.slice(row..row + 1));
        }
        (self.picked, self.top.rows) = (self.picked + picks.len(), self.top.rows.saturating_sub(picks.len()));
        if let Some(run) = self.drained {
            (self.runs[run], self.picked) = (None, self.window.len());
        }
    }

    /// Puts the next rows in order, and says whether there are any.
    fn refill(&mut self) -> bool {
        let step = (WINDOW_ROWS / self.runs.iter().flatten().count().max(1)).max(MIN_STEP);
        let mut parts =
            Vec::from_iter(self.runs.iter().zip(&self.left).enumerate().filter_map(|(run, (keys, left))| {
                let rows = left.start..left.end.min(left.start + step);
                keys.as_ref().map(|keys| Part { run, keys, borrowed: keys.borrowed(), rows })
            }));
        trim(&mut parts);
        let mut runs = Vec::with_capacity(parts.iter().map(|part| part.rows.len()).sum());
        parts.iter().for_each(|part| runs.resize(runs.len() + part.rows.len(), part.run as u32));
        self.window = match &parts[..] {
            [] | [_] => runs,
            // The strings of several batches may be too long for the offsets of one array.
            _ => sort_together(&parts)
                .map_or_else(|_| compare_each(&parts), |order| order.into_iter().map(|at| runs[at as usize]).collect()),
        };
        self.picked = 0;
        !self.window.is_empty()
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
    let Some((run, keys, last)) = first.map(|part| (part.run, part.borrowed.clone(), part.rows.end - 1)) else {
        return;
    };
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
    let slices = Vec::from_iter(parts.iter().map(|part| part.keys.slice(part.rows.clone())));
    let column = |index: usize| concat(&Vec::from_iter(slices.iter().map(|keys| keys.columns[index].as_ref())));
    let columns = (0..slices[0].columns.len()).map(column).collect::<Result<_, _>>()?;
    SortKeys::new(&slices[0].layout, columns).sort(TopN::ALL)
}

/// The run of each of the parts' rows in order, with no copy of their keys.
fn compare_each(parts: &[Part<'_>]) -> Vec<u32> {
    let mut rows = Vec::from_iter(parts.iter().flat_map(|part| part.rows.clone().map(move |row| (part, row))));
    rows.sort_by(|&(a, i), &(b, j)| compare((&a.borrowed, i), (&b.borrowed, j)));
    rows.into_iter().map(|(part, _)| part.run as u32).collect()
}
