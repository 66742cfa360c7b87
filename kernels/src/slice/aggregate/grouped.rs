//! Aggregates by group. Each row has a group's id, which is the position of that group's state in the caller's slice.
//!
//! The kernels add to the states that they are given, in the order of the rows. An id that has no state is an error.
//!
//! ```
//! use farro_kernels::slice::aggregate::grouped::{Groups, count, sum};
//!
//! let (groups, mut counts, mut sums) = (Groups::new(&[1, 0, 1], None)?, [0; 2], [0; 2]);
//! count(groups, &mut counts)?;
//! sum(&[5, 7, -1], groups, &mut sums, |_, _| unreachable!("no sum passes 128 bits"))?;
//! assert_eq!((counts, sums), ([1, 2], [7, 4]));
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use crate::bitmap::{BLOCK, Bitmap, SetBits, check_mask};
use crate::error::check_len;
use crate::simd::{Kernel, Simd, autovectorize, dispatch};
use crate::slice::partition::histogram;
use crate::{Error, Result};

/// With at most this many groups, neighbouring rows often share one, and each addition would wait for the last.
const FEW_GROUPS: usize = 64;

/// Each row's group, and which of the rows count.
#[derive(Clone, Copy, Debug)]
pub struct Groups<'a> {
    ids: &'a [u32],
    mask: Option<Bitmap<'a>>,
}

impl<'a> Groups<'a> {
    /// Without a mask every row counts. Fails if the mask has another length.
    pub fn new(ids: &'a [u32], mask: Option<Bitmap<'a>>) -> Result<Self> {
        check_mask(mask, ids.len()).map(|()| Self { ids, mask })
    }

    /// Calls `step` with the state, the number and the group of each row that counts. `values` is the length of what
    /// `step` indexes by row: checking it here spares the loop its bounds checks.
    #[inline(always)]
    pub(super) fn for_each<S>(
        self,
        values: usize,
        states: &mut [S],
        mut step: impl FnMut(&mut S, usize, usize),
    ) -> Result<()> {
        check_len("the values", values, self.ids.len())?;
        let len = states.len();
        let stray = |row: usize| Error::IndexOutOfRange { index: self.ids[row].into(), row, len };
        let Some(mask) = self.mask else {
            for (row, &id) in self.ids.iter().enumerate() {
                let Some(state) = states.get_mut(id as usize) else { return Err(stray(row)) };
                step(state, row, id as usize);
            }
            return Ok(());
        };
        for block in 0..self.ids.len().div_ceil(BLOCK) {
            for bit in SetBits(mask.word(block)) {
                let row = block * BLOCK + bit;
                let group = self.ids[row] as usize;
                let Some(state) = states.get_mut(group) else { return Err(stray(row)) };
                step(state, row, group);
            }
        }
        Ok(())
    }
}

/// Calls `step` with the state and the number of each row that counts. This serves any aggregate that has no kernel.
pub fn fold<S>(groups: Groups<'_>, states: &mut [S], mut step: impl FnMut(&mut S, usize)) -> Result<()> {
    autovectorize(
        #[inline(always)]
        || {
            groups.for_each(
                groups.ids.len(),
                states,
                #[inline(always)]
                |state, row, _| step(state, row),
            )
        },
    )
}

/// Counts the rows, wrapping.
pub fn count(groups: Groups<'_>, counts: &mut [i64]) -> Result<()> {
    if counts.len() > FEW_GROUPS || groups.mask.is_some() || u32::try_from(groups.ids.len()).is_err() {
        return fold(groups, counts, |count, _| *count = count.wrapping_add(1));
    }
    let mut few = [0; FEW_GROUPS];
    histogram(groups.ids, &mut few[..counts.len()])?;
    counts.iter_mut().zip(few).for_each(|(count, more)| *count = count.wrapping_add(more.into()));
    Ok(())
}

/// Wrapping.
pub fn wrapping_sum(values: &[i64], groups: Groups<'_>, sums: &mut [i64]) -> Result<()> {
    groups.for_each(values.len(), sums, |sum, row, _| *sum = sum.wrapping_add(values[row]))
}

/// Adds integers, or the digits of decimals, exactly. A sum that passes 128 bits wraps, and `carry` is called with its
/// group and with 1 or -1, the multiple of 2^128 that it lost. Only the total of a group's carries is specified.
pub fn sum<T: Copy + Into<i128>>(
    values: &[T],
    groups: Groups<'_>,
    sums: &mut [i128],
    carry: impl FnMut(usize, i64),
) -> Result<()> {
    dispatch(Sum { values, groups, sums, carry })?
}

struct Sum<'a, T, C> {
    values: &'a [T],
    groups: Groups<'a>,
    sums: &'a mut [i128],
    carry: C,
}

#[inline(always)]
fn add(sum: &mut i128, value: i128, group: usize, carry: &mut impl FnMut(usize, i64)) {
    let wrapped;
    (*sum, wrapped) = sum.overflowing_add(value);
    if wrapped {
        carry(group, value.signum() as i64);
    }
}

