//! A block of rows as addresses and lengths, so that each kernel is compiled once for all layouts.

use std::hint::select_unpredictable;
use std::ptr::NonNull;

use arrow_array::OffsetSizeTrait;
use bytemuck::Pod;

use crate::bitmap::{BLOCK, low_bits};
use crate::formula::vectors;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::{INLINE, Layout, Offsets, Rows, Strings, Views, with_layout};
use crate::text::{Encoding, Text};
use crate::{Error, Result};

/// A length or a position for each row of a block. Vectors compare them as signed numbers.
pub(crate) type Lanes = [u32; BLOCK];

/// The longest string. A position that has run a few vectors past its end still fits an `i32`.
pub(crate) const LONGEST: usize = i32::MAX as usize - 1024;

/// Up to 64 rows. The lanes past the last are empty strings.
#[repr(C, align(64))]
pub(crate) struct Spans<'a> {
    /// With `rooms`, the parts of a `&'a [u8]` for each row: from its start to the end of its buffer.
    starts: [*const u8; BLOCK],
    rooms: [usize; BLOCK],
    pub lens: Lanes,
    /// Where each row that is not inline starts in the extent, if there is one.
    pub places: Lanes,
    /// The number of the first row in the column.
    pub first: usize,
    pub count: usize,
    /// The column's views from its first row on, or none for offsets.
    pub views_onward: &'a [u128],
    /// The rows that lie in their views.
    pub inline: u64,
    /// The tail and the length of a run of bytes that holds every row that is not inline, and little else.
    pub extent: Option<(&'a [u8], usize)>,
}

/// Calls `visit` on each block of a column, in order.
#[inline]
pub(crate) fn for_each_block<'a>(strings: Strings<'a>, mut visit: impl FnMut(&Spans<'a>) -> Result<()>) -> Result<()> {
    let (mut spans, rows) = (Spans::empty(), strings.len());
    for first in (0..rows).step_by(BLOCK) {
        spans.gather(strings, first)?;
        visit(&spans)?;
    }
    Ok(())
}

impl<'a> Spans<'a> {
    #[inline]
    pub fn empty() -> Self {
        let (starts, rooms, lens) = ([NonNull::<u8>::dangling().as_ptr().cast_const(); BLOCK], [0; BLOCK], [0; BLOCK]);
        Self { starts, rooms, lens, places: lens, first: 0, count: 0, views_onward: &[], inline: 0, extent: None }
    }

    /// Becomes the block that starts at the row `first`.
    #[inline(never)]
    pub fn gather(&mut self, strings: Strings<'a>, first: usize) -> Result<()> {
        (self.first, self.count) = (first, BLOCK.min(strings.len() - first));
        if dispatch(Gather { spans: self, strings: &strings })? { Ok(()) } else { Err(Error::TooLong(LONGEST)) }
    }

    /// A bit for each row.
    #[inline(always)]
    pub fn rows(&self) -> u64 {
        low_bits(self.count)
    }

