//! The digits of strings: seven bytes each, above a byte that counts how many are left, up to eight.
//!
//! The count orders a string before itself with zeros appended. It also makes rows that tie either all end or all go on.

use wide::u8x16;

use super::digits::Next;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::autovectorize;
use crate::strings::{INLINE, Layout, Offsets, Rows, Strings, Views};

/// The bytes of a string in one digit.
pub(super) const DIGIT_BYTES: usize = 7;

/// `N` bytes from `at` on, with zeros for those past the end.
#[inline(always)]
pub(super) fn bytes_at<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    #[cold]
    fn padded<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
        let (mut padded, rest) = ([0; N], bytes.get(at..).unwrap_or_default());
        padded[..rest.len()].copy_from_slice(rest);
        padded
    }
    bytes.get(at..at.wrapping_add(N)).and_then(|bytes| bytes.try_into().ok()).unwrap_or_else(|| padded(bytes, at))
}

/// The digit for eight bytes as they are in memory, of which the string has `left`, at most eight.
#[inline(always)]
fn digit(bytes: i64, left: u64, flip: i64) -> i64 {
    let kept = !(u64::MAX >> (4 * left) >> (4 * left)) & !0xFF;
    (bytes.swap_bytes() as u64 & kept | left) as i64 ^ i64::MIN ^ flip
}

/// `counts` is the union of the bits of the rows' counts.
#[inline(always)]
fn next(counts: u64) -> Next {
    if counts > DIGIT_BYTES as u64 { Next::Digit } else { Next::Key }
}

pub(super) fn digits<'a>(strings: impl Rows<'a>, depth: usize, rows: &[u32], flip: i64, out: &mut [i64]) -> Next {
    const KEPT: [i64; 9] = {
        let (mut kept, mut left) = ([!0xFF; 9], 0);
        while left < DIGIT_BYTES {
            kept[left] = !(u64::MAX >> (8 * left)) as i64;
            left += 1;
        }
        kept
    };
    let mut counts = 0;
    for (out, &row) in out.iter_mut().zip(rows) {
        let (tail, len) = strings.tail(row as usize);
        let left = len.saturating_sub(depth).min(8);
        *out = (i64::from_be_bytes(bytes_at(tail, depth)) & KEPT[left] | left as i64) ^ i64::MIN ^ flip;
        counts |= left as u64;
    }
    next(counts)
}

/// [`digits`] on vectors, for the rows from `first` on. `None` where that is no faster.
pub(super) fn adjacent_digits(
    strings: Strings,
    depth: usize,
    first: usize,
    flip: i64,
    out: &mut [i64],
) -> Option<Next> {
    match strings.0 {
        Layout::Small(strings) => Some(from_offsets(strings, depth, first, flip, out)),
        Layout::Large(strings) => Some(from_offsets(strings, depth, first, flip, out)),
        Layout::Views(strings) => (depth == 0).then(|| from_views(strings, first, flip, out)),
    }
}

fn from_offsets<O>(strings: Offsets<'_, O>, depth: usize, first: usize, flip: i64, out: &mut [i64]) -> Next
where
    O: arrow_array::OffsetSizeTrait + Into<i64>,
{
    let offsets = &strings.offsets()[first..=first + out.len()];
    let bytes = strings.bytes().get(depth..).unwrap_or_default();
    for (out, &start) in out.iter_mut().zip(offsets) {
        *out = i64::from_le_bytes(bytes_at(bytes, start.as_usize()));
    }
    autovectorize(
        #[inline(always)]
        move || {
            let mut counts = 0;
            for (out, (&start, &end)) in out.iter_mut().zip(offsets.iter().zip(&offsets[1..])) {
                let left = ((end - start).into() - depth as i64).clamp(0, 8) as u64;
                (*out, counts) = (digit(*out, left, flip), counts | left);
            }
            next(counts)
        },
    )
}

/// Reads every view as if its string were inline, and then fetches the long ones.
fn from_views(strings: Views<'_>, first: usize, flip: i64, out: &mut [i64]) -> Next {
    let views: &[[u64; 2]] = bytemuck::cast_slice(&strings.views[first..][..out.len()]);
    autovectorize(
        #[inline(always)]
        move || {
            let mut counts = 0;
            for (block, (out, views)) in out.chunks_mut(BLOCK).zip(views.chunks(BLOCK)).enumerate() {
                let mut long = 0;
                for (at, (out, &[low, high])) in out.iter_mut().zip(views).enumerate() {
                    let (len, left) = (low as u32, u64::from((low as u32).min(8)));
                    (*out, counts) = (digit((low >> 32 | high << 32) as i64, left, flip), counts | left);
                    long |= u64::from(len as usize > INLINE) << (at % BLOCK);
                }
                for at in SetBits(long) {
                    let (tail, _) = strings.tail(first + block * BLOCK + at);
                    out[at] = digit(i64::from_le_bytes(bytes_at(tail, 0)), 8, flip);
                }
            }
            next(counts)
        },
    )
}

/// Where the common prefix of some rows ends, or `depth` if little of it is left there. `None` if the rows are equal.
///
/// It reads all rows a stretch at a time, so that a late difference wastes no more than one stretch of each.
pub(super) fn skip_common_prefix<'a>(strings: impl Rows<'a>, mut depth: usize, rows: &[u32]) -> Option<usize> {
    const STRETCH: usize = 32;
    /// A shorter prefix saves less than the rest of the search costs.
    const WORTHWHILE: usize = 4;
    let (first, first_len) = strings.tail(rows[0] as usize);
    loop {
        let stretch = |bytes: &[u8]| bytemuck::cast::<[u8; STRETCH], [u8x16; 2]>(bytes_at(bytes, depth));
        let (own, mut differences) = (stretch(first), [u8x16::ZERO; 2]);
        let (mut shortest, mut lengths_differ, mut common) = (first_len, 0, 0);
        for some in rows[1..].chunks(16) {
            for &row in some {
                let (tail, len) = strings.tail(row as usize);
                let other = stretch(tail);
                differences = [differences[0] | (own[0] ^ other[0]), differences[1] | (own[1] ^ other[1])];
                (shortest, lengths_differ) = (shortest.min(len), lengths_differ | (len ^ first_len));
            }
            let [low, high] = differences.map(|bytes| bytes.simd_eq(u8x16::ZERO).to_bitmask());
            common = ((low | high << 16).trailing_ones() as usize).min(shortest.saturating_sub(depth));
            if common < WORTHWHILE && (lengths_differ != 0 || depth + common < first_len) {
                return Some(depth);
            }
        }
        depth += common;
        if lengths_differ == 0 && depth >= first_len {
            return None;
        } else if common < STRETCH {
            return Some(depth);
        }
    }
}
