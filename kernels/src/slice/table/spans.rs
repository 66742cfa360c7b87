//! Strings as the tables read them: in chunks of views, whatever their layout.
//!
//! A short string is the two words of its view. A long one is read through windows of 32 bytes, the last of which ends
//! where the string does. So up to 64 bytes take no loop, and no branch on the length.

use std::ops::Range;

use arrow_buffer::Buffer;

use super::chunk::{CHUNK, RowSet, row_set, rows_of};
use super::views::make_views;
use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, low_bits};
use crate::error::check_count;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::Strings;
use crate::strings::{INLINE, Layout};

pub(super) const WINDOW: usize = 32;

pub(super) type Windows<'a> = [&'a [u8; WINDOW]; 2];

/// Up to [`CHUNK`] strings.
#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    pub views: &'a [u128],
    buffers: &'a [Buffer],
    /// The bytes of views that have no buffers.
    bytes: &'a [u8],
    /// The rows that are not null.
    pub valid: RowSet,
    /// Those of them that are not inline.
    pub long: RowSet,
    /// Those that take more than two windows. A loop of their own spares the others a branch that is hard to predict.
    pub huge: RowSet,
}

type Visit<'a> = dyn FnMut(Range<usize>, &Chunk<'_>) -> Result<()> + 'a;

/// Calls `visit` with each chunk of `rows`.
pub(super) fn for_each_chunk(
    strings: Strings<'_>,
    valid: Option<Bitmap<'_>>,
    mut rows: Range<usize>,
    visit: &mut Visit<'_>,
) -> Result<()> {
    let mut made = Vec::new();
    while !rows.is_empty() {
        let end = rows.end.min(rows.start + CHUNK);
        let (views, buffers, bytes) = match strings.0 {
            Layout::Views(views) => (&views.views[rows.start..end], views.buffers, &[][..]),
            Layout::Small(own) => {
                (make_views(&own.offsets()[rows.start..=end], own.bytes(), &mut made)?, &[][..], own.bytes())
            }
            Layout::Large(own) => {
                // The chunk has as many rows as 32 bits can address.
                let (offsets, first) = (&own.offsets()[rows.start..=end], own.offsets()[rows.start]);
                check_count("the length of a key", (offsets[1] - first) as usize, i32::MAX as usize, "below 2^31")?;
                let offsets = Vec::from_iter(offsets.iter().map_while(|offset| i32::try_from(offset - first).ok()));
                let bytes = &own.bytes()[first as usize..];
                (make_views(&offsets, bytes, &mut made)?, &[][..], bytes)
            }
        };
        let own = rows.start..rows.start + views.len();
        let mut chunk = Chunk { views, buffers, bytes, valid: row_set(valid, &own), long: [0; _], huge: [0; _] };
        if !buffers.is_empty() || !bytes.is_empty() {
            dispatch(Classify(&mut chunk))?;
        }
        rows.start = own.end;
        visit(own, &chunk)?;
    }
    Ok(())
}

impl<'a> Chunk<'a> {
    /// A row that is long.
    #[inline(always)]
    pub fn span(&self, row: usize) -> Span<'a> {
        Span::of(&self.views[row], self.buffers, self.bytes)
    }

    /// Whether the first two long rows lie side by side, as then the others most likely do.
    pub fn is_contiguous(&self) -> bool {
        let mut spans = rows_of(&self.long).map(|row| self.span(row));
        spans.next().zip(spans.next()).is_some_and(|(first, second)| first.offset + first.len == second.offset)
    }

    pub fn has_long(&self) -> bool {
        self.long.iter().any(|&long| long != 0)
    }
}

struct Classify<'a, 'b>(&'a mut Chunk<'b>);

impl Kernel for Classify<'_, '_> {
    type Output = ();

