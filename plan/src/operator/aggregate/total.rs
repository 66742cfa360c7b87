//! Counts and sums.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Decimal128Type, Float64Type, Int64Type};
use farro_kernels::arrow::array::{ArrayRef, Decimal128Array, Float64Array, Int64Array};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::aggregate::sum;
use farro_kernels::slice::partition::histogram;
use farro_kernels::spark::values::integers;

use super::state::{Accumulator, Rows};
use crate::Result;

/// With at most this many groups, neighbouring rows often share one, and each addition would wait for the last.
/// They are then added in 64 bits into several interleaved sets of sums.
const FEW_GROUPS: usize = 64;
const LANES: usize = 4;

/// The sum of each group, if there are few groups, no nulls, and no value that could overflow it.
#[inline(always)]
fn narrow_sums<T: Copy + Into<i128>>(rows: &Rows, values: &[T]) -> Option<impl Iterator<Item = i64>> {
    const BITS: u32 = 47;
    if rows.groups > FEW_GROUPS || rows.nulls.is_some() || values.len() >= 1 << (63 - BITS) {
        return None;
    }
    let (mut sums, mut seen) = ([[0i64; LANES]; FEW_GROUPS], 0u128);
    let mut add = |lane: usize, value: T, id: u32| {
        let (value, sum) = (value.into(), &mut sums[id as usize % FEW_GROUPS][lane]);
        seen |= value.wrapping_add(1 << BITS) as u128;
        *sum = sum.wrapping_add(value as i64);
    };
    let ((chunks, tail), (id_chunks, id_tail)) = (values.as_chunks::<LANES>(), rows.ids.as_chunks::<LANES>());
    for (values, ids) in chunks.iter().zip(id_chunks) {
        (0..LANES).for_each(|lane| add(lane, values[lane], ids[lane]));
    }
    tail.iter().zip(id_tail).for_each(|(&value, &id)| add(0, value, id));
    (seen >> (BITS + 1) == 0).then(|| sums.into_iter().map(|lanes| lanes.iter().sum()))
}

#[derive(Default)]
pub(super) struct Counts(Vec<i64>);

impl Accumulator for Counts {
    fn resize(&mut self, groups: usize) {
        self.0.resize(groups, 0);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        if rows.groups == 1 {
            self.0[0] += (rows.ids.len() - rows.nulls.as_ref().map_or(0, |nulls| nulls.null_count())) as i64;
        } else if rows.groups <= FEW_GROUPS && rows.nulls.is_none() {
            let mut counts = [0; FEW_GROUPS];
            histogram(rows.ids, &mut counts)?;
            self.0.iter_mut().zip(counts).for_each(|(total, count)| *total += i64::from(count));
        } else {
            rows.for_each(|_, group| self.0[group] += 1);
        }
        Ok(())
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        rows.for_each_value(rows.columns[0].as_primitive::<Int64Type>().values(), |count, group| {
            self.0[group] += count
        });
        Ok(())
    }

    fn states(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(Int64Array::from(self.0[groups].to_vec()))])
    }

    fn bytes(&self) -> usize {
        self.0.capacity() * 8
    }
}

/// The type of the column that holds a total's low 128 bits.
pub(super) const LOW_BITS: DataType = DataType::Decimal128(38, 0);

/// Sums as `low + carries * 2^128`. Only a finished total can overflow, so the order of the rows never matters.
#[derive(Default)]
pub(super) struct ExactTotals {
    low: Vec<i128>,
    /// Empty until the first carry.
    carries: Vec<i64>,
}

impl ExactTotals {
    #[inline(always)]
    fn add(&mut self, group: usize, value: i128) {
        let (sum, overflowed) = self.low[group].overflowing_add(value);
        self.low[group] = sum;
        if overflowed {
            self.carry(group, value.signum() as i64);
        }
    }

    #[cold]
    fn carry(&mut self, group: usize, carry: i64) {
        self.carries.resize(self.low.len(), 0);
        self.carries[group] += carry;
    }

    fn merge_carries(&mut self, rows: &Rows) {
        rows.for_each_value(rows.columns[1].as_primitive::<Int64Type>().values(), |carry, group| {
            if carry != 0 {
                self.carry(group, carry);
            }
        });
    }

