//! `arrow_select::filter`: keeps the rows where a predicate is true. A null in the predicate counts as false.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, new_empty_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::{ArrowError, DataType};
pub use arrow_select::filter::{SlicesIterator, prep_null_mask_filter};

use super::mask::{Analysis, Mask};
use super::selection::Selection;
use crate::Result;
use crate::datum::primitive;
use crate::writer::loosely_aligned;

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
    let known =
        predicate.nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| predicate.values() & nulls.inner());
    let bits = known.as_ref().unwrap_or(predicate.values());
    Mask { bits, analysis: &Analysis::new(bits, None, !one_buffer) }.filter(values)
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
        FilterPredicate { analysis: Analysis::new(&self.mask, self.count, self.reused), bits: self.mask }
    }
}

/// An analysed filter. See [`FilterBuilder`].
#[derive(Debug)]
pub struct FilterPredicate {
    bits: BooleanBuffer,
    analysis: Analysis,
}

impl FilterPredicate {
    /// The selected rows of `values`. Fails if the predicate is the longer of the two.
    pub fn filter(&self, values: &dyn Array) -> Result<ArrayRef, ArrowError> {
        self.mask().filter(values)
    }

    /// The selected rows of a batch.
    pub fn filter_record_batch(&self, record_batch: &RecordBatch) -> Result<RecordBatch, ArrowError> {
        let columns = record_batch.columns().iter().map(|column| self.filter(column)).collect::<Result<_, _>>()?;
        // SAFETY: each column keeps its type, and has the selected rows.
        Ok(unsafe { RecordBatch::new_unchecked(record_batch.schema(), columns, self.count()) })
    }

    /// The number of selected rows.
    pub fn count(&self) -> usize {
        self.mask().count()
    }

    /// The validity of the selected rows, or `None` if none of them is null.
    ///
    /// # Panics
    /// As in arrow-rs, if there are nulls and the predicate is longer than they are.
    pub fn filter_nulls(&self, nulls: Option<&NullBuffer>) -> Option<NullBuffer> {
        assert!(nulls.is_none_or(|nulls| nulls.null_count() == 0 || nulls.len() >= self.bits.len()));
        let by_arrow = |_| {
            let kept =
                arrow_select::filter::filter(&BooleanArray::from(nulls?.inner().clone()), &self.mask().to_array())
                    .ok()?;
            Some(NullBuffer::new(kept.as_boolean().values().clone())).filter(|nulls| nulls.null_count() > 0)
        };
        Selection::Mask(self.mask()).nulls(nulls).unwrap_or_else(by_arrow)
    }

    pub(super) fn mask(&self) -> Mask<'_> {
        Mask { bits: &self.bits, analysis: &self.analysis }
    }
}

impl Mask<'_> {
    #[inline]
    fn filter(self, values: &dyn Array) -> Result<ArrayRef, ArrowError> {
        let (rows, len) = (self.bits.len(), values.len());
        if rows > len {
            let message = format!("Filter predicate of length {rows} is larger than target array of length {len}");
            return Err(ArrowError::InvalidArgumentError(message));
        }
        Ok(match self.count() {
            0 if values.data_type().is_primitive() => primitive(values.data_type(), loosely_aligned(0).into(), None),
            0 => new_empty_array(values.data_type()),
            all if all == rows => values.slice(0, all),
            _ if u32::try_from(len).is_ok() => Selection::Mask(self).apply(values)?,
            _ => Selection::Mask(self).by_arrow(values)?,
        })
    }
}