    /// The rows' views, or none for offsets.
    #[inline(always)]
    pub fn views(&self) -> &'a [u128] {
        self.views_onward.get(..self.count).unwrap_or_default()
    }

    /// Where each row ends in the extent, for those that have a place in it.
    #[inline(always)]
    pub fn ends(&self) -> Lanes {
        std::array::from_fn(|row| self.places[row].wrapping_add(self.lens[row]))
    }

    /// The bytes from a row's start to the end of its buffer.
    #[inline(always)]
    pub fn tail(&self, row: usize) -> &'a [u8] {
        let (start, room) = (self.starts[row % BLOCK], self.rooms[row % BLOCK]);
        // SAFETY: only this module sets the two, always to the parts of a slice that lives for `'a`.
        unsafe {
            std::hint::assert_unchecked(!start.is_null());
            std::slice::from_raw_parts(start, room)
        }
    }

    /// The bytes at each row's place in its tail, with zeros past the end of that. The branch also keeps the optimizer
    /// from making this a hardware gather, which is slower.
    #[inline(always)]
    pub fn fetch<T: Pod>(&self, places: &Lanes) -> [T; BLOCK] {
        #[cold]
        fn padded<T: Pod>(tail: &[u8], at: usize) -> T {
            let (rest, mut value) = (tail.get(at..).unwrap_or_default(), T::zeroed());
            bytemuck::bytes_of_mut(&mut value).iter_mut().zip(rest).for_each(|(to, from)| *to = *from);
            value
        }
        let mut fetched = [T::zeroed(); BLOCK];
        for group in 0..self.count.min(BLOCK).div_ceil(4) {
            for lane in 0..4 {
                let row = 4 * group + lane;
                let (tail, at) = (self.tail(row), places[row] as usize);
                fetched[row] = match tail.get(at..at + size_of::<T>()) {
                    Some(bytes) => bytemuck::pod_read_unaligned(bytes),
                    None => padded(tail, at),
                };
            }
        }
        fetched
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &'a [u8] {
        &self.tail(row)[..self.lens[row % BLOCK] as usize]
    }

    #[inline(always)]
    pub fn text(&self, row: usize, encoding: Encoding) -> Text<'a> {
        Text::within(self.tail(row), self.lens[row % BLOCK] as usize, encoding)
    }

    /// Takes the rows one by one, wherever they lie. Like the others that follow, it says whether none is too long.
    #[inline(always)]
    fn scattered(&mut self, rows: impl Rows<'a>) -> bool {
        let mut longest = 0;
        for row in 0..self.count.min(BLOCK) {
            let (tail, len) = rows.tail(self.first + row);
            (self.starts[row], self.rooms[row], self.lens[row]) = (tail.as_ptr(), tail.len(), len as u32);
            longest = longest.max(len);
        }
        self.lens[self.count..].fill(0);
        self.extent = None;
        longest <= LONGEST
    }

    #[inline(always)]
    fn of_offsets<O: OffsetSizeTrait>(&mut self, rows: Offsets<'a, O>) -> bool {
        let (given, bytes) = (&rows.offsets()[self.first..][..=self.count], rows.bytes());
        let (start, end) = (given[0].as_usize(), given[self.count].as_usize());
        (self.views_onward, self.inline) = (&[], 0);
        if end - start > LONGEST {
            return self.scattered(rows);
        }
        let mut padded;
        let offsets = match given.first_chunk::<{ BLOCK + 1 }>() {
            Some(whole) => whole,
            None => {
                padded = [given[self.count]; BLOCK + 1];
                padded[..given.len()].copy_from_slice(given);
                &padded
            }
        };
        for row in 0..BLOCK {
            // Offsets lie inside their bytes, so these two are the parts of `bytes[at..]`.
            let at = offsets[row].as_usize();
            (self.starts[row], self.rooms[row]) = (bytes.as_ptr().wrapping_add(at), bytes.len() - at);
            self.lens[row] = (offsets[row + 1].as_usize() as u32).wrapping_sub(at as u32);
            self.places[row] = (at as u32).wrapping_sub(start as u32);
        }
        self.extent = Some((&bytes[start..], end - start));
        true
    }

    #[inline(always)]
    fn of_views<S: Simd>(&mut self, simd: S, rows: Views<'a>) -> bool {
        self.views_onward = &rows.views[self.first..];
        let mut padded;
        let views = match self.views().first_chunk::<BLOCK>() {
            Some(whole) => whole,
            None => {
                padded = [0; BLOCK];
                padded[..self.count].copy_from_slice(self.views());
                &padded
            }
        };
        let (zero, quarter) = (Vector::<S, u32>::zero(simd), S::BYTES / 16);
        let (mut least, mut greatest, mut total, mut long) = ([!zero; 2], [zero; 2], zero, 0);
        for row in vectors::<S, u32>() {
            let (a, b) = Vector::load(simd, &views[row..]).deinterleave(Vector::load(simd, &views[row + quarter..]));
            let (c, d) = Vector::<S, u32>::load(simd, &views[row + 2 * quarter..])
                .deinterleave(Vector::load(simd, &views[row + 3 * quarter..]));
            let ((lens, buffers), offsets) = (a.deinterleave(c), b.deinterleave(d).1);
            let is_long = lens.gt(zero.constant(INLINE as u32));
            lens.store(&mut self.lens[row..]);
            offsets.store(&mut self.places[row..]);
            least = [least[0].min(buffers | !is_long), least[1].min(offsets | !is_long)];
            let ends = (offsets + lens) & is_long;
            greatest = [greatest[0].max(buffers & is_long), greatest[1].max(ends)];
            (total, long) = (total + (lens & is_long), long | is_long.sign_bits() << row);
        }
        self.inline = !long & self.rows();
        let (buffer, start, end) = match long {
            0 => (&[][..], 0, 0),
            _ => {
                let (index, last) = (least[0].fold(u32::MAX, u32::min), greatest[0].fold(0, u32::max));
                let buffer = rows.buffers[index as usize].as_slice();
                if index != last || buffer.len() > LONGEST {
                    return self.scattered(rows);
                }
                (buffer, least[1].fold(u32::MAX, u32::min), greatest[1].fold(0, u32::max))
            }
        };
        let near = bytemuck::cast_slice::<_, u8>(self.views_onward);
        for row in 0..BLOCK {
            // A view of an array lies inside its buffer, so these are the parts of a suffix of that or of `near`.
            let (is_long, offset) = (self.lens[row] as usize > INLINE, self.places[row] as usize);
            let inside = (16 * row as u32 + 4).min(16 * self.count as u32) as usize;
            let at = select_unpredictable(is_long, offset, inside);
            self.starts[row] = select_unpredictable(is_long, buffer.as_ptr(), near.as_ptr()).wrapping_add(at);
            self.rooms[row] = select_unpredictable(is_long, buffer.len(), near.len()) - at;
            self.places[row] = self.places[row].wrapping_sub(start);
        }
        // A sum that wraps only loses the extent. Parquet leaves a length between each two strings.
        let (total, len) = (total.fold(0, u32::wrapping_add) as usize, (end - start) as usize);
        self.extent = (len <= total + total / 2 + 8 * BLOCK).then(|| (&buffer[start as usize..], len));
        true
    }
}

