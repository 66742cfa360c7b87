//! Finding the bounds of a range partitioning.

use std::fmt;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, UInt64Array};
use farro_kernels::arrow::schema::{DataType, Field, Schema, SortOptions};
use farro_kernels::compat::take::take_arrays;
use farro_kernels::spark::order::normalize;
use farro_kernels::spark::partition::RangeBounds;

use crate::shape::Shapes;
use crate::{Error, MAX_PARTITIONS, Result, RowConverter};

/// Spark's default sample for each partition, and its cap on the whole sample.
const ROWS_PER_PARTITION: usize = 100;
const MAX_SAMPLE: usize = 1_000_000;

/// Keeps a uniform sample of keys, from which it picks bounds that give partitions of about equal rows.
///
/// Each task can sample its own input, with a seed of its own, and the samplers then [`merge`](Self::merge).
///
/// ```
/// # use std::sync::Arc;
/// # use farro_shuffle::arrow::array::{ArrayRef, Int32Array};
/// # use farro_shuffle::arrow::schema::{DataType, SortOptions};
/// use farro_shuffle::{Partitioning, RangeSampler};
///
/// let order = vec![SortOptions::default()];
/// let mut sampler = RangeSampler::new(&[DataType::Int32], order.clone(), 4, 0)?;
/// sampler.push(&[Arc::new(Int32Array::from_iter_values(1..=100)) as ArrayRef])?;
/// let bounds = sampler.bounds()?;
/// assert_eq!(*bounds[0], Int32Array::from(vec![25, 50, 75]));
/// assert_eq!(Partitioning::range(vec![0], bounds, order).partitions(), 4);
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
pub struct RangeSampler {
    shapes: Shapes,
    converter: RowConverter,
    order: Vec<SortOptions>,
    partitions: usize,
    capacity: usize,
    random: u64,
    /// Every row draws a ticket, and the sample is the rows with the lowest, so two samples merge exactly. A key is
    /// kept as an `UnsafeRow`, which has no layout and pins none of its batch's buffers.
    sample: Vec<(u64, Box<[u8]>)>,
    /// No higher ticket can be in the sample.
    threshold: u64,
}

impl fmt::Debug for RangeSampler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RangeSampler").field("partitions", &self.partitions).finish_non_exhaustive()
    }
}

impl RangeSampler {
    /// A sampler of keys with these logical types and orders. The same seed and rows give the same bounds.
    pub fn new(key_types: &[DataType], order: Vec<SortOptions>, partitions: u32, seed: u64) -> Result<Self> {
        if key_types.is_empty() || key_types.len() != order.len() || !(1..=MAX_PARTITIONS).contains(&partitions) {
            let message =
                format!("a sampler needs at least one key, an order for each, and 1 to {MAX_PARTITIONS} partitions");
            return Err(Error::InvalidArgument(message));
        }
        let fields = key_types.iter().map(|data_type| Field::new("", data_type.clone(), true));
        let partitions = partitions as usize;
        Ok(Self {
            shapes: Shapes::of_types(key_types)?,
            converter: RowConverter::lossless(Arc::new(Schema::new(Vec::from_iter(fields))))?,
            order,
            partitions,
            capacity: (ROWS_PER_PARTITION * partitions).min(MAX_SAMPLE).max(partitions),
            random: mix(seed),
            sample: Vec::new(),
            threshold: u64::MAX,
        })
    }

    /// Samples the rows of `keys`.
    pub fn push(&mut self, keys: &[ArrayRef]) -> Result<()> {
        self.shapes.check(keys.iter().map(|key| key.data_type()))?;
        let len = keys[0].len();
        if keys.iter().any(|key| key.len() != len) {
            return Err(Error::InvalidArgument("the keys differ in length".into()));
        }
        let mut drawn = Vec::new();
        for row in 0..len as u64 {
            self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
            drawn.extend(Some((mix(self.random), row)).filter(|&(ticket, _)| ticket <= self.threshold));
        }
        keep_lowest(&mut drawn, self.capacity);
        let keys = take_arrays(keys, &UInt64Array::from_iter_values(drawn.iter().map(|&(_, row)| row)), None)?;
        let rows = self.converter.rows(&keys, drawn.len())?;
        self.add(drawn.iter().zip(rows.iter().flatten()).map(|(&(ticket, _), row)| (ticket, row.into())));
        Ok(())
    }

    /// Takes in another sampler's rows. Each input then counts in proportion to its size.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        if other.shapes.signature != self.shapes.signature {
            return Err(Error::SchemaMismatch {
                expected: self.shapes.signature.clone(),
                found: other.shapes.signature,
            });
        }
        self.threshold = self.threshold.min(other.threshold);
        self.add(other.sample);
        Ok(())
    }

    fn add(&mut self, rows: impl IntoIterator<Item = (u64, Box<[u8]>)>) {
        self.sample.extend(rows);
        if self.sample.len() >= 2 * self.capacity {
            keep_lowest(&mut self.sample, self.capacity);
            self.threshold =
                self.threshold.min(self.sample.iter().map(|(ticket, _)| *ticket).max().unwrap_or(u64::MAX));
        }
    }

    /// One array for each key, without dictionaries. There are fewer than `partitions - 1` bounds if keys repeat.
    pub fn bounds(&self) -> Result<Vec<ArrayRef>> {
        // Past the lowest `capacity` tickets, a large batch has lost rows that a small one still has.
        let mut sample = Vec::from_iter(self.sample.iter().map(|(ticket, row)| (*ticket, &**row)));
        keep_lowest(&mut sample, self.capacity);
        let rows = Vec::from_iter(sample.into_iter().map(|(_, row)| row));
        let keys = self.converter.columns(&rows)?.iter().map(normalize).collect::<Result<Vec<_>, _>>()?;
        let compare = RangeBounds::comparator(&keys, &self.order)?;
        let mut sorted = Vec::from_iter(0..rows.len());
        sorted.sort_unstable_by(|&left, &right| compare(left, right));

        let mut bounds: Vec<usize> = Vec::new();
        for (rank, &row) in sorted.iter().enumerate() {
            let due =
                bounds.len() + 1 < self.partitions && (rank + 1) * self.partitions >= (bounds.len() + 1) * sorted.len();
            if due && bounds.last().is_none_or(|&last| compare(last, row).is_lt()) {
                bounds.push(row);
            }
        }
        Ok(take_arrays(&keys, &UInt64Array::from_iter_values(bounds.iter().map(|&row| row as u64)), None)?)
    }
}

fn keep_lowest<T>(rows: &mut Vec<(u64, T)>, count: usize) {
    if rows.len() > count {
        rows.select_nth_unstable_by_key(count, |(ticket, _)| *ticket);
        rows.truncate(count);
    }
}

/// The output function of SplitMix64.
fn mix(mut state: u64) -> u64 {
    state = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    state = (state ^ (state >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    state ^ (state >> 31)
}
