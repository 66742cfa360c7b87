//! `arrow_select::filter`: keeps the rows where a predicate is true. A null in the predicate counts as false.

use std::ops::Range;
use std::sync::OnceLock;

use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, new_empty_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::{ArrowError, DataType};
pub use arrow_select::filter::{SlicesIterator, prep_null_mask_filter};

use super::selection::{Selection, has_u32_rows};
use crate::slice::filter::Counted;
use crate::slice::take::Indices;
use crate::slice::{aggregate, runs};
use crate::{Level, Result};

/// About the bytes that a core's own cache holds.
const CACHE: usize = 1 << 20;

/// The rows of `values` where `predicate` is true. Fails if the predicate is the longer of the two.
///
/// ```
/// use farro_kernels::arrow::array::{BooleanArray, StringArray, cast::AsArray};
/// use farro_kernels::compat::filter::filter;
///
/// let kept = filter(&StringArray::from(vec!["rye", "farro"]), &BooleanArray::from(vec![false, true]))?;
/// assert_eq!(kept.as_string(), &StringArray::from(vec!["farro"]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn filter(values: &dyn Array, predicate: &BooleanArray) -> Result<ArrayRef, ArrowError> {
    let one_buffer = values.data_type().is_primitive() && values.nulls().is_none();
    FilterBuilder { reused: !one_buffer, ..FilterBuilder::new(predicate) }.build().filter(values)
}

/// Filters every column of a batch, and analyses the predicate only once.
///
/// ```
/// # use farro_kernels::arrow::array::{BooleanArray, record_batch};
/// # use farro_kernels::compat::filter::filter_record_batch;
/// let batch = record_batch!(("n", Int32, [7, 8]))?;
/// assert_eq!(filter_record_batch(&batch, &BooleanArray::from(vec![false, true]))?, batch.slice(1, 1));
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn filter_record_batch(record_batch: &RecordBatch, predicate: &BooleanArray) -> Result<RecordBatch, ArrowError> {
    FilterBuilder::new(predicate).optimize().build().filter_record_batch(record_batch)
}

/// Makes a [`FilterPredicate`], to apply to many columns.
///
/// ```
/// use farro_kernels::arrow::array::{BooleanArray, Int32Array};
/// use farro_kernels::compat::filter::FilterBuilder;
///
/// let predicate = FilterBuilder::new(&BooleanArray::from(vec![Some(true), None, Some(true)])).build();
/// assert_eq!(predicate.filter(&Int32Array::from(vec![1, 2, 3]))?.len(), predicate.count());
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct FilterBuilder {
    mask: BooleanBuffer,
    count: Option<usize>,
    reused: bool,
}

impl FilterBuilder {
    /// A builder for the rows where `filter` is true.
    pub fn new(filter: &BooleanArray) -> Self {
        let mask = match filter.nulls().filter(|nulls| nulls.null_count() > 0) {
            Some(nulls) => filter.values() & nulls.inner(),
            None => filter.values().clone(),
        };
        Self { mask, count: None, reused: false }
    }

    /// Saves counting the selected rows.
    ///
    /// # Safety
    /// `count` is the number of rows where the filter is true and not null.
    pub unsafe fn with_count(self, count: usize) -> Self {
        Self { count: Some(count), ..self }
    }

    /// Has the predicate list its rows or runs where that pays if it is applied to more than one buffer.
    pub fn optimize(self) -> Self {
        Self { reused: true, ..self }
    }

    /// Whether arrow-rs would gain from [`Self::optimize`] for one array of this type.
    pub fn is_optimize_beneficial(data_type: &DataType) -> bool {
        arrow_select::filter::FilterBuilder::is_optimize_beneficial(data_type)
    }

    /// Analyses the filter.
    pub fn build(self) -> FilterPredicate {
        // A bad `FARRO_SIMD` cannot be reported here, and is by the first column that is filtered.
        let count = self.count.or_else(|| aggregate::count((&self.mask).into()).ok());
        let count = count.unwrap_or_else(|| self.mask.count_set_bits());
        // A mask with so few rows is quick to apply however they lie.
        let counted = Counted { mask: (&self.mask).into(), count };
        let run_count = if counted.is_sparse() { None } else { runs::estimate(counted.mask).ok() };
        let Self { mask, reused, .. } = self;
        FilterPredicate { mask, count, run_count, reused, indices: OnceLock::new(), runs: OnceLock::new() }
    }
}

/// An analysed filter. See [`FilterBuilder`].
#[derive(Debug)]
pub struct FilterPredicate {
    mask: BooleanBuffer,
    count: usize,
    run_count: Option<usize>,
    reused: bool,
    indices: OnceLock<Indices<'static>>,
    runs: OnceLock<Vec<Range<usize>>>,
}

