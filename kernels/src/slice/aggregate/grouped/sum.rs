//! Sums by group.

use std::ops::RangeInclusive;

use super::Groups;
use super::few::FewSums;
use super::in_order::InOrder;
use crate::Result;
use crate::simd::{Kernel, Simd, autovectorize, dispatch};

/// The values that are narrowed at a time.
const PIECE: usize = 1024;

/// Adds integers, wrapping as arrow-rs does.
///
/// ```
/// use farro_kernels::slice::aggregate::grouped::{Groups, wrapping_sum};
///
/// let mut sums = [0; 2];
/// wrapping_sum(&[i64::MAX, 7, 1], Groups::new(&[1, 0, 1], None)?, &mut sums)?;
/// assert_eq!(sums, [7, i64::MIN]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn wrapping_sum(values: &[i64], groups: Groups<'_>, sums: &mut [i64]) -> Result<()> {
    if FewSums::suit(groups, values.len(), sums.len())? {
        let mut few = FewSums::new(sums.len());
        few.add(values, groups)?;
        sums.iter_mut().zip(few.totals()).for_each(|(sum, more)| *sum = sum.wrapping_add(more));
        return Ok(());
    }
    autovectorize(
        #[inline(always)]
        move || {
            groups.zip(
                values,
                sums,
                #[inline(always)]
                |sum, value, _, _| *sum = sum.wrapping_add(value),
            )
        },
    )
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
        groups.zip(
            values,
            sums,
            #[inline(always)]
            |sum, value, _, group| add(sum, value.into(), group, &mut carry),
        )
    }

    #[inline(always)]
    fn vector<S: Simd>(mut self, _: S) -> Result<()> {
        let Some(narrow) = narrow_sums(self.values, self.groups, self.sums.len())? else { return self.scalar() };
        for (group, (sum, more)) in self.sums.iter_mut().zip(narrow.totals()).enumerate() {
            add(sum, more.into(), group, &mut self.carry);
        }
        Ok(())
    }
}

/// The sums in 64 bits, if there are few groups and no value that could overflow them.
#[inline(always)]
fn narrow_sums<T: Copy + Into<i128>>(values: &[T], groups: Groups<'_>, count: usize) -> Result<Option<FewSums>> {
    const BITS: u32 = 47;
    if values.len() >= 1 << (63 - BITS) || !FewSums::suit(groups, values.len(), count)? {
        return Ok(None);
    }
    let (mut few, mut narrow) = (FewSums::new(count), [0; PIECE]);
    for (piece, values) in values.chunks(PIECE).enumerate() {
        let mut misfits = 0;
        for (&value, narrow) in values.iter().zip(&mut narrow) {
            let value: i128 = value.into();
            *narrow = value as i64;
            misfits |=
                (narrow.wrapping_add(1 << BITS) as u64) >> (BITS + 1) | ((value >> 64) as i64 ^ *narrow >> 63) as u64;
        }
        if misfits != 0 {
            return Ok(None);
        }
        let (start, len) = (piece * PIECE, values.len());
        let mask = groups.mask.map(|mask| mask.slice(start, len));
        few.add(&narrow[..len], Groups { ids: &groups.ids[start..start + len], mask })?;
    }
    Ok(Some(few))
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
            groups.zip(
                values,
                sums,
                #[inline(always)]
                |sum, value, _, group| match sum.checked_add(value.into()) {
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
    if let [only] = sums
        && FewSums::suit(groups, values.len(), 1)?
    {
        *only = dispatch(InOrder { start: *only, values, mask: groups.mask })?;
        return Ok(());
    }
    autovectorize(
        #[inline(always)]
        move || {
            groups.zip(
                values,
                sums,
                #[inline(always)]
                |sum, value, _, _| *sum += value.into(),
            )
        },
    )
}