    fn add_all<T: Copy + Into<i128>>(&mut self, rows: &Rows, values: &[T]) {
        match narrow_sums(rows, values) {
            Some(sums) => (0..rows.groups).zip(sums).for_each(|(group, sum)| self.add(group, sum.into())),
            None => rows.for_each_value(values, |value, group| self.add(group, value.into())),
        }
    }
}

impl Accumulator for ExactTotals {
    fn resize(&mut self, groups: usize) {
        self.low.resize(groups, 0);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let decimals = || &rows.columns[0].as_primitive::<Decimal128Type>().values()[..];
        match (integers(&rows.columns[0]), rows.groups) {
            (Some(values), 1) => self.add(0, sum(&values, rows.mask())?.unwrap_or(0)),
            (None, 1) => {
                let (low, high) = sum(decimals(), rows.mask())?.unwrap_or_default().to_parts();
                self.add(0, low as i128);
                match high as i64 + i64::from((low as i128) < 0) {
                    0 => {}
                    carry => self.carry(0, carry),
                }
            }
            (Some(values), _) => self.add_all(rows, &values),
            (None, _) => self.add_all(rows, decimals()),
        }
        Ok(())
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows).map(|()| self.merge_carries(rows))
    }

    fn states(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let low = Decimal128Array::from(self.low[groups.clone()].to_vec()).with_data_type(LOW_BITS);
        let carries = Int64Array::from_iter_values(groups.map(|group| self.carries.get(group).copied().unwrap_or(0)));
        Ok(vec![Arc::new(low), Arc::new(carries)])
    }

    fn bytes(&self) -> usize {
        self.low.capacity() * 16 + self.carries.capacity() * 8
    }
}

/// Sums that must stay within bounds at every row. Any carry marks one that did not.
pub(super) struct RunningTotals {
    totals: ExactTotals,
    bounds: RangeInclusive<i128>,
    /// No sum has been further from zero than this. While that is within bounds, no row needs checking.
    reach: u128,
}

impl RunningTotals {
    pub fn within((least, greatest): (i128, i128)) -> Self {
        Self { totals: ExactTotals::default(), bounds: least..=greatest, reach: 0 }
    }

    fn add_all<T: Copy + Into<i128>>(&mut self, rows: &Rows, values: &[T]) {
        // The bits of all magnitudes together, those under nulls too, bound each of them.
        let widest = values.iter().map(|&value| value.into()).fold(0, |bits, value| bits | (value ^ (value >> 127)));
        self.reach = self.reach.saturating_add((widest as u128 + 1).saturating_mul(values.len() as u128));
        if self.reach <= *self.bounds.end() as u128 {
            return self.totals.add_all(rows, values);
        }
        rows.for_each_value(values, |value, group| match self.totals.low[group].checked_add(value.into()) {
            Some(sum) if self.bounds.contains(&sum) => self.totals.low[group] = sum,
            _ => self.totals.carry(group, 1),
        });
    }
}

impl Accumulator for RunningTotals {
    fn resize(&mut self, groups: usize) {
        self.totals.resize(groups);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        match integers(&rows.columns[0]) {
            Some(values) => self.add_all(rows, &values),
            None => self.add_all(rows, rows.columns[0].as_primitive::<Decimal128Type>().values()),
        }
        Ok(())
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows).map(|()| self.totals.merge_carries(rows))
    }

    fn states(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        self.totals.states(groups)
    }

    fn bytes(&self) -> usize {
        self.totals.bytes()
    }
}

#[derive(Default)]
pub(super) struct FloatTotals(Vec<f64>);

impl Accumulator for FloatTotals {
    fn resize(&mut self, groups: usize) {
        self.0.resize(groups, 0.0);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let values = cast(&rows.columns[0], &DataType::Float64)?;
        rows.for_each_value(values.as_primitive::<Float64Type>().values(), |value, group| self.0[group] += value);
        Ok(())
    }

    fn states(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(Float64Array::from(self.0[groups].to_vec()))])
    }

    fn bytes(&self) -> usize {
        self.0.capacity() * 8
    }
}
