//! Sums of so few groups that neighbouring rows often share one, and each addition would wait for the last.

use super::Groups;
use crate::Result;
use crate::bitmap::{BLOCK, selected_rows};
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::aggregate::max;

pub(super) const FEW_GROUPS: usize = 32;

/// The sums of each group, which take rows in turn.
const COPIES: usize = 4;

/// The groups that one pass keeps in registers.
const PASS: usize = 4;

/// Wrapping sums.
pub(super) struct FewSums {
    groups: usize,
    sums: [[i64; COPIES]; FEW_GROUPS],
}

impl FewSums {
    /// Whether there are few groups, and a block or more of rows that all have a value and one of those groups.
    pub fn suit(groups: Groups<'_>, values: usize, count: usize) -> Result<bool> {
        let fits = count <= FEW_GROUPS && values == groups.ids.len() && values >= BLOCK;
        Ok(fits && max(groups.ids, None)?.is_some_and(|id| (id as usize) < count))
    }

    pub fn new(groups: usize) -> Self {
        Self { groups, sums: [[0; _]; _] }
    }

    /// For rows that [`suit`](Self::suit).
    pub fn add(&mut self, values: &[i64], groups: Groups<'_>) -> Result<()> {
        dispatch(Add { few: self, values, groups })
    }

    pub fn totals(&self) -> impl Iterator<Item = i64> {
        self.sums.iter().map(|copies| copies.iter().copied().fold(0, i64::wrapping_add))
    }
}

struct Add<'a> {
    few: &'a mut FewSums,
    values: &'a [i64],
    groups: Groups<'a>,
}

impl Kernel for Add<'_> {
    type Output = ();

    fn scalar(self) {
        for row in selected_rows(self.groups.mask, self.values.len()) {
            let sum = &mut self.few.sums[self.groups.ids[row] as usize][0];
            *sum = sum.wrapping_add(self.values[row]);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { few, values, groups: Groups { ids, mask } }, lanes) = (self, Vector::<S, i64>::LANES);
        let blocks = values.as_chunks::<BLOCK>().0.iter().zip(ids.as_chunks::<BLOCK>().0).enumerate();
        if few.groups <= lanes {
            for first in (0..few.groups).step_by(PASS) {
                let mut sums = [Vector::<S, i64>::zero(simd); PASS];
                for (block, (values, ids)) in blocks.clone() {
                    let word = mask.map_or(u64::MAX, |mask| mask.word(block));
                    for start in (0..BLOCK).step_by(lanes) {
                        let ids = Vector::from_fn(simd, |lane| i64::from(ids[start + lane]));
                        let mut values = Vector::load(simd, &values[start..]);
                        if mask.is_some() {
                            values = values & Vector::from_bits(simd, word >> start);
                        }
                        for (group, sum) in sums.iter_mut().enumerate() {
                            *sum = *sum + (values & ids.eq(ids.constant((first + group) as i64)));
                        }
                    }
                }
                for (copies, sum) in few.sums[first..].iter_mut().zip(sums) {
                    copies[0] = sum.fold(copies[0], i64::wrapping_add);
                }
            }
        } else {
            for (block, (values, ids)) in blocks {
                let (word, mut values) = (mask.map_or(u64::MAX, |mask| mask.word(block)), *values);
                for start in (0..BLOCK).step_by(lanes) {
                    let kept = Vector::<S, i64>::load(simd, &values[start..]) & Vector::from_bits(simd, word >> start);
                    kept.store(&mut values[start..]);
                }
                for (values, ids) in values.as_chunks::<COPIES>().0.iter().zip(ids.as_chunks::<COPIES>().0) {
                    for copy in 0..COPIES {
                        let sum = &mut few.sums[ids[copy] as usize % FEW_GROUPS][copy];
                        *sum = sum.wrapping_add(values[copy]);
                    }
                }
            }
        }
        let done = values.len() / BLOCK * BLOCK;
        let groups = Groups { ids: &ids[done..], mask: mask.map(|mask| mask.slice(done, ids.len() - done)) };
        Add { few, values: &values[done..], groups }.scalar();
    }
}
