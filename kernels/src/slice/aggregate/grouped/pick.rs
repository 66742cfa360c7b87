//! One value of each group: the least, the greatest, the first or the last.

use std::cmp::Ordering;
use std::hint::{cold_path, select_unpredictable};

use super::{AHEAD, Groups, is_cached};
use crate::Result;
use crate::error::check_len;
use crate::slice::table::prefetch;

/// Which of a group's values to keep. The order is that of [`spark_min`](crate::slice::aggregate::spark_min).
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
    check_len("the flags", seen.len(), kept.len())?;
    // Once each of a few groups has a value, a better one is rare, so a branch is quicker than a store.
    let is_settled = kept.len() <= values.len() / 2 && !seen.contains(&false);
    let is_nan = |value: T| value.partial_cmp(&value).is_none();
    match pick {
        Pick::Least if is_settled => improve(pick, values, groups, kept, |kept, value| value >= kept),
        Pick::Greatest if is_settled => improve(pick, values, groups, kept, |kept, value| value <= kept),
        Pick::Least => {
            replace(values, groups, kept, seen, |kept, value| (value < kept) | is_nan(kept) & !is_nan(value))
        }
        Pick::Greatest => {
            replace(values, groups, kept, seen, |kept, value| (value > kept) | is_nan(value) & !is_nan(kept))
        }
        Pick::First | Pick::Last => replace(values, groups, kept, seen, move |_, _| pick == Pick::Last),
    }
}

/// For groups that all have a value. `stays` holds only if a row's value does not replace it.
fn improve<T: Copy + PartialOrd>(
    pick: Pick,
    values: &[T],
    groups: Groups<'_>,
    kept: &mut [T],
    stays: impl Fn(T, T) -> bool,
) -> Result<()> {
    // Wider instructions would be of no use here.
    groups.zip(
        values,
        kept,
        #[inline(always)]
        |kept, value, _, _| {
            if !stays(*kept, value) {
                cold_path();
                if pick.replaces(kept, &value) {
                    *kept = value;
                }
            }
        },
    )
}

fn replace<T: Copy>(
    values: &[T],
    groups: Groups<'_>,
    kept: &mut [T],
    seen: &mut [bool],
    replaces: impl Fn(T, T) -> bool,
) -> Result<()> {
    let (seen, is_cached) = (&mut seen[..kept.len()], is_cached(kept));
    groups.zip(
        values,
        kept,
        #[inline(always)]
        |kept, value, row, group| {
            if !is_cached && let Some(&later) = groups.ids.get(row + AHEAD) {
                prefetch(seen, later as usize);
            }
            // Picking an address needs no branch even for floats.
            *kept = *select_unpredictable(!seen[group] | replaces(*kept, value), &value, &*kept);
            seen[group] = true;
        },
    )
}