    fn scalar(self) {
        let Chunk { views, valid, long, huge, .. } = self.0;
        for (row, &view) in views.iter().enumerate() {
            let (block, len) = (row / BLOCK, view as u32 as usize);
            long[block] |= u64::from(len > INLINE) << (row % BLOCK) & valid[block];
            huge[block] |= u64::from(len > 2 * WINDOW) << (row % BLOCK) & valid[block];
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Chunk { views, valid, long, huge, .. }, lanes) = (self.0, Vector::<S, u32>::LANES);
        for (block, views) in views.chunks(BLOCK).enumerate() {
            let (groups, mut is_long, mut is_huge) = (views.chunks_exact(lanes), 0, 0);
            for &view in groups.remainder().iter().rev() {
                is_long = is_long * 2 + u64::from(view as u32 > INLINE as u32);
                is_huge = is_huge * 2 + u64::from(view as u32 > 2 * WINDOW as u32);
            }
            for views in groups.rev() {
                let first = Vector::<S, u32>::load(simd, views).deinterleave(Vector::load(simd, &views[lanes / 4..])).0;
                let second = Vector::<S, u32>::load(simd, &views[lanes / 2..]);
                let second = second.deinterleave(Vector::load(simd, &views[lanes / 4 * 3..])).0;
                let lens = first.deinterleave(second).0;
                is_long = is_long << lanes | lens.gt(lens.constant(INLINE as u32)).sign_bits();
                is_huge = is_huge << lanes | lens.gt(lens.constant(2 * WINDOW as u32)).sign_bits();
            }
            (long[block], huge[block]) = (is_long & valid[block], is_huge & valid[block]);
        }
    }
}

/// Where a long string is.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub buffer: &'a [u8],
    pub offset: usize,
    pub len: usize,
}

impl<'a> Span<'a> {
    /// That of a view, which points into `rest` if it has none of the buffers.
    #[inline(always)]
    pub fn of(view: &u128, buffers: &'a [Buffer], rest: &'a [u8]) -> Self {
        let [len, _, buffer, offset] = bytemuck::cast_ref::<_, [u32; 4]>(view).map(|word| word as usize);
        Self { buffer: buffers.get(buffer).map_or(rest, Buffer::as_slice), offset, len }
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.buffer[self.offset..self.offset + self.len]
    }

    /// Its first window and its last, which are the same for a string of up to one. `None` if the buffer ends too soon.
    #[inline(always)]
    pub fn ends(self) -> Option<Windows<'a>> {
        let bytes = self.buffer.get(self.offset..self.offset + self.len.max(WINDOW))?;
        Some([bytes.first_chunk()?, bytes.last_chunk()?])
    }

    /// Whether a string of up to two windows equals another of its length.
    #[inline(always)]
    pub fn equals<S: Simd>(self, simd: S, other: Span<'_>) -> bool {
        let (Some(ours), Some(theirs)) = (self.ends(), Span { len: self.len, ..other }.ends()) else {
            std::hint::cold_path();
            return self.bytes() == other.bytes();
        };
        let differences = unequal(simd, ours, theirs);
        (differences | differences >> 32) & low_bits(self.len.min(WINDOW)) == 0
    }

    /// The same for a longer one.
    #[inline(always)]
    pub fn equals_huge<S: Simd>(self, simd: S, other: Span<'_>) -> bool {
        let ((ours, our_last), (theirs, their_last)) =
            (pairs(self.bytes()), pairs(Span { len: self.len, ..other }.bytes()));
        let mut differences = unequal(simd, halves(our_last), halves(their_last));
        for (ours, theirs) in ours.iter().zip(theirs) {
            differences |= unequal(simd, halves(ours), halves(theirs));
        }
        differences == 0
    }
}

type Pair = [u8; 2 * WINDOW];

/// The pairs of windows that cover a string of more than one pair: all but the last, and the last.
#[inline(always)]
pub(super) fn pairs(bytes: &[u8]) -> (&[Pair], &Pair) {
    (bytes[..bytes.len() - 1].as_chunks().0, bytes.last_chunk().expect("the string is longer than a pair"))
}

#[inline(always)]
pub(super) fn halves(pair: &Pair) -> Windows<'_> {
    bytemuck::cast_ref::<_, [[u8; WINDOW]; 2]>(pair).each_ref()
}

#[inline(always)]
fn unequal<S: Simd>(simd: S, a: Windows<'_>, b: Windows<'_>) -> u64 {
    let mut equal = 0;
    for register in 0..2 * WINDOW / S::BYTES {
        let same = Vector::<S, u8>::from_windows(simd, a, register).eq(Vector::from_windows(simd, b, register));
        equal |= same.sign_bits() << (register * S::BYTES);
    }
    !equal
}
