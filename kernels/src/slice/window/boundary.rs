//! Where partitions and peers start and end.

use std::ops::Range;

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, SetBits};
use crate::error::check_len;
use crate::simd::autovectorize;

/// The end of a group that goes on past the rows that have been looked at.
pub const UNKNOWN_END: usize = usize::MAX;

/// Raises to `level` the mark of each row whose bit is set in `starts`. A row's mark is the level of the outermost group
/// that starts there, or zero: partitions have a higher level than peers.
pub fn mark(starts: Bitmap<'_>, level: u8, marks: &mut [u8]) -> Result<()> {
    check_len("the marks", marks.len(), starts.len())?;
    autovectorize(
        #[inline(always)]
        || {
            for (block, marks) in marks.chunks_mut(BLOCK).enumerate() {
                for bit in SetBits(starts.word(block)) {
                    marks[bit] = marks[bit].max(level);
                }
            }
        },
    );
    Ok(())
}

/// The position of the first [`mark`] that starts a group of `level`.
pub fn next_start(marks: &[u8], level: u8) -> Option<usize> {
    autovectorize(
        #[inline(always)]
        || marks.iter().position(|&mark| mark >= level),
    )
}

/// Writes each row's group of `level`, by the page's [`mark`]s. `outer` has what the page cannot tell: the start of the
/// group that the row before it is in, and the end of its own last row's, which may be [`UNKNOWN_END`].
pub fn groups(marks: &[u8], level: u8, first: usize, outer: Range<usize>, out: &mut [Range<usize>]) -> Result<()> {
    check_len("the output", out.len(), marks.len())?;
    let Range { mut start, mut end } = outer;
    autovectorize(
        #[inline(always)]
        move || {
            for (at, (group, &mark)) in out.iter_mut().zip(marks).enumerate() {
                start = if mark >= level { first.wrapping_add(at) } else { start };
                group.start = start;
            }
            for (group, &mark) in out.iter_mut().zip(marks).rev() {
                group.end = end;
                end = if mark >= level { group.start } else { end };
            }
        },
    );
    Ok(())
}
