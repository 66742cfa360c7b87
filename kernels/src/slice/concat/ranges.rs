//! Copies byte ranges end to end: the second half of filtering, taking and zipping strings.
//!
//! A short `memcpy` spends its time branching on the length. So every range is copied at one fixed width, and the
//! next one overwrites the excess.

use arrow_array::OffsetSizeTrait;
use arrow_schema::ArrowError;
use bytemuck::Pod;

use crate::Result;
use crate::error::check_room;
use crate::simd::{Kernel, Simd, dispatch};
use crate::strings::{Rows, Strings, with_layout};
use crate::writer::Writer;

/// How many bytes some ranges hold.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub rows: usize,
    pub total: usize,
    longest: usize,
}

impl Extent {
    /// Measures the ranges `starts[i]..ends[i]`. Fails if their total does not fit `O`.
    pub fn of<O: OffsetSizeTrait>(starts: &[O], ends: &[O]) -> Result<Self> {
        dispatch(Measure { starts, ends })?.fitting::<O>()
    }

    /// With one more range.
    #[inline(always)]
    pub fn and(self, len: usize) -> Self {
        Self { rows: self.rows + 1, total: self.total.saturating_add(len), longest: self.longest.max(len) }
    }

    pub fn fitting<O: OffsetSizeTrait>(self) -> Result<Self> {
        O::from_usize(self.total).map(|_| self).ok_or_else(|| ArrowError::OffsetOverflowError(self.total).into())
    }
}

struct Measure<'a, O> {
    starts: &'a [O],
    ends: &'a [O],
}

impl<O: OffsetSizeTrait> Kernel for Measure<'_, O> {
    type Output = Extent;

    #[inline(always)]
    fn scalar(self) -> Extent {
        let (mut total, mut longest) = (0usize, O::zero());
        for (&start, &end) in self.starts.iter().zip(self.ends) {
            total = total.wrapping_add((end - start).as_usize());
            longest = longest.max(end - start);
        }
        Extent { rows: self.starts.len(), total, longest: longest.as_usize() }
    }

    /// The compiler vectorizes a plain sum and maximum at each level's width.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> Extent {
        self.scalar()
    }
}

/// Appends `bytes[start..start + len]`, with one `WIDTH`-byte move if it fits and both sides have that much left.
#[inline(always)]
pub(crate) fn push_range<const WIDTH: usize>(bytes: &[u8], start: usize, len: usize, out: &mut Writer<'_, u8>) {
    match bytes.get(start..start.wrapping_add(WIDTH)).and_then(<[u8]>::first_chunk::<WIDTH>) {
        Some(&wide) if len <= WIDTH && out.len() + WIDTH <= out.len() + out.room() => out.push_prefix(wide, len),
        _ => {
            std::hint::cold_path();
            out.extend_from_slice(&bytes[start..][..len]);
        }
    }
}

/// [`Iterator::map`] for ranges that take some work to find. That one's `next` would stay out of line, as a call for each row.
#[derive(Clone)]
pub(crate) struct Mapped<I, F>(pub I, pub F);

impl<T, I: Iterator, F: Fn(I::Item) -> T> Iterator for Mapped<I, F> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let item = self.0.next()?;
        Some(self.1(item))
    }
}

/// Writes `ranges`, each a buffer, a start and a length, as Arrow's offsets and bytes. `extent` is their measure.
pub(crate) fn concat<'a, O: OffsetSizeTrait + Pod>(
    ranges: impl Iterator<Item = (&'a [u8], usize, usize)>,
    extent: Extent,
    offsets: &mut Writer<'_, O>,
    bytes: &mut Writer<'_, u8>,
) -> Result<()> {
    offsets.push(O::zero());
    concat_after(O::zero(), ranges, extent, offsets, bytes)
}

/// Like [`concat`], after rows that end at the offset `base`.
pub(crate) fn concat_after<'a, O: OffsetSizeTrait + Pod>(
    base: O,
    ranges: impl Iterator<Item = (&'a [u8], usize, usize)>,
    extent: Extent,
    offsets: &mut Writer<'_, O>,
    bytes: &mut Writer<'_, u8>,
) -> Result<()> {
    // A few long rows should not widen every move.
    let width = extent.longest.min(2 * extent.total.div_ceil(extent.rows.max(1)));
    dispatch(Concat { base, ranges, width, offsets, bytes })
}

struct Concat<'a, 'o, 'b, I, O> {
    base: O,
    ranges: I,
    width: usize,
    offsets: &'a mut Writer<'o, O>,
    bytes: &'a mut Writer<'b, u8>,
}

impl<'r, I: Iterator<Item = (&'r [u8], usize, usize)>, O: OffsetSizeTrait + Pod> Concat<'_, '_, '_, I, O> {
    #[inline(always)]
    fn at_width<const WIDTH: usize>(self) {
        self.bytes.window(
            self.bytes.room(),
            #[inline(always)]
            |out| {
                self.offsets.window(
                    self.offsets.room(),
                    #[inline(always)]
                    |offsets| {
                        // A `zip` with the slots would stay out of line for some iterators, and lose the level.
                        for (bytes, start, len) in self.ranges {
                            push_range::<WIDTH>(bytes, start, len, out);
                            offsets.push(self.base + O::usize_as(out.len()));
                        }
                    },
                );
            },
        );
    }
}

impl<'r, I: Iterator<Item = (&'r [u8], usize, usize)>, O: OffsetSizeTrait + Pod> Kernel for Concat<'_, '_, '_, I, O> {
    type Output = ();

    fn scalar(self) {
        for (bytes, start, len) in self.ranges {
            self.bytes.extend_from_slice(&bytes[start..][..len]);
            self.offsets.push(self.base + O::usize_as(self.bytes.len()));
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        match self.width {
            0..=16 => self.at_width::<16>(),
            17..=32 => self.at_width::<32>(),
            33..=64 => self.at_width::<64>(),
            _ => self.at_width::<128>(),
        }
    }
}

/// Writes the strings at `rows`, which are in range, into the caller's buffers, and returns their measure.
pub(crate) fn concat_rows(
    values: Strings<'_>,
    rows: impl Iterator<Item = usize> + Clone,
    offsets: &mut [i32],
    bytes: &mut [u8],
) -> Result<Extent> {
    let tails = Mapped(
        rows,
        #[inline(always)]
        move |row| with_layout!(values, rows => rows.tail(row)),
    );
    concat_tails(tails, offsets, bytes)
}

/// The same for any [`Rows::tail`]s.
pub(crate) fn concat_tails<'a>(
    tails: impl Iterator<Item = (&'a [u8], usize)> + Clone,
    offsets: &mut [i32],
    bytes: &mut [u8],
) -> Result<Extent> {
    let extent = tails.clone().fold(Extent::default(), |extent, (_, len)| extent.and(len));
    check_room("the output offsets", offsets.len(), extent.fitting::<i32>()?.rows + 1)?;
    check_room("the output bytes", bytes.len(), extent.total)?;
    let ranges = Mapped(
        tails,
        #[inline(always)]
        |(tail, len)| (tail, 0, len),
    );
    concat(ranges, extent, &mut Writer::over(offsets), &mut Writer::over(bytes))?;
    Ok(extent)
}
