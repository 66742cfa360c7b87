//! One string: where its characters are, and where another string is in it.

use bytemuck::Pod;
use wide::i8x16;

use crate::bitmap::SetBits;

/// The bytes in a chunk.
pub(crate) const CHUNK: usize = 16;

/// What is known of a string's bytes. Only speed depends on it, as long as it is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// They are ASCII.
    Ascii,
    /// They are UTF-8.
    Utf8,
    /// They may be any.
    Unknown,
}

/// A borrowed string, which need not be UTF-8.
///
/// As in Spark, a character's first byte alone gives its length, and a byte that can start none is a character. A last
/// character that is cut short ends with the string.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    /// The string, and whatever follows it in its buffer, so that a whole chunk can mostly be loaded.
    pub(super) tail: &'a [u8],
    pub(super) len: usize,
    pub(super) encoding: Encoding,
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self { encoding: Encoding::Utf8, ..text.as_bytes().into() }
    }
}

impl<'a> From<&'a [u8]> for Text<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self { tail: bytes, len: bytes.len(), encoding: Encoding::Unknown }
    }
}

/// Whether a byte of UTF-8 is not the first of its character.
#[inline(always)]
pub(crate) fn continues(byte: u8) -> bool {
    (byte as i8) < -64
}

/// The 16 bytes from `start` on, with zeros past the end. `T` is a vector or an integer: the optimizer would take an
/// array apart into its bytes.
#[inline(always)]
pub(crate) fn chunk_at<T: Pod>(bytes: &[u8], start: usize) -> T {
    #[cold]
    fn pad(rest: &[u8], chunk: &mut [u8; CHUNK]) {
        chunk[..rest.len()].copy_from_slice(rest);
    }
    let mut padded;
    bytemuck::pod_read_unaligned(match bytes.get(start..start.wrapping_add(CHUNK)) {
        Some(chunk) => chunk,
        None => {
            padded = [0; CHUNK];
            pad(&bytes[start..], &mut padded);
            &padded
        }
    })
}

/// A bit for each of the first `count` bytes of a chunk.
#[inline(always)]
fn first(count: usize) -> u32 {
    (1 << count.min(CHUNK)) - 1
}

impl<'a> Text<'a> {
    /// The first `len` bytes of `tail`.
    #[inline(always)]
    pub(crate) fn within(tail: &'a [u8], len: usize, encoding: Encoding) -> Self {
        Self { tail, len, encoding }
    }

