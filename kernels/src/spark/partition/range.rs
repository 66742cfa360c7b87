//! Range partitioning: a vector search on the first key's prefix, and whole keys only where that ties with a bound.

use std::cmp::Ordering;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, IntervalUnit, SortOptions};

use super::prefix::Prefix;
use crate::error::{check_len, check_room};
use crate::slice::partition::range_ids;
use crate::spark::column::Column;
use crate::spark::order::{compare, first_difference};
use crate::{Error, Result};

const OPERATION: &str = "range partitioning";

/// The bounds of a range partitioning. A row's partition is the number of bounds that sort strictly before it.
///
/// NaN is the greatest float and -0.0 equals 0.0. Maps and calendar intervals have no order, and are refused.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::StringArray, schema::SortOptions};
/// use farro_kernels::spark::partition::RangeBounds;
///
/// let bounds = RangeBounds::new(&[Arc::new(StringArray::from(vec!["g", "p"]))], &[SortOptions::default()])?;
/// let mut ids = [0; 3];
/// bounds.ids(&[Arc::new(StringArray::from(vec!["spelt", "g", "oat"]))], &mut ids)?;
/// assert_eq!(ids, [2, 0, 1]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RangeBounds {
    bounds: Vec<ArrayRef>,
    order: Vec<SortOptions>,
    prefix: Prefix,
    prefixes: Vec<i64>,
    /// For each bound, the first later one with another prefix.
    run_ends: Vec<usize>,
}

impl RangeBounds {
    /// Takes a column of bounds and a direction and null order for each key. Fails unless the rows are in that order.
    pub fn new(bounds: &[ArrayRef], order: &[SortOptions]) -> Result<Self> {
        let compare = Self::comparator(bounds, order)?;
        let rows = bounds[0].len();
        if rows >= u32::MAX as usize {
            let (name, allowed) = ("the number of bounds", "below 2^32 - 1");
            return Err(Error::InvalidArgument { name, value: rows as i128, allowed });
        }
        if let Some(row) = (1..rows).find(|&row| compare(row - 1, row).is_gt()) {
            let (name, allowed) = ("the first row of the bounds that is out of order", "none");
            return Err(Error::InvalidArgument { name, value: row as i128, allowed });
        }
        let first = Column::of(OPERATION, &bounds[0])?;
        let prefix = Prefix::new(&first, rows, order[0]);
        let prefixes = prefix.of(&first, rows);
        let run_ends = prefixes.iter().map(|own| prefixes.partition_point(|other| other <= own)).collect();
        Ok(Self { bounds: bounds.to_vec(), order: order.to_vec(), prefix, prefixes, run_ends })
    }

    /// A comparison of two rows of these keys, by their positions, in the order that bounds must have. It serves to
    /// pick bounds from a sample, and panics for a position past the last row.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use farro_kernels::arrow::{array::{ArrayRef, Float64Array}, schema::SortOptions};
    /// use farro_kernels::spark::partition::RangeBounds;
    ///
    /// let keys: [ArrayRef; 1] = [Arc::new(Float64Array::from(vec![0.0, -0.0, f64::NAN]))];
    /// let order = [SortOptions::default()];
    /// let compare = RangeBounds::comparator(&keys, &order)?;
    /// assert!(compare(0, 1).is_eq() && compare(1, 2).is_lt());
    /// # Ok::<(), farro_kernels::Error>(())
    /// ```
    pub fn comparator<'a>(
        keys: &'a [ArrayRef],
        order: &'a [SortOptions],
    ) -> Result<impl Fn(usize, usize) -> Ordering + 'a> {
        check_room("the list of keys", keys.len(), 1)?;
        check_len("the list of orders", order.len(), keys.len())?;
        if let Some(unordered) = keys.iter().find(|key| !comparable(key.data_type(), key.data_type())) {
            return Err(Error::unsupported(OPERATION, unordered.data_type()));
        }
        let columns = columns(keys, keys[0].len())?;
        Ok(move |left, right| compare_rows((&columns, left), (&columns, right), order))
    }

    /// The number of partitions, which is one more than the number of bounds.
    pub fn partitions(&self) -> u32 {
        self.prefixes.len() as u32 + 1
    }

    /// Writes each row's partition. The keys have the bounds' types, in any layout or encoding.
    pub fn ids(&self, keys: &[ArrayRef], ids: &mut [u32]) -> Result<()> {
        check_len("the list of keys", keys.len(), self.bounds.len())?;
        for (key, bound) in keys.iter().zip(&self.bounds) {
            if !comparable(key.data_type(), bound.data_type()) {
                return Err(Error::mismatch(OPERATION, key.data_type(), bound.data_type()));
            }
        }
        let (keys, bounds) = (columns(keys, ids.len())?, columns(&self.bounds, self.prefixes.len())?);
        let prefixes = self.prefix.of(&keys[0], ids.len());
        range_ids(&prefixes, &self.prefixes, ids)?;
        for (row, (id, &prefix)) in ids.iter_mut().zip(&prefixes).enumerate() {
            let settled = keys.len() == 1 && self.prefix.settles(prefix);
            if settled || self.prefixes.get(*id as usize) != Some(&prefix) {
                continue;
            }
            let mut tied = *id as usize..self.run_ends[*id as usize];
            while !tied.is_empty() {
                let middle = tied.start + tied.len() / 2;
                match compare_rows((&bounds, middle), (&keys, row), &self.order) {
                    Ordering::Less => tied.start = middle + 1,
                    _ => tied.end = middle,
                }
            }
            *id = tied.start as u32;
        }
        Ok(())
    }
}

fn columns(arrays: &[ArrayRef], rows: usize) -> Result<Vec<Column<'_>>> {
    arrays.iter().try_for_each(|array| check_len("a column", array.len(), rows))?;
    arrays.iter().map(|array| Column::of(OPERATION, array)).collect()
}

fn compare_rows(
    (left, i): (&[Column<'_>], usize),
    (right, j): (&[Column<'_>], usize),
    order: &[SortOptions],
) -> Ordering {
    first_difference((0..order.len()).map(|key| compare((&left[key], i), (&right[key], j), order[key])))
}

/// Whether two types are one logical type that has an order.
fn comparable(left: &DataType, right: &DataType) -> bool {
    use DataType::*;
    fn element(list: &DataType) -> Option<&DataType> {
        match list {
            List(item) | LargeList(item) | ListView(item) | LargeListView(item) => Some(item.data_type()),
            FixedSizeList(item, _) => Some(item.data_type()),
            _ => None,
        }
    }
    let is_bytes = |data_type: &DataType| {
        matches!(data_type, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | FixedSizeBinary(_))
    };
    match (left, right) {
        (Dictionary(_, values), other) | (other, Dictionary(_, values)) => comparable(values, other),
        (RunEndEncoded(_, values), other) | (other, RunEndEncoded(_, values)) => comparable(values.data_type(), other),
        (Struct(left), Struct(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| comparable(a.data_type(), b.data_type()))
        }
        (Timestamp(left, _), Timestamp(right, _)) => left == right,
        (Map(..) | Union(..) | Interval(IntervalUnit::MonthDayNano), _) => false,
        _ => match element(left).zip(element(right)) {
            Some((left, right)) => comparable(left, right),
            None => left == right || is_bytes(left) && is_bytes(right),
        },
    }
}
