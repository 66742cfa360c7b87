//! The frame around a block's sections.

use super::{FORMAT_VERSION, varint};
use crate::{Damage, Error, Result};

const MARKER: u8 = 0xFA;
/// Added to the codec of a block that has a bulk section.
const HAS_BULK: u8 = 128;
/// The marker, the version, the codec and the fingerprint.
const FIXED_LEN: usize = 7;
/// A header that announces longer sections has a checksum of its own. So a damaged length never makes a reader
/// collect more than this, and a small block pays nothing for that.
const UNGUARDED_LEN: usize = 64 << 10;

/// What precedes a block's sections. It and the first two are the block's *front*, which ends with their CRC-32. The bulk
/// section comes after that with its own, so that a reader knows where its bytes belong before they arrive.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Header {
    pub version: u8,
    /// [`Codec::id`](super::Codec::id) of the compressed section.
    pub codec: u8,
    pub fingerprint: u32,
    pub rows: usize,
    pub direct_len: usize,
    /// The length of the compressed section as it lies in the block.
    pub stored_len: usize,
    /// The length of that section once it is decompressed.
    pub expanded_len: usize,
    pub bulk_len: usize,
}

impl Header {
    pub const CHECKSUM_LEN: usize = 4;
    /// The longest header: five 32-bit numbers take five bytes each.
    pub const MAX_LEN: usize = FIXED_LEN + 5 * 5 + Self::CHECKSUM_LEN;
    /// The most that framing adds to the sections.
    pub const MAX_OVERHEAD: usize = Self::MAX_LEN + 2 * Self::CHECKSUM_LEN;

    /// Writes the header so that it ends where `out` does, and returns where it starts.
    #[inline]
    pub fn write(&self, out: &mut [u8; Self::MAX_LEN]) -> usize {
        let (mut numbers, count) =
            ([self.rows, self.direct_len, self.stored_len, self.expanded_len, 0], 3 + usize::from(self.codec > 0));
        numbers[count] = self.bulk_len;
        let numbers = &numbers[..count + usize::from(self.bulk_len > 0)];
        let end = Self::MAX_LEN - if self.is_guarded() { Self::CHECKSUM_LEN } else { 0 };
        let start = end - FIXED_LEN - numbers.iter().map(|&number| varint::len(number as u64)).sum::<usize>();
        out[start..][..3].copy_from_slice(&[
            MARKER,
            self.version,
            self.codec | if self.bulk_len > 0 { HAS_BULK } else { 0 },
        ]);
        out[start + 3..][..4].copy_from_slice(&self.fingerprint.to_le_bytes());
        numbers.iter().fold(start + FIXED_LEN, |at, &number| at + varint::write_exactly(number as u64, &mut out[at..]));
        if self.is_guarded() {
            let checksum = crc32fast::hash(&out[start..end]);
            out[end..].copy_from_slice(&checksum.to_le_bytes());
        }
        start
    }

    /// The bytes that follow the front.
    pub fn tail_len(&self) -> usize {
        if self.bulk_len > 0 { self.bulk_len + Self::CHECKSUM_LEN } else { 0 }
    }

    fn is_guarded(&self) -> bool {
        self.direct_len + self.stored_len > UNGUARDED_LEN
    }

    /// Reads the header at the start of `bytes`, which lie at `offset` in the input, and returns it with its length.
    /// `None` means that more bytes are needed.
    pub fn read(bytes: &[u8], offset: u64) -> Result<Option<(Self, usize)>> {
        let corrupt = |damage| Error::Corrupt { offset, damage };
        match *bytes {
            [marker, ..] if marker != MARKER => return Err(corrupt(Damage::Marker)),
            [_, 0, ..] => return Err(corrupt(Damage::Marker)),
            [_, version, ..] if version > FORMAT_VERSION => return Err(Error::NewerVersion { offset, version }),
            [_, 1, HAS_BULK..=u8::MAX, ..] => return Err(corrupt(Damage::Codec)),
            [_, _, codec, ..] if codec & !HAS_BULK > super::Codec::MAX_ID => return Err(corrupt(Damage::Codec)),
            _ => {}
        }
        let Some(&[_, version, codec, fingerprint @ ..]) = bytes.first_chunk::<FIXED_LEN>() else { return Ok(None) };
        let (codec, has_bulk) = (codec & !HAS_BULK, codec >= HAS_BULK);
        let (mut len, mut numbers, count) = (FIXED_LEN, [0; 5], 3 + usize::from(codec > 0));
        for slot in &mut numbers[..count + usize::from(has_bulk)] {
            let Some(number) = varint::read(bytes, &mut len).map_err(corrupt)? else { return Ok(None) };
            *slot = u32::try_from(number).map_err(|_| corrupt(Damage::Length))? as usize;
        }
        let ([rows, direct_len, stored_len, ..], expanded_len, bulk_len) =
            (numbers, numbers[count - 1], numbers[count]);
        if has_bulk && bulk_len == 0 {
            return Err(corrupt(Damage::Length));
        }
        let fingerprint = u32::from_le_bytes(fingerprint);
        let header = Self { version, codec, fingerprint, rows, direct_len, stored_len, expanded_len, bulk_len };
        if header.is_guarded() {
            let Some(stated) = bytes[len..].first_chunk() else { return Ok(None) };
            if crc32fast::hash(&bytes[..len]) != u32::from_le_bytes(*stated) {
                return Err(corrupt(Damage::Checksum));
            }
            len += Self::CHECKSUM_LEN;
        }
        Ok(Some((header, len)))
    }
}
