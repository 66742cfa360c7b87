//! General-purpose compression, for the bytes that the light encodings leave.

use std::{fmt, io, str::FromStr};

use crate::padded::Padded;
use crate::{Damage, Error, Result};

/// The compression of a block's strings, and of any other values that turn out to shrink.
///
/// Each codec needs the crate's feature of its name, to write and to read. The default is lz4, or none without that.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub enum Codec {
    /// Light encodings only.
    #[cfg_attr(not(feature = "lz4"), default)]
    None,
    /// The LZ4 block format.
    #[cfg_attr(feature = "lz4", default)]
    Lz4,
    /// Zstandard at this level. Level 1 suits a shuffle.
    Zstd(i32),
}

impl Codec {
    pub(crate) const MAX_ID: u8 = 2;
    /// By id.
    pub(crate) const NAMES: [&str; 3] = ["none", "lz4", "zstd"];

    pub(crate) fn id(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Lz4 => 1,
            Self::Zstd(_) => 2,
        }
    }

    /// Fails if the codec with this id is not in this build.
    pub(crate) fn check_available(id: u8) -> Result<()> {
        let is_available = [true, cfg!(feature = "lz4"), cfg!(feature = "zstd")][usize::from(id)];
        if is_available { Ok(()) } else { Err(Error::CodecUnavailable { codec: Self::NAMES[usize::from(id)] }) }
    }

    /// An upper bound on the heap that the library itself takes to compress `len` bytes.
    pub(crate) fn memory(self, len: usize) -> usize {
        match self {
            Self::None => 0,
            Self::Lz4 => 16 << 10,
            // Its tables double with the input, up to a size that the level sets.
            Self::Zstd(..=3) => (64 << 10) + 24 * len.min(64 << 10).next_power_of_two(),
            Self::Zstd(_) => (256 << 10) + 24 * len.min(32 << 20).next_power_of_two(),
        }
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Zstd(level) if *level != 1 => write!(formatter, "zstd:{level}"),
            _ => formatter.write_str(Self::NAMES[usize::from(self.id())]),
        }
    }
}

impl FromStr for Codec {
    type Err = Error;

    /// Takes `none`, `lz4` or `zstd`, which is level 1 unless another follows, as in `zstd:9`.
    fn from_str(name: &str) -> Result<Self> {
        let lower = name.to_ascii_lowercase();
        let with_level = || lower.strip_prefix("zstd:")?.parse().ok().map(Self::Zstd);
        [Self::None, Self::Lz4, Self::Zstd(1)]
            .into_iter()
            .find(|codec| codec.to_string() == lower)
            .or_else(with_level)
            .ok_or_else(|| Error::InvalidArgument(format!("unknown codec `{name}`: expected none, lz4 or zstd")))
    }
}

/// A codec with the state that it reuses from block to block.
#[derive(Default)]
pub(crate) struct Compressor {
    codec: Codec,
    #[cfg(feature = "zstd")]
    zstd: Option<zstd::bulk::Compressor<'static>>,
    out: Padded,
}

impl Compressor {
    pub fn new(codec: Codec) -> Self {
        Self { codec, ..Self::default() }
    }

    pub fn codec(&self) -> Codec {
        self.codec
    }

    /// The most that `len` bytes can take when compressed.
    pub fn bound(len: usize) -> usize {
        len + len / 8 + 128
    }

    /// Compresses into `out`, which has room for [`bound`](Self::bound), and returns the length.
    pub fn compress(&mut self, input: &[u8], out: &mut [u8]) -> io::Result<usize> {
        match self.codec {
            #[cfg(feature = "lz4")]
            Codec::Lz4 => {
                let room = out.len().min(i32::MAX as usize);
                lz4::block::compress_to_buffer(input, None, false, &mut out[..room])
            }
            #[cfg(feature = "zstd")]
            Codec::Zstd(level) => match &mut self.zstd {
                Some(context) => context.compress_to_buffer(input, out),
                unset => unset.insert(zstd::bulk::Compressor::new(level)?).compress_to_buffer(input, out),
            },
            // A writer has refused any other codec that this build lacks.
            _ => {
                out[..input.len()].copy_from_slice(input);
                Ok(input.len())
            }
        }
    }

    /// The length that `sample` compresses to.
    pub fn measure(&mut self, sample: &[u8]) -> io::Result<usize> {
        let mut out = std::mem::take(&mut self.out);
        let len = self.compress(sample, out.room(Self::bound(sample.len())));
        self.out = out;
        len
    }
}

#[derive(Default)]
pub(crate) struct Decompressor {
    #[cfg(feature = "zstd")]
    zstd: Option<zstd::bulk::Decompressor<'static>>,
}

impl Decompressor {
    /// Decompresses `input`, of the codec with this non-zero id, to exactly `len` bytes in `out`.
    pub fn decompress(&mut self, codec: u8, input: &[u8], len: usize, out: &mut Padded) -> Result<()> {
        Codec::check_available(codec)?;
        // Neither codec can do better than this, so a greater length is refused before it is allocated.
        let best_ratio = if codec == Codec::Lz4.id() { 255 } else { 1 << 16 };
        if len > input.len().saturating_mul(best_ratio) || len > i32::MAX as usize {
            return Err(Error::damaged(Damage::Compression));
        }
        out.clear();
        let written: io::Result<usize> = match (codec, &mut out.room::<u8>(len)[..len]) {
            #[cfg(feature = "lz4")]
            (1, room) => lz4::block::decompress_to_buffer(input, Some(len as i32), room),
            #[cfg(feature = "zstd")]
            (2, room) => match &mut self.zstd {
                Some(context) => context.decompress_to_buffer(input, room),
                unset => unset.insert(zstd::bulk::Decompressor::new()?).decompress_to_buffer(input, room),
            },
            _ => Err(io::ErrorKind::Unsupported.into()),
        };
        if written.ok() != Some(len) {
            return Err(Error::damaged(Damage::Compression));
        }
        out.advance::<u8>(len);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zstd_takes_no_more_than_is_reserved_for_it() {
        for (level, len) in [-5, 1, 3, 4, 9, 13, 19, 22]
            .into_iter()
            .flat_map(|level| [100, 4097, 16_385, 32_769, 131_073, 262_145].map(|len| (level, len)))
        {
            let mut compressor = Compressor::new(Codec::Zstd(level));
            compressor.measure(&vec![7; len]).unwrap();
            let (taken, reserved) = (compressor.zstd.unwrap().context_mut().sizeof(), Codec::Zstd(level).memory(len));
            assert!(taken <= reserved, "level {level} takes {taken} for {len} bytes, and has {reserved}");
        }
    }
}
