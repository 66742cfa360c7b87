//! Strings as the tables read them: in chunks of views, whatever their layout.
//!
//! A short string is the two words of its view. A long one is read through windows of 32 bytes, the last of which ends
//! where the string does. So up to 64 bytes take no loop, and no branch on the length.

use std::ops::Range;

use arrow_array::OffsetSizeTrait;
use arrow_buffer::Buffer;
use bytemuck::{cast, cast_slice};

use super::chunk::{CHUNK, part};
use super::hasher::KeyHasher;
use crate::bitmap::{BLOCK, Bitmap, SetBits, low_bits, mask_word};
use crate::error::check_count;
use crate::simd::{Kernel, Simd, Vector, autovectorize, dispatch};
use crate::slice::Strings;
use crate::strings::{INLINE, Layout, Offsets};
use crate::Result;

pub(super) const WINDOW: usize = 32;

/// Up to [`CHUNK`] strings.
pub(super) struct Chunk<'a> {
    pub views: &'a [u128],
    buffers: &'a [Buffer],
    /// The bytes of views that have no buffers.
    bytes: &'a [u8],
    /// The rows that are not null.
    pub valid: [u64; CHUNK / BLOCK],
    /// Those of them that are not inline.
    pub long: [u64; CHUNK / BLOCK],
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
        let most = rows.start..rows.end.min(rows.start + CHUNK);
        let (views, buffers, bytes) = match strings.0 {
            Layout::Views(views) => (&views.views[most], views.buffers, &[][..]),
            Layout::Small(offsets) => make_views(offsets, most, &mut made).map(|bytes| (&made[..], &[][..], bytes))?,
            Layout::Large(offsets) => make_views(offsets, most, &mut made).map(|bytes| (&made[..], &[][..], bytes))?,
        };
        let own = rows.start..rows.start + views.len();
        let (mut chunk, valid) = (Chunk { views, buffers, bytes, valid: [0; _], long: [0; _] }, part(valid, &own));
        for block in 0..own.len().div_ceil(BLOCK) {
            chunk.valid[block] = mask_word(valid, block, own.len());
        }
        if !buffers.is_empty() || !bytes.is_empty() {
            dispatch(FindLong(&mut chunk))?;
        }
        rows.start = own.end;
        visit(own, &chunk)?;
    }
    Ok(())
}

/// Makes views of as many of `rows` as 32 bits can address, and returns the bytes that they point into.
fn make_views<'a, O: OffsetSizeTrait>(
    strings: Offsets<'a, O>,
    rows: Range<usize>,
    views: &mut Vec<u128>,
) -> Result<&'a [u8]> {
    /// For each length, the bytes that a view keeps of the string.
    const KEPT: [u128; INLINE + 2] = {
        let (mut kept, mut len) = ([0xFFFF_FFFF << 32; INLINE + 2], 0);
        while len <= INLINE {
            kept[len] = ((1 << (8 * len)) - 1) << 32;
            len += 1;
        }
        kept
    };
    let offsets = &strings.offsets()[rows.start..=rows.end];
    let (first, most) = (offsets[0].as_usize(), i32::MAX as usize);
    check_count("the length of a key", offsets[1].as_usize() - first, most, "below 2^31")?;
    let offsets = &offsets[..offsets.partition_point(|offset| offset.as_usize() - first <= most)];
    let bytes = &strings.bytes()[first..];
    views.resize(offsets.len() - 1, 0);
    let views = &mut views[..];
    autovectorize(
        #[inline(always)]
        move || {
            for (ends, view) in offsets.windows(2).zip(views) {
                let (start, len) = (ends[0].as_usize() - first, (ends[1] - ends[0]).as_usize());
                let head: [u8; INLINE] = match bytes.get(start..start + INLINE) {
                    Some(head) => head.try_into().expect("the lengths are equal"),
                    None => padded(&bytes[start..]),
                };
                let ([a, b, c], kept): ([u32; 3], [u64; 2]) = (cast(head), cast(KEPT[len.min(INLINE + 1)]));
                let place = std::hint::select_unpredictable(len > INLINE, (start as u64) << 32, 0);
                let (low, high) = (u64::from(a) << 32, u64::from(b) | u64::from(c) << 32);
                *view = cast([low & kept[0] | len as u64, high & kept[1] | place]);
            }
        },
    );
    Ok(bytes)
}

