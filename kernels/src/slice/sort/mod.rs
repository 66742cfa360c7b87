//! Sorts, top-k and merges. Unlike the other kernels on slices, these allocate their working memory.
//!
//! Keys are narrowed to the bits in which they differ and packed into 32- or 64-bit words, which a vectorized
//! quicksort orders. It takes O(n log n) time on any input, and linear time on up to 16 sorted runs. Floats are in
//! IEEE 754's total order.

mod batch;
mod counting;
mod digits;
mod group;
mod key;
mod pack;
mod prefixes;
mod rows;
mod select;
mod strings;
mod values;
mod words;

pub use self::key::{SortKey, Sortable};
pub(crate) use self::key::{Values, compare};
pub(crate) use self::rows::sorted_rows;
use crate::Result;
use crate::error::{check_len, check_room};

/// Sorts numbers in place.
///
/// ```
/// let mut values = [2.5, -0.0, f64::INFINITY, -7.0];
/// farro_kernels::slice::sort::sort(&mut values, true)?;
/// assert_eq!(values, [f64::INFINITY, 2.5, -0.0, -7.0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn sort<T: Sortable>(values: &mut [T], descending: bool) -> Result<()> {
    values::sort(values, descending)
}

/// Merges sorted runs of numbers into `out`, which is as long as all of them. A run that is out of order only costs time.
///
/// ```
/// let mut merged = [0; 5];
/// farro_kernels::slice::sort::merge(&[&[1, 4, 9], &[2, 4]], false, &mut merged)?;
/// assert_eq!(merged, [1, 2, 4, 4, 9]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn merge<T: Sortable>(runs: &[&[T]], descending: bool, out: &mut [T]) -> Result<()> {
    check_len("the output", out.len(), runs.iter().fold(0, |len, run| run.len().saturating_add(len)))?;
    let mut start = 0;
    for run in runs {
        out[start..][..run.len()].copy_from_slice(run);
        start += run.len();
    }
    sort(out, descending)
}

/// Writes the numbers of the first `out.len()` rows in the order of one or more keys. Rows that tie keep their order.
///
/// A short `out` makes it a top-k, and keys that are sorted runs one after another make it a merge. Fails if the keys
/// differ in length, or have fewer rows than `out`.
///
/// ```
/// use farro_kernels::slice::Strings;
/// use farro_kernels::slice::sort::{SortKey, sort_to_indices};
///
/// let grains = Strings::new(&[0, 3, 8, 11, 16], b"ryefarroryespelt")?;
/// let mut first = [0; 3];
/// sort_to_indices(&[SortKey::strings(grains), SortKey::numbers(&[7, 9, 2, 1])], &mut first)?;
/// assert_eq!(first, [1, 2, 0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn sort_to_indices(keys: &[SortKey<'_>], out: &mut [u32]) -> Result<()> {
    let order = sorted_rows(keys, out.len(), false)?;
    check_room("a key", order.len(), out.len())?;
    out.copy_from_slice(&order);
    Ok(())
}
