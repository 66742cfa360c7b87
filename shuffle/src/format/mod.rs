//! The block format, version 2, as `docs/shuffle-format.md` specifies it: what the encoder and the decoder must agree on.

mod codec;
mod header;
pub(crate) mod varint;

pub use codec::Codec;
pub(crate) use codec::{Compressor, Decompressor};
pub(crate) use header::Header;

/// The version of the block format that this release writes. It reads every version up to this one.
pub const FORMAT_VERSION: u8 = 2;

/// The most that a block, and so a row, may weigh. It is within reach of lz4 and of Arrow's 32-bit offsets.
pub const MAX_BLOCK_BYTES: usize = 2_000_000_000;

/// The low two bits of a column's tag.
pub(crate) mod nulls {
    pub const MASK: u8 = 3;
    pub const NONE: u8 = 0;
    pub const ALL: u8 = 1;
    pub const BITMAP: u8 = 2;
    pub const COMPRESSED_BITMAP: u8 = 3;
}

/// The other bits of a column's tag.
pub(crate) mod encoding {
    /// A struct, a fixed-size list, or a column that is all null.
    pub const NO_VALUES: u8 = 0 << 2;
    pub const INTEGERS: u8 = 1 << 2;
    pub const PLAIN: u8 = 2 << 2;
    pub const DICTIONARY: u8 = 3 << 2;
    /// Floats as the integers that they were before a division by a power of ten.
    pub const DECIMAL_FLOATS: u8 = 4 << 2;
    /// Integers divided by a power of ten.
    pub const MULTIPLES: u8 = 5 << 2;
}

/// The number that begins a sequence of bytes, which is its length above one of these.
pub(crate) mod bytes {
    pub const STORAGE_BITS: u32 = 2;
    pub const DIRECT: usize = 0;
    pub const COMPRESSED: usize = 1;
    pub const NIBBLES: usize = 2;
    /// One of the next three follows in a byte.
    pub const EXTENDED: usize = 3;
    pub const BULK: u8 = 0;
    pub const HEX: u8 = 1;
    pub const SYMBOLS: u8 = 2;
    /// The escapes of nibbles may be nibbles again, to this depth in all. In version 1 it is 2.
    pub const MAX_ALPHABETS: usize = 4;
}

/// The first byte of a sequence of integers, which is a width in bits plus these.
pub(crate) mod integers {
    /// In place of a width, for 64-bit values whose steps lie close together. Their width follows.
    pub const WIDE_DELTA: u8 = 33;
    /// Added to a width of 1 to 32 when the payload holds each value's step from the one before.
    pub const DELTA: u8 = 64;
    /// Added to a width of 1 to 31 when it holds only the steps that are not 0, after a bitmap of those.
    pub const RUNS: u8 = 96;
    /// Set when the payload is in the compressed section.
    pub const COMPRESSED: u8 = 128;
}