struct Gather<'s, 'a> {
    spans: &'s mut Spans<'a>,
    strings: &'s Strings<'a>,
}

impl Kernel for Gather<'_, '_> {
    type Output = bool;

    fn scalar(self) -> bool {
        let spans = self.spans;
        spans.views_onward = match self.strings.0 {
            Layout::Views(rows) => &rows.views[spans.first..],
            _ => &[],
        };
        spans.inline =
            spans.views().iter().rfold(0, |bits, &view| bits << 1 | u64::from(view as u32 as usize <= INLINE));
        with_layout!(self.strings, rows => spans.scattered(rows))
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        match self.strings.0 {
            Layout::Small(rows) => self.spans.of_offsets(rows),
            Layout::Large(rows) => self.spans.of_offsets(rows),
            Layout::Views(rows) => self.spans.of_views(simd, rows),
        }
    }
}

/// All the bytes of a column that has offsets.
pub(crate) fn contiguous(strings: Strings<'_>) -> Option<&[u8]> {
    fn bytes<O: OffsetSizeTrait>(rows: Offsets<'_, O>) -> &[u8] {
        &rows.bytes()[rows.offsets()[0].as_usize()..rows.offsets()[rows.len()].as_usize()]
    }
    match strings.0 {
        Layout::Small(rows) => Some(bytes(rows)),
        Layout::Large(rows) => Some(bytes(rows)),
        Layout::Views(_) => None,
    }
}
