//! Edit distance.

use crate::text::Text;

/// The fewest characters that must be put in, taken out or changed to make one string of the other.
#[inline]
pub fn levenshtein(left: Text, right: Text) -> usize {
    distance(left, right, usize::MAX)
}

/// [`levenshtein`], if that is at most `limit`.
#[inline]
pub fn levenshtein_within(left: Text, right: Text, limit: usize) -> Option<usize> {
    let may_be_within = left.count().abs_diff(right.count()) <= limit;
    may_be_within.then(|| distance(left, right, limit)).filter(|&distance| distance <= limit)
}

/// A distance that is over `limit` may come out as any that is.
fn distance(left: Text, right: Text, limit: usize) -> usize {
    let (short, long) = if left.len() <= right.len() { (left, right) } else { (right, left) };
    if short.is_empty() {
        long.count()
    } else if short.len() <= u64::BITS as usize && short.is_ascii() {
        by_bits(short.bytes(), long)
    } else {
        by_rows(short, long, limit)
    }
}

/// Myers's algorithm, which holds a column of the table as two words: the cells that are one more than the cell above
/// them, and those that are one less.
fn by_bits(short: &[u8], long: Text) -> usize {
    let mut places = [0_u64; 128];
    for (at, &byte) in short.iter().enumerate() {
        places[usize::from(byte & 127)] |= 1 << at;
    }
    let (mut rises, mut falls, mut distance, last) = (u64::MAX, 0_u64, short.len(), short.len() - 1);
    for character in long.characters() {
        let equal = places.get(usize::from(character[0])).copied().unwrap_or(0);
        let as_diagonal = ((equal & rises).wrapping_add(rises) ^ rises) | equal | falls;
        let (grows, shrinks) = (falls | !(as_diagonal | rises), rises & as_diagonal);
        distance = distance + (grows >> last & 1) as usize - (shrinks >> last & 1) as usize;
        let (grows, shrinks) = (grows << 1 | 1, shrinks << 1);
        (rises, falls) = (shrinks | !(as_diagonal | grows), grows & as_diagonal);
    }
    distance
}

/// The table a row at a time, as far from its diagonal as `limit`. The cells beyond hold more than that.
fn by_rows(short: Text, long: Text, limit: usize) -> usize {
    let packed = |character: &[u8]| character.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
    let mut cells = Vec::from_iter(short.characters().map(packed).zip(1_usize..));
    for (row, character) in long.characters().map(packed).enumerate() {
        let band = row.saturating_sub(limit).min(cells.len())..(row + 1).saturating_add(limit).min(cells.len());
        let (mut diagonal, mut before) = (band.start.checked_sub(1).map_or(row, |column| cells[column].1), row + 1);
        for (other, cell) in &mut cells[band] {
            before = (diagonal + usize::from(*other != character)).min(before.min(*cell) + 1);
            diagonal = std::mem::replace(cell, before);
        }
    }
    cells.last().map_or(0, |&(_, distance)| distance)
}
