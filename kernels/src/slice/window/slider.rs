//! An aggregate over a moving frame, in constant time for each row.
//!
//! This is the queue of two stacks. The frame is cut in two: the back part has one state, to which new rows are added,
//! and the front part has a state for each of its suffixes. When the front is used up, the back becomes the front.
//! Of a long front only one block's states are kept, with a checkpoint from which to make each other block's again.

use std::fmt;
use std::ops::Range;

use super::map_frames;
use crate::{Error, Result};

const BLOCK: usize = 4096;

/// An aggregate over moving frames, whose states can be combined in any grouping, though not in any order.
///
/// It takes constant time for each row, and allocates 4,096 states and one more for every 4,096 rows of a frame. While
/// the frames' start stays, it reads each row once.
pub struct Slider<T, V, C> {
    empty: T,
    combine: C,
    /// The rows of the back part, and their state.
    back: Range<usize>,
    back_state: T,
    back_value: V,
    /// The states of the front's suffixes that have no rows, one block, two blocks and so on.
    checkpoints: Vec<T>,
    /// Those of the suffixes that start in one block, shortest first.
    suffixes: Vec<T>,
    block: Option<usize>,
    front_value: V,
    last: Range<usize>,
}

impl<T, V, C> fmt::Debug for Slider<T, V, C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Slider").field("frame", &self.last).finish_non_exhaustive()
    }
}

impl<T, E, V, C> Slider<T, V, C>
where
    T: Copy,
    E: From<Error>,
    V: FnMut(usize) -> Result<Option<T>, E> + Clone,
    C: FnMut(T, T) -> Result<T, E>,
{
    /// `value` gives the state of one row, or `None` if the row does not count. Each end of the frame has its own clone
    /// of it, which can keep the page that it is on. `combine` gets the earlier state first.
    pub fn new(empty: T, value: V, combine: C) -> Self {
        Self {
            empty,
            combine,
            back: 0..0,
            back_state: empty,
            back_value: value.clone(),
            checkpoints: vec![empty],
            suffixes: Vec::new(),
            block: None,
            front_value: value,
            last: 0..0,
        }
    }

    /// Writes the states of the next frames.
    pub fn slide(&mut self, frames: &[Range<usize>], out: &mut [T]) -> Result<(), E> {
        let mut last = self.last.clone();
        let outcome = map_frames(
            &mut last,
            frames,
            out,
            #[inline(always)]
            |frame| self.state(frame),
        );
        self.last = last;
        outcome
    }

    /// The state of a frame, neither end of which is before that of the last one.
    #[inline(always)]
    pub(super) fn state(&mut self, frame: &Range<usize>) -> Result<T, E> {
        if frame.start > self.back.start {
            let cut = self.back.end.max(frame.start);
            (self.back, self.back_state, self.block) = (cut..cut, self.empty, None);
            self.checkpoints.truncate(1);
        }
        for row in self.back.end..frame.end {
            if let Some(state) = (self.back_value)(row)? {
                self.back_state = (self.combine)(self.back_state, state)?;
            }
        }
        self.back.end = frame.end;
        let Some(index) = (self.back.start - frame.start).checked_sub(1) else { return Ok(self.back_state) };
        while self.block != Some(index / BLOCK) {
            self.fill_block(index)?;
        }
        (self.combine)(self.suffixes[index % BLOCK], self.back_state)
    }

    /// Makes the states of the block that has the suffix at `index`, or else of the next block on the way there.
    #[inline(always)]
    fn fill_block(&mut self, index: usize) -> Result<(), E> {
        let block = (index / BLOCK).min(self.checkpoints.len() - 1);
        let mut suffix = self.checkpoints[block];
        self.block = None;
        self.suffixes.clear();
        for index in block * BLOCK..(index + 1).min((block + 1) * BLOCK) {
            if let Some(state) = (self.front_value)(self.back.start - 1 - index)? {
                suffix = (self.combine)(state, suffix)?;
            }
            self.suffixes.push(suffix);
        }
        if block < index / BLOCK {
            self.checkpoints.push(suffix);
        }
        self.block = Some(block);
        Ok(())
    }
}
