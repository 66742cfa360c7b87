//! Putting the rows of several chunks in order of partition, and then of arrival.

use super::Segment;

/// The segments' *runs*, each the rows of one partition, in order. `rows` gets the same order, of the rows end to end.
/// `counts` are for the partitions from `first` on, and are all 0 before and after.
pub(super) fn runs<'a>(
    segments: &[Segment<'a>],
    first: usize,
    counts: &mut [u32],
    rows: Option<&mut Vec<u32>>,
) -> Vec<Segment<'a>> {
    let (mut runs, mut ids, mut order, mut place) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (chunk, rows) in segments {
        let mut start = rows.start;
        while start < rows.end {
            let id = chunk.ids.get(start);
            let run = start..chunk.ids.end_of(start..rows.end, id);
            counts[id as usize - first] += 1;
            ids.push(id);
            runs.push(((*chunk, run.clone()), place));
            (start, place) = (run.end, place + run.len() as u32);
        }
    }
    sort(&ids, first, counts, &mut order);
    counts.fill(0);
    let sorted = order.iter().map(|&run| &runs[run as usize]);
    if let Some(rows) = rows {
        rows.clear();
        sorted.clone().for_each(|((_, run), place)| rows.extend(*place..place + run.len() as u32));
    }
    sorted.map(|(run, _)| run.clone()).collect()
}

/// The scatter of a counting sort, which uses up the `counts` of the partitions from `first` on.
pub(super) fn sort(ids: &[u32], first: usize, counts: &mut [u32], order: &mut Vec<u32>) {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    order.resize(ids.len(), 0);
    for (row, &id) in ids.iter().enumerate() {
        let next = &mut counts[id as usize - first];
        order[*next as usize] = row as u32;
        *next += 1;
    }
}
