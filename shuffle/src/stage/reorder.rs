//! Permutations: finding them, carrying them down into nested values, and applying them.

use std::ops::Range;

use bytemuck::Pod;

use crate::cache::{prefetch, preload};
use crate::padded::Padded;

/// The rows in order of their ids, which are below `partitions`. Rows with one id keep their order. There are fewer
/// than 2^16 rows.
pub(super) fn sort_rows(ids: &[u32], partitions: u32) -> Vec<u32> {
    if partitions == 1 {
        return (0..ids.len() as u32).collect();
    }
    // A counting sort costs a little for each counter. Where those far outnumber the rows, it sorts by two digits.
    if partitions as usize <= 16 * ids.len() + 256 {
        return counting_sort(ids, partitions);
    }
    if ids.len() < 128 {
        let mut rows = Vec::from_iter(0..ids.len() as u32);
        rows.sort_by_key(|&row| ids[row as usize]);
        return rows;
    }
    let low_bits = partitions.ilog2().div_ceil(2);
    let by_low = counting_sort(&Vec::from_iter(ids.iter().map(|id| id & ((1 << low_bits) - 1))), 1 << low_bits);
    let high = Vec::from_iter(by_low.iter().map(|&row| ids[row as usize] >> low_bits));
    reorder(&by_low, &counting_sort(&high, (partitions >> low_bits) + 1))
}

/// Its counters have 16 bits, so that 20,000 of them fit the first level of cache and one product sums four.
fn counting_sort(ids: &[u32], partitions: u32) -> Vec<u32> {
    const EACH: u64 = 0x0001_0001_0001_0001;
    assert!(ids.len() <= u16::MAX.into());
    let (mut words, mut rows) = (vec![0u64; partitions.div_ceil(4) as usize], vec![0; ids.len()]);
    let counts: &mut [u16] = bytemuck::cast_slice_mut(&mut words);
    ids.iter().for_each(|&id| counts[id as usize] += 1);
    let mut start = 0;
    for word in &mut words {
        let sums = word.wrapping_mul(EACH);
        *word = (sums << 16) + start;
        start += (sums >> 48) * EACH;
    }
    let cursors: &mut [u16] = bytemuck::cast_slice_mut(&mut words);
    for (row, &id) in ids.iter().enumerate() {
        let cursor = &mut cursors[id as usize];
        rows[usize::from(*cursor)] = row as u32;
        *cursor += 1;
    }
    rows
}

pub(super) fn reorder<T: Pod>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

/// Reorders values of `width` bytes.
pub(super) fn reorder_raw(bytes: &[u8], width: usize, rows: &[u32]) -> Padded {
    fn of_width<const WIDTH: usize>(bytes: &[u8], rows: &[u32], out: &mut Padded) {
        preload(bytes);
        let (values, slots) = (bytes.as_chunks::<WIDTH>().0, out.room(rows.len() * WIDTH).as_chunks_mut().0);
        slots.iter_mut().zip(rows).for_each(|(slot, &row)| *slot = values[row as usize]);
        out.advance::<u8>(rows.len() * WIDTH);
    }
    let mut out = Padded::with_capacity(rows.len() * width);
    match width {
        2 => of_width::<2>(bytes, rows, &mut out),
        4 => of_width::<4>(bytes, rows, &mut out),
        8 => of_width::<8>(bytes, rows, &mut out),
        16 => of_width::<16>(bytes, rows, &mut out),
        32 => of_width::<32>(bytes, rows, &mut out),
        _ => gather_spans(bytes, rows, |row| row * width..(row + 1) * width, &mut out),
    }
    out
}

/// Appends the bytes of each of `rows`, asking for those of later rows in the meantime.
pub(super) fn gather_spans(bytes: &[u8], rows: &[u32], span: impl Fn(usize) -> Range<usize>, out: &mut Padded) {
    const AHEAD: usize = 6;
    out.extend_all(rows.iter().enumerate().map(|(index, &row)| {
        rows.get(index + AHEAD).inspect(|&&later| prefetch(&bytes[span(later as usize)]));
        &bytes[span(row as usize)]
    }));
}

/// The items of `rows`, where each row has `count` of them.
pub(super) fn repeat_rows(rows: &[u32], count: usize) -> Vec<u32> {
    let mut items = Vec::with_capacity(rows.len() * count);
    for &row in rows {
        items.extend((row * count as u32..).take(count));
    }
    items
}

/// The offsets of the lists at `rows`, and where their items come from, both as `u32`. `list` gives a row's first
/// item and length. There are at most `total` items.
pub(super) fn list_items(rows: &[u32], total: usize, list: impl Fn(usize) -> (usize, usize)) -> (Padded, Padded) {
    const STEP: usize = 8;
    let (mut offsets, mut items) = (Padded::with_capacity(4 * (rows.len() + 1)), Padded::with_capacity(4 * total));
    offsets.push(0u32);
    let (ends, out) = (offsets.room::<u32>(rows.len()), items.room::<u32>(total));
    let mut position = 0;
    for (&row, end) in rows.iter().zip(ends) {
        let (start, len) = list(row as usize);
        // Whole steps, so that the length of a short list costs no branch.
        for done in (0..len.max(1)).step_by(STEP) {
            let step: [u32; STEP] = std::array::from_fn(|lane| (start + done + lane) as u32);
            out[position + done..][..STEP].copy_from_slice(&step);
        }
        position += len;
        *end = position as u32;
    }
    offsets.advance::<u32>(rows.len());
    items.advance::<u32>(position);
    (offsets, items)
}
