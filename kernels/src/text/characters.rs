//! One string: where its characters are, and where another string is in it.

use bytemuck::cast;
use wide::{i8x16, u8x16};

use crate::bitmap::SetBits;

/// The bytes in a chunk.
pub(super) const CHUNK: usize = 16;

/// What is known of a string's bytes. Only speed depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Ascii,
    Utf8,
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

/// The bytes from `start` on, with zeros past the end.
#[inline(always)]
pub(crate) fn chunk_at(bytes: &[u8], start: usize) -> [u8; CHUNK] {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; CHUNK] {
        let mut chunk = [0; CHUNK];
        chunk[..rest.len()].copy_from_slice(rest);
        chunk
    }
    let rest = &bytes[start..];
    match rest.first_chunk() {
        Some(chunk) => *chunk,
        None => padded(rest),
    }
}

/// A bit for each of the first `count` bytes of a chunk.
#[inline(always)]
fn first(count: usize) -> u32 {
    (1 << count.min(CHUNK)) - 1
}

impl<'a> Text<'a> {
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

    /// The part in a range of bytes, whose ends lie between characters. Panics if it is not inside the string.
    #[inline(always)]
    pub fn part(self, bytes: std::ops::Range<usize>) -> Self {
        Self { tail: &self.tail[bytes.start..], len: self.bytes()[bytes].len(), ..self }
    }

    #[inline(always)]
    pub(crate) fn chunk(self, start: usize) -> [u8; CHUNK] {
        chunk_at(self.tail, start)
    }

    /// Whether every byte is ASCII.
    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        let (mut high, mut start) = (0, 0);
        while self.encoding != Encoding::Ascii && start < self.len {
            high |= cast::<_, i8x16>(self.chunk(start)).to_bitmask() & first(self.len - start);
            start += CHUNK;
        }
        high == 0
    }

    /// For UTF-8, a bit for each byte of a chunk that starts a character.
    #[inline(always)]
    fn starts_in_chunk(self, start: usize) -> u32 {
        cast::<_, i8x16>(self.chunk(start)).simd_gt(i8x16::splat(-65)).to_bitmask() & first(self.len - start)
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
        if count == self.len || self.part(0..count).is_ascii() {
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
            let heads = u8x16::from_array(self.chunk(start)).simd_eq(u8x16::splat(head));
            let lasts = u8x16::from_array(self.chunk(start + part.len() - 1)).simd_eq(u8x16::splat(last));
            let candidates = cast::<_, i8x16>(heads & lasts).to_bitmask() & first(places - start);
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