#[cold]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

/// A long string, as the bytes from its start to the end of its buffer, and its length.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub tail: &'a [u8],
    pub len: usize,
}

impl<'a> Chunk<'a> {
    /// A row that is long.
    #[inline(always)]
    pub fn span(&self, row: usize) -> Span<'a> {
        let [len, _, buffer, offset] = cast::<_, [u32; 4]>(self.views[row]).map(|word| word as usize);
        Span { tail: &self.buffers.get(buffer).map_or(self.bytes, Buffer::as_slice)[offset..], len }
    }

    pub fn has_long(&self) -> bool {
        self.long.iter().any(|&long| long != 0)
    }

    pub fn digests(&self, hasher: &KeyHasher, digests: &mut [u64]) -> Result<()> {
        if self.long != self.valid {
            hasher.digest_words(cast_slice(self.views), 2, digests)?;
        }
        dispatch(LongDigests { chunk: self, secrets: &hasher.secrets, digests })
    }
}

struct FindLong<'a, 'b>(&'a mut Chunk<'b>);

impl Kernel for FindLong<'_, '_> {
    type Output = ();

    fn scalar(self) {
        for (row, &view) in self.0.views.iter().enumerate() {
            self.0.long[row / BLOCK] |= u64::from(view as u32 > INLINE as u32) << (row % BLOCK) & self.0.valid[row / BLOCK];
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Chunk { views, valid, long, .. }, lanes) = (self.0, Vector::<S, u32>::LANES);
        for ((views, valid), long) in views.chunks(BLOCK).zip(valid).zip(long) {
            let (groups, mut bits) = (views.chunks_exact(lanes), 0);
            for &view in groups.remainder().iter().rev() {
                bits = bits * 2 + u64::from(view as u32 > INLINE as u32);
            }
            for views in groups.rev() {
                let first = Vector::<S, u32>::load(simd, views).deinterleave(Vector::load(simd, &views[lanes / 4..])).0;
                let second = Vector::<S, u32>::load(simd, &views[lanes / 2..]);
                let second = second.deinterleave(Vector::load(simd, &views[lanes / 4 * 3..])).0;
                let lens = first.deinterleave(second).0;
                bits = bits << lanes | lens.gt(lens.constant(INLINE as u32)).sign_bits();
            }
            *long = bits & *valid;
        }
    }
}

impl<'a> Span<'a> {
    pub fn bytes(self) -> &'a [u8] {
        &self.tail[..self.len]
    }

    #[inline(always)]
    fn window(self, start: usize) -> &'a [u8; WINDOW] {
        self.tail[start..start + WINDOW].try_into().expect("the lengths are equal")
    }

    /// The windows that cover the bytes from `start` on, which are at most 64. The tail holds a window.
    #[inline(always)]
    fn last_windows(self, start: usize) -> [&'a [u8; WINDOW]; 2] {
        let last = self.len.saturating_sub(WINDOW);
        [self.window(start.min(last)), self.window(last)]
    }

    /// Whether two strings of one length are equal.
    #[inline(always)]
    pub fn equals<S: Simd>(self, simd: S, other: Span<'_>) -> bool {
        let other = Span { len: self.len, ..other };
        if self.tail.len() < WINDOW || other.tail.len() < WINDOW {
            std::hint::cold_path();
            return self.bytes() == other.bytes();
        }
        let (mut start, mut differences) = (0, 0);
        while self.len - start > 2 * WINDOW {
            let ours = [self.window(start), self.window(start + WINDOW)];
            differences |= unequal(simd, ours, [other.window(start), other.window(start + WINDOW)]);
            start += 2 * WINDOW;
        }
        let last = unequal(simd, self.last_windows(start), other.last_windows(start));
        differences | ((last | last >> 32) & low_bits(self.len.min(WINDOW))) == 0
    }
}

