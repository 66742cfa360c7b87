//! The states of variances, skews and covariances, kept as deviations from a running mean so that large values do not cancel.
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

/// [`Moments`], and then the sums of the deviations' cubes and fourth powers.
pub type HigherMoments = [f64; 5];

/// The higher moments with one more value.
#[inline(always)]
pub fn add_higher([count, mean, squares, cubes, fourths]: HigherMoments, value: f64) -> HigherMoments {
    let ([count, new_mean, squares], delta) = (add([count, mean, squares], value), value - mean);
    let step = delta / count;
    let (delta_squared, step_squared) = (delta * delta, step * step);
    let cubes = cubes - 3.0 * step * squares + delta * (delta_squared - step_squared);
    let own = delta * (delta * delta_squared - step * step_squared);
    [count, new_mean, squares, cubes, fourths - 4.0 * step * cubes - 6.0 * step_squared * squares + own]
}

/// The higher moments of the values of both.
#[inline(always)]
pub fn merge_higher(ours: HigherMoments, theirs: HigherMoments) -> HigherMoments {
    let (m, n, delta) = (ours[0], theirs[0], theirs[1] - ours[1]);
    let step = if m + n == 0.0 { 0.0 } else { delta / (m + n) };
    [
        m + n,
        ours[1] + step * n,
        ours[2] + theirs[2] + delta * step * m * n,
        ours[3] + theirs[3] + step * step * delta * m * n * (m - n) + 3.0 * step * (m * theirs[2] - n * ours[2]),
        ours[4]
            + theirs[4]
            + step * step * step * delta * m * n * (m * m - m * n + n * n)
            + 6.0 * step * step * (m * m * theirs[2] + n * n * ours[2])
            + 4.0 * step * (m * theirs[3] - n * ours[3]),
    ]
}

/// Of pairs: the count, the two means, the sum of the products of their deviations, and the two sums of squared ones.
pub type Comoments = [f64; 6];

/// The comoments with one more pair.
#[inline(always)]
pub fn add_pair([count, x_mean, y_mean, products, x_squares, y_squares]: Comoments, [x, y]: [f64; 2]) -> Comoments {
    let (count, dx, dy) = (count + 1.0, x - x_mean, y - y_mean);
    let (x_mean, y_mean) = (x_mean + dx / count, y_mean + dy / count);
    [count, x_mean, y_mean, products + dx * (y - y_mean), x_squares + dx * (x - x_mean), y_squares + dy * (y - y_mean)]
}

/// The comoments of the pairs of both.
#[inline(always)]
pub fn merge_pairs(ours: Comoments, theirs: Comoments) -> Comoments {
    let (m, n, dx, dy) = (ours[0], theirs[0], theirs[1] - ours[1], theirs[2] - ours[2]);
    let (x_step, y_step) = if m + n == 0.0 { (0.0, 0.0) } else { (dx / (m + n), dy / (m + n)) };
    [
        m + n,
        ours[1] + x_step * n,
        ours[2] + y_step * n,
        ours[3] + theirs[3] + dx * y_step * m * n,
        ours[4] + theirs[4] + dx * x_step * m * n,
        ours[5] + theirs[5] + dy * y_step * m * n,
    ]
}

/// Merges as Spark does from 4.3 on, where the means of one side stay as they are if the other has no values.
///
/// `merge` is [`merge_higher`] or [`merge_pairs`], and `means` is how many of those follow the count.
#[inline(always)]
pub fn merge_keeping_means<const N: usize>(
    mut ours: [f64; N],
    mut theirs: [f64; N],
    means: usize,
    merge: impl Fn([f64; N], [f64; N]) -> [f64; N],
) -> [f64; N] {
    let kept = match (ours.first(), theirs.first()) {
        (Some(0.0), _) => theirs,
        (_, Some(0.0)) => ours,
        _ => return merge(ours, theirs),
    };
    let places = || (1..N).take(means);
    places().for_each(|at| (ours[at], theirs[at]) = (0.0, 0.0));
    let mut merged = merge(ours, theirs);
    places().for_each(|at| merged[at] = kept[at]);
    merged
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