    /// Its bytes.
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.tail[..self.len]
    }

    /// The number of bytes.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether it has no bytes.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The same bytes, each of which counts as a character, as in a binary.
    #[inline(always)]
    pub fn bytewise(self) -> Self {
        Self { encoding: Encoding::Ascii, ..self }
    }

    /// The part in a range of bytes, whose ends lie between characters. Panics if it is not inside the string.
    #[inline(always)]
    pub fn part(self, bytes: std::ops::Range<usize>) -> Self {
        Self { tail: &self.tail[bytes.start..], len: self.bytes()[bytes].len(), ..self }
    }

    #[inline(always)]
    pub(crate) fn chunk<T: Pod>(self, start: usize) -> T {
        chunk_at(self.tail, start)
    }

    /// For UTF-8, whether a character starts at this byte or the string ends there.
    #[inline(always)]
    pub(crate) fn is_boundary(self, at: usize) -> bool {
        (at >= self.len) | !self.tail.get(at).is_some_and(|&byte| continues(byte))
    }

    /// A bit for each byte of the string, in the chunk at `start`, that is not `byte`.
    #[inline(always)]
    fn others_in_chunk(self, byte: u8, start: usize) -> u32 {
        let same = self.chunk::<i8x16>(start).simd_eq(i8x16::splat(byte as i8));
        !same.to_bitmask() & first(self.len - start)
    }

    /// How often `byte` stands at its start.
    #[inline(always)]
    pub(super) fn leading(self, byte: u8) -> usize {
        let mut start = 0;
        loop {
            let others = self.others_in_chunk(byte, start);
            if (others != 0) | (start + CHUNK >= self.len) {
                return (start + others.trailing_zeros() as usize).min(self.len);
            }
            start += CHUNK;
        }
    }

    /// Its length without the `byte`s at its end.
    #[inline(always)]
    pub(super) fn len_without_trailing(mut self, byte: u8) -> usize {
        loop {
            let start = self.len.saturating_sub(CHUNK);
            let others = self.others_in_chunk(byte, start);
            if (others != 0) | (start == 0) {
                return start + (u32::BITS - others.leading_zeros()) as usize;
            }
            self.len = start;
        }
    }

    /// Whether every byte is ASCII.
    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        let (mut high, mut start) = (0, 0);
        while self.encoding != Encoding::Ascii && start < self.len {
            high |= self.chunk::<i8x16>(start).to_bitmask() & first(self.len - start);
            start += CHUNK;
        }
        high == 0
    }

    /// For UTF-8, a bit for each byte of a chunk that starts a character.
    #[inline(always)]
    fn starts_in_chunk(self, start: usize) -> u32 {
        self.chunk::<i8x16>(start).simd_gt(i8x16::splat(-65)).to_bitmask() & first(self.len - start)
    }

    /// Its characters.
    pub fn characters(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = self.bytes();
        std::iter::from_fn(move || {
            let width = match rest.first()? {
                0xC2..=0xDF => 2,
                0xE0..=0xEF => 3,
                0xF0..=0xF4 => 4,
                _ => 1,
            };
            rest.split_off(..width.min(rest.len()))
        })
    }

    /// The number of characters.
    #[inline(always)]
    pub fn count(self) -> usize {
        match self.encoding {
            Encoding::Utf8 => {
                let (mut count, mut start) = (0, 0);
                while start < self.len {
                    count += self.starts_in_chunk(start).count_ones() as usize;
                    start += CHUNK;
                }
                count
            }
            _ if self.is_ascii() => self.len,
            _ => self.characters().count(),
        }
    }

    /// The bytes in the first `count` characters, or in all if there are fewer.
    #[inline(always)]
    pub fn offset(self, count: i64) -> usize {
        let count = (count.max(0) as u64).min(self.len as u64) as usize;
        if self.encoding == Encoding::Ascii || count == self.len || self.part(0..count).is_ascii() {
            return count;
        } else if self.encoding == Encoding::Unknown {
            return self.characters().take(count).map(<[u8]>::len).sum();
        }
        let (mut left, mut start) = (count, 0);
        while start < self.len {
            let starts = self.starts_in_chunk(start);
            match left.checked_sub(starts.count_ones() as usize) {
                Some(rest) => (left, start) = (rest, start + CHUNK),
                None => return start + (0..left).fold(starts, |bits, _| bits & (bits - 1)).trailing_zeros() as usize,
            }
        }
        self.len
    }

    /// Where `part` first stands at or after the byte `from`.
    #[inline(always)]
    pub fn find(self, part: &[u8], from: usize) -> Option<usize> {
        /// Past this much work the search goes to `memchr`, whose time is linear whatever the bytes are.
        const SHORT: usize = 256;
        let (Some(&head), Some(&last)) = (part.first(), part.last()) else { return (from <= self.len).then_some(from) };
        let (places, mut start) = ((self.len + 1).saturating_sub(part.len()), from);
        while start < places {
            if start - from >= SHORT {
                return memchr::memmem::find(&self.bytes()[start..], part).map(|found| start + found);
            }
            let heads = self.chunk::<i8x16>(start).simd_eq(i8x16::splat(head as i8));
            let lasts = self.chunk::<i8x16>(start + part.len() - 1).simd_eq(i8x16::splat(last as i8));
            let candidates = (heads & lasts).to_bitmask() & first(places - start);
            for place in SetBits(candidates.into()) {
                if part.len() <= 2 || self.tail[start + place..].iter().zip(part).all(|(a, b)| a == b) {
                    return Some(start + place);
                }
            }
            start += CHUNK;
        }
        None
    }
}
