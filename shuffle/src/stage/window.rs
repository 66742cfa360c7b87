//! Cutting the staged rows into windows of neighbouring partitions.

use std::ops::Range;

use super::column::{Column, Storage};
use super::merge::Merger;
use super::{CHUNK_ROWS, Chunk, Dictionary, Segment, Stage, merge_column, order, segment_ids};
use crate::Result;

/// With very many chunks a window grows, so that it still reads this many rows from each in one go.
const SEGMENT_ROWS: usize = 128;

/// A column is merged run by run if a run has this many bytes, counting 4 more for each row.
const RUN_BYTES: usize = 320;
/// With this many rows in a run, it is quicker to sort the runs than the rows.
const LONG_RUN_ROWS: usize = 24;
/// A window's widest column is to stay near the second level of cache, and yet to read this much from each chunk.
const CACHED_BYTES: usize = 1 << 20;
const SEGMENT_BYTES: usize = 4 << 10;

/// Rows in partition order, ready to be encoded.
pub(crate) struct Window<'a> {
    pub columns: &'a [Column],
    /// By node.
    pub dictionaries: &'a [Dictionary],
    /// Each partition that has rows here, with those rows.
    pub partitions: &'a [(u32, Range<usize>)],
    /// What a row weighs on average.
    pub row_weight: usize,
}

/// The rows of a window before they are merged.
struct Selection<'a> {
    /// These partitions are taken whole, or else this is one partition, of which the first rows are taken.
    partitions: Range<usize>,
    /// Each segment, and its chunk's index.
    segments: Vec<Segment<'a>>,
    chunks: Vec<usize>,
    rows: usize,
}

pub(super) fn for_each(
    stage: &mut Stage,
    max_weight: usize,
    mut emit: impl FnMut(&Window) -> Result<()>,
) -> Result<()> {
    let Stage { shapes, chunks, dictionaries, counts, scratch, rows, weight, .. } = stage;
    // By column, the staged bytes of a row.
    let row_bytes =
        |index: usize| chunks.iter().map(|chunk| chunk.columns[index].memory()).sum::<usize>() / (*rows).max(1);
    let row_bytes = Vec::from_iter((0..shapes.columns.len()).map(row_bytes));
    let cached_rows =
        CACHED_BYTES.max(SEGMENT_BYTES * chunks.len()) / row_bytes.iter().max().map_or(1, |&most| most + 1);
    let max_rows = CHUNK_ROWS.max(SEGMENT_ROWS * chunks.len()).min(cached_rows.max(1));
    let rows_that_fit = |rows: usize, weight: usize| (max_weight * rows / weight.max(1)).clamp(1, max_rows);
    let mut target = rows_that_fit(*rows, *weight);
    // By chunk, the first row that is still to go.
    let mut cursors = vec![0; chunks.len()];
    let (mut first, mut left) = (0, *rows);
    let (mut partitions, mut order) = (Vec::new(), Vec::new());
    while left > 0 {
        first += counts[first..].iter().take_while(|&&count| count == 0).count();
        let selection = select(chunks, &cursors, counts, first, target);
        let weight = selection.segments.iter().map(|(chunk, rows)| chunk.weigh(shapes, rows)).sum::<usize>();
        target = rows_that_fit(selection.rows, weight + weight / 16);
        if weight > max_weight && selection.rows > 1 {
            continue;
        }
        let row_weight = weight.div_ceil(selection.rows);
        left -= selection.rows;
        for (&chunk, (_, rows)) in selection.chunks.iter().zip(&selection.segments) {
            cursors[chunk] = rows.end;
        }

        let Selection { partitions: range, segments, rows, .. } = selection;
        partitions.clear();
        if range.len() == 1 {
            counts[first] -= rows as u32;
            if let [(chunk, rows)] = &segments[..] {
                let partitions = &[(first as u32, rows.clone())];
                emit(&Window { columns: &chunk.columns, dictionaries, partitions, row_weight })?;
                continue;
            }
            partitions.push((first as u32, 0..rows));
        } else {
            take_partitions(first, &counts[range.clone()], &mut partitions);
        }

        let run_rows = rows / (partitions.len() * segments.len());
        let by_runs = |index: usize| range.len() == 1 || run_rows.max(1) * (row_bytes[index] + 4) >= RUN_BYTES;
        let columns = 0..shapes.columns.len();
        let (wants_runs, wants_rows) = (columns.clone().any(by_runs), !columns.clone().all(by_runs));
        let mut runs = Vec::new();
        if range.len() > 1 {
            let (counts, has_long_runs) = (&mut counts[range.clone()], run_rows >= LONG_RUN_ROWS);
            if wants_rows && !has_long_runs {
                order::sort(segment_ids(&segments, scratch)?, first, counts, &mut order);
            }
            counts.fill(0);
            if wants_runs || has_long_runs {
                runs = order::runs(&segments, first, counts, (wants_rows && has_long_runs).then_some(&mut order));
            }
        }
        let mut merger = Merger { dictionaries, storage: Storage::Words, scratch };
        let columns = columns.map(|index| match by_runs(index) {
            true => merge_column(&mut merger, if range.len() == 1 { &segments } else { &runs }, shapes, index, None),
            false => merge_column(&mut merger, &segments, shapes, index, Some(&order)),
        });
        emit(&Window {
            columns: &columns.collect::<Result<Vec<_>>>()?,
            dictionaries,
            partitions: &partitions,
            row_weight,
        })?;
    }
    Ok(())
}

/// Picks at most `target` rows, from partition `first` on.
fn select<'a>(chunks: &'a [Chunk], cursors: &[usize], counts: &[u32], first: usize, target: usize) -> Selection<'a> {
    let (mut end, mut rows) = (first + 1, target.min(counts[first] as usize));
    for (partition, &count) in counts.iter().enumerate().skip(end) {
        if rows == target || rows + count as usize > target {
            break;
        }
        if count > 0 {
            (end, rows) = (partition + 1, rows + count as usize);
        }
    }
    let mut selection = Selection { partitions: first..end, segments: Vec::new(), chunks: Vec::new(), rows };
    let expected = rows / chunks.len() * 5 / 4;
    chunks.iter().zip(cursors).for_each(|(chunk, &start)| chunk.ids.prefetch(start..start + expected));
    for (index, (chunk, &start)) in chunks.iter().zip(cursors).enumerate() {
        let stop = chunk.ids.end_of(start..chunk.rows.min(start + rows), end as u32 - 1);
        if stop > start {
            selection.segments.push((chunk, start..stop));
            selection.chunks.push(index);
            rows -= stop - start;
        }
        if rows == 0 {
            break;
        }
    }
    selection
}

/// Lists each partition from `first` on that has rows, with where those will lie.
fn take_partitions(first: usize, counts: &[u32], partitions: &mut Vec<(u32, Range<usize>)>) {
    let mut start = 0;
    for (partition, &count) in (first as u32..).zip(counts).filter(|(_, count)| **count > 0) {
        partitions.push((partition, start..start + count as usize));
        start += count as usize;
    }
}
