//! Exact percentiles and modes, from values with their counts.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Float64Array, ListArray, UInt32Array};
use arrow_buffer::NullBuffer;
use arrow_schema::SortOptions;

use super::{counted, doubles, in_hash_map_order, lists_of, ranges, sorted_items};
use crate::Result;
use crate::compat::take::take;

/// What a percentile is when it falls between two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The point on the line between them, as in `percentile` and `percentile_cont`.
    Linear,
    /// The same as a step from the lower value, which is how Spark rounds it from 4.3 on.
    LinearFromLower,
    /// The first value that has at least that share of the rows at or before it, as in `percentile_disc`.
    Cumulative,
    /// The earlier of the two, as in Spark's legacy `percentile_disc`.
    Earlier,
    /// The point on the line at a whole number of millionths of the way, as in DataFusion's `percentile_cont`.
    Millionths,
}

/// For each list of [`GroupCounts`](super::GroupCounts), a list of the values at these fractions of the way through its
/// rows in sorted order. It is null if there are no values or no fractions.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::{ArrayRef, Float64Array, Int32Array}, schema::DataType};
/// use farro_kernels::spark::aggregate::{GroupCounts, Interpolation, percentiles};
///
/// let mut counts = GroupCounts::new(&DataType::Int32)?;
/// counts.resize(1);
/// counts.update(&(Arc::new(Int32Array::from(vec![10, 0])) as ArrayRef), None, &[0; 2])?;
/// let found = percentiles(&counts.get(0..1)?, &[0.25, 1.0], Interpolation::Linear, false)?;
/// assert_eq!(&*found.value(0), &Float64Array::from(vec![2.5, 10.0]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn percentiles(
    lists: &ListArray,
    fractions: &[f64],
    interpolation: Interpolation,
    descending: bool,
) -> Result<ListArray> {
    let (values, _) = counted(lists.values())?;
    let (is_float, mut numbers, mut lists) = (values.data_type().is_floating(), doubles(values)?, lists.clone());
    // Spark's sort leaves the two zeros in the order of its hash map.
    if is_float && numbers.iter().any(|number| number.to_bits() == (-0f64).to_bits()) {
        lists = in_hash_map_order(&lists)?;
        numbers = doubles(counted(lists.values())?.0)?;
    }
    let (values, counts) = counted(lists.values())?;
    let sorted = sorted_items(&lists, &[(values, SortOptions { descending, nulls_first: false })])?;
    let (mut rest, mut totals, mut found) = (&sorted[..], Vec::new(), Vec::new());
    for items in ranges(&lists).filter(|items| !items.is_empty()) {
        let (rows, mut total);
        ((rows, rest), total) = (rest.split_at(items.len()), 0i64);
        totals.clear();
        totals.extend(rows.iter().map(|&row| {
            total = total.wrapping_add(counts[row as usize]);
            total
        }));
        let row_at = |rank: i64| rows[totals.partition_point(|&total| total < rank).min(rows.len() - 1)] as usize;
        found.extend(fractions.iter().map(|fraction| {
            if interpolation == Interpolation::Cumulative {
                return numbers[row_at((total as f64 * fraction).ceil() as i64)];
            }
            let position = total.wrapping_sub(1) as f64 * fraction;
            let (floor, ceiling) = (position.floor() as i64, position.ceil() as i64);
            let [below, above] = [floor, ceiling].map(|place| row_at(place.wrapping_add(1)));
            let (low, high) = (numbers[below], numbers[above]);
            if interpolation == Interpolation::Millionths && floor != ceiling {
                return low + (high - low) * (((position - floor as f64) * 1e6).trunc() / 1e6);
            } else if below == above || (is_float && low == high) || interpolation == Interpolation::Earlier {
                return low;
            } else if interpolation == Interpolation::LinearFromLower {
                return low + (position - floor as f64) * (high - low);
            }
            (ceiling as f64 - position) * low + (position - floor as f64) * high
        }));
    }
    let valid = NullBuffer::from_iter(ranges(&lists).map(|items| !items.is_empty() && !fractions.is_empty()));
    let lengths = valid.iter().map(|is_valid| usize::from(is_valid) * fractions.len());
    lists_of(lengths, Arc::new(Float64Array::from(found)), Some(valid.clone()))
}

/// Which of several most frequent values is the mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ties {
    /// The first in its list.
    First,
    /// The least.
    Least,
    /// The greatest.
    Greatest,
}

/// The most frequent value in each list of [`GroupCounts`](super::GroupCounts), or null if it has none.
pub fn modes(lists: &ListArray, ties: Ties) -> Result<ArrayRef> {
    let (values, counts) = counted(lists.values())?;
    let order = if ties == Ties::Least { SortOptions::default() } else { !SortOptions::default() };
    let mut rows = sorted_items(lists, (ties != Ties::First).then_some((values, order)).as_slice())?.into_iter();
    let mode = |len| rows.by_ref().take(len).min_by_key(|&row| std::cmp::Reverse(counts[row as usize]));
    Ok(take(values, &UInt32Array::from_iter(ranges(lists).map(|items| items.len()).map(mode)), None)?)
}

/// The two middle values in each list of [`GroupCounts`](super::GroupCounts), or nulls if it has none. An odd number of
/// rows gives one value twice.
pub fn middles(lists: &ListArray) -> Result<[ArrayRef; 2]> {
    let (values, counts) = counted(lists.values())?;
    let sorted = sorted_items(lists, &[(values, SortOptions::default())])?;
    let middle = |rounding: i64| {
        let mut rest = &sorted[..];
        let rows = ranges(lists).map(|items| {
            let total = counts[items.clone()].iter().fold(0i64, |total, &count| total.saturating_add(count));
            let mut before = total.saturating_sub(rounding) / 2;
            rest.split_off(..items.len())?.iter().copied().find(|&row| {
                before = before.saturating_sub(counts[row as usize]);
                before < 0
            })
        });
        take(values, &UInt32Array::from_iter(rows), None)
    };
    Ok([middle(1)?, middle(0)?])
}
