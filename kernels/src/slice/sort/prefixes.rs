//! Merges sorted runs of strings by long prefixes.
//!
//! Neighbours in a sorted run have much in common, so each digit of seven bytes would settle little of their order.

use std::convert::Infallible;
use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use super::digits::prefetch;
use super::group::{Cursor, Pending};
use super::key::{SortKey, Values};
use super::strings::{DIGIT_BYTES, bytes_at};
use super::words::{self, MAX_RUNS};
use crate::Result;
use crate::strings::{Rows, with_layout};

/// The bytes of a string in a prefix.
const BYTES: usize = 27;

/// Fewer rows take few passes anyway, and the prefixes of more would not stay in the cache.
const ROWS: RangeInclusive<usize> = 256..=1 << 16;

/// How many rows ahead the bytes are fetched. The views of a sorted run point all over their buffers.
const AHEAD: usize = 24;

/// A number of 256 bits: the bytes, a byte that counts how many are left up to one more than those, and the row.
#[derive(Clone, Copy, Default)]
struct Prefix {
    high: u128,
    low: u128,
}

impl Prefix {
    #[inline(always)]
    fn is_before(&self, other: &Self) -> bool {
        self.high.borrowing_sub(other.high, self.low < other.low).1
    }

    fn ties_with(&self, other: &Self) -> bool {
        (self.high ^ other.high) | (self.low ^ other.low) >> 32 == 0
    }
}

/// Whether neighbours often tie in their digit at `depth` and go on, as those in runs of long strings do.
pub(super) fn pays(key: &SortKey<'_>, depth: usize, rows: &[u32]) -> bool {
    if !key.is_bytes() || !ROWS.contains(&rows.len()) {
        return false;
    }
    let sample: [u32; 24] = std::array::from_fn(|at| rows[at / 2 * (rows.len() / 12) + at % 2]);
    let mut digits = [0; 24];
    key.gather_digits(depth, &sample, &mut digits);
    let goes_on = |digit: i64| usize::from((digit ^ -i64::from(key.options.descending)) as u8) > DIGIT_BYTES;
    digits.chunks(2).filter(|pair| pair[0] == pair[1] && goes_on(pair[0])).count() >= 3
}

/// Orders the `rows` of a group that begins at `start` by their prefixes at `cursor`. Unless those are a few sorted
/// runs, it says so and changes nothing.
pub(super) fn merge(key: &SortKey<'_>, cursor: Cursor, start: usize, rows: &mut [u32], pending: &mut Pending) -> bool {
    let (depth, flip) = (cursor.depth.unwrap_or(0), if key.options.descending { u128::MAX } else { 0 });
    let runs = match key.values {
        Values::Strings(strings) => with_layout!(strings, strings => read(strings, depth, rows, flip)),
        Values::Fixed(strings) => read(strings, depth, rows, flip),
        _ => None,
    };
    let Some((mut prefixes, ends)) = runs else { return false };
    let Ok(()) = words::merge_runs(&mut prefixes, ends, merge_two);
    rows.iter_mut().zip(&prefixes).for_each(|(row, prefix)| *row = prefix.low as u32);
    let mut end = start + rows.len();
    for tied in prefixes.chunk_by(Prefix::ties_with).rev() {
        let goes_on = usize::from(((tied[0].low ^ flip) >> 32) as u8) > BYTES;
        let next = if goes_on { Cursor { depth: Some(depth + BYTES), ..cursor } } else { Cursor::at(cursor.key + 1) };
        pending.push(end - tied.len()..end, next);
        end -= tied.len();
    }
    true
}

/// The prefixes, and where each of their runs ends. `None` if the runs are too many.
fn read<'a>(strings: impl Rows<'a>, depth: usize, rows: &[u32], flip: u128) -> Option<(Vec<Prefix>, Vec<usize>)> {
    /// The 32 bytes from `32 - count` on are the mask of the first `count`.
    const MASKS: [[u8; 32]; 2] = [[0xFF; 32], [0; 32]];
    let halves = |bytes: [u8; 32]| bytemuck::cast::<_, [u128; 2]>(bytes);
    let (mut prefixes, mut ends, mut last) = (Vec::with_capacity(rows.len()), Vec::new(), Prefix::default());
    for (at, &row) in rows.iter().enumerate() {
        if let Some(&later) = rows.get(at + AHEAD) {
            prefetch(strings.tail(later as usize).0.get(depth..).unwrap_or_default(), &[0, 31]);
        }
        let (tail, len) = strings.tail(row as usize);
        let left = len.saturating_sub(depth).min(BYTES + 1);
        let (bytes, masks) =
            (halves(bytes_at(tail, depth)), halves(bytes_at(MASKS.as_flattened(), 32 - left.min(BYTES))));
        let [high, low] = [bytes[0] & masks[0], bytes[1] & masks[1]].map(u128::swap_bytes);
        let prefix = Prefix { high: high ^ flip, low: (low | (left as u128) << 32) ^ flip << 32 | u128::from(row) };
        if prefix.is_before(&last) {
            ends.push(prefixes.len());
            if ends.len() == MAX_RUNS {
                return None;
            }
        }
        prefixes.push(prefix);
        last = prefix;
    }
    ends.push(rows.len());
    Some((prefixes, ends))
}

fn merge_two(left: &[Prefix], right: &[Prefix], out: &mut [Prefix]) -> Result<(), Infallible> {
    let (mut i, mut j) = (0, 0);
    while let (Some(a), Some(b)) = (left.get(i), right.get(j)) {
        let is_left = a.is_before(b);
        out[i + j] = *select_unpredictable(is_left, a, b);
        (i, j) = (i + usize::from(is_left), j + usize::from(!is_left));
    }
    out[i + j..].copy_from_slice(if i < left.len() { &left[i..] } else { &right[j..] });
    Ok(())
}
