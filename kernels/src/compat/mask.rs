//! What is known of a filter's mask, and from that the quickest way to apply it to a buffer.

use std::ops::Range;
use std::sync::OnceLock;

use arrow_array::BooleanArray;
use arrow_buffer::BooleanBuffer;

use crate::slice::filter::Counted;
use crate::slice::take::Indices;
use crate::slice::{aggregate, runs};
use crate::{Level, Result};

/// About the bytes that a core's own cache holds.
const CACHE: usize = 1 << 20;

/// A mask of this many rows is quicker to read again than to analyse.
const SHORT: usize = 1024;

#[derive(Debug)]
pub(super) struct Analysis {
    count: usize,
    run_count: Option<usize>,
    /// Whether the mask is for more than one buffer.
    reused: bool,
    indices: OnceLock<Indices<'static>>,
    runs: OnceLock<Vec<Range<usize>>>,
}

impl Analysis {
    #[inline]
    pub fn new(bits: &BooleanBuffer, count: Option<usize>, reused: bool) -> Self {
        // A bad `FARRO_SIMD` cannot be reported here, and is by the first column that is filtered.
        let count = count.or_else(|| aggregate::count(bits.into()).ok()).unwrap_or_else(|| bits.count_set_bits());
        let (counted, left_out) = (Counted { mask: bits.into(), count }, bits.len() - count);
        let run_count = match bits.len() {
            rows if left_out <= rows / 256 || left_out == 1 => Some(left_out + 1),
            // A mask with so few rows is quick to apply however they lie.
            rows if rows < SHORT || counted.is_sparse() => None,
            _ => runs::estimate(counted.mask).ok(),
        };
        let listed = (reused && count > 0 && counted.is_sparse()).then(|| Indices::selected(counted).ok()).flatten();
        Self {
            count,
            run_count,
            reused,
            indices: listed.map_or_else(OnceLock::new, OnceLock::from),
            runs: OnceLock::new(),
        }
    }
}

/// The rows that a filter selects.
#[derive(Clone, Copy)]
pub(super) struct Mask<'a> {
    pub bits: &'a BooleanBuffer,
    pub analysis: &'a Analysis,
}

impl<'a> Mask<'a> {
    #[inline]
    pub fn count(self) -> usize {
        self.analysis.count
    }

    pub fn to_array(self) -> BooleanArray {
        BooleanArray::new(self.bits.clone(), None)
    }

    #[inline]
    pub fn counted(self) -> Counted<'a> {
        Counted { mask: self.bits.into(), count: self.count() }
    }

    /// The selected rows' numbers, which are worked out on first use.
    pub fn indices(self) -> Result<&'a Indices<'static>> {
        if let Some(indices) = self.analysis.indices.get() {
            return Ok(indices);
        }
        let indices = Indices::selected(self.counted())?;
        Ok(self.analysis.indices.get_or_init(|| indices))
    }

    /// Whether there are at least `rows` rows, selected or not, to each run of selected ones.
    #[inline]
    pub fn has_runs_every(self, rows: usize) -> bool {
        self.analysis.run_count.is_some_and(|count| count.saturating_mul(rows) <= self.bits.len())
    }

    /// Calls `visit` with each run of selected rows. A predicate that is reused lists them the first time.
    pub fn for_each_run(self, visit: impl FnMut(Range<usize>)) {
        if self.analysis.reused {
            self.runs().iter().cloned().for_each(visit)
        } else {
            self.find_runs().for_each(visit)
        }
    }

    pub fn runs(self) -> &'a [Range<usize>] {
        self.analysis.runs.get_or_init(|| {
            let mut runs = Vec::with_capacity(self.analysis.run_count.map_or(0, |count| count + count / 8 + 2));
            runs.extend(self.find_runs());
            runs
        })
    }

    fn find_runs(self) -> impl Iterator<Item = Range<usize>> {
        self.bits.set_slices().map(|(start, end)| start..end)
    }

    /// The indices, if they are at hand and so few that gathering bits is quicker than reading the mask again.
    pub fn indices_for_bits(self) -> Option<&'a Indices<'static>> {
        self.analysis.indices.get().filter(|_| self.counted().is_sparse())
    }

    /// The indices, if gathering values of `width` bytes by them is quicker than reading the mask again.
    #[inline]
    pub fn indices_for(self, width: usize) -> Result<Option<&'a Indices<'static>>> {
        if self.bits.len() <= SHORT && width.is_power_of_two() {
            return Ok(self.indices_for_bits());
        }
        let counted = self.counted();
        // Compressing costs the same at any density, and more the wider the values are.
        let sparse = counted.is_sparse() || counted.per_word() <= width.saturating_pow(2) / 7;
        // For a single buffer, bursts are quicker than a list, unless AVX-512 makes the list. But they read rows that
        // are not selected, which is cheap only in the cache. Nor does a list pay once it is far beyond the cache.
        let few = counted.is_sparse() || (counted.per_word() <= 8 && Level::current()? != Level::Avx512);
        let in_bursts = few && self.bits.len().saturating_mul(width) <= CACHE;
        let listed = sparse && (self.analysis.reused || (!in_bursts && self.count() <= CACHE));
        (listed || !width.is_power_of_two()).then(|| self.indices()).transpose()
    }
}
