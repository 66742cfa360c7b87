//! Moving byte strings by index, whatever their layout.

use farro_kernels::arrow::buffer::{ArrowNativeType, BooleanBuffer, Buffer};

use crate::cache::{prefetch, prefetch_line, preload};
use crate::padded::Padded;

/// Byte strings that can be read by row.
pub(crate) trait Strings {
    /// The value's buffer from its first byte on, and the value's length. Handing out what follows the value lets a
    /// caller copy or compare a fixed number of bytes in place of a variable one.
    fn get(&self, row: usize) -> (&[u8], usize);

    /// All the values, if they lie back to back.
    fn packed(&self) -> Option<&[u8]> {
        None
    }

    /// Brings the values into the cache, in their own order.
    fn preload(&self) {
        preload(self.packed().unwrap_or_default());
    }

    #[inline(always)]
    fn value(&self, row: usize) -> &[u8] {
        let (bytes, len) = self.get(row);
        &bytes[..len]
    }
}

/// Values back to back, between offsets.
#[derive(Clone, Copy)]
pub(crate) struct Contiguous<'a, O> {
    pub offsets: &'a [O],
    pub bytes: &'a [u8],
}

impl<O: ArrowNativeType> Strings for Contiguous<'_, O> {
    #[inline(always)]
    fn get(&self, row: usize) -> (&[u8], usize) {
        let (end, start) = (self.offsets[row + 1].as_usize(), self.offsets[row].as_usize());
        (&self.bytes[start..], end - start)
    }

    fn packed(&self) -> Option<&[u8]> {
        self.bytes.get(self.offsets.first()?.as_usize()..self.offsets.last()?.as_usize())
    }
}

/// Arrow's view layout.
#[derive(Clone, Copy)]
pub(crate) struct Views<'a> {
    pub views: &'a [u128],
    pub buffers: &'a [Buffer],
}

/// The longest value that a view holds in itself.
pub(crate) const INLINE_LEN: usize = 12;

impl Strings for Views<'_> {
    #[inline(always)]
    fn get(&self, row: usize) -> (&[u8], usize) {
        let view = self.views[row];
        let len = view as u32 as usize;
        // Short and long values mix at random, so both places are worked out and no branch picks one.
        let (inline, place) = (&bytemuck::cast_slice(&self.views[row..])[4..], (view >> 64) as u64);
        let place = std::hint::select_unpredictable(len <= INLINE_LEN, 0, place);
        // A foreign array's null slot may hold a view of nothing.
        let apart = self.buffers.get(place as u32 as usize).and_then(|buffer| buffer.get((place >> 32) as usize..));
        (std::hint::select_unpredictable(len <= INLINE_LEN, inline, apart.unwrap_or_default()), len)
    }

    fn preload(&self) {
        (0..self.views.len()).for_each(|row| prefetch_line(self.get(row).0.as_ptr()));
    }
}

/// Views that all hold their own values.
pub(crate) struct Inline<'a>(pub &'a [u128]);

impl Strings for Inline<'_> {
    #[inline(always)]
    fn get(&self, row: usize) -> (&[u8], usize) {
        (&bytemuck::cast_slice(&self.0[row..])[4..], self.0[row] as u32 as usize)
    }
}

/// Reads a null as the empty string.
pub(crate) struct Masked<'a, S>(pub S, pub &'a BooleanBuffer);

impl<S: Strings> Strings for Masked<'_, S> {
    #[inline(always)]
    fn get(&self, row: usize) -> (&[u8], usize) {
        let (bytes, len) = self.0.get(row);
        (bytes, len * usize::from(self.1.value(row)))
    }
}

/// Bounds on the strings that [`gather`] is to copy.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub longest: usize,
    pub total: usize,
}

impl Bounds {
    /// Whether so many strings are long enough to be fetched and copied one by one.
    pub fn are_long(self, count: usize) -> bool {
        self.total > 128 * count
    }
}

/// Appends the values at `rows` to `bytes`, and the end of each to `offsets`, as `u32`.
pub(crate) fn gather(strings: &impl Strings, rows: &[u32], bounds: Bounds, offsets: &mut Padded, bytes: &mut Padded) {
    /// How many strings ahead of the one that is being copied the next is asked for.
    const AHEAD: usize = 16;
    let start = bytes.len() as u32;
    if bounds.are_long(rows.len()) {
        let (mut end, ends) = (start, offsets.room::<u32>(rows.len()));
        bytes.extend_all(rows.iter().zip(ends).enumerate().map(|(index, (&row, slot))| {
            rows.get(index + AHEAD).inspect(|&&later| prefetch(strings.value(later as usize)));
            let value = strings.value(row as usize);
            end += value.len() as u32;
            *slot = end;
            value
        }));
        return offsets.advance::<u32>(rows.len());
    }
    let (ends, out) = (offsets.room(rows.len()), bytes.room(bounds.total));
    let len = match bounds.longest {
        ..=16 => copy::<16>(strings, rows, start, ends, out),
        17..=32 => copy::<32>(strings, rows, start, ends, out),
        33..=48 => copy::<48>(strings, rows, start, ends, out),
        _ => copy::<96>(strings, rows, start, ends, out),
    };
    offsets.advance::<u32>(rows.len());
    bytes.advance::<u8>(len);
}

/// Copies `STEP` bytes for any value that short: a few vector moves, with no call and no branch on the length that
/// could be mispredicted. The next value overwrites the excess.
fn copy<const STEP: usize>(
    strings: &impl Strings,
    rows: &[u32],
    start: u32,
    ends: &mut [u32],
    out: &mut [u8],
) -> usize {
    let mut position = 0;
    for (&row, end) in rows.iter().zip(ends) {
        let (bytes, len) = strings.get(row as usize);
        match bytes.first_chunk::<STEP>() {
            Some(step) if len <= STEP => out[position..position + STEP].copy_from_slice(step),
            _ => copy_exactly(&bytes[..len], &mut out[position..]),
        }
        position += len;
        *end = start + position as u32;
    }
    position
}

/// Out of line, or the compiler merges both copies into one call of `memcpy`.
#[inline(never)]
fn copy_exactly(value: &[u8], out: &mut [u8]) {
    out[..value.len()].copy_from_slice(value);
}