impl<T: Copy + Into<i128>, C: FnMut(usize, i64)> Kernel for Sum<'_, T, C> {
    type Output = Result<()>;

    #[inline(always)]
    fn scalar(self) -> Result<()> {
        let Self { values, groups, sums, mut carry } = self;
        groups.for_each(
            values.len(),
            sums,
            #[inline(always)]
            |sum, row, group| add(sum, values[row].into(), group, &mut carry),
        )
    }

    #[inline(always)]
    fn vector<S: Simd>(mut self, _: S) -> Result<()> {
        let Some(narrow) = narrow_sums(self.values, self.groups, self.sums.len()) else { return self.scalar() };
        for (group, (sum, lanes)) in self.sums.iter_mut().zip(&narrow).enumerate() {
            add(sum, lanes.iter().sum::<i64>().into(), group, &mut self.carry);
        }
        Ok(())
    }
}

const LANES: usize = 4;

/// Several interleaved sums of 64 bits for each group, if there are few groups, no mask, and no value that could
/// overflow them.
#[inline(always)]
fn narrow_sums<T: Copy + Into<i128>>(
    values: &[T],
    Groups { ids, mask }: Groups<'_>,
    groups: usize,
) -> Option<[[i64; LANES]; FEW_GROUPS]> {
    const BITS: u32 = 47;
    if groups > FEW_GROUPS || mask.is_some() || values.len() != ids.len() || values.len() >= 1 << (63 - BITS) {
        return None;
    }
    let (mut all, mut seen) = ([[0i64; LANES]; FEW_GROUPS], 0u128);
    let sums = &mut all[..groups];
    let mut add = |lane: usize, value: T, id: u32| {
        let (value, sum) = (value.into(), &mut sums.get_mut(id as usize)?[lane]);
        seen |= value.wrapping_add(1 << BITS) as u128;
        *sum = sum.wrapping_add(value as i64);
        Some(())
    };
    let ((chunks, tail), (id_chunks, id_tail)) = (values.as_chunks::<LANES>(), ids.as_chunks::<LANES>());
    for (values, ids) in chunks.iter().zip(id_chunks) {
        for lane in 0..LANES {
            add(lane, values[lane], ids[lane])?;
        }
    }
    for (&value, &id) in tail.iter().zip(id_tail) {
        add(0, value, id)?;
    }
    (seen >> (BITS + 1) == 0).then_some(all)
}

/// Adds each value unless that would take its sum out of `bounds`, and then calls `overflow` with its group.
pub fn bounded_sum<T: Copy + Into<i128>>(
    values: &[T],
    groups: Groups<'_>,
    bounds: RangeInclusive<i128>,
    sums: &mut [i128],
    mut overflow: impl FnMut(usize),
) -> Result<()> {
    autovectorize(
        #[inline(always)]
        || {
            groups.for_each(
                values.len(),
                sums,
                #[inline(always)]
                |sum, row, group| match sum.checked_add(values[row].into()) {
                    Some(next) if bounds.contains(&next) => *sum = next,
                    _ => overflow(group),
                },
            )
        },
    )
}

/// A number that no sum of any of the values exceeds in magnitude, or `u128::MAX`. While that is within its bounds,
/// [`sum`] gives what [`bounded_sum`] does, and is quicker.
pub fn sum_bound<T: Copy + Into<i128>>(values: &[T]) -> u128 {
    let bits = autovectorize(
        #[inline(always)]
        || {
            let mut bits = 0;
            for &value in values {
                let value: i128 = value.into();
                bits |= value ^ (value >> 127);
            }
            bits
        },
    );
    (bits as u128 + 1).saturating_mul(values.len() as u128)
}

/// Adds floats as `f64`s, row by row as Spark does. Which NaN a sum is, is not specified.
pub fn float_sum<T: Copy + Into<f64>>(values: &[T], groups: Groups<'_>, sums: &mut [f64]) -> Result<()> {
    autovectorize(
        #[inline(always)]
        || {
            groups.for_each(
                values.len(),
                sums,
                #[inline(always)]
                |sum, row, _| *sum += values[row].into(),
            )
        },
    )
}

/// Which of a group's values to keep. The order is that of [`spark_min`](super::spark_min).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pick {
    /// The first of the least values.
    Least,
    /// The first of the greatest values.
    Greatest,
    /// The first value.
    First,
    /// The last value.
    Last,
}

impl Pick {
    /// Whether `later` takes the place of `earlier`.
    #[inline(always)]
    pub fn replaces<T: PartialOrd + ?Sized>(self, earlier: &T, later: &T) -> bool {
        // Only a NaN has no order against itself.
        let is_nan = |value: &T| value.partial_cmp(value).is_none();
        let order = later.partial_cmp(earlier).unwrap_or_else(|| is_nan(later).cmp(&is_nan(earlier)));
        matches!((self, order), (Self::Least, Ordering::Less) | (Self::Greatest, Ordering::Greater) | (Self::Last, _))
    }
}

/// Keeps one value of each group. `seen` says which groups have one, and is as long as `kept`.
pub fn pick<T: Copy + PartialOrd>(
    pick: Pick,
    values: &[T],
    groups: Groups<'_>,
    kept: &mut [T],
    seen: &mut [bool],
) -> Result<()> {
    autovectorize(
        #[inline(always)]
        || {
            check_len("the flags", seen.len(), kept.len())?;
            groups.for_each(
                values.len(),
                kept,
                #[inline(always)]
                |kept, row, group| {
                    let replace = !seen[group] | pick.replaces(kept, &values[row]);
                    *kept = if replace { values[row] } else { *kept };
                    seen[group] = true;
                },
            )
        },
    )
}