impl FilterPredicate {
    /// The selected rows of `values`. Fails if the predicate is the longer of the two.
    pub fn filter(&self, values: &dyn Array) -> Result<ArrayRef, ArrowError> {
        if self.mask.len() > values.len() {
            return Err(ArrowError::InvalidArgumentError(format!(
                "Filter predicate of length {} is larger than target array of length {}",
                self.mask.len(),
                values.len()
            )));
        }
        Ok(match self.count {
            0 => new_empty_array(values.data_type()),
            all if all == self.mask.len() => values.slice(0, all),
            _ if has_u32_rows(values) => Selection::Mask(self).apply(values)?,
            _ => Selection::Mask(self).by_arrow(values)?,
        })
    }

    /// The selected rows of a batch.
    pub fn filter_record_batch(&self, record_batch: &RecordBatch) -> Result<RecordBatch, ArrowError> {
        let columns = record_batch.columns().iter().map(|column| self.filter(column)).collect::<Result<_, _>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(self.count)).with_match_field_names(false);
        RecordBatch::try_new_with_options(record_batch.schema(), columns, &options)
    }

    /// The number of selected rows.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The validity of the selected rows, or `None` if none of them is null.
    ///
    /// # Panics
    /// As in arrow-rs, if there are nulls and the predicate is longer than they are.
    pub fn filter_nulls(&self, nulls: Option<&NullBuffer>) -> Option<NullBuffer> {
        assert!(nulls.is_none_or(|nulls| nulls.null_count() == 0 || nulls.len() >= self.mask.len()));
        let by_arrow = |_| arrow_select::filter::FilterBuilder::new(&self.to_array()).build().filter_nulls(nulls);
        Selection::Mask(self).nulls(nulls).unwrap_or_else(by_arrow)
    }

    pub(super) fn mask(&self) -> &BooleanBuffer {
        &self.mask
    }

    pub(super) fn to_array(&self) -> BooleanArray {
        BooleanArray::new(self.mask.clone(), None)
    }

    pub(super) fn counted(&self) -> Counted<'_> {
        Counted { mask: (&self.mask).into(), count: self.count }
    }

    /// The selected rows' numbers, which are worked out on first use.
    pub(super) fn indices(&self) -> Result<&Indices<'static>> {
        if let Some(indices) = self.indices.get() {
            return Ok(indices);
        }
        let indices = Indices::selected(self.counted())?;
        Ok(self.indices.get_or_init(|| indices))
    }

    /// Whether there are at least `rows` rows, selected or not, to each run of selected ones.
    pub(super) fn has_runs_every(&self, rows: usize) -> bool {
        self.run_count.is_some_and(|count| count.saturating_mul(rows) <= self.mask.len())
    }

    /// Calls `visit` with each run of selected rows. A predicate that is reused lists them the first time.
    pub(super) fn for_each_run(&self, visit: impl FnMut(Range<usize>)) {
        if self.reused { self.runs().iter().cloned().for_each(visit) } else { self.find_runs().for_each(visit) }
    }

    pub(super) fn runs(&self) -> &[Range<usize>] {
        self.runs.get_or_init(|| {
            let mut runs = Vec::with_capacity(self.run_count.map_or(0, |count| count + count / 8 + 2));
            runs.extend(self.find_runs());
            runs
        })
    }

    fn find_runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.mask.set_slices().map(|(start, end)| start..end)
    }

    /// The indices, if they are at hand and so few that gathering bits is quicker than reading the mask again.
    pub(super) fn indices_for_bits(&self) -> Option<&Indices<'static>> {
        self.indices.get().filter(|_| self.counted().is_sparse())
    }

    /// The indices, if gathering values of `width` bytes by them is quicker than reading the mask again.
    pub(super) fn indices_for(&self, width: usize) -> Result<Option<&Indices<'static>>> {
        let counted = self.counted();
        // Compressing costs the same at any density, and more the wider the values are.
        let sparse = counted.is_sparse() || counted.per_word() <= width.saturating_pow(2) / 7;
        // For a single buffer, bursts are quicker than a list, unless AVX-512 makes the list. But they read rows that
        // are not selected, which is cheap only in the cache. Nor does a list pay once it is far beyond the cache.
        let few = counted.is_sparse() || (counted.per_word() <= 8 && Level::current()? != Level::Avx512);
        let in_bursts = few && self.mask.len().saturating_mul(width) <= CACHE;
        let listed = sparse && (self.reused || (!in_bursts && self.count <= CACHE));
        (listed || !width.is_power_of_two()).then(|| self.indices()).transpose()
    }
}
