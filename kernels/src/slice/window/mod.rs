//! Window functions over sorted rows, a page at a time.
//!
//! Rows are numbered through the whole input, and `first` is the number of a page's first row. A row's partition, its
//! peers and its frame are each a range of those numbers. Peers are the rows of a partition that its order does not tell
//! apart. From one row to the next, neither end of a range moves back.
//!
//! ```
//! use farro_kernels::slice::window::{Slider, groups, row_frames};
//!
//! let (marks, values) = ([1, 0, 0, 1], [1, 2, 4, 8]);
//! let (mut partitions, mut frames, mut sums) = ([const { 0..0 }; 4], [const { 0..0 }; 4], [0; 4]);
//! groups(&marks, 1, 0, 0..4, &mut partitions)?;
//! row_frames(0, &partitions, [Some(-1), Some(0)], &mut frames)?;
//! let value = |row: usize| Ok::<_, farro_kernels::Error>(Some(values[row]));
//! Slider::new(0, value, |earlier, later| Ok(earlier + later)).slide(&frames, &mut sums)?;
//! assert_eq!(sums, [1, 3, 6, 8]);
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod boundary;
mod bounded;
mod frame;
mod in_order;
mod rank;
mod slider;
mod valid;

use std::ops::Range;

pub use self::boundary::{UNKNOWN_END, groups, mark, next_start};
pub use self::bounded::BoundedFrames;
pub use self::frame::{Offsets, RangeFrames, frame_lengths, nth_rows, peer_frames, row_frames};
pub use self::in_order::{float_sums, fold_in_order};
pub use self::rank::{cume_dist, dense_rank, ntile, percent_rank, rank, row_number};
pub use self::slider::Slider;
pub use self::valid::nth_valid_rows;
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::{Error, Result};

/// Writes what `value` makes of each row's place in the page, and of its range.
#[inline(always)]
fn map_ranges<T>(
    ranges: &[Range<usize>],
    out: &mut [T],
    mut value: impl FnMut(usize, &Range<usize>) -> T,
) -> Result<()> {
    check_len("the output", out.len(), ranges.len())?;
    autovectorize(
        #[inline(always)]
        || {
            for (at, (out, range)) in out.iter_mut().zip(ranges).enumerate() {
                *out = value(at, range);
            }
        },
    );
    Ok(())
}

/// Writes what `state` makes of each frame. `last` is the frame before them, and becomes the last of them.
#[inline(always)]
fn map_frames<T, E: From<Error>>(
    last: &mut Range<usize>,
    frames: &[Range<usize>],
    out: &mut [T],
    mut state: impl FnMut(&Range<usize>) -> Result<T, E>,
) -> Result<(), E> {
    check_len("the output", out.len(), frames.len())?;
    autovectorize(
        #[inline(always)]
        || {
            for (out, frame) in out.iter_mut().zip(frames) {
                if frame.start < last.start || frame.end < last.end || frame.end < frame.start {
                    let (value, allowed) = (frame.start as i128, "that of a range whose ends do not move back");
                    return Err(Error::InvalidArgument { name: "a frame's start", value, allowed }.into());
                }
                *last = frame.clone();
                *out = state(frame)?;
            }
            Ok(())
        },
    )
}
