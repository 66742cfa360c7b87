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

mod few;
mod in_order;
mod pick;
mod sum;

use self::few::FEW_GROUPS;
pub use self::pick::{Pick, pick};
pub use self::sum::{bounded_sum, float_sum, sum, sum_bound, wrapping_sum};
use crate::bitmap::{BLOCK, Bitmap, SetBits, check_mask, mask_word};
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::slice::partition::histogram;
use crate::slice::table::prefetch;
use crate::{Error, Result};

/// How many rows ahead a state is prefetched.
const AHEAD: usize = 64;

/// Whether these states are in the cache, and need no prefetching.
#[inline(always)]
fn is_cached<S>(states: &[S]) -> bool {
    size_of_val(states) <= 1 << 20
}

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
    /// `step` indexes by row.
    #[inline(always)]
    pub(super) fn for_each<S>(
        self,
        values: usize,
        states: &mut [S],
        mut step: impl FnMut(&mut S, usize, usize),
    ) -> Result<()> {
        check_len("the values", values, self.ids.len())?;
        self.zip(
            self.ids,
            states,
            #[inline(always)]
            |state, _, row, group| step(state, row, group),
        )
    }

    /// The same, with each row's value after its state.
    #[inline(always)]
    fn zip<T: Copy, S>(
        self,
        values: &[T],
        states: &mut [S],
        mut step: impl FnMut(&mut S, T, usize, usize),
    ) -> Result<()> {
        let (Self { ids, mask }, len, is_cached) = (self, states.len(), is_cached(states));
        check_len("the values", values.len(), ids.len())?;
        let stray = |row: usize| Err(Error::IndexOutOfRange { index: ids[row].into(), row, len });
        let mut done = 0;
        if is_cached && mask.is_none() {
            // A step is often one instruction, and the loop must not cost more.
            done = ids.len() / BLOCK;
            for (at, (ids, values)) in
                ids[..done * BLOCK].as_chunks::<4>().0.iter().zip(values.as_chunks::<4>().0).enumerate()
            {
                for lane in 0..4 {
                    let Some(state) = states.get_mut(ids[lane] as usize) else { return stray(4 * at + lane) };
                    step(state, values[lane], 4 * at + lane, ids[lane] as usize);
                }
            }
        }
        for block in done..ids.len().div_ceil(BLOCK) {
            for bit in SetBits(mask_word(mask, block, ids.len())) {
                let row = block * BLOCK + bit;
                if !is_cached && let Some(&later) = ids.get(row + AHEAD) {
                    prefetch(states, later as usize);
                }
                let Some(state) = states.get_mut(ids[row] as usize) else { return stray(row) };
                step(state, values[row], row, ids[row] as usize);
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
