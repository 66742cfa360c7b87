//! `arrow_ord::sort`: sorts by one key or several, of values or to indices, with an optional limit.
//!
//! Booleans, primitive types, strings and bytes in any layout, and dictionaries of most of those have kernels. The other
//! types go to arrow-rs. As there, the order of ties is open: [`slice::sort`](crate::slice::sort) is always stable.

mod keys;
mod values;

use arrow_array::{Array, ArrayRef, UInt32Array, make_array};
use arrow_ord::sort as arrow;
pub use arrow_ord::sort::{
    FixedLexicographicalComparator, LexicographicalComparator, SortColumn, SortOptions, partial_sort,
    partition_validity,
};
use arrow_schema::{ArrowError, DataType};

use self::keys::sorted_indices;
use super::or_arrow;
use super::take::{take, take_arrays};

/// The values in order. Floats are in IEEE 754's total order.
///
/// ```
/// use farro_kernels::arrow::array::Int32Array;
/// use farro_kernels::compat::sort::sort;
///
/// let sorted = sort(&Int32Array::from(vec![Some(5), None, Some(-1)]), None)?;
/// assert_eq!(sorted.as_ref(), &Int32Array::from(vec![None, Some(-1), Some(5)]));
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn sort(values: &dyn Array, options: Option<SortOptions>) -> Result<ArrayRef, ArrowError> {
    or_arrow(sorted(values, options, None), || check_runs(values, None).and_then(|()| arrow::sort(values, options)))
}

/// The first `limit` values in order.
///
/// ```
/// use farro_kernels::arrow::array::Int32Array;
/// use farro_kernels::compat::sort::{SortOptions, sort_limit};
///
/// let greatest = sort_limit(&Int32Array::from(vec![5, 9, -1]), Some(SortOptions::default().desc()), Some(2))?;
/// assert_eq!(greatest.as_ref(), &Int32Array::from(vec![9, 5]));
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn sort_limit(
    values: &dyn Array,
    options: Option<SortOptions>,
    limit: Option<usize>,
) -> Result<ArrayRef, ArrowError> {
    or_arrow(sorted(values, options, limit), || {
        check_runs(values, limit).and_then(|()| arrow::sort_limit(values, options, limit))
    })
}

/// Fails for runs of values that cannot be sorted, on which arrow-rs would panic.
fn check_runs(array: &dyn Array, limit: Option<usize>) -> Result<(), ArrowError> {
    if !matches!(array.data_type(), DataType::RunEndEncoded(..)) || array.is_empty() || limit == Some(0) {
        return Ok(());
    }
    sort_to_indices(&make_array(array.to_data().child_data()[1].clone()).slice(0, 1), None, None).map(drop)
}

/// Whether a column is so short that arrow-rs, which sets less up, is quicker. It would rank all of a dictionary.
fn is_tiny(array: &dyn Array) -> bool {
    array.len() <= 20 && !matches!(array.data_type(), DataType::Dictionary(..))
}

fn sorted(array: &dyn Array, options: Option<SortOptions>, limit: Option<usize>) -> crate::Result<Option<ArrayRef>> {
    if is_tiny(array) {
        return Ok(None);
    } else if limit.is_none_or(|limit| limit >= array.len())
        && let Some(sorted) = values::sorted(array, options.unwrap_or_default())?
    {
        return Ok(Some(sorted));
    }
    let indices = sorted_indices(&[(array, options)], limit)?.filter(|indices| !indices.is_empty());
    Ok(indices.map(|indices| take(array, &indices, None)).transpose()?)
}

/// The numbers of the first `limit` rows in order.
///
/// ```
/// use farro_kernels::arrow::array::StringArray;
/// use farro_kernels::compat::sort::sort_to_indices;
///
/// let order = sort_to_indices(&StringArray::from(vec!["spelt", "farro", "rye"]), None, None)?;
/// assert_eq!(order.values(), &[1, 2, 0]);
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn sort_to_indices(
    array: &dyn Array,
    options: Option<SortOptions>,
    limit: Option<usize>,
) -> Result<UInt32Array, ArrowError> {
    or_arrow(sorted_indices(&[(array, options)], limit), || {
        check_runs(array, limit).and_then(|()| arrow::sort_to_indices(array, options, limit))
    })
}

/// The columns' first `limit` rows, in the order of the first column, then of the second, and so on.
///
/// ```
/// use farro_kernels::arrow::array::record_batch;
/// use farro_kernels::compat::sort::{SortColumn, lexsort};
///
/// let batch = record_batch!(("n", Int32, [2, 1, 1]), ("s", Utf8, ["a", "z", "b"]))?;
/// let keys = Vec::from_iter(batch.columns().iter().map(|key| SortColumn { values: key.clone(), options: None }));
/// assert_eq!(lexsort(&keys, Some(1))?, batch.slice(2, 1).columns());
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn lexsort(columns: &[SortColumn], limit: Option<usize>) -> Result<Vec<ArrayRef>, ArrowError> {
    let indices = lexsort_to_indices(columns, limit)?;
    take_arrays(&Vec::from_iter(columns.iter().map(|column| column.values.clone())), &indices, None)
}

/// The numbers of the rows that [`lexsort`] gives.
///
/// ```
/// use farro_kernels::arrow::array::record_batch;
/// use farro_kernels::compat::sort::{SortColumn, lexsort_to_indices};
///
/// let batch = record_batch!(("n", Int32, [2, 1, 1]), ("s", Utf8, ["a", "z", "b"]))?;
/// let keys = Vec::from_iter(batch.columns().iter().map(|key| SortColumn { values: key.clone(), options: None }));
/// assert_eq!(lexsort_to_indices(&keys, None)?.values(), &[2, 1, 0]);
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
pub fn lexsort_to_indices(columns: &[SortColumn], limit: Option<usize>) -> Result<UInt32Array, ArrowError> {
    let keys = Vec::from_iter(columns.iter().map(|column| (column.values.as_ref(), column.options)));
    or_arrow(sorted_indices(&keys, limit), || arrow::lexsort_to_indices(columns, limit))
}
