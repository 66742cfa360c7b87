//! The state of a variance, kept as deviations from a running mean so that large values do not cancel.
//!
//! The formulas are Spark's, operation for operation. Which NaN a result is, is not specified.
//!
//! ```
//! use farro_kernels::slice::aggregate::{grouped::Groups, moments};
//!
//! let mut states = [[0.0; 3]];
//! moments::update(&[1.0, 3.0], Groups::new(&[0, 0], None)?, &mut states)?;
//! assert_eq!(states, [[2.0, 2.0, 2.0]]);
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use super::grouped::Groups;
use crate::Result;
use crate::error::check_len;
use crate::simd::autovectorize;

/// The count, the mean, and the sum of squared deviations from it. Of no values, all are zero.
pub type Moments = [f64; 3];

/// The moments with one more value.
#[inline(always)]
pub fn add([count, mean, squares]: Moments, value: f64) -> Moments {
    let (count, delta) = (count + 1.0, value - mean);
    let step = delta / count;
    [count, mean + step, squares + delta * (delta - step)]
}

/// Adds each value to its group's moments.
pub fn update(values: &[f64], groups: Groups<'_>, states: &mut [Moments]) -> Result<()> {
    autovectorize(
        #[inline(always)]
        || {
            groups.for_each(
                values.len(),
                states,
                #[inline(always)]
                |state, row, _| *state = add(*state, values[row]),
            )
        },
    )
}

/// Merges moments, given as three columns, into their groups'. With `as_spark`, an empty state is merged by the general
/// formula like any other, which rounds the mean once more.
pub fn merge(columns: [&[f64]; 3], groups: Groups<'_>, as_spark: bool, states: &mut [Moments]) -> Result<()> {
    let [counts, means, squares] = columns;
    check_len("the means", means.len(), counts.len())?;
    check_len("the squares", squares.len(), counts.len())?;
    autovectorize(
        #[inline(always)]
        || {
            groups.for_each(
                counts.len(),
                states,
                #[inline(always)]
                |ours, row, _| {
                    let theirs = [counts[row], means[row], squares[row]];
                    if ours[0] == 0.0 && !as_spark {
                        *ours = theirs;
                    } else if theirs[0] > 0.0 || (as_spark && ours[0] > 0.0) {
                        let (count, delta) = (ours[0] + theirs[0], theirs[1] - ours[1]);
                        let step = delta / count;
                        let squares = ours[2] + theirs[2] + delta * step * ours[0] * theirs[0];
                        *ours = [count, ours[1] + step * theirs[0], squares];
                    }
                },
            )
        },
    )
}