#[inline(always)]
fn unequal<S: Simd>(simd: S, a: [&[u8; WINDOW]; 2], b: [&[u8; WINDOW]; 2]) -> u64 {
    let mut equal = 0;
    for register in 0..2 * WINDOW / S::BYTES {
        let same = Vector::<S, u8>::from_windows(simd, a, register).eq(Vector::from_windows(simd, b, register));
        equal |= same.sign_bits() << (register * S::BYTES);
    }
    !equal
}

/// The key of NH, the hash inside UMAC, for two windows: each word adds its secret, and multiplies its halves. The
/// words are added in too, so that a half of zero does not hide the other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Secrets(pub [u64; 8]);

impl Secrets {
    /// Takes the sum of two windows into the digest of those before.
    #[inline(always)]
    fn chain(digest: u64, sum: u64) -> u64 {
        (digest ^ digest >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93).wrapping_add(sum)
    }

    fn digest(&self, bytes: &[u8]) -> u64 {
        let sum = |windows: [&[u8; WINDOW]; 2]| {
            let words: [u64; 8] = cast(windows.map(|window| *window));
            words.into_iter().zip(self.0).fold(0u64, |sum, (word, secret)| {
                let keyed = word.wrapping_add(secret);
                sum.wrapping_add(word).wrapping_add((keyed >> 32) * u64::from(keyed as u32))
            })
        };
        let (short, len) = (padded::<WINDOW>(bytes), bytes.len());
        let span = Span { tail: if len < WINDOW { &short } else { bytes }, len };
        (0..len).step_by(2 * WINDOW).fold(len as u64, |digest, start| match len - start > 2 * WINDOW {
            true => Self::chain(digest, sum([span.window(start), span.window(start + WINDOW)])),
            false => Self::chain(digest, sum(span.last_windows(start))),
        })
    }

    /// The sum of the first `len` bytes of each window.
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, windows: [&[u8; WINDOW]; 2], len: usize) -> u64 {
        /// From `WINDOW - len` on, the mask of `len` bytes.
        static MASKS: [[u8; WINDOW]; 2] = [[0xFF; WINDOW], [0; WINDOW]];
        let mask = Span { tail: MASKS.as_flattened(), len }.window(WINDOW - len);
        let mut sums = Vector::<S, u64>::zero(simd);
        for register in 0..2 * WINDOW / S::BYTES {
            let words = Vector::from_windows(simd, windows, register) & Vector::from_windows(simd, [mask; 2], register);
            let keyed = words + Vector::load(simd, &self.0[register * S::BYTES / 8..]);
            sums = sums + words + keyed.mul_low_halves(keyed >> 32);
        }
        sums.fold(0, u64::wrapping_add)
    }
}

/// Writes the digests of the long rows.
struct LongDigests<'a> {
    chunk: &'a Chunk<'a>,
    secrets: &'a Secrets,
    digests: &'a mut [u64],
}

impl Kernel for LongDigests<'_> {
    type Output = ();

    fn scalar(self) {
        for (block, &long) in self.chunk.long.iter().enumerate() {
            for row in SetBits(long).map(|row| block * BLOCK + row) {
                self.digests[row] = self.secrets.digest(self.chunk.span(row).bytes());
            }
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (chunk, secrets, digests) = (self.chunk, *self.secrets, self.digests);
        for (block, &long) in chunk.long.iter().enumerate() {
            for row in SetBits(long) {
                let span = chunk.span(block * BLOCK + row);
                if span.tail.len() < WINDOW {
                    std::hint::cold_path();
                    digests[block * BLOCK + row] = self.secrets.digest(span.bytes());
                    continue;
                }
                let (mut start, mut digest) = (0, span.len as u64);
                while span.len - start > 2 * WINDOW {
                    let windows = [span.window(start), span.window(start + WINDOW)];
                    (start, digest) = (start + 2 * WINDOW, Secrets::chain(digest, secrets.sum(simd, windows, WINDOW)));
                }
                let last = secrets.sum(simd, span.last_windows(start), span.len.min(WINDOW));
                digests[block * BLOCK + row] = Secrets::chain(digest, last);
            }
        }
    }
}
