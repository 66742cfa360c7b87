//! Window frames for the aggregates that have no quicker way to them.

use std::ops::Range;

use farro_kernels::arrow::array::{Array, ArrayRef, UInt32Array};
use farro_kernels::compat::concat::concat;
use farro_kernels::compat::take::{take, take_arrays};
use farro_kernels::spark::size::array_bytes;

use super::{AggregateFunction, Column, Cursor, PerFrame, States};
use crate::Result;

/// Each frame by its definition, which takes nothing but the accumulators' required methods.
pub(super) fn refold(function: AggregateFunction, mut inputs: Vec<Refolded>, max_bytes: usize) -> PerFrame<ArrayRef> {
    let mut last = 0..0;
    Box::new(move |frames| {
        let (mut results, mut picks, mut count, mut bytes) = (Vec::<ArrayRef>::new(), Vec::new(), 0, 0);
        while picks.len() < frames.len() && (picks.is_empty() || bytes < max_bytes) {
            let rest = &frames[picks.len()..];
            let resumes = rest[0].start == last.start && inputs.iter().all(Refolded::is_small);
            let run = &rest[..if resumes { growing_frames(rest, &last) } else { short_frames(rest, last.start) }];
            if !run.is_empty() {
                let mut distinct = Vec::<Range<usize>>::new();
                for frame in run {
                    distinct.extend((distinct.last() != Some(frame)).then(|| frame.clone()));
                    picks.push((count + distinct.len() - 1) as u32);
                }
                let states = inputs.iter_mut().map(|input| input.as_groups(&distinct, resumes.then_some(last.end)));
                results.push(function.finish(&states.collect::<Result<Vec<_>>>()?.concat())?);
                count += distinct.len();
                if resumes {
                    inputs.iter_mut().try_for_each(|input| input.advance(&last, &run[run.len() - 1]))?;
                    last = run[run.len() - 1].clone();
                }
                bytes += array_bytes(&results[results.len() - 1]) * run.len().div_ceil(distinct.len());
                continue;
            }
            if picks.is_empty() || frames[picks.len() - 1] != rest[0] {
                inputs.iter_mut().try_for_each(|input| input.advance(&last, &rest[0]))?;
                results.push(function.finish_one(inputs.iter_mut().map(|input| &mut input.states))?);
                (last, count) = (rest[0].clone(), count + 1);
            }
            picks.push(count as u32 - 1);
            bytes += array_bytes(&results[results.len() - 1]);
        }
        let results = concat(&Vec::from_iter(results.iter().map(AsRef::as_ref)))?;
        Ok(take(&results, &UInt32Array::from(picks), None)?)
    })
}

/// How many of the first frames are best computed together, as groups, since a call costs more than their rows do.
///
/// That leaves out those whose start is `resumed` from earlier frames or is that of the last, which later ones may resume:
/// their first rows may be gone by then.
fn short_frames(frames: &[Range<usize>], resumed: usize) -> usize {
    const LONGEST: usize = 512;
    const MOST_FRAMES: usize = 1024;
    const MOST_ROWS: usize = 1 << 15;
    let (ends, mut rows) = ([resumed, frames[frames.len() - 1].start], 0);
    let fits = |frame: &&Range<usize>| {
        rows += frame.len();
        frame.len() <= LONGEST && rows <= MOST_ROWS && !ends.contains(&frame.start)
    };
    frames.iter().take(MOST_FRAMES).take_while(fits).count()
}

/// The same among frames that add a few rows to the `last`, each of which starts from a copy of its state.
fn growing_frames(frames: &[Range<usize>], last: &Range<usize>) -> usize {
    const MOST: usize = 128;
    let grows = |frame: &&Range<usize>| frame.start == last.start && (1..=MOST).contains(&(frame.end - last.end));
    frames.iter().take(MOST).take_while(grows).count()
}

/// The state of one frame after another, as an accumulator's one group.
pub(super) struct Refolded {
    empty: States,
    states: States,
    cursors: Vec<Cursor<ArrayRef>>,
    merges: bool,
}

impl Refolded {
    pub fn new(states: States, columns: &[Column], merges: bool) -> Self {
        // The second page spares a frame that lies across two from fetching both again.
        let cursors = columns.iter().map(|column| column.cursor(2, Ok)).collect();
        Self { empty: states.clone(), states, cursors, merges }
    }

    fn is_small(&self) -> bool {
        self.states.state_sizes().is_none_or(|sizes| sizes.iter().sum::<usize>() <= 1 << 14)
    }

    /// The states of frames, each as a group that has a copy of its rows. Its own state stands for those before `known`.
    fn as_groups(&mut self, frames: &[Range<usize>], known: Option<usize>) -> Result<Vec<ArrayRef>> {
        let (mut states, mut row) = (self.empty.clone(), known.unwrap_or(frames[0].start));
        let end = frames[frames.len() - 1].end;
        if row > frames[0].start {
            let (firsts, ids) = (UInt32Array::from(vec![0; frames.len()]), Vec::from_iter(0..frames.len() as u32));
            states.add(&take_arrays(&self.states.state(0..1)?, &firsts, None)?, true, &ids, frames.len())?;
        }
        while row < end {
            let pages = self.cursors.iter_mut().map(|cursor| cursor.seek(row)).collect::<Result<Vec<_>>>()?;
            let count = pages.iter().map(|(page, at)| page.len() - at).fold(end - row, usize::min);
            let (mut rows, mut ids) = (Vec::new(), Vec::new());
            for (id, frame) in (0..).zip(frames) {
                rows.extend((frame.start.max(row)..frame.end.min(row + count)).map(|each| (each - row) as u32));
                ids.resize(rows.len(), id);
            }
            let rows = UInt32Array::from(rows);
            let columns = pages.iter().map(|(page, at)| take(&page.slice(*at, count), &rows, None));
            states.add(&columns.collect::<Result<Vec<_>, _>>()?, self.merges, &ids, frames.len())?;
            row += count;
        }
        states.resize(frames.len());
        states.state(0..frames.len())
    }

    fn advance(&mut self, last: &Range<usize>, frame: &Range<usize>) -> Result<()> {
        static IDS: [u32; 4096] = [0; _];
        let mut row = last.end;
        if frame.start != last.start {
            (self.states, row) = (self.empty.clone(), frame.start);
        }
        while row < frame.end {
            let pages = self.cursors.iter_mut().map(|cursor| cursor.seek(row)).collect::<Result<Vec<_>>>()?;
            let count = pages.iter().map(|(page, at)| page.len() - at).fold(IDS.len().min(frame.end - row), usize::min);
            let columns = Vec::from_iter(pages.iter().map(|(page, at)| page.slice(*at, count)));
            self.states.add(&columns, self.merges, &IDS[..count], 1)?;
            row += count;
        }
        Ok(())
    }
}
