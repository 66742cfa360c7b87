//! The rows that `lead`, `lag` and `nth_value` pick when they ignore nulls.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::ops::Range;

use super::map_frames;
use crate::Error;

/// Gives a function that writes, for each of the next frames, the `nth` of its rows that are valid, counted from its
/// start or back from its end. `is_valid` is asked once about each row at most, in their order.
///
/// ```
/// let is_valid = |row: usize| Ok::<_, farro_kernels::Error>(row != 1);
/// let mut rows = [None; 2];
/// farro_kernels::slice::window::nth_valid_rows(2.try_into().unwrap(), false, is_valid)(&[0..2, 0..4], &mut rows)?;
/// assert_eq!(rows, [None, Some(2)]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn nth_valid_rows<E: From<Error>>(
    nth: NonZeroUsize,
    from_end: bool,
    mut is_valid: impl FnMut(usize) -> Result<bool, E>,
) -> impl FnMut(&[Range<usize>], &mut [Option<usize>]) -> Result<(), E> {
    // `found` has the frame's first valid rows or its last, and no more than are counted.
    let (mut last, mut found, mut next) = (0..0, VecDeque::new(), 0);
    move |frames, out| {
        map_frames(&mut last, frames, out, |frame| {
            while found.pop_front_if(|row| *row < frame.start).is_some() {}
            next = next.max(frame.start);
            while next < frame.end && (from_end || found.len() < nth.get()) {
                found.extend(is_valid(next)?.then_some(next));
                if found.len() > nth.get() {
                    found.pop_front();
                }
                next += 1;
            }
            Ok(if from_end { found.front() } else { found.back() }.copied().filter(|_| found.len() == nth.get()))
        })
    }
}
